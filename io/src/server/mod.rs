//! `cuework serve`: worlds that tick in real time, behind HTTP and WebSocket.
//!
//! Sockets and worlds have a tokio runtime each, so that a flood does not delay a tick, nor a heavy step an answer.

#![allow(clippy::disallowed_types, reason = "the clock only decides when a step is taken")]

mod access;
mod connection;
mod fleet;
mod http;
mod metrics;
mod outbox;
mod rate;
mod refusal;
mod scenes;
mod store;
mod submit;
mod supervisor;
mod watch;
mod world;

use std::cell::OnceCell;
use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use tokio::net::TcpSocket;
use tokio::runtime::{Builder, Runtime};
use tracing::Dispatch;
use tracing::dispatcher::DefaultGuard;

use access::Access;
use fleet::Fleet;
use metrics::Metrics;
use rate::Rates;
use scenes::Scenes;

/// How long a stop waits for answers and goodbyes to go out.
const GRACE: Duration = Duration::from_secs(2);
/// Threads of each runtime that may wait for the disk or compile a scene.
const BLOCKING_THREADS: usize = 32;

/// How a server is run. `docs/server.md` explains each.
#[allow(missing_docs)]
pub struct Settings {
    pub scenes: Vec<PathBuf>,
    pub listen: SocketAddr,
    pub data: Option<PathBuf>,
    /// Bytes of log for each world.
    pub disk_budget: u64,
    pub token_file: Option<PathBuf>,
    pub origins: Vec<String>,
    /// Requests a second from each client.
    pub rate: u32,
    pub threads: usize,
    pub watch: bool,
    pub paused: bool,
}

/// What every request can reach.
struct Service {
    access: Access,
    rates: Rates,
    fleet: Fleet,
    metrics: Arc<Metrics>,
}

/// A running server. Dropping it saves its worlds and ends its threads.
pub struct Server {
    address: SocketAddr,
    service: Arc<Service>,
    door: http::Door,
    sockets: Runtime,
    _worlds: Runtime,
}

/// Its threads trace to the caller's subscriber.
fn runtime(name: &str, threads: usize) -> Result<Runtime, String> {
    thread_local!(static SUBSCRIBER: OnceCell<DefaultGuard> = const { OnceCell::new() });
    let dispatch = tracing::dispatcher::get_default(Dispatch::clone);
    Builder::new_multi_thread()
        .worker_threads(threads)
        .max_blocking_threads(BLOCKING_THREADS)
        .thread_name(name)
        .on_thread_start(move || SUBSCRIBER.with(|slot| drop(slot.set(tracing::dispatcher::set_default(&dispatch)))))
        .enable_all()
        .build()
        .map_err(|error| format!("error: cannot start threads: {error}\n = help: give fewer --threads"))
}

/// Runs blocking work off the runtime's own threads. A panic in it is the caller's.
async fn blocking<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    match tokio::task::spawn_blocking(work).await.map_err(tokio::task::JoinError::try_into_panic) {
        Ok(done) => done,
        Err(Ok(panic)) => std::panic::resume_unwind(panic),
        // The runtime is ending, and takes this task along.
        Err(Err(_)) => std::future::pending().await,
    }
}

/// No panic leaves what the server's locks guard half changed.
fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}

impl Server {
    /// Opens the scenes, recovers the worlds and listens. It fails with a message for the user.
    pub fn start(settings: &Settings) -> Result<Self, String> {
        let (access, scenes) = (Access::new(settings)?, Scenes::open(&settings.scenes)?);
        // The usual 1,024 would not do for 200 worlds and their players.
        drop(rlimit::increase_nofile_limit(u64::MAX));
        let sockets = runtime("cuework-socket", settings.threads.div_ceil(2))?;
        let worlds = runtime("cuework-world", settings.threads)?;
        let bind = || {
            let socket = if settings.listen.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
            // On Windows this would let a second server share the port.
            socket.set_reuseaddr(cfg!(unix))?;
            socket.bind(settings.listen)?;
            Ok((socket.local_addr()?, socket.listen(1_024)?))
        };
        let (address, listener) = sockets.block_on(async { bind() }).map_err(|error: std::io::Error| {
            let help = "give another address with --listen; port 0 picks a free one";
            format!("error: cannot listen on {}: {error}\n = help: {help}", settings.listen)
        })?;

        let metrics = Arc::new(Metrics::new());
        let fleet = Fleet::new(settings, scenes, metrics.clone(), [worlds.handle(), sockets.handle()])?;
        sockets.block_on(fleet.populate())?;
        let service = Arc::new(Service { access, rates: Rates::new(settings.rate), fleet, metrics });
        sockets.spawn(watch::run(service.clone(), settings.watch));
        let door = http::Door::open(listener, service.clone(), sockets.handle());
        tracing::info!(%address, worlds = service.fleet.list().len(), "listening");
        Ok(Self { address, service, door, sockets, _worlds: worlds })
    }

    /// Where it listens.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// Waits for SIGTERM or Ctrl-C. It calls `ready` once those no longer end the process by themselves.
    pub fn wait_for_signal(&self, ready: impl FnOnce()) -> std::io::Result<()> {
        let _inside = self.sockets.enter();
        #[cfg(unix)]
        let (mut interrupt, mut terminate) = {
            use tokio::signal::unix::{SignalKind, signal};
            (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?)
        };
        #[cfg(windows)]
        let (mut interrupt, mut terminate) = (tokio::signal::windows::ctrl_c()?, tokio::signal::windows::ctrl_close()?);
        ready();
        self.sockets.block_on(async {
            tokio::select! {
                _ = interrupt.recv() => {}
                _ = terminate.recv() => {}
            }
        });
        Ok(())
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.sockets.block_on(async {
            self.door.close();
            self.service.fleet.close().await;
            drop(tokio::time::timeout(GRACE, self.door.emptied()).await);
        });
        tracing::info!("stopped");
    }
}
