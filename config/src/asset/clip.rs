//! An animation as a model file has it.

use std::sync::Arc;

/// What a channel moves.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[allow(missing_docs)]
pub enum Property {
    Position,
    Rotation,
    Scale,
    Morphs,
}

/// How a channel gets from key to key.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Interpolation {
    /// It holds each key.
    Step,
    /// A rotation slerps the short way.
    Linear,
    /// Each key is three values: the slope in, the value and the slope out.
    Cubic,
}

/// The keys of one property of one node.
#[derive(Clone, Debug)]
pub struct Channel {
    /// The node.
    pub node: u32,
    /// What of it.
    pub property: Property,
    /// How.
    pub interpolation: Interpolation,
    /// Seconds, sorted and never empty.
    pub times: Arc<[f32]>,
    /// Key after key, each as many numbers as the property has.
    pub values: Vec<f32>,
}

/// Channels that play together.
#[derive(Debug, Default)]
pub struct Clip {
    /// Seconds from 0 to its last key.
    pub length: f32,
    /// No two move the same thing.
    pub channels: Vec<Channel>,
}
