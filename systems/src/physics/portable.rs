//! Physics by name. Poses are the nodes', and contacts are found again.

use cuework_actors::store::ActorStore;
use glam::{Quat, Vec3};
use serde::{Deserialize, Serialize};

use super::state::{Role, State};
use super::touches::Contact;
use super::{Physics, commands, constraints};
use crate::state::{Names, NodeName, find_node, find_object};

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Portable {
    bodies: Vec<Body>,
    characters: Vec<Character>,
    /// Two objects, and whether by a trigger.
    touching: Vec<([String; 2], bool)>,
    /// An object that the host moves, with its `ground_delta` and `ground_turn`.
    hosted: Vec<(String, [f32; 3], f32)>,
    /// For each of `touching`, the impulse, point and normal with which it began.
    contacts: Vec<(f32, [f32; 3], [f32; 3])>,
    constraints: Vec<constraints::portable::Saved>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
struct Body {
    node: NodeName,
    velocity: [f32; 3],
    /// Radians a second.
    spin: [f32; 3],
    /// The carrying node, and the object and key of the run.
    carried_by: Option<(NodeName, String, String)>,
    held_by: Option<String>,
    #[serde(default)]
    grip: Option<Grip>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
struct Grip {
    /// Less the holder's heading.
    rotation: Quat,
    /// If it is dragged: the point that is held, and that one's distance from the eye.
    drag: Option<(Vec3, f32)>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
struct Character {
    object: String,
    /// The horizontal velocity that it keeps, and its upward speed.
    velocity: [f32; 3],
    /// How fast it went in the last step.
    measured: [f32; 3],
    crushed_by: Option<String>,
    /// The velocity that it keeps from the ground that it left.
    #[serde(default)]
    drift: [f32; 3],
    /// Whether it is told to crouch, and whether it does.
    #[serde(default)]
    crouch: [bool; 2],
}

impl Portable {
    pub(super) fn new(state: &State, names: Names<'_>) -> Self {
        let bodies = state.parts.iter().filter(|(_, part)| part.role == Role::Dynamic).filter_map(|(node, part)| {
            let body = &state.sets.bodies[part.body];
            let (load, grip) = (state.cargo.get(node), state.grips.iter().find(|(_, grip)| grip.body == *node));
            Some(Body {
                node: names.node(*node)?,
                velocity: body.linvel().into(),
                spin: body.angvel().into(),
                carried_by: load.and_then(|load| {
                    Some((names.node(load.carrier)?, names.object(load.run.0)?, load.run.1.to_string()))
                }),
                held_by: grip.and_then(|(&player, _)| names.object(player)),
                grip: grip.map(|(_, grip)| Grip { rotation: grip.rotation, drag: grip.drag }),
            })
        });
        let characters = state.walkers.iter().filter_map(|(&id, walker)| {
            let crushed_by = walker.crushed_by.and_then(|crusher| names.object(crusher));
            let (velocity, measured) = (walker.walk.with_y(walker.rise).into(), walker.velocity.into());
            let (drift, crouch) = (walker.drift.into(), [walker.wants_to_crouch, walker.is_crouching]);
            Some(Character { object: names.object(id)?, velocity, measured, crushed_by, drift, crouch })
        });
        let touching = state
            .touches
            .pairs
            .values()
            .map(|touch| (touch.names.each_ref().map(ToString::to_string), touch.contact.is_trigger));
        let contacts = state.touches.pairs.values().map(|touch| touch.contact);
        let hosted = state
            .hosted
            .iter()
            .filter_map(|(&id, footing)| Some((names.object(id)?, footing.delta.into(), footing.turn)));
        Self {
            bodies: bodies.collect(),
            hosted: hosted.collect(),
            characters: characters.collect(),
            touching: touching.collect(),
            contacts: contacts.map(|contact| (contact.impulse, contact.point.into(), contact.normal.into())).collect(),
            constraints: state.constraints.save(names),
        }
    }

    /// Physics for the objects on `store`, given whatever of this still has a place.
    pub(super) fn open(&self, store: &ActorStore, lose: &mut dyn FnMut(&str, String)) -> Physics {
        let mut physics = Physics::new(store.scene(), State::default());
        let objects: Vec<_> = store.objects().collect();
        physics.add(store, &objects);
        self.constraints.iter().for_each(|saved| saved.restore(&mut physics, store, lose));
        physics.join_waiting(store);
        for owner in objects {
            let posed = owner
                .template
                .node_indices()
                .filter(|&node| owner.template.is_loose(node) && store.is_posed(owner, node));
            posed.for_each(|node| physics.begin_posing(owner.id.node(node)));
        }
        self.bodies.iter().for_each(|body| body.restore(&mut physics, store));
        for saved in &self.characters {
            if let Some(walker) = find_object(store, &saved.object).and_then(|id| physics.state.walkers.get_mut(&id)) {
                (walker.walk, walker.rise) = (Vec3::from(saved.velocity).with_y(0.0), saved.velocity[1]);
                walker.velocity = saved.measured.into();
                walker.drift = saved.drift.into();
                [walker.wants_to_crouch, walker.is_crouching] = saved.crouch;
                walker.crushed_by = saved.crushed_by.as_ref().and_then(|name| find_object(store, name));
            }
            if let Some(owner) = store.named(&saved.object.as_str().into()) {
                physics.fit_capsule(owner);
                // One that has just jumped may still be within its skin of the ground.
                if let Some(walker) = physics.state.walkers.get_mut(&owner.id).filter(|_| saved.measured[1] > 0.0) {
                    walker.ground = None;
                }
            }
        }
        for (name, delta, turn) in &self.hosted {
            let footing = find_object(store, name).and_then(|id| physics.state.hosted.get_mut(&id));
            if let Some(footing) = footing {
                (footing.delta, footing.turn) = ((*delta).into(), *turn);
            }
        }
        for (index, (names, is_trigger)) in self.touching.iter().enumerate() {
            if let [Some(a), Some(b)] = names.each_ref().map(|name| find_object(store, name)) {
                let (impulse, point, normal) = self.contacts.get(index).copied().unwrap_or_default();
                let contact = Contact { is_trigger: *is_trigger, impulse, point: point.into(), normal: normal.into() };
                physics.state.touches.assume([a, b], contact, store);
            }
        }
        physics
    }
}

impl Body {
    fn restore(&self, physics: &mut Physics, store: &ActorStore) {
        let node = find_node(store, &self.node)
            .filter(|node| physics.state.parts.get(node).is_some_and(|part| part.role == Role::Dynamic));
        let Some((node, body)) = node.and_then(|node| Some((node, physics.body_mut(node)?))) else { return };
        commands::set_velocity(body, self.velocity.into());
        body.set_angvel(self.spin.into(), true);
        if let Some((carrier, object, key)) = &self.carried_by
            && let Some((carrier, owner)) = find_node(store, carrier).zip(store.named(&object.as_str().into()))
            && owner.is_carrying(&key.as_str().into())
        {
            physics.attach(store, node, carrier, (owner.id, key.as_str().into()));
        }
        let holder = self
            .held_by
            .as_ref()
            .and_then(|name| store.named(&name.as_str().into()))
            .filter(|holder| holder.eye().is_some());
        if let Some(holder) = holder {
            physics.grip(holder, (node, None), store);
            if let Some((grip, saved)) = physics.state.grips.get_mut(&holder.id).zip(self.grip) {
                grip.rotation = saved.rotation;
                grip.drag = grip.drag.and(saved.drag).or(grip.drag);
            }
        }
    }
}
