//! Grows each dimension of a scene tenfold, and names those whose time and memory grow the most.

use std::time::Instant;

use cuework::{Command, Scene, Simulation};
use serde_json::{Map, Value, json};

use crate::ALLOCATOR;
use crate::bench::{Bench, frame};

const ROUNDS: usize = 3;
const SHOWN: usize = 5;

/// A scene, the commands of each of its first steps, and how many steps it plays.
type Workload = (Value, Vec<Vec<Value>>, usize);
/// A name, the smaller size, and the workload for a size.
type Dimension = (&'static str, usize, fn(usize) -> Workload);

/// Entries called `o0`, `o1` and so on, by another letter if `prefix` is one.
fn table(prefix: char, count: usize, entry: impl Fn(usize) -> Value) -> Map<String, Value> {
    (0..count).map(|index| (format!("{prefix}{index}"), entry(index))).collect()
}

fn list(count: usize, item: impl Fn(usize) -> Value) -> Vec<Value> {
    (0..count).map(item).collect()
}

/// One step with a command for each object.
fn to_each(count: usize, command: &Value) -> Vec<Vec<Value>> {
    vec![list(count, |index| with(command, json!({ "object": format!("o{index}") })))]
}

fn with(base: &Value, more: Value) -> Value {
    let entries = [base.clone(), more].into_iter().flat_map(|part| part.as_object().cloned().unwrap_or_default());
    entries.collect::<Map<_, _>>().into()
}

fn door() -> Value {
    let swing = |state| json!({ "actions": { "A": { "keyframes": [{ "time": 0.2, "state": state }] } } });
    json!({
        "initial_state": "Shut",
        "states": { "Open": { "position": [0, 1, 0] } },
        "groups": { "Open": swing("Open"), "Close": swing("@Zero") },
        "cycles": { "T": { "groups": ["Open", "Close"] } },
    })
}

/// A scene of one door with `more` keys.
fn one(more: Value) -> Value {
    json!({ "objects": { "o0": with(&door(), more) } })
}

/// A scene of doors that each have their own keys too.
fn doors(count: usize, more: impl Fn(usize) -> Value) -> Value {
    json!({ "prefabs": { "d": door() }, "objects": table('o', count, |index| with(&json!({ "prefab": "d" }), more(index))) })
}

/// A place on a square grid, at one density whatever the count.
fn place(index: usize, count: usize, height: f64) -> Value {
    let side = (count - 1).isqrt() + 1;
    json!([index % side * 5, height, index / side * 5])
}

/// Copies of a prefab on a floor.
fn field(count: usize, height: f64, prefab: Value) -> Value {
    let mut objects = table('o', count, |index| json!({ "prefab": "p", "position": place(index, count, height) }));
    let side = (count.isqrt() + 2) * 5;
    objects.insert(
        "floor".into(),
        json!({ "position": [side / 2 - 3, -0.5, side / 2 - 3], "collider": { "box": [side, 1, side] } }),
    );
    json!({ "prefabs": { "p": prefab }, "objects": objects })
}

fn execute() -> Value {
    json!({ "cmd": "execute", "object": "o0", "action": "Open" })
}

fn despawn() -> Value {
    json!({ "cmd": "despawn" })
}

/// Steps that each set another variable of one object.
fn set_each(count: usize) -> Vec<Vec<Value>> {
    (0..count)
        .map(|index| vec![json!({ "cmd": "set_var", "object": "o0", "name": format!("v{index}"), "value": 1 })])
        .collect()
}

const OF_ONE_OBJECT: [Dimension; 10] = [
    ("nodes", 2_000, |n| (one(json!({ "nodes": table('n', n, |_| json!({})) })), vec![vec![execute()]], 15)),
    ("states", 1_000, |n| {
        let states = with(&door()["states"], table('s', n, |index| json!({ "position": [index, 0, 0] })).into());
        (one(json!({ "states": states })), vec![vec![execute()]], 15)
    }),
    ("groups", 500, |n| {
        let groups = with(&door()["groups"], table('g', n, |_| door()["groups"]["Open"].clone()).into());
        (
            one(json!({ "groups": groups })),
            vec![list(n, |index| with(&execute(), json!({ "action": format!("g{index}") })))],
            15,
        )
    }),
    ("keyframes", 1_000, |n| {
        let keys = list(n, |index| json!({ "time": index as f64 / 60.0, "state": (["Open", "@Zero"][index % 2]) }));
        (
            one(json!({ "groups": { "Open": { "actions": { "A": { "keyframes": keys } } }, "Close": {} } })),
            vec![vec![execute()]],
            n,
        )
    }),
    ("actions", 500, |n| {
        let action = |index| json!({ "target": format!("@n{index}"), "keyframes": [{ "time": 0.2, "state": "Open" }] });
        let groups = json!({ "Open": { "actions": table('a', n, action) }, "Close": {} });
        (one(json!({ "nodes": table('n', n, |_| json!({})), "groups": groups })), vec![vec![execute()]], 15)
    }),
    ("points", 700, |n| {
        let uses = list(n, |index| json!({ "cmd": "interact", "object": "o0", "node": format!("n{index}") }));
        (one(json!({ "nodes": table('n', n, |_| json!({ "tags": ["!T #Self"] })) })), vec![uses; 3], 15)
    }),
    ("variables", 2_000, |n| (one(json!({ "vars": table('v', n, |_| json!(0)) })), set_each(n), n)),
    ("rules on variables", 700, |n| {
        let rules = list(n, |index| json!({ "when": [format!("{{v{index}>0}}")], "enter": ["!T"] }));
        (one(json!({ "vars": table('v', n, |_| json!(0)), "rules": rules })), set_each(n), n)
    }),
    ("rules on nodes", 500, |n| {
        let rules =
            list(n, |index| json!({ "when": [format!("@n{index}:=Open")], "enter": [format!("!Close @n{index}")] }));
        let opens = (0..n).map(|index| vec![with(&execute(), json!({ "target": format!("@n{index}") }))]);
        (one(json!({ "nodes": table('n', n, |_| json!({})), "rules": rules })), opens.collect(), n)
    }),
    ("keyed runs", 1_000, |n| {
        let opens = (0..n).map(|index| vec![with(&execute(), json!({ "target": format!("@n*:!z{index}") }))]);
        (one(json!({ "nodes": { "n": {} } })), opens.collect(), n)
    }),
];

const OF_WIRING: [Dimension; 11] = [
    ("objects", 3_000, |n| (doors(n, |_| json!({})), to_each(n, &execute()), 15)),
    ("prefabs", 500, |n| {
        let objects = table('o', n, |index| json!({ "prefab": format!("p{index}") }));
        (json!({ "prefabs": table('p', n, |_| door()), "objects": objects }), to_each(n, &execute()), 15)
    }),
    ("gates on a shared tag", 800, |n| {
        let more = json!({ "tags": ["=Door"], "groups": { "Open": { "gates": ["%Door:!Broken"] } } });
        (doors(n, |_| more.clone()), to_each(n, &execute()), 15)
    }),
    ("rules on a shared tag", 300, |n| {
        let more = json!({ "tags": ["=Door"], "rules": [{ "when": ["all:%Door:=Open"], "enter": ["!Close"] }] });
        (doors(n, |_| more.clone()), to_each(n, &execute())[0].chunks(n / 30).map(<[_]>::to_vec).collect(), 60)
    }),
    ("patterns that begin with *", 300, |n| {
        let more = |index| json!({ "tags": [format!("=Door{index}x")], "groups": { "Open": { "gates": [format!("%*r{index}x:Shut")] } } });
        (doors(n, more), to_each(n, &execute()), 15)
    }),
    ("rules on events", 500, |n| {
        let more = json!({ "rules": [{ "on": { "event": "action_completed" }, "enter": ["!Close"] }] });
        (doors(n, |_| more.clone()), to_each(n, &execute()), 30)
    }),
    ("timers", 500, |n| (doors(n, |_| json!({ "rules": [{ "every": 0.2, "enter": ["!T"] }] })), Vec::new(), 30)),
    ("spawns", 3_000, |n| {
        (
            doors(1, |_| json!({})),
            vec![list(n, |index| json!({ "cmd": "spawn", "object": format!("s{index}"), "prefab": "d" }))],
            2,
        )
    }),
    ("despawned siblings", 3_000, |n| {
        let scene = doors(n + 1, |index| if index < n { json!({ "parent": format!("o{n}") }) } else { json!({}) });
        (scene, to_each(n, &despawn()), 2)
    }),
    ("despawns from a shared tag", 3_000, |n| (field(n, 0.0, json!({ "tags": ["=Coin"] })), to_each(n, &despawn()), 2)),
    ("attachments", 1_000, |n| {
        (doors(n + 1, |_| json!({})), to_each(n, &json!({ "cmd": "attach", "parent": format!("o{n}") })), 2)
    }),
];

const OF_SYSTEMS: [Dimension; 18] = [
    ("colliders", 1_000, |n| (field(n, 1.0, json!({ "collider": { "box": [1, 1, 1] } })), Vec::new(), 15)),
    ("bodies", 200, |n| (field(n, 0.6, json!({ "body": {} })), Vec::new(), 30)),
    ("despawned bodies", 500, |n| {
        (field(n, 0.5, json!({ "body": {} })), [vec![Vec::new(); 3], to_each(n, &despawn())].concat(), 5)
    }),
    ("constraints", 200, |n| {
        (
            field(
                n,
                3.0,
                json!({ "body": {}, "constraints": { "Pivot": { "type": "hinge", "anchor": [1, 0, 0], "axis": [0, 0, 1] } } }),
            ),
            Vec::new(),
            30,
        )
    }),
    ("characters", 200, |n| {
        (
            field(n, 0.0, json!({ "character": {} })),
            to_each(n, &json!({ "cmd": "set_velocity", "velocity": [1, 0, 0] })),
            30,
        )
    }),
    ("teleported characters", 500, |n| {
        let jump =
            |index| json!({ "cmd": "teleport", "object": format!("o{index}"), "position": place(index, n, 1.0) });
        (field(n, 0.0, json!({ "character": {} })), vec![list(n, jump)], 3)
    }),
    ("zones", 300, |n| {
        let zone = json!({ "shape": "sphere", "radius": 2, "detect": ["character"] });
        (field(n, 0.5, json!({ "character": {}, "proximity": zone })), Vec::new(), 15)
    }),
    ("interactors", 200, |n| {
        (field(n, 0.0, with(&door(), json!({ "interactor": {}, "tags": ["!T"] }))), to_each(n, &execute()), 15)
    }),
    ("agents", 100, |n| {
        let walk = |index| json!({ "cmd": "go_to", "object": format!("o{index}"), "target": place(index ^ 1, n, 0.0) });
        (field(n, 0.0, json!({ "agent": {} })), vec![list(n, walk)], 30)
    }),
    ("passages", 100, |n| {
        let mut scene = field(n, 0.0, with(&door(), json!({ "passage": { "open_when": "=Open" } })));
        scene["objects"]["walker"] = json!({ "agent": {} });
        (scene, Vec::new(), 2)
    }),
    ("watchers", 100, |n| {
        (field(n, 0.0, json!({ "character": {}, "sight": { "range": 8, "detect": ["character"] } })), Vec::new(), 15)
    }),
    ("listeners", 300, |n| {
        (field(n, 0.0, json!({ "hearing": 6 })), vec![to_each(10, &json!({ "cmd": "noise" })).concat(); 15], 15)
    }),
    ("voices", 200, |n| {
        (
            field(
                n,
                0.0,
                json!({ "audio": { "sound": "bell.wav", "loop": true, "play_on_start": true, "spatial": true } }),
            ),
            Vec::new(),
            30,
        )
    }),
    ("emitters", 200, |n| {
        (
            with(&field(n, 0.0, json!({ "particles": "s" })), json!({ "particles": { "s": { "rate": 60 } } })),
            Vec::new(),
            30,
        )
    }),
    ("paint", 2_000, |n| {
        let paints = to_each(n, &json!({ "cmd": "paint", "random": true }));
        (field(n, 0.0, json!({ "shape": { "sphere": 1 } })), [paints, to_each(n, &despawn())].concat(), 3)
    }),
    ("texts", 100, |n| {
        (
            json!({ "texts": table('t', n, |index| json!({ "text": format!("<wave>No. {index}</>"), "play_on_start": true })) }),
            Vec::new(),
            30,
        )
    }),
    ("glyphs", 1_000, |n| {
        (
            json!({ "texts": { "t": { "text": format!("<wave>{}</>", "word ".repeat(n / 5)), "width": 800, "play_on_start": true } } }),
            Vec::new(),
            30,
        )
    }),
    ("scripts", 300, |n| {
        (field(n, 0.0, if cfg!(feature = "script") { json!({ "script": "a.lua" }) } else { json!({}) }), Vec::new(), 30)
    }),
];

/// The seconds to load and play a workload, and the bytes of heap that it then has.
fn measure(name: &str, (scene, script, steps): &Workload) -> [f64; 2] {
    let live = || ALLOCATOR.stats().bytes_allocated as f64 - ALLOCATOR.stats().bytes_deallocated as f64;
    let parse =
        |command: &Value| command.to_string().parse::<Command>().unwrap_or_else(|error| panic!("{name}: {error}"));
    let (script, text): (Vec<Vec<_>>, _) =
        (script.iter().map(|step| step.iter().map(parse).collect()).collect(), scene.to_string());
    let files = move |path: &str| {
        Ok(match path {
            "a.lua" => b"function onTick(self) self.state.n = (self.state.n or 0) + 1 end".to_vec(),
            "bell.wav" => include_bytes!("../examples/courtyard/bell.wav").to_vec(),
            _ => text.clone().into_bytes(),
        })
    };
    let (empty, began) = (live(), Instant::now());
    let scene = Scene::read("scene.json", files).unwrap_or_else(|error| panic!("{name}: {error}"));
    let mut simulation = Simulation::new(&scene, 1);
    for step in 0..*steps {
        script.get(step).into_iter().flatten().for_each(|command| simulation.submit(command.clone()));
        simulation.step().unwrap();
        let failure = simulation.events().find(|event| matches!(event.kind.name(), "command_failed" | "script_failed"));
        assert!(failure.is_none(), "{name}: {failure:?}");
    }
    frame(&mut simulation);
    [began.elapsed().as_secs_f64(), live() - empty]
}

pub fn run(bench: &mut Bench) {
    let mut rows = Vec::new();
    for &(name, size, workload) in OF_ONE_OBJECT.iter().chain(&OF_WIRING).chain(&OF_SYSTEMS) {
        if bench.is_chosen(&format!("growth/{name}")) {
            let workloads = [size, 10 * size].map(workload);
            // A shared cache is filled in the first round, so the memory is that round's.
            let rounds = [(); ROUNDS].map(|()| workloads.each_ref().map(|workload| measure(name, workload)));
            let [small, large] = [0, 1].map(|size| rounds.iter().map(|round| round[size][0]).fold(f64::MAX, f64::min));
            let row = (name, [large / small, rounds[0][1][1] / rounds[0][0][1]]);
            println!(
                "{name:<28}{:6.1} in time,{:6.1} in memory, from {:.1} ms for {size}",
                row.1[0],
                row.1[1],
                small * 1e3
            );
            rows.push(row);
        }
    }
    for (measure, what) in ["time", "memory"].into_iter().enumerate().filter(|_| !rows.is_empty()).collect::<Vec<_>>() {
        rows.sort_by(|a, b| b.1[measure].total_cmp(&a.1[measure]));
        let worst: Vec<_> =
            rows.iter().take(SHOWN).map(|(name, ratios)| format!("{name} {:.1}", ratios[measure])).collect();
        bench.note(
            &format!("the worst of {} dimensions, in {what}: ten times the size / one", rows.len()),
            worst.join(", "),
        );
    }
}
