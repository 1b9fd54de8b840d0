//! Clients of `cuework serve`: a [`Client`] that runs nothing, a [`Replica`] that runs the server's world behind it, and a
//! [`Predictor`] that runs it ahead, for a player.
//!
//! Each has a thread for its socket, and connects again by itself. An address is `HOST:PORT/WORLD`, which means TLS unless the
//! host is loopback, or the world's URL. On WebAssembly the host keeps the socket, and `Joining` makes the predictor.

#![allow(clippy::disallowed_types, reason = "the clock only times the network")]

mod predictor;
mod replica;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use cuework_actors::workers::ProcessBound;
use cuework_server::client::{Instant, Link};

use crate::{Command, Error};

#[cfg(not(target_family = "wasm"))]
pub use cuework_server::client::Options;
pub use cuework_server::wire::{
    Ack, ClockReading, Identity, Message, Mode, NodePose, PlayerStatus, Reading, Refusal, Subscription,
};
pub use predictor::{Certainty, Figures, Predictor};
pub use replica::Replica;
#[cfg(target_family = "wasm")]
pub use {
    cuework_server::client::{Delivery, Packet, Transport, set_clock},
    predictor::Joining,
};

#[cfg(not(target_family = "wasm"))]
fn with_token(token: Option<&str>) -> Options {
    token.into_iter().fold(Options::new(), Options::token)
}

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

#[cfg(not(target_family = "wasm"))]
impl Client {
    /// Connects, or fails within ten seconds.
    pub fn connect(address: &str, token: Option<&str>, subscription: Subscription) -> Result<Self, Error> {
        Self::connect_with(address, &with_token(token), subscription)
    }

    /// [`Client::connect`], with a choice of encoding, of certificates and of where files are cached.
    pub fn connect_with(address: &str, options: &Options, subscription: Subscription) -> Result<Self, Error> {
        Self::open(address, options, subscription).map_err(|error| Error::Network(error.to_string()))
    }

    pub(crate) fn open(
        address: &str,
        options: &Options,
        subscription: Subscription,
    ) -> Result<Self, cuework_server::client::ConnectError> {
        Link::open(address, options, subscription).map(ProcessBound::new).map(Self)
    }
}

impl Client {
    /// Goes on with another token for the same rights, as before a signed one expires. It is answered as a command is.
    pub fn renew_token(&mut self, token: &str) -> u64 {
        self.0.renew_token(token)
    }

    /// The contents of the files that a [`Message::Files`] lists, by their paths. It waits for those that are not cached.
    pub fn fetch(&self, files: &BTreeMap<String, String>) -> Result<BTreeMap<String, Arc<[u8]>>, Error> {
        self.0.fetch(files).map_err(Error::Network)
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
        Ok(self.receive_timed(wait)?.map(|(message, _)| message))
    }

    /// [`Client::receive`], with when the message came.
    fn receive_timed(&mut self, wait: Duration) -> Result<Option<(Message, Instant)>, Error> {
        if self.0.is_inherited() {
            let why = "this connection belongs to the process that this one was forked from; connect again here";
            return Err(Error::Network(why.to_owned()));
        }
        self.0.receive(wait).map_err(Error::Network)
    }
}
