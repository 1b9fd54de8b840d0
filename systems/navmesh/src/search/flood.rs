//! Finds out early that a goal cannot be reached, so that a search need not go through the whole level.

use std::collections::VecDeque;

use rustc_hash::FxHashSet;

use super::Run;
use crate::{PolygonId, Spot};

/// The polygons that are joined to the goal. Shortcuts count both ways, so it never gives up on a goal that has a way.
pub(super) struct Flood {
    start: PolygonId,
    found: FxHashSet<PolygonId>,
    waiting: VecDeque<PolygonId>,
}

impl Flood {
    pub fn new(goal: Spot, start: Spot) -> Self {
        Self { start: start.polygon, found: FxHashSet::from_iter([goal.polygon]), waiting: [goal.polygon].into() }
    }

    /// Takes in one more polygon, and says whether it has run dry short of the start.
    pub fn is_cut_off(&mut self, run: &mut Run<'_>) -> bool {
        if self.found.contains(&self.start) {
            return false;
        }
        let (Some(id), mesh) = (self.waiting.pop_front(), run.mesh) else { return true };
        let ends = run.entrances(id).into_iter().flat_map(|entrance| entrance.ends);
        let hopped = ends.filter_map(|end| Some(mesh.end_spot(end)?.polygon));
        // The start may be in an area that is barred.
        let walked = mesh
            .polygon(id)
            .edges
            .iter()
            .filter_map(|edge| edge.across.filter(|&across| across == self.start).or_else(|| run.beyond(edge)));
        self.waiting.extend(walked.chain(hopped).filter(|&next| self.found.insert(next)));
        false
    }
}
