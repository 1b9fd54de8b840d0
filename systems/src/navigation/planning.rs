//! Finds a way for an agent or a read: which spot a target stands for, and what may be gone through.

use cuework_actors::protocol::{NodeRef, ObjectId};
use cuework_actors::store::ActorStore;
use cuework_navmesh::{Label, Navmesh, Part, Path, Search, Spot};
use glam::{Vec3, Vec3Swizzles};

use super::layout::{BakedMap, Layout, owner_of};
use super::passages::{Access, access, stands_open};
use super::replies::PathFailure;
use crate::physics::Physics;

/// A point this far into a wall, in metres, is on it.
const ON_THE_WALL: f32 = 0.05;
/// Metres under the top of an agent's head at which a wall is looked for.
const BROW: f32 = 0.2;
/// The most spots on the floor that are tried for an object that is on top of something.
const MAX_FLOOR_SPOTS: usize = 3;
/// Metres that an agent steps out of the room that it is to keep around something.
const STEP_OUT: f64 = 0.45;

/// What a way is found with, and for whom.
#[derive(Clone, Copy)]
pub(super) struct Planner<'a> {
    pub store: &'a ActorStore,
    pub physics: Option<&'a Physics>,
    pub baked: &'a BakedMap,
    pub layout: &'a Layout,
    pub mesh: &'a Navmesh,
    /// The instigator of gates.
    pub agent: Option<ObjectId>,
    /// The carriers that it does not take.
    pub shunned: &'a [ObjectId],
    pub takes_shortcuts: bool,
    /// Whether it goes round the leaves of open doors.
    pub minds_leaves: bool,
}

impl Planner<'_> {
    /// Whether a route may go through an area or take a shortcut.
    pub fn allows(&self, label: Label) -> bool {
        match label.part {
            Part::Side(_) => access(self.store, owner_of(label), self.agent) != Access::Closed,
            Part::Collider(_) => !(self.minds_leaves && stands_open(self.store, self.layout, label, self.agent)),
            Part::Link(_) | Part::Carrier => self.takes_shortcuts && !self.shunned.contains(&owner_of(label)),
            Part::Bystander => false,
        }
    }

    /// The spots that stand for `aim`: the nearest that no wall parts from it. If that is where an object is, and may be
    /// out of reach on top of something, the floor beside it will do too.
    fn goals(&self, aim: Vec3, object: Option<ObjectId>) -> Vec<Spot> {
        let profile = &self.mesh.profile;
        let is_beside = |&spot: &Spot| {
            // At head height, so that furniture is no wall, and short of an object, which may be set into one.
            let feet = self.mesh.lift(spot);
            let head = feet + Vec3::Y * (profile.height - BROW).max(profile.height / 2.0);
            let (way, length) = (aim - feet).with_y(0.0).normalize_and_length();
            let length = length - if object.is_some() { profile.radius } else { ON_THE_WALL };
            let is_wall = |node: NodeRef| Some(node.object) != object && self.layout.is_baked(self.baked, node);
            length <= 0.0 || !self.physics.is_some_and(|physics| physics.is_walled([head, way], length, is_wall))
        };
        let mut spots = self.mesh.spots(aim);
        let Some(nearest) = spots.find(is_beside) else { return Vec::new() };
        let top = self.mesh.lift(nearest).y - profile.climb;
        let below = spots.filter(|&spot| object.is_some() && self.mesh.lift(spot).y < top).filter(is_beside);
        [nearest].into_iter().chain(below.take(MAX_FLOOR_SPOTS)).collect()
    }

    /// `from`, or a spot beside it if that is too near to a leaf or a bystander.
    fn start(&self, from: Spot) -> Spot {
        let is_clear = |spot: &Spot| {
            let areas = &self.mesh.polygon(spot.polygon).areas;
            areas.iter().all(|&area| {
                self.mesh.polygon(from.polygon).areas.contains(&area) && matches!(area.part, Part::Side(_))
                    || self.allows(area)
            })
        };
        if is_clear(&from) {
            return from;
        }
        let feet = self.mesh.lift(from);
        let is_near = |spot: &Spot| {
            spot.point.distance(from.point) < STEP_OUT
                && (self.mesh.lift(*spot).y - feet.y).abs() < self.mesh.profile.height / 2.0
        };
        self.mesh.spots(feet).filter(is_near).find(is_clear).unwrap_or(from)
    }

    /// The shortest way. It goes round the leaves of open doors, and ceases to mind those if there is then none.
    pub fn find(
        &mut self,
        search: &mut Search,
        from: Spot,
        aim: Vec3,
        object: Option<ObjectId>,
    ) -> Result<Path, PathFailure> {
        let goals = self.goals(aim, object);
        for &goal in &goals {
            self.minds_leaves = true;
            let mut attempt = |planner: &Self| {
                let path = search.find(planner.mesh, [planner.start(from), goal], &|label| planner.allows(label));
                (path, search.barred.iter().any(|label| matches!(label.part, Part::Collider(_))))
            };
            let (path, has_met_leaf) = attempt(self);
            let is_in_leaf =
                self.mesh.polygon(goal.polygon).areas.iter().any(|area| matches!(area.part, Part::Collider(_)));
            self.minds_leaves = path.is_some() || !(has_met_leaf || is_in_leaf);
            if let Some(path) = if self.minds_leaves { path } else { attempt(self).0 } {
                return Ok(path);
            }
        }
        Err(if goals.is_empty() { PathFailure::OffMesh } else { PathFailure::NoRoute })
    }
}

/// The metres along some points, as seen from above.
pub(super) fn flat_length(points: &[Vec3]) -> f32 {
    points.windows(2).map(|leg| leg[0].xz().distance(leg[1].xz())).fold(0.0, |sum, length| sum + length)
}
