//! `cuework worker`: a process that hosts some of a cell's worlds.

mod desk;
mod lease;
mod pen;
mod post;
mod steward;
mod trail;

use std::net::SocketAddr;
use std::sync::Arc;

use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::gauge::Gauge;
use tokio::runtime::Runtime;

use super::Nats;
use super::cell::Cell;
use super::directory::{Offer, Versions};
use super::line::Exchange;
use crate::server::access::Access;
use crate::server::http::{Door, Gate, routes};
use crate::server::metrics::{Metrics, metrics, registry};
use crate::server::scenes::Scenes;
use crate::server::world::Host;
use crate::server::{Settings, failed, runtime, wait_for_signal, watch};
use lease::Lease;
use steward::Steward;

metrics! {
    WorkerMetrics:
    capacity: Gauge = Gauge::default(), "Worlds that this worker may host";
    adoptions: Counter = Counter::default(), "Worlds that it has resumed from their logs";
    handovers: Counter = Counter::default(), "Worlds that it has handed over";
    fenced_writes: Counter = Counter::default(), "Writes that NATS refused, since another worker had written";
    lease_lapses: Counter = Counter::default(), "Times that its lease ran out before it was renewed";
    log_bytes: Counter = Counter::default(), "Bytes of logs and checkpoints that it has written";
}

/// A running worker. Dropping it hands its worlds over and ends its threads.
pub struct Worker {
    steward: Arc<Steward>,
    door: Option<Door>,
    sockets: Runtime,
    _worlds: Runtime,
}

impl Worker {
    /// Opens the scenes and joins the cell. With `listens` it serves its metrics. It fails with a message for the user.
    pub fn start(settings: &Settings, nats: &Nats, capacity: u32, listens: bool) -> Result<Self, String> {
        let (access, scenes) = (Access::new(settings)?, Scenes::open(settings)?);
        let sockets = runtime("cuework-socket", settings.threads.div_ceil(2)).map_err(failed)?;
        let worlds = runtime("cuework-world", settings.threads).map_err(failed)?;
        let listener = listens.then(|| Door::bind(settings.listen, sockets.handle())).transpose().map_err(failed)?;

        let mut registry = registry();
        let (common, own) =
            (Arc::new(Metrics::register(&mut registry)), Arc::new(WorkerMetrics::register(&mut registry)));
        own.capacity.set(capacity.into());
        let names = scenes.all.iter().map(|served| served.name.clone()).collect();
        let offer =
            Offer { scenes: names, capacity, versions: Versions::OWN, paused: settings.paused, ..<_>::default() };
        let host = Host::new(settings, scenes, common.clone(), [worlds.handle(), sockets.handle()]);
        let join = async {
            let (cell, (callers, lines)) =
                (Cell::join(nats, "worker", &mut registry).await?, tokio::sync::mpsc::unbounded_channel());
            Exchange::open(cell.clone(), Some(callers)).await.map_err(|trouble| trouble.to_string())?;
            let lease = Lease::take(cell.clone(), offer, own.clone());
            let steward = Steward::start(cell, lease, host, own, settings.budget()).await?;
            tokio::spawn(desk::run(steward.clone(), lines));
            Ok(steward)
        };
        let steward = sockets.block_on(join).map_err(failed)?;

        let gate = Gate::new(access, settings.rate, common, registry);
        sockets.spawn(watch::tokens(gate.clone()));
        let door = listener.map(|listener| Door::open(listener, gate.clone(), routes::vitals(gate), sockets.handle()));
        tracing::info!(worker = steward.cell.me, cell = steward.cell.name, capacity, "working");
        Ok(Self { steward, door, sockets, _worlds: worlds })
    }

    /// What statuses call it.
    pub fn id(&self) -> &str {
        &self.steward.cell.me
    }

    /// Where it serves its metrics.
    pub fn address(&self) -> Option<SocketAddr> {
        self.door.as_ref().map(|door| door.address)
    }

    /// Waits for SIGTERM or Ctrl-C. It calls `ready` once those no longer end the process by themselves.
    pub fn wait_for_signal(&self, ready: impl FnOnce()) -> std::io::Result<()> {
        wait_for_signal(&self.sockets, ready)
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        let patience = self.steward.cell.patience();
        match self.sockets.block_on(async { tokio::time::timeout(patience, self.steward.drain()).await }) {
            Ok(()) => tracing::info!("stopped"),
            Err(_) => {
                tracing::error!("stopped before NATS had answered; the worlds that are left resume as after a crash")
            }
        }
    }
}
