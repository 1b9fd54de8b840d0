//! `import`: a glTF file's nodes as an object's own.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Compiler;
use super::outline::Outline;
use crate::doc::{Doc, Entry, Value};
use crate::model::Table;
use crate::{Code, Drawn, Name, Problem, Span};

/// `object` with a `nodes` entry for each node that it imports, under whatever it writes there itself.
///
/// Their poses, meshes, lights and cameras stay in the model, and each node's part of that comes with it.
pub(super) fn expand(compiler: &mut Compiler<'_>, object: &Doc) -> Option<(Doc, Table<Drawn>)> {
    let written = object.get("import")?;
    let (top, span) = (compiler.drawn(written)?, written.span);
    if !top.model.has_joints {
        let problem = Problem::new(Code::BadValue, span, format!("`{}` has no nodes to import", top.path));
        compiler.problems.push(problem.help("import a glTF file, or write `mesh` instead"));
        return None;
    }
    let (outline, whole) = (Outline::of(compiler, &top), compiler.models.whole(&top));
    if top.part.is_none() && !whole.model.clips.is_empty() {
        compiler.warn_left_out(
            &whole.path,
            "its clips",
            span,
            "draw it by `mesh` to play them, or export it with none",
        );
    }
    let members = outline.branch(&top).nodes;
    let names = names_within(&outline, &members, top.part.is_some());
    let entry = |key: &Name, value| Entry { key: key.clone(), key_span: span, doc: Doc { span, value } };
    let (mut nodes, mut imported) = (Vec::new(), Table::default());
    for index in members {
        let (node, name) = (&whole.model.nodes[index as usize], &names[&index]);
        let parent = node.parent.and_then(|parent| names.get(&parent));
        let parent = parent.map(|parent| entry(&"parent".into(), Value::Text(parent.as_str().into())));
        let hidden = (!node.is_shown && top.part.is_none()).then(|| entry(&"visible".into(), Value::Bool(false)));
        let mut own = entry(name, Value::Table(parent.into_iter().chain(hidden).collect()));
        if let Some(extra) = &outline.extras[index as usize] {
            own.doc.merge(extra);
        }
        nodes.push(own);
        imported.insert(name.clone(), whole.part(index));
    }
    let mut expanded = Doc::table(object.span, vec![entry(&"nodes".into(), Value::Table(nodes))]);
    if let Some(root) = top.part {
        // The extra of a node that places a prefab is among the object's keys already.
        if let Some(extra) = outline.extras[root as usize].as_ref().filter(|_| !outline.is_placed(root)) {
            expanded.merge(extra);
        }
        imported.insert("Root".into(), top);
    }
    expanded.merge(object);
    Some((expanded, imported))
}

/// The names of these nodes. In one branch of a file they lose the `.001` that Blender gives to copies, so that one prefab fits all.
fn names_within(outline: &Outline, members: &[u32], is_branch: bool) -> FxHashMap<u32, Name> {
    let written = |node: u32| &outline.names[node as usize];
    let mut taken: FxHashSet<Name> = members.iter().map(|&node| written(node).clone()).chain(["Root".into()]).collect();
    let name = |&node: &u32| {
        let is_count = |tail: &str| tail.len() >= 3 && tail.bytes().all(|byte| byte.is_ascii_digit());
        let parts = written(node).as_str().rsplit_once('.');
        let stem = parts.filter(|(stem, tail)| is_branch && !stem.is_empty() && is_count(tail));
        let stem = stem.map(|(stem, _)| Name::new(stem)).filter(|stem| taken.insert(stem.clone()));
        (node, stem.unwrap_or_else(|| written(node).clone()))
    };
    members.iter().map(name).collect()
}

/// Warns of what a file that is drawn by `mesh` holds for `import` alone.
pub(super) fn warn_of_unimported(compiler: &mut Compiler<'_>, whole: &Drawn, span: Span) {
    let shown = || whole.model.nodes.values().filter(|node| node.is_shown);
    let (has_lights, has_extras) = (shown().any(|node| node.light.is_some()), shown().any(|node| node.extra.is_some()));
    for (_, what) in
        [(has_lights, "its lights"), (has_extras, "its `cuework` extras")].into_iter().filter(|kind| kind.0)
    {
        compiler.warn_left_out(&whole.path, what, span, "write `import` in place of `mesh`");
    }
}
