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

mod error;
#[cfg(feature = "server")]
pub mod net;
mod scene;
mod simulation;
mod sync_test;

pub use cuework_actors::protocol::{
    Event, EventId, EventKind, Glyph, GlyphState, NodeId, Pose, Reason, Reply, TextFrame, TextId,
};
pub use cuework_actors::runtime::Failure;
pub use cuework_config::text::GlyphShape;
pub use cuework_config::{Command, Fault, Name, Tick, Var, authoring, command};
pub use cuework_io::sound::MIX_RATE;
pub use cuework_io::{AssetReader, FileError};
pub use error::Error;
pub use scene::Scene;
#[cfg(feature = "server")]
#[doc(hidden)]
pub use simulation::dashboard::painter;
pub use simulation::{Handle, Simulation, Snapshot};

/// The parts of a [`Reply`] and of an [`Event`].
pub mod view {
    pub use cuework_actors::protocol::{
        AgentView, AnchorView, AnimatorView, AttachView, AudioView, BodyView, BulgeView, CameraView, CharacterView,
        ChoiceView, ControllerView, CycleView, EvaluationView, FocusView, GateView, GlyphView, GroupView, InputView,
        InteractorView, JointView, LayerView, LightView, MatchView, MaterialView, MontageView, NodeView, ObjectView,
        ParticlesView, PathView, Playback, PointView, RayView, SceneView, TextView, VoiceView,
    };
    pub use cuework_config::model::{LightKind, MotionStage, Params, Shape};
    pub use cuework_config::text::Stage;
}

/// The manual's Rust snippets run as tests.
#[cfg(doctest)]
#[doc = include_str!("../docs/embedding.md")]
#[doc = include_str!("../docs/protocol.md")]
struct Manual;
