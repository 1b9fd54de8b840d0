//! glTF files, good and bad, and the vertices of posed models.

use cuework::{NodeId, Simulation};
use proptest::prelude::*;
use serde_json::{Value, json};

use crate::gltf::Gltf;
use crate::support::{Shell, compile, open, query, repo, run, seeded, submit};

const ROOT: NodeId = NodeId(0);

/// A triangle with two morph targets, whose clip `Smile` takes the first from 0 to 1.
pub fn face() -> (Gltf, Value) {
    let mut file = Gltf::default();
    let positions = file.accessor("VEC3", [0., 0., 0., 1., 0., 0., 0., 1., 0.]);
    let targets =
        [[0., 0., 2.], [4., 0., 0.]].map(|shift| json!({ "POSITION": file.accessor("VEC3", shift.repeat(3)) }));
    let sampler =
        json!({ "input": file.accessor("SCALAR", [0., 1.]), "output": file.accessor("SCALAR", [0., 0.5, 1., 0.5]) });
    let channel = json!({ "sampler": 0, "target": { "node": 0, "path": "weights" } });
    let root = json!({
        "nodes": [{ "name": "Face", "mesh": 0, "translation": [0, 10, 0] }],
        "meshes": [{ "primitives": [{ "attributes": { "POSITION": positions }, "targets": targets }], "weights": [0, 0.25] }],
        "animations": [{ "name": "Smile", "samplers": [sampler], "channels": [channel] }],
    });
    (file, root)
}

#[track_caller]
fn assert_near(found: [f32; 3], expected: [f32; 3]) {
    assert!(found.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-4), "{found:?} is not {expected:?}");
}

#[test]
fn morphs_rest_play_and_blend() {
    let (file, root) = face();
    let mut simulation =
        open("objects.o = { mesh = 'm.glb', layers = [{ clip = 'Smile', weight = 0 }] }", &file.glb(root));
    assert_eq!(query(&simulation, "o")["joints"]["Face"]["morphs"], json!([0.0, 0.25]));
    assert_near(simulation.vertices(ROOT)[1], [2.0, 10.0, 0.0]);
    submit(&simulation, r#"{"cmd": "set_layer_weight", "object": "o", "layer": "0", "weight": 0.5}"#);
    run(&mut simulation, 30);
    assert_eq!(simulation.morphs(ROOT), [0.25, 0.375]);
    assert_near(simulation.vertices(ROOT)[1], [2.5, 10.0, 0.5]);
}

#[test]
fn a_skin_of_200_joints_bends_and_hosts_see_no_handles() {
    let mut file = Gltf::default();
    let attributes = json!({
        "POSITION": file.accessor("VEC3", [0., 0., 0., 1., 0., 0., 0., 1., 0.]),
        "JOINTS_0": file.accessor("JOINTS", [0., 0., 0., 0., 199., 0., 0., 0., 99., 199., 0., 0.]),
        "WEIGHTS_0": file.accessor("VEC4", [1., 0., 0., 0., 1., 0., 0., 0., 2., 2., 0., 0.]),
    });
    let joint = |index: usize| json!({ "translation": [0, 0, 0.01], "children": Vec::from_iter((index < 199).then_some(index + 1)) });
    let nodes: Vec<_> =
        (0..200).map(joint).chain([json!({ "mesh": 0, "skin": 0, "translation": [50, 0, 0] })]).collect();
    let root = json!({
        "nodes": nodes, "skins": [{ "joints": Vec::from_iter(0..200) }],
        "meshes": [{ "primitives": [{ "attributes": attributes }] }],
    });
    let mut simulation = open("objects.o.mesh = 'm.glb'\nobjects.p = {}", &file.glb(root));
    let vertices = simulation.vertices(ROOT);
    assert_near(vertices[1], [1.0, 0.0, 2.0]);
    assert_near(vertices[2], [0.0, 1.0, 1.5]);
    assert_eq!((simulation.joints(ROOT, 1.0).len(), simulation.poses(1.0).len()), (201, 2));
}

#[test]
fn joints_blend_between_ticks() {
    let mut simulation = open("objects.o = { mesh = 'arm.gltf', animator.clip = 'SlideX' }", &[]);
    run(&mut simulation, 30);
    let shoulder =
        query(&simulation, "o")["joints"].as_object().unwrap().keys().position(|name| name == "Shoulder").unwrap();
    let along = [0.0, 0.5, 1.0].map(|alpha| simulation.joints(ROOT, alpha)[shoulder][12] * 60.0);
    assert_near(along, [29.0, 29.5, 30.0]);
}

/// How far each vertex of the arm is displaced once a signal has taken hold, with where it is at rest.
fn swollen(bulges: &str, direction: [f32; 3]) -> Vec<([f32; 3], f32)> {
    let all = "group = 'arm', attack_rate = 1e4, responses = [{ signal = 's', decay_rate = 0 }]";
    let bulges = bulges.replace('{', &format!("{{ {all},"));
    let mut simulation =
        open(&format!("[objects.o]\nmesh = 'arm.gltf'\nbone_groups.arm.bones = ['Shoulder', 'Elbow']\n{bulges}"), &[]);
    let rest = simulation.vertices(ROOT);
    simulation.submit(cuework::command::Signal::new("o", "s").direction(direction));
    run(&mut simulation, 1);
    let radius = |[x, _, z]: [f32; 3]| (x * x + z * z).sqrt();
    rest.into_iter().zip(simulation.vertices(ROOT)).map(|(rest, now)| (rest, radius(now) - radius(rest))).collect()
}

/// The least and greatest displacement of the ring at this height.
fn ring(vertices: &[([f32; 3], f32)], height: f32) -> [f32; 2] {
    let ring = || {
        vertices
            .iter()
            .filter(|(rest, _)| (rest[1] - height).abs() < 0.01)
            .map(|&(_, swell)| (swell * 1e4).round() / 1e4)
    };
    [ring().fold(f32::MAX, f32::min), ring().fold(f32::MIN, f32::max)]
}

#[test]
fn bulges_taper_flatten_and_compose() {
    let taper = "bulges.a = { response = 'linear', distribution_exponent = 2, root_influence = 0.2";
    let tapered = swollen(&format!("{taper} }}"), [0.0; 3]);
    assert_eq!([0.0, 0.25, 0.75, 1.25].map(|height| ring(&tapered, height)[0]), [0.01, 0.02, 0.05, 0.05]);
    let bare = swollen(&format!("{taper}, include_descendants = false }}"), [0.0; 3]);
    assert_eq!([0.75, 1.25].map(|height| ring(&bare, height)[1]), [0.05, 0.0]);

    let even = "distribution_mode = 'uniform'";
    assert_eq!(
        ring(&swollen(&format!("bulges.a = {{ {even}, directional_bias = 0.6 }}"), [3.0, 0.0, 0.0]), 0.25),
        [0.02, 0.05]
    );
    let two = |second: &str| {
        ring(&swollen(&format!("bulges.a = {{ {even} }}\nbulges.b = {{ {even}, {second} }}"), [0.0; 3]), 0.25)[0]
    };
    assert_eq!(
        ["strength = 0.5", "strength = 0.5, composition = 're_skinning'", "strength = 5"].map(two),
        [0.075, 0.025, 0.15]
    );
}

const TROUPE: &str = r#"
montages.kick = { clip = "Squat", blend_in = 0.2, blend_out = 0.2 }
bone_masks.top.joints = { Spine = 0.5, Head = 1 }
blend_spaces.gait = { params = ["pace"], samples = [{ clip = "Walk", at = [0] }, { clip = "Turn", at = [1] }] }
[state_machines.m]
states = { idle.clip = "Stand", go.blend_space = "gait" }
transitions = [{ from = "idle", to = "go", param = "pace", fade = 0.4 }]
[prefabs.biped]
mesh = "biped.gltf"
animator = { machine = "m", root_motion = "transform", bind.spin = "turn_speed" }
layers = [{ name = "sway", clip = "Turn", mode = "additive", mask = "top", weight = 0.3 }]
ik.feet = [{ hip = "L_Thigh", knee = "L_Shin", foot = "L_Foot" }, { hip = "R_Thigh", knee = "R_Shin", foot = "R_Foot" }]
ik.pelvis = "Hips"
ik.look_at = { chain = { Spine = 1, Head = 2 }, target = "ramp" }
bone_groups.leg.bones = ["L_Thigh", "L_Shin", "L_Foot"]
bulges.calf = { group = "leg", timing = "six_stage", motion_source = "simulated_guide", responses = [{ signal = "s", mode = "sustained" }] }
[objects]
ramp = { position = [0, -0.5, 1], rotation = [-8, 0, 5], collider.box = [20, 1, 20] }
a.prefab = "biped"
"#;

/// Spawns enough characters to fill several batches, and has them all do different things.
fn rehearse(simulation: &mut Simulation) {
    for index in 0..70 {
        submit(
            simulation,
            &json!({ "cmd": "spawn", "object": format!("c{index}"), "prefab": "biped", "position": [index % 9, 0, 0] })
                .to_string(),
        );
        let name = if index == 0 { "a".to_owned() } else { format!("c{index}") };
        submit(
            simulation,
            &json!({ "cmd": "set_param", "object": name, "name": "pace", "value": 0.3 + f64::from(index) / 99.0 })
                .to_string(),
        );
    }
    run(simulation, 6);
    for command in
        [r#""play_montage", "montage": "kick""#, r#""signal", "name": "s""#, r#""look_at", "target": [3, 2, 1]"#]
    {
        submit(simulation, &format!(r#"{{"object": "a", "cmd": {command}}}"#));
    }
    submit(simulation, r#"{"cmd": "despawn", "object": "c3"}"#);
    run(simulation, 6);
}

/// If a change is meant to alter this, raise `SIMULATION_VERSION` with it.
#[test]
fn characters_keep_their_hashes_and_joints_on_any_thread_count_and_when_rewound() {
    let scene = compile(TROUPE, &[]).unwrap();
    let outcome = |(threads, is_rewound)| {
        let mut simulation = Simulation::spread_thin(&scene, threads);
        simulation.set_sync_test(is_rewound);
        crate::support::record_pinned(&mut simulation, "models", threads == 1);
        rehearse(&mut simulation);
        let seen = json!([run(&mut simulation, 70), query(&simulation, "a"), query(&simulation, "c69")]).to_string();
        format!("{:016x} {:016x}", simulation.hash(), xxhash_rust::xxh3::xxh3_64(seen.as_bytes()))
    };
    let outcomes = [(1, false), (2, false), (8, false), (2, true)].map(outcome);
    assert!(outcomes.iter().all(|outcome| *outcome == outcomes[0]), "{outcomes:?}");
    assert_eq!([&outcomes[0]], ["27fcad1096f884ae 7d7acb005489e385"]);
}

#[test]
fn a_save_resumes_mid_stride_in_a_patched_level() {
    let (mut before, shell) = (open(TROUPE, &[]), Shell::new());
    rehearse(&mut before);
    before.save(shell.path("a.save")).unwrap();
    let mut after = open(&format!("{TROUPE}\nnew = {{}}"), &[]);
    after.load(shell.path("a.save")).unwrap();
    for steps in [0, 40] {
        assert_eq!(run(&mut after, steps), run(&mut before, steps));
        assert!(query(&after, "a") == query(&before, "a"), "after {steps} steps");
    }
    let mut renamed = open(&TROUPE.replace("sway", "lean"), &[]);
    renamed.load(shell.path("a.save")).unwrap();
    assert_eq!(
        run(&mut renamed, 0)[0],
        json!({ "tick": 12, "event": "state_dropped", "object": "a", "what": "layer sway" })
    );
}

#[test]
fn a_joint_that_a_group_drives_resumes_in_a_patched_level() {
    let crane = r#"
    [objects.crane]
    mesh = "arm.gltf"
    states.Bent.rotation = [0, 0, -90]
    groups.Fold.actions.Turn = { target = "@Root/Elbow", keyframes = [{ time = 1, state = "Bent" }] }
    "#;
    for saved_at in [30, 70] {
        let (mut before, shell) = (open(crane, &[]), Shell::new());
        submit(&before, r#"{"cmd": "execute", "object": "crane"}"#);
        run(&mut before, saved_at);
        before.save(shell.path("a.save")).unwrap();
        let mut after = open(&format!("{crane}[objects.new]"), &[]);
        after.load(shell.path("a.save")).unwrap();
        for steps in [0, 10, 40] {
            assert_eq!(run(&mut after, steps), run(&mut before, steps));
            assert_eq!(query(&after, "crane"), query(&before, "crane"));
        }
    }
}

#[test]
fn a_log_carries_a_model_and_the_files_that_it_names() {
    let (shell, triangle) = (Shell::new(), [0f32, 0., 0., 1., 0., 0., 0., 1., 0.].map(f32::to_le_bytes));
    let model = json!({
        "asset": { "version": "2.0" }, "nodes": [{ "mesh": 0 }],
        "meshes": [{ "primitives": [{ "attributes": { "POSITION": 0 }, "material": 0 }] }],
        "materials": [{ "emissiveTexture": { "index": 0 } }], "textures": [{ "source": 0 }], "images": [{ "uri": "../100%.png" }],
        "accessors": [{ "bufferView": 0, "componentType": 5126, "count": 3, "type": "VEC3" }],
        "bufferViews": [{ "buffer": 0, "byteLength": 36 }], "buffers": [{ "uri": "caf%C3%A9%20mesh.bin", "byteLength": 36 }],
    });
    shell.write("level/art/m.gltf", model.to_string()).write("level/art/café mesh.bin", triangle.as_flattened());
    shell.write("level/100%.png", std::fs::read(repo("tests/scenarios/assets/dot.png")).unwrap());
    shell.write("level/scene.toml", "objects.o.collider.mesh = 'art/m.gltf'");
    let ran =
        shell.cuework(&["run", "level/scene.toml", "--ticks", "3", "--json", "--record", "a.mcap"]).expect(0, &[]);
    std::fs::remove_dir_all(shell.path("level")).unwrap();
    assert_eq!(shell.cuework(&["replay", "a.mcap", "--json"]).expect(0, &[]).stdout, ran.stdout);
}

#[test]
fn bad_files_and_names_are_refused_with_the_file() {
    let (file, root) = face();
    let with = |pointer: &str, value: Value| {
        let (mut root, (parent, key)) = (root.clone(), pointer.rsplit_once('/').unwrap());
        root.pointer_mut(parent).unwrap()[key] = value;
        file.glb(root)
    };
    let (whole, mesh) = (file.glb(root.clone()), "mesh = 'm.glb'");
    for (keys, model, words) in [
        (mesh, whole[..whole.len() - 9].to_vec(), "cut short"),
        (mesh, with("/extensionsRequired", json!(["KHR_texture_basisu"])), "KHR_texture_basisu"),
        (mesh, with("/nodes/0/mesh", json!(7)), "in node 0, there is no mesh 7"),
        (mesh, with("/nodes/0/children", json!([0])), "cycle"),
        (mesh, with("/meshes/0/primitives/0/attributes/NORMAL", json!(3)), "accessor 3 is wrong"),
        (
            mesh,
            with("/animations/0/samplers/0/output", json!(3)),
            "in animation 0, in channel 0, it has 2 numbers for 2 keys",
        ),
        ("import = 'm.glb'", with("/nodes/0/extras", json!({ "cuework": { "tgas": "=A" } })), "m.glb#Face:2"),
        (
            "import = 'm.glb'",
            with("/nodes/0/extras", json!({ "cuework": "tags = '!Open'" })),
            "no group or cycle `Open`",
        ),
        ("mesh = 'm.glb#Fcae'", whole.clone(), "did you mean `Face`"),
        ("mesh = 'm.glb'\nanimator.clip = 'Smlie'", whole.clone(), "has no clip `Smlie`"),
        ("mesh = 'm.glb'\nik.look_at.chain.Neck = 1", whole.clone(), "has no joint `Neck`"),
        ("mesh = 'm.glb'\nstates.S.animation.clip = 'Frown'", whole.clone(), "in `m.glb` there is no clip `Frown`"),
        (
            "mesh = 'm.glb'\nlayers = [{ clip = 'Smile', mask = 'k' }]\n[bone_masks.k]\njoints.Jaw = 1",
            whole.clone(),
            "no joint `Jaw`",
        ),
        (
            "mesh = 'm.glb'\ngroups.G.actions.A = { target = '@Root/Jaw', keyframes = [{ time = 1 }] }",
            whole.clone(),
            "`@Root/Jaw`",
        ),
    ] {
        let error = compile(&format!("[objects.o]\n{keys}"), &model).unwrap_err().to_string();
        assert!(error.contains("m.glb") && error.contains(words), "{error}");
    }
}

/// The path to every number in a value.
fn numbers(value: &Value, path: &str) -> Vec<String> {
    let items = value.as_array().into_iter().flatten().enumerate().map(|(index, item)| (index.to_string(), item));
    let children = items.chain(value.as_object().into_iter().flatten().map(|(key, item)| (key.clone(), item)));
    children
        .flat_map(|(key, item)| numbers(item, &format!("{path}/{key}")))
        .chain(value.is_number().then(|| path.to_owned()))
        .collect()
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn a_model_with_any_number_changed_plays_or_is_refused(place: prop::sample::Index, number in prop::sample::select(vec![0u64, 1, 2, 3, 7, 99, 5121, 5125, 1 << 31, u64::MAX])) {
        let mut root: Value = std::fs::read_to_string(repo("tests/scenarios/assets/arm.gltf")).unwrap().parse().unwrap();
        let paths = numbers(&root, "");
        *root.pointer_mut(&paths[place.index(paths.len())]).unwrap() = number.into();
        let keys = "mesh = 'm.glb'\nanimator.clip = 'Swing'\nbone_groups.g.bones = ['Elbow', 'Hand']\nbulges.b.group = 'g'";
        if let Ok(scene) = compile(&format!("[objects.o]\n{keys}"), root.to_string().as_bytes()) {
            let mut simulation = Simulation::new(&scene, 1);
            run(&mut simulation, 3);
            prop_assert!(simulation.vertices(ROOT).as_flattened().iter().all(|part| part.is_finite()));
        }
    }

    #[test]
    fn no_ground_stretches_a_leg(height in -0.7f32..0.7, tilt in [-60f32..60.0, -60f32..60.0], clip in prop::sample::select(vec!["Stand", "Straight", "Squat"]), mirror in prop::sample::select(vec![1, -1])) {
        let floor = format!("floor = {{ position = [0, {height}, 0], rotation = [{}, 0, {}], collider.box = [9, 0.01, 9] }}", tilt[0], tilt[1]);
        let legs = "ik.feet = [{ hip = 'L_Thigh', knee = 'L_Shin', foot = 'L_Foot' }]";
        let mut simulation = open(&format!("[objects]\n{floor}\no = {{ mesh = 'biped.gltf', scale = [{mirror}, 1, 1], animator.clip = '{clip}', {legs} }}"), &[]);
        run(&mut simulation, 2);
        let joints = &query(&simulation, "o")["joints"];
        let at = |joint: &str, axis: usize| joints[joint]["world_position"][axis].as_f64().unwrap();
        for (upper, lower) in [("L_Thigh", "L_Shin"), ("L_Shin", "L_Foot")] {
            let square: f64 = (0..3).map(|axis| at(upper, axis) - at(lower, axis)).map(|gap| gap * gap).sum();
            prop_assert!((square - 0.25).abs() < 1e-4, "{square}");
        }
    }
}

#[test]
fn a_mesh_that_contradicts_itself_is_refused() {
    type Spoil = fn(&mut Gltf, &mut Value);
    let cases: [(Spoil, &str); 4] = [
        (
            |file, root| {
                root["meshes"][0]["primitives"][0]["attributes"]["WEIGHTS_0"] = json!(file.accessor("VEC4", [0.25; 12]))
            },
            "only one of `JOINTS_0`",
        ),
        (
            |file, root| {
                root["meshes"][0] =
                    json!({ "primitives": [{ "attributes": { "POSITION": file.accessor("VEC3", [0.; 12]) } }] })
            },
            "whole triangles",
        ),
        (|_, root| root["meshes"][0]["weights"] = json!([1]), "1 `weights` for 2"),
        (|_, root| root["nodes"][0] = json!({}), "a node that has none"),
    ];
    for (spoil, words) in cases {
        let (mut file, mut root) = face();
        spoil(&mut file, &mut root);
        let error = compile("objects.o.mesh = 'm.glb'", &file.glb(root)).unwrap_err().to_string();
        assert!(error.contains(words) && error.contains("m.glb"), "{error}");
    }
}
