//! Characters with all that animation has, bit for bit. `.ci/architectures` runs it on each processor.

use super::attachments::{waver, waving};
use super::*;

#[test]
fn hung_and_sprung_characters_keep_their_hashes_on_any_thread_count_and_across_rollbacks_and_saves() {
    let dice = &mut Dice(3);
    let file = waving(dice, 1.0);
    let spin = |time: f32| {
        (0..5).map(|joint| at(Vec3::Y * 0.2 * joint.min(1) as f32, Quat::from_rotation_x(6.0 * time))).collect()
    };
    let more = rig(&chain(5, Vec3::Y * 0.2), &[("Spin", 1.0, 8, &spin)]);
    let mut scene =
        json!({ "clip_events": { "Spin": [{ "time": 0.1, "name": "whoosh" }] }, "objects": { "floor": floor() } });
    scene["montages"] = json!({ "spin": { "clip": "Spin", "blend_in": 0.9, "blend_out": 0.4 } });
    for index in 0..6 {
        let mut object = keyframed(waver(dice), json!({ "rotation": [50, 0, 0] }), 0.2);
        object["groups"]["Go"]["actions"]["Move"]["target"] = "@Root/J1".into();
        (object["position"], object["animator"]["clips"]) = (json!([index, 2, 0]), json!(["more.glb"]));
        (object["body"], object["collider"]) = (json!({}), json!({ "sphere": 0.3 }));
        object["nodes"] = json!({ "Fist": { "parent_joint": "J4", "collider": { "sphere": 0.2 } } });
        scene["objects"][format!("w{index}")] = object;
    }
    let scene = compile(&scene, &[("m.glb", file), ("more.glb", more)]).unwrap();
    let outcome = |(threads, is_rewound, is_saved)| {
        let (dice, mut trial, mut seen) = (&mut Dice(4), Trial(Simulation::spread_thin(&scene, threads)), Vec::new());
        trial.0.set_sync_test(is_rewound);
        crate::support::record_pinned(&mut trial.0, "characters", (threads, is_saved) == (1, false));
        for _ in 0..60 {
            let [object, parent] = [(); 2].map(|()| format!("w{}", dice.below(6)));
            trial.give(match dice.below(6) {
                0 | 1 => json!({ "cmd": "attach", "object": object, "parent": parent, "joint": "J3", "keep_pose": dice.one_in(2) }),
                2 => json!({ "cmd": "detach", "object": object }),
                3 => json!({ "cmd": "execute", "object": object, "action": "Go" }),
                _ => json!({ "cmd": "play_montage", "object": object, "montage": "spin" }),
            });
            seen.extend(crate::support::run(&mut trial.0, 4));
            if is_saved {
                let save = trial.0.save_bytes().unwrap();
                trial = Trial(Simulation::spread_thin(&scene, threads));
                trial.0.load_bytes(&save).unwrap();
                trial.0.events().for_each(drop);
            }
            seen.push(json!(trial.view(&object)));
        }
        for kind in ["attached", "detached", "clip_event", "collision_enter"] {
            assert!(seen.iter().any(|event| event["event"] == kind), "no {kind}");
        }
        format!("{:016x} {:016x}", trial.0.hash(), xxhash_rust::xxh3::xxh3_64(json!(seen).to_string().as_bytes()))
    };
    let outcomes = [(1, false, false), (4, false, false), (2, true, false), (1, false, true)].map(outcome);
    assert!(outcomes.iter().all(|outcome| *outcome == outcomes[0]), "{outcomes:?}");
    assert_eq!([&outcomes[0]], ["8cde28da2696db4c f8683e8110df587a"]);
}
