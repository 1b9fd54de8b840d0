//! Seeded sweeps of the bake, the search and the crowd, each against plain geometry. `CUEWORK_TRIALS=10` runs ten times as many.

mod crowds;
mod meshes;
mod routes;

use cuework_navmesh::{Item, Label, Map, Navmesh, Part, Path, Profile, Search, Solid, Tiling};
use glam::{Quat, Vec2, Vec3, Vec3Swizzles};

const CELL: f32 = 0.15;
const USUAL: Profile = Profile { radius: 0.3, height: 1.8, climb: 0.4, slope: 45.0, cell_height: 0.1, is_fine: false };

struct Dice(u64);

impl Dice {
    fn between(&mut self, least: f32, most: f32) -> f32 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        least + (most - least) * (mixed >> 40) as f32 / (1 << 24) as f32
    }

    fn below(&mut self, count: usize) -> usize {
        self.between(0.0, count as f32) as usize % count
    }

    fn point(&mut self, reach: f32) -> Vec2 {
        Vec2::new(self.between(-reach, reach), self.between(-reach, reach))
    }

    /// Any turn and shift of a whole level. Half of them are along the axes.
    fn placement(&mut self) -> Placement {
        let yaw = if self.below(2) == 0 { 90.0 * self.below(4) as f32 } else { self.between(0.0, 360.0) };
        let far = [10.0, 10.0, 10.0, 2_000.0][self.below(4)];
        Placement {
            turn: Quat::from_rotation_y(yaw.to_radians()),
            shift: on_floor(self.point(far)).with_y(self.between(-9.0, 9.0)),
        }
    }
}

#[derive(Clone, Copy, Default)]
struct Placement {
    turn: Quat,
    shift: Vec3,
}

impl Placement {
    fn of(&self, point: Vec3) -> Vec3 {
        self.turn * point + self.shift
    }
}

/// Runs a trial for each seed, and fails with how many went wrong, and the first few.
#[track_caller]
fn sweep(count: u64, trial: impl Fn(&mut Dice) -> Result<(), String>) {
    let count = count * std::env::var("CUEWORK_TRIALS").map_or(1, |times| times.parse().unwrap());
    let faults: Vec<_> =
        (0..count).filter_map(|seed| Some(format!("seed {seed}: {}", trial(&mut Dice(seed << 20)).err()?))).collect();
    assert!(faults.is_empty(), "{} of {count} went wrong:\n{}", faults.len(), faults[..faults.len().min(8)].join("\n"));
}

macro_rules! require {
    ($holds:expr, $($words:tt)*) => {
        if !{ let holds: bool = $holds; holds } {
            return Err(format!($($words)*));
        }
    };
}
use require;

fn on_floor(point: Vec2) -> Vec3 {
    Vec3::new(point.x, 0.0, point.y)
}

#[derive(Clone, Copy)]
struct Block {
    middle: Vec3,
    size: Vec3,
    yaw: f32,
}

impl Block {
    fn new(middle: [f32; 3], size: [f32; 3]) -> Self {
        Self { middle: middle.into(), size: size.into(), yaw: 0.0 }
    }

    fn floor(side: f32) -> Self {
        Self::new([0.0, -0.5, 0.0], [side, 1.0, side])
    }

    fn corner(&self, signs: Vec3) -> Vec3 {
        self.middle + Quat::from_rotation_y(self.yaw) * (signs * self.size / 2.0)
    }

    /// Its corners as seen from above, in order.
    fn footprint(&self) -> [Vec2; 4] {
        [[1.0, 1.0], [-1.0, 1.0], [-1.0, -1.0], [1.0, -1.0]].map(|signs| self.corner(on_floor(signs.into())).xz())
    }

    fn item(&self, placement: Placement) -> Item {
        let signs = |bits: u32| Vec3::from([1, 2, 4].map(|bit| if bits & bit > 0 { 1.0 } else { -1.0 }));
        let vertices: Vec<_> = (0..8).map(|bits| placement.of(self.corner(signs(bits)))).collect();
        let faces = [[0, 2, 3, 1], [4, 5, 7, 6], [0, 1, 5, 4], [2, 6, 7, 3], [0, 4, 6, 2], [1, 3, 7, 5]];
        let triangles: Vec<_> = faces.iter().flat_map(|&[a, b, c, d]| [[a, b, c], [a, c, d]]).collect();
        Item::Solid(Solid::new(&vertices, &triangles, false))
    }
}

fn label(owner: usize) -> Label {
    Label { owner: owner as u32, part: Part::Collider(0) }
}

fn map_of(blocks: &[Block], placement: Placement, profile: Profile) -> Map {
    let mut map = Map::new(Tiling::new(CELL), &[profile]);
    for (number, block) in blocks.iter().enumerate() {
        map.insert(label(number), block.item(placement)).unwrap();
    }
    map.update();
    map
}

fn path(mesh: &Navmesh, ends: [Vec3; 2]) -> Option<Path> {
    Search::default().find(mesh, [mesh.spots(ends[0]).next()?, mesh.spots(ends[1]).next()?], &|_| true)
}

fn length(path: &Path) -> f32 {
    path.points().zip(path.points().skip(1)).map(|(from, to)| from.xz().distance(to.xz())).sum()
}
