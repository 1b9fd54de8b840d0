//! The images that the host has been given.

use cuework_config::asset;
use rustc_hash::FxHashMap;

use crate::Frame;
use crate::records::{Image, NONE, Pixel, Span};

pub(crate) struct Images {
    /// The most pixels along a side. A larger image is shrunk.
    #[cfg_attr(not(feature = "images"), expect(dead_code))]
    pub max_side: u32,
    /// By the address of the file, which the scene keeps alive, and whether it is taken as colours.
    known: FxHashMap<(usize, bool), u32>,
    count: u32,
}

/// The pixels of an image, shrunk if need be to `side` each way.
#[cfg(feature = "images")]
pub(crate) fn decode(image: &asset::Image, side: u32) -> Option<image::RgbaImage> {
    let image = image::load_from_memory(&image.0).ok()?;
    Some(if image.width().max(image.height()) > side { image.thumbnail(side, side) } else { image }.into_rgba8())
}

impl Images {
    pub fn new(max_side: u32) -> Self {
        Self { max_side, known: FxHashMap::default(), count: 0 }
    }

    /// Gives the host an image, and returns its id.
    pub fn add(&mut self, size: [u32; 2], bytes: &[u8], is_color: bool, frame: &mut Frame) -> u32 {
        let pixels = Span::append(&mut frame.pixels, bytemuck::cast_slice::<_, Pixel>(bytes).iter().copied());
        frame.images.push(Image { id: self.count, is_color: is_color.into(), size, pixels });
        self.count += 1;
        self.count - 1
    }

    /// The id of a file's image.
    pub fn find(&mut self, file: &asset::Image, is_color: bool, frame: &mut Frame) -> u32 {
        let key = (file.0.as_ptr().addr(), is_color);
        let id = self.known.get(&key).copied().or_else(|| self.add_file(file, is_color, frame)).unwrap_or(NONE);
        *self.known.entry(key).or_insert(id)
    }

    #[cfg(feature = "images")]
    fn add_file(&mut self, file: &asset::Image, is_color: bool, frame: &mut Frame) -> Option<u32> {
        decode(file, self.max_side).map(|pixels| self.add(pixels.dimensions().into(), &pixels, is_color, frame))
    }

    /// No scene can have one.
    #[cfg(not(feature = "images"))]
    fn add_file(&mut self, _: &asset::Image, _: bool, _: &mut Frame) -> Option<u32> {
        None
    }
}
