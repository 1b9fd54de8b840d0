//! What the audio and particle actors need to know of a scene.

use std::sync::Arc;

use glam::Vec4;
use smallvec::SmallVec;

use crate::model::{EffectMode, ValueOp};
use crate::tag::Address;
use crate::{Time, Transform};

/// A sound and how it plays.
#[derive(Clone, Debug)]
pub struct SoundDef {
    /// From the scene's folder.
    pub path: Arc<str>,
    /// Not negative.
    pub volume: f32,
    /// Above 0.
    pub pitch: f64,
    /// Whether it starts again at its end.
    pub loops: bool,
    /// One of the scene's.
    pub bus: Option<u32>,
    /// Metres of full volume and of silence, if it is spatial.
    pub range: Option<[f32; 2]>,
    /// How it fades between those, unless that is in a straight line.
    pub falloff: Option<crate::Name>,
    /// In and out.
    pub fades: [Time; 2],
    /// Where in the file it begins and ends. An end of 0 is the file's.
    pub trim: [Time; 2],
}

/// What a state sets off besides its pose.
#[derive(Debug, Default)]
pub struct StateEffects {
    /// With its offset from the key.
    pub trigger: Option<(SoundDef, Time)>,
    /// It loops while the state lasts.
    pub continuous: Option<SoundDef>,
    /// Particles.
    pub effect: Option<EffectDef>,
}

impl StateEffects {
    /// Its effect, if that is `while_active`.
    pub fn lasting_effect(&self) -> Option<&EffectDef> {
        self.effect.as_ref().filter(|effect| effect.mode == EffectMode::WhileActive)
    }
}

/// A state's particles.
#[derive(Debug)]
pub struct EffectDef {
    /// One of the scene's.
    pub system: u32,
    /// Nothing means the action's targets.
    pub target: Option<Address>,
    /// In the space of each.
    pub offset: Transform,
    /// How long it emits.
    pub mode: EffectMode,
}

/// A value in a particle system. A single number fills all four lanes.
#[derive(Clone, Debug)]
pub enum Value {
    /// As written.
    Fixed(Vec4),
    /// One of [`ParticleDef::nodes`].
    Node(usize),
    /// A lane from each.
    Lanes(Vec<Value>),
}

/// A particle system.
#[derive(Debug)]
#[allow(missing_docs)]
pub struct ParticleDef {
    /// Each with its inputs, which name only nodes before it, and the number of lanes that it gives.
    pub nodes: Vec<(ValueOp, Vec<Value>, usize)>,
    /// Of those.
    pub names: Vec<crate::Name>,
    pub rate: Value,
    pub burst: Value,
    pub max: Value,
    pub duration: Value,
    pub looping: bool,
    /// The least and the greatest.
    pub life: [Value; 2],
    pub velocity: Value,
    pub spread: Value,
    pub gravity: Value,
    /// Size, colour, alpha and the colour's own alpha, each as keys at sorted shares of a particle's life.
    pub curves: [Vec<(f32, Value)>; 4],
    pub is_additive: bool,
    /// Nothing for a soft disc.
    pub sprite: Option<SpriteDef>,
}

/// The picture on a system's particles.
#[derive(Debug)]
pub struct SpriteDef {
    /// One of the scene's.
    pub image: String,
    /// The columns and rows of the frames in it.
    pub grid: [u32; 2],
    /// How many of those cells are used.
    pub frames: u32,
    /// Frames a second, in a loop. Nothing plays them once over a particle's life.
    pub fps: Option<f32>,
}

/// A number from 0 to below 1 that depends on nothing but `seed` and `stream`.
pub fn chance(seed: u64, stream: u64) -> f32 {
    (xxhash_rust::xxh3::xxh3_64_with_seed(&stream.to_le_bytes(), seed) >> 40) as f32 / (1 << 24) as f32
}

/// The values of a system's nodes for one particle.
pub struct Drawing(SmallVec<[Vec4; 8]>);

impl Drawing {
    /// Streams below this are free for other uses of the same seed.
    pub const FIRST_STREAM: u64 = 16;

    /// Draws every random node from `seed`.
    pub fn new(def: &ParticleDef, seed: u64) -> Self {
        let mut drawing = Self(SmallVec::new());
        for ((op, inputs, lanes), stream) in def.nodes.iter().zip((Self::FIRST_STREAM..).step_by(4)) {
            let input = |index: usize| drawing.get(&inputs[index]);
            let random = || {
                Vec4::from(std::array::from_fn(|lane| chance(seed, stream + if *lanes == 1 { 0 } else { lane as u64 })))
            };
            let value = match op {
                ValueOp::Const => input(0),
                ValueOp::RandomRange => input(0) + (input(1) - input(0)) * random(),
                ValueOp::Add => input(0) + input(1),
                ValueOp::Multiply => input(0) * input(1),
                ValueOp::Lerp => input(0) + (input(1) - input(0)) * input(2),
            };
            let bound = Vec4::splat(crate::limits::MAX_NUMBER as f32);
            drawing.0.push(value.clamp(-bound, bound));
        }
        drawing
    }

    /// What a value is for this particle.
    pub fn get(&self, value: &Value) -> Vec4 {
        match value {
            Value::Fixed(fixed) => *fixed,
            Value::Node(node) => self.0[*node],
            Value::Lanes(lanes) => {
                Vec4::from(std::array::from_fn(|lane| lanes.get(lane).map_or(1.0, |value| self.get(value).x)))
            }
        }
    }
}
