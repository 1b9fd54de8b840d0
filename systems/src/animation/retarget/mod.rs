//! Fits the clips of one file to the model of another, once, as a scene loads.
//!
//! Each joint turns in the model's space as its counterpart does, so the axes of the bones need not agree. Limbs are first
//! brought into the source's rest pose, so a T-pose fits an A-pose. Bones keep their lengths.

mod floating;
mod keys;
mod legs;
mod names;

use std::sync::Arc;

use cuework_config::Transform;
use cuework_config::asset::{Channel, Clip, Model, Property};
use glam::{Quat, Vec3};

use super::limbs::{Limbs, arc};
use super::pose::Pose;
use super::rig::Rig;
use legs::Legs;

pub(super) use names::match_joints;

/// The words that make a joint a forearm.
const FOREARMS: [&str; 3] = ["forearm", "lowerarm", "elbow"];

/// One of the two rigs at rest, by the joints of the target.
struct Skeleton {
    /// In the model's space.
    rest: Vec<Transform>,
}

impl Skeleton {
    fn place(&self, joint: u32) -> Vec3 {
        self.rest[joint as usize].position
    }

    /// Along the bones between three joints.
    fn length(&self, [hip, knee, foot]: [u32; 3]) -> f32 {
        self.place(hip).distance(self.place(knee)) + self.place(knee).distance(self.place(foot))
    }
}

/// Every joint of a pose in its model's space.
fn globals(pose: &Pose, model: &Model, space: &Transform) -> Vec<Transform> {
    let mut globals = vec![Transform::IDENTITY; model.nodes.len()];
    for &joint in &model.order {
        let above = model.nodes[joint as usize].parent.map_or(*space, |parent| globals[parent as usize]);
        globals[joint as usize] = above.then(&pose.get(joint));
    }
    globals
}

fn is_near(a: Vec3, b: Vec3) -> bool {
    a.distance(b) <= 1e-3 * a.length() + 1e-6
}

fn is_same_turn(a: Quat, b: Quat) -> bool {
    a.abs_diff_eq(b, 1e-4) || a.abs_diff_eq(-b, 1e-4)
}

/// What it takes to play the clips of `source` on `target`. Joints are the target's, unless they are said not to be.
pub(super) struct Retarget<'a> {
    source: Rig,
    /// The model that the clips are for, and the same with its joints hung as the source's are.
    original: &'a Model,
    target: Model,
    target_rest: Pose,
    /// The source's joint that each follows.
    sources: &'a [Option<u32>],
    /// The nearest joint above each that follows one.
    parents: Vec<Option<u32>>,
    /// The source, turned to face as the target does, and the target.
    rigs: [Skeleton; 2],
    facing: Transform,
    legs: Option<Legs>,
    /// The target's size as a multiple of the source's.
    ratio: f32,
    /// What turns each joint from its own rest pose into the source's, in the model's space.
    alignments: Vec<Quat>,
}

impl<'a> Retarget<'a> {
    /// `sources` is from [`match_joints`].
    pub fn new(source: &Arc<Model>, original: &'a Model, sources: &'a [Option<u32>]) -> Self {
        let target = floating::rehung(source, original, sources);
        let (source, target_rest) = (Rig::new(source), Pose::at_rest(&target));
        let mut parents = vec![None; sources.len()];
        for &joint in &target.order {
            let parent = target.nodes[joint as usize].parent;
            parents[joint as usize] =
                parent.and_then(|parent| sources[parent as usize].map(|_| parent).or(parents[parent as usize]));
        }
        let skeletons = |facing: &Transform| {
            let (theirs, own) =
                (globals(&source.rest, &source.model, facing), globals(&target_rest, &target, &Transform::IDENTITY));
            let theirs =
                sources.iter().zip(&own).map(|(from, own)| from.map_or(*own, |from| theirs[from as usize])).collect();
            [theirs, own].map(|rest| Skeleton { rest })
        };
        let names = |joint: u32| {
            Some([source.model.name(sources[joint as usize]?), target.name(joint)].map(ToString::to_string))
        };
        let legs = Legs::find(&skeletons(&Transform::IDENTITY), &parents, names);
        let facing = Transform { rotation: legs.as_ref().map_or(Quat::IDENTITY, Legs::facing), ..Transform::IDENTITY };
        let rigs = skeletons(&facing);
        let mut retarget = Self {
            source,
            original,
            target,
            target_rest,
            sources,
            parents,
            rigs,
            facing,
            legs,
            ratio: 1.0,
            alignments: Vec::new(),
        };
        let [theirs, own] = [0, 1]
            .map(|rig| retarget.bones().map(|(joint, parent)| retarget.bone(rig, joint, parent).length()).sum::<f32>());
        let ratio = retarget.legs.as_ref().map_or(own / theirs, |legs| legs.ratio);
        (retarget.ratio, retarget.alignments) = (if ratio.is_normal() { ratio } else { 1.0 }, retarget.align());
        retarget
    }

    /// Each joint that follows one of the source's, with the nearest such above it.
    fn bones(&self) -> impl Iterator<Item = (u32, u32)> {
        (0..).zip(self.sources).filter_map(|(joint, from)| from.and(Some((joint, self.parents[joint as usize]?))))
    }

    fn bone(&self, rig: usize, joint: u32, parent: u32) -> Vec3 {
        self.rigs[rig].place(joint) - self.rigs[rig].place(parent)
    }

    /// The way to the joints under a forearm, in each rig. Without it, one whose hand has no partner would keep its rest bend.
    fn forearm(&self, joint: u32) -> Option<[Vec3; 2]> {
        let (from, model) = (self.sources[joint as usize]?, &self.source.model);
        let names = [model.name(from), self.target.name(joint)].map(|name| names::plain(&name.to_string()));
        names.iter().find(|name| FOREARMS.iter().any(|word| name.contains(word)))?;
        let way = |model: &Model, joint: u32, rest: &Transform| -> Vec3 {
            let under = model.nodes.iter().map(|(_, node)| node).filter(|node| node.parent == Some(joint));
            under.map(|node| rest.point(node.rest.position) - rest.position).sum()
        };
        let [theirs, own] = self.rigs.each_ref().map(|rig| &rig.rest[joint as usize]);
        Some([way(model, from, theirs), way(&self.target, joint, own)])
    }

    /// Feet stand flat in both rigs, and a spine is as straight as its owner's gets, so only limbs are turned.
    fn align(&self) -> Vec<Quat> {
        let mut ways = vec![[Vec3::ZERO; 2]; self.sources.len()];
        for (joint, parent) in self.bones() {
            ways[parent as usize] = [0, 1].map(|rig| ways[parent as usize][rig] + self.bone(rig, joint, parent));
        }
        for (joint, way) in (0..).zip(&mut ways).filter(|(_, way)| **way == [Vec3::ZERO; 2]) {
            *way = self.forearm(joint).unwrap_or(*way);
        }
        let (mut turns, mut is_in_foot) = (vec![Quat::IDENTITY; ways.len()], vec![false; ways.len()]);
        for &joint in &self.target.order {
            let (parent, [theirs, own]) =
                (self.parents[joint as usize].map(|parent| parent as usize), ways[joint as usize]);
            is_in_foot[joint as usize] = parent.is_some_and(|parent| is_in_foot[parent])
                || self.legs.iter().flat_map(|legs| &legs.all).any(|leg| leg[2] == joint);
            if !is_in_foot[joint as usize]
                && !self.legs.as_ref().is_some_and(|legs| legs.is_central(&self.rigs[1], joint))
            {
                let inherited = parent.map_or(Quat::IDENTITY, |parent| turns[parent]);
                let has_length = theirs.length().min(own.length()) > 1e-4;
                turns[joint as usize] = if has_length { arc(inherited * own, theirs) * inherited } else { inherited };
            }
        }
        turns
    }

    /// Whether a joint carries the whole figure.
    fn travels(&self, joint: u32) -> bool {
        self.legs.as_ref().is_some_and(|legs| self.target.lineage(legs.pelvis).any(|above| above == joint))
    }

    /// Whether the two are one skeleton with the same axes, so that a joint's local pose means the same in both.
    ///
    /// One may be posed otherwise at rest. Joints that are turned otherwise but lie in the same places have other axes.
    fn is_same_skeleton(&self, moved: &[bool]) -> bool {
        let (mut is_turned, mut is_posed) = (false, false);
        for (joint, from) in (0..)
            .zip(self.sources)
            .filter_map(|(joint, from)| Some((joint, (*from)?)))
            .filter(|&(joint, _)| moved[joint as usize])
        {
            let (theirs, own) = (&self.source.model.nodes[from as usize], &self.original.nodes[joint as usize]);
            if own.parent != self.target.nodes[joint as usize].parent {
                return false;
            }
            let is_under_same = own
                .parent
                .is_some_and(|parent| moved[parent as usize] && self.sources[parent as usize] == theirs.parent)
                || {
                    let [a, b] = [
                        self.source.rest.global(theirs.parent, &self.source.model),
                        self.target_rest.global(own.parent, &self.target),
                    ];
                    is_near(a.position, b.position) && is_same_turn(a.rotation, b.rotation) && is_near(a.scale, b.scale)
                };
            let is_in_place = is_near(theirs.rest.position, own.rest.position);
            if !is_under_same || !is_near(theirs.rest.scale, own.rest.scale) || !(is_in_place || self.travels(joint)) {
                return false;
            }
            is_turned |= !is_in_place || !is_same_turn(theirs.rest.rotation, own.rest.rotation);
            is_posed |= self.parents[joint as usize]
                .is_some_and(|parent| !is_near(self.bone(0, joint, parent), self.bone(1, joint, parent)));
        }
        self.facing == Transform::IDENTITY && (!is_turned || is_posed)
    }

    /// One of the source's clips, for the target.
    pub fn clip(&self, index: u32) -> Clip {
        let (model, clip) = (&self.source.model, &*self.source.model.clips[index as usize]);
        let mut keyed = vec![Vec::new(); model.nodes.len()];
        for channel in &clip.channels {
            keyed[channel.node as usize].push(channel);
        }
        let mut is_carried = vec![false; model.nodes.len()];
        for &joint in &model.order {
            is_carried[joint as usize] =
                keyed[joint as usize].iter().any(|channel| channel.property != Property::Morphs)
                    || model.nodes[joint as usize].parent.is_some_and(|parent| is_carried[parent as usize]);
        }
        let moved: Vec<bool> =
            self.sources.iter().map(|from| from.is_some_and(|from| is_carried[from as usize])).collect();
        let has_loose_keys = |from: u32| {
            model
                .lineage(from)
                .skip(1)
                .any(|above| !keyed[above as usize].is_empty() && !self.sources.contains(&Some(above)))
        };
        let is_top = |joint: usize| self.parents[joint].is_none_or(|parent| !moved[parent as usize]);
        let is_verbatim = self.is_same_skeleton(&moved)
            && !(0..moved.len())
                .any(|joint| moved[joint] && is_top(joint) && self.sources[joint].is_some_and(has_loose_keys));
        let times = if is_verbatim { Arc::new([0.0]) } else { keys::times(clip) };
        let mut poses = vec![Vec::new(); moved.len()];
        for &time in times.iter().filter(|_| !is_verbatim) {
            let pose = self.pose(index, time, &moved);
            for (joint, own) in (0..).zip(&mut poses).filter(|&(joint, _)| moved[joint as usize]) {
                own.push(pose.get(joint));
            }
        }
        let mut channels = Vec::new();
        for (joint, from) in (0..).zip(self.sources).filter_map(|(joint, from)| Some((joint, (*from)? as usize))) {
            let (own, theirs) = (&self.original.nodes[joint as usize], &model.nodes[from]);
            let is_keyed = |property: Property| keyed[from].iter().any(|channel| channel.property == property);
            let is_kept = |channel: &&&Channel| match channel.property {
                Property::Morphs => own.morphs.len() == theirs.morphs.len(),
                _ => is_verbatim,
            };
            channels
                .extend(keyed[from].iter().filter(is_kept).map(|&channel| Channel { node: joint, ..channel.clone() }));
            if moved[joint as usize] && is_verbatim {
                let still = keys::channels(joint, (&times, std::slice::from_ref(&theirs.rest)), &own.rest, |_| false);
                channels.extend(still.filter(|channel| !is_keyed(channel.property)));
            } else if moved[joint as usize] {
                channels.extend(keys::channels(joint, (&times, &poses[joint as usize]), &own.rest, is_keyed));
            }
        }
        Clip { length: clip.length, channels }
    }

    /// The target's pose at a time of a clip. The joints that are not `moved` stay at rest.
    fn pose(&self, clip: u32, time: f32, moved: &[bool]) -> Pose {
        let (model, mut theirs, mut pose) = (&self.source.model, self.source.rest.clone(), self.target_rest.clone());
        self.source.sample(clip, time, &mut theirs);
        let (all, mut own) = (globals(&theirs, model, &self.facing), self.rigs[1].rest.clone());
        let now: Vec<_> =
            self.sources.iter().zip(&own).map(|(from, own)| from.map_or(*own, |from| all[from as usize])).collect();
        for &joint in &self.target.order {
            let (node, index) = (&self.target.nodes[joint as usize], joint as usize);
            let (above, mut local) =
                (node.parent.map_or(Transform::IDENTITY, |parent| own[parent as usize]), node.rest);
            if let Some(from) = self.sources[index].filter(|_| moved[index]) {
                let ([was, rest], source) =
                    (self.rigs.each_ref().map(|rig| rig.rest[index]), &model.nodes[from as usize]);
                let turned = now[index].rotation * was.rotation.conjugate() * self.alignments[index] * rest.rotation;
                local.rotation = above.local_rotation(turned);
                let (parent, played) = (self.parents[index].filter(|&parent| moved[parent as usize]), theirs.get(from));
                let may_slide = |parent: u32| {
                    let [theirs, own] = [0, 1].map(|rig| self.bone(rig, joint, parent).length());
                    self.legs.is_none() || (theirs - own).abs() <= 0.01 * own
                };
                if parent.is_none() || self.travels(joint) {
                    local.position =
                        above.local_point(rest.position + (now[index].position - was.position) * self.ratio);
                } else if played.position != source.rest.position && parent.is_some_and(may_slide) {
                    let home =
                        source.parent.map_or(self.facing, |parent| all[parent as usize]).point(source.rest.position);
                    let slide = (now[index].position - home) * if self.legs.is_some() { 1.0 } else { self.ratio };
                    local.position += Transform { position: Vec3::ZERO, ..above }.local_point(slide);
                }
                // Each axis takes the stretch that lies along it.
                let (stretch, axes) = (played.scale / source.rest.scale, now[index].rotation.conjugate() * turned);
                if stretch.is_finite() && stretch != Vec3::ONE {
                    local.scale *=
                        Vec3::from(Vec3::AXES.map(|axis| axes * axis).map(|axis| (axis * axis).dot(stretch)));
                }
                local = Some(local).filter(|local| local.matrix().is_finite()).unwrap_or(node.rest);
                pose.set(joint, &local);
            }
            own[index] = above.then(&local);
        }
        if let Some(legs) = self.legs.as_ref().filter(|legs| moved[legs.pelvis as usize]) {
            let toe = |foot: u32| self.bones().find(|&(_, parent)| parent == foot).map(|(toe, _)| toe);
            legs.plant(&self.rigs, &now, &mut Limbs { pose: &mut pose, model: &self.target }, &self.target_rest, toe);
        }
        floating::restore(&mut pose, &self.target, self.original);
        pose
    }
}
