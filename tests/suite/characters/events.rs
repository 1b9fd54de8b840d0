//! `clip_event`s, counted.

use super::*;

fn still(name: &str, length: f32) -> (String, f32) {
    (name.to_owned(), length)
}

fn clips(lengths: &[(String, f32)]) -> Vec<u8> {
    let pose = |_| vec![Transform::IDENTITY];
    rig(
        &chain(1, Vec3::ZERO),
        &Vec::from_iter(lengths.iter().map(|(name, length)| (name.as_str(), *length, 1, &pose as _))),
    )
}

fn names(trial: &mut Trial) -> Vec<String> {
    trial.events("clip_event").iter().map(|event| event["name"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn an_event_comes_once_for_each_pass_at_any_speed_in_either_direction() {
    sweep(200, |dice| {
        // In whole numbers: times in 240ths of a second, and speeds in quarters, so a step plays `speed` of those.
        let (length, speed) =
            (15 * (1 + dice.below(32) as i64), dice.pick(&[1_i64, 2, 4, 4, 7, 50, 999]) * dice.pick(&[1, -1]));
        let (is_looping, way) = (!dice.one_in(4), dice.pick(&["clip", "layer", "machine"]));
        let times = [0, 1 + dice.below(length as usize - 1) as i64, length];
        let events: Vec<_> =
            times.iter().map(|time| json!({ "time": *time as f64 / 240.0, "name": time.to_string() })).collect();
        let playing = json!({ "clip": "C", "speed": speed as f64 / 4.0, "looping": is_looping });
        let object = match way {
            "clip" => json!({ "mesh": "m.glb", "animator": playing }),
            "layer" => json!({ "mesh": "m.glb", "layers": [playing] }),
            _ => json!({ "mesh": "m.glb", "animator": { "machine": "m" } }),
        };
        let machines = json!({ "m": { "states": { "s": playing } } });
        let scene = json!({ "clip_events": { "C": events }, "state_machines": machines, "objects": { "o": object } });
        let mut trial = start(&scene, &[("m.glb", clips(&[still("C", length as f32 / 240.0)]))]);
        for tick in 0..150 {
            trial.step(1);
            // In halves, so that an event at the start of a lap lies just after it.
            let passes = |time: i64| {
                let ahead = (2 * if speed > 0 { time } else { length - time }).max(1);
                let laps = (tick * speed.abs() / length - 1).max(0)..=if is_looping {
                    (tick + 1) * speed.abs() / length
                } else {
                    0
                };
                let places = laps.map(move |lap| 2 * lap * length + ahead);
                places
                    .filter(|place| (2 * tick * speed.abs() + 1..=2 * (tick + 1) * speed.abs()).contains(place))
                    .map(move |place| (place, time))
            };
            let mut expected: Vec<_> = times.into_iter().flat_map(passes).collect();
            expected.sort_unstable();
            let (expected, found) =
                (Vec::from_iter(expected.iter().map(|(_, time)| time.to_string())), names(&mut trial));
            require!(found == expected, "{length} at {speed} as a {way}: step {tick} gave {found:?}, not {expected:?}");
        }
        Ok(())
    });
}

#[test]
fn a_blend_whose_weights_swing_gives_each_footstep_once() {
    sweep(60, |dice| {
        let lengths = [still("Walk", dice.between(0.8, 1.4)), still("Run", dice.between(0.4, 0.8))];
        let mut steps = |length: f32| {
            json!(
                [("left", 0.05), ("right", 0.55)]
                    .map(|(name, phase)| json!({ "name": name, "time": length * (phase + dice.between(0.0, 0.3)) }))
            )
        };
        let scene = json!({
            "clip_events": { "Walk": steps(lengths[0].1), "Run": steps(lengths[1].1) },
            "blend_spaces": { "gait": { "params": ["pace"], "samples": [{ "clip": "Walk", "at": [0] }, { "clip": "Run", "at": [1] }] } },
            "objects": { "o": { "mesh": "m.glb", "animator": { "blend_space": "gait" } } },
        });
        let (mut trial, mut laps, mut phase) = (start(&scene, &[("m.glb", clips(&lengths))]), 0, 0.0);
        while laps < 8 {
            if dice.one_in(3) {
                trial.give(
                    json!({ "cmd": "set_param", "object": "o", "name": "pace", "value": dice.between(-0.2, 1.2) }),
                );
            }
            trial.step(1);
            let now = trial.view("o").animator.unwrap().phase;
            laps += usize::from(now < std::mem::replace(&mut phase, now));
        }
        let found = names(&mut trial);
        require!(found == ["left", "right"].repeat(8), "{found:?}");
        Ok(())
    });
}

#[test]
fn a_montage_gives_the_events_of_the_sections_that_it_plays_and_silences_what_it_covers() {
    sweep(40, |dice| {
        let (length, laps) = (dice.between(0.3, 2.0), 1 + dice.below(4));
        let event = |name: &str, share: f32| json!({ "name": name, "time": length * share });
        let sections = json!([
            { "name": "in", "next": "loop" }, { "name": "loop", "time": length * 0.25, "next": "loop" }, { "name": "out", "time": length * 0.75 },
        ]);
        let scene = json!({
            "clip_events": {
                "M": [event("first", 0.0), event("edge", 0.25), event("middle", 0.5), event("out", 0.75), event("last", 1.0)],
                "Walk": [{ "name": "step", "time": 0.05 }],
            },
            "montages": { "m": { "clip": "M", "sections": sections } },
            "objects": { "o": { "mesh": "m.glb", "animator": { "clip": "Walk" } } },
        });
        let mut trial = start(&scene, &[("m.glb", clips(&[still("M", length), still("Walk", 0.1)]))]);
        trial.give(json!({ "cmd": "play_montage", "object": "o", "montage": "m" }));
        trial.step((60.0 * length * (0.125 + 0.5 * laps as f32)).round() as u32);
        trial.give(json!({ "cmd": "play_montage", "object": "o", "montage": "m", "section": "out" }));
        trial.step((60.0 * length * 0.25) as u32 + 8);
        let found = names(&mut trial);
        let expected = [&["first"][..], &["edge", "middle"].repeat(laps), &["out", "last", "step"]].concat();
        require!(found.len() >= expected.len() && found[..expected.len()] == expected, "{laps} laps: {found:?}");
        Ok(())
    });
}
