//! What hangs on joints, against the joints' own matrices.

use super::*;

/// Four joints that wave, on an armature that may be in centimetres.
pub fn waving(dice: &mut Dice, unit: f32) -> Vec<u8> {
    let mut joints = chain(5, Vec3::Y * 0.4 / unit);
    joints[0].2.scale = Vec3::splat(unit);
    let axes: Vec<_> = (0..5).map(|_| (dice.direction(), dice.between(0.0, 6.0))).collect();
    let wave = |time: f32| {
        let swing = |&(axis, offset): &(Vec3, f32)| {
            Quat::from_axis_angle(axis, 0.5 * libm::sinf(std::f32::consts::TAU * time + offset))
        };
        joints.iter().zip(&axes).map(|((.., rest), axis)| at(rest.position, swing(axis))).collect()
    };
    rig(&joints, &[("Wave", 1.0, 20, &wave)])
}

/// The keys of one that waves, and that may be bent by IK or springs after that.
pub fn waver(dice: &mut Dice) -> Value {
    let mut object = json!({ "mesh": "m.glb", "animator": { "clip": "Wave", "speed": dice.between(0.3, 2.0) }, "rotation": dice.attitude() });
    if dice.one_in(2) {
        object["ik"] = json!({ "look_at": { "chain": { "J1": 1 }, "target": dice.direction() * 5.0 } });
    }
    if dice.one_in(2) {
        object["spring_bones"] = json!({ "tail": { "root": "J2", "max_shift": dice.pick(&[0.0, 0.05]) } });
    }
    object
}

#[test]
fn what_hangs_on_a_joint_is_there_in_the_same_tick_however_it_came_to() {
    sweep(80, |dice| {
        let (unit, count) = (dice.pick(&[1.0, 0.01]), 2 + dice.below(3));
        let (mut scene, mut hung, mut commands) =
            (json!({ "objects": { "floor": floor(), "w0": waver(dice) } }), Vec::new(), Vec::new());
        scene["objects"]["floor"]["position"] = json!([0, -50, 0]);
        // Each hangs on the one before, whose id may be the later one.
        for index in 1..count {
            let (name, parent, joint) = (format!("w{index}"), format!("w{}", index - 1), 1 + dice.below(4));
            let (position, angles, mut object) = (dice.direction() * 0.3, dice.attitude(), waver(dice));
            match dice.below(3) {
                0 => object["collider"] = json!({ "sphere": 0.05 }),
                1 => (object["collider"], object["body"]) = (json!({ "sphere": 0.05 }), json!({})),
                _ => {}
            }
            let is_solid = !object["collider"].is_null();
            if dice.one_in(2) {
                let joint = format!("J{joint}");
                commands.push(json!({ "cmd": "attach", "object": name, "parent": parent, "joint": joint, "position": position, "rotation": angles }));
            } else {
                (object["parent"], object["parent_joint"]) = (json!(parent), json!(format!("J{joint}")));
                (object["position"], object["rotation"]) = (json!(position), json!(angles));
            }
            scene["objects"][&name] = object;
            hung.push((name, parent, joint, at(position, turn(angles)), is_solid));
        }
        scene["objects"]["w0"]["nodes"] = json!({ "Flame": { "parent_joint": "J4", "position": [0.1, 0, 0] } });
        let (file, is_late) = (waving(dice, unit), !commands.is_empty());
        let mut trial = start(&scene, &[("m.glb", file)]);
        commands.into_iter().rev().for_each(|command| trial.give(command));
        trial.step(is_late.into());
        for tick in 0..40 {
            let socket = |joint: &Mat4| at(origin(joint), rotation(joint));
            for (name, parent, joint, offset, is_solid) in &hung {
                let (expected, found) = (socket(&joints(&mut trial, parent)[*joint]).then(offset), trial.pose(name));
                let is_there = found.position.distance(expected.position) < 1e-4
                    && apart(found.rotation, expected.rotation) < 0.01;
                require!(
                    is_there && found.scale.distance(Vec3::ONE) < 1e-3,
                    "at tick {tick} {name} is at {found:?}, not {expected:?}"
                );
                let near = json!(trial.0.read(cuework::command::Overlap::new(found.position).sphere(0.001)).unwrap());
                require!(
                    near.to_string().contains(name) == *is_solid,
                    "at tick {tick} the collider of {name} is elsewhere: {near}"
                );
            }
            let flame = Vec3::from(trial.view("w0").nodes[1].world_position);
            require!(
                flame.distance(socket(&joints(&mut trial, "w0")[4]).point(Vec3::X * 0.1)) < 1e-4,
                "at tick {tick} the node is at {flame}"
            );
            match dice.below(12) {
                0 => trial.give(json!({ "cmd": "teleport", "object": "w0", "position": dice.direction() })),
                1 | 2 => {
                    let (save, before) = (trial.0.save_bytes().unwrap(), trial.view(&hung[count - 2].0));
                    trial.0.load_bytes(&save).unwrap();
                    require!(
                        json!(trial.view(&hung[count - 2].0)) == json!(before),
                        "a load at tick {tick} changes it"
                    );
                }
                _ => {}
            }
            trial.step(1);
        }
        Ok(())
    });
}

#[test]
fn a_body_is_held_while_it_is_attached_and_falls_from_where_it_is_let_go() {
    sweep(40, |dice| {
        let (mut holder, scale) = (waver(dice), dice.magnitude(0.5, 2.0));
        let is_uneven = dice.one_in(3);
        (holder["position"], holder["scale"]) =
            (json!([0, 6, 0]), json!([scale * dice.pick(&[1.0, -1.0]), if is_uneven { 1.0 } else { scale }, scale]));
        let lid = json!({ "Lid": { "position": [0, 0.1, 0] } });
        let mut key = keyframed(
            json!({ "position": [3, 0.1, 0], "shape": { "sphere": 0.1 }, "body": {}, "nodes": lid }),
            json!({ "position": [0, 1, 0] }),
            1.0,
        );
        key["groups"]["Go"]["actions"]["Move"]["target"] = "@Lid".into();
        let file = waving(dice, 1.0);
        let mut trial = start(&json!({ "objects": { "key": key, "floor": floor(), "w": holder } }), &[("m.glb", file)]);
        trial.give(json!({ "cmd": "execute", "object": "key", "action": "Go" }));
        trial.step(5);
        let (known, keeps_pose, before) =
            (trial.0.poses(1.0).len(), dice.one_in(2), (trial.pose("key"), joints(&mut trial, "w")[3]));
        trial.give(json!({ "cmd": "attach", "object": "key", "parent": "w", "joint": "J3", "keep_pose": keeps_pose }));
        trial.step(25);
        let within = if keeps_pose { before.1.inverse().transform_point3(before.0.position) } else { Vec3::ZERO };
        let (held, expected) = (trial.pose("key"), joints(&mut trial, "w")[3].transform_point3(within));
        require!(
            is_uneven || (held.position.distance(expected) < 1e-3 && held.scale.distance(Vec3::ONE) < 1e-3),
            "it is at {held:?}, not {expected}"
        );
        let lid = trial.view("key").nodes[1].position[1];
        require!((lid - 0.6).abs() < 1e-4, "its own group has got to {lid}");
        let is_news = |pose: &cuework::Pose| pose.has(cuework::Pose::ADDED) || pose.has(cuework::Pose::REMOVED);
        require!(known == 4 && !trial.0.poses(1.0).iter().any(is_news), "the host has to learn its nodes anew");
        if held.position.y > 1.5 {
            trial.give(json!({ "cmd": "detach", "object": "key" }));
            trial.step(30);
            let fallen = held.position - trial.place("key");
            require!(fallen.distance(Vec3::Y * 9.81 / 8.0) < 0.05, "it has fallen {fallen}");
            require!(trial.pose("key").scale.distance(Vec3::ONE) < 1e-5, "it comes off as {:?}", trial.pose("key"));
        }
        Ok(())
    });
}

#[test]
fn a_sword_knocks_what_it_meets_at_its_own_speed_and_passes_through_its_bearer() {
    sweep(30, |dice| {
        let speed = dice.between(1.0, 4.0);
        let swing =
            |time: f32| vec![at(Vec3::new(speed * time, 1.0, 0.0), Quat::IDENTITY), at(Vec3::Z * 0.1, Quat::IDENTITY)];
        let mut bearer = json!({
            "mesh": "m.glb", "animator": { "clip": "Thrust", "looping": false }, "character": {},
            "nodes": { "Chest": { "parent_joint": "J0", "collider": { "sphere": 0.2 }, "trigger": true } },
        });
        // It turns the hand far from where the clip has it.
        if dice.one_in(2) {
            bearer["ik"] = json!({ "look_at": { "chain": { "J1": 1 }, "target": [0, 1, -1e4], "forward": [1, 0, 0], "max_yaw": 90 } });
        }
        let (mut sword, is_declared) = (json!({ "collider": { "box": [0.6, 0.1, 0.6] } }), dice.one_in(2));
        if dice.one_in(2) {
            sword["body"] = json!({});
        }
        if is_declared {
            (sword["parent"], sword["parent_joint"]) = (json!("bearer"), json!("J1"));
        } else {
            sword["position"] = json!([0, 9, 0]);
        }
        let ball = json!({ "position": [0.8, 1, 0.1], "collider": { "sphere": 0.1 }, "body": {} });
        let objects = json!({ "bearer": bearer, "sword": sword, "ball": ball, "floor": floor() });
        let file = rig(&chain(2, Vec3::Z * 0.1), &[("Thrust", 1.0, 1, &swing)]);
        let mut trial = start(&json!({ "physics": { "gravity": [0, 0, 0] }, "objects": objects }), &[("m.glb", file)]);
        if !is_declared {
            trial.give(json!({ "cmd": "attach", "object": "sword", "parent": "bearer", "joint": "J1" }));
        }
        trial.step(50);
        let (velocity, events) = (trial.velocity("ball"), trial.events("collision_enter"));
        require!(velocity.distance(Vec3::X * speed) < 0.15 * speed, "at {speed} m/s the ball goes {velocity}");
        let has =
            |object: &str, other: &str| events.iter().any(|event| event["object"] == object && event["other"] == other);
        require!(has("sword", "ball") && !has("sword", "bearer"), "{events:?}");
        require!(trial.place("bearer").with_y(0.0).length() < 1e-3, "its bearer is pushed");
        Ok(())
    });
}

#[test]
fn attachments_outlast_an_edit_and_go_back_if_their_joint_is_gone() {
    let scene = |seed: u32, mesh: &str| {
        let hat = json!({ "parent": "a", "parent_joint": "Root", "position": [0, 2, 0] });
        let objects = json!({ "a": {}, "b": { "mesh": mesh, "position": [5, 0, 0] }, "hat": hat, "key": { "position": [1, 0, 0] } });
        compile(&json!({ "seed": seed, "objects": objects }), &[]).unwrap()
    };
    let mut trial = Trial(Simulation::new(&scene(0, "arm.gltf"), 1));
    trial.give(json!({ "cmd": "attach", "object": "key", "parent": "b", "joint": "Hand" }));
    trial.give(json!({ "cmd": "detach", "object": "hat" }));
    trial.give(json!({ "cmd": "attach", "object": "a", "parent": "hat" }));
    trial.give(json!({ "cmd": "despawn", "object": "a" }));
    trial.step(1);
    trial.0.reload_scene(&scene(1, "arm.gltf")).unwrap();
    assert_eq!([trial.place("key"), trial.place("hat")], [Vec3::new(5.0, 1.0, 0.0), Vec3::Y * 2.0]);
    assert_eq!((trial.view("key").parent_joint, trial.view("hat").parent), (Some("Hand".into()), None));
    trial.0.allow_state_loss(true);
    trial.0.reload_scene(&scene(1, "biped.gltf")).unwrap();
    assert_eq!((trial.place("key"), trial.view("key").parent), (Vec3::X, None));
    assert!(trial.events("state_dropped").iter().any(|event| event["what"] == "attachment to b"));
}
