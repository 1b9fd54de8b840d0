//! What a frame gives once, when it is first needed. The ids of each kind count up from 0.

use bytemuck::{Pod, Zeroable};

use super::Span;

/// Four bytes of a picture.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct Pixel {
    /// Red, green, blue and alpha.
    pub rgba: [u8; 4],
}

/// A picture.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct Image {
    /// What maps call it by.
    pub id: u32,
    /// 1 if it holds sRGB colours, and 0 if plain numbers.
    pub is_color: u32,
    /// Width and height.
    pub size: [u32; 2],
    /// Of `pixels`, row after row from the top.
    pub pixels: Span,
}

/// A material's use of an image.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Pod, Zeroable)]
#[repr(C)]
pub struct Map {
    /// The image, or NONE.
    pub image: u32,
    /// REPEAT, MIRROR or CLAMP, across and down.
    pub wrap: [u32; 2],
    /// 1 if it is magnified without smoothing, and else 0.
    pub is_pixelated: u32,
}

impl Map {
    /// Beyond its edge the image begins again.
    pub const REPEAT: u32 = 0;
    /// It runs backwards.
    pub const MIRROR: u32 = 1;
    /// The edge goes on.
    pub const CLAMP: u32 = 2;
}

/// A metallic-roughness material, as glTF has it. Each map multiplies its factor, and colours are linear.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Material {
    /// What parts call it by.
    pub id: u32,
    /// DOUBLE_SIDED and UNLIT, combined.
    pub flags: u32,
    /// With alpha. A part's own colour stands in its place.
    pub color: [f32; 4],
    /// The light that it gives.
    pub emissive: [f32; 3],
    /// From 0 to 1.
    pub metallic: f32,
    /// From 0 to 1.
    pub roughness: f32,
    /// The alpha below which a part that is not blended is cut away.
    pub cutoff: f32,
    /// The share of the light that passes through it, as through glass.
    pub transmission: f32,
    /// How strongly the normal map tilts.
    pub normal_strength: f32,
    /// How strongly the occlusion map darkens.
    pub occlusion_strength: f32,
    /// Colour and alpha.
    pub color_map: Map,
    /// Colour.
    pub emissive_map: Map,
    /// Roughness in green and metallic in blue.
    pub finish_map: Map,
    /// In tangent space, with green up.
    pub normal_map: Map,
    /// In red.
    pub occlusion_map: Map,
    /// In red.
    pub transmission_map: Map,
}

impl Material {
    /// The backs of its triangles are drawn too.
    pub const DOUBLE_SIDED: u32 = 1;
    /// It shows its colour, whatever the light.
    pub const UNLIT: u32 = 2;
}

/// A corner of a mesh.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Vertex {
    /// Metres.
    pub position: [f32; 3],
    /// Zero unless the mesh has normals.
    pub normal: [f32; 3],
    /// From the top left.
    pub uv: [f32; 2],
    /// Linear. It multiplies the part's.
    pub color: [f32; 4],
    /// Four of its skin's matrices.
    pub joints: [u16; 4],
    /// Their shares, which sum to 1 in a skinned mesh.
    pub weights: [f32; 4],
}

/// Triangles, lines or points.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Mesh {
    /// What parts call it by.
    pub id: u32,
    /// HAS_NORMALS, HAS_COLORS and SKINNED, combined.
    pub flags: u32,
    /// The indices to a shape: 3 for triangles, counter-clockwise from outside, 2 for lines, or 1 for points.
    pub corners: u32,
    /// The box around its vertices.
    pub bounds: Bounds,
    /// Of `vertices`.
    pub vertices: Span,
    /// Of `indices`, which count from its first vertex.
    pub indices: Span,
    /// How many morph targets it has.
    pub morph_count: u32,
    /// Of `numbers`. For each target and then each vertex, 6: what a weight of 1 adds to the position and to the normal.
    pub morphs: Span,
    /// Of `numbers`, unless all maps take `uv`. For each vertex, 10: those of the maps after the colour map.
    pub map_uvs: Span,
    /// How many bulges it has.
    pub bulge_count: u32,
    /// Of `numbers`. For each bulge and then each vertex, 14: its way outward, its weight, its mask and its slope's columns.
    pub bulges: Span,
}

impl Mesh {
    /// Without this it is shaded flat, and lines and points are unlit.
    pub const HAS_NORMALS: u32 = 1;
    /// Without this its vertices are all white.
    pub const HAS_COLORS: u32 = 2;
    /// Its parts have skins.
    pub const SKINNED: u32 = 4;
}

/// A box along the axes.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Bounds {
    /// The corner with the least coordinates.
    pub min: [f32; 3],
    /// The opposite corner.
    pub max: [f32; 3],
}
