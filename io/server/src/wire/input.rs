//! Input for a future tick, and who a stream is, which a client needs to predict what the server will make of its input.

use cuework_config::{Name, Tick};
use cuework_systems::Engine;
use cuework_systems::protocol::Command;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Role;
use crate::grant::Grant;

/// What a client sends under the key `input`, beside its `commands`.
#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
pub struct InputHeader {
    /// The step that the commands are meant for. If that has been taken, they go to the next.
    pub tick: Tick,
    /// A random number that the client keeps through its reconnections.
    pub client: u64,
    /// Counts that client's inputs. One that is sent again is carried out once.
    pub number: u64,
    /// Whether it is to be refused unless the input before it has been taken.
    #[serde(default)]
    pub follows: bool,
}

/// What a stream's token is.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[non_exhaustive]
pub struct Identity {
    /// `admin`, `observer` or `player`.
    pub role: String,
    /// The player that it acts or watches as, if that is known.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub player: Option<u8>,
    /// The object that its token names.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub object: Option<Name>,
}

impl Identity {
    /// Fills in what the server would of a command, and says whether the server would take it.
    #[doc(hidden)]
    pub fn sign(&self, command: &mut Command, engine: &Engine) -> bool {
        let role = Role::named(&self.role).unwrap_or(Role::Observer);
        if let Some(player) = crate::player_of(command).filter(|_| role == Role::Admin) {
            *player = player.or(self.player.map(i64::from));
        }
        let grant = Grant { role, player: self.player, object: self.object.clone(), ..Grant::default() };
        crate::referee::admit(command, &grant, engine).is_ok()
    }
}
