//! The kameo actors that run tasks beside the caller of `step`, on a tokio runtime of their own.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use crossbeam::channel::{Receiver, Sender, bounded};
use crossbeam::utils::Backoff;
use cuework_config::Scene;
use kameo::actor::{Actor, ActorRef, Spawn};
use kameo::error::Infallible;
use kameo::message::{Context, Message};
use tracing::{Dispatch, Span};

use super::Background;
use super::task::Job;

/// How long a worker waits for more tasks before it goes back to its mailbox. Mail allocates, so a steady host sends none.
const LINGER: Duration = Duration::from_millis(500);

/// There are tasks to steal. It carries the caller's subscriber and span, so that traces cover the workers too.
struct Call(Dispatch, Span);

/// The queue of calls, the one that tasks are stolen from, and the one that they return by.
#[derive(Clone)]
struct Queues {
    scene: Arc<Scene>,
    calls: Receiver<Call>,
    waiting: Receiver<Job>,
    done: Sender<Job>,
}

impl Queues {
    fn work(&self) {
        while let Ok(mut job) = self.waiting.try_recv() {
            job.run(&self.scene);
            // The receiver may have gone.
            let _ = self.done.send(job);
        }
    }
}

/// Restarts a worker that dies. A task's panic does not kill one: it goes back with the task.
struct Supervisor;

impl Actor for Supervisor {
    type Args = ();
    type Error = Infallible;

    async fn on_start((): (), _: ActorRef<Self>) -> Result<Self, Infallible> {
        Ok(Self)
    }
}

#[derive(Clone)]
struct Worker {
    queues: Queues,
    is_attending: Arc<AtomicBool>,
}

impl Actor for Worker {
    type Args = Self;
    type Error = Infallible;

    async fn on_start(worker: Self, _: ActorRef<Self>) -> Result<Self, Infallible> {
        worker.is_attending.store(false, Ordering::Relaxed);
        Ok(worker)
    }
}

/// Answer calls until none has come for a while. It blocks, but each worker has a thread to itself.
struct Attend;

impl Message<Attend> for Worker {
    type Reply = ();

    async fn handle(&mut self, Attend: Attend, _: &mut Context<Self, ()>) {
        while let Ok(Call(dispatch, phase)) = self.queues.calls.recv_timeout(LINGER) {
            tracing::dispatcher::with_default(&dispatch, || {
                tracing::debug_span!(parent: &phase, "worker").in_scope(|| self.queues.work())
            });
        }
        self.is_attending.store(false, Ordering::Relaxed);
    }
}

pub(crate) struct Workers {
    /// Dropped before the runtime, which waits for the workers to see that.
    calls: Sender<Call>,
    actors: Vec<(ActorRef<Worker>, Arc<AtomicBool>)>,
    _supervisor: ActorRef<Supervisor>,
    queues: Queues,
    waiting: Sender<Job>,
    done: Receiver<Job>,
    /// The most tasks that one step can hand out.
    pub capacity: usize,
    _runtime: Background,
}

impl Workers {
    pub fn start(count: usize, capacity: usize, scene: Arc<Scene>) -> io::Result<Self> {
        let ((waiting, stolen), (returned, done)) = (bounded(capacity), bounded(capacity));
        let (calls, heard) = bounded(count);
        let queues = Queues { scene, calls: heard, waiting: stolen, done: returned };
        let runtime = Background::new("cuework-worker", count)?;
        let arguments = queues.clone();
        let (supervisor, actors) = runtime.run(async move {
            let (supervisor, mut actors) = (Supervisor::spawn(()), Vec::new());
            for _ in 0..count {
                let worker = Worker { queues: arguments.clone(), is_attending: Arc::default() };
                let is_attending = worker.is_attending.clone();
                actors.push((Worker::supervise(&supervisor, worker).spawn().await, is_attending));
            }
            (supervisor, actors)
        })?;
        Ok(Self { calls, actors, _supervisor: supervisor, queues, waiting, done, capacity, _runtime: runtime })
    }

    /// Runs every job, stealing along with the workers, and gives them back in any order.
    pub(super) fn run(&self, jobs: impl Iterator<Item = Job>) -> impl Iterator<Item = Job> {
        let count = jobs.map(|job| drop(self.waiting.send(job))).count();
        for (worker, is_attending) in self.actors.iter().take(count - 1) {
            // A full queue has calls for all, and no worker is ever waited for.
            let _ = self.calls.try_send(Call(tracing::dispatcher::get_default(Dispatch::clone), Span::current()));
            if !is_attending.swap(true, Ordering::Relaxed) && worker.tell(Attend).try_send().is_err() {
                is_attending.store(false, Ordering::Relaxed);
            }
        }
        self.queues.work();
        (0..count).filter_map(|_| {
            // The last task is moments from done, and sleeping would cost more than it takes.
            let backoff = Backoff::new();
            while self.done.is_empty() && !backoff.is_completed() {
                backoff.snooze();
            }
            self.done.recv().ok()
        })
    }
}
