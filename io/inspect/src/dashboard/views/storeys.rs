//! The floors of a level, found from the boxes of what stands still in it.

use cuework_config::Bounds;
use glam::Vec3Swizzles;

/// Metres across a slab that can be part of a floor.
const LEAST_WIDTH: f32 = 1.5;
/// Square metres of slabs that make a floor.
const LEAST_AREA: f32 = 8.0;
/// Metres by which slabs of one floor may differ in height.
const UNEVENNESS: f32 = 0.5;
/// Metres from one floor to the next.
const LEAST_RISE: f32 = 2.0;

/// The heights of the floors, lowest first.
pub(super) struct Storeys(pub Vec<f32>);

pub(super) fn is_slab(Bounds { min, max }: Bounds) -> bool {
    let width = (max - min).xz().min_element();
    width >= LEAST_WIDTH && max.y - min.y <= width / 2.0
}

impl Storeys {
    pub fn new(slabs: &[Bounds]) -> Self {
        let mut slabs = Vec::from_iter(slabs.iter().map(|own| (own.max.y, (own.max - own.min).xz().element_product())));
        slabs.sort_by(|a, b| b.0.total_cmp(&a.0));
        let mut levels = Vec::<(f32, f32)>::new();
        for (top, area) in slabs {
            match levels.last_mut().filter(|(highest, _)| highest - top <= UNEVENNESS) {
                Some((_, sum)) => *sum += area,
                None => levels.push((top, area)),
            }
        }
        // A table or a stage gives way to the floor that it stands on.
        levels.sort_by(|a, b| b.1.total_cmp(&a.1));
        let mut floors = Vec::<f32>::new();
        for (top, _) in levels.into_iter().take_while(|&(_, area)| area >= LEAST_AREA).take(200) {
            if floors.iter().all(|floor| (floor - top).abs() >= LEAST_RISE) {
                floors.push(top);
            }
        }
        floors.sort_by(f32::total_cmp);
        Self(floors)
    }

    /// The storey that something stands in at this height.
    pub fn at(&self, height: f32) -> usize {
        self.0.partition_point(|&floor| floor <= height + UNEVENNESS / 2.0).saturating_sub(1)
    }

    /// Whether a box shows on a storey. A floor does on its own, and not as the ceiling of the one below.
    pub fn shows(&self, storey: usize, space: Bounds) -> bool {
        let is_floor = |floor: &f32| is_slab(space) && (0.0..=UNEVENNESS).contains(&(floor + 1e-3 - space.max.y));
        if let Some(own) = self.0.iter().position(is_floor) {
            return own == storey;
        }
        let low = self.0.get(storey).filter(|_| storey > 0).map_or(f32::MIN, |floor| floor - 0.01);
        let high = self.0.get(storey + 1).map_or(f32::MAX, |floor| floor - 0.01);
        space.max.y.min(high) - space.min.y.max(low) >= ((space.max.y - space.min.y) / 2.0).min(1.0)
    }
}
