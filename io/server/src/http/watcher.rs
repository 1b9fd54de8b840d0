//! The stream of a dashboard's page. The page says what is on its screen, and is sent each answer anew as it changes.

#![allow(clippy::disallowed_types, reason = "the clock only paces")]

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::extract::ws::{Message, WebSocket};
use cuework_inspect::dashboard::{Follows, Picture, Question, Reply};
use serde::Deserialize;
use serde_json::{Map, Value, json};
use tokio::task::JoinSet;

use super::page::Answerer;
use crate::refusal::{Answer, refuse};
use crate::submit::Caller;
use crate::wire::{Code, Refusal};

/// Between two frames of a moving view, and two looks at a running world's clock.
const FRAME: Duration = Duration::from_millis(33);
/// Between two answers that are read and not watched.
const GLANCE: Duration = Duration::from_millis(200);
const RETRY: Duration = Duration::from_secs(1);
/// A page takes a few times this much silence for a lost server.
const HEARTBEAT: Duration = Duration::from_secs(1);
/// A world that has been shown, and then gives no status for this long, has hung.
const PATIENCE: Duration = Duration::from_secs(5);
/// Between two messages that are read, so that a flood only waits.
const PAUSE: Duration = Duration::from_millis(5);
const MAX_QUESTIONS: usize = 24;

/// All that a page has on its screen. Each question has the number of its feed, and a serial that changes with it.
#[derive(Deserialize)]
struct Screen {
    world: String,
    questions: BTreeMap<u32, (u32, Map<String, Value>)>,
}

/// A question that stands.
struct Standing {
    serial: u32,
    question: Map<String, Value>,
    follows: Option<Follows>,
    /// The serial and the state of the world that it was last asked at.
    asked: Option<(u32, Value)>,
    /// When it may be asked again, if only time has passed.
    due: Instant,
    /// The last JSON that the page has, and the serial that this answered.
    sent: Option<(u32, Value)>,
}

enum Done {
    Status {
        world: String,
        worlds: Value,
        status: Answer<Value>,
    },
    Answer {
        feed: u32,
        serial: u32,
        began: Instant,
        reply: Answer<Reply>,
    },
    /// The token no longer gives what it did.
    Revoked,
}

struct Watcher {
    answerer: Arc<dyn Answerer>,
    caller: Caller,
    socket: WebSocket,
    /// None until the page has said.
    world: Option<String>,
    /// The last that was sent, with the list of worlds. It is null while the world cannot be shown.
    status: Value,
    standing: BTreeMap<u32, Standing>,
    /// The feeds whose answers are being worked out. One may have been dropped meanwhile.
    busy: Vec<u32>,
    tasks: JoinSet<Done>,
    /// When the status that is awaited was asked for, or else when the next is due.
    looking: Result<Instant, Instant>,
    said: Instant,
}

/// Adds the least parts of `new` that differ from `old` to `changes`, each after its path.
fn compare(old: &Value, new: &Value, path: &mut Vec<Value>, changes: &mut Vec<Value>) {
    let mut within = |step: Value, old, new| {
        path.push(step);
        compare(old, new, path, changes);
        path.pop();
    };
    match (old, new) {
        _ if old == new => {}
        (Value::Array(old), Value::Array(new)) if old.len() == new.len() => {
            for (index, (old, new)) in old.iter().zip(new).enumerate() {
                within(index.into(), old, new);
            }
        }
        (Value::Object(old), Value::Object(new)) if old.keys().eq(new.keys()) => {
            for ((key, old), new) in old.iter().zip(new.values()) {
                within(key.as_str().into(), old, new);
            }
        }
        _ => changes.push(json!([path, new])),
    }
}

async fn ask(answerer: &Arc<dyn Answerer>, caller: &Caller, question: Value) -> Answer<Value> {
    match answerer.clone().answer(caller, question.to_string().into()).await? {
        Reply::Json(value) => Ok(value),
        Reply::Picture(_) => Ok(Value::Null),
    }
}

/// How a world stands, with what is the same throughout a history if that is not the `known` one.
async fn look(answerer: Arc<dyn Answerer>, caller: Caller, world: String, known: Value) -> Done {
    if !answerer.admits(&caller) {
        return Done::Revoked;
    }
    let worlds = ask(&answerer, &caller, json!({ "ask": "worlds" })).await.unwrap_or_default();
    let status = async {
        let mut status = ask(&answerer, &caller, json!({ "ask": "status", "world": world })).await?;
        if status["history"] != known {
            status["about"] = ask(&answerer, &caller, json!({ "ask": "about", "world": world })).await?;
        }
        Ok(status)
    };
    Done::Status { status: status.await, world, worlds }
}

impl Watcher {
    async fn say(&mut self, message: Message) -> Option<()> {
        self.said = Instant::now();
        self.socket.send(message).await.ok()
    }

    async fn tell(&mut self, message: &Value) -> Option<()> {
        self.say(message.to_string().into()).await
    }

    fn hear(&mut self, text: &str) -> Option<()> {
        let Screen { world, questions } = serde_json::from_str(text).ok()?;
        if self.world.as_ref() != Some(&world) {
            (self.world, self.status) = (Some(world), Value::Null);
            self.standing.clear();
        }
        // It has given an order, or wants to see something else.
        self.looking = self.looking.map_err(|_| Instant::now());
        let mut old = std::mem::take(&mut self.standing);
        for (feed, (serial, question)) in questions.into_iter().take(MAX_QUESTIONS) {
            let parsed = Question::deserialize(&question);
            let follows = parsed.ok().and_then(|question| question.ask.follows());
            let (asked, due, sent) =
                old.remove(&feed).map_or((None, Instant::now(), None), |it| (it.asked, it.due, it.sent));
            self.standing.insert(feed, Standing { serial, question, follows, asked, due, sent });
        }
        Some(())
    }

    /// Asks all that is due, and gives the time at which more may be.
    fn begin_work(&mut self) -> Instant {
        let (now, status) = (Instant::now(), &self.status["status"]);
        let mut next = self.said + HEARTBEAT;
        let Some(world) = &self.world else { return next };
        match self.looking {
            Err(due) if due <= now => {
                let (answerer, caller) = (self.answerer.clone(), self.caller.clone());
                self.tasks.spawn(look(answerer, caller, world.clone(), status["history"].clone()));
                self.looking = Ok(now);
            }
            Err(due) => next = next.min(due),
            Ok(_) => {}
        }
        for (&feed, own) in self.standing.iter_mut().filter(|_| !status.is_null()) {
            let tick = own.question.get("tick").filter(|tick| !tick.is_null());
            let shown = tick.unwrap_or(&status["last"]).clone();
            let state = match own.follows {
                Some(Follows::Tick | Follows::Motion) => json!([status["history"], status["revision"], shown]),
                Some(Follows::Events) => json!([status["history"], status["revision"], shown, status["unread"]]),
                Some(Follows::Revision) => json!([status["history"], status["revision"]]),
                Some(Follows::Nothing) | None => status["history"].clone(),
            };
            let (asked, serial) = ((own.serial, state), own.serial);
            if self.busy.contains(&feed) || self.busy.len() >= MAX_QUESTIONS || own.asked.as_ref() == Some(&asked) {
                continue;
            }
            if own.due > now && own.asked.as_ref().is_none_or(|(old, _)| *old == serial) {
                next = next.min(own.due);
                continue;
            }
            let mut question = Value::from(own.question.clone());
            question["world"] = world.as_str().into();
            // A question about the present waits a while for the world's next step, and a paused world takes none.
            if status["paused"] == true {
                question["tick"] = shown;
            }
            let (answerer, caller, is_fit) = (self.answerer.clone(), self.caller.clone(), own.follows.is_some());
            self.tasks.spawn(async move {
                let reply = match is_fit {
                    true => answerer.answer(&caller, question.to_string().into()).await,
                    false => refuse(Code::Malformed, "this is no question that can be watched; load the page again"),
                };
                Done::Answer { feed, serial, began: now, reply }
            });
            self.busy.push(feed);
            own.asked = Some(asked);
        }
        next
    }

    async fn report(&mut self, world: String, worlds: Value, status: Answer<Value>) -> Option<()> {
        let is_running = status.as_ref().is_ok_and(|status| status["paused"] == false);
        self.looking = Err(Instant::now() + if is_running { FRAME } else { GLANCE / 2 });
        if self.world.as_ref() != Some(&world) {
            self.looking = Err(Instant::now());
            return Some(());
        }
        let message = match status {
            Ok(status) => json!({ "world": world, "worlds": worlds, "status": status }),
            Err(refusal) => {
                self.looking = Err(Instant::now() + GLANCE);
                json!({ "world": world, "worlds": worlds, "trouble": refusal })
            }
        };
        if message != self.status {
            self.tell(&message).await?;
            self.status = message;
        }
        Some(())
    }

    async fn deliver(&mut self, feed: u32, serial: u32, began: Instant, reply: Answer<Reply>) -> Option<()> {
        self.busy.retain(|&other| other != feed);
        let Some(own) = self.standing.get_mut(&feed) else { return Some(()) };
        // A slow answer takes at most half of a thread's time.
        let period = if matches!(own.follows, Some(Follows::Motion | Follows::Revision)) { FRAME } else { GLANCE };
        own.due = began + period.max(2 * began.elapsed());
        let message = match reply {
            Ok(Reply::Picture(Picture(png))) => {
                Message::Binary([&feed.to_le_bytes()[..], &serial.to_le_bytes(), &png].concat().into())
            }
            Ok(Reply::Json(value)) => {
                let changes = own.sent.as_ref().map(|(old_serial, old)| {
                    let mut changes = Vec::new();
                    compare(old, &value, &mut Vec::new(), &mut changes);
                    (*old_serial == serial && changes.is_empty(), Value::from(changes).to_string())
                });
                let (whole, head) = (value.to_string(), format!(r#"{{"feed":{feed},"serial":{serial}"#));
                own.sent = Some((serial, value));
                match changes {
                    Some((true, _)) => return Some(()),
                    Some((_, changes)) if changes.len() < whole.len() => {
                        format!(r#"{head},"changes":{changes}}}"#).into()
                    }
                    _ => format!(r#"{head},"value":{whole}}}"#).into(),
                }
            }
            Err(refusal) => {
                own.sent = None;
                if refusal.status == 429 || refusal.status >= 500 {
                    (own.asked, own.due) = (None, Instant::now() + RETRY);
                }
                json!({ "feed": feed, "serial": serial, "error": refusal }).to_string().into()
            }
        };
        self.say(message).await
    }

    /// Says that the server lives, or that the world has hung.
    async fn beat(&mut self) -> Option<()> {
        let has_hung = self.looking.is_ok_and(|since| since.elapsed() > PATIENCE) && !self.status["status"].is_null();
        if has_hung {
            let trouble = Refusal::new(Code::Unavailable, "the world does not answer");
            self.status = json!({ "world": self.world, "worlds": self.status["worlds"], "trouble": trouble });
        }
        self.tell(&if has_hung { self.status.clone() } else { json!({}) }).await
    }

    async fn turn(&mut self) -> Option<()> {
        let next = self.begin_work();
        tokio::select! {
            Some(done) = self.tasks.join_next() => match done.ok()? {
                Done::Status { world, worlds, status } => self.report(world, worlds, status).await?,
                Done::Answer { feed, serial, began, reply } => self.deliver(feed, serial, began, reply).await?,
                Done::Revoked => return None,
            },
            message = self.socket.recv() => {
                if let Message::Text(text) = message?.ok()? {
                    self.hear(&text)?;
                }
                tokio::time::sleep(PAUSE).await;
            }
            () = tokio::time::sleep_until(next.into()) => {}
        }
        if self.said.elapsed() >= HEARTBEAT { self.beat().await } else { Some(()) }
    }
}

/// Serves a page until it goes, or its token is taken away.
pub(super) async fn serve(answerer: Arc<dyn Answerer>, caller: Caller, socket: WebSocket) {
    let (world, status, standing, busy, tasks) = Default::default();
    let (looking, said) = (Err(Instant::now()), Instant::now());
    let mut watcher = Watcher { answerer, caller, socket, world, status, standing, busy, tasks, looking, said };
    while watcher.turn().await.is_some() {}
}
