//! World poses. Playing groups post segments here, and one SIMD pass a step evaluates and composes them.
//!
//! Nothing here is saved: all of it follows from the actors' state and the tick.

mod changes;
mod course;
mod hierarchy;
mod lanes;
mod wide;

pub(crate) use hierarchy::{HierarchyNode, NodeSlot, TransformHierarchy};
