//! What counts as one glyph, and of which kind.

use std::ops::Range;

use unicode_properties::{GeneralCategoryGroup, UnicodeGeneralCategory};
use unicode_script::{Script, UnicodeScript};
use unicode_segmentation::UnicodeSegmentation;

use crate::model::GlyphClass;

/// A set of kinds of glyph.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Classes(u8);

impl Classes {
    #[must_use]
    pub(super) fn with(self, class: GlyphClass, is_member: bool) -> Self {
        Self(self.0 | u8::from(is_member) << class as u8)
    }

    /// Whether the two have a class in common.
    pub fn meets(self, other: impl Into<Self>) -> bool {
        self.0 & other.into().0 != 0
    }
}

impl From<GlyphClass> for Classes {
    fn from(class: GlyphClass) -> Self {
        Self::default().with(class, true)
    }
}

/// An extended grapheme cluster: what a reader sees as one letter.
#[derive(Clone, Copy, Debug)]
pub struct Cluster {
    /// The cluster's first byte in the plain text.
    pub start: u32,
    /// One past its last.
    pub end: u32,
    /// What kind it is.
    pub classes: Classes,
}

impl Cluster {
    /// The cluster's bytes in the plain text.
    pub fn bytes(&self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

fn classes_of(cluster: &str) -> Classes {
    let first = cluster.chars().next().unwrap_or_default();
    let scripts = [Script::Han, Script::Hiragana, Script::Katakana, Script::Hangul, Script::Bopomofo];
    // The long vowel marks are shared by both kana, so they belong to no one script.
    let is_cjk = !first.is_ascii() && (scripts.contains(&first.script()) || matches!(first, 'ー' | 'ｰ'));
    Classes::default()
        .with(GlyphClass::Whitespace, cluster.chars().all(char::is_whitespace))
        .with(GlyphClass::Punctuation, first.general_category_group() == GeneralCategoryGroup::Punctuation)
        .with(GlyphClass::Cjk, is_cjk)
}

/// Whether a cluster is shown as an emoji, by default or because it asks to be.
#[cfg(feature = "texts")]
pub(super) fn is_emoji(cluster: &str) -> bool {
    use unicode_properties::{EmojiStatus, UnicodeEmoji};
    const AS_TEXT: char = '\u{fe0e}';
    const AS_EMOJI: char = '\u{fe0f}';
    let is_pictured = |character: char| {
        matches!(
            character.emoji_status(),
            EmojiStatus::EmojiPresentation
                | EmojiStatus::EmojiPresentationAndModifierBase
                | EmojiStatus::EmojiPresentationAndEmojiComponent
                | EmojiStatus::EmojiPresentationAndModifierAndEmojiComponent
        )
    };
    !cluster.is_ascii()
        && cluster.starts_with(UnicodeEmoji::is_emoji_char)
        && !cluster.contains(AS_TEXT)
        && (cluster.contains(AS_EMOJI) || cluster.contains(is_pictured))
}

/// In reading order.
pub(super) fn clusters(plain: &str) -> Vec<Cluster> {
    let cluster = |(start, text): (usize, &str)| Cluster {
        start: start as u32,
        end: (start + text.len()) as u32,
        classes: classes_of(text),
    };
    plain.grapheme_indices(true).map(cluster).collect()
}

/// The number of glyphs that begin before a byte. So a tag inside a cluster takes effect after it.
pub(super) fn count_before(clusters: &[Cluster], byte: usize) -> usize {
    clusters.partition_point(|cluster| (cluster.start as usize) < byte)
}
