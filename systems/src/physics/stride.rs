//! One character's step: riding, being pushed, walking and falling.

use cuework_actors::protocol::{NodeRef, ObjectId};
use cuework_config::limits::MAX_SPEED;
use glam::Vec3;
use rapier3d::prelude::ColliderHandle;
use smallvec::SmallVec;

use super::convex::{Isometry, Trajectory};
use super::encounters::PUSH_ACCELERATION;
use super::probe::{Hit, Probe, capsule};
use super::state::{Ground, Label, Walker};
use super::sweep::impact_of;
use crate::geometry::facing;

/// How deep a mover may be in a character that has nowhere to go, before that counts as a crush.
const CRUSH_DEPTH: f32 = 0.01;
/// The ground is left alone if it seems to have moved by less than this, which is only rounding.
const GROUND_NOISE: f32 = 1e-3;
/// A character that falls by less than this share of its speed, between several slopes, is wedged.
const WEDGED: f32 = 0.1;

pub(super) struct Stride<'a> {
    pub probe: Probe<'a>,
    pub walker: Walker,
    /// What the ground has turned it by.
    pub turn: f32,
    /// The surfaces that it walked into.
    pub met: SmallVec<[Hit; 2]>,
    /// How far its ground has taken it.
    ridden: Vec3,
    /// What has come up under it, and how far that has lifted it.
    lifted: Option<(Hit, f32)>,
}

impl<'a> Stride<'a> {
    pub fn new(probe: Probe<'a>, walker: &Walker) -> Self {
        Self { probe, walker: walker.clone(), turn: 0.0, met: SmallVec::new(), ridden: Vec3::ZERO, lifted: None }
    }

    fn node(&self, hit: &Hit) -> NodeRef {
        Label::of(&self.probe.sets.colliders[hit.collider]).node
    }

    pub fn stand_on(&mut self, hit: Option<Hit>) {
        self.walker.ground = hit.and_then(|hit| {
            let node = self.node(&hit);
            Some(Ground {
                node,
                pose: self.probe.store.get(node.object)?.world(node.node),
                height: hit.point.y - self.walker.feet.y,
            })
        });
    }

    /// Goes with the ground's own change of pose, which is exact where following its velocity would drift.
    pub fn ride(&mut self) {
        let Some(ground) = self.walker.ground else { return };
        let Some(now) = self
            .probe
            .store
            .get(ground.node.object)
            .map(|owner| owner.world(ground.node.node))
            .filter(|now| *now != ground.pose)
        else {
            return;
        };
        let motion = now.point(ground.pose.local_point(self.walker.feet)) - self.walker.feet;
        self.walker.feet = self.probe.ignoring(ground.node.object).slide(self.walker.feet, motion, false, |_| {});
        self.turn = facing(now.rotation * ground.pose.rotation.conjugate());
        self.ridden = motion;
    }

    /// Stays ahead of the movers that would be through it by the end of the step, and gives one that it cannot.
    pub fn dodge(&mut self, start: Vec3, movers: &[(ObjectId, ColliderHandle, Trajectory)]) -> Option<ObjectId> {
        let (probe, (shape, centre)) = (self.probe, capsule(self.probe.spec, self.probe.is_crouching));
        // What gets less deep than this is found by its contact.
        let shallow = probe.spec.radius / 2.0;
        for (_, mover, way) in movers {
            let collider = &probe.sets.colliders[*mover];
            let own = Trajectory::straight(
                0.0,
                Isometry::at((start + centre).as_dvec3()),
                (self.walker.feet - start).as_dvec3(),
            );
            let found = probe
                .is_solid(collider)
                .then(|| impact_of((&shape, &own, 0.0), (collider.shape(), way), 1.0, |_| true));
            let Some(impact) = found.flatten() else { continue };
            let (normal, object) = (impact.gap.normal.as_vec3(), Label::of(collider).node.object);
            let depth =
                (way.shift_of(impact.gap.point, impact.time) - own.shift_after(impact.time)).as_vec3().dot(normal);
            if depth > shallow {
                let (hit, before) = (
                    Hit { collider: *mover, distance: -depth, normal, point: impact.gap.point.as_vec3() },
                    self.walker.feet,
                );
                self.walker.feet = probe.ignoring(object).slide(before, self.way_out(&hit, 0.0), false, |_| {});
                self.note_lift(Hit { point: hit.point + self.walker.feet - before, ..hit }, before);
                if (self.walker.feet - before).dot(normal) < depth - shallow {
                    return Some(object);
                }
            }
        }
        None
    }

    fn note_lift(&mut self, hit: Hit, before: Vec3) {
        if self.probe.is_walkable(hit.normal) {
            self.lifted = Some((hit, self.lifted.map_or(0.0, |(_, height)| height) + self.walker.feet.y - before.y));
        }
    }

    /// The move that opens a contact's gap to `gap`. Ground lifts and walls push level, so that neither makes it slide.
    fn way_out(&self, hit: &Hit, gap: f32) -> Vec3 {
        let way = match hit.normal {
            normal if self.probe.is_walkable(normal) => Vec3::Y,
            normal if normal.y > -0.7 => normal.with_y(0.0).normalize_or(Vec3::X),
            normal => normal,
        };
        way * ((gap - hit.distance) / way.dot(hit.normal).max(0.3))
    }

    /// Gets out of whatever has come too near, and gives a mover that it cannot get out of.
    pub fn make_room(&mut self, is_mover: impl Fn(NodeRef) -> bool) -> Option<ObjectId> {
        let (probe, skin) = (self.probe, self.probe.spec.skin_width);
        for _ in 0..3 {
            let is_free_body = |hit: &Hit| {
                probe.sets.colliders[hit.collider].parent().is_some_and(|body| probe.sets.bodies[body].is_dynamic())
            };
            let too_near = |hit: &Hit| hit.distance < skin * if is_mover(self.node(hit)) { 0.9 } else { 0.5 };
            // A free body is the one to give way, unless it is underfoot.
            let pressing = probe
                .solid_contacts(self.walker.feet)
                .filter(|hit| too_near(hit) && (!is_free_body(hit) || probe.is_walkable(hit.normal)));
            let hit = pressing.min_by(|a, b| a.distance.total_cmp(&b.distance))?;
            let node = self.node(&hit);
            if !is_mover(node) {
                self.walker.feet += self.way_out(&hit, if probe.is_walkable(hit.normal) { skin } else { 0.55 * skin });
                continue;
            }
            let before = self.walker.feet;
            self.walker.feet = probe.ignoring(node.object).slide(before, self.way_out(&hit, skin), false, |_| {});
            self.note_lift(hit, before);
            if probe
                .solid_contacts(self.walker.feet)
                .any(|left| left.collider == hit.collider && left.distance < -CRUSH_DEPTH)
            {
                return Some(node.object);
            }
        }
        None
    }

    pub fn walk(&mut self, motion: Vec3) {
        let (probe, start) = (self.probe, self.walker.feet);
        // Far from the origin, each short step would be rounded the same way.
        let motion = motion + self.walker.owed;
        self.walker.feet = probe.slide(start, motion, true, |hit| self.met.push(hit));
        self.walker.owed =
            if self.met.is_empty() { (motion - (self.walker.feet - start)).with_y(0.0) } else { Vec3::ZERO };
        for wall in self.met.iter().filter(|hit| !probe.is_walkable(hit.normal)) {
            let way = wall.normal.with_y(0.0).normalize_or_zero();
            self.walker.drift -= way * self.walker.drift.dot(way).min(0.0);
        }
        let is_held_up = self.met.iter().any(|hit| !probe.is_walkable(hit.normal));
        let Some(ground) = self.walker.ground.filter(|_| is_held_up && self.walker.rise <= 0.0) else { return };
        let progress = |feet: Vec3| (feet - start).dot(motion) / motion.length_squared();
        let stepped = probe.step_up(start, motion, start.y + ground.height + probe.spec.step_height);
        if let Some((feet, _)) = stepped.filter(|&(feet, _)| progress(feet) > progress(self.walker.feet) + 0.01) {
            self.walker.feet = feet;
            self.met.clear();
        }
    }

    /// Keeps to the ground if it was on it and has not jumped, and otherwise flies.
    pub fn fall(&mut self, seconds: f32) {
        let (probe, spec) = (self.probe, self.probe.spec);
        let was_grounded = self.walker.ground.is_some();
        // A lift that is faster than the rest of a jump has caught it up.
        if let Some((hit, _)) = self.lifted.filter(|&(_, height)| !was_grounded && height >= self.walker.rise * seconds)
        {
            self.land(hit);
        }
        if self.walker.ground.is_some() && self.walker.rise <= 0.0 {
            let descent = self.walker.walk.length() * seconds * libm::tanf(spec.slope_limit.to_radians());
            if let Some(hit) = probe.drop(self.walker.feet, spec.step_height.max(descent) + spec.skin_width) {
                self.walker.drift = self.walker.drift.move_towards(Vec3::ZERO, PUSH_ACCELERATION * seconds);
                self.walker.feet.y -= if hit.distance > GROUND_NOISE { hit.distance } else { 0.0 };
                return self.stand_on(Some(hit));
            }
        }
        let (mut rise, start) = ((self.walker.rise - spec.gravity * seconds).max(-MAX_SPEED), self.walker.feet);
        let mut motion = Vec3::Y * (self.walker.rise + rise) / 2.0 * seconds;
        // Movers go first, so the lift that it has jumped from has already taken it part of the way.
        if let Some((_, height)) = self.lifted.filter(|_| !was_grounded && motion.y > 0.0) {
            motion.y = (motion.y - height).max(0.0);
        }
        if let Some(hit) = (motion.y <= 0.0).then(|| probe.drop(start, GROUND_NOISE - motion.y)).flatten() {
            self.walker.feet.y -= hit.distance;
            return self.land(hit);
        }
        let (mut overhead, mut surfaces) = (false, 0);
        self.walker.feet = probe.slide(start, motion, false, |hit| {
            overhead |= hit.normal.y < -0.5;
            surfaces += 1;
        });
        self.walker.is_wedged = surfaces > 1 && motion.y < 0.0 && self.walker.feet.y - start.y > WEDGED * motion.y;
        // In this step the ground has taken it along. From the next, it keeps that motion by itself.
        let kept = (self.ridden / seconds).clamp_length_max(MAX_SPEED);
        if was_grounded {
            self.walker.drift += kept.with_y(0.0);
            rise += kept.y;
        }
        self.walker.rise = if self.walker.is_wedged || (overhead && rise > 0.0) { 0.0 } else { rise };
        self.stand_on(None);
    }

    fn land(&mut self, hit: Hit) {
        self.walker.rise = 0.0;
        self.walker.drift = Vec3::ZERO;
        self.walker.is_wedged = false;
        self.stand_on(Some(hit));
    }
}
