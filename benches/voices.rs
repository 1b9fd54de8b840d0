//! How much faster than they play 256 voices are stepped and mixed.

use cuework::{MIX_RATE, Scene, Simulation};
use serde_json::{Value, json};

use crate::bench::{Bench, frame};

/// The courtyard's bell, with a header that gives it this rate.
fn bell(rate: u32) -> Vec<u8> {
    let mut file = include_bytes!("../examples/courtyard/bell.wav").to_vec();
    file[24..28].copy_from_slice(&rate.to_le_bytes());
    file
}

/// A cell with a reverb around the listener, whose walls have most of the voices behind them.
fn cell() -> Value {
    let wall = |x: f32, z: f32| json!({ "position": [x, 1, z], "collider": { "box": [6.2 - 2.0 * x.abs(), 4, 6.2 - 2.0 * z.abs()] } });
    let nodes = json!({ "N": wall(0.0, -3.0), "S": wall(0.0, 3.0), "E": wall(3.0, 0.0), "W": wall(-3.0, 0.0) });
    json!({ "position": [0.5, 0, 0.5], "nodes": nodes, "proximity": { "shape": "box", "extent": [3, 3, 3] }, "reverb": {} })
}

pub fn run(bench: &mut Bench) {
    for (name, rate, is_walled) in
        [("256", 11_025, false), ("256-44-kHz", 44_100, false), ("256-44-kHz-walled", 44_100, true)]
    {
        let time = bench.time(("voices", name), || {
            let mut objects = json!({ "ear": { "listener": {} }, "cell": if is_walled { cell() } else { json!({}) } });
            for voice in 0..256 {
                let pitch = 0.5 + f64::from(voice) / 200.0;
                let audio = json!({
                    "sound": "bell.wav", "loop": true, "play_on_start": true, "spatial": true, "volume": 0.02,
                    "pitch": pitch, "bus": (voice % 4).to_string(),
                });
                objects[format!("v{voice}")] =
                    json!({ "position": [voice % 16 - 8, 0, voice / 16 - 8], "audio": audio });
            }
            let text = json!({ "buses": { "0": {}, "1": {}, "2": {}, "3": {} }, "objects": objects }).to_string();
            let scene = Scene::read("s.json", move |path: &str| {
                Ok(if path == "bell.wav" { bell(rate) } else { text.clone().into() })
            });
            let (mut simulation, mut buffer) =
                (Simulation::new(&scene.unwrap(), 1), vec![0.0; 2 * MIX_RATE as usize / 60]);
            move || {
                frame(&mut simulation);
                assert_eq!(
                    (simulation.mix(&mut buffer), buffer.iter().any(|&sample| sample != 0.0)),
                    (buffer.len(), true)
                );
            }
        });
        bench.ratio(
            &format!("spatial voices, {name}: time played / time to step and mix"),
            time.map(|_| 1.0 / 60.0),
            time,
        );
    }
}
