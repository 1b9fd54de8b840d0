//! A simulation that follows a server's.

#![allow(clippy::disallowed_types, reason = "the clock only bounds a wait")]

use std::io;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use cuework_io::sound::Library;
use cuework_server::wire::{SceneFiles, Sounds};
use cuework_systems::SIMULATION_VERSION;

use super::{Client, Message, Mode, Subscription};
use crate::{Command, Error, Scene, Simulation};

/// For the first snapshot, which holds the whole scene.
const JOIN_TIME: Duration = Duration::from_secs(120);
/// Before it asks again for a snapshot. Asking at once would use up the allowance that it is waiting for.
const RETRY: Duration = Duration::from_millis(250);
/// One call takes no more, so that a replica that is flooded still draws.
const MAX_MESSAGES: usize = 1_024;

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
    simulation: Simulation,
    /// What the scene's reader has.
    sounds: Arc<Mutex<Sounds>>,
    messages: Vec<Message>,
    is_synced: bool,
    snapshots: u64,
    /// When a request for a snapshot was refused as too soon.
    put_off: Option<Instant>,
}

impl Replica {
    /// Connects, and waits for the first snapshot. `threads` is as for [`Simulation::new`].
    pub fn connect(address: &str, token: Option<&str>, threads: usize) -> Result<Self, Error> {
        Self::join(Client::connect(address, token, Subscription::new(Mode::Replica))?, address, threads)
    }

    /// Waits for the first snapshot of a client that has connected to `address` as a replica.
    pub(crate) fn join(client: Client, address: &str, threads: usize) -> Result<Self, Error> {
        let simulation = Simulation::new(&Scene::from_text("")?, threads);
        let mut replica = Self {
            client,
            simulation,
            sounds: Arc::default(),
            messages: Vec::new(),
            is_synced: false,
            snapshots: 0,
            put_off: None,
        };
        while replica.snapshots == 0 {
            let why = match replica.client.receive(JOIN_TIME)? {
                None => "the server sent no snapshot".to_owned(),
                Some(Message::Error { refusal, .. }) => refusal.message,
                Some(Message::Disconnected { reason, .. }) => format!("the connection was lost: {reason}"),
                Some(message) => {
                    replica.take(message)?;
                    continue;
                }
            };
            return Err(Error::Network(format!("cannot join {address}: {why}")));
        }
        Ok(replica)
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
        if self.put_off.take_if(|since| since.elapsed() >= RETRY).is_some() && !self.is_synced {
            self.ask_for_snapshot();
        }
        for _ in 0..MAX_MESSAGES {
            let Some(message) = self.client.receive(wait.saturating_sub(began.elapsed()))? else { break };
            if self.take(message)? {
                return Ok(true);
            }
        }
        Ok(false)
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

    /// Says whether it took a step.
    fn take(&mut self, message: Message) -> Result<bool, Error> {
        let sound_cache = || self.sounds.lock().unwrap_or_else(PoisonError::into_inner);
        match message {
            Message::Step { tick, commands, sounds, unplayable, hash, .. } if self.is_synced => {
                sound_cache().extend(sounds);
                self.simulation.scene().1.refuse(unplayable);
                let is_next = tick == self.simulation.tick();
                if is_next {
                    commands.into_iter().for_each(|command| self.simulation.submit(command));
                    self.simulation.step()?;
                }
                if !is_next || hash != format!("{:016x}", self.simulation.hash()) {
                    self.ask_for_snapshot();
                }
                return Ok(is_next);
            }
            Message::Step { .. } => {}
            Message::Snapshot { scene, sounds, save, .. } => {
                *sound_cache() = sounds;
                self.load(scene, &save.0)?;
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
                self.messages.push(other);
            }
        }
        Ok(false)
    }

    fn ask_for_snapshot(&mut self) {
        self.is_synced = false;
        self.client.subscribe(Subscription::new(Mode::Replica));
    }

    fn load(&mut self, files: Option<SceneFiles>, save: &[u8]) -> Result<(), Error> {
        let Scene(known, _) = self.simulation.scene();
        let level = match files {
            Some(files) => files.compile(Some(&known).filter(|_| self.snapshots > 0))?,
            None => known,
        };
        let sounds = self.sounds.clone();
        let read = move |path: &str| {
            let sound = sounds.lock().unwrap_or_else(PoisonError::into_inner).get(path).map(|file| file.0.to_vec());
            sound.ok_or_else(|| io::Error::other("the server could not use it"))
        };
        self.simulation.follow(Scene(level, Arc::new(Library::new(read))), save, self.snapshots == 0)?;
        (self.is_synced, self.snapshots) = (true, self.snapshots + 1);
        Ok(())
    }
}
