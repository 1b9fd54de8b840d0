//! The Advance phase: runs that reach beyond their object or can be blocked go first and alone, then the shards side by side.

use super::Scheduler;
use crate::protocol::{Cause, GroupMessage, Mail, ObjectId, RunRef, Sender};
use crate::store::{Colliders, Sleeper};

/// Lists that are kept only for their room.
#[derive(Default)]
pub(super) struct Scratch {
    due: Vec<Sleeper>,
    order: Vec<(Sender, u32)>,
}

impl Scheduler {
    /// Moves every playing group and text on by one tick, and works out the world pose of every node that moved.
    pub fn advance(&mut self, colliders: &dyn Colliders) {
        debug_assert!(self.out.mail.is_empty(), "Decide delivers all its mail");
        let span = tracing::debug_span!("groups").entered();
        let (events, held) = (self.out.events.len(), self.out.held.len());
        let Scratch { mut due, mut order } = std::mem::take(&mut self.scratch);
        self.serial_alarms.take_due(self.store.tick, &mut due);
        order.extend(due.drain(..).filter_map(|(object, slot)| {
            let (owner, run) = self.store.group(RunRef { object: ObjectId(object), slot })?;
            Some((Sender { object: owner.id, group: run.index, slot }, 0))
        }));
        order.sort_unstable();
        for (sender, _) in order.drain(..) {
            let run = self.store.group(RunRef { object: sender.object, slot: sender.slot });
            let Some((owner, run)) = run.filter(|(_, run)| run.is_playing() && run.is_serial()) else { continue };
            (self.out.sender, self.out.cause) = (sender, run.cause);
            let mut send = |message| self.out.send(sender.object, Mail::Group(sender.slot, message));
            let poses: smallvec::SmallVec<[_; 2]> = run.next_poses(owner.template, self.store.tick).collect();
            if !poses.is_empty() && colliders.blocks(&self.store, &poses) {
                send(GroupMessage::Block);
            } else {
                run.is_blocked.then_some(GroupMessage::Unblock).into_iter().chain([GroupMessage::Wake]).for_each(send);
            }
            self.deliver_stack(false);
        }
        self.store.leave_unsettled();
        self.advance_shards();
        // Which shard an object lives in is chance, so what was said is put in the order of who said it.
        sort_by_sender(&mut self.out.events[events..], &mut order);
        sort_by_sender(&mut self.out.held[held..], &mut order);
        sort_by_sender(&mut self.out.notices, &mut order);
        self.scratch = Scratch { due, order };
        drop(span);
        self.out.cause = Cause::default();
        self.texts.advance(&mut self.pool, &self.store, &mut self.out);
        self.store.tick += 1;
    }

    fn advance_shards(&mut self) {
        let Self { store, pool, out, .. } = self;
        store.active.sort_unstable();
        if crate::protocol::is_tracing() {
            store.shards.iter_mut().flatten().for_each(|shard| shard.out.epoch = out.epoch);
        }
        let work = store.active.iter().map(|&index| store.shard(index).hierarchy.gliding()).sum();
        if let Some((index, panic)) = pool.share(&mut store.shards, &store.active, work, &store.scene, store.tick) {
            out.delivery = store.shard(index).out.delivery;
            std::panic::resume_unwind(panic);
        }
        for &index in &store.active {
            if let Some(shard) = &mut store.shards[index as usize] {
                out.append(&mut shard.out);
            }
        }
        store.recount(out.altered.drain(..));
    }
}

/// A stable sort that allocates nothing, and moves each large item once.
fn sort_by_sender<T>(said: &mut [(Sender, T)], order: &mut Vec<(Sender, u32)>) {
    if said.is_sorted_by_key(|(sender, _)| *sender) {
        return;
    }
    order.extend(said.iter().zip(0..).map(|((sender, _), index)| (*sender, index)));
    order.sort_unstable();
    for first in 0..said.len() {
        let mut place = first;
        loop {
            let source = std::mem::replace(&mut order[place].1, place as u32) as usize;
            if source == first {
                break;
            }
            said.swap(place, source);
            place = source;
        }
    }
    order.clear();
}
