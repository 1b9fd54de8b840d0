//! The navmesh follows the level within a quarter of a second.

use cuework::command::FindPath;

use super::*;

fn length(trial: &Trial, [from, to]: [Vec3; 2]) -> Option<f32> {
    let cuework::Reply::Path(path) = trial.0.read(FindPath::new(from, to)).unwrap() else { return None };
    Some(path.length)
}

#[test]
fn a_wall_and_a_bridge_count_just_while_they_are_there() {
    sweep(24, |dice| {
        let (site, rate, is_bridge) = (Site::new(dice), dice.pick(&[10, 30, 60, 144]), dice.one_in(2));
        let (size, place) =
            if is_bridge { ([3.0, 0.2, 4.0], Vec3::NEG_Y * 0.1) } else { ([6.0, 3.0, 0.3], Vec3::Y * 1.5) };
        let mut site = site;
        for (name, side) in [("near", 1.0), ("far", -1.0)] {
            site.put(name, block([0.0, -0.5, side * if is_bridge { 6.0 } else { 4.0 }], [4.0, 1.0, 8.0]));
        }
        let group = |state: &str, time: f32| json!({ "actions": { "Do": { "keyframes": [{ "time": time, "state": state }] } } });
        let thing = json!({
            "collider": { "box": size }, "body": dice.one_in(2).then(|| json!({ "type": "kinematic" })),
            "states": { "Off": { "visuals": { "enabled": false } }, "On": { "visuals": { "enabled": true } }, "Away": { "position": [0, 30, 0] } },
            "groups": { "Off": group("Off", 0.0), "On": group("On", 0.0), "Leave": group("Away", 0.3), "Come": group("@Zero", 0.3) },
        });
        let mut trial = Trial::new(
            &json!({ "tick_rate": rate, "navmesh": {}, "prefabs": { "thing": thing }, "objects": site.objects }),
        );
        let (here, away, ends) =
            (site.at(place), site.at(place + Vec3::X * 30.0), [6.0, -6.0].map(|z| site.at(Vec3::Z * z)));
        let spawn = json!({ "cmd": "spawn", "object": "it", "prefab": "thing", "position": here, "rotation": [0, site.yaw, 0] });
        let (teleport, execute) = (
            |position| json!({ "cmd": "teleport", "object": "it", "position": position }),
            |action| json!({ "cmd": "execute", "object": "it", "action": action }),
        );
        let mut changes = vec![(spawn.clone(), true)];
        for _ in 0..4 {
            let [off, on] = match dice.below(4) {
                0 => [json!({ "cmd": "despawn", "object": "it" }), spawn.clone()],
                1 => [teleport(away), teleport(here)],
                2 => [execute("Off"), execute("On")],
                _ => [execute("Leave"), execute("Come")],
            };
            changes.extend([(off, false), (on, true)]);
        }
        for (command, is_there) in changes {
            let seconds = if ["Leave", "Come"].iter().any(|&verb| command["action"] == verb) { 0.55 } else { 0.25 };
            trial.give(command.clone());
            trial.step((seconds * rate as f32) as u32);
            let found = length(&trial, ends);
            require!(
                found.is_some_and(|found| found < 12.1) == (is_there == is_bridge),
                "at {rate} Hz, after {command}: {found:?}"
            );
        }
        Ok(())
    });
}

#[test]
fn an_agent_on_its_way_goes_round_a_new_wall_and_through_a_new_gap() {
    sweep(10, |dice| {
        let (mut site, is_removed) = (Site::new(dice), dice.one_in(2));
        site.put("floor", block([0.0, -0.5, 0.0], [30.0, 1.0, 30.0]));
        let wall = json!({ "prefab": "wall", "position": [0, 1.5, 0] });
        site.put(if is_removed { "wall" } else { "spare" }, if is_removed { wall } else { json!({}) });
        site.send(walker(Vec3::Z * 10.0, dice.one_in(2), 4.0), Vec3::NEG_Z * 6.0);
        let mut trial = Trial::new(
            &json!({ "prefabs": { "wall": { "collider": { "box": [24, 3, 0.3] } } }, "objects": site.objects }),
        );
        trial.step(10 + dice.below(20) as u32);
        trial.give(match is_removed {
            true => json!({ "cmd": "despawn", "object": "wall" }),
            false => json!({ "cmd": "spawn", "object": "wall", "prefab": "wall", "position": site.at(Vec3::Y * 1.5), "rotation": [0, site.yaw, 0] }),
        });
        site.finish(&mut trial, if is_removed { 4.6 } else { 9.0 }, |trial| {
            let place = site.local(trial.place("a0"));
            require!(is_removed || place.z.abs() > 0.4 || place.x.abs() > 12.0, "it is in the wall at {place}");
            Ok(())
        })
        .map(drop)
    });
}

#[test]
fn each_size_of_agent_fits_just_the_holes_that_it_should() {
    sweep(20, |dice| {
        let (mut site, width, height) = (Site::new(dice), dice.between(0.4, 2.0), dice.between(0.4, 2.6));
        site.put("floor", block([0.0, -0.5, 0.0], [8.0, 1.0, 10.0]));
        site.wall(width, 0.3);
        site.put("lintel", block([0.0, height + 1.5, 0.0], [width, 3.0, 0.3]));
        let sizes = [(); 4].map(|()| [dice.between(0.1, 0.9), dice.between(0.25, 2.5)]);
        for (index, [radius, tall]) in sizes.iter().enumerate() {
            site.put(index, json!({ "agent": { "radius": radius, "height": tall } }));
        }
        let trial = site.start();
        for (index, [radius, tall]) in sizes.into_iter().enumerate() {
            let ask =
                FindPath::new(site.at(Vec3::Z * 3.0), site.at(Vec3::NEG_Z * 3.0)).agent(index.to_string().as_str());
            let (has_way, spare) = (matches!(trial.0.read(ask), Ok(cuework::Reply::Path(_))), width - 2.0 * radius);
            let is_doubtful = (-0.04..0.17).contains(&spare) || (height - tall).abs() < 0.01;
            require!(
                is_doubtful || has_way == (spare > 0.0 && tall < height),
                "{radius} by {tall} in {width} by {height}: {has_way}"
            );
        }
        Ok(())
    });
}
