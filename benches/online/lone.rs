//! One player who plays the vault through by its script, on a line with no jitter.

use std::collections::VecDeque;
use std::time::Duration;

use cuework::Command;
use cuework::net::Certainty;
use serde_json::Value;

use crate::world::{World, vault};

pub fn measure(round_trip: u64) -> Vec<(&'static str, String)> {
    let script = std::fs::read_to_string(vault("script.jsonl")).expect("the vault has a script");
    let parse = |line: &str| {
        let mut line: Value = line.parse().ok()?;
        Some((line.as_object_mut()?.remove("tick")?.as_u64()?, line.to_string().parse::<Command>().ok()?))
    };
    let mut script = VecDeque::from_iter(script.lines().filter_map(parse));
    let (world, end) = (World::serve("scene.toml", "vault"), script.back().map_or(0, |(tick, _)| tick + 60));
    let line = world.line(round_trip, 0);
    let (mut game, mut height, mut grabs) = (world.join(&line, 0), 0f32, 0);
    let root = game.simulation().node_id("player", "Root");
    world.set_paused(false);
    // Until it has heard that the world runs, it only follows.
    while game.figures().lead == 0 {
        game.update().expect("it plays on");
    }
    let before = game.figures().rollbacks;
    while game.confirmed().tick() < end {
        let next = game.simulation().tick();
        std::iter::from_fn(|| script.pop_front_if(|(tick, _)| *tick <= next))
            .for_each(|(_, command)| game.submit(command));
        game.update().expect("it plays on");
        height = game
            .poses(1.0)
            .iter()
            .filter(|pose| Some(pose.id) == root)
            .fold(height, |most, pose| most.max(pose.position[1]));
        grabs += game
            .events()
            .filter(|(certainty, event)| *certainty == Certainty::Confirmed && event.kind.name() == "grabbed")
            .count();
        // The script is exact to the tick, so a frame must take no more than one step.
        std::thread::sleep(Duration::from_millis(2));
    }
    let figures = game.figures();
    vec![
        ("a lone player: corrections", figures.corrections.to_string()),
        ("  rollbacks; late inputs", format!("{}; {}", figures.rollbacks - before, figures.late_inputs)),
        ("  metres that the lift took it up; crates carried", format!("{height:.1}; {grabs}")),
    ]
}
