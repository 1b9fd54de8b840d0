//! A world as the rest of the server sees it.

use std::fs::File;
use std::sync::{Arc, Weak};
use std::time::Duration;

use async_trait::async_trait;
use cuework_config::Name;
use cuework_inspect::History;
use cuework_inspect::dashboard::{self, Ask, Inspector, Question};
use cuework_systems::{Level, State};
use kameo::actor::{ActorRef, Spawn};
use kameo::mailbox;
use tokio::sync::oneshot;

use super::{Order, Replier, Reply, World, WorldConfig, files};
use crate::access::Grant;
use crate::http::page;
use crate::outbox::Outbox;
use crate::refusal::{Answer, refuse, unanswered};
use crate::scenes::{LoadedScene, Served};
use crate::site::{self, Feed};
use crate::store::{Keeper, explain};
use crate::submit::Request;
use crate::supervisor::Supervisor;
use crate::wire::{Ack, ClockChange, Code, Refusal, Role, Status, Subscription};
use crate::{blocking, lock};

/// Messages that may wait for a world.
const MAILBOX: usize = 1_024;

/// With no question for this long, a dashboard's history is freed. It is read from the log again when it is next asked for.
const IDLE: Duration = Duration::from_secs(120);

pub(crate) struct WorldRef {
    config: Arc<WorldConfig>,
    actor: ActorRef<World>,
    keeper: Arc<dyn Keeper>,
    supervisor: ActorRef<Supervisor>,
    /// The world's inspector, which its own thread keeps for as long as it is used.
    inspector: tokio::sync::Mutex<Weak<Inspector>>,
}

struct Stream {
    world: Arc<WorldRef>,
    outbox: Outbox,
    grant: Arc<Grant>,
}

fn disk_failed(message: String) -> Refusal {
    Refusal::new(Code::DiskFailed, message)
}

impl WorldRef {
    /// Starts its actors, and waits until it has been made or recovered. `keeper` is given their supervisor.
    pub async fn launch<F: Future<Output = Arc<dyn Keeper>>>(
        config: WorldConfig,
        keeper: impl FnOnce(ActorRef<Supervisor>) -> F,
    ) -> Self {
        let (config, supervisor) = (Arc::new(config), Supervisor::spawn("world"));
        let keeper = keeper(supervisor.clone()).await;
        // One that cannot get past its panic pauses, so there is no loop of restarts to limit.
        let actor = World::supervise(&supervisor, (config.clone(), keeper.clone()))
            .restart_limit(u32::MAX, Duration::from_secs(1))
            .spawn_with_mailbox(mailbox::bounded(MAILBOX))
            .await;
        actor.wait_for_startup().await;
        Self { config, actor, keeper, supervisor, inspector: <_>::default() }
    }

    pub fn served(&self) -> Option<&Arc<Served>> {
        self.config.served.as_ref()
    }

    pub fn status(&self) -> Status {
        lock(&self.config.status).clone()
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

    /// Unless this fails, the answer goes to `replier`.
    async fn hand(&self, request: Request, replier: Replier) -> Answer<()> {
        self.tell(Order::Submit(files::prepare(&self.config, request, replier).await?))
    }

    pub async fn refresh(&self, edition: LoadedScene) -> Answer<()> {
        self.ask(|reply| Order::Refresh(edition, reply)).await.inspect_err(|refusal| {
            tracing::warn!(world = %self.config.name, error = refusal.message, "the world keeps its old scene");
        })
    }

    /// Has it write out all that it has done.
    pub async fn flush(&self) -> Answer<(State, Level)> {
        self.ask(Order::Flush).await
    }

    /// What answers the dashboard.
    async fn inspector(&self) -> Answer<Arc<Inspector>> {
        let mut known = self.inspector.lock().await;
        if let Some(inspector) = known.upgrade().filter(|inspector| !inspector.is_over(Some(IDLE))) {
            return Ok(inspector);
        }
        let ((line, past), host) = (self.ask(Order::Tap).await?, self.config.host.clone());
        let segments = past.await.unwrap_or_default();
        let inspector = blocking(move || {
            let logs = segments.into_iter().filter_map(|(path, segment)| cuework_io::log::usable(&path, segment));
            Inspector::new(History::of(logs).unwrap_or_default(), Some(line), host.painter.clone(), host.threads)
        });
        let inspector = inspector.await;
        inspector
            .clone()
            .keep(Some(IDLE))
            .or_else(|error| refuse(Code::Unavailable, format!("cannot start a thread: {error}")))?;
        *known = Arc::downgrade(&inspector);
        Ok(inspector)
    }

    /// Has it complete its log, and do no more.
    pub async fn close(&self) -> Answer<()> {
        self.ask(Order::Close).await
    }

    /// Ends its actors.
    pub async fn stop(&self) {
        self.supervisor.stop_gracefully().await.ok();
        self.supervisor.wait_for_shutdown().await;
    }
}

#[async_trait]
impl site::World for WorldRef {
    fn name(&self) -> &Name {
        &self.config.name
    }

    async fn report(&self) -> Answer<Status> {
        Ok(self.status())
    }

    async fn submit(self: Arc<Self>, request: Request) -> Answer<Ack> {
        let (reply, answer) = oneshot::channel();
        self.hand(request, Replier::Request(reply)).await?;
        answer.await.map_err(|_| unanswered())?.map(Ack::from)
    }

    async fn set_clock(&self, change: ClockChange) -> Answer<Status> {
        self.ask(|reply| Order::Clock(change, reply)).await.map(|()| self.status())
    }

    async fn save(&self) -> Answer<Vec<u8>> {
        let (state, level) = self.flush().await?;
        Ok(blocking(move || cuework_io::save::encode(&state, &level)).await)
    }

    async fn load(&self, save: Vec<u8>) -> Answer<Status> {
        self.ask(|reply| Order::Load(save, reply)).await.map(|()| self.status())
    }

    async fn file(&self, hash: &str, grant: &Grant) -> Answer<Arc<[u8]>> {
        let (catalogs, hash, is_whole) = (self.ask(Order::Files).await?, hash.to_owned(), grant.may_know_all());
        blocking(move || catalogs.iter().find_map(|catalog| catalog.find(&hash, is_whole))).await.ok_or_else(|| {
            Refusal::new(
                Code::NotFound,
                "the world has no such file for this token; give a hash that its stream has listed",
            )
        })
    }

    async fn kept_save(&self, name: &str) -> Answer<Option<Vec<u8>>> {
        self.keeper.kept_save(name).await.map_err(disk_failed)
    }

    async fn log(&self) -> Answer<File> {
        // One that cannot run may still have a log.
        drop(self.flush().await);
        let segments = self.keeper.history().await.await.map_err(disk_failed)?;
        blocking(move || cuework_io::log::join(segments)).await.map_err(|error| disk_failed(explain(error)))
    }

    async fn inspect(&self, question: &[u8], grant: &Grant) -> Answer<dashboard::Reply> {
        let (Question { tick, ask, .. }, inspector) = (page::question(question)?, self.inspector().await?);
        let (own, is_status) = (self.status(), matches!(ask, Ask::Status));
        let mut reply = blocking(move || inspector.answer(tick, ask)).await;
        if let (Ok(dashboard::Reply::Json(status)), true) = (&mut reply, is_status) {
            (status["kind"], status["has_clock"], status["error"]) = ("served".into(), true.into(), own.error.into());
            (status["paused"], status["speed"]) = (own.paused.into(), own.speed.into());
            status["can_order"] = (grant.role == Role::Admin).into();
        }
        reply.or_else(|why| refuse(Code::Unanswerable, why))
    }

    fn attend(self: Arc<Self>, outbox: Outbox, grant: Arc<Grant>) -> Box<dyn Feed> {
        Box::new(Stream { world: self, outbox, grant })
    }
}

#[async_trait]
impl Feed for Stream {
    async fn subscribe(&mut self, subscription: Subscription) -> Answer<()> {
        self.world.tell(Order::Subscribe(self.outbox.clone(), self.grant.clone(), subscription))
    }

    async fn submit(&mut self, number: u64, request: Request) -> Answer<()> {
        self.world.hand(request, Replier::Stream(self.outbox.clone(), number)).await
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        if self.grant.role != Role::Observer {
            let (actor, outbox) = (self.world.actor.clone(), self.outbox.clone());
            // It waits for room in the mailbox, where it follows all that the stream has sent.
            self.world.config.host.worlds.spawn(async move { actor.tell(Order::Depart(outbox)).await.is_ok() });
        }
    }
}
