//! A client's end of a stream, which connects again by itself.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use cuework_config::command::CommandFields;
use cuework_systems::protocol::Command;

use super::Instant;
use super::codec::Order;
#[cfg(target_family = "wasm")]
use super::hosted::Line;
#[cfg(not(target_family = "wasm"))]
use super::socket::Line;
use crate::wire::{FileHashes, InputHeader, Message, Subscription};

/// A stream that connects again by itself.
#[derive(Debug)]
pub struct Link {
    line: Line,
    numbered: u64,
}

impl Link {
    /// Connects to the world at `address`. This first attempt is not repeated.
    #[cfg(not(target_family = "wasm"))]
    pub fn open(
        address: &str,
        options: &super::Options,
        subscription: Subscription,
    ) -> Result<Self, super::ConnectError> {
        Line::open(address, options, subscription).map(|line| Self { line, numbered: 0 })
    }

    /// A binary stream over a connection that the host keeps.
    #[cfg(target_family = "wasm")]
    pub fn over(transport: Box<dyn super::Transport>) -> Self {
        Self { line: Line::new(transport), numbered: 0 }
    }

    fn order(&mut self, order: Order) -> u64 {
        self.numbered += 1;
        self.line.send(self.numbered, order);
        self.numbered
    }

    /// Sends a command, and gives the number that its answer will have.
    pub fn submit(&mut self, mut command: Command) -> u64 {
        command.make_finite();
        self.order(Order::Command(Box::new(command)))
    }

    /// Sends commands for a future tick, and gives the number that their answer will have.
    pub fn send_input(&mut self, header: InputHeader, commands: Vec<Command>) -> u64 {
        self.order(Order::Input(header, commands))
    }

    /// Asks for the world's clock, and gives the number that the answer will have.
    pub fn ping(&mut self) -> u64 {
        self.order(Order::Ping)
    }

    /// Goes on with another token, and gives the number that the answer will have.
    pub fn renew_token(&mut self, token: &str) -> u64 {
        self.order(Order::Token(token.to_owned()))
    }

    /// Has the stream begin again.
    pub fn subscribe(&mut self, subscription: Subscription) {
        self.order(Order::Subscribe(subscription));
    }

    /// The next message with when it came, if one comes within `wait`. It fails once the server will not have the client back.
    pub fn receive(&mut self, wait: Duration) -> Result<Option<(Message, Instant)>, String> {
        self.line.receive(wait)
    }

    /// The contents of each of the world's files, by its path.
    pub fn fetch(&self, files: &FileHashes) -> Result<BTreeMap<String, Arc<[u8]>>, String> {
        self.line.fetch(files)
    }

    /// A number that no other client has.
    pub fn random(&self) -> u64 {
        self.line.random()
    }
}
