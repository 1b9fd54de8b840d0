//! The keys of bodies, colliders and characters.

use schemars::JsonSchema;
use serde::Deserialize;

/// How bodies move in the whole scene.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Physics {
    /// Metres a second squared. Default [0, -9.81, 0].
    pub gravity: [f32; 3],
    /// Whether bodies stay in their XY plane and turn only about Z. Default false.
    pub planar: bool,
}

impl Default for Physics {
    fn default() -> Self {
        Self { gravity: [0.0, -9.81, 0.0], planar: false }
    }
}

choice! {
    /// What moves a body: forces, nothing but its node, or its node with the expectation that it will.
    BodyKind { Dynamic = "dynamic", Static = "static", Kinematic = "kinematic" }
}

choice! {
    /// Who moves a body or character. One that is the host's is kinematic, and goes where `move_to` says.
    Owner { Simulation = "simulation", Host = "host" }
}

/// A rigid body.
#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Body {
    /// Default `dynamic`.
    #[serde(rename = "type")]
    pub kind: BodyKind,
    /// Kilograms, above 0. Default 1.
    pub mass: f32,
    /// 0 or more, averaged with the other body's. Default 0.5.
    pub friction: f32,
    /// From 0 to 1, averaged with the other body's. Default 0.
    pub restitution: f32,
    /// The share of its velocity that it loses in a second. Default 0.
    pub linear_damping: f32,
    /// The same for its spin. Default 0.
    pub angular_damping: f32,
    /// Default `simulation`.
    pub owner: Owner,
}

impl Default for Body {
    fn default() -> Self {
        Self {
            kind: BodyKind::Dynamic,
            mass: 1.0,
            friction: 0.5,
            restitution: 0.0,
            linear_damping: 0.0,
            angular_damping: 0.0,
            owner: Owner::Simulation,
        }
    }
}

/// What a node collides as, in metres. It scales with the node.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Collider {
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
    /// The triangles of an OBJ file. On a dynamic body, their convex hull.
    Mesh(String),
    /// The convex hull of an OBJ file.
    Convex(String),
}

/// An upright capsule that walks. Root is at its feet.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Character {
    /// Default 0.3.
    pub radius: f32,
    /// At least twice the radius. Default 1.8.
    pub height: f32,
    /// The steepest ground that it stands on, in degrees below 90. Default 45.
    pub slope_limit: f32,
    /// The highest ledge that it walks onto. Default 0.4.
    pub step_height: f32,
    /// The gap that it keeps from everything. Default 0.02.
    pub skin_width: f32,
    /// Kilograms, with which it pushes bodies. Default 70.
    pub mass: f32,
    /// Metres a second squared, downwards. Default 9.81.
    pub gravity: f32,
    /// Default `simulation`.
    pub owner: Owner,
}

impl Default for Character {
    fn default() -> Self {
        Self {
            radius: 0.3,
            height: 1.8,
            slope_limit: 45.0,
            step_height: 0.4,
            skin_width: 0.02,
            mass: 70.0,
            gravity: 9.81,
            owner: Owner::Simulation,
        }
    }
}

choice! {
    /// Which of an object's bodies `hit` pushes: Root's, the first along the hit's ray, or the nearest to it.
    HitType { Root = "root", Raycast = "raycast", Closest = "closest" }
}

choice! {
    /// What a run does when its next pose would run into a character.
    WhenBlocked { Push = "push", Wait = "wait", Reverse = "reverse" }
}
