//! Constraints against their formulae. Each body's constraint is named `C`.

use std::f32::consts::{PI, TAU};

use super::*;

const G: f32 = 9.81;

pub(super) fn value(trial: &Trial, object: &str) -> f32 {
    trial.view(object).constraints.into_iter().next().unwrap().1.value as f32
}

fn alone(body: &Value, gravity: f32) -> Trial {
    Trial::new(&json!({ "physics": { "gravity": [0, -gravity, 0] }, "objects": { "body": body } }))
}

/// The period of something that swings about 0 from its greatest value, and its greatest value one period on.
fn swing(trial: &mut Trial, expected: f32, measure: impl Fn(&Trial) -> f32) -> (f32, f32) {
    let (mut crossings, mut before, mut peak) = (Vec::new(), measure(trial), 0.0f32);
    for tick in 0..(expected * 60.0 * 1.6) as u16 {
        trial.step(1);
        let now = measure(trial);
        if before > 0.0 && now <= 0.0 {
            crossings.push((f32::from(tick) + before / (before - now)) / 60.0);
        }
        peak = if crossings.is_empty() { 0.0 } else { peak.max(now) };
        before = now;
    }
    (if let [first, second] = crossings[..] { second - first } else { f32::INFINITY }, peak)
}

#[test]
fn a_pendulum_keeps_the_period_and_the_height_of_its_formula() {
    sweep(90, |dice| {
        let (length, angle, kind) =
            (dice.magnitude(0.2, 8.0), dice.between(3.0, 40.0).to_radians(), dice.pick(&["rope", "hinge", "ball"]));
        let (radius, place) = (length * dice.between(0.02, 0.2), Quat::from_rotation_z(angle) * Vec3::NEG_Y * length);
        let constraint = match kind {
            "rope" => json!({ "type": kind, "length": length }),
            _ => json!({ "type": kind, "anchor": -place, "axis": [0, 0, 1] }),
        };
        let body = json!({ "position": place, "collider": { "sphere": radius }, "body": { "mass": dice.magnitude(0.05, 500.0) }, "constraints": { "C": constraint } });
        // On a rope, the ball does not turn.
        let reach = length + if kind == "rope" { 0.0 } else { 0.4 * radius * radius / length };
        let period = TAU * (reach / G).sqrt() * (1.0 + angle * angle / 16.0 + 11.0 * libm::powf(angle, 4.0) / 3_072.0);
        let (found, peak) = swing(&mut alone(&body, G), period, |trial| trial.place("body").x);
        require!(
            near(found, period, 0.03) && near(peak, place.x, 0.03),
            "{body}: {found} s and {peak} m, for {period} s"
        );
        Ok(())
    });
}

#[test]
fn a_spring_has_the_stretch_period_and_decay_of_its_formula() {
    sweep(90, |dice| {
        let (mass, period, ratio) =
            (dice.magnitude(0.05, 500.0), dice.magnitude(0.4, 4.0), dice.pick(&[0.0, 0.02, 0.1, 0.2]));
        let (stiffness, damping) = (mass * TAU * TAU / (period * period), 2.0 * ratio * mass * TAU / period);
        let constraint = json!({ "type": "spring", "length": 1, "stiffness": stiffness, "damping": damping });
        let body = json!({ "position": [0, -1, 0], "collider": { "sphere": 0.1 }, "body": { "mass": mass }, "constraints": { "C": constraint } });
        let (stretch, slower) = (mass * G / stiffness, (1.0 - ratio * ratio).sqrt());
        let (found, peak) = swing(&mut alone(&body, G), period, |trial| 1.0 + stretch - value(trial, "body"));
        let left = stretch * libm::expf(-TAU * ratio / slower);
        require!(
            near(found, period / slower, 0.03) && near(peak, left, 0.03),
            "{body}: {found} s and {peak} m, for {period} s and {left} m"
        );
        Ok(())
    });
}

#[test]
fn a_spring_of_any_stiffness_is_stable_and_holds_its_load() {
    sweep(40, |dice| {
        let (mass, stiffness) = (dice.magnitude(0.01, 100.0), dice.magnitude(1e4, 1e9));
        let constraint = json!({ "type": "spring", "stiffness": stiffness, "anchor": [dice.pick(&[0.0, 0.5]), 0, 0] });
        let body = json!({ "position": [0, -2, 0], "collider": { "box": [1, 0.1, 0.1] }, "body": { "mass": mass }, "constraints": { "C": constraint } });
        let mut trial = alone(&body, G);
        let length = value(&trial, "body");
        // The bound is that of the energy of a fall of 1 m.
        for _ in 0..90 {
            trial.step(1);
            require!(
                (value(&trial, "body") - length).abs() < (2.0 * mass * G / stiffness).sqrt() + 0.001,
                "{body} is {} long",
                value(&trial, "body")
            );
        }
        Ok(())
    });
}

/// A door on a hinge along any axis, with its inertia about that, and the impulse at its far edge that turns it at 1 rad/s.
fn door(dice: &mut Dice, more: Value) -> (Value, f32, impl Fn(f32) -> Value + use<>) {
    let (width, mass, attitude) = (dice.between(0.4, 2.0), dice.magnitude(1.0, 200.0), dice.attitude());
    let mut constraint = json!({ "type": "hinge", "anchor": [-width / 2.0, 0, 0] });
    constraint.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    let body = json!({ "rotation": attitude, "collider": { "box": [width, 2, 0.04] }, "body": { "mass": mass }, "constraints": { "C": constraint } });
    let inertia = mass * (width * width / 3.0 + 0.04 * 0.04 / 12.0);
    let push = move |spin: f32| {
        let (impulse, point) =
            (turn(attitude) * Vec3::NEG_Z * inertia * spin / width, turn(attitude) * Vec3::X * width / 2.0);
        json!({ "cmd": "apply_impulse", "object": "body", "impulse": impulse, "point": point })
    };
    (body, inertia, push)
}

#[test]
fn a_pushed_hinge_turns_as_its_inertia_says_and_counts_whole_turns() {
    sweep(60, |dice| {
        let ((body, _, push), spin) = (door(dice, json!({})), dice.magnitude(0.2, 4.0) * dice.pick(&[-1.0, 1.0]));
        let mut trial = alone(&body, 0.0);
        trial.give(push(spin));
        trial.step(120);
        require!(
            near(value(&trial, "body"), 2.0 * spin.to_degrees(), 0.03),
            "{body} at {spin} turned {}",
            value(&trial, "body")
        );
        Ok(())
    });
}

#[test]
fn a_hinge_stops_at_limits_of_any_width() {
    sweep(80, |dice| {
        let limits = [-dice.magnitude(1.0, 500.0), dice.magnitude(1.0, 500.0)];
        let ((body, _, push), side) = (door(dice, json!({ "limits": limits })), dice.below(2));
        let (mut trial, speed, mut farthest) = (alone(&body, 0.0), dice.between(4.0, 12.0), 0.0f32);
        trial.give(push(speed.copysign(limits[side])));
        for _ in 0..150 {
            trial.step(1);
            farthest = farthest.max(value(&trial, "body") / limits[side].signum());
        }
        // It may pass by what it turns in one of a step's four substeps.
        require!(
            (farthest - limits[side].abs()).abs() < speed.to_degrees() / 240.0,
            "{body} at {speed} got to {farthest} on side {side}"
        );
        Ok(())
    });
}

#[test]
fn friction_stops_a_hinge_where_its_formula_says() {
    sweep(60, |dice| {
        let ((mut body, inertia, push), spin, seconds) =
            (door(dice, json!({})), dice.between(1.0, 4.0), dice.between(0.7, 1.8));
        body["constraints"]["C"]["friction"] = (inertia * spin / seconds).into();
        let mut trial = alone(&body, 0.0);
        trial.give(push(spin));
        trial.step(130);
        require!(
            near(value(&trial, "body"), (spin * seconds / 2.0).to_degrees(), 0.03),
            "{body} at {spin} for {seconds} s turned {}",
            value(&trial, "body")
        );
        Ok(())
    });
}

/// A level arm on a hinge at its end, or a weight on an upright slider, with the torque or force that its weight gives.
fn loaded(dice: &mut Dice) -> (Value, f32, bool) {
    let (is_hinge, mass, length) = (dice.one_in(2), dice.magnitude(0.2, 200.0), dice.between(0.3, 2.0));
    let constraint = if is_hinge {
        json!({ "type": "hinge", "anchor": [-length / 2.0, 0, 0], "axis": [0, 0, 1] })
    } else {
        json!({ "type": "slider" })
    };
    let body = json!({ "collider": { "box": [length, 0.1, 0.1] }, "body": { "mass": mass }, "constraints": { "C": constraint } });
    (body, mass * G * if is_hinge { length / 2.0 } else { 1.0 }, is_hinge)
}

#[test]
fn friction_or_a_motor_holds_a_load_just_if_it_is_the_greater() {
    sweep(80, |dice| {
        let ((mut body, load, is_hinge), share) = (loaded(dice), dice.pick(&[0.5, 0.9, 1.1, 4.0]));
        match dice.one_in(2) {
            true => body["constraints"]["C"]["friction"] = (load * share).into(),
            false => body["constraints"]["C"]["motor"] = json!({ "speed": 0, "force": load * share }),
        }
        let mut trial = alone(&body, G);
        trial.step(90);
        let fallen = -value(&trial, "body") / if is_hinge { 60.0 } else { 1.0 };
        require!(
            if share > 1.0 { fallen.abs() < 0.01 } else { fallen > 0.2 },
            "{body} with {share} of its load fell {fallen}"
        );
        Ok(())
    });
}

#[test]
fn a_motor_keeps_its_speed_and_stops_at_its_target() {
    sweep(80, |dice| {
        let ((body, load, is_hinge), seconds) = (loaded(dice), dice.between(1.0, 2.5));
        let speed = dice.magnitude(0.002, 2.0) * dice.pick(&[-1.0, 1.0]) * if is_hinge { 200.0 } else { 1.0 };
        let (mut trial, target) = (alone(&body, G), speed * seconds);
        let order =
            json!({ "cmd": "set_motor", "object": "body", "constraint": "C", "speed": speed, "force": load * 30.0 });
        trial.give(order);
        trial.step(10);
        let before = value(&trial, "body");
        trial.step(45);
        let pace = (value(&trial, "body") - before) / 0.75;
        require!((pace - speed).abs() < 0.03 * speed.abs() + 2e-4, "{body} goes at {pace}, for {speed}");
        trial.give(json!({ "cmd": "set_motor", "object": "body", "constraint": "C", "target": target }));
        trial.step(300);
        require!(
            (value(&trial, "body") - target).abs() < if is_hinge { 0.1 } else { 0.001 },
            "{body} is at {}, for {target}",
            value(&trial, "body")
        );
        require!(trial.0.is_settled(), "{body} never rests at {target}");
        Ok(())
    });
}

#[test]
fn a_ball_swings_no_farther_than_its_cone() {
    sweep(40, |dice| {
        let (cone, velocity) = (dice.between(10.0, 80.0), turn([0.0, dice.between(0.0, 360.0), 0.0]) * Vec3::X * 6.0);
        let constraint = json!({ "type": "ball", "anchor": [0, 1, 0], "limits": [0, cone] });
        let mut trial =
            alone(&json!({ "collider": { "sphere": 0.2 }, "body": {}, "constraints": { "C": constraint } }), G);
        trial.launch("body", velocity);
        let swings =
            (0..40).map(|_| (trial.step(1), (trial.place("body") - Vec3::Y).angle_between(Vec3::NEG_Y) * 180.0 / PI).1);
        let widest = swings.fold(0.0, f32::max);
        require!((widest - cone).abs() < 2.0, "it swung {widest} in a cone of {cone}");
        Ok(())
    });
}

/// Links that hang from the origin at `angle` from straight down, with a load at the end, and how far down that hangs.
fn chain(dice: &mut Dice, count: usize, angle: f32) -> (Value, f32) {
    let (length, mass, kind) =
        (dice.between(0.1, 0.5), dice.magnitude(0.1, 5.0), dice.pick(&["ball", "hinge", "rope"]));
    let (mut objects, way) = (json!({}), turn([0.0, 0.0, angle]) * Vec3::NEG_Y);
    for index in 0..=count {
        let to = index.checked_sub(1).map(|above| format!("%L{above}"));
        let constraint = match kind {
            "rope" => json!({ "type": kind, "to": to }),
            _ => json!({ "type": kind, "to": to, "anchor": [0, length / 2.0, 0], "axis": [0, 0, 1] }),
        };
        let collider = if kind == "rope" {
            json!({ "sphere": length / 5.0 })
        } else {
            json!({ "capsule": { "radius": length / 5.0, "height": length } })
        };
        objects[if index == count { "load".to_owned() } else { format!("l{index}") }] = json!({
            "position": way * length * (index as f32 + 0.5), "rotation": [0, 0, angle], "collider": collider,
            "body": { "mass": mass * if index == count { 60.0 } else { 1.0 } }, "tags": [format!("=L{index}")], "constraints": { "C": constraint },
        });
    }
    (objects, length * (count as f32 + 0.5))
}

#[test]
fn a_chain_holds_sixty_times_the_mass_of_a_link() {
    sweep(36, |dice| {
        let (count, angle) = (3 + dice.below(18), dice.pick(&[0.0, 30.0, 90.0]));
        let (objects, length) = chain(dice, count, angle);
        let mut trial = Trial::new(&json!({ "objects": objects }));
        // One that drops from level whips, with several times its load.
        let most = if angle == 90.0 { 1.05 } else { 1.02 };
        for tick in 0..240 {
            trial.step(1);
            let place = trial.place("load");
            require!(
                place.length() < most * length && place.y < 0.05 * length,
                "{count} links at {angle} reach {place} at tick {tick}, for {length}: {}",
                objects["load"]
            );
        }
        Ok(())
    });
}

#[test]
fn a_constraint_breaks_just_if_a_weight_or_a_blow_passes_its_force() {
    sweep(160, |dice| {
        let (mass, share, kind) = (
            dice.magnitude(0.2, 200.0),
            dice.pick(&[0.3, 0.95, 1.05, 3.0]),
            dice.pick(&["fixed", "ball", "hinge", "rope", "slider"]),
        );
        let blow = dice.pick(&[0.0, 2.0]) * mass;
        let force = mass * G + blow * 60.0;
        let anchor = if matches!(kind, "fixed" | "slider") { dice.direction() } else { Vec3::Y };
        let mut constraint = json!({ "type": kind, "anchor": anchor, "break_force": force * share, "to_anchor": (kind == "rope").then_some([0, 3, 0]) });
        if matches!(kind, "hinge" | "slider") {
            constraint["axis"] = json!(turn([0.0, dice.between(0.0, 360.0), 0.0]) * Vec3::X);
        }
        let body = json!({ "collider": { "box": dice.vector(&[0.2, 0.5, 1.0]) }, "body": { "mass": mass }, "constraints": { "C": constraint } });
        let mut trial = alone(&body, G);
        trial.step(dice.pick(&[3, 50]));
        trial.give(json!({ "cmd": "apply_impulse", "object": "body", "impulse": [0, -blow, 0] }));
        trial.step(30);
        let (broken, fallen) = (trial.events("constraint_broken").len(), -trial.place("body").y);
        require!(
            broken == usize::from(share < 1.0) && (fallen > 0.5) == (share < 1.0),
            "{body} at {share} of {force} N broke {broken} times and fell {fallen}"
        );
        Ok(())
    });
}

#[test]
fn only_the_link_of_a_chain_that_is_too_weak_breaks() {
    sweep(30, |dice| {
        let (count, share) = (3 + dice.below(5), dice.pick(&[0.8, 1.2]));
        let ((mut objects, _), weak) = (chain(dice, count, 0.0), dice.below(count));
        let weight = objects["l0"]["body"]["mass"].as_f64().unwrap() as f32 * G * (60 + count - weak) as f32;
        objects[format!("l{weak}")]["constraints"]["C"]["break_force"] = (weight * share).into();
        let mut trial = Trial::new(&json!({ "objects": objects }));
        trial.step(150);
        let broken = trial.events("constraint_broken").len();
        require!(
            broken == usize::from(share < 1.0),
            "link {weak} of {count} broke {broken} times at {share}: {}",
            objects["load"]
        );
        Ok(())
    });
}

#[test]
fn a_mirrored_door_opens_as_the_mirror_image_and_a_reload_keeps_its_angle() {
    sweep(32, |dice| {
        let (scale, angle) = (Vec3::from_array([(); 3].map(|()| dice.pick(&[-1.0, 1.0]))), dice.between(-400.0, 400.0));
        let level = |more: f32| {
            let constraint = json!({ "type": "hinge", "anchor": [-0.5, 0, 0], "motor": { "target": angle } });
            let door = json!({ "parent": "wing", "position": [0.5, 0, 0], "collider": { "box": [1, 2, 0.05] }, "body": {}, "constraints": { "C": constraint } });
            json!({ "objects": { "wing": { "scale": scale }, "door": door, "post": { "position": [more, 0, 0] } } })
        };
        let mut trial = Trial::new(&level(0.0));
        trial.step(50);
        let before = value(&trial, "door");
        trial.0.reload_scene(&scene_with(&level(1.0), String::new())).unwrap();
        require!((value(&trial, "door") - before).abs() < 0.01, "it went from {before} to {}", value(&trial, "door"));
        trial.step(70);
        let expected = scale * (turn([0.0, angle, 0.0]) * Vec3::X * 0.5);
        require!(
            trial.place("door").distance(expected) < 0.01 && near(value(&trial, "door"), angle, 0.01),
            "under {scale} it is at {}, for {expected}",
            trial.place("door")
        );
        Ok(())
    });
}

#[test]
fn a_teleported_cart_takes_its_wheels_along() {
    sweep(20, |dice| {
        let mut objects =
            json!({ "cart": { "collider": { "box": [1.2, 0.3, 2] }, "body": { "mass": 50 }, "tags": ["=Cart"] } });
        let wheels = [[-0.8, 0.0, -0.8], [0.8, 0.0, -0.8], [0.0, 0.0, 1.3]];
        for (index, place) in wheels.iter().enumerate() {
            let axle = json!({ "C": { "type": "hinge", "to": "%Cart", "axis": [1, 0, 0] } });
            objects[format!("w{index}")] =
                json!({ "position": place, "collider": { "sphere": 0.2 }, "body": {}, "constraints": axle });
        }
        let mut trial = Trial::new(&json!({ "physics": { "gravity": [0, 0, 0] }, "objects": objects }));
        let (place, attitude) = (dice.direction() * dice.magnitude(0.1, 100.0), dice.attitude());
        trial.step(dice.pick(&[1, 200]));
        trial.give(json!({ "cmd": "teleport", "object": "cart", "position": place, "rotation": attitude }));
        trial.step(10);
        let off = trial.place("w2").distance(place + turn(attitude) * Vec3::from(wheels[2]));
        require!(
            off < 0.01 && trial.velocity("cart").length() < 0.05,
            "a wheel is {off} off, at {}",
            trial.velocity("cart")
        );
        Ok(())
    });
}

#[test]
fn a_constraint_that_cannot_work_is_refused_at_its_line() {
    for (object, keys, line, words) in [
        ("body = {}", "type = 'hinge'\nlimits = [90, 0]", 5, "reversed"),
        ("body = {}", "type = 'slider'\naxis = [0, 0, 0]", 5, "no length"),
        ("collider.sphere = 1", "type = 'hinge'", 3, "neither end"),
        ("body.type = 'kinematic'", "type = 'ball'\nto = '%Post'", 3, "neither end"),
        ("nodes.Arm = {}", "type = 'ball'\nto = '@Arm'", 3, "neither end"),
        ("body = {}", "type = 'rope'\nmotor.speed = 1", 5, "a rope has no `motor`"),
        ("body = {}", "type = 'spring'", 3, "no `stiffness`"),
        ("body = {}", "type = 'fixed'\nbreak_force = 0", 5, "out of range"),
        ("body = {}", "type = 'fixed'\nvar = 'angle'", 5, "no variable"),
        ("body = {}", "type = 'fixed'\nnode = 'Arm'", 5, "no node"),
    ] {
        let text = format!(
            "[objects.thing]\n{object}\n[objects.thing.constraints.C]\n{keys}\n[objects.post]\ntags = ['=Post']"
        );
        let error = Scene::from_text(&text).expect_err(&text).to_string();
        assert!(error.contains(&format!(":{line}:")) && error.contains(words), "{error}");
    }
}
