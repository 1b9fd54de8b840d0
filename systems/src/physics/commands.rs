//! What physics can be told.

use cuework_actors::protocol::EventKind;
use cuework_actors::runtime::{ObjectRef, SystemContext};
use cuework_config::command::Hit;
use cuework_config::limits::MAX_SPEED;
use cuework_config::model::HitType;
use cuework_config::{Command, NodeIndex};
use glam::Vec3;
use rapier3d::prelude::*;

use super::state::Label;
use super::{Physics, push};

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
    push(&mut trial, impulse, point);
    check_speed(trial.linvel()).and(check_speed(trial.velocity_at_point(point.unwrap_or(trial.center_of_mass()))))?;
    push(body, impulse, point);
    Ok(())
}

impl Physics {
    pub fn takes(command: &Command) -> bool {
        use Command::{ApplyImpulse, Grab, Hit, MoveTo, Release, SetVelocity, Throw};
        matches!(command, SetVelocity(_) | ApplyImpulse(_) | MoveTo(_) | Hit(_) | Grab(_) | Release(_) | Throw(_))
    }

    /// There is no `physics` in a scene where nothing collides.
    pub fn command(physics: Option<&mut Self>, command: &Command, context: &mut SystemContext<'_>) -> Outcome {
        let owner = context.store.require(command.object().ok_or("this command names no object")?)?;
        let immovable = || format!("`{}` cannot be moved; give it a dynamic `body` or a `character`", owner.name());
        match (command, physics) {
            (Command::Hit(hit), physics) => Self::hit(physics, hit, owner, context),
            (Command::MoveTo(order), Some(physics)) if owner.template.is_hosted() => physics.move_to(order, owner),
            (Command::MoveTo(_), _) => Err(format!(
                "`{}` is not the host's; give its `body` or `character` `owner = \"host\"`, or use `teleport`",
                owner.name()
            )),
            (Command::SetVelocity(_) | Command::ApplyImpulse(_), _) if owner.template.is_hosted() => {
                Err(format!("`{}` is the host's; use `move_to`", owner.name()))
            }
            (Command::SetVelocity(set), Some(physics)) => {
                physics.set_velocity(owner, set.velocity.into()).ok_or_else(immovable)?
            }
            (Command::ApplyImpulse(apply), Some(physics)) => {
                physics.apply_impulse(owner, apply.impulse.into(), apply.point.map(Vec3::from)).ok_or_else(immovable)?
            }
            (Command::SetVelocity(_) | Command::ApplyImpulse(_), None) => Err(immovable()),
            _ if owner.eye().is_none() => {
                Err(format!("`{}` has no interactor; give it `interactor = {{}}`", owner.name()))
            }
            (Command::Grab(_), physics) => physics.ok_or("this scene has no bodies")?.grab(owner, context),
            (_, physics) => match physics
                .is_some_and(|physics| physics.release(owner.id, matches!(command, Command::Throw(_)), context))
            {
                true => Ok(()),
                false => Err(format!("`{}` holds nothing; `grab` first", owner.name())),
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
        match self.state.walkers.get_mut(&owner.id).zip(owner.template.character.as_ref()) {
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
        match owner.template.hit_type {
            HitType::Root => Ok((NodeIndex::ROOT, position)),
            HitType::Raycast => {
                let ray = position.zip(hit.direction.and_then(|direction| Vec3::from(direction).try_normalize()));
                let (origin, direction) =
                    ray.ok_or("this object is hit by a ray, so the hit needs a `position` and a `direction`")?;
                let is_own = |collider: &Collider| !collider.is_sensor() && Label::of(collider).node.object == owner.id;
                let (collider, found) =
                    self.cast(origin, direction, owner.template.hit_ray_length, is_own).ok_or("the ray misses it")?;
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
    fn hit(physics: Option<&mut Self>, hit: &Hit, owner: ObjectRef<'_>, context: &mut SystemContext<'_>) -> Outcome {
        let (strength, mut node) = (hit.strength.unwrap_or(1.0), NodeIndex::ROOT);
        if let Some(physics) = physics {
            let (impulse, point);
            (impulse, (node, point)) =
                (Vec3::from(hit.direction.unwrap_or_default()) * strength as f32, physics.struck(hit, owner)?);
            physics.body_mut(owner.id.node(node)).map_or(Ok(()), |body| checked_push(body, impulse, point))?;
        }
        context.emit(EventKind::hit(owner.name().clone(), owner.template.node_name(node).clone(), strength));
        Ok(())
    }
}
