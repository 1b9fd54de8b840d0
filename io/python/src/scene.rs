//! Scenes.

use std::cell::Cell;
use std::io;
use std::path::PathBuf;

use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;

use crate::convert::{InvalidError, raise, to_text};

thread_local! {
    /// Whether this thread is in the host's asset reader, perhaps with a simulation locked.
    pub static IS_READING: Cell<bool> = const { Cell::new(false) };
}

/// A compiled scene, which any number of simulations can share.
#[pyclass(frozen, module = "cuework")]
pub struct Scene(pub cuework::Scene);

#[pymethods]
impl Scene {
    /// Reads a TOML or JSON scene file, and the files that it names.
    #[staticmethod]
    pub fn open(py: Python<'_>, path: PathBuf) -> PyResult<Self> {
        py.detach(|| cuework::Scene::open(path)).map(Self).map_err(raise)
    }

    /// Compiles TOML or JSON text that names no other file.
    #[staticmethod]
    fn from_text(py: Python<'_>, text: &str) -> PyResult<Self> {
        py.detach(|| cuework::Scene::from_text(text)).map(Self).map_err(raise)
    }

    /// Compiles a dict that has the shape of a scene file.
    #[staticmethod]
    fn from_data(data: &Bound<'_, PyAny>) -> PyResult<Self> {
        Self::from_text(data.py(), &to_text(data)?)
    }

    /// Reads the scene file `entry`, and the files that it names, by calling `reader` with each path.
    #[staticmethod]
    fn read(py: Python<'_>, entry: &str, reader: Py<PyAny>) -> PyResult<Self> {
        let read = move |path: &str| {
            let was_reading = IS_READING.replace(true);
            let bytes = Python::attach(|py| {
                let bytes =
                    reader.call1(py, (path,)).and_then(|bytes| Ok(bytes.extract::<PyBackedBytes>(py)?.to_vec()));
                bytes.map_err(|error| io::Error::other(error.to_string()))
            });
            IS_READING.set(was_reading);
            bytes
        };
        py.detach(|| cuework::Scene::read(entry, read)).map(Self).map_err(raise)
    }

    /// Reads and decodes a sound that `play_sound` will name, so that no step has to. It is kept until it is unloaded.
    fn preload_sound(&self, py: Python<'_>, path: &str) -> PyResult<()> {
        py.detach(|| self.0.preload_sound(path)).map_err(raise)
    }

    /// Lets go of a preloaded sound. A voice that plays it goes on.
    fn unload_sound(&self, path: &str) {
        self.0.unload_sound(path);
    }

    /// Its `name`, or its file's.
    #[getter]
    fn name(&self) -> &str {
        self.0.name()
    }

    /// Steps a second.
    #[getter]
    fn tick_rate(&self) -> u32 {
        self.0.tick_rate()
    }

    /// What `cuework check` would warn of.
    #[getter]
    fn warnings(&self) -> Vec<String> {
        self.0.warnings().iter().map(ToString::to_string).collect()
    }

    /// The id of a text, if there is one of that name.
    fn text_id(&self, name: &str) -> Option<u32> {
        self.0.text_id(name).map(|id| id.0)
    }

    /// The font file that a glyph's shape names, and the index of its face in that file.
    fn font(&self, font: u32) -> PyResult<(&[u8], u32)> {
        self.0.font(font).ok_or_else(|| InvalidError::new_err(format!("there is no font {font}; give a shape's")))
    }

    fn __repr__(&self) -> String {
        format!("<cuework.Scene {:?}>", self.0.name())
    }
}
