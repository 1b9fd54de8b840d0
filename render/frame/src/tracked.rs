//! The nodes that the host has been told of.

use cuework_actors::protocol::{NodeId, Pose};
use cuework_config::Transform;
use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use crate::Frame;

/// What the host has of one node.
pub(crate) trait Shown: Default {
    /// Adds to a frame whatever is out of date, now that the node is at `world`.
    fn place(&mut self, id: NodeId, world: &Transform, frame: &mut Frame);

    fn remove(self, id: NodeId, frame: &mut Frame);
}

#[derive(Default)]
pub(crate) struct Tracked<T> {
    /// Each with whether it is in `listed`.
    nodes: IndexMap<NodeId, (T, bool), FxBuildHasher>,
    /// The nodes of this frame's draw list that have yet to be placed.
    listed: Vec<(NodeId, Transform)>,
}

impl<T: Shown> Tracked<T> {
    pub fn has(&self, id: NodeId) -> bool {
        self.nodes.contains_key(&id)
    }

    pub fn len(&self) -> usize {
        self.nodes.len()
    }

    /// Notes a node of the draw list.
    pub fn list(&mut self, id: NodeId, world: Transform) -> &mut T {
        self.listed.push((id, world));
        let (shown, is_listed) = self.nodes.entry(id).or_default();
        *is_listed = true;
        shown
    }

    /// Removes the nodes that were visited and not listed, and places the others. A pose is blended, so it goes before the list.
    pub fn settle(&mut self, visited: Option<&[NodeId]>, poses: &[Pose], frame: &mut Frame) {
        let is_gone = |id: &NodeId| self.nodes.get(id).is_some_and(|(_, is_listed)| !is_listed);
        let gone: Vec<_> = match visited {
            Some(visited) => visited.iter().copied().filter(is_gone).collect(),
            None => self.nodes.iter().filter(|(_, (_, is_listed))| !is_listed).map(|(&id, _)| id).collect(),
        };
        for id in gone {
            if let Some((shown, _)) = self.nodes.swap_remove(&id) {
                shown.remove(id, frame);
            }
        }
        let mut next = 0;
        for pose in poses.iter().filter(|pose| !pose.has(Pose::REMOVED)) {
            // Poses mostly come in the order in which their nodes were first listed.
            let is_next = self.nodes.get_index(next).is_some_and(|(&id, _)| id == pose.id);
            if let Some(index) = if is_next { Some(next) } else { self.nodes.get_index_of(&pose.id) } {
                let (shown, is_listed) = &mut self.nodes[index];
                next = index + 1;
                *is_listed = false;
                shown.place(pose.id, &pose.transform(), frame);
            }
        }
        for (id, world) in self.listed.drain(..) {
            let (shown, is_listed) = &mut self.nodes[&id];
            if std::mem::take(is_listed) {
                shown.place(id, &world, frame);
            }
        }
    }
}
