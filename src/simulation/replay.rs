//! A log that a host plays and draws.

use std::path::Path;
use std::sync::Arc;

use cuework_actors::workers::Tuning;
use cuework_io::log::Playhead;
use cuework_io::sound::Library;
use cuework_io::{Log, ReplayError};

use super::Simulation;
use crate::{Error, Scene, Tick};

/// Plays a log, which holds its own scene, and checks each step against the log's hashes.
///
/// ```
/// use cuework::{Replay, Scene, Simulation, command::Despawn};
///
/// let mut world = Simulation::new(&Scene::from_text("[objects.vase]")?, 1);
/// world.record_in_memory()?;
/// world.submit(Despawn::new("vase"));
/// world.step()?;
///
/// let mut replay = Replay::new(&world.take_log()?)?;
/// while replay.step()? {}
/// assert_eq!(replay.simulation_mut().hash(), world.hash());
/// # Ok::<(), cuework::Error>(())
/// ```
pub struct Replay {
    simulation: Simulation,
    playhead: Playhead,
}

/// What messages call a log.
const PLACE: &str = "(the log)";

fn error_of(error: ReplayError) -> Error {
    match error {
        ReplayError::File(error) => error.into(),
        ReplayError::Scene(faults) => faults.into(),
        ReplayError::Failed(failure) => failure.into(),
        diverged => {
            let help = "replay it with the build that recorded it, and report this if that is the same";
            crate::FileError::new(Path::new(PLACE), (diverged.to_string(), help)).into()
        }
    }
}

impl Replay {
    /// Checks a whole log, and stands at its beginning.
    pub fn new(log: &[u8]) -> Result<Self, Error> {
        let replay = cuework_io::Replay::new(Log::read(Path::new(PLACE), log)?, Tuning::new(1), 0).map_err(error_of)?;
        let no_file = |_: &str| Err(std::io::Error::other("a replay has only the files of its log"));
        let scene = Scene(replay.session.engine.scene().clone(), Arc::new(Library::new(no_file)));
        Ok(Self { simulation: Simulation::of_session(replay.session, &scene, 1), playhead: replay.playhead })
    }

    /// Takes the log's next step, and says whether there was one. It fails if that ends on another hash than the log's.
    pub fn step(&mut self) -> Result<bool, Error> {
        let Self { simulation, playhead } = self;
        let known = simulation.events.len();
        let stepped = playhead.step(&mut simulation.session, Tick::MAX, &mut simulation.events);
        simulation.translate_events(known);
        simulation.is_pristine = false;
        if matches!(stepped, Ok(true)) && !playhead.is_retaken() {
            simulation.mixer.note(&simulation.session.engine);
        }
        stepped.map_err(error_of)
    }

    /// As [`Simulation::advance`]. At the end of the log it stands still.
    pub fn advance(&mut self, seconds: f64, max_steps: u32) -> Result<f32, Error> {
        let alpha = self.simulation.pass_time(seconds, max_steps)?;
        for _ in 0..std::mem::take(&mut self.simulation.due_steps) {
            if !self.step()? {
                break;
            }
        }
        Ok(if self.steps_left() == 0 { 1.0 } else { alpha })
    }

    /// How many of the log's steps it has yet to take.
    pub fn steps_left(&self) -> u64 {
        self.playhead.steps_left()
    }

    /// Whether its steps are checked, which those of another simulation version cannot be.
    pub fn is_checked(&self) -> bool {
        self.playhead.is_checked()
    }

    /// The world as of the last step.
    pub fn simulation(&self) -> &Simulation {
        &self.simulation
    }

    /// The same, for its events, frames, sound and saves. Anything that changes it makes the next step fail.
    pub fn simulation_mut(&mut self) -> &mut Simulation {
        &mut self.simulation
    }
}

impl std::fmt::Debug for Replay {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Replay").field("simulation", &self.simulation).finish_non_exhaustive()
    }
}
