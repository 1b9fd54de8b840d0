//! One node's animated model: its state, and the pose that follows from that.

use std::sync::{Arc, LazyLock};

use cuework_actors::protocol::NodeRef;
use cuework_actors::store::ObjectRef;
use cuework_actors::workers::Task;
use cuework_config::{AnimatorDef, Name, NodeIndex, PoseSource, Scene, TemplateId, Tick, Transform};
use glam::Mat4;
use smallvec::SmallVec;

use super::blending::{Scratch, mix};
use super::flips;
use super::ik::Bearings;
use super::mixing::Score;
use super::pose::{Doubts, Pose};
use super::rig::Rig;
use super::sockets::{Hanger, Move};
use super::space::LANES;
use super::springs::{Carriage, Sprung};
use super::state::{AnimatorState, Player};

pub(super) struct AnimatedMesh {
    pub node: NodeRef,
    pub state: AnimatorState,
    /// The rest is not saved.
    pub rig: Arc<Rig>,
    template: TemplateId,
    /// The joints that groups have moved, each with its handle's pose.
    pub handled: Vec<(u32, Transform)>,
    /// The triggers that have been given in this step.
    pub triggers: Vec<Name>,
    /// What hangs on its joints.
    pub hangers: Vec<Hanger>,
    /// The number of joints of other meshes that it hangs under.
    pub depth: usize,
    /// Empty until it first leaves its rest pose, as are the matrices.
    pub pose: Pose,
    pub matrices: Vec<Mat4>,
    /// The matrices of the tick before `posed_at`.
    pub previous: Vec<Mat4>,
    pub posed_at: Tick,
    /// What its batch is to do for it.
    pub due: Option<Work>,
    /// Whether its posing in this step waits for IK and springs.
    pub is_put_off: bool,
}

pub(super) enum Work {
    /// With whether what hangs on it is to follow at once.
    Pose(bool),
    /// IK if it has sensed the world, springs and bulges.
    Finish(Carriage, Option<Bearings>),
}

/// What animates a node: the object's animator if it is that one's, and otherwise nothing.
pub(super) fn def_of(scene: &Scene, template: TemplateId, node: NodeIndex) -> &AnimatorDef {
    static IDLE: LazyLock<AnimatorDef> = LazyLock::new(AnimatorDef::default);
    scene.template(template).animator.as_deref().filter(|def| def.node == node).unwrap_or(&IDLE)
}

impl AnimatedMesh {
    pub fn new(owner: ObjectRef<'_>, node: NodeIndex, state: AnimatorState, rig: Arc<Rig>) -> Self {
        let is_handled =
            |&joint: &u32| owner.is_handled(node, joint) || state.driven.iter().any(|&(known, _)| known == joint);
        let handled =
            (0..rig.model.nodes.len() as u32).filter(is_handled).map(|joint| (joint, Transform::IDENTITY)).collect();
        let (triggers, hangers, depth, pose, matrices, previous, posed_at, due, is_put_off) = Default::default();
        let (node, template) = (owner.id.node(node), owner.template_id());
        Self {
            node,
            state,
            rig,
            template,
            handled,
            triggers,
            hangers,
            depth,
            pose,
            matrices,
            previous,
            posed_at,
            due,
            is_put_off,
        }
    }

    pub fn def<'a>(&self, scene: &'a Scene) -> &'a AnimatorDef {
        def_of(scene, self.template, self.node.node)
    }

    /// Whether it stands as its file has it, and so needs no buffers of its own.
    pub fn is_untouched(&self, def: &AnimatorDef) -> bool {
        let is_resting = |(player, _): &(Player, _)| player.playing.source == PoseSource::Rest;
        let is_idle =
            self.state.players.iter().all(is_resting) && self.state.montages.is_empty() && def.layers.is_empty();
        is_idle && self.handled.is_empty() && self.matrices.is_empty() && !def.has_finish()
    }

    pub fn local_pose(&self) -> &Pose {
        if self.matrices.is_empty() { &self.rig.rest } else { &self.pose }
    }

    pub fn model_pose(&self) -> &[Mat4] {
        if self.matrices.is_empty() { &self.rig.rest_matrices } else { &self.matrices }
    }

    /// Works out the pose of `tick`, up to but not including IK. `is_new` is false for one that is worked out again.
    fn pose(&mut self, scene: &Scene, (tick, is_new): (Tick, bool), scratch: &mut Scratch) {
        let (def, mut doubts) = (self.def(scene), Doubts::new());
        mix(Score { rig: &self.rig, def }, (&self.state, &self.handled), &mut self.pose, scratch, &mut doubts);
        if !doubts.is_empty() || !self.state.flips.is_empty() {
            if is_new {
                flips::watch(&mut self.state.flips, &doubts, &self.pose, scene.rate);
            }
            flips::smooth(&self.state.flips, &mut self.pose);
        }
        std::mem::swap(&mut self.matrices, &mut self.previous);
        self.matrices.resize(self.rig.model.nodes.len(), Mat4::IDENTITY);
        self.pose.compose(&self.rig.links, &mut self.matrices);
        self.posed_at = tick;
        if !self.is_put_off {
            self.foresee_sockets(def);
        }
    }

    /// Works out again the pose that the last step left.
    pub fn recall(&mut self, owner: ObjectRef<'_>, (scene, tick): (&Scene, Tick), scratch: &mut Scratch) {
        let def = self.def(scene);
        if !self.is_untouched(def) {
            self.read_handles(owner);
            self.pose(scene, (tick, false), scratch);
            self.previous.clear();
            self.bend(def, owner);
            Sprung(&mut [&mut *self]).recall(def);
        }
        self.locate_sockets();
    }
}

/// Meshes that one thread poses in one go.
#[derive(Default)]
pub(super) struct Batch {
    pub meshes: Vec<Option<AnimatedMesh>>,
    pub scratch: Scratch,
    /// What its last run has moved. In one list, that costs the thread which reads it far fewer cache misses.
    pub moves: Vec<Move>,
}

/// How many templates' meshes may wait for others like them at once.
const OPEN_GANGS: usize = 4;

/// Meshes of one template whose springs are stepped together.
#[derive(Default)]
struct Gang<'a> {
    meshes: SmallVec<[&'a mut AnimatedMesh; LANES]>,
    carriages: SmallVec<[Carriage; LANES]>,
}

impl Gang<'_> {
    fn finish(mut self, scene: &Scene, moves: &mut Vec<Move>) {
        let def = self.meshes[0].def(scene);
        Sprung(&mut self.meshes).step(def, &self.carriages, scene.rate);
        for animated in &mut self.meshes {
            animated.locate_sockets();
            moves.extend(animated.take_moves());
        }
    }
}

impl Task for Batch {
    fn run(&mut self, scene: &Scene, tick: Tick) {
        self.moves.clear();
        let mut gangs = SmallVec::<[Gang<'_>; OPEN_GANGS]>::new();
        for animated in self.meshes.iter_mut().flatten() {
            match animated.due.take() {
                Some(Work::Pose(is_awaited)) => {
                    animated.pose(scene, (tick, true), &mut self.scratch);
                    if is_awaited {
                        self.moves.extend(animated.take_moves());
                    }
                }
                Some(Work::Finish(carriage, bearings)) => {
                    if animated.is_put_off {
                        animated.read_springs_ahead();
                        animated.pose(scene, (tick, true), &mut self.scratch);
                        animated.is_put_off = false;
                    }
                    let def = animated.def(scene);
                    if let Some(bearings) = &bearings {
                        if def.springs.is_empty() || !def.bulges.is_empty() {
                            animated.swell(def, (carriage, bearings), scene.rate, |_, _, _| false);
                            self.moves.extend(animated.take_moves());
                            continue;
                        }
                        animated.adapt(def, bearings);
                    }
                    let is_alike = |gang: &Gang<'_>| gang.meshes[0].template == animated.template;
                    let index = gangs.iter().position(is_alike).unwrap_or_else(|| {
                        if gangs.len() == OPEN_GANGS {
                            gangs.remove(0).finish(scene, &mut self.moves);
                        }
                        gangs.push(Gang::default());
                        gangs.len() - 1
                    });
                    gangs[index].meshes.push(animated);
                    gangs[index].carriages.push(carriage);
                    if gangs[index].meshes.len() == LANES {
                        gangs.remove(index).finish(scene, &mut self.moves);
                    }
                }
                None => {}
            }
        }
        gangs.into_iter().for_each(|gang| gang.finish(scene, &mut self.moves));
    }
}
