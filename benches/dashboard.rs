//! What a dashboard costs its host: 100,000 looping props with none, with one that no page has open, and with a page.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use cuework::Simulation;
use serde_json::{Value, json};

use crate::bench::{Bench, frame};
use crate::props::props;

/// So that each stretch has one checkpoint, and the packing of one.
const FRAMES: usize = 600;
const ROUNDS: usize = 9;
const POLL: Duration = Duration::from_millis(200);

/// All that a page asks about the present, but for pictures and mail.
fn questions() -> [Value; 8] {
    [
        json!({ "ask": "status" }),
        json!({ "ask": "marks", "bins": 400 }),
        json!({ "ask": "warnings" }),
        json!({ "ask": "events" }),
        json!({ "ask": "timing" }),
        json!({ "ask": "actors", "offset": 50_000, "limit": 60 }),
        json!({ "ask": "actor", "actor": { "kind": "object", "name": "p50000" } }),
        json!({ "ask": "map" }),
    ]
}

fn frames(simulation: &mut Simulation) -> f64 {
    let began = Instant::now();
    (0..FRAMES).for_each(|_| _ = frame(simulation));
    began.elapsed().as_secs_f64() / FRAMES as f64
}

fn with_dashboard(simulation: &mut Simulation, questions: &[Value]) -> f64 {
    let (url, is_over) = (simulation.dashboard("127.0.0.1:0").unwrap() + "dashboard/ask", AtomicBool::new(false));
    let seconds = std::thread::scope(|scope| {
        for question in questions {
            let (agent, url, is_over) =
                (ureq::Agent::from(ureq::Agent::config_builder().proxy(None).build()), &url, &is_over);
            scope.spawn(move || {
                while !is_over.load(Ordering::Relaxed) {
                    agent.post(url).send(question.to_string()).unwrap().body_mut().read_to_vec().unwrap();
                    std::thread::sleep(POLL);
                }
            });
        }
        let seconds = frames(simulation);
        is_over.store(true, Ordering::Relaxed);
        // The questions that are under way are answered by the live world too.
        (0..FRAMES / 10).for_each(|_| _ = frame(simulation));
        seconds
    });
    simulation.close_dashboard();
    seconds
}

pub fn run(bench: &mut Bench) {
    if !bench.is_chosen("dashboard") {
        return;
    }
    // The dashboard's own threads have the other core.
    let mut simulation = props(1, 1);
    let mut round = |_| {
        let (before, closed) = (frames(&mut simulation), with_dashboard(&mut simulation, &[]));
        let (between, open) = (frames(&mut simulation), with_dashboard(&mut simulation, &questions()));
        [(closed, (before + between) / 2.0), (open, between)]
    };
    let mut rounds = [(); ROUNDS].map(&mut round);
    for (which, what) in ["a closed dashboard", "an open dashboard"].into_iter().enumerate() {
        rounds.sort_by(|a, b| (a[which].0 / a[which].1).total_cmp(&(b[which].0 / b[which].1)));
        let ratios = rounds.map(|round| round[which].0 / round[which].1);
        let figure = format!("{:.3}  (from {:.3} to {:.3})", ratios[ROUNDS / 2], ratios[0], ratios[ROUNDS - 1]);
        bench.note(&format!("a frame of 100,000 props with {what} / with none"), figure);
    }
}
