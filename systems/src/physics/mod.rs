//! The physics actor, on rapier: bodies, colliders, characters, and what groups and players do to them.

mod blocking;
mod carry;
mod character;
mod commands;
mod follow;
mod grab;
mod hosted;
mod parts;
mod planar;
mod portable;
mod probe;
mod rays;
mod shapes;
mod standing;
mod state;
mod touches;

use std::collections::{BTreeMap, BTreeSet};

use cuework_actors::protocol::{BodyView, CharacterView, EventKind, ObjectView};
use cuework_actors::runtime::{ActorStore, NodeRef, Notice, ObjectId, ObjectRef, SystemContext};
use cuework_config::{Name, NodeIndex, Scene};
use glam::{Quat, Vec3};
use rapier3d::prelude::{CCDSolver, IntegrationParameters, PhysicsPipeline, RigidBody, RigidBodyHandle};

pub(crate) use follow::Motion;
pub(crate) use grab::MAX_GRAB_MASS;
pub(crate) use portable::Portable;
pub(crate) use shapes::triangles;
pub(crate) use state::State;

use crate::Ongoing;
use crate::heading::printed;
use state::{Label, Role};

pub(crate) struct Physics {
    pub state: State,
    gravity: Vec3,
    is_planar: bool,
    /// Scratch, for that.
    depths: Vec<(RigidBodyHandle, f32)>,
    parameters: IntegrationParameters,
    pipeline: PhysicsPipeline,
    ccd: CCDSolver,
    collisions: touches::Collector,
    /// The nodes whose colliders were swept along in this step.
    movers: BTreeSet<NodeRef>,
    /// The dynamic bodies whose nodes are not where they are, because what is above those nodes moved.
    displaced: Vec<NodeRef>,
    /// The root motion of characters in this step, as velocities.
    strides: BTreeMap<ObjectId, Vec3>,
    /// Where `move_to` has sent objects in this step, and those of them that go too far to be swept.
    orders: BTreeMap<ObjectId, (Vec3, Option<Quat>)>,
    leapers: Vec<ObjectId>,
}

impl Physics {
    pub fn is_needed(scene: &Scene) -> bool {
        scene.templates.iter().any(|template| template.node_indices().any(|node| template.is_physical(node)))
    }

    pub fn new(scene: &Scene, state: State) -> Self {
        let gravity = Vec3::from(scene.physics.gravity);
        Self {
            state,
            gravity: if scene.physics.planar { gravity.with_z(0.0) } else { gravity },
            is_planar: scene.physics.planar,
            depths: Vec::new(),
            parameters: IntegrationParameters { dt: scene.rate.step_seconds(), ..IntegrationParameters::default() },
            pipeline: PhysicsPipeline::new(),
            ccd: CCDSolver::new(),
            collisions: touches::Collector::default(),
            movers: BTreeSet::new(),
            displaced: Vec::new(),
            strides: BTreeMap::new(),
            orders: BTreeMap::new(),
            leapers: Vec::new(),
        }
    }

    pub fn notice(&mut self, notice: Notice, context: &mut SystemContext<'_>) {
        let store = context.store;
        match notice {
            Notice::Arrived(id) => self.add(store, store.get(id).as_slice()),
            Notice::Departed(id) => self.remove(id, context),
            Notice::Teleported(id) => {
                self.orders.remove(&id);
                self.teleport(store, id);
            }
            Notice::Posed(node) => self.begin_posing(node),
            Notice::Push { node, impulse, point } => {
                if let Some((body, world)) =
                    self.body_mut(node).zip(store.get(node.object).map(|owner| owner.world(node.node)))
                {
                    push(body, world.rotation * impulse, point.map(|point| world.point(point)));
                }
            }
            Notice::Rattle { node, velocity } => {
                if let Some(body) = self.body_mut(node) {
                    push(body, *body.rotation() * velocity * body.mass(), None);
                }
            }
            Notice::Carry { object, key, nodes, height } => self.load(store, (object, key), &nodes, height),
            Notice::Unload { object, key } => self.unload(object, &key),
            _ => {}
        }
    }

    /// The dynamic body that a node is, or is a collider of.
    fn body_mut(&mut self, node: NodeRef) -> Option<&mut RigidBody> {
        let part = self.state.parts.get(&node).filter(|part| part.role != Role::Scenery)?;
        self.state.sets.bodies.get_mut(part.body)
    }

    /// Runs rapier, and puts the nodes of dynamic bodies where those went.
    pub fn step_bodies(&mut self, context: &mut SystemContext<'_>) {
        self.move_cargo(context.store);
        self.steer_held(context);
        if self.is_planar {
            planar::hold(&mut self.state.sets.bodies, &mut self.depths);
        }
        self.state.sets.step(&mut self.pipeline, &mut self.ccd, (self.gravity, &self.parameters), &self.collisions);
        planar::restore(&mut self.state.sets.bodies, &mut self.depths);
        let State { sets, posed, .. } = &self.state;
        for body in sets.islands.active_bodies().filter_map(|handle| sets.bodies.get(handle)) {
            let node = Label::from_bits(body.user_data).node;
            if let Some(owner) = context
                .store
                .get(node.object)
                .filter(|owner| owner.template.is_dynamic(node.node) && !posed.contains(&node))
            {
                context.place(owner, node.node, body.translation(), *body.rotation());
            }
        }
    }

    /// Puts back the nodes that were dragged away from their bodies, and says whether there were any.
    pub fn place_displaced(&mut self, context: &mut SystemContext<'_>) -> bool {
        let had_any = !self.displaced.is_empty();
        for node in self.displaced.drain(..) {
            if let Some((owner, part)) = context.store.get(node.object).zip(self.state.parts.get(&node)) {
                let body = &self.state.sets.bodies[part.body];
                context.place(owner, node.node, body.translation(), *body.rotation());
            }
        }
        had_any
    }

    /// Gives back to physics what runs have finished with, and reports who began or ceased to touch.
    pub fn end_step(&mut self, context: &mut SystemContext<'_>) {
        self.end_posing(context.store);
        self.release_cargo();
        self.measure_hosted(context.store);
        self.state.touches.hear(&mut self.collisions, &self.state.sets.colliders, context.store);
        self.state.touches.report(context);
        self.movers.clear();
        self.strides.clear();
    }

    pub fn describe(&self, store: &ActorStore, owner: ObjectRef<'_>, view: &mut ObjectView) {
        let State { parts, sets, walkers, cargo, grips, .. } = &self.state;
        let name = |node: NodeRef| store.get(node.object).map(|other| other.name().clone());
        let has_body = owner.template.node(NodeIndex::ROOT).solid.as_ref().is_some_and(|solid| solid.body.is_some());
        view.body = parts.get(&owner.id.root()).filter(|_| has_body).map(|part| &sets.bodies[part.body]).map(|body| {
            BodyView::new(
                printed(body.linvel()),
                printed(body.angvel().map(f32::to_degrees)),
                body.is_sleeping() || body.is_fixed(),
            )
        });
        view.character =
            walkers.get(&owner.id).map(|walker| CharacterView::new(walker.ground.is_some(), printed(walker.velocity)));
        let footing = self.state.hosted.get(&owner.id);
        (view.ground_delta, view.ground_turn) =
            footing.map(|footing| (printed(footing.delta), footing.turn + 0.0)).unzip();
        for (&body, load) in cargo.iter().filter(|(_, load)| load.run.0 == owner.id) {
            if let Some((group, name)) =
                view.groups.get_mut(&load.run.1).zip(name(body)).filter(|(group, name)| !group.carried.contains(name))
            {
                group.carried.push(name);
            }
        }
        view.interactor
            .iter_mut()
            .for_each(|interactor| interactor.held = grips.get(&owner.id).copied().and_then(name));
    }

    pub fn ongoing(&self) -> impl Iterator<Item = Ongoing> {
        let grip = |[holder, held]: &[Name; 2]| {
            [true, false].map(|is_start| EventKind::grip(is_start, holder.clone(), held.clone()))
        };
        self.state.touches.ongoing().chain(self.state.grip_names.values().map(grip))
    }

    /// Whether every body sleeps and every character stands still.
    pub fn is_settled(&self) -> bool {
        self.is_settled_but_for(|_| false)
    }

    /// The same, leaving out some characters.
    pub fn is_settled_but_for(&self, is_left_out: impl Fn(ObjectId) -> bool) -> bool {
        let State { sets, walkers, grips, .. } = &self.state;
        let is_loose = |body: &RigidBody| {
            body.is_dynamic() && !grips.values().any(|&held| held == Label::from_bits(body.user_data).node)
        };
        walkers.iter().all(|(&id, walker)| walker.velocity == Vec3::ZERO || is_left_out(id))
            && !sets.islands.active_bodies().filter_map(|handle| sets.bodies.get(handle)).any(is_loose)
    }
}

/// Applies an impulse at a point of the world, or at the centre of mass.
fn push(body: &mut RigidBody, impulse: Vec3, point: Option<Vec3>) {
    match point {
        Some(point) => body.apply_impulse_at_point(impulse, point, true),
        None => body.apply_impulse(impulse, true),
    }
}

impl Physics {
    pub fn facts(&self) -> serde_json::Value {
        let (bodies, colliders) = (&self.state.sets.bodies, self.state.sets.colliders.len());
        let awake = bodies.iter().filter(|(_, body)| body.is_dynamic() && !body.is_sleeping()).count();
        serde_json::json!({ "bodies": bodies.len(), "awake": awake, "colliders": colliders })
    }
}
