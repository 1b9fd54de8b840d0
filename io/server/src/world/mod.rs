//! The actor that is one served world. It steps between its messages, and a panic has it restarted from its log.

mod audience;
mod clock;
mod config;
mod cores;
mod files;
mod filters;
mod handle;
mod intake;
mod interest;
mod keys;
mod live;
mod load;
mod log_writer;
mod presence;
mod privacy;
mod reload;
mod schedule;
mod sight;
mod subscriber;
mod view;

use std::sync::Arc;
use std::sync::atomic::Ordering;

use cuework_actors::scheduler::Failure;
use cuework_actors::workers::Tuning;
use cuework_io::log::{Recovered, recover};
use cuework_systems::{Engine, State};
use kameo::actor::{Actor, ActorRef, WeakActorRef};
use kameo::mailbox::{MailboxReceiver, Signal};
use kameo::message::{Context, Message};
use tokio::sync::oneshot;

use super::access::Grant;
use super::outbox::{Farewell, Frame, Outbox};
use super::refusal::Answer;
use super::scenes::LoadedScene;
use super::store::{Keeper, Past};
use super::{blocking, lock};
use crate::wire::{Catalog, ClockChange, Code, Refusal, Subscription};
use intake::{Replier, Submission};
use live::Live;

pub(super) use config::{Host, WorldConfig};
pub(super) use handle::WorldRef;

type Reply<T> = oneshot::Sender<Answer<T>>;

/// All that a world can be told.
enum Order {
    Submit(Submission),
    Clock(ClockChange, Reply<()>),
    Subscribe(Outbox, Arc<Grant>, Subscription),
    /// A stream has closed.
    Depart(Outbox),
    /// The world's scene has been edited.
    Refresh(LoadedScene, Reply<()>),
    /// It is to go on from this save.
    Load(Vec<u8>, Reply<()>),
    /// It is to write out all that it has done, and give its state.
    Flush(Reply<(State, cuework_systems::Level)>),
    /// For the files that clients may fetch.
    Files(Reply<[Arc<Catalog>; 2]>),
    /// A dashboard has been opened.
    Tap(Reply<(Arc<cuework_inspect::dashboard::TapChannel>, Past)>),
    Close(Reply<()>),
}

struct World {
    /// The running world, or why it cannot run.
    live: Result<Live, Refusal>,
    /// The messages that are to be handled before the next step.
    backlog: usize,
}

/// A new world, or a stored one as its log leaves it.
async fn wake(config: &Arc<WorldConfig>, keeper: Arc<dyn Keeper>) -> Result<Live, String> {
    let world = &config.name;
    if let Some(served) = config.served.as_ref().filter(|_| config.is_new.swap(false, Ordering::Relaxed)) {
        let level = served.edition().level;
        let engine = blocking(move || Engine::new(level.clone(), State::initial(&level), Tuning::new(1))).await;
        return Live::new(config.clone(), keeper, engine, Vec::new()).establish().await;
    }
    let mut log = keeper.latest(config.served.as_ref().map(|served| served.edition().level)).await?;
    let (keys, sounds) = (std::mem::take(&mut log.keys), log.sounds());
    // A task of its own, so that a panic outside a step is an error here, and not the cause of endless restarts.
    let recovered = tokio::task::spawn_blocking(move || recover(log)).await.map_err(|panic| panic.to_string())?;
    let Recovered { engine, pending, dropped, failure, is_stuck } = recovered.map_err(|error| error.to_string())?;
    if let Some(failure) = &failure {
        let log = keeper.keep_failure().await;
        let dropped = crate::wire::encode(&dropped);
        tracing::error!(%world, %failure, dropped, is_stuck, log, "recovered from a panic");
    }
    tracing::info!(%world, tick = engine.tick(), "recovered");
    let mut live = Live::new(config.clone(), keeper, engine, pending);
    keys.into_iter().for_each(|(key, tick)| live.keys.note(key, tick));
    live.resume(sounds, failure.filter(|_| is_stuck)).await;
    Ok(live)
}

impl Actor for World {
    type Args = (Arc<WorldConfig>, Arc<dyn Keeper>);
    type Error = Failure;

    async fn on_start((config, keeper): Self::Args, _: ActorRef<Self>) -> Result<Self, Failure> {
        if config.has_started.swap(true, Ordering::Relaxed) {
            config.host.metrics.restarts.inc();
        }
        let live = wake(&config, keeper).await.map_err(|error| {
            tracing::error!(world = %config.name, error, "the world cannot run, and its files are left as they are");
            let mut status = lock(&config.status);
            (status.paused, status.error) = (true, Some(error.clone()));
            Refusal::new(Code::Unavailable, format!("the world cannot run: {error}"))
        });
        Ok(Self { live, backlog: 0 })
    }

    async fn next(
        &mut self,
        _: WeakActorRef<Self>,
        mail: &mut MailboxReceiver<Self>,
    ) -> Result<Option<Signal<Self>>, Failure> {
        let Ok(live) = &mut self.live else { return Ok(mail.recv().await) };
        loop {
            // Neither starves the other: what was waiting after a step is handled before the next, and no more need be.
            if self.backlog > 0 {
                self.backlog -= 1;
                return Ok(mail.recv().await);
            }
            tokio::select! {
                biased;
                () = live.due() => live.beat().await?,
                signal = mail.recv() => {
                    self.backlog = mail.len();
                    return Ok(signal);
                }
            }
            self.backlog = mail.len();
        }
    }
}

impl Order {
    fn refuse(self, refusal: Refusal) {
        match self {
            Self::Submit(submission) => submission.replier.send(Err(refusal)),
            Self::Clock(_, reply) | Self::Refresh(_, reply) | Self::Load(_, reply) => drop(reply.send(Err(refusal))),
            Self::Flush(reply) => drop(reply.send(Err(refusal))),
            Self::Files(reply) => drop(reply.send(Err(refusal))),
            Self::Tap(reply) => drop(reply.send(Err(refusal))),
            Self::Depart(_) => {}
            Self::Subscribe(outbox, ..) => {
                outbox.push(Frame::Refusal(None, refusal));
                outbox.close(Farewell::Restarted);
            }
            Self::Close(reply) => drop(reply.send(Ok(()))),
        }
    }
}

impl Message<Order> for World {
    type Reply = ();

    async fn handle(&mut self, order: Order, _: &mut Context<Self, ()>) {
        let live = match &mut self.live {
            Ok(live) => live,
            Err(refusal) => return order.refuse(refusal.clone()),
        };
        match order {
            Order::Submit(submission) => live.submit(submission).await,
            Order::Clock(change, reply) => live.set_clock(change, reply).await,
            Order::Subscribe(outbox, grant, subscription) => live.subscribe(outbox, &grant, subscription).await,
            Order::Depart(outbox) => live.depart(&outbox).await,
            Order::Refresh(edition, reply) => drop(reply.send(live.refresh(edition).await)),
            Order::Load(save, reply) => drop(reply.send(live.load(save).await)),
            Order::Flush(reply) => drop(reply.send(Ok(live.flush().await))),
            Order::Files(reply) => drop(reply.send(Ok(live.catalogs()))),
            Order::Tap(reply) => drop(reply.send(Ok(live.tap().await))),
            Order::Close(reply) => {
                let closed = live.close().await;
                self.live =
                    Err(Refusal::new(Code::Unavailable, "the world has ended; `GET /v1/worlds` lists the others"));
                // The receiver may have gone.
                let _ = reply.send(closed);
            }
        }
    }
}
