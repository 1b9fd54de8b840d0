//! A player who never keeps still: its mouse moves in every frame, and a key goes down or up three times a second.

use cuework::Command;
use cuework::command::{Key, MouseMove};
use cuework_config::chance;

#[derive(Default)]
pub struct Bot {
    player: u8,
    frames: u64,
    /// Pixels a frame, which drift as a hand does.
    sweep: f32,
    /// All that its mouse has moved to the right.
    pub pixels: f64,
    down: [bool; Self::KEYS.len()],
}

impl Bot {
    const KEYS: [&str; 6] = ["W", "A", "D", "S", "Space", "E"];

    pub fn new(player: u8) -> Self {
        Self { player, ..Self::default() }
    }

    /// The commands of its next frame.
    pub fn frame(&mut self) -> impl Iterator<Item = Command> + use<> {
        self.frames += 1;
        let draw = |stream: u64| chance(self.frames << 8 | u64::from(self.player), stream) - 0.5;
        self.sweep = 0.95 * self.sweep + 12.0 * draw(0);
        let delta = [self.sweep.round() + 1f32.copysign(self.sweep), (6.0 * draw(1)).round() + 0.0];
        self.pixels += f64::from(delta[0]);
        let key = (draw(2) > 0.45).then(|| ((draw(3) + 0.5) * Self::KEYS.len() as f32) as usize).map(|key| {
            self.down[key] ^= true;
            Key::new(Self::KEYS[key], self.down[key]).player(self.player).into()
        });
        [MouseMove::new(delta).player(self.player).into()].into_iter().chain(key)
    }
}
