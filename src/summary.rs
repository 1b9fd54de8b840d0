//! The common events in one shape, for bindings to languages that cannot match on an [`EventKind`].

use crate::{EventKind, Name, Var};

/// The fields of a common event. Those that it does not have are empty or zero.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct EventSummary<'a> {
    /// The object that it is about.
    pub object: &'a str,
    /// The other object: its `other`, `target` or `by`.
    pub other: &'a str,
    /// Its `group`, `name`, `action`, `node`, `prefab`, `cmd` or `level`.
    pub name: &'a str,
    /// Its `state`, `hint`, `clip` or `message`, or a variable's value if that is text.
    pub text: &'a str,
    /// Its `player`.
    pub player: u8,
    /// Its `value`, `index`, `progress`, `impulse` or `strength`. True is 1.
    pub value: f64,
    /// Its `trigger`.
    pub is_trigger: bool,
    /// Its `point` or `position`.
    pub point: [f32; 3],
    /// Its `normal`.
    pub normal: [f32; 3],
}

fn or_empty(name: &Option<Name>) -> &str {
    name.as_ref().map_or("", Name::as_str)
}

impl<'a> EventSummary<'a> {
    /// That of an event. Of one that is not common, it has only the object.
    pub fn of(event: &'a EventKind) -> Self {
        use EventKind::*;
        let base = Self { object: event.object().map_or("", Name::as_str), ..Self::default() };
        match event {
            ActionStarted { group: name, .. }
            | ActionCompleted { group: name, .. }
            | ActionStopped { group: name, .. }
            | ActionBlocked { group: name, .. }
            | ActionUnblocked { group: name, .. }
            | TextEvent { name, .. }
            | Spawned { prefab: name, .. }
            | LevelChanged { level: name, .. } => Self { name: name.as_str(), ..base },
            ActionRejected { group, hint, .. } => {
                Self { name: group.as_str(), text: hint.as_deref().unwrap_or(""), ..base }
            }
            ActionTick { group, progress, .. } => Self { name: group.as_str(), value: (*progress).into(), ..base },
            KeyframeReached { group, index, state, .. } => {
                Self { name: group.as_str(), text: or_empty(state), value: (*index).into(), ..base }
            }
            FocusChanged { target, node, .. } => Self { other: or_empty(target), name: or_empty(node), ..base },
            VarChanged { name, value, .. } => match value {
                Var::Bool(value) => Self { name: name.as_str(), value: (*value).into(), ..base },
                Var::Number(value) => Self { name: name.as_str(), value: *value, ..base },
                Var::Text(text) => Self { name: name.as_str(), text, ..base },
                _ => Self { name: name.as_str(), ..base },
            },
            &CollisionEnter { ref other, trigger: is_trigger, impulse, point, normal, .. } => {
                Self { other: other.as_str(), is_trigger, value: impulse.into(), point, normal, ..base }
            }
            CollisionExit { other, trigger, .. } => Self { other: other.as_str(), is_trigger: *trigger, ..base },
            ZoneEntered { other, .. }
            | ZoneLeft { other, .. }
            | Grabbed { other, .. }
            | Released { other, .. }
            | Seen { other, .. }
            | LostSight { other, .. }
            | Crushed { by: other, .. } => Self { other: other.as_str(), ..base },
            Heard { other, position, .. } => Self { other: or_empty(other), point: *position, ..base },
            Hit { node, strength, .. } => Self { name: node.as_str(), value: *strength, ..base },
            ClipEvent { name, clip, .. } => Self { name: name.as_str(), text: clip.as_str(), ..base },
            InputPressed { player, action, .. } => Self { name: action.as_str(), player: *player, value: 1.0, ..base },
            InputReleased { player, action, .. } => Self { name: action.as_str(), player: *player, ..base },
            InputAxis { player, action, value, .. } => {
                Self { name: action.as_str(), player: *player, value: (*value).into(), ..base }
            }
            PlayerJoined { player, .. } | PlayerLeft { player, .. } => Self { player: *player, ..base },
            CommandFailed { cmd, message, .. } => Self { name: cmd, text: message, ..base },
            ScriptFailed { message, .. } => Self { text: message, ..base },
            _ => base,
        }
    }
}
