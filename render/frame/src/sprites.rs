//! All of a scene's particle textures in one, so that particles of any systems are drawn together in any order.

use std::collections::BTreeMap;

use cuework_config::Scene;
use etagere::{AtlasAllocator, size2};
use glam::UVec2;
use image::{RgbaImage, imageops};

use crate::Frame;
use crate::images::{Images, decode};
use crate::particles::{DISC_SIDE, Sprites, disc};

/// The most pixels along a side of the atlas. Textures that do not fit it are scaled down.
const MAX_SIDE: u32 = 8_192;
/// In place of a path.
const DISC: &str = "";

/// The top left of each image in a square, if they all fit.
fn pack<'a>(images: &BTreeMap<&'a str, RgbaImage>, side: u32) -> Option<BTreeMap<&'a str, [u32; 2]>> {
    let mut space = AtlasAllocator::new(size2(side as i32, side as i32));
    let mut tallest_first: Vec<_> = images.iter().collect();
    tallest_first.sort_by_key(|(_, image)| std::cmp::Reverse(image.height()));
    let place = |(&path, image): (&&'a str, &RgbaImage)| {
        let spot = space.allocate(size2(image.width() as i32, image.height() as i32))?;
        Some((path, spot.rectangle.min.to_u32().to_array()))
    };
    tallest_first.into_iter().map(place).collect()
}

/// Multiplies colours by their alpha, so that filtering takes nothing from what is not there.
fn premultiply(image: &mut RgbaImage) {
    // Scaling light by alpha scales an sRGB value by about this.
    let scales: [f32; 256] = std::array::from_fn(|alpha| libm::powf(alpha as f32 / 255.0, 1.0 / 2.2));
    for pixel in image.pixels_mut() {
        let scale = scales[usize::from(pixel[3])];
        pixel.0[..3].iter_mut().for_each(|part| *part = (f32::from(*part) * scale).round() as u8);
    }
}

impl Sprites {
    pub fn new(scene: &Scene, given: &mut Images, frame: &mut Frame) -> Self {
        let most = given.max_side.min(MAX_SIDE);
        let paths = || scene.particles.values().map(|def| def.sprite.as_ref().map(|sprite| sprite.image.as_str()));
        let files: BTreeMap<_, _> =
            paths().flatten().filter_map(|path| Some((path, scene.images.get(path)?))).collect();
        let mut images: BTreeMap<_, _> =
            files.into_iter().filter_map(|(path, file)| Some((path, decode(file, most)?))).collect();
        images.values_mut().for_each(premultiply);
        images.extend(RgbaImage::from_raw(DISC_SIDE, DISC_SIDE, disc()).map(|disc| (DISC, disc)));
        let fit =
            |images: &BTreeMap<_, _>| (4..=most.ilog2()).find_map(|bits| Some((1 << bits, pack(images, 1 << bits)?)));
        let (side, spots) = loop {
            match fit(&images) {
                Some(found) => break found,
                None if images.values().all(|image| image.dimensions() == (1, 1)) => break (1, BTreeMap::new()),
                None => images.values_mut().for_each(|image| {
                    *image = imageops::thumbnail(image, image.width().div_ceil(2), image.height().div_ceil(2));
                }),
            }
        };
        let mut atlas = RgbaImage::new(side, side);
        spots.iter().for_each(|(path, &[x, y])| imageops::replace(&mut atlas, &images[path], x.into(), y.into()));
        let rectangle = |path: &str| {
            let pixels = [UVec2::from(*spots.get(path)?), images.get(path)?.dimensions().into()];
            Some(pixels.map(|pixels| pixels.as_vec2() / side as f32))
        };
        Self {
            image: given.add([side; 2], &atlas, true, frame),
            textures: paths().map(|path| rectangle(path?)).collect(),
            disc: rectangle(DISC).unwrap_or([glam::Vec2::ZERO, glam::Vec2::ONE]),
        }
    }
}
