//! Commands on their way in. They are in the log before they are acknowledged, and acknowledged before they run.

use std::sync::Arc;
use std::time::Instant;

use cuework_config::Tick;
use cuework_config::command::CommandFields;
use cuework_config::limits::{MAX_STEP_COMMAND_BYTES, MAX_STEP_COMMANDS};
use cuework_io::log::Entry;
use cuework_systems::protocol::Command;

use super::live::Live;
use super::schedule::Schedule;
use super::{Reply, privacy};
use crate::access::Grant;
use crate::outbox::{Frame, Outbox};
use crate::refusal::{Answer, refuse};
use crate::scenes::LoadedScene;
use crate::submit::Timing;
use crate::wire::{Code, Receipt, Role};

/// Where the answer to a submission goes.
pub(super) enum Replier {
    Request(Reply<Receipt>),
    /// A stream, and the number of its message. By way of the outbox, an acknowledgement comes before its command's events.
    Stream(Outbox, u64),
}

/// The commands of one request, which are taken or refused together.
pub(super) struct Submission {
    /// The commands, with no `reload_scene` among them.
    pub commands: Vec<Command>,
    /// What one of those has read.
    pub reload: Option<LoadedScene>,
    /// The tick that they are meant for.
    pub tick: Option<Tick>,
    pub is_list: bool,
    pub timing: Timing,
    pub bytes: usize,
    pub grant: Arc<Grant>,
    pub key: Option<u64>,
    pub replier: Replier,
}

#[derive(Default)]
pub(super) struct Intake {
    /// The submissions that are not yet in the log, each with its answer.
    accepted: Vec<(Submission, Receipt)>,
    /// The tick whose commands these count: how many, and their bytes.
    load: (Tick, usize, usize),
    pub schedule: Schedule,
}

impl Replier {
    pub fn send(self, answer: Answer<Receipt>) {
        match (self, answer) {
            (Self::Request(reply), answer) => drop(reply.send(answer)),
            (Self::Stream(outbox, number), Ok(receipt)) => outbox.push(Frame::Ack(number, receipt)),
            (Self::Stream(outbox, number), Err(refusal)) => outbox.push(Frame::Refusal(Some(number), refusal)),
        }
    }
}

impl Intake {
    pub fn has_any(&self) -> bool {
        !self.accepted.is_empty()
    }

    /// Whether a submission with this key is on its way to the log.
    fn awaits(&self, key: Option<u64>) -> bool {
        key.is_some() && self.accepted.iter().any(|(other, _)| other.key == key)
    }

    fn make_room(&mut self, tick: Tick, submission: &Submission) -> Answer<()> {
        let (_, count, bytes) = if self.load.0 == tick { self.load } else { (tick, 0, 0) };
        let (count, bytes) = (count + submission.commands.len(), bytes + submission.bytes);
        // Players go on sending to a paused world, and must not lock an admin out of it.
        let share = if submission.grant.role == Role::Admin { 1 } else { 2 };
        let (most_commands, most_bytes) = (MAX_STEP_COMMANDS / share, MAX_STEP_COMMAND_BYTES / share);
        if count > most_commands || bytes > most_bytes {
            let most = format!("{most_commands} commands of {most_bytes} bytes");
            return refuse(Code::TooFast, format!("a step takes at most {most}; send these after it"));
        }
        self.load = (tick, count, bytes);
        Ok(())
    }
}

impl Live {
    /// Checks a submission, answers its reads and takes them out.
    fn examine(&mut self, submission: &mut Submission) -> Answer<Receipt> {
        let earlier = submission.key.and_then(|key| self.keys.tick_of(key));
        let (tick, is_repeat) =
            (earlier.unwrap_or(self.session.engine.tick()), earlier.is_some() || self.intake.awaits(submission.key));
        if is_repeat {
            submission.commands.retain(Command::is_read);
            submission.reload = None;
        }
        if let Some(meant) = submission.tick.filter(|&meant| meant != tick) {
            return refuse(
                Code::Conflict,
                format!("the world is at tick {tick}, not {meant}; leave `tick` out, or step to it"),
            );
        }
        if let Timing::Input { previous: previous @ Some(key), .. } = submission.timing
            && !(is_repeat || self.keys.tick_of(key).is_some() || self.intake.awaits(previous))
        {
            return refuse(Code::Conflict, "the input before this one has not been taken; send that again first");
        }
        let mut commands = submission.commands.iter_mut();
        if let Err(refusal) =
            commands.try_for_each(|it| crate::referee::admit(it, &submission.grant, &self.session.engine))
        {
            // It has had its turn, so the inputs that follow it are not held up.
            if let (Timing::Input { .. }, Some(key)) = (submission.timing, submission.key) {
                self.keys.note(key, tick);
            }
            return Err(refusal);
        }
        if let Replier::Stream(outbox, _) = &submission.replier {
            for command in &mut submission.commands {
                if let Command::Query(query) = command {
                    query.locale = query.locale.take().or_else(|| self.locale_of(outbox).cloned());
                }
            }
        }
        let reads = submission.commands.extract_if(.., |command| command.is_read());
        let mut replies: Vec<_> = reads.map(|read| (read.read_id(), self.session.engine.read(&read))).collect();
        if submission.grant.role == Role::Player {
            replies.iter_mut().flat_map(|(_, reply)| reply).for_each(privacy::redact);
        }
        if let ([(_, Err(error))], false) = (&replies[..], submission.is_list) {
            return refuse(Code::Unanswerable, error);
        }
        Ok(Receipt { tick, replies, is_list: submission.is_list, clock: None })
    }

    async fn admit(&mut self, submission: &mut Submission) -> Answer<Receipt> {
        let receipt = self.examine(submission)?;
        if let Some(edition) = &submission.reload {
            let loss = self.rehearse(&edition.level)?;
            self.keep_save(&loss).await?;
        }
        if !submission.commands.is_empty() {
            self.intake.make_room(receipt.tick, submission)?;
        }
        Ok(receipt)
    }

    pub async fn submit(&mut self, submission: Submission) {
        let (now, tick_rate) = (self.session.engine.tick(), self.session.engine.scene().rate.0);
        match (submission.timing, &submission.replier) {
            (Timing::Ping, _) => {
                let clock = Some(self.clock.reading(now, tick_rate));
                submission.replier.send(Ok(Receipt { tick: now, replies: Vec::new(), is_list: false, clock }));
            }
            // One that comes again must not hold the later ones up until its tick.
            (Timing::Input { tick, .. }, Replier::Stream(outbox, _))
                if submission.key.and_then(|key| self.keys.tick_of(key)).is_none() =>
            {
                match self.intake.schedule.check(outbox, tick, now, tick_rate) {
                    Ok(()) => self.intake.schedule.add(outbox.clone(), tick, submission),
                    Err(refusal) => submission.replier.send(Err(refusal)),
                }
                self.accept_due_input().await;
            }
            _ => self.accept(submission).await,
        }
    }

    async fn accept_due_input(&mut self) {
        for submission in self.intake.schedule.take_due(self.session.engine.tick()) {
            self.accept(submission).await;
        }
    }

    async fn accept(&mut self, mut submission: Submission) {
        match self.admit(&mut submission).await {
            // A repeat shares the fate of the first.
            Ok(receipt)
                if !submission.commands.is_empty()
                    || submission.reload.is_some()
                    || self.intake.awaits(submission.key) =>
            {
                self.intake.accepted.push((submission, receipt))
            }
            answer => submission.replier.send(answer),
        }
    }

    /// Logs all that has been accepted with one sync, and answers it.
    pub async fn commit(&mut self) {
        self.accept_due_input().await;
        let (accepted, tick, began) =
            (std::mem::take(&mut self.intake.accepted), self.session.engine.tick(), Instant::now());
        if accepted.is_empty() {
            return;
        }
        let entries = accepted.iter().flat_map(|(Submission { commands, reload, .. }, _)| {
            let reload = reload.as_ref().map(|edition| Entry::Reload(tick, Ok(edition.level.bundle.clone())));
            reload.into_iter().chain([Entry::Commands(tick, commands.clone())])
        });
        let keys: Vec<_> = accepted.iter().filter_map(|(submission, _)| Some((submission.key?, tick))).collect();
        let written = self.write(entries.chain([Entry::Keys(tick, keys.clone())]).collect(), true).await;
        keys.into_iter().filter(|_| written.is_ok()).for_each(|(key, tick)| self.keys.note(key, tick));
        self.config.host.metrics.commit_seconds.observe(began.elapsed().as_secs_f64());
        for (Submission { commands, reload, replier, bytes, .. }, receipt) in accepted {
            if written.is_ok() {
                self.config.host.metrics.commands.inc_by(commands.len() as u64);
                self.pending.extend(commands);
                if let Some(edition) = reload {
                    self.reload(edition);
                    self.report();
                }
            } else {
                let (_, count, total) = &mut self.intake.load;
                (*count, *total) = (count.saturating_sub(commands.len()), total.saturating_sub(bytes));
                self.report();
            }
            replier.send(written.clone().map(|()| receipt));
        }
    }
}
