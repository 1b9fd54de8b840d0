//! Accepts connections, and serves HTTP on each.

mod dashboard;
mod deadline;
mod guard;
mod openapi;
pub(crate) mod page;
pub(super) mod response;
pub(super) mod routes;
pub(crate) mod tls;
mod watcher;

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use axum::http::{HeaderName, Method, StatusCode, header};
use axum::{Router, middleware};
use cuework_config::limits::{
    MAX_CONNECTIONS, MAX_HEADER_BYTES, MAX_IDLE_SECONDS, MAX_REQUEST_SECONDS, MAX_STALL_SECONDS,
};
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use prometheus_client::registry::Registry;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::{TcpListener, TcpSocket, TcpStream};
use tokio::runtime::Handle;
use tokio::sync::{OwnedSemaphorePermit, Semaphore, watch};
use tokio_io_timeout::TimeoutWriter;
use tower_http::cors::{AllowOrigin, CorsLayer};

use super::access::Access;
use super::metrics::Metrics;
use super::rate::Rates;
use crate::wire::{Code, Refusal, encode};
use deadline::{Phase, Watched};
use tls::Tls;

/// After a failure to accept, which is mostly for want of files.
const BACK_OFF: Duration = Duration::from_millis(100);
/// Connections beyond the limit that are read, so that a full server still answers `/healthz`.
const SPARE_SEATS: usize = 256;
/// How long one of those may take to send its one request.
const SPARE_TIME: Duration = Duration::from_secs(1);
/// How long a browser may keep the answer to a preflight.
const PREFLIGHT_AGE: Duration = Duration::from_secs(600);

/// The other end of a connection, which counts as open for as long as a clone of this exists.
#[derive(Clone)]
struct Peer {
    address: SocketAddr,
    /// Whether it came when the server was full.
    is_spare: bool,
    /// Whether the listener is.
    is_closed: watch::Receiver<bool>,
    _seat: Arc<OwnedSemaphorePermit>,
}

/// What every request must pass.
pub(crate) struct RequestGuard {
    pub(super) access: Access,
    pub(super) tls: Option<Arc<Tls>>,
    pub(super) rates: Rates,
    pub(super) metrics: Arc<Metrics>,
    registry: Registry,
}

impl RequestGuard {
    pub(super) fn new(
        (access, tls): (Access, Option<Tls>),
        rate: u32,
        metrics: Arc<Metrics>,
        registry: Registry,
    ) -> Arc<Self> {
        Arc::new(Self { access, tls: tls.map(Arc::new), rates: Rates::new(rate), metrics, registry })
    }

    /// Lets the pages of the allowed origins call it. They send tokens and no cookies, so they need no credentials.
    fn cors(&self) -> CorsLayer {
        CorsLayer::new()
            .allow_origin(AllowOrigin::list(self.access.origins.iter().filter_map(|origin| origin.parse().ok())))
            .allow_methods([Method::GET, Method::POST, Method::PUT, Method::DELETE])
            .allow_headers([header::AUTHORIZATION, header::CONTENT_TYPE, HeaderName::from_static("idempotency-key")])
            .expose_headers([header::RETRY_AFTER])
            .max_age(PREFLIGHT_AGE)
    }

    /// One for loopback, with no tokens.
    pub fn open() -> Arc<Self> {
        let mut registry = Registry::default();
        Self::new((Access::open(), None), 1_000, Arc::new(Metrics::register(&mut registry)), registry)
    }
}

pub(crate) struct HttpListener {
    pub address: SocketAddr,
    has_tls: bool,
    is_closed: watch::Sender<bool>,
    seats: Arc<Semaphore>,
}

impl Peer {
    /// How long it may take over a handshake, or over a request's headers.
    fn patience(&self) -> Duration {
        if self.is_spare { SPARE_TIME } else { Duration::from_secs(MAX_REQUEST_SECONDS) }
    }
}

async fn greet(stream: TcpStream, tls: Option<Arc<Tls>>, peer: Peer, router: Router) {
    // Without it, answers are only later.
    let _ = stream.set_nodelay(true);
    let (reader, writer) = stream.into_split();
    let mut writer = TimeoutWriter::new(writer);
    writer.set_timeout(Some(Duration::from_secs(MAX_STALL_SECONDS)));
    let stream = Box::pin(tokio::io::join(reader, writer));
    let Some(tls) = tls else { return serve(Box::new(stream), peer, router).await };
    match tokio::time::timeout(peer.patience(), tls.acceptor().accept(stream)).await {
        Ok(Ok(stream)) => serve(Box::new(stream), peer, router).await,
        Ok(Err(error)) => tracing::debug!(%error, peer = %peer.address, "a TLS handshake failed"),
        Err(_) => {}
    }
}

/// A connection, with TLS or without.
trait Transport: AsyncRead + AsyncWrite + Send + Unpin {}

impl<T: AsyncRead + AsyncWrite + Send + Unpin> Transport for T {}

async fn serve(stream: Box<dyn Transport>, peer: Peer, router: Router) {
    use hyper::service::Service as _;
    let mut is_closed = peer.is_closed.clone();
    let ((reader, writer), (phase, phases)) = (tokio::io::split(stream), watch::channel(Phase::Headers));
    let (stream, patience) = (tokio::io::join(Watched(reader, phase.clone()), writer), peer.patience());

    let mut builder = http1::Builder::new();
    builder
        .timer(TokioTimer::new())
        .header_read_timeout(Duration::from_secs(MAX_IDLE_SECONDS))
        .keep_alive(!peer.is_spare)
        .max_buf_size(MAX_HEADER_BYTES);
    let router = TowerToHyperService::new(router);
    let service = hyper::service::service_fn(move |mut request| {
        phase.send_replace(Phase::Busy);
        request.extensions_mut().insert(peer.clone());
        let (phase, response) = (phase.clone(), router.call(request));
        async move {
            let response = response.await;
            if response.as_ref().is_ok_and(|response| response.status() != StatusCode::SWITCHING_PROTOCOLS) {
                phase.send_replace(Phase::Idle);
            }
            response
        }
    });
    let mut connection =
        std::pin::pin!(builder.serve_connection(TokioIo::new(Box::pin(stream)), service).with_upgrades());
    tokio::select! {
        _ = &mut connection => return,
        () = deadline::missed(phases, patience) => return,
        _ = is_closed.changed() => connection.as_mut().graceful_shutdown(),
    }
    drop(connection.await);
}

fn full() -> Refusal {
    Refusal::new(Code::Unavailable, format!("the server has its {MAX_CONNECTIONS} connections; try again later"))
}

/// Answers without reading, which is all that can be afforded.
fn turn_away(stream: TcpStream) {
    let body = encode(&full());
    let head = "HTTP/1.1 503 Service Unavailable\r\ncontent-type: application/json\r\nconnection: close";
    let response = format!("{head}\r\ncontent-length: {}\r\n\r\n{body}", body.len());
    // The client is turned away whether or not it hears why.
    let _ = stream.into_std().and_then(|mut stream| std::io::Write::write_all(&mut stream, response.as_bytes()));
}

impl HttpListener {
    pub fn bind(address: SocketAddr, runtime: &Handle) -> Result<(SocketAddr, TcpListener), String> {
        let _inside = runtime.enter();
        let bind = || {
            let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
            // On Windows this would let a second server share the port.
            socket.set_reuseaddr(cfg!(unix))?;
            socket.bind(address)?;
            Ok((socket.local_addr()?, socket.listen(1_024)?))
        };
        let help = "give another address; port 0 picks a free one";
        bind().map_err(|error: std::io::Error| format!("cannot listen on {address}: {error}\n = help: {help}"))
    }

    pub fn open(
        (address, listener): (SocketAddr, TcpListener),
        request_guard: Arc<RequestGuard>,
        router: Router,
        runtime: &Handle,
    ) -> Self {
        let ((is_closed, mut closing), seats) = (watch::channel(false), Arc::new(Semaphore::new(MAX_CONNECTIONS)));
        let (tls, free) = (request_guard.tls.clone(), seats.clone());
        let has_tls = tls.is_some();
        let cors = (!request_guard.access.origins.is_empty()).then(|| request_guard.cors());
        let guarded = router.layer(middleware::from_fn_with_state(request_guard, guard::guard));
        // A preflight has no token, and a page must be able to read a refusal.
        let router = cors.into_iter().fold(guarded, Router::layer).with_state(());
        let spare = Arc::new(Semaphore::new(SPARE_SEATS));
        runtime.spawn(async move {
            loop {
                let accepted = tokio::select! {
                    accepted = listener.accept() => accepted,
                    _ = closing.changed() => return,
                };
                let seat = free.clone().try_acquire_owned().map(|seat| (seat, false));
                match (accepted, seat.or_else(|_| spare.clone().try_acquire_owned().map(|seat| (seat, true)))) {
                    (Ok((stream, address)), Ok((seat, is_spare))) => {
                        let peer = Peer { address, is_spare, is_closed: closing.clone(), _seat: Arc::new(seat) };
                        tokio::spawn(greet(stream, tls.clone(), peer, router.clone()));
                    }
                    (Ok((stream, _)), Err(_)) => turn_away(stream),
                    (Err(error), _) => {
                        tracing::warn!(%error, "cannot accept a connection");
                        tokio::time::sleep(BACK_OFF).await;
                    }
                }
            }
        });
        Self { address, has_tls, is_closed, seats }
    }

    pub fn url(&self) -> String {
        format!("{}://{}", if self.has_tls { "https" } else { "http" }, self.address)
    }

    /// Takes no more connections, and ends each one after its present request.
    pub fn close(&self) {
        self.is_closed.send_replace(true);
    }

    pub async fn emptied(&self) {
        drop(self.seats.acquire_many(MAX_CONNECTIONS as u32).await);
    }
}
