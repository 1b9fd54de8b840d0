//! The render actor. It draws on a thread of its own, and skips the frames that it is too slow for.

use std::io;
use std::sync::{Arc, OnceLock};

use crossbeam::queue::ArrayQueue;
use cuework_actors::protocol::DrawList;
use cuework_actors::workers::Background;
use kameo::actor::{Actor, ActorRef, Spawn};
use kameo::error::Infallible;
use kameo::message::{Context, Message};

use crate::{RenderError, Shot};

/// Where frames are shown.
pub trait Screen: Send + 'static {
    /// Draws one, however long that takes.
    fn show(&mut self, frame: &DrawList, shot: &Shot) -> Result<(), RenderError>;
}

struct Shared {
    /// Holds one.
    latest: ArrayQueue<(DrawList, Shot)>,
    error: OnceLock<RenderError>,
}

struct RenderActor(Box<dyn Screen>, Arc<Shared>);

impl Actor for RenderActor {
    type Args = Self;
    type Error = Infallible;

    async fn on_start(actor: Self, _: ActorRef<Self>) -> Result<Self, Infallible> {
        Ok(actor)
    }
}

/// There is a frame to draw.
struct Show;

impl Message<Show> for RenderActor {
    type Reply = ();

    async fn handle(&mut self, Show: Show, _: &mut Context<Self, ()>) {
        if let Some(Err(error)) = self.1.latest.pop().map(|(frame, shot)| self.0.show(&frame, &shot)) {
            // The first value stands.
            let _ = self.1.error.set(error);
        }
    }
}

/// Feeds the render actor.
pub struct RenderHandle {
    actor: ActorRef<RenderActor>,
    shared: Arc<Shared>,
    _runtime: Background,
}

impl RenderHandle {
    /// Starts the actor.
    pub fn start(screen: impl Screen) -> io::Result<Self> {
        let shared = Arc::new(Shared { latest: ArrayQueue::new(1), error: OnceLock::new() });
        let (runtime, actor) = (Background::new("cuework-render", 1)?, RenderActor(Box::new(screen), shared.clone()));
        Ok(Self { actor: runtime.run(async { RenderActor::spawn(actor) })?, shared, _runtime: runtime })
    }

    /// Whether it has taken the last frame, so that making another is worth the work.
    pub fn is_ready(&self) -> bool {
        self.shared.latest.is_empty()
    }

    /// Hands over a frame in place of any that waits, and returns at once.
    pub fn feed(&self, frame: DrawList, shot: Shot) {
        self.shared.latest.force_push((frame, shot));
        // A full mailbox holds a message that will find this frame.
        let _ = self.actor.tell(Show).try_send();
    }

    /// Fails once a frame could not be drawn.
    pub fn check(&self) -> Result<(), RenderError> {
        let dead = || RenderError { cause: "the renderer has stopped".to_owned(), help: "update the GPU's driver" };
        self.shared.error.get().cloned().or_else(|| (!self.actor.is_alive()).then(dead)).map_or(Ok(()), Err)
    }
}
