//! Carries out a move step by step: it watches the simulation, and says what the player does next.

mod deeds;

use std::sync::Arc;

use cuework_actors::store::{ActorStore, ObjectRef};
use cuework_config::command::{Aim, Teleport};
use cuework_config::{NodeIndex, Tick};
use glam::Vec3;

use super::map::Waypoint;
use super::moves::Deed;
use super::players::{Drive, Gait};
use super::{Explorer, Gap, Move, Timing};
use crate::input::{ControllerDef, Input, Wish};
use crate::physics::Physics;
use crate::protocol::Command;
use crate::protocol::commands::SetVelocity;

/// Seconds without progress after which a player gives up: where all is still, and where something may yet make way.
const PATIENCE: [f32; 2] = [0.4, 4.0];
/// The progress that counts, in metres.
const PROGRESS: f32 = 0.02;
/// The steps by which perfect play could be quicker than one move of a race.
const HEAD_START: u8 = 3;

/// A move that is under way.
#[derive(Clone)]
pub(super) struct Errand {
    what: Arc<Move>,
    gait: Gait,
    /// Where the player is put before it sets out.
    start: Option<Vec3>,
    /// The corners that are still ahead, the last first.
    route: Vec<Waypoint>,
    /// Steps since it began, and since the deed or its present stage did.
    age: Tick,
    clock: Tick,
    stage: u8,
    /// How near it has come to where it is going, and the steps since it last came nearer.
    nearest: f32,
    stalled: Tick,
    /// The steps in which it has looked at a point and not had that in its focus.
    missed: Tick,
    /// Whether it should succeed, since nothing was under way as it began.
    is_sure: bool,
    /// The steps in which it may still go twice as far.
    head_start: u8,
}

/// How a deed stands after a step.
#[derive(PartialEq)]
enum Progress {
    Going,
    Done,
    Failed,
}

/// What a pilot sees in one step, and what it decides.
struct Cockpit<'a> {
    store: &'a ActorStore,
    physics: Option<&'a Physics>,
    input: Option<(&'a Input, &'a ControllerDef)>,
    player: ObjectRef<'a>,
    /// Whether something that matters is under way.
    is_busy: bool,
    wish: Wish,
    /// Metres a second, for a player with no controller.
    velocity: Vec3,
    commands: &'a mut Vec<Command>,
}

impl Cockpit<'_> {
    fn feet(&self) -> Vec3 {
        self.player.world(NodeIndex::ROOT).position
    }

    fn eye(&self) -> Vec3 {
        self.player.eye().map_or(self.feet(), |(eye, _)| eye)
    }

    fn seconds(&self, steps: Tick) -> f32 {
        steps as f32 * self.store.scene().rate.step_seconds()
    }

    fn is_airborne(&self) -> bool {
        self.physics.is_some_and(|physics| physics.is_airborne(self.player.id))
    }

    /// Holds one of the controller's buttons for this step.
    fn press(&mut self, action: fn(&ControllerDef) -> Option<usize>) {
        self.wish.buttons.extend(self.input.and_then(|(_, def)| action(def)));
    }

    fn look_at(&mut self, point: Vec3) {
        self.wish.look = Some(point);
        if self.input.is_none() && self.player.eye().is_some() && point != self.eye() {
            self.commands.push(Aim::new(self.player.name().clone(), point - self.eye()).into());
        }
    }

    /// Goes along `way` as fast as it can without passing its end.
    fn go(&mut self, gait: &Gait, way: Vec3, is_low: bool) {
        let ((direction, length), step) = (way.normalize_and_length(), self.seconds(1));
        let sprints = !is_low && gait.sprint_speed > gait.speed && length >= gait.sprint_speed * step;
        let speed = if is_low {
            gait.crouch_speed
        } else if sprints {
            gait.sprint_speed
        } else {
            gait.speed
        };
        self.wish.walk = if length > 0.0 { direction * (length / (speed * step)).min(1.0) } else { Vec3::ZERO };
        self.velocity = self.wish.walk * speed;
        if is_low {
            self.press(|def| def.crouch);
        } else if sprints {
            self.press(|def| def.sprint);
        }
    }
}

impl Errand {
    pub fn id(&self) -> u64 {
        self.what.id
    }

    /// Whether it has taken a step, so that nobody can begin at the same time any more.
    pub fn has_set_out(&self) -> bool {
        self.age > 0
    }

    fn next_stage(&mut self) {
        (self.stage, self.clock, self.nearest, self.stalled) = (self.stage + 1, 0, f32::MAX, 0);
    }

    /// Notes how far it still has to go, and says whether it has been held up for too long.
    fn is_stuck(&mut self, cockpit: &Cockpit<'_>, distance: f32) -> bool {
        (self.nearest, self.stalled) =
            if distance < self.nearest - PROGRESS { (distance, 0) } else { (self.nearest, self.stalled + 1) };
        cockpit.seconds(self.stalled) > PATIENCE[usize::from(cockpit.is_busy)] && self.stalled > 3
    }

    /// The way from `feet` to a point, unless it is there. With `is_passing`, it is as soon as one step of `seconds` would do.
    fn way_to(&self, point: Vec3, (feet, seconds): (Vec3, f32), is_passing: bool) -> Option<Vec3> {
        let way = if self.gait.drive == Drive::Teleport { point - feet } else { (point - feet).with_y(0.0) };
        let speed = if is_passing { 0.9 * self.gait.sprint_speed } else { 0.55 * self.gait.speed };
        (way.length() > (speed * seconds).min(0.25)).then_some(way)
    }

    /// Whether it is a walk, and the last step has brought it to its end.
    fn has_arrived(&self, store: &ActorStore, feet: Vec3) -> bool {
        let end = match (&self.what.deed, &self.route[..]) {
            (Deed::Stay, [last]) => last.spot,
            (Deed::Step(to), []) => *to,
            _ => return false,
        };
        let seconds = store.scene().rate.step_seconds();
        self.age >= self.what.delay && self.way_to(end.place(store), (feet, seconds), false).is_none()
    }

    fn head_for(&mut self, cockpit: &mut Cockpit<'_>, point: Vec3, is_low: bool, is_passing: bool) -> Progress {
        let Some(way) = self.way_to(point, (cockpit.feet(), cockpit.seconds(1)), is_passing) else {
            return Progress::Done;
        };
        // Beside a ledge that is only just too high to step onto, the grid has stands nearer than a capsule can come.
        let slack = self.gait.figure.map_or(0.0, |figure| 0.75 * figure.radius);
        let must_arrive = self.route.len() <= 1 && !matches!(self.what.deed, Deed::Leap { .. } | Deed::Use { .. });
        if self.stalled > 3 && way.length() < slack && !must_arrive {
            return Progress::Done;
        }
        cockpit.go(&self.gait, way, is_low);
        if self.is_stuck(cockpit, way.length()) { Progress::Failed } else { Progress::Going }
    }

    /// The way that it goes in this step besides its stride, while it has a head start and room for that.
    fn gain(&mut self, cockpit: &Cockpit<'_>) -> Option<Vec3> {
        let stride = cockpit.velocity * cockpit.seconds(1);
        let is_walking = !self.route.is_empty() || matches!(self.what.deed, Deed::Step(_));
        let way = stride.clamp_length_max((self.nearest - stride.length()).max(0.0));
        let gains = self.head_start > 0 && cockpit.is_busy && is_walking && way != Vec3::ZERO && !cockpit.is_airborne();
        self.head_start -= u8::from(gains);
        gains.then_some(way)
    }

    fn step(&mut self, cockpit: &mut Cockpit<'_>) -> Progress {
        self.age += 1;
        // It takes this step even if it is there already, so that players who set out together keep time.
        if self.age == 1 && self.what.start.is_some() {
            let jump = self.start.map(|start| teleport(cockpit, start));
            cockpit.commands.extend(jump);
            return Progress::Going;
        }
        while let Some(&Waypoint { spot, is_low }) = self.route.last() {
            let is_passing = self.route.len() > 1 || matches!(self.what.deed, Deed::Step(_));
            match self.head_for(cockpit, spot.place(cockpit.store), is_low, is_passing) {
                Progress::Done => (self.nearest, self.stalled, _) = (f32::MAX, 0, self.route.pop()),
                progress => return progress,
            }
        }
        if self.age < self.what.delay {
            return Progress::Going;
        }
        self.clock += 1;
        self.carry_out(cockpit)
    }
}

fn teleport(cockpit: &Cockpit<'_>, to: Vec3) -> Command {
    let place = cockpit.player.parent_world(NodeIndex::ROOT).local_point(to);
    Teleport::new(cockpit.player.name().clone()).position(place.to_array()).into()
}

impl Explorer<'_> {
    /// Gives a player its errand, or with no players has the deed done at once.
    pub(super) fn assign(&mut self, what: &Arc<Move>) {
        let (who, is_sure) = (what.who, self.pace() == super::Pace::Resting);
        self.memo.focus = what.focus;
        if self.memo.errands.is_empty() {
            self.watch.has_news = true;
            return self.commands.extend(deeds::as_command(&what.deed, self.engine.store(), None));
        }
        let Some((found, player)) = self.whereabouts(who).zip(self.player(who)) else { return };
        let (map, store, feet) = (&found.map, self.engine.store(), player.world(NodeIndex::ROOT).position);
        // A body that is held would be left behind.
        let may_skip = (self.script.is_none() || map.gait.drive != Drive::Input) && self.held(who).is_none();
        let start = what.start.filter(|&start| may_skip && start != feet);
        let locate =
            |point: Vec3, region: Option<u32>| map.locate(point, |stand| Some(map.area_of(stand).region) == region);
        let region = found.stand.map(|stand| map.area_of(stand).region);
        let from = start.map_or(found.stand, |start| locate(start, region));
        let stand = what.stand.place(store);
        let route = from.zip(locate(stand, region)).and_then(|(from, to)| map.route(from, to, &self.crowd(who)));
        let is_low = from.is_some_and(|from| map.stands[from].hold.is_low)
            || route.iter().flatten().last().is_some_and(|last| last.is_low);
        let mut route = route.unwrap_or_default();
        route.pop();
        route.push(Waypoint { spot: what.stand, is_low });
        route.reverse();
        let errand = Errand {
            what: what.clone(),
            gait: map.gait,
            start,
            route,
            age: 0,
            clock: 0,
            stage: 0,
            nearest: f32::MAX,
            stalled: 0,
            missed: 0,
            is_sure,
            head_start: if self.rules.timing == Timing::Generous { HEAD_START } else { 0 },
        };
        if let Deed::Grab { object, .. } = &what.deed {
            self.memo.steps.retain(|step| step != object);
        }
        // This one may get in the way of those who have set out.
        self.memo.errands.iter_mut().flatten().for_each(|other| other.is_sure = false);
        self.memo.errands[who] = Some(errand);
        self.memo.fresh &= !(1 << who);
    }

    /// Where the other characters and the loose bodies are, which a player had better walk round.
    pub(super) fn crowd(&self, who: usize) -> Vec<Vec3> {
        let (own, held) = (self.player(who).map(|player| player.id), self.held(who).map(|body| body.object));
        let is_in_way = |owner: &ObjectRef<'_>| {
            let is_loose = owner.template.is_dynamic(NodeIndex::ROOT)
                && self.footprint(*owner) != super::relevance::Footprint::Changing;
            (owner.template.is_character || is_loose)
                && ![own, held].contains(&Some(owner.id))
                && owner.is_enabled(NodeIndex::ROOT)
                && !owner.is_hung(NodeIndex::ROOT)
                && !self.memo.steps.contains(owner.name())
        };
        self.engine.store().objects().filter(is_in_way).map(|owner| owner.world(NodeIndex::ROOT).position).collect()
    }

    /// Ends every errand, since the players are suddenly somewhere else.
    pub(super) fn abandon_errands(&mut self) {
        self.memo.errands.fill(None);
        self.memo.fresh = 0;
    }

    /// Ends the walks that the last step has completed, and says whether it has any. So in a race the next move loses no step.
    pub(super) fn end_walks(&mut self) -> bool {
        let mut has_finished = false;
        for who in 0..self.memo.errands.len() {
            let Some((errand, player)) = self.memo.errands[who].as_ref().zip(self.player(who)) else { continue };
            let is_airborne = self.physics().is_some_and(|physics| physics.is_airborne(player.id));
            let feet = player.world(NodeIndex::ROOT).position;
            if errand.gait.drive == Drive::Input && !is_airborne && errand.has_arrived(self.engine.store(), feet) {
                (self.memo.errands[who], self.watch.finished_at[who]) = (None, Some(self.engine.tick()));
                has_finished = true;
            }
        }
        has_finished
    }

    /// Adds each player's commands for the next step, and says whether any has come to the end of its errand.
    pub(super) fn steer(&mut self) -> bool {
        let (store, world, mut has_finished) = (self.engine.store(), self.engine.world(), false);
        let is_busy = !self.facts.clocks.is_empty()
            || (self.script.is_some() && world.system().is_some_and(crate::navigation::Navigation::is_moving));
        let mut gains = Vec::new();
        for (who, (slot, hands)) in self.memo.errands.iter_mut().zip(&mut self.memo.hands).enumerate() {
            let Some(player) = self.rules.cast.get(store, who).filter(|_| slot.is_some() || !hands.is_idle()) else {
                has_finished |= slot.take().is_some();
                continue;
            };
            let input = world.system::<Input>().zip(player.template.keys::<ControllerDef>());
            let (wish, velocity, commands) = (Wish::default(), Vec3::ZERO, &mut self.commands);
            let mut cockpit =
                Cockpit { store, physics: world.system(), input, player, is_busy, wish, velocity, commands };
            let progress = slot.as_mut().map_or(Progress::Done, |errand| errand.step(&mut cockpit));
            let going = slot.as_mut().filter(|_| progress == Progress::Going);
            gains.extend(going.and_then(|errand| errand.gain(&cockpit)).map(|way| (player.id, way)));
            let drive = slot.as_ref().map_or(Drive::Input, |errand| errand.gait.drive);
            if let Some(errand) = slot.take_if(|_| progress != Progress::Going) {
                (cockpit.wish, cockpit.velocity, has_finished) =
                    (Wish { key: cockpit.wish.key, ..Wish::default() }, Vec3::ZERO, true);
                self.watch.finished_at[who] = Some(self.engine.tick() + 1);
                self.watch.has_failed |= progress == Progress::Failed;
                if progress == Progress::Failed && errand.is_sure {
                    self.watch.stumble = Some(Gap::new(
                        player.name(),
                        format!("the move \"{}\", which it failed to make", errand.what.words),
                    ));
                }
                if let (Deed::Drop { is_step: true, .. }, Some(body)) = (&errand.what.deed, &errand.what.body) {
                    self.memo.steps.push(body.clone());
                }
            }
            let (moves, is_walking) =
                (cockpit.velocity != Vec3::ZERO, cockpit.physics.is_some_and(|physics| physics.is_walking(player.id)));
            match (drive, input) {
                (Drive::Input, Some((input, _))) => hands.act((input, store), player, &cockpit.wish, cockpit.commands),
                (Drive::Teleport, _) if moves => {
                    cockpit.commands.push(teleport(&cockpit, cockpit.feet() + cockpit.velocity * cockpit.seconds(1)))
                }
                (Drive::Velocity, _) if moves || is_walking => {
                    cockpit.commands.push(SetVelocity::new(player.name().clone(), cockpit.velocity).into())
                }
                _ => {}
            }
        }
        for (id, way) in gains {
            if let Some(physics) = self.engine.system_mut::<Physics>() {
                physics.lengthen_stride(id, way);
            }
        }
        has_finished
    }
}
