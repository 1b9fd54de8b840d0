//! What a search finds.

use glam::{Vec3, Vec3Swizzles};
use serde::{Deserialize, Serialize};

use crate::{Label, Spot};

/// One use of a shortcut.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Hop {
    /// The shortcut.
    pub label: Label,
    /// The numbers of the ends at which it is entered and left.
    pub ends: [u32; 2],
    /// Where those are on the mesh.
    pub points: [Vec3; 2],
}

/// A stretch that is walked.
#[derive(Debug, Default)]
pub struct Walk {
    /// Its start, the corners that it turns at, and its end.
    pub corners: Vec<Spot>,
    /// The same at the height of the ground, and more wherever that bends.
    pub points: Vec<Vec3>,
    /// The areas that it enters, each with where.
    pub areas: Vec<(Label, Vec3)>,
    /// The shortcut at its end, unless it is the last.
    pub hop: Option<Hop>,
}

/// The shortest way between two spots.
#[derive(Debug)]
pub struct Path {
    /// There is at least one.
    pub walks: Vec<Walk>,
}

impl Path {
    /// Its start, its corners, the ends of its shortcuts, the places where the ground bends, and its end.
    pub fn points(&self) -> impl Iterator<Item = Vec3> {
        self.walks.iter().flat_map(|walk| walk.points.iter().copied())
    }
}

/// Adds those of `between` at which the ground strays from a straight line by over `tolerance`, and then `end`.
pub(crate) fn keep_bends([start, end]: [Vec3; 2], between: &[Vec3], tolerance: f32, kept: &mut Vec<Vec3>) {
    let length = start.xz().distance(end.xz()).max(f32::MIN_POSITIVE);
    let strays =
        |point: &Vec3| (point.y - start.lerp(end, (point.xz().distance(start.xz()) / length).min(1.0)).y).abs();
    let worst = between.iter().map(strays).enumerate().max_by(|a, b| a.1.total_cmp(&b.1));
    match worst.filter(|&(_, height)| height > tolerance) {
        Some((at, _)) => {
            keep_bends([start, between[at]], &between[..at], tolerance, kept);
            keep_bends([between[at], end], &between[at + 1..], tolerance, kept);
        }
        None => kept.push(end),
    }
}
