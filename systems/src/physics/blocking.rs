//! Whether a character, or a body of the host's, stands in the way of a run.

use cuework_actors::protocol::NodeRef;
use cuework_actors::store::{ActorStore, ObjectRef};
use cuework_config::{NodeIndex, Transform};
use rapier3d::parry::query;
use rapier3d::prelude::*;

use super::filter::Filter;
use super::shapes::of_form;
use super::state::{Label, State, pose_of};
use super::{Character, Physics, Solid};

/// Metres around a mover in which characters are looked for. It is more than any skin.
const SEARCH_MARGIN: f32 = 0.25;

/// Metres that a mover keeps from a body of the host's.
const HOSTED_SKIN: f32 = 0.02;
/// A mover that meets it with a normal this upright lifts it, as a lift that is flush with the floor does.
const FROM_BELOW: f32 = 0.7;

impl Physics {
    /// Whether a collider at or under these nodes would come into a character's skin if they took these local poses.
    pub fn blocks(&self, store: &ActorStore, poses: &[(NodeRef, Transform)]) -> bool {
        if self.state.walkers.is_empty() && self.state.hosted.is_empty() {
            return false;
        }
        let moved: Vec<_> = poses.iter().flat_map(|&(node, _)| store.subtree(node)).collect();
        let moves = |node: NodeRef| moved.iter().any(|&(at, index)| at.id.node(index) == node);
        let next_local = |(at, index): (ObjectRef<'_>, NodeIndex)| {
            let posed = poses.iter().rfind(|(node, _)| *node == at.id.node(index));
            let local = posed.map_or_else(|| at.local(index), |&(_, local)| local);
            at.socket(index).map_or(local, |socket| socket.local.then(&local))
        };
        moved.iter().any(|&(at, index)| {
            let part = self.state.parts.get(&at.id.node(index));
            let form = at.template.node(index).keys::<Solid>().and_then(|solid| solid.form.as_ref());
            let Some((part, handle, form)) = part.and_then(|part| Some((part, part.collider?, form?))) else {
                return false;
            };
            let mover = &self.state.sets.colliders[handle];
            let next =
                store.lineage(at, index).fold(Transform::IDENTITY, |below, above| next_local(above).then(&below));
            let grown = (!next.scale.abs_diff_eq(part.scale, 1e-6)).then(|| of_form(form, next.scale));
            let shape = grown.as_deref().unwrap_or(mover.shape());
            let next = (pose_of(&next), shape);
            mover.is_enabled()
                && !mover.is_sensor()
                && (self.runs_into(store, mover, next, moves) || self.runs_into_hosted(store, mover, next, moves))
        })
    }

    /// Whether a mover would run into a body that the host moves, taken where it will be at the end of this step.
    fn runs_into_hosted(
        &self,
        store: &ActorStore,
        mover: &Collider,
        (next, shape): (Pose, &dyn Shape),
        moves: impl Fn(NodeRef) -> bool,
    ) -> bool {
        let State { sets, parts, hosted, .. } = &self.state;
        let in_the_way = hosted.iter().filter(|&(&id, footing)| {
            id != Label::of(mover).node.object
                && !moves(id.root())
                && !footing.ground.is_some_and(|ground| moves(ground.node))
        });
        let mut parts = in_the_way
            .filter_map(|(&id, _)| store.get(id))
            .flat_map(|owner| owner.template.node_indices().filter_map(move |node| parts.get(&owner.id.node(node))));
        parts.any(|part| {
            let body = part.collider.map(|handle| &sets.colliders[handle]).filter(|body| {
                body.is_enabled() && !body.is_sensor() && Filter::new(&self.state, store).meet(mover, body)
            });
            body.is_some_and(|body| {
                let place = sets.bodies[part.body].next_position();
                let contact =
                    |pose, shape| query::contact(pose, shape, place, body.shape(), HOSTED_SKIN).ok().flatten();
                contact(&next, shape).is_some_and(|then| {
                    then.normal1.y < FROM_BELOW
                        && contact(mover.position(), mover.shape()).is_none_or(|now| then.dist < now.dist - 1e-5)
                })
            })
        })
    }

    /// Whether `mover` would come nearer to a character, other than from below. One that `moves` takes along is riding.
    fn runs_into(
        &self,
        store: &ActorStore,
        mover: &Collider,
        (next, shape): (Pose, &dyn Shape),
        moves: impl Fn(NodeRef) -> bool,
    ) -> bool {
        let is_character = |_, collider: &Collider| collider.is_enabled() && Label::of(collider).is_character;
        let characters = self.state.sets.query(&is_character);
        characters.intersect_aabb_conservative(shape.compute_aabb(&next).loosened(SEARCH_MARGIN)).any(|(_, body)| {
            let who = Label::of(body).node;
            let spec = store.get(who.object).and_then(|at| at.template.keys::<Character>());
            let Some((walker, spec)) = self.state.walkers.get(&who.object).zip(spec) else { return false };
            let probe = self.probe(store, who.object, spec, walker);
            let contact = |pose, shape| {
                query::contact(pose, shape, body.position(), body.shape(), spec.skin_width).ok().flatten()
            };
            let is_riding = moves(who) || walker.ground.is_some_and(|ground| moves(ground.node));
            !is_riding
                && probe.meets(mover)
                && contact(&next, shape).is_some_and(|then| {
                    !probe.is_walkable(then.normal1)
                        && contact(mover.position(), mover.shape()).is_none_or(|now| then.dist < now.dist - 1e-5)
                })
        })
    }
}
