//! An object that takes a despawned one's name inherits nothing from it.

use serde_json::{Value, json};

use crate::support::{open, query, run, submit};

const PREFABS: &str = r#"
particles.smoke = { rate = 60, life = [0.2, 0.2] }
[prefabs]
bare = {}
hum.audio = { sound = "tone.wav", loop = true, play_on_start = true }
stove.particles = "smoke"
[prefabs.lamp]
on_start = ["!Light"]
states.Lit = { audio.continuous_sound = "tone.wav", effect = { system = "smoke", mode = "while_active" } }
groups.Light.actions.Glow.keyframes = [{ time = 0.02, state = "Lit" }]
"#;

/// Its voices, and the particles of `it`, long after a despawn and a spawn `gap` steps later.
fn after(old: Option<&str>, new: &str, gap: u64, is_saved: bool) -> (usize, Value) {
    let mut simulation = open(PREFABS, &[]);
    let spawn = |prefab| json!({ "cmd": "spawn", "object": "it", "prefab": prefab }).to_string();
    if let Some(old) = old {
        submit(&simulation, &spawn(old));
        run(&mut simulation, 10);
        submit(&simulation, r#"{"cmd":"despawn","object":"it"}"#);
        run(&mut simulation, gap);
    }
    submit(&simulation, &spawn(new));
    run(&mut simulation, 2);
    let young = query(&simulation, "it")["particles"].take();
    if is_saved {
        let save = simulation.save_bytes().unwrap();
        simulation = open(&format!("{PREFABS}\n"), &[]);
        simulation.load_bytes(&save).unwrap();
    }
    run(&mut simulation, 120);
    (simulation.voices().len(), json!([young, query(&simulation, "it")["particles"]]))
}

#[test]
fn a_new_object_is_as_if_its_name_had_never_been_used() {
    let prefabs = ["bare", "hum", "stove", "lamp"];
    for (old, new) in prefabs.into_iter().flat_map(|old| prefabs.map(|new| (old, new))) {
        for (gap, is_saved) in [(0, false), (0, true), (1, false), (3, true)] {
            assert_eq!(
                after(Some(old), new, gap, is_saved),
                after(None, new, 0, false),
                "{old}, then {new} after {gap}"
            );
        }
    }
}

#[test]
#[cfg(feature = "script")]
fn its_script_hears_none_of_the_old_ones_events() {
    let scene = "prefabs.ear = { script = 'ear.lua', body = {}, collider.sphere = 0.5, audio = { sound = 'tone.wav', loop = true, play_on_start = true } }
        objects.it = { prefab = 'ear', position = [0, 1, 0] }
        objects.floor.collider.box = [9, 1, 9]";
    let scene = cuework::Scene::read("scene.toml", move |path: &str| match path {
        "scene.toml" => Ok(scene.into()),
        "ear.lua" => Ok("function onEvent(self, event) table.insert(self.state, event.event) end".into()),
        _ => std::fs::read(crate::support::repo("tests/scenarios/assets/tone.wav")),
    });
    let mut simulation = cuework::Simulation::new(&scene.unwrap(), 1);
    run(&mut simulation, 20);
    submit(&simulation, r#"{"cmd":"despawn","object":"it"}"#);
    submit(&simulation, r#"{"cmd":"spawn","object":"it","prefab":"ear","position":[0,50,0]}"#);
    assert!(run(&mut simulation, 3).iter().any(|event| event["event"] == "collision_exit"));
    assert_eq!(query(&simulation, "it")["script"], json!(["spawned", "sound_started"]));
}
