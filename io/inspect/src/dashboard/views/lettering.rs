//! Draws a text with no graphics adapter, from the quads and the atlas that every renderer is given.

use cuework_actors::protocol::{DrawList, TextPlace};
use cuework_frame::records::Quad;
use cuework_frame::{FrameBuilder, Shot};
use glam::{IVec2, Mat2, Mat4, UVec2, Vec2, Vec3, Vec3Swizzles, Vec4, Vec4Swizzles};

const MAX_ATLAS_SIDE: u32 = 2_048;
/// Room around the text's box for glyphs that move, in its own pixels.
const MARGIN: f32 = 40.0;
const MAX_ZOOM: f32 = 3.0;
/// Linear. It is light enough for a black shadow to show.
const BACKGROUND: Vec3 = Vec3::new(0.045, 0.05, 0.065);
const GAMMA: f32 = 2.2;

/// Linear and premultiplied.
struct Atlas {
    side: i32,
    texels: Vec<Vec4>,
}

impl Atlas {
    fn sample(&self, uv: Vec2) -> Vec4 {
        let place = uv * self.side as f32 - 0.5;
        let (corner, share) = (place.floor().as_ivec2(), place - place.floor());
        let at = |x, y| {
            let texel = (corner + IVec2::new(x, y)).clamp(IVec2::ZERO, IVec2::splat(self.side - 1));
            self.texels[(texel.y * self.side + texel.x) as usize]
        };
        at(0, 0).lerp(at(1, 0), share.x).lerp(at(0, 1).lerp(at(1, 1), share.x), share.y)
    }
}

fn draw(quad: &Quad, matrix: Mat4, atlas: &Atlas, picture: &mut [Vec3], size: UVec2) {
    let corner = |at: usize| matrix.transform_point3(Vec2::from_slice(&quad.corners[2 * at..]).extend(0.0)).xy();
    let ([a, b, c, d], uv) = ([0, 1, 2, 3].map(corner), |at: usize| Vec2::from_slice(&quad.uvs[2 * at..]));
    let (inverse, color) = (Mat2::from_cols(b - a, d - a).inverse(), Vec4::from(quad.color));
    let (low, high) = (a.min(b).min(c).min(d).as_uvec2(), a.max(b).max(c).max(d).ceil().as_uvec2().min(size));
    for (x, y) in (low.y..high.y).flat_map(|y| (low.x..high.x).map(move |x| (x, y))) {
        let within = inverse * (UVec2::new(x, y).as_vec2() + 0.5 - a);
        if within.cmpge(Vec2::ZERO).all() && within.cmplt(Vec2::ONE).all() {
            let texel = atlas.sample(uv(0) + (uv(1) - uv(0)) * within.x + (uv(3) - uv(0)) * within.y) * color.w;
            let pixel = &mut picture[(y * size.x + x) as usize];
            *pixel = *pixel * (1.0 - texel.w) + texel.xyz() * color.xyz();
        }
    }
}

/// The RGBA pixels of a list's texts, each in the middle and as large as fits.
pub(super) fn letter(mut list: DrawList, size: [u32; 2]) -> Vec<u8> {
    let (room, mut density) = (UVec2::from(size).as_vec2(), MAX_ZOOM);
    for text in &mut list.texts {
        let extent = Vec2::from(text.baked.layout.extent);
        density = density.min((room / (extent + 2.0 * MARGIN)).min_element());
        text.place = TextPlace::Screen(((room / density - extent) / 2.0).into());
    }
    let mut builder = FrameBuilder::new(MAX_ATLAS_SIDE);
    let frame = builder.build(&list, &[], &Shot { size, camera: None, density });
    let side = frame.info.atlas_side.max(1);
    let mut atlas = Atlas { side: side as i32, texels: vec![Vec4::ZERO; (side * side) as usize] };
    let linear = Vec::from_iter((0..=255u8).map(|byte| libm::powf(f32::from(byte) / 255.0, GAMMA)));
    for patch in &frame.patches {
        for (index, pixel) in (0..).zip(&frame.pixels[patch.pixels.range()]) {
            let (x, y) = (patch.origin[0] + index % patch.size[0], patch.origin[1] + index / patch.size[0]);
            let [red, green, blue, _] = pixel.rgba.map(|byte| linear[usize::from(byte)]);
            atlas.texels[(y * side + x) as usize] =
                Vec4::new(red, green, blue, 1.0) * (f32::from(pixel.rgba[3]) / 255.0);
        }
    }
    let mut picture = vec![BACKGROUND; (size[0] * size[1]) as usize];
    for sheet in &frame.sheets {
        for quad in &frame.quads[sheet.quads.range()] {
            draw(quad, sheet.matrix.into(), &atlas, &mut picture, size.into());
        }
    }
    let encode = |pixel: Vec3| {
        let [red, green, blue] = pixel.to_array().map(|part| linear.partition_point(|&own| own < part).min(255) as u8);
        [red, green, blue, 255]
    };
    let plain = encode(BACKGROUND);
    picture.into_iter().flat_map(|pixel| if pixel == BACKGROUND { plain } else { encode(pixel) }).collect()
}
