//! A sound file's bytes to samples.

use std::io::Cursor;
use std::sync::Arc;

use cuework_config::asset::Sound;
use cuework_config::limits::{MAX_SOUND_SAMPLES, MAX_UNPACKED_SAMPLES};
use rodio::Source;

use super::{container, wav};

/// Frames a second. A file that claims more is damaged.
const MAX_RATE: u32 = 3_000_000;

/// How much shorter than it claims a packed sound may be. Encoders differ in how they count their padding.
const LOST_SECONDS: f64 = 0.05;

/// Decodes a WAV, Ogg Vorbis, FLAC or MP3 file, whatever its name, or says what is wrong with it.
pub(crate) fn decode(bytes: Arc<[u8]>) -> Result<Sound, String> {
    if let Some(frames) = container::bare_mp3(&bytes) {
        return decode_packed(frames.into(), Length::Unsure);
    }
    match bytes.first_chunk() {
        Some(b"RIFF" | b"RIFX" | b"RF64" | b"BW64") => wav::decode(&bytes),
        Some(b"OggS") => {
            let length = container::check_ogg(&bytes)?.map_or(Length::Stated, Length::Frames);
            decode_packed(bytes, length)
        }
        Some(b"fLaC" | [b'I', b'D', b'3', _]) => decode_packed(container::bare_flac(&bytes)?.into(), Length::Stated),
        _ => Err("it is not a WAV, Ogg Vorbis, FLAC or MP3 file".to_owned()),
    }
}

/// How the end of a packed sound is found.
#[derive(Clone, Copy, PartialEq)]
enum Length {
    /// The decoder finds it in the file.
    Stated,
    /// The file may not state it. The decoder would then guess from the file's size, so it is not told that.
    Unsure,
    /// It is known. The decoder would take the padding of a one-page Ogg stream off its start.
    Frames(u64),
}

fn decode_packed(bytes: Arc<[u8]>, length: Length) -> Result<Sound, String> {
    let most = MAX_UNPACKED_SAMPLES.of(bytes.len()).min(MAX_SOUND_SAMPLES);
    let decode = || {
        let builder = rodio::Decoder::builder().with_gapless(!matches!(length, Length::Frames(_)));
        let builder = if length == Length::Stated { builder.with_byte_len(bytes.len() as u64) } else { builder };
        let decoder = builder.with_data(Cursor::new(bytes)).build();
        let decoder = decoder.map_err(|error| format!("it is not a whole Ogg Vorbis, FLAC or MP3 file ({error})"))?;
        let (rate, channels) = (decoder.sample_rate().get(), usize::from(decoder.channels().get()));
        let (claimed, kept) = match length {
            Length::Frames(frames) => (frames as f64, usize::try_from(frames).unwrap_or(usize::MAX)),
            _ => (decoder.total_duration().unwrap_or_default().as_secs_f64() * f64::from(rate), usize::MAX),
        };
        if claimed * channels as f64 > most as f64 {
            return Err(too_long(most));
        }
        // The decoder passes over what it cannot read.
        let is_whole = |sound: &Sound| sound.frames() as f64 >= claimed - LOST_SECONDS * f64::from(rate);
        Some(gather(rate, channels, decoder.take(kept.saturating_mul(channels)), most)?)
            .filter(is_whole)
            .ok_or_else(|| "it is cut short or damaged".to_owned())
    };
    std::panic::catch_unwind(decode).unwrap_or_else(|_| Err("it is damaged".to_owned()))
}

pub(super) fn too_long(most: usize) -> String {
    format!("it has over {most} samples, which is the limit for a file of its size")
}

/// Makes a sound of interleaved samples. Channels beyond two are averaged into one, since files do not agree on their order.
pub(super) fn gather(
    rate: u32,
    channels: usize,
    samples: impl Iterator<Item = f32>,
    most: usize,
) -> Result<Sound, String> {
    if !(1..=MAX_RATE).contains(&rate) || channels == 0 {
        return Err(format!("it claims {channels} channels at {rate} Hz"));
    }
    let tame = |sample: f32| if sample.is_nan() { 0.0 } else { sample.clamp(-1.0, 1.0) };
    let mut samples: Vec<_> = samples.take(most + 1).map(tame).collect();
    if samples.len() > most {
        return Err(too_long(most));
    }
    samples.truncate(samples.len() - samples.len() % channels);
    if samples.is_empty() {
        return Err("it has no samples".to_owned());
    }
    if channels > 2 {
        let averages = samples.chunks(channels).map(|frame| frame.iter().sum::<f32>() / channels as f32);
        return Ok(Sound { rate, channels: 1, samples: averages.collect() });
    }
    samples.shrink_to_fit();
    Ok(Sound { rate, channels, samples })
}
