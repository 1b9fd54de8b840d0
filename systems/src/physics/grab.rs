//! Bodies that interactors hold. A free one is steered by its velocity, so it still collides, and a constrained one is dragged.

use cuework_actors::protocol::{InteractorView, NodeRef, ObjectId, Reason};
use cuework_actors::store::{ActorStore, ObjectRef};
use cuework_config::NodeIndex;
use cuework_config::tag::Special;
use glam::{Mat3, Quat, Vec3};
use rapier3d::prelude::*;

use super::commands::set_velocity;
use super::state::{Grip, Label, Role};
use super::{Physics, Solid};
use crate::geometry::{facing, yaw_of};
use crate::protocol::EventKind;
use crate::system::SystemContext;

/// The share of the way to the hand that a held body would cover in a second at its present speed.
const PULL: f32 = 15.0;
const MAX_HOLD_SPEED: f32 = 12.0;
/// How much farther than the interactor's range a body may be left behind before it is lost.
const SLACK: f32 = 1.5;
/// Newtons that an interactor drags with, for each kilogram that it can lift.
const STRENGTH: f32 = 15.0;

/// A body that an interactor could grab, if it were light enough and free.
#[derive(Clone, Copy)]
pub(crate) struct Sighting {
    pub body: NodeRef,
    /// Where it would be taken hold of.
    pub point: Vec3,
}

/// The turn about Y of where an interactor looks.
fn heading(player: ObjectRef<'_>) -> Quat {
    let aim = player.eye().map(|(_, aim)| aim).filter(|aim| aim.with_y(0.0).length() > 1e-3);
    Quat::from_rotation_y(aim.map_or_else(|| facing(player.world(NodeIndex::ROOT).rotation), yaw_of))
}

/// Pulls a point of a body towards the hand with at most `limit` newton seconds. The solver leaves what its constraints allow.
fn drag(body: &mut RigidBody, point: Vec3, wanted: Vec3, limit: f32) {
    let (mass, arm) = (body.mass_properties(), point - body.center_of_mass());
    let response = |push: Vec3| {
        mass.effective_inv_mass * push + mass.effective_world_inv_inertia.mul_vec(arm.cross(push)).cross(arm)
    };
    let give = Mat3::from_cols(response(Vec3::X), response(Vec3::Y), response(Vec3::Z));
    let impulse = give.inverse() * (wanted - body.velocity_at_point(point));
    if impulse.is_finite() {
        body.apply_impulse_at_point(impulse.clamp_length_max(limit), point, true);
    }
}

impl Physics {
    /// The `#Grab` body that a collider is part of.
    fn grabbable(&self, store: &ActorStore, collider: &Collider) -> Option<NodeRef> {
        let own = Label::of(collider).node;
        let body = Some(&self.state.sets.bodies[collider.parent()?]).filter(|body| !body.is_fixed())?;
        let body = Label::from_bits(body.user_data).node;
        let is_marked = |node: NodeRef| {
            store.get(node.object).is_some_and(|owner| owner.template.node(node.node).marks.contains(&Special::Grab))
        };
        (collider.is_enabled()
            && [own, body, body.object.root()].into_iter().any(is_marked)
            && self.state.parts.get(&body)?.role == Role::Dynamic)
            .then_some(body)
    }

    /// The body that the aim meets, else the one in sight that is nearest to the middle of the cone.
    pub fn aimed_at(&self, store: &ActorStore, player: ObjectRef<'_>) -> Option<Sighting> {
        let (spec, (eye, direction)) = (player.template.interactor.as_ref()?, player.eye()?);
        let query = self.state.sets.query(&|_, _| true);
        let near = query.intersect_aabb_conservative(Aabb::from_half_extents(eye, Vec3::splat(spec.range)));
        let mut near = near.filter_map(|(_, collider)| Some((collider, self.grabbable(store, collider)?))).peekable();
        // Mostly there is none, which spares the ray.
        near.peek()?;
        let met =
            self.cast(eye, direction, spec.range, |collider| !collider.is_sensor() && !self.is_of(collider, player.id));
        let met = met.and_then(|(collider, hit)| {
            Some(Sighting { body: self.grabbable(store, collider)?, point: eye + direction * hit.time_of_impact })
        });
        met.or_else(|| {
            let in_view = near.filter_map(|(collider, body)| {
                let way = collider.translation() - eye;
                let angle = libm::atan2f(way.cross(direction).length(), way.dot(direction)).to_degrees();
                let is_in_cone =
                    way.length() <= spec.range && angle <= spec.view_angle / 2.0 && !self.is_of(collider, player.id);
                (is_in_cone && !self.hides([eye, eye + way], player.id, body.object)).then_some((
                    angle,
                    Label::of(collider).node,
                    Sighting { body, point: eye + way },
                ))
            });
            in_view.min_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1))).map(|(.., sighting)| sighting)
        })
    }

    pub fn is_holding(&self, player: ObjectId) -> bool {
        self.state.grips.contains_key(&player)
    }

    /// The object that a player carries, which is neither in its way nor in its view. One that it drags is both.
    pub(super) fn carried_by(&self, player: ObjectId) -> Option<ObjectId> {
        self.state.grips.get(&player).filter(|grip| grip.drag.is_none()).map(|grip| grip.body.object)
    }

    /// Why a player cannot grab a body, if it cannot.
    fn refusal(&self, player: ObjectRef<'_>, (owner, body): (ObjectRef<'_>, NodeRef)) -> Option<(Reason, String)> {
        let mass = owner.template.node(body.node).keys::<Solid>()?.body?.mass;
        let (name, limit) = (owner.name(), player.template.interactor.as_ref()?.grab_mass);
        if self.is_holding(player.id) {
            Some((Reason::Busy, "it already holds something; `release` that first".to_owned()))
        } else if self.state.is_held(body) || self.state.posed.contains(&body) {
            Some((Reason::Busy, format!("`{name}` is not free")))
        } else {
            let is_dragged = self.state.sets.is_constrained(self.state.parts.get(&body)?.body);
            (mass > limit && !is_dragged)
                .then(|| (Reason::TooHeavy, format!("`{name}` weighs {mass} kg, and the limit is {limit}")))
        }
    }

    /// What `grab` would pick up, or why it would not.
    pub fn grab_target<'a>(
        &self,
        store: &'a ActorStore,
        player: ObjectRef<'_>,
    ) -> Result<(ObjectRef<'a>, Sighting), String> {
        let found = self.aimed_at(store, player).and_then(|seen| Some((store.get(seen.body.object)?, seen)));
        let (owner, seen) = found.ok_or("there is no dynamic body tagged `#Grab` in range and in view")?;
        self.refusal(player, (owner, seen.body)).map_or(Ok((owner, seen)), |(_, message)| Err(message))
    }

    /// Has the prompt for a body in focus say whether it can be grabbed.
    pub fn offer_grab(&self, store: &ActorStore, player: ObjectRef<'_>, view: &mut InteractorView) {
        let refusal =
            store.grab_focus(player).and_then(|(owner, node)| self.refusal(player, (owner, owner.id.node(node))));
        if let Some((choice, (reason, message))) =
            view.focus.as_mut().and_then(|focus| focus.choices.first_mut()).zip(refusal)
        {
            choice.available = false;
            choice.reason = Some(reason);
            choice.message = Some(message);
        }
    }

    pub(super) fn grab(&mut self, player: ObjectRef<'_>, context: &mut SystemContext<'_>) -> Result<(), String> {
        let (owner, seen) = self.grab_target(context.store, player)?;
        self.grip(player, (seen.body, Some(seen.point)), context.store);
        context.emit(EventKind::Grabbed { object: player.name().clone(), other: owner.name().clone() });
        Ok(())
    }

    /// Takes hold of a body at a point of the world, or at its centre of mass.
    pub(super) fn grip(&mut self, player: ObjectRef<'_>, (node, point): (NodeRef, Option<Vec3>), store: &ActorStore) {
        self.drop_cargo(node);
        let (Some(owner), Some(part), Some((eye, _))) =
            (store.get(node.object), self.state.parts.get(&node), player.eye())
        else {
            return;
        };
        let (is_dragged, body) = (self.state.sets.is_constrained(part.body), &mut self.state.sets.bodies[part.body]);
        let point = point.unwrap_or(body.center_of_mass());
        let drag = is_dragged.then(|| (body.position().inverse_transform_point(point), point.distance(eye)));
        body.set_gravity_scale(f32::from(is_dragged), true);
        let (names, rotation) =
            ([player.name().clone(), owner.name().clone()], heading(player).conjugate() * *body.rotation());
        self.state.grips.insert(player.id, Grip { body: node, names, rotation, drag });
    }

    /// Lets go, along the aim if `throws`. Says whether there was anything to let go of.
    pub(super) fn release(&mut self, player: ObjectId, throws: bool, context: &mut SystemContext<'_>) -> bool {
        let Some(Grip { body, names: [object, other], .. }) = self.state.grips.remove(&player) else { return false };
        let thrower = context.store.get(player).filter(|_| throws);
        if let Some(body) = self.body_mut(body) {
            body.set_gravity_scale(1.0, true);
            if let Some(((_, aim), spec)) =
                thrower.and_then(|holder| holder.eye().zip(holder.template.interactor.as_ref()))
            {
                set_velocity(body, aim * spec.throw_speed);
            }
        }
        context.emit_about(Some(player), EventKind::Released { object, other });
        true
    }

    pub(super) fn lose_grips(&mut self, object: ObjectId, context: &mut SystemContext<'_>) {
        while let Some((&player, _)) =
            self.state.grips.iter().find(|(player, grip)| **player == object || grip.body.object == object)
        {
            self.release(player, false, context);
        }
    }

    pub(super) fn steer_held(&mut self, context: &mut SystemContext<'_>) {
        let (seconds, mut lost) = (self.parameters.dt, Vec::new());
        let pull = PULL.min(1.0 / seconds);
        for (player, grip) in self.state.grips.iter().filter_map(|(&id, grip)| Some((context.store.get(id)?, grip))) {
            let Some(((eye, aim), spec)) = player.eye().zip(player.template.interactor.as_ref()) else { continue };
            let body = &mut self.state.sets.bodies[self.state.parts[&grip.body].body];
            let (point, distance) = match grip.drag {
                Some((point, distance)) => (*body.position() * point, distance),
                None => (body.center_of_mass(), spec.hold_distance),
            };
            if point.distance(eye) > spec.range.max(distance) + SLACK || !body.is_dynamic() || !body.is_enabled() {
                lost.push(player.id);
                continue;
            }
            let velocity = ((eye + aim * distance - point) * pull).clamp_length_max(MAX_HOLD_SPEED);
            if grip.drag.is_some() {
                drag(body, point, velocity, spec.grab_mass * STRENGTH * seconds);
                continue;
            }
            set_velocity(body, velocity);
            let turn = heading(player) * grip.rotation * body.rotation().conjugate();
            let spin = (turn * turn.w.signum()).normalize().to_scaled_axis() * pull;
            body.set_angvel(if self.is_planar { Vec3::ZERO } else { spin }, true);
        }
        for player in lost {
            self.release(player, false, context);
        }
    }
}
