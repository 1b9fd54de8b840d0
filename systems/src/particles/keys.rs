//! The keys of particle systems, and of the objects and states that emit them.

use std::borrow::Cow;

use cuework_config::compile::{Builder, Compiler, KeyPlace};
use cuework_config::doc::At;
use cuework_config::limits::MAX_FLIPBOOK_SIDE;
use cuework_config::model::{EffectMode, Table, ValueOp};
use cuework_config::{Code, EffectDef, KeyHooks, Name, Placement, Problem, SpriteDef, StateDef};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::Deserialize;

use super::graph;
use crate::system::{KeyCompiler, KeySet, decode_keys};

/// What particles add to a scene.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct SceneKeys {
    /// Particle systems, which objects and states name.
    particles: Table<ParticleSystem>,
}

/// What particles add to an object.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct ObjectKeys {
    /// One of the scene's `particles`, which its Root emits.
    particles: Option<Name>,
}

/// What particles add to a state.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct StateKeys {
    /// Its particles.
    effect: Option<StateEffect>,
}

/// A state's particles.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct StateEffect {
    /// One of `particles`.
    pub system: Name,
    /// The address of the nodes that emit. Default: the action's targets.
    pub target: Option<String>,
    /// From each of those.
    pub offset: Option<Offset>,
    /// Default `one_shot`.
    #[serde(default)]
    pub mode: EffectMode,
}

/// A place in a node's space.
#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
#[serde(
    untagged,
    deny_unknown_fields,
    expecting = "write [x, y, z], or a table with `position`, `rotation` and `scale`"
)]
pub enum Offset {
    /// Metres.
    Position([f32; 3]),
    /// As on a node.
    #[allow(missing_docs)]
    Pose { position: Option<[f32; 3]>, rotation: Option<[f32; 3]>, scale: Option<[f32; 3]> },
}

/// An input of a particle system or of one of its nodes.
#[derive(Clone, Debug, Deserialize)]
#[serde(untagged, expecting = "write a number, an array, \"#rrggbb\" or the name of a node")]
#[allow(missing_docs)]
pub enum Term {
    Number(f64),
    /// A node, or a colour.
    Word(Name),
    List(Vec<Term>),
}

impl JsonSchema for Term {
    fn schema_name() -> Cow<'static, str> {
        "Term".into()
    }
    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "description": "A number, an array, a colour or the name of a node.", "type": ["number", "string", "array"] })
    }
}

/// A kind of emitter. Each value may be the name of one of its `nodes`.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ParticleSystem {
    /// Particles a second. Default 10.
    pub rate: Option<Term>,
    /// Particles at its start. Default 0.
    pub burst: Option<Term>,
    /// The most that live at once. Default 100.
    pub max: Option<Term>,
    /// Default true.
    pub looping: Option<bool>,
    /// Seconds for which it emits if it does not loop. Default 1.
    pub duration: Option<Term>,
    /// Seconds, or their least and greatest. Default [1, 2].
    pub life: Option<Term>,
    /// Metres a second, in the emitter's axes. Default [0, 2, 0].
    pub velocity: Option<Term>,
    /// Degrees by which a particle's direction may differ from that. Default 30.
    pub spread: Option<Term>,
    /// Metres a second squared, in world axes. Default [0, -2, 0].
    pub gravity: Option<Term>,
    /// Metres across: one value, [start, end], or keys [share of life, value]. Default [0.3, 0].
    pub size: Option<Term>,
    /// Likewise. Default white.
    pub color: Option<Term>,
    /// Likewise. Default [1, 0].
    pub alpha: Option<Term>,
    /// Whether particles add their light, as sparks do, rather than cover what is behind. Default false.
    pub additive: bool,
    /// A PNG, JPEG or WebP file, which `color` and `alpha` multiply. Default: a soft disc.
    pub texture: Option<String>,
    /// Plays the cells of that as frames.
    pub flipbook: Option<Flipbook>,
    /// Values that are worked out for each particle.
    pub nodes: Table<ValueNode>,
}

/// A grid of frames, which play from the top left, row after row.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Flipbook {
    /// Columns and rows, up to 64 of each.
    pub grid: [u32; 2],
    /// How many cells are used. Default: all.
    pub frames: Option<u32>,
    /// Frames a second, in a loop. Default: once over a particle's life.
    pub fps: Option<f32>,
}

/// A node of a particle system's graph.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ValueNode {
    /// Default `const`.
    #[serde(default)]
    pub op: ValueOp,
    /// For `const`.
    pub value: Option<Term>,
    /// For `random_range`.
    pub min: Option<Term>,
    /// For `random_range`.
    pub max: Option<Term>,
    /// For `add`, `multiply` and `lerp`.
    pub a: Option<Term>,
    /// For `add`, `multiply` and `lerp`.
    pub b: Option<Term>,
    /// For `lerp`.
    pub t: Option<Term>,
}

/// Compiles the keys above.
pub(super) struct ParticleKeys;

impl KeyCompiler for ParticleKeys {
    fn declared(&self) -> Vec<KeySet> {
        vec![
            KeySet::of::<SceneKeys>(KeyPlace::Scene),
            KeySet::of::<ObjectKeys>(KeyPlace::Object),
            KeySet::of::<StateKeys>(KeyPlace::State),
        ]
    }
}

impl KeyHooks for ParticleKeys {
    fn scene(&self, compiler: &mut Compiler<'_>, at: &At<'_>) {
        let SceneKeys { particles } = decode_keys(compiler, at);
        for (name, system) in &particles {
            let def = graph::compile(compiler, system, &at.key("particles").key(name.as_str()));
            compiler.particles.insert(name.clone(), def);
        }
    }

    fn state(&self, builder: &mut Builder<'_, '_>, state: &mut StateDef, at: &At<'_>) {
        let StateKeys { effect: spec } = decode_keys(builder.compiler, at);
        let spec = spec.filter(|spec| !spec.system.as_str().is_empty());
        if let Some(effect) = spec.and_then(|spec| effect(builder, &spec, &at.key("effect"))) {
            state.effects.get_or_insert_default().effect = Some(effect);
        }
    }

    fn object(&self, builder: &mut Builder<'_, '_>, at: &At<'_>) {
        let ObjectKeys { particles } = decode_keys(builder.compiler, at);
        builder.template.particles = particles.and_then(|name| system(builder.compiler, &name, &at.key("particles")));
    }
}

/// The `texture` and `flipbook` of the system at `at`.
pub(super) fn sprite(compiler: &mut Compiler<'_>, spec: &ParticleSystem, at: &At<'_>) -> Option<SpriteDef> {
    let &Flipbook { grid, frames, fps } =
        spec.flipbook.as_ref().unwrap_or(&Flipbook { grid: [1, 1], frames: None, fps: None });
    let (book, cells) = (at.key("flipbook"), grid[0].saturating_mul(grid[1]));
    let is_grid = grid.iter().all(|side| (1..=MAX_FLIPBOOK_SIDE).contains(side));
    compiler.require(is_grid, &book, "grid", &format!("[columns, rows], each from 1 to {MAX_FLIPBOOK_SIDE}"));
    let is_within = frames.is_none_or(|frames| (1..=cells).contains(&frames));
    compiler.require(is_within, &book, "frames", "from 1 to the number of cells");
    compiler.require(fps.is_none_or(|fps| fps > 0.0), &book, "fps", "a number above 0");
    if spec.texture.is_none() && spec.flipbook.is_some() {
        let problem = Problem::new(Code::MissingKey, book.key_span(), "this `flipbook` has no picture");
        compiler.problems.push(problem.help("add `texture`, with the frames in a grid"));
    }
    let image = spec.texture.as_ref().and_then(|_| compiler.texture(at.key("texture").doc()))?;
    Some(SpriteDef { image, grid, frames: frames.unwrap_or(cells), fps })
}

fn system(compiler: &mut Compiler<'_>, name: &Name, at: &At<'_>) -> Option<u32> {
    let systems = std::mem::take(&mut compiler.particles);
    let found = compiler.find(&systems, name, at.span(), "`[particles]` has no system");
    compiler.particles = systems;
    found
}

fn effect(builder: &mut Builder<'_, '_>, spec: &StateEffect, at: &At<'_>) -> Option<EffectDef> {
    let offset = match spec.offset {
        Some(Offset::Position(position)) => Placement::IDENTITY.with(Some(position), None, None),
        Some(Offset::Pose { position, rotation, scale }) => Placement::IDENTITY.with(position, rotation, scale),
        None => Placement::IDENTITY,
    };
    let target =
        spec.target.as_ref().filter(|text| !text.is_empty()).and_then(|text| builder.address(text, &at.key("target")));
    Some(EffectDef {
        system: system(builder.compiler, &spec.system, &at.key("system"))?,
        target,
        offset: offset.transform,
        mode: spec.mode,
    })
}
