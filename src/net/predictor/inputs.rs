//! The client's own commands, from the step in which it predicts them until the server's step has them.
//!
//! Each input has a number, by which the server carries it out once and in order. So whatever is in doubt is sent again.

use std::collections::VecDeque;
use std::time::Duration;

use cuework_config::limits::{MAX_INPUT_LEAD_SECONDS, MAX_KEY_SECONDS};
use cuework_server::client::{Instant, Link};
use cuework_server::wire::{InputHeader, Refusal};

use crate::{Command, Tick};

/// Commands in one input, so that it fits any server's rate.
const MOST_COMMANDS: usize = 16;
/// Before input that was refused as too soon is sent again.
const RETRY: Duration = Duration::from_millis(250);
/// Seconds, both real and simulated, for which the server is sure to know whether it has carried an input out.
const REMEMBERED: u64 = MAX_KEY_SECONDS - MAX_INPUT_LEAD_SECONDS;

struct Input {
    number: u64,
    /// The step that it is meant for, and once it has been answered the step that it went to.
    tick: Tick,
    commands: Vec<Command>,
    /// False if the server is expected to refuse it, or may have carried it out before the last snapshot.
    is_predicted: bool,
    is_answered: bool,
    /// The number of the message that its answer will have, once it has been sent on this connection.
    message: Option<u64>,
    /// When it was first sent.
    sent: Option<Instant>,
}

pub(super) struct Inputs {
    client: u64,
    numbered: u64,
    /// Oldest first.
    open: VecDeque<Input>,
    /// When the server last asked for a pause.
    put_off: Option<Instant>,
    /// How many may be unanswered on the line. A request costs even if it is refused, so sending all again could starve the first.
    window: usize,
    /// How many have gone to a later step than they were meant for.
    pub late: u64,
}

impl Inputs {
    pub fn new(random: u64) -> Self {
        // JSON holds 53 bits exactly.
        let client = random >> 11;
        Self { client, numbered: 0, open: VecDeque::new(), put_off: None, window: usize::MAX, late: 0 }
    }

    /// Adds the commands of the step `tick`, each with whether the server is expected to take it.
    pub fn add(&mut self, tick: Tick, commands: &[(Command, bool)]) {
        // An input is refused whole, so any command but a device's goes by itself.
        let is_sure = |(command, is_taken): &(Command, bool)| {
            *is_taken && cuework_server::player_of(&mut command.clone()).is_some()
        };
        for batch in commands.chunk_by(|a, b| is_sure(a) && is_sure(b)).flat_map(|run| run.chunks(MOST_COMMANDS)) {
            self.numbered += 1;
            self.open.push_back(Input {
                number: self.numbered,
                tick,
                commands: batch.iter().map(|(command, _)| command.clone()).collect(),
                is_predicted: batch[0].1,
                is_answered: false,
                message: None,
                sent: None,
            });
        }
    }

    /// Sends those that this connection has not had, unless the server has asked for a pause.
    pub fn send(&mut self, link: &mut Link) {
        if self.put_off.is_some_and(|since| since.elapsed() < RETRY) {
            return;
        }
        let mut previous = None;
        for input in self.open.iter_mut().filter(|input| !input.is_answered).take(self.window) {
            let (tick, number) = (input.tick, input.number);
            let header = InputHeader { tick, client: self.client, number, follows: previous == Some(number - 1) };
            input.message.get_or_insert_with(|| link.send_input(header, input.commands.clone()));
            input.sent.get_or_insert_with(Instant::now);
            previous = Some(number);
        }
    }

    /// The commands that are expected in the step `tick`, while `next` is the server's next.
    pub fn expected(&self, tick: Tick, next: Tick) -> Vec<Command> {
        let (mut earliest, mut commands) = (next, Vec::new());
        for input in &self.open {
            // None goes before an older one.
            earliest = earliest.max(input.tick);
            if earliest > tick {
                break;
            } else if earliest == tick && input.is_predicted {
                commands.extend_from_slice(&input.commands);
            }
        }
        commands
    }

    fn position_of(&self, message: u64) -> Option<usize> {
        self.open.iter().position(|input| input.message == Some(message))
    }

    /// Notes that a message has gone to the step `tick`. Gives `None` unless it was an input, and else whether that is news.
    pub fn acknowledge(&mut self, message: u64, tick: Tick) -> Option<bool> {
        let position = self.position_of(message)?;
        let input = &mut self.open[position];
        let is_news = input.tick != tick || !input.is_predicted;
        self.window = self.window.saturating_add(1);
        self.late += u64::from(tick > input.tick);
        (input.tick, input.is_predicted, input.is_answered) = (tick, true, true);
        Some(is_news)
    }

    /// Notes that a message was refused. Gives `None` unless it was an input, and else whether that is for good.
    pub fn refuse(&mut self, message: u64, refusal: &Refusal, next: Tick) -> Option<bool> {
        let position = self.position_of(message)?;
        let is_final = !matches!(refusal.status, 409 | 429 | 503 | 507);
        if is_final {
            self.open.remove(position);
        } else {
            if refusal.status != 409 {
                (self.put_off, self.window) = (Some(Instant::now()), 1);
            }
            for input in self.open.iter_mut().skip(position).filter(|input| !input.is_answered) {
                (input.message, input.tick) = (None, input.tick.min(next));
            }
        }
        Some(is_final)
    }

    /// Forgets those that the steps before `next` have had.
    pub fn confirm(&mut self, next: Tick) {
        self.open.retain(|input| !input.is_answered || input.tick >= next);
    }

    /// Notes a snapshot after which `next` is the next step. What has had no answer is to be sent again.
    pub fn begin_again(&mut self, next: Tick, is_set_back: bool, tick_rate: u32) {
        self.confirm(next);
        // To send one again that the server has forgotten could carry it out twice.
        self.open.retain(|input| {
            input.sent.is_none_or(|sent| sent.elapsed().as_secs() < REMEMBERED)
                || next.saturating_sub(input.tick) < REMEMBERED * u64::from(tick_rate)
        });
        for input in self.open.iter_mut().filter(|input| !input.is_answered) {
            input.is_predicted &= input.tick >= next;
            input.tick = if is_set_back { input.tick.min(next) } else { input.tick };
            input.message = None;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_input_is_sent_again_for_as_long_as_the_server_can_know_it() {
        // The real seconds since it was sent, and the simulated ones. A server that is down takes no steps.
        for (real, simulated, is_kept) in
            [(None, 900, true), (Some(70), 1, true), (Some(1), 900, true), (Some(70), 70, false)]
        {
            let mut inputs = Inputs::new(0);
            inputs.add(5, &[(crate::command::Key::new("W", true).into(), true)]);
            let sent = real.map(|seconds| Instant::now().checked_sub(Duration::from_secs(seconds)));
            if sent != Some(None) {
                inputs.open[0].sent = sent.flatten();
                inputs.begin_again(5 + 60 * simulated, false, 60);
                assert_eq!(inputs.open.len() == 1, is_kept, "{real:?}, {simulated}");
            }
        }
    }
}
