//! A yard with all that navigation has, bit for bit. `.ci/architectures` runs it on each processor.

use cuework::{Scene, Simulation};

use super::*;

fn yard() -> (Site, Value) {
    let (dice, mut site, mut taken) = (&mut Dice(5), Site::new(&mut Dice(2)), Vec::new());
    site.put("floor", block([0.0, -0.5, 0.0], [14.0, 1.0, 14.0]));
    site.wall(1.2, 0.3);
    site.put("roof", block([0.0, 2.9, 12.0], [8.0, 0.2, 6.0]));
    site.put("ramp", json!({ "nodes": { "Slope": { "position": [4, 0, -4], "rotation": [20, 30, 0], "collider": { "box": [2, 0.4, 4] } } } }));
    site.put("ladder", json!({ "links": { "Up": { "from": [-3, 0, 6], "to": [-3, 3, 9.5] } } }));
    let mut lift =
        super::ways::carrier(dice, 2.0, &[(Vec3::ZERO, Vec3::NEG_Z * 1.6), (Vec3::Y * 3.0, Vec3::new(0.0, 3.0, 1.6))]);
    lift["position"] = json!([2, 0, 8]);
    site.put("lift", lift);
    for index in 0..8 {
        let from = free_place(
            dice,
            &mut taken,
            if index < 3 { [[-3.0, 0.0, -3.0], [2.0, 0.0, -1.0]] } else { [[-4.0, 0.0, 2.0], [4.0, 0.0, 5.0]] },
        );
        let mut agent = walker(from, index % 2 == 0, 6.0);
        agent["sight"] = json!({ "detect": ["character"] });
        agent["agent"]["radius"] = json!((index == 1).then_some(0.15));
        site.send(
            agent,
            if index % 4 == 3 {
                Vec3::new(-4.0, 0.0, index as f32 * 0.3 - 4.0)
            } else {
                Vec3::new(from.x.signum() * 3.0, 3.0, 11.0 + index as f32 * 0.4)
            },
        );
    }
    let gate = json!({ "vars": { "open": true }, "passage": { "open_when": "{open==true}" } });
    let scene =
        json!({ "prefabs": { "rock": { "collider": { "sphere": 0.7 } }, "gate": gate }, "objects": site.objects });
    (site, scene)
}

fn disturb(trial: &Trial, site: &Site, round: u8) {
    let position = site.at(Vec3::new(f32::from(round) - 5.0, 0.2, -5.5));
    trial.give(json!({ "cmd": "spawn", "object": format!("rock{round}"), "prefab": if round == 1 { "gate" } else { "rock" }, "position": position }));
    if round >= 2 {
        trial.give(json!({ "cmd": if round.is_multiple_of(2) { "despawn" } else { "teleport" }, "object": format!("rock{}", round - 2) }));
    }
}

#[test]
fn rebuilt_meshes_keep_their_hashes_on_any_thread_count_and_across_rollbacks_and_saves() {
    let (site, scene) = yard();
    let scene: Scene = scene_with(&scene, String::new());
    let outcome = |(threads, is_rewound, is_saved)| {
        let (mut trial, mut events) = (Trial(Simulation::spread_thin(&scene, threads)), Vec::new());
        let mut spare = Trial(Simulation::spread_thin(&scene, threads));
        trial.0.set_sync_test(is_rewound);
        crate::support::record_pinned(&mut trial.0, "navigation", (threads, is_saved) == (1, false));
        for round in 0..10 {
            disturb(&trial, &site, round);
            events.extend(crate::support::run(&mut trial.0, 30));
            if is_saved {
                let save = trial.0.save_bytes().unwrap();
                // A load starts from the map that is there: the scene's own, or one that has changed in other ways.
                if round % 3 == 0 {
                    spare = Trial(Simulation::spread_thin(&scene, threads));
                } else {
                    disturb(&spare, &site, round + 3);
                    spare.step(45);
                }
                std::mem::swap(&mut trial, &mut spare);
                trial.0.load_bytes(&save).unwrap();
                trial.0.events().for_each(drop);
            }
            let ask = cuework::command::FindPath::new(
                site.at(Vec3::new(-6.0, 0.0, -5.5)),
                site.at(Vec3::new(6.0, 0.0, -5.5)),
            );
            events.push(json!(trial.0.read(ask).unwrap()));
        }
        for kind in ["link_ended", "action_completed", "lost_sight", "arrived"] {
            assert!(count(&events, kind) > 0, "no {kind}");
        }
        format!("{:016x} {:016x}", trial.0.hash(), xxhash_rust::xxh3::xxh3_64(json!(events).to_string().as_bytes()))
    };
    let outcomes = [(1, false, false), (4, false, false), (2, true, false), (1, false, true)].map(outcome);
    assert!(outcomes.iter().all(|outcome| *outcome == outcomes[0]), "{outcomes:?}");
    assert_eq!([&outcomes[0]], ["d4485b0db2f04369 eba91a5b66ae4786"]);
}

#[test]
fn all_arrive_though_the_scene_is_edited_at_any_moment() {
    let (site, scene) = yard();
    let scenes = [0, 1].map(|seed| {
        scene_with(
            &json!({ "seed": seed, "name": "yard", "prefabs": scene["prefabs"], "objects": scene["objects"] }),
            String::new(),
        )
    });
    sweep(6, |dice| {
        let mut trial = Trial(Simulation::new(&scenes[0], 1));
        trial.step(20 + dice.below(200) as u32);
        let mut edited = Trial(Simulation::new(&scenes[1], 1));
        edited.0.load_bytes(&trial.0.save_bytes().unwrap()).unwrap();
        let goals = site.goals.iter().filter(|(name, _)| trial.view(name).agent.unwrap().moving).cloned().collect();
        Site { goals, objects: Value::Null, ..site }.finish(&mut edited, 40.0, |_| Ok(())).map(drop)
    });
}
