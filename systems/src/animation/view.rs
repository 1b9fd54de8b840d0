//! Posed models as hosts and queries see them.

use std::borrow::Cow;

use cuework_actors::protocol::{ModelPose, Named, NodeId, printed};
use cuework_actors::store::{ActorStore, ObjectRef};
use cuework_config::asset::{Figure, Model, Swell};
use cuework_config::{AnimatorDef, NodeIndex, Scene, Transform};
use glam::{Mat4, Quat, Vec3, Vec4};
use smallvec::SmallVec;

use super::Animation;
use super::mesh::AnimatedMesh;
use super::mixing::Score;
use super::parts::{dress, imported_skin, shown_parts};
use super::replies::{AnimatorView, BulgeView, JointView, LayerView, MontageView};
use super::state::Player;
use crate::protocol::ObjectView;

/// A node's model as it stands in this tick.
pub struct Posed<'a> {
    /// The model.
    pub model: &'a Model,
    /// The one node of it that is drawn, for an imported skin.
    pub part: Option<u32>,
    /// Each joint's matrix in the node's space.
    pub matrices: Cow<'a, [Mat4]>,
    /// The same a tick ago, if that is known.
    pub previous: &'a [Mat4],
    /// The morph weights of all its nodes.
    pub morphs: &'a [f32],
    /// The model's bulges.
    pub swells: SmallVec<[Swell<'a>; 4]>,
    /// Metres that they may move a vertex between them.
    pub cap: f32,
}

impl<'a> Posed<'a> {
    /// Nothing unless the node is imported, and has a skin.
    pub(crate) fn imported(owner: ObjectRef<'a>, node: NodeIndex) -> Option<Self> {
        let (matrices, drawn) = (imported_skin(owner, node)?.into(), owner.template.node(node).mesh.as_ref()?);
        let (model, part) = (&*drawn.model, drawn.part);
        Some(Self { model, part, matrices, previous: &[], morphs: &model.morphs, swells: SmallVec::new(), cap: 0.0 })
    }

    /// For a frame. It must be the model of that node.
    pub(crate) fn into_frame(self, owner: ObjectRef<'_>, node: NodeIndex) -> ModelPose {
        let swells = self.swells.iter().map(|swell| (swell.amount, swell.axis)).collect();
        let mut pose = ModelPose {
            matrices: self.matrices.into_owned(),
            morphs: self.morphs.to_vec(),
            swells,
            ..ModelPose::default()
        };
        dress(&mut pose, owner, node, self.model);
        pose
    }

    /// What deforms its vertices.
    pub fn figure(&self) -> Figure<'_> {
        Figure { matrices: &self.matrices, morphs: self.morphs, swells: &self.swells, cap: self.cap }
    }
}

impl Animation {
    /// Nothing unless the node draws a whole glTF file.
    pub fn posed<'a>(&'a self, owner: ObjectRef<'a>, node: NodeIndex, store: &'a ActorStore) -> Option<Posed<'a>> {
        let rig = self.rigs[owner.template.node(node).skeleton()?.id as usize].as_deref()?;
        let animated = self.batches.get(owner.id.node(node));
        let (pose, matrices) = animated
            .map_or((&rig.rest, &rig.rest_matrices[..]), |animated| (animated.local_pose(), animated.model_pose()));
        let mut posed = Posed {
            model: &rig.model,
            part: None,
            matrices: matrices.into(),
            previous: &[],
            morphs: &pose.morphs,
            swells: SmallVec::new(),
            cap: 0.0,
        };
        if let Some(animated) = animated {
            let def = animated.def(store.scene());
            if animated.posed_at == store.tick() {
                posed.previous = &animated.previous;
            }
            posed.cap = def.bulge_cap;
            posed.swells.extend(def.bulges.values().zip(&animated.state.bulges).map(|(def, bulge)| Swell {
                holds: &def.holds,
                amount: def.reach * bulge.intensity,
                axis: bulge.axis,
                bias: def.bias,
                reskins: def.reskins && def.is_active,
            }));
        }
        Some(posed)
    }

    /// The nodes whose models are animated, asleep or not.
    pub(crate) fn animated_nodes(&self) -> impl Iterator<Item = NodeId> {
        self.batches.all().map(|animated| animated.node.id())
    }

    pub(super) fn add_to_view(&self, store: &ActorStore, owner: ObjectRef<'_>, view: &mut ObjectView) {
        let main = owner.template.main_rig();
        for node in owner.template.declared_nodes() {
            let Some(posed) = self.posed(owner, node, store) else { continue };
            let animated = self.batches.get(owner.id.node(node));
            let local = |joint: u32| {
                animated.map_or(posed.model.nodes[joint as usize].rest, |animated| animated.local_pose().get(joint))
            };
            let joints = view_joints(&posed, local, (owner, node), store.scene());
            if Some(node) != main {
                view.nodes[node.get()].joints = joints;
                continue;
            }
            view.joints = joints;
            if let Some(animated) = animated {
                let def = animated.def(store.scene());
                (view.animator, view.bulges) =
                    (Some(view_animator(animated, def, store.scene())), view_bulges(animated, def, &posed));
            }
        }
    }
}

fn view_joints(
    posed: &Posed<'_>,
    local: impl Fn(u32) -> Transform,
    (owner, node): (ObjectRef<'_>, NodeIndex),
    scene: &Scene,
) -> Named<JointView> {
    let shown = shown_parts(owner, node, posed.model);
    let (space, handles) = (owner.world(node), owner.template.node(node).handles);
    let quaternion = |turn: Quat| (Vec4::from(turn) * 1f32.copysign(turn.w) + Vec4::ZERO).into();
    let joints = posed.model.nodes.iter().zip(0..).map(|((name, joint), index)| {
        let (local, origin) = (local(index), posed.matrices[index as usize].transform_point3(Vec3::ZERO));
        let view = JointView {
            position: printed(local.position),
            rotation: quaternion(local.rotation),
            scale: printed(local.scale),
            morphs: posed.morphs[joint.morphs.clone()].to_vec(),
            world_position: printed(space.point(origin)),
            visible: shown[index as usize] && joint.is_shown,
            state: handles.and_then(|first| owner.state_label(NodeIndex(first.0 + index), scene)),
        };
        (name.clone(), view)
    });
    joints.collect()
}

fn view_animator(animated: &AnimatedMesh, def: &AnimatorDef, scene: &Scene) -> AnimatorView {
    let (state, score) = (&animated.state, Score { rig: &animated.rig, def });
    let time = |player: &Player| player.phase * score.length(&score.shares(player.playing.source, state)) + 0.0;
    let mut weights = Named::default();
    for (clip, weight) in score.takes(state).filter_map(|take| Some((take.clip?, take.weight))) {
        *weights.entry(animated.rig.model.clips.keys()[clip as usize].clone()).or_default() += weight;
    }
    let at_rest: f32 = score.takes(state).filter(|take| take.clip.is_none()).map(|take| take.weight).sum();
    weights.extend((at_rest > 0.0 && !weights.is_empty()).then(|| ("@Zero".into(), at_rest)));
    let montage = state.montage().and_then(|playing| {
        let (name, def) = scene.montages.get_index(playing.index as usize)?;
        Some(MontageView {
            name: name.clone(),
            section: def.sections.keys()[playing.section as usize].clone(),
            time: playing.time,
            weight: state
                .weighed_montages()
                .filter(|(montage, _)| montage.index == playing.index)
                .map(|(_, weight)| weight)
                .sum(),
        })
    });
    let layers = def.layers.keys().zip(&state.layers);
    AnimatorView {
        state: def.states.get_index(state.machine as usize).map(|(name, _)| name.clone()),
        time: time(state.lead()),
        phase: state.lead().phase,
        weights,
        params: state.params.iter().cloned().collect(),
        layers: layers
            .map(|(name, (player, weight))| {
                (name.clone(), LayerView { weight: *weight, time: time(player), phase: player.phase })
            })
            .collect(),
        montage,
    }
}

fn view_bulges(animated: &AnimatedMesh, def: &AnimatorDef, posed: &Posed<'_>) -> Named<BulgeView> {
    let reaches = if def.bulges.is_empty() { Vec::new() } else { posed.figure().reaches(posed.model) };
    let views = def.bulges.iter().zip(&animated.state.bulges).zip(reaches).map(|(((name, def), bulge), reach)| {
        let stage = def.stages.as_ref().map(|_| bulge.stage);
        (
            name.clone(),
            BulgeView {
                active: def.is_active,
                motion: bulge.motion,
                signal: bulge.signal(),
                intensity: bulge.intensity,
                stage,
                max_displacement: reach,
            },
        )
    });
    views.collect()
}
