//! A scratch world that is wound to any tick of a history.

use std::ops::{ControlFlow, Range};
use std::sync::Arc;

use cuework_actors::protocol::Event;
use cuework_actors::runtime::Tuning;
use cuework_config::Tick;
use cuework_systems::{Engine, State};
use tracing::Dispatch;
use tracing::dispatcher::with_default;

use super::feed::{Captured, Probe};
use super::history::{Heading, History, Opening};
use crate::save;

/// A scratch world. Its errors are for a user.
pub struct ReplayCursor {
    pub(crate) history: Arc<History>,
    tuning: Tuning,
    /// With the chapter that it is in.
    place: Option<(u64, Engine)>,
    /// Those that it has taken.
    pub steps: u64,
}

fn begin(Heading { level, opening, start, .. }: &Heading, tuning: Tuning) -> Result<Engine, String> {
    let state = match opening {
        Opening::Initial | Opening::Reload => Ok(State::initial(level)),
        Opening::State(state) => Ok(State::clone(state)),
        Opening::Exact(bytes) => save::decode_exact(bytes),
        Opening::Save(bytes) => save::decode(bytes, level).map(|(state, _)| state).map_err(|(cause, _)| cause),
    };
    let state = state
        .and_then(|state| if state.tick() == *start { Ok(state) } else { Err("it is of another tick".to_owned()) });
    Ok(Engine::new(
        level.clone(),
        state.map_err(|why| format!("the checkpoint of tick {start} cannot be read: {why}"))?,
        tuning,
    ))
}

impl ReplayCursor {
    /// One that steps on this many threads.
    pub fn new(history: Arc<History>, threads: usize) -> Self {
        Self { history, tuning: Tuning::new(threads), place: None, steps: 0 }
    }

    fn step(&mut self, engine: &mut Engine, events: &mut Vec<Event>) -> Result<(), String> {
        let tick = engine.tick();
        let commands = self.history.commands(tick).filter(|_| !self.history.is_closed());
        let commands = commands.ok_or_else(|| format!("the history no longer has step {tick}"))?;
        self.history.supply(tick..=tick, engine.sound_cache());
        self.steps += 1;
        engine.step(&commands, events).map_err(|failure| failure.to_string())
    }

    fn wind(&mut self, engine: &mut Engine, tick: Tick) -> Result<(), String> {
        (engine.tick()..tick).try_for_each(|_| self.step(engine, &mut Vec::new()))
    }

    fn take(&mut self, tick: Tick) -> Result<(u64, Engine), String> {
        let chapter = self.history.chapter_at(tick);
        let mut place = self.place.take().filter(|(id, engine)| Some(*id) == chapter && engine.tick() <= tick);
        for heading in if place.is_some() { Vec::new() } else { self.history.route(tick) } {
            let mut engine = match place {
                Some((_, mut engine)) => {
                    self.wind(&mut engine, heading.start)?;
                    engine.reload(heading.level, &mut Vec::new());
                    engine
                }
                None => begin(&heading, self.tuning)?,
            };
            self.history.supply(..=heading.start, engine.sound_cache());
            place = Some((heading.id, engine));
        }
        let (id, mut engine) = place.ok_or("the history is empty")?;
        self.wind(&mut engine, tick).map(|()| (id, engine))
    }

    /// The world at the nearest tick that the history has. It takes no more steps than lie between two checkpoints.
    pub fn seek(&mut self, tick: Tick) -> Result<&mut Engine, String> {
        // Scripts have printed once already.
        let place = with_default(&Dispatch::none(), || self.take(self.history.nearest(tick)))?;
        Ok(&mut self.place.insert(place).1)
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
            let ((id, mut engine), mut events) = (with_default(&Dispatch::none(), || self.take(tick))?, Vec::new());
            let step = || self.step(&mut engine, &mut events);
            let (outcome, captured) = match probe {
                Some(probe) => probe.watch(tick, step),
                None => (with_default(&Dispatch::none(), step), Captured::default()),
            };
            outcome?;
            self.place = Some((id, engine));
            if each(tick, captured, events).is_break() {
                break;
            }
        }
        Ok(())
    }
}
