//! The actor that is one WebSocket stream.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use axum::extract::ws::{CloseFrame, Message as Packet, WebSocket, close_code};
use futures_util::SinkExt;
use kameo::actor::{Actor, ActorRef, Spawn, WeakActorRef};
use kameo::error::Infallible;
use kameo::mailbox::{self, MailboxReceiver, Signal};
use kameo::supervision::RestartPolicy;
use tokio::time::{Interval, MissedTickBehavior, timeout};
use tokio_tungstenite::tungstenite;
use tokio_tungstenite::tungstenite::error::ProtocolError;

use super::outbox::{Farewell, Frame, Outbox};
use super::refusal::Answer;
use super::site::{Feed, World};
use super::submit::{Body, Caller};
use super::supervisor::Supervisor;
use super::{Service, lock};
use crate::wire::Subscription;

const PING: Duration = Duration::from_secs(5);
/// A client that has sent nothing for this long, not even a pong, is gone.
const SILENCE: Duration = Duration::from_secs(60);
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
        subscription: Subscription,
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
        let (mut packets, mut bytes) = (Vec::new(), 0);
        for frame in frames? {
            let text = frame.into_text().await;
            bytes += text.len() as u64;
            packets.push(Ok(Packet::Text(text)));
        }
        let (patience, mut packets) =
            (WRITE_TIME.0 + Duration::from_secs(bytes / WRITE_TIME.1), futures_util::stream::iter(packets));
        timeout(patience, self.socket.send_all(&mut packets))
            .await
            .map_err(|_| Farewell::TooSlow)?
            .map_err(|_| Farewell::Left)
    }

    /// A token that has been removed or changed ends its streams.
    fn check_token(&self) -> Result<(), Farewell> {
        let grant = self.service.access.grant(self.caller.token.as_deref());
        if grant.is_ok_and(|grant| grant == self.caller.grant) { Ok(()) } else { Err(Farewell::Revoked) }
    }

    async fn ping(&mut self) -> Result<(), Farewell> {
        self.check_token()?;
        if self.heard.elapsed() > SILENCE {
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
            Packet::Text(_) | Packet::Binary(_) => {
                self.check_token()?;
                self.number += 1;
                if let Err(refusal) = self.obey(&packet.into_data()).await {
                    self.outbox.push(Frame::Refusal(Some(self.number), refusal));
                }
            }
        }
        Ok(())
    }

    async fn obey(&mut self, text: &[u8]) -> Answer<()> {
        self.service.rates.charge(self.caller.payer, self.caller.cost_of(text))?;
        let body = Body::parse(text)?;
        let Some(subscription) = body.subscription().transpose()? else {
            return self.feed.submit(self.number, self.caller.request(&self.service.rates, &body, None)?).await;
        };
        self.caller.grant.check_subscription(&subscription)?;
        self.service.rates.charge(self.caller.payer, SUBSCRIPTION_COST)?;
        self.feed.subscribe(subscription).await
    }

    async fn leave(&mut self, farewell: Farewell) {
        self.outbox.close(farewell);
        let (code, reason) = match farewell {
            Farewell::Left => (close_code::NORMAL, ""),
            Farewell::Ended => (close_code::AWAY, "the world has ended, or the server is stopping"),
            Farewell::Restarted => (close_code::RESTART, "the world is restarting; connect again"),
            Farewell::Revoked => (close_code::POLICY, "the token has been removed or changed"),
            Farewell::TooLarge => (close_code::SIZE, "a message was too large; send several"),
            Farewell::NotText => (close_code::INVALID, "a text message was not UTF-8"),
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
