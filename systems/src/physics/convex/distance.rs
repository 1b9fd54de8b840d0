//! The distance between two convex pieces, by Gilbert, Johnson and Keerthi's algorithm, and casts that are built on it.

use glam::DVec3;

use super::{Convex, Core, Isometry};

/// Metres. Cores that are nearer than this overlap.
const OVERLAPPING: f64 = 1e-8;
/// Metres at which a cast stops, so that the two cores are still apart and have a normal.
pub(in crate::physics) const TOUCHING: f64 = 1e-6;
/// Flat things take a few rounds. Only a cylinder's side takes many.
const MAX_ROUNDS: usize = 48;

/// What lies between a piece and an obstacle.
#[derive(Clone, Copy)]
pub(in crate::physics) struct Gap {
    /// It is negative where their rounding overlaps.
    pub distance: f64,
    /// Out of the obstacle.
    pub normal: DVec3,
    /// On the obstacle.
    pub point: DVec3,
}

/// A point of a simplex, with the weight of each corner in it.
type Weighted = (DVec3, [f64; 4]);

fn nearer(best: Option<Weighted>, other: Weighted) -> Option<Weighted> {
    best.filter(|best| best.0.length_squared() <= other.0.length_squared()).or(Some(other))
}

fn nearest_on_edge(corners: &[DVec3; 4], [a, b]: [usize; 2]) -> Weighted {
    let (edge, mut weights) = (corners[b] - corners[a], [0.0; 4]);
    let share = (-corners[a].dot(edge) / edge.length_squared().max(f64::MIN_POSITIVE)).clamp(0.0, 1.0);
    weights[a] = 1.0 - share;
    weights[b] = share;
    (if share == 1.0 { corners[b] } else { corners[a] + edge * share }, weights)
}

fn nearest_on_face(corners: &[DVec3; 4], [a, b, c]: [usize; 3]) -> Weighted {
    let normal = (corners[b] - corners[a]).cross(corners[c] - corners[a]);
    let (mut weights, mut best) = ([0.0; 4], None);
    for (opposite, [from, to]) in [(a, [b, c]), (b, [c, a]), (c, [a, b])] {
        weights[opposite] = corners[from].cross(corners[to] - corners[from]).dot(normal);
        if weights[opposite] <= 0.0 {
            best = nearer(best, nearest_on_edge(corners, [from, to]));
        }
    }
    // By the normal, since a sum of corners that are far apart would lose its direction.
    let inside = || normal * (corners[a].dot(normal) / normal.length_squared());
    let total = weights[a] + weights[b] + weights[c];
    best.unwrap_or_else(|| (inside(), weights.map(|weight| weight / total)))
}

/// Nothing if the origin is inside.
fn nearest_on_tetrahedron(corners: &[DVec3; 4]) -> Option<Weighted> {
    let mut best = None;
    for (opposite, [a, b, c]) in [(0, [1, 2, 3]), (1, [0, 2, 3]), (2, [0, 1, 3]), (3, [0, 1, 2])] {
        let normal = (corners[b] - corners[a]).cross(corners[c] - corners[a]);
        if normal.dot(corners[a]) * normal.dot(corners[opposite] - corners[a]) >= 0.0 {
            best = nearer(best, nearest_on_face(corners, [a, b, c]));
        }
    }
    best
}

/// The gap between a piece and an obstacle. Nothing if their cores overlap.
pub(in crate::physics) fn gap(
    (piece, place): (&Convex<'_>, &Isometry),
    (obstacle, space): (&Convex<'_>, &Isometry),
) -> Option<Gap> {
    let within =
        Isometry { position: space.local_point(place.position), rotation: space.rotation.conjugate() * place.rotation };
    let (between, point) = match (piece.core, obstacle.core) {
        // Characters stand upright, and so do most walls and floors. A box that is as much taller has the same nearest point.
        (Core::Box(DVec3 { x: 0.0, y, z: 0.0 }), Core::Box(half))
            if (within.rotation.x, within.rotation.z) == (0.0, 0.0) =>
        {
            let taller = half + DVec3::Y * y;
            (within.position - within.position.max(-taller).min(taller), within.position.max(-half).min(half))
        }
        _ => search(piece, obstacle, &within)?,
    };
    let (normal, length) = (space.rotation * between).normalize_and_length();
    (length >= OVERLAPPING).then(|| Gap {
        distance: length - piece.radius - obstacle.radius,
        normal,
        point: space.point(point) + normal * obstacle.radius,
    })
}

/// From an obstacle's core to that of a piece which is `within` its space, and where on the obstacle that begins.
fn search(piece: &Convex<'_>, obstacle: &Convex<'_>, within: &Isometry) -> Option<(DVec3, DVec3)> {
    let corner = |way: DVec3| {
        let on_obstacle = obstacle.support(way);
        (within.point(piece.support(within.rotation.conjugate() * -way)) - on_obstacle, on_obstacle)
    };
    let (mut between, mut point) = corner(within.position);
    let (mut corners, mut points, mut count) = ([between; 4], [point; 4], 1);
    for _ in 0..MAX_ROUNDS {
        let square = between.length_squared();
        if square < OVERLAPPING * OVERLAPPING {
            return None;
        }
        (corners[count], points[count]) = corner(between);
        let is_known = corners[..count].contains(&corners[count]);
        if is_known || square - between.dot(corners[count]) <= OVERLAPPING * square.sqrt() {
            break;
        }
        let (nearest, weights) = match count {
            1 => nearest_on_edge(&corners, [0, 1]),
            2 => nearest_on_face(&corners, [0, 1, 2]),
            _ => nearest_on_tetrahedron(&corners)?,
        };
        if nearest.length_squared() >= square || !nearest.is_finite() {
            break;
        }
        (between, point, count) = (nearest, DVec3::ZERO, 0);
        for index in (0..4).filter(|&index| weights[index] > 0.0) {
            point += points[index] * weights[index];
            corners[count] = corners[index];
            points[count] = points[index];
            count += 1;
        }
    }
    Some((between, point))
}

/// How far a piece goes along a direction of unit length until its gap to an obstacle is `target`, if within `length`.
///
/// One that is nearer than that already goes nowhere, unless it is leaving. One whose core overlaps passes.
pub(in crate::physics) fn cast(
    (piece, place): (&Convex<'_>, &Isometry),
    (direction, length, target): (DVec3, f64, f64),
    obstacle: (&Convex<'_>, &Isometry),
) -> Option<(f64, Gap)> {
    /// Less is the rounding of a direction that runs along a surface.
    const LEAST_APPROACH: f64 = 1e-6;
    let mut travel = 0.0;
    for round in 1.. {
        let found = gap((piece, &Isometry { position: place.position + direction * travel, ..*place }), obstacle)?;
        let approach = -found.normal.dot(direction);
        if approach < LEAST_APPROACH {
            break;
        }
        if found.distance <= target + 2.0 * TOUCHING || round == MAX_ROUNDS {
            return Some((travel, found));
        }
        // The obstacle is all behind the plane of its nearest point, so nothing is met before that.
        travel += (found.distance - target - TOUCHING) / approach;
        if travel > length {
            break;
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use glam::{DQuat, EulerRot, Vec3};

    use super::*;

    #[test]
    fn an_upright_capsule_is_as_far_from_an_upright_box_as_the_search_finds() {
        for seed in 0..5_000 {
            let draw = |which: u64| f64::from(cuework_config::chance(seed, which)) * 2.0 - 1.0;
            let vector = |first| DVec3::new(draw(first), draw(first + 1), draw(first + 2));
            let (capsule, block) = (
                Convex::rounded_box(Vec3::Y * draw(0).abs() as f32, 0.0),
                Convex::rounded_box(vector(1).abs().as_vec3(), 0.0),
            );
            let space = Isometry { position: vector(4) * 2.0, rotation: DQuat::from_rotation_y(3.0 * draw(7)) };
            let within = Isometry { position: space.local_point(DVec3::ZERO), rotation: space.rotation.conjugate() };
            let (found, searched) =
                (gap((&capsule, &Isometry::at(DVec3::ZERO)), (&block, &space)), search(&capsule, &block, &within));
            let distances = [found.map(|gap| gap.distance), searched.map(|(between, _)| between.length())];
            assert!(
                (distances[0].unwrap_or(0.0) - distances[1].unwrap_or(0.0)).abs() < 1e-6,
                "seed {seed}: {distances:?}"
            );
        }
    }

    #[test]
    fn a_ball_is_as_far_from_a_box_of_any_size_as_clamping_its_centre_says() {
        let mut seed = 1u64;
        let mut draw = || {
            seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
            (seed >> 11) as f64 / (1u64 << 52) as f64 - 1.0
        };
        for _ in 0..20_000 {
            let half = DVec3::from([(); 3].map(|()| libm::pow(10.0, 2.0 + 4.0 * draw()))).as_vec3();
            let rotation = DQuat::from_euler(EulerRot::XYZ, 3.0 * draw(), 3.0 * draw(), 3.0 * draw());
            let (space, size) = (Isometry { position: DVec3::splat(100.0 * draw()), rotation }, half.as_dvec3());
            let near = (DVec3::new(draw(), draw(), draw()) * size * 2.0).clamp(-size, size);
            let centre = near + DVec3::new(draw(), draw(), draw());
            let off = centre - centre.clamp(-size, size);
            let ball = (&Convex::rounded_box(Vec3::ZERO, 0.25), &Isometry::at(space.point(centre)));
            match gap(ball, (&Convex::rounded_box(half, 0.0), &space)) {
                None => assert!(off.length() < 1e-5, "{half} {centre}"),
                Some(found) => {
                    assert!((found.distance + 0.25 - off.length()).abs() < 1e-5, "{half} {centre}");
                    assert!(off.length() < 0.01 || found.normal.distance(rotation * off.normalize()) < 5e-3);
                }
            }
        }
    }
}
