//! Where a moving emitter leaves its particles.

use cuework::Simulation;
use glam::Vec3;
use serde_json::json;

use crate::support::{open, run, submit};
use crate::trials::{require, sweep};

fn places(simulation: &Simulation) -> Vec<Vec3> {
    let frame = simulation.engine().draw_list(0, &[]).unwrap();
    frame.emitters.iter().flat_map(|emitter| emitter.particles(&frame.scene)).map(|(place, _)| place).collect()
}

/// A carrier that moves by `way` in `seconds`, with an emitter on an object under it.
fn carrier(way: Vec3, seconds: f32) -> Simulation {
    let smoke = json!({ "rate": 600, "max": 999, "life": 9, "velocity": [0, 0, 0], "gravity": [0, 0, 0] });
    let go = json!({ "easing": "linear", "actions": { "Do": { "keyframes": [{ "time": seconds, "state": "Far" }] } } });
    let carrier = json!({ "states": { "Far": { "position": way } }, "groups": { "Go": go } });
    let objects = json!({ "carrier": carrier, "torch": { "parent": "carrier", "particles": "smoke" } });
    let mut simulation = open(&json!({ "particles": { "smoke": smoke }, "objects": objects }).to_string(), &[]);
    run(&mut simulation, 3);
    simulation
}

#[test]
fn a_teleport_or_a_jump_leaves_no_streak() {
    sweep(60, |dice| {
        let is_keyed = dice.one_in(3);
        let way = dice.direction() * dice.magnitude(if is_keyed { 2.1 } else { 0.1 }, 500.0);
        let teleport = json!({ "cmd": "teleport", "object": dice.pick(&["carrier", "torch"]), "position": way });
        let mut simulation = carrier(way, 0.0);
        submit(
            &simulation,
            &if is_keyed { json!({ "cmd": "execute", "object": "carrier" }) } else { teleport }.to_string(),
        );
        run(&mut simulation, 3);
        let places = places(&simulation);
        let counts = [Vec3::ZERO, way].map(|end| places.iter().filter(|place| place.distance(end) < 1e-3).count());
        require!(counts == [30, 30] && places.len() == 60, "{counts:?} of {} are at the ends of {way}", places.len());
        Ok(())
    });
}

#[test]
fn a_fast_emitter_still_leaves_an_even_trail() {
    sweep(30, |dice| {
        let way = dice.direction() * dice.magnitude(1.0, 400.0);
        let mut simulation = carrier(way, 1.0);
        submit(&simulation, r#"{"cmd": "execute", "object": "carrier"}"#);
        run(&mut simulation, 6);
        let gaps: Vec<_> =
            places(&simulation)[40..].windows(2).map(|pair| pair[0].distance(pair[1]) * 600.0 / way.length()).collect();
        require!(gaps.iter().all(|gap| (gap - 1.0).abs() < 0.02), "{gaps:?}");
        Ok(())
    });
}
