//! A playground with all that physics has, bit for bit. `.ci/architectures` runs it on each processor.

use super::*;

/// The scene, and its `own.obj`.
fn playground() -> (Value, String) {
    let (dice, mut objects) = (&mut Dice(7), json!({}));
    for index in 0..16u8 {
        let place = Vec3::new(f32::from(index % 4) * 4.0 - 6.0, -0.5, f32::from(index / 4) * 4.0 - 6.0);
        objects[format!("tile{index}")] = slab(dice, Vec3::new(4.0, 1.0, 4.0), place);
    }
    for index in 0..30usize {
        let (mut body, _) = dice.any_body(0.8);
        body["position"] = json!(Vec3::new(dice.between(-4.0, 4.0), dice.between(1.0, 3.0), dice.between(-4.0, 4.0)));
        body["tags"] = json!([format!("=B{index}"), "#Grab"]);
        let mut constraint = match index % 10 {
            0 => json!({ "type": "hinge", "limits": [-30, 700], "motor": { "target": 500 }, "axis": dice.direction() }),
            1 => json!({ "type": "slider", "friction": 2, "axis": dice.direction() }),
            2 => json!({ "type": "ball", "limits": [0, 40], "friction": 0.1, "to": format!("%B{}", index - 1) }),
            3 => json!({ "type": "fixed", "break_force": 40 }),
            4 => json!({ "type": "rope", "to": "%Door" }),
            5 => json!({ "type": "spring", "stiffness": 300, "to": format!("%B{}", index - 1) }),
            _ => Value::Null,
        };
        if let Some(keys) = constraint.as_object_mut() {
            keys.insert("anchor".to_owned(), json!(dice.direction() * 0.4));
            body["constraints"] = json!({ "C": constraint });
        }
        objects[format!("b{index}")] = body;
    }
    let leaf = json!({ "tags": ["=Door"], "on_start": ["!Go"], "nodes": { "Leaf": { "position": [2, 0.5, 0], "collider": { "box": [4, 1, 0.04] } } } });
    objects["door"] = keyframed(leaf, json!({ "rotation": [0, 400, 0], "scale": [1.2, 1, 1] }), 1.5);
    objects["bin"] = json!({ "position": [5, 1, 5], "collider": { "mesh": "own.obj" }, "body": { "mass": 90 } });
    objects["hero"] = json!({ "position": [3, 0, 6], "character": {}, "controller": {}, "interactor": { "eye": [0, 1.5, 0], "range": 9, "view_angle": 180 } });
    objects["bay"] = json!({ "proximity": { "shape": "box", "detect": ["body"], "overlap": true } });
    let bin = boxes(&[[Vec3::ZERO, Vec3::new(1.0, 0.1, 1.0)], [Vec3::Y * 0.1, Vec3::new(0.1, 1.0, 1.0)]]);
    (json!({ "objects": objects }), bin)
}

#[test]
fn constraints_and_sweeps_keep_their_hashes_on_any_thread_count_and_across_rollbacks_and_saves() {
    let (scene, mesh) = playground();
    let scene = scene_with(&scene, mesh);
    let outcome = |(threads, is_rewound, is_saved)| {
        let (mut trial, mut events) = (Trial(Simulation::spread_thin(&scene, threads)), Vec::new());
        trial.0.set_sync_test(is_rewound);
        crate::support::record_pinned(&mut trial.0, "physics", (threads, is_saved) == (1, false));
        for round in 0..6u8 {
            trial.launch(&format!("b{}", 6 + round % 4), Vec3::new(60.0, -70.0, f32::from(round)));
            trial.give(json!({ "cmd": "key", "key": (["W", "Left Ctrl", "Space"][usize::from(round % 3)]), "pressed": round < 3 }));
            trial.give(json!({ "cmd": if round % 2 == 0 { "grab" } else { "throw" }, "object": "hero" }));
            trial.give(json!({ "cmd": "set_motor", "object": "b11", "constraint": "C", "speed": round }));
            events.extend(crate::support::run(&mut trial.0, 15));
            if is_saved {
                let save = trial.0.save_bytes().unwrap();
                trial = Trial(Simulation::spread_thin(&scene, threads));
                trial.0.load_bytes(&save).unwrap();
                trial.0.events().for_each(drop);
            }
        }
        for kind in ["constraint_broken", "grabbed", "zone_left"] {
            assert!(events.iter().any(|event| event["event"] == kind), "no {kind}");
        }
        format!("{:016x} {:016x}", trial.0.hash(), xxhash_rust::xxh3::xxh3_64(json!(events).to_string().as_bytes()))
    };
    let outcomes = [(1, false, false), (4, false, false), (2, true, false), (1, false, true)].map(outcome);
    assert!(outcomes.iter().all(|outcome| *outcome == outcomes[0]), "{outcomes:?}");
    assert_eq!([&outcomes[0]], ["5464a736efc8b52e 37f6e1c41ff2c2fd"]);
}

/// Stands in for the C library's maths, with every inexact result a little too large.
#[cfg(all(target_os = "linux", feature = "script", feature = "server"))]
const OTHER_MATHS: &str = r#"
#define _GNU_SOURCE
#include <dlfcn.h>
#define SKEW(type, value) ({ type own = value; own == (long) own ? own : own * (type) 1.0000005; })
#define ONE(type, name) type name(type x) { return SKEW(type, ((type (*)(type)) dlsym(RTLD_NEXT, #name))(x)); }
#define TWO(type, name) type name(type x, type y) { return SKEW(type, ((type (*)(type, type)) dlsym(RTLD_NEXT, #name))(x, y)); }
#define BOTH(kind, name) kind(double, name) kind(float, name##f)
BOTH(ONE, sin) BOTH(ONE, cos) BOTH(ONE, tan) BOTH(ONE, asin) BOTH(ONE, acos) BOTH(ONE, atan) BOTH(ONE, cbrt)
BOTH(ONE, exp) BOTH(ONE, exp2) BOTH(ONE, log) BOTH(ONE, log2) BOTH(TWO, atan2) BOTH(TWO, pow) BOTH(TWO, hypot)
void sincos(double x, double *sine, double *cosine) { *sine = sin(x), *cosine = cos(x); }
void sincosf(float x, float *sine, float *cosine) { *sine = sinf(x), *cosine = cosf(x); }
"#;

/// rapier and parry call the platform's maths in places, whatever their features say.
#[test]
#[cfg(all(target_os = "linux", feature = "script", feature = "server"))]
fn no_result_depends_on_the_platforms_maths() {
    use crate::support::{Outcome, Shell, tool};
    let own = Shell::new();
    let (mut scene, mesh) = playground();
    scene["objects"]["flap"] = json!({
        "position": [-5, 2, -5], "collider": { "convex": "own.obj" }, "body": {},
        "constraints": { "C": { "type": "hinge", "limits": [-10, 25], "axis": [1, 0, 0] } },
    });
    for count in 1..6u8 {
        let limb = |at: u8| {
            (
                format!("L{at}"),
                json!({ "position": [at, 1, at % 2], "rotation": [9 * at, 20, 0], "collider": { "box": [1, 0.2, 0.4] } }),
            )
        };
        let nodes = serde_json::Map::from_iter((0..count).map(limb));
        scene["objects"][format!("limbs{count}")] =
            json!({ "position": [-7, -0.5, 2 * count - 2], "body": {}, "nodes": nodes });
    }
    own.write("scene.toml", scene.to_string())
        .write("own.obj", mesh)
        .write("wedge.obj", crate::trials::WEDGE)
        .write("cube.obj", boxes(&[[Vec3::splat(-0.5), Vec3::splat(0.5)]]))
        .write("script.jsonl", "");
    tool(own.write("maths.c", OTHER_MATHS), "cc -shared -fPIC -fno-builtin maths.c -ldl -o maths.so");
    let seeded = Vec::from_iter((0..8).map(|seed| crate::seeded::unpack(&crate::seeded::case(seed))));
    for (index, shell) in seeded.iter().chain([&own]).enumerate() {
        let [usual, other] = ["".into(), own.path("maths.so")].map(|library| {
            let mut run = shell.command(&["run", "scene.toml", "--script", "script.jsonl", "--ticks", "40", "--json"]);
            run.env("LD_PRELOAD", library);
            Outcome::of(run).expect(0, &[]).stdout
        });
        assert!(usual == other, "level {index}: {:?}", usual.lines().zip(other.lines()).find(|(a, b)| a != b));
    }
}
