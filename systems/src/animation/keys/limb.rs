//! A bone group at rest in its model's space, and how a bulge on it takes hold of each vertex.

use cuework_config::Bounds;
use cuework_config::asset::{Figure, Model, Primitive, VertexWeight, skin_matrix};
use glam::{Mat3, Mat4, Vec3};
use rustc_hash::FxHashMap;

use super::bulge::{DistributionMode, ResponseCurve};

pub(super) struct Limb {
    /// From root to tip. Never empty.
    pub bones: Vec<u32>,
    /// Where they are. A lone bone has its parent before it, so that there are always two.
    points: Vec<Vec3>,
}

/// How a bulge is spread over a limb, with its knobs applied.
pub(super) struct Profile {
    pub mode: DistributionMode,
    /// A position among the limb's bones.
    pub focus: usize,
    pub includes_descendants: bool,
    pub curve: ResponseCurve,
    pub exponent: f32,
    pub at_root: f32,
    pub radius: f32,
}

impl Profile {
    /// What tells it from another.
    pub fn bits(&self) -> [u32; 7] {
        let Self { mode, focus, includes_descendants, curve, exponent, at_root, radius } = *self;
        let [exponent, at_root, radius] = [exponent, at_root, radius].map(f32::to_bits);
        [mode as u32, focus as u32, includes_descendants.into(), curve as u32, exponent, at_root, radius]
    }

    fn shape(&self, share: f32) -> f32 {
        let share = if share > 0.0 { share.min(1.0) } else { return 0.0 };
        let curved = if self.curve == ResponseCurve::Linear { share } else { share * share * (3.0 - 2.0 * share) };
        libm::powf(curved, self.exponent)
    }
}

/// Gives each vertex the mean slope of the displacement over the triangles around it.
///
/// Vertices that have one place and normal count as one, so that no seam of the texture shows.
fn find_slopes(Primitive { positions, normals, triangles, .. }: &Primitive, holds: &mut [VertexWeight]) {
    let mut known = FxHashMap::default();
    let bits = |vector: &Vec3| (*vector + 0.0).to_array().map(f32::to_bits);
    let weld = |(index, (place, normal))| *known.entry([bits(place), bits(normal)]).or_insert(index);
    let welded: Vec<usize> = positions.iter().zip(normals).enumerate().map(weld).collect();
    let mut sums = vec![(Mat3::ZERO, 0.0); welded.len()];
    for corners in triangles.iter().filter(|_| !welded.is_empty()).map(|corners| corners.map(|corner| corner as usize))
    {
        let [a, b, c] = corners.map(|corner| positions[corner]);
        let (normal, area) = (b - a).cross(c - a).normalize_and_length();
        // Each corner's share of a point falls off across the opposite side.
        let terms = corners.into_iter().zip([c - b, a - c, b - a]).map(|(corner, side)| {
            let (shift, falloff) = (holds[corner].outward * holds[corner].weight, normal.cross(side));
            Mat3::from_cols(shift * falloff.x, shift * falloff.y, shift * falloff.z)
        });
        let slope: Mat3 = terms.sum();
        for corner in corners {
            sums[welded[corner]] = (sums[welded[corner]].0 + slope, sums[welded[corner]].1 + area);
        }
    }
    for (hold, &(sum, area)) in holds.iter_mut().zip(welded.iter().map(|&vertex| &sums[vertex])) {
        hold.slope = Some(sum / area).filter(Mat3::is_finite).unwrap_or(Mat3::ZERO);
    }
}

impl Limb {
    /// Nothing if it has no length. `rest` is the model's matrices at rest.
    pub fn new(bones: Vec<u32>, model: &Model, rest: &[Mat4]) -> Option<Self> {
        let parent = if let [only] = bones[..] { model.nodes[only as usize].parent } else { None };
        let points = parent.iter().chain(&bones).map(|&joint| rest[joint as usize].w_axis.truncate()).collect();
        Some(Self { bones, points }).filter(|limb| limb.length() > 0.0)
    }

    fn lengths(&self) -> impl Iterator<Item = f32> {
        self.points.windows(2).map(|ends| ends[0].distance(ends[1]))
    }

    /// Along its bones.
    pub fn length(&self) -> f32 {
        self.lengths().sum()
    }

    pub fn mean_bone(&self) -> f32 {
        self.length() / (self.points.len() - 1) as f32
    }

    /// From root to tip in a straight line.
    pub fn span(&self) -> f32 {
        self.points[0].distance(self.points[self.points.len() - 1])
    }

    /// Of the box around its bones.
    pub fn diagonal(&self) -> f32 {
        let bounds = self.points.iter().map(|&point| Bounds::around(point, Vec3::ZERO)).reduce(Bounds::union);
        bounds.map_or(0.0, |bounds| bounds.min.distance(bounds.max))
    }

    /// How far along the limb a point lies, and the way to it from the axis of the nearest bone.
    fn place(&self, point: Vec3) -> (f32, Vec3) {
        let (mut start, mut nearest) = (0.0, (f32::MAX, 0.0, Vec3::ZERO));
        for (ends, length) in self.points.windows(2).zip(self.lengths()).filter(|&(_, length)| length > 0.0) {
            let (axis, offset) = ((ends[1] - ends[0]) / length, point - ends[0]);
            let along = offset.dot(axis).clamp(0.0, length);
            if offset.distance(axis * along) < nearest.0 {
                nearest = (offset.distance(axis * along), start + along, offset.reject_from_normalized(axis));
            }
            start += length;
        }
        (nearest.1, nearest.2)
    }

    /// One for each vertex of the model's pieces in turn.
    pub fn holds(&self, profile: &Profile, model: &Model, rest: &[Mat4]) -> Vec<VertexWeight> {
        let (focus, peak) = (self.bones[profile.focus], profile.focus + self.points.len() - self.bones.len());
        let mut is_under_focus = vec![false; model.nodes.len()];
        for &node in model.order.iter().filter(|_| profile.mode != DistributionMode::Uniform) {
            let parent = model.nodes[node as usize].parent;
            is_under_focus[node as usize] =
                parent.is_some_and(|parent| parent == focus || is_under_focus[parent as usize]);
        }
        let counts = |node: u32| {
            if is_under_focus[node as usize] { profile.includes_descendants } else { self.bones.contains(&node) }
        };
        let to_peak: f32 = self.lengths().take(peak).sum();
        let (figure, mut holds) = (Figure { matrices: rest, morphs: &model.morphs, swells: &[], cap: 0.0 }, Vec::new());
        for piece in model.pieces(None) {
            let palette = figure.palette(piece);
            let first = holds.len();
            holds.extend((0..piece.primitive.positions.len()).map(|vertex| {
                let mask = match piece.skin.map(|skin| (skin, piece.primitive.influences[vertex])) {
                    Some((skin, (joints, weights))) => joints
                        .into_iter()
                        .zip(weights)
                        .filter(|&(joint, _)| counts(skin.joints[usize::from(joint)].0))
                        .map(|(_, weight)| weight)
                        .sum(),
                    // A rigid part belongs to the bone that it is, or hangs on.
                    None => f32::from(model.lineage(piece.index as u32).take(2).any(counts)),
                };
                let point = figure.vertex(piece, &palette, vertex, 0);
                let (along, outward) = self.place(point);
                let strength = match profile.mode {
                    DistributionMode::Uniform => 1.0,
                    DistributionMode::Focal => profile.shape(1.0 - point.distance(self.points[peak]) / profile.radius),
                    DistributionMode::TerminalTaper if along >= to_peak => 1.0,
                    DistributionMode::TerminalTaper => {
                        profile.at_root + (1.0 - profile.at_root) * profile.shape(along / to_peak)
                    }
                };
                let outward =
                    (Mat3::from_mat4(skin_matrix(piece, &palette, vertex)).inverse() * outward).normalize_or_zero();
                VertexWeight { outward, mask, weight: mask * strength, slope: Mat3::ZERO }
            }));
            if holds[first..].iter().any(|hold| hold.weight != 0.0) {
                find_slopes(piece.primitive, &mut holds[first..]);
            }
        }
        holds
    }
}
