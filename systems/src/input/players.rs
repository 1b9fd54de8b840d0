//! The objects that the scene's `players` gives, and keeping players joined when a checkpoint is restored.

use std::collections::BTreeMap;

use cuework_actors::store::{ActorStore, ObjectRef};
use cuework_config::command::{Despawn, Detach, Spawn};
use cuework_config::{Name, NodeIndex, Placement, PlayersDef};
use rustc_hash::FxHashSet;

use super::protocol::InputCommand;
use super::state::Player;
use super::{Input, player_number};
use crate::system::{Outcome, Step, World};

fn own_name(def: &PlayersDef, player: u8) -> Name {
    format!("{}{player}", def.prefab).into()
}

/// The object that `players` has given a player, if that exists.
pub(crate) fn own_object(store: &ActorStore, player: u8) -> Option<ObjectRef<'_>> {
    let def = store.scene().players.as_ref()?;
    store.named(&own_name(def, player)).filter(|owner| owner.template.prefab.as_ref() == Some(&def.prefab))
}

/// Where a player appears. Several places take turns, by the players' numbers.
fn spawn_point<'a>(store: &'a ActorStore, def: &PlayersDef, player: u8) -> Result<Option<ObjectRef<'a>>, String> {
    let Some(written) = &def.spawn else { return Ok(None) };
    let Some(address) = &def.address else { return store.require(written).map(Some) };
    let places = store.objects_at(address);
    match usize::from(player).checked_rem(places.len()) {
        Some(turn) => Ok(store.get(places[turn])),
        None => Err(format!("nothing in this level matches `{written}`, where players appear; tag an object so")),
    }
}

/// Gives the name of a player's own object, and spawns that if it has none.
///
/// In a level with no spawn point it appears at another player's. With none of those, only one that `is_playing` does.
fn provide(step: &mut Step<'_>, player: u8, is_playing: bool) -> Result<Name, String> {
    let store = step.scheduler.store();
    let help = "`join` names no object, and the scene has no `players`; give either";
    let def = store.scene().players.as_ref().ok_or(help)?;
    if let Some(owner) = own_object(store, player) {
        return Ok(owner.name().clone());
    }
    let mut spawn = Spawn::new(own_name(def, player), &def.prefab);
    let place = spawn_point(store, def, player).or_else(|fault| {
        let other = (0..=u8::MAX).find_map(|other| own_object(store, other));
        if other.is_some() || is_playing { Ok(other) } else { Err(fault) }
    })?;
    if let Some(place) = place {
        let Placement { transform, angles } = place.world(NodeIndex::ROOT).into();
        spawn = spawn.position(transform.position).rotation(angles);
    }
    step.scheduler.spawn(&spawn).map(|()| spawn.object)
}

/// What it holds of the game's own, such as a key, is left behind for the other players.
fn remove_own_object(step: &mut Step<'_>, player: u8) -> Outcome {
    let store = step.scheduler.store();
    let Some(owner) = own_object(store, player) else { return Ok(()) };
    let (name, mut covered, mut left) = (owner.name().clone(), FxHashSet::default(), Vec::new());
    for below in store.family(owner.id).into_iter().skip(1).filter_map(|id| store.get(id)) {
        if below.parent().is_some_and(|parent| covered.contains(&parent)) {
            covered.insert(below.id);
        } else if below.template.persists || store.is_declared(below) {
            covered.insert(below.id);
            left.push(Detach::new(below.name()));
        }
    }
    for detach in left {
        // One that is infinitely far away goes with the rest.
        let _ = step.scheduler.detach(&detach);
    }
    step.scheduler.deliver_all();
    step.scheduler.despawn(&Despawn::new(name))
}

/// Has input carry out a command, with the spawn or despawn that goes with it.
pub(super) fn route(command: InputCommand, step: &mut Step<'_>) -> Outcome {
    match command {
        InputCommand::Join(mut join) if join.object.as_str().is_empty() => {
            join.object = provide(step, player_number(Some(join.player))?, false)?;
            step.hand_to::<Input>(InputCommand::Join(join))
        }
        InputCommand::Leave(leave) => {
            let player = player_number(Some(leave.player))?;
            step.hand_to::<Input>(InputCommand::Leave(leave))?;
            remove_own_object(step, player)
        }
        other => step.hand_to::<Input>(other),
    }
}

/// Who is playing, with what, and what they hold down.
#[derive(Default)]
pub(crate) struct Roster {
    players: BTreeMap<u8, Player>,
    objects: BTreeMap<u8, Name>,
}

impl Roster {
    pub fn of(world: World<'_>) -> Self {
        let Some(Input { state, .. }) = world.system() else { return Self::default() };
        let seat =
            |(&id, controller): (_, &super::ControllerState)| Some((controller.player?, world.get(id)?.name().clone()));
        Self { players: state.players.clone(), objects: state.controllers.iter().filter_map(seat).collect() }
    }

    /// Has the same players play a world that has gone back. Each has the object that it had then, or else its present one.
    pub fn resume(self, step: &mut Step<'_>) {
        if self.players.is_empty() && step.systems.get::<Input>().is_none() {
            return;
        }
        for (&number, player) in &self.players {
            let (store, input) = (step.scheduler.store(), step.systems.get::<Input>());
            let is_seated = input.is_some_and(|input| input.state.object_of(number).is_some());
            let present = self.objects.get(&number).filter(|name| store.named(name).is_some()).cloned();
            let object = match player.is_joined {
                Some(false) => None,
                Some(true) if !is_seated => present.or_else(|| provide(step, number, true).ok()),
                _ => continue,
            };
            let id = object.and_then(|name| step.scheduler.store().named(&name)).map(|owner| owner.id);
            // Input is built in, so it is always there.
            let _ = step.with_system(|input: &mut Input, _| match id {
                Some(id) => input.seat(number, id),
                None => input.unseat(number),
            });
            if player.is_joined == Some(false) {
                // It is only removed if it exists.
                let _ = remove_own_object(step, number);
            }
        }
        // Input is built in, so it is always there.
        let _ = step.with_system(|input: &mut Input, _| input.state.players = self.players);
    }
}
