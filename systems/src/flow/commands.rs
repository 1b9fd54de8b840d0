//! Checks the commands of levels and checkpoints, and notes what they ask for the end of the step.

use cuework_actors::store::ActorStore;
use cuework_config::command::{Detach, ObjectCommand, StoredCommand, Teleport};
use cuework_config::limits::{MAX_CHECKPOINTS, MAX_TAG_BYTES};
use cuework_config::{Name, NodeIndex, Placement, suggest};

use super::Jump;
use super::protocol::{ChangeLevel, FlowCommand};
use crate::engine::Actors;
use crate::protocol::{Command, EventKind};
use crate::system::{Handler, Outcome, Step};

impl Handler<FlowCommand> for Actors {
    const SYSTEM: Option<&'static str> = None;

    fn handle(step: &mut Step<'_>, command: FlowCommand) -> Outcome {
        let flow = &step.systems.flow;
        match command {
            FlowCommand::Checkpoint(checkpoint) => take_checkpoint(step, checkpoint.name),
            FlowCommand::ChangeLevel(change) if flow.has_arrived => put_off(step, change.into()),
            FlowCommand::RestoreCheckpoint(restore) if flow.has_arrived => put_off(step, restore.into()),
            FlowCommand::ChangeLevel(change) => change_level(step, change),
            FlowCommand::RestoreCheckpoint(restore) => {
                let name = &restore.name;
                let known = flow.checkpoint_names().find(|known| *known == name).cloned().ok_or_else(|| {
                    let otherwise = "take one with `checkpoint`, in an earlier step";
                    let help = suggest(name.as_str(), flow.checkpoint_names().map(Name::as_str), otherwise);
                    format!("there is no checkpoint `{name}`; {help}")
                })?;
                ask_for(step, Jump::Checkpoint(known))
            }
        }
    }
}

/// Has a command run in the next step.
fn put_off(step: &mut Step<'_>, command: Command) -> Outcome {
    let sender = step.sender.unwrap_or_default();
    step.scheduler.lend().2.hold_command(sender, StoredCommand::new(Box::new(command)));
    Ok(())
}

/// Two players who take one door in the same step ask for the same jump, which is made once.
fn ask_for(step: &mut Step<'_>, jump: Jump) -> Outcome {
    let cause = step.scheduler.lend().2.cause;
    match step.systems.flow.jump.get_or_insert((jump.clone(), cause)) {
        (first, _) if *first == jump => Ok(()),
        _ => Err("this step goes to another level or checkpoint already; give this in a later one".to_owned()),
    }
}

fn take_checkpoint(step: &mut Step<'_>, name: Name) -> Outcome {
    let flow = &mut step.systems.flow;
    let new = flow.due.iter().filter(|due| flow.checkpoint_names().all(|known| known != *due));
    let known: Vec<_> = flow.checkpoint_names().chain(new).collect();
    if name.as_str().trim().is_empty() || name.as_str().len() > MAX_TAG_BYTES {
        return Err(format!("a checkpoint cannot have this name; give it one of 1 to {MAX_TAG_BYTES} bytes"));
    }
    if known.len() >= MAX_CHECKPOINTS && !known.contains(&&name) {
        return Err(format!(
            "there are {MAX_CHECKPOINTS} checkpoints already; take this under the name of one of them"
        ));
    }
    if !flow.due.contains(&name) {
        flow.due.push(name.clone());
        step.publish(EventKind::CheckpointTaken { name });
    }
    Ok(())
}

/// An entry's name as its level spells it.
fn find_entry(store: &ActorStore, entry: Option<&Name>) -> Result<Option<Name>, String> {
    let found = entry.map(|entry| store.require(entry).map(|owner| owner.name().clone())).transpose();
    found.map_err(|fault| format!("in the level `{}` {fault}", store.scene().name))
}

fn change_level(step: &mut Step<'_>, ChangeLevel { level, entry, .. }: ChangeLevel) -> Outcome {
    let game = &step.systems.level;
    let index = game.names().position(|name| *name == level).ok_or_else(|| {
        let help = suggest(level.as_str(), game.names().map(Name::as_str), "declare it under `[levels]`");
        format!("there is no level `{level}`; {help}")
    })? as u32;
    if index == game.level {
        return gather(step, find_entry(step.scheduler.store(), entry.as_ref())?);
    }
    let store = step.systems.flow.prepare(index, game, step.scheduler.tuning()).scheduler.store();
    if !store.has_spare_ids() {
        return Err(format!("the level `{level}` has used all of its node ids; start another simulation"));
    }
    let entry = find_entry(store, entry.as_ref())?;
    ask_for(step, Jump::Level { index, entry })
}

/// Takes the objects that persist to an entry of the level that they are in.
fn gather(step: &mut Step<'_>, entry: Option<Name>) -> Outcome {
    let store = step.scheduler.store();
    let place =
        entry.as_ref().and_then(|entry| store.named(entry)).map(|entry| Placement::from(entry.world(NodeIndex::ROOT)));
    let tops = store.persisting().into_iter().filter_map(|id| store.get(id));
    let tops: Vec<_> = tops.map(|top| (top.name().clone(), top.parent().is_some())).collect();
    for ((name, has_parent), place) in tops.into_iter().zip(place.into_iter().cycle()) {
        if has_parent {
            // One that is infinitely far away stays on its parent.
            let _ = step.scheduler.detach(&Detach::new(&name));
        }
        let teleport = Teleport::new(name).position(place.transform.position).rotation(place.angles);
        step.scheduler.object_command(&ObjectCommand::Teleport(teleport), None, step.systems)?;
        step.scheduler.deliver_all();
    }
    let level = Name::new(&step.systems.level.name);
    step.publish(EventKind::LevelChanged { from: level.clone(), level, entry });
    Ok(())
}
