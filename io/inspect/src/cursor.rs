//! A scratch world that is wound to any tick of a history.

use std::ops::{ControlFlow, Range};
use std::sync::Arc;

use cuework_actors::workers::Tuning;
use cuework_config::Tick;
use cuework_io::{Session, SoundSource, save};
use cuework_systems::protocol::Event;
use cuework_systems::{Engine, SoundCache, State};
use tracing::Dispatch;
use tracing::dispatcher::with_default;

use super::feed::{Captured, Probe};
use super::history::{Heading, History, Opening};

/// A scratch world. Its errors are for a user.
pub struct ReplayCursor {
    pub(crate) history: Arc<History>,
    tuning: Tuning,
    /// The id of the chapter that it is in, and the world there.
    place: Option<(u64, Session)>,
    /// The number of steps that it has taken.
    pub steps: u64,
}

fn begin(Heading { level, opening, start, .. }: &Heading, tuning: Tuning) -> Result<Session, String> {
    let state = match opening {
        Opening::Initial | Opening::Reload => Ok(State::initial(level)),
        Opening::State(state) => Ok(State::clone(state)),
        Opening::Exact(bytes) => save::decode_exact(bytes),
        Opening::Save(bytes) => save::decode(bytes, level).map(|(state, _)| state).map_err(|(cause, _)| cause),
    };
    let state = state
        .and_then(|state| if state.tick() == *start { Ok(state) } else { Err("it is of another tick".to_owned()) });
    let state = state.map_err(|why| format!("the checkpoint of tick {start} cannot be read: {why}"))?;
    Ok(Session::new(Engine::new(level.clone(), state, tuning), SoundSource::Given(SoundCache::new())))
}

impl ReplayCursor {
    /// One that steps on this many threads.
    pub fn new(history: Arc<History>, threads: usize) -> Self {
        Self { history, tuning: Tuning::new(threads), place: None, steps: 0 }
    }

    fn step(&mut self, session: &mut Session, events: &mut Vec<Event>) -> Result<(), String> {
        let tick = session.engine.tick();
        let commands = self.history.commands(tick).filter(|_| !self.history.is_closed());
        let commands = commands.ok_or_else(|| format!("the history no longer has step {tick}"))?;
        self.history.supply(tick..=tick, session.engine.sound_cache());
        self.steps += 1;
        session.step(&commands, events).map(drop).map_err(|failure| failure.to_string())
    }

    fn wind(&mut self, session: &mut Session, tick: Tick) -> Result<(), String> {
        (session.engine.tick()..tick).try_for_each(|_| self.step(session, &mut Vec::new()))
    }

    fn take(&mut self, tick: Tick) -> Result<(u64, Session), String> {
        self.take_noting(tick, &mut Vec::new())
    }

    /// `reloads` gets the events of those that it passes.
    fn take_noting(&mut self, tick: Tick, reloads: &mut Vec<Event>) -> Result<(u64, Session), String> {
        let chapter = self.history.chapter_at(tick);
        let mut place = self.place.take().filter(|(id, session)| Some(*id) == chapter && session.engine.tick() <= tick);
        for heading in if place.is_some() { Vec::new() } else { self.history.route(tick) } {
            let mut session = match place {
                Some((_, mut session)) => {
                    self.wind(&mut session, heading.start)?;
                    session.reload(heading.level, SoundSource::Given(SoundCache::new()), reloads);
                    session
                }
                None => begin(&heading, self.tuning)?,
            };
            self.history.supply(..=heading.start, session.engine.sound_cache());
            place = Some((heading.id, session));
        }
        let (id, mut session) = place.ok_or("the history is empty")?;
        self.wind(&mut session, tick).map(|()| (id, session))
    }

    /// The world at the nearest tick that the history has. It takes no more steps than lie between two checkpoints.
    pub fn seek(&mut self, tick: Tick) -> Result<&mut Engine, String> {
        // Scripts have printed once already.
        let place = with_default(&Dispatch::none(), || self.take(self.history.nearest(tick)))?;
        Ok(&mut self.place.insert(place).1.engine)
    }

    /// The events of the reloads at `tick`, if it has any.
    pub(crate) fn reload_events(&mut self, tick: Tick) -> Option<Vec<Event>> {
        self.history.route(tick).last().filter(|last| last.start == tick && matches!(last.opening, Opening::Reload))?;
        let mut events = Vec::new();
        self.place = None;
        self.place = with_default(&Dispatch::none(), || self.take_noting(tick, &mut events)).ok();
        events.retain(|event| event.tick == tick);
        Some(events)
    }

    /// Takes those of `steps` that the history has, and shows `each` what was seen of them.
    pub(crate) fn play(
        &mut self,
        steps: Range<Tick>,
        probe: Option<&Probe>,
        mut each: impl FnMut(Tick, Captured, Vec<Event>) -> ControlFlow<()>,
    ) -> Result<(), String> {
        for tick in steps {
            if self.history.commands(tick).is_none() {
                continue;
            }
            let ((id, mut session), mut events) = (with_default(&Dispatch::none(), || self.take(tick))?, Vec::new());
            let step = || self.step(&mut session, &mut events);
            let (outcome, captured) = match probe {
                Some(probe) => probe.watch(tick, step),
                None => (with_default(&Dispatch::none(), step), Captured::default()),
            };
            outcome?;
            self.place = Some((id, session));
            if each(tick, captured, events).is_break() {
                break;
            }
        }
        Ok(())
    }
}
