//! Packed data that NumPy reads without a copy. Each owns its memory, so it stays whole for as long as anything looks at it.

#![allow(unsafe_code, reason = "the buffer protocol is a C boundary")]

use std::ffi::{CStr, c_int};
use std::sync::Arc;

use crossbeam::queue::ArrayQueue;
use pyo3::exceptions::{PyBufferError, PyIndexError};
use pyo3::ffi;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::PyMemoryView;

const POSE: &CStr = c"T{I:id:I:flags:(3)f:position:(4)f:rotation:(3)f:scale:}";
pub const FLOAT: &CStr = c"f";
pub const SHAPE: &CStr = c"T{I:glyph:I:font:I:index:I:flags:(2)f:offset:}";
pub const GLYPH: &CStr = c"T{f:opacity:f:letter_spacing:f:rotation:(2)f:translation:(2)f:scale:(2)f:shear:(2)f:pivot:\
    (2)f:shadow_offset:(4)f:color:(4)f:shadow_color:(4)B:display_color:I:flags:(2)f:position:f:advance:f:size:I:line:\
    (2)I:bytes:}";

/// How bytes are to be read: the items along each axis, in C's order.
struct Layout {
    format: &'static CStr,
    shape: Vec<isize>,
    /// The last is the size of an item.
    strides: Vec<isize>,
}

impl Layout {
    /// `count` rows of `size` bytes, each of which has the axes `inner`.
    fn new(format: &'static CStr, count: usize, size: usize, inner: &[isize]) -> Self {
        let strides = (0..=inner.len()).map(|axis| size as isize / inner[..axis].iter().product::<isize>());
        Self { format, shape: [&[count as isize], inner].concat(), strides: strides.collect() }
    }

    /// Fills `view` in, read-only. `owner` must own both this and `bytes`, and never change them.
    unsafe fn describe(
        &self,
        owner: &Bound<'_, PyAny>,
        bytes: &[u8],
        view: *mut ffi::Py_buffer,
        flags: c_int,
    ) -> PyResult<()> {
        let asks = |flag| flags & flag == flag;
        if asks(ffi::PyBUF_F_CONTIGUOUS) && self.shape.len() > 1 {
            return Err(PyBufferError::new_err("the data is in C's order"));
        }
        let (data, length) = (bytes.as_ptr().cast_mut().cast(), bytes.len() as isize);
        if unsafe { ffi::PyBuffer_FillInfo(view, owner.as_ptr(), data, length, 1, flags) } != 0 {
            return Err(PyErr::fetch(owner.py()));
        }
        // Whoever asks for less gets plain bytes.
        if asks(ffi::PyBUF_FORMAT | ffi::PyBUF_ND) {
            let view = unsafe { &mut *view };
            (view.format, view.itemsize) = (self.format.as_ptr().cast_mut(), self.strides[self.strides.len() - 1]);
            (view.ndim, view.shape) = (self.shape.len() as c_int, self.shape.as_ptr().cast_mut());
            view.strides =
                if asks(ffi::PyBUF_STRIDES) { self.strides.as_ptr().cast_mut() } else { std::ptr::null_mut() };
        }
        Ok(())
    }
}

/// What a `memoryview` looks at.
#[pyclass(frozen, module = "cuework")]
pub struct Array {
    /// Every record is of whole, aligned words.
    words: Vec<u32>,
    layout: Layout,
}

impl Array {
    pub fn new<T: bytemuck::Pod>(rows: &[T], format: &'static CStr, inner: &[isize]) -> Self {
        Self {
            words: bytemuck::cast_slice(rows).to_vec(),
            layout: Layout::new(format, rows.len(), size_of::<T>(), inner),
        }
    }

    pub fn view(self, py: Python<'_>) -> PyResult<Bound<'_, PyMemoryView>> {
        PyMemoryView::from(Bound::new(py, self)?.as_any())
    }
}

#[pymethods]
impl Array {
    unsafe fn __getbuffer__(own: Bound<'_, Self>, view: *mut ffi::Py_buffer, flags: c_int) -> PyResult<()> {
        unsafe { own.get().layout.describe(own.as_any(), bytemuck::cast_slice(&own.get().words), view, flags) }
    }
}

/// Memory that Python has finished with. Asking the system for it again would cost more than filling it.
pub type Spares = Arc<ArrayQueue<Vec<cuework::Pose>>>;

/// A sequence of `Pose`, and a buffer of records with the same fields.
#[pyclass(frozen, sequence, module = "cuework")]
pub struct Poses {
    poses: Vec<cuework::Pose>,
    layout: Layout,
    spares: Spares,
}

impl Poses {
    pub fn new(poses: Vec<cuework::Pose>, spares: Spares) -> Self {
        Self { layout: Layout::new(POSE, poses.len(), size_of::<cuework::Pose>(), &[]), poses, spares }
    }
}

impl Drop for Poses {
    fn drop(&mut self) {
        drop(self.spares.push(std::mem::take(&mut self.poses)));
    }
}

#[pymethods]
impl Poses {
    fn __len__(&self) -> usize {
        self.poses.len()
    }

    fn __getitem__(&self, index: isize) -> PyResult<Pose> {
        let index = if index < 0 { self.poses.len().wrapping_add_signed(index) } else { index as usize };
        let cuework::Pose { id, flags, position, rotation, scale } =
            *self.poses.get(index).ok_or_else(|| PyIndexError::new_err("there is no such pose"))?;
        Ok(Pose { id: id.0, flags, position: position.into(), rotation: rotation.into(), scale: scale.into() })
    }

    fn __iter__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, pyo3::types::PyIterator>> {
        (0..self.poses.len() as isize)
            .map(|index| self.__getitem__(index))
            .collect::<PyResult<Vec<_>>>()?
            .into_pyobject(py)?
            .try_iter()
    }

    /// What `numpy.asarray` gives, without parsing the format again.
    fn numpy<'py>(own: &Bound<'py, Self>) -> PyResult<Bound<'py, PyAny>> {
        static KNOWN: PyOnceLock<(Py<PyAny>, Py<PyAny>)> = PyOnceLock::new();
        let (from_buffer, dtype) = KNOWN.get_or_try_init(own.py(), || {
            let numpy = own.py().import("numpy")?;
            PyResult::Ok((
                numpy.getattr("frombuffer")?.unbind(),
                numpy.call_method1("asarray", (own,))?.getattr("dtype")?.unbind(),
            ))
        })?;
        from_buffer.bind(own.py()).call1((own, dtype))
    }

    unsafe fn __getbuffer__(own: Bound<'_, Self>, view: *mut ffi::Py_buffer, flags: c_int) -> PyResult<()> {
        unsafe { own.get().layout.describe(own.as_any(), bytemuck::cast_slice(&own.get().poses), view, flags) }
    }
}

/// A node's pose in the world.
#[derive(Debug)]
#[pyclass(frozen, get_all, module = "cuework")]
pub struct Pose {
    id: u32,
    flags: u32,
    position: (f32, f32, f32),
    rotation: (f32, f32, f32, f32),
    scale: (f32, f32, f32),
}

#[pymethods]
impl Pose {
    #[classattr]
    const ADDED: u32 = cuework::Pose::ADDED;
    #[classattr]
    const REMOVED: u32 = cuework::Pose::REMOVED;
    #[classattr]
    const VISIBLE: u32 = cuework::Pose::VISIBLE;
    #[classattr]
    const SNAPPED: u32 = cuework::Pose::SNAPPED;

    fn __repr__(&self) -> String {
        format!("{self:?}")
    }
}
