//! A server's settings, and its start and stop.

use std::cell::OnceCell;
use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use cuework_inspect::dashboard::Painter;
use cuework_systems::protocol::ScriptLine;
use prometheus_client::registry::Registry;
use tokio::runtime::{Builder, Handle, Runtime};
use tracing::Dispatch;
use tracing::dispatcher::DefaultGuard;

use crate::access::Access;
#[cfg(feature = "cluster")]
use crate::cluster;
use crate::fleet::Fleet;
use crate::http::tls::Tls;
use crate::http::{HttpListener, RequestGuard};
use crate::metrics::Metrics;
use crate::scenes::Scenes;
use crate::site::Site;
use crate::world::Host;
use crate::{http, metrics, watch};

/// How long a stop waits for answers and goodbyes to go out.
const GRACE: Duration = Duration::from_secs(2);
/// Threads of each runtime that may wait for the disk or compile a scene.
const BLOCKING_THREADS: usize = 32;

/// How a server is run. `docs/server.md` explains each.
#[allow(missing_docs)]
pub struct Settings {
    pub scenes: Vec<PathBuf>,
    pub listen: SocketAddr,
    /// The folder in which the worlds are stored. With none, they are kept in memory.
    pub data: Option<PathBuf>,
    pub allows_state_loss: bool,
    /// A save that the first scene's world begins from, if that is new.
    pub load: Option<PathBuf>,
    /// Bytes of log for each world, in place of the usual.
    pub disk_budget: Option<u64>,
    pub token_file: Option<PathBuf>,
    /// The file of the secrets that tokens may be signed with.
    pub jwt_secret: Option<PathBuf>,
    /// The files of the certificate and of its key.
    pub tls: Option<[PathBuf; 2]>,
    pub is_behind_proxy: bool,
    /// How long a player who has dropped keeps its object.
    pub grace: Duration,
    pub origins: Vec<String>,
    /// Requests a second from each client.
    pub rate: u32,
    pub threads: usize,
    pub watch: bool,
    pub paused: bool,
    pub painter: Option<Painter>,
    /// Commands that every world gives itself, sorted by tick. It is for worlds that are not stored.
    pub script: Arc<[ScriptLine]>,
}

impl Settings {
    /// Mebibytes of log for each world.
    pub const USUAL_DISK_MIB: u32 = 64;
    /// Mebibytes of log for each world, where the log is kept in memory.
    const USUAL_MEMORY_MIB: u32 = 8;
    /// Requests a second from each client.
    pub const USUAL_RATE: u32 = 500;
    /// How long a player who has dropped keeps its object.
    pub const USUAL_GRACE_SECONDS: u32 = 30;

    /// One thread, no tokens, and nothing stored.
    pub fn new(scenes: Vec<PathBuf>, listen: SocketAddr) -> Self {
        Self {
            scenes,
            listen,
            data: None,
            allows_state_loss: false,
            load: None,
            disk_budget: None,
            token_file: None,
            jwt_secret: None,
            tls: None,
            is_behind_proxy: false,
            grace: Duration::from_secs(Self::USUAL_GRACE_SECONDS.into()),
            origins: Vec::new(),
            rate: Self::USUAL_RATE,
            threads: 1,
            watch: false,
            paused: false,
            painter: None,
            script: Arc::default(),
        }
    }

    /// Reads the tokens and the certificate.
    pub(crate) fn credentials(&self) -> Result<(Access, Option<Tls>), String> {
        Ok((Access::new(self)?, Tls::new(self).map_err(failed)?))
    }

    pub(crate) fn budget(&self) -> u64 {
        let usual = if self.data.is_some() { Self::USUAL_DISK_MIB } else { Self::USUAL_MEMORY_MIB };
        self.disk_budget.unwrap_or(u64::from(usual) << 20)
    }
}

/// What every request can reach.
pub(crate) struct Service {
    pub request_guard: Arc<RequestGuard>,
    pub site: Arc<dyn Site>,
}

impl std::ops::Deref for Service {
    type Target = RequestGuard;

    fn deref(&self) -> &RequestGuard {
        &self.request_guard
    }
}

/// A running server. Dropping it saves its worlds and ends its threads.
pub struct Server {
    service: Arc<Service>,
    listener_handle: HttpListener,
    sockets: Runtime,
    /// A gateway has none.
    _worlds: Option<Runtime>,
}

pub(crate) fn failed(why: String) -> String {
    format!("error: {why}")
}

/// A runtime whose threads trace to the caller's subscriber.
pub(crate) fn runtime(name: &str, threads: usize) -> Result<Runtime, String> {
    thread_local!(static SUBSCRIBER: OnceCell<DefaultGuard> = const { OnceCell::new() });
    let dispatch = tracing::dispatcher::get_default(Dispatch::clone);
    Builder::new_multi_thread()
        .worker_threads(threads)
        .max_blocking_threads(BLOCKING_THREADS)
        .thread_name(name)
        .on_thread_start(move || SUBSCRIBER.with(|slot| drop(slot.set(tracing::dispatcher::set_default(&dispatch)))))
        .enable_all()
        .build()
        .map_err(|error| format!("cannot start threads: {error}\n = help: ask for fewer"))
}

/// Runs blocking work off the runtime's own threads. A panic in it is the caller's.
pub(crate) async fn blocking<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    match tokio::task::spawn_blocking(work).await.map_err(tokio::task::JoinError::try_into_panic) {
        Ok(done) => done,
        Err(Ok(panic)) => std::panic::resume_unwind(panic),
        // The runtime is ending, and takes this task along.
        Err(Err(_)) => std::future::pending().await,
    }
}

impl Server {
    /// Opens the scenes, recovers the worlds and listens. It fails with a message for the user.
    pub fn start(settings: &Settings) -> Result<Self, String> {
        let (access, scenes) = (settings.credentials()?, Scenes::open(settings)?);
        let worlds = runtime("cuework-world", settings.threads).map_err(failed)?;
        let handle = worlds.handle().clone();
        Self::open(settings, access, Some(worlds), async |metrics, _| {
            let host = Host::new(settings, scenes, metrics, [&handle, &Handle::current()]);
            let fleet = Arc::new(Fleet::new(settings, host)?);
            fleet.populate(settings.load.as_deref()).await?;
            if settings.watch {
                tokio::spawn(watch::scenes(fleet.clone()));
            }
            Ok(fleet as Arc<dyn Site>)
        })
    }

    /// One for the worlds of a cell.
    #[cfg(feature = "cluster")]
    pub fn gateway(settings: &Settings, nats: &cluster::Nats) -> Result<Self, String> {
        Self::open(settings, settings.credentials()?, None, async |metrics, registry| {
            let gateway = cluster::gateway::Gateway::start(nats, settings.paused, metrics, registry).await;
            Ok(Arc::new(gateway.map_err(failed)?) as Arc<dyn Site>)
        })
    }

    fn open(
        settings: &Settings,
        access: (Access, Option<Tls>),
        worlds: Option<Runtime>,
        site: impl AsyncFnOnce(Arc<Metrics>, &mut Registry) -> Result<Arc<dyn Site>, String>,
    ) -> Result<Self, String> {
        // The usual 1,024 would not do for 200 worlds and their players.
        let _ = rlimit::increase_nofile_limit(u64::MAX);
        let threads = if worlds.is_some() { settings.threads.div_ceil(2) } else { settings.threads };
        let (sockets, mut registry) = (runtime("cuework-socket", threads).map_err(failed)?, metrics::registry());
        let listener = HttpListener::bind(settings.listen, sockets.handle()).map_err(failed)?;

        let metrics = Arc::new(Metrics::register(&mut registry));
        let site = sockets.block_on(site(metrics.clone(), &mut registry))?;
        let request_guard = RequestGuard::new(access, settings.rate, metrics, registry);
        let service = Arc::new(Service { request_guard: request_guard.clone(), site });
        sockets.spawn(watch::credentials(request_guard.clone()));
        let listener_handle =
            HttpListener::open(listener, request_guard, http::routes::router(service.clone()), sockets.handle());
        tracing::info!(address = %listener_handle.address, worlds = service.site.names().len(), "listening");
        Ok(Self { service, listener_handle, sockets, _worlds: worlds })
    }

    /// Where it listens.
    pub fn address(&self) -> SocketAddr {
        self.listener_handle.address
    }

    /// That as a URL, whose scheme says whether it has TLS.
    pub fn url(&self) -> String {
        self.listener_handle.url()
    }

    /// Waits for SIGTERM or Ctrl-C. It calls `ready` once those no longer end the process by themselves.
    pub fn wait_for_signal(&self, ready: impl FnOnce()) -> std::io::Result<()> {
        wait_for_signal(&self.sockets, ready)
    }
}

pub(crate) fn wait_for_signal(runtime: &Runtime, ready: impl FnOnce()) -> std::io::Result<()> {
    let _inside = runtime.enter();
    #[cfg(unix)]
    let (mut interrupt, mut terminate) = {
        use tokio::signal::unix::{SignalKind, signal};
        (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?)
    };
    #[cfg(windows)]
    let (mut interrupt, mut terminate) = (tokio::signal::windows::ctrl_c()?, tokio::signal::windows::ctrl_close()?);
    ready();
    runtime.block_on(async {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    });
    Ok(())
}

impl Drop for Server {
    fn drop(&mut self) {
        self.sockets.block_on(async {
            self.listener_handle.close();
            self.service.site.close().await;
            // It is given up once the time has run out.
            let _ = tokio::time::timeout(GRACE, self.listener_handle.emptied()).await;
        });
        tracing::info!("stopped");
    }
}
