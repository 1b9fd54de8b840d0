//! The actor that owns a world's [`Store`]. It outlives the world's restarts, and does its work in the order asked.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use kameo::actor::{Actor, ActorRef, Spawn};
use kameo::error::Infallible;
use kameo::message::{Context, Message};
use tokio::sync::oneshot;

use super::Store;
use crate::FileError;
use crate::server::supervisor::Supervisor;
use crate::server::{blocking, lock};

struct Recorder(Arc<Mutex<Store>>);

impl Actor for Recorder {
    type Args = Arc<Mutex<Store>>;
    type Error = Infallible;

    /// After a panic the segment that was open is gone, so the world begins another.
    async fn on_start(store: Self::Args, _: ActorRef<Self>) -> Result<Self, Infallible> {
        Ok(Self(store))
    }
}

struct Job(Box<dyn FnOnce(&mut Store) + Send>);

impl Message<Job> for Recorder {
    type Reply = ();

    async fn handle(&mut self, Job(work): Job, _: &mut Context<Self, ()>) {
        let store = self.0.clone();
        blocking(move || work(&mut lock(&store))).await;
    }
}

#[derive(Clone)]
pub(in crate::server) struct RecorderRef(ActorRef<Recorder>);

impl RecorderRef {
    pub async fn spawn(supervisor: &ActorRef<Supervisor>, store: Store) -> Self {
        let recorder = Recorder::supervise(supervisor, Arc::new(Mutex::new(store)));
        Self(recorder.restart_limit(u32::MAX, Duration::from_secs(1)).spawn().await)
    }

    /// Has it do `work`, and waits for that. It fails with a message that is fit for a client.
    pub async fn run<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut Store) -> Result<T, FileError> + Send + 'static,
    ) -> Result<T, String> {
        let (done, outcome) = oneshot::channel();
        drop(self.0.tell(Job(Box::new(move |store| drop(done.send(work(store)))))).await);
        let outcome = outcome.await.map_err(|_| "the recorder stopped; see the server's log".to_owned())?;
        outcome.map_err(explain)
    }
}

/// A client is told the name of a segment, but no path of the server's.
pub(in crate::server) fn explain(FileError { path, cause, help }: FileError) -> String {
    let segment = path.file_name().filter(|_| path.extension().is_some_and(|extension| extension == "mcap"));
    format!("{}{cause}; {help}", segment.map(|name| format!("{}: ", name.display())).unwrap_or_default())
}
