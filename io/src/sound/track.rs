//! The mix as a WAV file.

use std::fs::File;
use std::io::{self, BufWriter, Seek, SeekFrom, Write};
use std::path::Path;

use hound::{SampleFormat, WavSpec};

use super::MIX_RATE;
use crate::FileError;
use crate::output::{Kind, Output};

/// Just under the 4 GiB that a WAV's size fields can count: six hours.
const MAX_BYTES: u32 = u32::MAX - (2 << 20);
/// Where the header has a size, which counts all the bytes after itself.
const SIZE_OFFSETS: [u32; 2] = [4, 40];

/// A 16-bit stereo file that is being written. Until it is finished its header has no length, as a stream's has.
pub struct Track {
    writer: BufWriter<File>,
    output: Output,
    /// The length of the file so far.
    bytes: u32,
    block: Vec<f32>,
}

impl Track {
    /// Creates the file.
    pub fn create(path: &Path) -> Result<Self, FileError> {
        let spec =
            WavSpec { channels: 2, sample_rate: MIX_RATE, bits_per_sample: 16, sample_format: SampleFormat::Int };
        let ((output, file), header) = (Output::create(path, Kind::Audio)?, spec.into_header_for_infinite_file());
        let mut writer = BufWriter::new(file);
        writer.write_all(&header).map_err(|error| output.unwritable(error))?;
        Ok(Self { writer, output, bytes: header.len() as u32, block: vec![0.0; 2_048] })
    }

    /// Adds all that `mix` has.
    pub fn drain(&mut self, mut mix: impl FnMut(&mut [f32]) -> usize) -> Result<(), FileError> {
        while let count @ 1.. = mix(&mut self.block) {
            if self.bytes > MAX_BYTES {
                let flaw = ("a WAV file holds six hours".to_owned(), "mix a shorter run");
                return Err(FileError::new(&self.output.path, flaw));
            }
            for sample in &self.block[..count] {
                let sample = (sample * f32::from(i16::MAX)).round() as i16;
                self.writer.write_all(&sample.to_le_bytes()).map_err(|error| self.output.unwritable(error))?;
            }
            self.bytes += 2 * count as u32;
        }
        Ok(())
    }

    fn write_sizes(&mut self) -> io::Result<()> {
        if self.writer.get_ref().metadata()?.is_file() {
            for offset in SIZE_OFFSETS {
                self.writer.seek(SeekFrom::Start(offset.into()))?;
                self.writer.write_all(&(self.bytes - offset - 4).to_le_bytes())?;
            }
        }
        self.writer.flush()
    }

    /// Writes its length, unless it is a pipe or a device.
    pub fn finish(mut self) -> Result<(), FileError> {
        self.write_sizes().map_err(|error| self.output.unwritable(error))?;
        self.output.keep();
        Ok(())
    }
}
