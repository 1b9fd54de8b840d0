//! What a predictor makes of the server's steps, snapshots and answers, and the pings that it asks for those with.

use std::time::Duration;

use cuework_server::client::Instant;

use super::Predictor;
use crate::Command;
use crate::net::Message;
use crate::net::replica::Arrival;

pub(super) const PING: Duration = Duration::from_millis(100);
/// Pings that may be unanswered, so that a stall does not fill the clock with their answers.
const MOST_PINGS: usize = 4;
/// A ping that is older has been lost, as in a gateway that had no worker.
const OLDEST_PING: Duration = Duration::from_secs(10);

impl Predictor {
    pub(super) fn ping(&mut self) {
        self.pings.retain(|_, sent| sent.elapsed() < OLDEST_PING);
        if (self.pings.is_empty() && !self.clock.is_set())
            || (self.pings.len() < MOST_PINGS && self.pinged.elapsed() >= PING)
        {
            self.pinged = Instant::now();
            self.pings.insert(self.replica.link().ping(), self.pinged);
        }
    }

    pub(super) fn take(&mut self, arrival: Arrival) {
        let next = self.confirmed_tick();
        match arrival {
            Arrival::Step(commands) => {
                let guess = self.guesses.remove(&(next - 1));
                self.restate_if_released(&commands);
                self.is_wrong |= guess != Some(commands);
                let (player, events) = (self.player(), Vec::from_iter(self.confirmed().events()));
                self.confirmed().set_listener(player);
                self.ahead.hear_missed(self.replica.simulation(), &events);
                self.inputs.confirm(next);
                self.ledger.confirm(next - 1, events);
            }
            Arrival::Snapshot => {
                // A server that has crashed comes back a little earlier.
                let is_set_back = self.guesses.first_key_value().is_some_and(|(&first, _)| next < first);
                self.inputs.begin_again(next, is_set_back, self.replica.simulation().engine().scene().rate.0);
                self.devices.restate(self.replica.simulation().engine());
                self.ledger.retract_from(0);
                self.ledger.confirm(next, self.replica.simulation_mut().events().collect());
                self.guesses.clear();
                (self.is_wrong, self.has_snapshot) = (true, true);
            }
            Arrival::Message(message) => self.hear(message),
            Arrival::Nothing => {}
        }
    }

    /// The end of an old connection can reach the server after the start of a new one.
    fn restate_if_released(&mut self, commands: &[Command]) {
        let own = || self.player().map(i64::from);
        if commands.iter().any(|command| matches!(command, Command::ReleaseInput(release) if release.player == own())) {
            self.devices.restate(self.replica.simulation().engine());
        }
    }

    pub(super) fn hear(&mut self, message: Message) {
        let next = self.confirmed_tick();
        let is_for_host = match &message {
            Message::Pong { number, clock, .. } => {
                if let Some(sent) = self.pings.remove(number) {
                    let times = [sent, self.replica.heard_at()].map(|time| (time - self.began).as_secs_f64());
                    let pace = clock.speed * f64::from(self.replica.simulation().engine().scene().rate.0);
                    if (clock.position + pace).is_finite() && pace >= 0.0 {
                        self.clock.note(times, clock.position, pace);
                    }
                }
                false
            }
            Message::Ack { number, ack, .. } => {
                self.is_wrong |= self.inputs.acknowledge(*number, ack.tick) == Some(true);
                self.inputs.confirm(next);
                self.requests.remove(number)
            }
            Message::Error { number: Some(number), refusal, .. } => {
                let is_final = self.inputs.refuse(*number, refusal, next);
                self.is_wrong |= is_final.is_some();
                self.pings.remove(number);
                self.requests.remove(number) || is_final == Some(true)
            }
            Message::Welcome { you, .. } => {
                self.you = you.clone();
                true
            }
            Message::Disconnected { .. } => {
                self.pings.clear();
                self.requests.clear();
                true
            }
            _ => true,
        };
        self.messages.extend(is_for_host.then_some(message));
    }
}
