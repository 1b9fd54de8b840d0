//! PNG and JPEG files.

use std::fs::File;
use std::io::{BufWriter, Cursor};
use std::path::{Path, PathBuf};

use cuework_config::limits::{MAX_IMAGE_BYTES, MAX_IMAGE_SIDE};
use image::{ImageReader, Limits};

use crate::FileError;

/// Decodes an image and throws its pixels away, so that a damaged one is refused at load rather than when it is drawn.
pub(crate) fn check(bytes: &[u8]) -> Result<(), String> {
    let mut reader = ImageReader::new(Cursor::new(bytes)).with_guessed_format().map_err(|error| error.to_string())?;
    if !matches!(reader.format(), Some(image::ImageFormat::Png | image::ImageFormat::Jpeg)) {
        return Err("it is neither PNG nor JPEG".to_owned());
    }
    let mut limits = Limits::default();
    (limits.max_image_width, limits.max_image_height) = (Some(MAX_IMAGE_SIDE), Some(MAX_IMAGE_SIDE));
    limits.max_alloc = Some(MAX_IMAGE_BYTES);
    reader.limits(limits);
    reader.decode().map(drop).map_err(|error| match error {
        image::ImageError::Limits(_) => format!(
            "it is over {MAX_IMAGE_SIDE} pixels along a side, or {} MiB decoded; scale it down",
            MAX_IMAGE_BYTES >> 20
        ),
        other => other.to_string(),
    })
}

/// A PNG file that is being written: one picture, or several that play in a loop.
pub struct Film {
    path: PathBuf,
    writer: png::Writer<BufWriter<File>>,
}

impl Film {
    /// Creates a file of `count` sRGB pictures, each shown for `delay[0] / delay[1]` seconds.
    pub fn create(path: &Path, [width, height]: [u32; 2], count: u32, delay: [u16; 2]) -> Result<Self, FileError> {
        let begin = || {
            let mut encoder = png::Encoder::new(BufWriter::new(File::create(path)?), width, height);
            encoder.set_color(png::ColorType::Rgba);
            encoder.set_source_srgb(png::SrgbRenderingIntent::Perceptual);
            if count > 1 {
                encoder.set_animated(count, 0)?;
                encoder.set_frame_delay(delay[0], delay[1])?;
            }
            encoder.write_header()
        };
        Ok(Self { path: path.to_owned(), writer: begin().map_err(|error| FileError::writing(path, "picture", error))? })
    }

    /// Adds a picture of RGBA pixels.
    pub fn add(&mut self, pixels: &[u8]) -> Result<(), FileError> {
        self.writer.write_image_data(pixels).map_err(|error| FileError::writing(&self.path, "picture", error))
    }

    /// Ends the file.
    pub fn finish(self) -> Result<(), FileError> {
        self.writer.finish().map_err(|error| FileError::writing(&self.path, "picture", error))
    }
}
