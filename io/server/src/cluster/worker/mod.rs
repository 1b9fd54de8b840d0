//! `cuework worker`: a process that hosts some of a cell's worlds.

mod calls;
mod hosted;
mod lease;
mod nats_log;
mod reconciler;
mod writer;

use std::sync::Arc;

use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::gauge::Gauge;
use tokio::runtime::Runtime;

use super::Nats;
use super::cell::Cell;
use super::directory::{Offer, Versions};
use super::line::Exchange;
use crate::http::{HttpListener, RequestGuard, routes};
use crate::metrics::{Metrics, metrics, registry};
use crate::scenes::Scenes;
use crate::server::failed;
use crate::world::Host;
use crate::{Settings, runtime, wait_for_signal, watch};
use lease::Lease;
use reconciler::Reconciler;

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
    reconciler: Arc<Reconciler>,
    listener_handle: Option<HttpListener>,
    sockets: Runtime,
    _worlds: Runtime,
}

impl Worker {
    /// Opens the scenes and joins the cell. With `listens` it serves its metrics. It fails with a message for the user.
    pub fn start(settings: &Settings, nats: &Nats, capacity: u32, listens: bool) -> Result<Self, String> {
        let (access, scenes) = (settings.credentials()?, Scenes::open(settings)?);
        let sockets = runtime("cuework-socket", settings.threads.div_ceil(2)).map_err(failed)?;
        let worlds = runtime("cuework-world", settings.threads).map_err(failed)?;
        let listener =
            listens.then(|| HttpListener::bind(settings.listen, sockets.handle())).transpose().map_err(failed)?;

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
            Exchange::open(cell.clone(), Some(callers)).await.map_err(|error| error.to_string())?;
            let lease = Lease::take(cell.clone(), offer, own.clone());
            let reconciler = Reconciler::start(cell, lease, host, own, settings.budget()).await?;
            tokio::spawn(calls::run(reconciler.clone(), lines));
            Ok(reconciler)
        };
        let reconciler = sockets.block_on(join).map_err(failed)?;

        let request_guard = RequestGuard::new(access, settings.rate, common, registry);
        sockets.spawn(watch::credentials(request_guard.clone()));
        let listener_handle = listener.map(|listener| {
            HttpListener::open(listener, request_guard.clone(), routes::vitals(request_guard).into(), sockets.handle())
        });
        tracing::info!(worker = reconciler.cell.me, cell = reconciler.cell.name, capacity, "working");
        Ok(Self { reconciler, listener_handle, sockets, _worlds: worlds })
    }

    /// What statuses call it.
    pub fn id(&self) -> &str {
        &self.reconciler.cell.me
    }

    /// Where it serves its metrics.
    pub fn url(&self) -> Option<String> {
        self.listener_handle.as_ref().map(HttpListener::url)
    }

    /// Waits for SIGTERM or Ctrl-C. It calls `ready` once those no longer end the process by themselves.
    pub fn wait_for_signal(&self, ready: impl FnOnce()) -> std::io::Result<()> {
        wait_for_signal(&self.sockets, ready)
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        let patience = self.reconciler.cell.patience();
        match self.sockets.block_on(async { tokio::time::timeout(patience, self.reconciler.drain()).await }) {
            Ok(()) => tracing::info!("stopped"),
            Err(_) => {
                tracing::error!("stopped before NATS had answered; the worlds that are left resume as after a crash")
            }
        }
    }
}
