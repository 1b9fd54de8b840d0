//! Scenes, and the host's own store of files.

use std::ffi::{CString, c_char, c_void};
use std::io;
use std::sync::{Mutex, PoisonError};

use cuework::{AssetReader, Scene};

use crate::boundary::{CueworkStatus, Outcome, Refusal, c_string, guard, list, null, out, text};
use crate::registry::{IS_READING, Registry};

/// A compiled scene, which any number of simulations can share. An id of 0 is never valid.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct CueworkScene {
    /// It is never given twice.
    pub id: u64,
}

/// The host's own store of files. Its calls take turns, but may come from any thread that calls Cuework.
#[repr(C)]
pub struct CueworkReader {
    /// Handed to the two functions. It may be null.
    pub user: *mut c_void,
    /// Points `data` at the bytes of a file and returns true, or returns false if there is none. They are copied before
    /// its next call. `path` is relative to the scene's folder and parted by "/". It must not call Cuework.
    pub read: Option<
        unsafe extern "C" fn(user: *mut c_void, path: *const c_char, data: *mut *const u8, size: *mut usize) -> bool,
    >,
    /// Called once, when nothing will be read any more, whether or not the scene compiled. It may be null.
    pub release: Option<unsafe extern "C" fn(user: *mut c_void)>,
}

// The header tells the host that any thread may call its reader.
unsafe impl Send for CueworkReader {}

impl Drop for CueworkReader {
    fn drop(&mut self) {
        if let Some(release) = self.release {
            unsafe { release(self.user) };
        }
    }
}

struct Store(Mutex<CueworkReader>);

impl AssetReader for Store {
    fn read(&self, path: &str) -> io::Result<Vec<u8>> {
        let reader = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let (path, mut data, mut size) = (c_string(path), std::ptr::null(), 0);
        IS_READING.set(true);
        let is_found =
            reader.read.is_some_and(|read| unsafe { read(reader.user, path.as_ptr(), &mut data, &mut size) });
        IS_READING.set(false);
        match (is_found, size) {
            (false, _) => Err(io::Error::new(io::ErrorKind::NotFound, "the host's reader has no such file")),
            (true, 0) => Ok(Vec::new()),
            _ if data.is_null() => Err(io::Error::other("the host's reader gave a null pointer")),
            _ => Ok(unsafe { std::slice::from_raw_parts(data, size) }.to_vec()),
        }
    }
}

pub(crate) struct Loaded {
    pub scene: Scene,
    warnings: CString,
}

pub(crate) static SCENES: Registry<Loaded> = Registry::new("scene");

pub(crate) fn register(scene: Scene) -> CueworkScene {
    let warnings: Vec<String> = scene.warnings().iter().map(ToString::to_string).collect();
    CueworkScene { id: SCENES.add(Loaded { warnings: c_string(&warnings.join("\n")), scene }) }
}

unsafe fn make(scene: *mut CueworkScene, compile: impl FnOnce() -> Outcome<Scene>) -> CueworkStatus {
    guard(|| {
        unsafe { out(scene, "scene") }?.write(register(compile()?));
        Ok(())
    })
}

/// Reads a TOML or JSON scene file, and the files that it names.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuework_scene_open(path: *const c_char, scene: *mut CueworkScene) -> CueworkStatus {
    unsafe { make(scene, || Ok(Scene::open(text(path, "path")?)?)) }
}

/// Compiles TOML or JSON text that names no other file.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuework_scene_from_text(source: *const c_char, scene: *mut CueworkScene) -> CueworkStatus {
    unsafe { make(scene, || Ok(Scene::from_text(text(source, "source")?)?)) }
}

/// Reads the scene file `entry`, and the files that it names, through `reader`. That is kept for sounds and reloads.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuework_scene_read(
    entry: *const c_char,
    reader: CueworkReader,
    scene: *mut CueworkScene,
) -> CueworkStatus {
    unsafe {
        make(scene, || {
            reader.read.ok_or_else(|| null("reader.read"))?;
            Ok(Scene::read(text(entry, "entry")?, Store(Mutex::new(reader)))?)
        })
    }
}

/// Lets go of a scene. Simulations of it go on.
#[unsafe(no_mangle)]
pub extern "C" fn cuework_scene_destroy(scene: CueworkScene) -> CueworkStatus {
    guard(|| SCENES.remove(scene.id).map(drop))
}

/// Reads and decodes a sound that "play_sound" will name, so that no step has to. It is kept until it is unloaded.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuework_scene_preload_sound(scene: CueworkScene, path: *const c_char) -> CueworkStatus {
    guard(|| Ok(SCENES.get(scene.id)?.scene.preload_sound(unsafe { text(path, "path") }?)?))
}

/// Lets go of a preloaded sound. A voice that plays it goes on.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuework_scene_unload_sound(scene: CueworkScene, path: *const c_char) -> CueworkStatus {
    guard(|| {
        SCENES.get(scene.id)?.scene.unload_sound(unsafe { text(path, "path") }?);
        Ok(())
    })
}

/// What `cuework check` would warn of, or "". It lasts as long as `scene`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuework_scene_warnings(scene: CueworkScene, warnings: *mut *const c_char) -> CueworkStatus {
    guard(|| {
        unsafe { out(warnings, "warnings") }?.write(SCENES.get(scene.id)?.warnings.as_ptr());
        Ok(())
    })
}

/// The font file that a CueworkGlyphShape names, and the index of its face in that file. It lasts as long as `scene`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuework_scene_font(
    scene: CueworkScene,
    font: u32,
    bytes: *mut *const u8,
    count: *mut usize,
    face: *mut u32,
) -> CueworkStatus {
    guard(|| {
        let (give, face) = unsafe { (list((bytes, "bytes"), count)?, out(face, "face")?) };
        let loaded = SCENES.get(scene.id)?;
        let unknown = || Refusal(CueworkStatus::CueworkStaleId, format!("there is no font {font}; give a shape's"));
        let (file, index) = loaded.scene.font(font).ok_or_else(unknown)?;
        give(file.as_ptr(), file.len());
        face.write(index);
        Ok(())
    })
}
