//! A world that runs: its steps, its clock and its scene.

use std::sync::Arc;
use std::time::{Duration, Instant};

use cuework_actors::scheduler::Failure;
use cuework_inspect::dashboard::{Tap, TapChannel};
use cuework_io::log::Entry;
use cuework_io::sound::{Library, SoundFiles};
use cuework_io::{Logging, Session, SoundSource, Stepped};
use cuework_systems::protocol::{Command, Event};
use cuework_systems::{Engine, Level, State};
use tokio::sync::oneshot;

use super::audience::Audience;
use super::clock::Clock;
use super::cores::CoreShare;
use super::intake::Intake;
use super::keys::Keys;
use super::log_writer::LogWriter;
use super::presence::Presence;
use super::subscriber::Subscriber;
use super::{Reply, WorldConfig};
use crate::access::Grant;
use crate::outbox::{Farewell, Outbox};
use crate::refusal::Answer;
use crate::scenes::LoadedScene;
use crate::store::{Head, Keeper, Meta, Past};
use crate::wire::{Catalog, ClockChange, Role, Subscription};
use crate::{blocking, lock};

/// How long it takes steps that were asked for, before other worlds and its mail get a turn.
const SLICE: Duration = Duration::from_millis(2);

/// Commands wait for the next step, to share its sync, if that is as near as this.
const COMMIT_WAIT: Duration = Duration::from_millis(50);

pub(super) struct Live {
    pub config: Arc<WorldConfig>,
    pub session: Session,
    pub log_writer: LogWriter,
    pub intake: Intake,
    pub keys: Keys,
    /// The commands of the next step. They are in the log.
    pub pending: Vec<Command>,
    pub clock: Clock,
    audience: Audience,
    presence: Presence,
    cores: CoreShare,
    /// The panic that it could not get past.
    stuck: Option<Failure>,
    /// Scratch for the events of one step.
    events: Vec<Event>,
}

/// Reads sounds from `library`. Meanwhile the other worlds of this thread move to another.
fn read_from(library: Arc<Library>) -> SoundSource {
    SoundSource::Read(Box::new(move |path| tokio::task::block_in_place(|| library.fetch(path))))
}

impl Live {
    pub fn new(config: Arc<WorldConfig>, keeper: Arc<dyn Keeper>, engine: Engine, pending: Vec<Command>) -> Self {
        let no_file = |_: &str| Err(std::io::Error::other("the world's scene is no longer served"));
        let library =
            config.served.as_ref().map_or_else(|| Arc::new(Library::new(no_file)), |served| served.edition().sounds);
        let status = lock(&config.status).clone();
        let presence = Presence::new(lock(&config.seats).clone(), config.patience, config.host.grace);
        lock(&config.entry).clone_from(&engine.scene().bundle.entry);
        Self {
            log_writer: LogWriter::new(config.clone(), keeper),
            audience: Audience::new(config.name.clone()),
            presence,
            cores: CoreShare::new(config.host.clone()),
            clock: Clock::new(status.paused, status.speed),
            intake: Intake::default(),
            keys: Keys::default(),
            stuck: None,
            events: Vec::new(),
            config,
            session: Session::new(engine, read_from(library)),
            pending,
        }
    }

    /// Begins a new world's log.
    pub async fn establish(mut self) -> Result<Self, String> {
        self.report();
        let head = Head { level: self.session.engine.scene().clone(), state: None, entries: Vec::new() };
        self.write_meta((self.clock.is_paused, self.clock.speed)).await.map_err(|refusal| refusal.message)?;
        self.log_writer.begin(head, 0, &[]).await.map_err(|refusal| refusal.message)?;
        self.session.set_logging(Logging::WriteAhead);
        self.clock = Clock::new(self.clock.is_paused, self.clock.speed);
        self.report();
        Ok(self)
    }

    /// Goes on after a recovery, with the sound files that the log had.
    pub async fn resume(&mut self, sounds: SoundFiles, stuck: Option<Failure>) {
        self.session.set_sound_files(sounds);
        // The status reports a failure, and the next write tries again.
        let _ = self.begin_segment().await;
        self.attend_to_players().await;
        self.clock = Clock::new(self.clock.is_paused || stuck.is_some(), self.clock.speed);
        self.stuck = stuck;
        self.report();
    }

    pub fn report(&mut self) {
        let (hash, mut status) = (self.session.engine.digests().hash(), lock(&self.config.status));
        (status.tick, status.hash) = (self.session.engine.tick(), format!("{hash:016x}"));
        (status.paused, status.speed) = (self.clock.is_paused, self.clock.speed);
        status.error = self.log_writer.error.clone().or_else(|| self.stuck.as_ref().map(Failure::to_string));
    }

    async fn write_meta(&mut self, (paused, speed): (bool, f64)) -> Answer<()> {
        let (scene, seats) = (lock(&self.config.status).scene.clone(), self.presence.seats());
        lock(&self.config.seats).clone_from(&seats);
        self.log_writer.write_meta(Meta { scene, paused, speed, seats }).await
    }

    async fn begin_segment(&mut self) -> Answer<()> {
        let (tick, mut entries) = (self.session.engine.tick(), self.session.log_head());
        entries.push(Entry::Keys(tick, self.keys.recent(tick, self.session.engine.scene().rate.0)));
        if self.log_writer.is_open() {
            // If this fails, the new segment's save stands in for the steps that are lost.
            let _ = self.append(Vec::new(), false).await;
        }
        self.session.set_logging(Logging::WriteAhead);
        let head =
            Head { level: self.session.engine.scene().clone(), state: Some(self.session.engine.snapshot()), entries };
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
        self.append(more, must_last).await
    }

    /// Writes what has been noted and then `more`, in the segment that is open.
    async fn append(&mut self, more: Vec<Entry>, must_last: bool) -> Answer<()> {
        let mut entries = self.session.take_entries();
        entries.extend(more);
        self.log_writer.append(entries, must_last).await
    }

    /// Writes what has been noted. The status reports a failure, and the world goes on all the same.
    async fn write_noted(&mut self, must_last: bool) {
        let _ = self.write(Vec::new(), must_last).await;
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
        if self.session.take_break() {
            self.stop_at_break().await;
        }
        self.attend_to_players().await;
        if let Some(goal) = self.clock.goal() {
            let began = Instant::now();
            while self.clock.goal() == Some(goal) && self.session.engine.tick() < goal && began.elapsed() < SLICE {
                self.commit().await;
                self.step().await?;
            }
            if self.session.engine.tick() == goal {
                // The steps have been taken even if they cannot be logged, which the status then says.
                self.write_noted(true).await;
                self.report();
                self.clock.release(goal, &Ok(()));
            }
        } else if self.clock.deadline().is_some_and(|next| next <= Instant::now()) {
            let (late, skipped) = self.clock.strike(self.session.engine.scene().rate.0);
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
        let (tick, script) =
            (self.session.engine.tick(), self.config.served.as_ref().map_or(&[][..], |served| &served.script));
        let due = script[script.partition_point(|line| line.tick < tick)..].iter().take_while(|line| line.tick == tick);
        let commands: Vec<_> = due.map(|line| line.command.clone()).filter(|command| !command.is_read()).collect();
        if !commands.is_empty() && self.write(vec![Entry::Commands(tick, commands.clone())], false).await.is_ok() {
            self.pending.extend(commands);
        }
    }

    async fn step(&mut self) -> Result<(), Failure> {
        self.cue().await;
        let (began, commands) = (Instant::now(), std::mem::take(&mut self.pending));
        let span = tracing::info_span!("world", name = %self.config.name);
        let Stepped { is_at_break, sounds, .. } = match span.in_scope(|| self.session.step(&commands, &mut self.events))
        {
            Ok(stepped) => stepped,
            Err(failure) => {
                tracing::error!(world = %self.config.name, %failure, "the world panicked, and is restarted");
                // Without this step in the log, the restart goes on from the one before.
                let _ = self.append(Vec::new(), true).await;
                return Err(failure);
            }
        };
        self.stuck = None;
        self.session.engine.set_threads(self.cores.after(began.elapsed()));
        self.audience.stepped((&mut self.session, &self.presence), commands, &sounds, &self.events);
        self.events.clear();
        self.config.host.metrics.steps.inc();
        self.config.host.metrics.step_seconds.observe(began.elapsed().as_secs_f64());
        if is_at_break {
            self.stop_at_break().await;
        }
        if self.session.has_full_batch() {
            self.write_noted(false).await;
        }
        Ok(())
    }

    async fn stop_at_break(&mut self) {
        // Whoever waits for steps is answered with the status.
        self.report();
        self.set_clock(ClockChange { paused: Some(true), step: None, speed: None }, oneshot::channel().0).await;
    }

    pub async fn set_clock(&mut self, change: ClockChange, reply: Reply<()>) {
        // A break that was met while it stood paused must not stop it again.
        self.session.take_break();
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
            Some(steps) => self.clock.ask_for(steps, self.session.engine.tick(), reply),
            None => drop(reply.send(changed)),
        }
    }

    pub async fn subscribe(&mut self, outbox: Outbox, grant: &Grant, subscription: Subscription) {
        self.presence.arrive(&outbox, grant.seat_in(&subscription).filter(|_| grant.role != Role::Observer));
        self.store_seats().await;
        self.announce_presence();
        self.audience.admit(Subscriber::new(outbox, grant, subscription), &mut self.session, &self.presence);
        self.attend_to_players().await;
    }

    pub async fn depart(&mut self, outbox: &Outbox) {
        let is_cut = outbox.farewell() == Some(Farewell::Restarted);
        self.presence.depart(outbox, if is_cut { self.config.patience } else { Duration::ZERO });
        // A key that went down after the release would stay down.
        self.intake.schedule.hurry(outbox);
        self.commit().await;
        self.attend_to_players().await;
    }

    /// Logs the commands for the players who have come or gone. If that fails, the next call tries again.
    async fn attend_to_players(&mut self) {
        let now = Instant::now();
        let Some(commands) = self.presence.commands(now, &self.session.engine, &self.pending) else { return };
        if commands.is_empty()
            || self.write(vec![Entry::Commands(self.session.engine.tick(), commands.clone())], true).await.is_ok()
        {
            self.pending.extend(commands);
            self.presence.settle(now);
            self.store_seats().await;
            self.announce_presence();
        }
    }

    fn announce_presence(&mut self) {
        self.presence.news(&self.session.engine).iter().for_each(|news| self.audience.announce(news));
    }

    pub fn catalogs(&mut self) -> [Arc<Catalog>; 2] {
        self.audience.catalogs(&self.session)
    }

    async fn store_seats(&mut self) {
        if *lock(&self.config.seats) != self.presence.seats() {
            // The status reports a failure, and players are served all the same.
            let _ = self.write_meta((self.clock.is_paused, self.clock.speed)).await;
        }
    }

    /// Swaps in a scene that has been logged.
    pub fn reload(&mut self, LoadedScene { level, sounds }: LoadedScene) {
        lock(&self.config.entry).clone_from(&level.bundle.entry);
        self.session.reload(level, read_from(sounds), &mut self.events);
        let events = std::mem::take(&mut self.events);
        self.greet_again(&events);
    }

    /// Has every stream begin again after a change that was no step, which gave `events`.
    pub fn greet_again(&mut self, events: &[Event]) {
        self.presence.renew();
        self.audience.reloaded(&mut self.session, &self.presence, events);
    }

    /// Whether it has taken a step, or has been promised or asked for anything of one.
    pub fn has_begun(&self) -> bool {
        self.session.engine.tick() > 0 || !self.pending.is_empty() || self.clock.goal().is_some()
    }

    /// The language of a stream.
    pub fn locale_of(&self, outbox: &Outbox) -> Option<&String> {
        self.audience.locale_of(outbox)
    }

    pub async fn flush(&mut self) -> (State, Level) {
        self.write_noted(false).await;
        (self.session.engine.snapshot(), self.session.engine.scene().clone())
    }

    /// Begins to tell a dashboard what it does. Gives the line to that, and the segments that hold all before.
    pub async fn tap(&mut self) -> (Arc<TapChannel>, Past) {
        self.write_noted(false).await;
        let tap = Tap::default();
        let line = tap.line.clone();
        self.session.observe(Some(Box::new(tap)));
        (line, self.log_writer.history().await)
    }

    /// Ends the log with a save, which a later simulation version resumes from by name.
    pub async fn close(&mut self) -> Answer<()> {
        self.commit().await;
        self.audience.dismiss(Farewell::Ended);
        let (state, level) = (self.session.engine.snapshot(), self.session.engine.scene().clone());
        let save = blocking(move || Entry::Restore(state.tick(), cuework_io::save::encode(&state, &level))).await;
        let written = self.write(vec![save], true).await;
        self.log_writer.finish().await;
        written
    }
}
