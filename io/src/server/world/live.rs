//! A world that runs: its steps, its clock and its scene.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use cuework_actors::protocol::Event;
use cuework_actors::runtime::Failure;
use cuework_config::Command;
use cuework_systems::{Engine, Level, State};

use tokio::sync::oneshot;

use super::audience::Audience;
use super::clock::Clock;
use super::intake::Intake;
use super::keys::Keys;
use super::log_writer::LogWriter;
use super::presence::Presence;
use super::{Reply, WorldConfig};
use crate::dashboard::{Tap, TapChannel};
use crate::log::Entry;
use crate::server::access::Seat;
use crate::server::outbox::{Farewell, Outbox};
use crate::server::refusal::Answer;
use crate::server::scenes::LoadedScene;
use crate::server::store::{Head, Keeper, Meta, Past};
use crate::server::{blocking, lock};
use crate::sound::Library;
use crate::wire::{ClockChange, Sounds, Subscription};

/// How long it takes steps that were asked for, before other worlds and its mail get a turn.
const SLICE: Duration = Duration::from_millis(2);

/// Commands wait for the next step, to share its sync, if that is as near as this.
const COMMIT_WAIT: Duration = Duration::from_millis(50);

pub(super) struct Live {
    pub config: Arc<WorldConfig>,
    pub engine: Engine,
    pub log_writer: LogWriter,
    pub intake: Intake,
    pub keys: Keys,
    /// The commands of the next step. They are in the log.
    pub pending: Vec<Command>,
    clock: Clock,
    audience: Audience,
    presence: Presence,
    library: Arc<Library>,
    /// The files of the sounds on the engine's shelf.
    sounds: Sounds,
    /// The panic that it could not get past.
    stuck: Option<Failure>,
    /// While a dashboard has the world.
    tap: Option<Tap>,
    /// Scratch.
    events: Vec<Event>,
}

impl Live {
    pub fn new(config: Arc<WorldConfig>, keeper: Arc<dyn Keeper>, engine: Engine, pending: Vec<Command>) -> Self {
        let no_file = |_: &str| Err(std::io::Error::other("the world's scene is no longer served"));
        let library =
            config.served.as_ref().map_or_else(|| Arc::new(Library::new(no_file)), |served| served.edition().sounds);
        let status = lock(&config.status).clone();
        let presence = Presence::new(lock(&config.seats).clone(), config.grace);
        lock(&config.entry).clone_from(&engine.scene().bundle.entry);
        Self {
            log_writer: LogWriter::new(config.clone(), keeper),
            audience: Audience::default(),
            presence,
            clock: Clock::new(status.paused, status.speed),
            intake: Intake::default(),
            keys: Keys::default(),
            sounds: BTreeMap::new(),
            stuck: None,
            tap: None,
            events: Vec::new(),
            config,
            engine,
            pending,
            library,
        }
    }

    /// Begins a new world's log.
    pub async fn establish(mut self) -> Result<Self, String> {
        self.report();
        let head = Head { level: self.engine.scene().clone(), state: None, entries: Vec::new() };
        self.write_meta((self.clock.is_paused, self.clock.speed)).await.map_err(|refusal| refusal.message)?;
        self.log_writer.begin(head, 0, &[]).await.map_err(|refusal| refusal.message)?;
        self.clock = Clock::new(self.clock.is_paused, self.clock.speed);
        self.report();
        Ok(self)
    }

    /// Goes on after a recovery, with the sound files that the log had.
    pub async fn resume(&mut self, sounds: Sounds, stuck: Option<Failure>) {
        self.sounds = sounds;
        drop(self.begin_segment().await);
        self.release_input().await;
        self.clock = Clock::new(self.clock.is_paused || stuck.is_some(), self.clock.speed);
        self.stuck = stuck;
        self.report();
    }

    pub fn report(&mut self) {
        let (hash, mut status) = (self.engine.digests().hash(), lock(&self.config.status));
        (status.tick, status.hash) = (self.engine.tick(), format!("{hash:016x}"));
        (status.paused, status.speed) = (self.clock.is_paused, self.clock.speed);
        status.error = self.log_writer.error.clone().or_else(|| self.stuck.as_ref().map(Failure::to_string));
    }

    async fn write_meta(&mut self, (paused, speed): (bool, f64)) -> Answer<()> {
        let (scene, seats) = (lock(&self.config.status).scene.clone(), self.presence.seats());
        lock(&self.config.seats).clone_from(&seats);
        self.log_writer.write_meta(Meta { scene, paused, speed, seats }).await
    }

    /// Reads the sounds that the next step, or with `of_voices` the voices, need and the engine lacks. Gives their files.
    async fn supply_sounds(&mut self, of_voices: bool) -> Sounds {
        let mut files = Sounds::new();
        let commands = if of_voices { &[] } else { &self.pending[..] };
        let missing = self.engine.missing_sounds(commands, of_voices);
        if !missing.is_empty() {
            self.engine.trim_sound_cache(commands);
            self.sounds.retain(|path, _| self.engine.sound_cache().contains_key(path.as_str()));
        }
        for path in missing {
            let (library, wanted) = (self.library.clone(), path.clone());
            let fetched = blocking(move || library.fetch(&wanted)).await;
            self.engine.sound_cache().insert(path.clone(), fetched.clone().map(|(_, sound)| sound));
            self.tap.iter().for_each(|tap| tap.sound(path.clone(), fetched.clone().map(|(_, sound)| sound)));
            let bytes = fetched.map(|(bytes, _)| bytes);
            files.extend(bytes.clone().ok().map(|bytes| (path.to_string(), bytes.into())));
            self.log_writer.note(Entry::Asset(self.engine.tick(), (path, bytes)));
        }
        self.sounds.extend(files.clone());
        files
    }

    async fn begin_segment(&mut self) -> Answer<()> {
        // The shelf keeps only what the new segment has, so that any other sound is logged again when it is next named.
        self.engine.sound_cache().retain(|path, _| self.sounds.contains_key(&**path));
        let sound_cache = std::mem::take(self.engine.sound_cache());
        let playing = self.engine.missing_sounds(&[], true);
        self.engine.sound_cache().extend(sound_cache.into_iter().filter(|(path, _)| playing.contains(path)));
        self.sounds.retain(|path, _| playing.contains(path.as_str()));
        self.supply_sounds(true).await;

        let tick = self.engine.tick();
        let assets =
            self.sounds.iter().map(|(path, file)| Entry::Asset(tick, (path.as_str().into(), Ok(file.0.clone()))));
        let entries = assets.chain([Entry::Keys(tick, self.keys.recent(tick, self.engine.scene().rate.0))]).collect();
        let head = Head { level: self.engine.scene().clone(), state: Some(self.engine.snapshot()), entries };
        self.log_writer.begin(head, tick, &self.pending).await
    }

    /// Writes what has been noted and then `more`, in a new segment if the last has failed.
    pub async fn write(&mut self, more: Vec<Entry>, must_last: bool) -> Answer<()> {
        if self.log_writer.wants_segment() {
            // A full one can take a little more.
            self.begin_segment()
                .await
                .or_else(|refusal| if self.log_writer.is_open() { Ok(()) } else { Err(refusal) })?;
        }
        self.log_writer.append(more, must_last).await
    }

    /// Waits until there is a step to take or a command to log.
    pub fn due(&self) -> impl Future<Output = ()> + use<> {
        let deadline = self.clock.deadline();
        let is_far = deadline.is_none_or(|deadline| deadline > Instant::now() + COMMIT_WAIT);
        let is_urgent = self.clock.goal().is_some() || (is_far && self.intake.has_any());
        let timer = deadline.filter(|&deadline| !is_urgent && deadline > Instant::now()).map(|deadline| {
            let _inside = self.config.host.timers.enter();
            tokio::time::sleep_until(deadline.into())
        });
        async move {
            match timer {
                Some(timer) => timer.await,
                None if is_urgent || deadline.is_some() => {}
                None => std::future::pending().await,
            }
        }
    }

    /// Logs the commands that have come, and takes the steps that are due.
    pub async fn beat(&mut self) -> Result<(), Failure> {
        self.commit().await;
        self.release_input().await;
        if let Some(goal) = self.clock.goal() {
            let began = Instant::now();
            while self.clock.goal() == Some(goal) && self.engine.tick() < goal && began.elapsed() < SLICE {
                self.step().await?;
            }
            if self.engine.tick() == goal {
                // The steps have been taken even if they cannot be logged, which the status then says.
                drop(self.write(Vec::new(), true).await);
                self.report();
                self.clock.release(goal, &Ok(()));
            }
        } else if self.clock.deadline().is_some_and(|next| next <= Instant::now()) {
            let (late, skipped) = self.clock.strike(self.engine.scene().rate.0);
            self.config.host.metrics.tick_lateness_seconds.observe(late.as_secs_f64());
            self.config.host.metrics.skipped_ticks.inc_by(skipped);
            self.step().await?;
        }
        self.report();
        if self.clock.goal().is_some() || self.clock.deadline().is_some_and(|next| next <= Instant::now()) {
            tokio::task::yield_now().await;
        }
        Ok(())
    }

    /// Logs the lines of the scene's script for this tick, as if a client had sent them.
    async fn cue(&mut self) {
        let (tick, script) = (self.engine.tick(), self.config.served.as_ref().map_or(&[][..], |served| &served.script));
        let due = script[script.partition_point(|line| line.tick < tick)..].iter().take_while(|line| line.tick == tick);
        let commands: Vec<_> = due.map(|line| line.command.clone()).filter(|command| !command.is_read()).collect();
        if !commands.is_empty() && self.write(vec![Entry::Commands(tick, commands.clone())], false).await.is_ok() {
            self.pending.extend(commands);
        }
    }

    async fn step(&mut self) -> Result<(), Failure> {
        self.cue().await;
        let sounds = self.supply_sounds(false).await;
        let (began, tick, commands) = (Instant::now(), self.engine.tick(), std::mem::take(&mut self.pending));
        let span = tracing::info_span!("world", name = %self.config.name);
        let mut step = || self.engine.step(&commands, &mut self.events);
        self.tap.take_if(|tap| tap.is_abandoned());
        let outcome = span.in_scope(|| match &mut self.tap {
            Some(tap) => tap.watch(step),
            None => step(),
        });
        self.log_writer.note_step(tick, &outcome, &mut self.engine);
        if let Err(failure) = outcome {
            tracing::error!(world = %self.config.name, %failure, "the world panicked, and is restarted");
            drop(self.log_writer.append(Vec::new(), true).await);
            return Err(failure);
        }
        self.stuck = None;
        let is_at_break = self.tap.as_mut().is_some_and(|tap| tap.stepped(&commands, &self.events, &self.engine));
        self.audience.stepped(&mut self.engine, commands, sounds, &self.events);
        self.events.clear();
        self.config.host.metrics.steps.inc();
        self.config.host.metrics.step_seconds.observe(began.elapsed().as_secs_f64());
        if is_at_break {
            // Whoever waits for steps is answered with the status.
            self.report();
            self.set_clock(ClockChange { paused: Some(true), step: None, speed: None }, oneshot::channel().0).await;
        }
        if self.log_writer.backlog() >= self.engine.scene().rate.0 as usize {
            drop(self.write(Vec::new(), false).await);
        }
        Ok(())
    }

    pub async fn set_clock(&mut self, change: ClockChange, reply: Reply<()>) {
        let changed = async {
            let setting = change.applied_to(self.clock.is_paused, self.clock.speed)?;
            // With `--paused`, the clock can differ from what is stored.
            if change.paused.is_some() || setting != (self.clock.is_paused, self.clock.speed) {
                self.write(Vec::new(), true).await?;
                self.write_meta(setting).await?;
            }
            self.clock.set(&change, setting);
            Ok(())
        };
        let changed = changed.await;
        self.report();
        match change.step.filter(|&steps| steps > 0 && changed.is_ok()) {
            Some(steps) => self.clock.ask_for(steps, self.engine.tick(), reply),
            None => drop(reply.send(changed)),
        }
    }

    pub async fn subscribe(&mut self, outbox: Outbox, seat: Option<Seat>, subscription: Subscription) {
        if let Some(seat) = &seat {
            self.presence.arrive(&outbox, seat.clone());
            self.store_seats().await;
        }
        self.audience.admit((outbox, seat), subscription, &self.config.name, &mut self.engine, &self.sounds);
    }

    pub async fn depart(&mut self, outbox: &Outbox) {
        let is_cut = outbox.farewell() == Some(Farewell::Restarted);
        self.presence.depart(outbox, if is_cut { self.config.grace } else { Duration::ZERO });
        self.commit().await;
        self.release_input().await;
    }

    /// Logs the commands that release the players who have gone. If that fails, the next call tries again.
    async fn release_input(&mut self) {
        let now = Instant::now();
        let Some(commands) = self.presence.releases(now, &self.engine) else { return };
        if commands.is_empty()
            || self.write(vec![Entry::Commands(self.engine.tick(), commands.clone())], true).await.is_ok()
        {
            self.pending.extend(commands);
            self.presence.released(now);
            self.store_seats().await;
        }
    }

    async fn store_seats(&mut self) {
        if *lock(&self.config.seats) != self.presence.seats() {
            // The status reports a failure, and players are served all the same.
            let _ = self.write_meta((self.clock.is_paused, self.clock.speed)).await;
        }
    }

    /// Swaps in a scene that has been logged.
    pub async fn reload(&mut self, LoadedScene { level, sounds }: LoadedScene) {
        lock(&self.config.entry).clone_from(&level.bundle.entry);
        self.engine.reload(level, &mut self.events);
        self.tap.iter().for_each(|tap| tap.reloaded(&self.engine));
        (self.library, self.sounds) = (sounds, Sounds::new());
        self.supply_sounds(true).await;
        self.events.extend(self.engine.lost_sounds());
        self.audience.reloaded(&self.config.name, &mut self.engine, &self.sounds, &self.events);
        self.events.clear();
    }

    pub async fn flush(&mut self) -> (State, Level) {
        drop(self.write(Vec::new(), false).await);
        (self.engine.snapshot(), self.engine.scene().clone())
    }

    /// Begins to tell a dashboard what it does. Gives the line to that, and the segments that hold all before.
    pub async fn tap(&mut self) -> (Arc<TapChannel>, Past) {
        drop(self.write(Vec::new(), false).await);
        (self.tap.insert(Tap::new(&mut self.engine)).line.clone(), self.log_writer.history().await)
    }

    /// Ends the log with a save, which a later simulation version resumes from by name.
    pub async fn close(&mut self) -> Answer<()> {
        self.commit().await;
        self.audience.dismiss(Farewell::Ended);
        let (state, level) = (self.engine.snapshot(), self.engine.scene().clone());
        let save = blocking(move || Entry::Restore(state.tick(), crate::save::encode(&state, &level))).await;
        let written = self.write(vec![save], true).await;
        self.log_writer.finish().await;
        written
    }
}
