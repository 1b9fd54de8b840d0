//! Frames. Their records are Rust's own, which the header is made from too.

#![allow(dead_code, reason = "only C reads the overlays' bits")]

use cuework::frame::*;

use crate::boundary::{CueworkStatus, invalid};
use crate::input::player_of;
use crate::layout::CueworkPose;
use crate::simulation::{CueworkSimulation, give};

/// The box around what each object draws.
pub const CUEWORK_OVERLAY_BOUNDS: u32 = 1;
/// Each point, with its name.
pub const CUEWORK_OVERLAY_POINTS: u32 = 2;
/// Each interactor's cone.
pub const CUEWORK_OVERLAY_VIEW_CONE: u32 = 4;
/// From each interactor to the points in its range.
pub const CUEWORK_OVERLAY_LINE_OF_SIGHT: u32 = 8;
/// Whether each gate passes.
pub const CUEWORK_OVERLAY_GATES: u32 = 16;
/// Whether each point's addresses match.
pub const CUEWORK_OVERLAY_TAGS: u32 = 32;
/// Colliders, triggers and characters' capsules.
pub const CUEWORK_OVERLAY_COLLIDERS: u32 = 64;
/// Anchors, axes and limits.
pub const CUEWORK_OVERLAY_CONSTRAINTS: u32 = 128;
/// The navmesh.
pub const CUEWORK_OVERLAY_NAVMESH: u32 = 256;
/// The bones of models.
pub const CUEWORK_OVERLAY_SKELETON: u32 = 512;
/// Where each group takes its nodes.
pub const CUEWORK_OVERLAY_PATHS: u32 = 1024;
/// A box where each key puts its nodes.
pub const CUEWORK_OVERLAY_GHOSTS: u32 = 2048;
/// Each zone.
pub const CUEWORK_OVERLAY_ZONES: u32 = 4096;
/// What each watcher sees, and how far each listener hears.
pub const CUEWORK_OVERLAY_SENSES: u32 = 8192;
/// Each agent's way to its goal.
pub const CUEWORK_OVERLAY_ROUTES: u32 = 16384;

/// Whom a frame is for, and where it is shown. Zero all but the size for the defaults.
#[repr(C)]
pub struct CueworkViewport {
    /// Width and height, in pixels.
    pub size: [u32; 2],
    /// Pixels of the viewport to one of a text on the screen, or 0 for 1.
    pub density: f32,
    /// Whose controller gives the camera and the prompt. A predicting client takes its own.
    pub player: u32,
    /// CUEWORK_OVERLAY_BOUNDS and the others, combined.
    pub overlays: u32,
    /// The host's own camera, or with a `fov` of 0 the scene's.
    pub camera: Camera,
}

/// What a host must change to show the present, since the last frame. Apply its lists in the order of these fields.
#[repr(C)]
pub struct CueworkFrame {
    /// The time, the camera and the sky, and whether to begin again.
    pub info: FrameInfo,
    /// What is no longer drawn.
    pub removals: *const Removal,
    pub removals_count: usize,
    /// New images.
    pub images: *const Image,
    pub images_count: usize,
    /// New materials.
    pub materials: *const Material,
    pub materials_count: usize,
    /// New meshes.
    pub meshes: *const Mesh,
    pub meshes_count: usize,
    /// New and changed skins.
    pub skins: *const Skin,
    pub skins_count: usize,
    /// New parts, and those with another material or paint.
    pub parts: *const Part,
    pub parts_count: usize,
    /// For new parts, and those that have moved.
    pub placements: *const Placement,
    pub placements_count: usize,
    /// For new parts that can change their shape, and those that have.
    pub deformations: *const Deformation,
    pub deformations_count: usize,
    /// New and changed lights.
    pub lights: *const Light,
    pub lights_count: usize,
    /// New and changed camera nodes.
    pub cameras: *const Camera,
    pub cameras_count: usize,
    /// New pixels for the glyph atlas.
    pub patches: *const Patch,
    pub patches_count: usize,
    /// New and changed texts.
    pub sheets: *const Sheet,
    pub sheets_count: usize,
    /// All particles, from back to front.
    pub particles: *const Particle,
    pub particles_count: usize,
    /// All of the overlays' lines.
    pub lines: *const Line,
    pub lines_count: usize,
    /// One whenever the player can use something.
    pub prompts: *const Prompt,
    pub prompts_count: usize,
    /// All lines of the prompt.
    pub choices: *const Choice,
    pub choices_count: usize,
    /// The nodes that have changed, drawn or not, as from cuework_poses.
    pub poses: *const CueworkPose,
    pub poses_count: usize,
    /// For images and patches.
    pub pixels: *const Pixel,
    pub pixels_count: usize,
    /// For meshes.
    pub vertices: *const Vertex,
    pub vertices_count: usize,
    /// For meshes.
    pub indices: *const u32,
    pub indices_count: usize,
    /// For meshes and deformations.
    pub numbers: *const f32,
    pub numbers_count: usize,
    /// For skins.
    pub matrices: *const Matrix,
    pub matrices_count: usize,
    /// For deformations.
    pub bulges: *const Bulge,
    pub bulges_count: usize,
    /// For sheets.
    pub quads: *const Quad,
    pub quads_count: usize,
    /// For choices: UTF-8, with no NUL.
    pub text: *const u8,
    pub text_count: usize,
}

impl CueworkFrame {
    fn new(frame: &Frame) -> Self {
        Self {
            info: frame.info,
            removals: frame.removals.as_ptr(),
            removals_count: frame.removals.len(),
            images: frame.images.as_ptr(),
            images_count: frame.images.len(),
            materials: frame.materials.as_ptr(),
            materials_count: frame.materials.len(),
            meshes: frame.meshes.as_ptr(),
            meshes_count: frame.meshes.len(),
            skins: frame.skins.as_ptr(),
            skins_count: frame.skins.len(),
            parts: frame.parts.as_ptr(),
            parts_count: frame.parts.len(),
            placements: frame.placements.as_ptr(),
            placements_count: frame.placements.len(),
            deformations: frame.deformations.as_ptr(),
            deformations_count: frame.deformations.len(),
            lights: frame.lights.as_ptr(),
            lights_count: frame.lights.len(),
            cameras: frame.cameras.as_ptr(),
            cameras_count: frame.cameras.len(),
            patches: frame.patches.as_ptr(),
            patches_count: frame.patches.len(),
            sheets: frame.sheets.as_ptr(),
            sheets_count: frame.sheets.len(),
            particles: frame.particles.as_ptr(),
            particles_count: frame.particles.len(),
            lines: frame.lines.as_ptr(),
            lines_count: frame.lines.len(),
            prompts: frame.prompt.as_slice().as_ptr(),
            prompts_count: frame.prompt.as_slice().len(),
            choices: frame.choices.as_ptr(),
            choices_count: frame.choices.len(),
            poses: frame.poses.as_ptr().cast(),
            poses_count: frame.poses.len(),
            pixels: frame.pixels.as_ptr(),
            pixels_count: frame.pixels.len(),
            vertices: frame.vertices.as_ptr(),
            vertices_count: frame.vertices.len(),
            indices: frame.indices.as_ptr(),
            indices_count: frame.indices.len(),
            numbers: frame.numbers.as_ptr(),
            numbers_count: frame.numbers.len(),
            matrices: frame.matrices.as_ptr(),
            matrices_count: frame.matrices.len(),
            bulges: frame.bulges.as_ptr(),
            bulges_count: frame.bulges.len(),
            quads: frame.quads.as_ptr(),
            quads_count: frame.quads.len(),
            text: frame.text.as_ptr(),
            text_count: frame.text.len(),
        }
    }
}

/// Lends what has changed of all that is drawn since the last frame: at first, everything. It takes the poses too, and
/// `alpha` is as for those.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuework_frame(
    simulation: CueworkSimulation,
    alpha: f32,
    viewport: CueworkViewport,
    frame: *mut CueworkFrame,
) -> CueworkStatus {
    let CueworkViewport { size: [width, height], density, player, overlays, camera } = viewport;
    unsafe {
        give(simulation, (frame, "frame"), |runner, _| {
            if overlays >> Overlay::ALL.len() != 0 {
                return Err(invalid(format!(
                    "{overlays:#x} has a bit that is no overlay; combine CUEWORK_OVERLAY_ constants"
                )));
            }
            let mut viewport = Viewport::new(width, height);
            viewport.density = if density == 0.0 { 1.0 } else { density };
            (viewport.player, viewport.camera) = (player_of(player)?, Some(camera).filter(|camera| camera.fov != 0.0));
            viewport.overlays.extend(
                (0..).zip(Overlay::ALL).filter(|(bit, _)| overlays >> bit & 1 == 1).map(|(_, overlay)| overlay),
            );
            Ok(CueworkFrame::new(runner.frame(alpha, &viewport)?))
        })
    }
}
