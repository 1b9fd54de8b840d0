//! A tiled navmesh, the shortest routes on it, and crowds that walk them. It knows nothing of scenes or actors.
//!
//! A [`Map`] holds what the level is made of, and one [`Navmesh`] for each size of agent. A mesh follows from the map's
//! items alone, whatever order they came in. Geometry seen from above is in X and Z, and in 64 bits.
//!
//! This crate is internal to `cuework` and has no stable API.

mod bake;
pub mod crowd;
mod item;
mod layered;
mod local;
mod map;
mod mesh;
mod path;
mod polygon;
mod search;
mod solid;
mod tile;
mod tiling;

pub use bake::Profile;
pub use item::{Area, Item, Label, Part, Shortcut};
pub use local::Gates;
pub use map::{MAX_TILES, Map, TooLarge};
pub use mesh::{Navmesh, Spot};
pub use path::{Hop, Path, Walk};
pub use polygon::{Polygon, PolygonId};
pub use search::Search;
pub use solid::Solid;
pub use tiling::{TileKey, Tiling};
