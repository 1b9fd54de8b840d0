//! Input that waits for its tick. A stream's is taken in its order, and none of it is in the log before its step is next.

use std::collections::VecDeque;

use cuework_config::Tick;
use cuework_config::limits::{MAX_INPUT_LEAD_SECONDS, MAX_WAITING_INPUTS};

use super::intake::Submission;
use crate::outbox::Outbox;
use crate::refusal::{Answer, refuse};
use crate::wire::Code;

#[derive(Default)]
pub(super) struct Schedule {
    /// For each stream that has any: its submissions, each with its tick.
    streams: Vec<(Outbox, VecDeque<(Tick, Submission)>)>,
}

impl Schedule {
    /// Fails unless a stream may have one more input wait for `tick`.
    pub fn check(&self, outbox: &Outbox, tick: Tick, now: Tick, tick_rate: u32) -> Answer<()> {
        let last = now + MAX_INPUT_LEAD_SECONDS * u64::from(tick_rate);
        if tick > last {
            let help = "send `ping` to learn its clock";
            return refuse(Code::TooFar, format!("the world is at tick {now}, and takes input up to {last}; {help}"));
        }
        match self.streams.iter().any(|(own, waiting)| own.is(outbox) && waiting.len() >= MAX_WAITING_INPUTS) {
            true => refuse(Code::TooFast, format!("{MAX_WAITING_INPUTS} inputs wait for their ticks; send fewer")),
            false => Ok(()),
        }
    }

    pub fn add(&mut self, outbox: Outbox, tick: Tick, submission: Submission) {
        match self.streams.iter_mut().find(|(own, _)| own.is(&outbox)) {
            Some((_, waiting)) => waiting.push_back((tick, submission)),
            None => self.streams.push((outbox, [(tick, submission)].into())),
        }
    }

    /// Has all of a stream's be due at once.
    pub fn hurry(&mut self, outbox: &Outbox) {
        for (tick, _) in self.streams.iter_mut().filter(|(own, _)| own.is(outbox)).flat_map(|(_, waiting)| waiting) {
            *tick = 0;
        }
    }

    /// Takes what is meant for the step `now`, or is late.
    pub fn take_due(&mut self, now: Tick) -> Vec<Submission> {
        let mut due = Vec::new();
        self.streams.retain_mut(|(_, waiting)| {
            due.extend(std::iter::from_fn(|| waiting.pop_front_if(|(tick, _)| *tick <= now)).map(|(_, own)| own));
            !waiting.is_empty()
        });
        due
    }
}
