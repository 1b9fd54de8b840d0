//! Saves, in two parts: an exact one for the same scene and simulation version, and a portable one for any other.
//!
//! `docs/formats.md` gives the layout.

use std::path::Path;

use cuework_systems::protocol::Event;
use cuework_systems::{Engine, Level, Loss, Portable, SIMULATION_VERSION, State, StateError, UnreadableSystem};
use xxhash_rust::xxh3::xxh3_64;

use crate::error::{Flaw, damaged, lacks_systems, too_new};

pub(crate) const MAGIC: &[u8; 8] = b"CUEWSAVE";
const FORMAT_VERSION: u32 = 1;
/// LZ4 cannot expand more than this, so a greater stated length is a lie.
const MAX_EXPANSION: usize = 255;

fn compress(bytes: &[u8]) -> Vec<u8> {
    [&(bytes.len() as u64).to_le_bytes()[..], &lz4_flex::block::compress(bytes)].concat()
}

fn decompress(mut part: &[u8]) -> Result<Vec<u8>, String> {
    let length = u64::from_le_bytes(take(&mut part).ok_or("a part has no length")?);
    let length = usize::try_from(length).ok().filter(|&length| length <= part.len().saturating_mul(MAX_EXPANSION));
    lz4_flex::block::decompress(part, length.ok_or("a part states a length that it cannot have")?)
        .map_err(|error| error.to_string())
}

fn take<const N: usize>(bytes: &mut &[u8]) -> Option<[u8; N]> {
    bytes.split_off(..N)?.try_into().ok()
}

/// The exact part alone, which is what a log's checkpoint holds.
pub fn encode_exact(state: &State) -> Vec<u8> {
    compress(&state.encode())
}

/// The inverse of [`encode_exact`].
pub fn decode_exact(part: &[u8]) -> Result<State, String> {
    State::decode(&decompress(part)?).map_err(|error| error.to_string())
}

/// Whether the file at `path` begins as a save does.
pub fn is_at(path: &Path) -> bool {
    crate::Folder::begins_with(path, MAGIC)
}

/// A whole save of `state`, which must be of `scene`.
pub fn encode(state: &State, scene: &Level) -> Vec<u8> {
    let exact = encode_exact(state);
    let portable = Portable::new(state, scene).encode();
    let mut bytes = [
        &MAGIC[..],
        &FORMAT_VERSION.to_le_bytes(),
        &SIMULATION_VERSION.to_le_bytes(),
        &scene.fingerprint.to_le_bytes(),
        &(exact.len() as u64).to_le_bytes(),
        &exact,
        &compress(&portable),
    ]
    .concat();
    bytes.extend(xxh3_64(&bytes).to_le_bytes());
    bytes
}

/// The state that a save gives in `scene`, and what that scene has no place for.
pub fn decode(bytes: &[u8], scene: &Level) -> Result<(State, Loss), Flaw> {
    let cut_short = || damaged("save", "it is cut short");
    let Some(mut rest) = bytes.strip_prefix(MAGIC) else {
        return Err((
            "this is not a Cuework save".to_owned(),
            "give a file that `--save` wrote; a log is for `cuework replay`",
        ));
    };
    let format = u32::from_le_bytes(take(&mut rest).ok_or_else(cut_short)?);
    if format > FORMAT_VERSION {
        return Err(too_new("save", format, FORMAT_VERSION));
    }
    let (mut rest, checksum) = rest.split_last_chunk::<8>().ok_or_else(cut_short)?;
    if xxh3_64(&bytes[..bytes.len() - 8]) != u64::from_le_bytes(*checksum) {
        return Err(damaged("save", "its checksum does not match, so it was changed or cut short"));
    }
    let simulation = u32::from_le_bytes(take(&mut rest).ok_or_else(cut_short)?);
    let fingerprint = u64::from_le_bytes(take(&mut rest).ok_or_else(cut_short)?);
    let exact_length = u64::from_le_bytes(take(&mut rest).ok_or_else(cut_short)?);
    let (exact, portable) =
        usize::try_from(exact_length).ok().and_then(|length| rest.split_at_checked(length)).ok_or_else(cut_short)?;
    let unpack = |part| decompress(part).map_err(|how| damaged("save", how));
    if (simulation, fingerprint) == (SIMULATION_VERSION, scene.fingerprint) {
        match State::decode(&unpack(exact)?) {
            Ok(state) => return Ok((state, Loss::default())),
            Err(StateError::Damaged(how)) => return Err(damaged("save", how)),
            Err(StateError::OtherSystem(_)) => {}
        }
    }
    match Portable::decode(&unpack(portable)?) {
        Ok(portable) => Ok(portable.open(scene)),
        Err(error) if error.is::<UnreadableSystem>() => Err((
            error.to_string(),
            "keep its `Saved` able to read older saves, as by `#[serde(default)]` on new fields",
        )),
        Err(how) => Err(damaged("save", how)),
    }
}

/// Sets `engine` to a save, and gives a `state_dropped` event for each thing that its scene has no place for.
///
/// Unless `may_lose_most`, it refuses a save that most would be dropped of.
pub(crate) fn load(bytes: &[u8], engine: &mut Engine, may_lose_most: bool) -> Result<Vec<Event>, Flaw> {
    let (state, mut loss) = decode(bytes, engine.scene())?;
    if let Some(flaw) = lacks_systems("save", state.unknown_systems()).filter(|_| !may_lose_most) {
        return Err(flaw);
    }
    if loss.is_most() && !may_lose_most {
        let help =
            "load it in its own scene, or insist with --allow-state-loss, which in a program is `allow_state_loss`";
        return Err((format!("the save is of another scene, and loading it here would drop {loss}"), help));
    }
    engine.load(state).map_err(|how| damaged("save", how))?;
    let mut events = Vec::new();
    engine.report_loss(&mut loss, &mut events);
    Ok(events)
}

/// The fingerprint of the scene that a save is of.
pub(crate) fn fingerprint(save: &[u8]) -> Option<u64> {
    take(&mut save.get(16..)?).map(u64::from_le_bytes)
}
