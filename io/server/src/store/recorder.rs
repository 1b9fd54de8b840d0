//! The actor that owns a world's [`Store`]. It outlives the world's restarts, and does its work in the order asked.

use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use async_trait::async_trait;
use cuework_config::Scene;
use cuework_io::log::Entry;
use cuework_io::{FileError, Log};
use cuework_systems::Level;
use kameo::actor::{Actor, ActorRef, Spawn};
use kameo::error::Infallible;
use kameo::message::{Context, Message};
use tokio::sync::oneshot;

use super::{Head, Keeper, Meta, Past, Store};
use crate::supervisor::Supervisor;
use crate::{blocking, lock};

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

pub(crate) struct RecorderRef(ActorRef<Recorder>);

impl RecorderRef {
    pub async fn spawn(supervisor: &ActorRef<Supervisor>, store: Store) -> Self {
        let recorder = Recorder::supervise(supervisor, Arc::new(Mutex::new(store)));
        Self(recorder.restart_limit(u32::MAX, Duration::from_secs(1)).spawn().await)
    }

    /// Has it do `work`, and waits for that. It fails with a message that is fit for a client.
    async fn run<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut Store) -> Result<T, FileError> + Send + 'static,
    ) -> Result<T, String> {
        let (done, outcome) = oneshot::channel();
        // The receiver may have gone.
        let _ = self.0.tell(Job(Box::new(move |store| drop(done.send(work(store)))))).await;
        let outcome = outcome.await.map_err(|_| "the recorder stopped; see the server's log".to_owned())?;
        outcome.map_err(explain)
    }
}

#[async_trait]
impl Keeper for RecorderRef {
    async fn write_meta(&self, meta: Meta) -> Result<(), String> {
        self.run(move |store| store.write_meta(&meta)).await
    }

    async fn begin(&self, head: Head) -> Result<(), String> {
        self.run(|store| store.begin(head)).await
    }

    async fn append(&self, entries: Vec<Entry>, must_last: bool) -> Result<bool, String> {
        self.run(move |store| store.append(entries, must_last)).await
    }

    async fn finish(&self) {
        drop(
            self.run(|store| {
                store.finish();
                Ok(())
            })
            .await,
        );
    }

    async fn latest(&self, served: Option<Level>) -> Result<Log, String> {
        self.run(move |store| store.latest(served.as_ref().map(|level| -> &Scene { level }))).await
    }

    async fn keep_save(&self, name: &str, save: Vec<u8>) -> Result<Option<PathBuf>, String> {
        let name = name.to_owned();
        self.run(move |store| store.keep_save(&name, &save)).await.map(Some)
    }

    async fn kept_save(&self, name: &str) -> Result<Option<Vec<u8>>, String> {
        let name = name.to_owned();
        self.run(move |store| store.kept_save(&name)).await
    }

    async fn keep_failure(&self) -> Option<String> {
        Some(self.run(|store| Ok(store.keep_failure())).await.ok()?.ok()?.display().to_string())
    }

    async fn history(&self) -> Past {
        Box::pin(std::future::ready(self.run(Store::history).await))
    }
}

/// A client is told the name of a segment, but no path of the server's.
pub(crate) fn explain(FileError { path, cause, help, .. }: FileError) -> String {
    let segment = path.file_name().filter(|_| path.extension().is_some_and(|extension| extension == "mcap"));
    format!("{}{cause}; {help}", segment.map(|name| format!("{}: ", name.display())).unwrap_or_default())
}
