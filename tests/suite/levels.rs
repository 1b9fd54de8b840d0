//! Levels as a modelling tool exports them: the prefabs that they place, and `solid`.

use cuework::Simulation;
use glam::{Mat4, Quat, Vec3};
use serde_json::{Value, json};

use crate::gltf::Gltf;
use crate::random::Dice;
use crate::support::{Shell, compile, open, query, read, run, submit};
use crate::trials::{require, sweep, turn};

/// A file of these nodes, whose mesh 0 is a square of 1 m that faces up.
fn level(nodes: Value) -> Vec<u8> {
    let mut file = Gltf::default();
    let positions = file.accessor("VEC3", [-0.5, 0.0, -0.5, -0.5, 0.0, 0.5, 0.5, 0.0, -0.5, 0.5, 0.0, 0.5]);
    let meshes = json!([{ "primitives": [{ "attributes": { "POSITION": positions }, "mode": 5 }] }]);
    file.glb(json!({ "nodes": nodes, "meshes": meshes }))
}

fn placing(prefab: &str) -> Value {
    json!({ "cuework": { "prefab": prefab } })
}

fn pose(dice: &mut Dice) -> (Vec3, Quat, Vec3) {
    (Vec3::splat(dice.magnitude(0.5, 2.0)), turn(dice.attitude()), dice.direction() * dice.between(0.0, 10.0))
}

/// The object and node that a ray down onto a point of the ground meets.
fn under(simulation: &Simulation, x: f32) -> Option<String> {
    let hit = read(simulation, json!({ "cmd": "raycast", "origin": [x, 5, 0.1], "direction": [0, -1, 0] }));
    Some(format!("{}/{}", hit["object"].as_str()?, hit["node"].as_str()?))
}

#[test]
fn every_node_is_where_its_file_has_it_and_belongs_to_the_nearest_placed_one() {
    sweep(80, |dice| {
        let (angles, place) = (dice.attitude(), dice.direction() * 9.0);
        let top = (Mat4::from_rotation_translation(turn(angles), place), "level".to_owned());
        // Each node's matrix in the world and its object, and then the object above it.
        let (mut nodes, mut truths) = (Vec::<Value>::new(), Vec::<((Mat4, String), String)>::new());
        for index in 0..1 + dice.below(25) {
            let (parent, (scale, rotation, translation)) = (dice.below(index + 1).checked_sub(1), pose(dice));
            let (above, owner) = parent.map_or(&top, |parent| &truths[parent].0).clone();
            let (name, is_placed) = (format!("N{index}"), dice.one_in(3));
            nodes.push(json!({ "name": name, "scale": scale, "rotation": rotation, "translation": translation, "children": [] }));
            nodes[index]["mesh"] = json!(dice.one_in(2).then_some(0));
            if is_placed {
                nodes[index]["extras"] = json!({ "cuework": { "prefab": "thing", "vars": { "n": index } } });
            }
            parent.into_iter().for_each(|parent| nodes[parent]["children"].as_array_mut().unwrap().push(index.into()));
            let world = above * Mat4::from_scale_rotation_translation(scale, rotation, translation);
            truths.push(((world, if is_placed { name } else { owner.clone() }), owner));
        }
        let keys = format!("import = 'm.glb', position = {:?}, rotation = {angles:?}", place.to_array());
        let simulation =
            open(&format!("prefabs.thing.vars.n = -1\nobjects.level = {{ {keys} }}"), &level(nodes.into()));
        for (index, ((world, owner), above)) in truths.iter().enumerate() {
            let (object, name) = (query(&simulation, owner), format!("N{index}"));
            let node = &object["nodes"][if *owner == name { "Root" } else { &name }];
            require!(node.is_object(), "`{owner}` lacks `{name}`");
            let (position, rotation): (Vec3, Quat) =
                serde_json::from_value(json!([node["world_position"], node["world_rotation"]])).unwrap();
            let (_, turned, placed) = world.to_scale_rotation_translation();
            require!(
                position.distance(placed) < 1e-3 * (1.0 + placed.length()),
                "`{name}` is at {position}, not {placed}"
            );
            require!(rotation.dot(turned).abs() > 0.9999, "`{name}` is turned by {rotation}, not {turned}");
            let is_right = object["parent"] == *above && object["vars"]["n"].as_f64() == Some(index as f64);
            require!(*owner != name || is_right, "`{name}` under `{above}` is {object}");
        }
        Ok(())
    });
}

#[test]
fn a_placed_node_brings_its_mesh_and_children_unless_its_prefab_draws() {
    let file = level(json!([
        { "name": "Chest", "mesh": 0, "children": [1], "extras": placing("chest") }, { "name": "Lid", "mesh": 0 },
        { "name": "Chest.001", "mesh": 0, "children": [3], "translation": [3, 0, 0], "extras": placing("chest") },
        { "name": "Lid.001", "mesh": 0 },
        { "name": "Coin", "mesh": 0, "translation": [6, 0, 0], "extras": placing("coin") },
    ]));
    let scene = "
        objects.level = { import = 'm.glb', solid = true }
        prefabs.coin = { shape.sphere = 0.1, scale = [2, 2, 2] }
        [prefabs.chest]
        collider.mesh = '#Self'
        states.Up.position = [0, 1, 0]
        groups.Open.actions.Lift = { target = '@Lid', keyframes = [{ time = 0.1, state = 'Up' }] }";
    let mut simulation = open(scene, &file);
    submit(&simulation, r#"{"cmd": "execute", "object": "Chest.001"}"#);
    run(&mut simulation, 10);
    let [chest, coin] = ["Chest.001", "Coin"].map(|name| query(&simulation, name)["nodes"].clone());
    assert_eq!(chest["Lid"]["world_position"], json!([3.0, 1.0, 0.0]));
    assert_eq!([&chest["Root"]["mesh"], &chest["Lid"]["mesh"]], ["m.glb#Chest.001", "m.glb#Lid.001"]);
    assert_eq!((&coin["Root"]["mesh"], &coin["Root"]["scale"]), (&Value::Null, &json!([2.0, 2.0, 2.0])));
    assert_eq!([3.0, 6.0].map(|x| under(&simulation, x)), [Some("Chest.001/Root".to_owned()), None]);
    assert_eq!(query(&simulation, "level")["nodes"].as_object().unwrap().len(), 1);
}

#[test]
fn the_scene_adds_keys_by_name_and_a_second_import_gets_names_of_its_own() {
    let scene = "
        prefabs = { gate.vars = { toll = 1, key = 0 }, yard.import = 'yard.gltf' }
        objects = { a.prefab = 'yard', b = { prefab = 'yard', position = [0, 0, 20] }, WestGate.vars.key = 7 }";
    let mut simulation = open(scene, &[]);
    assert_eq!(query(&simulation, "WestGate")["vars"], json!({ "toll": 5, "key": 7 }));
    assert_eq!(query(&simulation, "b/WestGate")["nodes"]["Root"]["world_position"], json!([-4.0, 0.0, 20.0]));
    submit(&simulation, r#"{"cmd": "spawn", "object": "c", "prefab": "yard"}"#);
    assert!(run(&mut simulation, 1)[0]["message"].as_str().unwrap().contains("places other objects"));
}

#[test]
fn a_placed_object_is_saved_by_its_name_and_replays_from_a_log() {
    let (shell, gate) = (Shell::new(), |name: &str| json!({ "name": name, "extras": placing("gate") }));
    shell.write("s.toml", "prefabs.gate.vars.toll = 1\nobjects.level.import = 'art/m.glb'");
    shell.write("art/m.glb", level(json!([gate("A"), gate("B")])));
    let mut simulation = Simulation::open(shell.path("s.toml"), 1).unwrap();
    simulation.record(shell.path("log")).unwrap();
    submit(&simulation, r#"{"cmd": "set_var", "object": "B", "name": "toll", "value": 9}"#);
    run(&mut simulation, 2);
    let save = simulation.save_bytes().unwrap();
    drop(simulation);
    shell.write("art/m.glb", level(json!([gate("B"), gate("New"), gate("A")])));
    shell.cuework(&["replay", "log"]).expect(0, &["verified"]);
    let mut patched = Simulation::open(shell.path("s.toml"), 1).unwrap();
    patched.load_bytes(&save).unwrap();
    assert_eq!(["A", "B", "New"].map(|name| query(&patched, name)["vars"]["toll"].clone()), [1.0, 9.0, 1.0]);
}

#[test]
fn solid_reaches_all_that_is_drawn_but_for_what_opts_out() {
    let at = |name: &str, x: i32| json!({ "name": name, "mesh": 0, "translation": [x, 0, 0] });
    let mut nodes = json!([at("Floor", 0), at("Moss", 2), at("Leaf", 2), at("Stump", 4), at("Gone", 8), at("Boxed", 10), { "name": "Empty" }]);
    nodes[1]["children"] = json!([2, 3]);
    nodes[1]["extras"] = json!({ "cuework": "solid = false" });
    nodes[4]["scale"] = json!([1, 0, 1]);
    let scene = "objects.level = { import = 'm.glb', solid = true, nodes = { Stump.solid = true, Boxed.collider.box = [3, 1, 1] } }
        objects.block = { position = [14, 0, 0], shape.box = [1, 1, 1], solid = true }";
    let simulation = open(scene, &level(nodes));
    let found = [0.0, 2.0, 4.0, 6.0, 8.0, 11.2, 14.0].map(|x| under(&simulation, x).unwrap_or_default());
    assert_eq!(found, ["level/Floor", "", "", "level/Stump", "", "level/Boxed", "block/Root"]);
}

#[test]
fn faults_name_the_node_and_a_level_cannot_place_itself_without_end() {
    for (extras, prefabs, words) in [
        (placing("gaet"), "prefabs.gate = {}", ["m.glb#Door", "`gate`"]),
        (json!({ "cuework": { "prefab": "gate", "tgas": [] } }), "prefabs.gate = {}", ["m.glb#Door", "`tags`"]),
        (json!({ "cuework": { "prefab": 7 } }), "", ["m.glb#Door", "prefab"]),
        (placing("a"), "prefabs = { a.prefab = 'b', b.prefab = 'a' }", ["scene.toml", "without end"]),
        (placing("gate"), "prefabs.gate.import = 'm.glb'", ["scene.toml", "too many objects"]),
    ] {
        let file = level(json!([{ "name": "Door", "extras": extras }]));
        let error = compile(&format!("{prefabs}\nobjects.level.import = 'm.glb'"), &file).unwrap_err().to_string();
        assert!(words.iter().all(|word| error.contains(word)), "{error}");
    }
}
