//! The framing of FLAC, MP3 and Ogg files. The decoder allocates what their lengths claim, and takes damage for the end.

const CUT: &str = "it is cut short or damaged";

/// What follows the ID3 tags that a file begins with, and their padding.
fn untagged(mut file: &[u8]) -> Option<&[u8]> {
    while let Some(header) = file.strip_prefix(b"ID3") {
        // The length has seven bits to a byte, and a flag tells of a footer.
        let length = header.get(3..7)?.iter().fold(0, |sum, byte| sum << 7 | usize::from(byte & 127));
        file = file.get(10 + length + if header[2] & 16 == 0 { 0 } else { 10 }..)?;
        file = &file[file.iter().take_while(|&&byte| byte == 0).count()..];
    }
    Some(file)
}

/// The frames of an MP3 file, without its tags and pictures. Nothing if it is not one.
pub(super) fn bare_mp3(file: &[u8]) -> Option<&[u8]> {
    const SYNC_AND_LAYER: u8 = 0b1110_0110;
    const LAYER_3: u8 = 0b1110_0010;
    untagged(file).filter(|frames| matches!(frames, [0xff, second, ..] if second & SYNC_AND_LAYER == LAYER_3))
}

/// A FLAC stream with only the block that describes it. Its tags and pictures are of no use here.
pub(super) fn bare_flac(file: &[u8]) -> Result<Vec<u8>, String> {
    const STREAM_INFO: std::ops::Range<usize> = 5..42;
    let strip = || {
        let file = untagged(file)?;
        let stream = &file[file.windows(4).position(|magic| magic == b"fLaC")?..];
        let mut rest = &stream[4..];
        loop {
            let &[kind, high, middle, low] = rest.first_chunk()?;
            rest = rest.get(4 + u32::from_be_bytes([0, high, middle, low]) as usize..)?;
            if kind >= 128 {
                return Some([b"fLaC\x80", stream.get(STREAM_INFO)?, rest].concat());
            }
        }
    };
    strip().ok_or_else(|| format!("it is not a whole FLAC or MP3 file: {CUT}"))
}

/// Whether every length in a Vorbis comment lies within it.
fn is_whole_comment(mut comment: &[u8]) -> Option<()> {
    let number = |rest: &mut &[u8]| Some(u32::from_le_bytes(rest.split_off(..4)?.try_into().ok()?) as usize);
    let skip_text = |rest: &mut &[u8]| number(rest).and_then(|length| rest.split_off(..length)).map(drop);
    skip_text(&mut comment)?;
    (0..number(&mut comment)?).try_for_each(|_| skip_text(&mut comment))
}

/// Refuses an Ogg file that would play only in part. If all its sound is on its last page, it gives the frames that this says it has.
pub(super) fn check_ogg(mut rest: &[u8]) -> Result<Option<u64>, String> {
    const HEADER_BYTES: usize = 27;
    let (mut packet, mut has_ended) = (Vec::new(), false);
    // Of the pages on which any sound ends: how many there are, and the frames up to the end of the last.
    let (mut pages, mut frames) = (0, 0);
    while rest.starts_with(b"OggS") {
        let header = rest.split_off(..HEADER_BYTES).ok_or(CUT)?;
        let (is_first, is_last) = (header[5] & 2 != 0, header[5] & 4 != 0);
        if is_first && has_ended {
            return Err("it holds several streams, one after another".to_owned());
        }
        has_ended |= is_last;
        let granule = header[6..14].iter().rev().fold(0, |sum, &byte| sum << 8 | u64::from(byte));
        if granule != 0 && granule != u64::MAX {
            (pages, frames) = (pages + 1, granule);
        }
        for &length in rest.split_off(..usize::from(header[26])).ok_or(CUT)? {
            packet.extend(rest.split_off(..usize::from(length)).ok_or(CUT)?);
            if length < u8::MAX {
                if packet.starts_with(b"OpusHead") {
                    return Err("it is Opus, which is not read".to_owned());
                }
                packet.strip_prefix(b"\x03vorbis").map_or(Some(()), is_whole_comment).ok_or(CUT)?;
                packet.clear();
            }
        }
    }
    // After the end there may be a tag.
    if has_ended || rest.is_empty() { Ok((has_ended && pages == 1).then_some(frames)) } else { Err(CUT.to_owned()) }
}
