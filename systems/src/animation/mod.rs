//! The animation actor: it poses each glTF model by its animator, root motion, layers, IK, springs and bulges, in that order.

mod batches;
mod blending;
mod bulge;
mod clock;
mod commands;
mod events;
mod flips;
mod handles;
mod ik;
mod items;
mod keys;
mod limbs;
mod mesh;
mod mixing;
mod montage;
mod parts;
mod portable;
mod pose;
pub(crate) mod protocol;
pub(crate) mod replies;
mod retarget;
mod rig;
mod root;
mod sockets;
mod space;
mod springs;
mod state;
mod step;
mod view;

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::Arc;

use cuework_actors::protocol::{ModelMail, NodeRef, ObjectId};
use cuework_actors::scheduler::Scheduler;
use cuework_actors::store::{ActorStore, ObjectRef};
use cuework_config::{Condition, Name, NodeIndex, Playing, PoseSource, Scene};

use crate::Level;
use crate::physics::Physics;
use crate::protocol::{EventKind, ObjectView};
use crate::state::Names;
use crate::system::{KeyCompiler, Notice, Object, Phase, SceneRef, Step, System, SystemContext, World};
use batches::MeshBatches;
use blending::Scratch;
use mesh::AnimatedMesh;
use montage::Montage;
use portable::Portable;
use protocol::AnimationCommand;
use sockets::Move;
use state::{AnimatorState, State};

pub(crate) use parts::shown_parts;
pub(crate) use rig::Rig;
pub use view::Posed;

pub(crate) struct Animation {
    /// By the position of their models in the scene.
    rigs: Arc<[Option<Arc<Rig>>]>,
    batches: MeshBatches,
    /// The objects that were teleported in this step, which is not travel.
    teleported: Vec<ObjectId>,
    /// The mesh that each object hangs on, if it hangs on a joint.
    hung: BTreeMap<ObjectId, NodeRef>,
    /// Whether anything in the scene collides.
    has_physics: bool,
    /// Scratch for the batches with work to do, the joints that have moved what hangs on them, and the meshes with nothing more to do.
    due: Vec<u32>,
    moves: Vec<Move>,
    idle: Vec<NodeRef>,
}

impl Animation {
    fn new(level: &Level, store: &ActorStore, state: State) -> Self {
        let (batches, teleported, hung, due, moves, idle) = Default::default();
        let (rigs, has_physics) = (level.rigs.clone(), level.needs::<Physics>());
        let mut animation = Self { rigs, batches, teleported, hung, has_physics, due, moves, idle };
        let scratch = &mut Scratch::default();
        for (node, own) in state {
            if let Some(owner) = store.get(node.object) {
                animation.add(owner, node.node, own, store, scratch);
            }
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
        let mut animated = AnimatedMesh::new(owner, node, state, rig);
        animated.find_hangers(owner, store, self.has_physics);
        animated.recall(owner, (store.scene(), store.tick()), scratch);
        self.hung.extend(animated.hung_objects().map(|object| (object, animated.node)));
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
    ) -> Option<f64> {
        let owner = store.get(rig.object)?;
        let def = mesh::def_of(store.scene(), owner.template_id(), rig.node);
        let mut state = AnimatorState::new(def);
        state.players[0].0 =
            state::Player { phase, ..state::Player::new(Playing { source, looping: false, speed: 0.0 }) };
        state.layers.iter_mut().for_each(|(_, weight)| *weight = 0.0);
        params.iter().for_each(|(name, value)| state.set_param(name, *value));
        self.batches.remove(rig);
        self.add(owner, rig.node, state, store, &mut Scratch::default());
        let animated = self.batches.get(rig)?;
        let score = mixing::Score { rig: &animated.rig, def };
        Some(score.length(&score.shares(source, &animated.state)))
    }

    fn is_awake(&self) -> bool {
        self.batches.awake().next().is_some()
    }
}

impl System for Animation {
    const NAME: &'static str = "animation";
    const CAN_VETO: bool = false;

    type Settings = ();
    type Keys = ();
    type Command = AnimationCommand;
    type Mail = (NodeIndex, ModelMail);
    type Event = EventKind;
    type State = State;
    type Saved = Portable;

    fn key_compiler() -> Box<dyn KeyCompiler> {
        Box::new(keys::AnimationKeys)
    }

    fn is_needed(SceneRef(scene): SceneRef<'_>) -> bool {
        scene.models.iter().any(|model| model.has_joints)
    }

    fn open(saved: Portable, world: World<'_>, dropped: &mut dyn FnMut(&str, String)) -> Self {
        saved.open(&world.systems.level, world.store, dropped)
    }

    fn save(state: &State, names: Names<'_>) -> Portable {
        Portable::new(state, names)
    }

    fn state(&self) -> Cow<'_, State> {
        Cow::Owned(self.batches.all().map(|animated| (animated.node, animated.state.clone())).collect())
    }

    fn restore(state: State, world: World<'_>) -> Self {
        Self::new(&world.systems.level, world.store, state)
    }

    fn resume(&mut self, scheduler: &mut Scheduler) {
        self.place_hangers(scheduler);
    }

    fn digest(&self) -> u64 {
        self.batches.digest()
    }

    fn command(&mut self, command: AnimationCommand, context: &mut SystemContext<'_>) -> Result<(), String> {
        self.carry_out(&command, context.store, context.instigator().map(|who| who.id()))
    }

    fn mail(&mut self, object: ObjectId, (node, mail): (NodeIndex, ModelMail), context: &mut SystemContext<'_>) {
        let Some(owner) = context.store.get(object) else { return };
        match (mail, self.batches.wake(object.node(node))) {
            (ModelMail::Animate(animation), _) => _ = self.animate(object.node(node), &animation, context.store),
            (ModelMail::Handled(joint), Some(animated)) => animated.note_handle(owner, joint),
            (ModelMail::Driven(joint), Some(animated)) => animated.give_joint(owner, joint, context.store, context.out),
            (ModelMail::Dressed, Some(animated)) => {
                animated.switch_sockets(owner);
                animated.send_sockets(context.out);
            }
            (ModelMail::Handled(_) | ModelMail::Driven(_) | ModelMail::Dressed, None) => {}
        }
    }

    fn notice(&mut self, notice: Notice<'_>, context: &mut SystemContext<'_>) {
        match notice {
            Notice::Spawned(Object(owner)) => {
                for (node, state) in Self::fresh(owner, context.store.scene()) {
                    self.add(owner, node.node, state, context.store, &mut Scratch::default());
                    if let Some(animated) = self.batches.wake(node) {
                        animated.send_sockets(context.out);
                    }
                }
                if owner.mount().is_some() {
                    self.rehang(owner, context.store, context.out);
                }
            }
            Notice::Despawned(gone) => {
                self.unhang(gone.id);
                self.batches.nodes_of(gone.id).into_iter().for_each(|node| self.batches.remove(node))
            }
            Notice::Reparented(Object(owner)) => self.rehang(owner, context.store, context.out),
            Notice::Teleported(object) => self.teleported.push(object.id()),
        }
    }

    fn has_turn(&self, phase: Phase) -> bool {
        match phase {
            Phase::Advance => self.is_awake(),
            Phase::Finish => self.is_awake() || !self.teleported.is_empty(),
            _ => false,
        }
    }

    fn turn(&mut self, phase: Phase, step: &mut Step<'_>) {
        if phase == Phase::Advance {
            let _span = tracing::debug_span!("animation").entered();
            return self.advance(step);
        }
        let _span = tracing::debug_span!("ik").entered();
        self.finish(step);
    }

    fn describe(&self, Object(owner): Object<'_>, view: &mut ObjectView, world: World<'_>) {
        self.add_to_view(world.store, owner, view);
    }

    fn summary(&self, _: World<'_>) -> serde_json::Value {
        serde_json::json!({ "models": self.batches.all().count(), "awake": self.batches.awake().count() })
    }

    /// Whether nothing but loops is playing.
    fn is_settled(&self, world: World<'_>) -> bool {
        let scene = world.store.scene();
        let ends_state = |animated: &AnimatedMesh| {
            let next = animated.state.transition(animated.def(scene), &[]);
            next.is_some_and(|next| next.conditions.iter().any(|condition| matches!(condition, Condition::AtEnd)))
        };
        self.batches.awake().all(|animated @ AnimatedMesh { state, .. }| {
            let players =
                || state.players.iter().map(|(player, _)| player).chain(state.layers.iter().map(|(player, _)| player));
            let loops = |montage: &Montage| {
                let sections = &scene.montages[montage.index as usize].sections;
                let ahead = std::iter::successors(Some(montage.section), |&section| sections[section as usize].1);
                montage.speed == 0.0 || ahead.take(sections.len() + 1).count() > sections.len()
            };
            state.players.len() == 1
                && players().all(|player| player.playing.looping || !player.is_moving())
                && state.montages.len() <= 1
                && state.montages.iter().all(loops)
                && state.driven.iter().all(|(_, release)| release.is_none())
                && (state.lead().playing.looping || !ends_state(animated))
                && !state.bulges.iter().any(bulge::Bulge::is_fading)
        })
    }

    fn is_busy(&self, _: World<'_>) -> bool {
        self.is_awake()
    }
}
