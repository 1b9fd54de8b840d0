//! From the text of a request to what a world is given. Files are checked and read here, where no tick waits for them.

use std::sync::Arc;

use cuework_config::command::PlaySound;
use cuework_config::doc::{Decoder, Doc, Value, parse_json};
use cuework_config::limits::{MAX_REQUEST_COMMANDS, MAX_REQUEST_READS};
use cuework_config::{Command, Problem, ScriptLine, Tick, join_path};
use serde::de::DeserializeOwned;

use super::access::Grant;
use super::rate::Payer;
use super::refusal::{Answer, refuse};
use super::scenes::Edition;
use super::world::{Replier, Submission, WorldRef};
use super::{Service, blocking};
use crate::wire::{Code, Refusal, Role, Subscription};

/// Faults that a refusal lists, and the characters of each.
const LISTED: (usize, usize) = (5, 400);
/// So that a player's padding cannot use up a step's room.
const BYTES_PER_REQUEST: usize = 512;

/// Who has sent a request.
#[derive(Clone)]
pub(super) struct Caller {
    pub token: Option<String>,
    pub grant: Arc<Grant>,
    pub payer: Payer,
}

impl Caller {
    /// What a body counts as in requests, before it is parsed.
    pub fn cost_of(&self, body: &[u8]) -> usize {
        1 + if self.grant.role == Role::Admin { 0 } else { body.len() / BYTES_PER_REQUEST }
    }
}

/// A request's JSON.
pub struct Body<'a> {
    text: &'a str,
    pub(crate) doc: Doc,
}

/// Gives `made`, unless there were problems on the way.
fn checked<T>(text: &str, made: Option<T>, problems: &[Problem]) -> Answer<T> {
    let describe = |Problem { span, message, help, .. }: &Problem| {
        let before = &text[..text.floor_char_boundary(span.start as usize)];
        let (line, column) = (before.split('\n').count(), before.chars().rev().take_while(|&c| c != '\n').count() + 1);
        format!("{line}:{column}: {}; {help}", message.chars().take(LISTED.1).collect::<String>())
    };
    let listed = || problems.iter().take(LISTED.0).map(describe).collect::<Vec<_>>().join("\n");
    made.filter(|_| problems.is_empty()).ok_or_else(|| Refusal::new(Code::Malformed, listed()))
}

impl<'a> Body<'a> {
    /// No text is an empty table.
    pub fn parse(bytes: &'a [u8]) -> Answer<Self> {
        let text =
            str::from_utf8(bytes).or_else(|error| refuse(Code::Malformed, format!("{error}; send JSON in UTF-8")))?;
        let text = Some(text.trim_start_matches('\u{feff}')).filter(|text| !text.trim().is_empty()).unwrap_or("{}");
        let mut problems = Vec::new();
        let doc = parse_json(text, 0, &mut problems);
        checked(text, doc, &problems).map(|doc| Self { text, doc })
    }

    /// `doc` is a part of it, which messages call `what`.
    pub(crate) fn decode<T: DeserializeOwned>(&self, doc: &Doc, what: &str) -> Answer<T> {
        let mut problems = Vec::new();
        let decoded = Decoder::default().decode(doc, what, &mut problems);
        checked(self.text, decoded, &problems)
    }

    fn is_list(&self) -> bool {
        matches!(self.doc.value, Value::List(_))
    }

    /// What it subscribes to, if that is all that it does.
    pub fn subscription(&self) -> Option<Answer<Subscription>> {
        let wish = self.doc.get("subscribe").filter(|_| self.doc.entries().len() == 1)?;
        Some(self.decode(wish, "subscribe").and_then(|subscription: Subscription| {
            subscription.check().or_else(|why| refuse(Code::Malformed, why)).map(|()| subscription)
        }))
    }

    /// Its one command or its array of them, and the tick that they name.
    pub fn commands(&self) -> Answer<(Vec<Command>, Option<Tick>)> {
        let docs = if self.is_list() { self.doc.items() } else { std::slice::from_ref(&self.doc) };
        if docs.len() > MAX_REQUEST_COMMANDS {
            return refuse(
                Code::TooLarge,
                format!("a request holds at most {MAX_REQUEST_COMMANDS} commands; send several"),
            );
        }
        let (mut commands, mut meant, mut problems) = (Vec::new(), None, Vec::new());
        for doc in docs {
            let line = ScriptLine::decode(doc, &mut problems);
            let ScriptLine { tick, command, .. } = checked(self.text, line, &problems)?;
            if doc.get("tick").is_some() && *meant.get_or_insert(tick) != tick {
                return refuse(
                    Code::Malformed,
                    "the commands of a request go to one tick; send each tick's by themselves",
                );
            }
            commands.push(command);
        }
        Ok((commands, meant))
    }
}

/// Checks the paths that commands name, and takes out any `reload_scene` for the scene that it reads.
fn read_files(service: &Service, world: &WorldRef, commands: &mut Vec<Command>) -> Answer<Option<Edition>> {
    let Some(served) = world.served() else {
        return refuse(Code::Forbidden, "the world's scene is no longer served, so it has no files; serve that again");
    };
    let (level, mut edition) = (served.edition().level, None);
    for command in &*commands {
        match command {
            Command::PlaySound(PlaySound { sound: Some(sound), .. })
                if !level.sounds.contains_key(&*join_path("", sound)) =>
            {
                service.fleet.scenes.confine(served, sound)?
            }
            Command::ReloadScene(_) if edition.is_some() => {
                return refuse(Code::Malformed, "a request can reload the scene once; leave the others out");
            }
            Command::ReloadScene(reload) => {
                reload.scene.iter().try_for_each(|scene| service.fleet.scenes.confine(served, scene))?;
                let entry = reload.scene.as_ref().map_or_else(|| world.entry(), |scene| join_path("", scene));
                edition = Some(Edition::read(&served.folder, &entry).or_else(|faults| refuse(Code::BadScene, faults))?);
            }
            _ => {}
        }
    }
    commands.retain(|command| !matches!(command, Command::ReloadScene(_)));
    Ok(edition)
}

/// Hands the command or array in `body` to a world. Unless this fails, the answer goes to `replier`.
pub(super) async fn submit(
    service: &Arc<Service>,
    world: &Arc<WorldRef>,
    caller: &Caller,
    body: Body<'_>,
    replier: Replier,
) -> Answer<()> {
    let ((mut commands, tick), is_list, is_admin) =
        (body.commands()?, body.is_list(), caller.grant.role == Role::Admin);
    // One has been paid for. An array must not let a player use up the step's room.
    service.rates.charge(caller.payer, if is_admin { 0 } else { commands.len().saturating_sub(1) })?;
    if commands.iter().filter(|command| command.is_read()).count() > MAX_REQUEST_READS {
        return refuse(Code::TooLarge, format!("a request holds at most {MAX_REQUEST_READS} reads; send several"));
    }
    let names_file = |command: &Command| {
        matches!(command, Command::ReloadScene(_) | Command::PlaySound(PlaySound { sound: Some(_), .. }))
    };
    let mut reload = None;
    // The world refuses these from any other role.
    if is_admin && commands.iter().any(names_file) {
        let (service, world) = (service.clone(), world.clone());
        (reload, commands) =
            blocking(move || read_files(&service, &world, &mut commands).map(|reload| (reload, commands))).await?;
    }
    world.submit(Submission {
        commands,
        reload,
        tick,
        is_list,
        bytes: body.text.len(),
        grant: caller.grant.clone(),
        replier,
    })
}
