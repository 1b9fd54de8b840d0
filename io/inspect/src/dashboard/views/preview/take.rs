//! A stretch of steps on a copy of the world, which can be wound to any of them.

use cuework_actors::scheduler::ForcedRun;
use cuework_config::Tick;
use cuework_systems::protocol::{Command, EventKind};
use cuework_systems::{Engine, State};
use serde_json::Value;

use super::Outcome;

pub struct Take {
    engine: Engine,
    /// After the first step.
    opening: State,
    /// With the first.
    steps: Tick,
    /// What is the same at every moment of it.
    pub(super) notes: Value,
    pub(super) trails: super::trails::Trails,
}

/// A step in which no rule or zone can cut a run short. It fails if one of the commands does.
pub(super) fn step(engine: &mut Engine, commands: &[Command], runs: Vec<ForcedRun>) -> Outcome<()> {
    let mut events = Vec::new();
    engine.force(runs);
    engine.step(commands, &mut events).map_err(|failure| failure.to_string())?;
    events.into_iter().try_for_each(|event| match event.kind {
        EventKind::CommandFailed { message, cmd, .. } if commands.iter().any(|command| command.name() == cmd) => {
            Err(message)
        }
        _ => Ok(()),
    })
}

impl Take {
    /// `engine` has taken the first step. It takes up to `most` in all, while `goes_on` says so after each.
    pub(super) fn measure(mut engine: Engine, most: Tick, mut goes_on: impl FnMut(&Engine) -> bool) -> Outcome<Self> {
        let (opening, mut steps) = (engine.snapshot(), 1);
        while goes_on(&engine) && steps < most {
            step(&mut engine, &[], Vec::new())?;
            steps += 1;
        }
        Ok(Self { engine, opening, steps, notes: Value::Null, trails: Default::default() })
    }

    pub(super) fn length(&self) -> f64 {
        super::seconds(&self.engine, self.steps)
    }

    pub(super) fn wind(&mut self, phase: f64) -> Outcome<&mut Engine> {
        let tick = self.opening.tick() + ((phase * self.steps as f64).round() as Tick).saturating_sub(1);
        if tick < self.engine.tick() {
            self.engine.restore(self.opening.clone());
        }
        for _ in self.engine.tick()..tick {
            step(&mut self.engine, &[], Vec::new())?;
        }
        Ok(&mut self.engine)
    }
}
