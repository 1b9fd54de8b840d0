//! Texts and the prompt as sheets of quads.

mod atlas;
mod figures;
mod hud;
mod typesetter;

use std::collections::BTreeMap;
use std::sync::Arc;

use cuework_actors::protocol::{DrawList, TextDraw, TextPlace};
use cuework_config::Transform;
use glam::{Mat4, Quat, Vec2, Vec3};

use crate::records::{Matrix, Quad, Removal, Sheet, Span};
use crate::{Frame, View};
use atlas::Atlas;
use typesetter::Typesetter;

/// Pixels along the atlas's side, at first and at most.
const SIDES: [u32; 2] = [1_024, 8_192];

#[derive(Default)]
struct ShownSheet {
    /// The text that its quads were set from, and at what density.
    source: Option<(TextDraw, f32)>,
    quads: Vec<Quad>,
    has_new_quads: bool,
    /// Its flags and matrix in this frame, unless it is not drawn.
    wanted: Option<(u32, Matrix)>,
    /// The same as the host has them.
    sent: Option<(u32, Matrix)>,
}

pub(crate) struct Texts {
    max_side: u32,
    atlas: Atlas,
    sheets: BTreeMap<u32, ShownSheet>,
}

/// The matrix of a text in the world, and how many pixels of the picture there are to one of its own.
fn plane(pose: Transform, faces_camera: bool, view: &View) -> (Mat4, f32) {
    // A sign reads the right way round from either side.
    let is_behind = (pose.rotation * Vec3::Z).dot(view.pose.position - pose.position) < 0.0;
    let rotation = match (faces_camera, is_behind) {
        (true, _) => view.pose.rotation,
        (false, true) => pose.rotation * Quat::from_xyzw(0.0, 1.0, 0.0, 0.0),
        (false, false) => pose.rotation,
    };
    let distance = view.distance(pose.position);
    // A hair towards the eye, so that it shows on the surface that it lies in.
    let position = pose.position + rotation * Vec3::Z * distance * 2e-4;
    // In steps, so that walking up to it does not draw its outlines anew in every frame.
    let density = libm::exp2f((2.0 * libm::log2f(pose.scale.x / (distance * view.pixel()))).floor() / 2.0);
    (Transform { position, rotation, scale: pose.scale * Vec3::new(1.0, -1.0, 1.0) }.matrix(), density)
}

impl ShownSheet {
    fn replace_quads(&mut self, quads: Vec<Quad>) {
        self.has_new_quads |= quads != self.quads;
        self.quads = quads;
    }

    fn is_set_from(&self, text: &TextDraw, density: f32) -> bool {
        self.source.as_ref().is_some_and(|(old, old_density)| {
            let [old_bytes, bytes] = [old, text].map(|text| bytemuck::cast_slice::<_, u8>(&text.glyphs));
            Arc::ptr_eq(&old.baked, &text.baked) && *old_density == density && old_bytes == bytes
        })
    }
}

impl Texts {
    pub fn new(max_side: u32) -> Self {
        Self { max_side: max_side.min(SIDES[1]), atlas: Atlas::new(SIDES[0]), sheets: BTreeMap::new() }
    }

    pub fn update(&mut self, list: &DrawList, view: &View, frame: &mut Frame) {
        self.set(list, view);
        // A full atlas starts again with only what this frame needs, and grows if that does not fit either.
        let mut side = self.atlas.side;
        while self.atlas.is_full && side <= self.max_side {
            self.atlas = Atlas::new(side);
            self.sheets.values_mut().for_each(|sheet| sheet.source = None);
            self.set(list, view);
            side *= 2;
        }
        self.atlas.send(frame);
        self.sheets.retain(|&id, sheet| {
            let wanted = sheet.wanted.take();
            let shown = wanted.filter(|_| !sheet.quads.is_empty());
            let (sent, has_new_quads) =
                (std::mem::replace(&mut sheet.sent, shown), std::mem::take(&mut sheet.has_new_quads));
            match shown {
                None => frame.removals.extend(sent.map(|_| Removal { kind: Removal::SHEET, id })),
                Some((flags, matrix)) if has_new_quads || sent.is_none() => {
                    let quads = Span::append(&mut frame.quads, sheet.quads.iter().copied());
                    frame.sheets.push(Sheet { id, flags, matrix, quads });
                }
                Some((flags, matrix)) if shown != sent => {
                    frame.sheets.push(Sheet { id, flags: flags | Sheet::ONLY_MOVED, matrix, quads: Span::default() });
                }
                Some(_) => {}
            }
            wanted.is_some()
        });
    }

    fn set(&mut self, list: &DrawList, view: &View) {
        let screen = Mat4::from_scale(Vec3::new(view.density, view.density, 1.0));
        for text in &list.texts {
            let (flags, (matrix, density), origin) = match text.place {
                TextPlace::World(pose, turns) => {
                    (Sheet::IN_WORLD, plane(pose, turns, view), Vec2::from(text.baked.layout.extent) / -2.0)
                }
                TextPlace::Screen(origin) => (0, (screen, view.density), origin.into()),
            };
            let sheet = self.sheets.entry(text.id.0).or_default();
            let matrix = matrix * Mat4::from_translation(origin.extend(0.0));
            sheet.wanted = Some((flags, matrix.into()));
            if !sheet.is_set_from(text, density) {
                let mut setter = Typesetter::new(&list.scene, &mut self.atlas, density);
                setter.text(&text.baked, &text.glyphs);
                sheet.replace_quads(setter.quads);
                sheet.source = Some((text.clone(), density));
            }
        }
        for id in [Sheet::LABELS, Sheet::PROMPT] {
            let mut setter = Typesetter::new(&list.scene, &mut self.atlas, view.density);
            if id == Sheet::LABELS {
                setter.labels(list, view)
            } else {
                setter.hud(list, view)
            }
            let sheet = self.sheets.entry(id).or_default();
            sheet.wanted = Some((0, screen.into()));
            sheet.replace_quads(setter.quads);
        }
    }
}
