//! Events and hits as plain fields.

use cuework::EventSummary;
use cuework::view::RayView;
use pyo3::prelude::*;

type Vector = (f32, f32, f32);

/// A common event. The fields that it does not have are empty or zero.
#[derive(Debug)]
#[pyclass(frozen, get_all, module = "cuework")]
pub struct Event {
    tick: u64,
    identity: Option<u64>,
    kind: &'static str,
    object: String,
    other: String,
    name: String,
    text: String,
    player: u8,
    value: f64,
    is_trigger: bool,
    point: Vector,
    normal: Vector,
}

impl From<cuework::Event> for Event {
    fn from(event: cuework::Event) -> Self {
        let EventSummary { object, other, name, text, player, value, is_trigger, point, normal, .. } =
            EventSummary::of(&event.kind);
        let [object, other, name, text] = [object, other, name, text].map(str::to_owned);
        Self {
            tick: event.tick,
            identity: event.identity.map(|identity| identity.0.get()),
            kind: event.kind.name(),
            object,
            other,
            name,
            text,
            player,
            value,
            is_trigger,
            point: point.into(),
            normal: normal.into(),
        }
    }
}

#[pymethods]
impl Event {
    fn __repr__(&self) -> String {
        format!("{self:?}")
    }
}

/// Where a ray first meets a collider.
#[derive(Debug)]
#[pyclass(frozen, get_all, module = "cuework")]
pub struct Hit {
    object: String,
    node: String,
    point: Vector,
    normal: Vector,
    distance: f32,
}

impl From<RayView> for Hit {
    fn from(RayView { object, node, point, normal, distance, .. }: RayView) -> Self {
        Self {
            object: object.to_string(),
            node: node.to_string(),
            point: point.into(),
            normal: normal.into(),
            distance,
        }
    }
}

#[pymethods]
impl Hit {
    fn __repr__(&self) -> String {
        format!("{self:?}")
    }
}
