//! A world on a worker, wherever that is by now.

use std::fs::File;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use async_trait::async_trait;
use cuework_config::Name;
use tokio::time::{sleep, timeout};

use super::{FULL, Hub, STATUS_TIME, relay};
use crate::access::Grant;
use crate::blocking;
use crate::cluster::PAUSE;
use crate::cluster::call::{Call, Keyed, Outcome, Wish};
use crate::cluster::directory::{Versions, View, WorldRecord};
use crate::cluster::line::Conversation;
use crate::cluster::placement::Placement;
use crate::cluster::stream::{Stamp, Subject};
use crate::fleet::no_world;
use crate::outbox::Outbox;
use crate::refusal::{Answer, refuse, unanswered};
use crate::site::{Feed, World};
use crate::store::explain;
use crate::submit::Request;
use crate::wire::{Ack, Blob, ClockChange, Code, Refusal, Status};
use cuework_inspect::dashboard::{Picture, Reply};

/// Before the first call is made again. It doubles, up to [`PAUSE`].
const FIRST_PAUSE: Duration = Duration::from_millis(5);

pub(super) struct Remote {
    pub hub: Arc<Hub>,
    pub name: Name,
    /// Once a call may have reached it. Until then, any world of that name is meant.
    pub id: OnceLock<String>,
}

impl Remote {
    fn record_in<'a>(&self, view: &'a View) -> Option<&'a WorldRecord> {
        view.world(&self.name).filter(|record| self.id.get().is_none_or(|id| *id == record.id))
    }

    fn record(&self) -> Answer<WorldRecord> {
        self.hub.cell.directory.read(|view| self.record_in(view).cloned()).ok_or_else(|| no_world(&self.name))
    }

    /// Why no worker can take it, if it has none.
    fn plight(&self) -> Option<String> {
        self.hub.cell.directory.read(|view| {
            let record = self.record_in(view).filter(|record| view.host_of(record).is_none())?;
            if self.hub.cell.is_full() {
                return Some(FULL.to_owned());
            }
            let version = record.versions.simulation_version;
            let scene = if record.needs_scene { format!(" with `{}`", record.scene) } else { String::new() };
            let why =
                format!("no worker of simulation version {version} or later{scene} has room for the world; start one");
            Placement::new(view).heir_of(record).is_none().then_some(why)
        })
    }

    /// The refusal for a request that has been held for as long as a move may take.
    pub fn late(&self) -> Refusal {
        let seconds = self.hub.cell.patience().as_secs();
        let silent = || format!("the world has not answered for {seconds} s; see how it stands, and try again");
        Refusal::new(Code::Unavailable, self.plight().unwrap_or_else(silent))
    }

    /// Waits until this is no longer the world's record.
    pub async fn moved(&self, record: &WorldRecord) {
        // It is over too once the sender has gone.
        let _ = self.hub.cell.directory.watch().wait_for(|view| !view.has(record)).await;
    }

    /// Calls the world's owner, and then each next one, until one answers. Steps and loads are not asked for twice.
    pub async fn reach(&self, grant: &Grant, wish: &Wish) -> Answer<(Outcome, Conversation, WorldRecord)> {
        let (cell, mut pause) = (&self.hub.cell, FIRST_PAUSE);
        loop {
            let record = self.record()?;
            let host = cell.directory.read(|view| view.host_of(&record));
            if let Some(worker) = host.filter(|_| cell.is_connected()) {
                let (mut line, name, revision) = (self.hub.exchange.dial(worker), record.name.clone(), record.revision);
                line.send(&Call::World { name, revision, grant: grant.clone(), wish: wish.clone() }).await;
                let outcome = tokio::select! {
                    biased;
                    outcome = line.receive() => outcome,
                    () = self.moved(&record) => None,
                };
                if !matches!(outcome, Some(Outcome::Elsewhere)) {
                    // The first value stands.
                    let _ = self.id.set(record.id.clone());
                }
                match outcome {
                    Some(Outcome::Elsewhere) => {}
                    Some(Outcome::Refused(refusal)) => return Err(refusal),
                    Some(outcome) => return Ok((outcome, line, record)),
                    None if matches!(wish, Wish::Clock(ClockChange { step: Some(1..), .. }) | Wish::Load(_)) => {
                        return Err(unanswered());
                    }
                    None => {}
                }
                cell.metrics.retries.inc();
                // The next refresh makes up for one that fails.
                let _ = cell.directory.refresh().await;
            }
            sleep(pause).await;
            pause = PAUSE.min(2 * pause);
        }
    }

    async fn call(&self, grant: &Grant, wish: Wish) -> Answer<Outcome> {
        self.hub.check_reach()?;
        self.hub.check_room()?;
        // Stepping, loading and inspecting may take a worker any length of time.
        let is_long =
            matches!(wish, Wish::Clock(ClockChange { step: Some(1..), .. }) | Wish::Load(_) | Wish::Inspect(_));
        let late = async {
            sleep(self.hub.cell.patience()).await;
            while is_long && self.plight().is_none() {
                sleep(self.hub.cell.lease).await;
            }
        };
        tokio::select! {
            reached = self.reach(grant, &wish) => Ok(reached?.0),
            refusal = self.hub.outage() => Err(refusal),
            () = late => Err(self.late()),
        }
    }

    async fn status_after(&self, wish: Wish) -> Answer<Status> {
        match self.call(&Grant::default(), wish).await? {
            Outcome::Status(status) => Ok(status),
            _ => Err(unanswered()),
        }
    }

    pub async fn live_status(&self) -> Answer<Status> {
        self.status_after(Wish::Status).await
    }

    /// How its log says that it last stood.
    pub async fn last_status(&self) -> Answer<Status> {
        let WorldRecord { name, id, scene, paused, .. } = self.record()?;
        let end = self.hub.persist(|| Subject { cell: &self.hub.cell, id: &id }.end()).await?;
        let error = self.plight().or_else(|| Some("the world is on its way to a worker; try again".to_owned()));
        let (has_begun, Stamp { tick, hash, speed, paused: is_paused, .. }) = (end.segment() > 0, end.stamp);
        let (paused, speed) = if has_begun { (is_paused, speed) } else { (paused, 1.0) };
        Ok(Status { name, tick, hash, paused, speed, scene, worker: None, error })
    }

    /// Waits a short while for a world that may be on its way, and none for one that has nowhere to go.
    async fn briefly<T>(&self, work: impl Future<Output = Answer<T>>) -> Option<Answer<T>> {
        if self.plight().is_some() { None } else { timeout(STATUS_TIME, work).await.ok() }
    }
}

#[async_trait]
impl World for Remote {
    fn name(&self) -> &Name {
        &self.name
    }

    async fn report(&self) -> Answer<Status> {
        match self.briefly(self.live_status()).await {
            Some(status) => status,
            None => self.last_status().await,
        }
    }

    async fn submit(self: Arc<Self>, Request { text, grant, key, .. }: Request) -> Answer<Ack> {
        match self.call(&grant, Wish::Submit(Keyed { text, key: key.unwrap_or_else(|| self.hub.new_key()) })).await? {
            Outcome::Ack(ack) => Ok(ack),
            _ => Err(unanswered()),
        }
    }

    async fn set_clock(&self, change: ClockChange) -> Answer<Status> {
        self.status_after(Wish::Clock(change)).await
    }

    async fn save(&self) -> Answer<Vec<u8>> {
        match self.call(&Grant::default(), Wish::Save).await? {
            Outcome::Bytes(Blob(save)) => Ok(save.to_vec()),
            _ => Err(unanswered()),
        }
    }

    async fn load(&self, save: Vec<u8>) -> Answer<Status> {
        self.status_after(Wish::Load(Blob(save.into()))).await
    }

    async fn file(&self, hash: &str, grant: &Grant) -> Answer<Arc<[u8]>> {
        match self.call(grant, Wish::File(hash.to_owned())).await? {
            Outcome::Bytes(Blob(file)) => Ok(file),
            _ => Err(unanswered()),
        }
    }

    async fn kept_save(&self, name: &str) -> Answer<Option<Vec<u8>>> {
        let cell = &self.hub.cell;
        let object = Subject { cell, id: &self.record()?.id }.kept_save(name);
        self.hub.persist(|| cell.objects.get(&object)).await
    }

    /// Straight from NATS, so that a world with no worker has one too.
    async fn log(&self) -> Answer<File> {
        drop(self.briefly(self.call(&Grant::default(), Wish::Flush)).await);
        let WorldRecord { id, versions, .. } = self.record()?;
        if !Versions::OWN.can_open(versions) {
            let version = versions.simulation_version;
            return refuse(
                Code::Conflict,
                format!("the world has simulation version {version}; ask a gateway of that"),
            );
        }
        let subject = Subject { cell: &self.hub.cell, id: &id };
        let segments = self.hub.persist(|| async { subject.history(&subject.end().await?).await }).await?;
        blocking(move || cuework_io::log::join(segments))
            .await
            .or_else(|error| refuse(Code::DiskFailed, explain(error)))
    }

    async fn inspect(&self, question: &[u8], grant: &Grant) -> Answer<Reply> {
        match self.call(grant, Wish::Inspect(String::from_utf8_lossy(question).into_owned())).await? {
            Outcome::Json(value) => Ok(Reply::Json(value)),
            Outcome::Bytes(Blob(png)) => Ok(Reply::Picture(Picture(png.to_vec()))),
            _ => Err(unanswered()),
        }
    }

    fn attend(self: Arc<Self>, outbox: Outbox, grant: Arc<Grant>) -> Box<dyn Feed> {
        relay::start(self, outbox, grant)
    }
}
