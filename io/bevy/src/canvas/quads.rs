//! Texts, the prompt, particles and debug lines, each as one unlit mesh.

use std::collections::HashMap;

use bevy_asset::{Assets, Handle, RenderAssetUsages};
use bevy_camera::visibility::{NoFrustumCulling, Visibility};
use bevy_ecs::prelude::*;
use bevy_image::Image;
use bevy_light::NotShadowCaster;
use bevy_material::AlphaMode;
use bevy_math::{Mat4, UVec2, Vec3};
use bevy_mesh::{Indices, Mesh, Mesh3d, PrimitiveTopology};
use bevy_pbr::{MeshMaterial3d, StandardMaterial};
use bevy_transform::components::Transform;
use cuework::frame::{Frame, Particle, Pixel, Quad, Removal, Sheet};

use super::assets::{Stock, image};
use super::{Drawn, View, despawn, insert, pose_of};

/// An entity, with the mesh that it draws.
struct Layer(Entity, Handle<Mesh>);

#[derive(Default)]
pub(super) struct Quads {
    /// With its side, and the material that draws it.
    atlas: Option<(u32, Handle<Image>, Handle<StandardMaterial>)>,
    sheets: HashMap<u32, (Layer, Sheet)>,
    particles: Option<Layer>,
    lines: Option<Layer>,
}

fn unlit(
    world: &mut World,
    base_color_texture: Option<Handle<Image>>,
    alpha_mode: AlphaMode,
) -> Handle<StandardMaterial> {
    let material = StandardMaterial {
        base_color_texture,
        alpha_mode,
        unlit: true,
        cull_mode: None,
        fog_enabled: false,
        ..Default::default()
    };
    world.resource_mut::<Assets<StandardMaterial>>().add(material)
}

/// A mesh of quads, each with its corners, its uvs and its colour.
fn quad_mesh(quads: impl Iterator<Item = ([Vec3; 4], [[f32; 2]; 4], [f32; 4])>) -> Mesh {
    let (corners, uvs, colors): (Vec<_>, Vec<_>, Vec<_>) =
        quads.map(|(corners, uvs, color)| (corners, uvs, [color; 4])).collect();
    let indices =
        (0..4 * corners.len() as u32).step_by(4).flat_map(|first| [0, 1, 2, 0, 2, 3].map(|corner| first + corner));
    Mesh::new(PrimitiveTopology::TriangleList, RenderAssetUsages::default())
        .with_inserted_attribute(Mesh::ATTRIBUTE_POSITION, corners.into_flattened())
        .with_inserted_attribute(Mesh::ATTRIBUTE_UV_0, uvs.into_flattened())
        .with_inserted_attribute(Mesh::ATTRIBUTE_COLOR, colors.into_flattened())
        .with_inserted_indices(Indices::U32(indices.collect()))
}

impl Layer {
    fn new(world: &mut World, material: Handle<StandardMaterial>) -> Self {
        let mesh = world.resource::<Assets<Mesh>>().reserve_handle();
        Self(
            world
                .spawn((Drawn, Mesh3d(mesh.clone()), MeshMaterial3d(material), NotShadowCaster, NoFrustumCulling))
                .id(),
            mesh,
        )
    }

    fn set(&self, world: &mut World, mesh: Mesh) {
        // It fails only for an asset that has been dropped, and this holds the handle.
        let _ = world.resource_mut::<Assets<Mesh>>().insert(&self.1, mesh);
    }

    /// Has `layer` draw `mesh`, or takes it away if that is nothing.
    fn show(
        layer: &mut Option<Self>,
        world: &mut World,
        mesh: Option<Mesh>,
        material: impl FnOnce(&mut World) -> Handle<StandardMaterial>,
    ) {
        let Some(mesh) = mesh else { return despawn(world, layer.take().map(|layer| layer.0)) };
        let make = || {
            let material = material(world);
            Self::new(world, material)
        };
        layer.get_or_insert_with(make).set(world, mesh);
    }
}

impl Quads {
    pub fn apply(&mut self, world: &mut World, frame: &Frame, (view, stock): (&View, &Stock)) {
        let removed = frame.removals.iter().filter(|removal| removal.kind == Removal::SHEET);
        despawn(world, removed.filter_map(|removal| Some(self.sheets.remove(&removal.id)?.0.0)));
        if !frame.patches.is_empty() {
            self.patch(world, frame);
        }
        self.set_sheets(world, frame);
        self.place_screen(world, frame, view);

        let eye = pose_of(&frame.info.camera);
        let particle = |&Particle {
                            position,
                            is_additive,
                            color: [red, green, blue, alpha],
                            uvs: [left, top, right, bottom],
                            size,
                        }: &Particle| {
            let corner =
                |[x, y]: [f32; 2]| Vec3::from(position) + eye.rotation * Vec3::new(x * size[0], y * size[1], 0.0);
            let color = [red * alpha, green * alpha, blue * alpha, if is_additive == 0 { alpha } else { 0.0 }];
            (
                [[-0.5, 0.5], [0.5, 0.5], [0.5, -0.5], [-0.5, -0.5]].map(corner),
                [[left, top], [right, top], [right, bottom], [left, bottom]],
                color,
            )
        };
        let particles = (!frame.particles.is_empty()).then(|| quad_mesh(frame.particles.iter().map(particle)));
        let sprites = || stock.images.get(frame.info.particle_image as usize).cloned();
        Layer::show(&mut self.particles, world, particles, |world| unlit(world, sprites(), AlphaMode::Premultiplied));

        let lines = (!frame.lines.is_empty()).then(|| {
            let colors = frame.lines.iter().flat_map(|line| [Vec3::from(line.color).extend(1.0); 2]);
            Mesh::new(PrimitiveTopology::LineList, RenderAssetUsages::default())
                .with_inserted_attribute(
                    Mesh::ATTRIBUTE_POSITION,
                    Vec::from_iter(frame.lines.iter().flat_map(|line| [line.start, line.end])),
                )
                .with_inserted_attribute(Mesh::ATTRIBUTE_COLOR, Vec::from_iter(colors))
        });
        Layer::show(&mut self.lines, world, lines, |world| unlit(world, None, AlphaMode::Opaque));
    }

    fn patch(&mut self, world: &mut World, frame: &Frame) -> Option<()> {
        let side = frame.info.atlas_side;
        if self.atlas.as_ref().is_none_or(|(known, ..)| *known != side) {
            let blank = image([side; 2], &vec![Pixel::default(); (side * side) as usize], true);
            let atlas = world.resource_mut::<Assets<Image>>().add(blank);
            let material = unlit(world, Some(atlas.clone()), AlphaMode::Blend);
            self.sheets.values().for_each(|(layer, _)| insert(world, layer.0, MeshMaterial3d(material.clone())));
            self.atlas = Some((side, atlas, material));
        }
        let (_, atlas, material) = self.atlas.as_ref()?;
        // A material reads its image again only when it is changed itself.
        world.resource_mut::<Assets<StandardMaterial>>().get_mut(material)?.base_color_texture = Some(atlas.clone());
        let mut images = world.resource_mut::<Assets<Image>>();
        let mut atlas = images.get_mut(atlas)?;
        let pixels = atlas.data.as_mut()?.as_chunks_mut::<4>().0;
        for patch in &frame.patches {
            for (y, row) in (patch.origin[1]..).zip(frame.pixels[patch.pixels.range()].chunks(patch.size[0] as usize)) {
                pixels[(y * side + patch.origin[0]) as usize..]
                    .iter_mut()
                    .zip(row)
                    .for_each(|(own, pixel)| *own = pixel.rgba);
            }
        }
        Some(())
    }

    fn set_sheets(&mut self, world: &mut World, frame: &Frame) {
        let Some((.., material)) = &self.atlas else { return };
        for sheet in &frame.sheets {
            let (layer, known) =
                self.sheets.entry(sheet.id).or_insert_with(|| (Layer::new(world, material.clone()), *sheet));
            *known = *sheet;
            if sheet.flags & Sheet::ONLY_MOVED == 0 {
                let pairs = |numbers: [f32; 8]| [0, 2, 4, 6].map(|first| [numbers[first], numbers[first + 1]]);
                let quad =
                    |quad: &Quad| (pairs(quad.corners).map(|[x, y]| Vec3::new(x, y, 0.0)), pairs(quad.uvs), quad.color);
                layer.set(world, quad_mesh(frame.quads[sheet.quads.range()].iter().map(quad)));
            }
            insert(world, layer.0, Transform::from_matrix(Mat4::from_cols_array(&sheet.matrix.columns())));
        }
    }

    /// What is on the screen hangs just beyond the camera's near plane, so that it needs no second camera.
    fn place_screen(&self, world: &mut World, frame: &Frame, view: &View) {
        let (size, camera) = (UVec2::from(view.viewport.size).as_vec2(), &frame.info.camera);
        for (layer, sheet) in self.sheets.values().filter(|(_, sheet)| sheet.flags & Sheet::IN_WORLD == 0) {
            let distance = view.near * if sheet.id >= Sheet::LABELS { 1.1 } else { 1.2 };
            let pixel = 2.0 * distance * (camera.fov.to_radians() / 2.0).tan() / size.y;
            let screen = Mat4::from_scale(Vec3::new(pixel, -pixel, pixel))
                * Mat4::from_translation((-size / 2.0).extend(-distance / pixel));
            let matrix = pose_of(camera).to_matrix() * screen * Mat4::from_cols_array(&sheet.matrix.columns());
            let is_shown = view.shows_prompt || sheet.id != Sheet::PROMPT;
            insert(
                world,
                layer.0,
                (Transform::from_matrix(matrix), if is_shown { Visibility::Inherited } else { Visibility::Hidden }),
            );
        }
    }
}
