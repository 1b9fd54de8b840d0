//! Which commands a role may give, as the world stands.

use cuework_actors::protocol::Reply;
use cuework_config::command::{Interact, Query, TypeKey};
use cuework_config::{Command, Name};
use cuework_systems::Engine;

use crate::server::access::Grant;
use crate::server::refusal::{Answer, refuse};
use crate::wire::{Code, Refusal, Role};

fn forbid<T>(message: String) -> Answer<T> {
    refuse(Code::Forbidden, message)
}

/// The token's player, or else the one who controls its object.
fn own_player(grant: &Grant, engine: &Engine) -> Answer<i64> {
    let controlling = || match engine.read(&Query::new().object(grant.object.clone()?).into()) {
        Ok(Reply::Object(view)) => view.controller?.player,
        _ => None,
    };
    let unseated = || Refusal::new(Code::Forbidden, "no player controls this token's object; have an admin `join` one");
    grant.player.or_else(controlling).map(i64::from).ok_or_else(unseated)
}

/// The token's object, or else the one that its player controls.
fn own_object(grant: &Grant, engine: &Engine) -> Answer<Name> {
    let controlled = || match engine.read(&Query::new().system("input").player(grant.player?).into()) {
        Ok(Reply::Input(view)) => view.object,
        _ => None,
    };
    let unseated = || Refusal::new(Code::Forbidden, "this token's player controls no object; have an admin `join` it");
    grant.object.clone().or_else(controlled).ok_or_else(unseated)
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
pub(super) fn admit(command: &mut Command, grant: &Grant, engine: &Engine) -> Answer<()> {
    let name = command.name();
    match grant.role {
        Role::Admin => return Ok(()),
        Role::Observer if command.is_read() => return Ok(()),
        Role::Observer => return forbid(format!("an observer cannot give `{name}`; it may only read")),
        Role::Player => {}
    }
    let own = || own_object(grant, engine);
    let signed = |instigator: &mut Option<Name>| own().and_then(|own| sign(instigator, own.clone()).map(|()| own));
    let reach = |missed: Result<Option<String>, String>| match missed {
        Ok(miss) => miss.map_or(Ok(()), |why| refuse(Code::OutOfRange, why)),
        Err(why) => refuse(Code::Unanswerable, why),
    };
    match command {
        Command::Key(raw) => sign(&mut raw.player, own_player(grant, engine)?),
        Command::MouseButton(raw) => sign(&mut raw.player, own_player(grant, engine)?),
        Command::MouseMove(raw) => sign(&mut raw.player, own_player(grant, engine)?),
        Command::Scroll(raw) => sign(&mut raw.player, own_player(grant, engine)?),
        Command::PadConnected(raw) => sign(&mut raw.player, own_player(grant, engine)?),
        Command::PadButton(raw) => sign(&mut raw.player, own_player(grant, engine)?),
        Command::PadAxis(raw) => sign(&mut raw.player, own_player(grant, engine)?),
        Command::SetInputContext(set) => sign(&mut set.player, own_player(grant, engine)?),
        Command::Aim(_) | Command::Use(_) | Command::Grab(_) | Command::Release(_) | Command::Throw(_) => {
            sign(&mut command.object().cloned(), own()?)
        }
        Command::Interact(Interact { object, node, instigator, .. }) => {
            reach(engine.stage().misses_point(&signed(instigator)?, object, node.as_ref()))
        }
        Command::TypeKey(TypeKey { object, instigator, .. }) => {
            reach(engine.stage().misses_object(&signed(instigator)?, object))
        }
        Command::Query(Query { object: object @ Some(_), system: None, .. }) => sign(object, own()?),
        _ => forbid(format!(
            "a player cannot give `{name}`; it has input, `aim`, `use`, `interact`, `type_key`, `grab`, `release`, `throw`, \
             and `query` of its own object"
        )),
    }
}
