//! `cuework serve --nats`: the server's routes, for worlds that are on workers. It keeps nothing that NATS has not.

mod relay;
mod remote;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use async_trait::async_trait;
use cuework_actors::protocol::hash_of;
use cuework_config::Name;
use futures_util::future::join_all;
use prometheus_client::registry::Registry;
use tokio::sync::watch;
use tokio::time::{sleep, timeout};

use super::call::{Call, Outcome};
use super::cell::Cell;
use super::directory::{Offer, View, WorldRecord};
use super::line::Exchange;
use super::placement::Placement;
use super::stream::Subject;
use super::{ClusterError, Nats, PAUSE, Tried, unique};
use crate::access::Grant;
use crate::fleet::{check_name, free_name, no_world, taken};
use crate::metrics::Metrics;
use crate::refusal::{Answer, refuse};
use crate::scenes::choose;
use crate::site::{Site, World};
use crate::wire::{Code, NewWorld, Refusal, Status};
use remote::Remote;

/// Another server of a NATS cluster is reached sooner than this, so a longer gap is an outage.
const BLINK: Duration = Duration::from_secs(1);
/// How long a worker may take to tell how its worlds stand, before their logs are asked instead.
const STATUS_TIME: Duration = Duration::from_secs(2);

const FULL: &str =
    "JetStream's store is too full for any worker to keep its lease; delete a world, or give JetStream more room";

/// What a gateway's requests share.
struct Hub {
    cell: Arc<Cell>,
    exchange: Arc<Exchange>,
    /// Whether NATS is away, or has long been unable to answer.
    is_cut_off: watch::Receiver<bool>,
    keys: AtomicU64,
    is_closed: watch::Sender<bool>,
}

pub(crate) struct Gateway {
    hub: Arc<Hub>,
    starts_paused: bool,
    /// Held while a world is placed, so that the next counts it.
    placing: tokio::sync::Mutex<()>,
}

#[doc(hidden)]
impl From<ClusterError> for Refusal {
    fn from(error: ClusterError) -> Self {
        Self::new(Code::Unavailable, format!("NATS does not answer ({error}); try again"))
    }
}

impl Hub {
    /// One for a request that has none of its client's.
    fn new_key(&self) -> u64 {
        hash_of(&(&self.cell.me, self.keys.fetch_add(1, Ordering::Relaxed)))
    }

    fn check_reach(&self) -> Answer<()> {
        match *self.is_cut_off.borrow() {
            true => refuse(Code::Unavailable, "NATS cannot be reached, so nothing was done; try again when it is back"),
            false => Ok(()),
        }
    }

    fn check_room(&self) -> Answer<()> {
        if self.cell.is_full() { refuse(Code::DiskFailed, FULL) } else { Ok(()) }
    }

    /// Waits until NATS is away, and gives the refusal for what was under way.
    async fn outage(&self) -> Refusal {
        // It is over too once the sender has gone.
        let _ = self.is_cut_off.clone().wait_for(|is_cut_off| *is_cut_off).await;
        Refusal::new(Code::Unavailable, "NATS was lost before the world answered; see how it stands when that is back")
    }

    /// Tries for as long as a move may take, since a new leader takes seconds to choose.
    async fn persist<T, F: Future<Output = Tried<T>>>(&self, attempt: impl Fn() -> F) -> Answer<T> {
        let began = std::time::Instant::now();
        loop {
            self.check_reach()?;
            match self.cell.room.write(0, &attempt).await {
                Err(error) if error.is_lack_of_room() => {
                    return refuse(
                        Code::DiskFailed,
                        format!("nothing was done: {error}; delete a world, or give JetStream more room"),
                    );
                }
                Err(_) if began.elapsed() < self.cell.patience() => sleep(PAUSE).await,
                done => return Ok(done?),
            }
        }
    }

    async fn census(&self, worker: &str) -> Vec<Status> {
        let mut line = self.exchange.dial(worker);
        line.send(&Call::Census).await;
        match timeout(STATUS_TIME, line.receive()).await {
            Ok(Some(Outcome::Census(statuses))) => statuses,
            _ => Vec::new(),
        }
    }
}

impl Gateway {
    /// It fails with a message for the user.
    pub async fn start(
        nats: &Nats,
        starts_paused: bool,
        metrics: Arc<Metrics>,
        registry: &mut Registry,
    ) -> Result<Self, String> {
        let cell = Cell::join(nats, "gateway", registry).await?;
        let exchange = Exchange::open(cell.clone(), None).await.map_err(|error| error.to_string())?;
        let ((outages, is_cut_off), own) = (watch::channel(false), cell.clone());
        tokio::spawn(async move {
            let (began, mut gap) = (std::time::Instant::now(), Duration::ZERO);
            loop {
                // A gap ends only when the directory has been read again.
                let read = own.directory.read(|view| view.read.unwrap_or(began)).elapsed();
                gap = if !own.is_connected() {
                    gap + PAUSE
                } else if read < gap.max(BLINK) {
                    Duration::ZERO
                } else {
                    gap
                };
                let is_away = gap > BLINK || read > own.patience();
                outages.send_if_modified(|was_away| std::mem::replace(was_away, is_away) != is_away);
                metrics.worlds.set(own.metrics.cell_worlds.get());
                sleep(PAUSE).await;
            }
        });
        let hub = Hub { cell, exchange, is_cut_off, keys: AtomicU64::new(0), is_closed: watch::Sender::new(false) };
        Ok(Self { hub: Arc::new(hub), starts_paused, placing: <_>::default() })
    }

    fn remote(&self, record: &WorldRecord) -> Arc<Remote> {
        Arc::new(Remote { hub: self.hub.clone(), name: record.name.clone(), id: record.id.clone().into() })
    }

    /// Ends this world, and no later one of its name.
    async fn end(&self, WorldRecord { name, id, .. }: &WorldRecord) -> Answer<()> {
        let (hub, directory) = (&self.hub, &self.hub.cell.directory);
        while let Some(record) =
            hub.persist(|| directory.fetch(name)).await?.0.filter(|record| record.id == *id && !record.is_ended)
        {
            let ended = WorldRecord { is_ended: true, owner: None, ..record };
            match hub.persist(|| directory.swap(&ended)).await {
                // Only erasing the world makes room for the record that ends it.
                Err(refusal) if refusal.is(Code::DiskFailed) => {
                    hub.persist(|| Subject { cell: &hub.cell, id }.erase()).await?;
                    hub.persist(|| directory.swap(&ended)).await?
                }
                swapped => swapped?,
            };
        }
        tracing::info!(world = %name, "deleted");
        // If this fails, a worker erases it later.
        let _ = tokio::join!(directory.refresh(), Subject { cell: &hub.cell, id }.erase());
        Ok(())
    }

    /// The record for a new world, but for its revision.
    fn draft(&self, view: &View, NewWorld { name, scene, paused }: &NewWorld, id: &str) -> Answer<WorldRecord> {
        let mut scenes: Vec<_> = view.offers.values().flat_map(|offer| &offer.scenes).collect();
        scenes.sort_by_key(|scene| cuework_config::fold(scene.as_str()));
        scenes.dedup();
        if scenes.is_empty() {
            self.hub.check_room()?;
            return refuse(Code::Unavailable, "the cell has no worker; start one with `cuework worker`");
        }
        let scene = (*choose(&scenes, |scene| scene, scene.as_ref())?).clone();
        let name = name.clone().unwrap_or_else(|| free_name(|name| view.world(name).is_none()));
        check_name(&name)?;
        if view.world(&name).is_some() {
            return Err(taken(&name));
        }
        // In an upgrade, new worlds go to the new workers.
        let rank = |offer: &Offer| {
            offer.scenes.contains(&scene).then_some(std::cmp::Reverse(offer.versions.simulation_version))
        };
        let Some((owner, offer)) = Placement::new(view).choose(rank) else {
            return refuse(
                Code::Conflict,
                format!("every worker with `{scene}` is full; start another, or delete a world"),
            );
        };
        let (paused, versions) = (paused.unwrap_or(self.starts_paused || offer.paused), offer.versions);
        let (id, rank, owner) = (id.to_owned(), view.next_rank(), Some(owner.to_owned()));
        Ok(WorldRecord { name, id, rank, scene, paused, versions, owner, ..WorldRecord::default() })
    }

    /// Writes a new world's record. None if another gateway or a worker has been quicker.
    async fn place(&self, wish: &NewWorld, id: &str) -> Tried<Answer<Option<WorldRecord>>> {
        let (cell, directory) = (&*self.hub.cell, &self.hub.cell.directory);
        directory.refresh().await?;
        if let Some(record) = directory.read(|view| view.worlds().find(|record| record.id == id).cloned()) {
            return Ok(Ok(Some(record)));
        }
        let record = match directory.read(|view| self.draft(view, wish, id)) {
            Ok(record) => record,
            Err(refusal) => return Ok(Err(refusal)),
        };
        let (old, revision) = directory.fetch(&record.name).await?;
        match old {
            Some(old) if !old.is_ended => return Ok(Ok(None)),
            Some(old) => Subject { cell, id: &old.id }.erase().await?,
            None => {}
        }
        directory.swap(&WorldRecord { revision, ..record }).await.map(|_| Ok(None))
    }
}

#[async_trait]
impl Site for Gateway {
    fn names(&self) -> Vec<Name> {
        let mut records = self
            .hub
            .cell
            .directory
            .read(|view| Vec::from_iter(view.worlds().map(|record| (record.rank, record.name.clone()))));
        records.sort_by_key(|(rank, _)| *rank);
        records.into_iter().map(|(_, name)| name).collect()
    }

    async fn statuses(&self, grant: &Grant) -> Answer<Vec<Status>> {
        let (hub, directory) = (&self.hub, &self.hub.cell.directory);
        hub.persist(|| directory.refresh()).await?;
        let mut records =
            directory.read(|view| Vec::from_iter(view.worlds().filter(|record| grant.sees(&record.name)).cloned()));
        records.sort_by_key(|record| record.rank);
        let hosts = directory.read(|view| {
            std::collections::BTreeSet::from_iter(records.iter().filter_map(|record| view.host_of(record)))
        });
        let told = join_all(hosts.iter().map(|worker| hub.census(worker))).await.into_iter().flatten();
        let told: BTreeMap<_, _> =
            told.map(|status| ((status.worker.clone(), status.name.to_string()), status)).collect();
        let status = async |record: &WorldRecord| match told.get(&(record.owner.clone(), record.name.to_string())) {
            Some(status) => Ok(status.clone()),
            None => self.remote(record).last_status().await,
        };
        join_all(records.iter().map(status)).await.into_iter().collect()
    }

    async fn find(&self, name: &Name) -> Answer<Arc<dyn World>> {
        let directory = &self.hub.cell.directory;
        if directory.read(|view| view.world(name).is_none()) {
            self.hub.persist(|| directory.refresh()).await?;
        }
        let name = directory.read(|view| Some(view.world(name)?.name.clone())).ok_or_else(|| no_world(name))?;
        Ok(Arc::new(Remote { hub: self.hub.clone(), name, id: <_>::default() }))
    }

    async fn create(&self, wish: NewWorld) -> Answer<Status> {
        let (id, placing) = (unique(), self.placing.lock().await);
        let record = loop {
            if let Some(record) = self.hub.persist(|| self.place(&wish, &id)).await?? {
                break record;
            }
        };
        drop(placing);
        let failure = match self.remote(&record).live_status().await {
            Ok(status) => {
                tracing::info!(world = %record.name, scene = %record.scene, worker = status.worker, "created");
                return Ok(status);
            }
            Err(refusal) => refusal,
        };
        drop(self.end(&record).await);
        Err(failure)
    }

    async fn delete(&self, name: &Name) -> Answer<()> {
        let (record, _) = self.hub.persist(|| self.hub.cell.directory.fetch(name)).await?;
        self.end(&record.filter(|record| !record.is_ended).ok_or_else(|| no_world(name))?).await
    }

    async fn close(&self) {
        self.hub.is_closed.send_replace(true);
    }
}
