//! What a simulation's id stands for: a world of the host's own, a log that it replays, or a served one that it predicts.

use cuework::frame::{Frame, Viewport};
#[cfg(feature = "server")]
use cuework::net::{Certainty, Predictor};
use cuework::{Error, Event, NodeId, Pose, Replay, Simulation};

use crate::boundary::{Outcome, invalid};
use crate::events::CUEWORK_CONFIRMED;

pub(crate) const REPLAYED: &str = "only its log changes a replay; load its save into another simulation to play on";

pub(crate) enum Runner {
    Own(Box<Simulation>),
    Replayed(Box<Replay>),
    /// With the commands that wait for its next frame.
    #[cfg(feature = "server")]
    Served(Box<Predictor>, std::sync::mpsc::Receiver<cuework::Command>),
}

/// Calls a method that all have.
macro_rules! either {
    ($runner:expr, $own:ident => $call:expr) => {
        match $runner {
            Runner::Own($own) => $call,
            Runner::Replayed(replay) => {
                let $own = replay.simulation_mut();
                $call
            }
            #[cfg(feature = "server")]
            Runner::Served($own, _) => $call,
        }
    };
}

impl Runner {
    /// For what only its owner may do to a world.
    pub fn own(&mut self) -> Outcome<&mut Simulation> {
        let why = match self {
            Self::Own(own) => return Ok(own),
            Self::Replayed(_) => REPLAYED,
            #[cfg(feature = "server")]
            Self::Served(..) => {
                "only its server can step, restore, load or reload this world; call `advance` and submit commands"
            }
        };
        Err(invalid(why.to_owned()))
    }

    /// The world as it is shown.
    pub fn shown(&self) -> &Simulation {
        match self {
            Self::Own(own) => own,
            Self::Replayed(replay) => replay.simulation(),
            #[cfg(feature = "server")]
            Self::Served(served, _) => served.simulation(),
        }
    }

    /// The world as it is known to be, for hashes, saves, logs and the dashboard.
    pub fn confirmed(&mut self) -> &mut Simulation {
        match self {
            Self::Own(own) => own,
            Self::Replayed(replay) => replay.simulation_mut(),
            #[cfg(feature = "server")]
            Self::Served(served, _) => served.confirmed(),
        }
    }

    pub fn step(&mut self) -> Outcome {
        match self {
            Self::Replayed(replay) => {
                replay.step()?.then_some(()).ok_or_else(|| invalid("the log has ended; take no more steps".to_owned()))
            }
            _ => Ok(self.own()?.step()?),
        }
    }

    pub fn advance(&mut self, seconds: f64, max_steps: u32) -> Result<f32, Error> {
        match self {
            Self::Own(own) => own.advance(seconds, max_steps),
            Self::Replayed(replay) => replay.advance(seconds, max_steps),
            #[cfg(feature = "server")]
            Self::Served(served, waiting) => {
                waiting.try_iter().for_each(|command| served.submit(command));
                served.update()
            }
        }
    }

    /// Each with its certainty.
    pub fn events(&mut self) -> Vec<(u32, Event)> {
        match self {
            Self::Own(_) | Self::Replayed(_) => {
                self.confirmed().events().map(|event| (CUEWORK_CONFIRMED, event)).collect()
            }
            #[cfg(feature = "server")]
            Self::Served(served, _) => {
                let number = |certainty| match certainty {
                    Certainty::Predicted => crate::events::CUEWORK_PREDICTED,
                    Certainty::Retracted => crate::events::CUEWORK_RETRACTED,
                    _ => CUEWORK_CONFIRMED,
                };
                served.events().map(|(certainty, event)| (number(certainty), event)).collect()
            }
        }
    }

    pub fn frame(&mut self, alpha: f32, viewport: &Viewport) -> Result<&Frame, Error> {
        either!(self, runner => runner.frame(alpha, viewport))
    }

    pub fn poses(&mut self, alpha: f32) -> &[Pose] {
        either!(self, runner => runner.poses(alpha))
    }

    pub fn joints(&mut self, id: NodeId, alpha: f32) -> &[[f32; 16]] {
        either!(self, runner => runner.joints(id, alpha))
    }

    pub fn set_locale(&mut self, tag: Option<&str>) -> Result<(), Error> {
        either!(self, runner => runner.set_locale(tag))
    }

    pub fn subscribe_action_ticks(&mut self, objects: &str, on: bool) {
        either!(self, runner => runner.subscribe_action_ticks(objects, on));
    }
}
