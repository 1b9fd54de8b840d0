//! Sight and hearing, against angles and distances.

use super::*;

#[test]
fn a_watcher_sees_just_what_is_in_its_cone_and_not_behind_the_wall() {
    sweep(20, |dice| {
        let (mut site, range, angle, rate) =
            (Site::new(dice), dice.between(3.0, 30.0), dice.between(20.0, 360.0), dice.pick(&[7, 30, 60, 144]));
        site.put("guard", json!({ "sight": { "range": range, "angle": angle, "detect": ["=Thief"] } }));
        site.put("wall", block([2.0, 0.0, -2.0], [2.0, 9.0, 0.01]));
        site.put("thief", json!({ "position": [99, 0, 0], "tags": ["=Thief"] }));
        site.put("cat", json!({ "position": [0, 0, -1], "interactor": {} }));
        let (mut trial, mut was_seen) = (Trial::new(&json!({ "tick_rate": rate, "objects": site.objects })), false);
        for _ in 0..40 {
            let (bearing, distance) = (dice.between(-180.0, 180.0), dice.between(0.2, 1.3 * range));
            let place = Quat::from_rotation_y(bearing.to_radians()) * Vec3::NEG_Z * distance;
            let is_hidden = place.z < -2.0 && (1.0..3.0).contains(&(place.x * -2.0 / place.z));
            let grazes = |x: f32| (x - 1.0).abs().min((x - 3.0).abs()) < 0.03;
            if place.z < -1.97 && (place.z > -2.03 || grazes(place.x * -2.0 / place.z)) {
                continue;
            }
            let is_seen = distance <= range && bearing.abs() <= angle / 2.0 && !is_hidden;
            trial.give(json!({ "cmd": "teleport", "object": "thief", "position": site.at(place) }));
            let events = crate::support::run(&mut trial.0, (rate / 10).max(1));
            let expected = [is_seen && !was_seen, was_seen && !is_seen].map(usize::from);
            require!(
                [count(&events, "seen"), count(&events, "lost_sight")] == expected,
                "{range} m, {angle}°, at {place}: {events:?}"
            );
            was_seen = is_seen;
        }
        Ok(())
    });
}

#[test]
fn a_noise_is_heard_just_within_the_range_times_its_loudness() {
    sweep(10, |dice| {
        let listeners = [(); 20].map(|()| (dice.direction() * dice.between(0.0, 20.0), dice.between(1.0, 15.0)));
        let objects: serde_json::Map<_, _> = (0..)
            .zip(listeners)
            .map(|(index, (position, range))| (format!("{index}"), json!({ "position": position, "hearing": range })))
            .collect();
        let (mut trial, position, loudness) =
            (Trial::new(&json!({ "objects": objects })), dice.direction() * 3.0, dice.between(0.2, 2.0));
        trial.give(json!({ "cmd": "noise", "position": position, "loudness": loudness }));
        trial.step(1);
        let heard: Vec<usize> =
            trial.events("heard").iter().map(|event| event["object"].as_str().unwrap().parse().unwrap()).collect();
        let near: Vec<_> =
            (0..20).filter(|&index| listeners[index].0.distance(position) <= listeners[index].1 * loudness).collect();
        require!(heard == near, "{heard:?}, not {near:?}");
        Ok(())
    });
}
