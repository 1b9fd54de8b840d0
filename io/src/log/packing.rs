//! Logs in LZ4 pieces, as NATS and a server's memory keep them.

use std::collections::VecDeque;
use std::io::{self, Cursor, Read};

/// The most that a piece holds before it is packed.
pub const PIECE_BYTES: usize = 256 << 10;

/// Each piece has its packed length and then an LZ4 block, so that any number can follow each other.
pub fn pack(bytes: &[u8], piece_bytes: usize) -> impl Iterator<Item = Vec<u8>> {
    let blocks = bytes.chunks(piece_bytes.min(PIECE_BYTES)).map(lz4_flex::block::compress);
    blocks.map(|block| [&(block.len() as u32).to_le_bytes()[..], &block].concat())
}

/// Unpacks pieces one at a time, since a long history is large.
pub struct Unpacker {
    packed: VecDeque<u8>,
    piece: Cursor<Vec<u8>>,
}

impl Unpacker {
    /// One that reads `packed` from its start.
    pub fn new(packed: Vec<u8>) -> Self {
        Self { packed: packed.into(), piece: Cursor::default() }
    }
}

impl Read for Unpacker {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.piece.position() == self.piece.get_ref().len() as u64 && !self.packed.is_empty() {
            let (mut length, mut block, piece) = ([0; 4], Vec::new(), self.piece.get_mut());
            self.packed.read_exact(&mut length)?;
            self.packed.by_ref().take(u32::from_le_bytes(length).into()).read_to_end(&mut block)?;
            // No byte of a block stands for more than 255.
            piece.resize(PIECE_BYTES.min(255 * block.len()), 0);
            let length = lz4_flex::block::decompress_into(&block, piece).map_err(io::Error::other)?;
            piece.truncate(length);
            self.piece.set_position(0);
        }
        self.piece.read(buffer)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn unpack(packed: &[u8]) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        Unpacker::new(packed.to_vec()).read_to_end(&mut bytes).map(|_| bytes)
    }

    #[test]
    fn pieces_unpack_to_what_was_packed() {
        let parts = [vec![0; 3 * PIECE_BYTES], vec![7], (0..PIECE_BYTES + 1).map(|at| (at * at / 7) as u8).collect()];
        let packed: Vec<_> = parts.iter().flat_map(|part| pack(part, usize::MAX)).flatten().collect();
        assert_eq!(unpack(&packed).unwrap(), parts.concat());
    }

    #[test]
    fn a_piece_that_lies_is_an_error() {
        let bomb = lz4_flex::block::compress(&vec![0; 2 * PIECE_BYTES]);
        assert!(unpack(&[&[255; 4], &bomb[..]].concat()).is_err());
        assert!(unpack(&[1, 0]).is_err());
    }
}
