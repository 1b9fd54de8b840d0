//! The keys of bodies, colliders and characters.

use std::sync::Arc;

use cuework_config::compile::{Builder, Compiler, KeyPlace, LevelKeys};
use cuework_config::doc::At;
use cuework_config::model::{BodyKind, Table};
use cuework_config::{Code, KeyHooks, Name, NodeDef, NodeIndex};
use schemars::JsonSchema;
use serde::Deserialize;

use super::constraints::keys::{self as constraints, ConstraintKeys};
use super::solids;
use crate::system::{KeyCompiler, KeySet, decode_keys};

/// What physics adds to a scene.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct SceneKeys {
    /// Gravity, and whether bodies keep to a plane.
    physics: PhysicsSettings,
}

/// What physics adds to an object.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct ObjectKeys {
    /// Lets it walk.
    character: Option<Character>,
    /// Which body `hit` pushes. Default `root`.
    hit_type: HitType,
    /// Metres, for `hit_type = "raycast"`. Default 10.
    hit_ray_length: Option<f32>,
}

/// What physics adds to an object whose variables are known.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct ConstraintTable {
    /// Hinges, sliders, ropes and springs, by name.
    constraints: Table<ConstraintKeys>,
}

/// What physics adds to a node.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub(super) struct NodeKeys {
    /// Makes it a rigid body. With no collider on or under it, it takes its `shape`, else a box the size of its scale.
    pub body: Option<Body>,
    /// Part of the nearest body on or above it. With none it is static, and follows its node.
    pub collider: Option<Collider>,
    /// Whether it and the nodes under it collide as what they draw, where they have no `collider`. Default: as its parent.
    pub solid: Option<bool>,
    /// Whether its collider only reports what overlaps it. Default false.
    pub trigger: bool,
    /// Any name, which `collides_with` and a raycast may select by. Default `world_static`.
    pub channel: Option<Name>,
    /// The channels that it meets. Characters are on `character`. Default: all.
    pub collides_with: Option<Vec<Name>>,
}

/// Root's `collides_with`, for its character.
pub(super) struct CharacterMeets(pub Arc<[Name]>);

/// How bodies move in the whole scene.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct PhysicsSettings {
    /// Metres a second squared. Default [0, -9.81, 0].
    pub gravity: [f32; 3],
    /// Whether bodies stay in their XY plane and turn only about Z. Default false.
    pub planar: bool,
}

impl Default for PhysicsSettings {
    fn default() -> Self {
        Self { gravity: [0.0, -9.81, 0.0], planar: false }
    }
}

cuework_config::choice! {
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
#[expect(dead_code, reason = "a path is read from the document, which has its place")]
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
    /// The triangles of an OBJ file. On a dynamic body, convex pieces that keep its hollows.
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
    /// While it crouches: at least twice the radius, and at most `height`. Default: 0.6 of `height`.
    pub crouch_height: Option<f32>,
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

impl Character {
    /// How tall it is, as it stands or crouches.
    pub fn stature(&self, is_crouching: bool) -> f32 {
        if is_crouching {
            self.crouch_height.unwrap_or((0.6 * self.height).max(2.0 * self.radius))
        } else {
            self.height
        }
    }
}

impl Default for Character {
    fn default() -> Self {
        Self {
            radius: 0.3,
            height: 1.8,
            crouch_height: None,
            slope_limit: 45.0,
            step_height: 0.4,
            skin_width: 0.02,
            mass: 70.0,
            gravity: 9.81,
            owner: Owner::Simulation,
        }
    }
}

cuework_config::choice! {
    /// Which of an object's bodies `hit` pushes: Root's, the first along the hit's ray, or the nearest to it.
    HitType { Root = "root", Raycast = "raycast", Closest = "closest" }
}

/// How `hit` finds the body that it pushes, for an object that says so.
#[derive(Clone, Copy)]
pub(super) struct HitRule {
    pub kind: HitType,
    /// The length of the ray, in metres.
    pub ray_length: f32,
}

impl Default for HitRule {
    fn default() -> Self {
        Self { kind: HitType::Root, ray_length: 10.0 }
    }
}

/// Compiles the keys above.
pub(super) struct PhysicsKeys;

impl KeyCompiler for PhysicsKeys {
    fn declared(&self) -> Vec<KeySet> {
        vec![
            KeySet::of::<SceneKeys>(KeyPlace::Scene),
            KeySet::of::<ObjectKeys>(KeyPlace::Object),
            KeySet::of::<ConstraintTable>(KeyPlace::Object),
            KeySet::of::<NodeKeys>(KeyPlace::Node),
        ]
    }
}

impl KeyHooks for PhysicsKeys {
    fn level(&self, compiler: &mut Compiler<'_>, level: &mut LevelKeys, at: &At<'_>) {
        let SceneKeys { physics } = decode_keys(compiler, at);
        level.settings.insert(physics);
    }

    fn node(&self, builder: &mut Builder<'_, '_>, node: &mut NodeDef, at: &At<'_>) {
        let keys: NodeKeys = decode_keys(builder.compiler, at);
        if let Some(is_solid) = keys.solid {
            node.system_keys.insert(solids::AsDrawn(is_solid));
        }
        if let Some(solid) = solids::solid(builder, &keys, node, at) {
            node.is_solid = true;
            node.body = solid.body.map(|body| body.kind);
            node.system_keys.insert(solid);
        }
    }

    fn after_nodes(&self, builder: &mut Builder<'_, '_>, at: &At<'_>) {
        let ObjectKeys { character: spec, hit_type, hit_ray_length } = decode_keys(builder.compiler, at);
        solids::drawn_forms(builder);
        solids::default_forms(builder);
        solids::inherit_channels(&mut builder.template);
        if let Some(spec) = spec {
            character(builder, spec, &at.key("character"));
        }
        let is_idle =
            builder.template.keys::<CharacterMeets>().is_some() && !builder.template.is_physical(NodeIndex::ROOT);
        builder.compiler.require(!is_idle, at, "collides_with", solids::ONLY_ON_SOLIDS);
        solids::check_hosted_nodes(builder, at);
        if hit_type != HitType::Root || hit_ray_length.is_some() {
            let rule = HitRule { kind: hit_type, ray_length: hit_ray_length.unwrap_or(HitRule::default().ray_length) };
            builder.compiler.require(rule.ray_length > 0.0, at, "hit_ray_length", "metres above 0");
            builder.template.system_keys.insert(rule);
        }
    }

    fn object(&self, builder: &mut Builder<'_, '_>, at: &At<'_>) {
        let table: ConstraintTable = decode_keys(builder.compiler, at);
        constraints::compile(builder, &table.constraints, &at.key("constraints"));
    }

    fn finish(&self, compiler: &mut Compiler<'_>, _: &At<'_>) {
        solids::check_channels(compiler);
        constraints::check_ends(compiler);
    }
}

fn character(builder: &mut Builder<'_, '_>, spec: Character, at: &At<'_>) {
    let compiler = &mut *builder.compiler;
    compiler.require(spec.radius > 0.0, at, "radius", "metres above 0");
    compiler.require(
        spec.height >= 2.0 * spec.radius && spec.height > 0.0,
        at,
        "height",
        "at least twice the `radius`",
    );
    let is_valid = spec.crouch_height.is_none_or(|height| (2.0 * spec.radius..=spec.height).contains(&height));
    compiler.require(is_valid, at, "crouch_height", "from twice the `radius` to the `height`");
    compiler.require((0.0..90.0).contains(&spec.slope_limit), at, "slope_limit", "degrees from 0 to below 90");
    compiler.require(
        (0.0..spec.height.max(0.5)).contains(&spec.step_height),
        at,
        "step_height",
        "0 or more, and below the `height`",
    );
    compiler.require(spec.skin_width > 0.0, at, "skin_width", "metres above 0");
    compiler.require(spec.mass > 0.0, at, "mass", "kilograms above 0");
    compiler.require(spec.gravity >= 0.0, at, "gravity", "0 or more; it pulls downwards");
    if builder.template.is_dynamic(NodeIndex::ROOT) {
        builder.refuse(
            Code::BadValue,
            at.key_span(),
            "a `character` cannot be a dynamic `body` too",
            "remove one of them",
        );
    }
    builder.template.is_character = true;
    builder.template.walks = true;
    builder.template.system_keys.insert(spec);
}
