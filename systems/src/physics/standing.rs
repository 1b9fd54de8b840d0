//! What characters stand on and hold, and which bodies still move.

use cuework_actors::protocol::{NodeRef, ObjectId};
use glam::Vec3;
use rapier3d::prelude::*;

use super::Physics;
use super::state::Label;

impl Physics {
    /// The first collider within `depth` under `origin` that is no character and no loose body, and its height there.
    pub fn structure_under(&self, origin: Vec3, depth: f32, except: ObjectId) -> Option<(NodeRef, f32)> {
        let bears = |collider: &Collider| {
            let is_loose = collider.parent().is_some_and(|body| self.state.sets.bodies[body].is_dynamic());
            let label = Label::of(collider);
            !collider.is_sensor() && !label.is_character && !is_loose && label.node.object != except
        };
        let (collider, hit) =
            self.cast(origin, Vec3::NEG_Y, depth, bears).filter(|(_, hit)| hit.time_of_impact > 0.0)?;
        Some((Label::of(collider).node, origin.y - hit.time_of_impact))
    }

    /// What a character stands on.
    pub fn ground_of(&self, id: ObjectId) -> Option<NodeRef> {
        Some(self.state.walkers.get(&id)?.ground?.node)
    }

    /// Has a character's next step go further by `way`, as far as walls let it.
    pub fn lengthen_stride(&mut self, id: ObjectId, way: Vec3) {
        if let Some(walker) = self.state.walkers.get_mut(&id) {
            walker.owed += way;
        }
    }

    /// Whether a character is in the air.
    pub fn is_airborne(&self, id: ObjectId) -> bool {
        let is_free = !self.state.hosted.contains_key(&id) && !self.state.posed.contains(&id.root());
        is_free && self.state.walkers.get(&id).is_some_and(|walker| walker.ground.is_none() && !walker.is_wedged)
    }

    /// The body that an interactor holds. If it drags that, also the point that it holds and how far from its eye it keeps it.
    pub fn held_by(&self, player: ObjectId) -> Option<(NodeRef, Option<(Vec3, f32)>)> {
        let grip = self.state.grips.get(&player)?;
        let pose = self.state.sets.bodies[self.state.parts.get(&grip.body)?.body].position();
        Some((grip.body, grip.drag.map(|(point, distance)| (*pose * point, distance))))
    }

    /// The dynamic bodies that are awake, with their speeds.
    pub fn awake_bodies(&self) -> impl Iterator<Item = (NodeRef, f32)> {
        let bodies = self.state.sets.islands.active_bodies().filter_map(|handle| self.state.sets.bodies.get(handle));
        let awake = bodies.filter(|body| body.is_dynamic() && body.is_enabled());
        awake.map(|body| (Label::from_bits(body.user_data).node, body.linvel().length()))
    }
}
