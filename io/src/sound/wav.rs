//! WAV files as tools really write them. No crate reads RIFX, RF64, padded samples and wrong size fields together.

use cuework_config::asset::Sound;

const PCM: u64 = 1;
const FLOAT: u64 = 3;
const A_LAW: u64 = 6;
const MU_LAW: u64 = 7;
const EXTENSIBLE: u64 = 0xfffe;

/// An unsigned number of up to eight bytes.
fn number(bytes: &[u8], is_big_endian: bool) -> u64 {
    let shift = |sum: u64, &byte: &u8| sum << 8 | u64::from(byte);
    if is_big_endian { bytes.iter().fold(0, shift) } else { bytes.iter().rev().fold(0, shift) }
}

/// The `fmt ` and `data` chunks. The size of the whole is ignored, and that of `data` is taken only as far as it can be true.
fn chunks(file: &[u8], is_big_endian: bool) -> Result<(&[u8], &[u8]), String> {
    let mut rest =
        file.get(8..).and_then(|rest| rest.strip_prefix(b"WAVE")).ok_or("it is a RIFF file, but not a WAV")?;
    let (mut format, mut data, mut long_size) = (None, None, None);
    while let Some((head, body)) = rest.split_first_chunk::<8>() {
        let (id, size) = (&head[..4], number(&head[4..], is_big_endian));
        // A recorder that was cut off leaves a size of 0, and one that wrote to a pipe all ones.
        let starts_chunk = body.first_chunk::<4>().is_some_and(|id| id.iter().all(|byte| matches!(byte, b' '..=b'z')));
        let size = match (id, size) {
            (b"data", 0) if !starts_chunk => u64::MAX,
            (b"data", 0xffff_ffff) => long_size.filter(|&size| size > 0).unwrap_or(u64::MAX),
            _ => size,
        };
        let (chunk, after) = body.split_at(size.min(body.len() as u64) as usize);
        match id {
            b"fmt " => format = format.or(Some(chunk)),
            b"data" => data = data.or(Some(chunk)),
            b"ds64" => long_size = chunk.get(8..16).map(|size| number(size, false)),
            _ => {}
        }
        // Some writers leave out the byte that pads a chunk of odd size.
        let is_padded = chunk.len() % 2 == 1 && after.first().is_some_and(|byte| !byte.is_ascii_alphabetic());
        rest = &after[usize::from(is_padded)..];
    }
    format.zip(data).ok_or_else(|| format!("it has no `{}` chunk", if format.is_none() { "fmt" } else { "data" }))
}

/// G.711's µ-law.
fn mu_law(byte: u64) -> f32 {
    let byte = !byte;
    let size = ((((byte & 15) << 3) + 132) << (byte >> 4 & 7)) - 132;
    size as f32 / if byte & 128 == 0 { 32_768.0 } else { -32_768.0 }
}

/// G.711's A-law.
fn a_law(byte: u64) -> f32 {
    let byte = byte ^ 0x55;
    let (step, segment) = (((byte & 15) << 4) + 8, byte >> 4 & 7);
    let size = if segment == 0 { step } else { (step + 256) << (segment - 1) };
    size as f32 / if byte & 128 == 0 { -32_768.0 } else { 32_768.0 }
}

pub(super) fn decode(file: &[u8]) -> Result<Sound, String> {
    let is_big_endian = file.starts_with(b"RIFX");
    let (format, data) = chunks(file, is_big_endian)?;
    let field = |at: usize, size: usize| format.get(at..at + size).map(|bytes| number(bytes, is_big_endian));
    let [Some(tag), Some(channels), Some(rate), Some(frame), Some(bits)] =
        [field(0, 2), field(2, 2), field(4, 4), field(12, 2), field(14, 2)]
    else {
        return Err("its `fmt` chunk is cut short".to_owned());
    };
    let kind = if tag == EXTENSIBLE { field(24, 4).unwrap_or(tag) & 0xffff } else { tag };
    let width = (frame / channels.max(1)).max(bits.div_ceil(8));
    if !matches!((kind, width), (PCM, 1..=8) | (FLOAT, 4 | 8) | (A_LAW | MU_LAW, 1)) {
        return Err(format!("it holds {bits}-bit samples of format {kind}, not PCM, floats, A-law or µ-law"));
    }
    let raw = data.chunks_exact(width as usize).map(|sample| number(sample, is_big_endian));
    // Padding belongs below a sample, but ALSA puts it above: such samples all fit their stated bits.
    let signed = |raw: u64, bits: u64| (raw << (64 - bits)) as i64;
    let fits = |raw| raw >> bits == 0 || signed(raw, width * 8) == signed(raw, bits) >> (width * 8 - bits);
    let is_low = tag == PCM && bits > 8 && bits + 8 <= width * 8 && raw.clone().all(fits);
    let used = if is_low { bits } else { width * 8 };
    let samples = raw.map(|raw| match (kind, width) {
        (PCM, 1) => (raw as f32 - 128.0) / 128.0,
        (PCM, _) => signed(raw, used) as f32 / -(i64::MIN as f32),
        (FLOAT, 4) => f32::from_bits(raw as u32),
        (FLOAT, _) => f64::from_bits(raw) as f32,
        (A_LAW, _) => a_law(raw),
        _ => mu_law(raw),
    });
    super::decode::gather(rate as u32, channels as usize, samples, cuework_config::limits::MAX_SOUND_SAMPLES)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn file(magic: &[u8], [tag, channels, frame, bits]: [u16; 4], size: u32, data: &[u8]) -> Vec<u8> {
        let is_big = magic == b"RIFX";
        let short = |n: u16| if is_big { n.to_be_bytes() } else { n.to_le_bytes() };
        let long = |n: u32| if is_big { n.to_be_bytes() } else { n.to_le_bytes() };
        let format = [&short(tag)[..], &short(channels), &long(8_000), &long(0), &short(frame), &short(bits)].concat();
        [magic, &long(0), b"WAVEfmt ", &long(16), &format, b"odd ", &long(1), b"x\0data", &long(size), data].concat()
    }

    fn samples(magic: &[u8], format: [u16; 4], data: &[u8]) -> Vec<f32> {
        decode(&file(magic, format, data.len() as u32, data)).unwrap().samples
    }

    #[test]
    fn every_kind_of_sample_has_its_value() {
        assert_eq!(samples(b"RIFF", [1, 1, 1, 8], &[192, 0]), [0.5, -1.0]);
        assert_eq!(samples(b"RIFF", [1, 2, 4, 16], &[0, 64, 0, 192]), [0.5, -0.5]);
        assert_eq!(samples(b"RIFX", [1, 1, 3, 24], &[64, 0, 0, 192, 0, 0]), [0.5, -0.5]);
        assert_eq!(samples(b"RIFF", [1, 1, 4, 24], &[0, 0, 0, 64, 0, 0, 0, 192]), [0.5, -0.5]);
        assert_eq!(samples(b"RIFF", [1, 1, 4, 24], &[0, 0, 64, 0, 0, 0, 192, 255]), [0.5, -0.5]);
        assert_eq!(samples(b"RIFX", [3, 1, 8, 64], &0.25f64.to_be_bytes()), [0.25]);
        assert_eq!(samples(b"RIFF", [3, 1, 4, 32], &f32::NAN.to_le_bytes()), [0.0]);
        assert_eq!(samples(b"RIFF", [7, 1, 1, 8], &[0xff, 0x80, 0]), [0.0, 32_124.0, -32_124.0].map(|s| s / 32_768.0));
        assert_eq!(
            samples(b"RIFF", [6, 1, 1, 8], &[0xd5, 0xaa, 0x2a]),
            [8.0, 32_256.0, -32_256.0].map(|s| s / 32_768.0)
        );
        assert_eq!(samples(b"RIFF", [1, 4, 4, 8], &[192, 192, 128, 128]), [0.25]);
    }

    #[test]
    fn a_wrong_size_gives_what_is_there() {
        for size in [0, 9, u32::MAX] {
            assert_eq!(decode(&file(b"RIFF", [1, 1, 2, 16], size, &[0, 64, 0, 64, 0])).unwrap().samples, [0.5; 2]);
        }
    }

    #[test]
    fn no_damage_panics() {
        let whole = file(b"RIFF", [1, 2, 8, 24], 16, &[7; 16]);
        for at in 0..whole.len() {
            assert!(decode(&whole[..at]).is_err() || at >= whole.len() - 8);
            for byte in [0, 1, 127, 255] {
                let mut damaged = whole.clone();
                damaged[at] = byte;
                assert!(decode(&damaged).map_or(true, |sound| sound.frames() > 0));
            }
        }
    }
}
