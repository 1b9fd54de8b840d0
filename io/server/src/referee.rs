//! Which commands a role may give, as the world stands.

use cuework_actors::object::Obstacle;
use cuework_config::command::{Interact, Query, TypeKey};
use cuework_systems::Engine;
use cuework_systems::protocol::Command;

use crate::grant::Grant;
use crate::refusal::{Answer, refuse};
use crate::wire::{Code, Refusal, Role};

fn forbid<T>(message: String) -> Answer<T> {
    refuse(Code::Forbidden, message)
}

/// The `player` of a command that is a player's input.
pub fn player_of(command: &mut Command) -> Option<&mut Option<i64>> {
    Some(match command {
        Command::Key(raw) => &mut raw.player,
        Command::MouseButton(raw) => &mut raw.player,
        Command::MouseMove(raw) => &mut raw.player,
        Command::Scroll(raw) => &mut raw.player,
        Command::PadConnected(raw) => &mut raw.player,
        Command::PadButton(raw) => &mut raw.player,
        Command::PadAxis(raw) => &mut raw.player,
        Command::SetInputContext(set) => &mut set.player,
        Command::ReleaseInput(release) => &mut release.player,
        _ => return None,
    })
}

/// Fills in who gives a command, or refuses it if it names someone else.
fn sign<T: PartialEq + std::fmt::Display>(named: &mut Option<T>, own: T) -> Answer<()> {
    match named.as_ref().filter(|&named| *named != own) {
        Some(other) => forbid(format!("a player cannot act as `{other}`; this token acts as `{own}`")),
        None => {
            *named = Some(own);
            Ok(())
        }
    }
}

/// Checks a command, and fills in what a player may leave out.
pub(crate) fn admit(command: &mut Command, grant: &Grant, engine: &Engine) -> Answer<()> {
    let name = command.name();
    let seat = match grant.seat() {
        Some(seat) => seat,
        None if grant.role == Role::Admin || command.is_read() => return Ok(()),
        None => return forbid(format!("an observer cannot give `{name}`; it may only read")),
    };
    if let Some(object) = seat.object.as_ref().filter(|_| seat.player.is_none()) {
        engine.store().require(object).or_else(|why| forbid(format!("this token's object is missing: {why}")))?;
    }
    if let Some(player) = player_of(command) {
        let unseated =
            || Refusal::new(Code::Forbidden, "no player controls this token's object; have an admin `join` one");
        return sign(player, seat.player(engine).ok_or_else(unseated)?.into());
    }
    let unseated = || {
        Refusal::new(
            Code::Forbidden,
            "this token's player controls no object; have an admin `join` it, or give the scene `players`",
        )
    };
    let own = || seat.object(engine).ok_or_else(unseated);
    match command {
        Command::Aim(_) | Command::Use(_) | Command::Grab(_) | Command::Release(_) | Command::Throw(_) => {
            sign(&mut command.object().cloned(), own()?)
        }
        Command::Interact(Interact { instigator, as_player, .. })
        | Command::TypeKey(TypeKey { instigator, as_player, .. }) => {
            sign(instigator, own()?)?;
            // The step checks it again, since an earlier command of that step can change what a point does.
            *as_player = Some(true);
            match engine.obstacle(command) {
                Ok(None) => Ok(()),
                Ok(Some(Obstacle::OutOfReach(why))) => refuse(Code::OutOfRange, why),
                Ok(Some(Obstacle::NeedsHold(why))) => refuse(Code::NeedsHold, why),
                Err(why) => refuse(Code::Unanswerable, why),
            }
        }
        Command::Query(Query { object: object @ Some(_), system: None, .. }) => sign(object, own()?),
        Command::Query(_) => forbid("a player can `query` only its own object; give that as `object`".to_owned()),
        _ => forbid(format!(
            "a player cannot give `{name}`; it has input, `aim`, `use`, `interact`, `type_key`, `grab`, `release`, `throw`, \
             and `query` of its own object"
        )),
    }
}
