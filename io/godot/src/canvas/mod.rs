//! Shows frames with Godot's own meshes, skeletons, lights and camera.

mod lights;
mod materials;
mod meshes;
mod parts;
mod placer;
mod quads;
mod sheets;
mod sky;

use cuework::frame::{Camera, Frame, FrameInfo, Viewport};
use cuework::{NodeId, Pose};
use godot::classes::camera_3d::{KeepAspect, ProjectionType};
use godot::classes::{Camera3D, EditorInterface, World3D};
use godot::prelude::*;
use serde_json::{Value, json};

use crate::convert;
use lights::Lights;
use materials::Materials;
use parts::{Parts, Stage};
use quads::Loose;
use sheets::Sheets;

/// What the frames of one level have given.
struct Shown {
    /// Holds its nodes.
    holder: Gd<Node3D>,
    materials: Materials,
    parts: Parts,
    lights: Lights,
    sheets: Sheets,
    loose: Loose,
}

impl Drop for Shown {
    fn drop(&mut self) {
        if self.holder.is_instance_valid() {
            self.holder.hide();
            self.holder.queue_free();
        }
    }
}

pub struct Canvas {
    pub root: Gd<Node3D>,
    /// It follows the scene's, and is current unless the game has a camera of its own.
    camera: Option<Gd<Camera3D>>,
    shown: Option<Shown>,
    /// The world that has been given the scene's sky.
    sky: Option<Gd<World3D>>,
    /// The pixels of the screen to one of the viewport's.
    stretch: f32,
    is_in_editor: bool,
    pub prompt: Value,
}

/// A camera of the game's own, in the space of the world's node.
fn host_camera(camera: &Camera3D, origin: Transform3D, size: Vector2) -> Camera {
    /// An orthographic view is given as a long lens, from so many times its height away.
    const FAR: f32 = 50.0;
    let at = origin.affine_inverse() * camera.get_camera_transform();
    let (turn, is_wide) = (at.basis.orthonormalized(), camera.get_keep_aspect_mode() == KeepAspect::WIDTH);
    let upright = if is_wide { size.y.max(1.0) / size.x.max(1.0) } else { 1.0 };
    let (back, slope) = match camera.get_projection() {
        ProjectionType::ORTHOGONAL => (FAR * camera.get_size() * upright, 0.5 / FAR),
        _ => (0.0, (camera.get_fov().to_radians() / 2.0).tan() * upright),
    };
    let Quaternion { x, y, z, w } = turn.get_quaternion();
    Camera::new((at.origin + turn.col_c() * back).to_array(), [x, y, z, w], 2.0 * slope.atan().to_degrees())
}

fn prompt(frame: &Frame) -> Value {
    let Some(prompt) = frame.prompt else { return json!({}) };
    let choices = frame.choices.iter().map(|choice| {
        let [verb, label, message] = [choice.verb, choice.label, choice.message].map(|span| &frame.text[span.range()]);
        json!({ "verb": verb, "label": label, "message": message, "available": choice.is_available != 0 })
    });
    json!({ "position": prompt.position, "chosen": prompt.chosen, "confirm": prompt.confirm, "choices": Vec::from_iter(choices) })
}

impl Canvas {
    pub fn new() -> Self {
        Self {
            root: Node3D::new_alloc(),
            camera: None,
            shown: None,
            sky: None,
            stretch: 1.0,
            is_in_editor: false,
            prompt: json!({}),
        }
    }

    pub fn clear(&mut self) {
        self.take_sky();
        (self.shown, self.prompt) = (None, json!({}));
    }

    /// Takes its parts and sky out of the world, as its node leaves the tree. They come back with the next frame.
    pub fn withdraw(&mut self) {
        self.take_sky();
        if let Some(shown) = &mut self.shown {
            shown.parts.set_stage(Stage::NONE);
        }
    }

    /// Where the next frame will be shown. Nothing outside the tree.
    pub fn viewport(&mut self, is_in_editor: bool) -> Option<Viewport> {
        self.is_in_editor = is_in_editor;
        let screen = match is_in_editor {
            true => EditorInterface::singleton().get_editor_viewport_3d()?.upcast(),
            false => self.root.get_viewport()?,
        };
        self.stretch = screen.get_final_transform().a.length().clamp(0.25, 8.0);
        let size = screen.get_visible_rect().size * self.stretch;
        let mut viewport = Viewport::new((size.x as u32).max(1), (size.y as u32).max(1));
        viewport.density = self.stretch;
        let origin = Some(self.root.get_global_transform()).filter(|origin| origin.basis.determinant() > 0.0)?;
        viewport.camera = screen
            .get_camera_3d()
            .filter(|camera| Some(camera) != self.camera.as_ref())
            .map(|camera| host_camera(&camera, origin, size));
        Some(viewport)
    }

    pub fn apply(&mut self, frame: &Frame, shows_prompt: bool) {
        let is_reset = frame.info.flags & FrameInfo::RESET != 0;
        self.shown.take_if(|_| is_reset);
        let shown = self.shown.get_or_insert_with(|| {
            let mut holder = Node3D::new_alloc();
            self.root.add_child(&holder);
            let (sheets, loose) = (Sheets::new(&mut holder), Loose::new(&mut holder));
            Shown {
                holder,
                materials: Materials::default(),
                parts: Parts::default(),
                lights: Lights::default(),
                sheets,
                loose,
            }
        });
        let (world, is_visible) = (self.root.get_world_3d(), self.root.is_visible_in_tree());
        let scenario = world.as_ref().filter(|_| is_visible).map_or(Rid::Invalid, |world| world.get_scenario());
        shown.parts.set_stage(Stage { scenario, origin: self.root.get_global_transform() });
        shown.materials.add(frame);
        shown.parts.apply(frame, &mut shown.materials);
        shown.lights.apply(frame, &mut shown.holder);
        shown.sheets.apply(frame, &mut shown.holder);
        shown.sheets.set_screen(is_visible && !self.is_in_editor, shows_prompt, self.stretch);
        shown.loose.apply(frame, &shown.materials);
        self.prompt = prompt(frame);
        if !self.is_in_editor {
            self.aim(frame);
            if is_reset || self.sky.is_none() {
                self.set_sky(frame);
            }
        }
    }

    /// As the fallback, so that any environment of the game's own goes before it.
    fn set_sky(&mut self, frame: &Frame) {
        self.take_sky();
        if let Some(mut world) = self.root.get_world_3d().filter(|world| world.get_fallback_environment().is_none()) {
            world.set_fallback_environment(&sky::environment(&frame.info.environment));
            self.sky = Some(world);
        }
    }

    fn take_sky(&mut self) {
        if let Some(mut world) = self.sky.take() {
            world.set_fallback_environment(Gd::null_arg());
        }
    }

    fn aim(&mut self, frame: &Frame) {
        let camera = self.camera.get_or_insert_with(|| {
            let mut camera = Camera3D::new_alloc();
            camera.set_near(0.02);
            self.root.add_child(&camera);
            camera
        });
        let Camera { position, rotation, fov, .. } = frame.info.camera;
        camera.set_transform(convert::posed(position, rotation, [1.0; 3]));
        camera.set_fov(fov.clamp(1.0, 179.0));
    }

    /// Leaves out the parts of some more nodes, and forgets those that `poses` have removed.
    pub fn cover(&mut self, poses: &[Pose], nodes: &[NodeId]) {
        if let Some(shown) = &mut self.shown {
            shown.parts.cover(poses, nodes);
        }
    }
}
