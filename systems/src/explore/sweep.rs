//! How far the colliders of an object can go.

use cuework_actors::store::ObjectRef;
use cuework_config::model::OffsetMode;
use cuework_config::{Bounds, NodeIndex, Transform};
use glam::Vec3;
use smallvec::SmallVec;

use super::Explorer;
use super::relevance::Footprint;
use crate::physics::collider_bounds;

/// Metres within which a collider is near something.
const MARGIN: f32 = 0.7;

/// The box around all that one collider passes, if each node above it may take any of the object's states.
fn sweep(owner: ObjectRef<'_>, node: NodeIndex) -> Option<Bounds> {
    let (template, own) = (owner.template, collider_bounds(owner.template.node(node))?);
    let mut frames = SmallVec::<[Transform; 4]>::from_slice(&[owner.parent_world(NodeIndex::ROOT)]);
    let lineage: SmallVec<[_; 4]> = template.lineage(node).collect();
    for &above in lineage.iter().rev() {
        let zero = if above == NodeIndex::ROOT { owner.home() } else { template.node(above).zero.transform };
        frames.push(frames[frames.len() - 1].then(&zero));
    }
    let (offsets, home) =
        (|| template.states.values().map(|state| &state.offset), own.transformed(&frames[frames.len() - 1]));
    let (turns, tilts) = (
        offsets().any(|offset| offset.angles != Vec3::ZERO),
        offsets().any(|offset| offset.angles.with_y(0.0) != Vec3::ZERO),
    );
    let circle = |pivot: &Transform| {
        let arm = (home.min - pivot.position).abs().max((home.max - pivot.position).abs());
        let is_level = !tilts && (pivot.rotation * Vec3::Y).y.abs() > 0.99;
        let radius = Vec3::splat(arm.with_y(0.0).length()).with_y(0.0);
        Bounds::around(pivot.position, if is_level { radius } else { Vec3::splat(arm.length()) })
    };
    let turned = frames[1..].iter().filter(|_| turns).map(circle).fold(home, Bounds::union);
    let shifts = offsets().map(|offset| offset.transform.position).filter(|&shift| shift != Vec3::ZERO);
    let shifts = shifts.flat_map(|shift| frames.iter().map(move |frame| frame.point(shift) - frame.position));
    let shifted = shifts.map(|shift| Bounds { min: turned.min + shift, max: turned.max + shift });
    Some(shifted.chain([own.transformed(&owner.world(node))]).fold(turned, Bounds::union))
}

/// Whether a group can take its nodes anywhere, since its states are not measured from where those are declared.
fn is_free(owner: ObjectRef<'_>) -> bool {
    owner.template.groups.values().any(|group| group.moves && group.offset_mode != OffsetMode::ComponentStart)
}

impl Explorer<'_> {
    /// The most metres a second at which an object's groups take its nodes along. It is infinite if that is not all that moves it.
    pub(super) fn top_speed(&self, owner: ObjectRef<'_>) -> f32 {
        let (template, step) = (owner.template, self.engine.scene().rate.step_seconds());
        let places = || template.states.values().map(|state| state.offset.transform.position).chain([Vec3::ZERO]);
        let span = places().flat_map(|from| places().map(move |to| from.distance(to))).fold(0.0, f32::max);
        let lengths =
            template.groups.values().filter(|group| group.moves).map(|group| group.timing.duration.ticks_to_cover());
        let steps = lengths
            .min()
            .filter(|_| span > 0.0 && !is_free(owner) && owner.parent().is_none() && template.script.is_none());
        steps.map_or(f32::INFINITY, |steps| span / (steps as f32 * step))
    }

    /// Each object whose colliders can change, with a box around all that they could come near.
    pub(super) fn sweeps(&self) -> impl Iterator<Item = (ObjectRef<'_>, Bounds)> {
        self.relevant().filter(|&owner| self.footprint(owner) == Footprint::Changing).filter_map(|owner| {
            let Bounds { min, max } =
                owner.template.node_indices().filter_map(|node| sweep(owner, node)).reduce(Bounds::union)?;
            let margin = if is_free(owner) { 2.0 * self.rules.radius } else { MARGIN };
            Some((owner, Bounds { min: min - margin, max: max + margin }))
        })
    }
}
