//! Worlds spread over workers, with NATS JetStream for all that they share. `docs/cluster.md` has the design.
//!
//! Leases only decide when a world moves. That it has one writer is the work of the log's expected sequence.

mod call;
mod cell;
mod connect;
mod directory;
pub(super) mod gateway;
mod line;
mod objects;
mod placement;
mod room;
mod stream;
mod worker;

use std::fmt;
use std::time::Duration;

pub use connect::Nats;
pub use worker::Worker;

/// The version of the format of all that is kept in NATS or sent through it.
const FORMAT_VERSION: u32 = 1;
/// Before something that NATS has not done is tried again.
const PAUSE: Duration = Duration::from_millis(100);

/// NATS has not done something, or has not said so.
#[derive(Clone, Debug)]
struct ClusterError(String);

type Tried<T> = Result<T, ClusterError>;

impl<E: std::error::Error> From<E> for ClusterError {
    fn from(error: E) -> Self {
        let mut text = error.to_string();
        for cause in std::iter::successors(error.source(), |cause| cause.source()).map(ToString::to_string) {
            if !text.contains(&cause) {
                text = format!("{text}: {cause}");
            }
        }
        Self(text)
    }
}

impl fmt::Display for ClusterError {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

impl ClusterError {
    /// Whether it is this error of JetStream's. async-nats's own errors keep only the text of those.
    fn has_code(&self, code: u32) -> bool {
        self.0.contains(&format!("error code {code}"))
    }

    fn is_lack_of_room(&self) -> bool {
        [10_002, 10_005, 10_023, 10_047, 10_054, 10_077, 10_122].iter().any(|&code| self.has_code(code))
            || self.0.contains("max payload")
    }
}

/// A word that no other call gives, in any process.
fn unique() -> String {
    nuid::next().to_string()
}
