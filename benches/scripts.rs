//! What a Lua callback costs.

use cuework::command::Query;
use cuework::{Reply, Scene, Simulation};
use serde_json::{Map, json};

use crate::bench::{Bench, frame};

const COUNT: usize = 1_000;
const COUNTER: &str = "function onTick(self, dt) self.state.seconds = (self.state.seconds or 0) + dt end";

pub fn run(bench: &mut Bench) {
    let seconds = bench.time(("scripts", "on-tick"), || {
        let objects: Map<_, _> = (0..COUNT).map(|index| (format!("s{index}"), json!({ "script": "a.lua" }))).collect();
        let text = json!({ "objects": objects }).to_string();
        let files = move |path: &str| Ok(if path == "a.lua" { COUNTER } else { &text }.into());
        let mut simulation = Simulation::new(&Scene::read("scene.json", files).unwrap(), 1);
        frame(&mut simulation);
        let Ok(Reply::Object(first)) = simulation.read(Query::new().object("s0")) else { panic!("it exists") };
        assert_eq!(first.script, Some(json!({ "seconds": 1.0 / 60.0 })));
        move || assert_eq!(frame(&mut simulation).0, 0, "none fails")
    });
    if let Some(seconds) = seconds {
        bench.note("microseconds for an onTick that counts", format!("{:.1}", seconds * 1e6 / COUNT as f64));
    }
}
