//! A host that runs a scene for ten minutes with its dashboard open: `cargo run --example inspect -- SCENE`.

#![allow(clippy::disallowed_types, reason = "a host keeps the time")]

use std::time::{Duration, Instant};

fn main() -> Result<(), cuework::Error> {
    let path = std::env::args().nth(1).unwrap_or_else(|| "examples/workshop/scene.toml".to_owned());
    let mut simulation = cuework::Simulation::open(path, 1)?;
    println!("listening on {}", simulation.dashboard("127.0.0.1:0")?);
    let (began, mut last) = (Instant::now(), Instant::now());
    while began.elapsed() < Duration::from_secs(600) {
        std::thread::sleep(Duration::from_millis(8));
        let before = std::mem::replace(&mut last, Instant::now());
        // The page pauses, steps and paces this.
        simulation.advance((last - before).as_secs_f64(), 8)?;
        simulation.events().for_each(drop);
    }
    Ok(())
}
