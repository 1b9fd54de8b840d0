//! The poses that the host draws. What a rollback has moved glides to its new place.

use std::collections::BTreeSet;

use cuework_config::Transform;
use glam::{Quat, Vec3};
use rustc_hash::FxHashMap;

use crate::{NodeId, Pose};

/// Seconds in which a correction closes about two thirds of its way.
const EASING_SECONDS: f32 = 0.1;
/// Metres beyond which a correction is shown as a jump, since a glide would sweep through the level.
const LEAP: f32 = 2.0;
/// Metres, and about radians, below which a correction is over.
const NEGLIGIBLE: f32 = 1e-4;

struct Node {
    /// As it is simulated.
    exact: Transform,
    /// As it was shown a step ago, and is now.
    shown: [Transform; 2],
    /// What has been added to `exact` to give that.
    offset: (Vec3, Quat),
    /// Those of its poses, with `ADDED` and `SNAPPED` until they have been given.
    flags: u32,
}

#[derive(Default)]
pub(super) struct Smoother {
    nodes: FxHashMap<NodeId, Node>,
    /// The nodes that the host has yet to see at rest.
    active: BTreeSet<NodeId>,
    /// The nodes that the host knows of but that are gone.
    removed: Vec<Pose>,
    poses: Vec<Pose>,
}

const NO_OFFSET: (Vec3, Quat) = (Vec3::ZERO, Quat::IDENTITY);

/// `pose`, moved and turned by a correction that is still to be made.
pub(super) fn shifted(pose: Transform, offset: (Vec3, Quat)) -> Transform {
    match offset == NO_OFFSET {
        true => pose,
        false => {
            Transform { position: pose.position + offset.0, rotation: (offset.1 * pose.rotation).normalize(), ..pose }
        }
    }
}

impl Node {
    fn snap(&mut self) {
        (self.shown, self.offset) = ([self.exact; 2], NO_OFFSET);
        self.flags |= Pose::SNAPPED;
    }
}

impl Smoother {
    /// Takes a pose in, and gives its node if that has changed but is not new.
    fn take(&mut self, pose: &Pose) -> Option<&mut Node> {
        let exact = pose.transform();
        if pose.has(Pose::REMOVED) {
            let is_known = self.nodes.remove(&pose.id).is_some_and(|node| node.flags & Pose::ADDED == 0);
            self.removed.extend(is_known.then_some(*pose));
            return None;
        }
        let flags = pose.flags | Pose::ADDED | Pose::SNAPPED;
        let node = self.nodes.entry(pose.id).or_insert_with(|| {
            self.active.insert(pose.id);
            Node { exact, shown: [exact; 2], offset: NO_OFFSET, flags }
        });
        if node.exact == exact && (node.flags ^ pose.flags) & Pose::VISIBLE == 0 {
            return None;
        }
        (node.exact, node.flags) = (exact, node.flags & !Pose::VISIBLE | pose.flags & Pose::VISIBLE);
        self.active.insert(pose.id);
        Some(node)
    }

    /// Takes the poses that a rollback has given the present tick. `moved` is called for each node that is elsewhere now.
    pub fn correct(&mut self, poses: &[Pose], mut moved: impl FnMut(NodeId)) {
        for pose in poses {
            let Some(node) = self.take(pose) else { continue };
            let (shown, exact) = (node.shown[1], node.exact);
            node.offset = (shown.position - exact.position, shown.rotation * exact.rotation.inverse());
            if node.offset.0.length() > LEAP {
                node.snap();
            }
            moved(pose.id);
        }
    }

    /// Takes the poses that a new step of so many seconds has changed.
    pub fn step(&mut self, poses: &[Pose], seconds: f32) {
        for pose in poses {
            if let Some(node) = self.take(pose).filter(|_| pose.has(Pose::SNAPPED)) {
                node.snap();
            }
        }
        let left = EASING_SECONDS / (EASING_SECONDS + seconds);
        for id in &self.active {
            let Some(node) = self.nodes.get_mut(id) else { continue };
            let (shift, turn) = (node.offset.0 * left, Quat::IDENTITY.lerp(node.offset.1, left));
            let is_over = shift.length() < NEGLIGIBLE && turn.xyz().length() < NEGLIGIBLE;
            node.offset = if is_over { NO_OFFSET } else { (shift, turn) };
            node.shown = [node.shown[1], shifted(node.exact, node.offset)];
        }
    }

    /// Shows every node where it is simulated, for a world that takes no step in which to glide.
    pub fn settle(&mut self) {
        for id in &self.active {
            if let Some(node) = self.nodes.get_mut(id).filter(|node| node.shown != [node.exact; 2]) {
                node.snap();
            }
        }
    }

    /// What is still to be made of a node's corrections.
    pub fn offset(&self, id: NodeId) -> (Vec3, Quat) {
        self.nodes.get(&id).map_or(NO_OFFSET, |node| node.offset)
    }

    /// The poses that have changed since the last call, `alpha` of the way through the last step.
    pub fn read(&mut self, alpha: f32) -> &[Pose] {
        self.poses.clear();
        self.poses.append(&mut self.removed);
        self.active.retain(|&id| {
            let Some(node) = self.nodes.get_mut(&id) else { return false };
            let ([from, to], flags) = (node.shown, node.flags);
            let rotation = if from == to { to.rotation } else { from.rotation.lerp(to.rotation, alpha) };
            self.poses.push(Pose {
                id,
                flags,
                position: (from.position + (to.position - from.position) * alpha).into(),
                rotation: (if rotation.w < 0.0 { -rotation } else { rotation }).into(),
                scale: (from.scale + (to.scale - from.scale) * alpha).into(),
            });
            node.flags &= Pose::VISIBLE;
            node.shown != [node.exact; 2] || node.offset != NO_OFFSET
        });
        &self.poses
    }
}
