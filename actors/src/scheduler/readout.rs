//! Gathers the poses that have changed into the host's buffer, on all threads.

use std::mem::ManuallyDrop;

use bytemuck::Zeroable;
use cuework_config::Transform;

use super::Scheduler;
use crate::protocol::{ObjectId, Pose};
use crate::store::Window;

/// So many poses are copied in the time that one is worked out.
const COPIES_PER_NODE: usize = 4;

impl Scheduler {
    /// Adds to `objects` those that are new, or have a node that has been given another look, since the last call.
    pub fn take_redressed(&mut self, objects: &mut Vec<ObjectId>) {
        for shard in self.store.shards.iter_mut().flatten() {
            let slots = shard.redressed.ones().filter_map(|position| shard.object_slots[position].as_ref());
            objects.extend(slots.map(|slot| slot.actors.object.id));
            shard.redressed.clear();
        }
    }

    /// Makes `out` the poses that changed since the last call, blended to `alpha` of the way through the last step.
    pub fn read_poses(&mut self, alpha: f32, out: &mut Vec<Pose>) {
        let Self { store, pool, unread: (shards, counts), .. } = self;
        shards.clear();
        counts.clear();
        for (shard, index) in store.shards.iter_mut().flatten().zip(0..) {
            if let count @ 1.. = shard.hierarchy.count_unread(alpha < 1.0) {
                shards.push(index);
                counts.push(count);
            }
        }
        let total = store.removed.len() + counts.iter().sum::<usize>();
        out.reserve_exact(total.saturating_sub(out.len()));
        out.resize(total, Pose::zeroed());

        // Workers take only what they own, and copying through buffers of their own would double the cost of a read.
        let mut buffer = ManuallyDrop::new(std::mem::take(out));
        // SAFETY: Each window is dropped by its task, and `share` waits for all of those. Only then is the buffer touched
        // again. If anything unwinds before that, the buffer is leaked, so the windows stay valid for ever.
        #[allow(unsafe_code)]
        let mut rest: &'static mut [Pose] = unsafe { std::slice::from_raw_parts_mut(buffer.as_mut_ptr(), total) };
        let mut next = |count: usize| rest.split_off_mut(..count).expect("the counts add up to the total");
        for (place, id) in next(store.removed.len()).iter_mut().zip(store.removed.drain(..)) {
            *place = Pose::new(id, Pose::REMOVED, &Transform::IDENTITY);
        }
        for (&index, &count) in shards.iter().zip(&*counts) {
            store.shard_mut(index).0.window = Some(Window { poses: next(count), alpha });
        }
        if let Some((_, panic)) =
            pool.share(&mut store.shards, shards, total / COPIES_PER_NODE, &store.scene, store.tick)
        {
            std::panic::resume_unwind(panic);
        }
        *out = ManuallyDrop::into_inner(buffer);
    }
}
