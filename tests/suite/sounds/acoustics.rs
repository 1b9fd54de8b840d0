//! Walls, reverb and falloff.

use cuework::{MIX_RATE, Simulation};
use glam::Vec3;
use serde_json::{Value, json};

use super::fidelity::{analyse, rms, tone, wav};
use super::{RATE, listen, steepest};
use crate::support::{compile, open, read, run, submit};
use crate::trials::{require, sweep, turn};

/// 200 Hz and 6 kHz together.
fn chord() -> Vec<u8> {
    let [low, high] = [200.0, 6_000.0].map(|hertz| tone(RATE / 10, MIX_RATE, hertz, 0.25));
    wav(&Vec::from_iter(low.iter().zip(high).map(|(low, high)| low + high)), MIX_RATE, 1)
}

fn radio(position: Vec3) -> Value {
    json!({ "position": position, "audio": { "sound": "m.glb", "loop": true, "play_on_start": true, "spatial": true, "inner": 50 } })
}

fn audio(simulation: &Simulation) -> Value {
    read(simulation, json!({ "cmd": "query", "system": "audio" }))
}

#[test]
fn a_wall_muffles_just_what_is_behind_it() {
    let file = chord();
    sweep(300, |dice| {
        // In the wall's own space it stands on the floor, across z = 0.
        let (yaw, shift, size) = (
            dice.between(-180.0, 180.0),
            dice.direction() * 30.0,
            [dice.between(1.0, 9.0), 3.0, dice.magnitude(0.02, 1.0)],
        );
        let mut spot = |side: f32| {
            let height = dice.between(0.0, 2.2);
            Vec3::new(dice.between(-6.0, 6.0), dice.pick(&[0.0, height]), side * dice.between(0.6, 9.0))
        };
        let (ear, source) = (spot(1.0), spot(-1.0));
        let source = if dice.one_in(5) { source.with_z(-source.z) } else { source };
        let crossings =
            [-0.5, 0.5].map(|face| ear.x + (source.x - ear.x) * (face * size[2] - ear.z) / (source.z - ear.z));
        let clearance = crossings[0].min(crossings[1]).max(-crossings[0].max(crossings[1])) - size[0] / 2.0;
        let place = |local: Vec3| shift + turn([0.0, yaw, 0.0]) * local;
        let mut objects = json!({
            "floor": { "position": place(Vec3::NEG_Y), "collider": { "box": [60, 2, 60] } },
            "kerb": { "position": place(Vec3::Z * 0.55), "rotation": [0, yaw, 0], "collider": { "box": [30, 0.6, 0.02] } },
            "wall": { "position": place(Vec3::Y * 1.5), "rotation": [0, yaw, 0], "collider": { "box": size } },
            "fog": { "position": place(ear.midpoint(source)), "collider": { "sphere": 0.7 }, "trigger": true },
            "ear": { "position": place(ear), "listener": {}, "nodes": { "Hat": { "position": [0, 0.3, 0], "collider": { "box": [1, 0.1, 1] } } } },
            "radio": radio(place(source)),
        });
        objects["radio"]["nodes"] = objects["ear"]["nodes"].clone();
        let mut simulation = open(&json!({ "objects": objects }).to_string(), &file);
        run(&mut simulation, 1);
        let (voice, is_behind) = (&simulation.voices()[0], source.z < 0.0 && clearance < 0.0);
        let is_right =
            voice.muffled == f32::from(is_behind) && (voice.gain - if is_behind { 0.4 } else { 1.0 }).abs() < 1e-5;
        require!(is_right || clearance.abs() < 0.01, "from {source} to {ear} past {size:?} it is {voice:?}");
        Ok(())
    });
}

#[test]
fn a_door_takes_the_high_notes_until_it_opens_and_nothing_clicks() {
    let scene = |listener: Value| {
        let groups = json!({ "Open": { "actions": { "Do": { "keyframes": [{ "time": 0.02, "state": "Up" }] } } } });
        let door = json!({ "position": [0, 0, -2], "collider": { "box": [1, 2, 0.1] }, "states": { "Up": { "position": [0, 3, 0] } }, "groups": groups });
        let guard = json!({ "position": [0, -1, -3], "character": { "gravity": 0 } });
        json!({ "objects": { "ear": { "listener": listener }, "door": door, "guard": guard, "radio": radio(Vec3::NEG_Z * 4.0) } }).to_string()
    };
    let levels = |heard: &[f32]| [200.0, 6_000.0].map(|hertz| analyse(&heard[heard.len() - 2_400..], hertz)[0] / 0.25);
    let mut simulation = open(&scene(json!({})), &chord());
    let [low, high] = levels(&listen(&mut simulation, 10)[0]);
    assert!((0.35..0.41).contains(&low) && high < 0.02, "{low} {high}");
    submit(&simulation, r#"{"cmd": "execute", "object": "door"}"#);
    let [opening, _] = listen(&mut simulation, 20);
    assert!(levels(&opening).iter().all(|level| (level - 1.0).abs() < 1e-3), "{:?}", levels(&opening));
    assert!(steepest(&opening[..1_600]) < 0.5 * steepest(&opening[8_000..]));
    let deaf = levels(&listen(&mut open(&scene(json!({ "muffling": 0 })), &chord()), 10)[0]);
    assert!(deaf.iter().all(|level| (level - 1.0).abs() < 1e-3), "{deaf:?}");
}

#[test]
fn a_zone_rings_for_as_long_as_its_decay_says_and_only_for_spatial_sounds_heard_in_it() {
    sweep(12, |dice| {
        let noise: Vec<_> = (0..RATE / 10).map(|_| dice.between(-0.3, 0.3)).collect();
        let (decay, amount) = (dice.magnitude(0.4, 3.0), dice.between(0.1, 1.0));
        let zone = |half: i32, reverb: Value| json!({ "proximity": { "shape": "box", "extent": [half, half, half] }, "reverb": reverb });
        let heard = |x: i32, position: &str| {
            let (hall, cave) =
                (zone(9, json!({ "amount": 0 })), zone(5, json!({ "decay": decay, "amount": amount, "damping": 0 })));
            let objects = json!({ "ear": { "position": [x, 0, 0], "listener": {} }, "hall": hall, "cave": cave });
            let mut simulation = open(&json!({ "objects": objects }).to_string(), &wav(&noise, MIX_RATE, 1));
            submit(
                &simulation,
                &format!(r#"{{"cmd": "play_sound", "voice": "v", "sound": "m.glb", "inner": 30{position}}}"#),
            );
            let [left, _] = listen(&mut simulation, 42);
            (left, audio(&simulation)["reverb"].clone())
        };
        let (inside, zone) = heard(0, r#", "position": [0, 0, -1]"#);
        let fall = 20.0 * libm::log10(rms(&inside[9_600..14_400]) / rms(&inside[28_800..]));
        let measured = (0.4 * 60.0 / fall) as f32;
        require!(zone == "cave" && (measured / decay - 1.0).abs() < 0.1, "{zone} rings for {measured} s, not {decay}");
        let early = rms(&inside[4_800..9_600]) / rms(&noise) / f64::from(amount);
        require!((0.1..1.0).contains(&early), "its tail begins at {early} of its amount");
        for (x, position) in [(7, r#", "position": [0, 0, -1]"#), (20, r#", "position": [0, 0, -1]"#), (0, "")] {
            require!(rms(&heard(x, position).0[4_800..]) == 0.0, "it rings at {x}{position}");
        }
        Ok(())
    });
}

#[test]
fn gain_follows_the_falloff_in_a_scene_a_command_and_a_save() {
    sweep(60, |dice| {
        let (inner, distance) = (dice.magnitude(0.2, 5.0), dice.magnitude(0.1, 60.0));
        let (outer, [knee, low]) =
            (inner + dice.magnitude(1.0, 50.0), [dice.between(0.1, 0.9), dice.between(0.0, 1.0)]);
        let share = ((distance - inner) / (outer - inner)).clamp(0.0, 1.0);
        let (name, expected) = dice.pick(&[
            ("linear", 1.0 - share),
            ("inverse", (1.0 / distance.clamp(inner, outer) - 1.0 / outer) / (1.0 / inner - 1.0 / outer)),
            ("own", if share < knee { 1.0 + (low - 1.0) * share / knee } else { low * (1.0 - share) / (1.0 - knee) }),
        ]);
        let (keys, mut source) =
            (json!({ "inner": inner, "outer": outer, "falloff": name }), radio(dice.direction() * distance));
        let mut play = json!({ "cmd": "play_sound", "voice": "v", "sound": "m.glb", "position": source["position"], "loop": true });
        for (key, value) in keys.as_object().unwrap() {
            (source["audio"][key], play[key]) = (value.clone(), value.clone());
        }
        source["states"] = json!({ "Hum": { "audio": { "continuous_sound": "m.glb", "attenuation": keys } } });
        source["groups"] =
            json!({ "Go": { "actions": { "Do": { "keyframes": [{ "time": 0, "state": "Hum" }, { "time": 9 }] } } } });
        source["on_start"] = json!(["!Go"]);
        let mut scene = json!({ "falloffs": { "own": [[0, 1], [knee, low], [1, 0]] }, "objects": { "ear": { "listener": {} }, "radio": source } });
        let mut simulation = open(&scene.to_string(), &chord());
        submit(&simulation, &play.to_string());
        run(&mut simulation, 2);
        scene["objects"]["patch"] = json!({});
        let mut patched = open(&scene.to_string(), &chord());
        patched.load_bytes(&simulation.save_bytes().unwrap()).unwrap();
        let gains: Vec<_> = [simulation, patched].iter().flat_map(Simulation::voices).map(|voice| voice.gain).collect();
        require!(
            gains.len() == 6 && gains.iter().all(|gain| (gain - expected).abs() < 1e-3),
            "{name}: {gains:?} is not {expected}"
        );
        Ok(())
    });
}

#[test]
fn bad_keys_are_refused_with_a_remedy() {
    for (scene, words) in [
        ("objects.o.reverb = {}", "proximity"),
        ("objects.o = { proximity.shape = 'box', reverb.decay = 0 }", "0.1 to 30"),
        ("objects.o.listener.muffling = 2", "0 to 1"),
        ("falloffs.f = [[0.5, 1], [0.2, 0]]", "shares that rise"),
        ("falloffs.f = []", "1 to 16 keys"),
        ("objects.o.audio = { sound = 'tone.wav', spatial = true, falloff = 'invers' }", "`inverse`"),
        ("particles.p.flipbook.grid = [2, 2]", "add `texture`"),
        ("particles.p = { texture = 'dot.png', flipbook = { grid = [2, 2], frames = 5 } }", "number of cells"),
        ("particles.p.texture = 'tone.wav'", "not a usable image"),
        ("render.shadowed_lights = 41", "0 to 40"),
    ] {
        let error = compile(scene, &[]).unwrap_err().to_string();
        assert!(error.contains(words), "{error}");
    }
}
