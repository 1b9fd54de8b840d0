//! Files by the hashes of their contents, so that a client fetches only those that it has not cached.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use cuework_config::Bundle;
use cuework_systems::{Level, State};

use super::extras::without_extras;
use super::{Blob, FileHashes, Message, SceneFiles};

/// The endings of the files that are only drawn or heard. The others, such as scenes and scripts, hold a game's secrets.
const ART: [&str; 15] =
    ["bin", "flac", "glb", "gltf", "jpeg", "jpg", "mp3", "obj", "oga", "ogg", "otf", "png", "ttf", "wav", "webp"];

/// Some files. They are hashed when that is first needed, which a world never waits for.
#[derive(Default)]
pub struct Catalog {
    /// By path: the contents, and whether every player may have them.
    files: BTreeMap<String, (Arc<[u8]>, bool)>,
    /// What every player may have, and the files as they are.
    listings: [OnceLock<Listing>; 2],
}

#[derive(Default)]
struct Listing {
    hashes: FileHashes,
    /// By their hashes.
    contents: BTreeMap<String, Arc<[u8]>>,
}

fn ending(path: &str) -> String {
    path.rsplit('.').next().unwrap_or_default().to_ascii_lowercase()
}

/// The SHA-256 of some bytes, in hexadecimal. A cache is shared between servers, so no one must be able to forge one.
pub fn content_hash(bytes: &[u8]) -> String {
    ring::digest::digest(&ring::digest::SHA256, bytes).as_ref().iter().map(|byte| format!("{byte:02x}")).collect()
}

impl Catalog {
    /// The files that a scene was compiled from.
    pub fn of_scene(level: &Level) -> Self {
        let is_art = |path: &str| {
            path != level.bundle.entry && (ART.contains(&ending(path).as_str()) || level.sounds.contains_key(path))
        };
        let files = level.bundle.files.iter().map(|(path, bytes)| (path.clone(), (bytes.clone(), is_art(path))));
        Self { files: files.collect(), listings: <_>::default() }
    }

    /// The sounds that commands have named.
    pub(crate) fn of_sounds(sounds: &cuework_io::sound::SoundFiles) -> Self {
        let files = sounds.iter().map(|(path, bytes)| (path.to_string(), (bytes.clone(), true)));
        Self { files: files.collect(), listings: <_>::default() }
    }

    /// Whether it has just these sounds.
    pub(crate) fn is_of(&self, sounds: &cuework_io::sound::SoundFiles) -> bool {
        let is_listed =
            |(path, bytes): (&Arc<str>, _)| self.files.get(&**path).is_some_and(|own| Arc::ptr_eq(&own.0, bytes));
        self.files.len() == sounds.len() && sounds.iter().all(is_listed)
    }

    fn listing(&self, is_whole: bool) -> &Listing {
        self.listings[usize::from(is_whole)].get_or_init(|| {
            let mut listing = Listing::default();
            for (path, (bytes, _)) in self.files.iter().filter(|(_, (_, is_art))| is_whole || *is_art) {
                let has_nodes = !is_whole && ["glb", "gltf"].contains(&ending(path).as_str());
                let bytes = has_nodes.then(|| without_extras(bytes)).flatten().map_or_else(|| bytes.clone(), Arc::from);
                let hash = content_hash(&bytes);
                listing.hashes.insert(path.clone(), hash.clone());
                listing.contents.insert(hash, bytes);
            }
            listing
        })
    }

    /// Every file, or only the art.
    pub(crate) fn list(&self, is_whole: bool) -> FileHashes {
        self.listing(is_whole).hashes.clone()
    }

    /// The file with this hash, among all or only the art.
    pub fn find(&self, hash: &str, is_whole: bool) -> Option<Arc<[u8]>> {
        let whole = is_whole.then(|| self.listing(true).contents.get(hash)).flatten();
        whole.or_else(|| self.listing(false).contents.get(hash)).cloned()
    }
}

/// A snapshot that has not been encoded yet.
#[allow(missing_docs)]
pub struct Seed {
    pub level: Level,
    /// The scene's, unless the stream has been told of them.
    pub files: Option<Arc<Catalog>>,
    pub state: State,
    pub sounds: Arc<Catalog>,
}

impl From<Seed> for Message {
    fn from(Seed { level, files, state, sounds }: Seed) -> Self {
        let Bundle { entry, aliases, .. } = &level.bundle;
        Self::Snapshot {
            tick: state.tick(),
            scene: files.map(|own| SceneFiles {
                entry: entry.clone(),
                files: own.list(true),
                aliases: aliases.clone(),
            }),
            sounds: sounds.list(true),
            save: Blob(cuework_io::save::encode(&state, &level).into()),
        }
    }
}
