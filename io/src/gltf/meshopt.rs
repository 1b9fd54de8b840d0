//! Buffer views that meshopt has compressed.

use gltf::json::buffer::View;
use optimesh::{indexcodec, vertexcodec, vertexfilter};
use serde::Deserialize;
use serde_json::Value;

use super::compression::Budget;
use super::{File, Outcome, extensions};

const DAMAGED: &str = "its meshopt data is cut short or damaged";

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Packed {
    buffer: usize,
    #[serde(default)]
    byte_offset: usize,
    byte_length: usize,
    byte_stride: usize,
    count: usize,
    mode: String,
    filter: Option<String>,
}

/// Decodes the views that have no plain data to fall back on.
pub(super) fn decompress(file: &mut File, budget: &mut Budget) -> Outcome<()> {
    for index in 0..file.root.buffer_views.len() {
        let View { buffer, byte_stride, .. } = file.root.buffer_views[index];
        let is_missing = file.buffers.get(buffer.value()).is_some_and(|buffer| buffer.is_empty());
        if let Some(packed) = extensions::meshopt(&file.json["bufferViews"][index]).filter(|_| is_missing) {
            let bytes = decode(file, packed, budget).map_err(|flaw| format!("in buffer view {index}, {flaw}"))?;
            file.root.buffer_views[index] = View { byte_stride, ..file.add_buffer(bytes) };
        }
    }
    Ok(())
}

fn decode(file: &File, packed: &Value, budget: &mut Budget) -> Outcome<Vec<u8>> {
    let Packed { buffer, byte_offset, byte_length, byte_stride: stride, count, mode, filter } =
        Packed::deserialize(packed).map_err(|error| format!("its meshopt extension is not valid: {error}"))?;
    let source = file.buffers.get(buffer).and_then(|buffer| buffer.get(byte_offset..)?.get(..byte_length));
    let source = source.ok_or("its meshopt data ends beyond its buffer")?;
    budget.spend(count.saturating_mul(stride))?;
    match (mode.as_str(), stride) {
        ("ATTRIBUTES", 4..=256) if stride % 4 == 0 => {
            let mut bytes = vec![0; count * stride];
            vertexcodec::decode_vertex_buffer(&mut bytes, count, stride, source).map_err(|_| DAMAGED)?;
            unfilter(&mut bytes, filter.as_deref().unwrap_or("NONE"), stride)?;
            Ok(bytes)
        }
        ("TRIANGLES", 2 | 4) if count % 3 != 0 => Err(format!("{count} corners do not make whole triangles")),
        ("TRIANGLES" | "INDICES", 2 | 4) => {
            let decode =
                if mode == "INDICES" { indexcodec::decode_index_sequence } else { indexcodec::decode_index_buffer };
            let mut indices = vec![0u32; count];
            decode(&mut indices, source).map_err(|_| DAMAGED)?;
            Ok(indices.into_iter().flat_map(|index| index.to_le_bytes().into_iter().take(stride)).collect())
        }
        _ => Err(format!("meshopt has no mode `{mode}` with a stride of {stride}")),
    }
}

fn unfilter(bytes: &mut [u8], filter: &str, stride: usize) -> Outcome<()> {
    /// Runs a filter on the bytes as little-endian numbers of this type.
    macro_rules! run {
        ($filter:ident, $number:ty) => {{
            let chunks = bytes.as_chunks_mut().0;
            let mut numbers: Vec<_> = chunks.iter().copied().map(<$number>::from_le_bytes).collect();
            vertexfilter::$filter(&mut numbers);
            chunks.iter_mut().zip(numbers).for_each(|(chunk, number)| *chunk = number.to_le_bytes());
        }};
    }
    match (filter, stride) {
        ("NONE", _) => {}
        ("OCTAHEDRAL", 4) => run!(decode_filter_oct8, i8),
        ("OCTAHEDRAL", 8) => run!(decode_filter_oct16, i16),
        ("QUATERNION", 8) => run!(decode_filter_quat, i16),
        ("EXPONENTIAL", _) => run!(decode_filter_exp, u32),
        ("COLOR", 4) => vertexfilter::decode_filter_color8(bytes),
        ("COLOR", 8) => run!(decode_filter_color16, u16),
        _ => return Err(format!("meshopt has no filter `{filter}` with a stride of {stride}")),
    }
    Ok(())
}
