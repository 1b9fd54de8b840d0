//! What going back costs: 1,000 looping props and 100 tumbling boxes, none of them at rest.

use std::time::Instant;

use cuework::Simulation;
use serde_json::{Map, json};

use crate::bench::{Bench, frame, scene};
use crate::props::prop;

const PROPS: usize = 1_000;
const BODIES: usize = 100;
const STEPS: usize = 8;

/// The boxes are in a heap that is still falling in.
fn level() -> Simulation {
    let place = |index: usize| json!({ "prefab": "prop", "position": [index * 3, 0, -50], "on_start": ["!Bob"] });
    let mut objects: Map<_, _> = (0..PROPS).map(|index| (format!("p{index}"), place(index))).collect();
    for index in 0..BODIES {
        let [x, z, layer] = [index % 5, index / 5 % 5, index / 25].map(|place| place as f32);
        let position = [x * 1.3 + layer * 0.4, 1.0 + layer * 1.5, z * 1.3 + layer * 0.3];
        objects
            .insert(format!("b{index}"), json!({ "body": {}, "position": position, "rotation": [index % 20, 0, 20] }));
    }
    objects.insert("floor".to_owned(), json!({ "position": [0, -0.5, 0], "collider": { "box": [60, 1, 60] } }));
    let mut simulation = Simulation::new(&scene(&json!({ "prefabs": { "prop": prop() }, "objects": objects })), 1);
    (0..40).for_each(|_| _ = frame(&mut simulation));
    simulation
}

/// Times the same eight steps again and again, with the restore before them or without.
fn again(is_restore_timed: bool) -> impl FnMut() -> std::time::Duration {
    let mut simulation = level();
    let snapshot = simulation.snapshot().unwrap();
    move || {
        let mut began = Instant::now();
        simulation.restore(&snapshot).unwrap();
        if !is_restore_timed {
            // Whatever the first step after a restore has to build anew is part of the restore.
            simulation.forget_future();
            frame(&mut simulation);
            began = Instant::now();
        }
        (0..STEPS).for_each(|_| simulation.step().unwrap());
        let spent = began.elapsed();
        assert!(frame(&mut simulation).1 >= PROPS + BODIES, "everything moves");
        spent
    }
}

pub fn run(bench: &mut Bench) {
    let what = "1,000 props and 100 bodies: a restore and 8 steps / 8 steps";
    bench.compare_parts(("rollback", "8-steps"), what, || (again(true), again(false)));
}
