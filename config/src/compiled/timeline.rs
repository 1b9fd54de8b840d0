//! Groups, their keys and the states that those name.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Dress, StateId};
use crate::command::StoredCommand;
use crate::model::{DeltaSpace, OffsetMode, Params, StatePhysics, WhenBlocked};
use crate::tag::{Address, Gate, Tag, Tags};
use crate::{Easing, Name, Placement, Time};

index! {
    /// One of a template's states.
    StateIndex
}

/// A state as it was declared.
#[derive(Debug)]
pub struct StateDef {
    /// What a node in it reads.
    pub id: StateId,
    /// From the reference pose.
    pub offset: Placement,
    /// What it does to the look.
    pub dress: Dress,
    /// For `keyframe_reached`.
    pub params: Option<Arc<Params>>,
    /// What `params.action` sets off.
    pub follow_up: Option<FollowUp>,
    /// Speed limits, vibration, impulse and force.
    pub physics: StatePhysics,
    /// Its sounds and particles, if it has any.
    pub effects: Option<Box<super::StateEffects>>,
    /// What it plays on its targets.
    pub animation: Option<Arc<crate::model::StateAnimation>>,
}

/// A state's `params.action`.
#[derive(Debug)]
pub enum FollowUp {
    /// Runs on the owner of each target.
    Verb(Name),
    /// Runs on the group's own object.
    Tag(Arc<Tag>),
}

/// A group as it was declared.
#[derive(Debug)]
pub struct GroupDef {
    /// In the order declared, which is the order of priority over a node.
    pub actions: Vec<ActionDef>,
    /// As authored. A run with speed limits works out its own.
    pub timing: Timing,
    /// Whether any of its states has a speed limit.
    pub has_speed_limits: bool,
    /// Whether any has a sound that comes before its key.
    pub sounds_early: bool,
    /// Whether any has a continuous sound or a `while_active` effect.
    pub sustains: bool,
    /// Held over when it starts.
    pub commands: Vec<Arc<StoredCommand>>,
    /// Whether it is meant to run with no actions.
    pub needs_no_nodes: bool,
    /// Whether its nodes depend on what `#Self` means, so that it has a run for each.
    pub follows_anchor: bool,
    /// The choice that a player reads, or the id of its message.
    pub label: Option<Arc<str>>,
    /// What a player reads when a gate refuses, or the id of its message.
    pub hint: Option<Arc<str>>,
    /// All must pass.
    pub gates: Vec<Gate>,
    /// Of each segment.
    pub easing: Easing,
    /// Whether another start may take its nodes.
    pub can_be_interrupted: bool,
    /// How long a player holds the button.
    pub confirm_time: Time,
    /// `block_when_done`.
    pub blocks_when_done: bool,
    /// `block_while_playing`.
    pub blocks_while_playing: bool,
    /// 0 starts at full rate.
    pub ramp_in: Time,
    /// 0 leaves a smooth stop to `stop_speed_factor`.
    pub ramp_out: Time,
    /// A share of the duration.
    pub stop_speed_factor: f64,
    /// What states are measured from.
    pub offset_mode: OffsetMode,
    /// Present if `offset_mode` is `target`.
    pub offset_target: Option<Address>,
    /// The axes of the states.
    pub delta_space: DeltaSpace,
    /// Whether any of its states has a `position` or `rotation`. Without one it leaves a body to physics.
    pub poses: bool,
    /// Whether it does, or any has a `scale`.
    pub moves: bool,
    /// How far above its nodes it takes bodies along, if it does.
    pub carry_height: Option<f32>,
    /// What it does on meeting a character.
    pub when_blocked: WhenBlocked,
    /// Held over when it completes.
    pub on_completed: Tags,
    /// Run when it is refused.
    pub on_rejected: Tags,
}

/// An action as it was declared.
#[derive(Debug)]
pub struct ActionDef {
    /// For events.
    pub name: Name,
    /// Nothing means the caller's target, else Root.
    pub target: Option<Arc<Address>>,
    /// Sorted by time. Never empty.
    pub keys: Vec<KeyframeDef>,
    /// Whether it poses its nodes, and so is their one driver.
    pub drives: bool,
    /// The last key that is a state, `@Zero` or `@Start`.
    pub end: Option<Stance>,
    /// Whether any of its states has visuals.
    pub has_visuals: bool,
}

/// A keyframe, with what it inherits from the keys before it.
#[derive(Debug)]
pub struct KeyframeDef {
    /// What was written.
    pub mark: Mark,
    /// For events: the state as declared, the `@` word, or nothing.
    pub label: Option<Name>,
    /// The pose here. A key that holds has that of the key before.
    pub stance: Stance,
    /// The look here.
    pub dress: Dress,
    /// The state whose continuous effects go on after this key.
    pub sustained: Option<StateIndex>,
    /// Held over when it is reached.
    pub commands: Vec<Arc<StoredCommand>>,
}

/// What a keyframe says.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mark {
    /// Go to a pose.
    Go(Stance),
    /// `@Current`, or no state.
    VertexWeight,
    /// `@Stop`, or with `true`, `@StopNow`.
    Stop(bool),
}

/// A pose that a key can name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stance {
    /// `@Start`.
    Start,
    /// `@Zero`.
    Zero,
    /// `@Loop`.
    Loop,
    /// A named state.
    State(StateIndex),
}

/// When a group's keys are reached.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Timing {
    /// For each action, the time of each key.
    pub times: Vec<Vec<Time>>,
    /// The keys that can be reached, in the order in which they are.
    pub beats: Vec<Beat>,
    /// The time of the latest key.
    pub duration: Time,
    /// The part that repeats, if it loops.
    pub lap: Option<Lap>,
}

/// One key of one action.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[allow(missing_docs)]
pub struct Beat {
    pub time: Time,
    pub action: u32,
    pub key: u32,
}

/// The part of a timeline that repeats.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Lap {
    /// `loop_start_time`.
    pub start: Time,
    /// The earliest `@Loop`.
    pub end: Time,
    /// The action that has it.
    pub action: u32,
}

impl ActionDef {
    /// The position of its first `@Loop`.
    pub fn loop_key(&self) -> Option<usize> {
        self.keys.iter().position(|key| key.mark == Mark::Go(Stance::Loop))
    }
}

impl Timing {
    /// The timing of `actions` whose keys come at `times`.
    pub fn new(actions: &[ActionDef], times: Vec<Vec<Time>>, loop_start: Time) -> Self {
        let numbered = || (0u32..).zip(actions.iter().zip(&times));
        let ends = numbered().filter_map(|(index, (action, times))| Some((times[action.loop_key()?], index)));
        let lap = ends.min().map(|(end, action)| Lap { start: loop_start, end, action });
        let mut beats = Vec::new();
        for (index, (action, times)) in numbered() {
            let reachable = (0u32..).zip(times).take(action.loop_key().map_or(usize::MAX, |key| key + 1));
            beats.extend(reachable.map(|(key, &time)| Beat { time, action: index, key }));
        }
        beats.retain(|beat| lap.is_none_or(|lap| beat.time <= lap.end));
        beats.sort_unstable();
        Self { duration: times.iter().flatten().copied().max().unwrap_or_default(), times, beats, lap }
    }

    /// Whether any loop has a length, and one in which a step can keep up with its keys.
    pub fn is_playable(&self) -> bool {
        self.lap.is_none_or(|lap| {
            let keys = self.beats.iter().filter(|beat| beat.time >= lap.start).count() as i64;
            lap.start < lap.end && Time::TICK.0 / (lap.end - lap.start).0 * keys <= crate::limits::MAX_LAP_KEYS
        })
    }

    /// The last time that the timeline shows.
    #[inline]
    pub fn end(&self) -> Time {
        self.lap.map_or(self.duration, |lap| lap.end)
    }

    /// The time on the timeline after it has played for `played`.
    #[inline]
    pub fn wrap(&self, played: Time) -> Time {
        match self.lap {
            Some(Lap { start, end, .. }) if played >= end => start + Time((played - end).0 % (end - start).0),
            Some(_) => played,
            None => played.min(self.duration),
        }
    }
}
