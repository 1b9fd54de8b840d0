//! Makes the worlds that run here those that the directory says, and takes over those that have no one.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, OnceLock};

use cuework_config::Name;
use futures_util::future::join_all;
use tokio::sync::Notify;

use super::WorkerMetrics;
use super::lease::{Lease, Tenure};
use super::pen::Claim;
use super::post::Post;
use crate::server::cluster::cell::Cell;
use crate::server::cluster::directory::{Deed, Offer, View};
use crate::server::cluster::placement::Placement;
use crate::server::cluster::stream::Subject;
use crate::server::cluster::{PAUSE, Tried, unique};
use crate::server::fleet::check_name;
use crate::server::lock;
use crate::server::world::Host;

pub(super) struct Steward {
    pub cell: Arc<Cell>,
    lease: Lease,
    host: Arc<Host>,
    metrics: Arc<WorkerMetrics>,
    budget: u64,
    /// By the ids of their worlds.
    posts: Mutex<BTreeMap<String, Arc<Post>>>,
    /// A post has ended.
    vacancy: Notify,
}

impl Steward {
    /// Gives each scene a world of its name if the cell has none, and sets to work.
    pub async fn start(
        cell: Arc<Cell>,
        lease: Lease,
        host: Arc<Host>,
        metrics: Arc<WorkerMetrics>,
        budget: u64,
    ) -> Result<Arc<Self>, String> {
        let steward =
            Arc::new(Self { cell, lease, host, metrics, budget, posts: <_>::default(), vacancy: Notify::new() });
        let offer = steward.lease.offer();
        for scene in &offer.scenes {
            check_name(scene).map_err(|refusal| format!("the scene `{scene}` gets no world: {}", refusal.message))?;
        }
        let populate = async {
            for scene in &offer.scenes {
                steward.lease.held().await;
                while steward.cell.room.write(0, || steward.found(scene, &offer)).await.is_err() {
                    tokio::time::sleep(PAUSE).await;
                }
            }
        };
        let late = |_| "JetStream takes no writes\n = help: check that most of its servers are up, and have room";
        tokio::time::timeout(steward.cell.patience(), populate).await.map_err(late)?;
        tokio::spawn(steward.clone().work());
        tokio::spawn(steward.clone().sweep());
        Ok(steward)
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
                .swap(&Deed { name, id: unique(), rank, scene, paused, versions, owner, revision, ..Deed::default() })
                .await?;
        }
        directory.refresh().await
    }

    pub fn posts(&self) -> Vec<Arc<Post>> {
        lock(&self.posts).values().cloned().collect()
    }

    pub fn post(&self, name: &Name) -> Option<Arc<Post>> {
        let id = self.cell.directory.read(|view| Some(view.world(name)?.id.clone()))?;
        lock(&self.posts).get(&id).cloned()
    }

    fn is_own(&self, deed: &Deed) -> bool {
        deed.owner.as_ref() == Some(&self.cell.me)
    }

    async fn work(self: Arc<Self>) {
        let mut view = self.cell.directory.watch();
        loop {
            let changes = self.settle(&view.borrow_and_update());
            if join_all(changes.iter().map(|deed| self.pass(deed))).await.contains(&true) {
                drop(self.cell.directory.refresh().await);
            }
            tokio::select! {
                _ = view.changed() => {}
                () = self.vacancy.notified() => {}
            }
        }
    }

    async fn pass(&self, deed: &Deed) -> bool {
        let is_passed = self.cell.room.write(0, || self.cell.directory.swap(deed)).await.unwrap_or(false);
        if is_passed && self.is_own(deed) {
            tracing::info!(world = %deed.name, "claimed");
        } else if is_passed {
            self.metrics.handovers.inc();
            tracing::info!(world = %deed.name, worker = deed.owner, "handed over");
        }
        is_passed
    }

    /// Starts and ends posts, and gives the deeds that are to be written.
    fn settle(self: &Arc<Self>, view: &View) -> Vec<Deed> {
        let (offer, mut posts, mut placement) = (self.lease.offer(), lock(&self.posts), Placement::new(view));
        for Post { claim, .. } in posts.values().map(Arc::as_ref) {
            if !view.has(&claim.deed) {
                claim.tenure.lose();
            } else if offer.is_draining {
                claim.tenure.leave();
            }
        }
        // Old news would have it take the worlds of workers that live.
        let is_recent = view.read.is_some_and(|read| read.elapsed() < self.cell.lease / 2);
        let (is_steady, mut changes) = (is_recent && self.lease.is_steady(self.cell.lease), Vec::new());
        for deed in view.worlds().filter(|deed| offer.versions.can_open(deed.versions)) {
            if !self.is_own(deed) {
                let is_free = view.host_of(deed).is_none() && (is_steady || deed.owner.is_none());
                if is_free
                    && !offer.is_draining
                    && placement.heir_of(deed).is_some_and(|(heir, _)| heir == self.cell.me)
                {
                    changes.push(Deed { owner: Some(self.cell.me.clone()), versions: offer.versions, ..deed.clone() });
                }
            } else if posts.contains_key(&deed.id) {
            } else if offer.is_draining
                || posts.values().filter(|post| post.claim.tenure.is_firm()).count() >= offer.capacity as usize
            {
                let heir = placement.heir_of(deed).filter(|&(heir, _)| heir != self.cell.me);
                let versions = heir.map_or(deed.versions, |(_, offer)| offer.versions);
                changes.push(Deed { owner: heir.map(|(heir, _)| heir.to_owned()), versions, ..deed.clone() });
            } else {
                posts.insert(deed.id.clone(), self.open(deed.clone()));
            }
        }
        changes
    }

    fn open(self: &Arc<Self>, deed: Deed) -> Arc<Post> {
        let (cell, lease, metrics) = (self.cell.clone(), self.lease.clone(), self.metrics.clone());
        let claim = Claim { cell, deed, lease, tenure: Tenure::default(), metrics };
        let post = Arc::new(Post { claim, world: OnceLock::new() });
        let (steward, own) = (self.clone(), post.clone());
        tokio::spawn(async move {
            own.hold(&steward.host, steward.budget).await;
            if own.claim.tenure.is_lost() {
                // It is not started again on the word of the same view.
                while steward.cell.directory.refresh().await.is_err() {
                    tokio::time::sleep(PAUSE).await;
                }
            }
            own.claim.tenure.lose();
            lock(&steward.posts).remove(&own.claim.deed.id);
            steward.vacancy.notify_one();
        });
        post
    }

    /// The first worker clears away what is left of deleted worlds.
    async fn sweep(self: Arc<Self>) {
        let (cell, directory) = (&*self.cell, &self.cell.directory);
        loop {
            tokio::time::sleep(10 * cell.lease).await;
            let is_first = directory.read(|view| view.offers.keys().next() == Some(&cell.me));
            for deed in directory.read(|view| view.forgettable().filter(|_| is_first).cloned().collect::<Vec<_>>()) {
                if (Subject { cell, id: &deed.id }).erase().await.is_ok() {
                    drop(directory.forget(&deed).await);
                }
            }
        }
    }

    /// Hands every world over, or leaves it with no owner, and then gives the lease up.
    pub async fn drain(&self) {
        self.lease.announce_drain();
        let directory = &self.cell.directory;
        let has_any = |view: &View| view.worlds().any(|deed| self.is_own(deed));
        while directory.refresh().await.is_err() || directory.read(has_any) {
            tokio::time::sleep(PAUSE / 4).await;
        }
        self.lease.give_up().await;
    }
}
