//! Joins a client's stream to its world, and again after each move. The client sees only another `welcome`.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Instant;

use async_trait::async_trait;
use cuework_config::limits::{MAX_OUTBOX_BYTES, MAX_UNANSWERED};
use tokio::sync::mpsc::{Receiver, Sender, channel};

use super::remote::Remote;
use crate::access::Grant;
use crate::cluster::call::{Inward, Keyed, Outward, Wish};
use crate::cluster::directory::WorldRecord;
use crate::cluster::line::Conversation;
use crate::outbox::{Farewell, Frame, Outbox};
use crate::refusal::{Answer, refuse};
use crate::site::Feed;
use crate::submit::Request;
use crate::wire::{Code, Refusal, Subscription};

/// Messages on their way from the socket to the relay, which takes them at once.
const INTAKE: usize = 16;

/// The relay ends when this is dropped.
struct Handle {
    world: Arc<Remote>,
    inward: Sender<Inward>,
}

struct Relay {
    world: Arc<Remote>,
    outbox: Outbox,
    inward: Receiver<Inward>,
    subscription: Option<Subscription>,
    /// By their numbers, with when they came. Each new owner is sent them again, and knows them by their keys.
    unanswered: BTreeMap<u64, (Keyed, Instant)>,
    bytes: usize,
}

pub(super) fn start(world: Arc<Remote>, outbox: Outbox, grant: Arc<Grant>) -> Box<dyn Feed> {
    let (sender, inward) = channel(INTAKE);
    let relay =
        Relay { world: world.clone(), outbox, inward, subscription: None, unanswered: BTreeMap::new(), bytes: 0 };
    tokio::spawn(relay.run(grant));
    Box::new(Handle { world, inward: sender })
}

#[async_trait]
impl Feed for Handle {
    async fn subscribe(&mut self, subscription: Subscription) -> Answer<()> {
        // The receiver may have gone.
        let _ = self.inward.send(Inward::Subscribe(subscription)).await;
        Ok(())
    }

    async fn submit(&mut self, number: u64, Request { text, .. }: Request) -> Answer<()> {
        self.world.hub.check_reach()?;
        // The receiver may have gone.
        let _ = self.inward.send(Inward::Submit(number, Keyed { text, key: self.world.hub.new_key() })).await;
        Ok(())
    }
}

impl Relay {
    async fn run(mut self, grant: Arc<Grant>) {
        let (world, mut is_closed) = (self.world.clone(), self.world.hub.is_closed.subscribe());
        let relay = async {
            loop {
                let (line, record) = self.connect(&world, &grant).await?;
                self.carry(&world, line, &record).await?;
            }
        };
        let Err::<std::convert::Infallible, _>(farewell) = tokio::select! {
            ended = relay => ended,
            _ = is_closed.wait_for(|is_closed| *is_closed) => Err(Farewell::Ended),
        };
        self.outbox.close(farewell);
    }

    fn keep(&mut self, inward: &Inward) -> Answer<()> {
        match inward {
            Inward::Subscribe(subscription) => self.subscription = Some(subscription.clone()),
            Inward::Leave => {}
            Inward::Submit(..) if self.unanswered.len() >= MAX_UNANSWERED || self.bytes > MAX_OUTBOX_BYTES => {
                let most = format!("{MAX_UNANSWERED} messages of {MAX_OUTBOX_BYTES} bytes");
                return refuse(Code::TooFast, format!("at most {most} may be unanswered; wait for those"));
            }
            Inward::Submit(number, keyed) => {
                self.bytes += keyed.text.len();
                self.unanswered.insert(*number, (keyed.clone(), Instant::now()));
            }
        }
        Ok(())
    }

    /// The client's next message, once it has been kept. What has waited too long is refused meanwhile.
    async fn hear(&mut self) -> Result<Inward, Farewell> {
        loop {
            let oldest = self.unanswered.first_key_value().map(|(_, (_, came))| *came);
            let deadline = oldest.unwrap_or_else(Instant::now) + self.world.hub.cell.patience();
            let refusal: Refusal = tokio::select! {
                inward = self.inward.recv() => {
                    let inward = inward.ok_or(Farewell::Left)?;
                    match (self.keep(&inward), &inward) {
                        (Err(refusal), Inward::Submit(number, _)) => self.outbox.push(Frame::Refusal(Some(*number), refusal)),
                        _ => return Ok(inward),
                    }
                    continue;
                }
                refusal = self.world.hub.outage(), if oldest.is_some() => refusal,
                () = tokio::time::sleep_until(deadline.into()), if oldest.is_some() => self.world.late(),
            };
            self.bytes = 0;
            for number in std::mem::take(&mut self.unanswered).into_keys() {
                self.outbox.push(Frame::Refusal(Some(number), refusal.clone()));
            }
        }
    }

    /// Waits for the world for as long as the client does.
    async fn connect(&mut self, world: &Remote, grant: &Grant) -> Result<(Conversation, WorldRecord), Farewell> {
        let mut reach = std::pin::pin!(world.reach(grant, &Wish::Attend));
        loop {
            tokio::select! {
                reached = &mut reach => return reached.map(|(_, line, record)| (line, record)).map_err(|refusal| {
                    if refusal.is(Code::NotFound) {
                        return Farewell::Ended;
                    }
                    self.outbox.push(Frame::Refusal(None, refusal));
                    Farewell::Restarted
                }),
                heard = self.hear() => drop(heard?),
            }
        }
    }

    /// Passes messages both ways, until the line breaks or the world moves.
    async fn carry(&mut self, world: &Remote, mut line: Conversation, record: &WorldRecord) -> Result<(), Farewell> {
        let held = self.unanswered.iter().map(|(number, (keyed, _))| Inward::Submit(*number, keyed.clone()));
        for inward in self.subscription.clone().map(Inward::Subscribe).into_iter().chain(held).collect::<Vec<_>>() {
            line.send(&inward).await;
        }
        let mut moved = std::pin::pin!(world.moved(record));
        let end = loop {
            tokio::select! {
                outward = line.receive() => match outward {
                    Some(Outward::Frames(frames)) => frames.into_iter().for_each(|(number, text)| self.deliver(number, text)),
                    Some(Outward::Closed(farewell)) => break Err(farewell),
                    None => break Ok(()),
                },
                heard = self.hear() => match heard {
                    Ok(inward) => line.send(&inward).await,
                    Err(farewell) => break Err(farewell),
                },
                () = &mut moved => break Ok(()),
            }
        };
        if end.is_err() {
            line.send(&Inward::Leave).await;
        }
        line.hang_up().await;
        end
    }

    /// A message has one answer, so one that comes after its refusal is left out.
    fn deliver(&mut self, number: Option<u64>, text: String) {
        match number.map(|number| self.unanswered.remove(&number)) {
            Some(None) => return,
            Some(Some((keyed, _))) => self.bytes -= keyed.text.len(),
            None => {}
        }
        self.outbox.push(Frame::Text(text.into()));
    }
}
