//! A compiled scene.

use std::io;
use std::path::Path;
use std::sync::Arc;

use cuework_config::join_path;
use cuework_io::sound::Library;
use cuework_io::{Folder, SoundSource};

use crate::{AssetReader, Error, Fault, Name, TextId};

/// A scene that has been read, checked and compiled. Clones share it, and so do the simulations that run it.
#[derive(Clone)]
pub struct Scene(pub(crate) cuework_systems::Level, pub(crate) Arc<Library>);

impl Scene {
    /// Reads a TOML or JSON scene file, and the files that it names.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        let (folder, entry) = Folder::of(path.as_ref());
        Self::read(&entry, folder)
    }

    /// Compiles TOML or JSON text that names no other file.
    pub fn from_text(text: &str) -> Result<Self, Error> {
        const ENTRY: &str = "scene.toml";
        let no_file = |_: &str| Err(io::Error::other("a scene from text has no other files; use `Scene::read`"));
        let files = |path: &str| if path == ENTRY { Ok(text.as_bytes().to_vec()) } else { no_file(path) };
        // The reader that is kept must not hold a second copy of the text.
        Ok(Self(cuework_io::compile(ENTRY, &files)?, Arc::new(Library::new(no_file))))
    }

    /// Compiles a scene that a program has built, from anything that serialises to the shape of a scene file.
    ///
    /// ```
    /// let crates = serde_json::json!({ "objects": { "left": {}, "right": { "position": [2, 0, 0] } } });
    /// let mut simulation = cuework::Simulation::new(&cuework::Scene::from_data(&crates)?, 1);
    /// assert_eq!(simulation.poses(1.0).len(), 2);
    /// # Ok::<(), cuework::Error>(())
    /// ```
    pub fn from_data(data: &impl serde::Serialize) -> Result<Self, Error> {
        let text = serde_json::to_string_pretty(data);
        Self::from_text(&text.map_err(|error| Error::Invalid(format!("the scene cannot be serialised: {error}")))?)
    }

    /// Reads the scene file `entry`, and the files that it names, from the host's own store.
    ///
    /// The scene keeps the reader, for the sounds that commands name.
    ///
    /// ```
    /// let scene = cuework::Scene::read("hall.toml", |path: &str| match path {
    ///     "hall.toml" => Ok(b"include = ['props.toml']".to_vec()),
    ///     "props.toml" => Ok(b"[objects.crate]".to_vec()),
    ///     _ => Err(std::io::ErrorKind::NotFound.into()),
    /// })?;
    /// assert_eq!(scene.name(), "hall");
    /// # Ok::<(), cuework::Error>(())
    /// ```
    pub fn read(entry: &str, assets: impl AssetReader + Send + Sync + 'static) -> Result<Self, Error> {
        Ok(Self(cuework_io::compile(entry, &assets)?, Arc::new(Library::new(assets))))
    }

    /// Reads it again from the same store, or with `entry` another scene file there.
    pub(crate) fn read_again(&self, entry: Option<&str>) -> Result<Self, Error> {
        let entry = entry.map_or_else(|| self.0.bundle.entry.clone(), |entry| join_path("", entry));
        Ok(Self(cuework_io::compile(&entry, self.1.reader())?, Arc::new(self.1.renewed())))
    }

    /// Reads the sounds that commands name.
    pub(crate) fn sound_source(&self) -> SoundSource {
        let library = self.1.clone();
        SoundSource::Read(Box::new(move |path| library.fetch(path)))
    }

    /// Reads and decodes a sound that `play_sound` will name, so that no step has to. Any thread may call it.
    ///
    /// The sound is kept for all simulations of the scene, until [`Scene::unload_sound`].
    pub fn preload_sound(&self, path: &str) -> Result<(), Error> {
        let path = join_path("", path);
        if self.0.sounds.contains_key(&*path) { Ok(()) } else { self.1.preload(&path).map_err(Error::Invalid) }
    }

    /// Lets go of a preloaded sound. A voice that plays it goes on.
    pub fn unload_sound(&self, path: &str) {
        self.1.unload(&join_path("", path));
    }

    /// The scene's `name`, or its file's.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// The paths of the files that it was read from, relative to the folder of the scene file.
    pub fn files(&self) -> impl Iterator<Item = &str> {
        self.0.bundle.files.keys().map(String::as_str)
    }

    /// The tags of its `locales`, the default first.
    pub fn locales(&self) -> impl ExactSizeIterator<Item = &str> {
        self.0.locales.tags().map(Name::as_str)
    }

    /// Steps a second.
    pub fn tick_rate(&self) -> u32 {
        self.0.rate.0
    }

    /// The scene's texts, in the order declared.
    pub fn texts(&self) -> impl ExactSizeIterator<Item = (TextId, &Name)> {
        self.0.texts.defs.keys().enumerate().map(|(index, name)| (TextId(index as u32), name))
    }

    /// The id of a text, if there is one of that name.
    pub fn text_id(&self, name: &str) -> Option<TextId> {
        self.0.texts.defs.get_index_of(&Name::new(name)).map(|index| TextId(index as u32))
    }

    /// The font file that a [`GlyphShape`](crate::GlyphShape) names, and the index of its face in that file.
    pub fn font(&self, font: u32) -> Option<(&[u8], u32)> {
        self.0.texts.font(font)
    }

    /// Wiring that loads but looks mistaken: the first hundred warnings.
    pub fn warnings(&self) -> &[Fault] {
        &self.0.first().warnings.listed
    }
}

impl std::fmt::Debug for Scene {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Scene").field("name", &self.name()).finish_non_exhaustive()
    }
}
