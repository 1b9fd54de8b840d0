//! Builds maps, and keeps them and their tiles. Each is a pure function of its key, so it does not matter which thread built it.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use cuework_actors::protocol::hash_of;
use cuework_actors::store::ActorStore;
use cuework_config::Bounds;
use glam::{IVec2, Vec3, Vec3Swizzles};
use rustc_hash::{FxHashMap, FxHashSet};

use super::super::players::Gait;
use super::tile::{TILE, Tile, catchment};
use super::{Doorway, Label, Map, Sensor};
use crate::physics::{Obstacle, Physics};

/// The most columns in a map. Where there is more floor, it has the part around the level's objects.
const MAX_COLUMNS: f32 = 1.5e6;
/// The most columns for one who needs no floor. They are made wider to suit.
const MAX_FREE_COLUMNS: f32 = 6e4;
/// The stands and columns, and the tiles, that are kept before all are forgotten.
const MAX_KEPT: [usize; 2] = [6_000_000, 100_000];
/// Fewer stands than this are a nook behind an open door, and no place of their own.
const LEAST_ISLAND: usize = 10;
/// The most poses of one collider that are learned as doorways.
const MAX_DOORWAYS: usize = 3;

/// What never changes about a level, for one gait.
struct Ground {
    key: u64,
    gait: Gait,
    cell: f32,
    /// The heights at which one who needs no floor can be.
    planes: Vec<f32>,
    window: Bounds,
    is_cut: bool,
    fixed: Vec<Obstacle>,
}

/// What a map depends on, besides what never changes.
pub(in crate::explore) struct Layout {
    pub level: u32,
    pub gait: Gait,
    /// The colliders that can change, each with a hash of its pose.
    pub movers: Vec<(Obstacle, u64)>,
    /// Each with a hash of its pose.
    pub sensors: Vec<(Sensor, u64)>,
}

#[derive(Default)]
pub(in crate::explore) struct Atlas {
    pub doorways: Vec<Doorway>,
    grounds: Mutex<FxHashMap<u64, Arc<Ground>>>,
    tiles: Mutex<FxHashMap<u64, Arc<Tile>>>,
    /// With their total size.
    maps: Mutex<(FxHashMap<u64, Arc<Map>>, usize)>,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn overlap(a: Bounds, b: Bounds) -> bool {
    a.min.cmple(b.max).all() && b.min.cmple(a.max).all()
}

fn grown(bounds: Bounds, margin: Vec3) -> Bounds {
    Bounds { min: bounds.min - margin, max: bounds.max + margin }
}

impl Ground {
    /// `sites` are the boxes around what players may want to get to, each with the height to be at. The player's comes first.
    fn new(key: u64, gait: Gait, fixed: Vec<Obstacle>, sites: &[(Bounds, f32)]) -> Self {
        let area = |bounds: Bounds| (bounds.max - bounds.min).xz().element_product();
        let near = sites
            .iter()
            .map(|&(bounds, _)| bounds)
            .reduce(Bounds::union)
            .unwrap_or(Bounds::around(Vec3::ZERO, Vec3::ZERO));
        let walls = fixed.iter().filter(|_| gait.figure.is_some()).map(|obstacle| obstacle.bounds);
        let (mut cell, mut planes) =
            (gait.figure.map_or(0.3, |figure| (0.94 * figure.radius).clamp(0.1, 0.3)), Vec::new());
        let (mut window, mut is_cut) = (walls.clone().fold(near, Bounds::union), false);
        if !gait.needs_floor {
            for &(_, height) in sites.iter().take(if gait.figure.is_some() { usize::MAX } else { 1 }) {
                planes.extend(planes.iter().all(|plane: &f32| (plane - height).abs() > 0.75).then_some(height));
            }
            planes.truncate(16);
            planes.sort_unstable_by(f32::total_cmp);
            let small = walls.filter(|&wall| area(wall) < 1e4);
            window = grown(small.fold(near, Bounds::union), Vec3::splat(gait.range.min(10.0) + 2.0));
            cell = (area(window) / MAX_FREE_COLUMNS).sqrt().max(0.3);
        } else if area(window) > MAX_COLUMNS * cell * cell {
            let (start, half) =
                (sites.first().map_or(Vec3::ZERO, |site| site.0.center()), MAX_COLUMNS.sqrt() * cell / 2.0);
            let small = walls.filter(|&wall| (wall.max - wall.min).max_element() < half);
            let (wanted, most) =
                (grown(small.fold(near, Bounds::union), Vec3::splat(3.0)), Bounds::around(start, Vec3::splat(half)));
            let (min, max) =
                (wanted.min.max(most.min).with_y(window.min.y), wanted.max.min(most.max).with_y(window.max.y));
            (window, is_cut) = (Bounds { min, max }, true);
        }
        Self { key, gait, cell, planes, window, is_cut, fixed }
    }
}

impl Atlas {
    /// Has later maps show more doorways.
    pub fn learn(&mut self, doorways: impl IntoIterator<Item = Doorway>) {
        for doorway in doorways {
            self.doorways.extend((!self.doorways.contains(&doorway)).then_some(doorway));
        }
        *lock(&self.maps) = Default::default();
    }

    /// The map of a layout. `survey` gives the colliders that never change and the level's sites, if those are not yet known.
    pub fn map(
        &self,
        layout: &Layout,
        world: (&ActorStore, Option<&Physics>),
        survey: impl FnOnce() -> (Vec<Obstacle>, Vec<(Bounds, f32)>),
    ) -> Arc<Map> {
        let of_ground = hash_of(&(layout.level, layout.gait.hash()));
        let hashes = layout.movers.iter().map(|mover| mover.1).chain(layout.sensors.iter().map(|sensor| sensor.1));
        let key = hash_of(&(of_ground, hashes.fold(0, u64::wrapping_add)));
        if let Some(map) = lock(&self.maps).0.get(&key) {
            return map.clone();
        }
        let ground = lock(&self.grounds)
            .entry(of_ground)
            .or_insert_with(|| {
                let (fixed, sites) = survey();
                Arc::new(Ground::new(of_ground, layout.gait, fixed, &sites))
            })
            .clone();
        let mut map = self.assemble(&ground, &layout.movers.iter().collect::<Vec<_>>());
        map.sensors = layout.sensors.iter().map(|&(sensor, _)| sensor).collect();
        let labels = self.labels(&mut map, layout, world);
        map.part(&labels);

        let (map, mut maps) = (Arc::new(map), lock(&self.maps));
        if maps.1 > MAX_KEPT[0] {
            *maps = Default::default();
        }
        maps.1 += map.stands.len() + map.columns.len() / 8;
        maps.0.insert(key, map.clone());
        map
    }

    fn tile(&self, ground: &Ground, tile: IVec2, movers: &[&(Obstacle, u64)]) -> Arc<Tile> {
        let area = catchment(tile, ground.cell, &ground.gait);
        let near = movers.iter().filter(|(mover, _)| overlap(mover.bounds, area));
        let key = hash_of(&(ground.key, tile.to_array(), near.clone().map(|mover| mover.1).fold(0, u64::wrapping_add)));
        if let Some(tile) = lock(&self.tiles).get(&key) {
            return tile.clone();
        }
        let fixed = ground.fixed.iter().filter(|fixed| overlap(fixed.bounds, area));
        let mut obstacles = fixed.chain(near.map(|(mover, _)| mover)).peekable();
        let is_empty = ground.gait.needs_floor && obstacles.peek().is_none();
        let built = Arc::new(if is_empty {
            Tile::default()
        } else {
            Tile::new(tile, (&ground.gait, ground.cell, &ground.planes), obstacles)
        });
        let mut tiles = lock(&self.tiles);
        if tiles.len() > MAX_KEPT[1] {
            tiles.clear();
        }
        tiles.insert(key, built.clone());
        built
    }

    fn assemble(&self, ground: &Ground, movers: &[&(Obstacle, u64)]) -> Map {
        // What has been thrown far out of the level is no way.
        let limit = grown(ground.window, Vec3::splat(50.0));
        let within = movers
            .iter()
            .map(|(mover, _)| mover.bounds)
            .filter(|bounds| bounds.min.cmpge(limit.min).all() && bounds.max.cmple(limit.max).all());
        let window = if ground.is_cut || !ground.gait.needs_floor {
            ground.window
        } else {
            within.fold(ground.window, Bounds::union)
        };
        let tile_at = |point: Vec3| (point.xz() / (TILE as f32 * ground.cell)).floor().as_ivec2();
        let [first, last] = [window.min - ground.cell, window.max + ground.cell].map(tile_at);
        let places = (first.y..=last.y).flat_map(|z| (first.x..=last.x).map(move |x| IVec2::new(x, z)));
        let tiles: Vec<_> = places.map(|tile| self.tile(ground, tile, movers)).collect();
        let mut map = Map::assemble(ground.gait, ground.cell, [first, last - first + 1], &tiles);
        map.movers = movers.iter().map(|(mover, _)| (mover.node, mover.place, mover.bounds)).collect();
        (map.bottom, map.is_cut) = (window.min.y - 3.0, ground.is_cut);
        map
    }

    fn labels(&self, map: &mut Map, layout: &Layout, world: (&ActorStore, Option<&Physics>)) -> Vec<Label> {
        let figure = map.gait.figure.filter(|_| map.gait.needs_floor);
        let (radius, height) = figure.map_or((0.15, 0.5), |figure| (figure.radius, figure.height));
        let decks: FxHashSet<_> = map.movers.iter().map(|&(node, ..)| node).collect();
        let deck_of = |stand: &super::Stand| stand.hold.ground.filter(|ground| decks.contains(ground));
        let mut labels: Vec<_> =
            map.stands.iter().map(|stand| Label { deck: deck_of(stand), ..Label::default() }).collect();
        for doorway in self.doorways.iter().filter(|doorway| doorway.level == layout.level) {
            let reach = grown(doorway.bounds, Vec3::new(1.0, 0.0, 1.0) * (radius + map.cell));
            let is_within = |&stand: &usize| {
                let feet = map.feet(stand) + Vec3::Y * 0.05;
                overlap(reach, Bounds { min: feet, max: feet + Vec3::Y * height })
            };
            for stand in map.stands_under(reach).filter(is_within) {
                labels[stand].doorway = Some(doorway.node.object);
            }
        }
        for (index, sensor) in (0..).zip(map.sensors.clone()) {
            for bounds in sensor.bounds(world.0) {
                let near: Vec<_> = map.stands_under(grown(bounds, Vec3::splat(radius))).collect();
                let feels =
                    |map: &Map, stand: usize, feet| sensor.feels(world, figure, feet, map.stands[stand].hold.ground);
                let mut felt: Vec<_> =
                    near.iter().copied().filter(|&stand| feels(map, stand, map.feet(stand))).collect();
                if felt.is_empty() {
                    // It is smaller than a column, or at a height of its own.
                    let middle = |stand| {
                        if map.gait.needs_floor || map.gait.figure.is_none() {
                            bounds.center().with_y(map.feet(stand).y)
                        } else {
                            bounds.center()
                        }
                    };
                    let is_over = |&stand: &usize| {
                        map.feet(stand).distance(middle(stand)) < map.cell + 0.8
                            && map.column_at(map.feet(stand).xz()) == map.column_at(bounds.center().xz())
                    };
                    let found = near
                        .into_iter()
                        .filter(is_over)
                        .map(|stand| (stand, middle(stand)))
                        .find(|&(stand, feet)| feels(map, stand, feet));
                    if let Some((stand, feet)) = found {
                        map.stands[stand].hold.feet = feet;
                        felt.push(stand);
                    }
                }
                for stand in felt {
                    let known = &mut labels[stand].sensors;
                    known.extend((known.last() != Some(&index)).then_some(index));
                }
            }
        }
        labels
    }

    /// The colliders of a map that part its floor where no doorway is known.
    pub fn new_doorways<'a>(&self, map: &'a Map, layout: &Layout) -> &'a [Doorway] {
        map.new_doorways.get_or_init(|| {
            let Some(ground) = lock(&self.grounds).get(&hash_of(&(layout.level, layout.gait.hash()))).cloned() else {
                return Vec::new();
            };
            let is_new = |(mover, _): &&(Obstacle, u64)| {
                let known =
                    self.doorways.iter().filter(|known| (known.level, known.node) == (layout.level, mover.node));
                known.clone().count() < MAX_DOORWAYS && known.clone().all(|known| !known.holds(mover.bounds.center()))
            };
            let mut sizes = vec![0; map.areas.len()];
            map.areas
                .iter()
                .filter(|area| area.label.deck.is_none())
                .for_each(|area| sizes[area.island as usize] += area.stands.len());
            let parts_floor = |gone: &[&(Obstacle, u64)]| {
                let rest = layout.movers.iter().filter(|mover| gone.iter().all(|gone| gone.0.node != mover.0.node));
                let mut open = self.assemble(&ground, &rest.collect::<Vec<_>>());
                open.part(&vec![Label::default(); open.stands.len()]);
                let floors = map.areas.iter().filter(|area| {
                    area.label.deck.is_none() && area.stands.len() > 3 && sizes[area.island as usize] >= LEAST_ISLAND
                });
                let mut islands = FxHashMap::default();
                floors.into_iter().any(|area| {
                    let there = open.locate(map.feet(area.middle), |_| true).map(|stand| open.stands[stand].area);
                    there.is_some_and(|there| *islands.entry(there).or_insert(area.island) != area.island)
                })
            };
            let new: Vec<_> = layout.movers.iter().filter(is_new).collect();
            if new.is_empty() || !parts_floor(&new) {
                return Vec::new();
            }
            let mut culprits: Vec<_> = new.iter().copied().filter(|&mover| parts_floor(&[mover])).collect();
            if culprits.is_empty() {
                // They part it only together, as two leaves do that overlap.
                culprits =
                    new.iter().copied().filter(|(mover, _)| (mover.bounds.max - mover.bounds.min).y > 0.3).collect();
            }
            let doorway =
                |(mover, _): &(Obstacle, u64)| Doorway { level: layout.level, node: mover.node, bounds: mover.bounds };
            culprits.into_iter().map(doorway).collect()
        })
    }
}
