//! What a client says and hears on one connection, whatever carries it.

use cuework_config::limits::{MAX_BINARY_REQUEST_BYTES, MAX_SOURCE_BYTES};
use cuework_systems::protocol::Command;
use serde::Deserialize;
use serde_json::json;

use crate::wire::{Code, Decoder, Encoder, InputHeader, Message, Refusal, Subscription, encode};

pub(super) enum Order {
    Command(Box<Command>),
    Input(InputHeader, Vec<Command>),
    Ping,
    Token(String),
    Subscribe(Subscription),
}

impl Order {
    /// Its answer if it is given with no connection: a command is refused rather than run late. The next connection has the rest.
    pub fn turn_away(&self, number: u64) -> Option<Message> {
        let refusal = Refusal::new(Code::Unavailable, "there is no connection; wait for `welcome`");
        matches!(self, Self::Command(_) | Self::Input(..) | Self::Ping)
            .then_some(Message::Error { number: Some(number), refusal })
    }

    fn text(&self) -> String {
        match self {
            Self::Command(command) => encode(command),
            // A `Value` would widen the commands' floats, and lengthen them.
            Self::Input(header, commands) => {
                format!(r#"{{"input":{},"commands":{}}}"#, encode(header), encode(commands))
            }
            Self::Ping => encode(&json!({ "ping": true })),
            Self::Token(token) => encode(&json!({ "token": token })),
            Self::Subscribe(subscription) => format!(r#"{{"subscribe":{}}}"#, encode(subscription)),
        }
    }
}

/// One message of a WebSocket.
#[derive(Debug)]
pub enum Packet<T = String, B = Vec<u8>> {
    /// A text message.
    Text(T),
    /// A binary one.
    Binary(B),
}

pub(super) struct Codec {
    encoder: Option<Encoder>,
    decoder: Decoder,
    /// The client's numbers before this connection's first, since the server counts from 1 on each.
    skipped: Option<u64>,
}

impl Codec {
    pub fn new(is_binary: bool) -> Self {
        Self { encoder: is_binary.then(Encoder::default), decoder: Decoder::new(MAX_SOURCE_BYTES), skipped: None }
    }

    pub fn write(&mut self, number: u64, order: &Order) -> Packet {
        self.skipped.get_or_insert(number - 1);
        let text = order.text();
        // MessagePack may take nine bytes for a float that JSON writes in four.
        match self.encoder.as_mut().filter(|_| text.len() < MAX_BINARY_REQUEST_BYTES / 4) {
            Some(encoder) => Packet::Binary(encoder.encode(text.parse())),
            None => Packet::Text(text),
        }
    }

    pub fn read(&mut self, packet: Packet<&str, &[u8]>) -> Result<Vec<Message>, String> {
        let messages = match packet {
            Packet::Text(text) => serde_json::from_str(text).map(|one| vec![one]).map_err(|why| why.to_string()),
            Packet::Binary(packet) => self.decoder.decode(packet).and_then(|values| {
                values.iter().map(|value| Message::deserialize(value).map_err(|why| why.to_string())).collect()
            }),
        };
        let mut messages: Vec<Message> =
            messages.map_err(|why| format!("the server sent something that cannot be read: {why}"))?;
        for message in &mut messages {
            if let Message::Ack { number, .. }
            | Message::Pong { number, .. }
            | Message::Error { number: Some(number), .. } = message
            {
                *number = number.saturating_add(self.skipped.unwrap_or(0));
            }
        }
        Ok(messages)
    }
}
