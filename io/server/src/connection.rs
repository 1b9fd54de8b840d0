//! The actor that is one WebSocket stream.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use axum::extract::ws::{CloseFrame, Message as Packet, WebSocket, close_code};
use cuework_config::limits::MAX_BINARY_REQUEST_BYTES;
use futures_util::SinkExt;
use kameo::actor::{Actor, ActorRef, Spawn, WeakActorRef};
use kameo::error::Infallible;
use kameo::mailbox::{self, MailboxReceiver, Signal};
use kameo::supervision::RestartPolicy;
use tokio::time::{Interval, MissedTickBehavior, timeout};
use tokio_tungstenite::tungstenite;
use tokio_tungstenite::tungstenite::error::ProtocolError;

use super::outbox::{Farewell, Frame, Outbox};
use super::refusal::{Answer, refuse};
use super::site::{Feed, World};
use super::submit::{Body, Caller, Request, Timing};
use super::supervisor::Supervisor;
use super::{Service, lock};
use crate::wire::{Code, Decoder, Encoder, Encoding, Receipt, Refusal, Subscription, encode};

const PING: Duration = Duration::from_secs(5);
/// A client that has sent nothing for this long, not even a pong, is gone.
const SILENCE: Duration = Duration::from_secs(60);
/// The same for one that sends `ping`, which is playing and should not walk on for long.
const BRIEF_SILENCE: Duration = Duration::from_secs(10);
/// More than this is compressed while the other sockets of the thread move to another.
const LONG_WRITE_BYTES: u64 = 256 << 10;
/// A write may take this long, and a second for each of these many bytes.
const WRITE_TIME: (Duration, u64) = (Duration::from_secs(10), 100_000);
const GOODBYE_TIME: Duration = Duration::from_secs(1);
/// What a subscription counts as in requests, since it has the world's state sent.
pub(super) const SUBSCRIPTION_COST: usize = 20;

pub(super) struct Connection {
    service: Arc<Service>,
    world: Arc<dyn World>,
    feed: Box<dyn Feed>,
    caller: Caller,
    socket: WebSocket,
    outbox: Outbox,
    /// The number of the client's last message.
    number: u64,
    heard: Instant,
    /// How long it may be silent.
    silence: Duration,
    /// Present for the binary encoding.
    binary: Option<(Encoder, Decoder)>,
    pings: Interval,
}

impl Actor for Connection {
    type Args = Self;
    type Error = Infallible;

    async fn on_start(connection: Self, _: ActorRef<Self>) -> Result<Self, Infallible> {
        Ok(connection)
    }

    async fn next(
        &mut self,
        _: WeakActorRef<Self>,
        mail: &mut MailboxReceiver<Self>,
    ) -> Result<Option<Signal<Self>>, Infallible> {
        let farewell = loop {
            let outcome = tokio::select! {
                signal = mail.recv() => return Ok(signal),
                frames = self.outbox.take() => self.write(frames).await,
                packet = self.socket.recv() => self.hear(packet).await,
                _ = self.pings.tick() => self.ping().await,
            };
            if let Err(farewell) = outcome {
                break farewell;
            }
        };
        self.leave(farewell).await;
        Ok(None)
    }
}

impl Connection {
    /// Runs one under a supervisor until it ends.
    pub async fn serve(
        service: Arc<Service>,
        world: Arc<dyn World>,
        caller: Caller,
        socket: WebSocket,
        (subscription, encoding): (Subscription, Encoding),
    ) {
        let outbox = Outbox::default();
        let mut feed = world.clone().attend(outbox.clone(), caller.grant.clone());
        if let Err(refusal) = feed.subscribe(subscription).await {
            outbox.push(Frame::Refusal(None, refusal));
            outbox.close(Farewell::Restarted);
        }
        let mut pings = tokio::time::interval_at((Instant::now() + PING).into(), PING);
        pings.set_missed_tick_behavior(MissedTickBehavior::Delay);
        let (streams, heard) = (service.metrics.streams.clone(), Instant::now());
        let connection = Mutex::new(Some(Self {
            service,
            world,
            feed,
            caller,
            socket,
            outbox: outbox.clone(),
            number: 0,
            heard,
            silence: SILENCE,
            binary: (encoding == Encoding::Binary)
                .then(|| (Encoder::default(), Decoder::new(MAX_BINARY_REQUEST_BYTES))),
            pings,
        }));

        streams.inc();
        let supervisor = Supervisor::spawn_with_mailbox("connection", mailbox::bounded(2));
        let actor = Self::supervise_with(&supervisor, move || lock(&connection).take().expect("it is started once"));
        // A connection's socket dies with its actor, and the client connects again.
        let actor = actor.restart_policy(RestartPolicy::Never).spawn_with_mailbox(mailbox::bounded(2)).await;
        actor.wait_for_shutdown().await;
        outbox.close(Farewell::Left);
        supervisor.stop_gracefully().await.ok();
        streams.dec();
    }

    async fn write(&mut self, frames: Result<VecDeque<Frame>, Farewell>) -> Result<(), Farewell> {
        let mut texts = Vec::new();
        for frame in frames? {
            texts.push(frame.into_text().await);
        }
        let bytes: u64 = texts.iter().map(|text| text.len() as u64).sum();
        let packets = match &mut self.binary {
            Some((encoder, _)) => {
                let mut pack = || encoder.encode(texts.iter().map(|text| text.parse().expect("frames are JSON")));
                let packet = if bytes > LONG_WRITE_BYTES { tokio::task::block_in_place(pack) } else { pack() };
                vec![Packet::Binary(packet.into())]
            }
            None => texts.into_iter().map(Packet::Text).collect(),
        };
        let patience = WRITE_TIME.0 + Duration::from_secs(bytes / WRITE_TIME.1);
        let mut packets = futures_util::stream::iter(packets.into_iter().map(Ok));
        timeout(patience, self.socket.send_all(&mut packets))
            .await
            .map_err(|_| Farewell::TooSlow)?
            .map_err(|_| Farewell::Left)
    }

    /// A token that has been removed, has been changed or has expired ends its streams.
    fn check_token(&self) -> Result<(), Farewell> {
        let grant = self.service.access.grant(self.caller.token.as_deref());
        if grant.is_ok_and(|grant| grant == self.caller.grant) { Ok(()) } else { Err(Farewell::Revoked) }
    }

    async fn ping(&mut self) -> Result<(), Farewell> {
        self.check_token()?;
        if self.heard.elapsed() > self.silence {
            return Err(Farewell::TooSlow);
        }
        let sent = timeout(WRITE_TIME.0, self.socket.send(Packet::Ping(<_>::default()))).await;
        sent.map_err(|_| Farewell::TooSlow)?.map_err(|_| Farewell::Left)
    }

    async fn hear(&mut self, packet: Option<Result<Packet, axum::Error>>) -> Result<(), Farewell> {
        self.heard = Instant::now();
        let packet = packet.ok_or(Farewell::Left)?.map_err(|error| match error.into_inner().downcast_ref() {
            Some(tungstenite::Error::Capacity(_)) => Farewell::TooLarge,
            Some(tungstenite::Error::Utf8(_)) => Farewell::NotText,
            Some(tungstenite::Error::Protocol(error)) if *error != ProtocolError::ResetWithoutClosingHandshake => {
                Farewell::BadFrame
            }
            _ => Farewell::Left,
        })?;
        match packet {
            Packet::Close(_) => return Err(Farewell::Left),
            Packet::Ping(_) | Packet::Pong(_) => {}
            _ if self.outbox.farewell() == Some(Farewell::Unreadable) => {}
            Packet::Text(_) | Packet::Binary(_) => {
                self.check_token()?;
                self.number += 1;
                let text = match (packet, &mut self.binary) {
                    (Packet::Binary(packed), Some((_, decoder))) => match decoder.decode(&packed).as_deref() {
                        Ok([message]) => encode(message).into(),
                        unread => {
                            let why = unread.map_or_else(String::clone, |all| format!("it holds {} values", all.len()));
                            let help = "send one map in raw DEFLATE, flushed, without the last four bytes of the flush";
                            let refusal = Refusal::new(
                                Code::Malformed,
                                format!("a binary message is unreadable, or the one before it was: {why}; {help}"),
                            );
                            self.outbox.push(Frame::Refusal(Some(self.number), refusal));
                            self.outbox.close(Farewell::Unreadable);
                            return Ok(());
                        }
                    },
                    (packet, _) => packet.into_data(),
                };
                if let Err(refusal) = self.obey(&text).await {
                    self.outbox.push(Frame::Refusal(Some(self.number), refusal));
                }
            }
        }
        Ok(())
    }

    async fn obey(&mut self, text: &[u8]) -> Answer<()> {
        self.service.rates.charge(self.caller.payer, self.caller.cost_of(text))?;
        let body = Body::parse(text)?;
        if let Some(token) = body.sole("token") {
            return self.renew(body.decode(token, "token")?).await;
        }
        let Some(subscription) = body.subscription().transpose()? else {
            let request = Request::of_stream(&body, self.caller.grant.clone(), None)?;
            if matches!(request.timing, Timing::Ping) {
                self.silence = BRIEF_SILENCE;
            }
            return self.feed.submit(self.number, self.caller.pay_for(&self.service.rates, request)?).await;
        };
        self.caller.grant.check_subscription(&subscription)?;
        self.service.rates.charge(self.caller.payer, SUBSCRIPTION_COST)?;
        self.feed.subscribe(subscription).await
    }

    /// Goes on with another token for the same rights, as before a signed one expires.
    async fn renew(&mut self, token: String) -> Answer<()> {
        if self.service.access.grant(Some(&token))? != self.caller.grant {
            return refuse(Code::Forbidden, "the new token has other rights; connect again with it");
        }
        self.caller.token = Some(token);
        let tick = self.world.report().await?.tick;
        self.outbox.push(Frame::Ack(self.number, Receipt { tick, replies: Vec::new(), is_list: true, clock: None }));
        Ok(())
    }

    async fn leave(&mut self, farewell: Farewell) {
        self.outbox.close(farewell);
        let (code, reason) = match farewell {
            Farewell::Left => (close_code::NORMAL, ""),
            Farewell::Ended => (close_code::AWAY, "the world has ended, or the server is stopping"),
            Farewell::Restarted => (close_code::RESTART, "the world is restarting; connect again"),
            Farewell::Revoked => (close_code::POLICY, "the token has expired, or has been removed or changed"),
            Farewell::TooLarge => (close_code::SIZE, "a message was too large; send several"),
            Farewell::NotText => (close_code::INVALID, "a text message was not UTF-8"),
            Farewell::Unreadable => (close_code::INVALID, "a binary message could not be read"),
            Farewell::BadFrame => (close_code::PROTOCOL, "a frame broke the rules of WebSocket"),
            Farewell::TooSlow => {
                tracing::warn!(world = %self.world.name(), "dropped a stream that was not being read");
                self.service.metrics.slow_readers.inc();
                (close_code::AGAIN, "the stream was not read fast enough; connect again")
            }
        };
        let goodbye = async {
            // The receiver may have gone.
            let _ = self.socket.send(Packet::Close(Some(CloseFrame { code, reason: reason.into() }))).await;
            // Closing with data unread would reset the connection, and the reason would be lost.
            while let Some(Ok(_)) = self.socket.recv().await {}
        };
        // It is given up once the time has run out.
        let _ = timeout(GOODBYE_TIME, goodbye).await;
    }
}
