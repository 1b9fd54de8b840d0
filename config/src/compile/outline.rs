//! An imported file's nodes: their names, their extras, and which of them place prefabs.

use std::sync::Arc;

use super::Compiler;
use crate::doc::{Doc, Value, parse_json, parse_toml};
use crate::{Drawn, Name, Transform};

pub(super) struct Outline {
    pub names: Vec<Name>,
    /// Each node's `cuework` extra.
    pub extras: Vec<Option<Doc>>,
    /// Each node's, and last the nodes that have no parent.
    children: Vec<Vec<u32>>,
}

/// What lies under one node of a file, or under none.
#[derive(Default)]
pub(super) struct Branch {
    /// The nodes that belong to the same object, in the file's order.
    pub nodes: Vec<u32>,
    /// Those that begin objects of their own, in the file's order, with their poses in the space of the branch.
    pub placed: Vec<(u32, Transform)>,
}

impl Outline {
    /// That of the file which `drawn` is, or is a node of.
    pub fn of(compiler: &mut Compiler<'_>, drawn: &Drawn) -> Arc<Self> {
        if let Some(known) = compiler.models.outlines.get(&drawn.id) {
            return known.clone();
        }
        let (whole, count) = (compiler.models.whole(drawn), drawn.model.nodes.len());
        let (names, mut children) = (node_names(&whole), vec![Vec::new(); count + 1]);
        for (node, index) in whole.model.nodes.values().zip(0..) {
            children[node.parent.map_or(count, |parent| parent as usize)].push(index);
        }
        let nodes = whole.model.nodes.values().zip(&names);
        let extras = nodes.map(|(node, name)| extra(compiler, &whole, name, node.extra.as_ref()?)).collect();
        let outline = Arc::new(Self { names, extras, children });
        compiler.models.outlines.insert(drawn.id, outline.clone());
        outline
    }

    /// Whether a node's extra names a prefab.
    pub fn is_placed(&self, node: u32) -> bool {
        self.extras[node as usize].as_ref().is_some_and(|extra| extra.get("prefab").is_some())
    }

    /// What lies under `top`, which is one node of the file or all of it.
    pub fn branch(&self, top: &Drawn) -> Branch {
        let first = top.part.map_or(self.names.len(), |part| part as usize);
        let (mut branch, mut open) = (Branch::default(), vec![(first, Transform::IDENTITY)]);
        while let Some((parent, above)) = open.pop() {
            for &child in &self.children[parent] {
                let node = &top.model.nodes[child as usize];
                let pose = above.then(&node.rest);
                if !self.is_placed(child) {
                    branch.nodes.push(child);
                    open.push((child as usize, pose));
                } else if node.is_shown || top.part.is_some() {
                    branch.placed.push((child, pose));
                }
            }
        }
        branch.nodes.sort_unstable();
        branch.placed.sort_unstable_by_key(|&(node, _)| node);
        branch
    }
}

/// The model's names, but for one that would be the object's Root.
fn node_names(whole: &Drawn) -> Vec<Name> {
    let nodes = &whole.model.nodes;
    let name = |(index, name): (usize, &Name)| match *name == "Root" {
        true => {
            (0..).map(|tail| Name::from(format!("{index}{}", "_".repeat(tail)))).find(|name| !nodes.contains_key(name))
        }
        false => Some(name.clone()),
    };
    nodes.keys().enumerate().filter_map(name).collect()
}

/// A node's `cuework` extra. It counts as a file of its own, so that a fault in it is shown with the node's name.
fn extra(compiler: &mut Compiler<'_>, whole: &Drawn, node: &Name, text: &str) -> Option<Doc> {
    let Compiler { files, problems, .. } = compiler;
    let display = format!("{}#{node}", files.assets.display(&whole.path));
    let source =
        files.sources.add(&whole.path, display, text.as_bytes()).map_err(|problem| problems.push(problem)).ok()?;
    let mut doc =
        if text.trim_start().starts_with('{') { parse_json } else { parse_toml }(&source.text, source.base, problems)?;
    let Value::Table(entries) = &mut doc.value else { return None };
    for tags in entries.iter_mut().filter(|entry| entry.key.as_str() == "tags").map(|entry| &mut entry.doc) {
        if let Some(text) = tags.as_str() {
            let lines = text.lines().map(str::trim).filter(|line| !line.is_empty());
            tags.value =
                Value::List(lines.map(|line| Doc { span: tags.span, value: Value::Text(line.into()) }).collect());
        }
    }
    Some(doc)
}
