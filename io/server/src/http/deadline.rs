//! Gives a request's headers less time than a connection may stand idle. hyper has one clock for both.

use std::io;
use std::pin::Pin;
use std::task::{Context, Poll};
use std::time::Duration;

use tokio::io::{AsyncRead, ReadBuf};
use tokio::sync::watch;

/// What a connection is doing.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Phase {
    /// Headers are due: it is new, or has sent their first byte.
    Headers,
    /// A request is being answered, or it has become a stream.
    Busy,
    Idle,
}

/// A reader whose first byte after an idle time makes headers due.
pub(super) struct Watched<R>(pub R, pub watch::Sender<Phase>);

impl<R: AsyncRead + Unpin> AsyncRead for Watched<R> {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        let before = buffer.filled().len();
        let polled = Pin::new(&mut self.0).poll_read(context, buffer);
        if buffer.filled().len() > before && *self.1.borrow() == Phase::Idle {
            self.1.send_replace(Phase::Headers);
        }
        polled
    }
}

/// Waits until headers have been due for `patience`.
pub(super) async fn missed(mut phase: watch::Receiver<Phase>, patience: Duration) {
    while phase.wait_for(|phase| *phase == Phase::Headers).await.is_ok() {
        if tokio::time::timeout(patience, phase.changed()).await.is_err() {
            return;
        }
    }
    std::future::pending().await
}
