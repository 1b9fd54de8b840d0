//! Compares a draw list with what the host has.

use std::sync::Arc;

use cuework_actors::protocol::{DrawList, NodeId, Pose};
use cuework_config::{Bounds, Scene};

use crate::cameras::ShownCamera;
use crate::lights::{self, ShownLight};
use crate::particles::{self, Sprites};
use crate::parts::{Ids, ShownParts};
use crate::pieces::{Pieces, RestMatrices};
use crate::records::{Camera, FrameInfo, Line, NONE, Removal};
use crate::stock::Stock;
use crate::tracked::Tracked;
use crate::{Frame, Shot, View, extent_of, framing, prompt};

/// What the host has of one scene. It holds the scene, since its caches go by addresses in it.
struct Shown {
    scene: Arc<Scene>,
    stock: Stock,
    rest_matrices: RestMatrices,
    /// Those of parts and of skins.
    ids: [Ids; 2],
    parts: Tracked<ShownParts>,
    lights: Tracked<ShownLight>,
    light_scale: f32,
    cameras: Tracked<ShownCamera>,
    /// What a view with no camera takes in.
    extent: Option<Bounds>,
    sprites: Option<Sprites>,
    #[cfg(feature = "texts")]
    texts: crate::text::Texts,
}

impl Shown {
    fn new(list: &DrawList, max_side: u32, frame: &mut Frame) -> Self {
        let (light_scale, sun) = lights::calibrate(&list.scene);
        frame.lights.extend(sun);
        Self {
            scene: list.scene.clone(),
            stock: Stock::new(max_side),
            rest_matrices: RestMatrices::default(),
            ids: Default::default(),
            parts: Tracked::default(),
            lights: Tracked::default(),
            light_scale,
            cameras: Tracked::default(),
            extent: extent_of(list),
            sprites: None,
            #[cfg(feature = "texts")]
            texts: crate::text::Texts::new(max_side),
        }
    }

    fn update_nodes(&mut self, list: &DrawList, poses: &[Pose], frame: &mut Frame) {
        for draw in &list.draws {
            let parts = self.parts.list(draw.id, draw.world);
            if !parts.shows(draw) {
                let pieces = Pieces::new(&self.scene, draw, (&mut self.stock, &mut self.rest_matrices), frame);
                parts.set(draw, pieces, &mut self.ids, frame);
            }
        }
        for lamp in &list.lights {
            self.lights.list(lamp.id, lamp.world).set(lamp, self.light_scale);
        }
        for &(id, world, fov) in &list.lenses {
            self.cameras.list(id, world).fov = fov;
        }
        let visited = list.visited.as_deref();
        self.parts.settle(visited, poses, frame);
        self.lights.settle(visited, poses, frame);
        self.cameras.settle(visited, poses, frame);
        self.ids[0].reclaim(Removal::PART, frame);
        self.ids[1].reclaim(Removal::SKIN, frame);
    }
}

/// Makes the frames of one viewer.
pub struct FrameBuilder {
    max_side: u32,
    shown: Option<Shown>,
    frame: Frame,
}

impl FrameBuilder {
    /// No image that it gives is more than `max_side` pixels each way.
    pub fn new(max_side: u32) -> Self {
        Self { max_side, shown: None, frame: Frame::default() }
    }

    /// Whether its next frame of this scene builds on the last. If not, the next draw list must be whole.
    pub fn is_of(&self, scene: &Arc<Scene>) -> bool {
        let is_sound = |shown: &Shown| Arc::ptr_eq(&shown.scene, scene) && !shown.stock.is_cluttered(shown.parts.len());
        self.shown.as_ref().is_some_and(is_sound)
    }

    /// Whether the host has anything of a node.
    pub fn shows(&self, id: NodeId) -> bool {
        self.shown.as_ref().is_some_and(|shown| shown.parts.has(id) || shown.lights.has(id) || shown.cameras.has(id))
    }

    /// The next frame. `poses` move the nodes that are shown, whether or not they are in the list.
    pub fn build(&mut self, list: &DrawList, poses: &[Pose], shot: &Shot) -> &Frame {
        let is_reset = !self.is_of(&list.scene);
        let frame = &mut self.frame;
        frame.clear();
        self.shown.take_if(|_| is_reset);
        let shown = self.shown.get_or_insert_with(|| Shown::new(list, self.max_side, frame));
        let camera = shot.camera.or(list.camera);
        if camera.is_none() && list.visited.is_none() {
            shown.extent = extent_of(list);
        }
        let (pose, fov) = camera.unwrap_or_else(|| framing(shown.extent, shot.size));
        let camera = Camera::at(&pose, fov);
        let view = View::new(&camera, shot);

        shown.update_nodes(list, poses, frame);
        particles::add(list, &view, (&mut shown.sprites, &mut shown.stock.images), frame);
        #[cfg(feature = "texts")]
        shown.texts.update(list, &view, frame);
        if let Some(own) = &list.prompt {
            prompt::add(own, frame);
        }
        frame.lines.extend(list.lines.iter().map(|&([start, end], color)| Line {
            start: start.into(),
            end: end.into(),
            color: color.into(),
        }));
        frame.poses.extend_from_slice(poses);
        frame.info = FrameInfo {
            tick: list.tick,
            seconds: list.seconds,
            flags: u32::from(is_reset) * FrameInfo::RESET + u32::from(list.has_crosshair) * FrameInfo::HAS_CROSSHAIR,
            particle_image: shown.sprites.as_ref().map_or(NONE, |sprites| sprites.image),
            camera,
            environment: lights::environment(&list.scene, list.has_weather),
            ..frame.info
        };
        frame
    }
}
