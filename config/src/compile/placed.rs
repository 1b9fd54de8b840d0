//! The objects that imported files place: each node whose `cuework` extra names a `prefab`.

use std::borrow::Cow;
use std::collections::VecDeque;

use rustc_hash::FxHashMap;

use super::Compiler;
use super::outline::Outline;
use super::prefabs::Library;
use crate::doc::{Doc, Entry, Value};
use crate::limits::MAX_CHAIN;
use crate::{Code, Drawn, Name, Problem, Transform};

/// A scene's objects, with those that its imports place.
pub(super) struct Placed<'a> {
    pub objects: Cow<'a, [Entry]>,
    /// By position in `objects`, the pose that each placed one has in its file, in its parent's space.
    pub poses: FxHashMap<usize, Transform>,
}

/// A file, or a node of one, whose placed nodes become the children of an object.
struct Source {
    owner: Name,
    top: Drawn,
    /// The whole file, as an `import` would name it.
    file: Doc,
    /// How many imports lie behind it.
    depth: usize,
}

impl Source {
    fn imported(compiler: &mut Compiler<'_>, owner: &Name, written: &Doc, depth: usize) -> Option<Self> {
        let top = compiler.drawn(written).filter(|top| top.model.has_joints)?;
        let file = Doc { span: written.span, value: Value::Text(super::models::file_of(written.as_str()?).into()) };
        Some(Self { owner: owner.clone(), top, file, depth })
    }
}

/// Whether the `import` of an object or prefab places anything.
pub(super) fn places_any(compiler: &mut Compiler<'_>, object: &Doc) -> bool {
    let top = object.get("import").and_then(|written| compiler.drawn(written));
    top.is_some_and(|top| !Outline::of(compiler, &top).branch(&top).placed.is_empty())
}

/// Whether an object or prefab says itself what it looks like.
fn has_look(object: &Doc) -> bool {
    let nodes = object.get("nodes").into_iter().flat_map(Doc::entries).map(|node| &node.doc);
    nodes.chain([object]).any(|node| ["import", "mesh", "shape"].iter().any(|key| node.get(key).is_some()))
}

impl<'a> Placed<'a> {
    pub fn new(compiler: &mut Compiler<'_>, prefabs: &[Entry], declared: &'a [Entry]) -> Self {
        let mut placed = Self { objects: Cow::Borrowed(declared), poses: FxHashMap::default() };
        if declared.iter().chain(prefabs).all(|entry| entry.doc.get("import").is_none()) {
            return placed;
        }
        // A library of its own, since one reports a prefab's faults only the first time.
        let (mut library, mut sources) = (Library::new(prefabs, &[]), VecDeque::new());
        for Entry { key, doc, .. } in declared {
            let written = doc.get("import").or_else(|| library.inherited(doc)?.get("import"));
            sources.extend(written.and_then(|written| Source::imported(compiler, key, written, 0)));
        }
        let mut positions = declared.iter().zip(0..).map(|(entry, index)| (entry.key.clone(), index)).collect();
        while let Some(source) = sources.pop_front() {
            let outline = Outline::of(compiler, &source.top);
            let branch = outline.branch(&source.top);
            compiler.merged_values += branch.nodes.len();
            for (node, pose) in branch.placed {
                let Some(extra) = &outline.extras[node as usize] else { continue };
                compiler.merged_values += extra.size() + source.owner.as_str().len();
                if source.depth > MAX_CHAIN || compiler.is_exhausted() {
                    let problem = Problem::new(Code::Limit, source.file.span, "imports place too many objects");
                    compiler.problems.push(problem.help("see that no prefab imports a file which places that prefab"));
                    return placed;
                }
                let top = compiler.models.whole(&source.top).part(node);
                let inherited = library.inherited(extra);
                let keys = keys(compiler, &source, (&top, extra), has_look(extra) || inherited.is_some_and(has_look));
                let name = Name::new(outline.names[node as usize].as_str().trim());
                let name = placed.add(name, &source.owner, (keys, pose), &mut positions);
                let written = extra.get("import").or(inherited.and_then(|prefab| prefab.get("import")));
                sources
                    .extend(written.and_then(|written| Source::imported(compiler, &name, written, source.depth + 1)));
                sources.push_back(Source { owner: name, top, file: source.file.clone(), depth: source.depth });
            }
        }
        placed
    }

    /// Adds an object, under the keys that the scene has for its name, and gives the name that it gets.
    fn add(
        &mut self,
        mut name: Name,
        owner: &Name,
        (mut doc, pose): (Doc, Transform),
        positions: &mut FxHashMap<Name, usize>,
    ) -> Name {
        let objects = self.objects.to_mut();
        let is_whole = |index: &usize| {
            self.poses.contains_key(index)
                || has_look(&objects[*index].doc)
                || objects[*index].doc.get("prefab").is_some()
        };
        while positions.get(&name).is_some_and(is_whole) {
            name = format!("{owner}/{name}").into();
        }
        let index = *positions.entry(name.clone()).or_insert(objects.len());
        match objects.get_mut(index) {
            Some(declared) => {
                doc.merge(&declared.doc);
                declared.doc = doc;
            }
            None => objects.push(Entry { key: name.clone(), key_span: doc.span, doc }),
        }
        self.poses.insert(index, pose);
        name
    }
}

/// The keys of the object that the node `top` places. It imports that node, unless it is only a stand-in.
fn keys(compiler: &mut Compiler<'_>, source: &Source, (top, extra): (&Drawn, &Doc), is_stand_in: bool) -> Doc {
    let span = source.file.span;
    let text = |key: &str, text: &str| Entry {
        key: key.into(),
        key_span: span,
        doc: Doc { span, value: Value::Text(text.into()) },
    };
    let mut entries = vec![text("parent", source.owner.as_str())];
    let (model, under) = (&top.model, Outline::of(compiler, top).branch(top).nodes);
    let mut nodes = top.part.iter().chain(&under).map(|&node| &model.nodes[node as usize]);
    if is_stand_in {
        if nodes.any(|node| node.light.is_some() || node.camera.is_some()) {
            let help = "put them in the prefab, or take them out from under this node";
            compiler.warn_left_out(
                &top.path,
                "its lights and cameras, since its prefab draws in its place",
                span,
                help,
            );
        }
    } else if !under.is_empty()
        || nodes.any(|node| node.mesh.is_some() || node.light.is_some() || node.camera.is_some())
    {
        let name = top.part.map_or("", |node| model.name(node).as_str());
        entries.push(text("import", &format!("{}#{name}", source.file.as_str().unwrap_or_default())));
    }
    let mut keys = Doc::table(span, entries);
    keys.merge(extra);
    keys
}
