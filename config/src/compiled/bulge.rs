//! A bulge with its knobs applied. Each `easing` is the share of the way to its target that a value goes in a step.

use std::sync::Arc;

use crate::asset::VertexWeight;
use crate::model::{DriverMode, MotionStage, Table};
use crate::{Name, Tick, Time};

/// How motion is measured and mapped to a value from 0 to 1.
#[derive(Debug)]
pub struct MotionDef {
    /// The joint that is measured.
    pub joint: u32,
    /// Whether it is in degrees rather than metres.
    pub is_angular: bool,
    /// Whether it is acceleration rather than speed.
    pub is_acceleration: bool,
    /// Whether the joint is measured after its own spring bone has moved it.
    pub is_sprung: bool,
    /// What a step makes of the spring guide's offset and velocity, as the rows of a matrix, if it has one.
    pub spring: Option<[[f32; 2]; 2]>,
    /// Of the low-pass filter.
    pub easing: f32,
    /// What maps to 0 and to 1.
    pub thresholds: [f32; 2],
    /// Whether all above the lower threshold maps to 1.
    pub is_gate: bool,
    /// A mapped value below it is 0.
    pub dead_zone: f32,
    /// A joint that must touch something, with the radius and channel of the test.
    pub trigger: Option<(u32, f32, Name)>,
    /// Whether the `skeleton` overlay draws that sphere.
    pub shows_trigger: bool,
}

/// What a bulge does on a signal.
#[derive(Debug)]
pub struct ResponseDef {
    /// Multiplies the magnitude.
    pub scale: f32,
    /// Caps that.
    pub most: f32,
    /// What a step multiplies a pulse by.
    pub decay: f32,
    /// Attack, hold and release, if it is sustained.
    pub envelope: Option<[Time; 3]>,
    /// A lower never ends a sustained one.
    pub priority: i64,
}

/// A bulge.
#[derive(Debug)]
pub struct BulgeDef {
    /// False if its focus bone is unresolved.
    pub is_active: bool,
    /// What its intensity follows.
    pub driver: DriverMode,
    /// How it measures motion.
    pub motion: MotionDef,
    /// With six-stage timing, the stages in which motion counts.
    pub stages: Option<Vec<MotionStage>>,
    /// The steps of past motion that a signal lets through, if that is given.
    pub pre_roll: Option<Tick>,
    /// By signal.
    pub responses: Table<ResponseDef>,
    /// Of the intensity as it rises, and as it falls.
    pub easings: [f32; 2],
    /// Metres at an intensity of 1.
    pub reach: f32,
    /// From 0 to 1.
    pub bias: f32,
    /// Whether it replaces the bulges before it on its limb.
    pub reskins: bool,
    /// One for each vertex of the model's pieces in turn. Like bulges on one model share them.
    pub holds: Arc<[VertexWeight]>,
}
