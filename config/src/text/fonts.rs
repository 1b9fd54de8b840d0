//! A scene's fonts: the built-in family and its own files. The system's fonts and locale are never looked at.

use std::ops::RangeInclusive;
use std::sync::Arc;

use cosmic_text::fontdb::{Database, FaceInfo, ID, Query, Source};
use cosmic_text::skrifa::raw::TableProvider;
use cosmic_text::skrifa::{FontRef, MetadataProvider, Tag};
use cosmic_text::{Fallback, Family, FontSystem, Stretch, Style, Weight};

/// The family of the built-in font.
pub(super) const BUILT_IN: &str = "DejaVu Sans";

/// A font file.
pub(super) type Bytes = Arc<dyn AsRef<[u8]> + Send + Sync>;

/// The files of the built-in family.
type Faces = [&'static [u8]; 4];

#[cfg(not(target_family = "wasm"))]
fn built_in() -> Option<Faces> {
    use dejavu::sans;
    Some([sans::regular(), sans::bold(), sans::oblique(), sans::bold_oblique()])
}

#[cfg(target_family = "wasm")]
static SOURCE: std::sync::OnceLock<fn() -> Option<Faces>> = std::sync::OnceLock::new();

/// Says where the built-in fonts come from, which a WebAssembly module is too small to hold. Only the first call counts.
///
/// `source` gives DejaVu Sans 2.37 as regular, bold, oblique and bold oblique. Until it does, a scene with text is refused.
#[cfg(target_family = "wasm")]
pub fn set_font_source(source: fn() -> Option<Faces>) {
    SOURCE.get_or_init(|| source);
}

#[cfg(target_family = "wasm")]
fn built_in() -> Option<Faces> {
    SOURCE.get()?()
}

/// The font that a text asks for.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Typeface {
    pub family: String,
    /// The weight of the font's file, or the regular one of a variable font. Bold and italic start from the file's own style.
    pub weight: u16,
    pub is_italic: bool,
    pub stretch: Stretch,
}

impl Typeface {
    fn of(face: &FaceInfo) -> Option<Self> {
        let (family, is_italic) = (face.families.first()?.0.clone(), face.style != Style::Normal);
        Some(Self { family, weight: face.weight.0, is_italic, stretch: face.stretch })
    }

    fn regular(family: &str) -> Self {
        Self { family: family.to_owned(), weight: Weight::NORMAL.0, is_italic: false, stretch: Stretch::Normal }
    }
}

impl Default for Typeface {
    fn default() -> Self {
        Self::regular(BUILT_IN)
    }
}

/// With no list of its own, the shaper tries every face in turn: the nearest style first, then in the order added.
struct InOrder;

impl Fallback for InOrder {
    fn common_fallback(&self) -> &[&'static str] {
        &[]
    }

    fn forbidden_fallback(&self) -> &[&'static str] {
        &[]
    }

    fn script_fallback(&self, _: unicode_script::Script, _: &str) -> &[&'static str] {
        &[]
    }
}

/// What the shaper's database does not know of a face.
struct Traits {
    id: ID,
    /// The range of its `wght` axis.
    weights: Option<RangeInclusive<u16>>,
    /// Whether it has colour bitmaps, or layers of plain colours.
    is_colored: bool,
    /// Whether it has colours only as the paint graphs of COLR version 1.
    is_painted: bool,
}

impl Traits {
    fn of(id: ID, font: &FontRef<'_>) -> Self {
        let axis = font.axes().get_by_tag(Tag::new(b"wght")).filter(|axis| axis.min_value() < axis.max_value());
        let layers = font.colr().ok().map(|table| table.num_base_glyph_records());
        let is_colored = font.cbdt().is_ok() || font.sbix().is_ok() || layers > Some(0);
        let weights = axis.map(|axis| axis.min_value().ceil().max(1.0) as u16..=axis.max_value() as u16);
        Self {
            id,
            weights: weights.filter(|all| !all.is_empty()),
            is_colored,
            is_painted: !is_colored && layers.is_some(),
        }
    }
}

pub(crate) struct Fonts {
    pub(super) system: FontSystem,
    /// Each face's id, its file, and its index in that.
    pub(super) faces: Vec<(ID, Bytes, u32)>,
    /// One for each of `faces`.
    traits: Vec<Traits>,
}

impl Fonts {
    /// The built-in family, in four faces, unless the host has yet to give those.
    pub fn new() -> Option<Self> {
        let faces = built_in()?;
        let system = FontSystem::new_with_locale_and_db_and_fallback("en-US".to_owned(), Database::new(), InOrder);
        let mut fonts = Self { system, faces: Vec::new(), traits: Vec::new() };
        for bytes in faces {
            fonts.add(Arc::new(bytes));
        }
        Some(fonts)
    }

    /// Adds the faces of a file, and gives the first, unless it has none that can be used.
    pub fn add(&mut self, bytes: Bytes) -> Option<Typeface> {
        let mut first = None;
        for id in self.system.db_mut().load_font_source(Source::Binary(bytes.clone())) {
            let face = self.system.db().face(id)?.clone();
            if self.system.get_font(id, face.weight).is_some_and(|font| font.metrics().units_per_em > 0)
                && let Ok(font) = FontRef::from_index((*bytes).as_ref(), face.index)
            {
                self.faces.push((id, bytes.clone(), face.index));
                self.traits.push(Traits::of(id, &font));
                // Many a variable font's own weight is its thinnest.
                let weight = self.varied(id, Weight::NORMAL).unwrap_or(face.weight).0;
                first = first.or_else(|| Some(Typeface { weight, ..Typeface::of(&face)? }));
            } else {
                self.system.db_mut().remove_face(id);
            }
        }
        first
    }

    /// Whether the family's colours are of a kind that the built-in renderer does not draw.
    pub fn is_painted(&self, typeface: &Typeface) -> bool {
        self.traits.iter().any(|face| face.is_painted && self.family_of(face.id) == Some(&typeface.family))
    }

    fn family_of(&self, id: ID) -> Option<&String> {
        Some(&self.system.db().face(id)?.families.first()?.0)
    }

    /// The nearest to `weight` on a face's axis, if it has one.
    pub(super) fn varied(&self, id: ID, weight: Weight) -> Option<Weight> {
        let weights = self.traits.iter().find(|face| face.id == id)?.weights.as_ref()?;
        Some(Weight(weight.0.clamp(*weights.start(), *weights.end())))
    }

    /// The first colour font that has a character.
    pub(super) fn colored(&self, character: char) -> Option<Typeface> {
        let has = |(_, bytes, index): &(ID, Bytes, u32)| {
            FontRef::from_index((**bytes).as_ref(), *index).is_ok_and(|font| font.charmap().map(character).is_some())
        };
        let (face, _) = self.traits.iter().zip(&self.faces).find(|(traits, face)| traits.is_colored && has(face))?;
        Typeface::of(self.system.db().face(face.id)?)
    }

    pub fn families(&self) -> impl Iterator<Item = &str> {
        self.system.db().faces().flat_map(|face| &face.families).map(|(family, _)| family.as_str())
    }

    /// The family with this name, in any letter case.
    pub fn family(&self, name: &str) -> Option<Typeface> {
        self.families().find(|family| crate::Name::new(family) == name).map(Typeface::regular)
    }

    /// The nearest weight that the family has, in a face or on an axis. Asked for one that it lacks, the shaper would leave the family.
    pub(super) fn nearest_weight(&self, typeface: &Typeface, weight: Weight, style: Style) -> Weight {
        let query = Query { families: &[Family::Name(&typeface.family)], weight, stretch: typeface.stretch, style };
        let face = self.system.db().query(&query).and_then(|id| self.system.db().face(id));
        face.map_or(weight, |face| self.varied(face.id, weight).unwrap_or(face.weight))
    }
}
