//! Events, as JSON and as plain fields.

use std::ffi::c_char;

use cuework::{Event, EventSummary};

use crate::boundary::{CueworkStatus, c_string, list};
use crate::simulation::{CueworkSimulation, turn};

/// It has happened, and only a restore can take it back.
pub const CUEWORK_CONFIRMED: u32 = 0;
/// A predicting client expects it. It comes again, with the same identity, as confirmed or retracted.
#[allow(dead_code, reason = "only a client predicts")]
pub const CUEWORK_PREDICTED: u32 = 1;
/// It was predicted, and has not happened after all.
#[allow(dead_code, reason = "only a client predicts")]
pub const CUEWORK_RETRACTED: u32 = 2;

/// Something that happened.
#[repr(C)]
pub struct CueworkEvent {
    /// The step in which it happened.
    pub tick: u64,
    /// Not 0 while a rollback could reach it. A "retracted" event has that of the event that it takes back.
    pub identity: u64,
    /// Such as "action_started".
    pub kind: *const c_char,
    /// The name of its object, or "".
    pub object: *const c_char,
    /// All of it, as `cuework run --json` prints it.
    pub json: *const c_char,
}

/// The events that have plain fields. Each is named as in docs/commands.md. A later release may add more.
#[derive(Clone, Copy, PartialEq)]
#[repr(u32)]
#[allow(clippy::enum_variant_names, reason = "C has one namespace")]
pub enum CueworkEventType {
    CueworkEventOther,
    CueworkEventActionStarted,
    CueworkEventActionCompleted,
    CueworkEventActionStopped,
    CueworkEventActionRejected,
    CueworkEventActionBlocked,
    CueworkEventActionUnblocked,
    CueworkEventActionTick,
    CueworkEventKeyframeReached,
    CueworkEventFocusChanged,
    CueworkEventVarChanged,
    CueworkEventCollisionEnter,
    CueworkEventCollisionExit,
    CueworkEventZoneEntered,
    CueworkEventZoneLeft,
    CueworkEventGrabbed,
    CueworkEventReleased,
    CueworkEventSeen,
    CueworkEventLostSight,
    CueworkEventHeard,
    CueworkEventCrushed,
    CueworkEventHit,
    CueworkEventArrived,
    CueworkEventClipEvent,
    CueworkEventTextEvent,
    CueworkEventTextCompleted,
    CueworkEventInputPressed,
    CueworkEventInputReleased,
    CueworkEventInputAxis,
    CueworkEventPlayerJoined,
    CueworkEventPlayerLeft,
    CueworkEventSpawned,
    CueworkEventDespawned,
    CueworkEventLevelChanged,
    CueworkEventCommandFailed,
    CueworkEventScriptFailed,
}

fn type_of(event: &Event) -> CueworkEventType {
    use CueworkEventType::*;
    use cuework::EventKind::*;
    match event.kind {
        ActionStarted { .. } => CueworkEventActionStarted,
        ActionCompleted { .. } => CueworkEventActionCompleted,
        ActionStopped { .. } => CueworkEventActionStopped,
        ActionRejected { .. } => CueworkEventActionRejected,
        ActionBlocked { .. } => CueworkEventActionBlocked,
        ActionUnblocked { .. } => CueworkEventActionUnblocked,
        ActionTick { .. } => CueworkEventActionTick,
        KeyframeReached { .. } => CueworkEventKeyframeReached,
        FocusChanged { .. } => CueworkEventFocusChanged,
        VarChanged { .. } => CueworkEventVarChanged,
        CollisionEnter { .. } => CueworkEventCollisionEnter,
        CollisionExit { .. } => CueworkEventCollisionExit,
        ZoneEntered { .. } => CueworkEventZoneEntered,
        ZoneLeft { .. } => CueworkEventZoneLeft,
        Grabbed { .. } => CueworkEventGrabbed,
        Released { .. } => CueworkEventReleased,
        Seen { .. } => CueworkEventSeen,
        LostSight { .. } => CueworkEventLostSight,
        Heard { .. } => CueworkEventHeard,
        Crushed { .. } => CueworkEventCrushed,
        Hit { .. } => CueworkEventHit,
        Arrived { .. } => CueworkEventArrived,
        ClipEvent { .. } => CueworkEventClipEvent,
        TextEvent { .. } => CueworkEventTextEvent,
        TextCompleted { .. } => CueworkEventTextCompleted,
        InputPressed { .. } => CueworkEventInputPressed,
        InputReleased { .. } => CueworkEventInputReleased,
        InputAxis { .. } => CueworkEventInputAxis,
        PlayerJoined { .. } => CueworkEventPlayerJoined,
        PlayerLeft { .. } => CueworkEventPlayerLeft,
        Spawned { .. } => CueworkEventSpawned,
        Despawned { .. } => CueworkEventDespawned,
        LevelChanged { .. } => CueworkEventLevelChanged,
        CommandFailed { .. } => CueworkEventCommandFailed,
        ScriptFailed { .. } => CueworkEventScriptFailed,
        _ => CueworkEventOther,
    }
}

/// An event as plain fields. Those that it does not have are "" or 0.
#[repr(C)]
pub struct CueworkTypedEvent {
    /// The step in which it happened.
    pub tick: u64,
    /// As in CueworkEvent.
    pub identity: u64,
    /// Its "value", "index", "progress", "impulse" or "strength". True is 1.
    pub value: f64,
    /// Such as "action_started".
    pub kind: *const c_char,
    /// The object that it is about.
    pub object: *const c_char,
    /// The other object: its "other", "target" or "by".
    pub other: *const c_char,
    /// Its "group", "name", "action", "node", "prefab", "cmd" or "level".
    pub name: *const c_char,
    /// Its "state", "hint", "clip" or "message", or a variable's text. For CUEWORK_EVENT_OTHER, all of it in JSON.
    pub text: *const c_char,
    /// Its kind, for a switch.
    pub event_type: CueworkEventType,
    /// CUEWORK_CONFIRMED, CUEWORK_PREDICTED or CUEWORK_RETRACTED.
    pub certainty: u32,
    /// Its "player".
    pub player: u32,
    /// 1 if either collider is a trigger.
    pub is_trigger: u32,
    /// Its "point" or "position".
    pub point: [f32; 3],
    /// Its "normal".
    pub normal: [f32; 3],
}

/// Records, with the strings that they point into.
pub(crate) struct Lent<T> {
    records: Vec<T>,
    /// Each ends in NUL.
    strings: Vec<u8>,
}

// The records point only into the strings.
unsafe impl<T> Send for Lent<T> {}

impl<T> Default for Lent<T> {
    fn default() -> Self {
        Self { records: Vec::new(), strings: Vec::new() }
    }
}

impl<T> Lent<T> {
    /// Makes a record of each item, from pointers to the `words` that it has.
    pub fn fill<I, const N: usize>(
        &mut self,
        items: &[I],
        words: impl Fn(&I, &mut dyn FnMut([&str; N])),
        record: impl Fn(&I, [*const c_char; N]) -> T,
    ) -> &[T] {
        self.strings.clear();
        let mut keep = |words: [&str; N]| {
            for word in words {
                self.strings.extend_from_slice(c_string(word).as_bytes_with_nul());
            }
        };
        items.iter().for_each(|item| words(item, &mut keep));
        let mut strings = self.strings.split(|&byte| byte == 0).map(|string| string.as_ptr().cast());
        self.records.clear();
        self.records
            .extend(items.iter().map(|item| record(item, [(); N].map(|()| strings.next().unwrap_or_default()))));
        &self.records
    }
}

pub(crate) fn json(event: &Event) -> String {
    serde_json::to_string(event).expect("events are plain data")
}

fn identity(event: &Event) -> u64 {
    event.identity.map_or(0, |identity| identity.0.get())
}

/// Takes the events since the last call, and lends them. They pile up until they are taken. A predicting client gives
/// only those that are confirmed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuework_events(
    simulation: CueworkSimulation,
    events: *mut *const CueworkEvent,
    count: *mut usize,
) -> CueworkStatus {
    turn(simulation, |runner, loans| {
        let (lend, mut taken) = (unsafe { list((events, "events"), count) }?, runner.events());
        taken.retain(|&(certainty, _)| certainty == CUEWORK_CONFIRMED);
        let lent = loans.events.fill(
            &taken,
            |(_, event), keep| keep([event.kind.name(), EventSummary::of(&event.kind).object, &json(event)]),
            |(_, event), [kind, object, json]| CueworkEvent {
                tick: event.tick,
                identity: identity(event),
                kind,
                object,
                json,
            },
        );
        lend(lent.as_ptr(), lent.len());
        Ok(())
    })
}

/// Takes the same events as plain fields, and those that are predicted or retracted too.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuework_typed_events(
    simulation: CueworkSimulation,
    events: *mut *const CueworkTypedEvent,
    count: *mut usize,
) -> CueworkStatus {
    let words = |(_, event): &(u32, Event), keep: &mut dyn FnMut([&str; 5])| {
        let EventSummary { object, other, name, text, .. } = EventSummary::of(&event.kind);
        let whole = (type_of(event) == CueworkEventType::CueworkEventOther).then(|| json(event));
        keep([event.kind.name(), object, other, name, whole.as_deref().unwrap_or(text)]);
    };
    let record = |(certainty, event): &(u32, Event), [kind, object, other, name, text]: [*const c_char; 5]| {
        let EventSummary { player, value, is_trigger, point, normal, .. } = EventSummary::of(&event.kind);
        CueworkTypedEvent {
            tick: event.tick,
            identity: identity(event),
            value,
            kind,
            object,
            other,
            name,
            text,
            event_type: type_of(event),
            certainty: *certainty,
            player: player.into(),
            is_trigger: is_trigger.into(),
            point,
            normal,
        }
    };
    turn(simulation, |runner, loans| {
        let lend = unsafe { list((events, "events"), count) }?;
        let lent = loans.typed_events.fill(&runner.events(), words, record);
        lend(lent.as_ptr(), lent.len());
        Ok(())
    })
}
