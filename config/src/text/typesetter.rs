//! Shapes and wraps a text, once and whole, and finds where each of its glyphs stands.

use std::ops::Range;

use cosmic_text::{Attrs, AttrsList, Family, FeatureTag, FontFeatures, Hinting, LayoutGlyph, LayoutLine, Metrics};
use cosmic_text::{ShapeLine, Shaping, Weight, Wrap};

use super::fonts::Typeface;
use super::glyphs::{count_before, is_emoji};
use super::hyphens::{self, SOFT_HYPHEN};
use super::spans::{Style, Tree};
use super::{Cluster, Fonts, GlyphShape, Layout, Manner, Placed, Remark};
use crate::Code;
use crate::limits::{MAX_STYLE_CHANGES, MAX_WORD_GLYPHS};
use crate::model::{Align, GlyphClass};

/// From one line's top to the next, in ems of its largest glyph.
const LINE_HEIGHT: f32 = 1.2;
/// In spaces.
const TAB_WIDTH: u16 = 4;

pub(super) struct Typesetter<'a> {
    pub fonts: &'a mut Fonts,
    pub manner: &'a Manner,
    pub plain: &'a str,
    pub clusters: &'a [Cluster],
    pub tree: &'a Tree,
}

/// The characters at which Unicode's bidirectional or line breaking rules end a paragraph.
fn ends_paragraph(c: char) -> bool {
    matches!(c, '\n'..='\r' | '\u{1c}'..='\u{1e}' | '\u{85}' | '\u{2028}' | '\u{2029}')
}

impl<'a> Typesetter<'a> {
    pub fn set(mut self) -> Result<Layout, Remark> {
        let mut layout = Layout { places: Vec::with_capacity(self.clusters.len()), ..Layout::default() };
        let (mut widths, plain) = (Vec::new(), self.plain);
        let is_break = |cluster: &Cluster| plain[cluster.bytes()].starts_with(ends_paragraph);
        let mut unbroken = 0;
        let is_cut = |cluster: &Cluster| {
            let can_wrap = cluster.classes.meets(GlyphClass::Whitespace) || cluster.classes.meets(GlyphClass::Cjk);
            unbroken = if can_wrap { 0 } else { unbroken + usize::from(cluster.bytes().len() > 1) };
            // The shaper's search for a fallback font is quadratic in the length of a word.
            let is_cut = is_break(cluster) || unbroken == MAX_WORD_GLYPHS;
            unbroken *= usize::from(!is_cut);
            is_cut
        };
        for paragraph in self.clusters.split_inclusive(is_cut) {
            let first = layout.places.len();
            let glyphs = first..first + paragraph.len() - usize::from(paragraph.last().is_some_and(is_break));
            let mut places = vec![None; paragraph.len()];
            let (mut pen, first_line) = (Placed::default(), widths.len());
            for line in self.wrap(glyphs)? {
                let size = line.glyphs.iter().map(|glyph| glyph.font_size).reduce(f32::max).unwrap_or(self.manner.size);
                // The baseline parts the line's spare height evenly.
                let rise = if line.glyphs.is_empty() { 0.7 * size } else { line.max_ascent - line.max_descent };
                let baseline = layout.extent[1] + (LINE_HEIGHT * size + rise) / 2.0;
                let start = Placed { line: widths.len() as u32, position: [0.0, baseline], advance: 0.0, size };
                pen = if widths.len() == first_line { start } else { pen };
                line.glyphs
                    .iter()
                    .for_each(|outline| self.place(outline, start, (first, &mut places), &mut layout.shapes));
                layout.extent[1] += LINE_HEIGHT * size;
                widths.push(line.w);
            }
            // A break, or a space at which a line wraps, has no outline and stands after the glyph before it.
            for place in places {
                let after = Placed { position: [pen.position[0] + pen.advance, pen.position[1]], advance: 0.0, ..pen };
                pen = place.unwrap_or(after);
                layout.places.push(pen);
            }
        }
        self.align(&mut layout, &mut widths);
        Ok(layout)
    }

    fn attrs(&self, style: Style, is_image: bool) -> Attrs<'a> {
        let typeface = &self.manner.typeface;
        let slant =
            if style.is_italic || typeface.is_italic { cosmic_text::Style::Italic } else { cosmic_text::Style::Normal };
        let weight = Weight(if style.is_bold { typeface.weight.max(Weight::BOLD.0) } else { typeface.weight });
        let mut features = FontFeatures::new();
        if !self.tree.spans.is_empty() {
            // Letters that move apart cannot share an outline. The joins that a script requires are other features.
            features.disable(FeatureTag::STANDARD_LIGATURES).disable(FeatureTag::CONTEXTUAL_LIGATURES);
        }
        let attrs = Attrs::new().metrics(Metrics::relative(style.size, LINE_HEIGHT)).font_features(features);
        if is_image {
            // The built-in font's stand-in has no width of its own.
            return attrs.family(Family::Name(super::fonts::BUILT_IN)).letter_spacing(1.0);
        }
        let wishes =
            (u32::from(style.is_bold) * GlyphShape::EMBOLDEN) | (u32::from(style.is_italic) * GlyphShape::SLANT);
        let attrs = attrs.family(Family::Name(&typeface.family)).stretch(typeface.stretch).style(slant);
        attrs.weight(self.fonts.nearest_weight(typeface, weight, slant)).metadata(wishes as usize)
    }

    /// The lines of one paragraph. Colours and animations are kept from the shaper, so they never part joined letters.
    fn wrap(&mut self, glyphs: Range<usize>) -> Result<Vec<LayoutLine>, Remark> {
        let byte = |glyph: usize| self.clusters.get(glyph).map_or(self.plain.len(), |cluster| cluster.start as usize);
        let within = |part: Range<usize>| {
            byte(part.start.max(glyphs.start)) - byte(glyphs.start)..byte(part.end.min(glyphs.end)) - byte(glyphs.start)
        };
        let usual = Style { is_bold: false, is_italic: false, size: self.manner.size };
        let mut styles = AttrsList::new(&self.attrs(usual, false));
        let runs = &self.tree.runs[self.tree.runs.partition_point(|run| run.glyphs.end <= glyphs.start)..];
        for run in runs.iter().take_while(|run| run.glyphs.start < glyphs.end) {
            let is_image = self.clusters[run.glyphs.start].classes.meets(GlyphClass::Decorator);
            if run.style != usual || is_image {
                styles.add_span(within(run.glyphs.clone()), &self.attrs(run.style, is_image));
            }
        }
        // The shaper goes through all of them for each word.
        if styles.spans_iter().count() > MAX_STYLE_CHANGES {
            let message = format!("a paragraph of this text has over {MAX_STYLE_CHANGES} images and changes of style");
            return Err(Remark::new(Code::Limit, 0..0, message, "break it into lines"));
        }
        self.color_emoji(glyphs.clone(), &mut styles);
        let (text, fonts) = (&self.plain[byte(glyphs.start)..byte(glyphs.end)], &mut self.fonts.system);
        let mut shaped = ShapeLine::new(fonts, text, &styles, Shaping::Advanced, TAB_WIDTH);
        super::joining::rejoin(&mut shaped, text, &styles, fonts);
        // The shaper joins the fonts' shares of a word left to right, whichever way the word runs.
        let step = if shaped.rtl { 1 } else { -1 };
        for word in shaped.spans.iter_mut().filter(|span| span.level.is_rtl()).flat_map(|span| &mut span.words) {
            word.glyphs.sort_by_key(|outline| step * outline.start as isize);
        }
        let (size, width) = (self.manner.size, self.manner.width);
        let wrap = |shaped: &ShapeLine| {
            shaped.layout(size, width, Wrap::WordOrGlyph, Some(cosmic_text::Align::Left), None, Hinting::Disabled)
        };
        let hyphen = |at: usize| {
            let line = ShapeLine::new(fonts, "-", &AttrsList::new(&styles.get_span(at)), Shaping::Advanced, TAB_WIDTH);
            line.spans.first()?.words.first()?.glyphs.first().cloned()
        };
        let mut lines = match width.filter(|_| text.contains(SOFT_HYPHEN)) {
            Some(width) => hyphens::wrap(&mut shaped, (text, width), wrap, hyphen),
            None => wrap(&shaped),
        };
        for outline in lines.iter_mut().flat_map(|line| &mut line.glyphs) {
            (outline.start, outline.end) = (outline.start + byte(glyphs.start), outline.end + byte(glyphs.start));
        }
        Ok(lines)
    }

    /// Gives the emoji of a paragraph to a colour font. The text's own font would draw those that it has in outline.
    fn color_emoji(&self, glyphs: Range<usize>, styles: &mut AttrsList) {
        let clusters = &self.clusters[glyphs];
        let first = clusters.first().map_or(0, |cluster| cluster.start as usize);
        let emoji = clusters.iter().map(Cluster::bytes).filter(|bytes| is_emoji(&self.plain[bytes.clone()]));
        let faces =
            emoji.filter_map(|bytes| Some((self.fonts.colored(self.plain[bytes.clone()].chars().next()?)?, bytes)));
        for (Typeface { family, weight, stretch, .. }, bytes) in faces.take(MAX_STYLE_CHANGES) {
            let mut attrs = Attrs::new().family(Family::Name(&family)).weight(Weight(weight)).stretch(stretch);
            attrs.metrics_opt = styles.get_span(bytes.start - first).metrics_opt;
            styles.add_span(bytes.start - first..bytes.end - first, &attrs);
        }
    }

    /// Gives an outline's width to the glyphs that it draws. `places` are those of the paragraph, from the glyph `first`.
    fn place(
        &self,
        outline: &LayoutGlyph,
        line: Placed,
        (first, places): (usize, &mut [Option<Placed>]),
        shapes: &mut Vec<GlyphShape>,
    ) {
        let glyph = count_before(self.clusters, outline.start + 1) - 1;
        let count = count_before(self.clusters, outline.end).saturating_sub(glyph).max(1);
        // The letters of a ligature take equal parts of it.
        let advance = outline.w / count as f32;
        for (part, place) in places.iter_mut().skip(glyph - first).take(count).enumerate() {
            let left = outline.x + advance * if outline.level.is_rtl() { count - 1 - part } else { part } as f32;
            let place =
                place.get_or_insert(Placed { position: [left, line.position[1]], size: outline.font_size, ..line });
            if place.line == line.line && advance > 0.0 {
                place.position[0] = if place.advance > 0.0 { place.position[0].min(left) } else { left };
                place.advance += advance;
            }
        }
        let classes = self.clusters[glyph].classes;
        let font = self.fonts.faces.iter().position(|(id, ..)| *id == outline.font_id);
        let face = font.zip(self.fonts.system.db().face(outline.font_id));
        if let Some((font, face)) =
            face.filter(|_| !classes.meets(GlyphClass::Whitespace) && !classes.meets(GlyphClass::Decorator))
        {
            let varied = self.fonts.varied(face.id, outline.font_weight);
            let granted = (u32::from(varied.unwrap_or(face.weight) >= Weight::SEMIBOLD) * GlyphShape::EMBOLDEN)
                | (u32::from(face.style != cosmic_text::Style::Normal) * GlyphShape::SLANT);
            let offset =
                [outline.x + outline.font_size * outline.x_offset, outline.y - outline.font_size * outline.y_offset];
            let weight = varied.map_or(0, |weight| u32::from(weight.0) << GlyphShape::WEIGHT_SHIFT);
            let (index, flags) = (outline.glyph_id.into(), outline.metadata as u32 & !granted | weight);
            shapes.push(GlyphShape { glyph: glyph as u32, font: font as u32, index, flags, offset });
        }
    }

    /// Moves the lines to their side of the box, and makes each outline's offset its glyph's.
    fn align(&self, layout: &mut Layout, widths: &mut [f32]) {
        layout.shapes.sort_by_key(|shape| shape.glyph);
        layout.shapes.iter_mut().for_each(|shape| shape.offset[0] -= layout.places[shape.glyph as usize].position[0]);
        let mut clusters = self.clusters.iter();
        for line in layout.places.chunk_by_mut(|a, b| a.line == b.line) {
            // Spaces at the end of a line hang outside it, which in right-to-left text is to the left.
            let blanks = clusters
                .by_ref()
                .take(line.len())
                .fold(0, |run, cluster| if cluster.classes.meets(GlyphClass::Whitespace) { run + 1 } else { 0 });
            let spaces = &line[line.len() - blanks..];
            let hanging: f32 = spaces.iter().map(|space| space.advance).sum();
            let are_left =
                blanks < line.len() && spaces.iter().any(|space| space.advance > 0.0 && space.position[0] <= 0.0);
            if let Some(width) = widths.get_mut(line[0].line as usize) {
                *width -= hanging;
            }
            line.iter_mut().filter(|_| are_left).for_each(|place| place.position[0] -= hanging);
        }
        layout.extent[0] = self.manner.width.unwrap_or_else(|| widths.iter().copied().fold(0.0, f32::max));
        let share = match self.manner.align {
            Align::Left => 0.0,
            Align::Center => 0.5,
            Align::Right => 1.0,
        };
        for place in &mut layout.places {
            place.position[0] += share * widths.get(place.line as usize).map_or(0.0, |width| layout.extent[0] - width);
        }
    }
}
