//! One walker's state: its route, its progress and its rank.

mod advance;

use glam::{Vec2, Vec3, Vec3Swizzles};
use serde::{Deserialize, Serialize};

use super::giving_way::{Class, Push, Rank};
use super::route::leads_to;
use super::turns::Turn;
use super::{Leg, Member, Route};
use crate::{Gates, Navmesh, Spot};

/// Metres that count as progress, unless it is too slow to go so far soon.
const PROGRESS: f32 = 0.25;
/// Seconds without progress, before it has others give way, and before it tries another order with them.
const PRESS_AFTER: f32 = 0.4;
const JAMMED_AFTER: f32 = 2.5;
/// Seconds for which it goes on pressing after that has helped.
const PRESS_FOR: f32 = 0.7;
/// Metres within which someone ahead holds it up.
const TOUCH: f32 = 0.1;
/// Metres short of a narrow stretch at which it waits for its turn.
const WAIT_SHORT: f32 = 1.6;
/// Metres farther back within which it keeps its place, or joins those who wait.
const QUEUE_LENGTH: f32 = 3.0;
/// Metres past a narrow stretch at which it has left that.
const CLEAR_OF: f32 = 0.5;

/// Who keeps a walker from going on.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Hindrance {
    /// It waits for its turn at a narrow stretch.
    Queue(u32),
    /// It steps aside or backs off.
    GivingWay(u32),
    /// It has someone in front of it.
    Blocked(u32),
}

/// What is kept of a walker between steps.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Walker {
    /// Nothing when it must be planned again.
    pub route: Option<Route>,
    /// Where it was on the mesh when it last moved.
    pub spot: Option<Spot>,
    /// What it chose in the last step.
    pub velocity: Vec2,
    /// Seconds since it made progress.
    pub stalled: f32,
    /// Seconds that it has been held up since it was nearest to its goal, or since whoever holds it up was.
    pub stuck: f32,
    /// In the last step.
    pub hindrance: Option<Hindrance>,
    /// Metres to the end of its route in the last step, and how many it has gained since it last made progress.
    left: Option<f32>,
    gained: f32,
    /// The least that it has had left to go.
    best: Option<f32>,
    /// Seconds for which it will have others give way.
    pressing: f32,
    /// Seconds for which it has had to give way, and has had a wall or a dead queue behind it.
    pinned: f32,
    /// Whether it has left the straight line to its next corner, and so may have a wall between.
    has_swerved: bool,
    rank: Rank,
    push: Option<Push>,
    pub(super) turn: Option<Turn>,
}

/// How a walker stands with others.
#[derive(Clone, Copy, PartialEq)]
pub enum Urgency {
    /// It has nobody give way, and takes no turn.
    Low,
    /// It has others give way when it has its turn or is held up.
    Usual,
    /// It has others give way from the first.
    High,
}

/// What a walker is to do in one step.
pub struct Task<'a> {
    /// Its number in the crowd.
    pub index: usize,
    /// What it walks on. With no spot, no wall stops it.
    pub mesh: &'a Navmesh,
    /// The areas that it may step into.
    pub gates: Gates<'a>,
    /// Nothing if it is to stand, unless it is in someone's way.
    pub leg: Option<Leg>,
    /// A way to go before all else, of unit length.
    pub flight: Option<Vec2>,
    /// How it stands with others.
    pub urgency: Urgency,
    /// Whether its route leads round those who stand about, so that it need not swerve before each corner.
    pub is_detour: bool,
    /// Someone that it is meant to walk up to.
    pub target: Option<u32>,
    /// Whether it cannot squeeze past others.
    pub is_solid: bool,
    /// Metres a second.
    pub speed: f32,
    /// The length of the step.
    pub seconds: f32,
    /// The number of the step.
    pub tick: u64,
}

impl Walker {
    #[inline]
    pub(super) fn show(&self, member: &mut Member) {
        (member.velocity, member.stuck, member.rank, member.push) = (self.velocity, self.stuck, self.rank, self.push);
        member.takes_turns = self.turn.is_some();
    }

    /// Takes a new route to the same goal. Going back and forth between two of those is no progress.
    pub fn set_route(&mut self, route: Route) {
        (self.route, self.left, self.has_swerved) = (Some(route), None, false);
    }

    /// Drops its route, because the level or its goal has changed.
    pub fn drop_route(&mut self) {
        (self.route, self.best) = (None, None);
    }

    /// Forgets all but where it is and how it moves.
    pub fn start_afresh(&mut self) {
        *self = Self { spot: self.spot, velocity: self.velocity, ..Self::default() };
    }

    /// Whether it has no need of a step while it has nowhere to go and is in nobody's way.
    #[inline]
    pub fn is_at_rest(&self) -> bool {
        self.velocity == Vec2::ZERO && self.push.is_none() && self.hindrance.is_none()
    }

    /// Whether it has made no progress for a while.
    #[inline]
    pub fn is_stalled(&self) -> bool {
        self.stalled > PRESS_AFTER
    }

    /// Whether it waits for its turn.
    #[inline]
    pub fn is_queueing(&self) -> bool {
        matches!(self.hindrance, Some(Hindrance::Queue(_)))
    }

    /// Drops the corners that are behind it, and gives the next. Nothing if it has no route, or has strayed behind a wall.
    ///
    /// It cuts a corner only through areas that `gates` allow, and only if `is_free` finds nobody in the way.
    pub fn follow(
        &mut self,
        mesh: &Navmesh,
        (own, stride): (Vec2, f32),
        gates: Gates<'_>,
        is_free: impl Fn(Vec2) -> bool,
    ) -> Option<Leg> {
        let (route, spot) = (self.route.as_mut()?, self.spot);
        let is_clear = |point: Vec3| {
            spot.is_some_and(|spot| {
                let home = mesh.polygon(spot.polygon);
                home.admits(home, gates) && leads_to(mesh, spot, (point, 1e-3), gates) && is_free(point.xz())
            })
        };
        // One that is on its line follows that, so as to keep its berth at the corners.
        route.drop_corners(own, stride / 2.0 + 1e-3, |point| self.has_swerved && is_clear(point));
        let is_lost = |spot: Spot| !leads_to(mesh, spot, (route.next_corner(), 0.3), &|_| true);
        (!(self.has_swerved && self.stalled > PRESS_AFTER / 2.0 && spot.is_some_and(is_lost))).then(|| route.leg(own))
    }

    /// Asks for a turn at the next narrow stretch, or gives up the one that it has passed. Gives whom it must wait for.
    fn mind_narrows(&mut self, task: &Task<'_>, meets_queue: bool) -> Option<u32> {
        let route = self.route.as_mut().zip(task.leg).filter(|_| task.urgency == Urgency::Usual);
        let Some((route, Leg { left, .. })) = route else {
            self.turn = None;
            return None;
        };
        if route.narrows.pop_front_if(|narrows| left < narrows.exit() - CLEAR_OF).is_some() {
            self.turn = None;
        }
        let short = route.narrows.front().map_or(f32::MAX, |narrows| left - narrows.entry());
        let asking_from = WAIT_SHORT + 0.15 * task.speed;
        if short < asking_from || meets_queue {
            self.turn.get_or_insert(Turn::Waiting(task.tick, None));
        }
        self.turn.take_if(|_| short > asking_from + QUEUE_LENGTH);
        match self.turn {
            Some(Turn::Waiting(_, other)) if short < WAIT_SHORT || meets_queue => other,
            _ => None,
        }
    }

    fn own_rank(&self, id: u32, task: &Task<'_>, is_waiting: bool) -> Rank {
        let centimetres = |metres: f32| u64::from((metres * 100.0) as u32);
        let (class, order) = match (task.leg, self.turn) {
            _ if task.flight.is_some() => (Class::Fleeing, 0),
            (None, _) => (if self.route.is_some() { Class::Waiting } else { Class::Idle }, 0),
            _ if task.urgency == Urgency::Low => (Class::Idle, 0),
            (Some(leg), Some(Turn::Escaping)) => (Class::Cornered, centimetres(leg.left)),
            _ if is_waiting => (Class::Waiting, 0),
            _ if self.stuck > JAMMED_AFTER => {
                let round = (task.tick as f64 * f64::from(task.seconds / JAMMED_AFTER)) as u64;
                (
                    Class::Jammed,
                    (round ^ u64::from(id) << 32)
                        .wrapping_mul(0x9e37_79b9_7f4a_7c15)
                        .swap_bytes()
                        .wrapping_mul(round * 2 + 1),
                )
            }
            (Some(leg), Some(Turn::Going(since))) => {
                let exit =
                    self.route.as_ref().and_then(|route| route.narrows.front()).map_or(0.0, |narrows| narrows.exit());
                (Class::Going, since << 24 | centimetres(leg.left - exit + 2.0 * CLEAR_OF).min(0xff_ffff))
            }
            (Some(leg), _) if task.urgency == Urgency::High => (Class::Going, centimetres(leg.left)),
            _ => (Class::Walking, 0),
        };
        Rank { class, order, id, depth: 0 }
    }

    /// Takes its turn at once if it cannot give way. `escape` is the metres that it has for that, if it must.
    fn note_corner(&mut self, task: &Task<'_>, escape: Option<f32>) {
        // By where it has got to, since a character that leans on a wall still has a velocity.
        let is_still = self
            .left
            .zip(task.leg)
            .is_none_or(|(before, leg)| (before - leg.left).abs() < 0.2 * task.speed * task.seconds);
        let is_pinned = escape.is_some_and(|room| room < TOUCH || self.stuck > JAMMED_AFTER / 2.0) && is_still;
        self.pinned = if is_pinned { self.pinned + task.seconds } else { self.pinned.max(task.seconds) - task.seconds };
        if self.pinned > PRESS_AFTER && self.stuck > PRESS_AFTER && self.turn.is_some() {
            (self.turn, self.pinned) = (Some(Turn::Escaping), 0.0);
        } else if let (Some(Turn::Escaping), true) =
            (self.turn, self.stalled > JAMMED_AFTER && self.stalled % JAMMED_AFTER < task.seconds)
        {
            self.turn = Some(Turn::Going(task.tick));
        }
    }

    fn note_progress(&mut self, task: &Task<'_>, is_giving_way: bool) {
        let before = std::mem::replace(&mut self.left, task.leg.map(|leg| leg.left));
        let Some(left) = self.left else { return };
        self.gained = if is_giving_way { 0.0 } else { self.gained + before.map_or(0.0, |before| before - left) };
        if self.gained >= PROGRESS.min(0.15 * task.speed) {
            let is_record = self.best.is_none_or(|best| left < best - self.gained / 2.0);
            // Walking freely does not count against it, even the long way round.
            let forgiven = if is_record { self.stuck } else { self.stalled.min(PRESS_AFTER / 2.0).min(self.stuck) };
            self.best = if is_record { Some(left) } else { self.best };
            (self.gained, self.stalled, self.stuck) = (0.0, 0.0, self.stuck - forgiven);
        } else {
            self.stalled += task.seconds;
            self.stuck += task.seconds;
        }
        self.pressing =
            if self.stalled > PRESS_AFTER { PRESS_FOR } else { self.pressing.max(task.seconds) - task.seconds };
    }
}
