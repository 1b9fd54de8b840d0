//! `animator.clips`: a model with the clips of further files, fitted to it and named.

use std::sync::Arc;

use cuework_config::asset::{Clip, Model};
use cuework_config::compile::{Builder, Compiler};
use cuework_config::doc::{At, Doc};
use cuework_config::model::Table;
use cuework_config::{Code, Drawn, Name, Problem};
use rustc_hash::FxHashMap;

use super::super::retarget::{Retarget, match_joints};

/// Joints that a message lists.
const LISTED: usize = 12;

/// The models that have been given clips, by the model and by each file with the joints that follow it.
#[derive(Default)]
struct Variants(FxHashMap<(u32, Vec<Source>), Drawn>);

/// A file's model, and the joint of that which each joint of the mesh follows.
type Source = (u32, Vec<Option<u32>>);

/// Gives the animator's node a model that has the clips of `animator.clips` too. `at` is the `animator` table.
///
/// Its keys are decoded later, which reports those of the wrong type.
pub(super) fn add_clips(builder: &mut Builder<'_, '_>, at: &At<'_>) {
    let (written, template) = (at.doc().get("clips").map_or(&[][..], Doc::items), &builder.template);
    let has_map = at.doc().get("joint_map").is_some_and(|map| !map.entries().is_empty());
    if has_map && written.is_empty() {
        let (span, help) = (at.key("joint_map").key_span(), "list the files whose joints it names");
        return builder.refuse(Code::MissingKey, span, "`joint_map` does nothing without `clips`", help);
    }
    let named = at.doc().get("node").and_then(Doc::as_str);
    let node = named.map_or_else(|| template.main_rig(), |name| template.node_named(&name.into()));
    let mesh = node.and_then(|node| Some((node, template.node(node).skeleton()?.clone())));
    let Some((node, mesh)) = mesh.filter(|_| !written.is_empty()) else { return };
    let reported = builder.compiler.problems.len();
    let mut files: Vec<(Drawn, &Doc)> = Vec::new();
    for doc in written {
        let file = builder.compiler.drawn(doc).filter(|file| files.iter().all(|(known, _)| known.id != file.id));
        files.extend(file.filter(|file| file.id != mesh.id).map(|file| (file, doc)));
    }
    let pairs = at.doc().get("joint_map").map_or(Vec::new(), |map| joint_map(builder.compiler, &files, &mesh, map));
    let source = |(file, doc): &(Drawn, &Doc)| {
        let given = pairs.iter().filter_map(|(name, to)| Some([file.model.nodes.get_index_of(name)? as u32, *to]));
        let sources = match_joints(&file.model, &mesh.model, &given.collect::<Vec<_>>());
        builder.compiler.problems.extend(misfit(file, &mesh, &sources, doc));
        (file.id, sources)
    };
    let key = (mesh.id, files.iter().map(source).collect::<Vec<_>>());
    if builder.compiler.problems.len() > reported {
        builder.has_lost_mesh = true;
        return;
    }
    let known = builder.compiler.scratch.get_or_default::<Variants>().0.get(&key).cloned();
    let variant = known.unwrap_or_else(|| {
        let files = files.iter().zip(&key.1).map(|((file, _), (_, sources))| (file, &sources[..]));
        builder.compiler.models.add_variant(&mesh, with_clips(&mesh.model, files))
    });
    builder.compiler.scratch.get_or_default::<Variants>().0.insert(key, variant.clone());
    builder.template.nodes[node.get()].mesh = Some(variant);
}

/// Each joint of the files that `joint_map` names, with the mesh's joint.
fn joint_map(compiler: &mut Compiler<'_>, files: &[(Drawn, &Doc)], mesh: &Drawn, map: &Doc) -> Vec<(Name, u32)> {
    let known: Table<()> =
        files.iter().flat_map(|(file, _)| file.model.nodes.keys()).map(|name| (name.clone(), ())).collect();
    let mut pairs: Vec<(Name, u32)> = Vec::new();
    for entry in map.entries().iter().filter(|_| !files.is_empty()) {
        if let Some(rest) = entry.doc.entries().first() {
            let problem =
                Problem::new(Code::BadValue, entry.key_span, format!("the dot makes `{}` a table", entry.key));
            compiler
                .problems
                .push(problem.help(format!("put the whole name in quotes: `\"{}.{}\"`", entry.key, rest.key)));
        }
        let Some(to) = entry.doc.as_str().map(Name::new) else { continue };
        if !known.contains_key(&entry.key) && known.contains_key(&to) && mesh.model.nodes.contains_key(&entry.key) {
            let problem = Problem::new(
                Code::UnknownName,
                entry.key_span,
                format!("no file of `clips` has a joint `{}`", entry.key),
            );
            compiler.problems.push(problem.help(format!("put the file's name first: `\"{to}\" = \"{}\"`", entry.key)));
            continue;
        }
        let from = compiler.find(&known, &entry.key, entry.key_span, "no file of `clips` has a joint");
        let to = compiler.find(&mesh.model.nodes, &to, entry.doc.span, &format!("`{}` has no joint", mesh.path));
        let is_rival = |other: &Name| {
            files.iter().any(|(file, _)| [other, &entry.key].iter().all(|&name| file.model.nodes.contains_key(name)))
        };
        if let Some((other, joint)) = pairs.iter().find(|(other, joint)| Some(*joint) == to && is_rival(other)) {
            let message = format!("`{}` already follows `{other}`", mesh.model.name(*joint));
            compiler.problems.push(Problem::new(Code::Duplicate, entry.key_span, message).help("keep one of the two"));
        }
        pairs.extend(from.and(to).map(|to| (entry.key.clone(), to)));
    }
    pairs
}

/// Why none of a file's clips would move the mesh, if none would.
fn misfit(file: &Drawn, mesh: &Drawn, sources: &[Option<u32>], doc: &Doc) -> Option<Problem> {
    let refuse = |message: String, help: String| Some(Problem::new(Code::NoMatch, doc.span, message).help(help));
    if file.model.clips.is_empty() || file.part.is_some() {
        return refuse(
            format!("`{}` has no clips", file.path),
            "name a whole glTF file that was exported with its animations".into(),
        );
    }
    let mut is_keyed = vec![false; file.model.nodes.len()];
    for channel in file.model.clips.values().flat_map(|clip| &clip.channels) {
        is_keyed[channel.node as usize] = true;
    }
    if sources.iter().flatten().any(|&joint| is_keyed[joint as usize]) {
        return None;
    }
    let list = |model: &Model, counts: &dyn Fn(u32) -> bool| {
        let names: Vec<_> = model
            .order
            .iter()
            .filter(|&&joint| counts(joint))
            .map(|&joint| format!("`{}`", model.name(joint)))
            .collect();
        let more = if names.len() > LISTED { format!(" and {} more", names.len() - LISTED) } else { String::new() };
        names[..names.len().min(LISTED)].join(", ") + &more
    };
    let is_bone = |joint: u32| {
        let skins = &mesh.model.skins;
        skins.is_empty() || skins.iter().flat_map(|skin| &skin.joints).any(|&(known, _)| known == joint)
    };
    let (theirs, own) = (list(&file.model, &|joint| is_keyed[joint as usize]), list(&mesh.model, &is_bone));
    refuse(
        format!("`{}` moves no joint of `{}`: it moves {theirs}, and the mesh has {own}", file.path, mesh.path),
        "pair the names in `animator.joint_map`, the file's first".into(),
    )
}

/// The names that a clip of a file could go by, the best first.
fn names(file: &Drawn, clip: &Name) -> Vec<Name> {
    let base = file.path.rsplit('/').next().unwrap_or(&file.path);
    let stem = base.rsplit_once('.').map(|(stem, _)| stem).filter(|_| file.model.clips.len() == 1);
    // Blender puts the armature's name before an action's.
    let action = clip.as_str().rsplit_once('|').map(|(_, action)| action);
    let qualified = [base, &file.path]
        .into_iter()
        .flat_map(|file| [Some(clip.as_str()), action].into_iter().flatten().map(move |clip| format!("{file}#{clip}")));
    [clip.as_str()]
        .into_iter()
        .chain(stem)
        .map(Name::from)
        .chain(qualified.map(Name::from))
        .chain(action.map(Name::from))
        .collect()
}

/// A clip is called by the first of its names that no other has. The mesh's own clips keep theirs.
fn with_clips<'a>(mesh: &Model, files: impl Iterator<Item = (&'a Drawn, &'a [Option<u32>])>) -> Model {
    let (mut model, mut added) = (mesh.clone(), Vec::<(Vec<Name>, Clip)>::new());
    for (file, sources) in files {
        let retarget = Retarget::new(&file.model, mesh, sources);
        model.clip_sources.extend(file.model.clips.keys().map(|name| (file.path.clone(), name.clone())));
        added.extend(file.model.clips.keys().zip(0..).map(|(name, index)| (names(file, name), retarget.clip(index))));
    }
    for ((names, _), clip) in added.iter().zip(mesh.clips.len() as u32..) {
        for name in names.iter().filter(|&name| !mesh.clips.contains_key(name)) {
            let clips = model.clip_aliases.entry(name.clone()).or_default();
            clips.extend((clips.last() != Some(&clip)).then_some(clip));
        }
    }
    for (names, clip) in added {
        let own = names.into_iter().find(|name| model.clip_aliases.get(name).is_some_and(|clips| clips.len() == 1));
        let mut spare = (model.clips.len()..).map(|number| Name::from(format!("#{number}")));
        let name = own.or_else(|| spare.find(|name| !model.clips.contains_key(name))).unwrap_or_default();
        model.clips.insert(name, Arc::new(clip));
    }
    model
}
