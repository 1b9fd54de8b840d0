//! What the system actors need to know of a scene.

use std::sync::Arc;

use glam::Vec3;

use crate::model::{ActionKind, Body, BodyKind, CameraMode, MouseAxis, Shape, Table};
use crate::tag::Gate;
use crate::{Bounds, Mesh, Name};

/// A node's part in physics.
#[derive(Debug)]
pub struct Solid {
    /// Nothing if it only has a collider.
    pub body: Option<Body>,
    /// Nothing if it is a body whose colliders are all on nodes under it.
    pub form: Option<Form>,
    /// Whether it only reports what overlaps it.
    pub is_trigger: bool,
    /// What rays may select it by.
    pub channel: Name,
}

impl Solid {
    /// Whether it has a body of this kind.
    pub fn is(&self, kind: BodyKind) -> bool {
        self.body.is_some_and(|body| body.kind == kind)
    }
}

/// A collider before it is scaled.
#[derive(Clone, Debug)]
#[allow(missing_docs)]
pub enum Form {
    Shape(Shape),
    Mesh(Arc<Mesh>),
    Convex(Arc<Mesh>),
}

impl Form {
    /// The box around it.
    pub fn bounds(&self) -> Option<Bounds> {
        match self {
            Self::Shape(shape) => Some(shape.bounds()),
            Self::Mesh(mesh) | Self::Convex(mesh) => mesh.bounds(),
        }
    }
}

/// A doorway.
#[derive(Debug)]
pub struct PassageDef {
    /// In Root's space.
    pub bounds: Bounds,
    /// Agents cross while it holds.
    pub open_when: Gate,
    /// What they run to open it.
    pub open_with: Option<Name>,
}

/// What players' devices mean.
#[derive(Debug, Default)]
pub struct InputDef {
    /// From 0 to below 1.
    pub deadzone: f32,
    /// The kind of each action.
    pub actions: Table<ActionKind>,
    /// For each context, the sources of each action in turn. `default` comes first.
    pub contexts: Table<Vec<Vec<Source>>>,
}

/// One term of an action's value.
#[derive(Clone, Copy, Debug)]
pub struct Source {
    /// What is read.
    pub control: Control,
    /// What it is multiplied by.
    pub scale: f32,
}

/// One thing on a device, by its position in [`Device::names`](crate::Device::names).
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub enum Control {
    Key(u8),
    MouseButton(u8),
    PadButton(u8),
    PadAxis(u8),
    Mouse(MouseAxis),
}

/// A controller. Its actions are positions in [`InputDef::actions`], or nothing where the scene lacks a default one.
#[derive(Debug)]
#[allow(missing_docs)]
pub struct ControllerDef {
    pub player: u8,
    pub walk: [Option<usize>; 2],
    pub look: [Option<usize>; 2],
    pub jump: Option<usize>,
    pub operate: Option<usize>,
    pub next_choice: Option<usize>,
    pub grab: Option<usize>,
    pub throw: Option<usize>,
    pub speed: f32,
    pub jump_speed: f32,
    pub camera: CameraMode,
    pub camera_distance: f32,
    pub stick_speed: f32,
    pub mouse_speed: f32,
    /// In Root's space: the interactor's, else just under the top of the character.
    pub eye: Vec3,
}
