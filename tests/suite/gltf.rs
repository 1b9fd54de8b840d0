//! Writes small glTF files, for tests and benchmarks.

use serde_json::{Value, json};

/// A file whose one buffer is built up accessor by accessor.
#[derive(Default)]
pub struct Gltf {
    bytes: Vec<u8>,
    accessors: Vec<Value>,
    views: Vec<Value>,
}

impl Gltf {
    /// Adds an accessor of floats, or of whole numbers for `JOINTS` and `INDICES`, and gives its index.
    pub fn accessor(&mut self, kind: &str, numbers: impl IntoIterator<Item = f32>) -> usize {
        let (mut bytes, numbers) = (Vec::new(), Vec::from_iter(numbers));
        let (kind, component) = match kind {
            "JOINTS" => ("VEC4", 5121),
            "INDICES" => ("SCALAR", 5125),
            _ => (kind, 5126),
        };
        for number in &numbers {
            match component {
                5121 => bytes.push(*number as u8),
                5125 => bytes.extend((*number as u32).to_le_bytes()),
                _ => bytes.extend(number.to_le_bytes()),
            }
        }
        let count = numbers.len() / kind.strip_prefix("VEC").map_or(1, |width| width.parse().unwrap());
        let view = self.view(&bytes);
        self.declare(json!({ "bufferView": view, "componentType": component, "count": count, "type": kind }))
    }

    /// Adds a buffer view of these bytes, and gives its index.
    pub fn view(&mut self, bytes: &[u8]) -> usize {
        self.views.push(json!({ "buffer": 0, "byteOffset": self.bytes.len(), "byteLength": bytes.len() }));
        self.bytes.extend(bytes);
        self.bytes.resize(self.bytes.len().next_multiple_of(4), 0);
        self.views.len() - 1
    }

    /// Adds an accessor as it is written, and gives its index.
    pub fn declare(&mut self, accessor: Value) -> usize {
        self.accessors.push(accessor);
        self.accessors.len() - 1
    }

    /// A GLB file of `root`, with the accessors added to it.
    pub fn glb(&self, mut root: Value) -> Vec<u8> {
        root["asset"] = json!({ "version": "2.0" });
        (root["accessors"], root["bufferViews"]) = (json!(self.accessors), json!(self.views));
        root["buffers"] = json!([{ "byteLength": self.bytes.len() }]);
        let json = root.to_string();
        let json = format!("{json}{}", " ".repeat(json.len().next_multiple_of(4) - json.len()));
        let word = |number: usize| (number as u32).to_le_bytes();
        let header = [*b"glTF", word(2), word(28 + json.len() + self.bytes.len()), word(json.len()), *b"JSON"];
        [header.as_flattened(), json.as_bytes(), &word(self.bytes.len()), b"BIN\0", &self.bytes].concat()
    }
}
