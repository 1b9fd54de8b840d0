//! A replica that runs ahead of its server, so that a player's input shows at once.

mod arrivals;
mod clock;
mod devices;
mod events;
mod inputs;
mod joining;
mod show;
mod smoothing;

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use cuework_config::command::CommandFields;
use cuework_config::limits::MAX_PREDICTED_SECONDS;
use cuework_server::client::Instant;

use super::replica::{Arrival, MAX_MESSAGES};
use super::{Identity, Message, Replica};
use crate::frame::FrameReader;
use crate::{Command, Error, NodeId, Simulation, Tick};
use clock::Clock;
use devices::Devices;
use events::Ledger;
use inputs::Inputs;
use smoothing::Smoother;

pub use events::Certainty;
#[cfg(target_family = "wasm")]
pub use joining::Joining;
pub use show::Figures;

/// Plays a served world with no wait for the network.
///
/// It runs ahead of the server by the round trip, with its own input, and takes it that the others go on holding what they
/// held. When the server's step is otherwise, it goes back to that and takes the steps since again.
///
/// ```no_run
/// use cuework::command::Key;
/// use cuework::net::{Options, Predictor};
///
/// let mut game = Predictor::connect("127.0.0.1:7750/hall", &Options::new().token("ann"), 0, 1)?;
/// game.submit(Key::new("W", true));
/// loop {
///     let alpha = game.update()?;
///     println!("{} nodes have moved", game.poses(alpha).len());
///     game.events().for_each(|(certainty, event)| println!("{certainty:?}: {event:?}"));
/// }
/// # Ok::<(), cuework::Error>(())
/// ```
pub struct Predictor {
    /// The world as the server has confirmed it.
    replica: Replica,
    ahead: Simulation,
    you: Identity,
    devices: Devices,
    inputs: Inputs,
    /// The commands that each step beyond the confirmed ones was last taken with.
    guesses: BTreeMap<Tick, Vec<Command>>,
    /// Whether `ahead` rests on a guess that was wrong.
    is_wrong: bool,
    /// Whether a snapshot has come since `ahead` last went back.
    has_snapshot: bool,
    clock: Clock,
    /// Ticks with their fraction. A step is taken as this reaches its number.
    position: f64,
    /// The time from which the clock counts.
    began: Instant,
    /// When `position` was last moved on.
    updated: Instant,
    /// When the last ping was sent.
    pinged: Instant,
    /// When each unanswered ping was sent, by its number.
    pings: BTreeMap<u64, Instant>,
    /// The numbers of the messages whose answers are for the host.
    requests: BTreeSet<u64>,
    messages: Vec<Message>,
    ledger: Ledger,
    smoother: Smoother,
    frames: FrameReader,
    figures: Figures,
}

impl Predictor {
    /// One whose clock is not set yet, for a replica that has its world.
    fn new(mut replica: Replica, threads: usize) -> Self {
        let greeting = Vec::from_iter(replica.messages());
        let mut predictor = Self {
            ahead: Simulation::new(&replica.simulation().scene(), threads),
            inputs: Inputs::new(replica.link().random()),
            replica,
            you: Identity::default(),
            devices: Devices::default(),
            guesses: BTreeMap::new(),
            is_wrong: false,
            has_snapshot: false,
            clock: Clock::default(),
            position: 0.0,
            began: Instant::now(),
            updated: Instant::now(),
            pinged: Instant::now(),
            pings: BTreeMap::new(),
            requests: BTreeSet::new(),
            messages: Vec::new(),
            ledger: Ledger::default(),
            smoother: Smoother::default(),
            frames: FrameReader::new(),
            figures: Figures::default(),
        };
        greeting.into_iter().for_each(|message| predictor.hear(message));
        predictor.take(Arrival::Snapshot);
        predictor
    }

    /// Gives a command to the next step, here and on the server. If the server refuses it, a [`Message::Error`] says why.
    ///
    /// A key that the game cannot notice is dropped. Reads and commands that name files go as a [`Predictor::request`].
    pub fn submit(&mut self, command: impl Into<Command>) {
        let mut command = command.into();
        if command.is_read() || matches!(command, Command::ReloadScene(_) | Command::PlaySound(_)) {
            self.request(command);
        } else {
            if cuework_server::player_of(&mut command).is_some() {
                self.you.sign(&mut command, self.ahead.engine());
            }
            self.devices.give(command, self.ahead.engine());
        }
    }

    /// Sends a command or a read as [`Client::submit`](super::Client::submit) does, and does not predict it.
    pub fn request(&mut self, command: impl Into<Command>) -> u64 {
        let number = self.replica.submit(command);
        self.requests.insert(number);
        number
    }

    /// As [`Client::renew_token`](super::Client::renew_token).
    pub fn renew_token(&mut self, token: &str) -> u64 {
        let number = self.replica.renew_token(token);
        self.requests.insert(number);
        number
    }

    /// Takes what the server has sent and the steps that are due, and gives the share of a step that is left over.
    ///
    /// Call it once in each frame, after that frame's [`Predictor::submit`]s. It fails once the world is gone or the token is
    /// refused.
    pub fn update(&mut self) -> Result<f32, Error> {
        for _ in 0..MAX_MESSAGES {
            let Some(arrival) = self.replica.receive(Duration::ZERO)? else { break };
            self.take(arrival);
        }
        let goal = self.advance_clock();
        // Input goes out before the rollback, which may take a while.
        if self.clock.is_paused() {
            // A mouse would fill the step that the server is holding.
            if !self.devices.has_only_motion() {
                self.commit_input(goal);
            }
        } else if goal > self.ahead.tick() {
            self.commit_input(goal - 1);
        }
        if self.replica.is_synced() {
            self.inputs.send(self.replica.link());
            self.ping();
        }
        if self.is_wrong || goal < self.ahead.tick() {
            self.roll_back(goal.min(self.ahead.tick()))?;
        }
        while self.ahead.tick() < goal {
            self.step(true)?;
            let seconds = self.ahead.engine().scene().rate.step_seconds();
            self.smoother.step(self.ahead.poses(1.0), seconds);
        }
        if self.clock.is_paused() {
            self.smoother.settle();
        }
        Ok((self.position + 1.0 - goal as f64).clamp(0.0, 1.0) as f32)
    }

    fn confirmed_tick(&self) -> Tick {
        self.replica.simulation().tick()
    }

    /// Gives the number of steps that should have been taken by now.
    fn advance_clock(&mut self) -> Tick {
        let (now, confirmed) = (Instant::now(), self.confirmed_tick());
        let passed = now - std::mem::replace(&mut self.updated, now);
        if self.clock.is_paused() {
            self.position = confirmed as f64 - f64::from(f32::EPSILON);
            return confirmed;
        }
        let position = self.clock.advance(self.position, passed.as_secs_f64(), (now - self.began).as_secs_f64());
        let most = confirmed + MAX_PREDICTED_SECONDS * u64::from(self.replica.simulation().engine().scene().rate.0);
        // At the limit it stands at the end of its last step.
        self.position = position.clamp(confirmed as f64 - 1.0, most as f64);
        ((self.position + 1.0) as Tick).clamp(confirmed, most)
    }

    /// Makes what the host has given the input of the step `tick`.
    fn commit_input(&mut self, tick: Tick) {
        let sign = |mut command: Command| {
            command.make_finite();
            let is_taken = self.you.sign(&mut command, self.ahead.engine());
            (command, is_taken)
        };
        self.inputs.add(tick, &Vec::from_iter(self.devices.unsent.drain(..).map(sign)));
    }

    /// Takes a step ahead with the input that is expected in it. Only one that `is_new` is heard.
    fn step(&mut self, is_new: bool) -> Result<(), Error> {
        let (tick, player) = (self.ahead.tick(), self.player());
        let commands = self.inputs.expected(tick, self.confirmed_tick());
        self.ahead.set_listener(player);
        self.ledger.predict(tick, self.ahead.predict(&commands, is_new)?);
        self.guesses.insert(tick, commands);
        Ok(())
    }

    /// Goes back to the last confirmed step, and on again as far as `present`.
    fn roll_back(&mut self, present: Tick) -> Result<(), Error> {
        match std::mem::take(&mut self.has_snapshot) {
            true => self.ahead.begin_from(self.replica.simulation())?,
            false => self.ahead.go_back_to(self.replica.simulation()),
        }
        self.is_wrong = false;
        self.figures.rollbacks += 1;
        while self.ahead.tick() < present {
            self.step(false)?;
            self.figures.retaken_steps += 1;
        }
        self.guesses.split_off(&self.ahead.tick());
        self.ledger.retract_from(self.ahead.tick());
        let (own, mut is_corrected) = (self.own_root(), false);
        self.smoother.correct(self.ahead.poses(1.0), |id| is_corrected |= Some(id) == own);
        self.figures.corrections += u64::from(is_corrected);
        Ok(())
    }

    fn own_root(&self) -> Option<NodeId> {
        Some(self.ahead.engine().object_of(self.player()?)?.id.root().id())
    }

    /// The player that it plays as, if that is known.
    pub fn player(&self) -> Option<u8> {
        self.you.player.or_else(|| self.ahead.engine().player_of(self.you.object.as_ref()?))
    }
}

impl Drop for Predictor {
    /// The last commands may let go of keys.
    fn drop(&mut self) {
        self.commit_input(self.ahead.tick());
        self.inputs.send(self.replica.link());
    }
}

impl std::fmt::Debug for Predictor {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Predictor")
            .field("tick", &self.ahead.tick())
            .field("figures", &self.figures())
            .finish_non_exhaustive()
    }
}
