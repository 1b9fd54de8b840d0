//! A scene's fonts: the built-in family and its own files. The system's fonts and locale are never looked at.

use std::sync::Arc;

use cosmic_text::fontdb::{Database, FaceInfo, ID, Query, Source};
use cosmic_text::{Fallback, Family, FontSystem, Stretch, Style, Weight};

/// The family of the built-in font.
pub(super) const BUILT_IN: &str = "DejaVu Sans";

/// A font file.
pub(super) type Bytes = Arc<dyn AsRef<[u8]> + Send + Sync>;

/// The font that a text asks for.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Typeface {
    pub family: String,
    /// The weight of the font's file. Bold and italic start from the file's own style.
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

pub(crate) struct Fonts {
    pub(super) system: FontSystem,
    /// Each face's id, its file, and its index in that.
    pub(super) faces: Vec<(ID, Bytes, u32)>,
}

impl Fonts {
    /// The built-in family, in four faces.
    pub fn new() -> Self {
        use dejavu::sans;
        let system = FontSystem::new_with_locale_and_db_and_fallback("en-US".to_owned(), Database::new(), InOrder);
        let mut fonts = Self { system, faces: Vec::new() };
        for bytes in [sans::regular(), sans::bold(), sans::oblique(), sans::bold_oblique()] {
            fonts.add(Arc::new(bytes));
        }
        fonts
    }

    /// Adds the faces of a file, and gives the first, unless it has none that can be used.
    pub fn add(&mut self, bytes: Bytes) -> Option<Typeface> {
        let mut first = None;
        for id in self.system.db_mut().load_font_source(Source::Binary(bytes.clone())) {
            let face = self.system.db().face(id)?.clone();
            if self.system.get_font(id, face.weight).is_some_and(|font| font.metrics().units_per_em > 0) {
                self.faces.push((id, bytes.clone(), face.index));
                first = first.or_else(|| Typeface::of(&face));
            } else {
                self.system.db_mut().remove_face(id);
            }
        }
        first
    }

    pub fn families(&self) -> impl Iterator<Item = &str> {
        self.system.db().faces().flat_map(|face| &face.families).map(|(family, _)| family.as_str())
    }

    /// The family with this name, in any letter case.
    pub fn family(&self, name: &str) -> Option<Typeface> {
        self.families().find(|family| crate::Name::new(family) == name).map(Typeface::regular)
    }

    /// The weight of the family's nearest face. Asked for one that it lacks, the shaper would leave the family.
    pub(super) fn nearest_weight(&self, typeface: &Typeface, weight: Weight, style: Style) -> Weight {
        let query = Query { families: &[Family::Name(&typeface.family)], weight, stretch: typeface.stretch, style };
        self.system.db().query(&query).and_then(|id| self.system.db().face(id)).map_or(weight, |face| face.weight)
    }
}
