//! Anchors: places in a text that follow their words when it is rewritten or translated.

use serde::{Deserialize, Serialize};
use unicode_segmentation::UnicodeSegmentation;

use crate::Name;
use crate::limits::MAX_INEXACT_GLYPHS;
use crate::model::Anchor;

/// Where an anchor stands.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Anchored {
    /// In glyphs.
    pub offset: u32,
    /// The number of glyphs in the text that `offset` is of.
    pub among: u32,
    /// The share of its snippet that was found. 0 means that it is dropped, until a later text has it again.
    pub confidence: f32,
}

/// A number for each glyph, equal for those that differ only in case.
fn folded(text: &str) -> Vec<u64> {
    text.graphemes(true).map(|glyph| Name::new(glyph).folded_hash()).collect()
}

/// The length and the start of each longest stretch of `snippet` that ends at a glyph of `text`.
fn common_stretches(text: &[u64], snippet: &[u64]) -> impl Iterator<Item = (usize, usize)> {
    let mut lengths = vec![0; snippet.len() + 1];
    text.iter().enumerate().map(move |(end, glyph)| {
        for (index, other) in snippet.iter().enumerate().rev() {
            lengths[index + 1] = if glyph == other { lengths[index] + 1 } else { 0 };
        }
        let length = lengths.iter().copied().max().unwrap_or(0);
        (length, end + 1 - length)
    })
}

/// Moves each anchor from where it `stands` to its snippet in `plain`.
pub fn relocate(anchors: &[Anchor], stands: &mut [Anchored], plain: &str) {
    let text = if anchors.is_empty() { return } else { folded(plain) };
    for (anchor, stand) in anchors.iter().zip(&mut *stands) {
        let snippet = folded(&anchor.snippet);
        // The old offset scaled by length is compared without dividing.
        let (expected, among) = (u64::from(stand.offset) * text.len() as u64, u64::from(stand.among.max(1)));
        let rank =
            |&(length, start): &(usize, usize)| (std::cmp::Reverse(length), (start as u64 * among).abs_diff(expected));
        let best = if text.len() > MAX_INEXACT_GLYPHS {
            let matches = text.windows(snippet.len()).enumerate().filter(|(_, window)| *window == snippet);
            matches.map(|(start, _)| (snippet.len(), start)).min_by_key(rank)
        } else {
            common_stretches(&text, &snippet).filter(|&(length, _)| length > 0).min_by_key(rank)
        };
        *stand = best.map_or(Anchored { confidence: 0.0, ..*stand }, |(length, start)| Anchored {
            offset: start as u32,
            among: text.len() as u32,
            confidence: length as f32 / snippet.len() as f32,
        });
    }
    let mut order: Vec<usize> = (0..stands.len()).filter(|&index| stands[index].confidence > 0.0).collect();
    order.sort_by(|&a, &b| {
        stands[a].offset.cmp(&stands[b].offset).then(stands[b].confidence.total_cmp(&stands[a].confidence))
    });
    for pair in order.windows(2) {
        if stands[pair[0]].offset == stands[pair[1]].offset {
            stands[pair[1]].confidence = 0.0;
        }
    }
}
