//! Events as signals.

use cuework::net::Certainty;
use cuework::{Event, EventKind, EventSummary};
use godot::prelude::*;

use crate::convert::from_json;

/// The arguments of a common event's signal, which has its name.
pub fn arguments(event: &EventKind) -> Option<Vec<Variant>> {
    let summary = EventSummary::of(event);
    let [object, other, name, text] =
        [summary.object, summary.other, summary.name, summary.text].map(|text| text.to_variant());
    let arguments = match event {
        EventKind::ActionStarted { .. }
        | EventKind::ActionCompleted { .. }
        | EventKind::ActionStopped { .. }
        | EventKind::TextEvent { .. }
        | EventKind::ClipEvent { .. }
        | EventKind::Spawned { .. } => vec![object, name],
        EventKind::ActionRejected { .. } | EventKind::KeyframeReached { .. } => vec![object, name, text],
        EventKind::CollisionEnter { .. }
        | EventKind::CollisionExit { .. }
        | EventKind::ZoneEntered { .. }
        | EventKind::ZoneLeft { .. }
        | EventKind::FocusChanged { .. } => vec![object, other],
        EventKind::VarChanged { value, .. } => vec![object, name, from_json(&serde_json::json!(value))],
        EventKind::Despawned { .. } => vec![object],
        EventKind::LevelChanged { .. } => vec![name],
        EventKind::CommandFailed { .. } => vec![name, text],
        _ => return None,
    };
    Some(arguments)
}

/// All of an event, as its JSON has it.
pub fn dictionary(certainty: Option<Certainty>, event: &Event) -> Variant {
    let mut json = serde_json::json!(event);
    if let Some(certainty) = certainty {
        json["certainty"] = format!("{certainty:?}").to_lowercase().into();
    }
    from_json(&json)
}
