//! What a node runs: a world of its own, or a served one that it predicts.

use cuework::frame::{Frame, Viewport};
use cuework::net::{Certainty, Predictor};
use cuework::{Command, Error, Event, Simulation};

pub enum Runner {
    Own(Box<Simulation>),
    Served(Box<Predictor>),
}

impl Runner {
    /// For what only its owner may do to a world.
    pub fn own(&mut self) -> Result<&mut Simulation, Error> {
        match self {
            Self::Own(own) => Ok(own),
            Self::Served(_) => {
                Err(Error::Invalid("only its server can step or load this world; submit commands".to_owned()))
            }
        }
    }

    /// The world as it is shown.
    pub fn shown(&self) -> &Simulation {
        match self {
            Self::Own(own) => own,
            Self::Served(served) => served.simulation(),
        }
    }

    /// The world as it is known to be, for hashes, saves, logs and the dashboard.
    pub fn confirmed(&mut self) -> &mut Simulation {
        match self {
            Self::Own(own) => own,
            Self::Served(served) => served.confirmed(),
        }
    }

    pub fn submit(&mut self, command: Command) {
        match self {
            Self::Own(own) => own.submit(command),
            Self::Served(served) => served.submit(command),
        }
    }

    /// Each with its certainty, if the world is served.
    pub fn events(&mut self) -> Vec<(Option<Certainty>, Event)> {
        match self {
            Self::Own(own) => own.events().map(|event| (None, event)).collect(),
            Self::Served(served) => served.events().map(|(certainty, event)| (Some(certainty), event)).collect(),
        }
    }

    pub fn frame(&mut self, alpha: f32, viewport: &Viewport) -> Result<&Frame, Error> {
        match self {
            Self::Own(own) => own.frame(alpha, viewport),
            Self::Served(served) => served.frame(alpha, viewport),
        }
    }

    pub fn set_locale(&mut self, tag: Option<&str>) -> Result<(), Error> {
        match self {
            Self::Own(own) => own.set_locale(tag),
            Self::Served(served) => served.set_locale(tag),
        }
    }
}
