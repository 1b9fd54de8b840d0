//! Sends the workshop's lift up, and follows it as a game's frame loop would. Run it with `cargo run --example embed`.

use cuework::command::Execute;
use cuework::{Error, Simulation};

fn main() -> Result<(), Error> {
    let mut simulation = Simulation::open(concat!(env!("CARGO_MANIFEST_DIR"), "/examples/workshop/scene.toml"), 0)?;
    let deck = simulation.node_id("lift", "Deck");
    simulation.submit(Execute::new("lift").action("Up"));
    while !simulation.is_settled() {
        let alpha = simulation.advance(0.11, 8)?;
        for pose in simulation.poses(alpha).iter().filter(|pose| Some(pose.id) == deck) {
            println!("the deck is at {:.2} m", pose.position[1]);
        }
        for event in simulation.events() {
            println!("tick {}: {}", event.tick, event.kind.name());
        }
    }
    println!("hash {:016x}", simulation.hash());
    Ok(())
}
