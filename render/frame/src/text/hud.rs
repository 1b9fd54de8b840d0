//! What is drawn over the picture besides its texts: the overlays' labels, the crosshair and the prompt.

use std::sync::Arc;

use cuework_actors::protocol::{DrawList, Prompt};
use cuework_config::text::{Baked, pigment};
use glam::Vec2;

use super::typesetter::Typesetter;
use crate::View;

/// sRGB, with alpha.
type Color = [f32; 4];

const PANEL: Color = [0.06, 0.07, 0.09, 0.9];
const HIGHLIGHT: Color = [1.0, 1.0, 1.0, 0.025];
const WHITE: Color = [1.0; 4];
const DIM: Color = [0.62, 0.64, 0.68, 1.0];
const REFUSAL: Color = [1.0, 0.56, 0.48, 1.0];
const ACCENT: Color = [1.0, 0.78, 0.25, 1.0];
/// In pixels.
const PADDING: f32 = 6.0;
const RING: f32 = 30.0;
const WRAP: f32 = 320.0;
/// More would only hide each other.
const MAX_LABELS: usize = 300;

/// Text that has been set, and its size.
struct Label(Arc<Baked>, Vec2);

impl Typesetter<'_> {
    fn set(&self, text: &str, em: f32) -> Option<Label> {
        let baked = self.scene.texts.label(text, em, WRAP)?;
        let width = baked.layout.places.iter().map(|place| place.position[0] + place.advance).fold(0.0, f32::max);
        let size = Vec2::new(width, baked.layout.extent[1]);
        Some(Label(baked, size))
    }

    fn card(&mut self, corner: Vec2, size: Vec2, color: Color) {
        self.panel(corner + size / 2.0, size, 5.0, color);
    }

    pub fn labels(&mut self, list: &DrawList, view: &View) {
        let screen = view.size / view.density;
        let in_view = |point| view.project(point).filter(|at| at.cmpge(Vec2::ZERO).all() && at.cmple(screen).all());
        let mut taken: Vec<[Vec2; 2]> = Vec::new();
        for (at, text, color) in
            list.labels.iter().filter_map(|(point, text, color)| Some((in_view(*point)?, text, color))).take(MAX_LABELS)
        {
            let Some(Label(baked, size)) = self.set(text, 12.0) else { continue };
            let size = size + Vec2::new(8.0, 3.0);
            let mut corner = (at + 5.0).min(screen - size).max(Vec2::ZERO);
            // Each goes below those that it would cover.
            while let Some([_, end]) =
                taken.iter().find(|[start, end]| corner.cmplt(*end).all() && (corner + size).cmpgt(*start).all())
            {
                corner.y = end.y + 1.0;
            }
            taken.push([corner, corner + size]);
            self.card(corner, size, PANEL);
            self.label(
                &baked,
                corner + Vec2::new(4.0, 1.5),
                color.map(|part| pigment::to_srgb(0.15 + 0.85 * part)).extend(1.0).into(),
            );
        }
    }

    pub fn hud(&mut self, list: &DrawList, view: &View) {
        let screen = view.size / view.density;
        if list.has_crosshair {
            self.panel(screen / 2.0, Vec2::splat(6.0), 3.0, PANEL);
            self.panel(screen / 2.0, Vec2::splat(4.0), 2.0, WHITE);
        }
        if let Some((prompt, at)) =
            list.prompt.as_ref().and_then(|prompt| Some((prompt, view.project(prompt.position)?)))
        {
            self.prompt(prompt, at.max(Vec2::splat(RING)).min(screen - RING), screen);
        }
    }

    /// A ring on the point that fills as the button is held, and beside it the choices, each with why it is blocked.
    fn prompt(&mut self, prompt: &Prompt, at: Vec2, screen: Vec2) {
        let outline = if prompt.choices[prompt.chosen].available { WHITE } else { REFUSAL };
        self.ring(at, [RING, 7.0], 1.0, PANEL);
        self.ring(at, [RING - 5.0, 2.0], 1.0, outline);
        self.ring(at, [RING - 2.0, 5.0], prompt.confirm, ACCENT);
        let rows = prompt.choices.iter().map(|choice| {
            let words = crate::prompt::label(choice, prompt);
            let name = self.set(&words, 18.0).map(|name| (name, if choice.available { WHITE } else { DIM }));
            let why = choice.message.as_ref().filter(|_| !choice.available).and_then(|why| self.set(why, 13.0));
            name.into_iter().chain(why.map(|why| (why, REFUSAL))).collect()
        });
        let rows: Vec<Vec<_>> = rows.collect();
        let height = |row: &[(Label, Color)]| row.iter().map(|(label, _)| label.1.y).sum::<f32>() + 2.0 * PADDING;
        let width = rows.iter().flatten().map(|(label, _)| label.1.x).fold(0.0, f32::max) + 5.0 * PADDING;
        let size = Vec2::new(width, rows.iter().map(|row| height(row)).sum());
        let (gap, top) = (0.8 * RING, at.y - height(&rows[0]) / 2.0);
        // To the right of the ring, else to its left, else below it.
        let left = [at.x + gap, at.x - gap - width].into_iter().find(|&left| left >= 0.0 && left + width <= screen.x);
        let corner = left.map_or(at + Vec2::new(-width / 2.0, gap), |left| Vec2::new(left, top));
        let mut corner = corner.min(screen - size).max(Vec2::ZERO).round();
        self.card(corner, size, PANEL);
        for (index, row) in rows.iter().enumerate() {
            if index == prompt.chosen {
                self.card(corner, Vec2::new(width, height(row)), HIGHLIGHT);
                self.panel(
                    corner + Vec2::new(PADDING, height(row) / 2.0),
                    Vec2::new(3.0, height(row) - 2.0 * PADDING),
                    1.5,
                    ACCENT,
                );
            }
            corner.y += PADDING;
            for (Label(baked, size), color) in row {
                self.label(baked, corner + Vec2::X * 2.5 * PADDING, *color);
                corner.y += size.y;
            }
            corner.y += PADDING;
        }
    }
}
