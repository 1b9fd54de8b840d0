//! Saves: damaged ones, failed ones, and those that open in a changed level.

use serde_json::json;

use crate::support::{Shell, YARD, query, run, simulation, submit};

fn save_of_yard(shell: &Shell) -> Vec<u8> {
    let mut simulation = simulation(YARD);
    submit(&simulation, r#"{"cmd":"execute","object":"cart"}"#);
    run(&mut simulation, 30);
    simulation.save(shell.path("a.save")).unwrap();
    shell.read("a.save")
}

#[test]
fn a_save_that_is_changed_or_cut_anywhere_is_refused_and_changes_nothing() {
    let (shell, mut simulation) = (Shell::new(), simulation(YARD));
    let (bytes, hash) = (save_of_yard(&shell), simulation.hash());
    for index in 0..bytes.len() {
        let mut changed = bytes.clone();
        changed[index] ^= 0x10;
        for damaged in [&changed[..], &bytes[..index]] {
            assert!(
                simulation
                    .load(shell.write("b.save", damaged).path("b.save"))
                    .unwrap_err()
                    .to_string()
                    .contains("b.save: ")
            );
        }
    }
    assert_eq!(simulation.hash(), hash);
    shell
        .write("s.toml", YARD)
        .write("b.save", &bytes[..99])
        .cuework(&["run", "s.toml", "--load", "b.save"])
        .expect(2, &["b.save: the save is damaged"]);
}

#[test]
fn a_newer_format_is_refused_by_name() {
    let shell = Shell::new();
    let mut bytes = save_of_yard(&shell);
    bytes[8] = 7;
    shell
        .write("s.toml", YARD)
        .write("b.save", bytes)
        .cuework(&["run", "s.toml", "--load", "b.save"])
        .expect(2, &["b.save", "format version 7"]);
}

#[test]
#[cfg(unix)]
fn a_failed_save_leaves_the_old_file_whole() {
    let shell = Shell::new();
    let old = save_of_yard(&shell);
    // With no room for a single byte, every write fails.
    let script = r#"trap '' XFSZ; ulimit -f 0; exec "$0" run s.toml --save a.save"#;
    let mut command = std::process::Command::new("sh");
    let output = command
        .args(["-c", script, env!("CARGO_BIN_EXE_cuework")])
        .current_dir(shell.write("s.toml", YARD).path(""))
        .output()
        .unwrap();
    assert!(String::from_utf8_lossy(&output.stderr).contains("a.save: cannot write the save"));
    assert_eq!((output.status.code(), shell.read("a.save")), (Some(2), old));
    assert_eq!(std::fs::read_dir(shell.path("")).unwrap().count(), 2, "no temporary file is left");
}

#[test]
fn a_save_opens_in_a_patched_level_by_name() {
    let shell = Shell::new();
    let mut old =
        simulation(&format!("{YARD}[objects.safe]\nvars = {{ code = 1, tries = 0 }}\n[objects.rock]\n[objects.sign]"));
    for command in [
        r#"{"cmd":"execute","object":"cart"}"#,
        r#"{"cmd":"execute","object":"pump"}"#,
        r#"{"cmd":"spawn","object":"spare","prefab":"cart","position":[0,0,5]}"#,
        r#"{"cmd":"despawn","object":"rock"}"#,
        r#"{"cmd":"set_var","object":"safe","name":"code","value":42}"#,
        r#"{"cmd":"set_var","object":"safe","name":"tries","value":3}"#,
    ] {
        submit(&old, command);
    }
    run(&mut old, 30);
    old.save(shell.path("a.save")).unwrap();

    let patched = YARD.replace("[6, 0, 0]", "[8, 0, 0]").replace("groups.Run", "groups.Beat");
    let added = "[objects.fresh]\nprefab = 'cart'\non_start = ['!Go']\n[objects.safe]\nvars = { lit = true, code = 1 }\n[objects.rock]";
    let mut new = simulation(&format!("tick_rate = 120\n{added}\n{patched}"));
    new.load(shell.path("a.save")).unwrap();
    let dropped: Vec<_> =
        run(&mut new, 0).iter().map(|event| format!("{} {}", event["object"], event["what"])).collect();
    assert_eq!(dropped, [r#""sign" "object""#, r#""safe" "variable tries""#, r#""pump" "group Run""#]);
    assert_eq!(query(&new, "cart")["nodes"]["Root"]["position"], json!([4.0, 0.0, 0.0]));
    assert_eq!(query(&new, "spare")["nodes"]["Flag"]["world_position"], json!([0.0, 1.0, 5.0]));
    assert_eq!(query(&new, "safe")["vars"], json!({ "lit": true, "code": 42 }));
    assert_eq!(query(&new, "pump")["nodes"]["Root"]["state"], json!(null));
    assert_eq!(new.node_id("rock", "Root"), None);
    let events = run(&mut new, 60);
    assert_eq!((&events[0]["object"], &events[0]["event"]), (&json!("fresh"), &json!("action_started")));
    assert_eq!(
        (&events[2]["object"], &events[2]["tick"], &events[2]["event"]),
        (&json!("cart"), &json!(89), &json!("action_completed"))
    );
}

#[test]
fn a_load_that_would_drop_most_of_a_save_is_refused_unless_it_is_allowed() {
    let level = |count| String::from_iter((0..count).map(|index| format!("objects.o{index}.vars.gold = 0\n")));
    for stored in [1, 2, 3, 8, 25] {
        let mut old = simulation(&level(stored));
        for index in 0..stored {
            submit(&old, &format!(r#"{{"cmd":"set_var","object":"o{index}","name":"gold","value":7}}"#));
        }
        run(&mut old, 1);
        let save = old.save_bytes().unwrap();
        for kept in 0..=stored {
            let mut new = simulation(&format!("{}objects.extra = {{}}", level(kept)));
            let hash = new.hash();
            if 2 * kept < stored {
                assert!(new.load_bytes(&save).unwrap_err().to_string().contains("--allow-state-loss"));
                assert_eq!(new.hash(), hash);
                new.allow_state_loss(true);
            }
            new.load_bytes(&save).unwrap();
            assert_eq!(run(&mut new, 0).len(), stored - kept);
        }
        // The same scenery does not make it the same game.
        let bare = simulation(&level(stored).replace(".vars.gold = 0", " = {}")).load_bytes(&save);
        assert_eq!(bare.is_err(), stored > 1);
    }

    let shell = Shell::new();
    let (old, arguments) = (save_of_yard(&shell), ["run", "other.toml", "--load", "a.save", "--save", "a.save"]);
    shell.write("other.toml", "[objects.crab]").cuework(&arguments).expect(2, &["another scene", "`cart`"]);
    assert_eq!(shell.read("a.save"), old);
    shell.cuework(&[&arguments[..], &["--allow-state-loss"]].concat()).expect(0, &[]);
}
