//! Joins the holes of a region to its outline. `rerecast` leaves that out, and can only triangulate a single loop.

use glam::{IVec2, U16Vec3, Vec3Swizzles};
use rerecast::Contour;

type Vertex = (U16Vec3, u32);

fn flat(vertex: Vertex) -> IVec2 {
    vertex.0.xz().as_ivec2()
}

fn side(a: IVec2, b: IVec2, point: IVec2) -> i32 {
    (b - a).perp_dot(point - a).signum()
}

fn edges(ring: &[Vertex]) -> impl Iterator<Item = [IVec2; 2]> {
    (0..ring.len()).map(|at| [ring[at], ring[(at + 1) % ring.len()]].map(flat))
}

/// Twice the area: below 0 for an outline, and above for a hole.
fn area(ring: &[Vertex]) -> i64 {
    edges(ring).map(|[a, b]| i64::from(a.perp_dot(b))).sum()
}

/// Whether the line from a ring's vertex to `point` sets out over the floor.
fn sets_out(ring: &[Vertex], at: usize, point: IVec2) -> bool {
    let [before, here, after] = [ring.len() - 1, 0, 1].map(|step| flat(ring[(at + step) % ring.len()]));
    let [first, second] = [side(before, here, point) < 0, side(here, after, point) < 0];
    if side(before, here, after) <= 0 { first && second } else { first || second }
}

fn cuts([a, b]: [IVec2; 2], [c, d]: [IVec2; 2]) -> bool {
    let (shares_an_end, across) = ([c, d].contains(&a) || [c, d].contains(&b), [side(a, b, c), side(a, b, d)]);
    !shares_an_end && across[0] != across[1] && side(c, d, a) != side(c, d, b)
}

/// The shortest cut over the floor from a vertex of `outline` to one of the first hole.
fn bridge(outline: &[Vertex], holes: &[Contour]) -> Option<(usize, usize)> {
    let hole = &holes[0].vertices;
    let ends = |(from, to): (usize, usize)| [outline[from], hole[to]].map(flat);
    let mut cuts_by_length: Vec<_> =
        (0..outline.len()).flat_map(|from| (0..hole.len()).map(move |to| (from, to))).collect();
    cuts_by_length.sort_by_key(|&cut| ends(cut)[0].distance_squared(ends(cut)[1]));
    cuts_by_length.into_iter().find(|&(from, to)| {
        let line = ends((from, to));
        let mut walls = edges(outline).chain(holes.iter().flat_map(|hole| edges(&hole.vertices)));
        sets_out(outline, from, line[1]) && sets_out(hole, to, line[0]) && !walls.any(|wall| cuts(line, wall))
    })
}

/// Makes each region one loop, which goes out to each of its holes, around it and back.
pub(super) fn merge(contours: &mut Vec<Contour>) -> Result<(), &'static str> {
    let mut holes: Vec<_> = contours.extract_if(.., |contour| area(&contour.vertices) > 0).collect();
    // From the left, so that no hole is walled in by those still to come.
    holes.sort_by_key(|hole| (hole.region, hole.vertices.iter().map(|vertex| vertex.0.x).min()));
    for holes in holes.chunk_by(|a, b| a.region == b.region) {
        // A region with no outline is a sliver that was simplified inside out.
        let Some(outline) = contours.iter_mut().find(|contour| contour.region == holes[0].region) else { continue };
        for (index, Contour { vertices: hole, .. }) in holes.iter().enumerate() {
            let (from, to) = bridge(&outline.vertices, &holes[index..]).ok_or("an obstacle's outline is tangled")?;
            let detour = [&hole[to..], &hole[..=to], &[outline.vertices[from]]].concat();
            outline.vertices.splice(from + 1..from + 1, detour);
        }
    }
    Ok(())
}
