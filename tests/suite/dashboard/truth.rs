//! The wiring, the outcomes of commands and the events between steps, as the page is told of them.

use cuework::Simulation;
use cuework::command::{Execute, Interact};
use serde_json::{Value, json};

use super::{ASK, VAULT, open};
use crate::server::{Http, Served, eventually};
use crate::support::{GALLERY, Shell, YARD, run, scene, simulation};

fn edges(page: &Http) -> Vec<String> {
    let graph = page.post(ASK, json!({ "ask": "graph" }));
    let end = |at: &Value| {
        let vertex = &graph["vertices"][at.as_u64().unwrap() as usize];
        format!("{}/{}", vertex["object"].as_str().unwrap(), vertex["name"].as_str().unwrap())
    };
    let edge = |edge: &Value| format!("{} {} {}", end(&edge["from"]), edge["kind"].as_str().unwrap(), end(&edge["to"]));
    graph["edges"].as_array().unwrap().iter().map(edge).collect()
}

fn texts(list: &Value, key: &str) -> Vec<String> {
    list.as_array().unwrap().iter().map(|item| item.pointer(key).unwrap().as_str().unwrap().to_owned()).collect()
}

#[test]
fn a_group_drives_what_its_callers_give_it() {
    let mut vault = Simulation::open(VAULT, 1).unwrap();
    let edges = edges(&open(&mut vault));
    let driven =
        |group: &str| Vec::from_iter(edges.iter().filter_map(|edge| edge.strip_prefix(&format!("{group} drives "))));
    assert_eq!(driven("lift/Clear"), ["lift/Lamp0", "lift/Lamp1", "lift/Lamp2"]);
    assert!(driven("keypad/Type").len() == 11 && !driven("keypad/Type").contains(&"keypad/Root"), "{edges:?}");
    assert!(edges.contains(&"guard/guard.lua commands guard/guard".to_owned()));
}

#[cfg(feature = "script")]
#[test]
fn the_wiring_has_loops_senses_other_objects_targets_and_what_lua_starts() {
    let shell = Shell::new();
    let lua = "function onStart(self) command { cmd = 'execute', object = 'be' .. 'll', action = 'Ring' } end
        function onEvent(self) command { cmd = 'execute', object = '%Chest', action = 'Lift', target = '@Tray' } end";
    let level = "[objects.bell]
        detectable = false
        groups.Ring = { on_completed = ['!Ring'], actions.Wait.keyframes = [{ time = 1 }] }
        [objects.chest]
        detectable = false
        tags = ['=Chest']
        nodes = { Lid = {}, Tray = {} }
        groups.Lift.actions.Move.keyframes = [{ time = 1, state = '@Zero' }]
        [objects.imp]
        script = 'imp.lua'
        sight.enter = ['!Lift %Chest^@Lid']";
    let mut world =
        Simulation::open(shell.write("imp.lua", lua).write("scene.toml", level).path("scene.toml"), 1).unwrap();
    let page = open(&mut world);
    run(&mut world, 3);
    let mut edges = edges(&page);
    edges.sort();
    let wanted = [
        "bell/Ring calls bell/Ring",
        "chest/Lift drives chest/Lid",
        "chest/Lift drives chest/Tray",
        "imp/imp.lua commands bell/Ring",
        "imp/imp.lua commands chest/Lift",
        "imp/sight calls chest/Lift",
    ];
    assert_eq!(edges, wanted);
}

#[test]
fn an_interact_with_a_verb_runs_that_or_nothing() {
    let mut gallery = Simulation::open(GALLERY, 1).unwrap();
    gallery.submit(Interact::new("lever"));
    run(&mut gallery, 30);
    for _ in 0..2 {
        gallery.submit(Interact::new("door").verb("open"));
    }
    let events = serde_json::to_value(run(&mut gallery, 1)).unwrap();
    assert_eq!(texts(&events, "/event"), ["action_started", "command_failed"]);
    assert!(events[1]["message"].as_str().unwrap().contains("offers `Close` now, and not `open`"));
}

#[test]
fn a_page_is_told_what_came_of_its_own_commands_and_each_runs_once() {
    let mut gallery = Simulation::open(GALLERY, 1).unwrap();
    let page = open(&mut gallery);
    let commands = json!([
        { "cmd": "interact", "object": "dor" }, { "cmd": "query", "object": "lamb" }, { "cmd": "interact", "object": "door" },
        { "cmd": "set_var", "object": "door", "name": "opened", "op": "add", "value": 0.0004 },
    ]);
    let send = || page.post(ASK, json!({ "ask": "command", "text": commands.to_string(), "key": "one" }));
    let ack = send();
    let outcome = || page.post(ASK, json!({ "ask": "outcome", "from": ack["tick"], "writes": ack["writes"] }));
    assert!(send() == ack && ack["replies"][0]["error"].is_string() && outcome().is_null());
    gallery.submit(Interact::new("gate"));
    gallery.submit(Execute::new("echo"));
    run(&mut gallery, 2);
    assert_eq!(texts(&outcome()["failures"], "/event/object"), ["dor", "door"]);
    assert_eq!(super::state(&page, "", "door", None)["vars"]["opened"], 0.0004);

    gallery.submit(Interact::new("door").node("Knob"));
    for _ in 0..2 {
        gallery.submit(Interact::new("door").choice(7));
    }
    run(&mut gallery, 1);
    let warnings = page.post(ASK, json!({ "ask": "warnings" }));
    let of_door = warnings.as_array().unwrap().iter().filter(|it| it["event"]["object"] == "door");
    assert_eq!(Vec::from_iter(of_door.map(|it| &it["count"])), [1, 2]);
}

#[test]
fn the_tree_is_searched_by_states_and_the_mail_by_senders() {
    let mut vault = Simulation::open(VAULT, 1).unwrap();
    let page = open(&mut vault);
    run(&mut vault, 50);
    let found = |search| {
        texts(&page.post(ASK, json!({ "ask": "actors", "search": search, "limit": 99 }))["rows"], "/actor/name")
    };
    assert_eq!(found("locked"), ["plant_door"]);
    assert_eq!(found("landing closed"), ["landing1", "landing2"]);
    assert_eq!(found("night"), ["greeting"]);
    let mail = page.post(ASK, json!({ "ask": "mail", "search": "landing0/open drive" }));
    assert!(
        mail["messages"].as_array().unwrap().iter().any(|it| it["from"] == "landing0/Open" && it["to"] == "landing0")
    );
}

#[test]
fn a_reloads_events_show_at_once_and_in_its_log() {
    let (shell, mut world) = (Shell::new(), simulation(&format!("{YARD}\n[objects.urn]\nvars.ash = 1")));
    world.record(shell.path("a.mcap")).unwrap();
    let page = open(&mut world);
    page.post(ASK, json!({ "ask": "break", "on": { "event": "state_dropped" } }));
    run(&mut world, 5);
    world.reload_scene(&scene(YARD)).unwrap();
    let check = |page: &Http| {
        let events = page.post(ASK, json!({ "ask": "events", "tick": 5 }));
        assert_eq!(texts(&events, "/event/event"), ["state_dropped", "scene_reloaded"]);
        assert_eq!(page.post(ASK, json!({ "ask": "events", "tick": 4 })), json!([]));
        assert_eq!(texts(&page.post(ASK, json!({ "ask": "warnings" })), "/name")[0], "state_dropped");
        assert_eq!(
            page.post(ASK, json!({ "ask": "next", "tick": 0, "on": { "event": "scene_reloaded" } }))["hit"]["shown"],
            5
        );
        assert_eq!(
            page.post(ASK, json!({ "ask": "why_event", "tick": 5, "event": events[0]["event"] }))["is_between_steps"],
            true
        );
    };
    check(&page);
    assert_eq!(page.post(ASK, json!({ "ask": "status" }))["hit"]["shown"], 5);
    run(&mut world, 5);
    world.stop_recording().unwrap();
    let log = Served::spawn(&shell, shell.command(&["replay", "a.mcap", "--dashboard"]));
    eventually(|| log.post(ASK, json!({ "ask": "status" }))["unread"] == 0);
    check(&log);
}

#[test]
fn a_served_world_stops_at_a_reload() {
    let shell = Shell::new();
    let server = Served::start(&shell, &["--in-memory"]);
    server.post(ASK, json!({ "world": "hall", "ask": "break", "on": { "event": "scene_reloaded" } }));
    let tick = server.post("hall/commands", json!({ "cmd": "reload_scene" }))["tick"].take();
    eventually(|| server.get("hall")["paused"] == true);
    assert_eq!(server.get("hall")["tick"], tick);
    server.post("hall/commands", json!({ "cmd": "reload_scene" }));
    server.post("hall/clock", json!({ "paused": false }));
    eventually(|| server.get("hall")["tick"].as_u64() > tick.as_u64().map(|tick| tick + 5));
}
