//! The connection behind `--connect`.

use std::time::{Duration, Instant};

use crate::cli::remark;
use crate::net::{Client, Message, Mode, Replica, Subscription};
use crate::{Command, Error};

/// An argument would show the token to everyone on the machine.
const TOKEN: &str = "CUEWORK_TOKEN";
/// Input goes out this often, so that a fast mouse stays within the server's rate.
const PACE: Duration = Duration::from_millis(16);

pub struct Remote {
    pub replica: Replica,
    unsent: Vec<Command>,
    sent: Instant,
    /// It is not repeated.
    last_warning: String,
}

/// Folds `new` into `old` if the two come to one command, and says whether they did.
fn fold(old: &mut Command, new: &Command) -> bool {
    match (old, new) {
        (Command::MouseMove(old), Command::MouseMove(new)) => {
            old.delta = [0, 1].map(|axis| old.delta[axis] + new.delta[axis])
        }
        (Command::Scroll(old), Command::Scroll(new)) => old.delta += new.delta,
        (Command::PadAxis(old), Command::PadAxis(new)) if old.pad == new.pad && old.axis == new.axis => {
            old.value = new.value
        }
        _ => return false,
    }
    true
}

impl Remote {
    pub fn connect(address: &str, threads: usize) -> Result<Self, Error> {
        let token = std::env::var(TOKEN).ok();
        let client = Client::open(address, token.as_deref().map(str::trim), Subscription::new(Mode::Replica));
        let client = client.map_err(|error| match error.is_about_token() {
            true => Error::Network(format!("{error}\n = help: set {TOKEN}")),
            false => Error::Network(error.to_string()),
        })?;
        let replica = Replica::join(client, address, threads)?;
        Ok(Self { replica, unsent: Vec::new(), sent: Instant::now(), last_warning: String::new() })
    }

    pub fn submit(&mut self, command: Command) {
        if !self.unsent.iter_mut().any(|old| fold(old, &command)) {
            self.unsent.push(command);
        }
    }

    fn send(&mut self) {
        self.sent = Instant::now();
        for command in self.unsent.drain(..) {
            self.replica.submit(command);
        }
    }

    /// Takes the server's next step if that has come, and says whether it had.
    pub fn step(&mut self) -> Result<bool, Error> {
        if self.sent.elapsed() >= PACE && !self.unsent.is_empty() {
            self.send();
        }
        let has_stepped = self.replica.step(Duration::ZERO)?;
        for message in self.replica.messages() {
            let warning = match message {
                Message::Error { refusal, .. } => format!("the server refuses input: {}", refusal.message),
                Message::Disconnected { reason, .. } => format!("connecting again: {reason}"),
                _ => continue,
            };
            if warning != self.last_warning {
                remark(format_args!("warning: {}", warning.escape_debug()));
                self.last_warning = warning;
            }
        }
        Ok(has_stepped)
    }
}

impl Drop for Remote {
    /// The last commands let go of the keys.
    fn drop(&mut self) {
        self.send();
    }
}
