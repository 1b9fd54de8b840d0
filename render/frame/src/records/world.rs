//! What stands in the world. Lengths are in metres, with Y up and -Z ahead, and colours are linear.

use bytemuck::{Pod, Zeroable};

use super::{Bounds, Span};

/// An affine transform.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Matrix {
    /// Three rows of four, each of which ends in a part of the translation.
    pub rows: [f32; 12],
}

/// A mesh that a node draws, as it is added or given another look. Its node, piece, mesh and skin never change.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Part {
    /// Ids are kept small, so they can index an array.
    pub id: u32,
    /// The node, as in poses.
    pub node: u32,
    /// Its position among all that the node could draw.
    pub piece: u32,
    /// What it draws.
    pub mesh: u32,
    /// What it is made of.
    pub material: u32,
    /// What deforms a skinned mesh, or NONE. Several parts may share it.
    pub skin: u32,
    /// BLENDED, PAINTED and INSIDE_OUT, combined.
    pub flags: u32,
    /// The material's colour, or the paint over that.
    pub color: [f32; 4],
}

impl Part {
    /// What is behind it shows through, by its alpha.
    pub const BLENDED: u32 = 1;
    /// Its colour is not its material's.
    pub const PAINTED: u32 = 2;
    /// Its skin mirrors it, so its triangles wind the other way. A mirroring placement turns them once more.
    pub const INSIDE_OUT: u32 = 4;
}

/// Where a part is, as it is added or has moved.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Placement {
    /// The part.
    pub part: u32,
    /// From its mesh, after any skin, to the world.
    pub matrix: Matrix,
}

/// The matrices that skinned vertices choose from, as they are added or have changed. Their number never changes.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Skin {
    /// Ids are kept small, so they can index an array.
    pub id: u32,
    /// Of `matrices`. Each has its inverse bind matrix in it already.
    pub matrices: Span,
}

/// The shape of a part that has a skin or morph targets, as it is added or has changed.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Deformation {
    /// The part.
    pub part: u32,
    /// A box that holds it, before its placement.
    pub bounds: Bounds,
    /// Of `numbers`: one for each morph target.
    pub morph_weights: Span,
    /// Of `bulges`: one for each of the mesh's.
    pub bulges: Span,
}

/// How far a bulge has swollen.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Bulge {
    /// The direction of the motion, or zero.
    pub axis: [f32; 3],
    /// Metres at a weight of 1.
    pub amount: f32,
    /// The share of the part along the axis that is taken out of each vertex's way outward.
    pub bias: f32,
    /// 1 if it takes the place of the bulges before it, by each vertex's mask, and 0 if it adds to them.
    pub reskins: f32,
    /// The most metres that all bulges move a vertex.
    pub cap: f32,
}

/// A light that shines, as it is added or has changed.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Light {
    /// Its node, or NONE for the sun that the sky has in a scene with no directional light.
    pub node: u32,
    /// DIRECTIONAL, POINT or SPOT.
    pub kind: u32,
    /// 1 if it casts shadows, and else 0.
    pub has_shadows: u32,
    /// Where it is.
    pub position: [f32; 3],
    /// The way that it shines.
    pub direction: [f32; 3],
    /// With its temperature in it.
    pub color: [f32; 3],
    /// Scaled for the scene, so that pi makes a white surface white. A point or spot light gives it a metre away.
    pub intensity: f32,
    /// Where it has faded out, or 0 if only distance dims it.
    pub range: f32,
    /// A spot's inner and outer angle from its axis, in degrees.
    pub cone: [f32; 2],
}

impl Light {
    /// It shines one way everywhere.
    pub const DIRECTIONAL: u32 = 0;
    /// It shines every way from one place.
    pub const POINT: u32 = 1;
    /// It shines in a cone.
    pub const SPOT: u32 = 2;
}

/// A place to look from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Camera {
    /// Its node in the list of cameras, and else NONE.
    pub node: u32,
    /// Where it is.
    pub position: [f32; 3],
    /// A quaternion x, y, z, w.
    pub rotation: [f32; 4],
    /// The vertical field of view, in degrees.
    pub fov: f32,
}

/// What a scene says of its sky and weather.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Environment {
    /// What is behind everything. With an alpha of 0, a sky is.
    pub background: [f32; 4],
    /// Multiplies the light from the sky.
    pub ambient: f32,
    /// Multiplies all light.
    pub exposure: f32,
    /// The most point and spot lights that cast shadows at once.
    pub shadowed_lights: u32,
    /// CLEAR, RAIN or SNOW.
    pub weather: u32,
    /// How thickly that falls. 1 is usual.
    pub weather_intensity: f32,
    /// Metres a second.
    pub wind: [f32; 3],
}

impl Environment {
    /// Nothing falls.
    pub const CLEAR: u32 = 0;
    /// It rains.
    pub const RAIN: u32 = 1;
    /// It snows.
    pub const SNOW: u32 = 2;
}

/// A rectangle that faces the camera.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Particle {
    /// Its middle.
    pub position: [f32; 3],
    /// 1 if it adds its light to what is behind it, and 0 if it covers that.
    pub is_additive: u32,
    /// With alpha, not premultiplied.
    pub color: [f32; 4],
    /// Its left, top, right and bottom in the particles' image, from 0 to 1.
    pub uvs: [f32; 4],
    /// Width and height.
    pub size: [f32; 2],
}

/// A line of an overlay, which shows through everything.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Line {
    /// One end.
    pub start: [f32; 3],
    /// The other.
    pub end: [f32; 3],
    /// Its colour.
    pub color: [f32; 3],
}
