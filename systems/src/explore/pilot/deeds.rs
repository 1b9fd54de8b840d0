//! What a player does once it has got to its place.

use cuework_actors::inspect::Attempt;
use cuework_actors::store::{ActorStore, ObjectRef};
use cuework_config::command::{Interact, TypeKey};
use cuework_config::{Name, NodeIndex, Tick};
use glam::{Quat, Vec3};

use super::super::map::Spot;
use super::super::moves::{Deed, Posture, Swing, handle_of, middle_of};
use super::{Cockpit, Errand, Progress, teleport};
use crate::Device;
use crate::protocol::Command;
use crate::protocol::commands::{Grab, Release};

/// Seconds in which a player must get something into its focus, or a held body to where it wants it.
const AIMING: f32 = 1.5;
/// The degrees to the left of a point at which a player then looks in turn, for so many seconds each, and from so many metres.
const SWERVES: [f32; 9] = [0.0, 20.0, -20.0, 40.0, -40.0, 60.0, -60.0, 80.0, -80.0];
const GLANCE: f32 = 0.25;
const FAR: f32 = 50.0;
/// Seconds after which a player stops pushing or pulling.
const HAULING: f32 = 20.0;
/// Metres by which a hand leads the body that it drags.
const LEAD: f32 = 0.25;

/// The command by which a host has a point used.
pub(super) fn as_command(deed: &Deed, store: &ActorStore, player: Option<ObjectRef<'_>>) -> Option<Command> {
    let Deed::Use { object, node, attempt, .. } = deed else { return None };
    let instigator = player.map(|player| player.name().clone());
    Some(match attempt {
        Attempt::Key(key) => {
            let mut command = TypeKey::new(object.clone(), key.clone());
            command.instigator = instigator;
            command.into()
        }
        Attempt::Choice(choice, _) => {
            let mut command =
                Interact::new(object.clone()).node(store.named(object)?.template.node_name(*node).clone());
            (command.choice, command.instigator) = ((*choice > 0).then_some(*choice as i64), instigator);
            command.into()
        }
    })
}

impl Errand {
    pub(super) fn carry_out(&mut self, cockpit: &mut Cockpit<'_>) -> Progress {
        let what = self.what.clone();
        let named = |name: &Name| cockpit.store.named(name);
        match &what.deed {
            Deed::Stay => Progress::Done,
            Deed::Step(to) => self.land(cockpit, *to, false),
            Deed::Touch(point) if self.head_for(cockpit, *point, false, false) == Progress::Going => Progress::Going,
            Deed::Touch(_) => Progress::Done,
            &Deed::Leap { aim, jumps, is_from_edge, is_low } => self.leap(cockpit, aim, (jumps, is_from_edge, is_low)),
            Deed::Link { to, steps } if self.clock >= *steps => {
                cockpit.commands.push(teleport(cockpit, *to));
                Progress::Done
            }
            Deed::Link { .. } => Progress::Going,
            Deed::Press(_) if self.clock > 1 => Progress::Done,
            Deed::Press(action) => {
                cockpit.wish.buttons.push(*action);
                Progress::Going
            }
            Deed::Use { .. } if cockpit.input.is_none() => {
                cockpit.commands.extend(as_command(&what.deed, cockpit.store, Some(cockpit.player)));
                Progress::Done
            }
            Deed::Use { object, node, attempt, posture } => {
                self.operate(cockpit, named(object), *node, attempt, *posture)
            }
            Deed::Grab { object, node } => {
                named(object).map_or(Progress::Failed, |body| self.grab(cockpit, middle_of(body, *node)))
            }
            Deed::Drop { spot, .. } => self.put_down(cockpit, *spot),
            Deed::Release => self.let_go(cockpit),
            Deed::Drag(swing) => named(&swing.object).map_or(Progress::Failed, |body| self.drag(cockpit, body, swing)),
            Deed::Swing(swing) => {
                named(&swing.object).map_or(Progress::Failed, |body| self.swing(cockpit, body, swing))
            }
            Deed::Push { object, to, is_aimed } => {
                match named(object).map_or(Progress::Failed, |body| self.push(cockpit, body, *to)) {
                    Progress::Failed if !is_aimed => Progress::Done,
                    progress => progress,
                }
            }
        }
    }

    /// Goes to a point, and is there once it has ground under it.
    fn land(&mut self, cockpit: &mut Cockpit<'_>, to: Spot, is_low: bool) -> Progress {
        match self.head_for(cockpit, to.place(cockpit.store), is_low, false) {
            _ if cockpit.is_airborne() && cockpit.seconds(self.clock) < HAULING => Progress::Going,
            progress => progress,
        }
    }

    fn leap(
        &mut self,
        cockpit: &mut Cockpit<'_>,
        aim: Spot,
        (jumps, is_from_edge, is_low): (bool, bool, bool),
    ) -> Progress {
        let progress = self.land(
            cockpit,
            aim,
            is_low && (self.stage > 0 || !jumps) && cockpit.feet().y >= aim.place(cockpit.store).y - 0.3,
        );
        if jumps && self.stage == 0 {
            let radius = self.gait.figure.map_or(0.0, |figure| figure.radius);
            let behind = cockpit.feet() + cockpit.velocity * cockpit.seconds(1)
                - cockpit.velocity.normalize_or_zero() * 0.7 * radius;
            let has_floor = cockpit
                .physics
                .and_then(|physics| physics.ground(behind + Vec3::Y * 0.5, 1.0, cockpit.player.id))
                .is_some();
            if !(is_from_edge && has_floor && self.stalled == 0 && progress == Progress::Going) {
                cockpit.press(|def| def.jump);
                self.next_stage();
            }
            return Progress::Going;
        }
        // To miss is no fault of the search, which tries more jumps than can be made.
        if progress == Progress::Going { progress } else { Progress::Done }
    }

    /// Where it looks to get a point into its focus. From over the shoulder, something else may be in the way of a straight look.
    fn glance(&self, cockpit: &Cockpit<'_>, point: Vec3) -> Vec3 {
        let overdue = cockpit.seconds(self.missed) - AIMING;
        let Some(degrees) = SWERVES.get((overdue / GLANCE) as usize).filter(|_| overdue >= 0.0) else { return point };
        let way = (point - cockpit.eye()).normalize_or_zero();
        cockpit.eye() + Quat::from_rotation_y(degrees.to_radians()) * way * FAR
    }

    /// Looks at a point, chooses, and presses and holds `use`. Then it types its key, and stops typing.
    fn operate(
        &mut self,
        cockpit: &mut Cockpit<'_>,
        owner: Option<ObjectRef<'_>>,
        node: NodeIndex,
        attempt: &Attempt,
        posture: Posture,
    ) -> Progress {
        let Some((input, _)) = cockpit.input else { return Progress::Failed };
        let (choice, is_typing) = input.selection(cockpit.player);
        let point = owner.and_then(|owner| cockpit.store.points(owner).into_iter().find(|&(own, _)| own == node));
        let is_focused = owner.is_some_and(|owner| cockpit.player.focused_node() == Some(owner.id.node(node)));
        if let Some((_, point)) = point.filter(|_| self.stage < 2) {
            self.missed += Tick::from(self.stage == 0 && !is_focused && posture != Posture::Jumping);
            cockpit.look_at(self.glance(cockpit, point));
        }
        match posture {
            Posture::Crouched => cockpit.press(|def| def.crouch),
            Posture::Jumping if self.stage == 0 && self.clock == 1 => cockpit.press(|def| def.jump),
            _ => {}
        }
        let key = |name: &Name| Device::Key.find(name).ok();
        match (self.stage, attempt) {
            (0, _) => {
                // A choice is made in one step and used in the next, and the button must have been up before.
                match attempt {
                    _ if !is_focused || self.clock == 1 => {}
                    Attempt::Choice(wanted, _) if *wanted != choice && self.clock.is_multiple_of(2) => {
                        cockpit.press(|def| def.next_choice)
                    }
                    Attempt::Choice(wanted, _) if *wanted != choice => {}
                    _ => {
                        cockpit.press(|def| def.operate);
                        self.next_stage();
                    }
                }
                let choices = if let Attempt::Choice(wanted, _) = attempt { 2 * *wanted as u64 } else { 0 };
                let patience = AIMING + GLANCE * SWERVES.len() as f32;
                let is_late = cockpit.seconds(self.clock.saturating_sub(choices + 4)) > patience;
                if point.is_none() || is_late { Progress::Failed } else { Progress::Going }
            }
            (1, _) if cockpit.player.is_confirming() => {
                cockpit.press(|def| def.operate);
                Progress::Going
            }
            (1, Attempt::Key(name)) if is_typing => {
                cockpit.wish.key = key(name);
                self.next_stage();
                Progress::Going
            }
            _ if is_typing => {
                cockpit.wish.key = key(&Name::new("Escape"));
                Progress::Going
            }
            _ if cockpit.is_airborne() => Progress::Going,
            _ => Progress::Done,
        }
    }

    fn is_holding(cockpit: &Cockpit<'_>) -> bool {
        cockpit.physics.is_some_and(|physics| physics.is_holding(cockpit.player.id))
    }

    /// Presses `grab` in every other step, or gives `command` in its place.
    fn toggle_grip(&self, cockpit: &mut Cockpit<'_>, command: Command) -> Progress {
        match cockpit.input {
            _ if self.clock % 2 == 1 => {}
            Some((_, def)) if def.grab.is_none() => cockpit.press(|def| def.operate),
            Some(_) => cockpit.press(|def| def.grab),
            None => cockpit.commands.push(command),
        }
        if cockpit.seconds(self.clock) > AIMING && self.clock > 4 { Progress::Failed } else { Progress::Going }
    }

    fn grab(&mut self, cockpit: &mut Cockpit<'_>, point: Vec3) -> Progress {
        if Self::is_holding(cockpit) {
            return Progress::Done;
        }
        cockpit.look_at(point);
        self.toggle_grip(cockpit, Grab::new(cockpit.player.name().clone()).into())
    }

    fn let_go(&mut self, cockpit: &mut Cockpit<'_>) -> Progress {
        if Self::is_holding(cockpit) {
            self.toggle_grip(cockpit, Release::new(cockpit.player.name().clone()).into())
        } else {
            Progress::Done
        }
    }

    /// Holds a body over a spot until it hangs still, and lets go.
    fn put_down(&mut self, cockpit: &mut Cockpit<'_>, spot: Spot) -> Progress {
        let (eye, spot) = (cockpit.eye(), spot.place(cockpit.store));
        let arm = cockpit.player.template.interactor.as_ref().map_or(0.0, |spec| spec.hold_distance);
        let sag = (arm * arm - (spot - eye).with_y(0.0).length_squared()).max(0.0).sqrt();
        cockpit.look_at(spot.with_y(if eye.y - sag > spot.y + 0.2 {
            eye.y - sag
        } else if eye.y > spot.y + 0.5 {
            spot.y + 0.3
        } else {
            eye.y + sag
        }));
        let held = cockpit.physics.and_then(|physics| Some((physics, physics.held_by(cockpit.player.id)?.0)));
        let is_still = held
            .is_none_or(|(physics, body)| physics.awake_bodies().all(|(other, speed)| other != body || speed < 0.2));
        if self.stage == 0 && ((is_still && self.clock > 2) || cockpit.seconds(self.clock) > AIMING) {
            self.next_stage();
        }
        if self.stage == 0 { Progress::Going } else { self.let_go(cockpit) }
    }

    /// The way that a point of a constrained body has still to go, in metres, unless the body has stopped or got there.
    fn still_to_swing(
        &mut self,
        cockpit: &Cockpit<'_>,
        body: ObjectRef<'_>,
        swing: &Swing,
        point: Vec3,
    ) -> Option<Vec3> {
        let (value, per_unit) = cockpit.physics?.constraint_motion(body, swing.constraint, point)?;
        let way = per_unit * (swing.target - value);
        let is_over =
            way.length() < 0.01 || self.is_stuck(cockpit, way.length()) || cockpit.seconds(self.clock) > HAULING;
        (!is_over).then_some(way)
    }

    /// Grabs a constrained body, and leads it by hand while keeping at arm's length.
    fn drag(&mut self, cockpit: &mut Cockpit<'_>, body: ObjectRef<'_>, swing: &Swing) -> Progress {
        let Some((_, Some((point, arm)))) = cockpit.physics.and_then(|physics| physics.held_by(cockpit.player.id))
        else {
            let handle = cockpit.physics.and_then(|physics| handle_of(physics, body, swing.constraint));
            return handle.filter(|_| self.stage == 0).map_or(Progress::Done, |handle| self.grab(cockpit, handle));
        };
        if self.stage == 0 {
            self.next_stage();
        }
        let Some(way) = self.still_to_swing(cockpit, body, swing, point) else { return Progress::Done };
        let hand = point + way.clamp_length_max(LEAD);
        cockpit.look_at(hand);
        let reach = hand - cockpit.eye();
        let (direction, across) = reach.with_y(0.0).normalize_and_length();
        let slack = across - (arm * arm - reach.y * reach.y).max(0.0).sqrt();
        if slack.abs() > 0.04 {
            cockpit.go(&self.gait, direction * slack.clamp(-0.04, 0.04), false);
        }
        Progress::Going
    }

    /// Walks into a constrained body.
    fn swing(&mut self, cockpit: &mut Cockpit<'_>, body: ObjectRef<'_>, swing: &Swing) -> Progress {
        let Some(handle) = cockpit.physics.and_then(|physics| handle_of(physics, body, swing.constraint)) else {
            return Progress::Done;
        };
        let gap = (handle - cockpit.feet()).with_y(0.0);
        let Some(way) =
            self.still_to_swing(cockpit, body, swing, handle).or((cockpit.seconds(self.clock) < 0.8).then_some(gap))
        else {
            return Progress::Done;
        };
        cockpit.go(&self.gait, (gap + way.with_y(0.0).normalize_or_zero() * 0.1).clamp_length_max(0.04), false);
        Progress::Going
    }

    /// Walks a free body to a point from behind.
    fn push(&mut self, cockpit: &mut Cockpit<'_>, body: ObjectRef<'_>, to: Vec3) -> Progress {
        let middle = middle_of(body, NodeIndex::ROOT);
        let ((ahead, left), gap) =
            ((to - middle).with_y(0.0).normalize_and_length(), (middle - cockpit.feet()).with_y(0.0));
        if left < 0.15 {
            return Progress::Done;
        }
        let is_stuck = self.is_stuck(cockpit, left + gap.length());
        // It steps aside to get in line before it leans on the body again.
        let aside = gap - ahead * gap.dot(ahead);
        cockpit.go(&self.gait, (aside * 4.0 + ahead * f32::from(aside.length() < 0.15)).clamp_length_max(0.03), false);
        if is_stuck || cockpit.seconds(self.clock) > HAULING { Progress::Failed } else { Progress::Going }
    }
}
