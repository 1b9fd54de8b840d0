//! What a host draws and plays. None of it changes the state.

use std::borrow::Cow;

use super::Simulation;
use crate::frame::{Frame, FrameReader, Viewport, share_of};
use crate::view::VoiceView;
use crate::{Error, Glyph, MixHandle, NodeId, Pose, TextFrame, TextId};

impl Simulation {
    /// What the host must change to draw the present, since the last frame: at first, everything.
    ///
    /// `alpha` blends as for [`Simulation::poses`]. The frame takes the poses too, and has them.
    pub fn frame(&mut self, alpha: f32, viewport: &Viewport) -> Result<&Frame, Error> {
        let (engine, shot, alpha) = (&mut self.session.engine, viewport.shot()?, share_of(alpha));
        engine.check()?;
        engine.read_poses(alpha, &mut self.poses);
        let frames = self.frames.get_or_insert_with(|| Box::new(FrameReader::new()));
        frames.read(engine, (&self.poses, alpha), (viewport, &shot), (viewport.player, glam::Vec3::ZERO))
    }

    /// The world poses of the nodes that changed since the last call: at first, of all.
    ///
    /// `alpha` blends from the tick before (0) to the present one (1). Removed nodes come first, and the rest in no fixed order.
    pub fn poses(&mut self, alpha: f32) -> &[Pose] {
        let mut poses = std::mem::take(&mut self.poses);
        self.poses_into(alpha, &mut poses);
        self.poses = poses;
        &self.poses
    }

    /// [`Simulation::poses`], in place of what `poses` holds, for a host that hands them to another thread.
    pub fn poses_into(&mut self, alpha: f32, poses: &mut Vec<Pose>) {
        self.session.engine.read_poses(share_of(alpha), poses);
        if let Some(frames) = &mut self.frames {
            frames.miss(poses);
        }
    }

    /// The joints of a node's glTF mesh, in the order of the file's nodes, or none.
    ///
    /// Each is a column-major matrix from the joint's space to the node's. `alpha` blends as for [`Simulation::poses`].
    pub fn joints(&mut self, id: NodeId, alpha: f32) -> &[[f32; 16]] {
        let Some(posed) = self.session.engine.posed(id) else { return &[] };
        let is_blended = alpha < 1.0 && !posed.previous.is_empty();
        if let (Cow::Borrowed(matrices), false) = (&posed.matrices, is_blended) {
            return bytemuck::cast_slice(matrices);
        }
        self.joints.clear();
        let share = if is_blended { alpha.max(0.0) } else { 1.0 };
        let pairs = if is_blended { posed.previous } else { &posed.matrices }.iter().zip(&*posed.matrices);
        self.joints.extend(pairs.map(|(&old, &new)| (old + (new - old) * share).to_cols_array()));
        &self.joints
    }

    /// The morph weights of that mesh, node after node.
    pub fn morphs(&self, id: NodeId) -> &[f32] {
        self.session.engine.posed(id).map_or(&[], |posed| posed.morphs)
    }

    /// The vertices of that mesh in the node's space: morphed, skinned and bulged, as a renderer would draw them.
    ///
    /// They come in the order of the file's nodes, then of each node's primitives.
    pub fn vertices(&self, id: NodeId) -> Vec<[f32; 3]> {
        let vertices = self.session.engine.posed(id).map(|posed| posed.figure().vertices(posed.model, posed.part));
        vertices.into_iter().flatten().map(Into::into).collect()
    }

    /// The normal of each of [`Simulation::vertices`], or zero where the file has none.
    pub fn normals(&self, id: NodeId) -> Vec<[f32; 3]> {
        let normals = self.session.engine.posed(id).map(|posed| posed.figure().normals(posed.model, posed.part));
        normals.into_iter().flatten().map(Into::into).collect()
    }

    /// A text as it stands in this tick, with all that it takes to draw it.
    /// [`Scene::text_id`](crate::Scene::text_id) gives the id.
    pub fn text(&self, id: TextId) -> Option<TextFrame<'_>> {
        self.session.engine.text(id)
    }

    /// The glyphs of [`Simulation::text`] alone, or none.
    pub fn glyphs(&self, id: TextId) -> &[Glyph] {
        self.text(id).map_or(&[], |text| text.glyphs)
    }

    /// Has [`Simulation::mix`] and [`Simulation::voices`] hear from a player's object, or with `None` from the oldest listener.
    ///
    /// It is this host's choice and not state, so it changes no hash.
    pub fn set_listener(&mut self, player: Option<u8>) {
        self.session.engine.set_listener(player);
    }

    /// The voices that are playing, for a host with a mixer of its own.
    pub fn voices(&self) -> Vec<VoiceView> {
        self.session.engine.voices()
    }

    /// Fills `buffer` with the sound of the steps taken since the last call, and gives the number of samples that there were.
    ///
    /// Samples are left then right, at [`MIX_RATE`](crate::MIX_RATE). The rest of the buffer is silence, and what does not fit is
    /// kept for the next call, for up to a second.
    pub fn mix(&mut self, buffer: &mut [f32]) -> usize {
        self.mixer.mix(buffer)
    }

    /// A way to [`mix`](Simulation::mix) on an audio thread, while this one steps.
    pub fn mix_handle(&self) -> MixHandle {
        self.mixer.handle()
    }
}
