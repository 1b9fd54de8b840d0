//! A group actor's saved state and its messages.

use std::sync::Arc;

use cuework_config::{GroupDef, GroupIndex, Name, NodeIndex, Template, Tick, Time, Timing, Verb};
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::{Clock, Ending, Origin};
use crate::cycle::Cycle;
use crate::runtime::{Cause, NodeRef, ObjectId, named};
use crate::wiring::Target;

/// Which of an object's group actors.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Key {
    pub group: GroupIndex,
    pub target: Option<Arc<Target>>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Group {
    pub index: GroupIndex,
    pub playback: Playback,
    /// Of the present or last run, in the order of their actions.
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
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum Playback {
    /// Where it was left.
    Resting(Time),
    Playing(Clock),
}

/// One node of one action.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Track {
    pub node: NodeRef,
    pub action: u32,
    /// Present if the action drives the node. Instances that start alike share it.
    pub origin: Option<Arc<Origin>>,
}

pub(crate) type Tracks = SmallVec<[Track; 1]>;

/// What a run begins with.
#[derive(Debug)]
pub(crate) struct Launch {
    pub key: Key,
    pub tracks: Tracks,
    pub instigator: Option<ObjectId>,
    pub cycles_before: Vec<Cycle>,
}

#[derive(Debug)]
pub(crate) enum Message {
    /// Its nodes are free, and every test has passed.
    Start(Launch),
    /// Its alarm is due.
    Wake,
    /// In place of `Wake`: its next pose would run into a character.
    Block,
    /// Before `Wake`: the way is clear again.
    Unblock,
    /// From itself, at the time where the run ends.
    End(Ending, Time),
    Stop {
        immediate: bool,
    },
    Complete,
    /// While it plays.
    Seek(Time),
    /// A seek while it rests.
    Scrub(Launch, Time),
    /// It has been restored, and must post its segments again.
    Resume,
}

named!(Message { Start, Wake, Block, Unblock, End, Stop, Complete, Seek, Scrub, Resume });

impl Message {
    /// The key of the actor to make, if this can be the first message to one.
    pub fn key(&self) -> Option<&Key> {
        if let Self::Start(launch) | Self::Scrub(launch, _) = self { Some(&launch.key) } else { None }
    }
}

impl Key {
    pub fn name(&self, template: &Template) -> Name {
        Target::key(self.target.as_deref(), template.verb_name(Verb::Group(self.group)))
    }
}

impl Group {
    pub fn new(key: &Key, template: &Template) -> Self {
        Self {
            index: key.group,

            playback: Playback::Resting(Time::ZERO),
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
    pub fn set_rare(&mut self, retimed: Option<Timing>, cycles_before: Vec<Cycle>) {
        if self.keyed().is_none() && retimed.is_none() && cycles_before.is_empty() {
            self.rare = None;
        } else {
            let rare = self.rare.get_or_insert_default();
            (rare.retimed, rare.cycles_before) = (retimed, cycles_before);
        }
    }

    fn keyed(&self) -> Option<&(Arc<Target>, Name)> {
        self.rare.as_ref()?.keyed.as_ref()
    }

    pub fn cycles_before(&self) -> &[Cycle] {
        self.rare.as_ref().map_or(&[], |rare| &rare.cycles_before)
    }

    pub fn target(&self) -> Option<&Arc<Target>> {
        self.keyed().map(|(target, _)| target)
    }

    /// Who set it off, and what `#Self` meant in its target.
    pub fn caller(&self) -> (Option<ObjectId>, NodeIndex) {
        (self.instigator, self.target().map(|target| target.anchor).unwrap_or_default())
    }

    pub fn has_key(&self, key: &Key) -> bool {
        self.index == key.group && self.target() == key.target.as_ref()
    }

    pub fn key_name<'a>(&'a self, template: &'a Template) -> &'a Name {
        self.keyed().map_or_else(|| template.verb_name(Verb::Group(self.index)), |(_, key)| key)
    }

    pub fn is_playing(&self) -> bool {
        matches!(self.playback, Playback::Playing(_))
    }

    /// Whether it is playing, and will come to an end by itself.
    pub fn is_ending(&self, template: &Template) -> bool {
        let Playback::Playing(clock) = &self.playback else { return false };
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
            Playback::Resting(time) => *time,
            Playback::Playing(clock) => self.timing(def).wrap(clock.played(tick, def.ramp_in)),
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
