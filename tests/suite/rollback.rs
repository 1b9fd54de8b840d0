//! What a host sees and hears when steps are taken again.

use cuework::command::{Execute, Stop, Teleport};
use cuework::{Pose, Simulation};
use serde_json::Value;

use crate::support::{Shell, open, run, simulation};

/// It slams in step 5.
const DOOR: &str = r#"
[objects.door]
states.Shut = { position = [1, 0, 0], audio.trigger_sound = "tone.wav" }
groups.Slam.actions.Swing.keyframes = [{ time = 0.1, state = "Shut" }]
"#;

fn kinds(events: &[Value]) -> Vec<String> {
    let kind = |event: &Value| match event["original"]["event"].as_str() {
        Some(original) => format!("not {original}"),
        None => event["event"].as_str().unwrap().to_owned(),
    };
    events.iter().map(kind).collect()
}

fn slammed() -> Simulation {
    let simulation = open(DOOR, &[]);
    simulation.submit(Execute::new("door"));
    simulation
}

fn heard(simulation: &mut Simulation) -> Vec<f32> {
    let mut samples = vec![0.0; 96_000];
    let count = simulation.mix(&mut samples);
    samples[..count].to_vec()
}

#[test]
fn the_same_input_gives_one_slam_however_often_it_is_rewound() {
    let (mut plain, mut rewound, mut events) = (slammed(), slammed(), Vec::new());
    events.extend(run(&mut rewound, 1));
    for _ in 1..30 {
        let before = rewound.snapshot().unwrap();
        events.extend(run(&mut rewound, 3));
        rewound.restore(&before).unwrap();
        events.extend(run(&mut rewound, 1));
    }
    events.extend(run(&mut rewound, 2));
    assert_eq!(kinds(&events), kinds(&run(&mut plain, 32)));
    assert_eq!(kinds(&events).iter().filter(|kind| *kind == "sound_started").count(), 1);
    let samples = heard(&mut rewound);
    assert!(samples.iter().any(|sample| sample.abs() > 0.1) && samples == heard(&mut plain));
}

#[test]
fn an_input_that_prevents_it_retracts_it_when_its_step_comes_again() {
    let mut simulation = slammed();
    run(&mut simulation, 2);
    let before = simulation.snapshot().unwrap();
    let first = run(&mut simulation, 6);
    simulation.restore(&before).unwrap();
    drop(before);
    simulation.submit(Stop::new("door").immediate(true));
    assert_eq!(kinds(&run(&mut simulation, 3)), ["action_stopped"]);
    let second = run(&mut simulation, 9);
    assert!(kinds(&second).contains(&"not sound_started".to_owned()));
    assert_eq!(second.iter().map(|event| event["original"].clone()).collect::<Vec<_>>(), first);
    assert!(
        second.iter().all(|event| event["identity"].is_string() && event["identity"] == event["original"]["identity"])
    );
    assert!(simulation.voices().is_empty());
}

#[test]
fn a_replay_gives_what_the_host_was_given() {
    let (shell, mut simulation) = (Shell::new(), slammed());
    simulation.record(shell.path("a.mcap")).unwrap();
    let mut events = run(&mut simulation, 2);
    let before = simulation.snapshot().unwrap();
    for (stops, forgets) in [(false, false), (true, false), (false, false), (false, true)] {
        events.extend(run(&mut simulation, 8));
        simulation.restore(&before).unwrap();
        stops.then(|| simulation.submit(Stop::new("door").immediate(true)));
        forgets.then(|| simulation.forget_future());
    }
    events.extend(run(&mut simulation, 8));
    simulation.stop_recording().unwrap();
    let replay = shell.cuework(&["replay", "a.mcap", "--json", "--audio", "a.wav"]).expect(0, &["42 steps"]);
    let replayed: Vec<Value> = replay.stdout.lines().map(|line| line.parse().unwrap()).collect();
    assert_eq!(kinds(&replayed[..replayed.len() - 1]), kinds(&events));
    assert_eq!(hound::WavReader::open(shell.path("a.wav")).unwrap().len() as usize, heard(&mut simulation).len());
}

#[test]
fn equal_events_are_told_apart_by_their_rank() {
    let mut simulation = simulation("");
    let start = simulation.snapshot().unwrap();
    let mut fail = |times| {
        simulation.restore(&start).unwrap();
        (0..times).for_each(|_| simulation.submit(Execute::new("ghost")));
        run(&mut simulation, 1)
    };
    let [two, third, fewer] = [fail(2), fail(3), fail(1)];
    assert_eq!((two.len(), third.len(), kinds(&fewer)), (2, 1, vec!["not command_failed".to_owned(); 2]));
    assert_eq!([&fewer[0]["identity"], &fewer[1]["identity"]], [&two[1]["identity"], &third[0]["identity"]]);
    assert_ne!(two[0]["identity"], two[1]["identity"]);
}

#[test]
fn a_retry_a_load_and_a_long_way_back_give_everything_again() {
    let ways: [fn(&mut Simulation, &cuework::Snapshot, &[u8]); 3] = [
        |simulation, start, _| (simulation.restore(start).unwrap(), simulation.forget_future()).0,
        |simulation, _, save| simulation.load_bytes(save).unwrap(),
        |simulation, start, _| (run(simulation, 600), simulation.restore(start).unwrap()).1,
    ];
    for go_back in ways {
        let mut simulation = slammed();
        run(&mut simulation, 1);
        let (start, save) = (simulation.snapshot().unwrap(), simulation.save_bytes().unwrap());
        let first = kinds(&run(&mut simulation, 10));
        go_back(&mut simulation, &start, &save);
        assert!(!first.is_empty() && kinds(&run(&mut simulation, 10)) == first);
    }
}

#[test]
fn the_step_after_a_rollback_is_blended_unless_it_teleports() {
    let mut simulation = slammed();
    run(&mut simulation, 2);
    let before = simulation.snapshot().unwrap();
    simulation.poses(1.0);
    for teleports in [false, true] {
        simulation.restore(&before).unwrap();
        teleports.then(|| simulation.submit(Teleport::new("door").position([5.0, 0.0, 0.0])));
        run(&mut simulation, 1);
        assert_eq!(simulation.poses(0.5)[0].has(Pose::SNAPPED), teleports);
    }
}

#[test]
fn going_to_any_snapshot_in_place_is_as_building_the_world_anew() {
    for seed in 0..40 {
        let dice = &mut crate::random::Dice(seed);
        let (scene, script) = (crate::support::scene(&dice.scene()), dice.script(300));
        let (mut world, mut kept) = (Simulation::new(&scene, 1), Vec::new());
        // With the same objects throughout, no restore falls back on building.
        let mut script = script.into_iter().map(|commands| {
            Vec::from_iter(
                commands.into_iter().filter(|command| seed % 4 == 0 || !["spawn", "despawn"].contains(&command.name())),
            )
        });
        for _ in 0..20 {
            kept.push((world.snapshot().unwrap(), world.save_bytes().unwrap()));
            let (snapshot, save) = &kept[kept.len() - 1 - dice.below(kept.len()).min(dice.below(kept.len()))];
            let mut built = Simulation::new(&scene, 1);
            built.load_bytes(save).unwrap();
            world.restore(snapshot).unwrap();
            world.forget_future();
            for commands in script.by_ref().take(1 + dice.below(14)) {
                let [own, anew] = [&mut world, &mut built].map(|world| {
                    let store = world.engine().store();
                    let views =
                        Vec::from_iter(store.objects().map(|owner| serde_json::json!(world.engine().view(owner))));
                    commands.iter().for_each(|command| world.submit(command.clone()));
                    let mut events = run(world, 1);
                    // Only a world that has snapshots tells its events apart.
                    events.iter_mut().filter_map(Value::as_object_mut).for_each(|event| _ = event.remove("identity"));
                    (views, events, world.hash())
                });
                assert!(own.0 == anew.0, "seed {seed}, tick {}", world.tick());
                assert_eq!((own.1, own.2), (anew.1, anew.2), "seed {seed}");
            }
        }
    }
}
