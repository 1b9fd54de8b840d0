//! Makes the worlds that run here those that the directory says, and takes over those that have no one.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, OnceLock};

use cuework_config::Name;
use futures_util::future::join_all;
use tokio::sync::Notify;

use super::WorkerMetrics;
use super::hosted::HostedWorld;
use super::lease::{Lease, Tenure};
use super::writer::Claim;
use crate::cluster::cell::Cell;
use crate::cluster::directory::{Offer, View, WorldRecord};
use crate::cluster::placement::Placement;
use crate::cluster::stream::Subject;
use crate::cluster::{PAUSE, Tried, unique};
use crate::fleet::check_name;
use crate::lock;
use crate::world::Host;

pub(super) struct Reconciler {
    pub cell: Arc<Cell>,
    lease: Lease,
    host: Arc<Host>,
    metrics: Arc<WorkerMetrics>,
    budget: u64,
    /// By the ids of their worlds.
    hosted_worlds: Mutex<BTreeMap<String, Arc<HostedWorld>>>,
    /// Notified when a world stops being hosted here.
    vacancy: Notify,
}

impl Reconciler {
    /// Gives each scene a world of its name if the cell has none, and sets to work.
    pub async fn start(
        cell: Arc<Cell>,
        lease: Lease,
        host: Arc<Host>,
        metrics: Arc<WorkerMetrics>,
        budget: u64,
    ) -> Result<Arc<Self>, String> {
        let reconciler = Arc::new(Self {
            cell,
            lease,
            host,
            metrics,
            budget,
            hosted_worlds: <_>::default(),
            vacancy: Notify::new(),
        });
        let offer = reconciler.lease.offer();
        for scene in &offer.scenes {
            check_name(scene).map_err(|refusal| format!("the scene `{scene}` gets no world: {}", refusal.message))?;
        }
        let populate = async {
            for scene in &offer.scenes {
                reconciler.lease.held().await;
                while reconciler.cell.room.write(0, || reconciler.found(scene, &offer)).await.is_err() {
                    tokio::time::sleep(PAUSE).await;
                }
            }
        };
        let late = |_| "JetStream takes no writes\n = help: check that most of its servers are up, and have room";
        tokio::time::timeout(reconciler.cell.patience(), populate).await.map_err(late)?;
        tokio::spawn(reconciler.clone().work());
        tokio::spawn(reconciler.clone().sweep());
        Ok(reconciler)
    }

    async fn found(&self, scene: &Name, &Offer { paused, versions, .. }: &Offer) -> Tried<()> {
        let (directory, owner) = (&self.cell.directory, Some(self.cell.me.clone()));
        let (old, revision) = directory.fetch(scene).await?;
        if old.as_ref().is_none_or(|old| old.is_ended) {
            if let Some(old) = old {
                Subject { cell: &self.cell, id: &old.id }.erase().await?;
            }
            let (name, scene, rank) = (scene.clone(), scene.clone(), directory.read(View::next_rank));
            directory
                .swap(&WorldRecord {
                    name,
                    id: unique(),
                    rank,
                    scene,
                    paused,
                    versions,
                    owner,
                    revision,
                    ..WorldRecord::default()
                })
                .await?;
        }
        directory.refresh().await
    }

    pub fn hosted_worlds(&self) -> Vec<Arc<HostedWorld>> {
        lock(&self.hosted_worlds).values().cloned().collect()
    }

    pub fn hosted(&self, name: &Name) -> Option<Arc<HostedWorld>> {
        let id = self.cell.directory.read(|view| Some(view.world(name)?.id.clone()))?;
        lock(&self.hosted_worlds).get(&id).cloned()
    }

    fn is_own(&self, record: &WorldRecord) -> bool {
        record.owner.as_ref() == Some(&self.cell.me)
    }

    async fn work(self: Arc<Self>) {
        let mut view = self.cell.directory.watch();
        loop {
            let changes = self.settle(&view.borrow_and_update());
            if join_all(changes.iter().map(|record| self.pass(record))).await.contains(&true) {
                // The next refresh makes up for one that fails.
                let _ = self.cell.directory.refresh().await;
            }
            tokio::select! {
                _ = view.changed() => {}
                () = self.vacancy.notified() => {}
            }
        }
    }

    async fn pass(&self, record: &WorldRecord) -> bool {
        let is_passed = self.cell.room.write(0, || self.cell.directory.swap(record)).await.unwrap_or(false);
        if is_passed && self.is_own(record) {
            tracing::info!(world = %record.name, "claimed");
        } else if is_passed {
            self.metrics.handovers.inc();
            tracing::info!(world = %record.name, worker = record.owner, "handed over");
        }
        is_passed
    }

    /// Starts and ends posts, and gives the records that are to be written.
    fn settle(self: &Arc<Self>, view: &View) -> Vec<WorldRecord> {
        let (offer, mut hosted_worlds, mut placement) =
            (self.lease.offer(), lock(&self.hosted_worlds), Placement::new(view));
        for HostedWorld { claim, .. } in hosted_worlds.values().map(Arc::as_ref) {
            if !view.has(&claim.record) {
                claim.tenure.lose();
            } else if offer.is_draining {
                claim.tenure.leave();
            }
        }
        // Old news would have it take the worlds of workers that live.
        let is_recent = view.read.is_some_and(|read| read.elapsed() < self.cell.lease / 2);
        let (is_steady, mut changes) = (is_recent && self.lease.is_steady(self.cell.lease), Vec::new());
        for record in view.worlds().filter(|record| offer.versions.can_open(record.versions)) {
            if !self.is_own(record) {
                let is_free = view.host_of(record).is_none() && (is_steady || record.owner.is_none());
                if is_free
                    && !offer.is_draining
                    && placement.heir_of(record).is_some_and(|(heir, _)| heir == self.cell.me)
                {
                    changes.push(WorldRecord {
                        owner: Some(self.cell.me.clone()),
                        versions: offer.versions,
                        ..record.clone()
                    });
                }
            } else if hosted_worlds.contains_key(&record.id) {
            } else if offer.is_draining
                || hosted_worlds.values().filter(|hosted| hosted.claim.tenure.is_firm()).count()
                    >= offer.capacity as usize
            {
                let heir = placement.heir_of(record).filter(|&(heir, _)| heir != self.cell.me);
                let versions = heir.map_or(record.versions, |(_, offer)| offer.versions);
                changes.push(WorldRecord { owner: heir.map(|(heir, _)| heir.to_owned()), versions, ..record.clone() });
            } else {
                hosted_worlds.insert(record.id.clone(), self.open(record.clone()));
            }
        }
        changes
    }

    fn open(self: &Arc<Self>, record: WorldRecord) -> Arc<HostedWorld> {
        let (cell, lease, metrics) = (self.cell.clone(), self.lease.clone(), self.metrics.clone());
        let claim = Claim { cell, record, lease, tenure: Tenure::default(), metrics };
        let hosted = Arc::new(HostedWorld { claim, world: OnceLock::new() });
        let (reconciler, own) = (self.clone(), hosted.clone());
        tokio::spawn(async move {
            own.hold(&reconciler.host, reconciler.budget).await;
            if own.claim.tenure.is_lost() {
                // It is not started again on the word of the same view.
                while reconciler.cell.directory.refresh().await.is_err() {
                    tokio::time::sleep(PAUSE).await;
                }
            }
            own.claim.tenure.lose();
            lock(&reconciler.hosted_worlds).remove(&own.claim.record.id);
            reconciler.vacancy.notify_one();
        });
        hosted
    }

    /// The first worker clears away what is left of deleted worlds.
    async fn sweep(self: Arc<Self>) {
        let (cell, directory) = (&*self.cell, &self.cell.directory);
        loop {
            tokio::time::sleep(10 * cell.lease).await;
            let is_first = directory.read(|view| view.offers.keys().next() == Some(&cell.me));
            for record in directory.read(|view| view.forgettable().filter(|_| is_first).cloned().collect::<Vec<_>>()) {
                if (Subject { cell, id: &record.id }).erase().await.is_ok() {
                    // It is tried again in the next round.
                    let _ = directory.forget(&record).await;
                }
            }
        }
    }

    /// Hands every world over, or leaves it with no owner, and then gives the lease up.
    pub async fn drain(&self) {
        self.lease.announce_drain();
        let directory = &self.cell.directory;
        let has_any = |view: &View| view.worlds().any(|record| self.is_own(record));
        while directory.refresh().await.is_err() || directory.read(has_any) {
            tokio::time::sleep(PAUSE / 4).await;
        }
        self.lease.give_up().await;
    }
}
