//! Shape casts, overlaps and zones, against the distance of a point from a box.

use super::*;

struct Block {
    size: Vec3,
    position: Vec3,
    attitude: [f32; 3],
}

impl Block {
    fn any(dice: &mut Dice) -> Self {
        Self {
            size: Vec3::from([(); 3].map(|()| dice.magnitude(0.1, 4.0))),
            position: dice.direction() * dice.between(0.0, 5.0),
            attitude: dice.attitude(),
        }
    }

    fn distance(&self, point: Vec3) -> f32 {
        ((turn(self.attitude).conjugate() * (point - self.position)).abs() - self.size / 2.0).max(Vec3::ZERO).length()
    }
}

fn yard(dice: &mut Dice) -> (Vec<Block>, Trial) {
    let blocks: Vec<_> = (0..8).map(|_| Block::any(dice)).collect();
    let object = |(index, block): (usize, &Block)| {
        (
            format!("b{index}"),
            json!({ "collider": { "box": block.size }, "position": block.position, "rotation": block.attitude }),
        )
    };
    let trial =
        Trial::new(&json!({ "objects": blocks.iter().enumerate().map(object).collect::<serde_json::Map<_, _>>() }));
    (blocks, trial)
}

/// A sphere or a capsule for a read, its radius, and points along its axis.
fn probe(dice: &mut Dice, mut read: Value) -> (Value, f32, Vec<Vec3>) {
    let (radius, half, attitude) = (dice.magnitude(0.05, 1.0), dice.pick(&[0.0, 0.4]), dice.attitude());
    read[if half == 0.0 { "sphere" } else { "capsule" }] =
        if half == 0.0 { json!(radius) } else { json!([radius, 2.0 * (radius + half)]) };
    read["rotation"] = json!(attitude);
    (read, radius, (-40..=40i8).map(|step| turn(attitude) * Vec3::Y * half * f32::from(step) / 40.0).collect())
}

fn answer(trial: &Trial, read: &Value) -> Reply {
    trial.0.read(read.to_string().parse::<cuework::Command>().unwrap()).unwrap()
}

#[test]
fn an_overlap_lists_just_what_is_within_its_radius() {
    sweep(300, |dice| {
        let ((blocks, trial), place) = (yard(dice), dice.direction() * dice.between(0.0, 4.0));
        let (read, radius, axis) = probe(dice, json!({ "cmd": "overlap", "position": place }));
        let Reply::Overlap(found) = answer(&trial, &read) else { return Err("no overlap".to_owned()) };
        for (index, block) in blocks.iter().enumerate() {
            let gap = axis.iter().map(|&point| block.distance(place + point)).fold(f32::MAX, f32::min) - radius;
            let is_listed = found.colliders.iter().any(|collider| collider.object == format!("b{index}").as_str());
            require!(gap.abs() < 2e-3 || is_listed == (gap < 0.0), "b{index} is {gap} from {read}");
        }
        Ok(())
    });
}

#[test]
fn a_shape_cast_stops_where_stepping_along_first_touches() {
    sweep(200, |dice| {
        let ((blocks, trial), origin) = (yard(dice), dice.direction() * dice.between(3.0, 30.0));
        let direction = (dice.direction() * 2.0 - origin).normalize();
        let (read, radius, axis) =
            probe(dice, json!({ "cmd": "shape_cast", "origin": origin, "direction": direction * 3.0 }));
        let gap = |travel: f32| {
            let gaps = blocks
                .iter()
                .flat_map(|block| axis.iter().map(move |&point| block.distance(origin + direction * travel + point)));
            gaps.fold(f32::MAX, f32::min) - radius
        };
        let found = if let Reply::Ray(found) = answer(&trial, &read) { Some(found) } else { None };
        let (mut travel, end) = (0.0, found.as_ref().map_or(45.0, |found| found.distance));
        while travel < end {
            require!(gap(travel) > -2e-3, "{read} is inside at {travel}, and gave {found:?}");
            travel += gap(travel).max(0.02);
        }
        if let Some(found) = found.filter(|found| found.distance > 0.0) {
            let on_surface = blocks.iter().any(|block| block.distance(found.point.into()) < 1e-3);
            let outside = blocks.iter().any(|block| {
                near(block.distance(Vec3::from(found.point) + Vec3::from(found.normal) * 0.04), 0.04, 0.02)
            });
            require!(gap(end).abs() < 2e-3 && on_surface && outside, "{read} gave {found:?}");
        }
        Ok(())
    });
}

#[test]
fn a_zone_that_tests_overlaps_tells_of_each_ball_as_it_comes_and_goes() {
    sweep(40, |dice| {
        let (zone, count) = (Block { position: Vec3::ZERO, ..Block::any(dice) }, 1 + dice.below(4));
        let proximity = json!({ "shape": "box", "extent": zone.size / 2.0, "rotation": zone.attitude, "detect": ["body"], "overlap": true });
        let mut objects = json!({ "zone": { "proximity": proximity } });
        let balls: Vec<_> =
            (0..count).map(|index| (format!("b{index}"), dice.magnitude(0.1, 1.0), dice.direction() * 5.0)).collect();
        for (name, radius, place) in &balls {
            objects[name] =
                json!({ "position": place, "collider": { "sphere": radius }, "body": {}, "collides_with": [] });
        }
        let mut trial = Trial::new(&json!({ "physics": { "gravity": [0, 0, 0] }, "objects": objects }));
        balls
            .iter()
            .for_each(|(name, _, place)| trial.launch(name, (dice.direction() - *place) * dice.between(1.0, 2.0)));
        let mut inside = std::collections::BTreeSet::new();
        for tick in 0..100 {
            trial.step(1);
            for event in trial.0.events() {
                match event.kind {
                    cuework::EventKind::ZoneEntered { other, .. } => {
                        require!(inside.insert(other.to_string()), "one came twice")
                    }
                    cuework::EventKind::ZoneLeft { other, .. } => {
                        require!(inside.remove(other.as_str()), "one left that had not come")
                    }
                    _ => {}
                }
            }
            for (name, radius, _) in &balls {
                let gap = zone.distance(trial.place(name)) - radius;
                require!(
                    gap.abs() < 1e-3 || inside.contains(name) == (gap < 0.0),
                    "{name} is {gap} away at tick {tick}"
                );
            }
        }
        Ok(())
    });
}
