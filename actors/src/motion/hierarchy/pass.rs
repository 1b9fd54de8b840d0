//! Glides, and the pass that brings world poses up to date.

use cuework_config::{Tick, Transform};

use super::{HAS_CHILDREN, Level, NO_LANE, NodeSlot, SOCKET, STALE, TransformHierarchy, WATCHED};
use crate::motion::lanes::{Lane, WIDTH, pass, worlds};
use crate::protocol::{Glide, NodeId, Pose};

/// Lanes that have come and gone are put back in the order of their slots this often, so that the pass reads memory in order.
const SORT_TICKS: Tick = 32;
/// With more nodes than this for each lane, the processor no longer fetches their poses ahead.
const SPARSE: usize = 8;
/// Stale nodes whose local poses are fetched together.
const READ_AHEAD: usize = 32;

#[inline(always)]
fn write(pose: &mut Pose, slot: NodeSlot, new: &Pose, noticed: &mut Vec<NodeSlot>) {
    (pose.position, pose.rotation, pose.scale) = (new.position, new.rotation, new.scale);
    if pose.has(HAS_CHILDREN | WATCHED) {
        noticed.push(slot);
    }
}

impl TransformHierarchy {
    pub fn is_gliding(&self, slot: NodeSlot) -> bool {
        self.links[slot.get()].lane != NO_LANE
    }

    /// The local pose of a node that glides.
    pub fn gliding_local(&self, slot: NodeSlot, tick: Tick) -> Option<Transform> {
        let link = &self.links[slot.get()];
        link.lane().map(|lane| self.levels[link.depth as usize].lanes[lane].local(&self.courses, tick))
    }

    /// The number of nodes that glide.
    pub fn gliding(&self) -> usize {
        self.gliding
    }

    /// Whether the next step has anything to do or to forget.
    pub fn is_busy(&self) -> bool {
        self.gliding > 0 || self.changes.has_saved()
    }

    pub fn glide(&mut self, slot: NodeSlot, glide: &Glide) {
        self.recall();
        self.changes.save(slot, &self.poses[slot.get()]);
        let (course, link) = (self.courses.acquire(glide), &mut self.links[slot.get()]);
        let lane = Lane { slot, parent: link.parent, course, since: glide.since as i32, share: glide.share };
        let level = &mut self.levels[link.depth as usize];
        if let Some(index) = link.lane() {
            return self.courses.release(std::mem::replace(&mut level.lanes[index], lane).course);
        }
        link.lane = level.lanes.len() as u32;
        level.lanes.push(lane);
        level.is_shuffled = true;
        self.gliding += 1;
    }

    /// Ends a node's glide, and says whether it had one.
    pub fn drop_lane(&mut self, slot: NodeSlot) -> bool {
        let link = self.links[slot.get()];
        let Some(index) = link.lane() else { return false };
        self.recall();
        let level = &mut self.levels[link.depth as usize];
        self.courses.release(level.lanes.swap_remove(index).course);
        if let Some(moved) = level.lanes.get(index) {
            self.links[moved.slot.get()].lane = link.lane;
        }
        (self.links[slot.get()].lane, level.is_shuffled) = (NO_LANE, true);
        self.gliding -= 1;
        true
    }

    /// Forgets where things were before the last step.
    pub fn begin_step(&mut self) {
        self.changes.begin_step();
        self.unsaved_tick = None;
    }

    /// Works out the poses that the last pass wrote over, before a change makes that impossible. Later passes save them.
    #[inline]
    pub(super) fn recall(&mut self) {
        let Some(tick) = self.unsaved_tick.take() else { return };
        self.saves_glides = true;
        for block in self.levels.iter().flat_map(|level| level.lanes.chunks(WIDTH)) {
            let worlds = worlds(block, &self.courses, &self.poses, tick);
            block.iter().zip(&worlds).for_each(|(lane, world)| self.changes.save(lane.slot, world));
        }
    }

    /// Brings world poses up to `tick`: those of every glide if `glides`, and of whatever is stale or under what moved.
    ///
    /// `resting` gives the local pose of a node that does not glide, from its owner and id.
    pub fn settle(&mut self, tick: Tick, glides: bool, resting: impl Fn(u32, NodeId) -> Transform) {
        let has_stale = self.levels.iter().any(|level| !level.stale.is_empty());
        if has_stale {
            self.recall();
        } else if !glides {
            return;
        }
        for depth in 0..self.levels.len() {
            self.settle_stale(depth, tick, glides, &resting);
            if glides {
                self.settle_lanes(depth, tick);
            }
            self.pass_on();
        }
        if glides {
            self.changes.unread.union_with(&self.changes.moved);
            self.unsaved_tick = (self.gliding > 0 && !self.saves_glides).then(|| tick.wrapping_sub(1));
        }
    }

    fn settle_stale(&mut self, depth: usize, tick: Tick, glides: bool, resting: impl Fn(u32, NodeId) -> Transform) {
        let Self { poses, links, levels, courses, changes, noticed, sockets, .. } = self;
        let Level { lanes, stale, .. } = &mut levels[depth];
        for (index, &slot) in stale.iter().enumerate() {
            if index % READ_AHEAD == 0 && stale.len() > READ_AHEAD {
                // Local poses are each a cache miss or two. Read in one go, those overlap.
                let next = stale[index..].iter().take(READ_AHEAD).map(|slot| (&links[slot.get()], &poses[slot.get()]));
                let next = next.filter(|(link, pose)| pose.has(STALE) && !pose.has(SOCKET) && link.lane().is_none());
                std::hint::black_box(next.map(|(link, pose)| resting(link.owner, pose.id).scale.z).sum::<f32>());
            }
            let (link, pose) = (&links[slot.get()], &mut poses[slot.get()]);
            // A slot that was left and taken again may be listed at its old depth too.
            if !pose.has(STALE) || link.depth as usize != depth {
                continue;
            }
            pose.flags &= !STALE;
            changes.save(slot, pose);
            let (id, parent, is_socket) = (pose.id, link.parent.get(), pose.has(SOCKET));
            let world = match link.lane() {
                Some(_) if glides => continue,
                // As the pass would, which rounds otherwise. A restore must give the same bits.
                Some(lane) => worlds(&lanes[lane..=lane], courses, poses, tick)[0],
                None if is_socket => {
                    Pose::new(NodeId(0), 0, &poses[parent].transform().then(&sockets[link.owner as usize]))
                }
                None => Pose::new(NodeId(0), 0, &poses[parent].transform().then(&resting(link.owner, id))),
            };
            write(&mut poses[slot.get()], slot, &world, noticed);
            changes.moved.insert(slot.get());
            changes.unread.insert(slot.get());
        }
        stale.clear();
    }

    fn settle_lanes(&mut self, depth: usize, tick: Tick) {
        let Self { poses, links, levels, courses, changes, noticed, saves_glides, .. } = self;
        let (Level { lanes, is_shuffled, .. }, poses) = (&mut levels[depth], &mut poses[..]);
        if tick.is_multiple_of(SORT_TICKS) && std::mem::take(is_shuffled) {
            lanes.sort_unstable_by_key(|lane| lane.slot.0);
            lanes.iter().zip(0..).for_each(|(lane, index)| links[lane.slot.get()].lane = index);
        }
        if lanes.len() * SPARSE < poses.len() {
            // Poses that lie far apart are each a cache miss. Read in one go, those overlap.
            let words = |lane: &Lane| poses[lane.parent.get()].flags ^ poses[lane.slot.get()].scale[2].to_bits();
            std::hint::black_box(lanes.iter().map(words).fold(0, |sum, word| sum ^ word));
        }
        if *saves_glides {
            lanes.iter().for_each(|lane| changes.save(lane.slot, &poses[lane.slot.get()]));
        }
        pass(lanes, (courses, tick), poses, |poses, lane, world| {
            write(&mut poses[lane.slot.get()], lane.slot, world, noticed);
            changes.moved.insert(lane.slot.get());
        });
    }

    /// Tells the children and watchers of what has just moved.
    fn pass_on(&mut self) {
        while let Some(slot) = self.noticed.pop() {
            let pose = &self.poses[slot.get()];
            if pose.has(WATCHED) {
                self.moved_nodes.push((self.links[slot.get()].owner, pose.id));
            }
            let mut child = if pose.has(HAS_CHILDREN) { self.links[slot.get()].first_child } else { NodeSlot::WORLD };
            while child != NodeSlot::WORLD {
                self.mark_stale(child);
                child = self.links[child.get()].next_sibling;
            }
        }
    }
}
