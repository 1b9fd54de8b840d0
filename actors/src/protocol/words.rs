//! Events in words.

use super::{EventKind, as_printed};

impl EventKind {
    /// Whom it is about, and what happened.
    #[doc(hidden)]
    pub fn words(&self) -> (&str, String) {
        match self {
            Self::ActionStarted { object, group, .. } => (object.as_str(), format!("{group} starts")),
            Self::ActionCompleted { object, group, .. } => (object.as_str(), format!("{group} completes")),
            Self::ActionStopped { object, group, .. } => (object.as_str(), format!("{group} stops")),
            Self::ActionSimulated { object, group, .. } => (object.as_str(), format!("{group} would start")),
            Self::ActionTick { object, group, progress, .. } => {
                (object.as_str(), format!("{group} is at {:.0}%", progress * 100.0))
            }
            Self::ActionRejected { object, group, message, .. } => {
                (object.as_str(), format!("{group} is refused: {message}"))
            }
            Self::KeyframeReached { object, group, action, index, state, .. } => {
                let key = state.as_ref().map_or_else(|| format!("key {index}"), ToString::to_string);
                (object.as_str(), format!("{group}: {action} reaches {key}"))
            }
            Self::FocusChanged { object, target: Some(target), node: Some(node), .. } => {
                (object.as_str(), format!("looks at {target}/{node}"))
            }
            Self::FocusChanged { object, .. } => (object.as_str(), "looks at nothing".to_owned()),
            Self::VarChanged { object, name, value, .. } => {
                (object.as_str(), format!("{name} = {}", as_printed(value)))
            }
            Self::GlyphRevealed { object, index, .. } => (object.as_str(), format!("reveals glyph {index}")),
            Self::TextEvent { object, name, .. } => (object.as_str(), format!("reaches the event {name}")),
            Self::StageChanged { object, from, to, .. } => {
                (object.as_str(), format!("goes from {} to {}", from.word(), to.word()))
            }
            Self::AnimatorStateChanged { object, from, to, .. } => {
                (object.as_str(), format!("goes from {from} to {to}"))
            }
            Self::MontageEnded { object, montage, .. } => (object.as_str(), format!("the montage {montage} ends")),
            Self::SoundStarted { object, voice, sound, .. } => {
                (object.as_ref().unwrap_or(voice).as_str(), format!("{sound} starts"))
            }
            Self::SoundEnded { object, voice, sound, .. } => {
                (object.as_ref().unwrap_or(voice).as_str(), format!("{sound} ends"))
            }
            Self::EffectStarted { object, system, .. } => (object.as_str(), format!("the effect {system} starts")),
            Self::EffectEnded { object, system, .. } => (object.as_str(), format!("the effect {system} ends")),
            Self::CollisionEnter { object, other, .. } => (object.as_str(), format!("touches {other}")),
            Self::CollisionExit { object, other, .. } => (object.as_str(), format!("parts from {other}")),
            Self::TextCompleted { object, .. } => (object.as_str(), "completes".to_owned()),
            Self::Spawned { object, prefab, .. } => (object.as_str(), format!("is spawned from {prefab}")),
            Self::Despawned { object, .. } => (object.as_str(), "is despawned".to_owned()),
            Self::CommandFailed { cmd, object, message, .. } => {
                (object.as_ref().map_or("", |name| name.as_str()), format!("{cmd} fails: {message}"))
            }
            Self::StateDropped { object, what, .. } if what.starts_with("sound ") => {
                (object.as_str(), format!("goes on in silence, since the saved {what} cannot be read"))
            }
            Self::StateDropped { object, what, .. } => {
                (object.as_str(), format!("the scene has no place for the saved {what}"))
            }
            Self::ScriptFailed { object, message, .. } => (object.as_str(), format!("its script fails: {message}")),
            Self::SceneReloaded { name, .. } => ("", format!("the scene is reloaded as `{name}`")),
            Self::Reply { id, value, error, .. } => {
                let id = id.as_ref().map(|id| format!(" {id}")).unwrap_or_default();
                ("", format!("reply{id}: {}", error.clone().unwrap_or_else(|| as_printed(value).to_string())))
            }
            Self::Finished { hash } => ("", format!("finished with hash {hash}")),
            _ => {
                let all = as_printed(self);
                let fields = all
                    .as_object()
                    .into_iter()
                    .flatten()
                    .filter(|(key, _)| !matches!(key.as_str(), "event" | "object"));
                let fields: String = fields.map(|(key, value)| format!(" {key}={value}")).collect();
                (self.object().map_or("", |name| name.as_str()), format!("{}{fields}", self.name()))
            }
        }
    }
}
