//! What a page draws of a preview for itself, where there is no picture.

use cuework_actors::protocol::{DrawList, as_printed};
use cuework_config::Bounds;
use glam::Vec3;
use serde_json::{Value, json};

/// The most lines, and the most particles.
const MAX_SKETCHED: usize = 3_000;

/// Where each particle is, and its size at birth.
pub(super) fn particles(frame: &DrawList) -> impl Iterator<Item = (Vec3, f32)> {
    frame.emitters.iter().flat_map(|emitter| emitter.particles(&frame.scene))
}

pub(super) fn edges(corners: [Vec3; 8]) -> impl Iterator<Item = [Vec3; 2]> {
    let from = move |from: usize| {
        [1, 2, 4].into_iter().filter(move |bit| from & bit == 0).map(move |bit| [corners[from], corners[from | bit]])
    };
    (0..8).flat_map(from)
}

/// Lines and dots, and the box around all that a picture would show.
pub(in crate::dashboard) fn sketch(frame: &DrawList) -> Value {
    let rigid = frame.draws.iter().filter(|draw| draw.pose.is_none() || frame.lines.is_empty());
    let boxes = rigid.filter_map(|draw| {
        let bounds = frame.scene.template(draw.template).node(draw.node).bounds?;
        Some(bounds.corners().map(|corner| draw.world.point(corner)))
    });
    let lines = frame.lines.iter().map(|(ends, _)| *ends).chain(boxes.flat_map(edges));
    let lines = Vec::from_iter(lines.take(MAX_SKETCHED));
    let dots = Vec::from_iter(particles(frame).take(MAX_SKETCHED).map(|(place, size)| place.extend(size)));
    let places = lines.iter().flatten().copied().chain(dots.iter().map(|dot| dot.truncate()));
    let points = places.map(|place| Bounds::around(place, Vec3::ZERO));
    // A skin may lie far from its joints, and from where it was modelled.
    let skins = super::super::pick::deformed_bounds(frame);
    let extent = points.chain(skins).reduce(Bounds::union).map(|Bounds { min, max }| [min, max]);
    json!({ "lines": as_printed(&lines), "dots": as_printed(&dots), "extent": as_printed(&extent) })
}
