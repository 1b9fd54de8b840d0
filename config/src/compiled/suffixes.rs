//! A suffix array of names, by which a pattern is tried only on those that hold its rarest piece of plain text.

use crate::{Name, Pattern, fold};

/// It stands before and after each name, so that a pattern's first and last pieces are sought only there.
const EDGE: char = '\0';
/// Bytes of a piece that are looked up. Sorting by more would cost the square of a long name's length.
const KEY_BYTES: usize = 64;

#[derive(Debug)]
pub(super) struct Suffixes {
    /// Folded, between their edges.
    names: Vec<Box<[u8]>>,
    /// Each a name's position and an offset into it, in the order of the text from there on.
    sorted: Vec<(u32, u32)>,
}

fn edged(name: &Name) -> String {
    format!("{EDGE}{}{EDGE}", fold(name.as_str()))
}

fn text(names: &[Box<[u8]>], (name, offset): (u32, u32), length: usize) -> &[u8] {
    let rest = &names[name as usize][offset as usize..];
    &rest[..rest.len().min(length)]
}

impl Suffixes {
    pub fn new<'a>(names: impl Iterator<Item = &'a Name>) -> Self {
        let names: Vec<Box<[u8]>> = names.map(|name| edged(name).into_bytes().into()).collect();
        let mut sorted: Vec<_> =
            (0..).zip(&names).flat_map(|(index, name)| (0..name.len() as u32).map(move |at| (index, at))).collect();
        sorted.sort_unstable_by_key(|&suffix| text(&names, suffix, KEY_BYTES));
        Self { names, sorted }
    }

    /// The positions of the names that may fit a pattern, in the order of their folded text.
    pub fn candidates(&self, pattern: &Pattern) -> Vec<usize> {
        let holding = |piece: &str| {
            let piece = &piece.as_bytes()[..piece.len().min(KEY_BYTES)];
            let start = |suffix| text(&self.names, suffix, piece.len());
            let rest = &self.sorted[self.sorted.partition_point(|&suffix| start(suffix) < piece)..];
            &rest[..rest.partition_point(|&suffix| start(suffix) == piece)]
        };
        let rarest = edged(pattern.name()).split(['*', '?']).map(holding).min_by_key(|found| found.len());
        let mut found: Vec<_> = rarest.into_iter().flatten().map(|&(name, _)| name as usize).collect();
        found.sort_unstable_by_key(|&name| &self.names[name]);
        found.dedup();
        found
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_name_that_fits_is_passed_over() {
        let words = |letters: &[&str], length: u32| -> Vec<String> {
            let word = |code: usize| {
                (0..length).map(|place| letters[code / letters.len().pow(place) % letters.len()]).collect()
            };
            (0..letters.len().pow(length)).map(word).collect()
        };
        let long = "a".repeat(70);
        let names: Vec<Name> = (1..5).flat_map(|length| words(&["a", "É", &long], length)).map(Name::from).collect();
        let index = Suffixes::new(names.iter());
        for pattern in words(&["A", "é", "*", "?", &long], 4).iter().map(|text| Pattern::new(text)) {
            let found = index.candidates(&pattern);
            assert!(
                (0..names.len()).all(|name| found.contains(&name) || !pattern.matches(&names[name])),
                "{pattern:?}"
            );
        }
    }
}
