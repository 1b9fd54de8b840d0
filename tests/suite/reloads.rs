//! `reload_scene`, as a call and as a command.

use cuework::command::{Execute, PlaySound, ReloadScene};
use cuework::{Error, Pose, Simulation};
use serde_json::{Value, json};

use crate::support::{Shell, YARD, query, repo, run, scene};

#[test]
fn state_is_carried_over_by_name_on_any_thread_count() {
    let edited =
        scene(&YARD.replace("[objects.cart]", "[objects.new]\n[objects.cart]").replace("objects.pump", "objects.well"));
    let hashes = [1, 3].map(|threads| {
        let mut simulation = Simulation::spread_thin(&scene(YARD), threads);
        ["cart", "pump"].into_iter().for_each(|object| simulation.submit(Execute::new(object)));
        run(&mut simulation, 30);
        simulation.poses(1.0);
        let before = simulation.snapshot().unwrap();
        simulation.reload_scene(&edited).unwrap();
        let events = run(&mut simulation, 0);
        assert_eq!(
            (&events[0]["event"], &events[1]["object"], events.len()),
            (&json!("scene_reloaded"), &json!("pump"), 3)
        );
        assert_eq!(events[2], json!({ "tick": 30, "event": "action_stopped", "object": "pump", "group": "Run" }));
        let flags: Vec<_> =
            simulation.poses(1.0).iter().map(|pose| pose.flags & (Pose::ADDED | Pose::REMOVED)).collect();
        assert_eq!(flags, [vec![Pose::REMOVED; 3], vec![Pose::ADDED; 4]].concat());
        assert!(matches!(simulation.restore(&before), Err(Error::Invalid(_))));

        simulation.submit(Execute::new("well"));
        assert_eq!(
            run(&mut simulation, 30)
                .iter()
                .filter(|event| event["event"] == "action_completed" && event["tick"] == 59)
                .count(),
            1
        );
        assert_eq!(query(&simulation, "cart")["nodes"]["Root"]["position"], json!([6.0, 0.0, 0.0]));
        simulation.hash()
    });
    assert_eq!(hashes[0], hashes[1]);
}

#[test]
fn the_command_reads_the_files_again_and_a_replay_needs_none_of_them() {
    let shell = Shell::new();
    let tone = std::fs::read(repo("tests/scenarios/assets/tone.wav")).unwrap();
    shell.write("scene.toml", "include = ['yard.toml']").write("yard.toml", YARD).write("tone.wav", tone);
    let mut simulation = Simulation::open(shell.path("scene.toml"), 1).unwrap();
    let mut untouched = Simulation::new(&simulation.scene(), 1);
    simulation.record(shell.path("a.mcap")).unwrap();
    for simulation in [&simulation, &untouched] {
        simulation.submit(Execute::new("pump"));
        simulation.submit(PlaySound::new("hum").sound("tone.wav").r#loop(true));
    }
    let mut events = run(&mut simulation, 10);

    shell.write("scene.toml", "include = ['yard.toml']\n[objects.new");
    simulation.submit(ReloadScene::new());
    events.extend(run(&mut simulation, 10));
    run(&mut untouched, 20);
    assert!(
        events.iter().any(|event| event["message"].as_str().is_some_and(|message| message.contains("scene.toml:2")))
    );
    assert_eq!(simulation.hash(), untouched.hash(), "a bad file changes nothing");

    shell.write("next/level.toml", "tick_rate = 30\ninclude = ['../yard.toml']\n[objects.new]");
    simulation.submit(cuework::command::Despawn::new("new"));
    simulation.submit(ReloadScene::new().scene("next/level.toml"));
    events.extend(run(&mut simulation, 700));
    assert!(events.iter().any(|event| event["event"] == "despawned"), "it comes before the step's other commands");
    assert_eq!((simulation.scene().name(), simulation.voices().len()), ("level", 1));
    simulation.stop_recording().unwrap();

    let elsewhere = Shell::new();
    elsewhere.write("a.mcap", shell.read("a.mcap"));
    for from in [0, 15, 650] {
        let replay =
            elsewhere.cuework(&["replay", "a.mcap", "--json", "--from", &from.to_string()]).expect(0, &["verified"]);
        let mut replayed: Vec<Value> = replay.stdout.lines().map(|line| line.parse().unwrap()).collect();
        assert_eq!(replayed.pop().unwrap()["hash"], format!("{:016x}", simulation.hash()));
        assert!(replayed.iter().eq(events.iter().filter(|event| event["tick"].as_u64() >= Some(from))));
    }
}

#[test]
fn a_run_stops_short_of_a_reload_and_does_not_overwrite_its_scene() {
    let shell = Shell::new();
    shell.write("a.toml", YARD).write("b.toml", "include = ['c.toml']").write("c.toml", YARD.replace("Move", "Roll"));
    let script =
        [json!({ "cmd": "execute", "object": "cart" }), json!({ "tick": 5, "cmd": "reload_scene", "scene": "b.toml" })];
    shell.write("s.jsonl", format!("{}\n{}", script[0], script[1]));
    let run = |more: &[&str]| shell.cuework(&[&["run", "a.toml", "--script", "s.jsonl", "--json"], more].concat());
    run(&["--record", "c.toml"]).expect(2, &["overwrite"]);
    assert!(run(&["--record", "a.mcap"]).expect(0, &[]).stdout.contains(r#""what":"action Move""#));
    assert_eq!(shell.cuework(&["replay", "a.mcap", "--json", "--to", "5"]).stdout, run(&["--ticks", "5"]).stdout);
}
