//! `cuework explore`: each verdict, and that `run` bears out its scripts.

mod differential;
#[cfg(feature = "script")]
mod levels;
mod races;
mod sweeps;

use serde_json::{Value, json};

use crate::support::Shell;

const DOOR: &str = r#"
[prefabs.door]
nodes.Leaf = { initial_state = "Closed", tags = ["!Toggle"] }
states.Open.position = [0, 3, 0]
groups.Open.actions.Go = { target = "@Leaf", keyframes = [{ time = 0.2, state = "Open" }] }
groups.Close.actions.Go = { target = "@Leaf", keyframes = [{ time = 0.2, state = "@Zero" }] }
cycles.Toggle.groups = ["Open", "Close"]
"#;

/// Two rooms. The wall between them runs along X, with a gap in its middle.
const ROOMS: &str = r#"
navmesh = {}
[objects]
floor = { position = [0, -0.5, 0], collider.box = [10, 1, 20] }
west = { position = [-3, 1.5, 0], collider.box = [4, 3, 0.2] }
east = { position = [3, 1.5, 0], collider.box = [4, 3, 0.2] }
west_fence = { position = [-5.1, 1.5, 0], collider.box = [0.2, 3, 20] }
east_fence = { position = [5.1, 1.5, 0], collider.box = [0.2, 3, 20] }
north_fence = { position = [0, 1.5, -10.1], collider.box = [10, 3, 0.2] }
south_fence = { position = [0, 1.5, 10.1], collider.box = [10, 3, 0.2] }
hero = { position = [0, 0, 5], character = {}, interactor.eye = [0, 1.6, 0] }
[prefabs.lever]
states.On = {}
groups.Pull.actions.Go.keyframes = [{ time = 0.1, state = "On" }]
[prefabs.gate]
tags = ["=Gate"]
detectable = false
nodes.Leaf = { position = [0, 1.5, 0], collider.box = [2, 3, 0.1], initial_state = "Closed" }
states.Open.position = [0, 3, 0]
passage = { extent = [1.1, 1, 0.4], open_when = "@Leaf:=Open" }
groups.Open.actions.Go = { target = "@Leaf", keyframes = [{ time = 0.2, state = "Open" }] }
groups.Close.actions.Go = { target = "@Leaf", keyframes = [{ time = 0.2, state = "@Zero" }] }
"#;

struct Search {
    shell: Shell,
    scene: String,
    found: Value,
}

impl Search {
    #[track_caller]
    fn of_file(shell: Shell, scene: &str, status: i32, flags: &[&str]) -> Self {
        let outcome = shell.cuework(&[&["explore", scene, "--json", "--out", "out"], flags].concat());
        Self { found: outcome.expect(status, &["states a second"]).stdout.parse().unwrap(), shell, scene: scene.into() }
    }

    #[track_caller]
    fn of(scene: &str, status: i32, flags: &[&str]) -> Self {
        let shell = Shell::new();
        shell.write("scene.toml", scene);
        Self::of_file(shell, "scene.toml", status, flags)
    }

    /// The verdict, in the words of a level's first line.
    fn truth(&self) -> &'static str {
        match self.found["verdict"].as_str().unwrap() {
            "safe" => "safe",
            "undecided" => "undecided",
            _ if self.found["solvable"] == false => "unsolvable",
            _ if self.found["dead_ends"] != json!([]) => "dead end",
            _ => "broken",
        }
    }

    fn moves(&self, way: &str) -> Vec<&str> {
        let moves = self.found.pointer(&format!("{way}/moves")).unwrap_or_else(|| panic!("{}", self.found));
        moves.as_array().unwrap().iter().map(|made| made["words"].as_str().unwrap()).collect()
    }

    /// What the queries at the end of a script see when `run` plays it.
    fn replay(&self, script: &str) -> Vec<Value> {
        let run = self.shell.cuework(&["run", &self.scene, "--json", "--script", &format!("out/{script}.jsonl")]);
        let events: Vec<Value> = run.expect(0, &[]).stdout.lines().map(|line| line.parse().unwrap()).collect();
        assert!(events.iter().all(|event| event["event"] != "command_failed" && event["reason"] != "out_of_range"));
        events.into_iter().filter(|event| event["event"] == "reply").map(|mut event| event["value"].take()).collect()
    }
}

fn airlock(gate: &str) -> String {
    format!(
        r#"{DOOR}
        [objects]
        inner = {{ prefab = "door", tags = ["=Inner", "=Door"], groups.Open.gates = [{gate}] }}
        outer = {{ prefab = "door", tags = ["=Outer", "=Door"], groups.Open.gates = [{gate}] }}
        [explore]
        goal = ["%Outer@Leaf:=Open"]
        never = [["%Inner@Leaf:Open", "%Outer@Leaf:Open"]]"#
    )
}

#[test]
fn an_airlock_that_fails_only_in_mid_motion_is_caught() {
    let sound = Search::of(&airlock("'%Door:!Open'"), 0, &[]);
    assert!(sound.found["complete"] == true && sound.found["safe"] == true);
    assert_eq!(sound.moves("/goal"), ["use outer/Leaf: Toggle"]);
    assert_eq!(sound.replay("goal")[0]["states"], json!(["Open"]));

    let flawed = Search::of(&airlock("'%Door:!=Open'"), 1, &[]);
    assert_eq!(flawed.moves("/broken/0"), ["use inner/Leaf: Toggle", "use outer/Leaf: Toggle"]);
    assert!(flawed.replay("never-1").iter().all(|door| door["nodes"]["Leaf"]["state"] == "~Open"));
    // Doors that no wiring joins are still tried together, since the `never` names both.
    assert_eq!(Search::of(&airlock(""), 1, &[]).moves("/broken/0").len(), 2);
}

const KEY: &str = r##"
[objects.player]
vars.keys = 1
interactor = {}
[prefabs.lock]
states.Open = {}
groups.Unlock.gates = ["#Actor{keys>0}"]
groups.Unlock.actions.Go.keyframes = [
  { commands = [{ cmd = "set_var", object = "#Actor", name = "keys", op = "add", value = -1 }] },
  { time = 0.1, state = "Open" },
]
[objects.exit]
prefab = "lock"
position = [20, 0, 0]
tags = ["=Exit"]
groups.Slam = { gates = ["#Actor{keys>5}"], actions.Go.keyframes = [{ state = "@Zero" }] }
[explore]
goal = ["%Exit:=Open"]
"##;

#[test]
fn a_key_that_can_be_wasted_is_a_dead_end() {
    assert_eq!(Search::of(KEY, 0, &[]).found["never_started"], json!([{ "object": "exit", "group": "Slam" }]));
    let flawed = Search::of(&format!("{KEY}[objects.chest]\nprefab = 'lock'\nposition = [-9, 0, 0]"), 1, &[]);
    assert_eq!(flawed.found["dead_ends"].as_array().unwrap().len(), 1);
    assert_eq!((flawed.moves("/dead_ends/0"), &flawed.found["solvable"]), (vec!["use chest: Unlock"], &json!(true)));
    assert_eq!(flawed.replay("dead-end-1")[0]["points"][0]["choices"][0]["available"], false);

    let hopeless = Search::of(&KEY.replace("vars.keys = 1", "vars.keys = 0"), 1, &[]);
    assert!(hopeless.found["solvable"] == false && hopeless.found["complete"] == true);
    let words = hopeless.shell.cuework(&["explore", "scene.toml"]).expect(1, &[]).stdout;
    assert!(words.contains("The goal cannot be reached.") && words.contains("exit: Unlock"), "{words}");
}

#[test]
fn a_second_search_removes_the_stale_scripts_of_the_first_and_no_other_file() {
    let first = Search::of(&format!("{KEY}[objects.chest]\nprefab = 'lock'\nposition = [-9, 0, 0]"), 1, &[]);
    first.shell.write("scene.toml", KEY).write("out/dead-end-7.jsonl", "{\"tick\": 1, \"cmd\": \"query\"}\n");
    assert!(first.shell.path("out/dead-end-1.jsonl").exists());
    let second = Search::of_file(first.shell, "scene.toml", 0, &[]);
    let exists =
        ["goal", "dead-end-1", "dead-end-7"].map(|name| second.shell.path(&format!("out/{name}.jsonl")).exists());
    assert_eq!(exists, [true, false, true]);
}

#[test]
fn a_search_that_hits_its_limit_says_so_and_calls_nothing_safe() {
    let counter = r#"
        [objects.dial]
        tags = ["=Dial"]
        vars.turns = 0
        groups.Turn.actions.Go.keyframes = [{ commands = [{ cmd = "set_var", name = "turns", op = "add", value = 1 }] }]
        [explore]
        goal = ["%Dial{turns>=3}"]
        never = [["%Dial{turns>=1000}"]]"#;
    let cut = Search::of(counter, 1, &["--max-states", "20"]);
    let verdict = ["complete", "safe", "solvable", "states", "dead_states"].map(|key| &cut.found[key]);
    assert_eq!(json!(verdict), json!([false, false, true, 20, 0]));
    assert_eq!(Search::of(counter, 1, &["--max-states", "2"]).found["solvable"], Value::Null);
    let words = cut.shell.cuework(&["explore", "scene.toml", "--max-states", "20"]).expect(1, &[]).stdout;
    assert!(words.contains("incomplete: it stopped at its limit of 20 states"), "{words}");
}

#[test]
fn a_malformed_table_is_refused_with_its_line() {
    for (line, words) in [
        ("goal = ['%Door{a=1}']", "is not a comparison"),
        ("goal = ['@Leaf:Open']", "begin the gate with `%Name`"),
        ("goal = '%Door:Open'", "goal"),
        ("never = [['%Door:Open', '#Front']]", "which object"),
        ("never = [[]]", "always broken"),
        ("player = 'dor'", "did you mean `door`"),
        ("patience = 1e5", "3600"),
    ] {
        let shell = Shell::new();
        shell.write("scene.toml", format!("[objects.door]\ntags = ['=Door']\n[explore]\n{line}"));
        shell.cuework(&["explore", "scene.toml"]).expect(2, &["scene.toml:4", words]);
    }
    let shell = Shell::new();
    shell.write("scene.toml", "explore.goal = ['%Dor:Open']").cuework(&["check", "scene.toml"]).expect(0, &["=Dor"]);
    shell.cuework(&["explore", "scene.toml"]).expect(1, &["has warnings"]);
}

#[test]
fn a_keypad_takes_as_many_states_as_its_code_has_beginnings() {
    let keys: String = (0..10).map(|key| format!("nodes.Key_{key} = {{}}\n")).collect();
    let pad = format!(
        r#"[objects.pad]
        tags = ["=Pad"]
        detectable = false
        typeable = true
        key_variable = "code"
        key_commands.Clear = "!Clear"
        vars.code = ""
        {keys}
        states.Open = {{}}
        rules = [{{ when = ["{{code==4172}}"], enter = ["!Open"] }}]
        groups.Key.actions.Go.keyframes = [{{}}]
        groups.Clear.actions.Go.keyframes = [{{ commands = [{{ cmd = "set_var", name = "code", value = "" }}] }}]
        groups.Open.actions.Go.keyframes = [{{ state = "Open" }}]
        [explore]
        goal = ["%Pad:=Open"]"#
    );
    let search = Search::of(&pad, 0, &[]);
    assert_eq!(search.moves("/goal"), ["4", "1", "7", "2"].map(|key| format!("type {key} on pad")));
    assert!(search.found["states"].as_u64().unwrap() < 15, "{}", search.found["states"]);
    assert_eq!(search.replay("goal")[0]["vars"]["code"], "4172");
    let jammed = Search::of(&pad.replace("key_commands.Clear = \"!Clear\"", ""), 1, &[]);
    assert_eq!(jammed.moves("/dead_ends/0"), ["type 0 on pad"]);
}

#[test]
fn only_what_can_be_walked_to_counts() {
    let level = |switch: f32, rest: &str| {
        format!(
            r#"{ROOMS}
            [objects.gate]
            prefab = "gate"
            {rest}
            [objects.switch]
            position = [3, 1, {switch}]
            tags = ["!Open %Gate^"]
            [objects.prize]
            prefab = "lever"
            position = [3, 1, -0.3]
            tags = ["=Prize"]
            [explore]
            goal = ["%Prize:=On"]"#
        )
    };
    // The prize is within reach of the near room, but behind its wall.
    let search = Search::of(&level(6.0, ""), 0, &[]);
    assert_eq!(search.moves("/goal"), ["use switch: Open", "use prize: Pull"]);
    assert_eq!(search.replay("goal")[0]["states"], json!(["On"]));
    assert_eq!(Search::of(&level(-6.0, ""), 1, &[]).found["solvable"], false);

    // A gate that shuts by itself leaves time for the prize, and can lock the player away from the switch.
    let timed = "groups.Open.actions.Dwell.keyframes = [{ time = 3 }]\ngroups.Open.on_completed = ['!Close']";
    Search::of(&level(6.0, timed), 0, &[]);
    let back = level(6.0, timed).replace(r#"["%Prize:=On"]"#, r#"["%Prize:=On", "%Gate:=Open"]"#);
    let trapped = Search::of(&back, 1, &[]);
    let moves = trapped.moves("/dead_ends/0");
    assert!(trapped.truth() == "dead end" && moves.len() == 2 && moves[0] == "use switch: Open", "{moves:?}");
}

#[test]
fn a_plate_needs_a_crate_that_can_be_reached() {
    let level = |crate_z: f32| {
        format!(
            r##"{ROOMS}
            [objects.gate]
            prefab = "gate"
            [objects.plate]
            position = [-3, 0, 5]
            proximity = {{ shape = "box", extent = [0.6, 0.6, 0.6], detect = ["body", "interactor"], enter = ["!Open %Gate^"], leave = ["!Close %Gate^"] }}
            [objects.crate]
            position = [3, 0.25, {crate_z}]
            tags = ["#Grab"]
            shape.box = [0.5, 0.5, 0.5]
            body = {{}}
            [objects.prize]
            prefab = "lever"
            position = [0, 1, -8]
            tags = ["=Prize"]
            [explore]
            goal = ["%Prize:=On"]"##
        )
    };
    let search = Search::of(&level(5.0), 0, &[]);
    assert_eq!(search.moves("/goal"), ["pick up crate", "put crate into the zone of plate", "use prize: Pull"]);
    assert_eq!(search.replay("goal")[0]["states"], json!(["On"]));
    assert_eq!(Search::of(&level(-5.0), 1, &[]).found["solvable"], false);
}

#[test]
fn a_side_is_chosen_where_a_gate_asks_for_one() {
    let level = r##"
        objects.player = { position = [0, 0, 9], interactor = {} }
        explore.goal = ["%Door:=In"]
        [objects.door]
        tags = ["=Door", "!Push ?#Front !Pull ?#Back"]
        states = { In = {}, Out = {} }
        groups.Push.actions.Go.keyframes = [{ state = "In" }]
        groups.Pull.actions.Go.keyframes = [{ state = "Out" }]"##;
    let search = Search::of(level, 0, &[]);
    assert!(search.moves("/goal").len() == 1 && search.found["never_started"] == json!([]));
}

#[test]
fn what_never_rests_hides_neither_a_slow_run_nor_the_rest_of_the_level() {
    let level = r#"
        explore = { goal = ["%Slow:=Done"], never = [["%Trap:Done"]], patience = 2 }
        [prefabs.lever]
        states.Done = {}
        groups.Pull.actions.Go.keyframes = [{ time = 3, state = "Done" }]
        [objects]
        slow = { prefab = "lever", tags = ["=Slow"] }
        trap = { prefab = "lever", tags = ["=Trap"] }
        [objects.blinker]
        detectable = false
        on_start = ["!On"]
        states = { On = {}, Off = {} }
        groups.On = { on_completed = ["!Off"], actions.Go.keyframes = [{ time = 0.1, state = "On" }] }
        groups.Off = { on_completed = ["!On"], actions.Go.keyframes = [{ time = 0.1, state = "Off" }] }"#;
    let search = Search::of(level, 1, &[]);
    assert_eq!((search.moves("/goal"), search.moves("/broken/0")), (vec!["use slow: Pull"], vec!["use trap: Pull"]));
    assert_eq!(search.found["dead_states"], 0);
}

#[test]
fn a_button_that_is_pressed_too_soon_is_spent() {
    let level = r#"
        explore.goal = ["%Door:=Open"]
        [objects.power]
        tags = ["=Power"]
        states.On = {}
        groups.Switch.actions.Go.keyframes = [{ state = "On" }]
        [objects.button]
        states.Down = {}
        groups.Press = { on_completed = ["!Open %Door^"], actions.Go.keyframes = [{ state = "Down" }, { state = "@Zero" }] }
        [objects.door]
        tags = ["=Door"]
        detectable = false
        states.Open = {}
        groups.Open = { gates = ["%Power:On"], actions.Go.keyframes = [{ state = "Open" }] }"#;
    assert_eq!(Search::of(level, 1, &[]).moves("/dead_ends/0"), ["use button: Press"]);
}

#[test]
#[cfg(feature = "script")]
fn a_scripts_state_and_timer_are_searched() {
    let shell = Shell::new();
    let lua = "function onTick(self) local t = self.state.t or 0
        if t < 30 then self.state.t = t + 1 else command { cmd = 'execute', action = 'Open' } end end";
    let scene = "explore.goal = ['%Safe:=Open']\n[objects.safe]\ntags = ['=Safe']\nscript = 'a.lua'\ndetectable = false
        states.Open = {}\ngroups.Open.actions.Go.keyframes = [{ state = 'Open' }]";
    shell.write("a.lua", lua).write("scene.toml", scene);
    let search = Search::of_file(shell, "scene.toml", 0, &[]);
    assert!(search.found["solvable"] == true && search.found["dead_states"] == 0);
}

#[test]
fn threads_change_nothing_and_all_orders_only_adds_states() {
    let doors: String = (0..4).map(|door| format!("d{door} = {{ prefab = 'door', tags = ['=D{door}'] }}\n")).collect();
    let level = format!("{DOOR}[objects]\n{doors}[explore]\ngoal = ['%D0:=Open', '%D1:=Open']");
    let [one, many, all] =
        [&["--threads", "1"][..], &["--threads", "5"], &["--all-orders"]].map(|flags| Search::of(&level, 0, flags));
    assert_eq!(one.found, many.found);
    assert!(one.found["states"].as_u64() <= all.found["states"].as_u64());
    // The two doors that the goal does not name add nothing.
    let needed = Search::of(
        &level.lines().filter(|line| !line.starts_with("d2") && !line.starts_with("d3")).collect::<Vec<_>>().join("\n"),
        0,
        &[],
    );
    assert_eq!(one.found["states"], needed.found["states"]);
    assert_eq!(one.moves("/goal").len(), all.moves("/goal").len());
}

#[test]
#[ignore = "needs a release build"]
#[cfg(feature = "script")]
fn the_vault_is_proved_and_its_flawed_copy_is_not() {
    let [vault, flawed] =
        ["scene", "dead-end"].map(|name| crate::support::repo(&format!("examples/vault/{name}.toml")));
    let search = Search::of_file(Shell::new(), vault.to_str().unwrap(), 0, &[]);
    assert!(search.found["complete"] == true && search.found["never_started"] == json!([]), "{}", search.found);
    assert_eq!(search.replay("goal")[0]["states"], json!(["Escaped"]));

    let search = Search::of_file(Shell::new(), flawed.to_str().unwrap(), 1, &[]);
    assert_eq!(search.moves("/dead_ends/0").last(), Some(&"use cupboard/Leaf: Unlock"));
    assert_eq!(search.replay("dead-end-1")[0]["states"], json!([]));
}

#[test]
fn an_included_files_never_is_checked_beside_the_scenes_own() {
    let shell = Shell::new();
    let trap = "explore.never = [['%trap:Shut']]
        [objects.trap]
        tags = ['!Spring', '=trap']
        states = { Shut.position = [0, 1, 0], Gone = {} }
        groups.Spring.actions.Snap.keyframes = [{ time = 0.1, state = 'Shut' }]";
    shell.write("trap.toml", trap).write("s.toml", "include = ['trap.toml']\nexplore.never = [['%trap:Gone']]");
    assert!(shell.cuework(&["explore", "s.toml"]).expect(1, &[]).stdout.contains("%trap:Shut"));
}
