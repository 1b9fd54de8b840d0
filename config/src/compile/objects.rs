//! Objects: sharing templates between equal ones, and parents.

use std::borrow::Cow;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use serde::Deserialize;
use xxhash_rust::xxh3::Xxh3;

use super::builder::build;
use super::placed::Placed;
use super::prefabs::Library;
use super::{Compiler, advise};
use crate::doc::{At, Decoder, Doc, Entry, Value};
use crate::limits::{EXACT_RANGE, MAX_COINCIDENT_BODIES, MAX_FAULTS, MAX_NODES};
use crate::model::Table;
use crate::{Code, Instance, Name, NodeIndex, Placement, Prefab, Problem, Span, Template, TemplateId, Transform};

/// The keys in which objects may differ and still share a template.
#[derive(Default, Deserialize)]
struct Place {
    parent: Option<Name>,
    position: Option<[f32; 3]>,
    rotation: Option<[f32; 3]>,
    scale: Option<[f32; 3]>,
}

fn is_place_key(key: &str) -> bool {
    matches!(key, "parent" | "position" | "rotation" | "scale")
}

type Objects = Vec<(Arc<Instance>, Option<u32>)>;

/// What one level can spawn, and what it has at the start.
#[derive(Default)]
pub(super) struct Population {
    pub prefabs: Table<Result<Prefab, String>>,
    pub objects: Objects,
}

/// A later level is given the `first`, whose prefabs it has too unless it declares its own of their names.
pub(super) fn compile(compiler: &mut Compiler<'_>, scene: &Doc, first: Option<(&Doc, &Population)>) -> Population {
    let [own, objects] = ["prefabs", "objects"].map(|key| section(scene, key, &mut compiler.problems));
    let inherited = first.and_then(|(doc, _)| doc.get("prefabs")).map_or(&[][..], Doc::entries);
    let places: FxHashMap<&Name, Span> = inherited.iter().map(|entry| (&entry.key, entry.key_span)).collect();
    let mut prefabs = Cow::Borrowed(own);
    if !inherited.is_empty() {
        let names: FxHashSet<&Name> = own.iter().map(|entry| &entry.key).collect();
        prefabs.to_mut().extend(inherited.iter().filter(|entry| !names.contains(&entry.key)).cloned());
    }
    let Placed { objects, poses } = Placed::new(compiler, &prefabs, objects);
    let (objects, mut library) = (&objects[..], Library::new(&prefabs, &objects));
    let compiled = |entry: &Entry| {
        let known = first.filter(|_| places.get(&entry.key) == Some(&entry.key_span));
        let prefab = match known.and_then(|(_, first)| first.prefabs.get(&entry.key)) {
            _ if compiler.is_exhausted() => return None,
            Some(known) => {
                library.note(entry, &mut Vec::new());
                known.clone()
            }
            None => library.prefab(compiler, entry),
        };
        Some((entry.key.clone(), prefab))
    };
    let prefabs: Table<_> = prefabs.iter().map_while(compiled).collect();

    let mut shared: FxHashMap<u128, Option<TemplateId>> = FxHashMap::default();
    let mut instances = Vec::with_capacity(objects.len());
    let (mut parents, mut census) = (Vec::new(), Census::default());
    for (index, Entry { key: name, key_span, doc }) in objects.iter().enumerate() {
        if compiler.is_exhausted() {
            return Population { prefabs, objects: Vec::new() };
        }
        let own = doc.filtered(|key| !is_place_key(key));
        let prefab = doc.get("prefab").and_then(Doc::as_str).map(Name::new);
        let template = match prefab.as_ref().and_then(|prefab| prefabs.get(prefab)) {
            Some(Ok(prefab)) if own.entries().len() == 1 => Some(prefab.template),
            _ => *shared.entry(contents_key(compiler, &own)).or_insert_with(|| {
                let merged = library.merge(&own, &mut Vec::new(), &mut compiler.problems);
                let reported = compiler.problems.len();
                let Some(merged) = merged else {
                    // Without its prefab, only the spelling of its keys can be judged.
                    build(compiler, &own, None);
                    let found = compiler.problems.split_off(reported);
                    compiler.problems.extend(found.into_iter().filter(|problem| problem.code == Code::UnknownKey));
                    return None;
                };
                let template = build(compiler, &merged, None);
                compiler.templates[template.get()].base.clone_from(&prefab);
                for problem in &mut compiler.problems[reported..] {
                    if prefab.is_some() && problem.code == Code::UnknownName {
                        problem.help += &format!(" (as part of the object `{name}`)");
                    }
                }
                Some(template)
            }),
        };
        let place: Place = Decoder::default()
            .decode(&doc.filtered(is_place_key), name.as_str(), &mut compiler.problems)
            .unwrap_or_default();
        let inherited = prefab.and_then(|prefab| library.merged.get(&prefab)?.as_ref()?.get("parent"));
        if let Some(parent) = doc.get("parent").filter(|_| place.parent.is_some()).or(inherited) {
            parents.extend(parent.as_str().map(|name| (index, Name::new(name), parent.span)));
        }
        let zero = template.map(|template| compiler.templates[template.get()].node(NodeIndex::ROOT).zero);
        let zero = zero.unwrap_or(Placement::IDENTITY);
        let zero = poses.get(&index).map_or(zero, |pose| {
            let Transform { rotation, scale, .. } = zero.transform;
            Transform { rotation: pose.rotation * rotation, scale: pose.scale * scale, ..*pose }.into()
        });
        let home = zero.with(place.position, place.rotation, place.scale);
        let is_solid = |id: TemplateId| compiler.templates[id.get()].nodes.values().any(|node| node.is_solid);
        let scale = place.scale.or(poses.get(&index).map(|pose| pose.scale.into()));
        let is_flat = scale.is_some_and(|scale| scale.contains(&0.0)) && template.is_some_and(is_solid);
        compiler.require(!is_flat, &At::new(doc), "scale", "no 0 on an object that collides");
        let parent = place.parent.as_ref().map(Name::as_str).or(inherited.and_then(Doc::as_str));
        if let Some(Err((message, help))) =
            template.map(|id| census.count(&compiler.templates[id.get()], parent, &home))
        {
            compiler.problems.push(Problem::new(Code::Limit, *key_span, message).help(help));
            return Population { prefabs, objects: Vec::new() };
        }
        instances.push((Arc::new(Instance { name: name.clone(), template: template.unwrap_or_default(), home }), None));
    }
    link_parents(&mut instances, &parents, &mut compiler.problems);
    if compiler.problems.is_empty() {
        check_parent_joints(compiler, &instances, objects, &library);
        warn_of_far_objects(compiler, &instances, objects);
    }
    Population { prefabs, objects: instances }
}

/// Refuses a `parent_joint` on an object whose parent has no such joint, or that has no parent.
fn check_parent_joints(compiler: &mut Compiler<'_>, objects: &Objects, entries: &[Entry], library: &Library<'_>) {
    let template = |instance: &Instance| &compiler.templates[instance.template.get()];
    let fault = |((object, parent), Entry { doc, key_span, .. }): (&(Arc<Instance>, Option<u32>), &Entry)| {
        let joint = template(object).parent_joint.as_ref()?;
        let prefab =
            doc.get("prefab").and_then(Doc::as_str).and_then(|name| library.merged.get(&Name::new(name))?.as_ref());
        let span =
            [Some(doc), prefab].into_iter().find_map(|doc| doc?.get("parent_joint")).map_or(*key_span, |doc| doc.span);
        let Some((parent, _)) = parent.map(|parent| &objects[parent as usize]) else {
            let problem = Problem::new(Code::MissingKey, span, format!("`{}` has no parent to hang on", object.name));
            return Some(problem.help("add `parent`, with the name of the object that has that joint"));
        };
        let help = template(parent).mount(joint).err()?;
        Some(Problem::new(Code::UnknownName, span, format!("`{}` has no joint `{joint}`", parent.name)).help(help))
    };
    let faults: Vec<_> = objects.iter().zip(entries).filter_map(fault).take(MAX_FAULTS).collect();
    compiler.problems.extend(faults);
}

/// Warns of the bodies and characters that begin where positions are coarse.
fn warn_of_far_objects(compiler: &mut Compiler<'_>, objects: &Objects, entries: &[Entry]) {
    let is_loose: Vec<_> =
        compiler.templates.iter().map(|own| own.node_indices().any(|node| own.is_loose(node))).collect();
    let is_far = |(object, _): &(&(Arc<Instance>, Option<u32>), &Entry)| {
        let lineage = std::iter::successors(Some(*object), |(_, parent)| Some(&objects[(*parent)? as usize]));
        let place = || lineage.fold(glam::Vec3::ZERO, |below, (above, _)| above.home.transform.point(below));
        is_loose[object.0.template.get()] && place().abs().max_element() > EXACT_RANGE
    };
    for (_, Entry { key, key_span, .. }) in objects.iter().zip(entries).filter(is_far).take(MAX_FAULTS) {
        let message = format!("`{key}` is over {EXACT_RANGE} m from the origin, where physics is not exact");
        compiler
            .warnings
            .push(Problem::new(Code::Limit, *key_span, message).help("move the level nearer to the origin"));
    }
}

/// What a scene's objects come to so far.
#[derive(Default)]
struct Census {
    nodes: usize,
    /// By their parent and position.
    bodies: FxHashMap<(Option<Name>, [u32; 3]), usize>,
}

impl Census {
    /// Fails with the cause and the remedy.
    fn count(
        &mut self,
        template: &Template,
        parent: Option<&str>,
        home: &Placement,
    ) -> Result<(), (String, &'static str)> {
        self.nodes += template.nodes.len();
        if self.nodes > MAX_NODES {
            return Err((format!("this object takes the scene over {MAX_NODES} nodes"), "split the level into scenes"));
        }
        if template.is_dynamic(NodeIndex::ROOT) {
            let there = self
                .bodies
                .entry((parent.map(Name::new), home.transform.position.to_array().map(f32::to_bits)))
                .or_default();
            *there += 1;
            if *there > MAX_COINCIDENT_BODIES {
                return Err((
                    format!("over {MAX_COINCIDENT_BODIES} bodies are in this very place"),
                    "give each a `position`",
                ));
            }
        }
        Ok(())
    }
}

/// The entries of a top-level table, each of which must be a table with a name.
fn section<'a>(scene: &'a Doc, key: &str, problems: &mut Vec<Problem>) -> &'a [Entry] {
    let Some(section) = scene.entry(key) else { return &[] };
    for Entry { key: name, key_span, doc } in std::iter::once(section).chain(section.doc.entries()) {
        if !matches!(doc.value, Value::Table(_)) {
            let problem = Problem::new(Code::BadValue, doc.span, format!("`{name}` must be a table"));
            problems.push(problem.help(format!("write `[{key}.NAME]` with its keys below it")));
        } else if name.as_str().trim().is_empty() {
            problems.push(Problem::new(Code::BadValue, *key_span, "a name cannot be empty").help("give it one"));
        } else if name.as_str() != name.as_str().trim() {
            problems.push(
                Problem::new(Code::BadValue, *key_span, format!("`{name}` begins or ends with a space"))
                    .help("remove that"),
            );
        }
    }
    section.doc.entries().iter().for_each(|entry| check_root(&entry.doc, problems));
    section.doc.entries()
}

/// Refuses a key that is written both on an object and on its `nodes.Root`, which are one node.
fn check_root(object: &Doc, problems: &mut Vec<Problem>) {
    let root = object.get("nodes").and_then(|nodes| nodes.entries().iter().find(|node| node.key == "Root"));
    for Entry { key, key_span, .. } in root.into_iter().flat_map(|root| root.doc.entries()) {
        if object.get(key.as_str()).is_some() {
            let problem = Problem::new(Code::Duplicate, *key_span, format!("Root's `{key}` is also set on the object"));
            problems.push(problem.help("keep one: node keys on an object belong to its Root"));
        }
    }
}

/// Equal for objects that compile alike. The file counts, because paths are relative to it.
fn contents_key(compiler: &Compiler<'_>, doc: &Doc) -> u128 {
    let mut hasher = Xxh3::new();
    hasher.update(&compiler.files.sources.file_of(doc.span).base.to_le_bytes());
    doc.hash_contents(&mut hasher);
    hasher.digest128()
}

fn link_parents(objects: &mut Objects, wanted: &[(usize, Name, Span)], problems: &mut Vec<Problem>) {
    if wanted.is_empty() {
        return;
    }
    let names: indexmap::IndexSet<Name> = objects.iter().map(|(instance, _)| instance.name.clone()).collect();
    let mut parents = vec![None; objects.len()];
    for (child, parent, span) in wanted {
        parents[*child] = names.get_index_of(parent).map(|parent| (parent, *span));
        if parents[*child].is_none() {
            let help =
                advise(problems, parent.as_str(), names.iter().map(Name::as_str), "declare it under `[objects]`");
            problems.push(Problem::new(Code::UnknownName, *span, format!("there is no object `{parent}`")).help(help));
        }
    }
    depths(&mut parents, |index| &names[index], problems);
    for (object, parent) in objects.iter_mut().zip(parents) {
        object.1 = parent.map(|(parent, _)| parent as u32);
    }
}

/// The number of ancestors of each item. A cycle of parents is reported and cut.
pub(super) fn depths<'a>(
    parents: &mut [Option<(usize, Span)>],
    name: impl Fn(usize) -> &'a Name,
    problems: &mut Vec<Problem>,
) -> Vec<u32> {
    const UNSEEN: u32 = u32::MAX;
    const CLIMBING: u32 = u32::MAX - 1;
    let mut depths = vec![UNSEEN; parents.len()];
    let mut path = Vec::new();
    for start in 0..parents.len() {
        let mut next = Some(start);
        while let Some(item) = next.filter(|&item| depths[item] == UNSEEN) {
            depths[item] = CLIMBING;
            path.push(item);
            next = parents[item].map(|(parent, _)| parent);
        }
        if let Some(repeat) = next.filter(|&item| depths[item] == CLIMBING)
            && let Some((_, span)) = path.last().and_then(|&last| parents[last].take())
        {
            let cycle = path.iter().skip_while(|&&item| item != repeat).take(8).chain([&repeat]);
            let names: Vec<_> = cycle.map(|&item| name(item).as_str()).collect();
            let message = format!("parents form a cycle: {}", names.join(" → "));
            problems.push(Problem::new(Code::Cycle, span, message).help("remove `parent` from one of them"));
        }
        while let Some(item) = path.pop() {
            depths[item] = parents[item].map_or(0, |(parent, _)| depths[parent] + 1);
        }
    }
    depths
}
