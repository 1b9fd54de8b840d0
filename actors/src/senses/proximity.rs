//! Who is inside each zone. Only zones that moved, or that someone moved in or near, are looked at.

use cuework_config::{Bounds, NodeIndex, Zone, ZoneForm};
use glam::Vec3;

use super::grid::Grid;
use crate::object;
use crate::runtime::{ObjectId, Outbox, Resident, Sender, Stage};

#[derive(Default)]
pub(super) struct Proximity {
    zones: Grid<ObjectId>,
    /// The Roots of the objects that some zone looks out for.
    visitors: Grid<ObjectId>,
    /// The zones whose occupants may have changed, with repeats.
    disturbed: Vec<ObjectId>,
    /// Scratch.
    inside: Vec<ObjectId>,
}

fn bounds(zone: &Zone, owner: Resident<'_>) -> Bounds {
    let half = match zone.form {
        ZoneForm::Box(half) => half,
        ZoneForm::Sphere(radius) => Vec3::splat(radius),
    };
    // A little more, so that rounding cannot hide someone on the very edge.
    Bounds::around(Vec3::ZERO, half * 1.001).transformed(&zone.place).transformed(&owner.world(NodeIndex::ROOT))
}

fn contains(zone: &Zone, owner: Resident<'_>, point: Vec3) -> bool {
    let local = zone.place.local_point(owner.world(NodeIndex::ROOT).local_point(point));
    match zone.form {
        ZoneForm::Box(half) => local.abs().cmple(half).all(),
        ZoneForm::Sphere(radius) => local.length() <= radius,
    }
}

impl Proximity {
    /// Notes where an object's Root is now.
    pub fn place(&mut self, moved: Resident<'_>) {
        if let Some(zone) = &moved.template.zone {
            self.zones.put(moved.id, bounds(zone, moved));
            self.disturbed.push(moved.id);
        }
        if moved.template.is_detected {
            let spot = Bounds::around(moved.world(NodeIndex::ROOT).position, Vec3::ZERO);
            let old = self.visitors.put(moved.id, spot);
            old.into_iter().chain([spot]).for_each(|spot| self.disturb(spot));
        }
    }

    pub fn remove(&mut self, leaver: Resident<'_>) {
        self.zones.remove(leaver.id);
        self.visitors.remove(leaver.id).into_iter().for_each(|spot| self.disturb(spot));
    }

    fn disturb(&mut self, spot: Bounds) {
        self.zones.near(spot, |zone, _| self.disturbed.push(zone));
    }

    pub fn sense(&mut self, stage: &Stage, out: &mut Outbox) {
        self.disturbed.sort_unstable();
        self.disturbed.dedup();
        for owner in self.disturbed.drain(..).filter_map(|id| stage.get(id)) {
            let Some(zone) = &owner.template.zone else { continue };
            let counts =
                |visitor: Resident<'_>| zone.detects.iter().any(|kind| visitor.template.is(kind, &stage.scene.tags));
            self.inside.clear();
            self.visitors.near(bounds(zone, owner), |id, spot| {
                let is_inside = id != owner.id && contains(zone, owner, spot.min) && stage.get(id).is_some_and(counts);
                self.inside.extend(is_inside.then_some(id));
            });
            self.inside.sort_unstable();
            let before = &owner.object.extras().occupants;
            out.sender = Sender { object: owner.id, ..Sender::default() };
            match (before.first(), self.inside.first()) {
                (None, Some(&came)) => out.hold_tags(owner.id, Some(came), &zone.enter),
                (Some(&went), None) => out.hold_tags(owner.id, Some(went), &zone.leave),
                _ => {}
            }
            if *before != self.inside {
                out.send(owner.id, object::Message::Occupy(self.inside.clone()));
            }
        }
    }
}
