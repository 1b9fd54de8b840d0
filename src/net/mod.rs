//! Clients of `cuework serve`: a [`Client`] that runs nothing, and a [`Replica`] that runs the server's world beside it.
//!
//! Each has a thread for its socket, and connects again by itself. An address is `HOST:PORT/WORLD`, or the world's URL.

mod replica;

use std::time::Duration;

use cuework_actors::workers::ProcessBound;
use cuework_server::{ConnectError, Link};

use crate::{Command, Error};

pub use cuework_server::wire::{Ack, Message, Mode, NodePose, Reading, Refusal, Subscription};
pub use replica::Replica;

/// A stream of one served world.
///
/// ```no_run
/// use std::time::Duration;
/// use cuework::command::Execute;
/// use cuework::net::{Client, Message, Mode, Subscription};
///
/// let mut client = Client::connect("127.0.0.1:7750/hall", None, Subscription::new(Mode::Thin))?;
/// client.submit(Execute::new("door"));
/// while let Some(message) = client.receive(Duration::from_secs(1))? {
///     if let Message::Poses { tick, poses, .. } = message {
///         println!("{} nodes have moved by tick {tick}", poses.len());
///     }
/// }
/// # Ok::<(), cuework::Error>(())
/// ```
#[derive(Debug)]
pub struct Client(ProcessBound<Link>);

impl Client {
    /// Connects, or fails within ten seconds.
    pub fn connect(address: &str, token: Option<&str>, subscription: Subscription) -> Result<Self, Error> {
        Self::open(address, token, subscription).map_err(|error| Error::Network(error.to_string()))
    }

    pub(crate) fn open(address: &str, token: Option<&str>, subscription: Subscription) -> Result<Self, ConnectError> {
        Link::open(address, token, subscription).map(ProcessBound::new).map(Self)
    }

    /// Sends a command or a read, and gives the `number` of the [`Message::Ack`] or [`Message::Error`] that will answer it.
    ///
    /// It is never sent twice. With no connection, it is refused.
    pub fn submit(&mut self, command: impl Into<Command>) -> u64 {
        self.0.submit(command.into())
    }

    /// Changes what it is sent. The stream begins again, with a [`Message::Welcome`].
    pub fn subscribe(&mut self, subscription: Subscription) {
        self.0.subscribe(subscription);
    }

    /// The next message, if one comes within `wait`. It fails once the world is gone or the token is refused.
    pub fn receive(&mut self, wait: Duration) -> Result<Option<Message>, Error> {
        if self.0.is_inherited() {
            let why = "this connection belongs to the process that this one was forked from; connect again here";
            return Err(Error::Network(why.to_owned()));
        }
        self.0.receive(wait).map_err(Error::Network)
    }
}
