//! Groups with commands, and rules on events and timers.

use serde_json::json;

use super::{of_kind, open, refuses, warnings};
use crate::support::{query, run, submit};
use crate::trials::{Trial, floor, require, sweep};

#[test]
fn a_timer_beats_at_each_multiple_of_its_period_while_its_gates_hold() {
    sweep(150, |dice| {
        let (rate, millis) = (dice.pick(&[7u64, 30, 60, 144]), 1 + dice.below(700) as u64);
        let (on, off) = (dice.below(40) as u64, 60 + dice.below(200) as u64);
        let count = json!({ "cmd": "set_var", "name": "n", "op": "add", "value": 1 });
        let rule = json!({ "every": millis as f64 / 1e3, "when": ["{on==true}"], "commands": [count] });
        let mut trial = Trial::new(
            &json!({ "tick_rate": rate, "objects": { "o": { "vars": { "n": 0, "on": false }, "rules": [rule] } } }),
        );
        for tick in 0..300 {
            if tick == on || tick == off {
                trial.give(json!({ "cmd": "set_var", "object": "o", "name": "on", "value": tick == on }));
            }
            if dice.one_in(60) {
                let save = trial.0.save_bytes().unwrap();
                trial.0.load_bytes(&save).unwrap();
            }
            trial.step(1);
        }
        let found: Vec<_> = trial
            .events("var_changed")
            .into_iter()
            .filter(|event| event["name"] == "n")
            .map(|event| event["tick"].as_u64().unwrap())
            .collect();
        let mut expected: Vec<_> =
            (1..).map(|beat| on + (beat * millis * rate).div_ceil(1_000)).take_while(|&tick| tick <= off).collect();
        expected.dedup();
        require!(found == expected, "every {millis} ms at {rate} Hz from {on} to {off}: {found:?}, not {expected:?}");
        Ok(())
    });
}

#[test]
fn a_crate_breaks_by_the_momentum_of_its_fall() {
    sweep(60, |dice| {
        let (mass, height) = (dice.magnitude(1.0, 80.0), dice.magnitude(0.2, 8.0));
        let (momentum, breaks) = (mass * (2.0 * 9.81 * height).sqrt(), dice.one_in(2));
        let on = json!({ "event": "collision_enter", "impulse": { "min": momentum * if breaks { 0.7 } else { 1.4 } } });
        let pay = json!({ "cmd": "set_var", "object": "#Actor", "name": "hit", "value": true });
        let mut ground = floor();
        ground["vars"] = json!({ "hit": false });
        let falling = json!({
            "position": [0, height + 0.5, 0], "collider": { "box": [1, 1, 1] }, "body": { "mass": mass },
            "rules": [{ "on": on, "commands": [{ "cmd": "despawn" }, pay] }],
        });
        let objects = if dice.one_in(2) {
            json!({ "floor": ground, "crate": falling })
        } else {
            json!({ "crate": falling, "floor": ground })
        };
        let mut trial = Trial::new(&json!({ "objects": objects }));
        trial.step(120);
        let found = [!trial.events("despawned").is_empty(), query(&trial.0, "floor")["vars"]["hit"] == true];
        require!(found == [breaks; 2], "{mass} kg from {height} m: {found:?}");
        Ok(())
    });
}

#[test]
fn a_rule_hears_its_own_events_the_games_and_those_that_it_names() {
    let scene = r##"
        objects.hero = { controller = {}, vars.jumps = 0 }
        objects.vase.rules = [{ on.event = "despawned", commands = [{ cmd = "spawn", object = "coin", prefab = "coin" }] }]
        objects.jug = {}
        prefabs.coin = {}
        texts.line = { text = "Hi", cps = 60, animation = "typewriter", play_on_start = true }
        [objects.game]
        vars = { heard = "" }
        rules = [
          { on = { event = "despawned" }, commands = [{ cmd = "set_var", name = "heard", op = "append", value = "own " }] },
          { on = { event = "despawned", object = "VASE" }, commands = [{ cmd = "set_var", name = "heard", op = "append", value = "vase " }] },
          { on = { event = "text_completed", object = "line" }, commands = [{ cmd = "set_var", name = "heard", op = "append", value = "line " }] },
          { on = { event = "input_pressed", action = "jump" }, when = ["#Actor{jumps<1}"], commands = [{ cmd = "set_var", object = "#Actor", name = "jumps", op = "add", value = 1 }] },
        ]"##;
    let mut simulation = open(&[("s.toml", scene)]);
    submit(&simulation, r#"{"cmd":"despawn","object":"jug"}"#);
    submit(&simulation, r#"{"cmd":"despawn","object":"vase"}"#);
    for pressed in [true, false, true] {
        submit(&simulation, &json!({ "cmd": "key", "key": "Space", "pressed": pressed }).to_string());
        run(&mut simulation, 30);
    }
    assert_eq!(query(&simulation, "game")["vars"]["heard"], "vase line ");
    assert_eq!(query(&simulation, "hero")["vars"]["jumps"], 1);
    assert!(simulation.node_id("coin", "Root").is_some());
}

#[test]
fn a_rule_that_could_never_fire_is_refused_at_its_line() {
    for (rule, words) in [
        ("on = { event = 'colision_enter' }", "collision_enter"),
        ("on = { event = 'collision_enter', impuls = 3 }", "`impulse`"),
        ("on = { event = 'collision_enter', impulse = 'hard' }", "is never text"),
        ("on = { event = 'collision_enter', impulse = { least = 3 } }", "least"),
        ("on = { event = 'collision_enter', impulse = { min = 3, max = 2 } }", "above its `max`"),
        ("on = { event = 'collision_enter', normal = 1 }", "cannot be tested"),
        ("on = { event = 'action_rejected', reason = 'gates' }", "`gate`"),
        ("on = { event = 'action_tick' }", "cannot hear"),
        ("on = 'despawned'", "which event"),
        ("on = { event = 'despawned' }, every = 1", "cannot have `every`"),
        ("every = 0", "above 0"),
        ("every = 1, retry = true", "cannot have `retry`"),
    ] {
        refuses(&[("s.toml", &format!("[objects.o]\nrules = [{{ {rule} }}]"))], &["s.toml:2:", words]);
    }
}

#[test]
fn each_node_has_its_own_run_and_keeps_self_to_the_end() {
    let scene = r##"
        [objects.rack]
        nodes = { A.tags = ["!Pull"], B.tags = ["!Pull"] }
        states = { Out.position = [0, 0, 1], Lit.scale = [2, 2, 2] }
        groups.Pull = { actions.Move = { target = "#Self", keyframes = [{ time = 0.2, state = "Out" }] }, on_completed = ["!Glow #Self"] }
        groups.Glow.actions.Grow.keyframes = [{ time = 0.1, state = "Lit" }]"##;
    let mut simulation = open(&[("s.toml", scene)]);
    for node in ["A", "B"] {
        submit(&simulation, &json!({ "cmd": "interact", "object": "rack", "node": node }).to_string());
    }
    let mut events = run(&mut simulation, 12);
    // By names, with `on_completed` still held over.
    simulation.reload_scene(&super::compile(&[("s.toml", &format!("{scene}\n# edited"))]).unwrap()).unwrap();
    events.extend(run(&mut simulation, 30));
    let done: Vec<_> =
        of_kind(&events, "action_completed").iter().map(|event| event["group"].as_str().unwrap()).collect();
    assert_eq!(done, ["Pull:@A", "Pull:@B", "Glow:@A", "Glow:@B"]);
}

#[test]
fn the_prompt_shows_a_hint_and_never_a_gate() {
    let scene = r##"
        objects.player = { interactor = {}, vars.keys = 0 }
        [objects.door]
        position = [0, 0, -1]
        tags = [">Open >Force"]
        groups.Open = { label = "Unlock", gates = ["#Actor{keys>0}"], hint = "It needs a key.", commands = [{ cmd = "despawn" }] }
        groups.Force = { gates = ["#Actor{keys>5}"], commands = [{ cmd = "despawn" }] }"##;
    let mut simulation = open(&[("s.toml", scene)]);
    run(&mut simulation, 1);
    let rows = simulation.engine().draw_list(0, &[]).unwrap().prompt.unwrap().choices;
    let words: Vec<_> = rows.iter().map(|row| (row.label.as_deref(), row.message.as_deref())).collect();
    assert_eq!(words, [(Some("Unlock"), Some("It needs a key.")), (None, None)]);
    assert!(query(&simulation, "door")["points"][0]["choices"][0]["message"].as_str().unwrap().contains("keys"));
}

#[test]
fn a_label_in_a_tag_and_a_base_prefabs_gate_get_the_right_messages() {
    let labelled = "[objects.o]\ntags = ['>Ask (Where am I?)']\ngroups.Ask.label = 'x'";
    refuses(&[("s.toml", labelled)], &["a tag cannot have a label", "`label ="]);
    let base = r#"
        objects.floor = { position = [0, -0.5, 0], collider.box = [9, 1, 9] }
        prefabs.base = { passage = { extent = [1, 1, 0.2], open_when = ":Open" }, states.Open.position = [0, 2, 0] }
        objects.gate = { prefab = "base", groups.Lift.actions.Up.keyframes = [{ time = 1, state = "Open" }] }"#;
    assert_eq!(warnings(&[("s.toml", base)]), [""; 0]);
    assert!(warnings(&[("s.toml", &format!("{base}\nobjects.bare.prefab = 'base'"))])[0].contains("can never pass"));
}
