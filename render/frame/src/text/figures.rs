//! The panels and rings of the prompt. They are cut from round sprites, so that a host needs no shader for them.

use std::f32::consts::FRAC_PI_2;

use glam::Vec2;

use super::typesetter::{Typesetter, corners_of};

impl Typesetter<'_> {
    /// A rectangle with corners of some radius, in nine slices of a disc.
    pub fn panel(&mut self, center: Vec2, size: Vec2, radius: f32, color: [f32; 4]) {
        let Some(disc) = self.atlas.ring([radius, f32::MAX], self.density) else { return };
        let (inner, reach) = ((size / 2.0 - radius).max(Vec2::ZERO), radius + 1.0);
        let (edges, in_disc) =
            ([-inner - reach, -inner, inner, inner + reach], [-reach, 0.0, 0.0, reach].map(Vec2::splat));
        for (column, row) in (0..9).map(|slice| (slice % 3, slice / 3)) {
            let slice = |at: &[Vec2; 4]| [0, 1].map(|end| Vec2::new(at[column + end].x, at[row + end].y));
            let [start, end] = slice(&edges);
            if start.cmplt(end).all() {
                let uvs = corners_of(slice(&in_disc)).map(|point| disc.uv_at(point));
                self.quad(corners_of([start, end]).map(|corner| center + corner), uvs, color);
            }
        }
    }

    /// A share of a ring, clockwise from the top, a quarter at a time.
    pub fn ring(&mut self, center: Vec2, [diameter, thickness]: [f32; 2], share: f32, color: [f32; 4]) {
        let Some(ring) = self.atlas.ring([diameter / 2.0, thickness], self.density) else { return };
        let towards = |quarters: f32| {
            let (sin, cos) = libm::sincosf(FRAC_PI_2 * quarters);
            Vec2::new(sin, -cos) * (diameter / 2.0 + 1.0)
        };
        for start in [0.0, 1.0, 2.0, 3.0].into_iter().filter(|&start| start < 4.0 * share) {
            let half = (4.0 * share - start).min(1.0) / 2.0;
            // Where the tangents at its two ends meet.
            let tip = towards(start + half) / libm::cosf(FRAC_PI_2 * half);
            let points = [Vec2::ZERO, towards(start), tip, towards(start + 2.0 * half)];
            self.quad(points.map(|point| center + point), points.map(|point| ring.uv_at(point)), color);
        }
    }
}
