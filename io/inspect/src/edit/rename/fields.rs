//! Which of a scene's strings name something.

use serde_json::Value;

use super::Kind;
use crate::edit::path::{Path, Step};

/// The address that can mean any object.
pub(super) const ANYONE: &str = "#Actor";

/// What a string is.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    Tag,
    Gate,
    Address,
    /// A group, or a tag.
    CycleStep,
    /// A verb, or a run's key such as `Open:@Left`.
    Key,
    Name(Kind),
}

/// A string that may name something.
pub(super) struct Field<'a> {
    /// Empty in a script.
    pub path: Path,
    pub text: &'a str,
    pub role: Role,
    /// The name or address of the object that it is about, unless that is the one that holds it.
    pub about: Option<&'a str>,
    /// The level that its command names.
    pub level: Option<&'a str>,
}

/// What a field is part of.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Message<'a> {
    Command(&'a str),
    Event,
}

/// The role of a field of a command or of an event.
pub(super) fn in_message(key: &str, message: Message<'_>) -> Option<Role> {
    Some(match (key, message) {
        ("target", Message::Command("go_to" | "look_at") | Message::Event) => Role::Name(Kind::Object),
        ("object" | "instigator" | "parent" | "other" | "by" | "entry" | "ignore" | "voice", _) => {
            Role::Name(Kind::Object)
        }
        ("action", Message::Event) => return None,
        ("action" | "group" | "verb" | "cycle", _) => Role::Key,
        ("node", _) | ("joint", Message::Command("attach") | Message::Event) => Role::Name(Kind::Node),
        ("state", _) => Role::Name(Kind::State),
        ("target", _) => Role::Address,
        ("tags", _) => Role::Tag,
        ("gates", _) => Role::Gate,
        _ => return None,
    })
}

/// The field of a command or of an event that says whose the name in another is.
pub(super) fn owner_of(key: &str) -> &'static str {
    if key == "joint" { "parent" } else { "object" }
}

/// The role of a string by its keys within an object or a prefab, and what it is about.
fn in_thing<'a>(keys: &[&str], table: &'a Value) -> Option<(Role, Option<&'a str>)> {
    let role = match keys {
        [.., "commands", key] | ["rules", "on", key] => {
            let about = match *key {
                "node" if table["event"] == "focus_changed" => Some(table["target"].as_str().unwrap_or(ANYONE)),
                _ => table[owner_of(key)].as_str().filter(|_| *key != "object"),
            };
            return Some((in_message(key, table["cmd"].as_str().map_or(Message::Event, Message::Command))?, about));
        }
        ["parent_joint"] => return Some((Role::Name(Kind::Node), Some(table["parent"].as_str()?))),
        ["tags" | "on_start"] | ["nodes", _, "tags"] | ["groups", _, "on_completed" | "on_rejected"] => Role::Tag,
        ["proximity" | "sight" | "hearing" | "rules", "enter" | "leave"] | ["key_commands", _] => Role::Tag,
        ["states", _, "params", "action"] | ["passage", "open_with"] | ["carrier", "stops", "call"] => Role::Tag,
        ["groups", _, "gates"] | ["rules", "when"] | ["passage", "open_when"] | ["carrier", "stops", "when"] => {
            Role::Gate
        }
        ["groups", _, "offset_target"] | ["groups", _, "actions", _, "target"] | ["states", _, "effect", "target"] => {
            Role::Address
        }
        ["carrier", "deck"] => Role::Name(Kind::Node),
        ["cycles", _, "groups"] => Role::CycleStep,
        ["key_action_group"] => Role::Key,
        ["initial_state"] | ["nodes", _, "initial_state"] | ["groups", _, "actions", _, "keyframes", "state"] => {
            Role::Name(Kind::State)
        }
        ["nodes", _, "parent"] | ["animator" | "listener", "node"] | ["constraints", _, "node"] => {
            Role::Name(Kind::Node)
        }
        ["constraints", _, "to"] => Role::Address,
        ["parent"] | ["agent", "target" | "patrol"] | ["ik", "look_at", "target"] => Role::Name(Kind::Object),
        _ => return None,
    };
    Some((role, None))
}

fn role_of<'a>(path: &[Step], table: &'a Value) -> Option<(Role, Option<&'a str>)> {
    let keys = Vec::from_iter(path.iter().filter(|step| matches!(step, Step::Key(_))).map(Step::key));
    match keys[..] {
        ["objects" | "prefabs", _, ref rest @ ..] => in_thing(rest, table),
        ["explore", "goal" | "never"] => Some((Role::Gate, None)),
        ["explore", "player"] | ["players", "spawn"] | ["texts", _, "attach", "object"] => {
            Some((Role::Name(Kind::Object), None))
        }
        ["texts", _, "attach", "node"] => Some((Role::Name(Kind::Node), Some(table["object"].as_str()?))),
        _ => None,
    }
}

/// Adds all such strings in `value`. `table` is the nearest table that holds it.
pub(super) fn gather<'a>(value: &'a Value, table: &'a Value, path: &mut Path, fields: &mut Vec<Field<'a>>) {
    let entries = value.as_object().into_iter().flatten().map(|(key, inner)| (key.as_str().into(), inner, value));
    let items =
        value.as_array().into_iter().flatten().enumerate().map(|(index, inner)| (Step::Index(index), inner, table));
    for (step, inner, table) in entries.chain(items) {
        path.push(step);
        gather(inner, table, path, fields);
        path.pop();
    }
    if let Some((text, (role, about))) = value.as_str().and_then(|text| Some((text, role_of(path, table)?))) {
        fields.push(Field { path: path.clone(), text, role, about, level: table["level"].as_str() });
    }
}
