//! A connection that the host keeps, for a target with no sockets. Nothing here waits.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use super::Instant;
use super::codec::{Codec, Order, Packet};
use crate::wire::{FileHashes, Message};

/// What has happened to a connection.
#[derive(Debug)]
pub enum Delivery {
    /// It has been made, or made again.
    Opened,
    /// The server has sent this.
    Packet(Packet),
    /// It has been lost for this reason, and the host is trying again.
    Closed(String),
    /// The host has given up, for this reason.
    Ended(String),
}

/// A WebSocket to a world's `stream?mode=replica&encoding=binary&player=N`, and the way to its `files`.
pub trait Transport: Send + Sync {
    /// Sends a message on the connection that [`Delivery::Opened`] last told of, or drops it if that has closed.
    fn send(&mut self, packet: Packet);

    /// The next thing that has happened, and how long ago.
    fn receive(&mut self) -> Option<(Delivery, Duration)>;

    /// Has the files with these hashes fetched, and says whether each has come or failed.
    fn has_fetched(&mut self, hashes: &[&str]) -> bool;

    /// One of those files, or why it has failed.
    fn file(&self, hash: &str) -> Result<Vec<u8>, String>;

    /// A random number, which tells this client from all others.
    fn random(&self) -> u64;
}

pub(super) struct Line {
    transport: Box<dyn Transport>,
    /// Present while there is a connection.
    codec: Option<Codec>,
    inbox: VecDeque<(Message, Instant)>,
    /// Why there will be no more.
    end: Option<String>,
}

impl Line {
    pub fn new(transport: Box<dyn Transport>) -> Self {
        Self { transport, codec: None, inbox: VecDeque::new(), end: None }
    }

    pub fn send(&mut self, number: u64, order: Order) {
        match &mut self.codec {
            Some(codec) => self.transport.send(codec.write(number, &order)),
            None => self.inbox.extend(order.turn_away(number).map(|refusal| (refusal, Instant::now()))),
        }
    }

    fn take(&mut self, delivery: Delivery, heard: Instant) {
        match (delivery, &mut self.codec) {
            (Delivery::Opened, codec) => *codec = Some(Codec::new(true)),
            (Delivery::Packet(_), None) => {}
            (Delivery::Packet(packet), Some(codec)) => {
                let messages = codec.read(match &packet {
                    Packet::Text(text) => Packet::Text(text),
                    Packet::Binary(bytes) => Packet::Binary(bytes),
                });
                match messages {
                    Ok(messages) => self.inbox.extend(messages.into_iter().map(|message| (message, heard))),
                    Err(why) => self.end = Some(why),
                }
            }
            (Delivery::Closed(reason), codec) => {
                *codec = None;
                self.inbox.push_back((Message::Disconnected { reason }, heard));
            }
            (Delivery::Ended(why), _) => self.end = Some(why),
        }
    }

    /// A snapshot, and all that follows it, is held back until its files have come.
    pub fn receive(&mut self, _: Duration) -> Result<Option<(Message, Instant)>, String> {
        while self.inbox.is_empty() {
            self.end.clone().map_or(Ok(()), Err)?;
            let Some((delivery, age)) = self.transport.receive() else { break };
            self.take(delivery, Instant::ago(age));
        }
        if let Some((Message::Snapshot { scene, sounds, .. }, _)) = self.inbox.front() {
            let files = scene.iter().flat_map(|scene| &scene.files).chain(sounds);
            if !self.transport.has_fetched(&Vec::from_iter(files.map(|(_, hash)| hash.as_str()))) {
                return Ok(None);
            }
        }
        Ok(self.inbox.pop_front())
    }

    pub fn fetch(&self, files: &FileHashes) -> Result<BTreeMap<String, Arc<[u8]>>, String> {
        let one = |(path, hash): (&String, &String)| match self.transport.file(hash) {
            Ok(bytes) => Ok((path.clone(), bytes.into())),
            Err(why) => Err(format!("cannot fetch {path}: {why}")),
        };
        files.iter().map(one).collect()
    }

    pub fn random(&self) -> u64 {
        self.transport.random()
    }
}

impl std::fmt::Debug for Line {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Line").field("is_open", &self.codec.is_some()).finish_non_exhaustive()
    }
}
