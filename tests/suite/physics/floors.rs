//! What bodies rest and roll on: tiles, wide floors, scenery that is rescaled or mirrored, and hollow bodies.

use super::*;

#[test]
fn a_body_goes_over_flush_tiles_as_over_one_slab() {
    sweep(150, |dice| {
        let (tile, size, speed) =
            (dice.pick(&[0.5, 1.0, 2.0, 4.0]), dice.magnitude(0.06, 0.8), dice.magnitude(0.5, 15.0));
        let (heading, thickness) = (dice.pick(&[0.0, 0.0, 0.1, -0.25]), dice.pick(&[0.05, 0.2, 1.0]));
        let (collider, rotation, friction) = match dice.below(5) {
            0 => (json!({ "box": [size, size, size] }), [0.0, dice.pick(&[0.0, 30.0]), 0.0], 0.0),
            1 => (json!({ "capsule": { "radius": size / 2.0, "height": size * 2.0 } }), [90.0, 0.0, 0.0], 0.5),
            _ => (json!({ "sphere": size / 2.0 }), [0.0; 3], 0.5),
        };
        let body = json!({ "position": [0.1, size / 2.0, 0.2], "rotation": rotation, "collider": collider, "body": { "friction": friction } });
        let places = (-2..=(speed / tile) as i32 + 3).flat_map(|x| {
            let z = (x as f32 * heading).round() as i32;
            (z - 2..=z + 2).map(move |z| Vec3::new(x as f32 * tile, -thickness / 2.0, z as f32 * tile))
        });
        let (size, kind) = (Vec3::new(tile, thickness, tile), dice.below(3));
        let mut objects = json!({ "body": body });
        let mesh = boxes(&places.clone().map(|place| [place - size / 2.0, place + size / 2.0]).collect::<Vec<_>>());
        match kind {
            0 => objects["floor"] = json!({ "collider": { "mesh": "own.obj" } }),
            1 => places.enumerate().for_each(|(index, place)| objects[format!("t{index}")] = slab(dice, size, place)),
            _ => places.enumerate().for_each(|(index, place)| {
                objects[format!("t{index}")] = json!({ "collider": { "box": size }, "position": place })
            }),
        }
        let [tiled, whole] = [objects, json!({ "body": body, "floor": floor() })].map(|objects| {
            let mut trial = Trial::with_mesh(&json!({ "objects": objects }), mesh.clone());
            trial.step(5);
            trial.launch("body", Vec3::new(1.0, 0.0, heading).normalize() * speed);
            let heights = (0..55).map(|_| (trial.step(1), trial.place("body").y).1);
            (heights.fold(0.0, f32::max), trial.place("body"))
        });
        let is_same = tiled.0 < whole.0 + 0.003 && tiled.1.distance(whole.1) < 0.02 * whole.1.length() + 0.01;
        require!(is_same, "{body} at {speed} on tiles {size} of kind {kind}: {tiled:?}, and on a slab {whole:?}");
        Ok(())
    });
}

#[test]
fn a_step_among_tiles_still_stops_a_crate() {
    sweep(30, |dice| {
        let (step, speed) = (dice.between(0.02, 0.2), dice.between(1.5, 2.0));
        let [low, high] = [(0.0, 0.0), (2.0, step)]
            .map(|(x, top)| slab(dice, Vec3::new(2.0, 1.0, 4.0), Vec3::new(x, top - 0.5, 0.0)));
        let body = json!({ "position": [0.2, 0.15, 0], "collider": { "box": [1, 0.3, 1] }, "body": { "friction": 0 } });
        let mut trial = Trial::new(&json!({ "objects": { "low": low, "high": high, "body": body } }));
        trial.launch("body", Vec3::X * speed);
        trial.step(60);
        require!((0.3..0.52).contains(&trial.place("body").x), "it is at {} by a step of {step}", trial.place("body"));
        Ok(())
    });
}

#[test]
fn a_body_comes_to_rest_on_a_floor_of_any_width() {
    sweep(100, |dice| {
        let (size, width) = (dice.magnitude(0.1, 1.0), dice.magnitude(20.0, 16_000.0));
        let (collider, height) = match dice.below(4) {
            0 => (json!({ "sphere": size / 2.0 }), size),
            1 => (json!({ "cylinder": { "radius": size, "height": size } }), size),
            2 => (json!({ "convex": "cube.obj" }), 1.0),
            _ => (json!({ "box": [size, size, size] }), size),
        };
        let place = Vec3::new(dice.between(-9.0, 9.0), height / 2.0, dice.between(-9.0, 9.0));
        let body = json!({ "position": place + Vec3::Y * 0.1, "collider": collider, "body": {} });
        let floor = slab(dice, Vec3::new(width, 0.1, width), Vec3::Y * -0.05);
        let mut trial = Trial::new(&json!({ "objects": { "floor": floor, "body": body } }));
        trial.step(90);
        let is_still = trial.place("body").distance(place) < 0.015 && trial.view("body").body.unwrap().sleeping;
        require!(is_still, "{body} is at {} on {floor}", trial.place("body"));
        Ok(())
    });
}

#[test]
fn a_stack_goes_up_and_down_with_a_pillar_that_is_rescaled() {
    sweep(80, |dice| {
        let (size, count, factor) = (dice.magnitude(0.05, 0.8), 1 + dice.below(3), dice.magnitude(0.2, 5.0));
        let seconds = dice.between(0.5, 2.0).max(if factor < 1.0 { 1.0 } else { 0.0 });
        let pillar = json!({ "nodes": { "Block": slab(dice, Vec3::new(3.0, 2.0, 3.0), Vec3::ZERO) } });
        let mut objects = json!({ "pillar": keyframed(pillar, json!({ "scale": [1, factor, 1] }), seconds) });
        let level = |index: usize| size * (index as f32 + 0.5);
        for index in 0..count {
            objects[format!("b{index}")] =
                json!({ "position": [0.4, 1.0 + level(index), 0], "collider": { "box": [1, size, 1] }, "body": {} });
        }
        let mut trial = Trial::new(&json!({ "objects": objects }));
        trial.step(60);
        trial.give(json!({ "cmd": "execute", "object": "pillar" }));
        for tick in 0..(seconds * 60.0) as u32 + 30 {
            trial.step(1);
            let off = trial.place(&format!("b{}", count - 1)).y - trial.pose("pillar").scale.y - level(count - 1);
            // As it sinks away, they can only fall after it.
            let lag = libm::powf((1.0 - factor).max(0.0) / seconds, 2.0) / (2.0 * 9.81);
            require!(
                off > -0.02 && off < 0.03 + 1.5 * lag,
                "{count} of {size} are off by {off} at tick {tick}, for {factor} in {seconds} s"
            );
        }
        Ok(())
    });
}

#[test]
fn a_wall_that_thickens_pushes_a_body_aside() {
    sweep(60, |dice| {
        let ((mut body, radius), seconds) = (dice.any_body(0.5), dice.magnitude(0.1, 2.0));
        body["position"] = json!([1, radius, 0]);
        let wall = json!({ "nodes": { "Block": slab(dice, Vec3::new(0.2, 9.0, 20.0), Vec3::ZERO) } });
        let wall = keyframed(wall, json!({ "scale": [30, 1, 1] }), seconds);
        let mut trial = Trial::new(&json!({ "objects": { "floor": floor(), "wall": wall, "body": body } }));
        trial.step(40);
        trial.give(json!({ "cmd": "execute", "object": "wall" }));
        trial.step((seconds * 60.0) as u32 + 3);
        require!(
            trial.place("body").x > 3.0 && trial.place("body").y > -0.01,
            "{body} is at {} after {seconds} s",
            trial.place("body")
        );
        Ok(())
    });
}

#[test]
fn a_body_keeps_its_heading_and_an_agent_faces_its_way_under_any_mirror() {
    sweep(48, |dice| {
        let (scale, yaw, own) = (
            Vec3::new(dice.pick(&[-1.0, 1.0]), 1.0, dice.pick(&[-1.0, 1.0])),
            dice.between(-180.0, 180.0),
            dice.between(-180.0, 180.0),
        );
        let nose = json!({ "Nose": { "position": [0, 0, -1] } });
        let objects = json!({
            "floor": { "position": [0, -0.5, 0], "collider": { "box": [12, 1, 12] } }, "wing": { "scale": scale, "rotation": [0, yaw, 0] },
            "crate": { "parent": "wing", "position": [5, 0.5, 0], "rotation": [0, own, 0], "collider": { "box": [0.5, 1, 0.5] }, "body": {}, "nodes": nose },
            "guard": { "parent": "wing", "rotation": [0, own, 0], "agent": { "speed": 2 }, "character": dice.one_in(2).then(|| json!({})), "nodes": nose },
        });
        let mut trial = Trial::new(&json!({ "navmesh": { "cell_size": 0.5 }, "objects": objects }));
        let target = turn([0.0, dice.between(-180.0, 180.0), 0.0]) * Vec3::X * 3.5;
        trial.give(json!({ "cmd": "go_to", "object": "guard", "target": target }));
        trial.step(70);
        let ahead = |object| {
            Vec3::from(
                serde_json::from_value::<[f32; 3]>(
                    crate::support::query(&trial.0, object)["nodes"]["Nose"]["world_position"].clone(),
                )
                .unwrap(),
            ) - trial.place(object)
        };
        let expected = turn([0.0, yaw, 0.0]) * (scale * (turn([0.0, own, 0.0]) * Vec3::NEG_Z));
        require!(
            ahead("crate").distance(expected) < 0.02,
            "under {scale}, the crate faces {} and not {expected}",
            ahead("crate")
        );
        require!(
            ahead("guard").distance(target.normalize()) < 0.1,
            "under {scale}, the guard faces {} and goes to {target}",
            ahead("guard")
        );
        Ok(())
    });
}

#[test]
fn a_ball_falls_to_the_bottom_of_a_loose_bin() {
    sweep(12, |dice| {
        let (half, height) = (dice.magnitude(0.2, 1.5), dice.magnitude(0.3, 1.5));
        let wall = dice.between(0.05, 0.15) * half;
        let mut parts = vec![[Vec3::new(-half, 0.0, -half), Vec3::new(half, wall, half)]];
        for flip in [Vec3::ONE, Vec3::new(-1.0, 1.0, -1.0)] {
            for [a, b] in [
                [Vec3::new(half - wall, wall, -half), Vec3::new(half, height, half)],
                [Vec3::new(wall - half, wall, half - wall), Vec3::new(half - wall, height, half)],
            ] {
                parts.push([(a * flip).min(b * flip), (a * flip).max(b * flip)]);
            }
        }
        let (radius, aside) = (half * 0.15, [(); 2].map(|()| dice.between(-0.55, 0.55) * half));
        let ball =
            json!({ "position": [aside[0], height + 0.5, aside[1]], "collider": { "sphere": radius }, "body": {} });
        let bin = json!({ "collider": { "mesh": "own.obj" }, "body": { "mass": 50 } });
        let mut trial =
            Trial::with_mesh(&json!({ "objects": { "floor": floor(), "bin": bin, "ball": ball } }), boxes(&parts));
        trial.step(120);
        let place = trial.place("ball");
        require!(
            (place.y - wall - radius).abs() < 0.06 * height && place.with_y(0.0).abs().max_element() < half,
            "{ball} is at {place} in a bin of {half}, {height}, {wall}"
        );
        require!(trial.place("bin").length() < 0.02, "the bin has moved to {}", trial.place("bin"));
        Ok(())
    });
}

#[test]
fn a_reload_moves_what_had_only_settled_and_leaves_what_play_has_moved() {
    sweep(40, |dice| {
        let (drop, is_pushed, kind) = (dice.between(0.0, 3.0), dice.one_in(2), dice.pick(&["body", "character"]));
        let level =
            |x: f32| json!({ "objects": { "floor": floor(), "thing": { "position": [x, 0.5 + drop, 0], kind: {} } } });
        let mut trial = Trial::new(&level(0.0));
        trial.launch("thing", Vec3::Z * if is_pushed { 5.0 } else { 0.0 });
        trial.step(dice.pick(&[40, 150]));
        let (before, edited) = (trial.place("thing"), dice.between(0.1, 9.0));
        trial.0.reload_scene(&scene_with(&level(edited), String::new())).unwrap();
        trial.step(1);
        let expected = if is_pushed { before.x } else { edited };
        require!(
            (trial.place("thing").x - expected).abs() < 0.02,
            "a {kind} is at {}, and should be at {expected}",
            trial.place("thing")
        );
        Ok(())
    });
}

#[test]
fn extreme_scales_and_forces_leave_every_number_finite() {
    sweep(130, |dice| {
        let extreme = |dice: &mut Dice| dice.vector(&[0.0, 1e-7, 1.0, -1.0, 399.0, 1e3, 1e6, -1e9, 1e9]);
        let mut objects = json!({ "floor": floor() });
        for index in 0..6 {
            let (mut body, _) = dice.any_body(1.0);
            body["position"] = json!(dice.direction() * 2.0 + Vec3::Y * 3.0);
            body["parent"] = json!((index > 0 && dice.one_in(3)).then(|| format!("b{}", index - 1)));
            if dice.one_in(4) {
                body.as_object_mut().unwrap().remove("body");
            } else if dice.one_in(3) {
                let kind = dice.pick(&["hinge", "slider", "ball", "fixed", "rope"]);
                body["constraints"] = json!({ "C": { "type": kind, "anchor": dice.vector(&[0.0, 1.0, 1e5]), "to_anchor": dice.vector(&[0.0, -1e5]), "break_force": 1e9 } });
            }
            let state = match dice.below(3) {
                0 => json!({ "scale": extreme(dice) }),
                1 => json!({ "scale": extreme(dice), "rotation": extreme(dice), "position": extreme(dice) }),
                _ => {
                    json!({ "physics": { "impulse": extreme(dice), "continuous_force": extreme(dice), "impulse_point": extreme(dice) } })
                }
            };
            body["on_start"] = json!(["!Go"]);
            objects[format!("b{index}")] = keyframed(body, state, dice.pick(&[0.02, 0.3]));
        }
        let mut trial = Trial::new(&json!({ "tick_rate": dice.pick(&[1, 60, 1_000]), "objects": objects }));
        for tick in 0..40 {
            trial.step(1);
            trial.0.engine().snapshot().refuse_nan().map_err(|place| format!("`{place}` is NaN at tick {tick}"))?;
            for body in (0..6).filter_map(|index| trial.view(&format!("b{index}")).body) {
                require!(
                    Vec3::from(body.velocity).is_finite() && Vec3::from(body.angular_velocity).is_finite(),
                    "{body:?} at tick {tick}"
                );
            }
        }
        Ok(())
    });
}
