//! The rendered scene, or a preview.

use cuework_actors::protocol::{DrawList, Overlay};
use cuework_config::{Tick, Transform};
use cuework_io::lock;
use glam::{UVec2, Vec2};
use serde::Deserialize;
use serde_json::{Value, json};

use super::pick::{Picked, pick};
use super::preview::{Piece, Preview};
use crate::dashboard::{Inspector, Painter, Picture};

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
    locale: Option<String>,
    preview: Option<Preview>,
}

impl Shot {
    fn size(&self) -> [u32; 2] {
        self.size.map(|side| side.clamp(1, MAX_SIDE))
    }
}

fn overlays_of(names: &[String]) -> Vec<Overlay> {
    names.iter().filter_map(|name| name.parse().ok()).take(Overlay::ALL.len()).collect()
}

impl Inspector {
    fn painter(&self) -> Result<&Painter, String> {
        self.painter.as_ref().ok_or_else(|| "this build has no `render` feature".to_owned())
    }

    /// Why it can render nothing, if that is so.
    pub(in crate::dashboard) fn renderer(&self) -> Value {
        let scene = self.history.timeline().level().map(|level| level.first().clone());
        let tried =
            self.painter().and_then(|paint| scene.map(|scene| paint(&DrawList::new(scene), [1, 1])).transpose());
        json!({ "lack": tried.err() })
    }

    fn draw_list(&self, tick: Option<Tick>, shot: &Shot) -> Result<DrawList, String> {
        let overlays = overlays_of(&shot.overlays);
        let mut list = match (&shot.preview, &shot.locale) {
            (Some(preview), _) => Ok(self.preview(self.tick(tick), preview)?.frame),
            (None, None) => self.at(tick, move |engine| engine.draw_list(0, &overlays))?,
            // The live world keeps its host's language.
            (None, Some(locale)) => {
                let mut viewer = lock(&self.viewer);
                let engine = viewer.seek(self.tick(tick))?;
                engine.set_locale(Some(locale))?;
                let list = engine.draw_list(0, &overlays);
                engine.set_locale(None)?;
                list
            }
        }
        .map_err(|failure| failure.to_string())?;
        let is_finite = |Camera { eye, look, .. }: &&Camera| eye.iter().chain(look).all(|part| part.is_finite());
        if let Some(&Camera { eye, look, fov }) = shot.camera.as_ref().filter(is_finite) {
            list.look_from((Transform::aimed(eye.into(), look.into()), fov.clamp(1.0, 179.0)));
        }
        Ok(list)
    }

    /// The world as lines, for a page that gets no pictures.
    pub(in crate::dashboard) fn sketch(&self, tick: Option<Tick>, overlays: &[String]) -> Result<Value, String> {
        let overlays = overlays_of(overlays);
        let mut list = self.at(tick, move |engine| engine.draw_list(0, &overlays))?.map_err(|it| it.to_string())?;
        list.draws.append(&mut list.unseen);
        Ok(super::preview::sketch(&list))
    }

    /// The object and node, or the text, that a picture shows. `at` goes from 0 to 1 across it and down.
    pub(in crate::dashboard) fn pick(&self, tick: Option<Tick>, shot: &Shot, at: [f32; 2]) -> Result<Value, String> {
        let list = self.draw_list(tick, shot)?;
        let pixel = Vec2::from(at) * UVec2::from(shot.size()).as_vec2();
        match pick(&list, shot.size(), pixel) {
            None => Ok(Value::Null),
            Some((Picked::Text(id), _)) => {
                Ok(json!({ "object": list.scene.texts.defs.keys()[id.0 as usize], "kind": "text" }))
            }
            Some((Picked::Node(id), point)) => self.at(tick, move |engine| {
                let found = engine.store().node(id).map(|(owner, node)| {
                    json!({ "object": owner.name(), "kind": "object", "node": owner.template.node_name(node), "point": point })
                });
                found.into()
            }),
        }
    }

    pub(in crate::dashboard) fn picture(&self, tick: Option<Tick>, shot: &Shot) -> Result<Picture, String> {
        let size @ [width, height] = shot.size();
        let pixels = match shot.preview {
            Some(Preview { piece: Piece::Text { .. }, .. }) => {
                super::lettering::letter(self.draw_list(tick, shot)?, size)
            }
            _ => self.painter()?(&self.draw_list(tick, shot)?, size)?,
        };
        let mut png = Vec::new();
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
