//! Enums that a file spells as words.

use serde::de::{Deserialize, Deserializer, Error};

/// Declares an enum that is written as one of the given words, in any letter case. The first is the default.
#[macro_export]
macro_rules! choice {
    ($(#[$meta:meta])* $name:ident {
        $(#[$first_meta:meta])* $first:ident = $first_word:literal
        $(, $(#[$variant_meta:meta])* $variant:ident = $word:literal)* $(,)?
    }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, schemars::JsonSchema)]
        pub enum $name {
            $(#[$first_meta])*
            #[doc = concat!("Written `", $first_word, "`.")]
            #[default]
            #[schemars(rename = $first_word)]
            $first,
            $($(#[$variant_meta])* #[doc = concat!("Written `", $word, "`.")] #[schemars(rename = $word)] $variant,)*
        }

        impl $name {
            /// The word for this value.
            pub fn word(self) -> &'static str {
                match self {
                    Self::$first => $first_word,
                    $(Self::$variant => $word,)*
                }
            }
        }

        impl serde::Serialize for $name {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.serialize_str(self.word())
            }
        }

        impl<'de> serde::Deserialize<'de> for $name {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                let index = $crate::choice::position(deserializer, &[$first_word $(, $word)*])?;
                Ok([Self::$first $(, Self::$variant)*][index])
            }
        }
    };
}

/// Which of `words` is written.
pub fn position<'de, D: Deserializer<'de>>(from: D, words: &'static [&'static str]) -> Result<usize, D::Error> {
    let written = crate::Name::deserialize(from)?;
    let found = words.iter().position(|word| word.eq_ignore_ascii_case(written.as_str().trim()));
    found.ok_or_else(|| D::Error::unknown_variant(written.as_str(), words))
}
