//! How much faster than they play 256 voices are stepped and mixed.

use cuework::{MIX_RATE, Scene, Simulation};
use serde_json::{Map, json};

use crate::bench::{Bench, frame};

pub fn run(bench: &mut Bench) {
    let time = bench.time(("voices", "256"), || {
        let mut objects = Map::from_iter([("ear".to_owned(), json!({ "listener": {} }))]);
        for voice in 0..256 {
            let pitch = 0.5 + f64::from(voice) / 200.0;
            let audio = json!({
                "sound": "bell.wav", "loop": true, "play_on_start": true, "spatial": true, "volume": 0.02,
                "pitch": pitch, "bus": (voice % 4).to_string(),
            });
            objects.insert(
                format!("v{voice}"),
                json!({ "position": [voice % 16 - 8, 0, voice / 16 - 8], "audio": audio }),
            );
        }
        let text = json!({ "buses": { "0": {}, "1": {}, "2": {}, "3": {} }, "objects": objects }).to_string();
        let sound = include_bytes!("../examples/courtyard/bell.wav");
        let scene = Scene::read("s.json", move |path: &str| {
            Ok(if path == "bell.wav" { &sound[..] } else { text.as_bytes() }.to_vec())
        });
        let (mut simulation, mut buffer) = (Simulation::new(&scene.unwrap(), 1), vec![0.0; 2 * MIX_RATE as usize / 60]);
        move || {
            frame(&mut simulation);
            assert_eq!((simulation.mix(&mut buffer), buffer.iter().any(|&sample| sample != 0.0)), (buffer.len(), true));
        }
    });
    bench.ratio("256 spatial voices: time played / time to step and mix", time.map(|_| 1.0 / 60.0), time);
}
