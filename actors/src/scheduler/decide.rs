//! The Decide phase, in which the scheduler holds every shard and delivers one whole cascade after another.

use std::sync::Arc;

use cuework_config::Name;
use cuework_config::command::{ObjectCommand, StoredCommand, TextCommand};

use super::{HeldMessage, Scheduler};
use crate::object::{Dispatcher, PlayerAction};
use crate::protocol::{Cause, DeferredMessage, Envelope, Mail, ObjectId, Sender, TraceLine, is_tracing};
use crate::store::Colliders;

type Outcome = Result<(), String>;

/// A held-over command, which its owner has passed on to be routed.
pub struct HeldCommand {
    /// The command.
    pub command: Arc<StoredCommand>,
    /// The objects that it is for, if its `object` is an address that matches any.
    pub addressees: Vec<Name>,
    /// The object whose keyframe it is.
    pub sender: ObjectId,
    /// Who set off the run that it came from.
    pub instigator: Option<ObjectId>,
    /// The message that it came from.
    pub cause: Cause,
}

impl Scheduler {
    /// Begins a step.
    pub fn begin_step(&mut self) {
        let store = &mut self.store;
        let mut active = std::mem::take(&mut store.active);
        active.retain(|&index| {
            let shard = store.shard_mut(index).0;
            shard.hierarchy.begin_step();
            shard.is_active = shard.is_busy();
            shard.is_active
        });
        store.active = active;
        self.sought.clear();
        (self.out.tick, self.out.epoch) = (store.tick, store.epoch);
        self.out.last_id = Cause::start_of(store.world_tick());
        self.cascade.grant(self.store.population());
        // They are taken from the end.
        self.held.reverse();
    }

    /// Delivers what was held over from the last step, as far as the next command, which it gives.
    pub fn deliver_held(&mut self) -> Option<HeldCommand> {
        while let Some(HeldMessage { to, instigator, deferred, cause }) = self.held.pop() {
            self.out.cause = cause;
            match (deferred, self.store.get(to)) {
                // A command outlives its owner, so that a pickup can despawn itself and still pay.
                (DeferredMessage::Command(command), _) => {
                    let addressees = self.store.addressees(&command, to, instigator);
                    return Some(HeldCommand { command, addressees, sender: to, instigator, cause });
                }
                (deferred, Some(owner)) => {
                    Dispatcher { store: &self.store, out: &mut self.out, cascade: &mut self.cascade }
                        .deferred(deferred, owner, instigator);
                    self.deliver_all();
                }
                (_, None) => {}
            }
        }
        self.cascade.grant(self.store.population());
        if !self.forced_runs.is_empty() {
            self.force_runs();
        }
        None
    }

    /// Gives the command called `name` its id. `line` describes it, and `cause` set it off.
    #[inline]
    pub fn open_command<'a>(&mut self, name: &'static str, cause: Cause, line: impl FnOnce() -> TraceLine<'a>) {
        self.out.cause = self.out.last_id.next();
        self.blame(name);
        if is_tracing() {
            line().emit(self.out.cause, cause);
        }
    }

    /// Drops the mail of a command that has failed, so that it changes nothing.
    pub fn drop_mail(&mut self) {
        self.out.mail.clear();
    }

    /// Turns a command for an object into mail. `instigator` is for a keyframe's command that names none.
    pub fn object_command(
        &mut self,
        command: &ObjectCommand,
        instigator: Option<ObjectId>,
        colliders: &dyn Colliders,
    ) -> Outcome {
        let action = match command {
            ObjectCommand::Interact(interact) => Some(PlayerAction::Interact(interact)),
            ObjectCommand::TypeKey(typed) => Some(PlayerAction::TypeKey(typed)),
            _ => None,
        };
        if let Some(obstacle) = action.map_or(Ok(None), |action| self.store.obstacle(action, colliders))? {
            return Err(obstacle.into());
        }
        Dispatcher { store: &self.store, out: &mut self.out, cascade: &mut self.cascade }
            .command(command, instigator)?;
        if let ObjectCommand::Seek(seek) = command {
            self.sought.push((seek.object.clone(), seek.group.clone()));
        }
        Ok(())
    }

    /// Carries out a command for a text.
    pub fn text_command(&mut self, command: &TextCommand) -> Outcome {
        self.texts.command(command, &self.store, &mut self.out)
    }

    /// Delivers the mail that was just sent, in order and depth first, until none is left.
    pub fn deliver_all(&mut self) {
        self.deliver_stack(true);
        self.store.settle();
    }

    /// `settles` says that world poses must be current whenever they can be read.
    pub(super) fn deliver_stack(&mut self, settles: bool) {
        self.out.mail.reverse();
        while let Some(envelope) = self.out.mail.pop() {
            self.deliver(envelope, settles);
        }
        self.out.delivery = None;
        self.cascade.end();
        for (step, run) in self.out.serial_alarms.drain(..) {
            self.serial_alarms.set(step, self.out.tick, (run.object.0, run.slot));
        }
    }

    #[inline(always)]
    fn deliver(&mut self, envelope: Envelope, is_serial_phase: bool) {
        // Mail to an object that has been despawned is dropped: its address is never reused.
        let Some(place) = self.store.places.get(envelope.to) else { return };
        let id = if is_serial_phase { self.out.last_id.next() } else { envelope.cause };
        self.out.open(&envelope, id);
        self.store.shard(place.shard).trace(place.position, &envelope, &self.store.scene, &self.out);
        if is_serial_phase {
            self.out.sender = Sender { object: envelope.to, ..Sender::default() };
        }
        if let Mail::Request(request) = envelope.mail {
            self.store.settle();
            let sent = self.out.mail.len();
            Dispatcher { store: &self.store, out: &mut self.out, cascade: &mut self.cascade }
                .request(request, self.store.at(place));
            match self.cascade.is_abandoned() {
                true => self.out.mail.clear(),
                false => self.out.mail[sent..].reverse(),
            }
        } else {
            self.out.living_nodes = self.store.living_nodes;
            let (shard, scene) = self.store.shard_mut(place.shard);
            shard.deliver(place.position, envelope.mail, scene, &mut self.out);
            self.store.touch(place.shard);
            if !self.out.altered.is_empty() {
                self.store.recount(self.out.altered.drain(..));
            }
        }
    }
}
