//! The materials of a model.

use std::sync::Arc;

/// A PNG, JPEG or WebP file that is known to decode. Only a renderer needs its pixels.
#[derive(Clone)]
pub struct Image(pub Arc<[u8]>);

impl std::fmt::Debug for Image {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Image({} bytes)", self.0.len())
    }
}

/// What lies beyond a texture's edge.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum Wrap {
    #[default]
    Repeat,
    Mirror,
    Clamp,
}

/// An image and how to sample it.
#[derive(Clone, Debug)]
pub struct Texture {
    /// Textures of one image share it.
    pub image: Image,
    /// Across and down.
    pub wrap: [Wrap; 2],
    /// Whether it is magnified without smoothing.
    pub is_pixelated: bool,
}

/// What a surface's alpha means.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Alpha {
    /// Nothing.
    #[default]
    Opaque,
    /// Below this it is not there.
    Mask(f32),
    /// How much of what is behind it hides.
    Blend,
}

/// A metallic-roughness material. Each texture multiplies its factor, and colours are linear.
#[derive(Clone, Debug)]
#[allow(missing_docs)]
pub struct Surface {
    pub color: [f32; 4],
    pub metallic: f32,
    pub roughness: f32,
    pub emissive: [f32; 3],
    pub alpha: Alpha,
    /// The share of the light that passes through it, as through glass, rather than scatter.
    pub transmission: f32,
    pub is_double_sided: bool,
    pub is_unlit: bool,
    pub color_map: Option<Texture>,
    /// Roughness in green and metallic in blue.
    pub finish_map: Option<Texture>,
    pub emissive_map: Option<Texture>,
    /// The normal map, with how strongly it tilts.
    pub normal_map: Option<(Texture, f32)>,
    /// In red, with its strength.
    pub occlusion_map: Option<(Texture, f32)>,
    /// In red.
    pub transmission_map: Option<Texture>,
}

impl Default for Surface {
    fn default() -> Self {
        Self {
            color: [1.0; 4],
            metallic: 0.0,
            roughness: 0.5,
            emissive: [0.0; 3],
            alpha: Alpha::Opaque,
            transmission: 0.0,
            is_double_sided: false,
            is_unlit: false,
            color_map: None,
            finish_map: None,
            emissive_map: None,
            normal_map: None,
            occlusion_map: None,
            transmission_map: None,
        }
    }
}
