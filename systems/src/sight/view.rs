//! A watcher's keys, and what it can see.

use glam::Vec3;
use schemars::JsonSchema;
use serde::Deserialize;

use super::Sight;
use crate::system::{Detect, Object, Tags, World};

/// The share of a character's height at which it has its eyes.
const EYES: f32 = 0.9;
/// The shares of a character's height that are looked for: its head, its waist and its knees.
const MARKS: [f32; 3] = [EYES, 0.55, 0.25];
/// Metres across a row of the index.
const ROW: f32 = 8.0;

/// Lets an object see others.
#[derive(Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct SightKeys {
    /// Metres from the eye. Default 10.
    pub range: f32,
    /// The full cone about Root's −Z in degrees, up to 360. Default 120.
    pub angle: f32,
    /// In Root's space. Default: near the top of its character, or else at Root.
    pub eye: Option<[f32; 3]>,
    /// Who counts: `interactor` (the default), `character`, `body` or `=Tag`.
    pub detect: Detect,
    /// Tags that run when it sees the first.
    pub enter: Tags,
    /// Tags that run when it has lost sight of the last.
    pub leave: Tags,
}

impl Default for SightKeys {
    fn default() -> Self {
        Self {
            range: 10.0,
            angle: 120.0,
            eye: None,
            detect: Detect::default(),
            enter: Tags::default(),
            leave: Tags::default(),
        }
    }
}

/// The point at a share of an object's height.
fn above(object: Object<'_>, share: f32, world: World<'_>) -> Vec3 {
    Vec3::from(object.position()) + Vec3::Y * share * world.height(object).unwrap_or(0.0)
}

impl SightKeys {
    pub fn eye_of(&self, watcher: Object<'_>, world: World<'_>) -> Vec3 {
        self.eye.map_or_else(|| above(watcher, EYES, world), |eye| watcher.point(eye).into())
    }
}

/// The objects that someone looks out for, sorted by row along Z and then by X, so that those near a place are found fast.
pub(super) struct Targets<'a>(Vec<(i32, f32, Object<'a>)>);

fn row(z: f32) -> i32 {
    (z / ROW).floor() as i32
}

impl<'a> Targets<'a> {
    pub fn new(objects: impl Iterator<Item = Object<'a>>) -> Self {
        let present = objects.filter(|object| object.is_enabled());
        let mut all: Vec<_> = present.map(|object| (row(object.position()[2]), object.position()[0], object)).collect();
        all.sort_unstable_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)));
        Self(all)
    }

    fn near(&self, point: Vec3, reach: f32) -> Vec<Object<'a>> {
        let (mut found, mut rest) =
            (Vec::new(), &self.0[self.0.partition_point(|target| target.0 < row(point.z - reach))..]);
        while let Some(&(first, ..)) = rest.first().filter(|target| target.0 <= row(point.z + reach)) {
            let (own, later) = rest.split_at(rest.partition_point(|target| target.0 == first));
            let own = &own[own.partition_point(|target| target.1 < point.x - reach)..];
            found.extend(own.iter().take_while(|target| target.1 <= point.x + reach).map(|target| target.2));
            rest = later;
        }
        found
    }

    /// Those that `watcher` sees, oldest first.
    pub fn seen_by(&self, watcher: Object<'a>, world: World<'a>) -> Vec<Object<'a>> {
        let Some(keys) = watcher.keys::<Sight>().filter(|_| watcher.is_enabled()) else { return Vec::new() };
        let eye = keys.eye_of(watcher, world);
        let (forward, widest) = (Vec3::from(watcher.forward()), libm::cosf(keys.angle.to_radians() / 2.0) - 1e-6);
        let mut found = self.near(eye, keys.range);
        found.retain(|&other| {
            let shows = |&share: &f32| {
                let (point, offset) = (above(other, share, world), above(other, share, world) - eye);
                offset.length() <= keys.range
                    && offset.dot(forward) >= widest * offset.length()
                    && world.is_in_view([eye.into(), point.into()], watcher, other)
            };
            let marks = if world.height(other).is_some() { &MARKS[..] } else { &MARKS[..1] };
            other.id() != watcher.id() && world.detects(&keys.detect, other) && marks.iter().any(shows)
        });
        found.sort_unstable_by_key(|other| other.id());
        found
    }
}
