//! Wraps a paragraph so that a soft hyphen shows where a line ends at one.

use std::collections::BTreeSet;

use cosmic_text::{LayoutLine, ShapeGlyph, ShapeLine};

pub(super) const SOFT_HYPHEN: char = '\u{ad}';

/// Passes that mend one line each, which wraps best. After as many more, which mend all at once, every hyphen is given room.
const CAREFUL_PASSES: usize = 16;

/// `wrap` lays the line out at `width`, and `hyphen` shapes one in the style at a byte.
pub(super) fn wrap(
    line: &mut ShapeLine,
    (text, width): (&str, f32),
    wrap: impl Fn(&ShapeLine) -> Vec<LayoutLine>,
    mut hyphen: impl FnMut(usize) -> Option<ShapeGlyph>,
) -> Vec<LayoutLine> {
    // The first bytes of the soft hyphens that have been replaced by real ones.
    let (mut shown, mut rows) = (BTreeSet::new(), wrap(line));
    for pass in 0..=2 * CAREFUL_PASSES {
        let ends = rows.iter().filter_map(|row| Some((row, ending(row, text).filter(|at| !shown.contains(at))?)));
        let mut due = Vec::new();
        for (row, at) in ends {
            let size = row.glyphs.iter().find(|glyph| glyph.start == at).map_or(0.0, |glyph| glyph.font_size);
            due.push(at);
            // Its syllable will move to the next line, and so change the lines after this one.
            if pass < CAREFUL_PASSES && hyphen(at).is_some_and(|own| row.w + own.x_advance * size > width) {
                break;
            }
        }
        if due.is_empty() {
            break;
        } else if pass == 2 * CAREFUL_PASSES {
            due = text.match_indices(SOFT_HYPHEN).map(|(at, _)| at).collect();
        }
        for glyph in line.spans.iter_mut().flat_map(|span| &mut span.words).flat_map(|word| &mut word.glyphs) {
            if let Some(own) = due.binary_search(&glyph.start).ok().and_then(|_| hyphen(glyph.start)) {
                *glyph = ShapeGlyph { start: glyph.start, end: glyph.end, ..own };
            }
        }
        shown.extend(due);
        rows = wrap(line);
    }
    rows.iter_mut().for_each(|row| close_up(row, ending(row, text), &shown));
    rows
}

/// The first byte of the soft hyphen at which a row breaks a word, if it does.
fn ending(row: &LayoutLine, text: &str) -> Option<usize> {
    let last = row.glyphs.iter().map(|glyph| glyph.start).max()?;
    text[last..].strip_prefix(SOFT_HYPHEN)?.starts_with(|next: char| !next.is_whitespace()).then_some(last)
}

/// Takes out the hyphens that were `shown`, but have not ended up at the `end` of their row.
fn close_up(row: &mut LayoutLine, end: Option<usize>, shown: &BTreeSet<usize>) {
    let strays = row.glyphs.extract_if(.., |glyph| Some(glyph.start) != end && shown.contains(&glyph.start));
    let mut gaps: Vec<_> = strays.map(|glyph| [glyph.x + glyph.w / 2.0, glyph.w]).collect();
    gaps.sort_by(|a, b| a[0].total_cmp(&b[0]));
    // Each gap's middle, with the width of all the gaps as far as it.
    (1..gaps.len()).for_each(|gap| gaps[gap][1] += gaps[gap - 1][1]);
    let width_before = |x: f32| gaps[..gaps.partition_point(|gap| gap[0] < x)].last().map_or(0.0, |gap| gap[1]);
    row.glyphs.iter_mut().for_each(|glyph| glyph.x -= width_before(glyph.x));
    row.w -= width_before(f32::INFINITY);
}
