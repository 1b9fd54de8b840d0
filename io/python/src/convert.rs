//! Commands and scenes in, and events, replies and errors out. Data goes by way of JSON, so it is as the command line has it.

use cuework::Command;
use pyo3::exceptions::PyException;
use pyo3::prelude::*;
use pyo3::types::{IntoPyDict, PyString};

pyo3::create_exception!(
    cuework,
    Error,
    PyException,
    "Any failure of a call. Its text gives the place, cause and remedy."
);
pyo3::create_exception!(cuework, SceneError, Error, "A scene has errors.");
pyo3::create_exception!(cuework, FileError, Error, "A save or log cannot be read or written.");
pyo3::create_exception!(cuework, InvalidError, Error, "A command is malformed, or an argument makes no sense.");
pyo3::create_exception!(cuework, StepError, Error, "A step failed. The simulation must be restored or loaded.");

pub fn raise(error: cuework::Error) -> PyErr {
    let text = error.to_string();
    match error {
        cuework::Error::Scene { .. } => SceneError::new_err(text),
        cuework::Error::File(_) => FileError::new_err(text),
        cuework::Error::Invalid(_) | cuework::Error::Network(_) => InvalidError::new_err(text),
        _ => StepError::new_err(text),
    }
}

/// Lets NumPy's arrays and scalars stand for lists and numbers.
#[pyfunction]
fn plain<'py>(value: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
    match value.hasattr("tolist")? {
        true => value.call_method0("tolist"),
        false => Err(InvalidError::new_err(format!(
            "a {} is not data; use a list, number or string",
            value.get_type().name()?
        ))),
    }
}

/// A string as it is, and anything else in JSON.
pub fn to_text(value: &Bound<'_, PyAny>) -> PyResult<String> {
    if value.is_instance_of::<PyString>() {
        return value.extract();
    }
    let py = value.py();
    let options = [("default", wrap_pyfunction!(plain, py)?)].into_py_dict(py)?;
    options.set_item("allow_nan", false)?;
    let text = py.import("json")?.call_method("dumps", (value,), Some(&options));
    text.map_err(|error| InvalidError::new_err(error.value(py).to_string()))?.extract()
}

pub fn to_command(value: &Bound<'_, PyAny>) -> PyResult<Command> {
    to_text(value)?.parse().map_err(InvalidError::new_err)
}

pub fn to_python<'py>(py: Python<'py>, value: &impl serde::Serialize) -> PyResult<Bound<'py, PyAny>> {
    py.import("json")?
        .call_method1("loads", (serde_json::to_string(value).expect("events and replies are plain data"),))
}
