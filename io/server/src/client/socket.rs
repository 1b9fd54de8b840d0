//! A thread that keeps the socket connected, so that the game's own never waits for the network.

use std::collections::BTreeMap;
use std::hash::{BuildHasher, RandomState};
use std::io;
use std::sync::Arc;
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use axum::http::StatusCode;
use crossbeam::channel::{self, Receiver, RecvTimeoutError, Sender, TrySendError};
use cuework_config::limits::MAX_SOURCE_BYTES;
use futures_util::{SinkExt, StreamExt};
use tokio::net::TcpStream;
use tokio::sync::{mpsc, oneshot};
use tokio::time::{sleep, timeout};
use tokio_tungstenite::tungstenite::client::ClientRequestBuilder;
use tokio_tungstenite::tungstenite::http::Uri;
use tokio_tungstenite::tungstenite::protocol::WebSocketConfig;
use tokio_tungstenite::tungstenite::{self, Message as Frame};
use tokio_tungstenite::{Connector, MaybeTlsStream, WebSocketStream, connect_async_tls_with_config};

use super::Options;
use super::codec::{Codec, Order, Packet};
use super::endpoint::{Endpoint, escaped};
use super::files::Files;
use crate::lock;
use crate::wire::{FileHashes, Message, Refusal, Subscription};

/// Messages that wait for the game. Beyond them the socket is left unread, until the server drops it.
const INBOX: usize = 4_096;
/// tungstenite clears its whole buffer for every read, and most messages are small.
const READ_BYTES: usize = 16 << 10;
const CONNECT_TIME: Duration = Duration::from_secs(10);
/// The server pings more often than this. It doubles each time that it runs out, so that a large scene gets through.
const SILENCE: Duration = Duration::from_secs(15);
const RETRY: [Duration; 2] = [Duration::from_millis(20), Duration::from_secs(2)];

type Socket = WebSocketStream<MaybeTlsStream<TcpStream>>;

/// A message with when it came, or why there will be no more.
type Delivery = Result<(Message, Instant), String>;

/// Why a connection was not made.
#[derive(Debug, thiserror::Error)]
#[error("{why}")]
pub struct ConnectError {
    why: String,
    /// What the server answered, or would have, if that is known.
    status: Option<StatusCode>,
}

impl ConnectError {
    /// Whether the server wants a token, or another one.
    pub fn is_about_token(&self) -> bool {
        matches!(self.status, Some(StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN))
    }

    /// Whether trying again would be of no use.
    fn is_final(&self) -> bool {
        self.status.is_some_and(|status| status.is_client_error() && status != StatusCode::TOO_MANY_REQUESTS)
    }
}

impl From<String> for ConnectError {
    fn from(why: String) -> Self {
        Self { why, status: None }
    }
}

pub(super) struct Line {
    files: Files,
    endpoint: Arc<Endpoint>,
    orders: mpsc::UnboundedSender<(u64, Order)>,
    inbox: Receiver<Delivery>,
    /// Dropping the sender ends the thread.
    thread: Option<(oneshot::Sender<()>, JoinHandle<()>)>,
}

struct Connection {
    endpoint: Arc<Endpoint>,
    is_binary: bool,
    subscription: Subscription,
    silence: Duration,
    orders: mpsc::UnboundedReceiver<(u64, Order)>,
    inbox: Sender<Delivery>,
}

/// What to try after a connection has failed so.
fn remedy(error: &tungstenite::Error, has_tls: bool) -> &'static str {
    let of_tls = match error {
        tungstenite::Error::Io(error) => error.get_ref().and_then(|cause| cause.downcast_ref()),
        _ => None,
    };
    match (of_tls, error) {
        (Some(rustls::Error::InvalidCertificate(_)), _) => {
            "use a name that the certificate has, and trust its authority, as by SSL_CERT_FILE"
        }
        (Some(_), _) => "if the server has no TLS, write `ws://` before its address",
        (_, tungstenite::Error::Protocol(_)) if !has_tls => "if the server has TLS, write `wss://` before its address",
        _ => "check that `cuework serve` is running there",
    }
}

impl Connection {
    async fn connect(&self) -> Result<Socket, ConnectError> {
        let Subscription { mode, events, objects, locale, player, radius, joints } = &self.subscription;
        let mut url = format!("{}?mode={}", self.endpoint.url("ws", "stream"), mode.word());
        for (key, names) in [("events", events), ("objects", objects)] {
            url.extend(names.as_ref().map(|names| format!("&{key}={}", escaped(&names.join(",")))));
        }
        url.extend(locale.as_ref().map(|tag| format!("&locale={}", escaped(tag))));
        url.extend(player.map(|player| format!("&player={player}")));
        url.extend(radius.map(|radius| format!("&radius={radius}")));
        url.extend(joints.then_some("&joints=true").into_iter().chain(self.is_binary.then_some("&encoding=binary")));
        let uri: Uri = url.parse().map_err(|error| ConnectError {
            why: format!("{error}; write it as `HOST:PORT/WORLD`"),
            status: Some(StatusCode::BAD_REQUEST),
        })?;
        let sign = |request: ClientRequestBuilder, value| request.with_header("Authorization", value);
        let request = self.endpoint.authorization().into_iter().fold(ClientRequestBuilder::new(uri), sign);
        // A snapshot holds the whole state.
        let most = Some(MAX_SOURCE_BYTES);
        let config =
            WebSocketConfig::default().max_message_size(most).max_frame_size(most).read_buffer_size(READ_BYTES);
        let connector = self.endpoint.tls().map_or(Connector::Plain, Connector::Rustls);
        let connected =
            timeout(CONNECT_TIME, connect_async_tls_with_config(request, Some(config), true, Some(connector))).await;
        match connected.unwrap_or_else(|_| Err(io::Error::from(io::ErrorKind::TimedOut).into())) {
            Ok((socket, _)) => Ok(socket),
            Err(tungstenite::Error::Http(response)) => {
                let refusal = response.body().as_ref().and_then(|body| serde_json::from_slice::<Refusal>(body).ok());
                let (status, why) = (response.status(), refusal.map(|refusal| refusal.message));
                Err(ConnectError {
                    why: why.unwrap_or_else(|| format!("the server answered {status}")),
                    status: Some(status),
                })
            }
            Err(error) => Err(format!("{error}; {}", remedy(&error, self.endpoint.authorities.is_some())).into()),
        }
    }

    async fn deliver(&self, message: Result<Message, String>) {
        let mut message = message.map(|message| (message, Instant::now()));
        while let Err(TrySendError::Full(back)) = self.inbox.try_send(message) {
            message = back;
            sleep(RETRY[0]).await;
        }
    }

    /// Passes messages both ways, and gives the reason why that ended.
    async fn converse(&mut self, mut socket: Socket) -> String {
        let mut codec = Codec::new(self.is_binary);
        let mut silence = std::pin::pin!(sleep(self.silence));
        loop {
            let heard = tokio::select! {
                biased;
                Some((number, order)) = self.orders.recv() => {
                    let frame = match codec.write(number, &order) {
                        Packet::Binary(bytes) => Frame::binary(bytes),
                        Packet::Text(text) => Frame::text(text),
                    };
                    self.keep_subscription(order);
                    match timeout(self.silence, socket.send(frame)).await {
                        Ok(Ok(())) => continue,
                        _ => return "the server takes nothing more".to_owned(),
                    }
                }
                heard = socket.next() => heard,
                () = &mut silence => {
                    self.silence *= 2;
                    return "the server has gone silent".to_owned();
                }
            };
            let messages = match heard.unwrap_or(Err(tungstenite::Error::ConnectionClosed)) {
                Ok(Frame::Text(text)) => codec.read(Packet::Text(&text)),
                Ok(Frame::Binary(packet)) => codec.read(Packet::Binary(&packet)),
                Ok(Frame::Close(frame)) => return frame.map(|frame| frame.reason.to_string()).unwrap_or_default(),
                Ok(_) => Ok(Vec::new()),
                Err(error) => return error.to_string(),
            };
            let messages = match messages {
                Ok(messages) => messages,
                Err(why) => return why,
            };
            for message in messages {
                self.deliver(Ok(message)).await;
            }
            silence.as_mut().reset(tokio::time::Instant::now() + self.silence);
        }
    }

    /// Has the next connection begin with it, if it is a subscription.
    fn keep_subscription(&mut self, order: Order) {
        if let Order::Subscribe(subscription) = order {
            self.subscription = subscription;
        }
    }

    async fn turn_away(&mut self) {
        while let Ok((number, order)) = self.orders.try_recv() {
            if let Some(refusal) = order.turn_away(number) {
                self.deliver(Ok(refusal)).await;
            }
            self.keep_subscription(order);
        }
    }

    async fn keep(mut self, first: Sender<Result<(), ConnectError>>) {
        let mut socket = match self.connect().await {
            Ok(socket) => socket,
            Err(error) => return drop(first.send(Err(error))),
        };
        // The receiver may have gone.
        let _ = first.send(Ok(()));
        let mut wait = RETRY[0];
        loop {
            let began = tokio::time::Instant::now();
            let reason = self.converse(socket).await;
            self.deliver(Ok(Message::Disconnected { reason })).await;
            wait = (wait * 2).min(RETRY[1]).saturating_sub(began.elapsed()).max(RETRY[0]);
            socket = loop {
                sleep(wait).await;
                let connected = self.connect().await;
                self.turn_away().await;
                match connected {
                    Ok(socket) => break socket,
                    Err(error) if error.is_final() => return self.deliver(Err(error.why)).await,
                    Err(_) => wait = (wait * 2).min(RETRY[1]),
                }
            };
        }
    }
}

impl Line {
    pub fn open(address: &str, options: &Options, subscription: Subscription) -> Result<Self, ConnectError> {
        let open = || {
            let ((orders, taken), (given, inbox)) = (mpsc::unbounded_channel(), channel::bounded(INBOX));
            let ((stop, stopped), (report, first)) = (oneshot::channel::<()>(), channel::bounded(1));
            let (endpoint, is_binary) = (Arc::new(Endpoint::new(address, options)?), options.is_binary);
            let files = Files::new(endpoint.clone(), options);
            let line = Connection {
                endpoint: endpoint.clone(),
                is_binary,
                subscription,
                silence: SILENCE,
                orders: taken,
                inbox: given,
            };
            let work = move || match tokio::runtime::Builder::new_current_thread().enable_all().build() {
                Ok(runtime) => runtime.block_on(async {
                    tokio::select! {
                        biased;
                        () = line.keep(report) => {}
                        _ = stopped => {}
                    }
                }),
                Err(error) => drop(report.send(Err(error.to_string().into()))),
            };
            let thread = std::thread::Builder::new().name("cuework-link".to_owned()).spawn(work);
            let link = Self {
                files,
                endpoint,
                orders,
                inbox,
                thread: Some((stop, thread.map_err(|error| error.to_string())?)),
            };
            first.recv().map_err(|error| error.to_string())?.map(|()| link)
        };
        open().map_err(|error: ConnectError| ConnectError {
            why: format!("cannot connect to {address}: {error}"),
            ..error
        })
    }

    pub fn send(&self, number: u64, order: Order) {
        if let Order::Token(token) = &order {
            *lock(&self.endpoint.token) = Some(token.clone());
        }
        // The receiver may have gone.
        let _ = self.orders.send((number, order));
    }

    pub fn fetch(&self, files: &FileHashes) -> Result<BTreeMap<String, Arc<[u8]>>, String> {
        self.files.fetch(files)
    }

    pub fn random(&self) -> u64 {
        RandomState::new().hash_one(std::process::id())
    }

    pub fn receive(&self, wait: Duration) -> Result<Option<(Message, Instant)>, String> {
        match self.inbox.recv_timeout(wait) {
            Ok(message) => message.map(Some),
            Err(RecvTimeoutError::Timeout) => Ok(None),
            Err(RecvTimeoutError::Disconnected) => Err("the connection has ended; connect again".to_owned()),
        }
    }
}

impl std::fmt::Debug for Line {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Line").field("url", &self.endpoint.url("ws", "stream")).finish_non_exhaustive()
    }
}

impl Drop for Line {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.thread.take() {
            drop(stop);
            // A thread that has panicked has said so itself.
            let _ = thread.join();
        }
    }
}
