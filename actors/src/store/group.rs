//! A group actor's saved state.

use std::sync::Arc;

use cuework_config::{GroupDef, GroupIndex, Name, NodeIndex, Template, Tick, Time, Timing, Verb};
use serde::{Deserialize, Serialize};

use super::Clock;
use super::clock::Detour;
use crate::protocol::{Cause, Cycle, GroupKey, ObjectId, Origin, Target, Track, Tracks};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Group {
    pub index: GroupIndex,
    pub playback: RunState,
    /// The tracks of the present or last run, in the order of their actions.
    pub tracks: Tracks,
    pub instigator: Option<ObjectId>,
    /// Whether it reaches beyond its own object or can be blocked, so that the scheduler must wake it.
    pub is_serial: bool,
    /// Whether it is waiting for a character to get out of the way.
    pub is_blocked: bool,
    /// Nothing if it would be empty.
    rare: Option<Box<Rare>>,
    /// The message that started it.
    #[serde(skip)]
    pub cause: Cause,
}

/// The state that most groups do not have.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
struct Rare {
    /// The caller's target, and the key that events print.
    keyed: Option<(Arc<Target>, Name)>,
    /// Present if speed limits moved its keys.
    retimed: Option<Timing>,
    /// Where its object's cycles stood before it began, for a group that may reverse.
    cycles_before: Vec<Cycle>,
    /// What `#Self` means in its `on_completed`.
    anchor: NodeIndex,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum RunState {
    /// Where it was left.
    Resting(Time),
    Playing(Clock),
}

impl Group {
    pub fn new(key: &GroupKey, template: &Template) -> Self {
        Self {
            index: key.group,

            playback: RunState::Resting(Time::ZERO),
            tracks: Tracks::new(),

            instigator: None,
            is_serial: false,
            is_blocked: false,
            rare: key
                .target
                .clone()
                .map(|target| Box::new(Rare { keyed: Some((target, key.name(template))), ..Rare::default() })),
            cause: Cause::default(),
        }
    }

    /// Sets what only some runs have.
    pub fn set_rare(&mut self, retimed: Option<Timing>, cycles_before: Vec<Cycle>, anchor: NodeIndex) {
        if self.keyed().is_none() && retimed.is_none() && cycles_before.is_empty() && anchor == NodeIndex::ROOT {
            self.rare = None;
        } else {
            let rare = self.rare.get_or_insert_default();
            (rare.retimed, rare.cycles_before, rare.anchor) = (retimed, cycles_before, anchor);
        }
    }

    fn keyed(&self) -> Option<&(Arc<Target>, Name)> {
        self.rare.as_ref()?.keyed.as_ref()
    }

    pub fn cycles_before(&self) -> &[Cycle] {
        self.rare.as_ref().map_or(&[], |rare| &rare.cycles_before)
    }

    /// What `#Self` means in its `on_completed`.
    pub fn anchor(&self) -> NodeIndex {
        self.rare.as_ref().map_or(NodeIndex::ROOT, |rare| rare.anchor)
    }

    pub fn target(&self) -> Option<&Arc<Target>> {
        self.keyed().map(|(target, _)| target)
    }

    /// Who set it off, and what `#Self` meant in its target.
    pub fn caller(&self) -> (Option<ObjectId>, NodeIndex) {
        (self.instigator, self.target().map(|target| target.anchor).unwrap_or_default())
    }

    pub fn has_key(&self, key: &GroupKey) -> bool {
        self.index == key.group && self.target() == key.target.as_ref()
    }

    pub fn key_name<'a>(&'a self, template: &'a Template) -> &'a Name {
        self.keyed().map_or_else(|| template.verb_name(Verb::Group(self.index)), |(_, key)| key)
    }

    pub fn is_playing(&self) -> bool {
        matches!(self.playback, RunState::Playing(_))
    }

    /// Whether it is playing, and will come to an end by itself.
    pub fn is_ending(&self, template: &Template) -> bool {
        let RunState::Playing(clock) = &self.playback else { return false };
        clock.detour.is_some() || template.group(self.index).timing.lap.is_none()
    }

    pub fn is_serial(&self) -> bool {
        self.is_serial
    }

    pub fn timing<'a>(&'a self, def: &'a GroupDef) -> &'a Timing {
        self.rare.as_ref().and_then(|rare| rare.retimed.as_ref()).unwrap_or(&def.timing)
    }

    /// The time on its timeline at `tick`.
    pub fn time(&self, def: &GroupDef, tick: Tick) -> Time {
        match &self.playback {
            RunState::Resting(time) => *time,
            RunState::Playing(clock) => self.timing(def).wrap(clock.played(tick, def.ramp_in)),
        }
    }

    /// How long it has yet to play, to its end or to that of its lap.
    pub fn time_left(&self, def: &GroupDef, tick: Tick) -> Time {
        let RunState::Playing(clock) = &self.playback else { return Time::ZERO };
        match clock.detour.as_deref() {
            None => self.timing(def).end() - self.time(def, tick),
            Some(Detour::Back { .. }) => self.time(def, tick),
            Some(&Detour::Coast { since, length }) => length - Time::of_ticks(tick - since),
        }
    }

    pub fn progress(&self, template: &Template, tick: Tick) -> f32 {
        let def = template.group(self.index);
        match self.timing(def).duration {
            Time::ZERO => 1.0,
            duration => self.time(def, tick).share_of(duration),
        }
    }

    pub fn driving(&self) -> impl Iterator<Item = (&Track, &Origin)> {
        self.tracks.iter().filter_map(|track| Some((track, track.origin.as_deref()?)))
    }
}
