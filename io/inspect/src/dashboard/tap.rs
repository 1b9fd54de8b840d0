//! The live world's end of a dashboard. It only ever pushes to queues and pops from them, so it never waits.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use crossbeam::queue::{ArrayQueue, SegQueue};
use cuework_config::asset::Sound;
use cuework_config::{Pattern, Tick};
use cuework_io::{Observer, lock};
use cuework_systems::protocol::{Command, Event, EventKind};
use cuework_systems::{Engine, Level, State};
use serde::{Deserialize, Serialize};
use tracing::Dispatch;

use super::chronicle::notable;
use crate::feed::{Probe, Span};

type Job = Box<dyn FnOnce(&Engine) + Send>;

/// What a world has done.
pub(crate) enum Note {
    Step {
        commands: Vec<Command>,
        events: Vec<Event>,
        length: Duration,
        spans: Vec<Span>,
    },
    /// A state and its level, with whether it is of the same run as what came before.
    State(Arc<State>, Level, bool),
    Reload(Level),
    /// Events that no step gave.
    Events(Vec<Event>),
    Sound(Arc<str>, Result<Arc<Sound>, String>),
}

/// The events to stop at.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Breakpoint {
    pub event: String,
    /// It may hold `*` and `?`.
    #[serde(default)]
    pub object: Option<String>,
}

/// What the page has asked of a host's clock, and of any world's events.
pub struct Control {
    /// Whether the clock stands.
    pub is_paused: bool,
    /// Seconds of the world for each real one.
    pub speed: f64,
    /// Single steps that are still to be taken.
    pub steps: Tick,
    pub(crate) breakpoint: Option<Breakpoint>,
    /// The last event that met the breakpoint, after the first tick that shows it.
    pub hit: Option<(Tick, Event)>,
    /// Whether the host's time passes through `advance`, where it can be stopped.
    pub has_clock: bool,
}

/// Between a tap and its inspector.
pub struct TapChannel {
    pub(crate) notes: SegQueue<Note>,
    pub(crate) jobs: ArrayQueue<Job>,
    /// What the page has asked for.
    pub control: Mutex<Control>,
    /// Whether a page is open.
    pub is_watched: AtomicBool,
    /// Whether the world has gone.
    pub is_cut: AtomicBool,
}

/// Tells a dashboard what a world does.
pub struct Tap {
    /// The way to its inspector.
    pub line: Arc<TapChannel>,
    /// While a page is open.
    probe: Option<Probe>,
    /// The timing of the step that is being taken.
    timing: (Duration, Vec<Span>),
}

impl Breakpoint {
    pub fn test(&self) -> impl Fn(&EventKind) -> bool {
        let pattern = self.object.as_deref().filter(|object| !object.is_empty()).map(Pattern::new);
        move |event| {
            event.name() == self.event
                && pattern.as_ref().is_none_or(|pattern| event.object().is_some_and(|name| pattern.matches(name)))
        }
    }
}

impl TapChannel {
    /// Has every page ask its questions again.
    pub(crate) fn touch(&self) {
        self.notes.push(Note::Events(Vec::new()));
    }
}

impl Tap {
    /// Whether one of `events` meets the breakpoint. They show `delay` ticks after their own.
    fn breaks_at(&self, events: &[Event], delay: Tick) -> bool {
        let mut control = lock(&self.line.control);
        let hit = control.breakpoint.as_ref().and_then(|breakpoint| {
            let is_met = breakpoint.test();
            events.iter().find(|event| is_met(&event.kind))
        });
        if let Some(hit) = hit {
            (control.is_paused, control.steps, control.hit) = (true, 0, Some((hit.tick + delay, hit.clone())));
        }
        hit.is_some()
    }
}

impl Default for Tap {
    fn default() -> Self {
        let control = Control { is_paused: false, speed: 1.0, steps: 0, breakpoint: None, hit: None, has_clock: false };
        let (is_watched, is_cut) = (false.into(), false.into());
        let line = Arc::new(TapChannel {
            notes: SegQueue::new(),
            jobs: ArrayQueue::new(1),
            control: control.into(),
            is_watched,
            is_cut,
        });
        Self { line, probe: None, timing: <_>::default() }
    }
}

impl Observer for Tap {
    fn is_abandoned(&self) -> bool {
        Arc::strong_count(&self.line) == 1
    }

    /// Times a step, and while a page is open its phases too.
    fn watch(&mut self, step: &mut dyn FnMut()) {
        if self.line.is_watched.load(Ordering::Relaxed) != self.probe.is_some() {
            let outer = || tracing::dispatcher::get_default(Dispatch::clone);
            self.probe = self.probe.is_none().then(|| Probe::new(false, outer()));
        }
        let began = Instant::now();
        let ((), captured) = match &self.probe {
            Some(probe) => probe.watch(0, step),
            None => (step(), <_>::default()),
        };
        self.timing = (began.elapsed(), captured.spans);
    }

    fn stepped(&mut self, commands: &[Command], events: &[Event], engine: &Engine) -> bool {
        let (length, spans) = std::mem::take(&mut self.timing);
        self.line.notes.push(Note::Step { commands: commands.to_vec(), events: notable(events), length, spans });
        if let Some(job) = self.line.jobs.pop() {
            job(engine);
        }
        self.breaks_at(events, 1)
    }

    fn jumped(&mut self, state: Arc<State>, engine: &Engine, follows: bool) {
        self.line.notes.push(Note::State(state, engine.scene().clone(), follows));
    }

    fn reloaded(&mut self, engine: &Engine) {
        self.line.notes.push(Note::Reload(engine.scene().clone()));
    }

    fn reported(&mut self, events: &[Event]) -> bool {
        self.line.notes.push(Note::Events(notable(events)));
        self.breaks_at(events, 0)
    }

    fn sound(&mut self, path: Arc<str>, sound: Result<Arc<Sound>, String>) {
        self.line.notes.push(Note::Sound(path, sound));
    }

    fn pace(&self, most: u32) -> (f64, u32) {
        let mut control = lock(&self.line.control);
        let steps = control.steps.min(most.into());
        (control.has_clock, control.steps) = (true, control.steps - steps);
        (if control.is_paused { 0.0 } else { control.speed }, steps as u32)
    }
}

impl Drop for Tap {
    fn drop(&mut self) {
        self.line.is_cut.store(true, Ordering::Relaxed);
    }
}
