//! The kameo actor that writes a log on a thread of its own.

use crossbeam::channel::{Receiver, Sender, bounded};
use cuework_actors::workers::Background;
use kameo::actor::{Actor, ActorRef, Spawn};
use kameo::error::Infallible;
use kameo::message::{Context, Message};

use super::Entry;
use super::recorder::BatchWriter;

/// Batches that may wait for a slow disk before the simulation does.
const BACKLOG: usize = 8;

struct WriterActor {
    writer: Box<BatchWriter>,
    /// Each with whether it is the last.
    batches: Receiver<(Vec<Entry>, bool)>,
}

impl Actor for WriterActor {
    type Args = Self;
    type Error = Infallible;

    async fn on_start(actor: Self, _: ActorRef<Self>) -> Result<Self, Infallible> {
        Ok(actor)
    }
}

/// There are batches to write.
struct Write;

impl Message<Write> for WriterActor {
    type Reply = ();

    async fn handle(&mut self, _: Write, _: &mut Context<Self, ()>) {
        for (batch, is_last) in self.batches.try_iter() {
            self.writer.write(batch, is_last);
        }
    }
}

pub(super) struct BackgroundWriter {
    batches: Sender<(Vec<Entry>, bool)>,
    actor: Option<ActorRef<WriterActor>>,
    runtime: Background,
}

impl BackgroundWriter {
    /// Gives the writer back if no thread can be started.
    pub fn start(writer: Box<BatchWriter>) -> Result<Self, Box<BatchWriter>> {
        let Ok(runtime) = Background::new("cuework-recorder", 1) else { return Err(writer) };
        let (sender, batches) = bounded(BACKLOG);
        let actor = runtime.run(async { WriterActor::spawn(WriterActor { writer, batches }) }).ok();
        Ok(Self { batches: sender, actor, runtime })
    }

    /// Queues a batch, and waits for it if it `is_last`. Says whether the actor is still there.
    pub fn write(&self, batch: Vec<Entry>, is_last: bool) -> bool {
        let Some(actor) = self.actor.clone().filter(|_| self.batches.send((batch, is_last)).is_ok()) else {
            return false;
        };
        if is_last {
            return self.runtime.run(async move { actor.ask(Write).await.is_ok() }).unwrap_or(false);
        }
        // A full mailbox holds a message that will find this batch.
        let _ = actor.tell(Write).try_send();
        true
    }
}
