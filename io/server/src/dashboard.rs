//! A dashboard with a server of its own: for a log, for a simulation inside a host, or for the editor.

use std::collections::VecDeque;
use std::net::SocketAddr;
use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;

use async_trait::async_trait;
use axum::body::Bytes;
use axum::routing::get;
use cuework_config::command::{CommandFields, ReloadScene};
use cuework_config::join_path;
use cuework_inspect::History;
use cuework_inspect::dashboard::{Ask, Inspector, Painter, Question, Reply, TapChannel};
use cuework_inspect::edit::Editor;
use cuework_systems::protocol::Command;
use cuework_systems::protocol::commands::PlaySound;
use serde_json::{Value, json};
use tokio::runtime::Runtime;

use crate::http::page::Answerer;
use crate::http::{HttpListener, RequestGuard, page};
use crate::refusal::{Answer, refuse};
use crate::submit::{Body, Caller};
use crate::wire::{ClockChange, Code};
use crate::{blocking, lock};

/// The last commands whose keys are remembered.
const MAX_KEYS: usize = 256;

type Submit = Box<dyn Fn(Command) + Send + Sync>;

struct Host {
    inspector: Arc<Inspector>,
    /// Gives a command to the live world. It is `None` for a log.
    submit: Option<Submit>,
    editor: Option<Arc<Editor>>,
    /// The keys of the last commands, each with its acknowledgement.
    given: Mutex<VecDeque<(String, Value)>>,
}

/// A dashboard on loopback. Dropping it ends its threads.
pub struct Dashboard {
    address: SocketAddr,
    host: Arc<Host>,
    /// Until it is dropped.
    threads: Option<(Runtime, HttpListener, JoinHandle<()>)>,
}

fn set_clock(line: &TapChannel, change: &ClockChange) -> Answer<()> {
    let mut control = lock(&line.control);
    (control.is_paused, control.speed) = change.applied_to(control.is_paused, control.speed)?;
    control.steps = if change.paused.is_some() { 0 } else { control.steps } + change.step.unwrap_or(0);
    Ok(())
}

impl Host {
    fn new(inspector: Arc<Inspector>, submit: Option<Submit>) -> Self {
        Self { inspector, submit, editor: None, given: Mutex::default() }
    }

    fn give(&self, submit: &Submit, text: &str) -> Answer<Value> {
        let (commands, _) = Body::parse(text.as_bytes())?.commands()?;
        for command in &commands {
            if let Command::PlaySound(PlaySound { sound: Some(path), .. })
            | Command::ReloadScene(ReloadScene { scene: Some(path), .. }) = command
                && let path = join_path("", path)
                && (path.starts_with('/') || path.starts_with("../") || path.contains(':'))
            {
                return refuse(
                    Code::Forbidden,
                    format!("`{path}` is outside the scene's folder; give a path inside it"),
                );
            }
        }
        let (mut replies, tick) = (Vec::new(), self.inspector.tick(None));
        for command in commands.iter().cloned() {
            match command.is_read() {
                true => {
                    let (id, answer) =
                        (command.read_id(), self.inspector.at(None, move |engine| engine.read(&command)));
                    replies.push((id, answer.and_then(|answer| answer)));
                }
                false => submit(command),
            }
        }
        Ok(page::acknowledge(&crate::wire::Receipt { tick, replies, is_list: true, clock: None }.into(), &commands))
    }

    fn give_once(&self, submit: &Submit, text: &str, key: Option<String>) -> Answer<Value> {
        let mut given = lock(&self.given);
        if let Some((_, ack)) = given.iter().find(|(known, _)| Some(known) == key.as_ref()) {
            return Ok(ack.clone());
        }
        let ack = self.give(submit, text)?;
        given.truncate(MAX_KEYS);
        if let Some(key) = key {
            given.push_front((key, ack.clone()));
        }
        Ok(ack)
    }

    fn reply(&self, Question { tick, ask, .. }: Question) -> Answer<Reply> {
        let ask = match (ask, &self.editor) {
            (Ask::Source(read), Some(editor)) => return Ok(Reply::Json(editor.read(read))),
            (Ask::Edit { edit, outside }, Some(editor)) => {
                return editor.act(edit, outside).map(Reply::Json).or_else(|why| refuse(Code::Unanswerable, why));
            }
            (ask, _) => ask,
        };
        let is_editors_status = self.editor.is_some() && matches!(ask, Ask::Status);
        let mut reply = match (ask, self.inspector.line.as_ref().zip(self.submit.as_ref())) {
            (Ask::Worlds, _) => Ok(Reply::Json(json!([if self.editor.is_some() {
                "editor".into()
            } else {
                self.inspector.status()["scene"].take()
            }]))),
            (Ask::Clock(change), Some((line, _))) => {
                set_clock(line, &page::clock_change(change)?).map(|()| Reply::Json(Value::Null))
            }
            (Ask::Command { text, key }, Some((_, submit))) => self.give_once(submit, &text, key).map(Reply::Json),
            (ask, _) => self.inspector.answer(tick, ask).or_else(|why| refuse(Code::Unanswerable, why)),
        };
        if let (true, Ok(Reply::Json(status))) = (is_editors_status, &mut reply) {
            status["kind"] = "editor".into();
        }
        reply
    }
}

#[async_trait]
impl Answerer for Host {
    async fn answer(self: Arc<Self>, _: &Caller, body: Bytes) -> Answer<Reply> {
        let question = page::question(&body)?;
        blocking(move || self.reply(question)).await
    }

    fn admits(&self, _: &Caller) -> bool {
        true
    }
}

impl Dashboard {
    /// One for the history of a log.
    pub fn of_log(
        history: History,
        address: SocketAddr,
        painter: Option<Painter>,
        threads: usize,
    ) -> Result<Self, String> {
        Self::start(Host::new(Inspector::new(history, None, painter, threads), None), address)
    }

    /// One for a live world, which `submit` gives commands to.
    pub fn of_tap(
        line: Arc<TapChannel>,
        submit: impl Fn(Command) + Send + Sync + 'static,
        address: SocketAddr,
        painter: Option<Painter>,
        threads: usize,
    ) -> Result<Self, String> {
        let inspector = Inspector::new(History::default(), Some(line), painter, threads);
        Self::start(Host::new(inspector, Some(Box::new(submit))), address)
    }

    /// The only kind that reads and writes a scene's files.
    pub fn of_editor(editor: Arc<Editor>, address: SocketAddr, painter: Option<Painter>) -> Result<Self, String> {
        let (inspector, own) =
            (Inspector::new(History::default(), Some(editor.line.clone()), painter, 1), editor.clone());
        let host = Host::new(inspector, Some(Box::new(move |command| own.submit(command))));
        Self::start(Host { editor: Some(editor), ..host }, address)
    }

    fn start(host: Host, address: SocketAddr) -> Result<Self, String> {
        if !address.ip().to_canonical().is_loopback() {
            return Err(format!(
                "{address} is not loopback, and the dashboard has no tokens; use 127.0.0.1, through a tunnel if need be"
            ));
        }
        let (host, runtime) = (Arc::new(host), crate::runtime("cuework-dashboard", 1)?);
        let router = page::routes(host.clone()).route("/", get(page::index));
        let keep = || host.inspector.clone().keep(None).map_err(|error| format!("cannot start a thread: {error}"));
        let open =
            |listener| Ok((HttpListener::open(listener, RequestGuard::open(), router, runtime.handle()), keep()?));
        match HttpListener::bind(address, runtime.handle()).and_then(open) {
            Ok((listener_handle, keeper)) => {
                Ok(Self { address: listener_handle.address, host, threads: Some((runtime, listener_handle, keeper)) })
            }
            Err(error) => {
                runtime.shutdown_background();
                Err(error)
            }
        }
    }

    /// What to open in a browser.
    pub fn url(&self) -> String {
        format!("http://{}/", self.address)
    }

    /// Waits for SIGTERM or Ctrl-C. It calls `ready` once those no longer end the process by themselves.
    pub fn wait_for_signal(&self, ready: impl FnOnce()) -> std::io::Result<()> {
        self.threads.as_ref().map_or(Ok(()), |(runtime, ..)| crate::wait_for_signal(runtime, ready))
    }
}

impl Drop for Dashboard {
    fn drop(&mut self) {
        self.host.inspector.close();
        if let Some((runtime, listener_handle, keeper)) = self.threads.take() {
            listener_handle.close();
            keeper.thread().unpark();
            // tokio would not wait for its threads on one of a host's own runtime.
            let _ = std::thread::Builder::new().spawn(move || drop(runtime)).map(JoinHandle::join);
            // A thread that has panicked has said so itself.
            let _ = keeper.join();
        }
    }
}
