//! Levels, checkpoints and players.

use std::collections::BTreeMap;

use cuework::Simulation;
use serde_json::{Value, json};

use super::{compile, of_kind, open, refuses, warnings};
use crate::support::{query, read, run, submit};
use crate::trials::{require, sweep};

const HALL: &str = r##"
    name = "hall"
    levels.crypt = "under/crypt.toml"
    players = { prefab = "guest", spawn = "%Start" }
    materials.stone.color = "#ff0000"
    prefabs.guest = { character = {}, controller = {}, vars.gold = 0 }
    texts.purse = { text = "{gold}", values.gold = 0, persist = true }
    [objects]
    floor = { position = [0, -0.5, 0], collider.box = [30, 1, 30] }
    door = { position = [-3, 0, 0], tags = ["=Start"] }
    chest = { vars.n = 0, shape.box = [1, 1, 1], materials = ["stone"] }
    key = { vars.cut = "hall" }
    lamp = { parent = "hero", position = [0, 2, 0] }
    [objects.hero]
    persist = true
    vars.n = 0
    mesh = "biped.gltf"
    animator.params.pace = 0
    nodes.Fan = {}
    states.Up.position = [0, 1, 0]
    groups.Wave = { easing = "linear", actions.Move = { target = "@Fan", keyframes = [{ time = 1, state = "Up" }] } }"##;

const CRYPT: &str = r##"
    materials.stone.color = "#0000ff"
    [objects]
    floor = { position = [0, -0.5, 0], collider.box = [30, 1, 30] }
    door = { position = [7, 0, 7], rotation = [0, 90, 0], tags = ["=Start"] }
    chest = { vars.n = 0, shape.box = [1, 1, 1], materials = ["stone"] }
    key = { vars.cut = "crypt" }
    ball = { position = [0, 40, 0], collider.sphere = 0.3, body = {} }"##;

const GAME: [(&str, &str); 2] = [("hall.toml", HALL), ("under/crypt.toml", CRYPT)];

fn give(simulation: &mut Simulation, commands: &[Value]) -> Vec<Value> {
    commands.iter().for_each(|command| submit(simulation, &command.to_string()));
    run(simulation, 1)
}

fn go(level: &str) -> Value {
    json!({ "cmd": "change_level", "level": level, "entry": "door" })
}

fn place(simulation: &Simulation, object: &str) -> glam::Vec3 {
    serde_json::from_value(query(simulation, object)["nodes"]["Root"]["world_position"].clone()).unwrap()
}

/// Carries the world over by names, as an edit or a later release does.
fn reopen(simulation: &mut Simulation, edit: usize) {
    let (save, hall) = (simulation.save_bytes().unwrap(), format!("{HALL}\n# {edit}"));
    *simulation = open(&[("hall.toml", &hall), GAME[1]]);
    simulation.load_bytes(&save).unwrap();
    assert_eq!(simulation.events().len(), 0);
}

/// The level, the hero's variable, and that of each level's chest.
type Model = (&'static str, usize, BTreeMap<&'static str, usize>);

#[test]
fn any_walk_through_levels_checkpoints_and_saves_keeps_what_a_plain_model_does() {
    sweep(25, |dice| {
        let (mut simulation, mut now, mut kept) =
            (open(&GAME), Model::from(("hall", 0, <_>::default())), BTreeMap::new());
        for turn in 1..40 {
            let (name, object, level) =
                (dice.pick(&["a", "b"]), dice.pick(&["hero", "chest"]), dice.pick(&["hall", "crypt"]));
            let command = match dice.below(7) {
                0 | 1 => {
                    now.0 = level;
                    go(level)
                }
                2 => {
                    kept.insert(name, now.clone());
                    json!({ "cmd": "checkpoint", "name": name })
                }
                3 => {
                    now = kept.get(name).cloned().unwrap_or(now);
                    json!({ "cmd": "restore_checkpoint", "name": name })
                }
                _ => {
                    *if object == "hero" { &mut now.1 } else { now.2.entry(now.0).or_default() } = turn;
                    json!({ "cmd": "set_var", "object": object, "name": "n", "value": turn })
                }
            };
            if dice.one_in(8) {
                reopen(&mut simulation, turn);
            }
            let events = give(&mut simulation, std::slice::from_ref(&command));
            require!(
                events.iter().all(|event| event["tick"] == turn - 1 && event["event"] != "state_dropped"),
                "{events:?}"
            );
            let found = json!([
                simulation.tick(),
                simulation.scene().name(),
                query(&simulation, "hero")["vars"]["n"],
                query(&simulation, "chest")["vars"]["n"]
            ]);
            let expected = json!([turn, now.0, now.1, now.2.get(now.0).unwrap_or(&0)]);
            require!(found == expected, "after {command}: {found}, not {expected}");
        }
        Ok(())
    });
}

#[test]
fn what_hangs_on_a_traveller_and_what_it_is_doing_come_along() {
    let mut simulation = open(&GAME);
    give(
        &mut simulation,
        &[
            json!({ "cmd": "attach", "object": "key", "parent": "hero", "joint": "Head" }),
            json!({ "cmd": "execute", "object": "hero", "action": "Wave" }),
            json!({ "cmd": "set_param", "object": "hero", "name": "pace", "value": 0.5 }),
            json!({ "cmd": "set_text", "object": "purse", "values": { "gold": 9 } }),
        ],
    );
    run(&mut simulation, 28);
    let on_head = place(&simulation, "key").y;
    let events = give(&mut simulation, &[go("crypt")]);
    assert!(of_kind(&events, "despawned").is_empty() && of_kind(&events, "spawned").is_empty());
    for edit in 0..2 {
        let hero = query(&simulation, "hero");
        assert_eq!(
            (&hero["nodes"]["Fan"]["position"][1], &hero["animator"]["params"]["pace"]),
            (&json!(0.5), &json!(0.5))
        );
        assert!(place(&simulation, "lamp").abs_diff_eq([7.0, 2.0, 7.0].into(), 1e-5));
        assert!((place(&simulation, "hall/key").y - on_head).abs() < 1e-4 && on_head > 1.0);
        assert_eq!(["key", "hall/key"].map(|key| query(&simulation, key)["vars"]["cut"].clone()), ["crypt", "hall"]);
        assert_eq!(query(&simulation, "chest")["nodes"]["Root"]["materials"], json!(["crypt/stone"]));
        assert_eq!(query(&simulation, "purse")["plain"], "9");
        reopen(&mut simulation, edit);
    }
    assert_eq!(of_kind(&run(&mut simulation, 40), "action_completed")[0]["tick"], 59);
}

#[test]
fn a_level_stands_still_while_it_is_left() {
    let fall = |absence: u64| {
        let mut simulation = open(&GAME);
        give(&mut simulation, &[go("crypt")]);
        run(&mut simulation, 20);
        give(&mut simulation, &[go("hall")]);
        run(&mut simulation, absence);
        give(&mut simulation, &[go("crypt")]);
        run(&mut simulation, 20);
        place(&simulation, "ball").y
    };
    assert!(fall(0) == fall(77) && (fall(0) - (40.0 - 9.81 / 2.0 * (43.0f32 / 60.0) * (43.0f32 / 60.0))).abs() < 0.1);
}

#[test]
fn players_walk_on_through_a_door_and_stay_joined_at_a_checkpoint() {
    let mut simulation = open(&GAME);
    let player = |cmd: &str, player: u8| json!({ "cmd": cmd, "player": player });
    give(
        &mut simulation,
        &[player("join", 1), player("join", 2), player("join", 4), json!({ "cmd": "checkpoint", "name": "a" })],
    );
    give(&mut simulation, &[json!({ "cmd": "key", "key": "W", "pressed": true, "player": 1 }), go("crypt")]);
    run(&mut simulation, 60);
    let (walker, idler) = (place(&simulation, "guest1"), place(&simulation, "guest2"));
    assert!(walker.x < 5.0 && (walker.z - 7.0).abs() < 1.0 && walker.y.abs() < 0.1, "{walker}");
    assert!(idler.distance([7.0, 0.0, 7.0].into()) < 1.5 && idler.y.abs() < 0.1, "{idler}");

    give(&mut simulation, &[player("leave", 2), player("join", 3), json!({ "cmd": "despawn", "object": "guest4" })]);
    let events = give(&mut simulation, &[json!({ "cmd": "restore_checkpoint", "name": "a" })]);
    assert!(of_kind(&events, "player_joined").is_empty() && of_kind(&events, "level_changed").len() == 1);
    let objects = [1, 2, 3, 4].map(|player| {
        read(&simulation, json!({ "cmd": "query", "system": "input", "player": player }))["object"].clone()
    });
    assert_eq!(json!(objects), json!(["guest1", null, "guest3", "guest4"]));
    give(&mut simulation, &[player("leave", 3), player("leave", 4)]);
    run(&mut simulation, 60);
    assert!(simulation.node_id("guest2", "Root").is_none() && place(&simulation, "guest1").z < -2.0);
}

#[test]
fn a_jump_to_nowhere_fails_and_changes_nothing() {
    let mut entry = go("crypt");
    entry["entry"] = "dor".into();
    for (command, words) in [
        (go("cript"), "`crypt`"),
        (entry, "`door`"),
        (json!({ "cmd": "restore_checkpoint", "name": "a" }), "no checkpoint"),
    ] {
        let (mut tried, mut idle) = (open(&GAME), open(&GAME));
        let events = give(&mut tried, &[command]);
        assert!(events[0]["message"].as_str().unwrap().contains(words), "{events:?}");
        give(&mut idle, &[]);
        assert_eq!(tried.hash(), idle.hash());
    }
    let mut simulation = open(&GAME);
    let takes: Vec<_> = (0..65).map(|name| json!({ "cmd": "checkpoint", "name": name.to_string() })).collect();
    assert_eq!(of_kind(&give(&mut simulation, &takes), "command_failed").len(), 1);
}

#[test]
fn a_rollback_across_a_change_of_level_takes_it_back() {
    let mut simulation = open(&GAME);
    let before = simulation.snapshot().unwrap();
    give(&mut simulation, &[go("crypt")]);
    let hash = simulation.hash();
    simulation.restore(&before).unwrap();
    assert_eq!(simulation.scene().name(), "hall");
    assert!(give(&mut simulation, &[go("crypt")]).is_empty() && simulation.hash() == hash);
}

#[test]
fn a_level_that_an_edit_removes_is_reported() {
    let mut simulation = open(&GAME);
    for command in [go("crypt"), json!({ "cmd": "checkpoint", "name": "deep" }), go("hall")] {
        give(&mut simulation, &[command]);
    }
    simulation.reload_scene(&compile(&[("hall.toml", &HALL.replace("levels.crypt", "# "))]).unwrap()).unwrap();
    let events = run(&mut simulation, 1);
    let lost: Vec<_> =
        of_kind(&events, "state_dropped").iter().map(|event| json!([event["object"], event["what"]])).collect();
    assert_eq!(lost, [json!(["crypt", "level"]), json!(["deep", "checkpoint"])]);
    assert!(simulation.node_id("hero", "Fan").is_some());
}

#[test]
fn levels_that_do_not_fit_together_are_refused_or_warned_of() {
    let with = |crypt| {
        [("a.toml", "levels.b = 'b.toml'\nbuses.music.volume = 1\nobjects.hero.persist = true"), ("b.toml", crypt)]
    };
    refuses(&with("tick_rate = 30"), &["b.toml:1", "as the first level has"]);
    refuses(&with("\nbuses.music.volume = 0.5"), &["b.toml:2", "defined otherwise in a.toml"]);
    refuses(&with("levels.c = 'c.toml'"), &["b.toml:1", "cannot read"]);
    refuses(&with("players.prefab = 'x'"), &["b.toml:1", "no prefab `x`"]);
    assert_eq!(warnings(&with("levels.a = 'a.toml'\nbuses.music.volume = 1\nobjects.hero.persist = true")), [""; 0]);
    assert!(warnings(&with("objects.hero = {}"))[0].contains("takes this one's place"));
    let door = "objects.o.groups.Go.commands = [{ cmd = 'change_level', level = 'a', entry = 'her' }]";
    assert_eq!(warnings(&with(door)), ["b.toml:1 the level `a` has no object `her`"]);
}

#[test]
fn a_hundred_trips_leave_memory_level() {
    let mut simulation = Simulation::new(&compile(&GAME).unwrap(), 1);
    let mut trips = |count| {
        allocation_counter::measure(|| {
            for level in ["crypt", "hall"].repeat(count) {
                give(&mut simulation, &[go(level), json!({ "cmd": "checkpoint", "name": "door" })]);
                simulation.poses(1.0);
            }
        })
    };
    // The crypt's ball lands meanwhile, and its contacts take memory.
    trips(300);
    let grown = trips(100).bytes_current;
    assert!(grown < 4_096, "{grown}");
}

#[test]
fn a_traveller_that_meets_a_namesake_keeps_its_wiring_and_gets_its_name_back() {
    let hall = r#"name = "hall"
        levels.crypt = "crypt.toml"
        objects.door = {}
        objects.torch = { parent = "hero", vars.fuel = 9 }
        [objects.hero]
        persist = true
        vars.heard = 0
        groups.Burn.commands = [{ cmd = "set_var", object = "torch", name = "fuel", op = "add", value = -1 }]
        rules = [{ on = { event = "var_changed", object = "torch" }, commands = [{ cmd = "set_var", name = "heard", op = "add", value = 1 }] }]"#;
    let crypt = r#"objects.torch.vars.fuel = 100
        objects.door.groups.Burn.commands = [{ cmd = "set_var", object = "torch", name = "fuel", op = "add", value = -1 }]"#;
    let mut simulation = open(&[("hall.toml", hall), ("crypt.toml", crypt)]);
    let burn = |object: &str| json!({ "cmd": "execute", "object": object, "action": "Burn" });
    let fuel = |simulation: &Simulation, name| query(simulation, name)["vars"]["fuel"].clone();
    for trip in 1..4 {
        give(&mut simulation, &[go("crypt")]);
        give(&mut simulation, &[burn("hero"), burn("door")]);
        run(&mut simulation, 4);
        assert_eq!([fuel(&simulation, "hall/torch"), fuel(&simulation, "torch")], [9 - trip, 100 - trip]);
        give(&mut simulation, &[go("hall")]);
        assert_eq!([fuel(&simulation, "torch"), query(&simulation, "hero")["vars"]["heard"].take()], [9 - trip, trip]);
    }
}

#[test]
fn a_player_who_leaves_drops_the_key_and_one_who_stays_needs_no_spawn_point() {
    let mut simulation = open(&GAME);
    let player = |cmd: &str, player: u8| json!({ "cmd": cmd, "player": player });
    give(&mut simulation, &[player("join", 1), json!({ "cmd": "attach", "object": "key", "parent": "guest1" })]);
    give(&mut simulation, &[go("crypt")]);
    give(&mut simulation, &[player("join", 2), json!({ "cmd": "despawn", "object": "door" })]);
    let events = give(&mut simulation, &[player("leave", 1)]);
    assert_eq!(json!(of_kind(&events, "despawned").len()), 1);
    assert_eq!(query(&simulation, "hall/key")["vars"]["cut"], "hall");

    give(&mut simulation, &[player("leave", 2), json!({ "cmd": "checkpoint", "name": "alone" })]);
    assert_eq!(of_kind(&give(&mut simulation, &[player("join", 3)]), "command_failed").len(), 1);
    give(&mut simulation, &[go("hall")]);
    give(&mut simulation, &[player("join", 3)]);
    give(&mut simulation, &[json!({ "cmd": "restore_checkpoint", "name": "alone" })]);
    give(&mut simulation, &[player("join", 4)]);
    assert!(["guest3", "guest4"].iter().all(|name| simulation.node_id(name, "Root").is_some()));
}

#[test]
fn the_stored_save_of_a_game_opens_by_name_with_all_its_levels() {
    let hall = concat!(include_str!("../../fixtures/1/game/hall.toml"), "# An edit.");
    let mut simulation = open(&[("hall.toml", hall), ("crypt.toml", include_str!("../../fixtures/1/game/crypt.toml"))]);
    simulation.load_bytes(include_bytes!("../../fixtures/1/game/tick-50.save")).unwrap();
    assert!(of_kind(&run(&mut simulation, 15), "state_dropped").is_empty());
    let vars =
        |simulation: &Simulation, names: [&str; 3]| json!(names.map(|name| query(simulation, name)["vars"].take()));
    assert_eq!(
        vars(&simulation, ["door", "hall/key", "hero1"]),
        json!([{ "n": 3 }, { "cut": "hall" }, { "beats": 2 }])
    );
    give(&mut simulation, &[go("hall")]);
    assert_eq!(vars(&simulation, ["door", "key", "hero1"]), json!([{ "n": 2 }, { "cut": "hall" }, { "beats": 2 }]));
    give(&mut simulation, &[json!({ "cmd": "restore_checkpoint", "name": "start" })]);
    assert_eq!(vars(&simulation, ["door", "key", "hero1"]), json!([{ "n": 1 }, { "cut": "hall" }, { "beats": 0 }]));
}
