//! What is remembered of a history besides its commands: events worth a mark, and how long steps took.

use std::collections::{BTreeMap, VecDeque};
use std::ops::{ControlFlow, Range};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use cuework_actors::protocol::Reason;
use cuework_config::Tick;
use cuework_config::limits::{MAX_MARKED_EVENTS, MAX_MARKED_EVENTS_PER_STEP};
use cuework_io::lock;
use cuework_systems::protocol::{Event, EventKind};

use super::tap::Note;
use crate::feed::Span;
use crate::history::Opening;
use crate::{History, ReplayCursor};

/// The steps whose spans are kept, and that a chart shows.
pub(super) const TIMED_STEPS: usize = 300;

pub(super) struct Timing {
    pub length: Duration,
    /// The step's spans. Empty if no page was open.
    pub spans: Vec<Span>,
}

pub(super) struct Chronicle {
    /// By the first tick that shows them: the events of the step before, and then those of any load or reload.
    pub events: BTreeMap<Tick, Vec<Event>>,
    count: usize,
    /// The steps of a log whose events are not known yet, latest first.
    pub unread: VecDeque<Range<Tick>>,
    /// The timings of the live world's last steps.
    pub measured: BTreeMap<Tick, Timing>,
    /// The timings of steps that were taken again for a chart.
    pub replayed: BTreeMap<Tick, Timing>,
    /// The live steps that took longer than a tick: how many, and the last with its length.
    pub overruns: Option<(u64, Tick, Duration)>,
    /// Goes up when the past is replaced.
    pub revision: u64,
    /// When the live world was last heard from.
    pub stepped: Instant,
}

/// The name of the warning that an event calls for.
pub(super) fn warning(event: &EventKind) -> Option<&'static str> {
    match event {
        EventKind::ActionRejected { reason: Reason::TooDeep, .. } => Some("wiring_loop"),
        EventKind::ScriptFailed { .. } => Some("script_off"),
        EventKind::CommandFailed { .. } => Some("command_failed"),
        EventKind::StateDropped { .. } => Some("state_dropped"),
        EventKind::Crushed { .. } => Some("crushed"),
        EventKind::PathFailed { .. } => Some("path_failed"),
        EventKind::OutOfBounds { .. } => Some("out_of_bounds"),
        EventKind::ConstraintBroken { .. } => Some("constraint_broken"),
        _ => None,
    }
}

/// The events of a step that are kept. Any other is still among the step's messages.
pub(super) fn notable(events: &[Event]) -> Vec<Event> {
    use EventKind::{ActionTick, GlyphRevealed, InputAxis, KeyframeReached};
    let (mut kept, mut room) = (Vec::new(), [MAX_MARKED_EVENTS_PER_STEP; 2]);
    for event in events.iter().filter(|event| {
        !matches!(event.kind, ActionTick { .. } | GlyphRevealed { .. } | InputAxis { .. } | KeyframeReached { .. })
    }) {
        // Warnings have room of their own.
        if let room @ 1.. = &mut room[usize::from(warning(&event.kind).is_some())] {
            *room -= 1;
            kept.push(event.clone());
        }
    }
    kept
}

impl Chronicle {
    pub fn new(unread: Vec<Range<Tick>>) -> Self {
        let (events, measured, replayed) = Default::default();
        Self {
            events,
            count: 0,
            unread: unread.into(),
            measured,
            replayed,
            overruns: None,
            revision: 0,
            stepped: Instant::now(),
        }
    }

    fn keep(&mut self, tick: Tick, events: Vec<Event>) {
        if !events.is_empty() {
            self.count += events.len();
            self.count -= self.events.insert(tick, events).map_or(0, |old| old.len());
        }
        while self.count > MAX_MARKED_EVENTS {
            self.count -= self.events.pop_first().map_or(self.count, |(_, old)| old.len());
            self.unread.clear();
        }
    }

    /// Of the live world's last second or so.
    pub fn mean_step(&self) -> Option<Duration> {
        let recent = self.measured.values().rev().take(60).map(|timing| timing.length);
        recent.clone().sum::<Duration>().checked_div(recent.count() as u32)
    }

    /// The events of the loads and reloads at `tick`.
    pub fn between(&self, tick: Tick) -> Vec<Event> {
        self.events.get(&tick).into_iter().flatten().filter(|event| event.tick == tick).cloned().collect()
    }

    /// Whether a command may have failed, or a verb been refused, in a step.
    pub fn may_have_failures(&self, step: Tick) -> bool {
        let is_one =
            |event: &Event| matches!(event.kind, EventKind::CommandFailed { .. } | EventKind::ActionRejected { .. });
        let events = self.events.get(&(step + 1));
        events.is_some_and(|events| events.len() >= MAX_MARKED_EVENTS_PER_STEP || events.iter().any(is_one))
    }

    fn append(&mut self, tick: Tick, events: Vec<Event>) {
        let earlier = self.events.get(&tick).into_iter().flatten().cloned();
        self.keep(tick, earlier.chain(events).collect());
    }

    pub fn add(&mut self, note: Note, history: &History) {
        let mut timeline = history.timeline();
        let end = timeline.end();
        match note {
            Note::Step { commands, events, length, spans } => {
                if timeline.level().is_some_and(|level| length.as_secs_f64() * f64::from(level.rate.0) > 1.0) {
                    self.overruns = Some((self.overruns.map_or(1, |(count, ..)| count + 1), end, length));
                }
                timeline.step(commands);
                self.append(end + 1, events);
                self.measured.insert(end, Timing { length, spans });
                if self.measured.len() > TIMED_STEPS {
                    self.measured.pop_first();
                }
                self.stepped = Instant::now();
            }
            Note::State(state, level, follows) => {
                let tick = state.tick();
                timeline.open(tick, level, Opening::State(state), follows);
                if tick != end || !follows {
                    self.count -= self.events.split_off(&(tick + 1)).values().map(Vec::len).sum::<usize>();
                    if let Some(events) = self.events.get_mut(&tick) {
                        self.count -= events.extract_if(.., |event| event.tick == tick).count();
                    }
                    drop((self.measured.split_off(&tick), self.replayed.split_off(&tick)));
                    self.revision += 1;
                }
            }
            Note::Reload(level) => {
                timeline.open(end, level, Opening::Reload, true);
                self.revision += 1;
            }
            Note::Events(events) => {
                self.append(end, events);
                self.revision += 1;
            }
            Note::Sound(path, sound) => timeline.sound(path, sound),
        }
    }

    /// Plays unread steps for about `time`, and says whether there were any.
    pub fn read_more(chronicle: &Mutex<Self>, cursor: &mut ReplayCursor, time: Duration) -> bool {
        let Some(mut steps) = lock(chronicle).unread.front().cloned() else { return false };
        let (began, mut is_cut) = (Instant::now(), false);
        if let Some(events) = cursor.reload_events(steps.start) {
            let mut chronicle = lock(chronicle);
            if chronicle.between(steps.start).is_empty() {
                chronicle.append(steps.start, notable(&events));
            }
        }
        let played = cursor.play(steps.clone(), None, |tick, _, events| {
            let mut chronicle = lock(chronicle);
            let events = [notable(&events), chronicle.between(tick + 1)].concat();
            chronicle.keep(tick + 1, events);
            (steps.start, is_cut) = (tick + 1, began.elapsed() > time);
            if is_cut { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        });
        let unread = &mut lock(chronicle).unread;
        if unread.pop_front().is_some() && played.is_ok() && is_cut {
            unread.push_front(steps);
        }
        true
    }
}
