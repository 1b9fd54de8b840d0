//! The rendered scene, or a preview.

use cuework_actors::protocol::Overlay;
use cuework_config::{Tick, Transform};
use serde::Deserialize;

use super::Preview;
use crate::dashboard::{Inspector, Picture};

const MAX_SIDE: u32 = 2_048;

#[derive(Deserialize)]
struct Camera {
    eye: [f32; 3],
    look: [f32; 3],
    fov: f32,
}

#[derive(Deserialize)]
pub struct Shot {
    size: [u32; 2],
    /// The camera. `None` means the scene's own, or one that has all of the scene in view.
    camera: Option<Camera>,
    #[serde(default)]
    overlays: Vec<String>,
    preview: Option<Preview>,
}

impl Inspector {
    pub(in crate::dashboard) fn picture(
        &self,
        tick: Option<Tick>,
        Shot { size, camera, overlays, preview }: Shot,
    ) -> Result<Picture, String> {
        let paint = self.painter.as_ref().ok_or("this build has no `render` feature")?;
        let overlays: Vec<Overlay> =
            overlays.iter().filter_map(|name| name.parse().ok()).take(Overlay::ALL.len()).collect();
        let mut frame = match &preview {
            Some(preview) => self.preview(self.tick(tick), preview)?.0,
            None => {
                self.at(tick, move |engine| engine.draw_list(0, &overlays))?.map_err(|failure| failure.to_string())?
            }
        };
        let camera = camera.filter(|Camera { eye, look, .. }| eye.iter().chain(look).all(|part| part.is_finite()));
        if let Some(Camera { eye, look, fov }) = camera {
            frame.look_from((Transform::aimed(eye.into(), look.into()), fov.clamp(1.0, 179.0)));
        }
        let size @ [width, height] = size.map(|side| side.clamp(1, MAX_SIDE));
        let (pixels, mut png) = (paint(&frame, size)?, Vec::new());
        let mut encoder = png::Encoder::new(&mut png, width, height);
        encoder.set_color(png::ColorType::Rgba);
        encoder.set_compression(png::Compression::Fastest);
        encoder
            .write_header()
            .and_then(|mut writer| writer.write_image_data(&pixels))
            .map_err(|error| error.to_string())?;
        Ok(Picture(png))
    }
}
