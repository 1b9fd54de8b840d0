//! Hands each message to its actor, and wakes a shard's groups in Advance.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use cuework_config::limits::MAX_SPARE_KEYS;
use cuework_config::{Scene, Tick};

use super::BATCH;
use super::describe::trace_line;
use super::warm::warm;
use crate::protocol::{
    Cause, Context, Cycle, Envelope, GroupMessage, Mail, ObjectMessage, Outbox, RunRef, Sender, is_tracing,
};
use crate::store::{Group, ObjectActors, ObjectSlot, Shard, Sleeper, Window};
use crate::workers::Task;

impl Task for Shard {
    fn run(&mut self, scene: &Scene, tick: Tick) {
        if let Some(Window { poses, alpha }) = self.window.take() {
            return self.hierarchy.read(alpha, poses);
        }
        self.alarms.take_due(tick, &mut self.due);
        if !self.due.is_empty() {
            // The outbox goes back even after a panic, since it says what was being handled.
            let mut out = std::mem::take(&mut self.out);
            let outcome = catch_unwind(AssertUnwindSafe(|| self.wake(scene, tick, &mut out)));
            self.out = out;
            outcome.unwrap_or_else(|panic| resume_unwind(panic));
        }
        self.settle(scene, tick + 1, true);
    }
}

impl Shard {
    /// Has one of the actors at `position` handle a message. What it sends ends up on top of `out`'s stack.
    #[inline(always)]
    pub fn deliver(&mut self, position: u32, mail: Mail, scene: &Scene, out: &mut Outbox) {
        let changes = !mail.only_reads();
        self.copies().stir(position, out.tick, changes);
        let Some(ObjectSlot { actors, slot, template, .. }) = &mut self.object_slots[position as usize] else { return };
        if changes {
            self.unhashed.insert(position as usize);
            self.is_hashed = false;
        }
        let sent = out.mail.len();
        let context = &mut Context { scene, template: scene.template(*template), out };
        match mail {
            Mail::Object(message) => {
                if matches!(message, ObjectMessage::Dress(..)) {
                    self.redressed.insert(position as usize);
                }
                actors.object.handle(message, (&mut self.hierarchy, *slot), context);
            }
            Mail::Group(run, message) => {
                let is_new = |key: &&_| actors.groups.get(run.0 as usize).is_none_or(|group| !group.has_key(key));
                if let Some(key) = message.key().filter(is_new) {
                    actors.put_group(run, Group::new(key, context.template));
                }
                let (object, group) = (&actors.object, &mut actors.groups[run.0 as usize]);
                if let Some(step) = group.handle(message, (object, run), context) {
                    match group.is_serial() {
                        true => context.out.serial_alarms.push((step, RunRef { object: object.id, slot: run })),
                        false => self.alarms.set(step, context.out.tick, (position, run)),
                    }
                }
            }
            Mail::Cycle(key, message) => {
                // Each node of the level could be a target of its own.
                let most = MAX_SPARE_KEYS + context.template.cycles.len() * context.out.living_nodes;
                let index = actors.find_cycle(&key).unwrap_or_else(|| actors.add_cycle(Cycle { key, index: 0 }, most));
                actors.cycles[index].handle(message, context);
            }
            Mail::Request(_) => unreachable!("requests are answered by the scheduler, which can read every shard"),
        }
        out.mail[sent..].reverse();
    }

    /// The address of a group that plays and keeps to its own object, and what started it.
    fn sleeper(&self, (position, slot): Sleeper) -> Option<(Sender, Cause)> {
        let ObjectActors { object, groups, .. } = &self.object_slots[position as usize].as_ref()?.actors;
        let group = groups.get(slot.0 as usize).filter(|group| group.is_playing() && !group.is_serial())?;
        Some((Sender { object: object.id, group: group.index, slot }, group.cause))
    }

    /// The Advance phase for the runs that keep to their own object.
    fn wake(&mut self, scene: &Scene, tick: Tick, out: &mut Outbox) {
        out.tick = tick;
        let mut due = std::mem::take(&mut self.due);
        for (index, &sleeper @ (position, _)) in due.iter().enumerate() {
            if index % BATCH == 0 {
                warm(due[index..].iter().take(BATCH).map(|&(position, _)| (&*self, position)));
            }
            let Some((sender, cause)) = self.sleeper(sleeper) else { continue };
            (out.sender, out.cause) = (sender, cause);
            out.send(sender.object, Mail::Group(sender.slot, GroupMessage::Wake));
            while let Some(envelope) = out.mail.pop() {
                debug_assert_eq!(envelope.to, sender.object, "a shard's runs keep to their own objects");
                out.open(&envelope, envelope.cause);
                self.trace(position, &envelope, scene, out);
                self.deliver(position, envelope.mail, scene, out);
            }
        }
        due.clear();
        (self.due, out.delivery) = (due, None);
    }

    /// Tells a subscriber that asks for it about a message that has just been opened.
    #[inline]
    pub fn trace(&self, position: u32, envelope: &Envelope, scene: &Scene, out: &Outbox) {
        if is_tracing() {
            trace_line(&envelope.mail, &self.object_slot(position).actors, scene).emit(out.cause, envelope.cause);
        }
    }
}
