//! Walking, jumping, crouching and carrying.

use super::*;

#[test]
fn a_character_walks_true_on_a_floor_of_any_size() {
    sweep(200, |dice| {
        let (width, thickness) = (dice.magnitude(40.0, 1e6), dice.magnitude(0.02, 100.0));
        let size = Vec3::new(width, thickness, width);
        let floor = match dice.below(5) {
            0 => {
                json!({ "position": [0, -thickness / 2.0, 0], "collider": { "cylinder": { "radius": width, "height": thickness } } })
            }
            // A hull of corners that are this far apart would be taken for flat.
            _ if width > 1e4 * thickness => {
                json!({ "position": [0, -thickness / 2.0, 0], "collider": { "box": size }, "rotation": [0, dice.between(0.0, 90.0), 0] })
            }
            _ => slab(dice, size, Vec3::NEG_Y * thickness / 2.0),
        };
        let start = dice.direction().with_y(0.0) * dice.pick(&[0.0, 0.1, 1.0]) * (width / 2.0 - 16.0).min(7_900.0);
        let velocity = turn([0.0, dice.between(0.0, 360.0), 0.0]) * Vec3::X * dice.magnitude(0.1, 8.0);
        let mut trial =
            Trial::new(&json!({ "objects": { "floor": floor, "hiker": { "position": start, "character": {} } } }));
        trial.launch("hiker", velocity);
        for tick in 1..=100u8 {
            trial.step(1);
            let off = trial.place("hiker") - start - velocity * f32::from(tick) / 60.0;
            require!(off.length() < 0.004, "off by {off} at tick {tick}, from {start} at {velocity} on {floor}");
        }
        Ok(())
    });
}

#[test]
fn what_goes_beyond_the_exact_range_is_told_of_once() {
    let far = json!({ "objects": { "wing": { "position": [5_000, 0, 0] }, "crate": { "parent": "wing", "position": [4_000, 0, 0], "body": {} } } });
    assert!(
        scene_with(&far, String::new()).warnings()[0].to_string().contains("`crate` is over 8000 m from the origin")
    );
    let objects = json!({ "ball": { "position": [7_999, 0, 0], "body": {} }, "hiker": { "position": [0, 0, -7_999], "character": {} }, "crate": { "body": {} } });
    let mut trial = Trial::new(&json!({ "objects": objects }));
    trial.launch("ball", Vec3::X * 9.0);
    trial.launch("hiker", Vec3::NEG_Z * 4.0);
    trial.give(json!({ "cmd": "teleport", "object": "crate", "position": [0, 9_000, 0] }));
    trial.step(60);
    let told: Vec<_> = trial.events("out_of_bounds").iter().map(|event| event["object"].clone()).collect();
    assert_eq!(told, ["crate", "ball", "hiker"]);
}

#[test]
fn a_wedged_character_gathers_no_speed_and_can_jump_out() {
    sweep(80, |dice| {
        let (slopes, yaw) = ([(); 2].map(|()| dice.between(50.0, 80.0)), dice.between(0.0, 180.0));
        let [left, right] = [-slopes[0], slopes[1]]
            .map(|slope| json!({ "rotation": [0, 0, slope], "collider": { "box": [30, 0.02, 30] } }));
        let pit = json!({ "rotation": [0, yaw, 0], "nodes": { "Left": left, "Right": right } });
        let climber = json!({ "position": [dice.between(-0.1, 0.1), 3, 0], "character": {}, "controller": {} });
        let mut trial = Trial::new(&json!({ "objects": { "pit": pit, "climber": climber } }));
        trial.step(100);
        let rest = trial.place("climber");
        trial.step(60);
        let speed = Vec3::from(trial.view("climber").character.unwrap().velocity).length();
        require!(speed < 0.2 && trial.place("climber").distance(rest) < 0.01, "it goes at {speed} between {slopes:?}");
        trial.give(json!({ "cmd": "key", "key": "Space", "pressed": true }));
        trial.step(25);
        require!(trial.place("climber").y > rest.y + 0.9, "it cannot jump from between {slopes:?}");
        Ok(())
    });
}

#[test]
fn a_jump_on_moving_ground_is_as_on_still_ground() {
    sweep(120, |dice| {
        let (velocity, jump) = (dice.direction() * dice.magnitude(0.5, 20.0), dice.between(3.0, 7.0));
        let lift = json!({ "position": [0, -0.1, 0], "collider": { "box": [3, 0.2, 3] } });
        let lift = keyframed(lift, json!({ "position": velocity * 4.0 }), 4.0);
        let mut trial = Trial::new(&json!({ "objects": { "lift": lift, "rider": { "character": {} } } }));
        trial.give(json!({ "cmd": "execute", "object": "lift" }));
        trial.step(20);
        trial.launch("rider", Vec3::Y * jump);
        let (mut highest, ticks) = (0.0f32, (2.0 * jump / 9.81 * 60.0) as u32 + 4);
        for _ in 0..ticks {
            trial.step(1);
            highest = highest.max(trial.place("rider").y - trial.place("lift").y - 0.1);
        }
        require!(near(highest, jump * jump / (2.0 * 9.81), 0.03), "a jump of {jump} at {velocity} rose {highest}");
        let off = trial.place("rider") - trial.place("lift") - Vec3::Y * 0.1;
        require!(
            off.length() < 0.05 + velocity.length() / 600.0 && trial.view("rider").character.unwrap().grounded,
            "at {velocity} it landed {off} away"
        );
        Ok(())
    });
}

fn key(trial: &Trial, key: &str, pressed: bool) {
    trial.give(json!({ "cmd": "key", "key": key, "pressed": pressed }));
}

#[test]
fn a_player_crouches_through_a_duct_and_stands_up_only_beyond_it() {
    sweep(40, |dice| {
        let (height, speed) = (dice.between(1.4, 2.2), dice.between(3.0, 6.0));
        let ceiling = height * dice.between(0.65, 0.95);
        let duct = slab(dice, Vec3::new(9.0, 1.0, 2.0), Vec3::new(0.0, ceiling + 0.5, -2.0));
        let hero = json!({ "character": { "height": height }, "controller": { "speed": speed }, "interactor": { "eye": [0, height - 0.1, 0] } });
        let mut trial = Trial::new(&json!({ "objects": { "floor": floor(), "duct": duct, "hero": hero } }));
        key(&trial, "W", true);
        trial.step(30);
        require!(trial.place("hero").z > -1.0, "it walked upright into a duct of {ceiling}");
        key(&trial, "Left Ctrl", true);
        trial.step(25);
        key(&trial, "Left Ctrl", false);
        key(&trial, "Left Shift", true);
        while trial.place("hero").z > -2.9 {
            let before = trial.place("hero").z;
            trial.step(1);
            let (view, pace) = (trial.view("hero"), (before - trial.place("hero").z) * 60.0);
            require!(
                view.character.unwrap().crouching && near(pace, speed / 2.0, 0.01),
                "it goes at {pace} at {before}"
            );
            require!(
                (view.controller.unwrap().camera_position[1] - (0.6 * height - 0.1)).abs() < 0.01,
                "its eye is not lowered"
            );
        }
        trial.step(30);
        let view = trial.view("hero").character.unwrap();
        require!(!view.crouching && near(-view.velocity[2], 1.75 * speed, 0.01), "beyond it: {view:?}");
        Ok(())
    });
}

#[test]
fn a_held_body_turns_with_its_holder_and_is_thrown_as_the_interactor_says() {
    sweep(40, |dice| {
        let ((mut body, _), pixels) = (dice.any_body(0.5), dice.between(-1_700.0, 1_700.0));
        let (distance, speed, limit) = (dice.between(1.0, 2.0), dice.between(2.0, 20.0), dice.magnitude(1.0, 100.0));
        body["position"] = json!([0, 1.6, -1.5]);
        body["tags"] = json!(["#Grab"]);
        let interactor =
            json!({ "eye": [0, 1.6, 0], "grab_mass": limit, "hold_distance": distance, "throw_speed": speed });
        let hero = json!({ "character": {}, "controller": {}, "interactor": interactor });
        let mut trial = Trial::new(&json!({ "objects": { "floor": floor(), "hero": hero, "body": body } }));
        trial.step(1);
        let (is_light, start) = (body["body"]["mass"].as_f64().unwrap() <= limit.into(), trial.pose("body").rotation);
        let prompt = trial.0.engine().draw_list(0, &[]).unwrap().prompt.ok_or("there is no prompt")?;
        require!(prompt.choices[0].verb == "Grab" && prompt.choices[0].available == is_light, "{:?}", prompt.choices);
        match dice.one_in(2) {
            true => key(&trial, "E", true),
            false => trial.give(json!({ "cmd": "use", "object": "hero", "pressed": true })),
        }
        trial.step(3);
        require!(trial.events("grabbed").len() == usize::from(is_light), "{body} with a limit of {limit}");
        if is_light {
            trial.give(json!({ "cmd": "mouse_move", "delta": [pixels / 2.0, 0] }));
            trial.step(20);
            trial.give(json!({ "cmd": "mouse_move", "delta": [pixels / 2.0, 0] }));
            trial.step(50);
            let heading = turn([0.0, -pixels / 10.0, 0.0]);
            let (off, place) = (trial.pose("body").rotation.angle_between(heading * start), trial.place("body"));
            require!(
                off < 0.03 && place.distance(heading * Vec3::new(0.0, 1.6, -distance)) < 0.25,
                "{body} is off by {off} at {place}"
            );
            require!(trial.view("hero").interactor.unwrap().focus.is_none(), "what is held has the focus");
            trial.give(json!({ "cmd": "throw", "object": "hero" }));
            trial.step(1);
            require!(
                near(trial.velocity("body").with_y(0.0).length(), speed, 0.01),
                "it is thrown at {}",
                trial.velocity("body")
            );
        }
        Ok(())
    });
}

#[test]
fn a_player_pulls_a_door_or_a_drawer_open_by_hand() {
    sweep(40, |dice| {
        let (is_door, mass, friction) = (dice.one_in(2), dice.magnitude(1.0, 50.0), dice.pick(&[0.0, 5.0]));
        let constraint = match is_door {
            true => json!({ "type": "hinge", "anchor": [-0.5, 0, 0], "limits": [-100, 0], "friction": friction }),
            false => json!({ "type": "slider", "axis": [0, 0, 1], "limits": [0, 0.5], "friction": friction }),
        };
        let thing = json!({
            "position": [-dice.between(0.1, 0.4), 1.1, -1.5], "collider": { "box": [1, 2, 0.05] }, "body": { "mass": mass },
            "tags": ["#Grab"], "constraints": { "C": constraint },
        });
        let hero = json!({ "character": {}, "interactor": { "eye": [0, 1.6, 0] } });
        let mut trial = Trial::new(&json!({ "objects": { "floor": floor(), "hero": hero, "thing": thing } }));
        trial.give(json!({ "cmd": "grab", "object": "hero" }));
        trial.step(30);
        require!(super::constraints::value(&trial, "thing").abs() < 0.01, "{thing} moved as it was taken hold of");
        trial.launch("hero", Vec3::Z * 0.8);
        trial.step(60);
        let value = super::constraints::value(&trial, "thing");
        require!(if is_door { value < -35.0 } else { value > 0.49 }, "{thing} is at {value}");
        require!(
            (trial.place("thing").y - 1.1).abs() < 0.01 && trial.view("hero").interactor.unwrap().held.is_some(),
            "{thing} came off"
        );
        Ok(())
    });
}

#[test]
fn a_character_weighs_on_a_spring_and_rides_a_motor() {
    sweep(40, |dice| {
        let (mass, own, speed) = (dice.magnitude(2.0, 200.0), dice.between(30.0, 120.0), dice.magnitude(0.2, 4.0));
        let (is_sprung, stiffness) = (dice.one_in(2), (mass + own) * dice.between(30.0, 100.0));
        let mut constraints = json!({ "C": { "type": "slider" } });
        match is_sprung {
            true => {
                constraints["Coil"] = json!({ "type": "spring", "to_anchor": [0, 5, 0], "stiffness": stiffness, "damping": stiffness / 4.0 })
            }
            false => constraints["C"]["motor"] = json!({ "speed": speed }),
        }
        let deck = json!({ "position": [0, -0.1, 0], "collider": { "box": [3, 0.2, 3] }, "body": { "mass": mass }, "constraints": constraints });
        let rider = json!({ "position": [dice.between(-1.0, 1.0), 0, 0], "character": { "mass": own } });
        let mut trial = Trial::new(&json!({ "objects": { "deck": deck, "rider": rider } }));
        trial.step(180);
        let expected = if is_sprung { -(mass + own) * 9.81 / stiffness } else { 3.0 * speed };
        require!(
            near(trial.place("rider").y, expected, 0.03),
            "{rider} on {deck} is at {}, for {expected}",
            trial.place("rider")
        );
        Ok(())
    });
}

#[test]
fn a_seesaw_goes_down_on_the_side_with_the_greater_moment() {
    sweep(30, |dice| {
        let (arms, masses) = ([(); 2].map(|()| dice.between(0.5, 1.8)), [(); 2].map(|()| dice.between(30.0, 100.0)));
        let hinge = json!({ "type": "hinge", "axis": [0, 0, 1], "limits": [-10, 10] });
        let objects = json!({
            "plank": { "position": [0, -0.05, 0], "collider": { "box": [4, 0.1, 1] }, "body": { "mass": 20 }, "constraints": { "C": hinge } },
            "left": { "position": [-arms[0], 0, 0], "character": { "mass": masses[0] } },
            "right": { "position": [arms[1], 0, 0], "character": { "mass": masses[1] } },
        });
        let (mut trial, moment) =
            (Trial::new(&json!({ "objects": objects })), arms[0] * masses[0] - arms[1] * masses[1]);
        trial.step(120);
        let angle = super::constraints::value(&trial, "plank");
        require!(
            moment.abs() < 10.0 || (angle - 10f32.copysign(moment)).abs() < 1.0,
            "it is at {angle} for {moment} kg m"
        );
        Ok(())
    });
}

#[test]
fn a_heavy_body_knocks_a_character_along_but_not_through_a_wall() {
    sweep(40, |dice| {
        let (mass, speed) = (dice.magnitude(100.0, 3_000.0), dice.magnitude(2.0, 25.0));
        let rail = json!({ "C": { "type": "slider", "axis": [1, 0, 0] } });
        let ram = json!({ "position": [-2, 1, 0], "collider": { "box": [1, 1.5, 2] }, "body": { "mass": mass }, "constraints": rail });
        let wall = json!({ "position": [9, 0, 0], "collider": { "box": [0.1, 9, 9] } });
        let mut trial = Trial::new(
            &json!({ "objects": { "floor": floor(), "ram": ram, "wall": wall, "hero": { "character": {} } } }),
        );
        trial.launch("ram", Vec3::X * speed);
        while trial.place("hero").x < 0.01 && trial.0.tick() < 60 {
            trial.step(1);
        }
        let shared = speed * mass / (mass + 70.0);
        require!(
            (trial.velocity("ram").x - shared).abs() < 0.03 * shared + 0.1,
            "{ram} at {speed} goes on at {}",
            trial.velocity("ram")
        );
        trial.step(120);
        let [hero, ram] = ["hero", "ram"].map(|object| trial.place(object).x);
        require!(
            hero > 0.1 && hero < 8.7 && ram < hero - 0.7,
            "the hero is at {hero}, and {mass} kg at {ram}, from {speed}"
        );
        Ok(())
    });
}

#[test]
fn a_character_goes_no_faster_for_walking_over_something_light() {
    for (length, thickness, mass, speed) in
        [(0.62, 0.04, 0.5, 3.4), (1.5, 0.02, 2.0, 2.0), (0.3, 0.08, 0.2, 5.0), (2.0, 0.05, 8.0, 4.0)]
    {
        let mut world = crate::support::simulation(&format!(
            "objects.floor = {{ position = [0, -0.5, 0], collider.box = [40, 1, 40] }}
             objects.walker.character = {{}}
             objects.plank = {{ position = [0, {}, -2], shape.box = [0.2, {thickness}, {length}], body.mass = {mass} }}",
            thickness / 2.0
        ));
        world.submit(cuework::command::SetVelocity::new("walker", [0.0, 0.0, -speed]));
        crate::support::run(&mut world, 120);
        let walked = -crate::support::query(&world, "walker")["nodes"]["Root"]["position"][2].as_f64().unwrap();
        assert!((walked - 2.0 * f64::from(speed)).abs() < 0.3, "{walked} m over {length} by {thickness} at {speed}");
    }
}
