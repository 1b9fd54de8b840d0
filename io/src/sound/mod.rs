//! Sound files in, and the mix out.

mod library;
mod mixer;
#[cfg(feature = "speaker")]
mod speaker;
mod track;
mod voice;
mod wav;

use std::io::Cursor;
use std::sync::Arc;

use cuework_config::asset::Sound;
use cuework_config::limits::MAX_SOUND_SAMPLES;
use rodio::Source;

pub(crate) use library::open;
pub use library::{Fetched, Library};
pub use mixer::{MIX_RATE, Mixer};
#[cfg(feature = "speaker")]
pub use speaker::Speaker;
pub use track::Track;

/// Frames a second. A file that claims more is damaged.
const MAX_RATE: u32 = 3_000_000;

/// Decodes a WAV, Ogg Vorbis or FLAC file, whatever its name, or says what is wrong with it.
pub(crate) fn decode(bytes: Arc<[u8]>) -> Result<Sound, String> {
    match bytes.first_chunk() {
        Some(b"RIFF" | b"RIFX" | b"RF64" | b"BW64") => wav::decode(&bytes),
        // Some tools put an ID3 tag before a FLAC stream.
        Some(b"OggS" | b"fLaC" | [b'I', b'D', b'3', _]) => {
            std::panic::catch_unwind(|| decode_packed(bytes)).unwrap_or_else(|_| Err("it is damaged".to_owned()))
        }
        _ => Err("it is not a WAV, Ogg Vorbis or FLAC file".to_owned()),
    }
}

fn decode_packed(bytes: Arc<[u8]>) -> Result<Sound, String> {
    let builder = rodio::Decoder::builder().with_byte_len(bytes.len() as u64).with_gapless(true);
    let decoder = builder.with_data(Cursor::new(bytes)).build();
    let decoder = decoder.map_err(|error| format!("it is not a whole Ogg Vorbis or FLAC file ({error})"))?;
    gather(decoder.sample_rate().get(), decoder.channels().get().into(), decoder)
}

/// Makes a sound of interleaved samples. Channels beyond two are averaged into one, since files do not agree on their order.
fn gather(rate: u32, channels: usize, samples: impl Iterator<Item = f32>) -> Result<Sound, String> {
    if !(1..=MAX_RATE).contains(&rate) || channels == 0 {
        return Err(format!("it claims {channels} channels at {rate} Hz"));
    }
    let tame = |sample: f32| if sample.is_nan() { 0.0 } else { sample.clamp(-1.0, 1.0) };
    let mut samples: Vec<_> = samples.take(MAX_SOUND_SAMPLES + 1).map(tame).collect();
    if samples.len() > MAX_SOUND_SAMPLES {
        return Err(format!("it has over {MAX_SOUND_SAMPLES} samples"));
    }
    samples.truncate(samples.len() - samples.len() % channels);
    if samples.is_empty() {
        return Err("it has no samples".to_owned());
    }
    if channels > 2 {
        let averages = samples.chunks(channels).map(|frame| frame.iter().sum::<f32>() / channels as f32);
        return Ok(Sound { rate, channels: 1, samples: averages.collect() });
    }
    Ok(Sound { rate, channels, samples })
}
