//! Fades, montages, transitions, groups and root motion, none of which may make a joint jump.

use std::f32::consts::TAU;

use super::*;

const NAMES: [&str; 5] = ["A", "B", "C", "D", "E"];

/// Whatever can be played, given in any order and at any rate, moves a joint no faster than its clips and fades explain.
///
/// With `is_wild`, the clips turn joints right round, so that blends change sides.
fn no_joint_jumps(dice: &mut Dice, is_wild: bool) -> Result<(), String> {
    let paths: Vec<Vec<_>> = NAMES
        .iter()
        .map(|_| (0..3).map(|_| (dice.direction(), dice.direction(), dice.between(0.0, TAU))).collect())
        .collect();
    let poses = paths.iter().map(|paths| {
        move |time: f32| -> Vec<Transform> {
            let angle = |offset: f32| {
                if is_wild { TAU * time / 2.0 + offset } else { 0.6 * libm::sinf(TAU * time / 2.0 + offset) }
            };
            let pose = |&(way, axis, offset): &(Vec3, Vec3, f32)| {
                at(way * 0.3 * libm::cosf(TAU * time / 2.0 + offset), Quat::from_axis_angle(axis, angle(offset)))
            };
            paths.iter().map(pose).collect()
        }
    });
    let poses: Vec<_> = poses.collect();
    let clips: Vec<Clip<'_>> = NAMES.iter().zip(&poses).map(|(name, pose)| (*name, 2.0, 24, pose as _)).collect();
    let mut fade = || dice.between(0.5, 2.0);
    let montages: serde_json::Map<_, _> = NAMES
        .iter()
        .map(|name| (name.to_string(), json!({ "clip": name, "blend_in": fade(), "blend_out": fade() })))
        .collect();
    let states: serde_json::Map<_, _> = NAMES
        .iter()
        .zip(0..)
        .map(|(name, index)| (name.to_string(), json!({ "clip": name, "looping": index > 1 })))
        .collect();
    let mut transitions = Vec::from_iter(NAMES.iter().zip(0..).map(
        |(name, index)| json!({ "from": "*", "to": name, "trigger": name, "interrupt": index > 0, "fade": fade() }),
    ));
    transitions.push(json!({ "from": "*", "to": "C", "at_end": true, "fade": fade() }));
    let scene = json!({
        "montages": montages, "state_machines": { "m": { "states": states, "transitions": transitions } },
        "objects": { "o": { "mesh": "m.glb", "animator": { "machine": "m" } } },
    });
    let (mut trial, rate) = (start(&scene, &[("m.glb", rig(&chain(3, Vec3::Y), &clips))]), dice.pick(&[1, 3, 10, 40]));
    let locals = |trial: &Trial| {
        Vec::from_iter(
            trial.view("o").joints.values().map(|joint| (Vec3::from(joint.position), Quat::from_array(joint.rotation))),
        )
    };
    let mut before = locals(&trial);
    for tick in 0..300 {
        let name = dice.pick(&NAMES);
        match dice.below(3 * rate) {
            0 => trial.give(json!({ "cmd": "play_clip", "object": "o", "clip": name, "fade": dice.between(0.5, 2.0), "looping": dice.one_in(2) })),
            1 => trial.give(json!({ "cmd": "play_montage", "object": "o", "montage": name })),
            2 => trial.give(json!({ "cmd": "trigger", "object": "o", "name": name })),
            _ => {}
        }
        trial.step(1);
        let now = locals(&trial);
        for (old, new) in before.iter().zip(&now) {
            // The clips go at 0.016 m and 3° a step. They are at most 0.6 m and 70° apart, or 180°.
            let (moved, turned) = (old.0.distance(new.0), apart(old.1, new.1));
            require!(
                moved < 0.1 && turned < if is_wild { 45.0 } else { 12.0 },
                "step {tick} moves a joint {moved} m and {turned}°"
            );
        }
        before = now;
    }
    Ok(())
}

#[test]
fn no_joint_jumps_under_random_plays_fades_montages_and_transitions() {
    sweep(60, |dice| no_joint_jumps(dice, false));
}

#[test]
fn no_joint_jumps_when_the_clips_turn_it_right_round() {
    sweep(60, |dice| no_joint_jumps(dice, true));
}

#[test]
fn a_roll_or_a_cartwheel_keeps_its_heading_wherever_it_is_cut_short() {
    sweep(120, |dice| {
        let (axis, lean, yaw) =
            (dice.pick(&[Vec3::X, Vec3::NEG_X, Vec3::Z]), dice.between(-0.09, 0.09), dice.pick(&[0.0, 0.0, 1.0]));
        let (length, spans, rest) = (dice.between(0.5, 1.5), dice.pick(&[4, 9, 30]), turn(dice.attitude()));
        let roll = |time: f32| {
            let (share, side) = (time / length, axis.cross(Vec3::Y));
            let tilt = Quat::from_axis_angle(side, lean * libm::sinf(TAU * share / 2.0));
            vec![at(
                Vec3::new(0.0, 1.0, 3.0 * share),
                Quat::from_rotation_y(yaw * share) * Quat::from_axis_angle(axis, TAU * share) * tilt * rest,
            )]
        };
        let file = rig(
            &chain(1, Vec3::ZERO),
            &[("Roll", length, spans, &roll), ("Stand", 1.0, 1, &|_| vec![at(Vec3::Y, rest)])],
        );
        let animator = json!({ "clip": "Roll", "root_motion": "transform" });
        let mut trial =
            start(&json!({ "objects": { "o": { "mesh": "m.glb", "animator": animator } } }), &[("m.glb", file)]);
        for tick in 1..=dice.below(150) {
            trial.step(1);
            let (laps, root) = (tick as f32 / 60.0 / length, trial.pose("o"));
            let astray = apart(root.rotation, Quat::from_rotation_y(yaw * laps));
            require!(astray < 4.0, "about {axis}, {laps} laps turn Root {astray}° astray");
            let shown = rotation(&joints(&mut trial, "o")[0]);
            require!(
                laps >= 1.0 || spans < 30 || apart(shown, roll(laps * length)[0].rotation) < 0.5,
                "the joint is not as the clip has it"
            );
        }
        let heading = trial.pose("o").rotation;
        trial.give(json!({ "cmd": "play_clip", "object": "o", "clip": "Stand", "fade": 0.2 }));
        trial.step(30);
        require!(apart(trial.pose("o").rotation, heading) < 4.0 + 12.0 * yaw, "the fade turns Root");
        Ok(())
    });
}

#[test]
fn a_group_takes_a_joint_from_where_it_is_shows_its_last_key_and_gives_it_back() {
    sweep(60, |dice| {
        let (axis, degrees, steps) = (dice.direction(), dice.pick(&[40.0, -100.0, 300.0]), 20 + dice.below(60) as u32);
        let sway = |time: f32| {
            vec![at(
                Vec3::X * 0.2 * libm::sinf(TAU * time),
                Quat::from_axis_angle(axis, 0.5 + 0.3 * libm::cosf(TAU * time)),
            )]
        };
        let own = json!({ "mesh": "m.glb", "animator": { "clip": "Sway" } });
        let mut driven =
            keyframed(own.clone(), json!({ "rotation": [0, degrees, 0], "position": [0, 1, 0] }), steps as f32 / 60.0);
        driven["groups"]["Go"]["actions"]["Move"]["target"] = "@Root/J0".into();
        let file = rig(&chain(1, Vec3::ZERO), &[("Sway", 1.0, 30, &sway)]);
        let mut trial = start(&json!({ "objects": { "o": driven, "twin": own } }), &[("m.glb", file)]);
        trial.step(dice.below(90) as u32);
        trial.give(json!({ "cmd": "execute", "object": "o", "action": "Go" }));
        let (first, mut turned) = (joints(&mut trial, "o")[0], 0.0);
        let mut before = first;
        for step in 1..=steps {
            trial.step(1);
            let now = joints(&mut trial, "o")[0];
            let expected = origin(&first).lerp(Vec3::Y, step as f32 / steps as f32);
            require!(
                origin(&now).distance(expected) < 1e-3,
                "step {step} has it at {}, and not at {expected}",
                origin(&now)
            );
            let change = apart(rotation(&now), rotation(&before));
            require!(change < (f32::abs(degrees) + 90.0) / steps as f32, "step {step} turns it {change}°");
            (turned, before) = (turned + change, now);
        }
        require!(apart(rotation(&before), turn([0.0, degrees, 0.0])) < 0.01, "its last key does not show");
        require!(turned > f32::abs(degrees) - 50.0, "it has turned {turned}° of {degrees}°");
        trial.step(1);
        require!(origin(&joints(&mut trial, "o")[0]).y > 0.8, "it snaps back");
        trial.step(6);
        require!(joints(&mut trial, "o") == joints(&mut trial, "twin"), "the animator does not have it back");
        Ok(())
    });
}
