//! The shadows of point and spot lights: a cube of depth maps around each. A face is drawn again only when what it sees has changed.

use std::collections::BTreeMap;
use std::hash::BuildHasher;

use cuework_config::limits::MAX_SHADOWED_LIGHTS;
use cuework_frame::records::Light;
use glam::{Vec3, Vec4};
use rustc_hash::FxBuildHasher;

use super::parts::{Instance, Kind, PlacedPart};
use crate::Gpu;
use crate::pipeline::DEPTH;
use crate::table::{Instances, Table};

/// Pixels along each side of a face.
const SIDE: u32 = 512;
/// The tangent of half a face's field of view. Faces overlap a little, so that filtering never reads past an edge.
const SLOPE: f32 = 1.02;
/// Degrees from a face's middle to its corners, and a little more.
const CORNER: f32 = 56.0;

/// A solid part, which casts a shadow.
pub(super) struct Caster {
    node: u32,
    /// The sphere around it.
    center: Vec3,
    radius: f32,
    /// Equal for as long as its shadow is. Nothing if it is deformed.
    hash: Option<u64>,
    kind: Kind,
    instance: Instance,
}

impl Caster {
    pub fn new(placed: &PlacedPart, kind: Kind, instance: Instance) -> Self {
        let (node, bounds) = (placed.part.node, placed.bounds());
        let hash = instance.silhouette().map(|silhouette| FxBuildHasher.hash_one((node, kind, silhouette)));
        Self { node, center: bounds.center(), radius: bounds.max.distance(bounds.min) / 2.0, hash, kind, instance }
    }
}

/// A face that is to be drawn, with its batches.
pub(super) type DueFace = (wgpu::TextureView, Vec<(Kind, Instances)>);

pub(super) struct LampMaps {
    /// All the faces, for the picture to read.
    pub view: wgpu::TextureView,
    /// Each face, with the hash of what it holds.
    faces: Vec<(wgpu::TextureView, Option<u64>)>,
}

impl LampMaps {
    /// Maps for at least so many lamps.
    pub fn new(gpu: &Gpu, lamps: usize) -> Self {
        let layers = 6 * (lamps.next_power_of_two() as u32).min(MAX_SHADOWED_LIGHTS);
        let side = if lamps == 0 { 1 } else { SIDE };
        let texture = gpu.device.create_texture(&wgpu::TextureDescriptor {
            label: None,
            size: wgpu::Extent3d { width: side, height: side, depth_or_array_layers: layers },
            mip_level_count: 1,
            sample_count: 1,
            dimension: wgpu::TextureDimension::D2,
            format: DEPTH,
            usage: wgpu::TextureUsages::RENDER_ATTACHMENT | wgpu::TextureUsages::TEXTURE_BINDING,
            view_formats: &[],
            texture_binding_view_dimension: None,
        });
        let face = |base_array_layer| {
            let (dimension, array_layer_count) = (Some(wgpu::TextureViewDimension::D2), Some(1));
            let layer =
                wgpu::TextureViewDescriptor { dimension, base_array_layer, array_layer_count, ..Default::default() };
            (texture.create_view(&layer), None)
        };
        let faces = (0..layers).filter(|_| lamps > 0).map(face).collect();
        Self { view: texture.create_view(&Default::default()), faces }
    }

    /// How many lamps it has room for.
    pub fn capacity(&self) -> usize {
        self.faces.len() / 6
    }

    /// Adds to `due` the faces of the lamp at `place` that are out of date, and to `table` what they see.
    pub fn prepare(
        &mut self,
        (place, lamp): (usize, Light),
        casters: &[Caster],
        table: &mut Table,
        due: &mut Vec<DueFace>,
    ) {
        let (origin, range) = (Vec3::from(lamp.position), if lamp.range > 0.0 { lamp.range } else { f32::MAX });
        let is_near =
            |caster: &&Caster| caster.node != lamp.node && caster.center.distance(origin) - caster.radius < range;
        let near: Vec<_> = casters.iter().filter(is_near).collect();
        for (face, (view, held)) in self.faces[6 * place..][..6].iter_mut().enumerate() {
            let [ahead, across, up] = [0, 1, 2].map(|turn| Vec3::AXES[(face / 2 + turn) % 3]);
            let ahead = if face % 2 == 0 { ahead } else { -ahead };
            let aside = ahead.angle_between(lamp.direction.into()).to_degrees();
            if lamp.kind == Light::SPOT && aside > lamp.cone[1] + CORNER {
                continue;
            }
            let is_seen = |caster: &&&Caster| {
                let way = caster.center - origin;
                way.dot(across).abs().max(way.dot(up).abs()) <= SLOPE * (way.dot(ahead) + 1.5 * caster.radius)
            };
            let seen: Vec<_> = near.iter().filter(is_seen).collect();
            let hashes: Option<Vec<_>> = seen.iter().map(|caster| caster.hash).collect();
            let hash = hashes.map(|hashes| FxBuildHasher.hash_one((origin.to_array().map(f32::to_bits), hashes)));
            if hash.is_some() && *held == hash {
                continue;
            }
            *held = hash;
            let mut batches = BTreeMap::<_, Vec<_>>::new();
            for &&&Caster { kind, mut instance, .. } in &seen {
                let rows = [0, 1, 2].map(|axis| Vec4::from(instance.world[axis]) - Vec4::W * origin[axis]);
                instance.world =
                    [across, up, ahead].map(|to| (rows[0] * to.x + rows[1] * to.y + rows[2] * to.z).into());
                batches.entry(kind).or_default().push(instance);
            }
            due.push((
                view.clone(),
                batches.into_iter().map(|(kind, all)| (kind, table.add_instances(&all))).collect(),
            ));
        }
    }
}
