//! A room's reverberation, by a network of eight delays that feed each other. rodio's is a single echo.

use cuework_systems::Reverb;

use super::MIX_RATE;

/// Frames of each delay: primes, from 30 to 60 ms, so that their echoes never line up.
const DELAYS: [usize; 8] = [1_433, 1_601, 1_867, 2_053, 2_251, 2_399, 2_617, 2_897];
/// Frames of the all-pass filters that smear a click before it goes in.
const DIFFUSERS: [usize; 3] = [113, 337, 557];
const DIFFUSION: f32 = 0.6;
/// Frames that the amount takes to go from none to full: 0.2 s.
const FADE: f32 = 9_600.0;

struct Delay {
    samples: Vec<f32>,
    next: usize,
}

impl Delay {
    fn new(frames: usize) -> Self {
        Self { samples: vec![0.0; frames], next: 0 }
    }

    fn oldest(&self) -> f32 {
        self.samples[self.next]
    }

    fn push(&mut self, sample: f32) {
        self.samples[self.next] = sample;
        self.next = if self.next + 1 == self.samples.len() { 0 } else { self.next + 1 };
    }
}

pub(super) struct Room {
    /// The last zone's. Its tail rings on after the listener has left.
    zone: Reverb,
    /// How much goes in just now.
    amount: f32,
    diffusers: [Delay; 3],
    delays: [Delay; 8],
    /// What the low-pass filter after each delay last gave.
    damped: [f32; 8],
}

/// Spreads each of eight samples evenly over all of them, and keeps their energy.
fn hadamard(mut lanes: [f32; 8]) -> [f32; 8] {
    for gap in [1, 2, 4] {
        lanes = std::array::from_fn(|lane| {
            lanes[lane & !gap] + if lane & gap == 0 { 1.0 } else { -1.0 } * lanes[lane | gap]
        });
    }
    lanes.map(|lane| lane / 8f32.sqrt())
}

impl Room {
    pub fn new(zone: Reverb) -> Self {
        let (diffusers, delays) = (DIFFUSERS.map(Delay::new), DELAYS.map(Delay::new));
        Self { zone, amount: zone.amount, diffusers, delays, damped: [0.0; 8] }
    }

    /// Frames after which its tail is 96 dB down.
    pub fn tail(&self) -> usize {
        (1.6 * self.zone.decay * MIX_RATE as f32) as usize + DELAYS[7]
    }

    /// The reverberation of some stereo samples, alone, while the listener is in `zone`.
    pub fn ring(&mut self, zone: Option<Reverb>, dry: impl Iterator<Item = f32>) -> Vec<f32> {
        self.zone = zone.unwrap_or(self.zone);
        let (target, damping) = (zone.map_or(0.0, |zone| zone.amount), 0.7 * self.zone.damping);
        let kept = DELAYS.map(|frames| libm::exp10f(-3.0 * frames as f32 / (self.zone.decay * MIX_RATE as f32)));
        // So that the tail holds as much energy however long it is.
        let scale = ((1.0 - kept[3] * kept[3]) / 4.0).sqrt();
        let mut samples: Vec<_> = dry.collect();
        for frame in samples.as_chunks_mut::<2>().0 {
            self.amount = target.clamp(self.amount - 1.0 / FADE, self.amount + 1.0 / FADE);
            let mut input = (frame[0] + frame[1]) / 2.0 * self.amount * scale;
            for diffuser in &mut self.diffusers {
                let (delayed, fed) = (diffuser.oldest(), input + DIFFUSION * diffuser.oldest());
                // Left to decay by itself it would reach subnormal numbers, which are slow.
                diffuser.push(if fed.abs() < 1e-20 { 0.0 } else { fed });
                input = delayed - DIFFUSION * fed;
            }
            *frame = [0.0; 2];
            for (lane, (delay, damped)) in self.delays.iter().zip(&mut self.damped).enumerate() {
                *damped = delay.oldest() + damping * (*damped - delay.oldest());
                frame[lane & 1] += if lane & 2 == 0 { *damped } else { -*damped };
            }
            let fed_back = hadamard(std::array::from_fn(|lane| self.damped[lane] * kept[lane]));
            self.delays.iter_mut().zip(fed_back).for_each(|(delay, sample)| delay.push(sample + input));
        }
        samples
    }
}
