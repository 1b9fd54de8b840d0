//! The lines of debug arrows and crosshairs.

use cuework_actors::protocol::DrawList;
use cuework_config::Transform;
use glam::Vec3;

use super::wireframe::Wireframe;
use crate::debug_draw::{DebugDraw, Figure};

/// Metres. A short arrow's head is smaller.
const HEAD: f32 = 0.2;

pub(super) fn draw(marks: &DebugDraw, frame: &mut DrawList) {
    for mark in marks.marks() {
        let mut wire = Wireframe { frame, space: Transform::IDENTITY, color: mark.color.into() };
        match mark.figure {
            Figure::Arrow(tail, tip) => {
                let (tail, tip) = (Vec3::from(tail), Vec3::from(tip));
                wire.line(tail, tip);
                wire.arrow(tip, tip - tail, HEAD.min(tip.distance(tail) / 3.0));
            }
            Figure::Crosshair(middle, size) => {
                for arm in Vec3::AXES.map(|axis| axis * size) {
                    wire.line(Vec3::from(middle) - arm, Vec3::from(middle) + arm);
                }
            }
        }
    }
}
