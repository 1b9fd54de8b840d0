//! Events in words.

use cuework::{Event, EventKind};
use serde_json::Value;

/// One line: the tick, the object, and what happened.
pub fn describe(event: &Event) -> String {
    let (object, what) = match &event.kind {
        EventKind::ActionStarted { object, group, .. } => (object.as_str(), format!("{group} starts")),
        EventKind::ActionCompleted { object, group, .. } => (object.as_str(), format!("{group} completes")),
        EventKind::ActionStopped { object, group, .. } => (object.as_str(), format!("{group} stops")),
        EventKind::ActionSimulated { object, group, .. } => (object.as_str(), format!("{group} would start")),
        EventKind::ActionTick { object, group, progress, .. } => {
            (object.as_str(), format!("{group} is at {:.0}%", progress * 100.0))
        }
        EventKind::ActionRejected { object, group, message, .. } => {
            (object.as_str(), format!("{group} is refused: {message}"))
        }
        EventKind::KeyframeReached { object, group, action, index, state, .. } => {
            let key = state.as_ref().map_or_else(|| format!("key {index}"), ToString::to_string);
            (object.as_str(), format!("{group}: {action} reaches {key}"))
        }
        EventKind::FocusChanged { object, target: Some(target), node: Some(node), .. } => {
            (object.as_str(), format!("looks at {target}/{node}"))
        }
        EventKind::FocusChanged { object, .. } => (object.as_str(), "looks at nothing".to_owned()),
        EventKind::VarChanged { object, name, value, .. } => (object.as_str(), format!("{name} = {}", to_json(value))),
        EventKind::GlyphRevealed { object, index, .. } => (object.as_str(), format!("reveals glyph {index}")),
        EventKind::TextEvent { object, name, .. } => (object.as_str(), format!("reaches the event {name}")),
        EventKind::StageChanged { object, from, to, .. } => {
            (object.as_str(), format!("goes from {} to {}", from.word(), to.word()))
        }
        EventKind::AnimatorStateChanged { object, from, to, .. } => {
            (object.as_str(), format!("goes from {from} to {to}"))
        }
        EventKind::MontageEnded { object, montage, .. } => (object.as_str(), format!("the montage {montage} ends")),
        EventKind::SoundStarted { object, voice, sound, .. } => {
            (object.as_ref().unwrap_or(voice).as_str(), format!("{sound} starts"))
        }
        EventKind::SoundEnded { object, voice, sound, .. } => {
            (object.as_ref().unwrap_or(voice).as_str(), format!("{sound} ends"))
        }
        EventKind::EffectStarted { object, system, .. } => (object.as_str(), format!("the effect {system} starts")),
        EventKind::EffectEnded { object, system, .. } => (object.as_str(), format!("the effect {system} ends")),
        EventKind::TextCompleted { object, .. } => (object.as_str(), "completes".to_owned()),
        EventKind::Spawned { object, prefab, .. } => (object.as_str(), format!("is spawned from {prefab}")),
        EventKind::Despawned { object, .. } => (object.as_str(), "is despawned".to_owned()),
        EventKind::CommandFailed { cmd, object, message, .. } => {
            (object.as_ref().map_or("", |name| name.as_str()), format!("{cmd} fails: {message}"))
        }
        EventKind::StateDropped { object, what, .. } => {
            (object.as_str(), format!("the scene has no place for the saved {what}"))
        }
        EventKind::ScriptFailed { object, message, .. } => (object.as_str(), format!("its script fails: {message}")),
        EventKind::SceneReloaded { name, .. } => ("", format!("the scene is reloaded as `{name}`")),
        EventKind::Reply { id, value, error, .. } => {
            let id = id.as_ref().map(|id| format!(" {id}")).unwrap_or_default();
            ("", format!("reply{id}: {}", error.clone().unwrap_or_else(|| to_json(value).to_string())))
        }
        EventKind::Finished { hash, .. } => return format!("{:>7}  finished with hash {hash}", event.tick),
        _ => return describe_fields(event),
    };
    line(event, object, &what)
}

/// A value as it would be printed, in which a single-precision number has its short form.
pub fn to_json(value: &impl serde::Serialize) -> Value {
    serde_json::to_string(value).and_then(|text| text.parse()).unwrap_or_default()
}

/// An event that has no sentence of its own.
fn describe_fields(event: &Event) -> String {
    let all = to_json(event);
    let fields =
        all.as_object().into_iter().flatten().filter(|(key, _)| !matches!(key.as_str(), "tick" | "event" | "object"));
    let fields: String = fields.map(|(key, value)| format!(" {key}={value}")).collect();
    line(event, all["object"].as_str().unwrap_or_default(), &format!("{}{fields}", event.kind.name()))
}

/// Names are users' text, so anything that a terminal would obey is spelled out.
fn line(event: &Event, object: &str, what: &str) -> String {
    let text = format!("{:>7}  {object:<12} {what}", event.tick);
    text.chars()
        .flat_map(|c| {
            c.is_control().then(|| c.escape_default()).into_iter().flatten().chain((!c.is_control()).then_some(c))
        })
        .collect()
}
