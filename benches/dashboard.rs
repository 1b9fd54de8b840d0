//! What a dashboard costs its host: 100,000 looping props with none, with one that no page has open, and with a page.

use std::sync::atomic::{AtomicBool, Ordering};

use cuework::Simulation;
use serde_json::{Value, json};
use tokio_tungstenite::tungstenite;

use crate::bench::{Bench, frames, in_turns};
use crate::props::props;

/// So that each stretch has one checkpoint, and the packing of one.
const FRAMES: usize = 600;

/// All that a page asks about the present, but for pictures and mail.
fn questions() -> [Value; 7] {
    [
        json!({ "ask": "marks", "bins": 400 }),
        json!({ "ask": "warnings" }),
        json!({ "ask": "events" }),
        json!({ "ask": "timing" }),
        json!({ "ask": "actors", "offset": 50_000, "limit": 60 }),
        json!({ "ask": "actor", "actor": { "kind": "object", "name": "p50000" } }),
        json!({ "ask": "map", "height": 0 }),
    ]
}

/// The time of frames with a dashboard over that of `plain`, which has none.
fn with_dashboard(simulation: &mut Simulation, plain: &mut Simulation, questions: &[Value]) -> f64 {
    let url = simulation.dashboard("127.0.0.1:0").unwrap().replace("http", "ws") + "dashboard/stream";
    let is_over = AtomicBool::new(false);
    let ratio = std::thread::scope(|scope| {
        if !questions.is_empty() {
            scope.spawn(|| {
                let (mut socket, _) = tungstenite::connect(url).unwrap();
                let numbered =
                    questions.iter().enumerate().map(|(feed, question)| (feed.to_string(), json!([1, question])));
                socket
                    .send(json!({ "world": "", "questions": Value::from_iter(numbered) }).to_string().into())
                    .unwrap();
                while !is_over.load(Ordering::Relaxed) {
                    socket.read().unwrap();
                }
            });
        }
        let ratio = in_turns(simulation, plain, FRAMES);
        is_over.store(true, Ordering::Relaxed);
        // The questions that are under way are answered by the live world too.
        frames(simulation, FRAMES / 10);
        ratio
    });
    simulation.close_dashboard();
    ratio
}

pub fn run(bench: &mut Bench) {
    if !bench.is_chosen("dashboard") {
        return;
    }
    // The dashboard's own threads have the other core.
    let (mut one, mut other) = (props(1), props(1));
    for (what, questions) in [("a closed dashboard", &[][..]), ("an open dashboard", &questions())] {
        bench.rounds(&format!("a frame of 100,000 props with {what} / with none"), || {
            // One of the two may lie better in memory. This way that cancels.
            let first = with_dashboard(&mut one, &mut other, questions);
            (first * with_dashboard(&mut other, &mut one, questions)).sqrt()
        });
    }
}
