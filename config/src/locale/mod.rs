//! A game's languages, and the messages that texts, labels and hints name.

#[cfg_attr(not(feature = "texts"), path = "absent.rs")]
mod fluent;

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use crate::limits::MAX_LOCALE_BYTES;
use crate::model::Table;
use crate::text::Wording;
use crate::{Name, Span, Var, suggest};

pub(crate) use fluent::{Formatter, Resource, parse};

/// One of a game's languages. The default is the first, which timing and the hash follow.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Locale(pub(crate) u32);

/// A message, or a term, whose id begins with `-`.
#[derive(Default)]
pub(crate) struct Message {
    pub span: Span,
    /// The ids of the messages and terms that it refers to.
    pub references: Vec<String>,
    pub variables: Vec<String>,
}

pub(crate) type Messages = IndexMap<String, Message, FxBuildHasher>;

pub(crate) struct Language {
    pub tag: Name,
    /// Where the scene declares it.
    pub span: Span,
    /// Those of its own files.
    pub messages: Messages,
    /// Itself, and then the other variants of its language, the nearest first.
    pub variants: Vec<u32>,
    pub formatter: Formatter,
}

/// A game's languages.
#[derive(Default)]
pub struct Locales {
    pub(crate) languages: Vec<Language>,
}

/// Text as markup that shows it as it is.
fn escaped(text: &str) -> String {
    let signs =
        [("&", "&amp;"), ("<", "&lt;"), (">", "&gt;"), ("\"", "&quot;"), ("'", "&apos;"), ("{", "{{"), ("}", "}}")];
    signs.into_iter().fold(text.to_owned(), |text, (sign, escape)| text.replace(sign, escape))
}

impl Locales {
    /// Fails if `tag` is not the tag of any language.
    pub fn check(tag: &str) -> Result<(), String> {
        match tag.len() <= MAX_LOCALE_BYTES && fluent::is_tag(tag) {
            true => Ok(()),
            false => Err(format!("`{tag:.64}` is not a language tag; write one such as `de` or `pt-BR`")),
        }
    }

    /// The positions among `known` of the variants of the language `tag`, the nearest first.
    pub(crate) fn variants(tag: &str, known: &[&str]) -> Vec<u32> {
        fluent::negotiate(tag, known)
    }

    /// The language that is nearest to `tag`, or else the default.
    pub fn choose(&self, tag: Option<&str>) -> Result<Locale, String> {
        let Some(tag) = tag else { return Ok(Locale::default()) };
        Self::check(tag)?;
        let known: Vec<_> = self.tags().map(Name::as_str).collect();
        Ok(Locale(Self::variants(tag, &known).first().copied().unwrap_or(0)))
    }

    /// The tags of the languages, the default first.
    pub fn tags(&self) -> impl ExactSizeIterator<Item = &Name> {
        self.languages.iter().map(|language| &language.tag)
    }

    /// The languages that a message is looked for in, in order.
    pub(crate) fn fallbacks(&self, Locale(index): Locale) -> impl Iterator<Item = &Language> {
        let variants = self.languages.get(index as usize).into_iter().flat_map(|language| &language.variants);
        variants.map(|&variant| &self.languages[variant as usize]).chain(self.languages.first())
    }

    /// The language that gives the message `id`, or its `id.attribute`. A message that the default lacks is in none.
    pub(crate) fn source(&self, id: &str, locale: Locale) -> Option<&Language> {
        let has = |language: &&Language| {
            language.messages.contains_key(id.split('.').next().unwrap_or(id)) && language.formatter.has(id)
        };
        self.languages.first().filter(has).and_then(|_| self.fallbacks(locale).find(has))
    }

    /// A message as plain text, if there is one with this id.
    pub fn phrase<'a>(
        &self,
        id: &str,
        values: impl Iterator<Item = (&'a Name, &'a Var)>,
        locale: Locale,
    ) -> Option<String> {
        self.source(id, locale)?.formatter.format(id, &mut values.map(|(name, value)| (name, value.clone())))
    }

    /// What a text says that has this message. Its values are never taken for markup.
    pub fn wording(&self, id: &str, values: Table<Var>, locale: Locale) -> Result<Wording, [String; 2]> {
        let plain = |value: &Var| if let Var::Text(text) = value { Var::Text(escaped(text)) } else { value.clone() };
        let mut plain_values = values.iter().map(|(name, value)| (name, plain(value)));
        let text = self.source(id, locale).and_then(|language| language.formatter.format(id, &mut plain_values));
        Ok(Wording { text: text.ok_or_else(|| self.lacks(id))?, values, message: Some(id.to_owned()) })
    }

    /// The words of an anchor in a translation, which its message has as an attribute.
    pub fn snippet(&self, id: &str, anchor: &Name, values: &Table<Var>, locale: Locale) -> Option<String> {
        let mut values = values.iter().map(|(name, value)| (name, value.clone()));
        self.source(id, locale)?.formatter.format(&format!("{id}.{anchor}"), &mut values)
    }

    /// The cause and the remedy of there being no message `id`.
    pub(crate) fn lacks(&self, id: &str) -> [String; 2] {
        let Some(default) = self.languages.first() else {
            return [
                format!("there is no message `{id:.80}`"),
                r#"name a Fluent file, as in `locales.en = "en.ftl"`"#.into(),
            ];
        };
        let help = suggest(id, default.messages.keys().map(String::as_str), "add it to that language's file");
        [format!("the default language, `{}`, has no message `{id:.80}`", default.tag), help]
    }
}

impl std::fmt::Debug for Locales {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_list().entries(self.tags()).finish()
    }
}
