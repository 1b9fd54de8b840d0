//! A worker's lease, and its hold on each of its worlds.

use std::sync::Arc;
use std::time::Instant;

use tokio::sync::watch;
use tokio::time::timeout;

use super::WorkerMetrics;
use crate::cluster::cell::Cell;
use crate::cluster::directory::Offer;
use crate::cluster::{ClusterError, PAUSE, Tried};

/// How many times a lease is renewed within its length.
const RENEWALS: u32 = 5;

#[derive(Clone)]
pub(super) struct Lease {
    /// From when it has been held with no gap, and until when. That is counted from the asking, so it ends before NATS's.
    term: watch::Receiver<Option<(Instant, Instant)>>,
    /// The worker's offer, or `None` once the lease is to be given up.
    offer: watch::Sender<Option<Offer>>,
}

#[derive(Clone, Copy, Default, PartialEq, PartialOrd)]
enum LeaseState {
    #[default]
    Firm,
    /// The world may still write, but takes no more calls.
    Leaving,
    Lost,
}

/// How a worker holds one world. That only ever weakens.
#[derive(Clone, Default)]
pub(super) struct Tenure(watch::Sender<LeaseState>);

impl Lease {
    /// Takes it, and renews it from then on.
    pub fn take(cell: Arc<Cell>, offer: Offer, metrics: Arc<WorkerMetrics>) -> Self {
        let ((offer, mut offers), (terms, term)) = (watch::channel(Some(offer)), watch::channel(None));
        tokio::spawn(async move {
            let mut is_full = false;
            while let Some(offer) = { offers.borrow_and_update().clone() } {
                let (asked, old): (_, Option<(Instant, Instant)>) = (Instant::now(), *terms.borrow());
                let renew = async {
                    let renewed = cell.room.write(0, || cell.directory.renew(&cell.me, &offer)).await;
                    let was_full =
                        std::mem::replace(&mut is_full, renewed.as_ref().is_err_and(ClusterError::is_lack_of_room));
                    if is_full && !was_full {
                        tracing::error!(
                            "JetStream has no room for the lease, so the worlds stand still; delete one, or give it more"
                        );
                    }
                    renewed?;
                    Tried::Ok(old.filter(|(_, until)| *until > Instant::now()))
                };
                let mut pause = PAUSE;
                if cell.is_connected()
                    && let Ok(Ok(running)) = timeout(cell.lease / 3, renew).await
                    // After a gap, nothing may be written until it is known which worlds have been taken away.
                    && (running.is_some() || cell.directory.refresh().await.is_ok())
                {
                    if old.is_some() && running.is_none() {
                        metrics.lease_lapses.inc();
                        tracing::warn!("the lease had run out, and has been taken again");
                    }
                    terms.send_replace(Some((
                        running.map_or_else(Instant::now, |(since, _)| since),
                        asked + cell.lease,
                    )));
                    pause = cell.lease / RENEWALS;
                }
                // It is given up once the time has run out.
                let _ = timeout(pause, offers.changed()).await;
            }
            // A lease that cannot be withdrawn runs out.
            let _ = cell.directory.withdraw(&cell.me).await;
        });
        Self { term, offer }
    }

    /// Waits until it is held.
    pub async fn held(&self) {
        let is_running = |term: &Option<(Instant, Instant)>| term.is_some_and(|(_, until)| until > Instant::now());
        if self.term.clone().wait_for(is_running).await.is_err() {
            std::future::pending().await
        }
    }

    /// Whether it has been held for a whole period. Until then, others may lack theirs only because NATS was away.
    pub fn is_steady(&self, period: std::time::Duration) -> bool {
        self.term.borrow().is_some_and(|(since, until)| since.elapsed() > period && until > Instant::now())
    }

    pub fn offer(&self) -> Offer {
        self.offer.borrow().clone().unwrap_or(Offer { is_draining: true, ..Offer::default() })
    }

    /// Tells the others to send no more worlds.
    pub fn announce_drain(&self) {
        self.offer.send_modify(|offer| offer.iter_mut().for_each(|offer| offer.is_draining = true));
    }

    pub async fn give_up(&self) {
        self.offer.send_replace(None);
        // It is over too once the sender has gone.
        let _ = self.term.clone().wait_for(|_| false).await;
    }
}

impl Tenure {
    fn weaken(&self, to: LeaseState) {
        self.0.send_if_modified(|hold| *hold < to && std::mem::replace(hold, to) != to);
    }

    pub fn leave(&self) {
        self.weaken(LeaseState::Leaving);
    }

    pub fn lose(&self) {
        self.weaken(LeaseState::Lost);
    }

    pub fn is_firm(&self) -> bool {
        *self.0.borrow() == LeaseState::Firm
    }

    pub fn is_lost(&self) -> bool {
        *self.0.borrow() == LeaseState::Lost
    }

    /// Waits until it is no longer firm.
    pub async fn ended(&self) {
        // It is over too once the sender has gone.
        let _ = self.0.subscribe().wait_for(|hold| *hold != LeaseState::Firm).await;
    }

    pub async fn lost(&self) {
        // It is over too once the sender has gone.
        let _ = self.0.subscribe().wait_for(|hold| *hold == LeaseState::Lost).await;
    }
}
