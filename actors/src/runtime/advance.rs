//! The Advance phase: runs that reach beyond their object or can be blocked go first and alone, then the shards side by side.

use super::{Mail, RunRef, Scheduler, Sender, Systems};
use crate::group;

impl Scheduler {
    /// Moves every playing group and text on by one tick, and works out the world pose of every node that moved.
    pub fn advance(&mut self, systems: &dyn Systems) {
        let span = tracing::debug_span!("groups").entered();
        let (events, held) = (self.out.events.len(), self.out.held.len());
        while let Some((sender, _)) = self.serial_alarms.pop_due(self.stage.tick) {
            let run = self.stage.group(RunRef { object: sender.object, slot: sender.slot });
            let Some((owner, run)) = run.filter(|(_, run)| run.is_playing() && run.is_serial()) else { continue };
            (self.out.sender, self.out.cause) = (sender, run.cause);
            let mut send = |message| self.out.send(sender.object, Mail::Group(sender.slot, message));
            let poses: smallvec::SmallVec<[_; 2]> = run.next_poses(owner.template, self.stage.tick).collect();
            if !poses.is_empty() && systems.blocks(&self.stage, &poses) {
                send(group::Message::Block);
            } else {
                run.is_blocked
                    .then_some(group::Message::Unblock)
                    .into_iter()
                    .chain([group::Message::Wake])
                    .for_each(send);
            }
            self.deliver_stack(false);
        }
        self.stage.leave_unsettled();
        self.advance_shards();
        // Which shard an object lives in is chance, so what was said is put in the order of who said it.
        sort_by_sender(&mut self.out.events[events..]);
        sort_by_sender(&mut self.out.held[held..]);
        sort_by_sender(&mut self.out.notices);
        drop(span);
        self.out.cause = super::Cause::default();
        self.texts.advance(&mut self.crew, &self.stage, &mut self.out);
        self.stage.tick += 1;
    }

    fn advance_shards(&mut self) {
        let Self { stage, crew, out, .. } = self;
        stage.active.sort_unstable();
        let work = stage.active.iter().map(|&index| stage.shard(index).rig.gliding()).sum();
        if let Some((index, panic)) = crew.share(&mut stage.shards, &stage.active, work, &stage.scene, stage.tick) {
            out.delivery = stage.shard(index).out.delivery;
            std::panic::resume_unwind(panic);
        }
        for &index in &stage.active {
            stage.shards[index as usize].iter_mut().for_each(|shard| out.append(&mut shard.out));
        }
    }
}

fn sort_by_sender<T>(said: &mut [(Sender, T)]) {
    // It usually is sorted, and a stable sort would allocate to find that out.
    if !said.is_sorted_by_key(|(sender, _)| *sender) {
        said.sort_by_key(|(sender, _)| *sender);
    }
}
