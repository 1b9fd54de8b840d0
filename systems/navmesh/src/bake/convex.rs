//! Splits an outline into convex pieces.

use glam::DVec2;

use crate::polygon::edges_of;

/// In cells. A cut that lands this near a corner goes to the corner, and so leaves no sliver.
const SNAP: f64 = 1e-3;

/// It is above 0 for an outline that goes anticlockwise.
pub(super) fn area(outline: &[DVec2]) -> f64 {
    edges_of(outline).map(|[a, b]| (a - outline[0]).perp_dot(b - a)).sum::<f64>() / 2.0
}

/// Whether no edge crosses another.
pub(super) fn is_simple(outline: &[DVec2]) -> bool {
    let parts = |[a, b]: [DVec2; 2], [c, d]: [DVec2; 2]| (b - a).perp_dot(c - a) * (b - a).perp_dot(d - a) < 0.0;
    !edges_of(outline)
        .enumerate()
        .any(|(index, edge)| edges_of(outline).skip(index + 1).any(|other| parts(edge, other) && parts(other, edge)))
}

/// The sharpest corner that points inwards, and the way that halves it.
fn notch(outline: &[DVec2]) -> Option<(usize, DVec2)> {
    let corner = |index: usize| {
        let [before, here, after] = [outline.len() - 1, 0, 1].map(|step| outline[(index + step) % outline.len()]);
        let (into, out) = ((here - before).normalize_or_zero(), (after - here).normalize_or_zero());
        (into.perp_dot(out) < -1e-10).then(|| (into.dot(out), index, (into + out).perp().normalize_or(into)))
    };
    let sharpest = (0..outline.len()).filter_map(corner).min_by(|a, b| a.0.total_cmp(&b.0));
    sharpest.map(|(_, index, way)| (index, way))
}

/// The edge that a ray from the first corner meets first, and where.
fn first_hit(outline: &[DVec2], way: DVec2) -> Option<(usize, DVec2)> {
    let hit = |index: usize| {
        let (a, b) = (outline[index], outline[index + 1]);
        let [right, left] = [a, b].map(|end| way.perp_dot(end - outline[0]));
        let point = (right <= 0.0 && left > 0.0).then(|| a + (b - a) * (right / (right - left)))?;
        Some((way.dot(point - outline[0]), index, point)).filter(|hit| hit.0 > 0.0)
    };
    let nearest = (1..outline.len() - 1).filter_map(hit).min_by(|a, b| a.0.total_cmp(&b.0));
    nearest.map(|(_, index, point)| (index, point))
}

/// Cuts from each corner that points inwards to whatever is opposite.
pub(super) fn split(outline: Vec<DVec2>) -> Vec<Vec<DVec2>> {
    // Each cut does away with a notch. The count is for one that rounding has made again.
    let (mut cuts_left, mut waiting, mut pieces) = (4 * outline.len(), vec![outline], Vec::new());
    while let Some(mut outline) = waiting.pop() {
        if area(&outline) <= SNAP * SNAP {
            continue;
        }
        let Some((corner, way)) = notch(&outline) else {
            pieces.push(outline);
            continue;
        };
        outline.rotate_left(corner);
        let Some((edge, point)) = first_hit(&outline, way).filter(|_| cuts_left > 0) else { continue };
        cuts_left -= 1;
        let end = [edge, edge + 1].into_iter().find(|&end| outline[end].distance(point) < SNAP).unwrap_or_else(|| {
            outline.insert(edge + 1, point);
            edge + 1
        });
        waiting.push([&outline[..1], &outline[end..]].concat());
        outline.truncate(end + 1);
        waiting.push(outline);
    }
    pieces
}
