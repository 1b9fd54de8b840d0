//! Sweeps a character's capsule through the world.
//!
//! rapier's own controller slips on moving ground and cannot climb a step in small moves.

use cuework_actors::protocol::ObjectId;
use cuework_actors::store::ActorStore;
use glam::Vec3;
use rapier3d::parry::query;
use rapier3d::parry::shape::Capsule;
use rapier3d::prelude::*;
use smallvec::SmallVec;

use super::Character;
use super::convex::{self, Convex, Gap, Isometry, pieces_near};
use super::filter::Filter;
use super::state::{Label, Sets, State, Walker};

/// A corner takes two surfaces and a crease three.
const MAX_SLIDES: usize = 4;
const LEAST_MOVE: f32 = 1e-6;
/// A surface whose normal rises less than this is a wall, even at an edge.
const LEAST_RISE: f32 = 0.01;

/// A character's capsule. It floats a skin above the feet, so that the feet are on the ground.
pub(super) fn capsule(spec: &Character, is_crouching: bool) -> (Capsule, Vec3) {
    let half = ((spec.stature(is_crouching) - spec.skin_width) / 2.0 - spec.radius).max(0.0);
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

/// The colliders in a box around a character, so that the several probes of its step search the broad phase once.
pub(super) struct Nearby {
    area: Aabb,
    colliders: SmallVec<[(ColliderHandle, Aabb); 8]>,
}

#[derive(Clone, Copy)]
pub(super) struct Probe<'a> {
    pub sets: &'a Sets,
    pub store: &'a ActorStore,
    pub spec: &'a Character,
    pub is_crouching: bool,
    /// The character's own collider, and what that meets.
    own: &'a Collider,
    filter: Filter<'a>,
    /// The objects that the probe passes through: the character's own, what it holds, what crushes it, and one more.
    pub ignored: [Option<ObjectId>; 4],
    /// The least upward part of the normal of ground that can be stood on.
    least_up: f32,
    /// Whether any object hangs under it.
    wears: bool,
    nearby: Option<&'a Nearby>,
}

impl<'a> Probe<'a> {
    pub fn new(
        state: &'a State,
        store: &'a ActorStore,
        (spec, walker): (&'a Character, &Walker),
        held: Option<ObjectId>,
    ) -> Self {
        let own = &state.sets.colliders[walker.collider];
        let id = Label::of(own).node.object;
        Self {
            sets: &state.sets,
            store,
            spec,
            is_crouching: walker.is_crouching,
            own,
            filter: Filter::new(state, store),
            ignored: [Some(id), held, walker.crushed_by, None],
            least_up: libm::cosf(spec.slope_limit.to_radians()) - 1e-4,
            wears: !store.children(id).is_empty(),
            nearby: None,
        }
    }

    /// What it can touch within `reach` of the capsule. That holds while only the character itself moves.
    pub fn look_around(&self, feet: Vec3, reach: Vec3) -> Nearby {
        let (bounds, keep) = (self.body(feet).2, |_, collider: &Collider| self.meets(collider));
        let (area, query) = (Aabb::new(bounds.mins - reach, bounds.maxs + reach), self.sets.query(&keep));
        let found = query.intersect_aabb_conservative(area).map(|(handle, collider)| (handle, collider.compute_aabb()));
        Nearby { area, colliders: found.collect() }
    }

    /// Visits the colliders that it can touch in `area`, and perhaps some others.
    #[inline]
    fn each_in(&self, area: Aabb, mut visit: impl FnMut(ColliderHandle, &'a Collider)) {
        // The boxes of far colliders are rounded.
        let (colliders, wider) = (&self.sets.colliders, area.loosened(0.01));
        if let Some(nearby) = self.nearby.filter(|nearby| nearby.area.contains(&area)) {
            let within = nearby.colliders.iter().filter(|(_, bounds)| bounds.intersects(&wider));
            return within.for_each(|&(handle, _)| visit(handle, &colliders[handle]));
        }
        let keep = |_, collider: &Collider| self.meets(collider);
        self.sets
            .query(&keep)
            .intersect_aabb_conservative(area)
            .for_each(|(handle, _)| visit(handle, &colliders[handle]));
    }

    pub fn among(self, nearby: Option<&'a Nearby>) -> Self {
        Self { nearby, ..self }
    }

    pub fn ignoring(mut self, object: ObjectId) -> Self {
        self.ignored[3] = Some(object);
        self
    }

    /// Whether a collider is the character's, or that of an object that hangs under it.
    fn is_own(&self, collider: &Collider) -> bool {
        let above = |&object: &ObjectId| self.wears.then(|| self.store.get(object)?.parent()).flatten();
        std::iter::successors(Some(Label::of(collider).node.object), above)
            .any(|object| Some(object) == self.ignored[0])
    }

    /// Whether the character can touch a collider at all.
    pub fn meets(&self, collider: &Collider) -> bool {
        collider.is_enabled() && !self.is_own(collider) && self.filter.meet(self.own, collider)
    }

    pub fn is_solid(&self, collider: &Collider) -> bool {
        self.would_stop(collider) && self.meets(collider)
    }

    /// [`Probe::is_solid`], for a collider that it meets.
    fn would_stop(&self, collider: &Collider) -> bool {
        !collider.is_sensor() && !self.ignored.contains(&Some(Label::of(collider).node.object))
    }

    /// The capsule with its feet at `feet`, its place, and the box around it.
    fn body(&self, feet: Vec3) -> (Convex<'static>, Isometry, Aabb) {
        let (shape, centre) = capsule(self.spec, self.is_crouching);
        let half = shape.segment.b.abs();
        let place = Isometry::at(feet.as_dvec3() + centre.as_dvec3());
        (Convex::rounded_box(half, shape.radius), place, Aabb::from_half_extents(feet + centre, half + shape.radius))
    }

    pub fn is_walkable(&self, normal: Vec3) -> bool {
        normal.y >= self.least_up
    }

    /// The first solid surface within `length` along `direction`, with the capsule swollen by `swell`.
    fn cast(&self, feet: Vec3, direction: Vec3, length: f32, swell: f32) -> Option<Hit> {
        let ((shape, place, bounds), skin) = (self.body(feet), self.spec.skin_width);
        let mut reach = f64::from(length + 3.0 * skin);
        let area = bounds.merged(&bounds.translated(direction * reach as f32)).loosened(skin);
        let mut first = None::<(ColliderHandle, u128, Gap)>;
        self.each_in(area, |handle, collider| {
            if !self.would_stop(collider) {
                return;
            }
            let space = Isometry::from(collider.position());
            pieces_near(collider.shape(), collider.position(), &area, |piece| {
                let found =
                    convex::cast((&shape, &place), (direction.as_dvec3(), reach, swell.into()), (&piece, &space));
                // Of two that are met at once, the flatter one is the ground, and the other is the edge of the next tile.
                let is_first = |&(travel, gap): &(f64, Gap)| {
                    first.is_none_or(|(_, label, known)| {
                        (travel, -gap.normal.y, collider.user_data) < (reach, -known.normal.y, label)
                    })
                };
                if let Some((travel, gap)) = found.filter(is_first) {
                    (first, reach) = (Some((handle, collider.user_data, gap)), travel);
                }
            });
        });
        let (collider, normal, point) =
            first.map(|(collider, _, gap)| (collider, gap.normal.as_vec3(), gap.point.as_vec3()))?;
        let least_approach = if swell > 0.0 { 0.5 } else { 0.01 };
        let distance = reach as f32 - (skin - swell) / (-normal.dot(direction)).max(least_approach);
        (distance < length).then_some(Hit { collider, distance: distance.max(0.0), normal, point })
    }

    /// Every collider of another object that is within `margin` of the capsule, triggers included, in a fixed order.
    pub fn contacts(&self, feet: Vec3, margin: f32) -> SmallVec<[Hit; 4]> {
        let (shape, place, bounds) = self.body(feet);
        let area = bounds.loosened(margin);
        let contact = |handle, collider: &Collider| {
            let (space, mut nearest, mut is_deep) = (Isometry::from(collider.position()), None::<Gap>, false);
            pieces_near(collider.shape(), collider.position(), &area, |piece| {
                match convex::gap((&shape, &place), (&piece, &space)) {
                    Some(gap) => nearest = nearest.filter(|nearest| nearest.distance <= gap.distance).or(Some(gap)),
                    None => is_deep = true,
                }
            });
            let (distance, normal, point) = if is_deep {
                // Only parry can say how deep it is.
                let own = capsule(self.spec, self.is_crouching).0;
                let found =
                    query::contact(collider.position(), collider.shape(), &place.pose(), &own, margin).ok()??;
                (found.dist, found.normal1, found.point1)
            } else {
                nearest.map(|gap| (gap.distance as f32, gap.normal.as_vec3(), gap.point.as_vec3()))?
            };
            (distance <= margin && normal.is_finite()).then_some(Hit { collider: handle, distance, normal, point })
        };
        let mut hits = SmallVec::<[Hit; 4]>::new();
        self.each_in(area, |handle, collider| contact(handle, collider).into_iter().for_each(|hit| hits.push(hit)));
        hits.sort_unstable_by_key(|hit| self.sets.colliders[hit.collider].user_data);
        hits
    }

    /// Whether a crouching character has room to stand up.
    pub fn has_headroom(&self, feet: Vec3) -> bool {
        let rise = self.spec.height - self.spec.stature(true);
        // A skin less, since a doorway may be just as high as the character.
        self.cast(feet, Vec3::Y, rise - self.spec.skin_width - 1e-3, 0.0).is_none_or(|hit| hit.normal.y > -LEAST_RISE)
    }

    /// The solid contacts that are within the skin.
    pub fn solid_contacts(&self, feet: Vec3) -> impl Iterator<Item = Hit> {
        self.contacts(feet, self.spec.skin_width)
            .into_iter()
            .filter(|hit| self.would_stop(&self.sets.colliders[hit.collider]))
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
