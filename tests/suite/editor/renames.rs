//! A level plays as before after a rename, but for the name.

use serde_json::{Value, json};

use super::{Opened, data, example};
use crate::support::{Shell, contents};

const NEW: &str = "Qq7";

/// The tick and the kind of each event, as everything is used in turn.
fn story(open: &Opened, objects: &[String]) -> String {
    let mut world = cuework::Simulation::open(open.0.path("scene.toml"), 1).unwrap();
    let mut events = Vec::new();
    for object in objects.iter().cycle().take(2 * objects.len()) {
        for point in crate::support::query(&world, object)["points"].as_array().into_iter().flatten() {
            crate::support::submit(
                &world,
                &json!({ "cmd": "interact", "object": object, "node": point["node"] }).to_string(),
            );
            events.extend(
                crate::support::run(&mut world, 40)
                    .into_iter()
                    .map(|event| format!("{} {}", event["tick"], event["event"])),
            );
        }
    }
    // Names also decide the order of events within a step.
    events.sort();
    events.join("\n")
}

#[test]
fn every_name_in_a_level_can_change_and_change_back() {
    for name in ["workshop", "courtyard"] {
        let open = Opened::new(example(name), "scene.toml");
        let (before, scene) = (contents(&open.0.path("")), data(&open.text()));
        let objects = Vec::from_iter(scene["objects"].as_object().unwrap().keys().cloned());
        let (wanted, mut renamed) = (story(&open, &objects), [0, 0]);
        for (object, own) in scene["objects"].as_object().unwrap() {
            let parts = ["node", "state", "group"].into_iter().flat_map(|kind| {
                own[format!("{kind}s")].as_object().into_iter().flatten().take(2).map(move |(name, _)| (kind, name))
            });
            for (kind, old) in parts.chain([("object", object)]) {
                let rename = |thing: &str, old: &str, new: &str| {
                    open.act(json!({ "act": "rename", "thing": thing, "kind": kind, "old": old, "new": new }))
                };
                let outcome = rename(object, old, NEW);
                renamed[usize::from(outcome.is_ok())] += 1;
                if outcome.is_ok() {
                    let now =
                        |name: &String| if kind == "object" && name == object { NEW.to_owned() } else { name.clone() };
                    assert!(story(&open, &Vec::from_iter(objects.iter().map(now))) == wanted, "{object} {kind} {old}");
                    rename(&now(object), NEW, old).unwrap();
                }
                assert!(contents(&open.0.path("")) == before, "{object} {kind} {old} {outcome:?}\n{}", open.text());
            }
        }
        assert!(renamed[1] > 5 * renamed[0], "{renamed:?}");
    }
}

const DOORS: &str = r#"# The Leaf of door.
include = ["more.toml"]
[objects.door]
tags = ["=Door", "!Open @Leaf ~Leaf"]
nodes.Leaf = { initial_state = "Leaf" } # Leaf
nodes.Knob.parent = "leaf"
groups.Open = { label = "Leaf", gates = ["@Leaf:Leaf"] }
"#;
const MORE: &str = r#"[objects.other]
parent = "door"
nodes.Leaf.initial_state = "Leaf"
groups.Try.gates = ["@Leaf:Leaf", "%Door@Leaf:Leaf"]
groups.Try.commands = [{ cmd = "paint", object = "door", node = "Leaf" }, { cmd = "paint", node = "Leaf" }]
"#;

#[test]
fn the_command_rewrites_what_means_it_and_nothing_else() {
    let shell = Shell::new();
    shell.write("scene.toml", DOORS).write("more.toml", MORE);
    let texts = || ["scene.toml", "more.toml"].map(|file| String::from_utf8(shell.read(file)).unwrap());
    for (old, new, words) in [
        ("dor", "x", "`door`"),
        ("door/Leaf", "Knob", "is taken"),
        ("door/Leaf", "a:b", "a tag could not"),
        ("door", "Other", "is taken"),
    ] {
        shell.cuework(&["rename", "scene.toml", old, new]).expect(2, &[words]);
        assert_eq!(texts(), [DOORS, MORE]);
    }
    shell.cuework(&["rename", "scene.toml", "door/Leaf", "Wing"]).expect(0, &[]);
    shell.cuework(&["rename", "scene.toml", "door", "front door"]).expect(0, &[]);
    let doors = DOORS.replace("@Leaf", "@Wing").replace("nodes.Leaf", "nodes.Wing").replace("\"leaf\"", "\"Wing\"");
    let more = MORE.replace("Door@Leaf", "Door@Wing").replace("\"door\", node = \"Leaf\"", "\"door\", node = \"Wing\"");
    assert_eq!(
        texts(),
        [doors.replace("objects.door", "objects.\"front door\""), more.replace("\"door\"", "\"front door\"")]
    );
}

#[test]
fn the_vault_is_played_through_after_its_nodes_are_renamed() {
    let shell = example("vault");
    let script =
        String::from_utf8(shell.read("script.jsonl")).unwrap() + &String::from_utf8(shell.read("guard.lua")).unwrap();
    let mut renamed = 0;
    for file in ["ground.toml", "lift.toml"] {
        let scene = data(&String::from_utf8(shell.read(file)).unwrap());
        for (object, own) in scene["objects"].as_object().unwrap() {
            let nodes = own["nodes"].as_object().into_iter().flatten().map(|(name, _): (_, &Value)| name);
            for node in nodes.filter(|node| !script.contains(*node)).take(3) {
                let outcome =
                    shell.cuework(&["rename", "scene.toml", &format!("{object}/{node}"), &format!("{node}{NEW}")]);
                renamed += usize::from(outcome.status == 0);
            }
        }
    }
    assert!(renamed >= 5, "{renamed}");
    let played = shell.cuework(&["run", "scene.toml", "--script", "script.jsonl", "--ticks", "4200", "--json"]);
    assert!(played.expect(0, &[]).stdout.contains(r#""state":"Escaped""#));
}
