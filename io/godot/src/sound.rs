//! Plays the mix through one of Godot's buses.

use cuework::{MIX_RATE, Simulation};
use godot::classes::{AudioStreamGenerator, AudioStreamGeneratorPlayback, AudioStreamPlayer};
use godot::prelude::*;

/// The most seconds that sound is behind the picture.
const BUFFER_SECONDS: f32 = 0.15;
/// Frames of silence after the buffer has run dry, so that the next uneven frame does not empty it again.
const CUSHION: usize = MIX_RATE as usize / 30;

pub struct Sound {
    pub player: Gd<AudioStreamPlayer>,
    samples: Vec<f32>,
    /// The frames that the buffer holds.
    capacity: i32,
}

impl Sound {
    pub fn new() -> Self {
        let (mut stream, mut player) = (AudioStreamGenerator::new_gd(), AudioStreamPlayer::new_alloc());
        stream.set_mix_rate(MIX_RATE as f32);
        stream.set_buffer_length(BUFFER_SECONDS);
        player.set_stream(&stream);
        Self { player, samples: vec![0.0; MIX_RATE as usize / 2], capacity: 0 }
    }

    /// Hands on the sound of the steps since the last call. What does not fit is dropped, so that it never lags more.
    pub fn play(&mut self, simulation: &Simulation, bus: &StringName) {
        let count = simulation.mix_handle().mix(&mut self.samples);
        if count == 0 {
            return;
        }
        if !self.player.is_playing() {
            self.player.play();
        }
        if self.player.get_bus() != *bus {
            self.player.set_bus(bus);
        }
        let playback =
            self.player.get_stream_playback().and_then(|own| own.try_cast::<AudioStreamGeneratorPlayback>().ok());
        let Some(mut playback) = playback else { return };
        let room = playback.get_frames_available();
        self.capacity = self.capacity.max(room);
        let silence = std::iter::repeat_n(Vector2::ZERO, if room == self.capacity { CUSHION } else { 0 });
        let frames = silence.chain(self.samples[..count].chunks(2).map(|pair| Vector2::new(pair[0], pair[1])));
        playback.push_buffer(&frames.take(room as usize).collect::<PackedVector2Array>());
    }
}
