//! Band-limited resampling, by a windowed sinc that widens as the sound speeds up.
//!
//! It works on 16-bit integers, since every instruction set multiplies and adds eight of those at once.

use std::f64::consts::PI;
use std::sync::OnceLock;

use wide::{f32x8, i16x8, i32x4};

/// Playheads count frames of the file in fixed point, which neither drifts nor depends on the platform.
pub(super) const ONE: u64 = 1 << 32;

/// Taps of the narrowest kernel. With [`BETA`] they pass 0.37 of the lower of the two rates, and stop all from half of it.
const TAPS: usize = 32;
const CUTOFF: f64 = 0.436;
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
    /// A row of `taps` for each phase.
    rows: Vec<i16x8>,
    /// How many vectors come before the first row.
    padding: usize,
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
        let step = if stride <= ONE {
            0.0
        } else {
            (STEPS * libm::log2(stride as f64 / ONE as f64)).ceil().clamp(0.0, KERNELS.len() as f64 - 1.0)
        };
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
        // The rows begin on a cache line, which is then all that the narrowest kernel reads for a sample.
        let mut rows = Vec::<i16x8>::with_capacity(phases as usize * taps / 8 + 3);
        let padding = rows.as_ptr().addr().wrapping_neg() % 64 / size_of::<i16x8>();
        rows.resize(padding, i16x8::ZERO);
        for phase in 0..phases as u32 {
            let weights: Vec<_> =
                (0..taps).map(|tap| weight(tap as f64 + 1.0 - half - f64::from(phase) / phases)).collect();
            let scale = unit / weights.iter().sum::<f64>();
            let mut row: Vec<_> = weights.iter().map(|weight| (weight * scale).round() as i16).collect();
            // A steady level must not ripple with the phase.
            row[taps / 2] += (unit - row.iter().map(|&tap| f64::from(tap)).sum::<f64>()) as i16;
            rows.extend(row.as_chunks().0.iter().map(|&lanes| i16x8::from_array(lanes)));
        }
        Self { rows, padding, taps, phases: phases as u64, unit }
    }

    /// The row for the frame at `at`, in a kernel of so many phases.
    #[inline(always)]
    fn phase(at: u64, phases: u64) -> usize {
        (at % ONE * phases / ONE) as usize
    }

    /// The products for the frame at `at`, which counts from the middle of the first `taps` of `window`.
    #[inline(always)]
    fn products(&self, vectors: usize, window: &[i16], at: u64) -> impl Iterator<Item = i32x4> {
        let (row, samples) = (
            &self.rows[self.padding + Self::phase(at, self.phases) * vectors..][..vectors],
            &window[(at / ONE) as usize..][..8 * vectors],
        );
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

    /// [`Kernel::apply_narrow`] with sixteen products at once. `VECTORS` is the kernel's, or 0 for any.
    #[cfg(target_arch = "x86_64")]
    #[target_feature(enable = "avx2")]
    fn apply_avx2<const VECTORS: usize>(
        &self,
        window: &[i16],
        [mut at, stride]: [u64; 2],
        scale: f32,
        out: &mut [f32],
    ) {
        use std::arch::x86_64::*;

        use bytemuck::cast;
        let (taps, rows) = (
            if VECTORS == 0 { self.taps } else { 8 * VECTORS },
            bytemuck::cast_slice::<_, i16>(&self.rows[self.padding..]),
        );
        // A constant turns a product into a shift.
        let phases = if 8 * VECTORS == TAPS { PHASES as u64 } else { self.phases };
        // Checking each sample's bounds would take two fifths of the time.
        let last = u128::from(at) + u128::from(stride) * out.len().saturating_sub(1) as u128;
        assert!(last / u128::from(ONE) + taps as u128 <= window.len().min(u32::MAX as usize) as u128);
        assert!((taps, phases) == (self.taps, self.phases) && rows.len() == phases as usize * taps);
        for eight in out.as_chunks_mut::<8>().0 {
            let mut sums = [_mm256_setzero_si256(); 8];
            for sum in &mut sums {
                let (row, first) = (Self::phase(at, phases) * taps, (at / ONE) as usize);
                // SAFETY: A phase is below `phases`, and `at` at most `last`. The assertions have shown that both fit.
                #[allow(unsafe_code)]
                let (row, samples) =
                    unsafe { (rows.get_unchecked(row..row + taps), window.get_unchecked(first..first + taps)) };
                let ((row, row_rest), (samples, rest)) = (row.as_chunks::<16>(), samples.as_chunks::<16>());
                if let Some((&taps, &samples)) = row_rest.first_chunk::<8>().zip(rest.first_chunk::<8>()) {
                    *sum = _mm256_zextsi128_si256(_mm_madd_epi16(cast(taps), cast(samples)));
                }
                for (&taps, &samples) in row.iter().zip(samples) {
                    *sum = _mm256_add_epi32(*sum, _mm256_madd_epi16(cast(taps), cast(samples)));
                }
                at += stride;
            }
            let [a, b, c, d, e, f, g, h] = sums;
            let pair = |a, b| _mm256_add_epi32(_mm256_unpacklo_epi32(a, b), _mm256_unpackhi_epi32(a, b));
            let four = |ab, cd| _mm256_add_epi32(_mm256_unpacklo_epi64(ab, cd), _mm256_unpackhi_epi64(ab, cd));
            let (low, high) = (four(pair(a, b), pair(c, d)), four(pair(e, f), pair(g, h)));
            let halves = [_mm256_permute2x128_si256::<0x20>(low, high), _mm256_permute2x128_si256::<0x31>(low, high)];
            let total = _mm256_cvtepi32_ps(_mm256_add_epi32(halves[0], halves[1]));
            *eight = cast(_mm256_mul_ps(total, _mm256_set1_ps(scale)));
        }
    }

    /// The sums are exact, so each way of adding them up gives the same bits.
    fn apply(&self, window: &[i16], places: [u64; 2], scale: f32, out: &mut [f32]) {
        #[cfg(target_arch = "x86_64")]
        if self.unit == UNIT && is_x86_feature_detected!("avx2") {
            let apply = match self.taps / 8 {
                4 => Self::apply_avx2::<4>,
                5 => Self::apply_avx2::<5>,
                6 => Self::apply_avx2::<6>,
                7 => Self::apply_avx2::<7>,
                8 => Self::apply_avx2::<8>,
                _ => Self::apply_avx2::<0>,
            };
            // SAFETY: The processor has AVX2.
            #[allow(unsafe_code)]
            return unsafe { apply(self, window, places, scale, out) };
        }
        match self.taps {
            // A constant lets the commonest case unroll.
            TAPS => self.apply_narrow(TAPS / 8, window, places, scale, out),
            taps if self.unit == UNIT => self.apply_narrow(taps / 8, window, places, scale, out),
            _ => self.apply_wide(window, places, scale, out),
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
        out.resize(count.next_multiple_of(8), 0.0);
        if (start, stride) == (0, ONE) {
            return read(first, out);
        }
        let kernel = Kernel::for_stride(stride);
        // Half a phase on, rounding down gives the nearest.
        let start = start + ONE / kernel.phases / 2;
        let length = ((start + out.len() as u64 * stride) / ONE) as usize + kernel.taps;
        self.window.resize(length.next_multiple_of(8), 0.0);
        read(first + 1 - kernel.taps as i64 / 2, &mut self.window);
        let scale = (1.0 / (f64::from(self.quantise()) * kernel.unit)) as f32;
        kernel.apply(&self.integers, [start, stride], scale, out);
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_instruction_set_gives_the_same_samples() {
        let window: Vec<i16> = (0..2_000u32).map(|index| (index.wrapping_mul(2_654_435_761) >> 16) as i16).collect();
        for stride in (1..64).map(|sixteenths| sixteenths * ONE / 16 + 12_345) {
            let (kernel, mut fastest, mut plain) = (Kernel::for_stride(stride), [0.0; 256], [0.0; 256]);
            kernel.apply(&window, [ONE / 3, stride], 1e-9, &mut fastest);
            kernel.apply_narrow(kernel.taps / 8, &window, [ONE / 3, stride], 1e-9, &mut plain);
            assert_eq!(fastest, plain, "{stride}");
        }
    }
}
