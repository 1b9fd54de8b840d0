//! The meshes and materials that the host has been given. They are known by their addresses, which the scene keeps alive.

use cuework_actors::protocol::PaintedFinish;
use cuework_config::asset::{Alpha, Primitive, Surface, Texture, VertexWeight, Wrap};
use cuework_config::{MaterialId, Scene, model};
use rustc_hash::FxHashMap;

use crate::Frame;
use crate::images::Images;
use crate::meshes::{self, Binding, Extents};
use crate::records::{Map, Material, NONE};
use crate::shapes::Solid;

/// The colour of whatever has no material.
const CLAY: [f32; 4] = [0.62, 0.62, 0.6, 1.0];

/// How many painted materials may lie unused before the host is given everything anew.
const SPARE_MATERIALS: usize = 4096;

#[derive(PartialEq, Eq, Hash)]
enum MeshKey {
    Solid(Solid),
    /// The addresses of a primitive and of its first hold.
    Primitive([usize; 2], Binding),
}

#[derive(PartialEq, Eq, Hash)]
enum MaterialKey {
    Named(usize),
    /// The address of a model's own.
    Surface(usize),
    Clay,
}

/// What a part needs of its material.
#[derive(Clone, Copy)]
pub(crate) struct Finish {
    pub id: u32,
    pub color: [f32; 4],
    pub is_blended: bool,
}

pub(crate) struct Stock {
    pub images: Images,
    meshes: FxHashMap<MeshKey, u32>,
    /// By mesh.
    pub extents: Vec<Extents>,
    /// With the bits of a painted finish.
    materials: FxHashMap<(MaterialKey, [Option<u32>; 5]), Finish>,
    /// How many of those have one.
    painted: usize,
}

fn surface_of(material: &model::Material, scene: &Scene) -> Surface {
    let (usual, image) = (Surface::default(), material.texture.as_ref().and_then(|path| scene.images.get(path)));
    let color = material.color.map_or(usual.color, |color| color.0);
    Surface {
        color,
        metallic: material.metallic.unwrap_or(usual.metallic),
        roughness: material.roughness.unwrap_or(usual.roughness),
        emissive: material.emissive.map_or(usual.emissive, |color| color.rgb()),
        alpha: if color[3] < 1.0 { Alpha::Blend } else { Alpha::Mask(0.5) },
        color_map: image.map(|image| Texture { image: image.clone(), wrap: Default::default(), is_pixelated: false }),
        ..usual
    }
}

impl Stock {
    pub fn new(max_side: u32) -> Self {
        let (meshes, extents, materials) = Default::default();
        Self { images: Images::new(max_side), meshes, extents, materials, painted: 0 }
    }

    /// Whether paint has left far more materials than `nodes` could be using. A frame cannot take one away.
    pub fn is_cluttered(&self, nodes: usize) -> bool {
        self.painted > SPARE_MATERIALS + 16 * nodes
    }

    fn find_mesh(&mut self, key: MeshKey, add: impl FnOnce(u32) -> Extents) -> u32 {
        *self.meshes.entry(key).or_insert_with(|| {
            let id = self.extents.len() as u32;
            self.extents.push(add(id));
            id
        })
    }

    pub fn solid(&mut self, solid: Solid, frame: &mut Frame) -> u32 {
        self.find_mesh(MeshKey::Solid(solid), |id| meshes::add(id, (&solid.primitive(), Binding::Rigid), &[], frame))
    }

    pub fn mesh(&mut self, bound: (&Primitive, Binding), holds: &[&[VertexWeight]], frame: &mut Frame) -> u32 {
        let addresses = [std::ptr::from_ref(bound.0).addr(), holds.first().map_or(0, |holds| holds.as_ptr().addr())];
        self.find_mesh(MeshKey::Primitive(addresses, bound.1), |id| meshes::add(id, bound, holds, frame))
    }

    /// The first of the `named` materials that the scene has, or else the model's own, under `finish`.
    pub fn material(
        &mut self,
        scene: &Scene,
        (named, own): ([Option<MaterialId>; 2], Option<&Surface>),
        finish: PaintedFinish,
        frame: &mut Frame,
    ) -> Finish {
        let named = named.into_iter().flatten().map(MaterialId::get).find(|&index| index < scene.materials.len());
        let key = named.map(MaterialKey::Named).or(own.map(|own| MaterialKey::Surface(std::ptr::from_ref(own).addr())));
        let id = self.materials.len() as u32;
        let [r, g, b] = finish.emissive.map_or([None; 3], |light| light.map(Some));
        let bits = [r, g, b, finish.metallic, finish.roughness].map(|value| value.map(f32::to_bits));
        *self.materials.entry((key.unwrap_or(MaterialKey::Clay), bits)).or_insert_with(|| {
            let surface = named.map(|index| surface_of(&scene.materials[index], scene)).or(own.cloned());
            let mut surface = surface.unwrap_or(Surface { color: CLAY, ..Surface::default() });
            surface.emissive = finish.emissive.unwrap_or(surface.emissive);
            surface.metallic = finish.metallic.unwrap_or(surface.metallic);
            surface.roughness = finish.roughness.unwrap_or(surface.roughness);
            self.painted += usize::from(finish != PaintedFinish::default());
            add_material(id, &surface, &mut self.images, frame);
            Finish { id, color: surface.color, is_blended: surface.alpha == Alpha::Blend }
        })
    }
}

fn add_material(id: u32, surface: &Surface, images: &mut Images, frame: &mut Frame) {
    let wrap = |wrap| match wrap {
        Wrap::Repeat => Map::REPEAT,
        Wrap::Mirror => Map::MIRROR,
        Wrap::Clamp => Map::CLAMP,
    };
    let mut map = |texture: Option<&Texture>, is_color: bool| Map {
        image: texture.map_or(NONE, |texture| images.find(&texture.image, is_color, frame)),
        wrap: texture.map_or([Map::REPEAT; 2], |texture| texture.wrap.map(wrap)),
        is_pixelated: texture.is_some_and(|texture| texture.is_pixelated).into(),
    };
    let [normal, occlusion] = [&surface.normal_map, &surface.occlusion_map].map(Option::as_ref);
    let material = Material {
        id,
        flags: u32::from(surface.is_double_sided) * Material::DOUBLE_SIDED
            + u32::from(surface.is_unlit) * Material::UNLIT,
        color: surface.color,
        emissive: surface.emissive,
        metallic: surface.metallic,
        roughness: surface.roughness,
        cutoff: if let Alpha::Mask(cutoff) = surface.alpha { cutoff } else { 0.0 },
        transmission: if surface.is_unlit { 0.0 } else { surface.transmission },
        normal_strength: normal.map_or(0.0, |&(_, strength)| strength),
        occlusion_strength: occlusion.map_or(0.0, |&(_, strength)| strength),
        color_map: map(surface.color_map.as_ref(), true),
        emissive_map: map(surface.emissive_map.as_ref(), true),
        finish_map: map(surface.finish_map.as_ref(), false),
        normal_map: map(normal.map(|(texture, _)| texture), false),
        occlusion_map: map(occlusion.map(|(texture, _)| texture), false),
        transmission_map: map(surface.transmission_map.as_ref(), false),
    };
    frame.materials.push(material);
}
