//! Whether a character stands in the way of a run.

use cuework_actors::runtime::{NodeRef, Resident, Stage};
use cuework_config::{NodeIndex, Transform};
use rapier3d::parry::query;
use rapier3d::prelude::*;

use super::Physics;
use super::shapes::build;
use super::state::{Label, pose_of};

/// Metres around a mover in which characters are looked for. It is more than any skin.
const SEARCH_MARGIN: f32 = 0.25;

impl Physics {
    /// Whether a collider at or under these nodes would come into a character's skin if they took these local poses.
    pub fn blocks(&self, stage: &Stage, poses: &[(NodeRef, Transform)]) -> bool {
        if self.state.walkers.is_empty() {
            return false;
        }
        let moved: Vec<_> = poses.iter().flat_map(|&(node, _)| stage.subtree(node)).collect();
        let moves = |node: NodeRef| moved.iter().any(|&(at, index)| at.id.node(index) == node);
        let next_local = |(at, index): (Resident<'_>, NodeIndex)| {
            let posed = poses.iter().rfind(|(node, _)| *node == at.id.node(index));
            posed.map_or_else(|| at.local(index), |&(_, local)| local)
        };
        moved.iter().any(|&(at, index)| {
            let part = self.state.parts.get(&at.id.node(index));
            let form = at.template.node(index).solid.as_ref().and_then(|solid| solid.form.as_ref());
            let Some((part, handle, form)) = part.and_then(|part| Some((part, part.collider?, form?))) else {
                return false;
            };
            let mover = &self.state.sets.colliders[handle];
            let next =
                stage.lineage(at, index).fold(Transform::IDENTITY, |below, above| next_local(above).then(&below));
            let grown = (!next.scale.abs_diff_eq(part.scale, 1e-6)).then(|| build(form, next.scale, false));
            let shape = grown.as_deref().unwrap_or(mover.shape());
            mover.is_enabled() && !mover.is_sensor() && self.runs_into(stage, mover, (pose_of(&next), shape), moves)
        })
    }

    /// Whether `mover` would come nearer to a character, other than from below. One that `moves` takes along is riding.
    fn runs_into(
        &self,
        stage: &Stage,
        mover: &Collider,
        (next, shape): (Pose, &dyn Shape),
        moves: impl Fn(NodeRef) -> bool,
    ) -> bool {
        let is_character = |_, collider: &Collider| collider.is_enabled() && Label::of(collider).is_character;
        let characters = self.state.sets.query(&is_character);
        characters.intersect_aabb_conservative(shape.compute_aabb(&next).loosened(SEARCH_MARGIN)).any(|(_, body)| {
            let who = Label::of(body).node;
            let spec = stage.get(who.object).and_then(|at| at.template.character.as_deref());
            let Some((walker, spec)) = self.state.walkers.get(&who.object).zip(spec) else { return false };
            let probe = self.probe(stage, who.object, spec, walker);
            let contact = |pose, shape| {
                query::contact(pose, shape, body.position(), body.shape(), spec.skin_width).ok().flatten()
            };
            let is_riding = moves(who) || walker.ground.is_some_and(|ground| moves(ground.node));
            !is_riding
                && !probe.is_own(mover)
                && contact(&next, shape).is_some_and(|then| {
                    !probe.is_walkable(then.normal1)
                        && contact(mover.position(), mover.shape()).is_none_or(|now| then.dist < now.dist - 1e-5)
                })
        })
    }
}
