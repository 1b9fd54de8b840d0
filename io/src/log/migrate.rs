//! Brings what an older release has logged up to what this one reads.

use cuework_config::{Bundle, decode_text};

/// Version 1 could carry source files in UTF-16 with no byte-order mark, which are given one.
pub(super) fn mark_utf16(bundle: &mut Bundle) {
    for (_, bytes) in bundle.files.iter_mut().filter(|(path, _)| !path.ends_with(".bin")) {
        let mark = match **bytes {
            [1..=127, 0, ..] => [0xff, 0xfe],
            [0, 1..=127, ..] => [0xfe, 0xff],
            _ => continue,
        };
        let marked = [&mark[..], bytes].concat();
        // A font or a buffer can begin alike, but has zeros and other control codes.
        if let (text, None) = decode_text(&marked)
            && text.chars().all(|letter| !letter.is_ascii_control() || letter.is_ascii_whitespace())
        {
            *bytes = marked.into();
        }
    }
}
