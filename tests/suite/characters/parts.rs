//! What is drawn of a model: hidden parts, imported skins, and the normals of bulges.

use std::f32::consts::TAU;

use super::*;

const AROUND: usize = 48;
const RINGS: usize = 41;

/// A tube of radius 0.1 along two bones, whose first ring is at the origin. A rigid `Badge` and its `Pin` hang on the second.
pub fn tube() -> Vec<u8> {
    let mut file = Gltf::default();
    let places = || {
        (0..RINGS * AROUND).map(|index| (index / AROUND, libm::sincosf(TAU * (index % AROUND) as f32 / AROUND as f32)))
    };
    let corner = |ring: usize, step: usize| (ring * AROUND + step % AROUND) as f32;
    let quads = (0..(RINGS - 1) * AROUND).flat_map(|index| {
        [[0, 0], [0, 1], [1, 1], [0, 0], [1, 1], [1, 0]]
            .map(|[up, on]| corner(index / AROUND + up, index % AROUND + on))
    });
    let attributes = json!({
        "POSITION": file.accessor("VEC3", places().flat_map(|(ring, (sine, cosine))| [0.1 * sine, ring as f32 / 40.0, 0.1 * cosine])),
        "NORMAL": file.accessor("VEC3", places().flat_map(|(_, (sine, cosine))| [sine, 0.0, cosine])),
        "JOINTS_0": file.accessor("JOINTS", places().flat_map(|_| [0.0; 4])),
        "WEIGHTS_0": file.accessor("VEC4", places().flat_map(|_| [1.0, 0.0, 0.0, 0.0])),
    });
    let badge = json!({ "POSITION": file.accessor("VEC3", [-0.3, 0., 0.2, 0.3, 0., 0.2, 0., 0.4, 0.2]) });
    let primitives = [
        json!({ "attributes": attributes, "indices": file.accessor("INDICES", quads) }),
        json!({ "attributes": badge }),
    ];
    file.glb(json!({
        "nodes": [
            { "name": "Low", "children": [1] }, { "name": "High", "translation": [0, 1, 0], "children": [3] },
            { "name": "Skin", "mesh": 0, "skin": 0 }, { "name": "Badge", "mesh": 1, "children": [4] },
            { "name": "Pin", "mesh": 1, "translation": [0, 0.4, 0] },
        ],
        "skins": [{ "joints": [0, 1] }], "meshes": primitives.map(|primitive| json!({ "primitives": [primitive] })),
    }))
}

/// A tube that is swollen by a signal.
pub fn swollen(dice: &mut Dice) -> Trial {
    let bulge = json!({
        "group": "g", "responses": [{ "signal": "s" }], "strength": dice.between(0.3, 1.0), "driver_mode": "signal_only",
        "distribution_mode": dice.pick(&["terminal_taper", "focal"]), "focal_radius": 1.5, "directional_bias": dice.between(0.0, 1.0),
    });
    let mut object =
        json!({ "mesh": "m.glb", "bone_groups": { "g": { "bones": ["Low", "High"] } }, "bulges": { "b": bulge } });
    object = keyframed(object, json!({ "rotation": dice.attitude() }), 0.05);
    object["groups"]["Go"]["actions"]["Move"]["target"] = "@Root/Low".into();
    let mut trial = start(&json!({ "silhouette_budget": 1, "objects": { "o": object } }), &[("m.glb", tube())]);
    trial.give(json!({ "cmd": "execute", "object": "o", "action": "Go" }));
    trial.give(json!({ "cmd": "signal", "object": "o", "name": "s", "magnitude": 3, "direction": dice.direction() }));
    trial.step(5);
    trial
}

#[test]
fn a_bulge_turns_the_normals_to_the_swollen_surface() {
    sweep(20, |dice| {
        let mut trial = swollen(dice);
        let (id, skin) = (trial.0.node_id("o", "Root").unwrap(), joints(&mut trial, "o")[0]);
        let [places, normals] =
            [trial.0.vertices(id), trial.0.normals(id)].map(|all| Vec::from_iter(all.into_iter().map(Vec3::from)));
        let (mut worst, mut tilt) = (0.0, 0.0);
        for (ring, step) in (1..RINGS - 1).flat_map(|ring| (0..AROUND).map(move |step| (ring, step))) {
            let place = |ring: usize, step: usize| places[ring * AROUND + step % AROUND];
            let surface = (place(ring, step + 1) - place(ring, step + AROUND - 1))
                .cross(place(ring + 1, step) - place(ring - 1, step));
            worst = surface.normalize().distance(normals[ring * AROUND + step]).max(worst);
            tilt = surface.normalize().dot(skin.y_axis.truncate()).abs().max(tilt);
        }
        require!(worst < 0.02 && tilt > 0.05, "normals are {worst} off a surface that tilts by {tilt}");
        Ok(())
    });
}

#[test]
fn an_imported_skin_follows_its_nodes_as_a_mesh_follows_its_joints() {
    sweep(10, |dice| {
        let state = json!({ "rotation": dice.attitude(), "position": dice.direction() });
        let posed = |object: Value, target: &str| {
            let mut object = keyframed(object, state.clone(), 0.5);
            object["groups"]["Go"]["actions"]["Move"]["target"] = target.into();
            object
        };
        let objects = json!({ "a": posed(json!({ "mesh": "m.glb" }), "@Root/Low"), "b": posed(json!({ "import": "m.glb" }), "@Low") });
        let mut trial = start(&json!({ "objects": objects }), &[("m.glb", tube())]);
        for object in ["a", "b"] {
            trial.give(json!({ "cmd": "execute", "object": object, "action": "Go" }));
        }
        trial.step(5 + dice.below(40) as u32);
        let ids = [("a", "Root"), ("b", "Skin")].map(|(object, node)| trial.0.node_id(object, node).unwrap());
        let [mesh, imported] = ids.map(|id| trial.0.vertices(id));
        let worst = mesh.iter().zip(&imported).map(|(a, b)| Vec3::from(*a).distance((*b).into())).fold(0.0, f32::max);
        require!(
            imported.len() == RINGS * AROUND && worst < 1e-4 && imported[0] != [0.0, 0.0, 0.1],
            "they are {worst} apart"
        );
        let frame = trial.0.engine().draw_list(0, &[]).unwrap();
        let drawn =
            ids.map(|id| frame.draws.iter().find(|draw| draw.id == id).unwrap().pose.as_ref().unwrap().matrices[0]);
        require!(drawn[0].abs_diff_eq(drawn[1], 1e-4), "the frame has them otherwise");
        Ok(())
    });
}

/// A tube whose badge begins hidden, and has the groups `Show` and `Gild`.
pub fn badged() -> Trial {
    let group = |state: &str| json!({ "actions": { "Do": { "target": "@Root/Badge", "keyframes": [{ "time": 0, "state": state }] } } });
    let object = json!({
        "mesh": "m.glb", "hidden_parts": ["B*"], "groups": { "Show": group("Shown"), "Gild": group("Gilt") },
        "states": { "Shown": { "visuals": { "visible": true } }, "Gilt": { "visuals": { "visible": true, "materials": ["red"] } } },
    });
    start(&json!({ "materials": { "red": { "color": "#ff0000" } }, "objects": { "o": object } }), &[("m.glb", tube())])
}

#[test]
fn a_frame_leaves_out_hidden_parts_and_those_under_them() {
    let (mut trial, hidden) =
        (badged(), |trial: &Trial| trial.0.engine().draw_list(0, &[]).unwrap().draws[0].pose.clone().unwrap().hidden);
    assert_eq!(hidden(&trial), [3, 4]);
    trial.give(json!({ "cmd": "execute", "object": "o", "action": "Show" }));
    trial.step(1);
    assert!(hidden(&trial).is_empty());
}
