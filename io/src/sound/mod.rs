//! Sound files in, and the mix out.

#[cfg(feature = "sounds")]
mod container;
#[cfg(feature = "sounds")]
mod decode;
mod late;
mod library;
#[cfg(feature = "sounds")]
mod master;
mod mixer;
mod resample;
#[cfg(feature = "sounds")]
mod reverb;
#[cfg(feature = "speaker")]
mod speaker;
#[cfg(feature = "sounds")]
mod track;
mod voice;
#[cfg(feature = "sounds")]
mod wav;

#[cfg(feature = "sounds")]
pub(crate) use decode::decode;
pub use library::{Fetched, Library, SoundFiles, open};
pub use mixer::{MIX_RATE, MixHandle, Mixer};
#[cfg(feature = "speaker")]
pub use speaker::Speaker;
#[cfg(feature = "sounds")]
pub use track::Track;

#[cfg(not(feature = "sounds"))]
pub(crate) fn decode(_: std::sync::Arc<[u8]>) -> Result<cuework_config::asset::Sound, String> {
    Err(crate::assets::lacking("sounds"))
}
