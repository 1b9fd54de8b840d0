//! Sweeps a character's capsule through the world.
//!
//! rapier's own controller slips on moving ground and cannot climb a step in small moves, so this one is built on its queries.

use cuework_actors::protocol::ObjectId;
use cuework_actors::store::ActorStore;
use glam::Vec3;
use rapier3d::parry::query::{self, ShapeCastOptions};
use rapier3d::parry::shape::Capsule;
use rapier3d::prelude::*;
use smallvec::SmallVec;

use super::Character;
use super::state::{Label, Sets};

/// A corner takes two surfaces and a crease three.
const MAX_SLIDES: usize = 4;
const LEAST_MOVE: f32 = 1e-6;
/// A surface whose normal rises less than this is a wall, even at an edge.
const LEAST_RISE: f32 = 0.01;

/// A character's capsule. It floats a skin above the feet, so that the feet are on the ground.
pub(super) fn capsule(spec: &Character) -> (Capsule, Vec3) {
    let half = ((spec.height - spec.skin_width) / 2.0 - spec.radius).max(0.0);
    (Capsule::new_y(half, spec.radius), Vec3::Y * (spec.skin_width + spec.radius + half))
}

/// A surface that was met or is near.
#[derive(Clone, Copy)]
pub(super) struct Hit {
    pub collider: ColliderHandle,
    /// For a sweep, how far the capsule can go and keep its skin. For a contact, the gap, which is negative inside.
    pub distance: f32,
    /// Out of the surface.
    pub normal: Vec3,
    pub point: Vec3,
}

#[derive(Clone, Copy)]
pub(super) struct Probe<'a> {
    pub sets: &'a Sets,
    pub store: &'a ActorStore,
    pub spec: &'a Character,
    /// The objects that the probe passes through: the character's own, what it holds, what crushes it, and one more.
    pub ignored: [Option<ObjectId>; 4],
    /// The least upward part of the normal of ground that can be stood on.
    least_up: f32,
    /// Whether any object hangs under it.
    wears: bool,
}

impl<'a> Probe<'a> {
    pub fn new(
        sets: &'a Sets,
        store: &'a ActorStore,
        spec: &'a Character,
        [own, held, crusher]: [Option<ObjectId>; 3],
    ) -> Self {
        Self {
            sets,
            store,
            spec,
            ignored: [own, held, crusher, None],
            least_up: libm::cosf(spec.slope_limit.to_radians()) - 1e-4,
            wears: own.is_some_and(|own| !store.children(own).is_empty()),
        }
    }

    pub fn ignoring(mut self, object: ObjectId) -> Self {
        self.ignored[3] = Some(object);
        self
    }

    /// Whether a collider is the character's, or that of an object that hangs under it.
    pub fn is_own(&self, collider: &Collider) -> bool {
        let above = |&object: &ObjectId| self.wears.then(|| self.store.get(object)?.parent()).flatten();
        std::iter::successors(Some(Label::of(collider).node.object), above)
            .any(|object| Some(object) == self.ignored[0])
    }

    fn is_solid(&self, collider: &Collider) -> bool {
        collider.is_enabled()
            && !collider.is_sensor()
            && !self.ignored.contains(&Some(Label::of(collider).node.object))
            && !self.is_own(collider)
    }

    pub fn is_walkable(&self, normal: Vec3) -> bool {
        normal.y >= self.least_up
    }

    /// The first solid surface within `length` along `direction`, with the capsule swollen by `swell`.
    fn cast(&self, feet: Vec3, direction: Vec3, length: f32, swell: f32) -> Option<Hit> {
        let ((shape, centre), skin) = (capsule(self.spec), self.spec.skin_width);
        let options = ShapeCastOptions {
            max_time_of_impact: length + 3.0 * skin,
            target_distance: swell,
            stop_at_penetration: false,
            compute_impact_geometry_on_penetration: true,
        };
        let keep = |_, collider: &Collider| self.is_solid(collider);
        let (collider, hit) =
            self.sets.query(&keep).cast_shape(&Pose::from_translation(feet + centre), direction, &shape, options)?;
        let least_approach = if swell > 0.0 { 0.5 } else { 0.01 };
        let distance = hit.time_of_impact - (skin - swell) / (-hit.normal1.dot(direction)).max(least_approach);
        (distance < length && hit.normal1.is_finite()).then_some(Hit {
            collider,
            distance: distance.max(0.0),
            normal: hit.normal1,
            point: hit.witness1,
        })
    }

    /// Every collider of another object that is within `margin` of the capsule, triggers included, in a fixed order.
    pub fn contacts(&self, feet: Vec3, margin: f32) -> SmallVec<[Hit; 4]> {
        let (shape, centre) = capsule(self.spec);
        let pose = Pose::from_translation(feet + centre);
        let keep = |_, collider: &Collider| collider.is_enabled() && !self.is_own(collider);
        let query = self.sets.query(&keep);
        let contact = |(handle, collider): (ColliderHandle, &Collider)| {
            let found = query::contact(collider.position(), collider.shape(), &pose, &shape, margin).ok()??;
            found.normal1.is_finite().then_some(Hit {
                collider: handle,
                distance: found.dist,
                normal: found.normal1,
                point: found.point1,
            })
        };
        let mut hits: SmallVec<[Hit; 4]> =
            query.intersect_aabb_conservative(shape.aabb(&pose).loosened(margin)).filter_map(contact).collect();
        hits.sort_unstable_by_key(|hit| self.sets.colliders[hit.collider].user_data);
        hits
    }

    /// The solid contacts that are within the skin.
    pub fn solid_contacts(&self, feet: Vec3) -> impl Iterator<Item = Hit> {
        self.contacts(feet, self.spec.skin_width)
            .into_iter()
            .filter(|hit| self.is_solid(&self.sets.colliders[hit.collider]))
    }

    /// Ground that can be stood on, straight under `origin` and within `length`.
    fn ground_under(&self, origin: Vec3, length: f32) -> Option<Hit> {
        let keep = |_, collider: &Collider| self.is_solid(collider);
        let (collider, hit) =
            self.sets.query(&keep).cast_ray_and_get_normal(&Ray::new(origin, Vec3::NEG_Y), length, true)?;
        let point = origin - Vec3::Y * hit.time_of_impact;
        (hit.time_of_impact > 0.0 && self.is_walkable(hit.normal)).then_some(Hit {
            collider,
            distance: 0.0,
            normal: hit.normal,
            point,
        })
    }

    /// Whether a surface bears the character: it is gentle enough, or it is the edge of one that is.
    pub fn bears(&self, hit: &Hit) -> bool {
        const INSET: f32 = 0.02;
        const REACH: f32 = 0.05;
        let beyond = hit.point - hit.normal.with_y(0.0).normalize_or_zero() * INSET + Vec3::Y * REACH;
        self.is_walkable(hit.normal) || (hit.normal.y > LEAST_RISE && self.ground_under(beyond, 2.0 * REACH).is_some())
    }

    /// What would bear the character if it sank by up to `length`.
    pub fn drop(&self, feet: Vec3, length: f32) -> Option<Hit> {
        // Swollen, it catches the edge of a step as soon as it has moved into its skin. A wall would stop that at once.
        let swollen = self.cast(feet, Vec3::NEG_Y, length, 0.9 * self.spec.skin_width)?;
        let hit = if swollen.normal.y > LEAST_RISE { swollen } else { self.cast(feet, Vec3::NEG_Y, length, 0.0)? };
        // Where the floor meets something steep, that may be touched first.
        let floor = || {
            self.ground_under(
                feet + Vec3::Y * self.spec.radius,
                self.spec.radius + hit.distance + 2.0 * self.spec.skin_width,
            )
        };
        if self.bears(&hit) { Some(hit) } else { floor().map(|floor| Hit { distance: hit.distance, ..floor }) }
    }

    /// Moves by `motion`, sliding along what is met. A walk climbs gentle ground at full pace, and nothing steeper.
    pub fn slide(&self, mut feet: Vec3, mut motion: Vec3, is_walk: bool, mut met: impl FnMut(Hit)) -> Vec3 {
        let (wanted, mut last_normal) = (motion, None::<Vec3>);
        for _ in 0..MAX_SLIDES {
            let (direction, length) = motion.normalize_and_length();
            if length < LEAST_MOVE || motion.dot(wanted) <= 0.0 {
                break;
            }
            let Some(hit) = self.cast(feet, direction, length, 0.0) else { return feet + motion };
            met(hit);
            feet += direction * hit.distance;
            let rest = direction * (length - hit.distance);
            let (rest, normal) = match is_walk {
                true if self.is_walkable(hit.normal) => {
                    (rest.with_y(-hit.normal.dot(rest.with_y(0.0)) / hit.normal.y), hit.normal)
                }
                true => (rest.with_y(0.0), hit.normal.with_y(0.0).normalize_or(-direction)),
                false => (rest, hit.normal),
            };
            motion = rest - normal * rest.dot(normal);
            if let Some(earlier) = last_normal.replace(normal).filter(|earlier| motion.dot(*earlier) < -LEAST_MOVE) {
                let crease = earlier.cross(normal).normalize_or_zero();
                motion = crease * motion.dot(crease);
            }
        }
        feet
    }

    /// Lifts the character, walks it by `motion` and sets it down, if that leaves it no higher than `highest`.
    pub fn step_up(&self, feet: Vec3, motion: Vec3, highest: f32) -> Option<(Vec3, Hit)> {
        let lift = (highest - feet.y).max(0.0);
        let lift = self.cast(feet, Vec3::Y, lift, 0.0).map_or(lift, |ceiling| ceiling.distance);
        let over = self.slide(feet + Vec3::Y * lift, motion, true, |_| {});
        let landing =
            self.drop(over, lift + self.spec.skin_width).filter(|landing| landing.point.y <= highest + 1e-3)?;
        Some((over - Vec3::Y * landing.distance, landing))
    }
}
