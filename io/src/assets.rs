//! Where a scene's files are read from: a folder, a log, or the host.

use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use cuework_config::asset::{Model, Sound};
use cuework_config::limits::MAX_SOURCE_BYTES;
use cuework_config::{Assets, Bundle, Faults, ReadBeside};
use cuework_systems::Level;
use cuework_systems::system::SystemVocabulary;

/// Supplies the files of a scene. A closure from a path to bytes is one.
///
/// Paths are relative to the folder of the scene file, and parted by `/`.
pub trait AssetReader {
    /// The contents of a file.
    fn read(&self, path: &str) -> io::Result<Vec<u8>>;

    /// The one spelling of a file that several paths lead to.
    fn identify(&self, path: &str) -> String {
        path.to_owned()
    }

    /// The path as an error message should show it.
    fn display(&self, path: &str) -> String {
        path.to_owned()
    }
}

impl<F: Fn(&str) -> io::Result<Vec<u8>>> AssetReader for F {
    fn read(&self, path: &str) -> io::Result<Vec<u8>> {
        self(path)
    }
}

/// The files in and around a folder on disk.
pub struct Folder(pub PathBuf);

impl Folder {
    /// The folder of a file, and the file's name.
    pub fn of(file: &Path) -> (Self, String) {
        match file.parent().zip(file.file_name()) {
            Some((folder, name)) => (Self(folder.to_owned()), name.to_string_lossy().into_owned()),
            None => (Self(PathBuf::new()), file.to_string_lossy().into_owned()),
        }
    }

    /// A pipe is left unread.
    pub(crate) fn begins_with(path: &Path, magic: &[u8]) -> bool {
        let mut start = vec![0; magic.len()];
        path.is_file()
            && std::fs::File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok()
            && start == magic
    }

    /// Reads a whole file, but not a device that never ends.
    pub fn read_file(path: &Path) -> io::Result<Vec<u8>> {
        let (file, mut bytes, most) = (std::fs::File::open(path)?, Vec::new(), MAX_SOURCE_BYTES as u64);
        let length = file.metadata()?.len();
        if length <= most {
            bytes.try_reserve_exact(length as usize + 1)?;
            file.take(most + 1).read_to_end(&mut bytes)?;
        }
        if length.max(bytes.len() as u64) > most {
            Err(io::Error::other(format!("it is over {MAX_SOURCE_BYTES} bytes")))
        } else {
            Ok(bytes)
        }
    }
}

impl AssetReader for Folder {
    fn read(&self, path: &str) -> io::Result<Vec<u8>> {
        Self::read_file(&self.0.join(path))
    }

    /// A path that leaves the folder and comes back in is the same as one that never left.
    fn identify(&self, path: &str) -> String {
        let inside = || {
            let (root, file) = (self.0.join(".").canonicalize().ok()?, self.0.join(path).canonicalize().ok()?);
            Some(file.strip_prefix(root).ok()?.to_str()?.replace('\\', "/"))
        };
        (path.starts_with("../") || Path::new(path).is_absolute())
            .then(inside)
            .flatten()
            .unwrap_or_else(|| path.to_owned())
    }

    fn display(&self, path: &str) -> String {
        self.0.join(path).display().to_string()
    }
}

/// The files that a log carries.
struct Carried<'a>(&'a Bundle);

impl AssetReader for Carried<'_> {
    fn read(&self, path: &str) -> io::Result<Vec<u8>> {
        self.0.files.get(path).map(|bytes| bytes.to_vec()).ok_or_else(|| io::Error::other("the log does not hold it"))
    }

    fn identify(&self, path: &str) -> String {
        self.0.aliases.get(path).map_or(path, String::as_str).to_owned()
    }
}

/// Why a build without `feature` cannot decode a file.
#[cfg(not(all(feature = "images", feature = "models", feature = "sounds")))]
pub(crate) fn lacking(feature: &str) -> String {
    format!("this build of Cuework reads no {feature}, and needs the Cargo feature `{feature}` to")
}

/// A reader, with the decoders that the compiler asks for.
struct Decoders<'a>(&'a dyn AssetReader);

impl Assets for Decoders<'_> {
    fn read(&self, path: &str) -> io::Result<Arc<[u8]>> {
        self.0.read(path).map(Arc::from)
    }

    fn identify(&self, path: &str) -> String {
        self.0.identify(path)
    }

    fn display(&self, path: &str) -> String {
        self.0.display(path)
    }

    #[cfg(not(feature = "models"))]
    fn decode_model(&self, _: &str, _: &[u8], _: &mut ReadBeside<'_>) -> Result<Model, String> {
        Err(lacking("models"))
    }

    #[cfg(feature = "models")]
    fn decode_model(&self, path: &str, bytes: &[u8], read: &mut ReadBeside<'_>) -> Result<Model, String> {
        match path.rsplit('.').next().unwrap_or_default().to_ascii_lowercase().as_str() {
            "obj" => crate::obj::decode(bytes),
            "gltf" | "glb" => crate::gltf::decode(bytes, read),
            _ => Err("only `.glb`, `.gltf` and `.obj` files are read".to_owned()),
        }
    }

    fn decode_sound(&self, bytes: Arc<[u8]>) -> Result<Sound, String> {
        crate::sound::decode(bytes)
    }

    #[cfg(not(feature = "images"))]
    fn check_image(&self, _: &[u8]) -> Result<(), String> {
        Err(lacking("images"))
    }

    #[cfg(feature = "images")]
    fn check_image(&self, bytes: &[u8]) -> Result<(), String> {
        crate::picture::check(bytes)
    }
}

/// Compiles the scene file `entry`, reading it and all that it names from `reader`.
pub fn compile(entry: &str, reader: &dyn AssetReader) -> Result<Level, Faults> {
    Level::new(cuework_config::compile(entry, &Decoders(reader), &SystemVocabulary::default())?)
}

/// Compiles the files that a log or a server has carried.
pub fn compile_bundle(bundle: &Bundle) -> Result<Level, Faults> {
    compile(&bundle.entry, &Carried(bundle))
}
