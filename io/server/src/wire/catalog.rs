//! Files by the hashes of their contents, so that a client fetches only those that it has not cached.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use cuework_systems::Level;

/// The endings of the files that are only drawn or heard. The others, such as scenes and scripts, hold a game's secrets.
const ART: [&str; 15] =
    ["bin", "flac", "glb", "gltf", "jpeg", "jpg", "mp3", "obj", "oga", "ogg", "otf", "png", "ttf", "wav", "webp"];

/// The SHA-256 of each file, in hexadecimal, by its path.
pub type FileHashes = BTreeMap<String, String>;

/// Some files. They are hashed when that is first needed, which a world never waits for.
#[derive(Default)]
pub struct Catalog {
    /// By path: the contents, and whether every player may have them.
    files: BTreeMap<String, (Arc<[u8]>, bool)>,
    /// The hash of each path, and a path of each hash.
    hashes: OnceLock<[BTreeMap<String, String>; 2]>,
}

/// The SHA-256 of some bytes, in hexadecimal. A cache is shared between servers, so no one must be able to forge one.
pub fn content_hash(bytes: &[u8]) -> String {
    ring::digest::digest(&ring::digest::SHA256, bytes).as_ref().iter().map(|byte| format!("{byte:02x}")).collect()
}

impl Catalog {
    /// The files that a scene was compiled from.
    pub fn of_scene(level: &Level) -> Self {
        let is_art = |path: &str| {
            let ending = path.rsplit('.').next().unwrap_or_default().to_ascii_lowercase();
            path != level.bundle.entry && (ART.contains(&ending.as_str()) || level.sounds.contains_key(path))
        };
        let files = level.bundle.files.iter().map(|(path, bytes)| (path.clone(), (bytes.clone(), is_art(path))));
        Self { files: files.collect(), hashes: OnceLock::new() }
    }

    /// The sounds that commands have named.
    pub(crate) fn of_sounds(sounds: &cuework_io::sound::SoundFiles) -> Self {
        let files = sounds.iter().map(|(path, bytes)| (path.to_string(), (bytes.clone(), true)));
        Self { files: files.collect(), hashes: OnceLock::new() }
    }

    /// Whether it has just these sounds.
    pub(crate) fn is_of(&self, sounds: &cuework_io::sound::SoundFiles) -> bool {
        let is_listed =
            |(path, bytes): (&Arc<str>, _)| self.files.get(&**path).is_some_and(|own| Arc::ptr_eq(&own.0, bytes));
        self.files.len() == sounds.len() && sounds.iter().all(is_listed)
    }

    fn hashes(&self) -> &[BTreeMap<String, String>; 2] {
        self.hashes.get_or_init(|| {
            let by_path: FileHashes =
                self.files.iter().map(|(path, file)| (path.clone(), content_hash(&file.0))).collect();
            // Of two files with the same contents, the art comes last and counts.
            let mut pairs: Vec<_> = by_path.iter().map(|(path, hash)| (hash.clone(), path.clone())).collect();
            pairs.sort_by_key(|(_, path)| self.files[path].1);
            [by_path, pairs.into_iter().collect()]
        })
    }

    /// Every file, or only the art.
    pub(crate) fn list(&self, is_whole: bool) -> FileHashes {
        let listed = self.hashes()[0].iter().filter(|(path, _)| is_whole || self.files[*path].1);
        listed.map(|(path, hash)| (path.clone(), hash.clone())).collect()
    }

    /// The file with this hash, among all or only the art.
    pub fn find(&self, hash: &str, is_whole: bool) -> Option<Arc<[u8]>> {
        let (bytes, is_art) = &self.files[self.hashes()[1].get(hash)?];
        (is_whole || *is_art).then(|| bytes.clone())
    }
}
