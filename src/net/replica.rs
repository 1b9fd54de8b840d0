//! A simulation that follows a server's.

use std::collections::BTreeMap;
use std::io;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use cuework_io::sound::Library;
use cuework_server::client::{Instant, Link};
use cuework_server::wire::{FileHashes, SceneFiles};
use cuework_systems::SIMULATION_VERSION;

use super::{Client, Message, Subscription};
use crate::{Command, Error, Scene, Simulation};

/// For the first snapshot.
pub(super) const JOIN_TIME: Duration = Duration::from_secs(120);
/// Before it asks again for a snapshot. Asking at once would use up the allowance that it is waiting for.
const RETRY: Duration = Duration::from_millis(250);
/// One call takes no more, so that a replica that is flooded still draws.
pub(super) const MAX_MESSAGES: usize = 1_024;

/// What a message from the server has come to.
pub(super) enum Arrival {
    /// A step has been taken, with these commands.
    Step(Vec<Command>),
    /// A snapshot has been loaded.
    Snapshot,
    /// It is not the replica's own business.
    Message(Message),
    Nothing,
}

/// Runs a served world from a snapshot and each step's commands, and checks every step against the server's hash.
///
/// After a gap, a lost connection or another hash, it fetches a new snapshot by itself.
///
/// ```no_run
/// use std::time::Duration;
/// use cuework::{command::Key, net::Replica};
///
/// let mut replica = Replica::connect("127.0.0.1:7750/hall", None, 1)?;
/// replica.submit(Key::new("W", true));
/// while replica.step(Duration::from_secs(1))? {
///     println!("{} nodes have moved", replica.simulation_mut().poses(1.0).len());
/// }
/// # Ok::<(), cuework::Error>(())
/// ```
#[derive(Debug)]
pub struct Replica {
    client: Client,
    subscription: Subscription,
    simulation: Simulation,
    /// The files that the simulation's scene was compiled from.
    files: Option<SceneFiles>,
    /// The files of a scene that the server has named, until they have been fetched.
    wanted: Option<SceneFiles>,
    /// What the scene's reader has.
    sounds: Arc<Mutex<BTreeMap<String, Arc<[u8]>>>>,
    messages: Vec<Message>,
    /// When the last message came.
    heard: Instant,
    is_synced: bool,
    snapshots: u64,
    mismatches: u64,
    /// When a request for a snapshot was refused as too soon, or its files could not be fetched.
    put_off: Option<Instant>,
}

impl Replica {
    /// Connects, and waits for the first snapshot. `threads` is as for [`Simulation::new`].
    #[cfg(not(target_family = "wasm"))]
    pub fn connect(address: &str, token: Option<&str>, threads: usize) -> Result<Self, Error> {
        Self::connect_with(address, &super::with_token(token), threads)
    }

    /// [`Replica::connect`], with a choice of certificates and of where files are cached.
    #[cfg(not(target_family = "wasm"))]
    pub fn connect_with(address: &str, options: &super::Options, threads: usize) -> Result<Self, Error> {
        let subscription = Subscription::new(super::Mode::Replica);
        let client = Client::connect_with(address, &options.clone().binary(), subscription.clone())?;
        let mut replica = Self::new(client, subscription, threads)?;
        while !replica.join(address, JOIN_TIME)? {}
        Ok(replica)
    }

    /// One with no world yet, for a client that has connected with this subscription.
    pub(super) fn new(client: Client, subscription: Subscription, threads: usize) -> Result<Self, Error> {
        Ok(Self {
            client,
            subscription,
            simulation: Simulation::new(&Scene::from_text("")?, threads),
            files: None,
            wanted: None,
            sounds: Arc::default(),
            messages: Vec::new(),
            heard: Instant::now(),
            is_synced: false,
            snapshots: 0,
            mismatches: 0,
            put_off: None,
        })
    }

    /// Waits up to `wait` for each message until the first snapshot, and says whether that has come.
    pub(super) fn join(&mut self, address: &str, wait: Duration) -> Result<bool, Error> {
        while self.snapshots == 0 {
            let why = match self.receive(wait)? {
                // A host that fetches the files itself may take any time over them.
                None if wait.is_zero() || self.heard.elapsed() < JOIN_TIME => return Ok(false),
                None => "the server sent no snapshot".to_owned(),
                Some(Arrival::Message(Message::Error { refusal, .. })) => refusal.message,
                Some(Arrival::Message(Message::Disconnected { reason, .. })) => {
                    format!("the connection was lost: {reason}")
                }
                Some(Arrival::Message(message)) => {
                    self.messages.push(message);
                    continue;
                }
                Some(_) => continue,
            };
            return Err(Error::Network(format!("cannot join {address}: {why}")));
        }
        Ok(true)
    }

    /// The world as of the last step.
    pub fn simulation(&self) -> &Simulation {
        &self.simulation
    }

    /// The world as of the last step, for taking its events, poses and sound.
    ///
    /// Give commands to [`Replica::submit`]. Anything that changes it here is undone by the next snapshot.
    pub fn simulation_mut(&mut self) -> &mut Simulation {
        &mut self.simulation
    }

    /// Sends a command to the server, as [`Client::submit`] does. It runs here when its step comes back.
    pub fn submit(&mut self, command: impl Into<Command>) -> u64 {
        self.client.submit(command)
    }

    /// Takes the server's next step if it comes within `wait`, and says whether it did.
    ///
    /// In each frame, call it with no wait until it gives false.
    pub fn step(&mut self, wait: Duration) -> Result<bool, Error> {
        let began = Instant::now();
        for _ in 0..MAX_MESSAGES {
            match self.receive(wait.saturating_sub(began.elapsed()))? {
                None => break,
                Some(Arrival::Step(_)) => return Ok(true),
                Some(Arrival::Message(message)) => self.messages.push(message),
                Some(Arrival::Snapshot | Arrival::Nothing) => {}
            }
        }
        Ok(false)
    }

    /// As [`Client::renew_token`].
    pub fn renew_token(&mut self, token: &str) -> u64 {
        self.client.renew_token(token)
    }

    /// Takes the answers to its commands, and its welcomes and lost connections. They pile up until they are taken.
    pub fn messages(&mut self) -> impl ExactSizeIterator<Item = Message> {
        self.messages.drain(..)
    }

    /// Whether it has the server's state, as far as it has heard. It has not while it waits for a snapshot.
    pub fn is_synced(&self) -> bool {
        self.is_synced
    }

    /// How many snapshots it has loaded since the first. No events are given for the steps that one passes over.
    pub fn resyncs(&self) -> u64 {
        self.snapshots - 1
    }

    /// How many of the server's steps have ended on another hash here.
    pub(super) fn mismatches(&self) -> u64 {
        self.mismatches
    }

    /// When the last message came.
    pub(super) fn heard_at(&self) -> Instant {
        self.heard
    }

    pub(super) fn link(&mut self) -> &mut Link {
        &mut self.client.0
    }

    /// Acts on the next message, if one comes within `wait`.
    pub(super) fn receive(&mut self, wait: Duration) -> Result<Option<Arrival>, Error> {
        if self.put_off.take_if(|since| since.elapsed() >= RETRY).is_some() && !self.is_synced {
            self.ask_for_snapshot();
        }
        let Some((message, heard)) = self.client.receive_timed(wait)? else { return Ok(None) };
        self.heard = heard;
        self.take(message).map(Some)
    }

    fn take(&mut self, message: Message) -> Result<Arrival, Error> {
        match message {
            Message::Step { tick, .. } if self.is_synced && tick != self.simulation.tick() => self.ask_for_snapshot(),
            Message::Step { commands, sounds, unplayable, hash, .. } if self.is_synced => {
                let sounds = sounds.into_iter().map(|(path, file)| (path, file.0));
                self.sounds.lock().unwrap_or_else(PoisonError::into_inner).extend(sounds);
                self.simulation.scene().1.refuse(unplayable);
                commands.iter().for_each(|command| self.simulation.submit(command.clone()));
                self.simulation.step()?;
                if hash != format!("{:016x}", self.simulation.hash()) {
                    self.mismatches += 1;
                    self.ask_for_snapshot();
                }
                return Ok(Arrival::Step(commands));
            }
            Message::Step { .. } => {}
            Message::Snapshot { scene, sounds, save, .. } => {
                if scene.is_some() {
                    self.wanted = scene.filter(|scene| Some(scene) != self.files.as_ref());
                }
                return self.load(&sounds, &save.0);
            }
            Message::Welcome { simulation_version, .. } if simulation_version != SIMULATION_VERSION => {
                let versions = format!(
                    "the server has simulation version {simulation_version}, and this has {SIMULATION_VERSION}"
                );
                return Err(Error::Network(format!("{versions}; use the same release, or a thin client")));
            }
            other => {
                match &other {
                    Message::Welcome { .. } | Message::Disconnected { .. } => self.is_synced = false,
                    // It may be the request for a snapshot that was too soon.
                    Message::Error { refusal, .. } if !self.is_synced && refusal.status == 429 => {
                        self.put_off.get_or_insert_with(Instant::now);
                    }
                    _ => {}
                }
                return Ok(Arrival::Message(other));
            }
        }
        Ok(Arrival::Nothing)
    }

    fn ask_for_snapshot(&mut self) {
        self.is_synced = false;
        self.client.subscribe(self.subscription.clone());
    }

    fn load(&mut self, sounds: &FileHashes, save: &[u8]) -> Result<Arrival, Error> {
        let files = self.wanted.as_ref().map(|scene| self.client.fetch(&scene.files)).transpose();
        let (files, sounds) = match files.and_then(|files| Ok((files, self.client.fetch(sounds)?))) {
            Ok(fetched) => fetched,
            Err(error) if self.snapshots == 0 => return Err(error),
            // The world may have been reloaded again, or have moved.
            Err(error) => {
                self.put_off = Some(Instant::now());
                return Ok(Arrival::Message(Message::disconnected(error.to_string())));
            }
        };
        let Scene(known, _) = self.simulation.scene();
        let level = self.wanted.as_ref().zip(files).map_or(Ok(known), |(scene, files)| scene.compile(files))?;
        self.files = self.wanted.take().or(self.files.take());
        *self.sounds.lock().unwrap_or_else(PoisonError::into_inner) = sounds;
        let sounds = self.sounds.clone();
        let read = move |path: &str| {
            let sound = sounds.lock().unwrap_or_else(PoisonError::into_inner).get(path).map(|file| file.to_vec());
            sound.ok_or_else(|| io::Error::other("the server could not use it"))
        };
        self.simulation.follow(Scene(level, Arc::new(Library::new(read))), save, self.snapshots == 0)?;
        (self.is_synced, self.snapshots) = (true, self.snapshots + 1);
        Ok(Arrival::Snapshot)
    }
}
