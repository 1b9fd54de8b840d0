//! Nothing ends on the far side of what it has hit, or of what has hit it.

use super::*;

#[test]
fn a_dropped_body_lands_on_a_thin_floor() {
    sweep(500, |dice| {
        let ((mut body, radius), width) = (dice.any_body(1.0), dice.magnitude(50.0, 2_000.0));
        let thickness = dice.magnitude(0.02, 0.3);
        let floor = slab(dice, Vec3::new(width, thickness, width), Vec3::NEG_Y * thickness / 2.0);
        body["position"] = json!([dice.between(-3.0, 3.0), radius + dice.between(0.05, 4.0), 0]);
        let mut trial = Trial::new(&json!({ "objects": { "floor": floor, "body": body } }));
        trial.step(90);
        require!(trial.place("body").y > -0.005, "{body} is at {} on {floor}", trial.place("body"));
        Ok(())
    });
}

#[test]
fn a_fast_body_stays_in_a_room_with_thin_walls() {
    sweep(600, |dice| {
        let ((body, _), thickness, half) = (dice.any_body(1.0), dice.magnitude(0.02, 0.2), dice.between(1.0, 4.0));
        let (tilt, velocity) =
            (if dice.one_in(2) { [0.0; 3] } else { dice.attitude() }, dice.direction() * dice.between(5.0, 100.0));
        let mut objects = json!({ "room": { "rotation": tilt }, "body": body });
        for (index, out) in Vec3::AXES.into_iter().flat_map(|axis| [axis, -axis]).enumerate() {
            let size =
                Vec3::select(out.cmpeq(Vec3::ZERO), Vec3::splat(2.0 * (half + thickness)), Vec3::splat(thickness));
            objects["room"]["nodes"][format!("Wall{index}")] = slab(dice, size, out * (half + thickness / 2.0));
        }
        let mut trial = Trial::new(&json!({ "tick_rate": dice.pick(&[30, 60, 60, 120]), "objects": objects }));
        trial.launch("body", velocity);
        for tick in 0..50 {
            trial.step(1);
            let place = turn(tilt).conjugate() * trial.place("body");
            // An origin may dip into a wall, where it is on a body's surface.
            require!(place.abs().max_element() < half + 0.5, "{body} at {velocity} is out at tick {tick}");
        }
        let place = turn(tilt).conjugate() * trial.place("body");
        require!(
            place.abs().max_element() < half + thickness,
            "{body} at {velocity} ends at {place}, in a room of {half}"
        );
        Ok(())
    });
}

#[test]
fn a_fast_ball_bounces_as_restitution_says() {
    sweep(150, |dice| {
        let (radius, speed, bounce) = (dice.magnitude(0.015, 0.5), dice.magnitude(3.0, 100.0), dice.between(0.2, 1.0));
        let wall = json!({ "collider": { "box": [0.02, 9, 9] }, "body": { "type": "static", "restitution": bounce } });
        let position = [-radius - speed * dice.between(0.02, 0.05), 0.0, 0.0];
        let ball = json!({ "position": position, "collider": { "sphere": radius }, "body": { "restitution": bounce, "mass": 2 } });
        let mut trial =
            Trial::new(&json!({ "physics": { "gravity": [0, 0, 0] }, "objects": { "wall": wall, "ball": ball } }));
        trial.launch("ball", Vec3::X * speed);
        trial.step(10);
        require!(
            near(trial.velocity("ball").x, -speed * bounce, 0.03),
            "{ball} at {speed} leaves at {}",
            trial.velocity("ball")
        );
        let hits = trial.events("collision_enter");
        let Some(hit) = hits.iter().find(|hit| hit["object"] == "ball") else {
            return Err(format!("{ball} at {speed} felt nothing"));
        };
        let [point, normal] = ["point", "normal"].map(|key| serde_json::from_value::<Vec3>(hit[key].clone()).unwrap());
        require!(near(hit["impulse"].as_f64().unwrap() as f32, 2.0 * speed * (1.0 + bounce), 0.03), "{hit} at {speed}");
        require!(point.distance(Vec3::X * -0.01) < 0.005 && normal.distance(Vec3::NEG_X) < 0.01, "{hit}");
        Ok(())
    });
}

#[test]
fn a_thrown_ball_does_not_pass_through_a_loose_board() {
    sweep(100, |dice| {
        let (radius, speed) = (dice.magnitude(0.015, 0.2), dice.between(5.0, 100.0));
        let board = json!({ "collider": { "box": [dice.magnitude(0.02, 0.1), 2, 2] }, "body": { "mass": 30 } });
        let ball =
            json!({ "position": [dice.between(-2.0, -0.5), 0, 0], "collider": { "sphere": radius }, "body": {} });
        let mut trial =
            Trial::new(&json!({ "physics": { "gravity": [0, 0, 0] }, "objects": { "board": board, "ball": ball } }));
        trial.launch("ball", Vec3::X * speed);
        trial.step(40);
        require!(trial.place("ball").x < trial.place("board").x, "{ball} at {speed} went through");
        require!(
            near(trial.velocity("board").x, speed / 31.0, 0.05),
            "the board goes at {} from {speed}",
            trial.velocity("board")
        );
        Ok(())
    });
}

#[test]
fn a_heavy_crate_does_not_press_a_small_body_through_the_floor() {
    sweep(60, |dice| {
        let (size, mass) = (dice.magnitude(0.03, 0.2), dice.magnitude(10.0, 2_000.0));
        let small = json!({ "position": [0, size / 2.0, 0], "collider": { "box": [size, size, size] }, "body": { "mass": 0.1 } });
        let load = json!({ "position": [0, dice.between(0.8, 4.0), 0], "collider": { "box": [1, 1, 1] }, "body": { "mass": mass } });
        let floor = slab(dice, Vec3::new(400.0, 0.02, 400.0), Vec3::Y * -0.01);
        let mut trial = Trial::new(&json!({ "objects": { "floor": floor, "small": small, "load": load } }));
        trial.step(150);
        require!(trial.place("small").y > -0.01, "{small} under {load} is at {} on {floor}", trial.place("small"));
        Ok(())
    });
}

/// A body or a character that stands at `place`, and the radius of a ball around it.
fn bystander(dice: &mut Dice, most: f32, place: Vec3) -> (Value, f32) {
    if dice.one_in(4) {
        return (json!({ "position": place, "character": {} }), 0.3);
    }
    let (mut body, radius) = dice.any_body(most);
    body["position"] = json!(place + Vec3::Y * radius);
    body["body"]["restitution"] = 0.into();
    (body, radius)
}

#[test]
fn a_wall_that_slides_takes_along_what_is_in_its_way() {
    sweep(400, |dice| {
        let ((victim, _), speed, thickness) =
            (bystander(dice, 1.0, Vec3::ZERO), dice.magnitude(1.0, 30.0), dice.magnitude(0.02, 0.3));
        let (start, seconds) = (-dice.between(1.5, 2.0), 1.5 / speed + 0.5);
        let plate = slab(dice, Vec3::new(thickness, 40.0, 60.0), Vec3::Y * 19.0);
        let wall = json!({ "position": [start, 0, 0], "nodes": { "Plate": plate } });
        let wall = keyframed(wall, json!({ "position": [speed * seconds, 0, 0] }), seconds);
        let mut trial = Trial::new(&json!({ "objects": { "floor": floor(), "wall": wall, "victim": victim } }));
        trial.step(dice.pick(&[1, 70]));
        trial.give(json!({ "cmd": "execute", "object": "wall" }));
        trial.step((seconds * 60.0) as u32 + 3);
        let (place, wall) = (trial.place("victim"), trial.place("wall").x);
        require!(place.x > wall && place.y > -0.03, "{victim} is at {place}, and {plate} went at {speed} to {wall}");
        Ok(())
    });
}

#[test]
fn a_door_that_swings_takes_along_what_is_in_its_way() {
    sweep(400, |dice| {
        let (width, bearing, reach) = (dice.between(1.2, 4.0), dice.between(35.0, 60.0), dice.between(0.5, 0.8));
        let spot = Quat::from_rotation_y(bearing.to_radians()) * Vec3::X * width * reach;
        let ((victim, radius), speed) = (bystander(dice, 0.3, spot), dice.magnitude(1.0, 30.0));
        let (seconds, thickness) = (std::f32::consts::FRAC_PI_2 * width / speed, dice.magnitude(0.02, 0.1));
        let leaf = slab(dice, Vec3::new(width, 6.0, thickness), Vec3::new(width / 2.0, 3.0, 0.0));
        let door = keyframed(json!({ "nodes": { "Leaf": leaf } }), json!({ "rotation": [0, 90, 0] }), seconds);
        let mut trial = Trial::new(&json!({ "objects": { "floor": floor(), "door": door, "victim": victim } }));
        trial.step(dice.pick(&[1, 50]));
        let mut before = trial.place("victim");
        trial.give(json!({ "cmd": "execute", "object": "door" }));
        for _ in 0..(seconds * 60.0) as u32 + 5 {
            trial.step(1);
            // In the door's space, where the leaf lies along X and its front is towards -Z.
            let now = trial.pose("door").local_point(trial.place("victim"));
            if now.x.max(before.x) > width - radius || now.x < 0.0 || before.z > 0.0 {
                break;
            }
            require!(now.z < thickness / 2.0, "{victim} went from {before} to {now}, through {leaf} at {speed}");
            before = now;
        }
        Ok(())
    });
}

#[test]
fn a_lift_that_shoots_up_takes_along_what_falls_on_it() {
    sweep(200, |dice| {
        let (height, speed, thickness) = (dice.between(0.3, 3.0), dice.magnitude(3.0, 30.0), dice.magnitude(0.02, 0.2));
        let ((victim, _), deck) =
            (bystander(dice, 1.0, Vec3::Y * height), slab(dice, Vec3::new(300.0, thickness, 300.0), Vec3::ZERO));
        let lift = keyframed(json!({ "nodes": { "Deck": deck } }), json!({ "position": [0, speed, 0] }), 1.0);
        let mut trial = Trial::new(&json!({ "objects": { "lift": lift, "victim": victim } }));
        trial.give(json!({ "cmd": "execute", "object": "lift" }));
        if victim.get("body").is_some() {
            trial.launch("victim", Vec3::NEG_Y * dice.pick(&[0.0, 20.0, 100.0]));
        }
        trial.step(58);
        require!(trial.place("victim").y > trial.place("lift").y, "{victim} is under {deck}, which went at {speed}");
        Ok(())
    });
}

#[test]
fn a_body_that_is_squeezed_stays_on_its_side_of_the_scenery() {
    sweep(100, |dice| {
        let ((victim, _), speed) = (bystander(dice, 0.5, Vec3::ZERO), dice.magnitude(0.5, 30.0));
        let ram = json!({ "position": [-1, 0, 0], "collider": { "box": [0.3, 20, 20] } });
        let ram = keyframed(ram, json!({ "position": [1.85, 0, 0] }), 1.85 / speed);
        let wall = slab(dice, Vec3::new(0.02, 900.0, 900.0), Vec3::X * 1.01);
        let mut trial =
            Trial::new(&json!({ "objects": { "floor": floor(), "ram": ram, "wall": wall, "victim": victim } }));
        trial.give(json!({ "cmd": "execute", "object": "ram" }));
        trial.step((111.0 / speed) as u32 + 20);
        trial.give(json!({ "cmd": "despawn", "object": "ram" }));
        trial.step(30);
        require!(trial.place("victim").x < 1.02, "{victim} is at {} behind {wall}, at {speed}", trial.place("victim"));
        Ok(())
    });
}

#[test]
fn a_fast_body_sets_off_a_thin_trigger_once() {
    sweep(100, |dice| {
        let ((mut body, _), speed) = (dice.any_body(1.0), dice.between(10.0, 100.0));
        body["position"] = json!([-dice.between(2.0, 4.0), 0, 0]);
        let beam = json!({ "collider": { "box": [0.02, 9, 9] }, "trigger": true });
        let mut trial =
            Trial::new(&json!({ "physics": { "gravity": [0, 0, 0] }, "objects": { "beam": beam, "body": body } }));
        trial.launch("body", Vec3::X * speed);
        trial.step(40);
        let count = trial.events("collision_enter").len();
        require!(count == 2 && near(trial.velocity("body").x, speed, 1e-4), "{body} at {speed} gave {count} events");
        Ok(())
    });
}
