//! What a host reads of a predictor.

use std::time::Duration;

use super::{Certainty, Predictor};
use crate::frame::{Frame, Viewport, share_of};
use crate::net::Message;
use crate::{Error, Event, MixHandle, NodeId, Pose, Simulation, Tick};

/// How a [`Predictor`] is doing. Counts are since it connected.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Figures {
    /// The round trip to the world: the median of the last three seconds.
    pub ping: Duration,
    /// The steps that it has taken beyond the last that it has heard of.
    pub lead: Tick,
    /// How often it has gone back.
    pub rollbacks: u64,
    /// The steps that it has taken again.
    pub retaken_steps: u64,
    /// The rollbacks that have moved or turned the player's own object.
    pub corrections: u64,
    /// The inputs that reached the server after their steps.
    pub late_inputs: u64,
    /// The server's steps whose hash it did not have.
    pub mismatches: u64,
    /// The snapshots that it has loaded since the first.
    pub resyncs: u64,
}

impl Predictor {
    /// As [`Simulation::poses`]. A node that a rollback has moved glides to its new place in about 0.3 s.
    pub fn poses(&mut self, alpha: f32) -> &[Pose] {
        let poses = self.smoother.read(share_of(alpha));
        self.frames.miss(poses);
        poses
    }

    /// As [`Simulation::frame`], for its own player, and with those poses.
    pub fn frame(&mut self, alpha: f32, viewport: &Viewport) -> Result<&Frame, Error> {
        let (shot, alpha, player) = (viewport.shot()?, share_of(alpha), self.player().unwrap_or(viewport.player));
        let glide = self.own_root().map_or(glam::Vec3::ZERO, |root| self.smoother.offset(root).0);
        self.frames.read(
            self.ahead.engine_mut(),
            (self.smoother.read(alpha), alpha),
            (viewport, &shot),
            (player, glide),
        )
    }

    /// As [`Simulation::joints`].
    pub fn joints(&mut self, id: NodeId, alpha: f32) -> &[[f32; 16]] {
        self.ahead.joints(id, alpha)
    }

    /// As [`Simulation::mix`], with its own player's ears.
    pub fn mix(&mut self, buffer: &mut [f32]) -> usize {
        self.ahead.mix(buffer)
    }

    /// As [`Simulation::mix_handle`].
    pub fn mix_handle(&self) -> MixHandle {
        self.ahead.mix_handle()
    }

    /// Takes the events since the last call. An event has the same `identity` when it is confirmed or retracted.
    pub fn events(&mut self) -> impl ExactSizeIterator<Item = (Certainty, Event)> {
        self.ledger.news.drain(..)
    }

    /// Takes its welcomes, lost connections, refusals and answers, and the presence of players.
    pub fn messages(&mut self) -> impl ExactSizeIterator<Item = Message> {
        self.messages.drain(..)
    }

    /// The world as it is predicted, for reads, names and texts.
    pub fn simulation(&self) -> &Simulation {
        &self.ahead
    }

    /// The world as of the server's last step, for its hash, saves, a log or the dashboard. Give it no commands.
    pub fn confirmed(&mut self) -> &mut Simulation {
        self.replica.simulation_mut()
    }

    /// As [`Simulation::set_locale`].
    pub fn set_locale(&mut self, tag: Option<&str>) -> Result<(), Error> {
        self.confirmed().set_locale(tag).and_then(|()| self.ahead.set_locale(tag))
    }

    /// As [`Simulation::subscribe_action_ticks`].
    pub fn subscribe_action_ticks(&mut self, objects: &str, on: bool) {
        self.confirmed().subscribe_action_ticks(objects, on);
        self.ahead.subscribe_action_ticks(objects, on);
    }

    /// Whether it has a connection and the server's state. Without, it plays on for a second and then waits.
    pub fn is_synced(&self) -> bool {
        self.replica.is_synced()
    }

    /// Whether it has heard that the world is paused. Until it has, it plays on.
    pub fn is_paused(&self) -> bool {
        self.clock.is_paused()
    }

    /// Its ping, lead and rollbacks.
    pub fn figures(&self) -> Figures {
        Figures {
            ping: Duration::from_secs_f64(self.clock.round_trip),
            lead: self.ahead.tick().saturating_sub(self.confirmed_tick()),
            late_inputs: self.inputs.late,
            mismatches: self.replica.mismatches(),
            resyncs: self.replica.resyncs(),
            ..self.figures
        }
    }

    /// What the built-in renderer draws, with the corrections that are still to be made.
    #[cfg(feature = "window")]
    pub(crate) fn draw_list(
        &self,
        overlays: &[cuework_actors::protocol::Overlay],
    ) -> Result<cuework_actors::protocol::DrawList, Error> {
        let mut frame = self.ahead.engine().draw_list(self.player().unwrap_or(0), overlays)?;
        let shift = |pose: &mut _, id| *pose = super::smoothing::shifted(*pose, self.smoother.offset(id));
        frame.draws.iter_mut().chain(&mut frame.unseen).for_each(|draw| shift(&mut draw.world, draw.id));
        frame.lights.iter_mut().for_each(|lamp| shift(&mut lamp.world, lamp.id));
        if let Some(((camera, _), root)) = frame.camera.as_mut().zip(self.own_root()) {
            // Where a player looks is its own to say, so only its place glides.
            camera.position += self.smoother.offset(root).0;
        }
        Ok(frame)
    }
}
