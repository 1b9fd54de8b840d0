//! The live world's end of a dashboard. It only ever pushes to queues and pops from them, so it never waits.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use crossbeam::queue::{ArrayQueue, SegQueue};
use cuework_actors::protocol::{Event, EventKind};
use cuework_config::asset::Sound;
use cuework_config::{Command, Pattern, Tick};
use cuework_systems::{Engine, Level, State};
use serde::{Deserialize, Serialize};
use tracing::Dispatch;

use super::chronicle::notable;
use crate::inspect::{Probe, Span};
use crate::log::CHECKPOINT_TICKS;
use crate::server::lock;

type Job = Box<dyn FnOnce(&Engine) + Send>;

/// What a world has done.
pub(crate) enum Note {
    Step {
        commands: Vec<Command>,
        events: Vec<Event>,
        length: Duration,
        spans: Vec<Span>,
    },
    /// With whether it is of the same run as what came before.
    State(Arc<State>, Level, bool),
    Reload(Level),
    Sound(Arc<str>, Result<Arc<Sound>, String>),
}

/// The events to stop at.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Breakpoint {
    pub event: String,
    /// It may hold `*` and `?`.
    #[serde(default)]
    pub object: Option<String>,
}

/// What the page has asked of a host's clock, and of any world's events.
pub(crate) struct Control {
    pub is_paused: bool,
    pub speed: f64,
    pub steps: Tick,
    pub breakpoint: Option<Breakpoint>,
    /// The last event that met that.
    pub hit: Option<Event>,
    /// Whether the host's time passes through `advance`, where it can be stopped.
    pub has_clock: bool,
}

/// Between a tap and its inspector.
pub(crate) struct TapChannel {
    pub notes: SegQueue<Note>,
    pub jobs: ArrayQueue<Job>,
    pub control: Mutex<Control>,
    /// Whether a page is open.
    pub is_watched: AtomicBool,
    /// Whether the world has gone.
    pub is_cut: AtomicBool,
}

/// Tells a dashboard what a world does.
pub struct Tap {
    pub(crate) line: Arc<TapChannel>,
    /// While a page is open.
    probe: Option<Probe>,
    since_checkpoint: u32,
    /// Of the step that is being taken.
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

impl Tap {
    /// One whose history begins, or goes on, with how `engine` stands.
    pub fn new(engine: &mut Engine) -> Self {
        let control = Control { is_paused: false, speed: 1.0, steps: 0, breakpoint: None, hit: None, has_clock: false };
        let (is_watched, is_cut) = (false.into(), false.into());
        let line = Arc::new(TapChannel {
            notes: SegQueue::new(),
            jobs: ArrayQueue::new(1),
            control: control.into(),
            is_watched,
            is_cut,
        });
        let mut tap = Self { line, probe: None, since_checkpoint: 0, timing: <_>::default() };
        tap.jumped(Arc::new(engine.snapshot()), engine, true);
        engine.sound_cache().iter().for_each(|(path, sound)| tap.sound(path.clone(), sound.clone()));
        tap
    }

    /// Whether its dashboard has gone.
    pub fn is_abandoned(&self) -> bool {
        Arc::strong_count(&self.line) == 1
    }

    /// Times a step, and while a page is open its phases too.
    pub fn watch<T>(&mut self, step: impl FnOnce() -> T) -> T {
        if self.line.is_watched.load(Ordering::Relaxed) != self.probe.is_some() {
            let outer = || tracing::dispatcher::get_default(Dispatch::clone);
            self.probe = self.probe.is_none().then(|| Probe::new(false, outer()));
        }
        let began = Instant::now();
        let (outcome, captured) = match &self.probe {
            Some(probe) => probe.watch(0, step),
            None => (step(), <_>::default()),
        };
        self.timing = (began.elapsed(), captured.spans);
        outcome
    }

    /// Notes the step that `engine` has taken, answers the page, and says whether an event has met its breakpoint.
    pub fn stepped(&mut self, commands: &[Command], events: &[Event], engine: &Engine) -> bool {
        let (length, spans) = std::mem::take(&mut self.timing);
        self.line.notes.push(Note::Step { commands: commands.to_vec(), events: notable(events), length, spans });
        self.since_checkpoint += 1;
        if self.since_checkpoint == CHECKPOINT_TICKS {
            self.jumped(Arc::new(engine.snapshot()), engine, true);
        }
        self.line.jobs.pop().into_iter().for_each(|job| job(engine));

        let mut control = lock(&self.line.control);
        let hit = control.breakpoint.as_ref().and_then(|breakpoint| {
            let is_met = breakpoint.test();
            events.iter().find(|event| is_met(&event.kind))
        });
        if hit.is_some() {
            (control.is_paused, control.steps, control.hit) = (true, 0, hit.cloned());
        }
        hit.is_some()
    }

    /// Notes that `engine` has been set to `state`, which is of the same run if it `follows`.
    pub fn jumped(&mut self, state: Arc<State>, engine: &Engine, follows: bool) {
        self.since_checkpoint = 0;
        self.line.notes.push(Note::State(state, engine.scene().clone(), follows));
    }

    /// Notes that `engine` has another scene.
    pub fn reloaded(&self, engine: &Engine) {
        self.line.notes.push(Note::Reload(engine.scene().clone()));
    }

    /// Notes a sound that has been put on the shelf.
    pub fn sound(&self, path: Arc<str>, sound: Result<Arc<Sound>, String>) {
        self.line.notes.push(Note::Sound(path, sound));
    }

    /// For a host's frame: how fast its time is to pass, and the single steps that the page has asked for, up to `most`.
    pub fn pace(&self, most: u32) -> (f64, u32) {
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
