//! What a call can fail with.

use cuework_config::Faults;

use crate::{Failure, Fault, FileError, Tick};

/// Why a call failed. Each prints its place, its cause and a remedy.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A scene has errors.
    #[error("{}", Faults { listed: faults.clone(), omitted: *omitted })]
    #[non_exhaustive]
    Scene {
        /// The first hundred, in the order of their lines.
        faults: Vec<Fault>,
        /// How many more there are.
        omitted: usize,
    },
    /// A log or save could not be read or written.
    #[error(transparent)]
    File(#[from] FileError),
    /// A step panicked. The simulation cannot go on until it is restored or loaded.
    #[error(transparent)]
    Failed(#[from] Failure),
    /// A read could not be answered, or an argument makes no sense.
    #[error("{0}")]
    Invalid(String),
    /// A server could not be reached, or will not have this client.
    #[error("{0}")]
    Network(String),
    /// With [`Simulation::set_sync_test`](crate::Simulation::set_sync_test): a step went differently the second time.
    #[error("step {tick} went differently when it was run again from a save: {what}")]
    #[non_exhaustive]
    OutOfSync {
        /// The step.
        tick: Tick,
        /// What differs.
        what: String,
    },
}

#[doc(hidden)]
impl From<Faults> for Error {
    fn from(Faults { listed, omitted }: Faults) -> Self {
        Self::Scene { faults: listed, omitted }
    }
}
