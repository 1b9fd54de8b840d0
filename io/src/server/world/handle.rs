//! A world as the rest of the server sees it.

use std::fs::File;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;

use cuework_config::Name;
use kameo::actor::{ActorRef, Spawn};
use kameo::mailbox;
use tokio::runtime::Handle;
use tokio::sync::oneshot;

use super::{Order, Reply, Submission, World};
use crate::dashboard::{Inspector, Painter};
use crate::inspect::History;
use crate::server::metrics::Metrics;
use crate::server::outbox::Outbox;
use crate::server::refusal::{Answer, refuse, unanswered};
use crate::server::scenes::{Edition, Served};
use crate::server::store::{Meta, RecorderRef, Store, explain};
use crate::server::supervisor::Supervisor;
use crate::server::{blocking, lock};
use crate::wire::{ClockChange, Code, Refusal, Status, Subscription};

/// Messages that may wait for a world.
const MAILBOX: usize = 1_024;

/// With no question for this long, a dashboard's history is freed. It is read from the log again when it is next asked for.
const IDLE: Duration = Duration::from_secs(120);

/// What a world keeps through its restarts.
pub(in crate::server) struct Charter {
    pub(super) name: Name,
    /// None if it was recovered and its scene is no longer served.
    pub(super) served: Option<Arc<Served>>,
    /// Kept up to date by the world, so that no one need wait for it to be asked.
    pub(super) status: Mutex<Status>,
    /// The scene file that it runs.
    pub(super) entry: Mutex<String>,
    pub(super) is_new: AtomicBool,
    pub(super) has_started: AtomicBool,
    pub(super) metrics: Arc<Metrics>,
    /// The sockets' runtime. The worlds' own would ring late while the thread that keeps its time is in a long step.
    pub(super) timers: Handle,
}

impl Charter {
    pub fn new(
        name: Name,
        served: Option<Arc<Served>>,
        meta: Meta,
        is_new: bool,
        metrics: Arc<Metrics>,
        timers: Handle,
    ) -> Self {
        let Meta { scene, paused, speed } = meta;
        let status = Mutex::new(Status { name: name.clone(), scene, paused, speed, ..Status::default() });
        Self {
            name,
            served,
            status,
            entry: Mutex::default(),
            is_new: is_new.into(),
            has_started: false.into(),
            metrics,
            timers,
        }
    }
}

pub(in crate::server) struct WorldRef {
    charter: Arc<Charter>,
    actor: ActorRef<World>,
    recorder: RecorderRef,
    supervisor: ActorRef<Supervisor>,
    /// Its own thread keeps it, for as long as it is used.
    inspector: tokio::sync::Mutex<Weak<Inspector>>,
}

fn disk_failed(message: String) -> Refusal {
    Refusal::new(Code::DiskFailed, message)
}

impl WorldRef {
    /// Starts its actors, and waits until it has been made or recovered.
    pub async fn launch(charter: Charter, store: Store) -> Self {
        let (charter, supervisor) = (Arc::new(charter), Supervisor::spawn("world"));
        let recorder = RecorderRef::spawn(&supervisor, store).await;
        // One that cannot get past its panic pauses, so there is no loop of restarts to limit.
        let actor = World::supervise(&supervisor, (charter.clone(), recorder.clone()))
            .restart_limit(u32::MAX, Duration::from_secs(1))
            .spawn_with_mailbox(mailbox::bounded(MAILBOX))
            .await;
        actor.wait_for_startup().await;
        Self { charter, actor, recorder, supervisor, inspector: <_>::default() }
    }

    pub fn name(&self) -> &Name {
        &self.charter.name
    }

    pub fn served(&self) -> Option<&Arc<Served>> {
        self.charter.served.as_ref()
    }

    pub fn entry(&self) -> String {
        lock(&self.charter.entry).clone()
    }

    pub fn status(&self) -> Status {
        lock(&self.charter.status).clone()
    }

    fn tell(&self, order: Order) -> Answer<()> {
        match self.actor.tell(order).try_send() {
            Ok(()) => Ok(()),
            Err(kameo::error::SendError::MailboxFull(_)) => {
                refuse(Code::TooFast, format!("{MAILBOX} requests are waiting for this world; send fewer"))
            }
            Err(_) => Err(unanswered()),
        }
    }

    async fn ask<T>(&self, order: impl FnOnce(Reply<T>) -> Order) -> Answer<T> {
        let (reply, answer) = oneshot::channel();
        self.actor.tell(order(reply)).await.map_err(|_| unanswered())?;
        answer.await.map_err(|_| unanswered())?
    }

    /// Unless this fails, the answer goes to its replier.
    pub fn submit(&self, submission: Submission) -> Answer<()> {
        self.tell(Order::Submit(submission))
    }

    pub fn subscribe(&self, outbox: Outbox, subscription: Subscription) -> Answer<()> {
        self.tell(Order::Subscribe(outbox, subscription))
    }

    pub async fn set_clock(&self, change: ClockChange) -> Answer<Status> {
        self.ask(|reply| Order::Clock(change, reply)).await.map(|()| self.status())
    }

    pub async fn refresh(&self, edition: Edition) {
        if let Err(refusal) = self.ask(|reply| Order::Refresh(edition, reply)).await {
            tracing::warn!(world = %self.name(), error = refusal.message, "the world keeps its old scene");
        }
    }

    pub async fn save(&self) -> Answer<Vec<u8>> {
        let (state, level) = self.ask(Order::Flush).await?;
        Ok(blocking(move || crate::save::encode(&state, &level)).await)
    }

    /// All that is left of its history, as one log in a temporary file.
    pub async fn log(&self) -> Answer<File> {
        // One that cannot run may still have a log.
        drop(self.ask(Order::Flush).await);
        let segments = self.recorder.run(Store::history).await.map_err(disk_failed)?;
        blocking(move || crate::log::join(segments)).await.map_err(|error| disk_failed(explain(error)))
    }

    /// What answers the dashboard.
    pub async fn inspector(&self, painter: Option<Painter>, threads: usize) -> Answer<Arc<Inspector>> {
        let mut known = self.inspector.lock().await;
        if let Some(inspector) = known.upgrade().filter(|inspector| !inspector.is_over(Some(IDLE))) {
            return Ok(inspector);
        }
        let (line, segments) = self.ask(Order::Tap).await?;
        let inspector = blocking(move || {
            let logs = segments.into_iter().filter_map(|(path, segment)| crate::log::usable(&path, segment));
            Inspector::new(History::of(logs).unwrap_or_default(), Some(line), painter, threads)
        });
        let inspector = inspector.await;
        inspector
            .clone()
            .keep(Some(IDLE))
            .or_else(|error| refuse(Code::Unavailable, format!("cannot start a thread: {error}")))?;
        *known = Arc::downgrade(&inspector);
        Ok(inspector)
    }

    /// Ends its actors. Its folder is either complete or erased.
    pub async fn close(&self, erases: bool) -> Answer<()> {
        let mut closed = self.ask(Order::Close).await;
        if erases {
            closed = self.recorder.run(Store::erase).await.map_err(disk_failed);
        }
        self.supervisor.stop_gracefully().await.ok();
        self.supervisor.wait_for_shutdown().await;
        closed
    }
}
