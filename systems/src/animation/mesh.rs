//! One node's animated model: its performance, and the pose that follows from that.

use std::sync::{Arc, LazyLock};

use cuework_actors::protocol::NodeRef;
use cuework_actors::store::ObjectRef;
use cuework_actors::workers::Task;
use cuework_config::model::LayerMode;
use cuework_config::{AnimatorDef, NodeIndex, Scene, TemplateId, Tick, Transform};
use glam::Mat4;

use super::mixing::{Score, Take};
use super::pose::Pose;
use super::rig::Rig;
use super::root::hold_in_place;
use super::state::{AnimatorState, Player};

/// A joint that a group has driven.
#[derive(Clone, Copy)]
pub(super) struct Handled {
    pub joint: u32,
    pub local: Transform,
    /// Whether one still does.
    pub is_driven: bool,
}

pub(super) struct AnimatedMesh {
    pub node: NodeRef,
    pub state: AnimatorState,
    /// The rest is not saved.
    pub rig: Arc<Rig>,
    template: TemplateId,
    pub handled: Vec<Handled>,
    /// Empty until it first leaves its rest pose, as are the matrices.
    pub pose: Pose,
    pub matrices: Vec<Mat4>,
    /// The matrices of the tick before `posed_at`.
    pub previous: Vec<Mat4>,
    pub posed_at: Tick,
    /// Whether its batch is to pose it in this step.
    pub is_due: bool,
}

/// Poses that are kept between uses only for their room.
#[derive(Default)]
pub(super) struct Scratch([Pose; 3]);

/// What animates a node: the object's animator if it is that one's, and otherwise nothing.
pub(super) fn def_of(scene: &Scene, template: TemplateId, node: NodeIndex) -> &AnimatorDef {
    static IDLE: LazyLock<AnimatorDef> = LazyLock::new(AnimatorDef::default);
    scene.template(template).animator.as_deref().filter(|def| def.node == node).unwrap_or(&IDLE)
}

impl AnimatedMesh {
    pub fn new(owner: ObjectRef<'_>, node: NodeIndex, state: AnimatorState, rig: Arc<Rig>) -> Self {
        let handles = (0..rig.model.nodes.len() as u32).filter(|&joint| owner.is_handled(node, joint));
        let handled = handles.map(|joint| Handled { joint, local: Transform::IDENTITY, is_driven: false }).collect();
        let (pose, matrices, previous) = Default::default();
        let (node, template) = (owner.id.node(node), owner.template_id());
        Self { node, state, rig, template, handled, pose, matrices, previous, posed_at: 0, is_due: false }
    }

    pub fn def<'a>(&self, scene: &'a Scene) -> &'a AnimatorDef {
        def_of(scene, self.template, self.node.node)
    }

    /// Whether it stands as its file has it, and so needs no buffers of its own.
    pub fn is_untouched(&self, def: &AnimatorDef) -> bool {
        let is_resting = |(player, _): &(Player, _)| player.playing.source == cuework_config::PoseSource::Rest;
        let is_idle =
            self.state.players.iter().all(is_resting) && self.state.montage.is_none() && def.layers.is_empty();
        is_idle && self.handled.is_empty() && self.matrices.is_empty() && !def.has_finish()
    }

    pub fn local_pose(&self) -> &Pose {
        if self.matrices.is_empty() { &self.rig.rest } else { &self.pose }
    }

    pub fn model_pose(&self) -> &[Mat4] {
        if self.matrices.is_empty() { &self.rig.rest_matrices } else { &self.matrices }
    }

    /// Reads the joints that groups have driven from their handles.
    pub fn read_handles(&mut self, owner: ObjectRef<'_>) {
        for handled in &mut self.handled {
            let handle = owner.template.node(self.node.node).handles.map(|first| NodeIndex(first.0 + handled.joint));
            if let Some(handle) = handle {
                (handled.local, handled.is_driven) = (owner.local(handle), owner.is_driven(handle));
            }
        }
    }

    /// Works out the pose of `tick`, up to but not including IK.
    pub fn pose(&mut self, scene: &Scene, tick: Tick, Scratch([spare, layer, reference]): &mut Scratch) {
        let (state, score) = (&self.state, Score { rig: &self.rig, def: self.def(scene) });
        let (rig, pose) = (score.rig, &mut self.pose);
        blend(score.takes(state), pose, spare, |take, pose| {
            pose.copy(&rig.rest);
            let Some(clip) = take.clip else {
                return self.handled.iter().for_each(|left| pose.set(left.joint, &left.local));
            };
            rig.sample(clip, take.time, pose);
            hold_in_place(pose, clip, score);
        });
        for (def, &(player, weight)) in
            score.def.layers.values().zip(&state.layers).filter(|(_, (_, weight))| *weight > 0.0)
        {
            // Each clip is sampled over what it is measured from, so that a channel that it lacks changes nothing.
            let over = |under: &Pose, take: Take, pose: &mut Pose| {
                pose.copy(under);
                if let Some(clip) = take.clip {
                    rig.sample(clip, take.time, pose);
                }
            };
            if def.mode == LayerMode::Override {
                blend(score.takes_of(&player, 1.0, state), layer, spare, |take, into| over(pose, take, into));
                pose.overlay(layer, weight, &def.mask, &rig.model);
            } else {
                let (source, time) = def.reference;
                let takes = score.shares(source, state).into_iter().map(|(clip, weight)| Take {
                    clip: Some(clip),
                    time,
                    weight,
                });
                blend(takes, reference, spare, |take, into| over(&rig.rest, take, into));
                blend(score.takes_of(&player, 1.0, state), layer, spare, |take, into| over(reference, take, into));
                pose.add_difference([layer, reference], weight, &def.mask, &rig.model);
            }
        }
        self.handled
            .iter()
            .filter(|handled| handled.is_driven)
            .for_each(|driven| pose.set(driven.joint, &driven.local));
        std::mem::swap(&mut self.matrices, &mut self.previous);
        self.matrices.resize(rig.model.nodes.len(), Mat4::IDENTITY);
        pose.compose(&rig.links, &mut self.matrices);
        self.posed_at = tick;
    }
}

/// Makes `sum` the weighted sum of the poses that `sample` gives for each take.
fn blend(takes: impl Iterator<Item = Take>, sum: &mut Pose, spare: &mut Pose, sample: impl Fn(Take, &mut Pose)) {
    let mut takes = takes.peekable();
    let Some(first) = takes.next() else { return };
    sample(first, sum);
    if takes.peek().is_some() {
        sum.weigh(first.weight);
        for take in takes {
            sample(take, spare);
            sum.add(spare, take.weight);
        }
        sum.normalize();
    }
}

/// Meshes that one thread poses in one go.
#[derive(Default)]
pub(super) struct Batch {
    pub meshes: Vec<Option<AnimatedMesh>>,
    pub scratch: Scratch,
}

impl Task for Batch {
    fn run(&mut self, scene: &Scene, tick: Tick) {
        for animated in self.meshes.iter_mut().flatten() {
            if std::mem::take(&mut animated.is_due) {
                animated.pose(scene, tick, &mut self.scratch);
            }
        }
    }
}
