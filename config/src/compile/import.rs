//! `import`: a glTF file's nodes as an object's own.

use super::Compiler;
use crate::doc::{Doc, Entry, Value, parse_json, parse_toml};
use crate::model::Table;
use crate::{Code, Drawn, Name, Problem};

/// `object` with a `nodes` entry for each node of the file that it imports, under whatever it writes there itself.
///
/// Their poses, meshes, lights and cameras stay in the model, and each node's part of that comes with it.
pub(super) fn expand(compiler: &mut Compiler<'_>, object: &Doc) -> Option<(Doc, Table<Drawn>)> {
    let written = object.get("import")?;
    let (whole, span) = (compiler.drawn(written)?, written.span);
    if !whole.model.has_joints || whole.part.is_some() {
        let problem = Problem::new(Code::BadValue, span, format!("`{}` has no nodes to import", whole.path));
        compiler.problems.push(problem.help("import a whole glTF file, or write `mesh` instead"));
        return None;
    }
    let names = node_names(&whole);
    let entry = |key: &Name, value| Entry { key: key.clone(), key_span: span, doc: Doc { span, value } };
    let (mut nodes, mut imported) = (Vec::new(), Table::default());
    for (node, index) in whole.model.nodes.values().zip(0..) {
        let name = &names[index as usize];
        let parent =
            node.parent.map(|parent| entry(&"parent".into(), Value::Text(names[parent as usize].as_str().into())));
        let hidden = (!node.is_shown).then(|| entry(&"visible".into(), Value::Bool(false)));
        let mut own = entry(name, Value::Table(parent.into_iter().chain(hidden).collect()));
        if let Some(extra) = node.extra.as_ref().and_then(|text| extra(compiler, &whole, name, text)) {
            own.doc.merge(&extra);
        }
        nodes.push(own);
        imported.insert(name.clone(), whole.part(index));
    }
    let mut expanded = Doc::table(object.span, vec![entry(&"nodes".into(), Value::Table(nodes))]);
    expanded.merge(object);
    Some((expanded, imported))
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
