//! The state machines, blend spaces, bone masks and montages that characters share: what is wrong with them on any rig.

use cuework_config::compile::Compiler;
use cuework_config::doc::{At, Doc};
use cuework_config::model::Table;
use cuework_config::{Code, MontageDef, Name, Problem, Span};
use rustc_hash::FxHashSet;

use super::animator::{AnimationSettings, BlendSpace, Montage, StateMachine};

/// Seconds by which a time may lie beyond its clip's last key, since people round the length that they read.
pub(super) const ROUNDING: f64 = 0.005;

pub(super) struct AnimationLibrary {
    pub settings: AnimationSettings,
    /// Those keys of the scene, for their places.
    pub doc: Doc,
}

/// What is known to exist only once every model is.
#[derive(Default)]
pub(super) struct Wants {
    /// States' `animation`s, which may play on any object.
    pub clips: Vec<(Name, Span)>,
    /// Each mask that is used, with each model that it is used on.
    pub masks: Vec<(Name, u32)>,
}

/// The wants that have been gathered so far.
pub(super) fn wants<'a>(compiler: &'a mut Compiler<'_>) -> &'a mut Wants {
    compiler.scratch.get_mut().expect("the scene's keys are compiled first")
}

pub(super) fn check_library(
    compiler: &mut Compiler<'_>,
    settings: &AnimationSettings,
    at: &At<'_>,
) -> Table<MontageDef> {
    compiler.require(settings.silhouette_budget.is_none_or(|share| share >= 0.0), at, "silhouette_budget", "0 or more");
    for (name, machine) in &settings.state_machines {
        check_machine(compiler, machine, settings, &at.key("state_machines").key(name.as_str()));
    }
    for (name, space) in &settings.blend_spaces {
        check_space(compiler, space, &at.key("blend_spaces").key(name.as_str()));
    }
    for (name, mask) in &settings.bone_masks {
        for (joint, weight) in &mask.joints {
            let at = at.key("bone_masks").key(name.as_str()).key("joints");
            compiler.require((0.0..=1.0).contains(weight), &at, joint.as_str(), "a weight from 0 to 1");
        }
    }
    let montages = settings.montages.iter();
    montages
        .map(|(name, montage)| (name.clone(), montage_def(compiler, montage, &at.key("montages").key(name.as_str()))))
        .collect()
}

/// Refuses a table that has not exactly one of `keys`, or at most one if none `is_fine`.
pub(super) fn one_of(compiler: &mut Compiler<'_>, keys: &[&str], is_fine: bool, at: &At<'_>) {
    let given: Vec<_> = at.doc().entries().iter().filter(|entry| keys.contains(&entry.key.as_str())).collect();
    let problem = match given[..] {
        [] if !is_fine => Problem::new(Code::MissingKey, at.key_span(), "this has nothing to play"),
        [first, second, ..] => {
            Problem::new(Code::Duplicate, second.key_span, format!("this already plays a `{}`", first.key))
        }
        _ => return,
    };
    compiler.problems.push(problem.help(format!("give it one of `{}`", keys.join("`, `"))));
}

fn check_machine(compiler: &mut Compiler<'_>, machine: &StateMachine, settings: &AnimationSettings, at: &At<'_>) {
    compiler.require(!machine.states.is_empty(), at, "states", "at least one state");
    for (name, state) in &machine.states {
        let at = at.key("states").key(name.as_str());
        one_of(compiler, &["clip", "blend_space"], false, &at);
        if let Some(space) = &state.blend_space {
            compiler.find(&settings.blend_spaces, space, at.key("blend_space").span(), "there is no blend space");
        }
    }
    for (index, transition) in machine.transitions.iter().enumerate() {
        super::transitions::check(compiler, transition, &at.key("transitions").item(index));
        let ends = [(&transition.from, "from"), (&transition.to, "to")];
        for (state, key) in ends.into_iter().filter(|&(state, key)| key == "to" || *state != "*") {
            compiler.find(
                &machine.states,
                state,
                at.key("transitions").item(index).key(key).span(),
                "this machine has no state",
            );
        }
    }
}

fn check_space(compiler: &mut Compiler<'_>, space: &BlendSpace, at: &At<'_>) {
    compiler.require((1..=2).contains(&space.params.len()), at, "params", "the names of one or two parameters");
    compiler.require(!space.samples.is_empty(), at, "samples", "at least one sample");
    let mut taken = FxHashSet::default();
    for (index, sample) in space.samples.iter().enumerate() {
        let at = at.key("samples").item(index);
        compiler.require(sample.at.len() == space.params.len(), &at, "at", "one number for each of `params`");
        let is_new = taken.insert(sample.at.iter().map(|part| (part + 0.0).to_bits()).collect::<Vec<_>>());
        compiler.require(is_new, &at, "at", "a place that no other sample has");
    }
}

fn montage_def(compiler: &mut Compiler<'_>, montage: &Montage, at: &At<'_>) -> MontageDef {
    let mut sections = Table::default();
    for (index, section) in montage.sections.iter().enumerate() {
        let at = at.key("sections").item(index);
        let is_alone = sections
            .values()
            .all(|&(time, _)| compiler.rate.time(cuework_config::Seconds(time)) != compiler.rate.time(section.time));
        compiler.require(is_alone, &at, "time", "a time at which no other section begins");
        let is_new = sections.insert(section.name.clone(), (section.time.0, None)).is_none();
        compiler.require(is_new, &at, "name", "a name that no other section has");
    }
    sections.sort_by(|_, a, _, b| a.0.total_cmp(&b.0));
    for (index, section) in montage.sections.iter().enumerate() {
        let span = at.key("sections").item(index).key("next").span();
        let next =
            section.next.as_ref().and_then(|next| compiler.find(&sections, next, span, "this montage has no section"));
        sections[&section.name].1 = next;
    }
    let first = montage.sections.first().and_then(|first| sections.get_index_of(&first.name)).unwrap_or(0) as u32;
    if sections.is_empty() {
        sections.insert("default".into(), (0.0, None));
    }
    let blends = [montage.blend_in, montage.blend_out].map(|seconds| compiler.rate.time(seconds));
    MontageDef { clip: montage.clip.clone(), sections, first, blends }
}

fn listed<'a>(paths: impl Iterator<Item = &'a String>) -> String {
    let paths: indexmap::IndexSet<_> = paths.collect();
    paths.iter().take(4).map(|path| format!("`{path}`")).collect::<Vec<_>>().join(", ")
}

/// The length of the longest clip of this name in any model, or a problem.
pub(super) fn find_clip(compiler: &mut Compiler<'_>, name: &Name, span: Span) -> Option<f32> {
    let models = || compiler.models.all.iter().filter(|(_, model, _)| !model.clips.is_empty());
    let lengths = models().filter_map(|(_, model, _)| Some(model.clips[model.clip(name)? as usize].length));
    let longest = lengths.reduce(f32::max);
    if longest.is_none() {
        let all: Table<()> =
            models().flat_map(|(_, model, _)| model.clips.keys()).map(|name| (name.clone(), ())).collect();
        let lacks = match listed(models().map(|(path, ..)| path)) {
            none if none.is_empty() => "no mesh has a clip".to_owned(),
            files => format!("in {files} there is no clip"),
        };
        compiler.find(&all, name, span, &lacks);
    }
    longest
}

/// Refuses a clip that no model has, and a mask's joint that none of the models that use the mask has.
pub(super) fn check_wants(compiler: &mut Compiler<'_>, settings: &AnimationSettings, at: &At<'_>) {
    let Wants { clips, masks } = std::mem::take(wants(compiler));
    for (name, span) in clips.iter().filter(|(name, _)| !settings.montages.contains_key(name)) {
        find_clip(compiler, name, *span);
    }
    let has_clips = compiler.models.all.iter().any(|(_, model, _)| !model.clips.is_empty());
    for (name, montage) in settings.montages.iter().filter(|_| has_clips) {
        let at = at.key("montages").key(name.as_str());
        let length = find_clip(compiler, &montage.clip, at.key("clip").span()).map_or(f64::MAX, f64::from);
        for (index, _) in montage.sections.iter().enumerate().filter(|(_, section)| section.time.0 > length + ROUNDING)
        {
            let span = at.key("sections").item(index).key("time").span();
            let problem = Problem::new(Code::Unused, span, format!("`{}` is over by then", montage.clip));
            compiler.warnings.push(problem.help(format!("write seconds from 0 to {length}")));
        }
    }
    let models = std::mem::take(&mut compiler.models.all);
    for (name, mask) in &settings.bone_masks {
        let ids: std::collections::BTreeSet<u32> =
            masks.iter().filter(|(used, _)| used == name).map(|&(_, id)| id).collect();
        let users = || ids.iter().map(|&id| &models[id as usize]);
        let joints: Table<()> =
            users().flat_map(|(_, model, _)| model.nodes.keys()).map(|name| (name.clone(), ())).collect();
        let lacks = format!("in {} there is no joint", listed(users().map(|(path, ..)| path)));
        for joint in mask.joints.keys().filter(|_| !ids.is_empty()) {
            let span = at.key("bone_masks").key(name.as_str()).key("joints").key(joint.as_str()).key_span();
            compiler.find(&joints, joint, span, &lacks);
        }
    }
    compiler.models.all = models;
}
