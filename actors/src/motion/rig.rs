//! One shard's nodes as a forest of world poses.

use std::collections::BTreeMap;

use cuework_config::{Tick, Transform};
use fixedbitset::FixedBitSet;
use glam::Quat;

use super::Glide;
use super::lanes::Lanes;
use super::wide::Transformx4;
use crate::protocol::{NodeId, Pose};

/// A node's position in its shard's arrays. An object's nodes are side by side.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Slot(pub u32);

impl Slot {
    /// The identity pose, which is the parent of every node that has none. As a link it means "no node".
    pub const WORLD: Self = Self(0);

    fn get(self) -> usize {
        self.0 as usize
    }

    pub fn plus(self, offset: u32) -> Self {
        Self(self.0 + offset)
    }
}

/// The flags that hosts see. The rest share their word, since the pass has it loaded anyway.
const PUBLIC: u32 = Pose::ADDED | Pose::REMOVED | Pose::VISIBLE | Pose::SNAPPED;
const HAS_CHILDREN: u32 = 1 << 8;
/// Someone wants to hear when it moves.
const WATCHED: u32 = 1 << 9;
/// It is in its level's `stale`.
const STALE: u32 = 1 << 10;
const SELF_VISIBLE: u32 = 1 << 11;
const SELF_ENABLED: u32 = 1 << 12;
/// It and every node above it are enabled.
const ENABLED: u32 = 1 << 13;
/// It is a joint's handle, which hosts are never told of.
const HIDDEN: u32 = 1 << 14;

/// A node to add.
pub(crate) struct Bone {
    pub id: NodeId,
    /// Its parent, which may come later in the same object.
    pub parent: Slot,
    pub depth: u32,
    pub is_watched: bool,
    pub is_hidden: bool,
}

#[derive(Clone, Copy)]
struct Link {
    parent: Slot,
    first_child: Slot,
    next_sibling: Slot,
    depth: u32,
    /// [`NO_LANE`] at rest.
    lane: u32,
    /// The position of its object in the shard.
    owner: u32,
}

const NO_LANE: u32 = u32::MAX;
const UNLINKED: Link = Link {
    parent: Slot::WORLD,
    first_child: Slot::WORLD,
    next_sibling: Slot::WORLD,
    depth: 0,
    lane: NO_LANE,
    owner: 0,
};

impl Link {
    fn lane(&self) -> Option<u32> {
        (self.lane != NO_LANE).then_some(self.lane)
    }
}

/// The nodes at one depth that need work. Going level by level puts parents first with no sorting.
#[derive(Default)]
struct Level {
    lanes: Lanes,
    /// Those that were placed, or whose parent moved.
    stale: Vec<Slot>,
}

/// What has moved.
#[derive(Default)]
struct Changes {
    /// Since the host last read the poses.
    unread: FixedBitSet,
    /// In this step.
    moved: FixedBitSet,
    /// The poses of `moved` before the step, each with its slot in place of its id.
    before: Vec<Pose>,
    /// Nodes whose children or watchers have not been told yet.
    noticed: Vec<Slot>,
}

impl Changes {
    #[inline(always)]
    fn write(&mut self, pose: &mut Pose, slot: Slot, new: &Pose) {
        if !self.moved.put(slot.get()) {
            self.before.push(Pose { id: NodeId(slot.0), ..*pose });
        }
        if pose.has(HAS_CHILDREN | WATCHED) {
            self.noticed.push(slot);
        }
        *pose = Pose { id: pose.id, flags: pose.flags, ..*new };
    }
}

pub(crate) struct Rig {
    poses: Vec<Pose>,
    links: Vec<Link>,
    levels: Vec<Level>,
    changes: Changes,
    /// The first slots of the ranges that removed objects left, by their length.
    free: BTreeMap<usize, Vec<Slot>>,
    gliding: usize,
    /// The watched nodes that moved, each with its owner, until the scheduler takes them.
    pub stirred: Vec<(u32, NodeId)>,
}

impl Rig {
    pub fn new() -> Self {
        Self {
            poses: vec![Pose::new(NodeId(0), ENABLED, &Transform::IDENTITY)],
            links: vec![UNLINKED],
            levels: Vec::new(),
            changes: Changes::default(),
            free: BTreeMap::new(),
            gliding: 0,
            stirred: Vec::new(),
        }
    }

    /// Finds room for an object of `count` nodes.
    pub fn reserve(&mut self, count: usize) -> Slot {
        self.free.get_mut(&count).and_then(Vec::pop).unwrap_or_else(|| {
            let (first, len) = (Slot(self.poses.len() as u32), self.poses.len() + count);
            self.poses.resize(len, Pose::new(NodeId(0), 0, &Transform::IDENTITY));
            self.links.resize(len, UNLINKED);
            self.changes.unread.grow(len);
            self.changes.moved.grow(len);
            first
        })
    }

    /// Gives back the room that growing left over.
    pub fn shrink(&mut self) {
        self.poses.shrink_to_fit();
        self.links.shrink_to_fit();
        self.levels.iter_mut().for_each(|level| level.stale.shrink_to_fit());
        self.changes.before.shrink_to_fit();
        self.changes.noticed.shrink_to_fit();
    }

    pub fn add(&mut self, slot: Slot, owner: u32, Bone { id, parent, depth, is_watched, is_hidden }: Bone) {
        let mut next_sibling = Slot::WORLD;
        if parent != Slot::WORLD {
            next_sibling = std::mem::replace(&mut self.links[parent.get()].first_child, slot);
            self.poses[parent.get()].flags |= HAS_CHILDREN;
        }
        self.links[slot.get()] = Link { parent, next_sibling, depth, owner, ..self.links[slot.get()] };
        let pose = &mut self.poses[slot.get()];
        pose.id = id;
        pose.flags |=
            Pose::ADDED | Pose::SNAPPED | if is_watched { WATCHED } else { 0 } | if is_hidden { HIDDEN } else { 0 };
        if self.levels.len() <= depth as usize {
            self.levels.resize_with(depth as usize + 1, Level::default);
        }
        self.mark_stale(slot);
    }

    /// Removes an object that has no child objects left, and lists the nodes that the host knew of.
    pub fn remove(&mut self, first: Slot, count: usize, known: &mut Vec<NodeId>) {
        let Link { parent, next_sibling, .. } = self.links[first.get()];
        let before = self.children(parent).find(|sibling| self.links[sibling.get()].next_sibling == first);
        match before.filter(|_| self.links[parent.get()].first_child != first) {
            Some(sibling) => self.links[sibling.get()].next_sibling = next_sibling,
            None => self.links[parent.get()].first_child = next_sibling,
        }
        for slot in (0..count as u32).map(|offset| first.plus(offset)) {
            self.drop_lane(slot);
            let pose = &mut self.poses[slot.get()];
            known.extend((!pose.has(Pose::ADDED)).then_some(pose.id));
            (pose.flags, self.links[slot.get()]) = (0, UNLINKED);
            self.changes.unread.set(slot.get(), false);
            self.changes.moved.set(slot.get(), false);
        }
        self.free.entry(count).or_default().push(first);
    }

    fn children(&self, parent: Slot) -> impl Iterator<Item = Slot> {
        let some = |slot: Slot| (slot != Slot::WORLD).then_some(slot);
        std::iter::successors(some(self.links[parent.get()].first_child), move |child| {
            some(self.links[child.get()].next_sibling)
        })
    }

    pub fn world(&self, slot: Slot) -> Transform {
        self.poses[slot.get()].transform()
    }

    pub fn parent_world(&self, slot: Slot) -> Transform {
        self.world(self.links[slot.get()].parent)
    }

    pub fn depth(&self, slot: Slot) -> u32 {
        self.links[slot.get()].depth
    }

    pub fn is_visible(&self, slot: Slot) -> bool {
        self.poses[slot.get()].has(Pose::VISIBLE)
    }

    pub fn is_enabled(&self, slot: Slot) -> bool {
        self.poses[slot.get()].has(ENABLED)
    }

    /// The local pose of a node that glides.
    pub fn gliding_local(&self, slot: Slot, tick: Tick) -> Option<Transform> {
        let link = &self.links[slot.get()];
        link.lane().map(|lane| self.levels[link.depth as usize].lanes.local(lane, tick))
    }

    /// The number of nodes that glide.
    pub fn gliding(&self) -> usize {
        self.gliding
    }

    /// Whether the next step has anything to do or to forget.
    pub fn is_busy(&self) -> bool {
        self.gliding > 0 || !self.changes.before.is_empty()
    }

    pub fn glide(&mut self, slot: Slot, glide: &Glide) {
        let link = &mut self.links[slot.get()];
        self.gliding += usize::from(link.lane == NO_LANE);
        link.lane = self.levels[link.depth as usize].lanes.put(link.lane(), glide, slot, link.parent);
    }

    /// Ends a node's glide, and says whether it had one.
    pub fn drop_lane(&mut self, slot: Slot) -> bool {
        let link = self.links[slot.get()];
        let Some(lane) = link.lane() else { return false };
        let moved = self.levels[link.depth as usize].lanes.remove(lane);
        self.links[moved.get()].lane = lane;
        self.links[slot.get()].lane = NO_LANE;
        self.gliding -= 1;
        true
    }

    /// Has the next [`Rig::settle`] work out this node's world pose again.
    pub fn mark_stale(&mut self, slot: Slot) {
        let pose = &mut self.poses[slot.get()];
        if !pose.has(STALE) {
            pose.flags |= STALE;
            self.levels[self.links[slot.get()].depth as usize].stale.push(slot);
        }
    }

    /// Visits `top` and every node under it, parents first.
    fn for_subtree(&mut self, top: Slot, mut visit: impl FnMut(&mut Self, Slot)) {
        let mut slot = top;
        loop {
            visit(self, slot);
            let mut next = self.links[slot.get()].first_child;
            while next == Slot::WORLD {
                if slot == top {
                    return;
                }
                Link { next_sibling: next, parent: slot, .. } = self.links[slot.get()];
            }
            slot = next;
        }
    }

    /// Keeps this step's move of a node, and of those under it, from being blended.
    pub fn snap(&mut self, top: Slot) {
        self.for_subtree(top, |rig, slot| rig.poses[slot.get()].flags |= Pose::SNAPPED);
    }

    pub fn unsnap(&mut self) {
        self.poses.iter_mut().filter(|pose| !pose.has(Pose::ADDED)).for_each(|pose| pose.flags &= !Pose::SNAPPED);
    }

    /// Sets a node's own switches. [`Rig::spread_switches`] makes them count.
    pub fn set_switches(&mut self, slot: Slot, visible: bool, enabled: bool) {
        let flags = &mut self.poses[slot.get()].flags;
        *flags = *flags & !(SELF_VISIBLE | SELF_ENABLED)
            | (u32::from(visible) * SELF_VISIBLE)
            | (u32::from(enabled) * SELF_ENABLED);
    }

    pub fn spread_switches(&mut self, top: Slot) {
        self.for_subtree(top, |rig, slot| {
            let is_enabled =
                rig.poses[rig.links[slot.get()].parent.get()].has(ENABLED) && rig.poses[slot.get()].has(SELF_ENABLED);
            let pose = &mut rig.poses[slot.get()];
            let is_visible = is_enabled && pose.has(SELF_VISIBLE);
            if is_enabled != pose.has(ENABLED) && pose.has(WATCHED) {
                rig.stirred.push((rig.links[slot.get()].owner, pose.id));
            }
            if is_visible != pose.has(Pose::VISIBLE) {
                rig.changes.unread.insert(slot.get());
            }
            pose.flags = pose.flags & !(ENABLED | Pose::VISIBLE)
                | (u32::from(is_enabled) * ENABLED)
                | (u32::from(is_visible) * Pose::VISIBLE);
        });
    }

    /// Forgets where things were before the last step.
    pub fn begin_step(&mut self) {
        self.changes.moved.clear();
        self.changes.before.clear();
    }

    /// Brings world poses up to `tick`: those of every glide if `glides`, and of whatever is stale or under what moved.
    ///
    /// `resting` gives the local pose of a node that does not glide, from its owner and id.
    pub fn settle(&mut self, tick: Tick, glides: bool, resting: impl Fn(u32, NodeId) -> Transform) {
        for depth in 0..self.levels.len() {
            let Self { poses, links, levels, changes, .. } = self;
            let Level { lanes, stale } = &mut levels[depth];
            for slot in stale.drain(..) {
                let (link, pose) = (&links[slot.get()], &mut poses[slot.get()]);
                let is_due = pose.has(STALE) && !(glides && link.lane != NO_LANE);
                pose.flags &= !STALE;
                if is_due {
                    let local =
                        link.lane().map_or_else(|| resting(link.owner, pose.id), |lane| lanes.local(lane, tick));
                    let world = Pose::new(NodeId(0), 0, &poses[link.parent.get()].transform().then(&local));
                    changes.write(&mut poses[slot.get()], slot, &world);
                }
            }
            for (block, used) in lanes.blocks().filter(|_| glides) {
                let parents = Transformx4::gather(block.parents.map(|parent| &poses[parent.get()]));
                let (locals, uneven) = (block.evaluate(tick), parents.uneven_lanes());
                let mut worlds = parents.then(&locals).scatter();
                if uneven != 0 {
                    for (lane, local) in locals.scatter().iter().enumerate().filter(|(lane, _)| uneven >> lane & 1 == 1)
                    {
                        let parent = poses[block.parents[lane].get()].transform();
                        worlds[lane] = Pose::new(NodeId(0), 0, &parent.then(&local.transform()));
                    }
                }
                for (&slot, world) in block.slots.iter().zip(&worlds).take(used) {
                    changes.write(&mut poses[slot.get()], slot, world);
                }
            }
            self.pass_on();
        }
        self.changes.unread.union_with(&self.changes.moved);
    }

    /// Tells the children and watchers of what has just moved.
    fn pass_on(&mut self) {
        while let Some(slot) = self.changes.noticed.pop() {
            let pose = &self.poses[slot.get()];
            if pose.has(WATCHED) {
                self.stirred.push((self.links[slot.get()].owner, pose.id));
            }
            let mut child = self.links[slot.get()].first_child;
            while child != Slot::WORLD {
                self.mark_stale(child);
                child = self.links[child.get()].next_sibling;
            }
        }
    }

    /// Adds the poses that changed since the last call, at `alpha` of the way through the last step.
    pub fn read(&mut self, alpha: f32, out: &mut Vec<Pose>) {
        let Self { poses, changes: Changes { unread, moved, before, .. }, .. } = self;
        let report = |pose: &mut Pose| {
            let (flags, sign) = (pose.flags & PUBLIC, 1.0f32.copysign(pose.rotation[3]));
            pose.flags &= !(Pose::ADDED | Pose::SNAPPED);
            Pose { flags, rotation: pose.rotation.map(|part| part * sign), ..*pose }
        };
        // A node that has snapped has nowhere to be blended from, for the rest of the step.
        for old in before.iter_mut().filter(|_| alpha < 1.0) {
            let slot = old.id.0 as usize;
            if moved.contains(slot) && !poses[slot].has(HIDDEN) {
                let new = report(&mut poses[slot]);
                moved.set(slot, !new.has(Pose::SNAPPED));
                out.push(if new.has(Pose::SNAPPED) { new } else { blend(old, &new, alpha) });
                unread.set(slot, false);
            }
        }
        for slot in unread.ones() {
            if !poses[slot].has(HIDDEN) {
                out.push(report(&mut poses[slot]));
            }
        }
        unread.clear();
        if alpha < 1.0 {
            // The host has yet to see where these end up.
            unread.union_with(moved);
        }
    }

    /// Whether the host has been told of a node.
    pub fn is_known(&self, slot: Slot) -> bool {
        !self.poses[slot.get()].has(Pose::ADDED)
    }

    pub fn set_known(&mut self, slot: Slot) {
        self.poses[slot.get()].flags &= !Pose::ADDED;
    }
}

fn blend(old: &Pose, new: &Pose, alpha: f32) -> Pose {
    let (from, to) = (old.transform(), new.transform());
    let rotation = from.rotation.lerp(to.rotation, alpha);
    let between = Transform {
        position: from.position.lerp(to.position, alpha),
        rotation: if rotation.w < 0.0 { Quat::from_vec4(-glam::Vec4::from(rotation)) } else { rotation },
        scale: from.scale.lerp(to.scale, alpha),
    };
    Pose::new(new.id, new.flags, &between)
}
