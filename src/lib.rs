//! A deterministic, actor-model simulation for games.
//!
//! A [`Scene`] describes doors, lifts and switches as data. A [`Simulation`] runs it on a fixed step: [`command`]s go
//! in, and [`Event`]s and [`Pose`]s come out. The same scene and commands give the same bits on any number of threads.
//!
//! ```
//! use cuework::command::Execute;
//! use cuework::{Scene, Simulation};
//!
//! let scene = Scene::from_text(r#"
//!     [objects.gate]
//!     states.Up.position = [0, 3, 0]
//!     groups.Raise.actions.Slide.keyframes = [{ time = 1, state = "Up" }]
//! "#)?;
//! let mut simulation = Simulation::new(&scene, 1);
//! simulation.submit(Execute::new("gate").action("Raise"));
//! for _ in 0..60 {
//!     simulation.step()?;
//! }
//! assert_eq!(simulation.poses(1.0)[0].position, [0.0, 3.0, 0.0]);
//! assert_eq!(simulation.events().last().unwrap().kind.name(), "action_completed");
//! # Ok::<(), cuework::Error>(())
//! ```

#[cfg(feature = "cli")]
pub mod cli;
mod error;
pub mod frame;
#[cfg(feature = "server")]
pub mod net;
mod scene;
mod simulation;
mod summary;
mod sync_test;
pub mod system;

pub use cuework_actors::protocol::{Glyph, GlyphState, NodeId, Pose, Reason, TextFrame, TextId};
pub use cuework_actors::scheduler::Failure;
pub use cuework_config::text::GlyphShape;
#[cfg(all(feature = "texts", target_family = "wasm"))]
pub use cuework_config::text::set_font_source;
pub use cuework_config::{Fault, Name, Tick, Var, authoring};
pub use cuework_io::sound::{MIX_RATE, MixHandle};
pub use cuework_io::{AssetReader, FileError};
pub use cuework_systems::protocol::{Command, Event, EventId, EventKind, Reply, commands as command};
pub use error::Error;
pub use scene::Scene;
pub use simulation::{Handle, Replay, Simulation, Snapshot};
pub use summary::EventSummary;
pub use system::{System, register};

/// The name that [`command::Key`] takes for the key that winit, Bevy or a browser calls `code`, such as `W` for `KeyW`.
pub fn key_name(code: &str) -> Option<&'static str> {
    cuework_systems::Device::key_of_code(code)
}

/// The parts of a [`Reply`] and of an [`Event`].
pub mod view {
    pub use cuework_actors::protocol::{
        AnchorView, AttachView, ChoiceView, CycleView, EvaluationView, FocusView, GateView, GlyphView, GroupView,
        InteractorView, MatchView, MaterialView, PaintedFinish, Playback, PointView, SceneView, TextView,
    };
    pub use cuework_config::model::{LightKind, MotionStage, Params, Shape};
    pub use cuework_config::text::Stage;
    pub use cuework_systems::protocol::{
        AgentView, AnimatorView, AudioView, BodyView, BulgeView, CameraView, CharacterView, ColliderView,
        ConstraintStatus, ConstraintView, ControllerView, Delay, GaveUpView, HeldUpView, InputView, JointView,
        LayerView, LightView, MontageView, MotorView, NodeView, ObjectView, OverlapView, ParticlesView, PathFailure,
        PathView, RayView, VoiceView,
    };
}

/// The manual's Rust snippets run as tests.
#[cfg(doctest)]
#[doc = include_str!("../docs/embedding.md")]
#[doc = include_str!("../docs/frames.md")]
#[doc = include_str!("../docs/online.md")]
#[doc = include_str!("../docs/protocol.md")]
#[doc = include_str!("../docs/systems.md")]
struct Manual;
