//! `why`, `diff` and `--trace`.

use std::sync::Arc;

use cuework::command::{Execute, Query, SetVar};
use cuework_inspect::{History, ReplayCursor};
use cuework_io::Log;
use serde_json::{Value, json};

use crate::support::{COURTYARD, GALLERY, GALLERY_SCRIPT, Shell, YARD, run, scene, simulation};

fn record(shell: &Shell, scene: &str, script: &str, ticks: u64, log: &str) {
    let arguments = ["run", scene, "--script", "s.jsonl", "--ticks", &ticks.to_string(), "--record", log];
    shell.write("s.jsonl", script).cuework(&arguments).expect(0, &[]);
}

fn gallery_script() -> String {
    std::fs::read_to_string(GALLERY_SCRIPT).unwrap()
}

fn why(shell: &Shell, arguments: &str) -> Value {
    let arguments: Vec<_> = "why a.mcap --json --object".split(' ').chain(arguments.split(' ')).collect();
    shell.cuework(&arguments).expect(0, &[]).stdout.parse().unwrap()
}

/// Each link as its tick and name, less the plumbing between a tag and its run.
fn links(chain: &Value) -> String {
    let links = chain.as_array().unwrap().iter().map(|link| (&link["tick"], link["name"].as_str().unwrap()));
    let links = links.filter(|(_, name)| !["Tag", "Clause", "Call"].contains(name));
    links.map(|(tick, name)| format!("{tick} {name}")).collect::<Vec<_>>().join(", ")
}

#[test]
fn why_goes_back_through_a_rule_and_a_checkpoint_to_the_command() {
    let shell = Shell::new();
    record(&shell, GALLERY, &gallery_script(), 1_300, "a.mcap");
    let lamp = why(&shell, "LAMP --node root");
    assert_eq!((&lamp["object"], &lamp["node"], &lamp["state"]), (&json!("lamp"), &json!("Root"), &json!("Lit")));
    let chain =
        "580 interact, 580 Start, 609 keyframe_reached, 610 set_var, 610 SetVar, 610 Rule, 611 Start, 640 Release";
    assert_eq!((links(&lamp["chain"]), &lamp["refusal"]), (chain.to_owned(), &Value::Null));
    assert_eq!(links(&why(&shell, "door --node Leaf")["chain"]), "580 interact, 580 Start, 639 Release");
    assert!(links(&why(&shell, "door --var opened")["chain"]).ends_with("610 SetVar"));
    assert!(links(&why(&shell, "fan")["chain"]).starts_with("0 Start"));
    assert_eq!(why(&shell, "room")["chain"], json!([]));

    for tick in ["10", "580"] {
        let door = why(&shell, &format!("door --node Hinge --tick {tick}"));
        let (refusal, saw) = (&door["refusal"], json!([{ "object": "lever", "node": "Arm", "value": "Locked" }]));
        assert_eq!(
            (&door["state"], &refusal["gate"], &refusal["saw"]),
            (&json!("Closed"), &json!("?%Lever:=Unlocked"), &saw)
        );
        assert_eq!(links(&refusal["chain"]), "10 interact, 10 action_rejected");
    }
    let words = shell.cuework(&["why", "a.mcap", "--object", "door", "--tick", "20"]).expect(0, &[]).stdout;
    assert!(words.contains("The gate ?%Lever:=Unlocked failed: it saw that lever/Arm is Locked."), "{words}");
    for (arguments, words) in [
        (&["dor"][..], "did you mean `door`"),
        (&["door", "--node", "Hinj"], "did you mean `Hinge`"),
        (&["door", "--var", "open"], "did you mean `opened`"),
        (&["door", "--tick", "1301"], "from tick 0 to 1300"),
    ] {
        shell.cuework(&[&["why", "a.mcap", "--object"], arguments].concat()).expect(2, &[words]);
    }
}

#[test]
fn why_follows_a_held_key_to_the_key() {
    let shell = Shell::new();
    let script = r#"{"cmd": "teleport", "object": "player", "position": [0, 0, -2.5]}
        {"tick": 5, "cmd": "key", "key": "Tab", "pressed": true}
        {"tick": 10, "cmd": "key", "key": "E", "pressed": true}"#;
    record(&shell, COURTYARD, script, 100, "a.mcap");
    let chain = links(&why(&shell, "gate --node Pin")["chain"]);
    assert!(chain.starts_with("10 key, 10 input, 10 use, 10 Press, 39 Hold, 40 Start"), "{chain}");
}

#[test]
fn why_knows_zones_tags_gates_texts_and_what_is_gone() {
    let shell = Shell::new();
    let more = r#"
        [objects.mat]
        vars.coins = 2
        tags = ["!Pay ?{coins>=3}"]
        proximity = { shape = "sphere", radius = 1, enter = ["!Pay"] }
        groups.Pay.actions.Take.keyframes = [{ commands = [{ cmd = "play_text", object = "hello" }, { cmd = "despawn", object = "cart" }] }]
        [objects.walker]
        position = [9, 0, 0]
        interactor = {}
        [texts.hello]
        text = "Hi"
    "#;
    let script = r#"{"tick": 1, "cmd": "interact", "object": "mat"}
        {"tick": 5, "cmd": "teleport", "object": "walker", "position": [0, 0, 0]}"#;
    record(shell.write("s.toml", format!("{YARD}{more}")), "s.toml", script, 30, "a.mcap");
    assert_eq!(why(&shell, "mat --tick 3")["refusal"]["saw"], json!([{ "object": "mat", "var": "coins", "value": 2 }]));
    let begun = "5 Proximity, 6 Start, 6 keyframe_reached";
    assert_eq!(links(&why(&shell, "hello")["chain"]), format!("{begun}, 7 play_text, 7 Play"));
    assert_eq!(links(&why(&shell, "cart")["chain"]), format!("{begun}, 7 despawn, 7 despawned"));
}

#[test]
#[cfg(feature = "script")]
fn why_goes_through_a_script() {
    let shell = Shell::new();
    let lua = "function onEvent(self, event) if event.event == 'action_completed' then command{cmd = 'execute', object = 'pump'} end end";
    shell
        .write("s.toml", YARD.replace("prefab = \"cart\"", "prefab = 'cart'\nscript = 'cart.lua'"))
        .write("cart.lua", lua);
    record(&shell, "s.toml", r#"{"cmd": "execute", "object": "cart"}"#, 62, "a.mcap");
    let chain = links(&why(&shell, "pump")["chain"]);
    assert!(chain.starts_with("0 execute, 0 Start, 59 action_completed, 59 onEvent, 60 execute, 60 Start"), "{chain}");
}

#[test]
fn diff_names_the_tick_the_command_and_the_field() {
    let shell = Shell::new();
    let (script, diff) = (gallery_script(), |other: &str, status| -> Value {
        shell.cuework(&["diff", "a.mcap", other, "--json"]).expect(status, &[]).stdout.parse().unwrap()
    });
    let count = r#"{"tick": 620, "cmd": "set_var", "object": "door", "name": "opened", "value": 7}"#;
    for (log, script, ticks) in [
        ("a.mcap", script.clone(), 650),
        ("same.mcap", script.clone(), 650),
        ("short.mcap", script.clone(), 50),
        ("count.mcap", format!("{script}{count}"), 650),
        ("idle.mcap", format!("{script}{}", r#"{"tick": 3, "cmd": "stop", "object": "door"}"#), 650),
    ] {
        record(&shell, GALLERY, &script, ticks, log);
    }
    assert_eq!(diff("same.mcap", 0)["equal"], true);
    let found = diff("count.mcap", 1);
    let wanted = json!([620, true, [[], [{ "cmd": "set_var", "object": "door", "name": "opened", "value": 7 }]], "door", "vars.opened", 1, 7]);
    assert_eq!(
        json!(["tick", "commands_differ", "commands", "actor", "field", "a", "b"].map(|key| &found[key])),
        wanted
    );
    let words = shell.cuework(&["diff", "a.mcap", "count.mcap"]).expect(1, &[]).stdout;
    assert!(
        ["tick 620", r#"count.mcap has {"cmd":"set_var""#, "door  vars.opened: 1, then 7"]
            .iter()
            .all(|part| words.contains(part)),
        "{words}"
    );
    let (idle, short) = (diff("idle.mcap", 1), diff("short.mcap", 1));
    assert_eq!(
        (&idle["tick"], &idle["changes"], &short["tick"], &short["commands_differ"]),
        (&json!(3), &json!([]), &json!(50), &json!(false))
    );

    for (log, scene) in [("a.mcap", YARD.to_owned()), ("b.mcap", YARD.replace("[6, 0, 0]", "[7, 0, 0]"))] {
        record(shell.write("s.toml", scene), "s.toml", r#"{"tick": 4, "cmd": "execute", "object": "cart"}"#, 70, log);
    }
    let found = diff("b.mcap", 1);
    assert!(
        found["scenes_differ"] == true
            && found["commands_differ"] == false
            && found["actor"] == "cart"
            && found["tick"] == 4,
        "{found}"
    );
    shell.cuework(&["diff", "a.mcap", "s.toml"]).expect(2, &["not a Cuework log"]);
}

#[test]
fn a_log_with_rollbacks_is_its_last_timeline() {
    let shell = Shell::new();
    for (log, is_mispredicted) in [("a.mcap", true), ("b.mcap", false)] {
        let mut simulation = simulation(YARD);
        simulation.record(shell.path(log)).unwrap();
        simulation.submit(Execute::new("pump"));
        run(&mut simulation, 10);
        if is_mispredicted {
            let before = simulation.snapshot().unwrap();
            simulation.submit(Execute::new("cart"));
            run(&mut simulation, 5);
            simulation.restore(&before).unwrap();
        }
        run(&mut simulation, 20);
    }
    shell.cuework(&["diff", "a.mcap", "b.mcap"]).expect(0, &[]);
    assert_eq!(why(&shell, "cart")["chain"], json!([]));
    assert!(links(&why(&shell, "pump")["chain"]).starts_with("0 execute"));
}

#[test]
fn any_tick_of_an_hour_is_at_most_600_steps_away() {
    const HOUR: u64 = 60 * 60 * 60;
    let (shell, text) = (Shell::new(), "[objects.clock]\nvars.seconds = 0");
    let (mut simulation, mut hashes) = (simulation(text), Vec::new());
    simulation.record(shell.path("a.mcap")).unwrap();
    for tick in 0..HOUR {
        if tick == 100_300 {
            simulation.reload_scene(&scene(&format!("{text}\n[objects.new]"))).unwrap();
        }
        hashes.push(simulation.hash());
        (tick % 60 == 59).then(|| simulation.submit(SetVar::new("clock", "seconds", (tick / 60 + 1) as f64)));
        run(&mut simulation, 1);
    }
    drop(simulation);
    let mut cursor = ReplayCursor::new(Arc::new(History::of([Log::open(&shell.path("a.mcap")).unwrap()]).unwrap()), 1);
    for tick in [HOUR - 1, 0, 599, 600, 601, 100_799, 100_300, 100_299]
        .into_iter()
        .chain((1..40).map(|turn| turn * 77_777 % HOUR))
    {
        let (before, engine) = (cursor.steps, cursor.seek(tick).unwrap());
        assert_eq!((engine.tick(), engine.digests().hash()), (tick, hashes[tick as usize]));
        assert_eq!(json!(engine.read(&Query::new().object("clock").into()).unwrap())["vars"]["seconds"], tick / 60);
        assert!(cursor.steps - before <= 600, "{tick} took {}", cursor.steps - before);
    }
}

#[test]
fn a_trace_has_every_step_phase_and_system_and_if_asked_every_message() {
    let shell = Shell::new();
    let trace = |more: &[&str]| {
        let arguments = ["run", GALLERY, "--script", GALLERY_SCRIPT, "--ticks", "20", "--trace", "t.json"];
        shell.cuework(&[&arguments, more].concat()).expect(0, &[]);
        serde_json::from_slice::<Value>(&shell.read("t.json")).unwrap()["traceEvents"].as_array().unwrap().clone()
    };
    let named =
        |events: &[Value], name: &str| events.iter().filter(|event| event["name"] == name).cloned().collect::<Vec<_>>();
    let events = trace(&[]);
    for name in ["decide", "advance", "move", "finish", "physics", "animation", "particles", "texts"] {
        let (steps, spans) = (named(&events, "step"), named(&events, name));
        assert_eq!((steps.len(), spans.len()), (20, 20), "{name}");
        for (step, span) in steps.iter().zip(&spans) {
            let [step, span] = [step, span].map(|event| ["ts", "dur"].map(|key| event[key].as_f64().unwrap()));
            assert!(step[0] <= span[0] && span[0] + span[1] <= step[0] + step[1] + 0.01, "{name} is inside its step");
        }
    }
    assert!(events.iter().all(|event| event["ph"] != "i"));
    assert_eq!(named(&trace(&["--trace-messages"]), "Call")[1]["args"]["cause"], "10.2");

    shell.write("s.toml", YARD).cuework(&["check", GALLERY, "--trace", "s.toml"]).expect(2, &["would be overwritten"]);
    shell.cuework(&["run", "s.toml", "--record", "new", "--trace", "new"]).expect(2, &["given twice"]);
    assert_eq!(shell.read("s.toml"), YARD.as_bytes());
}

#[test]
fn why_explains_an_agent_by_its_goal_and_what_holds_it_up() {
    let shell = Shell::new();
    shell.write(
        "gate.toml",
        "[objects]
        floor = { position = [0, -0.5, 0], collider.box = [2, 1, 20] }
        guard = { position = [0, 0, 4], agent = {} }
        [objects.gate]
        states.Up = {}
        groups.Raise.actions.Go.keyframes = [{ time = 3, state = 'Up' }]
        passage = { extent = [1, 1, 0.3], open_when = '=Up', open_with = 'Raise' }",
    );
    let script = r#"{"tick": 5, "cmd": "go_to", "object": "guard", "target": [0, 0, -4], "speed": 2}
        {"tick": 9, "cmd": "go_to", "object": "guard", "target": "nobody"}"#;
    record(&shell, "gate.toml", script, 100, "a.mcap");
    let agent = &why(&shell, "guard")["agent"];
    assert_eq!(
        (&agent["goal"], &agent["held_up"]),
        (&json!([0.0, 0.0, -4.0]), &json!({ "reason": "door", "by": "gate" }))
    );
    assert_eq!(links(&agent["chain"]), "5 go_to");
    let words = shell.cuework(&["why", "a.mcap", "--object", "guard"]).expect(0, &[]).stdout;
    assert!(
        words.starts_with("At tick 100, guard is on its way to [0.0, 0.0, -4.0] at 2 m/s, and waits for gate to open."),
        "{words}"
    );
    assert_eq!(why(&shell, "guard --tick 3")["agent"], Value::Null);
}

#[test]
fn why_follows_an_object_through_levels_and_checkpoints() {
    let shell = Shell::new();
    let things = "objects.chest.vars.n = 0\nobjects.door = {}\n";
    let hall = "name = 'hall'\nlevels.crypt = 'crypt.toml'\nobjects.hero.persist = true\nobjects.torch = { parent = 'hero', vars.n = 0 }";
    shell
        .write("hall.toml", format!("{things}{hall}"))
        .write("crypt.toml", format!("{things}objects.torch.vars.n = 0"));
    let set = |object: &str| json!({ "cmd": "set_var", "object": object, "name": "n", "value": 1 });
    let go = |level: &str| json!({ "cmd": "change_level", "level": level, "entry": "door" });
    let [take, restore] = ["checkpoint", "restore_checkpoint"].map(|cmd| json!({ "cmd": cmd, "name": "a" }));
    let commands = [set("chest"), set("torch"), take, go("crypt"), set("torch"), set("chest"), go("hall"), restore];
    let line = |(mut command, tick): (Value, u64)| {
        command["tick"] = (10 * tick).into();
        format!("{command}\n")
    };
    record(&shell, "hall.toml", &commands.into_iter().zip(1..).map(line).collect::<String>(), 90, "a.mcap");
    for (question, chain) in [
        ("chest --var n --tick 45", ""),
        ("torch --var n --tick 45", ""),
        ("hall/torch --var n --tick 55", "20 set_var, 20 SetVar"),
        ("chest --var n --tick 65", "60 set_var, 60 SetVar"),
        ("chest --var n --tick 75", "10 set_var, 10 SetVar"),
        ("torch --var n --tick 75", "20 set_var, 20 SetVar"),
        ("hero --tick 75", "70 change_level, 70 Arrive"),
        ("chest --var n", "80 restore_checkpoint, 80 checkpoint_restored"),
    ] {
        assert_eq!(links(&why(&shell, question)["chain"]), chain, "{question}");
    }
    shell.cuework(&["why", "a.mcap", "--object", "nobody"]).expect(2, &["no object `nobody`"]);
}
