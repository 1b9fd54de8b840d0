//! Band-limited resampling, by a windowed sinc that widens as the sound speeds up.
//!
//! It works on 16-bit integers, since every instruction set multiplies and adds eight of those at once.

use std::f64::consts::PI;
use std::sync::OnceLock;

use wide::{f32x8, i16x8, i32x4};

/// Playheads count frames of the file in fixed point, which neither drifts nor depends on the platform.
pub(super) const ONE: u64 = 1 << 32;

/// Taps of the narrowest kernel. With [`BETA`] they pass 0.4 of the lower of the two rates, and stop all from half of it.
const TAPS: usize = 40;
const CUTOFF: f64 = 0.449;
/// The shape of a Kaiser window that stops by 66 dB.
const BETA: f64 = 6.3;
/// Places between two frames that the narrowest kernel is tabulated for.
const PHASES: f64 = 2_048.0;
/// Kernels to each doubling of the width.
const STEPS: f64 = 8.0;
/// Up to this width the taps of a kernel sum to [`UNIT`], and a sum of their products fits 32 bits.
const NARROW: f64 = 4.0;
const UNIT: f64 = 16_384.0;

/// One for each width, up to the highest pitch of the highest rate.
static KERNELS: [OnceLock<Kernel>; 104] = [const { OnceLock::new() }; 104];

struct Kernel {
    /// A row of `taps` for each phase, and one more for the next frame.
    rows: Vec<i16x8>,
    taps: usize,
    phases: u64,
    /// What the taps of each row sum to.
    unit: f64,
}

/// The modified Bessel function of order 0, by its series.
fn bessel(x: f64) -> f64 {
    let square = x * x / 4.0;
    (1..14).rev().fold(1.0, |sum, term| 1.0 + sum * square / f64::from(term * term))
}

impl Kernel {
    fn for_stride(stride: u64) -> &'static Self {
        let step = (STEPS * libm::log2(stride as f64 / ONE as f64)).ceil().clamp(0.0, KERNELS.len() as f64 - 1.0);
        KERNELS[step as usize].get_or_init(|| Self::new(libm::exp2(step / STEPS)))
    }

    fn new(width: f64) -> Self {
        let taps = ((TAPS as f64 * width).ceil() as usize).next_multiple_of(8);
        let (half, phases, unit) =
            (taps as f64 / 2.0, (PHASES / width).ceil(), (UNIT * (width / NARROW).max(1.0)).round());
        let weight = |offset: f64| {
            let angle = 2.0 * PI * CUTOFF * offset / width;
            let window = bessel(BETA * (1.0 - offset * offset / (half * half)).max(0.0).sqrt());
            window * if angle == 0.0 { 1.0 } else { libm::sin(angle) / angle }
        };
        let mut rows = Vec::new();
        for phase in 0..=phases as u32 {
            let weights: Vec<_> =
                (0..taps).map(|tap| weight(tap as f64 + 1.0 - half - f64::from(phase) / phases)).collect();
            let scale = unit / weights.iter().sum::<f64>();
            let mut row: Vec<_> = weights.iter().map(|weight| (weight * scale).round() as i16).collect();
            // A steady level must not ripple with the phase.
            row[taps / 2] += (unit - row.iter().map(|&tap| f64::from(tap)).sum::<f64>()) as i16;
            rows.extend(row.as_chunks().0.iter().map(|&lanes| i16x8::from_array(lanes)));
        }
        Self { rows, taps, phases: phases as u64, unit }
    }

    /// The products for the frame at `at`, which counts from the middle of the first `taps` of `window`.
    #[inline(always)]
    fn products(&self, vectors: usize, window: &[i16], at: u64) -> impl Iterator<Item = i32x4> {
        let phase = ((at % ONE * self.phases + ONE / 2) / ONE) as usize;
        let (row, samples) = (&self.rows[phase * vectors..][..vectors], &window[(at / ONE) as usize..][..8 * vectors]);
        row.iter().zip(samples.as_chunks().0).map(|(&taps, &samples)| taps.dot(i16x8::from_array(samples)))
    }

    /// Four frames at a time, so that their lanes are summed together.
    #[inline(always)]
    fn apply_narrow(&self, vectors: usize, window: &[i16], [mut at, stride]: [u64; 2], scale: f32, out: &mut [f32]) {
        for four in out.as_chunks_mut::<4>().0 {
            let mut sums = [i32x4::ZERO; 4];
            for sum in &mut sums {
                *sum = self.products(vectors, window, at).fold(i32x4::ZERO, |sum, product| sum + product);
                at += stride;
            }
            let [a, b, c, d] = i32x4::transpose(sums);
            *four = (((a + b) + (c + d)).round_float() * scale).to_array();
        }
    }

    fn apply_wide(&self, window: &[i16], [at, stride]: [u64; 2], scale: f32, out: &mut [f32]) {
        for (out, frame) in out.iter_mut().zip(0..) {
            let products = self.products(self.taps / 8, window, at + frame * stride);
            *out = products.map(|lanes| i64::from(lanes.reduce_add())).sum::<i64>() as f32 * scale;
        }
    }
}

/// Scratch for one channel of one voice at a time.
#[derive(Default)]
pub(super) struct Resampler {
    window: Vec<f32>,
    integers: Vec<i16>,
}

impl Resampler {
    /// Gives `out` the sound at `count` places, `stride` apart from `at` on. `read` fills a slice with its frames from some frame on.
    pub fn run(
        &mut self,
        [at, stride]: [u64; 2],
        count: usize,
        read: impl FnOnce(i64, &mut [f32]),
        out: &mut Vec<f32>,
    ) {
        let (first, start) = ((at / ONE) as i64, at % ONE);
        out.resize(count.next_multiple_of(4), 0.0);
        if (start, stride) == (0, ONE) {
            return read(first, out);
        }
        let kernel = Kernel::for_stride(stride);
        let length = ((start + out.len() as u64 * stride) / ONE) as usize + kernel.taps;
        self.window.resize(length.next_multiple_of(8), 0.0);
        read(first + 1 - kernel.taps as i64 / 2, &mut self.window);
        let scale = (1.0 / (f64::from(self.quantise()) * kernel.unit)) as f32;
        match kernel.taps {
            // A constant lets the commonest case unroll.
            TAPS => kernel.apply_narrow(TAPS / 8, &self.integers, [start, stride], scale, out),
            taps if kernel.unit == UNIT => kernel.apply_narrow(taps / 8, &self.integers, [start, stride], scale, out),
            _ => kernel.apply_wide(&self.integers, [start, stride], scale, out),
        }
    }

    /// Turns the window into integers, and gives what 1 has become. A quiet stretch is scaled up, so that it loses no precision.
    fn quantise(&mut self) -> f32 {
        let vectors = self.window.as_chunks().0.iter().map(|&lanes| f32x8::from_array(lanes));
        let peak = vectors.clone().fold(f32x8::ZERO, |peak, lanes| peak.fast_max(lanes.abs()));
        let peak = peak.to_array().into_iter().fold(1.0 / 1_024.0, f32::max);
        let unit = 32_768.0 * (1u32 << ((1.0 / peak) as u32).max(1).ilog2()) as f32;
        self.integers.resize(self.window.len(), 0);
        for (out, lanes) in self.integers.as_chunks_mut().0.iter_mut().zip(vectors) {
            *out = i16x8::from_i32x8_saturate((lanes * unit).fast_round_int()).to_array();
        }
        unit
    }
}
