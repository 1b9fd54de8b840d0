//! A client's end of a stream: a thread that keeps the socket connected, so that the game's own never waits for the network.

use std::io;
use std::thread::JoinHandle;
use std::time::Duration;

use axum::http::StatusCode;
use crossbeam::channel::{self, Receiver, RecvTimeoutError, Sender, TrySendError};
use cuework_config::command::CommandFields;
use cuework_systems::protocol::Command;
use futures_util::{SinkExt, StreamExt};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use tokio::net::TcpStream;
use tokio::sync::{mpsc, oneshot};
use tokio::time::{sleep, timeout};
use tokio_tungstenite::tungstenite::client::ClientRequestBuilder;
use tokio_tungstenite::tungstenite::http::Uri;
use tokio_tungstenite::tungstenite::protocol::WebSocketConfig;
use tokio_tungstenite::tungstenite::{self, Message as Frame};
use tokio_tungstenite::{MaybeTlsStream, WebSocketStream, connect_async_with_config};

use crate::wire::{Code, Message, Refusal, Subscription, encode};

/// Messages that wait for the game. Beyond them the socket is left unread, until the server drops it.
const INBOX: usize = 4_096;
const CONNECT_TIME: Duration = Duration::from_secs(10);
/// The server pings more often than this. It doubles each time that it runs out, so that a large scene gets through.
const SILENCE: Duration = Duration::from_secs(15);
const RETRY: [Duration; 2] = [Duration::from_millis(20), Duration::from_secs(2)];

type Socket = WebSocketStream<MaybeTlsStream<TcpStream>>;

enum Order {
    Command(Box<Command>),
    Subscribe(Subscription),
}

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

/// A stream that connects again by itself.
#[derive(Debug)]
pub struct Link {
    orders: mpsc::UnboundedSender<(u64, Order)>,
    inbox: Receiver<Result<Message, String>>,
    numbered: u64,
    /// Dropping the sender ends the thread.
    thread: Option<(oneshot::Sender<()>, JoinHandle<()>)>,
}

struct Connection {
    /// The stream's, with no query.
    url: String,
    token: Option<String>,
    subscription: Subscription,
    silence: Duration,
    orders: mpsc::UnboundedReceiver<(u64, Order)>,
    inbox: Sender<Result<Message, String>>,
}

fn escaped(text: &str) -> String {
    utf8_percent_encode(text, NON_ALPHANUMERIC).to_string()
}

/// The stream of a world, from `HOST:PORT/WORLD` or the world's own URL.
fn stream_url(address: &str) -> Result<String, String> {
    let (scheme, rest) = address.split_once("://").unwrap_or(("ws", address));
    if !["ws", "http"].contains(&scheme.to_ascii_lowercase().as_str()) {
        return Err(format!("`{scheme}` is not spoken here; use `ws`, through a tunnel if the network is not trusted"));
    }
    let (host, path) = rest.trim_end_matches('/').split_once('/').unwrap_or((rest, ""));
    let world = path.strip_prefix("v1/worlds/").map_or(path, |path| path.strip_suffix("/stream").unwrap_or(path));
    match world.is_empty() {
        true => Err("it names no world; write it as `HOST:PORT/WORLD`".to_owned()),
        false => Ok(format!("ws://{host}/v1/worlds/{}/stream", escaped(world).replace("%25", "%"))),
    }
}

impl Connection {
    async fn connect(&self) -> Result<Socket, ConnectError> {
        let Subscription { mode, events, objects, locale } = &self.subscription;
        let mut url = format!("{}?mode={}", self.url, mode.word());
        for (key, names) in [("events", events), ("objects", objects)] {
            url.extend(names.as_ref().map(|names| format!("&{key}={}", escaped(&names.join(",")))));
        }
        url.extend(locale.as_ref().map(|tag| format!("&locale={}", escaped(tag))));
        let uri: Uri = url.parse().map_err(|error| ConnectError {
            why: format!("{error}; write it as `HOST:PORT/WORLD`"),
            status: Some(StatusCode::BAD_REQUEST),
        })?;
        let sign =
            |request: ClientRequestBuilder, token| request.with_header("Authorization", format!("Bearer {token}"));
        let request = self.token.iter().fold(ClientRequestBuilder::new(uri), sign);
        // A snapshot holds the whole scene.
        let most = Some(cuework_config::limits::MAX_SOURCE_BYTES);
        let config = WebSocketConfig::default().max_message_size(most).max_frame_size(most);
        let connected = timeout(CONNECT_TIME, connect_async_with_config(request, Some(config), true)).await;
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
            Err(error) => Err(format!("{error}; check that `cuework serve` is running there").into()),
        }
    }

    async fn deliver(&self, mut message: Result<Message, String>) {
        while let Err(TrySendError::Full(back)) = self.inbox.try_send(message) {
            message = back;
            sleep(RETRY[0]).await;
        }
    }

    /// Passes messages both ways, and gives the reason why that ended.
    async fn converse(&mut self, mut socket: Socket) -> String {
        // The server counts from 1 on each connection.
        let mut skipped = None;
        let mut silence = std::pin::pin!(sleep(self.silence));
        loop {
            let heard = tokio::select! {
                biased;
                Some((number, order)) = self.orders.recv() => {
                    skipped.get_or_insert(number - 1);
                    let text = match order {
                        Order::Command(command) => encode(&command),
                        Order::Subscribe(subscription) => {
                            self.subscription = subscription;
                            encode(&serde_json::json!({ "subscribe": self.subscription }))
                        }
                    };
                    match timeout(self.silence, socket.send(Frame::text(text))).await {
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
            match heard.unwrap_or(Err(tungstenite::Error::ConnectionClosed)) {
                Ok(Frame::Text(text)) => {
                    let Ok(mut message) = serde_json::from_str(&text) else {
                        return "the server sent no JSON".to_owned();
                    };
                    if let Message::Ack { number, .. } | Message::Error { number: Some(number), .. } = &mut message {
                        *number += skipped.unwrap_or(0);
                    }
                    self.deliver(Ok(message)).await;
                }
                Ok(Frame::Close(frame)) => return frame.map(|frame| frame.reason.to_string()).unwrap_or_default(),
                Ok(_) => {}
                Err(error) => return error.to_string(),
            }
            silence.as_mut().reset(tokio::time::Instant::now() + self.silence);
        }
    }

    /// Commands that were given with no connection are refused rather than run late.
    async fn turn_away(&mut self) {
        while let Ok((number, order)) = self.orders.try_recv() {
            match order {
                Order::Subscribe(subscription) => self.subscription = subscription,
                Order::Command(_) => {
                    let refusal = Refusal::new(Code::Unavailable, "there is no connection; wait for `welcome`");
                    self.deliver(Ok(Message::Error { number: Some(number), refusal })).await;
                }
            }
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

impl Link {
    /// Connects to the world at `address`. This first attempt is not repeated.
    pub fn open(address: &str, token: Option<&str>, subscription: Subscription) -> Result<Self, ConnectError> {
        let open = || {
            let ((orders, taken), (given, inbox)) = (mpsc::unbounded_channel(), channel::bounded(INBOX));
            let ((stop, stopped), (report, first)) = (oneshot::channel::<()>(), channel::bounded(1));
            let (url, token) = (stream_url(address)?, token.map(str::to_owned));
            let line = Connection { url, token, subscription, silence: SILENCE, orders: taken, inbox: given };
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
            let link =
                Self { orders, inbox, numbered: 0, thread: Some((stop, thread.map_err(|error| error.to_string())?)) };
            first.recv().map_err(|error| error.to_string())?.map(|()| link)
        };
        open().map_err(|error: ConnectError| ConnectError {
            why: format!("cannot connect to {address}: {error}"),
            ..error
        })
    }

    fn order(&mut self, order: Order) -> u64 {
        self.numbered += 1;
        // The receiver may have gone.
        let _ = self.orders.send((self.numbered, order));
        self.numbered
    }

    /// Sends a command, and gives the number that its answer will have.
    pub fn submit(&mut self, mut command: Command) -> u64 {
        command.make_finite();
        self.order(Order::Command(Box::new(command)))
    }

    /// Has the stream begin again.
    pub fn subscribe(&mut self, subscription: Subscription) {
        self.order(Order::Subscribe(subscription));
    }

    /// The next message, if one comes within `wait`. It fails once the server will not have the client back.
    pub fn receive(&self, wait: Duration) -> Result<Option<Message>, String> {
        match self.inbox.recv_timeout(wait) {
            Ok(message) => message.map(Some),
            Err(RecvTimeoutError::Timeout) => Ok(None),
            Err(RecvTimeoutError::Disconnected) => Err("the connection has ended; connect again".to_owned()),
        }
    }
}

impl Drop for Link {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.thread.take() {
            drop(stop);
            // A thread that has panicked has said so itself.
            let _ = thread.join();
        }
    }
}
