//! Who is inside each zone. Only zones that moved, or that someone moved in or near, are looked at.

use std::collections::{BTreeMap, BTreeSet};

use cuework_actors::protocol::{NodeRef, ObjectId};
use cuework_actors::store::{ActorStore, ObjectRef};
use cuework_config::model::Shape;
use cuework_config::{Bounds, Name, NodeIndex, Transform, Zone, ZoneForm};
use glam::Vec3;

use crate::geometry::Grid;
use crate::physics::{Form, Physics, Solid};
use crate::protocol::EventKind;
use crate::system::{Despawned, SystemContext};

#[derive(Default)]
pub(super) struct Proximity {
    zones: Grid<ObjectId>,
    /// The zones that are other objects or that test overlaps, which are looked at in every step.
    bound: BTreeSet<ObjectId>,
    /// Whether there has been any zone or visitor.
    pub is_used: bool,
    /// The Roots of the objects that some zone looks out for.
    visitors: Grid<ObjectId>,
    /// The zones whose occupants may have changed, with repeats.
    disturbed: Vec<ObjectId>,
    /// The occupants of each zone that has any, with their names, since one may be despawned before it is seen to leave.
    occupants: BTreeMap<ObjectId, Vec<(ObjectId, Name)>>,
    /// Scratch for the objects inside one zone.
    inside: Vec<ObjectId>,
}

/// One piece of a zone.
enum Space {
    /// A solid in some node's space.
    Shape(Shape, [Transform; 2]),
    /// A collider that only physics knows the inside of.
    Collider(NodeRef, Bounds),
}

impl Space {
    fn bounds(&self) -> Bounds {
        match self {
            // A little more, so that rounding cannot hide someone on the very edge.
            Self::Shape(shape, [inner, outer]) => {
                let half = Form::Shape(*shape).bounds().map_or(Vec3::ZERO, |bounds| bounds.max);
                Bounds::around(Vec3::ZERO, half * 1.001).transformed(inner).transformed(outer)
            }
            Self::Collider(_, bounds) => *bounds,
        }
    }

    /// The objects that have a character or a solid collider in it, with repeats.
    fn overlapped(&self, physics: &Physics) -> Vec<ObjectId> {
        match self {
            Self::Shape(shape, [inner, outer]) => {
                physics.objects_in(&Form::Shape(*shape), &outer.then(inner)).collect()
            }
            Self::Collider(node, _) => physics.objects_at(*node).collect(),
        }
    }

    fn contains(&self, point: Vec3, physics: Option<&Physics>) -> bool {
        match self {
            Self::Shape(shape, [inner, outer]) => shape.contains(inner.local_point(outer.local_point(point))),
            Self::Collider(node, _) => physics.is_some_and(|physics| physics.contains(*node, point)),
        }
    }
}

/// A zone's own box or sphere.
fn own_space(zone: &Zone, owner: ObjectRef<'_>) -> Option<Space> {
    let shape = match zone.form {
        ZoneForm::Box(half) => Shape::Box((2.0 * half).into()),
        ZoneForm::Sphere(radius) => Shape::Sphere(radius),
        ZoneForm::Volumes(_) => return None,
    };
    Some(Space::Shape(shape, [zone.place, owner.world(NodeIndex::ROOT)]))
}

/// The colliders, or else the shapes, of the objects that a zone is bound to.
fn bound_spaces(zone: &Zone, store: &ActorStore) -> Vec<Space> {
    let ZoneForm::Volumes(pattern) = &zone.form else { return Vec::new() };
    let mut spaces = Vec::new();
    for volume in
        store.scene().tags.find(pattern).iter().flat_map(|&tag| store.tagged(tag)).filter_map(|&id| store.get(id))
    {
        for node in volume.template.node_indices().filter(|&node| volume.is_enabled(node)) {
            let (def, world) = (volume.template.node(node), volume.world(node));
            spaces.extend(
                match def.keys::<Solid>().and_then(|solid| solid.form.clone()).or(def.shape.map(Form::Shape)) {
                    Some(Form::Shape(shape)) => Some(Space::Shape(shape, [Transform::IDENTITY, world])),
                    form => form.and_then(|form| {
                        Some(Space::Collider(volume.id.node(node), form.bounds()?.transformed(&world)))
                    }),
                },
            );
        }
    }
    spaces
}

/// The pieces of an object's zone, each with its place in the world. A mesh is given as its box.
pub(crate) fn zone_shapes(store: &ActorStore, owner: ObjectRef<'_>) -> impl Iterator<Item = (Shape, Transform)> {
    spaces(store, owner).map(|space| match space {
        Space::Shape(shape, [inner, outer]) => (shape, outer.then(&inner)),
        Space::Collider(_, bounds) => (
            Shape::Box((bounds.max - bounds.min).into()),
            Transform { position: bounds.center(), ..Transform::IDENTITY },
        ),
    })
}

fn spaces(store: &ActorStore, owner: ObjectRef<'_>) -> impl Iterator<Item = Space> {
    owner.template.zone.iter().flat_map(move |zone| own_space(zone, owner).into_iter().chain(bound_spaces(zone, store)))
}

/// The box around each piece of the zone of `owner`.
pub(crate) fn zone_bounds(store: &ActorStore, owner: ObjectRef<'_>) -> Vec<Bounds> {
    spaces(store, owner).map(|space| space.bounds()).collect()
}

/// Whether a point is in the zone of `owner`.
pub(crate) fn zone_holds(store: &ActorStore, physics: Option<&Physics>, owner: ObjectRef<'_>, point: Vec3) -> bool {
    spaces(store, owner).any(|space| space.contains(point, physics))
}

fn named(store: &ActorStore, objects: &[ObjectId]) -> Vec<(ObjectId, Name)> {
    objects.iter().filter_map(|&id| Some((id, store.get(id)?.name().clone()))).collect()
}

fn event(came: bool, zone: &Name, other: &Name) -> EventKind {
    let (object, other) = (zone.clone(), other.clone());
    if came { EventKind::ZoneEntered { object, other } } else { EventKind::ZoneLeft { object, other } }
}

impl Proximity {
    pub fn add(&mut self, store: &ActorStore, newcomer: ObjectRef<'_>) {
        self.place(newcomer);
        if !newcomer.occupants().is_empty() {
            self.occupants.insert(newcomer.id, named(store, newcomer.occupants()));
        }
    }

    pub fn ongoing(&self, store: &ActorStore) -> Vec<crate::Ongoing> {
        let zones = self.occupants.iter().filter_map(|(&zone, occupants)| Some((store.get(zone)?.name(), occupants)));
        let stays = zones.flat_map(|(zone, occupants)| {
            occupants.iter().map(move |(_, name)| [true, false].map(|came| event(came, zone, name)))
        });
        stays.collect()
    }

    /// Notes where an object's Root is now.
    pub fn place(&mut self, moved: ObjectRef<'_>) {
        self.is_used |= moved.template.zone.is_some() || moved.template.is_detected;
        if let Some(zone) = &moved.template.zone {
            match own_space(zone, moved).filter(|_| !zone.tests_overlap) {
                Some(space) => drop(self.zones.put(moved.id, space.bounds())),
                None => drop(self.bound.insert(moved.id)),
            }
            self.disturbed.push(moved.id);
        }
        if moved.template.is_detected {
            let spot = Bounds::around(moved.world(NodeIndex::ROOT).position, Vec3::ZERO);
            let old = self.visitors.put(moved.id, spot);
            old.into_iter().chain([spot]).for_each(|spot| self.disturb(spot));
        }
    }

    pub fn zone_count(&self) -> usize {
        self.zones.len() + self.bound.len()
    }

    pub fn remove(&mut self, gone: &Despawned, context: &mut SystemContext<'_>) {
        let id = gone.id;
        for (_, other) in self.occupants.remove(&id).unwrap_or_default() {
            context.emit_about(Some(id), event(false, &gone.name, &other));
        }
        self.zones.remove(id);
        self.bound.remove(&id);
        if let Some(spot) = self.visitors.remove(id) {
            self.disturb(spot);
        }
    }

    fn disturb(&mut self, spot: Bounds) {
        self.zones.near(spot, |zone, _| self.disturbed.push(zone));
    }

    pub fn sense(&mut self, context: &mut SystemContext<'_>) {
        let (store, physics) = (context.store, context.world().system());
        self.disturbed.extend(&self.bound);
        self.disturbed.sort_unstable();
        self.disturbed.dedup();
        for owner in self.disturbed.drain(..).filter_map(|id| store.get(id)) {
            let Some(zone) = &owner.template.zone else { continue };
            let counts =
                |visitor: ObjectRef<'_>| zone.detects.iter().any(|kind| visitor.template.is(kind, &store.scene().tags));
            self.inside.clear();
            for space in spaces(store, owner) {
                self.visitors.near(space.bounds(), |id, spot| {
                    let is_inside =
                        id != owner.id && space.contains(spot.min, physics) && store.get(id).is_some_and(counts);
                    self.inside.extend(is_inside.then_some(id));
                });
                if let Some(physics) = physics.filter(|_| zone.tests_overlap) {
                    let overlapped = space.overlapped(physics).into_iter();
                    self.inside.extend(overlapped.filter(|&id| id != owner.id && store.get(id).is_some_and(counts)));
                }
            }
            self.inside.sort_unstable();
            self.inside.dedup();
            let (before, out) = (owner.occupants(), &mut *context.out);
            out.speak_for(owner.id);
            if *before == self.inside {
                continue;
            }
            out.sense("Proximity", owner.name(), || {
                let names: Vec<_> = self.inside.iter().filter_map(|&id| Some(store.get(id)?.name().as_str())).collect();
                format!("finds {} in its zone", if names.is_empty() { "no one".to_owned() } else { names.join(", ") })
            });
            match (before.first(), self.inside.first()) {
                _ if zone.runs_for_each => {}
                (None, Some(&came)) => out.hold_tags(owner.id, Some(came), &zone.enter),
                (Some(&went), None) => out.hold_tags(owner.id, Some(went), &zone.leave),
                _ => {}
            }
            out.set_occupants(owner.id, self.inside.clone());
            let (old, new) = (self.occupants.remove(&owner.id).unwrap_or_default(), named(store, &self.inside));
            let went = old.iter().filter(|(id, _)| self.inside.binary_search(id).is_err()).map(|one| (one, false));
            let came = new.iter().filter(|(id, _)| before.binary_search(id).is_err()).map(|one| (one, true));
            for ((id, name), came) in went.chain(came) {
                context.emit(event(came, owner.name(), name));
                if zone.runs_for_each {
                    context.out.hold_tags(owner.id, Some(*id), if came { &zone.enter } else { &zone.leave });
                }
            }
            self.occupants.extend((!new.is_empty()).then_some((owner.id, new)));
        }
    }
}
