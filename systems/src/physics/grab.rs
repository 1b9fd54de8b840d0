//! Bodies that interactors hold. A held body is steered by its velocity, so it still collides.

use cuework_actors::protocol::{NodeRef, ObjectId};
use cuework_actors::store::{ActorStore, ObjectRef};
use cuework_config::tag::Special;
use glam::Vec3;
use rapier3d::prelude::*;

use super::state::{Label, Role};
use super::{Physics, Solid};
use crate::protocol::EventKind;
use crate::system::SystemContext;

const HOLD_DISTANCE: f32 = 1.5;
pub(crate) const MAX_GRAB_MASS: f32 = 50.0;
const THROW_SPEED: f32 = 8.0;
/// The share of the way to the hand that a held body would cover in a second at its present speed.
const PULL: f32 = 15.0;
const MAX_HOLD_SPEED: f32 = 12.0;
/// How much farther than the interactor's range a body may be left behind before it is lost.
const SLACK: f32 = 1.5;

impl Physics {
    /// The `#Grab` body that a collider is part of.
    fn grabbable(&self, store: &ActorStore, collider: &Collider) -> Option<NodeRef> {
        let own = Label::of(collider).node;
        let body = Label::from_bits(self.state.sets.bodies[collider.parent()?].user_data).node;
        let is_marked = |node: NodeRef| {
            store.get(node.object).is_some_and(|owner| owner.template.node(node.node).marks.contains(&Special::Grab))
        };
        (collider.is_enabled()
            && self.state.parts.get(&body)?.role == Role::Dynamic
            && [own, body, body.object.root()].into_iter().any(is_marked))
        .then_some(body)
    }

    /// The body that the aim meets, else the one in sight that is nearest to the middle of the cone.
    fn aimed_at(&self, store: &ActorStore, player: ObjectRef<'_>) -> Option<NodeRef> {
        let (spec, (eye, direction)) = (player.template.interactor.as_ref()?, player.eye()?);
        let met = self.cast(eye, direction, spec.range, |collider| {
            !collider.is_sensor() && Label::of(collider).node.object != player.id
        });
        met.and_then(|(collider, _)| self.grabbable(store, collider)).or_else(|| {
            let query = self.state.sets.query(&|_, _| true);
            let near = query.intersect_aabb_conservative(Aabb::from_half_extents(eye, Vec3::splat(spec.range)));
            let in_view = near.filter_map(|(_, collider)| {
                let (body, way) = (self.grabbable(store, collider)?, collider.translation() - eye);
                let angle = libm::atan2f(way.cross(direction).length(), way.dot(direction)).to_degrees();
                let is_in_cone =
                    way.length() <= spec.range && angle <= spec.view_angle / 2.0 && body.object != player.id;
                (is_in_cone && !self.hides([eye, eye + way], player.id, body.object)).then_some((angle, body))
            });
            in_view.min_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1))).map(|(_, body)| body)
        })
    }

    pub fn is_holding(&self, player: ObjectId) -> bool {
        self.state.grips.contains_key(&player)
    }

    /// What `grab` would pick up, or why it would not.
    pub fn grab_target<'a>(
        &self,
        store: &'a ActorStore,
        player: ObjectRef<'_>,
    ) -> Result<(ObjectRef<'a>, NodeRef), String> {
        let found = self.aimed_at(store, player).and_then(|body| Some((store.get(body.object)?, body)));
        let (owner, body) = found.ok_or("there is no dynamic body tagged `#Grab` in range and in view")?;
        match owner.template.node(body.node).keys::<Solid>().and_then(|solid| solid.body).map_or(0.0, |body| body.mass)
        {
            _ if self.is_holding(player.id) => Err("it already holds something; `release` that first".to_owned()),
            _ if self.state.grips.values().any(|&held| held == body) || self.state.posed.contains(&body) => {
                Err(format!("`{}` is not free", owner.name()))
            }
            mass if mass > MAX_GRAB_MASS => {
                Err(format!("`{}` weighs {mass} kg, and the limit is {MAX_GRAB_MASS}", owner.name()))
            }
            _ => Ok((owner, body)),
        }
    }

    pub(super) fn grab(&mut self, player: ObjectRef<'_>, context: &mut SystemContext<'_>) -> Result<(), String> {
        let (owner, body) = self.grab_target(context.store, player)?;
        self.grip(player, body, context.store);
        context.emit(EventKind::Grabbed { object: player.name().clone(), other: owner.name().clone() });
        Ok(())
    }

    pub(super) fn grip(&mut self, player: ObjectRef<'_>, body: NodeRef, store: &ActorStore) {
        let Some(owner) = store.get(body.object) else { return };
        self.drop_cargo(body);
        if let Some(body) = self.body_mut(body) {
            body.set_gravity_scale(0.0, true);
        }
        self.state.grips.insert(player.id, body);
        self.state.grip_names.insert(player.id, [player.name().clone(), owner.name().clone()]);
    }

    /// Lets go, along the aim if `throws`. Says whether there was anything to let go of.
    pub(super) fn release(&mut self, player: ObjectId, throws: bool, context: &mut SystemContext<'_>) -> bool {
        let Some(node) = self.state.grips.remove(&player) else { return false };
        let holder = context.store.get(player);
        if let Some(body) = self.body_mut(node) {
            body.set_gravity_scale(1.0, true);
            if let Some((_, aim)) = holder.and_then(|holder| holder.eye()).filter(|_| throws) {
                super::commands::set_velocity(body, aim * THROW_SPEED);
            }
        }
        if let Some([holder, held]) = self.state.grip_names.remove(&player) {
            context.emit_about(Some(player), EventKind::Released { object: holder, other: held });
        }
        true
    }

    pub(super) fn lose_grips(&mut self, object: ObjectId, context: &mut SystemContext<'_>) {
        while let Some((&player, _)) =
            self.state.grips.iter().find(|(player, held)| **player == object || held.object == object)
        {
            self.release(player, false, context);
        }
    }

    pub(super) fn steer_held(&mut self, context: &mut SystemContext<'_>) {
        let (pull, mut lost) = (PULL.min(1.0 / self.parameters.dt), Vec::new());
        for (&player, node) in &self.state.grips {
            let Some(((eye, aim), spec)) =
                context.store.get(player).and_then(|player| player.eye().zip(player.template.interactor.as_ref()))
            else {
                continue;
            };
            let body = &mut self.state.sets.bodies[self.state.parts[node].body];
            if body.center_of_mass().distance(eye) > spec.range.max(HOLD_DISTANCE) + SLACK
                || !body.is_dynamic()
                || !body.is_enabled()
            {
                lost.push(player);
                continue;
            }
            let velocity =
                ((eye + aim * HOLD_DISTANCE - body.center_of_mass()) * pull).clamp_length_max(MAX_HOLD_SPEED);
            super::commands::set_velocity(body, velocity);
            body.set_angvel(body.angvel() * (1.0 - pull * self.parameters.dt), true);
        }
        for player in lost {
            self.release(player, false, context);
        }
    }
}
