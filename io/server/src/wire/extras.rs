//! Takes the extras of its nodes out of a glTF file. They can hold a level's gates and variables, which a player may not know.

use serde_json::Value;

/// A GLB's header, and that of its first chunk, which is its JSON.
const HEADER_BYTES: usize = 20;

/// The JSON without them, or `None` if it has none.
fn strip(json: &[u8]) -> Option<Vec<u8>> {
    let mut root: Value = encoding_rs::UTF_8.decode(json).0.trim_end_matches('\0').parse().ok()?;
    let nodes = root.get_mut("nodes")?.as_array_mut()?.iter_mut().filter_map(Value::as_object_mut);
    (nodes.filter_map(|node| node.shift_remove("extras")).count() > 0).then(|| root.to_string().into_bytes())
}

/// A glTF or GLB file without them, or `None` if it has none.
pub(super) fn without_extras(file: &[u8]) -> Option<Vec<u8>> {
    let Some((header, rest)) = file.split_first_chunk::<HEADER_BYTES>().filter(|_| file.starts_with(b"glTF")) else {
        return strip(file);
    };
    let word = |offset: usize| Some(u32::from_le_bytes(*header[offset..].first_chunk()?) as usize);
    let (json, rest) = rest.get(..word(8)?.checked_sub(HEADER_BYTES)?)?.split_at_checked(word(12)?)?;
    let mut json = strip(json)?;
    json.resize(json.len().next_multiple_of(4), b' ');
    let [whole, first] =
        [HEADER_BYTES + json.len() + rest.len(), json.len()].map(|length| (length as u32).to_le_bytes());
    Some([&header[..8], &whole, &first, &header[16..], &json, rest].concat())
}
