//! The Decide phase, in which the scheduler holds every shard and delivers one whole cascade after another.

use cuework_config::Command;

use super::mail::{Delivery, Envelope};
use super::trace::{self, TraceLine};
use super::{Cause, DeferredMessage, HeldMessage, Mail, ObjectId, Scheduler, Sender, Systems};
use crate::protocol::EventKind;
use crate::text::is_for_text;
use crate::wiring::{Dispatcher, bind};

impl Scheduler {
    /// Begins a step, and delivers what was held over from the last.
    pub fn begin(&mut self, systems: &mut dyn Systems) {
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
        (self.out.tick, self.out.last_id) = (store.tick, Cause::start_of(store.tick));

        self.cascade.grant(self.store.population());
        let mut held = std::mem::take(&mut self.held);
        held.drain(..).for_each(|message| self.run_held(message, systems));
        self.held = held;
        self.cascade.grant(self.store.population());
    }

    fn run_held(&mut self, HeldMessage { to, instigator, deferred, cause }: HeldMessage, systems: &mut dyn Systems) {
        self.out.cause = cause;
        let mut dispatcher = Dispatcher { store: &self.store, out: &mut self.out, cascade: &mut self.cascade };
        match deferred {
            // These outlive their owner, so that a pickup can despawn itself and still pay.
            DeferredMessage::Command(command) => {
                for bound in bind(dispatcher.store, &command, to, instigator) {
                    self.run_command(&bound, (instigator, cause), systems);
                }
            }
            deferred => {
                let Some(owner) = dispatcher.store.get(to) else { return };
                dispatcher.deferred(deferred, owner, instigator);
                self.deliver_all();
            }
        }
    }

    /// Carries out commands from outside, each with all that it sets off.
    pub fn command(&mut self, commands: &[Command], systems: &mut dyn Systems) {
        for batch in commands.chunks(super::warm::BATCH) {
            self.store.warm(batch);
            batch.iter().for_each(|command| self.run_command(command, (None, Cause::default()), systems));
        }
    }

    /// Carries out the commands of the system whose turn it is.
    pub fn relay(&mut self, commands: &[Command], systems: &mut dyn Systems) {
        let turn = self.out.cause;
        commands.iter().for_each(|command| self.run_command(command, (None, turn), systems));
    }

    /// `instigator` is for a keyframe's command that names none.
    fn run_command(
        &mut self,
        command: &Command,
        (instigator, cause): (Option<ObjectId>, Cause),
        systems: &mut dyn Systems,
    ) {
        self.out.cause = self.out.last_id.next();
        self.out.delivery = Some(Delivery { to: ObjectId(u32::MAX), run: None, message: command.name() });
        let system = systems.taker(command);
        if trace::is_on() {
            TraceLine::command(command, system).emit(self.out.cause, cause);
        }
        let outcome = match (command, command.out_of_range_field()) {
            (_, Some(field)) => Err(format!("`{field}` must hold finite numbers between -1e9 and 1e9")),
            _ if system.is_some() => {
                // They hear of what came before first, such as the spawn of the body that this pushes.
                self.deliver_notices(systems);
                self.visit(|context| systems.command(command, context))
            }
            _ if is_for_text(command) => self.texts.command(command, &self.store, &mut self.out),
            (Command::ReloadScene(_), _) => Err("only the host can reload the scene".to_owned()),
            (Command::Spawn(spawn), _) => self.spawn(spawn),
            (Command::Despawn(despawn), _) => self.despawn(despawn),
            _ => match self.store.obstacle(command, systems) {
                Ok(None) => Dispatcher { store: &self.store, out: &mut self.out, cascade: &mut self.cascade }
                    .command(command, instigator),
                Ok(Some(obstacle)) => Err(obstacle.into()),
                Err(message) => Err(message),
            },
        };
        if let (Command::Seek(seek), Ok(())) = (command, &outcome) {
            self.sought.push((seek.object.clone(), seek.group.clone()));
        }
        if let Err(message) = outcome {
            self.out.mail.clear();
            self.out.emit(EventKind::CommandFailed { cmd: command.name(), object: command.object().cloned(), message });
        }
        self.deliver_all();
    }

    /// Delivers the mail that was just sent, in order and depth first, until none is left.
    pub(super) fn deliver_all(&mut self) {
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
            let (shard, scene) = self.store.shard_mut(place.shard);
            shard.deliver(place.position, envelope.mail, scene, &mut self.out);
            self.store.touch(place.shard);
        }
    }
}
