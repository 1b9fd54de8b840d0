//! PNG and JPEG files.

use std::io::Cursor;

use cuework_config::limits::MAX_IMAGE_SIDE;
use image::{ImageReader, Limits};

/// Decodes an image and throws its pixels away, so that a damaged one is refused at load rather than when it is drawn.
pub(crate) fn check(bytes: &[u8]) -> Result<(), String> {
    let mut reader = ImageReader::new(Cursor::new(bytes)).with_guessed_format().map_err(|error| error.to_string())?;
    if !matches!(reader.format(), Some(image::ImageFormat::Png | image::ImageFormat::Jpeg)) {
        return Err("it is neither PNG nor JPEG".to_owned());
    }
    let mut limits = Limits::default();
    (limits.max_image_width, limits.max_image_height) = (Some(MAX_IMAGE_SIDE), Some(MAX_IMAGE_SIDE));
    reader.limits(limits);
    reader.decode().map(drop).map_err(|error| error.to_string())
}
