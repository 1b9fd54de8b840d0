//! One walker's step: whether it waits or gives way, which way it goes, and whom it then pushes.

use glam::{Vec2, Vec3};
use smallvec::SmallVec;

use super::{Hindrance, PRESS_AFTER, TOUCH, Task, Urgency, Walker};
use crate::crowd::giving_way::{Class, Push, escape};
use crate::crowd::steering::{Wish, keep_clear, steer};
use crate::crowd::{Crowd, MAX_NEIGHBOURS, Member};

/// Seconds without progress before one that is not solid starts to squeeze past others.
const SQUEEZE_AFTER: f32 = 4.0;
/// Metres ahead that it has cleared.
const PUSH_REACH: f32 = 0.8;

impl Crowd {
    /// Takes a walker through one step among its `neighbours`, and gives how far it is to move.
    pub fn advance(&mut self, walker: &mut Walker, task: &Task<'_>, neighbours: &[u32]) -> Vec2 {
        let (own, stride) = (self.members[task.index], task.speed * task.seconds);
        let others: SmallVec<[&Member; MAX_NEIGHBOURS]> = neighbours
            .iter()
            .map(|&number| &self.members[number as usize])
            .filter(|other| Some(other.id) != task.target)
            .collect();
        // Those that it could touch in this step.
        let is_close = |other: &&&Member| {
            let reach = own.radius + other.radius + 2.0 * TOUCH + stride;
            other.flat().distance_squared(own.flat()) < reach * reach
        };
        let close = &others[..others.iter().rposition(|other| is_close(&other)).map_or(0, |last| last + 1)];
        let ground = walker.spot.map(|spot| (task.mesh, spot));
        let touch = |direction: Vec2| Push { direction, reach: TOUCH + stride };
        let heading = || task.leg.map_or(Vec2::ZERO, |leg| (leg.corner - own.flat()).normalize_or_zero());
        let is_queueing = |other: &Member| other.takes_turns && other.rank.class == Class::Waiting;
        let meets_queue = close.iter().any(|other| is_queueing(other) && touch(heading()).meets(&own, other));
        let waits_for = walker.mind_narrows(task, meets_queue);
        let mut rank = walker.own_rank(own.id, task, waits_for.is_some());
        let mut way = task.leg.filter(|_| waits_for.is_none()).map_or(Vec2::ZERO, |leg| leg.corner - own.flat());
        walker.hindrance = waits_for.map(Hindrance::Queue);

        let pusher =
            self.pushers[task.index].map(|number| &self.members[number as usize]).filter(|pusher| pusher.rank < rank);
        let mut is_giving_way = task.flight.is_some();
        if let Some(flight) = task.flight {
            way = flight * PUSH_REACH;
        } else if let Some((pusher, (push, lent))) =
            pusher.and_then(|pusher| Some((pusher, pusher.push.zip(pusher.rank.handed_down())?)))
        {
            rank = lent;
            // One that is going the same way clears it by going on, unless the two are wedged side by side.
            let is_wedged = walker.stalled > PRESS_AFTER && push.is_abreast(pusher, &own);
            if is_wedged || way.normalize_or_zero().dot(push.direction) < 0.5 {
                way = escape(&own, (pusher, push), ground, task.gates);
                (walker.hindrance, is_giving_way) = (Some(Hindrance::GivingWay(pusher.id)), true);
            }
        }
        walker.note_corner(task, (is_giving_way && task.flight.is_none()).then(|| way.length()));
        walker.note_progress(task, is_giving_way);

        let (direction, distance) = way.normalize_and_length();
        let squeeze = if task.is_solid { 1.0 } else { (1.0 - (walker.stuck - SQUEEZE_AFTER) / 2.0).clamp(0.0, 1.0) };
        let wanted = direction * task.speed * (distance / stride).min(1.0);
        let is_in_turn = matches!(rank.class, Class::Going | Class::Cornered);
        let ahead = close.iter().find(|other| touch(direction).meets(&own, other));
        let velocity = match task.leg.filter(|_| !is_giving_way) {
            None => wanted,
            // It keeps its place in the file.
            Some(_) if is_in_turn && ahead.is_some_and(|other| other.takes_turns && other.rank < rank) => {
                direction * ahead.map_or(0.0, |other| other.velocity.dot(direction)).clamp(0.0, task.speed) / 2.0
            }
            Some(leg) => {
                let is_open = |motion: Vec2| {
                    ground.is_none_or(|(mesh, spot)| {
                        let target = spot.point + motion.as_dvec2();
                        mesh.cast(spot, target, task.gates).point == target
                    })
                };
                let wish = Wish {
                    velocity: wanted,
                    seconds: if task.is_detour { distance } else { leg.left } / task.speed,
                    squeeze,
                };
                steer(&own, &wish, others.iter().copied().filter(|other| !(is_in_turn && other.takes_turns)), is_open)
            }
        };
        let slide = |motion: Vec2| {
            let Some((mesh, spot)) = ground else { return motion };
            let target = own.flat().as_dvec2() + motion.as_dvec2();
            let next = mesh.slide(spot, target, task.gates);
            walker.spot = Some(next);
            if next.point == target { motion } else { (next.point.as_vec2() - own.flat()).clamp_length_max(stride) }
        };
        let motion = match velocity == Vec2::ZERO {
            true => Vec2::ZERO,
            false => keep_clear(&own, (velocity * task.seconds, 0.97 * squeeze), close, slide),
        };

        let is_held_up = motion.dot(direction) < 0.5 * stride.min(distance) || walker.stalled > PRESS_AFTER;
        walker.hindrance = walker.hindrance.or(ahead.filter(|_| is_held_up).map(|other| Hindrance::Blocked(other.id)));
        // Waiting in a queue that moves is not being stuck.
        if let Some(Hindrance::Queue(id) | Hindrance::GivingWay(id) | Hindrance::Blocked(id)) = walker.hindrance
            && let Some(other) = self.walker(id).filter(|other| other.is_walking)
        {
            walker.stuck = walker.stuck.min(other.stuck + task.seconds);
        }
        let presses = distance > 0.0
            && (rank.class < Class::Walking
                || rank.depth > 0
                || (walker.pressing > 0.0 && task.urgency != Urgency::Low));
        let reach = PUSH_REACH.min(if is_giving_way { distance } else { task.leg.map_or(0.0, |leg| leg.left) });
        (walker.rank, walker.push) = (rank, presses.then_some(Push { direction, reach }));
        walker.has_swerved |= is_giving_way || motion != wanted * task.seconds;
        walker.velocity = motion / task.seconds + 0.0;
        drop(others);
        let member = &mut self.members[task.index];
        member.velocity = walker.velocity;
        member.position += Vec3::new(motion.x, 0.0, motion.y);
        motion
    }
}
