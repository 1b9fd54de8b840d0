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
    shell.cuework(&["rename", "scene.toml", "guard", "old guard"]).expect(0, &[]);
    let script = String::from_utf8(shell.read("script.jsonl")).unwrap();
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
    let printed = played.expect(0, &[]).stdout;
    assert!(printed.contains(r#""state":"Escaped""#) && !printed.contains("script_failed"));
}

/// `«…»` is what means the door, and `‹…›` its node. The same words mean something else wherever they stand bare.
const GAME: [(&str, &str); 5] = [
    (
        "scene.toml",
        r#"name = "hall"
levels.cellar = "below/cellar.toml"
include = ["parts.toml"]
[prefabs.hinged]
nodes.‹Leaf›.initial_state = "Shut"
[objects]
«door» = { prefab = "hinged", tags = ["=Door"], groups.Open = {}, script = "door.lua" }
hero = { persist = true, groups.Knock.commands = [{ cmd = "paint", object = "«door»", node = "‹Leaf›" }] }
fern.nodes.Leaf = {}
"#,
    ),
    ("parts.toml", "prefabs.fern.nodes.Leaf = {}\n"),
    (
        "below/cellar.toml",
        r#"include = ["../parts.toml"]
[objects]
hatch = { prefab = "hinged", nodes.‹Leaf›.position = [1, 0, 0], groups.Try.gates = ["@‹Leaf›:Shut"] }
plant = { prefab = "fern", script = "plant.lua", tags = ["!Try @Leaf"], groups.Try = {} }
stairs.groups.Climb.commands = [{ cmd = "change_level", level = "hall", entry = "«door»" }]
"#,
    ),
    (
        "door.lua",
        r#"\u{FEFF}-- The "door" and its 'Leaf'.
local DOOR <const> = '«door»' --[==[ command { cmd = "paint", object = "door" } ]==]
function onEvent(self, event)
  if event.object == "«door»" and "‹Leaf›" ~= event.node and self.state.object ~= "door" then
    command { cmd = "paint", node = [[‹Leaf›]] }
    command { cmd = "paint", object = "fern", node = "Leaf" }
    command({ cmd = "execute", target = "@‹Leaf›", object = DOOR })
    local passes = read { cmd = "evaluate", object = "hero", gates = { "%Door@‹Leaf›:Shut", "%Door" } }.passes
    print("a \"door\"", passes, isGrounded("«door»"), raycast({ 0, 0, 0 }, { 0, 1, 0 }, 9, { ignore = "«door»" }))
  end
end
"#,
    ),
    ("below/plant.lua", "function onStart(self)\r\n  command { cmd = 'paint', node = 'Leaf' }\r\nend\r\n"),
];

fn game(door: &str, leaf: &str) -> [(&'static str, String); 5] {
    let fill = |text: &str| text.replace("«door»", door).replace("‹Leaf›", leaf).replace("\\u{FEFF}", "\u{FEFF}");
    GAME.map(|(path, text)| (path, fill(text)))
}

fn open_game() -> Opened {
    let shell = Shell::new();
    std::fs::create_dir(shell.path("below")).unwrap();
    game("door", "Leaf").into_iter().for_each(|(path, text)| _ = shell.write(path, text));
    Opened::new(shell, "scene.toml")
}

#[test]
fn a_rename_reaches_into_other_levels_and_lua_and_is_undone_there() {
    let open = open_game();
    let texts = || GAME.map(|(path, _)| (path, String::from_utf8(open.0.read(path)).unwrap()));
    let rename = |kind, old, new| json!({ "act": "rename", "thing": "door", "kind": kind, "old": old, "new": new });
    open.act(rename("node", "Leaf", "Wing")).unwrap();
    assert_eq!(texts(), game("door", "Wing"));
    let outcome = open.act(rename("object", "door", "gate")).unwrap();
    assert_eq!(texts(), game("gate", "Wing"));
    let notes = outcome["notes"].to_string();
    assert!(notes.contains("door.lua:4") && notes.contains("door.lua:9") && !notes.contains("door.lua:2"), "{notes}");
    for wanted in [game("door", "Wing"), game("door", "Leaf")] {
        open.act(json!({ "act": "undo" })).unwrap();
        assert_eq!(texts(), wanted);
    }
}

#[test]
fn a_stand_in_is_renamed_with_its_traveller_and_a_name_of_two_levels_is_refused() {
    let Opened(shell, _) = open_game();
    let cellar = || String::from_utf8(shell.read("below/cellar.toml")).unwrap();
    let more = "hero.persist = true\ndoor = {}\ntrap.groups.Go.commands = [{ cmd = 'despawn', object = 'hero' }]\n";
    let before = cellar() + more;
    shell.write("below/cellar.toml", &before);
    shell.cuework(&["rename", "scene.toml", "door", "gate"]).expect(2, &["objects.hero", "the level `cellar`"]);
    shell.cuework(&["rename", "scene.toml", "hero", "trap"]).expect(2, &["is taken"]);
    shell.cuework(&["rename", "scene.toml", "hero", "knight"]).expect(0, &[]);
    assert_eq!(cellar().replace('"', "'"), before.replace("hero", "knight").replace('"', "'"));
}

#[test]
fn a_new_name_is_quoted_as_lua_needs() {
    let shell = Shell::new();
    let lua = "function onStart(self) print(read { cmd = 'query', object = 'bell' }.nodes.Tongue.visible) end";
    shell.write("scene.toml", "objects.bell = { script = 'bell.lua', nodes.Tongue = {} }").write("bell.lua", lua);
    shell.cuework(&["rename", "scene.toml", "bell/Tongue", "iron-tongue"]).expect(0, &[]);
    shell.cuework(&["rename", "scene.toml", "bell", "Tom's bell"]).expect(0, &[]);
    let ran = shell.cuework(&["run", "scene.toml", "--ticks", "2"]).expect(0, &["true"]);
    assert!(!ran.stdout.contains("fails"), "{}", ran.stdout);
}

#[test]
fn an_object_of_a_later_level_is_renamed_through_the_first() {
    let Opened(shell, _) = open_game();
    let cellar = || String::from_utf8(shell.read("below/cellar.toml")).unwrap();
    let before = cellar() + "fern = {}\n";
    shell.write("below/cellar.toml", &before);
    shell.cuework(&["rename", "scene.toml", "hatch", "lid"]).expect(0, &[]);
    shell.cuework(&["rename", "scene.toml", "cellar/fern", "moss"]).expect(0, &[]);
    assert_eq!(cellar(), before.replace("hatch =", "lid =").replace("fern = {}", "moss = {}"));
    assert_eq!(String::from_utf8(shell.read("scene.toml")).unwrap(), game("door", "Leaf")[0].1);
    shell.cuework(&["rename", "scene.toml", "plant/Leaf", "Frond"]).expect(0, &["the prefab `fern`"]);
    assert!(String::from_utf8(shell.read("below/plant.lua")).unwrap().contains("node = 'Frond' }\r\n"));
}

const DESK: &str = r#"[objects.«desk»]
nodes.‹Knob›.tags = ["!C @‹Knob›"]
groups.Turn = {}
cycles.C.groups = ["Turn"]
script = "desk.lua"
[objects.hero]
interactor = {}
[[objects.hero.rules]]
on = { event = "focus_changed", target = "«desk»", node = "‹Knob›" }
commands = [
  { cmd = "set_cycle", object = "«desk»", cycle = "C:@‹Knob›", index = 0 },
  { cmd = "stop_sound", voice = "«desk»" },
  { cmd = "spawn", prefab = "ghost", object = "spook" },
]
[objects.pad]
typeable = true
nodes.Key_7 = {}
groups.Key = {}
[prefabs.ghost]
"#;
const DESK_LUA: &str = r#"local job = { target = "desk" }
local NAME = "desk"
function onEvent(self, heard)
  local hit = raycast({ 0, 0, 0 }, { 0, 1, 0 })
  if job.target == "desk" or heard.other == "«desk»" or hit.object == "«desk»" then
    command { cmd = "set_var", object = NAME, name = "last", value = NAME }
  end
end
"#;

#[test]
fn a_name_is_followed_into_voices_cycles_and_events_but_not_into_a_scripts_own_data() {
    let fill = |desk, knob| [DESK, DESK_LUA].map(|text| text.replace("«desk»", desk).replace("‹Knob›", knob));
    let (shell, [scene, lua]) = (Shell::new(), fill("desk", "Knob"));
    shell.write("scene.toml", scene).write("desk.lua", lua);
    for (old, new, words) in [
        ("desk/Knob", "root", "a meaning of its own"),
        ("desk", "%x", "a meaning of its own"),
        ("desk", "spook", "is taken"),
        ("pad/Key_7", "Seven", "is a key"),
    ] {
        shell.cuework(&["rename", "scene.toml", old, new]).expect(2, &[words]);
    }
    shell.cuework(&["rename", "scene.toml", "desk/Knob", "Dial"]).expect(0, &[]);
    shell.cuework(&["rename", "scene.toml", "desk", "table"]).expect(0, &["desk.lua:1", "desk.lua:2", "desk.lua:5"]);
    assert_eq!(
        ["scene.toml", "desk.lua"].map(|path| String::from_utf8(shell.read(path)).unwrap()),
        fill("table", "Dial")
    );
}
