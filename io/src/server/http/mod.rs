//! Accepts connections, and serves HTTP on each.

mod guard;
mod openapi;
mod routes;

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use axum::{Extension, Router};
use cuework_config::limits::{MAX_CONNECTIONS, MAX_HEADER_BYTES, MAX_REQUEST_SECONDS, MAX_STALL_SECONDS};
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::net::{TcpListener, TcpStream};
use tokio::runtime::Handle;
use tokio::sync::{OwnedSemaphorePermit, Semaphore, watch};
use tokio_io_timeout::TimeoutWriter;

use super::Service;
use crate::wire::{Code, Refusal, encode};

/// After a failure to accept, which is mostly for want of files.
const BACK_OFF: Duration = Duration::from_millis(100);

/// The other end of a connection, which counts as open for as long as a clone of this exists.
#[derive(Clone)]
struct Peer {
    address: SocketAddr,
    _seat: Arc<OwnedSemaphorePermit>,
}

pub(super) struct Door {
    is_closed: watch::Sender<bool>,
    seats: Arc<Semaphore>,
}

async fn serve(stream: TcpStream, peer: Peer, router: Router, mut is_closed: watch::Receiver<bool>) {
    use hyper::service::Service as _;
    drop(stream.set_nodelay(true));
    let mut stream = TimeoutWriter::new(stream);
    stream.set_timeout(Some(Duration::from_secs(MAX_STALL_SECONDS)));
    let router = TowerToHyperService::new(router);
    let service = hyper::service::service_fn(move |mut request| {
        request.extensions_mut().insert(peer.clone());
        router.call(request)
    });
    let mut builder = http1::Builder::new();
    builder
        .timer(TokioTimer::new())
        .header_read_timeout(Duration::from_secs(MAX_REQUEST_SECONDS))
        .max_buf_size(MAX_HEADER_BYTES);
    let mut connection =
        std::pin::pin!(builder.serve_connection(TokioIo::new(Box::pin(stream)), service).with_upgrades());
    tokio::select! {
        _ = &mut connection => return,
        _ = is_closed.changed() => connection.as_mut().graceful_shutdown(),
    }
    drop(connection.await);
}

/// Answers without reading, which is all that can be afforded.
fn turn_away(stream: TcpStream) {
    let why = format!("the server has its {MAX_CONNECTIONS} connections; try again later");
    let body = encode(&Refusal::new(Code::Unavailable, why));
    let head = "HTTP/1.1 503 Service Unavailable\r\ncontent-type: application/json\r\nconnection: close";
    let response = format!("{head}\r\ncontent-length: {}\r\n\r\n{body}", body.len());
    drop(stream.into_std().and_then(|mut stream| std::io::Write::write_all(&mut stream, response.as_bytes())));
}

impl Door {
    pub fn open(listener: TcpListener, service: Arc<Service>, runtime: &Handle) -> Self {
        let ((is_closed, mut closing), seats) = (watch::channel(false), Arc::new(Semaphore::new(MAX_CONNECTIONS)));
        let downloads = Arc::new(Semaphore::new(cuework_config::limits::MAX_DOWNLOADS));
        let (router, free) = (routes::router(service).layer(Extension(downloads)).with_state(()), seats.clone());
        runtime.spawn(async move {
            loop {
                let accepted = tokio::select! {
                    accepted = listener.accept() => accepted,
                    _ = closing.changed() => return,
                };
                match (accepted, free.clone().try_acquire_owned()) {
                    (Ok((stream, address)), Ok(seat)) => {
                        tokio::spawn(serve(
                            stream,
                            Peer { address, _seat: Arc::new(seat) },
                            router.clone(),
                            closing.clone(),
                        ));
                    }
                    (Ok((stream, _)), Err(_)) => turn_away(stream),
                    (Err(error), _) => {
                        tracing::warn!(%error, "cannot accept a connection");
                        tokio::time::sleep(BACK_OFF).await;
                    }
                }
            }
        });
        Self { is_closed, seats }
    }

    /// Takes no more connections, and ends each one after its present request.
    pub fn close(&self) {
        self.is_closed.send_replace(true);
    }

    pub async fn emptied(&self) {
        drop(self.seats.acquire_many(MAX_CONNECTIONS as u32).await);
    }
}
