//! The objects that are near a stream's player.
//!
//! All within the radius are in, and none beyond 1.3 times it. Between the two, one stays as it was, so that it does not flicker.

use std::collections::{BTreeMap, BTreeSet};

use cuework_actors::protocol::ObjectId;
use cuework_actors::store::{ActorStore, ObjectRef};
use cuework_config::Name;
use glam::Vec3;
use rustc_hash::FxHashSet;

/// The share of the radius that the player may move before every object is looked at again.
const SLACK: f32 = 0.1;

#[derive(PartialEq)]
pub(super) struct Interest {
    radius: f32,
    /// Where the player was when every object was last looked at. `None` while it has no object.
    anchor: Option<Vec3>,
    inside: BTreeMap<ObjectId, Name>,
    /// Those of them that the last step has despawned.
    despawned: FxHashSet<Name>,
}

/// The objects that have come into a stream's interest, and those that have gone out of it but still exist.
#[derive(Default)]
pub(super) struct Crossings {
    pub entered: BTreeSet<ObjectId>,
    pub left: Vec<ObjectId>,
}

/// Metres from a point to the nearest that an object draws or lights, or else to its nearest node.
fn distance(owner: ObjectRef<'_>, point: Vec3) -> f32 {
    let distances = owner.template.declared_nodes().map(|node| {
        let (def, world) = (owner.template.node(node), owner.world(node));
        let nearest = def.bounds.map(|own| own.transformed(&world)).map(|own| point.max(own.min).min(own.max));
        // A light with no range, such as the sun, reaches everywhere.
        let reach = def.light.map_or(0.0, |light| light.range.unwrap_or(f32::INFINITY));
        nearest.map_or(f32::INFINITY, |nearest| nearest.distance(point)).min(world.position.distance(point) - reach)
    });
    distances.fold(f32::INFINITY, f32::min)
}

impl Interest {
    pub fn new(radius: f32) -> Self {
        Self { radius, anchor: None, inside: BTreeMap::new(), despawned: FxHashSet::default() }
    }

    /// Forgets what was in it.
    pub fn reset(&mut self) {
        *self = Self::new(self.radius);
    }

    pub fn has(&self, object: ObjectId) -> bool {
        self.inside.contains_key(&object)
    }

    /// Whether an object of this name was in it until the last step despawned that.
    pub fn has_lost(&self, object: &Name) -> bool {
        self.despawned.contains(object)
    }

    /// Follows a step in which the `moved` objects have moved, come or gone, and the player is at `centre`.
    pub fn update(&mut self, store: &ActorStore, centre: Option<Vec3>, moved: &[ObjectId]) -> Crossings {
        let is_near =
            self.anchor.zip(centre).is_some_and(|(anchor, centre)| anchor.distance(centre) <= SLACK * self.radius);
        let mut candidates = moved.to_vec();
        if !is_near && self.anchor != centre {
            self.anchor = centre;
            candidates = store.objects().map(|owner| owner.id).chain(candidates).collect();
        }
        let mut crossings = Crossings::default();
        self.despawned.clear();
        for id in candidates {
            let (owner, was_in) = (store.get(id), self.has(id));
            let reach = self.radius * (1.0 + if was_in { 2.0 * SLACK } else { SLACK });
            match owner.filter(|&owner| self.anchor.is_some_and(|anchor| distance(owner, anchor) <= reach)) {
                Some(owner) if !was_in => {
                    self.inside.insert(id, owner.name().clone());
                    crossings.entered.insert(id);
                }
                None if owner.is_none() => self.despawned.extend(self.inside.remove(&id)),
                None => crossings.left.extend(self.inside.remove(&id).map(|_| id)),
                Some(_) => {}
            }
        }
        crossings
    }
}
