//! Replaces compressed data with plain buffers, so that nothing after it knows of compression.

use cuework_config::limits::{MAX_DECOMPRESSED_BYTES, MAX_SOURCE_BYTES};

use super::{File, Outcome};

/// How many more bytes may be decompressed. Few bytes can ask for any amount.
pub(super) struct Budget(pub usize);

#[cfg(any(feature = "draco", feature = "meshopt"))]
impl Budget {
    pub const EXCEEDED: &str = "it would decompress to more than the limit for a file of its size";

    pub fn spend(&mut self, bytes: usize) -> Outcome<()> {
        self.0 = self.0.checked_sub(bytes).ok_or(Self::EXCEEDED)?;
        Ok(())
    }
}

type Decompressor = fn(&mut File, &mut Budget) -> Outcome<()>;

const DECOMPRESSORS: &[Decompressor] = &[
    #[cfg(feature = "meshopt")]
    super::meshopt::decompress,
    #[cfg(feature = "draco")]
    super::draco::decompress,
];

impl File {
    /// Gives the bytes that it has added. `size` is that of the file with its buffers.
    pub fn decompress(&mut self, size: usize) -> Outcome<usize> {
        let most = MAX_DECOMPRESSED_BYTES.of(size).min(MAX_SOURCE_BYTES);
        let mut budget = Budget(most);
        DECOMPRESSORS.iter().try_for_each(|decompress| decompress(self, &mut budget))?;
        Ok(most - budget.0)
    }

    /// Adds a buffer, and gives a view of all of it.
    #[cfg(any(feature = "draco", feature = "meshopt"))]
    pub fn add_buffer(&mut self, bytes: Vec<u8>) -> gltf::json::buffer::View {
        let byte_length = bytes.len().into();
        self.buffers.push(bytes.into());
        let (name, extensions, extras) = (None, None, None);
        let buffer = self.root.push(gltf::json::Buffer { byte_length, uri: None, name, extensions, extras });
        let (name, extensions, extras) = (None, None, None);
        let (byte_offset, byte_stride, target) = (None, None, None);
        gltf::json::buffer::View { buffer, byte_length, byte_offset, byte_stride, target, name, extensions, extras }
    }
}
