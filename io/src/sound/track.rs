//! The mix as a WAV file.

use std::fs::File;
use std::io::BufWriter;
use std::path::{Path, PathBuf};

use hound::{SampleFormat, WavSpec, WavWriter};

use super::MIX_RATE;
use crate::FileError;

/// Just under the 4 GiB that a WAV's size fields can count: six hours.
const MAX_SAMPLES: u32 = u32::MAX / 2 - (1 << 20);

/// A 16-bit stereo file that is being written.
pub struct Track {
    path: PathBuf,
    writer: WavWriter<BufWriter<File>>,
    block: Vec<f32>,
}

impl Track {
    /// Creates the file.
    pub fn create(path: &Path) -> Result<Self, FileError> {
        let spec =
            WavSpec { channels: 2, sample_rate: MIX_RATE, bits_per_sample: 16, sample_format: SampleFormat::Int };
        let writer = WavWriter::create(path, spec).map_err(|error| FileError::writing(path, "audio", error))?;
        Ok(Self { path: path.to_owned(), writer, block: vec![0.0; 2_048] })
    }

    /// Adds all that `mix` has.
    pub fn drain(&mut self, mut mix: impl FnMut(&mut [f32]) -> usize) -> Result<(), FileError> {
        while let count @ 1.. = mix(&mut self.block) {
            if self.writer.len() > MAX_SAMPLES {
                return Err(FileError::new(&self.path, ("a WAV file holds six hours".to_owned(), "mix a shorter run")));
            }
            let mut samples = self.block[..count].iter().map(|sample| (sample * f32::from(i16::MAX)).round() as i16);
            let written = samples.try_for_each(|sample| self.writer.write_sample(sample));
            written.map_err(|error| FileError::writing(&self.path, "audio", error))?;
        }
        Ok(())
    }

    /// Writes its length.
    pub fn finish(self) -> Result<(), FileError> {
        self.writer.finalize().map_err(|error| FileError::writing(&self.path, "audio", error))
    }
}
