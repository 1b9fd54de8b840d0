//! The keys of a node.

use glam::Vec3;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Bounds, Color, Name};

/// A part of an object.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Node {
    /// On a node, another node of the object (default `Root`). On an object, another object.
    pub parent: Option<Name>,
    /// A joint to hang on: on a node, of the object's glTF mesh; on an object, of its `parent`'s.
    pub parent_joint: Option<Name>,
    /// Metres, in the parent's space. Default [0, 0, 0].
    pub position: Option<[f32; 3]>,
    /// Degrees about X, Y and Z, applied Z, then X, then Y. Default [0, 0, 0].
    pub rotation: Option<[f32; 3]>,
    /// Default [1, 1, 1].
    pub scale: Option<[f32; 3]>,
    /// Whether this node itself is drawn. Default true.
    pub visible: Option<bool>,
    /// False takes this node and those under it out of drawing, collision and focus. Default true.
    pub enabled: Option<bool>,
    /// Verbs that make it a point, and `=Name` tags that addresses find.
    pub tags: Vec<String>,
    /// Any name; it need not be a key of `states`.
    pub initial_state: Option<Name>,
    /// A shape to draw.
    pub shape: Option<Shape>,
    /// A glTF or OBJ file to draw, or one node of a glTF file, such as `props.glb#Lamp`.
    pub mesh: Option<String>,
    /// Nodes of that glTF file which are not drawn, with those under them. `*` and `?` are wildcards.
    pub hidden_parts: Vec<Name>,
    /// Keys of the scene's `materials`, one for each slot.
    pub materials: Vec<Name>,
    /// A light that shines from the node, along −Z if it has a direction.
    pub light: Option<Light>,
    /// A camera that looks along −Z.
    pub camera: Option<Camera>,
}

/// A solid centred on its node, in metres.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
#[non_exhaustive]
pub enum Shape {
    /// Full sizes.
    Box([f32; 3]),
    /// The radius.
    Sphere(f32),
    /// Along Y.
    Capsule {
        /// Of the ends.
        radius: f32,
        /// From tip to tip.
        height: f32,
    },
    /// Along Y.
    Cylinder {
        /// Of the ends.
        radius: f32,
        /// From end to end.
        height: f32,
    },
}

impl Shape {
    /// Whether it holds a point of its own space.
    #[doc(hidden)]
    pub fn contains(self, point: Vec3) -> bool {
        match self {
            Self::Box(_) => point.abs().cmple(self.bounds().max).all(),
            Self::Sphere(radius) => point.length() <= radius,
            Self::Capsule { radius, height } => {
                point.with_y((point.y.abs() - (height / 2.0 - radius)).max(0.0)).length() <= radius
            }
            Self::Cylinder { radius, height } => point.with_y(0.0).length() <= radius && point.y.abs() <= height / 2.0,
        }
    }

    /// The box around it.
    #[doc(hidden)]
    pub fn bounds(self) -> Bounds {
        let size = match self {
            Self::Box(size) => size.into(),
            Self::Sphere(radius) => Vec3::splat(2.0 * radius),
            Self::Capsule { radius, height } | Self::Cylinder { radius, height } => {
                Vec3::new(2.0 * radius, height, 2.0 * radius)
            }
        };
        Bounds::around(Vec3::ZERO, size / 2.0)
    }
}

choice! {
    /// How a light spreads.
    #[non_exhaustive]
    LightKind { Point = "point", Spot = "spot", Directional = "directional" }
}

/// A light.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Light {
    /// Default `point`.
    #[serde(rename = "type")]
    pub kind: LightKind,
    /// 0 is off, and the default.
    pub intensity: f32,
    /// Default white.
    pub color: Option<Color>,
    /// Kelvin. Default 6500, which is white.
    pub temperature: Option<f32>,
    /// Metres beyond which a point or spot light gives nothing. Default: no bound.
    pub range: Option<f32>,
    /// Degrees from a spot's axis at which it begins to fade, and at which it ends, up to 90. Default [0, 45].
    pub cone: Option<[f32; 2]>,
    /// Whether what stands in its way casts a shadow. Default true.
    pub shadows: Option<bool>,
}

/// A camera.
#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Camera {
    /// The vertical field of view in degrees, between 0 and 180. Default 60.
    pub fov: f32,
}

impl Default for Camera {
    fn default() -> Self {
        Self { fov: 60.0 }
    }
}
