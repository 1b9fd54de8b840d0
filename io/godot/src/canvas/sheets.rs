//! Texts and the prompt.

use std::collections::HashMap;

use cuework::frame::{Frame, Quad, Removal, Sheet};
use godot::classes::base_material_3d::{TextureFilter, TextureParam};
use godot::classes::image::Format;
use godot::classes::{ArrayMesh, CanvasLayer, Image, ImageTexture, MeshInstance2D, MeshInstance3D, StandardMaterial3D};
use godot::prelude::*;

use super::materials::image;
use super::quads::{flat_material, flat_node, set_quads};
use crate::convert;

/// The highest that Godot lets a canvas item be.
const TOP: u32 = 4_096;

enum Holder {
    World(Gd<MeshInstance3D>),
    Screen(Gd<MeshInstance2D>),
}

pub struct Sheets {
    /// Godot replaces a texture only whole, so its pixels are kept.
    atlas: Option<Gd<Image>>,
    texture: Gd<ImageTexture>,
    material: Gd<StandardMaterial3D>,
    screen: Gd<CanvasLayer>,
    /// By their ids.
    sheets: HashMap<u32, (Holder, Gd<ArrayMesh>)>,
}

fn points(numbers: &[f32; 8]) -> impl Iterator<Item = Vector2> {
    numbers.chunks(2).map(|pair| Vector2::new(pair[0], pair[1]))
}

impl Sheets {
    pub fn new(holder: &mut Gd<Node3D>) -> Self {
        let (mut material, mut screen) = (flat_material(), CanvasLayer::new_alloc());
        material.set_texture_filter(TextureFilter::LINEAR);
        // Under the game's own interface.
        screen.set_layer(-1);
        holder.add_child(&screen);
        Self { atlas: None, texture: ImageTexture::new_gd(), material, screen, sheets: HashMap::new() }
    }

    /// `stretch` is the pixels of the screen to one of the canvas's.
    pub fn set_screen(&mut self, is_visible: bool, shows_prompt: bool, stretch: f32) {
        self.screen.set_visible(is_visible);
        self.screen.set_scale(Vector2::ONE / stretch);
        if let Some((Holder::Screen(node), _)) = self.sheets.get_mut(&Sheet::PROMPT) {
            node.set_visible(shows_prompt);
        }
    }

    fn patch(&mut self, frame: &Frame) -> Option<()> {
        let side = frame.info.atlas_side as i32;
        let is_new = self.atlas.as_ref().is_none_or(|atlas| atlas.get_width() != side);
        if is_new {
            self.atlas = Image::create_empty(side, side, false, Format::RGBA8);
        }
        let atlas = self.atlas.as_mut()?;
        for patch in &frame.patches {
            let [origin, size] = [patch.origin, patch.size].map(|[x, y]| Vector2i::new(x as i32, y as i32));
            atlas.blit_rect(
                &image(patch.size, &frame.pixels[patch.pixels.range()])?,
                Rect2i::new(Vector2i::ZERO, size),
                origin,
            );
        }
        if is_new {
            self.texture.set_image(&*atlas);
            self.material.set_texture(TextureParam::ALBEDO, &self.texture);
        } else {
            self.texture.update(&*atlas);
        }
        Some(())
    }

    pub fn apply(&mut self, frame: &Frame, holder: &mut Gd<Node3D>) {
        for removal in frame.removals.iter().filter(|removal| removal.kind == Removal::SHEET) {
            match self.sheets.remove(&removal.id) {
                Some((Holder::World(node), _)) => node.free(),
                Some((Holder::Screen(node), _)) => node.free(),
                None => {}
            }
        }
        if !frame.patches.is_empty() {
            self.patch(frame);
        }
        for sheet in &frame.sheets {
            let (node, mesh) = self.sheets.entry(sheet.id).or_insert_with(|| {
                if sheet.flags & Sheet::IN_WORLD != 0 {
                    let (node, mesh) = flat_node(holder, &self.material);
                    return (Holder::World(node), mesh);
                }
                let (mut node, mesh) = (MeshInstance2D::new_alloc(), ArrayMesh::new_gd());
                node.set_mesh(&mesh);
                node.set_texture(&self.texture);
                node.set_z_index(sheet.id.min(TOP - 2).max(TOP.saturating_sub(Sheet::PROMPT - sheet.id)) as i32);
                self.screen.add_child(&node);
                (Holder::Screen(node), mesh)
            });
            let (at, quads): (_, &[Quad]) = (convert::transform(sheet.matrix), &frame.quads[sheet.quads.range()]);
            let corners = || quads.iter().flat_map(|quad| points(&quad.corners));
            let corners = match node {
                Holder::World(node) => {
                    node.set_transform(at);
                    corners().map(|at| Vector3::new(at.x, at.y, 0.0)).collect::<PackedVector3Array>().to_variant()
                }
                Holder::Screen(node) => {
                    let [across, down, origin] =
                        [at.basis.col_a(), at.basis.col_b(), at.origin].map(|own| Vector2::new(own.x, own.y));
                    node.set_transform(Transform2D::from_cols(across, down, origin));
                    node.queue_redraw();
                    corners().collect::<PackedVector2Array>().to_variant()
                }
            };
            if sheet.flags & Sheet::ONLY_MOVED == 0 {
                let uvs = quads.iter().flat_map(|quad| points(&quad.uvs)).collect();
                set_quads(mesh, corners, uvs, quads.iter().map(|quad| convert::color(quad.color)));
            }
        }
    }
}
