//! Keeps the letters of a right-to-left word joined where its font changes, as it does at `<b>`.

use cosmic_text::{AttrsList, FontSystem, ShapeGlyph, ShapeLine, ShapeWord, Shaping};

/// Shapes each such word again. The shaper takes each font's share by itself, and so gives its last letter a final form.
pub(super) fn rejoin(line: &mut ShapeLine, text: &str, styles: &AttrsList, fonts: &mut FontSystem) {
    for span in line.spans.iter_mut().filter(|span| span.level.is_rtl()) {
        for word in span.words.iter_mut().filter(|word| !word.blank) {
            let Some(start) = word.glyphs.iter().map(|glyph| glyph.start).min() else { continue };
            let (end, first) =
                (word.glyphs.iter().map(|glyph| glyph.end).max().unwrap_or(start), styles.get_span(start));
            if word.glyphs.iter().all(|glyph| styles.get_span(glyph.start).compatible(&first)) {
                continue;
            }
            let mut shape = |whole: &AttrsList| {
                ShapeWord::new(fonts, text, whole, start..end, span.level, false, Shaping::Advanced)
            };
            if let Some(mut glyphs) = shares(start..end, styles, &mut shape) {
                if line.rtl {
                    glyphs.reverse();
                }
                word.glyphs = glyphs;
            }
        }
    }
}

/// Each style's share of the whole word as it is shaped in that style. Nothing if a ligature leaves a letter to none of them.
fn shares(
    word: std::ops::Range<usize>,
    styles: &AttrsList,
    shape: &mut dyn FnMut(&AttrsList) -> ShapeWord,
) -> Option<Vec<ShapeGlyph>> {
    let (mut glyphs, mut shaped, mut next) = (Vec::new(), Vec::new(), word.start);
    while next < word.end {
        let style = styles.get_span(next);
        let known = shaped.iter().position(|(other, _)| *other == style).unwrap_or_else(|| {
            shaped.push((style.clone(), shape(&AttrsList::new(&style))));
            shaped.len() - 1
        });
        let first = glyphs.len();
        glyphs.extend(shaped[known].1.glyphs.iter().filter(|glyph| glyph.start == next).cloned());
        next = glyphs[first..].iter().map(|glyph| glyph.end).max().filter(|&end| end > next)?;
    }
    Some(glyphs)
}
