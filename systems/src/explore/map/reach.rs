//! Which areas could be got to if doors opened and lifts ran.

use cuework_actors::protocol::{NodeRef, ObjectId};
use cuework_config::Bounds;
use glam::Vec3;
use smallvec::SmallVec;

use super::{Area, Doorway, Map};

pub(in crate::explore) type Areas = SmallVec<[u32; 4]>;

/// A collider that can move, and has floor on both sides.
pub(in crate::explore) struct Barrier {
    pub object: ObjectId,
    pub bounds: Bounds,
    pub sides: [Areas; 2],
}

/// For each area, whether it can be got to.
pub(in crate::explore) struct Reach(Vec<bool>);

impl Reach {
    pub fn has_any(&self, areas: &[u32]) -> bool {
        areas.iter().any(|&area| self.0[area as usize])
    }
}

impl Map {
    /// The areas that have a stand with its feet in a box.
    pub fn areas_in(&self, bounds: Bounds) -> Areas {
        let mut areas = Areas::new();
        for stand in self.stands_in(bounds) {
            let area = self.stands[stand].area;
            areas.extend((!areas.contains(&area)).then_some(area));
        }
        areas
    }

    /// One that is known to part the floor somewhere counts only there, and not where it stands open.
    pub fn barriers(&self, doorways: &[Doorway]) -> &[Barrier] {
        self.barriers.get_or_init(|| {
            let (radius, height) = self.gait.figure.map_or((0.0, 0.0), |figure| (figure.radius, figure.height));
            let barrier = |&(node, _, bounds): &(NodeRef, _, Bounds)| {
                let size = bounds.max - bounds.min;
                let across = if size.x < size.z { Vec3::X } else { Vec3::Z };
                let margin = across * (radius + 1.5 * self.cell) + (Vec3::X + Vec3::Z - across) * self.cell / 2.0;
                let (min, max) = (bounds.min - margin - Vec3::Y * height, bounds.max + margin - Vec3::Y * 0.3);
                let half = across * (max - min) / 2.0;
                let sides = [Bounds { min, max: max - half }, Bounds { min: min + half, max }];
                let sides = sides.map(|side| self.areas_in(side));
                sides.iter().all(|side| !side.is_empty()).then_some(Barrier { object: node.object, bounds, sides })
            };
            let is_shut = |&&(node, _, bounds): &&(NodeRef, _, Bounds)| {
                let mut own = doorways.iter().filter(|doorway| doorway.node == node).peekable();
                own.peek().is_none() || own.any(|doorway| doorway.holds(bounds.center()))
            };
            self.movers.iter().filter(is_shut).filter_map(barrier).collect()
        })
    }

    /// Where one can get from some areas by walks and flights, and from any area of one of `groups` to the rest of it.
    pub fn reach(&self, from: &[u32], groups: &[&[u32]], is_allowed: impl Fn(&Area) -> bool) -> Reach {
        let (mut is_reached, mut waiting) = (vec![false; self.areas.len()], from.to_vec());
        while let Some(index) = waiting.pop() {
            let area = &self.areas[index as usize];
            if is_allowed(area) && !std::mem::replace(&mut is_reached[index as usize], true) {
                let flights = self.flights(area.region).iter().filter(|flight| self.stands[flight.from].area == index);
                waiting.extend(flights.filter_map(|flight| Some(self.stands[flight.to?].area)));
                waiting.extend(groups.iter().filter(|group| group.contains(&index)).copied().flatten());
                waiting.extend(&area.neighbours);
            }
        }
        Reach(is_reached)
    }
}
