//! PNG, JPEG and WebP files.

use std::fs::File;
use std::io::{self, BufWriter, Cursor, Read, Seek, SeekFrom, Write};
use std::path::Path;

use cuework_config::limits::{MAX_IMAGE_BYTES, MAX_IMAGE_SIDE};
use image::{ImageFormat, ImageReader, Limits};

use crate::FileError;
use crate::output::{Kind, Output};

/// Decodes an image and throws its pixels away, so that a damaged one is refused at load rather than when it is drawn.
pub(crate) fn check(bytes: &[u8]) -> Result<(), String> {
    let mut reader = ImageReader::new(Cursor::new(bytes)).with_guessed_format().map_err(|error| error.to_string())?;
    match reader.format() {
        Some(ImageFormat::WebP) if !cfg!(feature = "webp") => {
            return Err("it is WebP, which needs Cuework's Cargo feature `webp`".to_owned());
        }
        Some(ImageFormat::Png | ImageFormat::Jpeg | ImageFormat::WebP) => {}
        _ => return Err("it is not PNG, JPEG or WebP".to_owned()),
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
    writer: png::Writer<BufWriter<File>>,
    output: Output,
    /// The pictures that its header announces, and those that it has.
    announced: u32,
    added: u32,
}

/// Corrects the number of pictures in the `acTL` chunk of an animated PNG.
fn set_count(path: &Path, count: u32) -> io::Result<()> {
    let (mut file, mut head) = (File::options().read(true).write(true).open(path)?, Vec::new());
    (&file).take(256).read_to_end(&mut head)?;
    let offset = head.windows(4).position(|name| name == b"acTL").ok_or(io::ErrorKind::InvalidData)?;
    let chunk = [*b"acTL", count.to_be_bytes(), [0; 4]].concat();
    file.seek(SeekFrom::Start(offset as u64))?;
    file.write_all(&[&chunk[..], &crc32fast::hash(&chunk).to_be_bytes()].concat())
}

impl Film {
    /// Creates a file of `count` sRGB pictures, each shown for `delay[0] / delay[1]` seconds.
    pub fn create(path: &Path, [width, height]: [u32; 2], count: u32, delay: [u16; 2]) -> Result<Self, FileError> {
        let (output, file) = Output::create(path, Kind::Picture)?;
        let begin = || {
            let mut encoder = png::Encoder::new(BufWriter::new(file), width, height);
            encoder.set_color(png::ColorType::Rgba);
            encoder.set_source_srgb(png::SrgbRenderingIntent::Perceptual);
            if count > 1 {
                encoder.set_animated(count, 0)?;
                encoder.set_frame_delay(delay[0], delay[1])?;
            }
            encoder.write_header()
        };
        Ok(Self { writer: begin().map_err(|error| output.unwritable(error))?, output, announced: count, added: 0 })
    }

    /// Adds a picture of RGBA pixels.
    pub fn add(&mut self, pixels: &[u8]) -> Result<(), FileError> {
        self.added += 1;
        self.writer.write_image_data(pixels).map_err(|error| self.output.unwritable(error))
    }

    /// Ends the file, and gives the number of its pictures. That may be fewer than it was created for.
    pub fn finish(self) -> Result<u32, FileError> {
        let Self { writer, mut output, announced, added } = self;
        writer.finish().map_err(|error| output.unwritable(error))?;
        if added < announced && output.path.is_file() {
            set_count(&output.path, added).map_err(|error| output.unwritable(error))?;
        }
        output.keep();
        Ok(added)
    }
}
