//! The framing of FLAC and Ogg files. The decoder allocates what their lengths claim, and takes damage for the end.

const CUT: &str = "it is cut short or damaged";

/// A FLAC stream with only the block that describes it. Its tags and pictures are of no use here.
pub(super) fn bare_flac(file: &[u8]) -> Result<Vec<u8>, String> {
    const STREAM_INFO: std::ops::Range<usize> = 5..42;
    let strip = || {
        // Some tools put an ID3 tag first, whose length has seven bits to a byte.
        let tag = file.strip_prefix(b"ID3").and_then(|tag| tag.get(3..7));
        let tag = tag.map_or(0, |bytes| 10 + bytes.iter().fold(0, |sum, byte| sum << 7 | usize::from(byte & 127)));
        let stream = &file[tag + file.get(tag..)?.windows(4).position(|magic| magic == b"fLaC")?..];
        let mut rest = &stream[4..];
        loop {
            let &[kind, high, middle, low] = rest.first_chunk()?;
            rest = rest.get(4 + u32::from_be_bytes([0, high, middle, low]) as usize..)?;
            if kind >= 128 {
                return Some([b"fLaC\x80", stream.get(STREAM_INFO)?, rest].concat());
            }
        }
    };
    strip().ok_or_else(|| format!("it is not a whole FLAC file: {CUT}"))
}

/// Whether every length in a Vorbis comment lies within it.
fn is_whole_comment(mut comment: &[u8]) -> Option<()> {
    let number = |rest: &mut &[u8]| Some(u32::from_le_bytes(rest.split_off(..4)?.try_into().ok()?) as usize);
    let skip_text = |rest: &mut &[u8]| number(rest).and_then(|length| rest.split_off(..length)).map(drop);
    skip_text(&mut comment)?;
    (0..number(&mut comment)?).try_for_each(|_| skip_text(&mut comment))
}

/// Refuses an Ogg file that would play only in part.
pub(super) fn check_ogg(mut rest: &[u8]) -> Result<(), String> {
    const HEADER_BYTES: usize = 27;
    let (mut packet, mut has_ended) = (Vec::new(), false);
    while rest.starts_with(b"OggS") {
        let header = rest.split_off(..HEADER_BYTES).ok_or(CUT)?;
        let (is_first, is_last) = (header[5] & 2 != 0, header[5] & 4 != 0);
        if is_first && has_ended {
            return Err("it holds several streams, one after another".to_owned());
        }
        has_ended |= is_last;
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
    if has_ended || rest.is_empty() { Ok(()) } else { Err(CUT.to_owned()) }
}
