//! A command of each kind, to be typed over.

use cuework_systems::protocol::Command;
use serde_json::{Map, Value, json};

/// Optional fields that a command is nearly always given.
const MAIN_FIELDS: &[(&str, &[&str])] = &[
    ("evaluate", &["gates"]),
    ("execute", &["action"]),
    ("join", &["player"]),
    ("look_at", &["target"]),
    ("noise", &["position"]),
    ("overlap", &["sphere"]),
    ("paint", &["color"]),
    ("play_sound", &["sound"]),
    ("set_motor", &["speed"]),
    ("set_text", &["text"]),
    ("set_text_speed", &["cps"]),
    ("shape_cast", &["sphere"]),
    ("spawn", &["position"]),
    ("stop", &["group"]),
    ("stop_sound", &["voice"]),
    ("teleport", &["position"]),
];

/// Commands that need no object, and mostly have none.
const WITHOUT_OBJECT: &[&str] = &["join", "noise", "play_sound", "stop_sound"];

/// A plain value of a field's type.
fn blank(field: &Value, all: &Value) -> Value {
    let defined = field["$ref"].as_str().and_then(|path| all.pointer(path.strip_prefix('#')?));
    if let Some(inner) = defined.or(field["anyOf"].get(0)).or(field["oneOf"].get(0)) {
        return blank(inner, all);
    }
    let fixed = field.get("const").or(field["enum"].get(0)).cloned();
    fixed.unwrap_or_else(|| match field["type"].get(0).unwrap_or(&field["type"]).as_str() {
        Some("string") => "".into(),
        Some("boolean") => true.into(),
        Some("object") => json!({}),
        Some("array") => vec![blank(&field["items"], all); field["minItems"].as_u64().unwrap_or(1) as usize].into(),
        _ => 0.into(),
    })
}

/// Each with what it does, in the order of their names.
pub(super) fn templates() -> Vec<Value> {
    let all = schemars::schema_for!(Command).to_value();
    let template = |one: &Value| {
        let cmd = one["properties"]["cmd"]["const"].as_str()?;
        let defined = one["$ref"].as_str().and_then(|path| all.pointer(path.strip_prefix('#')?));
        let own = defined.unwrap_or(one);
        let required = own["required"].as_array().into_iter().flatten().filter_map(Value::as_str);
        let main = MAIN_FIELDS.iter().filter(|(name, _)| *name == cmd).flat_map(|(_, fields)| fields.iter().copied());
        let mut fields = Map::from_iter([("cmd".to_owned(), cmd.into())]);
        for key in (!WITHOUT_OBJECT.contains(&cmd)).then_some("object").into_iter().chain(required).chain(main) {
            if let Some(field) = own["properties"].get(key) {
                fields.insert(key.to_owned(), blank(field, &all));
            }
        }
        Some(json!({ "command": fields, "description": one.get("description").or(own.get("description")) }))
    };
    let mut templates = Vec::from_iter(all["oneOf"].as_array().into_iter().flatten().filter_map(template));
    templates.sort_by_key(|template| template["command"]["cmd"].to_string());
    templates
}

#[test]
fn each_has_its_main_fields() {
    let templates = templates();
    assert_eq!(templates.len(), cuework_systems::protocol::command_names().count());
    let of = |cmd: &str| &templates.iter().find(|template| template["command"]["cmd"] == cmd).unwrap()["command"];
    for (cmd, fields) in MAIN_FIELDS {
        assert!(fields.iter().all(|field| of(cmd).get(field).is_some()), "{}", of(cmd));
    }
    assert_eq!(*of("teleport"), json!({ "cmd": "teleport", "object": "", "position": [0, 0, 0] }));
}
