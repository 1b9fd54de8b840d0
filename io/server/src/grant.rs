//! What a token allows, and whom it acts as.

use cuework_config::Name;
use cuework_systems::Engine;
use serde::{Deserialize, Serialize};

use crate::refusal::{Answer, refuse};
use crate::wire::{Code, Mode, Role, Subscription};

/// What a token allows.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Grant {
    pub role: Role,
    pub player: Option<u8>,
    pub object: Option<Name>,
    /// The only one that it can see.
    pub world: Option<Name>,
    /// Whether a player may run a replica, which has the whole world.
    #[serde(default)]
    pub replica: bool,
}

/// Whom a player's token acts as. The world knows whichever of the two it leaves out.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Seat {
    pub player: Option<u8>,
    pub object: Option<Name>,
}

impl Grant {
    /// Whether it may have the scene's own files, and the whole state.
    pub fn may_know_all(&self) -> bool {
        self.role != Role::Player || self.replica
    }

    pub fn sees(&self, world: &Name) -> bool {
        self.world.as_ref().is_none_or(|own| own == world)
    }

    /// The player's seat, or `None` for any other role.
    pub fn seat(&self) -> Option<Seat> {
        (self.role == Role::Player).then(|| Seat { player: self.player, object: self.object.clone() })
    }

    /// The player's seat, or the one that another role has chosen for a stream.
    pub fn seat_in(&self, subscription: &Subscription) -> Option<Seat> {
        self.seat().or_else(|| Some(Seat { player: Some(subscription.player?), object: None }))
    }

    pub fn check_subscription(&self, subscription: &Subscription) -> Answer<()> {
        if subscription.radius.is_some() && self.seat_in(subscription).is_none() {
            return refuse(Code::Malformed, "a `radius` is around a player, and this token is none; give `player` too");
        }
        if subscription.mode == Mode::Replica && !self.may_know_all() {
            let help = "use another mode, or add the word `replica` to the token";
            return refuse(
                Code::Forbidden,
                format!("a replica is sent the whole world, which this token may not see; {help}"),
            );
        }
        Ok(())
    }

    /// `what` completes "may not".
    pub fn require(&self, roles: &[Role], what: &str) -> Answer<()> {
        match roles.contains(&self.role) {
            true => Ok(()),
            false => refuse(Code::Forbidden, format!("this token's role may not {what}; use an admin's")),
        }
    }
}

impl Seat {
    /// The token's player, or else the one who controls its object.
    pub fn player(&self, engine: &Engine) -> Option<u8> {
        self.player.or_else(|| engine.player_of(self.object.as_ref()?))
    }

    /// The token's object, or else the one that its player controls.
    pub fn object(&self, engine: &Engine) -> Option<Name> {
        self.object.clone().or_else(|| Some(engine.object_of(self.player?)?.name().clone()))
    }
}
