//! What a server and its clients ask about players.

use cuework_actors::store::ObjectRef;
use cuework_config::Name;

use super::Engine;
use crate::input::Input;

impl Engine {
    /// The object that a player controls.
    pub fn object_of(&self, player: u8) -> Option<ObjectRef<'_>> {
        self.store().get(self.systems.get::<Input>()?.object_of(player)?)
    }

    /// The player who controls an object.
    pub fn player_of(&self, object: &Name) -> Option<u8> {
        self.systems.get::<Input>()?.player_of(self.store().named(object)?.id)
    }

    /// Whether a player's keys go to a typeable object.
    pub fn is_typing(&self, player: u8) -> bool {
        self.systems.get::<Input>().is_some_and(|input| input.is_typing(player))
    }

    /// Whether a player has an object that the scene's `players` has given it.
    pub fn has_spawned(&self, player: u8) -> bool {
        crate::input::own_object(self.store(), player).is_some()
    }
}
