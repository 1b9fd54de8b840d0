//! One shard's nodes as a forest of world poses.

mod pass;

use std::collections::BTreeMap;

use cuework_config::{Tick, Transform};

use super::changes::Changes;
use super::course::Courses;
use super::lanes::Lane;
use crate::protocol::{NodeId, Pose, Socket};

/// A node's position in its shard's arrays. An object's nodes are side by side.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct NodeSlot(pub u32);

impl NodeSlot {
    /// The identity pose, which is the parent of every node that has none. As a link it means "no node".
    pub const WORLD: Self = Self(0);

    pub(super) fn get(self) -> usize {
        self.0 as usize
    }

    pub fn plus(self, offset: u32) -> Self {
        Self(self.0 + offset)
    }
}

/// The hierarchy's own flags share a word with the flags that hosts see, since the pass has that word loaded anyway.
const HAS_CHILDREN: u32 = 1 << 8;
/// Someone wants to hear when it moves.
const WATCHED: u32 = 1 << 9;
/// It is in its level's `stale`.
const STALE: u32 = 1 << 10;
const SELF_VISIBLE: u32 = 1 << 11;
const SELF_ENABLED: u32 = 1 << 12;
/// It and every node above it are enabled.
const ENABLED: u32 = 1 << 13;
/// It stands for a joint that something hangs on, and is in `sockets`.
const SOCKET: u32 = 1 << 14;

/// A node to add.
pub(crate) struct HierarchyNode {
    pub id: NodeId,
    /// The node's parent, which may come later in the same object.
    pub parent: NodeSlot,
    pub depth: u32,
    pub is_watched: bool,
    pub is_hidden: bool,
}

#[derive(Clone, Copy)]
struct Link {
    parent: NodeSlot,
    first_child: NodeSlot,
    next_sibling: NodeSlot,
    previous_sibling: NodeSlot,
    depth: u32,
    /// [`NO_LANE`] at rest.
    lane: u32,
    /// The position of its object in the shard, or for a socket that of its pose in `sockets`.
    owner: u32,
}

const NO_LANE: u32 = u32::MAX;
const UNLINKED: Link = Link {
    parent: NodeSlot::WORLD,
    first_child: NodeSlot::WORLD,
    next_sibling: NodeSlot::WORLD,
    previous_sibling: NodeSlot::WORLD,
    depth: 0,
    lane: NO_LANE,
    owner: 0,
};

impl Link {
    fn lane(&self) -> Option<usize> {
        (self.lane != NO_LANE).then_some(self.lane as usize)
    }
}

/// The nodes at one depth that need work. Going level by level puts parents first with no sorting.
#[derive(Default)]
struct Level {
    lanes: Vec<Lane>,
    /// Whether the lanes may be out of the order of their slots.
    is_shuffled: bool,
    /// The nodes that were placed, or whose parent moved.
    stale: Vec<NodeSlot>,
}

pub(crate) struct TransformHierarchy {
    poses: Vec<Pose>,
    links: Vec<Link>,
    levels: Vec<Level>,
    courses: Courses,
    changes: Changes,
    /// Nodes whose children or watchers have not been told yet that they moved.
    noticed: Vec<NodeSlot>,
    /// Whether the pass saves the poses that it writes over. Only blending needs them, and they would be a third of its traffic.
    saves_glides: bool,
    /// If this step's pass did not: the tick of those poses.
    unsaved_tick: Option<Tick>,
    /// The first slots of the ranges that removed objects left, by their length.
    free: BTreeMap<usize, Vec<NodeSlot>>,
    gliding: usize,
    /// The local pose of each socket, and the positions that removed ones left.
    sockets: Vec<Transform>,
    vacant_sockets: Vec<u32>,
    /// The watched nodes that moved, each with its owner, until the scheduler takes them.
    pub moved_nodes: Vec<(u32, NodeId)>,
}

impl TransformHierarchy {
    pub fn new() -> Self {
        Self {
            poses: vec![Pose::new(NodeId(0), ENABLED, &Transform::IDENTITY)],
            links: vec![UNLINKED],
            levels: Vec::new(),
            courses: Courses::default(),
            changes: Changes::default(),
            noticed: Vec::new(),
            saves_glides: false,
            unsaved_tick: None,
            free: BTreeMap::new(),
            gliding: 0,
            sockets: Vec::new(),
            vacant_sockets: Vec::new(),
            moved_nodes: Vec::new(),
        }
    }

    /// Finds room for an object of `count` nodes.
    pub fn reserve(&mut self, count: usize) -> NodeSlot {
        self.free.get_mut(&count).and_then(Vec::pop).unwrap_or_else(|| {
            let (first, len) = (NodeSlot(self.poses.len() as u32), self.poses.len() + count);
            self.poses.resize(len, Pose::new(NodeId(0), 0, &Transform::IDENTITY));
            self.links.resize(len, UNLINKED);
            self.changes.grow(len);
            first
        })
    }

    /// Gives back the room that growing left over.
    pub fn shrink(&mut self) {
        self.poses.shrink_to_fit();
        self.links.shrink_to_fit();
        self.levels.iter_mut().for_each(|level| level.stale.shrink_to_fit());
        self.changes.shrink();
        self.noticed.shrink_to_fit();
    }

    pub fn add(
        &mut self,
        slot: NodeSlot,
        owner: u32,
        HierarchyNode { id, parent, depth, is_watched, is_hidden }: HierarchyNode,
    ) {
        let mut next_sibling = NodeSlot::WORLD;
        if parent != NodeSlot::WORLD {
            next_sibling = std::mem::replace(&mut self.links[parent.get()].first_child, slot);
            self.links[next_sibling.get()].previous_sibling = slot;
            self.poses[parent.get()].flags |= HAS_CHILDREN;
        }
        let previous_sibling = NodeSlot::WORLD;
        self.links[slot.get()] =
            Link { parent, next_sibling, previous_sibling, depth, owner, ..self.links[slot.get()] };
        let pose = &mut self.poses[slot.get()];
        pose.id = id;
        pose.flags |= Pose::ADDED | Pose::SNAPPED | if is_watched { WATCHED } else { 0 };
        if is_hidden {
            self.changes.hidden.grow_and_insert(slot.get());
        }
        if self.levels.len() <= depth as usize {
            self.levels.resize_with(depth as usize + 1, Level::default);
        }
        self.mark_stale(slot);
    }

    /// Adds the hidden node that stands for a joint, between a mesh and what hangs on that.
    pub fn add_socket(&mut self, slot: NodeSlot, (parent, depth): (NodeSlot, u32), local: Transform) {
        let index = self.vacant_sockets.pop().unwrap_or(self.sockets.len() as u32);
        self.sockets.resize(self.sockets.len().max(index as usize + 1), local);
        self.sockets[index as usize] = local;
        self.add(slot, index, HierarchyNode { id: NodeId(0), parent, depth, is_watched: false, is_hidden: true });
        self.poses[slot.get()].flags |= SOCKET | SELF_ENABLED;
    }

    /// The socket that a node hangs on, if it does.
    fn socket_slot(&self, slot: NodeSlot) -> Option<NodeSlot> {
        Some(self.links[slot.get()].parent).filter(|parent| self.poses[parent.get()].has(SOCKET))
    }

    /// The joint that a node hangs on, if it does.
    pub fn socket(&self, slot: NodeSlot) -> Option<Socket> {
        let slot = self.socket_slot(slot)?;
        let local = self.sockets[self.links[slot.get()].owner as usize];
        Some(Socket { local, is_enabled: self.poses[slot.get()].has(SELF_ENABLED) })
    }

    /// Moves and switches the joint that a node hangs on.
    pub fn set_socket(&mut self, slot: NodeSlot, Socket { local, is_enabled }: Socket) {
        let Some(slot) = self.socket_slot(slot) else { return };
        if !std::mem::replace(&mut self.sockets[self.links[slot.get()].owner as usize], local).is_identical(&local) {
            self.mark_stale(slot);
        }
        if is_enabled != self.poses[slot.get()].has(SELF_ENABLED) {
            self.set_switches(slot, false, is_enabled);
            self.spread_switches(slot);
        }
    }

    /// Removes the `count` slots of an object that has no child objects left, and lists the nodes that the host knew of.
    pub fn remove(&mut self, first: NodeSlot, count: usize, known: &mut Vec<NodeId>) {
        let top = self.socket_slot(first).unwrap_or(first);
        let Link { parent, next_sibling, previous_sibling, .. } = self.links[top.get()];
        match previous_sibling {
            NodeSlot::WORLD => self.links[parent.get()].first_child = next_sibling,
            sibling => self.links[sibling.get()].next_sibling = next_sibling,
        }
        self.links[next_sibling.get()].previous_sibling = previous_sibling;
        for slot in (0..count as u32).map(|offset| first.plus(offset)) {
            self.drop_lane(slot);
            let pose = &mut self.poses[slot.get()];
            if pose.has(SOCKET) {
                self.vacant_sockets.push(self.links[slot.get()].owner);
            }
            known.extend((!pose.has(Pose::ADDED)).then_some(pose.id));
            (pose.flags, self.links[slot.get()]) = (0, UNLINKED);
            self.changes.forget(slot);
        }
        self.free.entry(count).or_default().push(first);
    }

    pub fn world(&self, slot: NodeSlot) -> Transform {
        self.poses[slot.get()].transform()
    }

    pub fn parent_world(&self, slot: NodeSlot) -> Transform {
        self.world(self.links[slot.get()].parent)
    }

    pub fn depth(&self, slot: NodeSlot) -> u32 {
        self.links[slot.get()].depth
    }

    pub fn is_visible(&self, slot: NodeSlot) -> bool {
        self.poses[slot.get()].has(Pose::VISIBLE)
    }

    pub fn is_enabled(&self, slot: NodeSlot) -> bool {
        self.poses[slot.get()].has(ENABLED)
    }

    /// Has the next [`TransformHierarchy::settle`] work out this node's world pose again.
    pub fn mark_stale(&mut self, slot: NodeSlot) {
        let pose = &mut self.poses[slot.get()];
        if !pose.has(STALE) {
            pose.flags |= STALE;
            self.levels[self.links[slot.get()].depth as usize].stale.push(slot);
        }
    }

    /// Visits `top` and every node under it, parents first.
    fn for_subtree(&mut self, top: NodeSlot, mut visit: impl FnMut(&mut Self, NodeSlot)) {
        let mut slot = top;
        loop {
            visit(self, slot);
            let mut next = self.links[slot.get()].first_child;
            while next == NodeSlot::WORLD {
                if slot == top {
                    return;
                }
                Link { next_sibling: next, parent: slot, .. } = self.links[slot.get()];
            }
            slot = next;
        }
    }

    /// Keeps this step's move of a node, and of those under it, from being blended.
    pub fn snap(&mut self, top: NodeSlot) {
        self.for_subtree(top, |hierarchy, slot| hierarchy.poses[slot.get()].flags |= Pose::SNAPPED);
    }

    pub fn unsnap(&mut self) {
        self.poses.iter_mut().filter(|pose| !pose.has(Pose::ADDED)).for_each(|pose| pose.flags &= !Pose::SNAPPED);
    }

    /// Sets a node's own switches. [`TransformHierarchy::spread_switches`] makes them count.
    pub fn set_switches(&mut self, slot: NodeSlot, visible: bool, enabled: bool) {
        let flags = &mut self.poses[slot.get()].flags;
        *flags = *flags & !(SELF_VISIBLE | SELF_ENABLED)
            | (u32::from(visible) * SELF_VISIBLE)
            | (u32::from(enabled) * SELF_ENABLED);
    }

    pub fn spread_switches(&mut self, top: NodeSlot) {
        self.for_subtree(top, |hierarchy, slot| {
            let is_enabled = hierarchy.poses[hierarchy.links[slot.get()].parent.get()].has(ENABLED)
                && hierarchy.poses[slot.get()].has(SELF_ENABLED);
            let pose = &mut hierarchy.poses[slot.get()];
            let is_visible = is_enabled && pose.has(SELF_VISIBLE);
            if is_enabled != pose.has(ENABLED) && pose.has(WATCHED) {
                hierarchy.moved_nodes.push((hierarchy.links[slot.get()].owner, pose.id));
            }
            if is_visible != pose.has(Pose::VISIBLE) {
                hierarchy.changes.unread.insert(slot.get());
            }
            pose.flags = pose.flags & !(ENABLED | Pose::VISIBLE)
                | (u32::from(is_enabled) * ENABLED)
                | (u32::from(is_visible) * Pose::VISIBLE);
        });
    }

    /// The number of poses that have changed since the last [`TransformHierarchy::read`], which must come next.
    pub fn count_unread(&mut self, blends: bool) -> usize {
        if blends {
            self.recall();
        }
        self.changes.count(blends)
    }

    /// Fills `out` with those poses, at `alpha` of the way through the last step.
    pub fn read(&mut self, alpha: f32, out: &mut [Pose]) {
        self.changes.read(&mut self.poses, alpha, out);
    }

    /// Whether the host has been told of a node.
    pub fn is_known(&self, slot: NodeSlot) -> bool {
        !self.poses[slot.get()].has(Pose::ADDED)
    }

    /// Has the host be told of a node as if it were new, and says whether it knew of it.
    pub fn set_unknown(&mut self, slot: NodeSlot) -> bool {
        let was_known = self.is_known(slot);
        self.poses[slot.get()].flags |= Pose::ADDED | Pose::SNAPPED;
        self.changes.unread.insert(slot.get());
        was_known
    }

    /// Has the host be told where a node is, as having jumped there.
    pub fn retell(&mut self, slot: NodeSlot) {
        self.poses[slot.get()].flags |= Pose::SNAPPED;
        self.changes.unread.insert(slot.get());
    }

    pub fn set_known(&mut self, slot: NodeSlot) {
        self.poses[slot.get()].flags &= !Pose::ADDED;
    }
}
