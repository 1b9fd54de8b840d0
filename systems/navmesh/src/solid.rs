//! A collider's triangles in the world, and which of them enclose something.

use std::collections::BTreeMap;

use glam::{DVec3, Vec3};
use rustc_hash::FxHashMap;

/// A hole is level with the bottom of its shell if it is within this share of the shell's height.
const LEVEL: f32 = 0.01;
/// Metres. A hole whose mean width is less is a crack, such as artists leave where two surfaces cross.
const CRACK: f64 = 0.2;
/// The share of a shell's area that its cracks may have. With more, it is a strip, such as a handrail.
const CRACKED: f64 = 0.1;

/// Triangles that are floors, walls and ceilings.
pub struct Solid {
    pub(crate) triangles: Vec<Triangle>,
    /// Whether it only gives floors where there are no others, and stands in nobody's way.
    pub(crate) is_floor_only: bool,
}

pub(crate) struct Triangle {
    pub corners: [Vec3; 3],
    /// Present if it is part of the skin of a volume: the number of that skin in the solid, and its lowest height.
    pub shell: Option<(u32, f32)>,
}

/// What is known of a set of joined triangles.
#[derive(Clone, Copy)]
struct Shell {
    lowest: Vec3,
    top: f32,
    volume: f64,
    /// The area of its triangles, and of its holes above the bottom. The latter is infinite if one is no crack.
    area: f64,
    holes: f64,
}

/// Parts the edges that have only one triangle into loops, none of which comes to a vertex twice.
fn holes(mut rim: BTreeMap<u32, Vec<u32>>) -> Vec<Vec<u32>> {
    let (mut holes, mut walk, mut places) = (Vec::new(), Vec::new(), FxHashMap::default());
    while let Some(from) = walk.last().or(rim.keys().next()).copied() {
        if walk.is_empty() {
            places.insert(from, 0);
            walk.push(from);
        }
        // As many edges leave a vertex as come to it, so only the first of a walk can run out.
        let Some(to) = rim.get_mut(&from).and_then(Vec::pop) else {
            rim.remove(&from);
            places.remove(&from);
            walk.pop();
            continue;
        };
        if let Some(&place) = places.get(&to) {
            holes.push(walk[place..].to_vec());
            for vertex in walk.drain(place + 1..) {
                places.remove(&vertex);
            }
        } else {
            places.insert(to, walk.len());
            walk.push(to);
        }
    }
    holes
}

fn root_of(parents: &mut [u32], mut vertex: u32) -> u32 {
    while parents[vertex as usize] != vertex {
        parents[vertex as usize] = parents[parents[vertex as usize] as usize];
        vertex = parents[vertex as usize];
    }
    vertex
}

impl Solid {
    /// `triangles` go anticlockwise as seen from outside.
    ///
    /// Those that close around a volume make it solid. It may be open at the bottom, as the walls and stairs of a kit are.
    pub fn new(vertices: &[Vec3], triangles: &[[u32; 3]], is_floor_only: bool) -> Self {
        let mut known = FxHashMap::default();
        let weld =
            |(index, vertex): (u32, &Vec3)| *known.entry((*vertex + 0.0).to_array().map(f32::to_bits)).or_insert(index);
        let welded: Vec<u32> = (0..).zip(vertices).map(weld).collect();
        let place = |vertex: u32| vertices[vertex as usize];
        let triangles = triangles.iter().map(|triangle| triangle.map(|vertex| welded[vertex as usize]));
        let triangles: Vec<[u32; 3]> =
            triangles.filter(|triangle| triangle.iter().all(|&vertex| place(vertex).is_finite())).collect();
        let edges = || triangles.iter().flat_map(|&[a, b, c]| [[a, b], [b, c], [c, a]]);

        let (mut parents, mut balance) = ((0..vertices.len() as u32).collect::<Vec<_>>(), FxHashMap::default());
        for [a, b] in edges() {
            let root = root_of(&mut parents, a);
            parents[root as usize] = root_of(&mut parents, b);
            *balance.entry([a.min(b), a.max(b)]).or_insert(0) += a.cmp(&b) as i32;
        }
        let empty = Shell { lowest: Vec3::MAX, top: f32::MIN, volume: 0.0, area: 0.0, holes: 0.0 };
        let (mut shells, mut rim) = (vec![empty; vertices.len()], BTreeMap::<_, Vec<_>>::new());
        for [a, b] in edges() {
            let shell = &mut shells[root_of(&mut parents, a) as usize];
            shell.lowest = if place(a).y < shell.lowest.y { place(a) } else { shell.lowest };
            shell.top = shell.top.max(place(a).y);
            let (unmatched, way) = (balance.entry([a.min(b), a.max(b)]).or_default(), a.cmp(&b) as i32);
            if *unmatched * way > 0 {
                *unmatched -= way;
                rim.entry(a).or_default().push(b);
            }
        }
        for triangle in &triangles {
            let shell = &mut shells[root_of(&mut parents, triangle[0]) as usize];
            let [a, b, c]: [DVec3; 3] = triangle.map(|vertex| (place(vertex) - shell.lowest).as_dvec3());
            shell.volume += a.cross(b).dot(c);
            shell.area += (b - a).cross(c - a).length() / 2.0;
        }
        for hole in holes(rim) {
            let shell = &mut shells[root_of(&mut parents, hole[0]) as usize];
            let corner = |index: usize| (place(hole[index % hole.len()]) - shell.lowest).as_dvec3();
            let sides = || (0..hole.len()).map(|index| [corner(index), corner(index + 1)]);
            if sides().any(|[a, _]| a.y as f32 >= LEVEL * (shell.top - shell.lowest.y)) {
                let area = sides().map(|[a, b]| a.cross(b)).sum::<DVec3>().length() / 2.0;
                let is_crack = 2.0 * area <= CRACK * sides().map(|[a, b]| a.distance(b)).sum::<f64>();
                shell.holes += if is_crack { area } else { f64::INFINITY };
            }
        }
        let finish = |triangle: &[u32; 3]| {
            let root = root_of(&mut parents, triangle[0]);
            let Shell { lowest, volume, area, holes, .. } = shells[root as usize];
            let encloses = volume > 0.0 && holes < CRACKED * area;
            Triangle { corners: triangle.map(place), shell: encloses.then_some((root, lowest.y)) }
        };
        Self { triangles: triangles.iter().map(finish).collect(), is_floor_only }
    }
}
