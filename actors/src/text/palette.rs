//! The colours that glyphs are shown in.

use std::cell::RefCell;

use cuework_config::Color;
use cuework_config::text::pigment;

use crate::protocol::Glyph;

/// A power of two. Each takes 32 bytes.
const MIXES: usize = 2048;

/// The bits of a text's colour and of a tint, and what those give.
#[derive(Clone, Copy, Default)]
struct Mix {
    parts: [u32; 7],
    shown: [u8; 3],
}

thread_local! {
    /// Mixing takes ten times as long as all else that a glyph needs. Tints follow curves, so the same ones keep coming back.
    static KNOWN: RefCell<Vec<Mix>> = const { RefCell::new(Vec::new()) };
}

/// A text colour, ready to be tinted.
pub(super) struct Palette {
    srgb: pigment::Rgb,
    plain: [u8; 4],
}

fn to_byte(value: f32) -> u8 {
    (value * 255.0 + 0.5) as u8
}

impl Palette {
    pub fn new(color: Color) -> Self {
        let srgb @ [r, g, b] = color.rgb().map(pigment::to_srgb);
        Self { srgb, plain: [r, g, b, color.0[3]].map(to_byte) }
    }

    /// Gives each glyph the colour that its state tints this to.
    pub fn paint(&self, glyphs: &mut [Glyph]) {
        KNOWN.with_borrow_mut(|known| {
            for glyph in glyphs {
                let tint = glyph.state.color;
                glyph.display_color = if tint[3] <= 0.0 { self.plain } else { self.tinted(tint, known) };
            }
        });
    }

    #[inline]
    fn tinted(&self, [r, g, b, share]: [f32; 4], known: &mut Vec<Mix>) -> [u8; 4] {
        let parts = [r, g, b, share, self.srgb[0], self.srgb[1], self.srgb[2]].map(f32::to_bits);
        let hash = parts.iter().fold(0_u64, |hash, &part| hash.rotate_left(19) ^ u64::from(part));
        // An empty entry has a share of 0, which is never asked for.
        known.resize(MIXES, Mix::default());
        let mix = &mut known[(hash.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - MIXES.ilog2())) as usize];
        if mix.parts != parts {
            *mix = Mix { parts, shown: pigment::mix(self.srgb, [r, g, b].map(pigment::to_srgb), share).map(to_byte) };
        }
        let [r, g, b] = mix.shown;
        [r, g, b, self.plain[3]]
    }
}
