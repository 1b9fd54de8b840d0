//! All that a host needs to draw a world with its own engine: meshes, materials, matrices, lights, glyphs and particles.
//!
//! [`Simulation::frame`](crate::Simulation::frame) gives only what has changed since the last [`Frame`].
//!
//! ```
//! use cuework::frame::Viewport;
//!
//! let mut simulation = cuework::Simulation::new(&cuework::Scene::from_text("objects.crate.shape.box = [1, 1, 1]")?, 1);
//! let viewport = Viewport::new(1280, 720);
//! let frame = simulation.frame(1.0, &viewport)?;
//! assert_eq!((frame.meshes.len(), frame.parts.len(), frame.placements.len()), (1, 1, 1));
//! assert!(simulation.frame(1.0, &viewport)?.placements.is_empty());
//! # Ok::<(), cuework::Error>(())
//! ```

mod reader;

pub use cuework_actors::protocol::Overlay;
pub use cuework_frame::Frame;
pub use cuework_frame::records::*;

pub(crate) use reader::FrameReader;

/// A host's `alpha` as a share of a step.
pub(crate) fn share_of(alpha: f32) -> f32 {
    if alpha.is_nan() { 1.0 } else { alpha.clamp(0.0, 1.0) }
}

/// Whom a frame is for, and where it is shown.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Viewport {
    /// Width and height, in pixels.
    pub size: [u32; 2],
    /// Pixels of the viewport to one of a text on the screen, such as 2 on a dense display. Default 1.
    pub density: f32,
    /// Whose controller gives the camera and the prompt. Default 0. A predictor takes its own.
    pub player: u8,
    /// The host's own camera, in place of the scene's. Texts turn to it, and the player's body is drawn.
    pub camera: Option<Camera>,
    /// What to draw lines and labels for.
    pub overlays: Vec<Overlay>,
}

impl Viewport {
    /// A viewport of so many pixels.
    pub fn new(width: u32, height: u32) -> Self {
        Self { size: [width, height], density: 1.0, player: 0, camera: None, overlays: Vec::new() }
    }
}
