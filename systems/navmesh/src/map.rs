//! The items of a level by tile, and the meshes that follow from them.

use std::collections::BTreeMap;
use std::sync::Arc;

use glam::{DVec2, Vec3, Vec3Swizzles};

use crate::bake::bake;
use crate::layered::Layered;
use crate::mesh::{SNAP_SIDEWAYS, row_by_row};
use crate::tile::{Tile, cut, growth};
use crate::tiling::bounds;
use crate::{Item, Label, Navmesh, Profile, TileKey, Tiling};

/// The most tiles that the box around one item can cover.
pub const MAX_TILES: usize = 8_192;

/// An item covers this many tiles, which is over [`MAX_TILES`].
#[derive(Debug)]
pub struct TooLarge(pub f64);

/// An item in one tile, with the numbers of its triangles that are near.
type Presence = (Arc<Item>, Arc<[u32]>);

/// A level's floors, walls, areas and shortcuts, with a mesh for each size of agent.
///
/// A change costs what its tiles cost. After [`Map::freeze`], a clone costs what has changed since.
#[derive(Clone)]
pub struct Map {
    /// One for each profile.
    pub meshes: Vec<Navmesh>,
    tiling: Tiling,
    contents: Layered<TileKey, BTreeMap<Label, Presence>>,
    /// The tiles that each item is in.
    homes: Layered<Label, Arc<[TileKey]>>,
    /// The tiles that have changed since the last update, each with whether its solids have.
    stale: BTreeMap<[i32; 2], bool>,
    occupied: usize,
}

fn flat(point: Vec3) -> DVec2 {
    point.xz().as_dvec2()
}

impl Map {
    /// An empty one.
    pub fn new(tiling: Tiling, profiles: &[Profile]) -> Self {
        let meshes = profiles.iter().map(|&profile| Navmesh { profile, tiling, tiles: Layered::default() }).collect();
        Self {
            meshes,
            tiling,
            contents: Layered::default(),
            homes: Layered::default(),
            stale: BTreeMap::new(),
            occupied: 0,
        }
    }

    /// How many tiles have an item.
    pub fn tile_count(&self) -> usize {
        self.occupied
    }

    /// The box around each part of an item in which it can shape any of the meshes.
    fn footprints(&self, item: &Item) -> Vec<[DVec2; 2]> {
        let widest =
            |of: &dyn Fn(&Profile) -> f64| self.meshes.iter().map(|mesh| of(&mesh.profile)).fold(0.0, f64::max);
        match item {
            Item::Solid(solid) => {
                let reach = widest(&|profile| profile.reach(&self.tiling));
                solid.triangles.iter().map(|triangle| bounds(triangle.corners.map(flat), reach)).collect()
            }
            Item::Area(area) => vec![area.bounds(widest(&growth))],
            Item::Shortcut(shortcut) => {
                let reach = widest(&|profile| f64::from(profile.radius + SNAP_SIDEWAYS));
                shortcut.ends.iter().map(|&end| bounds([flat(end)], reach)).collect()
            }
        }
    }

    fn touch(&mut self, key: TileKey, item: &Item) {
        *self.stale.entry(row_by_row(&key)).or_default() |= matches!(item, Item::Solid(_));
    }

    /// Takes an item out, if it is there.
    pub fn remove(&mut self, label: Label) {
        for &key in self.homes.get(label).cloned().unwrap_or_default().iter() {
            if let Some((item, _)) = self.contents.entry(key).remove(&label) {
                self.touch(key, &item);
            }
            if self.contents.entry(key).is_empty() {
                self.contents.set(key, None);
                self.occupied -= 1;
            }
        }
        self.homes.set(label, None);
    }

    /// Adds an item, in place of any other with its label.
    pub fn insert(&mut self, label: Label, item: Item) -> Result<(), TooLarge> {
        self.remove(label);
        let (footprints, mut near) = (self.footprints(&item), BTreeMap::<_, Vec<u32>>::new());
        let count = match item {
            Item::Shortcut(_) => 0.0,
            _ if footprints.is_empty() => 0.0,
            _ => self.tiling.count(bounds(footprints.iter().flatten().copied(), 0.0)),
        };
        if count > MAX_TILES as f64 {
            return Err(TooLarge(count));
        }
        for (number, footprint) in (0..).zip(footprints) {
            for key in self.tiling.covering(footprint) {
                near.entry(key.to_array()).or_default().push(number);
            }
        }
        self.homes.set(label, Some(near.keys().copied().map(TileKey::from).collect()));
        let item = Arc::new(item);
        for (key, numbers) in near {
            let contents = self.contents.entry(key.into());
            self.occupied += usize::from(contents.is_empty());
            contents.insert(label, (item.clone(), numbers.into()));
            self.touch(key.into(), &item);
        }
        Ok(())
    }

    /// Whether the meshes are behind the items.
    pub fn is_stale(&self) -> bool {
        !self.stale.is_empty()
    }

    /// Bakes the tiles whose items have changed, and gives them.
    pub fn update(&mut self) -> Vec<TileKey> {
        let stale = std::mem::take(&mut self.stale).into_iter();
        let stale: Vec<_> =
            stale.map(|([row, column], is_reshaped)| (TileKey::new(column, row), is_reshaped)).collect();
        for mesh in &mut self.meshes {
            let tile = |&(key, is_reshaped): &(TileKey, bool)| {
                (key, self.contents.get(key).map(|contents| build(mesh, key, contents, is_reshaped)))
            };
            mesh.replace(stale.iter().map(tile).collect());
        }
        stale.into_iter().map(|(key, _)| key).collect()
    }

    /// Has clones share all that it holds now.
    pub fn freeze(&mut self) {
        self.contents.freeze();
        self.homes.freeze();
        for mesh in &mut self.meshes {
            mesh.tiles.freeze();
        }
    }
}

/// A tile that is still to be joined.
fn build(mesh: &Navmesh, key: TileKey, contents: &BTreeMap<Label, Presence>, is_reshaped: bool) -> Tile {
    let solids = contents.values().filter_map(|(item, near)| match &**item {
        Item::Solid(solid) => Some((solid, &**near)),
        _ => None,
    });
    let known = mesh.tiles.get(key).filter(|_| !is_reshaped).map(|tile| tile.baked.clone());
    let baked = known.unwrap_or_else(|| bake(key, (&mesh.tiling, &mesh.profile), solids).into());
    let (mut pieces, mut shortcuts) = (None, Vec::new());
    for (&label, (item, _)) in contents {
        match &**item {
            Item::Area(area) => cut(pieces.get_or_insert_with(|| baked.to_vec()), (label, area), &mesh.profile),
            Item::Shortcut(_) => shortcuts.push((label, item.clone())),
            Item::Solid(_) => {}
        }
    }
    let pieces = pieces.map_or_else(|| baked.clone(), Arc::from);
    Tile { baked, pieces, polygons: Arc::default(), shortcuts: shortcuts.into() }
}
