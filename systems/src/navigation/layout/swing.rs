//! The floor that a turning door is about to sweep.

use cuework_actors::store::ObjectRef;
use cuework_config::{NodeIndex, Transform};
use cuework_navmesh::crowd::Member;
use glam::{Vec2, Vec3, Vec3Swizzles};
use serde::{Deserialize, Serialize};

use crate::physics::collider_bounds;

/// Metres by which an agent keeps clear of the leaf's edge.
const MARGIN: f32 = 0.15;
/// Metres of each way out that is weighed.
const LOOK: f32 = 0.2;
/// The longest leaf, in metres. What turns about a farther point is as good as sliding.
const MAX_RADIUS: f32 = 20.0;
/// The cosine of how far ahead of the leaf counts as in its way: a little over the usual quarter turn.
const AHEAD: f32 = -0.35;

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Swing {
    hinge: Vec2,
    /// From the hinge to the leaf's far edge.
    leaf: Vec2,
    /// 1 if it turns from X towards Z, and else −1.
    sense: f32,
    /// Of the leaf's bottom and top.
    heights: [f32; 2],
}

impl Swing {
    /// Nothing unless the collider has turned about an upright axis between the two poses.
    pub(super) fn of(owner: ObjectRef<'_>, node: NodeIndex, [before, now]: [Transform; 2]) -> Option<Self> {
        let turn = now.rotation * before.rotation.conjugate();
        // The tangent of half the angle, from X towards Z.
        let half = -turn.y / turn.w;
        if half.abs() < 1e-5 || !half.is_finite() || turn.y.abs() < Vec2::new(turn.x, turn.z).length() {
            return None;
        }
        let (from, to) = (before.position.xz(), now.position.xz());
        let hinge = from.midpoint(to) + (to - from).perp() / (2.0 * half);
        let bounds = collider_bounds(owner.template.node(node))?;
        let corners = bounds.corners().map(|corner| now.point(corner).xz() - hinge);
        let leaf = corners.into_iter().max_by(|a, b| a.length_squared().total_cmp(&b.length_squared()))?;
        let world = bounds.transformed(&now);
        (leaf.length() < MAX_RADIUS).then_some(Self {
            hinge,
            leaf,
            sense: half.signum(),
            heights: [world.min.y, world.max.y],
        })
    }

    /// Someone as wide as all that it could sweep.
    pub fn span(&self) -> Member {
        let place = Vec3::new(self.hinge.x, self.heights[0], self.hinge.y);
        Member::new(u32::MAX, place, self.leaf.length() + MARGIN, self.heights[1] - self.heights[0])
    }

    /// Whether it is coming towards someone who is within its reach.
    pub fn threatens(&self, member: &Member) -> bool {
        let (outward, distance) = (member.position.xz() - self.hinge).normalize_and_length();
        let (along, length) = self.leaf.normalize_and_length();
        along.perp_dot(outward) * self.sense > 0.0
            && along.dot(outward) > AHEAD
            && distance < length + member.radius + MARGIN
    }

    /// The best way out from a place, of unit length, if any is better than to stay. `room` says how far a move would get.
    pub fn way_out(&self, from: Vec2, room: impl Fn(Vec2) -> Vec2) -> Option<Vec2> {
        let (outward, along) = ((from - self.hinge).normalize_or(Vec2::X), self.leaf.normalize_or_zero());
        // It goes ahead of the leaf too, which is quicker at its edge than an agent may be.
        let safety = |place: Vec2| place.distance(self.hinge) + 0.3 * self.sense * along.perp_dot(place - self.hinge);
        let ways =
            [0.3, 0.0, 1.0, -1.0, 4.0, -4.0].map(|aside| (outward + outward.perp() * (aside * self.sense)).normalize());
        let moves = ways.into_iter().map(|way| room(way * LOOK));
        let best = moves.reduce(|best, other| if safety(from + other) > safety(from + best) { other } else { best })?;
        (safety(from + best) > safety(from) + LOOK / 4.0).then(|| best.normalize())
    }
}
