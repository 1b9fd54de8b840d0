//! A private runtime for actors that work beside the host.

use std::io;

use crossbeam::channel::bounded;
use crossbeam::sync::WaitGroup;
use tokio::runtime::{Builder, Runtime};

/// A private tokio runtime. It can be made, used and dropped inside a host's own.
pub struct Background(Option<Runtime>);

impl Background {
    /// Starts `threads` threads called `name`.
    pub fn new(name: &str, threads: usize) -> io::Result<Self> {
        Builder::new_multi_thread().worker_threads(threads).thread_name(name).enable_time().build().map(Some).map(Self)
    }

    /// Runs `future` there and waits for it, without `block_on`, which a host's runtime would forbid.
    pub fn run<T: Send + 'static>(&self, future: impl Future<Output = T> + Send + 'static) -> io::Result<T> {
        // Not on a channel either: that makes Rust keep a handle of a C host's main thread, which valgrind reports.
        let ((sender, receiver), ended) = (bounded(1), WaitGroup::new());
        let running = ended.clone();
        let task = async move { drop((sender.send(future.await), running)) };
        self.0.as_ref().expect("only dropping takes the runtime").spawn(task);
        ended.wait();
        receiver.try_recv().map_err(|_| io::Error::other("a background task ended early"))
    }
}

impl Drop for Background {
    fn drop(&mut self) {
        // Dropping a runtime waits for its threads, which tokio refuses to do on a thread of another runtime.
        let runtime = self.0.take();
        if let Ok(helper) = std::thread::Builder::new().spawn(move || drop(runtime)) {
            // A thread that has panicked has said so itself.
            let _ = helper.join();
        }
    }
}
