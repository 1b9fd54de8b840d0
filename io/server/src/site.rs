//! What the routes need of the worlds, which are either in this process or on a cell's workers.

use std::fs::File;
use std::sync::Arc;

use async_trait::async_trait;
use cuework_config::Name;

use super::access::Grant;
use super::outbox::Outbox;
use super::refusal::Answer;
use super::submit::Request;
use crate::wire::{Ack, ClockChange, NewWorld, Status, Subscription};
use cuework_inspect::dashboard::Reply;

/// All the worlds. Lists have the oldest first.
#[async_trait]
pub(super) trait Site: Send + Sync {
    fn names(&self) -> Vec<Name>;

    /// The status of each world that `grant` sees.
    async fn statuses(&self, grant: &Grant) -> Answer<Vec<Status>>;

    async fn find(&self, name: &Name) -> Answer<Arc<dyn World>>;

    async fn create(&self, wish: NewWorld) -> Answer<Status>;

    /// Ends a world, and erases its log.
    async fn delete(&self, name: &Name) -> Answer<()>;

    /// The server is stopping.
    async fn close(&self);
}

#[async_trait]
pub(super) trait World: Send + Sync {
    fn name(&self) -> &Name;

    async fn report(&self) -> Answer<Status>;

    async fn submit(self: Arc<Self>, request: Request) -> Answer<Ack>;

    async fn set_clock(&self, change: ClockChange) -> Answer<Status>;

    async fn save(&self) -> Answer<Vec<u8>>;

    /// Has it go on from a save.
    async fn load(&self, save: Vec<u8>) -> Answer<Status>;

    /// The file with this hash, if `grant` may have it.
    async fn file(&self, hash: &str, grant: &Grant) -> Answer<Arc<[u8]>>;

    /// A save that it kept before it dropped state.
    async fn kept_save(&self, name: &str) -> Answer<Option<Vec<u8>>>;

    /// All that is left of its history, as one log in a temporary file.
    async fn log(&self) -> Answer<File>;

    /// Answers a question of the dashboard's page.
    async fn inspect(&self, question: &[u8], grant: &Grant) -> Answer<Reply>;

    /// Opens a stream, which is sent nothing until it subscribes.
    fn attend(self: Arc<Self>, outbox: Outbox, grant: Arc<Grant>) -> Box<dyn Feed>;
}

/// A stream's way in to its world. Unless a call fails, its answer goes to the stream's outbox.
///
/// Dropping it ends the stream, and releases the input of a player who has no other.
#[async_trait]
pub(super) trait Feed: Send {
    async fn subscribe(&mut self, subscription: Subscription) -> Answer<()>;

    /// `number` is that of the client's message.
    async fn submit(&mut self, number: u64, request: Request) -> Answer<()>;
}
