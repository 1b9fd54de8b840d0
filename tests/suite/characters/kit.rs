//! A stock rigged character with clips in a file of their own, from the folder that `CUEWORK_DATA` names.

use super::*;

#[test]
#[ignore = "needs KayKit's knight and its animations"]
fn a_knight_walks_attacks_and_carries_a_torch_in_public_data() {
    let kit = std::path::absolute(std::env::var_os("CUEWORK_DATA").expect("CUEWORK_DATA is set")).unwrap().join("kit");
    let files = ["Knight.glb", "Med_MovementBasic.glb", "torch_mounted.glb"]
        .map(|name| (name, std::fs::read(kit.join(name)).unwrap()));
    let states = json!({ "walk": { "clip": "Rig_Medium|Walking_A" }, "chop": { "clip": "1H_Melee_Attack_Chop", "looping": false } });
    let transitions = json!([{ "from": "walk", "to": "chop", "trigger": "attack", "fade": 0.1 }, { "from": "chop", "to": "walk", "at_end": true, "fade": 0.2 }]);
    let objects = json!({
        "knight": {
            "mesh": "Knight.glb", "hidden_parts": ["*_Shield", "2H_Sword", "1H_Sword_Offhand"],
            "animator": { "clips": ["Med_MovementBasic.glb"], "machine": "m" }, "spring_bones": { "cape": { "root": "Knight_Cape" } },
        },
        "torch": { "parent": "knight", "parent_joint": "handslot.l", "mesh": "torch_mounted.glb" },
        // The file of clips has a figure of the knight's proportions, which makes it the oracle.
        "twin": { "mesh": "Med_MovementBasic.glb", "animator": { "clip": "Rig_Medium|Walking_A" } },
    });
    let mut trial = start(
        &json!({ "state_machines": { "m": { "states": states, "transitions": transitions } }, "objects": objects }),
        &files,
    );
    let joint = |trial: &Trial, object: &str, name: &str| {
        Vec3::from(trial.view(object).joints[&cuework::Name::from(name)].world_position)
    };
    for tick in 0..240 {
        if tick == 60 {
            trial.give(json!({ "cmd": "trigger", "object": "knight", "name": "attack" }));
        }
        for name in ["head", "hand.l", "hand.r", "foot.l", "toes.r"].into_iter().filter(|_| tick < 60) {
            let [own, twin] = ["knight", "twin"].map(|object| joint(&trial, object, name));
            assert!(own.distance(twin) < 1e-3, "at tick {tick} {name} is at {own}, and not at {twin}");
        }
        assert!(trial.place("torch").distance(joint(&trial, "knight", "handslot.l")) < 1e-5);
        trial.step(1);
    }
    assert_eq!(
        Vec::from_iter(trial.events("animator_state_changed").iter().map(|event| &event["to"])),
        ["chop", "walk"]
    );
    assert_eq!(trial.view("knight").joints.values().filter(|joint| !joint.visible).count(), 6);
}
