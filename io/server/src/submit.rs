//! From the text of a request to what a world is given.

use std::borrow::Cow;
use std::sync::Arc;

use cuework_actors::protocol::hash_of;
use cuework_config::doc::{Decoder, Doc, Value, parse_json};
use cuework_config::limits::{MAX_REQUEST_COMMANDS, MAX_REQUEST_READS};
use cuework_config::{Problem, Tick};
use cuework_systems::protocol::{Command, ScriptLine};
use serde::de::DeserializeOwned;

use super::access::Grant;
use super::rate::{Payer, Rates};
use super::refusal::{Answer, refuse};
use crate::wire::{Code, InputHeader, Refusal, Role, Subscription};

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

    /// `key` is the caller's own name for it, which counts only with the same token and text.
    pub fn request(&self, rates: &Rates, body: &Body, key: Option<&[u8]>) -> Answer<Request> {
        let key = key.map(|key| hash_of(&(&self.token, key, body.text)));
        self.pay_for(rates, Request::new(body, self.grant.clone(), key)?)
    }

    /// Charges for a request's commands.
    pub fn pay_for(&self, rates: &Rates, request: Request) -> Answer<Request> {
        // One has been paid for. An array must not let a player use up the step's room.
        let rest = if self.grant.role == Role::Admin { 0 } else { request.commands.len().saturating_sub(1) };
        rates.charge(self.payer, rest).map(|()| request)
    }
}

/// When a request is to be carried out.
#[derive(Clone, Copy)]
pub(super) enum Timing {
    /// In the next step.
    Now,
    /// In the step `tick`, or the next if it is late, and only if the input with the key `previous` has been.
    Input { tick: Tick, previous: Option<u64> },
    /// It has no commands, and asks for the world's clock.
    Ping,
}

/// A command or an array of them, which has been found well-formed.
pub(super) struct Request {
    pub text: String,
    pub grant: Arc<Grant>,
    /// A world carries out only the first request with each.
    pub key: Option<u64>,
    pub commands: Vec<Command>,
    /// The tick that they are meant for.
    pub tick: Option<Tick>,
    pub is_list: bool,
    pub timing: Timing,
}

impl Request {
    pub fn new(body: &Body, grant: Arc<Grant>, key: Option<u64>) -> Answer<Self> {
        let (commands, tick) = body.commands()?;
        if commands.iter().filter(|command| command.is_read()).count() > MAX_REQUEST_READS {
            return refuse(Code::TooLarge, format!("a request holds at most {MAX_REQUEST_READS} reads; send several"));
        }
        Ok(Self {
            text: body.text.to_owned(),
            grant,
            key,
            commands,
            tick,
            is_list: body.is_list(),
            timing: Timing::Now,
        })
    }

    /// A message to a stream, which may be `input` or a `ping` too.
    pub fn of_stream(body: &Body, grant: Arc<Grant>, key: Option<u64>) -> Answer<Self> {
        let (commands, key, timing) = if let Some(input) = body.input() {
            let (InputHeader { tick, client, number, follows }, commands) = input?;
            // It is not of the token itself, which may be renewed meanwhile.
            let key = |number: u64| hash_of(&(grant.role, grant.player, &grant.object, client, number));
            let previous = number.checked_sub(1).filter(|_| follows).map(key);
            (commands, Some(key(number)), Timing::Input { tick, previous })
        } else if body.doc.get("ping").is_some() && body.doc.get("cmd").is_none() {
            (Vec::new(), None, Timing::Ping)
        } else {
            return Self::new(body, grant, key);
        };
        Ok(Self { text: body.text.to_owned(), grant, key, commands, tick: None, is_list: true, timing })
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
        let (Cow::Borrowed(text), false) = encoding_rs::UTF_8.decode_with_bom_removal(bytes) else {
            return refuse(
                Code::Malformed,
                "the body is not UTF-8; send JSON in UTF-8, or open a stream with `encoding=binary`",
            );
        };
        let text = if text.trim().is_empty() { "{}" } else { text };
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

    /// The value of this key, if it has no other.
    pub(crate) fn sole(&self, key: &str) -> Option<&Doc> {
        self.doc.get(key).filter(|_| self.doc.entries().len() == 1)
    }

    /// Its input for a future tick, if it is that.
    pub fn input(&self) -> Option<Answer<(InputHeader, Vec<Command>)>> {
        let header = self.doc.get("input").filter(|_| self.doc.get("cmd").is_none())?;
        Some(self.decode(header, "input").and_then(|header| {
            let docs = self.doc.get("commands").filter(|_| self.doc.entries().len() == 2).map_or(&[][..], Doc::items);
            let (commands, tick) = self.decode_commands(docs)?;
            let is_unfit = |command: &Command| command.is_read() || matches!(command, Command::ReloadScene(_));
            if commands.is_empty() || tick.is_some() || commands.iter().any(is_unfit) {
                let rule =
                    "`input` goes with a list of `commands` alone, which are no reads or reloads and have no `tick`";
                return refuse(Code::Malformed, format!("{rule}; send those by themselves"));
            }
            Ok((header, commands))
        }))
    }

    /// What it subscribes to, if that is all that it does.
    pub fn subscription(&self) -> Option<Answer<Subscription>> {
        let wish = self.sole("subscribe")?;
        Some(self.decode(wish, "subscribe").and_then(|subscription: Subscription| {
            subscription.check().or_else(|why| refuse(Code::Malformed, why)).map(|()| subscription)
        }))
    }

    /// The body's one command or its array of commands, and the tick that they name.
    pub fn commands(&self) -> Answer<(Vec<Command>, Option<Tick>)> {
        self.decode_commands(if self.is_list() { self.doc.items() } else { std::slice::from_ref(&self.doc) })
    }

    fn decode_commands(&self, docs: &[Doc]) -> Answer<(Vec<Command>, Option<Tick>)> {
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
