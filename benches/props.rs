//! Looping props: each a root and a child that rises, turns and comes back over two seconds.

use std::fmt::Write;
use std::time::Instant;

use cuework::command::Execute;
use cuework::{Scene, Simulation};
use serde_json::{Map, Value, json};

use crate::ALLOCATOR;
use crate::bench::{Bench, frame, godot, peer, stepper};

const COUNT: usize = 100_000;
const LAP_TICKS: usize = 120;

fn looping(state: &Value, easing: &str) -> Value {
    let keys = json!([{ "time": 1, "state": "Up" }, { "time": 2, "state": "@Loop" }]);
    json!({
        "nodes": { "Child": {} },
        "states": { "Up": state },
        "groups": { "Bob": { "easing": easing, "actions": { "Move": { "target": "@Child", "keyframes": keys } } } },
    })
}

/// The plain prefab.
pub fn prop() -> Value {
    looping(&json!({ "position": [0, 2, 0], "rotation": [0, 90, 0] }), "linear")
}

/// A hundred prefabs, which use every smooth curve and move, turn and grow on all three axes.
fn varied() -> Vec<Value> {
    let curves = ["ease", "sinusoidal", "expo", "circular"]
        .map(|kind| ["in", "out", "in_out"].map(|end| format!("{kind}_{end}")));
    let prefab = |index: usize| {
        let more = index as f32 / 100.0;
        let (position, rotation) = ([1.0 + more, 2.0, more - 2.0], [20 + index, 90, 130 - index]);
        let state = json!({ "position": position, "rotation": rotation, "scale": [1.5, 1.1 + more, 0.8] });
        looping(&state, &curves[index % 4][index / 4 % 3])
    };
    (0..100).map(prefab).collect()
}

/// Neighbours are of different prefabs.
fn text(count: usize, prefabs: &[Value]) -> String {
    let named: Map<_, _> =
        prefabs.iter().enumerate().map(|(index, prefab)| (format!("k{index}"), prefab.clone())).collect();
    let mut text = format!(r#"{{"prefabs":{},"objects":{{"#, Value::from(named));
    for index in 0..count {
        let (kind, x, z) = (index % prefabs.len(), index % 1000 * 3, index / 1000 * 3);
        write!(text, r#""p{index}":{{"prefab":"k{kind}","position":[{x},0,{z}]}},"#).unwrap();
    }
    text.pop();
    text + "}}"
}

/// Starts one prop in `every`, spread over a lap, and checks that each then moves.
fn started(scene: &Scene, count: usize, every: usize, threads: usize) -> Simulation {
    let mut simulation = Simulation::new(scene, threads);
    for tick in 0..LAP_TICKS {
        (tick * every..count)
            .step_by(LAP_TICKS * every)
            .for_each(|index| simulation.submit(Execute::new(format!("p{index}")).action("Bob")));
        frame(&mut simulation);
    }
    let [before, after] = [(); 2].map(|()| {
        (0..7).for_each(|_| simulation.step().unwrap());
        simulation.poses(1.0).to_vec()
    });
    assert_eq!(before.iter().zip(&after).filter(|(old, new)| old.id == new.id && old != new).count(), count / every);
    frame(&mut simulation);
    simulation
}

fn of_prefabs(prefabs: &[Value], count: usize, every: usize, threads: usize) -> Simulation {
    started(&Scene::from_text(&text(count, prefabs)).unwrap(), count, every, threads)
}

/// 100,000 plain props, all playing.
pub fn props(threads: usize) -> Simulation {
    of_prefabs(&[prop()], COUNT, 1, threads)
}

/// The scene of those, in which each starts by itself.
pub fn playing_props() -> String {
    let mut prop = prop();
    prop["on_start"] = json!(["!Bob"]);
    text(COUNT, &[prop])
}

fn frames(mut simulation: Simulation, moving: usize) -> impl FnMut() {
    move || assert_eq!(frame(&mut simulation).1, moving, "every playing prop is given")
}

fn against_peers(bench: &mut Bench) {
    let all = bench.time(("props", "all-moving"), || frames(props(0), COUNT));
    let few = bench.time(("props", "few-moving"), || frames(of_prefabs(&[prop()], COUNT, 100, 0), COUNT / 100));
    for (what, workload, ours) in [
        ("100,000 props: hand-written Bevy / Cuework", "props-hand", all),
        ("100,000 props: Bevy's AnimationPlayer / Cuework", "props", all),
        ("100,000 props, 1% moving: hand-written Bevy / Cuework", "props-hand-idle", few),
    ] {
        bench.ratio(what, ours.and_then(|_| peer(workload, COUNT)), ours);
    }
    bench.ratio("100,000 props: Godot's AnimationPlayer / Cuework", all.and_then(|_| godot("props", COUNT)), all);
}

fn steadiness(bench: &mut Bench) {
    const STEPS: usize = 10 * LAP_TICKS;
    let (mut simulation, mut times) = (props(0), Vec::with_capacity(STEPS));
    (0..2 * LAP_TICKS).for_each(|_| _ = frame(&mut simulation));
    let allocations = || ALLOCATOR.stats().allocations + ALLOCATOR.stats().reallocations;
    let (before, mut step) = (allocations(), stepper(simulation, |_| ()));
    times.extend((0..STEPS).map(|_| step().as_secs_f64()));
    let allocated = allocations() - before;
    times.sort_by(f64::total_cmp);
    bench.ratio(
        "a step of 100,000 props: 99th percentile / median",
        Some(times[STEPS * 99 / 100]),
        Some(times[STEPS / 2]),
    );
    bench.note("allocations in 1,200 frames of those, on all threads", allocated.to_string());
}

/// The seconds to load this many, and the heap bytes of their scene, of their text within that, and of their simulation.
fn footprint(count: usize) -> (f64, [f64; 3]) {
    let live = || (ALLOCATOR.stats().bytes_allocated - ALLOCATOR.stats().bytes_deallocated) as f64;
    let text = text(count, &[prop()]);
    let (empty, began) = (live(), Instant::now());
    let scene = Scene::from_text(&text).unwrap();
    let loaded = Simulation::new(&scene, 1);
    let seconds = began.elapsed().as_secs_f64();
    drop(loaded);
    let with_scene = live();
    let mut simulation = Simulation::new(&scene, 1);
    let mut poses = Vec::new();
    for tick in 0..3 * LAP_TICKS {
        let starts = (tick..count).step_by(LAP_TICKS).take_while(|_| tick < LAP_TICKS);
        starts.for_each(|index| simulation.submit(Execute::new(format!("p{index}")).action("Bob")));
        simulation.step().unwrap();
        simulation.events().for_each(drop);
    }
    simulation.poses_into(1.0, &mut poses);
    assert_eq!(std::mem::take(&mut poses).len(), 2 * count);
    (seconds, [with_scene - empty, text.len() as f64, live() - with_scene])
}

fn size(bench: &mut Bench) {
    let [(quick, [scene, text, simulation]), (slow, [large_scene, _, large_simulation])] =
        [COUNT, 10 * COUNT].map(footprint);
    let each = |bytes: f64| format!("{:.0}", bytes / COUNT as f64);
    bench.note("heap bytes of a playing prop", each(simulation));
    bench.note("the same in the scene, compiled and as text", format!("{} and {}", each(scene - text), each(text)));
    let growth = (large_scene + large_simulation) / (scene + simulation);
    bench.note("heap: 1,000,000 props / 100,000", format!("{growth:.2}"));
    bench.ratio("loading: 1,000,000 props / 100,000", Some(slow), Some(quick));
}

/// The bytes that a step of props must read and write, against how fast one thread copies as many.
fn bandwidth(bench: &mut Bench) {
    /// A lane, the child's pose read and written back, and its parent's.
    const BYTES: usize = 20 + 3 * 48;
    bench.compare_parts(("props", "bandwidth"), "a step of 100,000 props on one thread / copying its bytes", || {
        let mut halves = [0_u8, 1].map(|byte| vec![byte; COUNT * BYTES / 2]);
        let copy = move || {
            let ([from, to], began) = (&mut halves, Instant::now());
            std::hint::black_box(to).copy_from_slice(from);
            began.elapsed()
        };
        (stepper(props(1), |_| ()), copy)
    });
}

pub fn run(bench: &mut Bench) {
    against_peers(bench);
    bench.compare(("props", "eased"), "100,000 eased props of 100 prefabs / plain ones", || {
        (frames(of_prefabs(&varied(), COUNT, 1, 0), COUNT), frames(props(0), COUNT))
    });
    bench.compare(("props", "million"), "1,000,000 props / 100,000", || {
        (frames(of_prefabs(&[prop()], 10 * COUNT, 1, 0), 10 * COUNT), frames(props(0), COUNT))
    });
    bench.threads("props", "100,000 props", |threads| stepper(props(threads), |_| ()));
    bandwidth(bench);
    if bench.is_chosen("props/steady") {
        steadiness(bench);
    }
    if bench.is_chosen("props/size") {
        size(bench);
    }
}
