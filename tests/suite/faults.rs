//! What is said of a scene or a command that is wrong or doubtful.

use cuework::{Error, Scene};

use crate::support::{Shell, YARD, run, scene, simulation, submit};

/// The line and code of each error.
fn errors(text: &str) -> Vec<(usize, &'static str)> {
    match Scene::from_text(text) {
        Err(Error::Scene { faults, .. }) => faults.iter().map(|fault| (fault.line, fault.code)).collect(),
        other => panic!("not refused: {other:?}"),
    }
}

#[test]
fn all_of_a_files_faults_come_at_once() {
    let text = r#"tick_rate = 5000
        [objects.door]
        postion = [0, 0, 0]
        rotation = [0, 90]
        scale = [1, "big", 1]
        tags = ["!Open @Leaf:"]
        shape = { box = [1, inf, 1] }
        [objects.door.groups.Open]
        easing = "bouncy"
        easing_steps = 1
        actions.Swing.keyframes = [{ time = -1 }, { time = 1, state = "Ajar" }]
        [objects.mat]
        parent = "hall""#;
    let value = "bad-value";
    let expected = [
        (1, value),
        (3, "unknown-key"),
        (4, value),
        (5, value),
        (6, "bad-tag"),
        (7, value),
        (9, value),
        (10, value),
        (11, value),
    ];
    assert_eq!(errors(text), [&expected[..], &[(11, "unknown-name"), (13, "unknown-name")]].concat());
}

#[test]
fn an_error_shows_the_place_the_cause_and_the_remedy() {
    let error = Scene::from_text("[objects.\"扉\"]\ntags = [\"=扉 $0,up\"]").unwrap_err().to_string();
    let expected = "error[bad-tag]: `$0,up` is not an offset
 --> scene.toml:2:13
2 | tags = [\"=扉 $0,up\"]
  |              ^^^^^
  = help: write three numbers, as in `$0,0.5,0`; one left empty is 0";
    assert_eq!(error, expected);
}

#[test]
fn json_is_refused_by_line_too() {
    assert_eq!(
        errors("{\n\"objects\": {\n\"a\": {\"prefab\": \"x\"},\n\"A\": {}}}"),
        [(3, "unknown-name"), (4, "duplicate")]
    );
    assert_eq!(errors("{\n\"objects\": {,}}"), [(2, "syntax")]);
    assert!(errors(&format!("{{\"name\": {}1{}}}", "[".repeat(100_000), "]".repeat(100_000))).contains(&(1, "limit")));
}

#[test]
fn a_prefabs_fault_is_reported_once_and_its_gaps_only_where_they_stay() {
    let prefab = "[prefabs.p]\ngroups.Go.actions.A.keyframes = [{ time = 1, state = 'Up' }]\n";
    assert_eq!(errors(prefab), [(2, "unknown-name")]);
    assert_eq!(
        errors(&format!("{prefab}[objects]\na.prefab = 'p'\nb = {{ prefab = 'p', visible = false }}")),
        [(2, "unknown-name")]
    );
    let mut completed = simulation(&format!("{prefab}[objects.a]\nprefab = 'p'\nstates.Up = {{}}"));
    submit(&completed, r#"{"cmd":"spawn","object":"b","prefab":"p"}"#);
    assert!(run(&mut completed, 1)[0]["message"].as_str().unwrap().contains("no state `Up`"));
    assert_eq!(errors("[prefabs.a]\nprefab = 'b'\n[prefabs.b]\nprefab = 'a'")[0].1, "cycle");
}

#[test]
fn a_newer_scene_format_is_refused_alone() {
    assert_eq!(errors("version = 2\nhologram = true"), [(1, "version")]);
}

#[test]
fn a_file_is_read_once_by_any_path_and_a_name_defined_twice_is_refused() {
    let shell = Shell::new();
    shell.write("level/s.toml", "include = ['../common/a.toml', 'b.toml']").write("level/b.toml", "[objects.box]");
    shell
        .write("common/a.toml", r"include = ['..\level\b.toml']")
        .cuework(&["run", "level/s.toml", "--record", "s.mcap"])
        .expect(0, &[]);
    shell.cuework(&["replay", "s.mcap"]).expect(0, &[]);
    shell
        .write("common/a.toml", "[objects.BOX]")
        .cuework(&["check", "level/s.toml"])
        .expect(2, &["b.toml:1", "already defined in", "a.toml"]);
}

#[test]
fn doubtful_wiring_is_warned_of() {
    let scene = scene(
        r#"[objects.door]
        nodes.Lock = { initial_state = "On", tags = ["!Open", "!Ring %Bel^"] }
        states = { Open = {}, Spare = {} }
        groups.Open.gates = ["@Lock:Off", "{keys>0}", "@Lock:On"]
        groups.Open.actions.One.keyframes = [{ time = 1, state = "Open" }]
        groups.Open.actions.Two.keyframes = [{ time = 1, state = "Open" }]
        groups.Idle.actions.Wait.keyframes = [{ time = 1 }]
        [objects.bell]
        tags = ["=Bell"]"#,
    );
    let found: Vec<_> = scene.warnings().iter().map(|warning| (warning.line, warning.code)).collect();
    let never = (4, "never-passes");
    assert_eq!(found, [(2, "no-match"), (3, "unused"), never, never, never, (6, "two-drivers"), (7, "unused")]);
    assert_eq!(scene.warnings()[0].help, "did you mean `Bell`?");
}

#[test]
fn a_command_that_cannot_be_carried_out_says_why_and_changes_nothing() {
    let (mut untouched, mut simulation) = (simulation(YARD), simulation(YARD));
    for (command, words) in [
        (r#"{"cmd":"execute","object":"crat"}"#, "did you mean `cart`?"),
        (r#"{"cmd":"execute_tags","object":"cart","tags":["!Go","!Go @Flag: ~x"]}"#, "!Go »@Flag:« ~x"),
        (r#"{"cmd":"execute","object":"cart","target":"%"}"#, "»%«"),
        (r#"{"cmd":"teleport","object":"cart","position":[1e39,0,0]}"#, "`position` must hold finite numbers"),
        (r#"{"cmd":"spawn","object":"CART","prefab":"cart"}"#, "not free"),
        (r#"{"cmd":"interact","object":"cart","choice":3}"#, "no choice 3"),
        (r#"{"cmd":"set_var","object":"cart","name":"n","value":1}"#, "no variable `n`"),
        (r#"{"cmd":"aim","object":"cart","direction":[1,0,0]}"#, "no interactor"),
    ] {
        submit(&simulation, command);
        let events = run(&mut simulation, 1);
        assert!(events.len() == 1 && events[0]["message"].as_str().unwrap().contains(words), "{events:?}");
        untouched.step().unwrap();
        assert_eq!(simulation.hash(), untouched.hash());
    }
}

#[test]
fn a_fan_out_that_multiplies_is_cut_off_in_its_step() {
    // Ten calls at each of twelve levels would be 10¹², though none is more than 16 deep.
    let level = |n: usize| format!("cycles.C{n}.groups = ['{}']\n", format!("!C{} ", n + 1).repeat(10));
    let last = "groups.C12 = { gates = ['Never'], actions.Wait.keyframes = [{ time = 0 }] }";
    let mut simulation = simulation(&format!("[objects.a]\n{}{last}", (0..12).map(level).collect::<String>()));
    assert_eq!(crate::support::query(&simulation, "a")["points"][0]["choices"][0]["reason"], "too_deep");
    submit(&simulation, r#"{"cmd":"execute","object":"a","action":"C0"}"#);
    simulation.step().unwrap();
    let last = serde_json::to_value(simulation.events().next_back()).unwrap();
    assert_eq!(last["reason"], "too_deep");
}

#[test]
fn an_object_holds_over_at_most_ten_thousand_messages() {
    let mut simulation = simulation(
        r#"tick_rate = 1
        [objects.a]
        on_start = ["!Buzz"]
        vars.n = 0
        groups.Buzz.actions.A.keyframes = [{ time = 0.00008, state = "@Loop", commands = [{ cmd = "set_var", name = "n", op = "add", value = 1 }] }]"#,
    );
    assert_eq!(run(&mut simulation, 1).iter().filter(|event| event["reason"] == "too_deep").count(), 1);
    simulation.step().unwrap();
    assert_eq!(crate::support::query(&simulation, "a")["vars"]["n"], 10_000);
}

#[test]
fn sound_wiring_is_not_warned_of() {
    let scene = scene(
        r#"[objects.desk]
        nodes.Drawer.tags = ["!Open #Self", "!Lift %Crane^%Crate"]
        states.Open = {}
        groups.Open = { gates = [":!Open", "%Crate:Up"], actions.Move.keyframes = [{ time = 1, state = "Open" }] }
        [objects.crane]
        tags = ["=Crane"]
        states.Up = {}
        groups.Lift.actions.Move.keyframes = [{ time = 1, state = "Up" }]
        [objects.crate]
        tags = ["=Crate"]"#,
    );
    assert!(scene.warnings().is_empty(), "{}", scene.warnings()[0]);
}

#[test]
fn a_missing_prefab_hides_no_misspelt_key() {
    assert_eq!(
        errors("[objects.a]\nprefab = 'x'\npostion = 1\ntags = ['!Open']"),
        [(2, "unknown-name"), (3, "unknown-key")]
    );
}

#[test]
fn what_would_fail_in_play_is_warned_of() {
    let object =
        "[objects.o]\nvars.n = 0\nnodes.Key_A = {}\nstates.Up = {}\ngroups.Go.actions.A.keyframes = [{ state = 'Up' }]";
    let set = |fields| {
        format!("groups.Go.actions.B.keyframes = [{{ commands = [{{ cmd = 'set_var', name = 'n', {fields} }}] }}]")
    };
    let warnings = |more: &str| {
        let scene = crate::support::compile(&format!("{object}\n{more}"), &[]).unwrap();
        scene.warnings().iter().map(|warning| warning.message.clone()).collect::<Vec<_>>().join("\n")
    };
    for (more, words) in [
        ("groups.Go.gates = ['{n>3}', '{n<=3}']", "never hold together"),
        (
            "tags = ['!Go @Key_A']\ngroups.Go.actions.B = { target = '@Key_A', keyframes = [{ state = 'Up' }] }",
            "both drive",
        ),
        ("tags = ['!Go @Key_A^']", "this same object"),
        ("typeable = true", "its keys run `Key`"),
        (&set("value = 'text'"), "cannot take `set`"),
        (&set("value = 1, object = 'ghost'"), "no object `ghost`"),
        (
            "mesh = 'arm.gltf'\nstates.Other.animation.clip = 'Stand'\n[objects.b]\nmesh = 'biped.gltf'",
            "has the clip `Stand`",
        ),
    ] {
        assert!(warnings(more).contains(words), "{more}: {}", warnings(more));
    }
    assert!(!warnings("groups.Go.gates = ['{n>3}', '{n<4}']").contains("never"));
}
