//! `Simulation`, as a host uses it.

use cuework::command::{Despawn, Execute, Query, Spawn, Teleport};
use cuework::{Error, Pose, Simulation};

use crate::support::{Shell, YARD, query, run, scene, simulation, trap};

/// The flags and X of each pose, by node.
fn poses(simulation: &mut Simulation, alpha: f32) -> Vec<(u32, u32, f32)> {
    let mut poses: Vec<_> = simulation
        .poses(alpha)
        .iter()
        .map(|pose| (pose.id.0, pose.flags, (pose.position[0] * 1e3).round() / 1e3))
        .collect();
    poses.sort_by_key(|pose| pose.0);
    poses
}

const SHOWN: u32 = Pose::VISIBLE;
const NEW: u32 = Pose::VISIBLE | Pose::ADDED | Pose::SNAPPED;

#[test]
fn poses_are_those_that_changed_since_the_last_call() {
    let mut simulation = simulation(YARD);
    assert_eq!(poses(&mut simulation, 1.0), [(0, NEW, 0.0), (1, NEW, 0.0), (2, NEW, 0.0)]);
    simulation.submit(Execute::new("cart"));
    run(&mut simulation, 10);
    assert_eq!(poses(&mut simulation, 1.0), [(0, SHOWN, 1.0), (1, SHOWN, 1.0)]);
    assert_eq!(poses(&mut simulation, 1.0), []);
    run(&mut simulation, 100);
    assert_eq!(poses(&mut simulation, 0.5), [(0, SHOWN, 6.0), (1, SHOWN, 6.0)]);
    run(&mut simulation, 1);
    assert_eq!(poses(&mut simulation, 0.5), []);
}

#[test]
fn poses_blend_between_ticks_and_end_where_the_node_rests() {
    let mut simulation = simulation(YARD);
    simulation.poses(1.0);
    simulation.submit(Execute::new("cart"));
    run(&mut simulation, 60);
    assert_eq!(poses(&mut simulation, 0.25)[0], (0, SHOWN, 5.925));
    assert_eq!(poses(&mut simulation, 0.5)[0], (0, SHOWN, 5.95));
    run(&mut simulation, 1);
    assert_eq!(poses(&mut simulation, 0.5)[0], (0, SHOWN, 6.0));
}

#[test]
fn a_teleport_is_never_blended() {
    let mut simulation = simulation(YARD);
    simulation.poses(1.0);
    simulation.submit(Teleport::new("cart").position([9.0, 0.0, 0.0]));
    run(&mut simulation, 1);
    assert_eq!(poses(&mut simulation, 0.5), [(0, SHOWN | Pose::SNAPPED, 9.0), (1, SHOWN | Pose::SNAPPED, 9.0)]);
    assert_eq!(poses(&mut simulation, 0.6), []);
}

#[test]
fn a_restore_keeps_ids_and_reports_what_came_and_went() {
    let mut simulation = simulation(YARD);
    let start = simulation.snapshot().unwrap();
    simulation.submit(Despawn::new("pump"));
    simulation.submit(Spawn::new("second", "cart"));
    simulation.poses(1.0);
    run(&mut simulation, 1);
    assert_eq!(poses(&mut simulation, 1.0), [(2, Pose::REMOVED, 0.0), (3, NEW, 0.0), (4, NEW, 0.0)]);
    let flag = simulation.node_id("second", "flag").unwrap();
    assert_eq!(simulation.node_name(flag).map(|(object, node)| format!("{object}/{node}")).unwrap(), "second/Flag");

    simulation.restore(&start).unwrap();
    let flags: Vec<_> = poses(&mut simulation, 1.0).iter().map(|pose| pose.1).collect();
    assert_eq!(flags, [SHOWN | Pose::SNAPPED, SHOWN | Pose::SNAPPED, NEW, Pose::REMOVED, Pose::REMOVED]);
    assert_eq!(simulation.node_name(flag), None);
    assert!(matches!(crate::support::simulation("").restore(&start), Err(Error::Invalid(_))));
}

#[test]
fn a_disabled_node_hides_those_under_it() {
    let mut simulation = simulation(
        "[objects.a]\nnodes.Lid = {}\nstates.Gone.visuals.enabled = false\ngroups.Go.actions.A.keyframes = [{ time = 0, state = 'Gone' }]",
    );
    simulation.poses(1.0);
    simulation.submit(Execute::new("a"));
    run(&mut simulation, 1);
    assert_eq!(poses(&mut simulation, 1.0), [(0, 0, 0.0), (1, 0, 0.0)]);
}

#[test]
fn advance_covers_the_time_and_drops_what_is_beyond_its_limit() {
    let mut simulation = simulation(YARD);
    (0..60).for_each(|_| assert!(simulation.advance(f64::from(1.0f32 / 60.0), 8).unwrap() < 1e-3));
    assert_eq!(simulation.tick(), 60);
    assert!((simulation.advance(2.5 / 60.0, 8).unwrap() - 0.5).abs() < 1e-3);
    simulation.advance(1e300, 8).unwrap();
    simulation.advance(0.0, 8).unwrap();
    assert_eq!(simulation.tick(), 70);
    assert!(simulation.advance(f64::NAN, 8).is_err());
}

#[test]
fn reads_and_subscriptions_leave_the_hash_alone() {
    let [mut plain, mut watched] = [simulation(YARD), simulation(YARD)];
    watched.subscribe_action_ticks("c*", true);
    [&plain, &watched].into_iter().for_each(|simulation| simulation.submit(Execute::new("cart")));
    watched.submit(Query::new().object("cart").id("q"));
    let events = run(&mut watched, 30);
    assert_eq!((&events[0]["id"], &events[0]["value"]["groups"]["Go"]["playing"]), (&"q".into(), &false.into()));
    assert_eq!((events.len(), &events[31]["event"], &events[31]["progress"]), (32, &"action_tick".into(), &0.5.into()));
    assert_eq!(run(&mut plain, 30).len(), 1);
    assert_eq!(plain.hash(), watched.hash());
}

#[test]
fn it_steps_records_and_is_dropped_inside_a_hosts_runtime() {
    let shell = Shell::new();
    tokio::runtime::Builder::new_current_thread().build().unwrap().block_on(async {
        let mut simulation = Simulation::spread_thin(&scene(YARD), 3);
        simulation.record(shell.path("a.mcap")).unwrap();
        let handle = simulation.handle();
        std::thread::spawn(move || ["cart", "pump"].map(|object| handle.submit(Execute::new(object)))).join().unwrap();
        run(&mut simulation, 90);
        assert_eq!(query(&simulation, "cart")["nodes"]["Root"]["state"], "Far");
    });
    shell.cuework(&["replay", "a.mcap"]).expect(0, &["verified the hashes of 90 steps"]);
}

#[test]
fn two_hundred_simulations_share_a_process_and_leave_no_thread() {
    const NAME: &str = "embedding::two_hundred_simulations_share_a_process_and_leave_no_thread";
    // Other tests' threads come and go, so this one is run again by itself.
    if std::env::var_os("CUEWORK_ALONE").is_none() {
        let mut alone = std::process::Command::new(std::env::current_exe().unwrap());
        let output = alone.args(["--exact", NAME]).env("CUEWORK_ALONE", "1").output().unwrap();
        let report = String::from_utf8_lossy(&output.stdout);
        return assert!(report.contains("1 passed"), "{report}");
    }
    let threads = || std::fs::read_dir("/proc/self/task").map(Iterator::count).ok();
    let (shell, yard, before) = (Shell::new(), scene(YARD), threads());
    let mut worlds: Vec<_> = (0..200).map(|_| Simulation::spread_thin(&yard, 2)).collect();
    worlds[0].record(shell.path("a.mcap")).unwrap();
    for world in &mut worlds {
        ["cart", "pump"].into_iter().for_each(|object| world.submit(Execute::new(object)));
    }
    (0..20).for_each(|_| worlds.iter_mut().for_each(|world| world.step().unwrap()));
    let hashes: Vec<_> = worlds.iter_mut().map(Simulation::hash).collect();
    assert_eq!(hashes, [hashes[0]; 200]);
    assert_eq!(threads(), before.map(|before| before + 201));
    drop(worlds);
    // The kernel may list a thread for a moment after it has been joined.
    let is_back = |_| (threads() == before, std::thread::sleep(std::time::Duration::from_millis(10))).0;
    assert!((0..500).any(is_back));
}

#[test]
fn a_panic_fails_only_its_world_and_leaves_a_log_that_reproduces_it() {
    for threads in [1, 4] {
        let (shell, mut doomed, mut other) =
            (Shell::new(), Simulation::spread_thin(&scene(YARD), threads), simulation(YARD));
        let start = doomed.snapshot().unwrap();
        doomed.record(shell.path("a.mcap")).unwrap();
        ["cart", "pump"].into_iter().for_each(|object| doomed.submit(Execute::new(object)));
        let outcome = trap(|| (0..99).try_for_each(|_| doomed.step().and(other.step())));
        assert_eq!(outcome.unwrap_err().to_string(), "step 59 failed in cart/Go, handling End: sprung");
        assert!(matches!(doomed.step(), Err(Error::Failed(_))) && doomed.snapshot().is_err() && other.step().is_ok());

        doomed.stop_recording().unwrap();
        let log = cuework_io::Log::open(&shell.path("a.mcap")).unwrap();
        let mut replay = cuework_io::Replay::new(log, cuework_actors::workers::Tuning::new(1), 0).unwrap();
        let again = trap(|| (0..99).try_for_each(|_| replay.step(99, &mut Vec::new()).map(drop)));
        assert!(again.unwrap_err().to_string().starts_with("step 59 failed in cart/Go"));

        doomed.restore(&start).unwrap();
        doomed.step().unwrap();
    }
}

#[test]
fn a_scene_from_text_keeps_one_copy_of_it() {
    let (text, mut kept) = (format!("# {}\n[objects.crate]", "x".repeat(1 << 20)), None);
    let held = allocation_counter::measure(|| kept = Some(cuework::Scene::from_text(&text).unwrap())).bytes_current;
    assert_eq!(held >> 20, 1, "{held} bytes are held");
}

/// Loops that slide, turn and hold. Parents come after their children, so the shards' events need sorting.
fn bobbers(count: usize) -> String {
    let objects = (0..count).map(|index| {
        let parent = if index % 4 == 0 { format!(", parent = 'p{}'", (index + 7) % count) } else { String::new() };
        format!("p{index} = {{ prefab = 'prop', position = [{index}, 0, 0]{parent} }}\n")
    });
    let prefab = "
        [prefabs.prop]
        nodes.Child = {}
        states.Up = { position = [0, 2, 0], rotation = [0, 90, 0] }
        groups.Bob.easing = 'linear'
        groups.Bob.actions.Move.target = '@Child'
        groups.Bob.actions.Move.keyframes = [{ time = 0.2, state = 'Up' }, { time = 0.3 }, { time = 0.5, state = '@Loop' }]
        on_start = ['!Bob']
        [objects]
    ";
    prefab.to_owned() + &objects.collect::<String>()
}

#[test]
fn a_steady_frame_of_props_allocates_nothing() {
    let mut simulation = Simulation::spread_thin(&scene(&bobbers(100)), 1);
    let mut frames = |count: usize| {
        let frame = |_| {
            simulation.step().unwrap();
            simulation.events().count() + simulation.poses(0.5).len()
        };
        (0..count).map(frame).sum::<usize>()
    };
    frames(70);
    assert_eq!(allocation_counter::measure(|| assert!(frames(70) > 5_000)).count_total, 0);
}

#[test]
fn a_host_that_begins_to_blend_gets_the_poses_of_one_that_always_did() {
    let scene = scene(&bobbers(12));
    for tick in [2, 5, 12, 13, 19, 31] {
        let [late, always] = [(1.0, 2), (0.5, 1)].map(|(alpha, threads)| {
            let mut simulation = Simulation::spread_thin(&scene, threads);
            for _ in 0..tick {
                simulation.poses(alpha);
                simulation.poses(1.0);
                simulation.step().unwrap();
            }
            let mut poses = simulation.poses(0.25).to_vec();
            poses.sort_by_key(|pose| pose.id);
            poses
        });
        assert_eq!(late, always, "at tick {tick}");
        let height = [(2, 2.0 * 1.25 / 12.0), (5, 2.0 * 4.25 / 12.0)].into_iter().find(|&(at, _)| at == tick);
        assert!(height.is_none_or(|(_, height)| (late[1].position[1] - height).abs() < 1e-5), "{late:?}");
    }
}
