//! The physics actor, on rapier: bodies, colliders, characters, and what groups and players do to them.

mod blocking;
mod carry;
mod character;
mod commands;
mod constraints;
mod contacts;
mod convex;
mod encounters;
mod extremes;
mod filter;
mod follow;
mod footholds;
mod grab;
mod hosted;
mod hulls;
mod inertia;
mod joint_set;
mod keys;
mod overlaps;
mod parts;
mod planar;
mod portable;
mod probe;
pub(crate) mod protocol;
mod rays;
pub(crate) mod replies;
mod resize;
mod seams;
mod shapes;
mod solids;
mod standing;
mod state;
mod step;
mod stride;
mod sweep;
#[cfg(test)]
mod tests;
mod touches;
mod tracks;
mod worn;

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use cuework_actors::protocol::{BodyMail, NodeRef, ObjectId, printed};
use cuework_actors::store::ActorStore;
use cuework_config::limits::MAX_SPEED;
use cuework_config::{Name, NodeIndex, Scene};
use glam::{Quat, Vec3};
use rapier3d::prelude::{IntegrationParameters, PhysicsPipeline, RigidBody, RigidBodyHandle};

use crate::Ongoing;
use crate::navigation::Navigation;
use crate::protocol::{EventKind, ObjectView};
use crate::state::Names;
use crate::system::{KeyCompiler, Notice, Object, Phase, SceneRef, Step, System, SystemContext, World};
use extremes::{report_if_far, restrain};
use follow::Motion;
use portable::Portable;
use protocol::PhysicsCommand;
use replies::{BodyView, CharacterView};
use state::{Label, Role, State};

pub(crate) use constraints::{Constraint, ConstraintKind, declared as constraints_of};
pub(crate) use footholds::{Figure, Foothold, Obstacle, Surroundings};
pub(crate) use keys::Character;
pub(crate) use rays::Occluder;
pub use solids::collider_bounds;
pub(crate) use solids::{Form, Solid, is_hosted};

/// What actors and other systems can have physics do with an object.
#[derive(Debug)]
pub(crate) enum PhysicsMail {
    /// From a run.
    Body(BodyMail),
    /// The object's character is to keep this horizontal velocity.
    Walk(Vec3),
    /// The object's character is to jump at this speed, if it stands on something.
    Jump(f32),
    /// The object's character is to crouch, or to stand up when it has room.
    Crouch(bool),
    /// The object's character is to walk this much farther in this step.
    Stride(Vec3),
    /// The object's character is to stop walking, and to be where its Root has been put in this step.
    Suspend,
}

pub(crate) struct Physics {
    state: State,
    /// False in a scene where nothing collides. It is started there only to answer a command.
    has_colliders: bool,
    /// Whether IK or springs can move a collider, after all else has moved.
    follows_joints: bool,
    gravity: Vec3,
    is_planar: bool,
    /// Scratch for where each body of a planar world is along Z, while rapier steps.
    depths: Vec<(RigidBodyHandle, f32)>,
    parameters: IntegrationParameters,
    pipeline: PhysicsPipeline,
    seams: seams::Seams,
    sweeps: sweep::Sweeps,
    /// Whether absurd forces or sizes have overflowed the solver in this step.
    has_overflowed: bool,
    /// Scratch for the velocities of the bodies of each constraint that can break, while rapier steps.
    velocities: Vec<((ObjectId, u32), [Vec3; 2])>,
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
    /// The characters that a heavy body has already moved in this step.
    knocked: Vec<ObjectId>,
    /// The characters that another system has put somewhere in this step.
    suspended: Vec<ObjectId>,
}

impl Physics {
    fn new(scene: &Scene, mut state: State) -> Self {
        state.sets.narrow_phase.set_query_dispatcher(contacts::Contacts::default());
        let settings = scene.level_settings.get::<keys::PhysicsSettings>().cloned().unwrap_or_default();
        let gravity = Vec3::from(settings.gravity);
        Self {
            state,
            has_colliders: Self::is_needed(SceneRef(scene)),
            follows_joints: scene
                .templates
                .iter()
                .filter_map(|template| template.animator.as_ref())
                .any(|def| def.has_finish()),
            gravity: if settings.planar { gravity.with_z(0.0) } else { gravity },
            is_planar: settings.planar,
            depths: Vec::new(),
            parameters: IntegrationParameters {
                dt: scene.rate.step_seconds(),
                // The sweep does this.
                max_ccd_substeps: 0,
                ..IntegrationParameters::default()
            },
            pipeline: PhysicsPipeline::new(),
            seams: seams::Seams::default(),
            sweeps: sweep::Sweeps::default(),
            has_overflowed: false,
            velocities: Vec::new(),
            collisions: touches::Collector::default(),
            movers: BTreeSet::new(),
            displaced: Vec::new(),
            strides: BTreeMap::new(),
            orders: BTreeMap::new(),
            leapers: Vec::new(),
            knocked: Vec::new(),
            suspended: Vec::new(),
        }
    }

    fn hear_run(&mut self, object: ObjectId, mail: BodyMail, store: &ActorStore) {
        match mail {
            BodyMail::Posed(node) => self.begin_posing(object.node(node)),
            BodyMail::Push { node, impulse, point } => {
                if let Some((body, owner)) = self.body_mut(object.node(node)).zip(store.get(object)) {
                    let world = owner.world(node);
                    push(body, world.rotation * impulse, point.map(|point| world.point(point)));
                }
            }
            BodyMail::Rattle { node, velocity } => {
                if let Some(body) = self.body_mut(object.node(node)) {
                    push(body, *body.rotation() * velocity * body.mass(), None);
                }
            }
            BodyMail::Carry { key, nodes, height } => self.load(store, (object, key), &nodes, height),
            BodyMail::Unload { key } => self.unload(object, &key),
        }
    }

    /// The dynamic body that a node is, or is a collider of.
    fn body_mut(&mut self, node: NodeRef) -> Option<&mut RigidBody> {
        let part = self.state.parts.get(&node).filter(|part| part.role != Role::Scenery)?;
        self.state.sets.bodies.get_mut(part.body)
    }

    /// Whether every body sleeps and every character stands still.
    pub fn is_at_rest(&self) -> bool {
        self.is_at_rest_but_for(|_| false)
    }

    /// Whether all is at rest, leaving out some characters.
    fn is_at_rest_but_for(&self, is_left_out: impl Fn(ObjectId) -> bool) -> bool {
        let State { sets, walkers, .. } = &self.state;
        let is_loose =
            |body: &RigidBody| body.is_dynamic() && !self.state.is_held(Label::from_bits(body.user_data).node);
        walkers.iter().all(|(&id, walker)| walker.velocity == Vec3::ZERO || is_left_out(id))
            && !sets.islands.active_bodies().filter_map(|handle| sets.bodies.get(handle)).any(is_loose)
    }
}

impl System for Physics {
    const NAME: &'static str = "physics";
    const CAN_VETO: bool = false;
    const TRAVELS: bool = false;

    type Settings = ();
    type Keys = ();
    type Command = PhysicsCommand;
    type Mail = PhysicsMail;
    type Event = EventKind;
    type State = State;
    type Saved = Portable;

    fn key_compiler() -> Box<dyn KeyCompiler> {
        Box::new(keys::PhysicsKeys)
    }

    fn is_needed(SceneRef(scene): SceneRef<'_>) -> bool {
        scene.templates.iter().any(|template| template.node_indices().any(|node| template.is_physical(node)))
    }

    fn open(saved: Portable, world: World<'_>, lose: &mut dyn FnMut(&str, String)) -> Self {
        saved.open(world.store, lose)
    }

    fn save(state: &State, names: Names<'_>) -> Portable {
        Portable::new(state, names)
    }

    fn state(&self) -> Cow<'_, State> {
        Cow::Borrowed(&self.state)
    }

    fn restore(state: State, world: World<'_>) -> Self {
        Self::new(world.store.scene(), state)
    }

    fn digest(&self) -> u64 {
        if self.has_colliders { self.state.digest() } else { 0 }
    }

    fn command(&mut self, command: PhysicsCommand, context: &mut SystemContext<'_>) -> Result<(), String> {
        self.carry_out(&command, context)
    }

    fn mail(&mut self, object: ObjectId, mail: PhysicsMail, context: &mut SystemContext<'_>) {
        match (mail, self.state.walkers.get_mut(&object)) {
            (PhysicsMail::Body(mail), _) => self.hear_run(object, mail, context.store),
            (PhysicsMail::Walk(velocity), Some(walker)) => walker.walk = velocity.with_y(0.0),
            (PhysicsMail::Jump(speed), Some(walker)) if walker.ground.is_some() || walker.is_wedged => {
                walker.rise = speed
            }
            (PhysicsMail::Crouch(is_down), Some(walker)) => walker.wants_to_crouch = is_down,
            (PhysicsMail::Stride(shift), Some(_)) => {
                self.strides.insert(object, (shift.with_y(0.0) / self.parameters.dt).clamp_length_max(MAX_SPEED));
            }
            (PhysicsMail::Suspend, Some(walker)) => {
                walker.walk = Vec3::ZERO;
                self.suspended.push(object);
            }
            (
                PhysicsMail::Walk(_)
                | PhysicsMail::Jump(_)
                | PhysicsMail::Crouch(_)
                | PhysicsMail::Stride(_)
                | PhysicsMail::Suspend,
                _,
            ) => {}
        }
    }

    fn notice(&mut self, notice: Notice<'_>, context: &mut SystemContext<'_>) {
        match notice {
            Notice::Spawned(Object(owner)) => {
                self.add(context.store, &[owner]);
                self.join_waiting(context.store);
                report_if_far(owner, context);
            }
            Notice::Despawned(gone) => self.remove(gone, context),
            Notice::Reparented(Object(owner)) => self.reparent(owner, context),
            Notice::Teleported(object) => {
                self.orders.remove(&object.id());
                self.teleport(context.store, object.id());
                report_if_far(object.0, context);
            }
        }
    }

    fn has_turn(&self, phase: Phase) -> bool {
        let is_late = phase == Phase::Finish && self.follows_joints;
        self.has_colliders && (is_late || matches!(phase, Phase::Decide | Phase::Move | Phase::Follow))
    }

    fn turn(&mut self, phase: Phase, step: &mut Step<'_>) {
        self.follow_nodes(if phase == Phase::Move { Motion::Sweep } else { Motion::Jump }, step);
        match phase {
            Phase::Decide => self.move_hosted(step),
            Phase::Move => self.simulate(step),
            Phase::Finish if !self.displaced.is_empty() => self.catch_up(step),
            _ => {}
        }
    }

    fn describe(&self, Object(owner): Object<'_>, view: &mut ObjectView, world: World<'_>) {
        let State { parts, sets, walkers, cargo, grips, .. } = &self.state;
        let name = |node: NodeRef| world.store.get(node.object).map(|other| other.name().clone());
        let has_body = owner.template.node(NodeIndex::ROOT).keys::<Solid>().is_some_and(|solid| solid.body.is_some());
        view.body =
            parts.get(&owner.id.root()).filter(|_| has_body).map(|part| &sets.bodies[part.body]).map(|body| BodyView {
                velocity: printed(body.linvel()),
                angular_velocity: printed(body.angvel().map(f32::to_degrees)),
                sleeping: body.is_sleeping() || body.is_fixed(),
            });
        view.character = walkers.get(&owner.id).map(|walker| CharacterView {
            grounded: walker.ground.is_some(),
            crouching: walker.is_crouching,
            velocity: printed(walker.velocity),
        });
        view.constraints = self.view_constraints(owner, world.store);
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
        if let Some(interactor) = &mut view.interactor {
            interactor.held = grips.get(&owner.id).and_then(|grip| name(grip.body));
            self.offer_grab(world.store, owner, interactor);
        }
    }

    fn summary(&self, _: World<'_>) -> serde_json::Value {
        let (bodies, colliders) = (&self.state.sets.bodies, self.state.sets.colliders.len());
        let awake = bodies.iter().filter(|(_, body)| body.is_dynamic() && !body.is_sleeping()).count();
        serde_json::json!({ "bodies": bodies.len(), "awake": awake, "colliders": colliders })
    }

    /// A patrol is a loop.
    fn is_settled(&self, world: World<'_>) -> bool {
        self.is_at_rest_but_for(|id| {
            world.system::<Navigation>().is_some_and(|navigation| navigation.is_patrolling(id))
        })
    }

    fn is_busy(&self, _: World<'_>) -> bool {
        !self.is_at_rest()
    }

    fn ongoing(&self, _: World<'_>) -> Vec<Ongoing> {
        let grip = |[object, other]: [Name; 2]| {
            [EventKind::Grabbed { object: object.clone(), other: other.clone() }, EventKind::Released { object, other }]
        };
        self.state.touches.ongoing().chain(self.state.grips.values().map(|held| grip(held.names.clone()))).collect()
    }
}

/// Applies an impulse at a point of the world, or at the centre of mass.
fn push(body: &mut RigidBody, impulse: Vec3, point: Option<Vec3>) {
    match point {
        Some(point) => body.apply_impulse_at_point(impulse, point, true),
        None => body.apply_impulse(impulse, true),
    }
    restrain(body);
}
