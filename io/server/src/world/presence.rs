//! Which players have a stream. One whose last has closed must not go on walking.

use std::time::{Duration, Instant};

use cuework_config::Name;
use cuework_config::command::{Query, Use};
use cuework_systems::Engine;
use cuework_systems::protocol::commands::ReleaseInput;
use cuework_systems::protocol::{Command, Reply};

use crate::access::Seat;
use crate::outbox::Outbox;

impl Seat {
    /// The token's player, or else the one who controls its object.
    pub fn player(&self, engine: &Engine) -> Option<u8> {
        self.player.or_else(|| match engine.read(&Query::new().object(self.object.clone()?).into()) {
            Ok(Reply::Object(view)) => view.controller?.player,
            _ => None,
        })
    }

    /// The token's object, or else the one that its player controls.
    pub fn object(&self, engine: &Engine) -> Option<Name> {
        self.object.clone().or_else(|| match engine.read(&Query::new().system("input").player(self.player?).into()) {
            Ok(Reply::Input(view)) => view.object,
            _ => None,
        })
    }
}

pub(super) struct Presence {
    streams: Vec<(Outbox, Seat)>,
    /// The seats whose input is still to be released, each with when.
    absent: Vec<(Seat, Instant)>,
}

impl Presence {
    /// The `seats` of a world that has restarted have `grace` to come back.
    pub fn new(seats: Vec<Seat>, grace: Duration) -> Self {
        Self { streams: Vec::new(), absent: seats.into_iter().map(|seat| (seat, Instant::now() + grace)).collect() }
    }

    pub fn arrive(&mut self, outbox: &Outbox, seat: Seat) {
        self.absent.retain(|(absent, _)| *absent != seat);
        if !self.streams.iter().any(|(known, _)| known.is(outbox)) {
            self.streams.push((outbox.clone(), seat));
        }
    }

    pub fn depart(&mut self, outbox: &Outbox, grace: Duration) {
        let gone = self.streams.extract_if(.., |(known, _)| known.is(outbox));
        self.absent.extend(gone.map(|(_, seat)| (seat, Instant::now() + grace)));
    }

    /// All that a crash would leave to be released.
    pub fn seats(&self) -> Vec<Seat> {
        let mut seats = Vec::new();
        for seat in self.streams.iter().map(|(_, seat)| seat).chain(self.absent.iter().map(|(seat, _)| seat)) {
            if !seats.contains(seat) {
                seats.push(seat.clone());
            }
        }
        seats
    }

    /// The commands that release those who are due by `now`, if any is. Two tokens may act as one player or object.
    pub fn releases(&self, now: Instant, engine: &Engine) -> Option<Vec<Command>> {
        let mut due = self.absent.iter().filter(|(_, when)| *when <= now).peekable();
        due.peek()?;
        let (present, mut commands) = (|| self.streams.iter().map(|(_, seat)| seat), Vec::new());
        for (seat, _) in due {
            if let Some(player) = seat.player(engine)
                && present().all(|other| other.player(engine) != Some(player))
            {
                commands.push(ReleaseInput::new().player(player).into());
            }
            if let Some(object) = seat.object(engine)
                && engine.store().named(&object).is_some_and(|owner| owner.template.interactor.is_some())
                && present().all(|other| other.object(engine).as_ref() != Some(&object))
            {
                commands.push(Use::new(object, false).into());
            }
        }
        Some(commands)
    }

    /// Forgets those who were due by `now`, whose commands are in the log.
    pub fn released(&mut self, now: Instant) {
        self.absent.retain(|(_, when)| *when > now);
    }
}
