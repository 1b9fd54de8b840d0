//! The connection behind `--connect`.

use crate::cli::remark;
use crate::net::{Certainty, Client, Message, Options, Predictor};
use crate::{Command, Error, Event};

/// An argument would show the token to everyone on the machine.
const TOKEN: &str = "CUEWORK_TOKEN";

pub struct Remote {
    pub predictor: Predictor,
    /// It is not repeated.
    last_warning: String,
}

impl Remote {
    pub fn connect(address: &str, player: u8, threads: usize) -> Result<Self, Error> {
        let token = std::env::var(TOKEN).ok();
        let options = token.as_deref().map(str::trim).into_iter().fold(Options::new().binary(), Options::token);
        let client = Client::open(address, &options, Predictor::subscription(player));
        let client = client.map_err(|error| match error.is_about_token() {
            true => Error::Network(format!("{error}\n = help: set {TOKEN}")),
            false => Error::Network(error.to_string()),
        })?;
        Ok(Self { predictor: Predictor::join(client, player, address, threads)?, last_warning: String::new() })
    }

    /// The token may make it another player than `--player` says.
    pub fn submit(&mut self, mut command: Command) {
        if let Some(player) = cuework_server::player_of(&mut command) {
            *player = None;
        }
        self.predictor.submit(command);
    }

    /// Takes the events that the server has confirmed, and reports how the connection and the other players are.
    pub fn take_news(&mut self) -> impl Iterator<Item = Event> {
        let own = self.predictor.player();
        for message in self.predictor.messages() {
            let warning = match message {
                Message::Error { refusal, .. } => format!("the server refuses input: {}", refusal.message),
                Message::Disconnected { reason, .. } => format!("connecting again: {reason}"),
                Message::Presence { player: player @ Some(number), status, .. } if player != own => {
                    remark(format_args!("player {number} has {}", status.word()));
                    continue;
                }
                _ => continue,
            };
            if warning != self.last_warning {
                remark(format_args!("warning: {}", warning.escape_debug()));
                self.last_warning = warning;
            }
        }
        self.predictor.events().filter(|(certainty, _)| *certainty == Certainty::Confirmed).map(|(_, mut event)| {
            event.identity = None;
            event
        })
    }
}
