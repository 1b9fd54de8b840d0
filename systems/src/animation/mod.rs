//! The animation actor: it poses each glTF model by its animator, root motion, layers, IK and bulges, in that order.

mod batches;
mod bulge;
mod clock;
mod commands;
mod ik;
mod keys;
mod mesh;
mod mixing;
mod portable;
mod pose;
pub(crate) mod protocol;
pub(crate) mod replies;
mod rig;
mod root;
mod state;
mod step;
mod view;

use std::borrow::Cow;
use std::sync::Arc;

use cuework_actors::protocol::{ModelMail, NodeRef, ObjectId};
use cuework_actors::store::{ActorStore, ObjectRef};
use cuework_config::{Name, NodeIndex, Playing, PoseSource, Scene, Transform};

use crate::Level;
use crate::protocol::{EventKind, ObjectView};
use crate::state::Names;
use crate::system::{KeyCompiler, Notice, Object, Phase, SceneRef, Step, System, SystemContext, World};
use batches::MeshBatches;
use mesh::{AnimatedMesh, Handled, Scratch};
use portable::Portable;
use protocol::AnimationCommand;
use state::{AnimatorState, State};

pub(crate) use rig::Rig;
pub use view::Posed;

pub(crate) struct Animation {
    /// By the position of their models in the scene.
    rigs: Arc<[Option<Arc<Rig>>]>,
    batches: MeshBatches,
    /// The objects that were teleported in this step, which is not travel.
    teleported: Vec<ObjectId>,
    /// Scratch for the batches with something to pose, and for the meshes with nothing more to do.
    due: Vec<u32>,
    idle: Vec<NodeRef>,
}

impl Animation {
    fn new(level: &Level, store: &ActorStore, state: State) -> Self {
        let (batches, teleported, due, idle) = Default::default();
        let (mut animation, scratch) =
            (Self { rigs: level.rigs.clone(), batches, teleported, due, idle }, &mut Scratch::default());
        for (node, performance) in state {
            if let Some(owner) = store.get(node.object) {
                animation.add(owner, node.node, performance.clone(), store, scratch);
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

    fn digest(&self) -> u64 {
        self.batches.digest()
    }

    fn command(&mut self, command: AnimationCommand, context: &mut SystemContext<'_>) -> Result<(), String> {
        self.carry_out(&command, context.store)
    }

    fn mail(&mut self, object: ObjectId, (node, mail): (NodeIndex, ModelMail), context: &mut SystemContext<'_>) {
        match mail {
            ModelMail::Handled(joint) => {
                if let Some(AnimatedMesh { handled, .. }) = self.batches.wake(object.node(node))
                    && handled.iter().all(|known| known.joint != joint)
                {
                    handled.push(Handled { joint, local: Transform::IDENTITY, is_driven: true });
                }
            }
            ModelMail::Animate(animation) => _ = self.animate(object.node(node), &animation, context.store),
        }
    }

    fn notice(&mut self, notice: Notice<'_>, context: &mut SystemContext<'_>) {
        match notice {
            Notice::Spawned(Object(owner)) => {
                for (node, state) in Self::fresh(owner, context.store.scene()) {
                    self.add(owner, node.node, state, context.store, &mut Scratch::default());
                }
            }
            Notice::Despawned(gone) => {
                self.batches.nodes_of(gone.id).into_iter().for_each(|node| self.batches.remove(node))
            }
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
        step.run(|context| self.finish(context.store, context.world().system()));
        self.teleported.clear();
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

    fn is_busy(&self, _: World<'_>) -> bool {
        self.is_awake()
    }
}
