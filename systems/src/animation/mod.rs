//! The animation actor: it poses each glTF model by its animator, root motion, layers, IK and bulges, in that order.

mod batches;
mod bulge;
mod clock;
mod commands;
mod ik;
mod mesh;
mod mixing;
mod portable;
mod pose;
mod rig;
mod root;
mod state;
mod view;

use std::sync::Arc;

use cuework_actors::protocol::EventKind;
use cuework_actors::runtime::{ActorStore, NodeRef, Notice, ObjectId, ObjectRef, Scheduler, SystemContext};
use cuework_config::model::RootMotion;
use cuework_config::{AnimatorDef, BulgeDef, Name, NodeIndex, Playing, PoseSource, Scene, Transform};
use smallvec::SmallVec;

pub(crate) use portable::Portable;
pub(crate) use rig::Rig;
pub(crate) use state::State;
pub use view::Posed;

use crate::Level;
use crate::heading::{facing, wrap};
use crate::physics::Physics;
use batches::MeshBatches;
use mesh::{AnimatedMesh, Handled, Scratch};
use mixing::Score;
use root::Stride;
use state::{AnimatorState, Travel};

/// Metres in one step beyond which IK snaps rather than eases.
const LEAP: f32 = 2.0;

pub(crate) struct Animation {
    /// By the position of their models in the scene.
    rigs: Arc<[Option<Arc<Rig>>]>,
    batches: MeshBatches,
    /// The objects that were teleported in this step, which is not travel.
    teleported: Vec<ObjectId>,
    /// Scratch: the batches with something to pose, and the puppets with nothing more to do.
    due: Vec<u32>,
    idle: Vec<NodeRef>,
}

impl Animation {
    pub fn new(level: &Level, store: &ActorStore, state: State) -> Self {
        let (batches, teleported, due, idle) = Default::default();
        let (mut animation, scratch) =
            (Self { rigs: level.rigs.clone(), batches, teleported, due, idle }, &mut Scratch::default());
        for (node, performance) in state {
            store
                .get(node.object)
                .into_iter()
                .for_each(|owner| animation.add(owner, node.node, performance.clone(), store, scratch));
        }
        animation
    }

    /// The state of an object's models before their first step.
    fn fresh<'a>(owner: ObjectRef<'a>, scene: &'a Scene) -> impl Iterator<Item = (NodeRef, AnimatorState)> {
        let rigs = owner.template.rigs.iter();
        rigs.map(move |&node| (owner.id.node(node), AnimatorState::new(mesh::def_of(scene, owner.template_id(), node))))
    }

    fn add(
        &mut self,
        owner: ObjectRef<'_>,
        node: NodeIndex,
        state: AnimatorState,
        store: &ActorStore,
        scratch: &mut Scratch,
    ) {
        let Some(rig) = owner.template.node(node).mesh.as_ref().and_then(|drawn| self.rigs[drawn.id as usize].clone())
        else {
            return;
        };
        let (mut animated, scene) = (AnimatedMesh::new(owner, node, state, rig), store.scene());
        let def = animated.def(scene);
        if !animated.is_untouched(def) {
            animated.read_handles(owner);
            animated.pose(scene, store.tick(), scratch);
            animated.bend(def, owner);
        }
        self.batches.add(animated);
    }

    /// See [`crate::Engine::strike_pose`].
    pub fn strike_pose(
        &mut self,
        rig: NodeRef,
        source: PoseSource,
        phase: f64,
        params: &[(Name, f64)],
        store: &ActorStore,
    ) {
        let Some(owner) = store.get(rig.object) else { return };
        let def = mesh::def_of(store.scene(), owner.template_id(), rig.node);
        let mut state = AnimatorState::new(def);
        state.players[0].0 = state::Player { playing: Playing { source, looping: false, speed: 0.0 }, phase };
        state.layers.iter_mut().for_each(|(_, weight)| *weight = 0.0);
        params.iter().for_each(|(name, value)| state.set_param(name, *value));
        self.batches.remove(rig);
        self.add(owner, rig.node, state, store, &mut Scratch::default());
    }

    pub fn state(&self) -> State {
        self.batches.all().map(|animated| (animated.node, animated.state.clone())).collect()
    }

    pub fn digest(&self) -> u64 {
        self.batches.digest()
    }

    pub fn notice(&mut self, notice: &Notice, store: &ActorStore) {
        match *notice {
            Notice::Arrived(id) => {
                for (owner, (node, state)) in store
                    .get(id)
                    .into_iter()
                    .flat_map(|owner| std::iter::repeat(owner).zip(Self::fresh(owner, store.scene())))
                {
                    self.add(owner, node.node, state, store, &mut Scratch::default());
                }
            }
            Notice::Departed(id) => self.batches.nodes_of(id).into_iter().for_each(|node| self.batches.remove(node)),
            Notice::Teleported(id) => self.teleported.push(id),
            Notice::Handled { model, joint } => {
                let handled = self
                    .batches
                    .wake(model)
                    .map(|animated| &mut animated.handled)
                    .filter(|all| all.iter().all(|known| known.joint != joint));
                handled
                    .into_iter()
                    .for_each(|all| all.push(Handled { joint, local: Transform::IDENTITY, is_driven: true }));
            }
            Notice::Animate(node, ref animation) => drop(self.animate(node, animation, store)),
            _ => {}
        }
    }

    pub fn facts(&self) -> serde_json::Value {
        serde_json::json!({ "models": self.batches.all().count(), "awake": self.batches.awake().count() })
    }

    pub fn is_awake(&self) -> bool {
        self.batches.awake().next().is_some()
    }

    /// The Advance phase: the clocks move one after the other, and then the models are posed side by side.
    pub fn advance(&mut self, scheduler: &mut Scheduler, mut physics: Option<&mut Physics>) {
        let (Self { batches, due, .. }, mut joints) = (self, 0);
        due.clear();
        scheduler.visit(|context| {
            let (store, scene) = (context.store, &**context.store.scene());
            batches.visit(|animated, slot| {
                let def = animated.def(scene);
                let Some(owner) = store
                    .get(animated.node.object)
                    .filter(|_| !animated.is_untouched(def) || !def.transitions.is_empty())
                else {
                    return;
                };
                let progress = animated.state.advance(Score { rig: &animated.rig, def }, scene);
                if let Some([from, to]) =
                    progress.transition.map(|states| states.map(|state| def.states.keys()[state as usize].clone()))
                {
                    context.emit(EventKind::animator_state_changed(owner.name().clone(), from, to));
                }
                if let Some((montage, _)) =
                    progress.ended.and_then(|montage| scene.montages.get_index(montage as usize))
                {
                    context.emit(EventKind::montage_ended(owner.name().clone(), montage.clone()));
                }
                carry(owner, def, progress.stride, physics.as_deref_mut(), context);
                animated.read_handles(owner);
                (animated.is_due, joints) = (true, joints + animated.rig.model.nodes.len());
                due.extend((due.last() != Some(&slot.0)).then_some(slot.0));
            });
        });
        due.sort_unstable();
        due.dedup();
        scheduler.share(&mut batches.batches, due, joints);
    }

    /// The Finish phase: IK and bulges, which need the world as the step has left it.
    pub fn finish(&mut self, store: &ActorStore, physics: Option<&Physics>) {
        let (Self { batches, teleported, idle, .. }, scene) = (self, &**store.scene());
        batches.visit(|animated, _| {
            let def = animated.def(scene);
            if let Some(owner) = def.has_finish().then(|| store.get(animated.node.object)).flatten() {
                let has_leapt = animated.track(owner, teleported.contains(&owner.id), physics, scene);
                // Motion is the animation's own: a foot that IK lifts onto a kerb has not kicked.
                let measure = |def: &BulgeDef| animated.pose.global(Some(def.motion.joint), &animated.rig.model);
                let measured: SmallVec<[_; 2]> = def.bulges.values().map(measure).collect();
                animated.adapt(def, owner, store, physics, has_leapt);
                animated.swell(def, &measured, owner, store, physics);
            } else if !animated.is_lively(def) {
                idle.push(animated.node);
            }
        });
        idle.drain(..).for_each(|node| batches.put_to_sleep(node));
    }

    pub fn end_step(&mut self) {
        self.teleported.clear();
    }

    /// Whether nothing but loops is playing.
    pub fn is_settled(&self, scene: &Scene) -> bool {
        self.batches.awake().all(|AnimatedMesh { state, .. }| {
            let players =
                || state.players.iter().map(|(player, _)| player).chain(state.layers.iter().map(|(player, _)| player));
            let loops = |montage: state::Montage| {
                let sections = &scene.montages[montage.index as usize].sections;
                let ahead = std::iter::successors(Some(montage.section), |&section| sections[section as usize].1);
                montage.speed == 0.0 || ahead.take(sections.len() + 1).count() > sections.len()
            };
            state.players.len() == 1
                && players().all(|player| player.playing.looping || !player.is_moving())
                && state.montage.is_none_or(loops)
                && !state.bulges.iter().any(bulge::Bulge::is_fading)
        })
    }
}

/// Gives root motion to an object's Root, unless that is disabled or a group is moving it.
fn carry(
    owner: ObjectRef<'_>,
    def: &AnimatorDef,
    stride: Stride,
    physics: Option<&mut Physics>,
    context: &mut SystemContext<'_>,
) {
    let is_free = || owner.is_enabled(NodeIndex::ROOT) && !context.store.is_posed(owner, NodeIndex::ROOT);
    let Some((mode, _)) = def.root_motion.filter(|_| stride != Stride::default() && is_free()) else {
        return;
    };
    let (space, root) = (owner.world(def.node), owner.world(NodeIndex::ROOT));
    let mirror = space.scale.x.signum() * space.scale.z.signum();
    let turn = space.rotation * Stride { yaw: stride.yaw * mirror, ..stride }.turn() * space.rotation.conjugate();
    let (position, rotation) =
        (space.point(stride.shift) + turn * (root.position - space.position), (turn * root.rotation).normalize());
    match physics.filter(|_| mode == RootMotion::Character) {
        _ if !position.is_finite() => {}
        Some(physics) => {
            physics.add_stride(owner.id, position - root.position);
            context.place(owner, NodeIndex::ROOT, root.position, rotation);
        }
        None => context.place(owner, NodeIndex::ROOT, position, rotation),
    }
}

impl AnimatedMesh {
    /// Whether another step could change it, with no command.
    fn is_lively(&self, def: &AnimatorDef) -> bool {
        let state = &self.state;
        state.players.len() > 1
            || state.lead().is_moving()
            || state.montage.is_some()
            || state.layers.iter().any(|(player, _)| player.is_moving())
            || self.handled.iter().any(|handled| handled.is_driven)
            || !def.transitions.is_empty()
    }

    /// Notes how Root has moved in this step, and says whether that was a leap.
    fn track(&mut self, owner: ObjectRef<'_>, is_teleported: bool, physics: Option<&Physics>, scene: &Scene) -> bool {
        let (root, seconds) = (owner.world(NodeIndex::ROOT), scene.rate.step_seconds());
        let mut now =
            Travel { position: root.position, yaw: facing(root.rotation), is_grounded: true, ..Travel::default() };
        let before = self.state.travel.unwrap_or(now);
        if !is_teleported {
            (now.velocity, now.turn) =
                ((now.position - before.position) / seconds, wrap(now.yaw - before.yaw) / seconds);
        }
        // A character that a lift carries is not walking.
        if let Some(gait) = physics.and_then(|physics| physics.gait(owner.id)) {
            (now.velocity, now.is_grounded) = gait;
        }
        self.state.travel = Some(now);
        now.position.distance(before.position) > LEAP
    }

    fn swell(
        &mut self,
        def: &AnimatorDef,
        measured: &[cuework_config::Transform],
        owner: ObjectRef<'_>,
        store: &ActorStore,
        physics: Option<&Physics>,
    ) {
        let rate = store.scene().rate;
        let bulges = def.bulges.values().zip(&mut self.state.bulges).zip(measured);
        for ((def, bulge), joint) in bulges.filter(|((def, _), _)| def.is_active) {
            let is_open = def.motion.trigger.as_ref().is_none_or(|(joint, radius, channel)| {
                let place = self.matrices[*joint as usize].w_axis.truncate();
                let center = owner.world(self.node.node).point(place);
                bulge.trigger_moves(place, &def.motion, rate)
                    && physics.is_some_and(|physics| physics.touches(center, *radius, channel, owner.id, store))
            });
            bulge.step(def, joint, is_open, rate);
        }
    }
}
