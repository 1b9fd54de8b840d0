//! The order of a step, and the commands that are for the actors.

use std::any::Any;
use std::borrow::Cow;

use cuework_actors::protocol::Cause;
use cuework_actors::scheduler::{BATCH, HeldCommand};
use cuework_config::command::{Attach, CommandFields, ObjectCommand, StoredCommand, TextCommand, WorldCommand};

use crate::animation::Animation;
use crate::flow::{self, Arrival, Reason};
use crate::protocol::{Command, EventKind};
use crate::system::{Handler, Outcome, Phase, Step};

/// Stands for the objects and texts, as the owner of commands and reads.
pub(crate) struct Actors;

impl Handler<ObjectCommand> for Actors {
    const SYSTEM: Option<&'static str> = None;

    #[inline]
    fn handle(step: &mut Step<'_>, command: ObjectCommand) -> Outcome {
        step.scheduler.object_command(&command, step.instigator, step.systems)
    }
}

impl Handler<TextCommand> for Actors {
    const SYSTEM: Option<&'static str> = None;

    fn handle(step: &mut Step<'_>, command: TextCommand) -> Outcome {
        step.scheduler.text_command(&command)
    }
}

impl Handler<WorldCommand> for Actors {
    const SYSTEM: Option<&'static str> = None;

    fn handle(step: &mut Step<'_>, command: WorldCommand) -> Outcome {
        match command {
            WorldCommand::Spawn(spawn) => step.scheduler.spawn(&spawn),
            WorldCommand::Despawn(despawn) => step.scheduler.despawn(&despawn),
            WorldCommand::Attach(attach) => attach_to_parent(step, &attach),
            WorldCommand::Detach(detach) => step.scheduler.detach(&detach),
            WorldCommand::ReloadScene(_) => Err("only the host can reload the scene".to_owned()),
        }
    }
}

/// An address as the parent is followed from the object whose keyframe this is, or else from the one that is attached.
fn attach_to_parent(step: &mut Step<'_>, attach: &Attach) -> Outcome {
    // Animation must know of a parent that has just been spawned.
    step.deliver_system_mail();
    let store = step.scheduler.store();
    let object = store.require(&attach.object)?.id;
    let parent = store.find(&attach.parent, step.sender.unwrap_or(object), step.instigator)?.id;
    let animation = step.systems.get::<Animation>();
    step.scheduler.attach(attach, parent, |mesh, joint, store| animation?.socket(mesh, joint, store))
}

/// The command that is stored. It fails for one from a save, if this program lacks its system.
pub(super) fn unstore(stored: &StoredCommand) -> Result<Cow<'_, Command>, String> {
    match stored.decoded().and_then(|command| (command as &dyn Any).downcast_ref()) {
        Some(command) => Ok(Cow::Borrowed(command)),
        None => stored.to_json().parse().map(Cow::Owned),
    }
}

fn run_held(step: &mut Step<'_>, held: HeldCommand) {
    let HeldCommand { command: stored, mut addressees, instigator, cause, sender } = held;
    let command = match unstore(&stored) {
        Ok(command) => command,
        Err(message) => {
            let failure = EventKind::CommandFailed { cmd: stored.name(), object: None, message };
            return step.queues.publish(failure, step.scheduler.lend().2);
        }
    };
    let store = step.scheduler.store();
    if addressees.is_empty() && store.scene().levels.len() > 1 {
        let alias = store.get(sender).zip(command.object()).and_then(|(sender, name)| store.alias(sender, name));
        addressees.extend(alias.cloned());
    }
    // With no match the command runs as it was written, and fails by that name.
    if addressees.is_empty() {
        return step.command(&command, instigator, cause);
    }
    let mut command = command.into_owned();
    for name in addressees {
        if let Some(object) = command.object_mut() {
            *object = name;
        }
        step.command(&command, instigator, cause);
    }
}

/// Takes one step, with commands from outside. With an `arrival`, it is the rest of one that began in another state.
pub(super) fn take_step(step: &mut Step<'_>, commands: &[Command], arrival: Option<Box<Arrival>>) {
    // The objects that have come along have decided already, in the level that they left.
    let decides = !matches!(arrival.as_deref(), Some(Arrival { reason: Reason::Level { .. }, .. }));
    tracing::debug_span!("decide").in_scope(|| {
        step.scheduler.begin_step();
        if let Some(arrival) = arrival {
            arrival.begin(step);
        }
        step.turns(Phase::Begin);
        while let Some(held) = step.scheduler.deliver_held() {
            step.sender = Some(held.sender);
            run_held(step, held);
        }
        step.sender = None;
        step.turns(Phase::Prepare);
        for batch in commands.chunks(BATCH) {
            step.scheduler.store().warm(batch.iter().filter_map(Command::object));
            batch.iter().for_each(|command| step.command(command, None, Cause::default()));
        }
        step.deliver_system_mail();
        if decides {
            step.turns(Phase::Decide);
        }
        flow::depart(step);
    });
    tracing::debug_span!("advance").in_scope(|| {
        step.scheduler.advance(step.systems);
        step.deliver_system_mail();
        step.turns(Phase::Advance);
    });
    tracing::debug_span!("move").in_scope(|| {
        step.turns(Phase::Move);
        step.turns(Phase::Follow);
    });
    tracing::debug_span!("finish").in_scope(|| {
        step.turns(Phase::Finish);
        step.turns(Phase::Report);
    });
    step.scheduler.end_step();
    step.queues.collect(step.scheduler.lend().2);
}
