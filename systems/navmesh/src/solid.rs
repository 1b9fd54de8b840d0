//! A collider's triangles in the world, and which of them enclose something.

use glam::{DVec3, Vec3};
use rustc_hash::FxHashMap;

/// A rim is level with the bottom of its shell if it is within this share of the shell's height.
const LEVEL: f32 = 0.01;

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
    /// The height of the highest edge that has only one triangle.
    rim: f32,
    volume: f64,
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
        let mut shells = vec![Shell { lowest: Vec3::MAX, top: f32::MIN, rim: f32::MIN, volume: 0.0 }; vertices.len()];
        for [a, b] in edges() {
            let shell = &mut shells[root_of(&mut parents, a) as usize];
            shell.lowest = if place(a).y < shell.lowest.y { place(a) } else { shell.lowest };
            shell.top = shell.top.max(place(a).y);
            if balance[&[a.min(b), a.max(b)]] != 0 {
                shell.rim = shell.rim.max(place(a).y).max(place(b).y);
            }
        }
        for triangle in &triangles {
            let shell = &mut shells[root_of(&mut parents, triangle[0]) as usize];
            let [a, b, c]: [DVec3; 3] = triangle.map(|vertex| (place(vertex) - shell.lowest).as_dvec3());
            shell.volume += a.cross(b).dot(c);
        }
        let finish = |triangle: &[u32; 3]| {
            let root = root_of(&mut parents, triangle[0]);
            let Shell { lowest, top, rim, volume } = shells[root as usize];
            let encloses = volume > 0.0 && rim < lowest.y + LEVEL * (top - lowest.y);
            Triangle { corners: triangle.map(place), shell: encloses.then_some((root, lowest.y)) }
        };
        Self { triangles: triangles.iter().map(finish).collect(), is_floor_only }
    }
}
