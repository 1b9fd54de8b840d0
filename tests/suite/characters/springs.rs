//! Spring bones, against the damped oscillator.

use std::f32::consts::TAU;

use super::*;

fn tail(count: usize, bone: Vec3, spring: Value, scene: Value) -> Trial {
    let mut scene = scene;
    scene["objects"]["o"]["mesh"] = "m.glb".into();
    scene["objects"]["o"]["spring_bones"] = json!({ "tail": spring });
    start(&scene, &[("m.glb", rig(&chain(count, bone), &[]))])
}

#[test]
fn a_tip_lags_and_rings_as_a_damped_spring_does_at_any_tick_rate() {
    sweep(80, |dice| {
        let (frequency, damping, drag) = (dice.between(1.0, 6.0), dice.between(0.1, 0.9), dice.pick(&[0.0, 0.2, 1.0]));
        let (rate, gravity, speed) = (dice.pick(&[20, 60, 144]), dice.pick(&[0.0, 1.0]), dice.between(0.05, 0.3));
        let mover = keyframed(json!({}), json!({ "position": [3.0 * speed, 0, 0] }), 3.0);
        let spring =
            json!({ "root": "J0", "frequency": frequency, "damping": damping, "drag": drag, "gravity": gravity });
        let mut trial = tail(2, Vec3::Z * 2.0, spring, json!({ "tick_rate": rate, "objects": { "o": mover } }));
        trial.step(12 * rate);
        trial.give(json!({ "cmd": "execute", "object": "o", "action": "Go" }));
        let turn = TAU * frequency;
        let (decay, ringing, trail) =
            (damping * turn, turn * (1.0 - damping * damping).sqrt(), -2.0 * damping * drag * speed / turn);
        for time in (1..2 * rate).map(|tick| tick as f32 / rate as f32) {
            trial.step(1);
            let (sine, cosine) = libm::sincosf(ringing * time);
            let behind =
                trail + libm::expf(-decay * time) * (-trail * cosine - (speed + decay * trail) / ringing * sine);
            let (all, expected) = (joints(&mut trial, "o"), Vec3::new(behind, -gravity / (turn * turn), 2.0));
            let found = origin(&all[1]) - origin(&all[0]);
            require!(
                (found - expected).with_z(0.0).length() < 0.02 * speed / turn + 1e-4,
                "at {time} s it is at {found}, not {expected}"
            );
        }
        Ok(())
    });
}

#[test]
fn a_shaken_chain_keeps_its_lengths_and_limits_and_then_settles_exactly() {
    sweep(60, |dice| {
        let (count, bone, limit) =
            (2 + dice.below(8), dice.direction() * dice.magnitude(0.03, 0.5), dice.between(5.0, 170.0));
        let spring = json!({ "root": "J0", "frequency": dice.magnitude(2.0, 200.0), "damping": dice.between(0.3, 1.5), "max_angle": limit });
        let scale = dice.pick(&[1.0, 0.01, -2.0]);
        let mover = json!({ "body": { "owner": "host" }, "scale": [scale, f32::abs(scale), f32::abs(scale)] });
        let (mut trial, mut swung) = (tail(count, bone, spring, json!({ "objects": { "o": mover } })), 0.0);
        let rest = trial.view("o").joints;
        for _ in 0..60 {
            trial.give(json!({ "cmd": "move_to", "object": "o", "position": dice.direction() * 0.3, "rotation": dice.attitude() }));
            trial.step(1);
            for (joint, rest) in trial.view("o").joints.values().zip(rest.values()) {
                let turned = apart(Quat::from_array(joint.rotation), Quat::IDENTITY);
                require!(
                    joint.position == rest.position && turned < limit + 0.1,
                    "a joint is at {joint:?}, with a limit of {limit}°"
                );
                swung = turned.max(swung);
            }
        }
        trial.step(900);
        let astray = trial
            .view("o")
            .joints
            .values()
            .map(|joint| apart(Quat::from_array(joint.rotation), Quat::IDENTITY))
            .fold(0.0, f32::max);
        require!(astray < 0.01, "it is still {astray}° from its pose, having swung {swung}°");
        Ok(())
    });
}

#[test]
fn a_teleport_swings_nothing() {
    for distance in [0.1, 1.0, 50.0] {
        let scene = json!({ "objects": { "cart": {}, "o": { "parent": "cart" } } });
        let mut trial = tail(3, Vec3::NEG_Y, json!({ "root": "J0", "max_shift": 0.2 }), scene);
        trial.step(2);
        let rest =
            json!(trial.view("o").joints.values().map(|joint| (joint.position, joint.rotation)).collect::<Vec<_>>());
        trial
            .give(json!({ "cmd": "teleport", "object": "cart", "position": [distance, 0, 0], "rotation": [0, 0, 40] }));
        trial.step(3);
        assert_eq!(
            json!(trial.view("o").joints.values().map(|joint| (joint.position, joint.rotation)).collect::<Vec<_>>()),
            rest
        );
    }
}

#[test]
fn a_teleport_at_speed_leaves_a_tail_trailing_as_it_was() {
    let mover = json!({ "collider": { "sphere": 0.1 }, "body": {} });
    let mut trial = tail(
        3,
        Vec3::NEG_Y,
        json!({ "root": "J0" }),
        json!({ "physics": { "gravity": [0, 0, 0] }, "objects": { "o": mover } }),
    );
    trial.launch("o", Vec3::X * 4.0);
    trial.step(120);
    let tilt = |trial: &Trial| apart(Quat::from_array(trial.view("o").joints[0].rotation), Quat::IDENTITY);
    let steady = tilt(&trial);
    trial.give(json!({ "cmd": "teleport", "object": "o", "position": [0, 0, 1] }));
    trial.launch("o", Vec3::X * 4.0);
    for _ in 0..20 {
        trial.step(1);
        assert!(steady > 2.0 && (tilt(&trial) - steady).abs() < 0.05, "from {steady}° to {}°", tilt(&trial));
    }
}

#[test]
fn tips_keep_out_of_spheres_and_a_root_follows_through_no_farther_than_it_may() {
    sweep(40, |dice| {
        let (radius, reach) = (dice.between(0.1, 0.25), dice.between(0.01, 0.1));
        let sphere = json!({ "joint": "J0", "radius": radius, "position": [0.3, -0.8, 0] });
        let spring = json!({ "root": "J1", "frequency": 1, "max_angle": 90, "max_shift": reach, "spheres": [sphere] });
        let mover =
            keyframed(json!({}), json!({ "position": [-dice.between(2.0, 9.0), 0, dice.between(-1.0, 1.0)] }), 1.0);
        let (mut trial, mut nearest, mut farthest) =
            (tail(4, Vec3::NEG_Y * 0.4, spring, json!({ "objects": { "o": mover } })), 9.0, 0.0);
        trial.step(1);
        trial.give(json!({ "cmd": "execute", "object": "o", "action": "Go" }));
        for _ in 0..90 {
            trial.step(1);
            let all = joints(&mut trial, "o");
            let center = all[0].transform_point3(Vec3::new(0.3, -0.8, 0.0));
            nearest = all[2..].iter().map(|joint| origin(joint).distance(center)).fold(nearest, f32::min);
            farthest = origin(&all[1]).distance(all[0].transform_point3(Vec3::NEG_Y * 0.4)).max(farthest);
        }
        require!(nearest > radius - 1e-4, "a tip comes within {nearest} of a sphere of {radius}");
        require!((farthest - reach).abs() < 1e-4, "the root follows through by {farthest}, and not {reach}");
        Ok(())
    });
}
