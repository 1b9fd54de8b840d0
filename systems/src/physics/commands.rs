//! What physics can be told.

use cuework_actors::store::ObjectRef;
use cuework_config::NodeIndex;
use cuework_config::limits::MAX_SPEED;
use glam::Vec3;
use rapier3d::prelude::*;

use super::keys::{HitRule, HitType};
use super::protocol::{Hit, PhysicsCommand};
use super::state::Label;
use super::{Character, Physics, is_hosted, push};
use crate::protocol::EventKind;
use crate::system::SystemContext;

type Outcome = Result<(), String>;

fn check_speed(velocity: Vec3) -> Outcome {
    if velocity.length() <= MAX_SPEED {
        Ok(())
    } else {
        Err(format!("that would be {:e} m/s, and the limit is {MAX_SPEED}", velocity.length()))
    }
}

/// Sets the velocity along the axes that the body may move in.
pub(super) fn set_velocity(body: &mut RigidBody, velocity: Vec3) {
    let is_planar = body.locked_axes() == super::planar::LOCKS;
    body.set_linvel(if is_planar { velocity.with_z(0.0) } else { velocity }, true);
}

/// Applies an impulse, unless it would give the body or the point that it acts on an absurd speed.
fn checked_push(body: &mut RigidBody, impulse: Vec3, point: Option<Vec3>) -> Outcome {
    let mut trial = body.clone();
    trial.apply_impulse_at_point(impulse, point.unwrap_or(body.center_of_mass()), false);
    check_speed(trial.linvel()).and(check_speed(trial.velocity_at_point(point.unwrap_or(trial.center_of_mass()))))?;
    push(body, impulse, point);
    Ok(())
}

impl Physics {
    pub(super) fn carry_out(&mut self, command: &PhysicsCommand, context: &mut SystemContext<'_>) -> Outcome {
        use PhysicsCommand::{ApplyImpulse, Grab, Hit, MoveTo, Release, SetMotor, SetVelocity, Throw};
        let owner = context.store.require(command.object().expect("every command for physics names an object"))?;
        let (name, is_hosted) = (owner.name(), is_hosted(owner.template));
        let immovable = || format!("`{name}` cannot be moved; give it a dynamic `body` or a `character`");
        match command {
            Hit(hit) => self.hit(hit, owner, context),
            SetMotor(set) => self.set_motor(set, owner),
            MoveTo(order) if is_hosted => self.move_to(order, owner),
            MoveTo(_) => Err(format!(
                "`{name}` is not the host's; give its `body` or `character` `owner = \"host\"`, or use `teleport`"
            )),
            SetVelocity(_) | ApplyImpulse(_) if is_hosted => Err(format!("`{name}` is the host's; use `move_to`")),
            SetVelocity(_) | ApplyImpulse(_) if owner.mount().is_some() => {
                Err(format!("`{name}` is attached; `detach` it first"))
            }
            SetVelocity(set) => self.set_velocity(owner, set.velocity.into()).ok_or_else(immovable)?,
            ApplyImpulse(apply) => {
                self.apply_impulse(owner, apply.impulse.into(), apply.point.map(Vec3::from)).ok_or_else(immovable)?
            }
            Grab(_) | Release(_) | Throw(_) if owner.eye().is_none() => {
                Err(format!("`{name}` has no interactor; give it `interactor = {{}}`"))
            }
            Grab(_) if !self.has_colliders => Err("this scene has no bodies".to_owned()),
            Grab(_) => self.grab(owner, context),
            Release(_) | Throw(_) => match self.release(owner.id, matches!(command, Throw(_)), context) {
                true => Ok(()),
                false => Err(format!("`{name}` holds nothing; `grab` first")),
            },
        }
    }

    /// Nothing if the object has neither a character nor a dynamic body.
    fn set_velocity(&mut self, owner: ObjectRef<'_>, velocity: Vec3) -> Option<Outcome> {
        if let Some(walker) = self.state.walkers.get_mut(&owner.id) {
            let rise = if velocity.y > 0.0 { velocity.y } else { walker.rise };
            return Some(check_speed(velocity).map(|()| (walker.walk, walker.rise) = (velocity.with_y(0.0), rise)));
        }
        self.body_mut(owner.id.root()).map(|body| check_speed(velocity).map(|()| set_velocity(body, velocity)))
    }

    fn apply_impulse(&mut self, owner: ObjectRef<'_>, impulse: Vec3, point: Option<Vec3>) -> Option<Outcome> {
        match self.state.walkers.get_mut(&owner.id).zip(owner.template.keys::<Character>()) {
            Some((walker, spec)) => {
                let velocity = walker.walk.with_y(walker.rise) + impulse / spec.mass;
                Some(check_speed(velocity).map(|()| (walker.walk, walker.rise) = (velocity.with_y(0.0), velocity.y)))
            }
            None => self.body_mut(owner.id.root()).map(|body| checked_push(body, impulse, point)),
        }
    }

    /// The node that a hit lands on, and where.
    fn struck(&self, hit: &Hit, owner: ObjectRef<'_>) -> Result<(NodeIndex, Option<Vec3>), String> {
        let position = hit.position.map(Vec3::from);
        let rule = owner.template.keys::<HitRule>().copied().unwrap_or_default();
        match rule.kind {
            HitType::Root => Ok((NodeIndex::ROOT, position)),
            HitType::Raycast => {
                let ray = position.zip(hit.direction.and_then(|direction| Vec3::from(direction).try_normalize()));
                let (origin, direction) =
                    ray.ok_or("this object is hit by a ray, so the hit needs a `position` and a `direction`")?;
                let is_own = |collider: &Collider| !collider.is_sensor() && Label::of(collider).node.object == owner.id;
                let (collider, found) =
                    self.cast(origin, direction, rule.ray_length, is_own).ok_or("the ray misses it")?;
                Ok((Label::of(collider).node.node, Some(origin + direction * found.time_of_impact)))
            }
            HitType::Closest => {
                let from = position.unwrap_or(owner.world(NodeIndex::ROOT).position);
                let parts = owner
                    .template
                    .node_indices()
                    .filter_map(|node| Some((node, self.state.parts.get(&owner.id.node(node))?)));
                let rank = |(node, part): (NodeIndex, &super::state::Part)| {
                    let collider = Some(&self.state.sets.colliders[part.collider?])
                        .filter(|collider| collider.is_enabled() && !collider.is_sensor())?;
                    Some((
                        part.role == super::Role::Scenery,
                        collider.shape().distance_to_point(collider.position(), from, true),
                        node,
                    ))
                };
                let nearest = parts.filter_map(rank).min_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)));
                Ok((nearest.map_or(NodeIndex::ROOT, |(.., node)| node), position))
            }
        }
    }

    /// What cannot move is hit all the same.
    fn hit(&mut self, hit: &Hit, owner: ObjectRef<'_>, context: &mut SystemContext<'_>) -> Outcome {
        let strength = hit.strength.unwrap_or(1.0);
        let (node, point) = if self.has_colliders { self.struck(hit, owner)? } else { (NodeIndex::ROOT, None) };
        let impulse = Vec3::from(hit.direction.unwrap_or_default()) * strength as f32;
        self.body_mut(owner.id.node(node)).map_or(Ok(()), |body| checked_push(body, impulse, point))?;
        context.emit(EventKind::Hit {
            object: owner.name().clone(),
            node: owner.template.node_name(node).clone(),
            strength,
        });
        Ok(())
    }
}
