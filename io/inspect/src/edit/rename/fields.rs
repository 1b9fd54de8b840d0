//! Which of a scene's strings name something.

use serde_json::Value;

use super::Kind;
use crate::edit::path::{Path, Step};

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
    pub path: Path,
    pub text: &'a str,
    pub role: Role,
    /// The name or address of the object that it is about, unless that is the one that holds it.
    pub about: Option<&'a str>,
}

/// The role of a field of a command or of an event, in the table of that.
fn in_message(key: &str, table: &Value) -> Option<Role> {
    let is_about_a_place = matches!(table["cmd"].as_str(), Some("go_to" | "look_at")) || table.get("event").is_some();
    Some(match key {
        "target" if is_about_a_place => Role::Name(Kind::Object),
        "object" | "instigator" | "parent" | "other" | "by" => Role::Name(Kind::Object),
        "action" if table.get("event").is_some() => return None,
        "action" | "group" | "verb" => Role::Key,
        "node" => Role::Name(Kind::Node),
        "state" => Role::Name(Kind::State),
        "target" => Role::Address,
        "tags" => Role::Tag,
        _ => return None,
    })
}

/// The role of a string by its keys within an object or a prefab, and what it is about.
fn in_thing<'a>(keys: &[&str], table: &'a Value) -> Option<(Role, Option<&'a str>)> {
    let role = match keys {
        [.., "commands", key] | ["rules", "on", key] => {
            let about = table["object"].as_str().filter(|_| *key != "object");
            return Some((in_message(key, table)?, about));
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
        fields.push(Field { path: path.clone(), text, role, about });
    }
}
