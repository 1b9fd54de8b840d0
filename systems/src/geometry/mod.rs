//! Geometry that several systems use.

mod grid;
mod heading;
mod hull;
mod scenery;

pub(crate) use grid::Grid;
pub(crate) use heading::{facing, turn_towards, wrap, yaw_of};
pub(crate) use hull::convex_hull;
pub(crate) use scenery::triangles;
