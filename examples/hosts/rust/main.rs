//! Opens a door, rides a lift and reads the poses. Give it the level and a path for the log.

use cuework::command::{Interact, MoveTo, Query};
use cuework::{EventKind, Reply, Simulation};

/// Millimetres, so that every language works out the same places.
const STRIDE: i32 = 50;
const DOOR: i32 = 1_000;
const LIFT: i32 = 5_000;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let [_, level, log] = &std::env::args().collect::<Vec<_>>()[..] else { return Err("give LEVEL and LOG".into()) };
    let mut world = Simulation::open(level, 0)?;
    world.record(log)?;
    let hero = world.node_id("hero", "Root").ok_or("the level has no hero")?;
    let (mut x, mut y, mut goal, mut has_risen, mut drawn) = (0, 0, DOOR, false, [0.0; 3]);

    while !has_risen && world.tick() < 600 {
        if x < goal {
            x += STRIDE;
            if x == DOOR {
                world.submit(Interact::new("door").instigator("hero"));
            }
        }
        world.submit(MoveTo::new("hero", [x, y, 0].map(|millimetres| millimetres as f32 / 1000.0)));
        world.step()?;

        for event in world.events() {
            if let EventKind::ActionCompleted { object, .. } = event.kind {
                (goal, has_risen) = (LIFT, object == "lift");
            }
        }
        if let Reply::Object(view) = world.read(Query::new().object("hero"))? {
            y += (view.ground_delta.unwrap_or_default()[1] * 1000.0).round() as i32;
        }
        if let Some(pose) = world.poses(1.0).iter().find(|pose| pose.id == hero) {
            drawn = pose.position;
        }
    }
    world.stop_recording()?;
    println!("hero at {:.2} {:.2}, hash {:016x}", drawn[0], drawn[1], world.hash());
    Ok(())
}
