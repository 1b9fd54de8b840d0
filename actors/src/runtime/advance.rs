//! The Advance phase: runs that reach beyond their object or can be blocked go first and alone, then the shards side by side.

use super::workers::{Job, Workers};
use super::{Mail, RunRef, Scheduler, Sender, Systems};
use crate::group;

impl Scheduler {
    /// Moves every playing group on by one tick, and works out the world pose of every node that moved.
    pub fn advance(&mut self, systems: &dyn Systems) {
        let _span = tracing::debug_span!("advance").entered();
        let (events, held) = (self.out.events.len(), self.out.held.len());
        while let Some((sender, _)) = self.serial_alarms.pop_due(self.stage.tick) {
            let run = self.stage.group(RunRef { object: sender.object, slot: sender.slot });
            let Some((owner, run)) = run.filter(|(_, run)| run.is_playing() && run.is_serial()) else { continue };
            (self.out.sender, self.out.cause) = (sender, run.cause);
            let mut send = |message| self.out.send(sender.object, Mail::Group(sender.slot, message));
            if run
                .next_poses(owner.template, self.stage.tick)
                .any(|(node, local)| systems.blocks(&self.stage, node, &local))
            {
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
        self.stage.tick += 1;
    }

    fn advance_shards(&mut self) {
        self.stage.active.sort_unstable();
        self.prepare_workers();
        let Self { stage, workers, out, tuning, .. } = self;
        let work: usize = stage.active.iter().map(|&index| stage.shard(index).rig.gliding()).sum();
        let (tick, shards) = (stage.tick, std::cell::RefCell::new(&mut stage.shards));
        let lend =
            |&index: &u32| Some(Job { index, shard: shards.borrow_mut()[index as usize].take()?, tick, panic: None });
        let mut first_panic: Option<(u32, _, _)> = None;
        let take_back = |Job { index, shard, panic, .. }| {
            if let Some(panic) = panic.filter(|_| first_panic.as_ref().is_none_or(|&(first, ..)| index < first)) {
                first_panic = Some((index, shard.out.delivery, panic));
            }
            shards.borrow_mut()[index as usize] = Some(shard);
        };
        let jobs = stage.active.iter().filter_map(lend);
        match workers.as_ref().filter(|_| work >= tuning.least_shared_work && stage.active.len() > 1) {
            Some(workers) => workers.run(jobs).for_each(take_back),
            None => jobs.map(|mut job| (job.run(&stage.scene), job).1).for_each(take_back),
        }
        if let Some((_, delivery, panic)) = first_panic {
            out.delivery = delivery;
            std::panic::resume_unwind(panic);
        }
        for &index in &stage.active {
            stage.shards[index as usize].iter_mut().for_each(|shard| out.append(&mut shard.out));
        }
    }

    /// Starts workers once there is enough to share. If the system has no threads to give, the caller works alone.
    fn prepare_workers(&mut self) {
        let (stage, tuning) = (&self.stage, &mut self.tuning);
        let has_room = self.workers.as_ref().is_some_and(|workers| workers.capacity >= stage.shards.len());
        let work = || stage.active.iter().map(|&index| stage.shard(index).rig.gliding()).sum::<usize>();
        if tuning.threads > 1 && !has_room && stage.active.len() > 1 && work() >= tuning.least_shared_work {
            self.workers = Workers::start(tuning.threads - 1, 2 * stage.shards.len(), stage.scene.clone())
                .inspect_err(|error| tracing::warn!(%error, "cannot start workers"))
                .ok();
            if self.workers.is_none() {
                tuning.threads = 1;
            }
        }
    }
}

fn sort_by_sender<T>(said: &mut [(Sender, T)]) {
    // It usually is sorted, and a stable sort would allocate to find that out.
    if !said.is_sorted_by_key(|(sender, _)| *sender) {
        said.sort_by_key(|(sender, _)| *sender);
    }
}
