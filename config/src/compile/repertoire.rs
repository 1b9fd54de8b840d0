//! The state machines, blend spaces, bone masks and montages that characters share: what is wrong with them on any rig.

use rustc_hash::FxHashSet;

use super::Compiler;
use crate::doc::{At, Doc};
use crate::model::{AnimationSettings, BlendSpace, Montage, StateMachine, Table};
use crate::{Code, MontageDef, Name, Problem, Span};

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

impl Compiler<'_> {
    /// The position of `name` in `table`, or a problem that begins with `lacks`.
    pub(super) fn find<T>(&mut self, table: &Table<T>, name: &Name, span: Span, lacks: &str) -> Option<u32> {
        let found = table.get_index_of(name).map(|index| index as u32);
        if found.is_none() {
            let help = super::advise(&self.problems, name.as_str(), table.keys().map(Name::as_str), "check the name");
            self.problems.push(Problem::new(Code::UnknownName, span, format!("{lacks} `{name}`")).help(help));
        }
        found
    }

    pub(super) fn check_repertoire(&mut self, settings: &AnimationSettings, at: &At<'_>) -> Table<MontageDef> {
        self.require(settings.silhouette_budget.is_none_or(|share| share >= 0.0), at, "silhouette_budget", "0 or more");
        for (name, machine) in &settings.state_machines {
            self.check_machine(machine, settings, &at.key("state_machines").key(name.as_str()));
        }
        for (name, space) in &settings.blend_spaces {
            self.check_space(space, &at.key("blend_spaces").key(name.as_str()));
        }
        for (name, mask) in &settings.bone_masks {
            for (joint, weight) in &mask.joints {
                let at = at.key("bone_masks").key(name.as_str()).key("joints");
                self.require((0.0..=1.0).contains(weight), &at, joint.as_str(), "a weight from 0 to 1");
            }
        }
        let montages = settings.montages.iter();
        montages
            .map(|(name, montage)| (name.clone(), self.montage(montage, &at.key("montages").key(name.as_str()))))
            .collect()
    }

    /// Refuses a table that has not exactly one of `keys`, or at most one if none `is_fine`.
    pub(super) fn one_of(&mut self, keys: &[&str], is_fine: bool, at: &At<'_>) {
        let given: Vec<_> = at.doc().entries().iter().filter(|entry| keys.contains(&entry.key.as_str())).collect();
        let problem = match given[..] {
            [] if !is_fine => Problem::new(Code::MissingKey, at.key_span(), "this has nothing to play"),
            [first, second, ..] => {
                Problem::new(Code::Duplicate, second.key_span, format!("this already plays a `{}`", first.key))
            }
            _ => return,
        };
        self.problems.push(problem.help(format!("give it one of `{}`", keys.join("`, `"))));
    }

    fn check_machine(&mut self, machine: &StateMachine, settings: &AnimationSettings, at: &At<'_>) {
        self.require(!machine.states.is_empty(), at, "states", "at least one state");
        for (name, state) in &machine.states {
            let at = at.key("states").key(name.as_str());
            self.one_of(&["clip", "blend_space"], false, &at);
            if let Some(space) = &state.blend_space {
                self.find(&settings.blend_spaces, space, at.key("blend_space").span(), "there is no blend space");
            }
        }
        for (index, transition) in machine.transitions.iter().enumerate() {
            let ends = [(&transition.from, "from"), (&transition.to, "to")];
            for (state, key) in ends.into_iter().filter(|&(state, key)| key == "to" || *state != "*") {
                self.find(
                    &machine.states,
                    state,
                    at.key("transitions").item(index).key(key).span(),
                    "this machine has no state",
                );
            }
        }
    }

    fn check_space(&mut self, space: &BlendSpace, at: &At<'_>) {
        self.require((1..=2).contains(&space.params.len()), at, "params", "the names of one or two parameters");
        self.require(!space.samples.is_empty(), at, "samples", "at least one sample");
        let mut taken = FxHashSet::default();
        for (index, sample) in space.samples.iter().enumerate() {
            let at = at.key("samples").item(index);
            self.require(sample.at.len() == space.params.len(), &at, "at", "one number for each of `params`");
            let is_new = taken.insert(sample.at.iter().map(|part| (part + 0.0).to_bits()).collect::<Vec<_>>());
            self.require(is_new, &at, "at", "a place that no other sample has");
        }
    }

    fn montage(&mut self, montage: &Montage, at: &At<'_>) -> MontageDef {
        let mut sections = Table::default();
        for (index, section) in montage.sections.iter().enumerate() {
            let at = at.key("sections").item(index);
            let is_alone = sections
                .values()
                .all(|&(time, _)| self.rate.time(crate::Seconds(time)) != self.rate.time(section.time));
            self.require(is_alone, &at, "time", "a time at which no other section begins");
            let is_new = sections.insert(section.name.clone(), (section.time.0, None)).is_none();
            self.require(is_new, &at, "name", "a name that no other section has");
        }
        sections.sort_by(|_, a, _, b| a.0.total_cmp(&b.0));
        for (index, section) in montage.sections.iter().enumerate() {
            let span = at.key("sections").item(index).key("next").span();
            let next =
                section.next.as_ref().and_then(|next| self.find(&sections, next, span, "this montage has no section"));
            sections[&section.name].1 = next;
        }
        let first = montage.sections.first().and_then(|first| sections.get_index_of(&first.name)).unwrap_or(0) as u32;
        if sections.is_empty() {
            sections.insert("default".into(), (0.0, None));
        }
        let blends = [montage.blend_in, montage.blend_out].map(|seconds| self.rate.time(seconds));
        MontageDef { clip: montage.clip.clone(), sections, first, blends }
    }

    /// Refuses a clip that no model has, and a mask's joint that none of the models that use the mask has.
    pub(super) fn check_wants(&mut self, settings: &AnimationSettings, at: &At<'_>) {
        let (Wants { clips, masks }, models) = (std::mem::take(&mut self.wants), std::mem::take(&mut self.models.all));
        let files = |models: &mut dyn Iterator<Item = &String>| {
            models.take(4).map(|path| format!("`{path}`")).collect::<Vec<_>>().join(", ")
        };
        let animated = files(&mut models.iter().filter(|(_, model, _)| !model.clips.is_empty()).map(|(path, ..)| path));
        let lacks = if animated.is_empty() {
            "no mesh has a clip".to_owned()
        } else {
            format!("none of {animated} has a clip")
        };
        let all: Table<()> =
            models.iter().flat_map(|(_, model, _)| model.clips.keys()).map(|name| (name.clone(), ())).collect();
        for (name, span) in clips.iter().filter(|(name, _)| !settings.montages.contains_key(name)) {
            self.find(&all, name, *span, &lacks);
        }
        for (name, montage) in settings.montages.iter().filter(|_| !all.is_empty()) {
            self.find(&all, &montage.clip, at.key("montages").key(name.as_str()).key("clip").span(), &lacks);
        }
        for (name, mask) in &settings.bone_masks {
            let ids: std::collections::BTreeSet<u32> =
                masks.iter().filter(|(used, _)| used == name).map(|&(_, id)| id).collect();
            let users = || ids.iter().map(|&id| &models[id as usize]);
            let joints: Table<()> =
                users().flat_map(|(_, model, _)| model.nodes.keys()).map(|name| (name.clone(), ())).collect();
            let lacks = format!("in {} there is no joint", files(&mut users().map(|(path, ..)| path)));
            for joint in mask.joints.keys().filter(|_| !ids.is_empty()) {
                let span = at.key("bone_masks").key(name.as_str()).key("joints").key(joint.as_str()).key_span();
                self.find(&joints, joint, span, &lacks);
            }
        }
        self.models.all = models;
    }
}
