//! Which players have a stream. The first joins its player. When the last has closed the player stops, and in a while leaves.

use std::time::{Duration, Instant};

use cuework_config::Name;
use cuework_config::command::Use;
use cuework_systems::Engine;
use cuework_systems::protocol::Command;
use cuework_systems::protocol::commands::{Join, Leave, ReleaseInput};

use crate::access::Seat;
use crate::outbox::Outbox;
use crate::wire::{Message, PlayerStatus};

impl Seat {
    /// Whether both act as one player, or with no player as one object. Two tokens may.
    fn is_same(&self, other: &Self, engine: &Engine) -> bool {
        match (self.player(engine), other.player(engine)) {
            (None, None) => self.object == other.object,
            (own, others) => own == others,
        }
    }

    /// The command that gives its player an object, if it needs one and there is one to give.
    fn join(&self, engine: &Engine, pending: &[Command]) -> Option<Command> {
        let player = self.player?;
        let is_leaving =
            pending.iter().any(|it| matches!(it, Command::Leave(leave) if leave.player == i64::from(player)));
        let object = match &self.object {
            _ if engine.object_of(player).is_some() && !is_leaving => return None,
            Some(object)
                if engine.store().named(object)?.template.is_controlled && engine.player_of(object).is_none() =>
            {
                object
            }
            None if engine.scene().players.is_some() => &Name::default(),
            _ => return None,
        };
        Some(Join::new(player, object).into())
    }
}

/// A seat whose stream has closed.
struct Absence {
    seat: Seat,
    /// When its input is to be released, until that has been done.
    release: Option<Instant>,
    leave: Instant,
}

pub(super) struct Presence {
    streams: Vec<(Outbox, Seat)>,
    absences: Vec<Absence>,
    /// The seats that are still to be joined.
    newcomers: Vec<Seat>,
    /// How long a player who has dropped keeps its object.
    grace: Duration,
    /// What the streams have been told.
    told: Vec<(Seat, PlayerStatus)>,
}

fn notice(seat: &Seat, status: PlayerStatus, engine: &Engine) -> Message {
    Message::Presence { tick: engine.tick(), player: seat.player(engine), object: seat.object(engine), status }
}

impl Presence {
    /// The `seats` of a world that has restarted have `patience` to come back before they count as dropped.
    pub fn new(seats: Vec<Seat>, patience: Duration, grace: Duration) -> Self {
        let mut presence =
            Self { streams: Vec::new(), absences: Vec::new(), newcomers: Vec::new(), grace, told: Vec::new() };
        seats.into_iter().for_each(|seat| presence.miss(seat, patience));
        presence
    }

    fn miss(&mut self, seat: Seat, patience: Duration) {
        let release = Instant::now() + patience;
        self.absences.retain(|absence| absence.seat != seat);
        self.absences.push(Absence { seat, release: Some(release), leave: release + self.grace });
    }

    /// Notes the seat that a stream has from now on.
    pub fn arrive(&mut self, outbox: &Outbox, seat: Option<Seat>) {
        if self.streams.iter().any(|(known, own)| known.is(outbox) && Some(own) == seat.as_ref()) {
            return;
        }
        self.depart(outbox, Duration::ZERO);
        if let Some(seat) = seat {
            self.absences.retain(|absence| absence.seat != seat);
            self.streams.push((outbox.clone(), seat.clone()));
            self.newcomers.push(seat);
        }
    }

    pub fn depart(&mut self, outbox: &Outbox, patience: Duration) {
        if let Some(position) = self.streams.iter().position(|(known, _)| known.is(outbox)) {
            let (_, seat) = self.streams.remove(position);
            self.miss(seat, patience);
        }
    }

    /// Has every player who is there be joined again, since the world has become another.
    pub fn renew(&mut self) {
        self.newcomers = self.streams.iter().map(|(_, seat)| seat.clone()).collect();
    }

    /// All that a crash would leave to be released.
    pub fn seats(&self) -> Vec<Seat> {
        let mut seats = Vec::new();
        for seat in self.streams.iter().map(|(_, seat)| seat).chain(self.absences.iter().map(|absence| &absence.seat)) {
            if !seats.contains(seat) {
                seats.push(seat.clone());
            }
        }
        seats
    }

    /// The commands that join, release and remove those who are due by `now`, if any is. They are to follow `pending`.
    pub fn commands(&self, now: Instant, engine: &Engine, pending: &[Command]) -> Option<Vec<Command>> {
        let is_due = |absence: &&Absence| absence.release.unwrap_or(absence.leave) <= now;
        let mut due = self.absences.iter().filter(is_due).peekable();
        if due.peek().is_none() && self.newcomers.is_empty() {
            return None;
        }
        let (present, mut commands) = (|| self.streams.iter().map(|(_, seat)| seat), Vec::new());
        for Absence { seat, release, leave } in due {
            let player = seat.player(engine).filter(|_| present().all(|other| !other.is_same(seat, engine)));
            if release.is_some() {
                commands.extend(player.map(|player| Command::from(ReleaseInput::new().player(player))));
                if let Some(object) = seat.object(engine)
                    && engine.store().named(&object).is_some_and(|owner| owner.template.interactor.is_some())
                    && present().all(|other| other.object(engine).as_ref() != Some(&object))
                {
                    commands.push(Use::new(object, false).into());
                }
            }
            let is_last = self.absences.iter().all(|other| other.leave <= now || !other.seat.is_same(seat, engine));
            // An object that the scene declares stays its player's, since nothing would say which to give back.
            let leaver = player.filter(|&player| *leave <= now && is_last && engine.has_spawned(player));
            commands.extend(leaver.map(|player| Command::from(Leave::new(player))));
        }
        commands.extend(self.newcomers.iter().filter_map(|seat| seat.join(engine, pending)));
        Some(commands)
    }

    /// Notes that the commands for `now` are in the log.
    pub fn settle(&mut self, now: Instant) {
        self.newcomers.clear();
        for absence in &mut self.absences {
            absence.release.take_if(|when| *when <= now);
        }
        self.absences.retain(|absence| absence.leave > now);
    }

    /// A message for each player whose status is not what the streams were last told.
    pub fn news(&mut self, engine: &Engine) -> Vec<Message> {
        let was_told = |seat: &Seat| self.told.iter().find(|(other, _)| other.is_same(seat, engine)).map(|told| told.1);
        let connected = self.streams.iter().map(|(_, seat)| (seat, Some(PlayerStatus::Connected)));
        // One that may yet come back unnoticed stays as it was.
        let absent = self.absences.iter().map(|Absence { seat, release, .. }| {
            (seat, if release.is_some() { was_told(seat) } else { Some(PlayerStatus::Dropped) })
        });
        let mut roster = Vec::<(Seat, PlayerStatus)>::new();
        for (seat, status) in connected.chain(absent) {
            if roster.iter().all(|(other, _)| !other.is_same(seat, engine)) {
                roster.extend(status.map(|status| (seat.clone(), status)));
            }
        }
        let changed = roster.iter().filter(|(seat, status)| was_told(seat) != Some(*status));
        let gone = self.told.iter().filter(|(seat, _)| roster.iter().all(|(other, _)| !other.is_same(seat, engine)));
        let news = changed.map(|(seat, status)| notice(seat, *status, engine));
        let news = news.chain(gone.map(|(seat, _)| notice(seat, PlayerStatus::Left, engine))).collect();
        self.told = roster;
        news
    }

    /// A message for each player, for a stream that begins.
    pub fn roster(&self, engine: &Engine) -> Vec<Message> {
        self.told.iter().map(|(seat, status)| notice(seat, *status, engine)).collect()
    }
}
