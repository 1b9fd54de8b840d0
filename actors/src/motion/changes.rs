//! What has moved in a shard, and telling the host of it.

use cuework_config::Transform;
use fixedbitset::FixedBitSet;

use super::NodeSlot;
use crate::protocol::{NodeId, Pose};

/// The flags that hosts see.
const PUBLIC: u32 = Pose::ADDED | Pose::REMOVED | Pose::VISIBLE | Pose::SNAPPED;
/// The flags that hosts see only once.
const NEWS: u32 = Pose::ADDED | Pose::SNAPPED;

#[derive(Default)]
pub(super) struct Changes {
    /// Since the host last read the poses.
    pub unread: FixedBitSet,
    /// In this step.
    pub moved: FixedBitSet,
    /// Joints' handles, which hosts are never told of. It is only as long as it need be.
    pub hidden: FixedBitSet,
    /// Poses from before the step, each with its slot in place of its id, and the set of those slots.
    before: Vec<Pose>,
    saved: FixedBitSet,
}

impl Changes {
    pub fn grow(&mut self, slots: usize) {
        [&mut self.unread, &mut self.moved, &mut self.saved].into_iter().for_each(|set| set.grow(slots));
    }

    pub fn shrink(&mut self) {
        self.before.shrink_to_fit();
    }

    pub fn forget(&mut self, slot: NodeSlot) {
        for set in [&mut self.unread, &mut self.moved, &mut self.saved, &mut self.hidden] {
            if set.contains(slot.get()) {
                set.remove(slot.get());
            }
        }
    }

    /// Keeps a node's pose from before the step, unless one has been kept.
    #[inline]
    pub fn save(&mut self, slot: NodeSlot, pose: &Pose) {
        if !self.saved.put(slot.get()) {
            self.before.push(Pose { id: NodeId(slot.0), ..*pose });
        }
    }

    pub fn has_saved(&self) -> bool {
        !self.before.is_empty()
    }

    pub fn begin_step(&mut self) {
        self.moved.clear();
        if self.has_saved() {
            self.saved.clear();
            self.before.clear();
        }
    }

    /// The number of poses that [`Changes::read`] will give.
    pub fn count(&mut self, blends: bool) -> usize {
        if blends {
            self.unread.union_with(&self.moved);
        }
        if !self.hidden.is_empty() {
            self.unread.difference_with(&self.hidden);
        }
        // Baseline x86-64 has no instruction that counts bits, and in a quiet shard most words have none.
        self.unread.as_slice().iter().filter(|&&word| word != 0).map(|word| word.count_ones() as usize).sum()
    }

    /// Fills `out` with the poses that were counted, at `alpha` of the way through the last step.
    pub fn read(&mut self, poses: &mut [Pose], alpha: f32, out: &mut [Pose]) {
        let (Self { unread, moved, before, .. }, mut out) = (self, out.iter_mut());
        for old in before.iter().take_while(|_| alpha < 1.0) {
            let slot = old.id.0 as usize;
            if let Some(place) = (moved.contains(slot) && unread.contains(slot)).then(|| out.next()).flatten() {
                let new = report(&mut poses[slot]);
                // A node that has snapped has nowhere to be blended from, for the rest of the step.
                moved.set(slot, !new.has(Pose::SNAPPED));
                *place = if new.has(Pose::SNAPPED) { new } else { blend(old, &new, alpha) };
                unread.remove(slot);
            }
        }
        unread.ones().zip(out).for_each(|(slot, place)| *place = report(&mut poses[slot]));
        unread.clear();
        if alpha < 1.0 {
            // The host has yet to see where these end up.
            unread.union_with(moved);
        }
    }
}

#[inline(always)]
fn report(pose: &mut Pose) -> Pose {
    let (flags, sign) = (pose.flags & PUBLIC, 1.0f32.copysign(pose.rotation[3]));
    // A store that changes nothing would still have the cache line written back.
    if flags & NEWS != 0 {
        pose.flags &= !NEWS;
    }
    Pose { flags, rotation: pose.rotation.map(|part| part * sign), ..*pose }
}

fn blend(old: &Pose, new: &Pose, alpha: f32) -> Pose {
    let (from, to) = (old.transform(), new.transform());
    let rotation = from.rotation.lerp(to.rotation, alpha);
    let between = Transform {
        position: from.position.lerp(to.position, alpha),
        rotation: if rotation.w < 0.0 { -rotation } else { rotation },
        scale: from.scale.lerp(to.scale, alpha),
    };
    Pose::new(new.id, new.flags, &between)
}
