//! The native part of the Python package. `cuework/_native.pyi` has its types.

mod buffers;
mod convert;
mod events;
mod frame;
mod scene;
mod simulation;

/// A deterministic, actor-model simulation for games.
#[pyo3::pymodule(name = "_native")]
mod module {
    #[pymodule_export]
    use crate::buffers::{Pose, Poses};
    #[pymodule_export]
    use crate::convert::{Error, FileError, InvalidError, SceneError, StepError};
    #[pymodule_export]
    use crate::events::{Event, Hit};
    #[pymodule_export]
    use crate::scene::Scene;
    #[pymodule_export]
    use crate::simulation::{Simulation, Snapshot};

    #[pymodule_export]
    const MIX_RATE: u32 = cuework::MIX_RATE;
    #[pymodule_export]
    #[allow(non_upper_case_globals)]
    const __version__: &str = env!("CARGO_PKG_VERSION");
}
