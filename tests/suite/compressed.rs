//! glTF's extensions for geometry: Draco, meshopt and instancing. And the warnings of what is left out.

use std::fmt::Write;

use cuework::{NodeId, Simulation};
use glam::{Mat4, Vec3};
use serde_json::{Value, json};

use crate::gltf::Gltf;
use crate::random::Dice;
use crate::support::{Shell, asset, compile, open, query, read, run, tool};
use crate::trials::{Verdict, require, sweep, turn};

const SOLID: &str = "objects.o = { mesh = 'm.glb', solid = true }";

/// The farthest that a vertex of either list is from the other list.
pub fn farthest(a: &[[f32; 3]], b: &[[f32; 3]]) -> f32 {
    let gap = |from: &[[f32; 3]], to: &[[f32; 3]]| {
        let square =
            |[a, b, c]: [f32; 3], [x, y, z]: [f32; 3]| (a - x) * (a - x) + (b - y) * (b - y) + (c - z) * (c - z);
        from.iter().map(|&own| to.iter().map(|&other| square(own, other)).fold(f32::MAX, f32::min)).fold(0.0, f32::max)
    };
    gap(a, b).max(gap(b, a)).sqrt()
}

/// The vertices of the hill that `RIGS.md` describes, row after row.
fn hill(cells: usize, size: f32) -> Vec<[f32; 3]> {
    let places = (0..=cells).flat_map(|z| (0..=cells).map(move |x| [x, z].map(|step| step as f32 / cells as f32)));
    places.map(|[x, z]| [x, 0.2 * libm::sinf(5.0 * x) * libm::cosf(3.0 * z), z].map(|part| part * size)).collect()
}

fn triangles(cells: usize) -> impl Iterator<Item = [usize; 3]> {
    let corners = (0..cells).flat_map(move |z| (0..cells).map(move |x| z * (cells + 1) + x));
    corners.flat_map(move |a| [[a, a + cells + 1, a + 1], [a + 1, a + cells + 1, a + cells + 2]])
}

/// Whether a file has that hill's vertices and faces, within a step of so many bits.
fn is_hill(file: &[u8], (cells, size): (usize, f32), bits: usize) -> Verdict {
    let (simulation, plain, step) = (open(SOLID, file), hill(cells, size), size / ((1 << bits) - 1) as f32);
    let gap = farthest(&plain, &simulation.vertices(NodeId(0)));
    require!(gap <= step, "a vertex is {gap} off, with steps of {step}");
    for corners in triangles(cells) {
        let middle = corners.iter().map(|&corner| Vec3::from(plain[corner])).sum::<Vec3>() / 3.0;
        let hit =
            read(&simulation, json!({ "cmd": "raycast", "origin": middle + Vec3::Y * size, "direction": [0, -1, 0] }));
        let is_there = hit["distance"].as_f64().is_some_and(|distance| (distance as f32 - size).abs() <= 2.0 * step);
        require!(is_there, "the triangle {corners:?} gives {hit}");
    }
    Ok(())
}

#[test]
fn draco_and_meshopt_give_the_shape_that_they_were_made_of() {
    for name in ["hill-draco.glb", "hill-meshopt.glb"] {
        assert_eq!(is_hill(&asset(name), (6, 1.0), 14), Ok(()), "{name}");
        assert_eq!(compile(SOLID, &asset(name)).unwrap().warnings().len(), 0);
    }
}

fn draco_glb(data: &[u8]) -> Vec<u8> {
    let mut file = Gltf::default();
    let packed = json!({ "bufferView": file.view(data), "attributes": { "POSITION": 0 } });
    let positions = file.declare(json!({ "componentType": 5126, "count": 3, "type": "VEC3" }));
    let primitive =
        json!({ "attributes": { "POSITION": positions }, "extensions": { "KHR_draco_mesh_compression": packed } });
    file.glb(json!({ "nodes": [{ "mesh": 0 }], "meshes": [{ "primitives": [primitive] }] }))
}

/// Rounding leaves the points of a flat side nearly in line, which gives a hull slivers for faces.
#[test]
#[ignore = "needs draco_encoder"]
fn a_compressed_crate_falls_to_the_floor() {
    const SCENE: &str = "objects.floor = { position = [0, -0.5, 0], collider.box = [40, 1, 40] }
        objects.o = { mesh = 'm.glb', solid = true, position = [0, 1, 6], body.mass = 10 }";
    sweep(60, |dice| {
        let (shell, size, bevel) = (Shell::new(), dice.magnitude(0.2, 2.0), dice.magnitude(0.02, 0.2));
        let mut text = String::new();
        for corner in 0..8 {
            for inset in
                [[bevel, bevel, 0.0], [bevel, 0.0, bevel], [0.0, bevel, bevel], [bevel / 2.0, bevel / 2.0, bevel / 2.0]]
            {
                let [x, y, z] =
                    [0, 1, 2].map(|axis| size * if corner >> axis & 1 == 0 { inset[axis] } else { 1.0 - inset[axis] });
                writeln!(text, "v {x} {y} {z}").unwrap();
            }
        }
        (1..=30).for_each(|first| writeln!(text, "f {first} {} {}", first + 1, first + 2).unwrap());
        shell.write("a.obj", text);
        tool(&shell, &format!("draco_encoder -i a.obj -o a.drc -qp {}", 8 + dice.below(9)));
        let mut simulation = open(SCENE, &draco_glb(&shell.read("a.drc")));
        run(&mut simulation, 120);
        let height = query(&simulation, "o")["nodes"]["Root"]["world_position"][1].as_f64().unwrap();
        require!(height.abs() < 0.03, "a crate of {size} m rests at {height}");
        Ok(())
    });
}

#[test]
#[ignore = "needs draco_encoder and gltfpack"]
fn any_setting_of_the_encoders_keeps_the_shape() {
    sweep(40, |dice| {
        let (shell, shape, bits) = (Shell::new(), (1 + dice.below(30), dice.magnitude(0.1, 500.0)), 10 + dice.below(7));
        let mut text = String::new();
        hill(shape.0, shape.1).iter().for_each(|[x, y, z]| writeln!(text, "v {x} {y} {z}").unwrap());
        triangles(shape.0).for_each(|[a, b, c]| writeln!(text, "f {} {} {}", a + 1, b + 1, c + 1).unwrap());
        shell.write("a.obj", text);
        tool(&shell, &format!("draco_encoder -i a.obj -o a.drc -qp {bits} -cl {}", dice.below(11)));
        tool(
            &shell,
            &format!("gltfpack -i a.obj -o a.glb -vp {bits} {}", dice.pick(&["-c", "-cc", "-cc -kn", "-c -noq"])),
        );
        is_hill(&draco_glb(&shell.read("a.drc")), shape, bits).map_err(|fault| format!("Draco: {fault}"))?;
        is_hill(&shell.read("a.glb"), shape, bits - 1).map_err(|fault| format!("meshopt: {fault}"))
    });
}

#[test]
fn a_damaged_compressed_file_opens_or_is_refused_by_name() {
    let files = ["hill-draco.glb", "hill-meshopt.glb"].map(asset);
    sweep(1_500, |dice| {
        let mut file = files[dice.below(2)].clone();
        let data = 28 + u32::from_le_bytes(file[12..16].try_into().unwrap()) as usize;
        for _ in 0..=dice.below(4) {
            // Mostly in the headers, where the counts are.
            let reach = dice.pick(&[40, file.len() - data]);
            let any = dice.below(256) as u8;
            file[data + dice.below(reach)] = dice.pick(&[0, 127, 128, 255, any, any]);
        }
        match compile("objects.o.mesh = 'm.glb'", &file) {
            Ok(scene) => {
                let vertices = Simulation::new(&scene, 1).vertices(NodeId(0));
                require!(vertices.as_flattened().iter().all(|part| part.is_finite()), "a vertex is not finite");
            }
            Err(error) => require!(error.to_string().contains("`m.glb` is not a usable mesh"), "{error}"),
        }
        Ok(())
    });
}

#[test]
fn a_compressed_view_cannot_ask_for_more_than_the_limit() {
    for (count, stride, words) in
        [(1u64 << 24, 12, "the limit"), (u64::MAX >> 12, 256, "the limit"), (3, 7, "stride of 7")]
    {
        let packed =
            json!({ "buffer": 0, "byteLength": 4, "byteStride": stride, "count": count, "mode": "ATTRIBUTES" });
        let root = json!({
            "asset": { "version": "2.0" }, "extensionsRequired": ["EXT_meshopt_compression"],
            "buffers": [{ "byteLength": 4, "uri": "data:;base64,oAAAAA==" }, { "byteLength": 1 << 30 }],
            "bufferViews": [{ "buffer": 1, "byteLength": 1 << 30, "extensions": { "EXT_meshopt_compression": packed } }],
        });
        let error = compile(SOLID, root.to_string().as_bytes()).unwrap_err().to_string();
        assert!(error.contains(words) && error.contains("buffer view 0"), "{error}");
    }
}

/// A file of a triangle and a line with some instances, and where the triangle's corners are in the world.
fn instanced(dice: &mut Dice) -> (Vec<u8>, Vec<Vec3>) {
    let (mut file, count, corners) = (Gltf::default(), 1 + dice.below(40), Vec3::AXES);
    let has = [true, dice.one_in(2), dice.one_in(2)];
    let mut copy = || {
        let (angles, scale) = (dice.attitude(), dice.direction() * 3.0);
        (if has[2] { scale } else { Vec3::ONE }, turn(if has[1] { angles } else { [0.0; 3] }), dice.direction() * 20.0)
    };
    let (copies, (scale, rotation, place)): (Vec<_>, _) = ((0..count).map(|_| copy()).collect(), copy());
    let mut attributes =
        json!({ "TRANSLATION": file.accessor("VEC3", copies.iter().flat_map(|copy| copy.2.to_array())) });
    if has[1] {
        attributes["ROTATION"] = file.accessor("VEC4", copies.iter().flat_map(|copy| copy.1.to_array())).into();
    }
    if has[2] {
        attributes["SCALE"] = file.accessor("VEC3", copies.iter().flat_map(|copy| copy.0.to_array())).into();
    }
    let points = json!({ "POSITION": file.accessor("VEC3", corners.iter().flat_map(Vec3::to_array)) });
    let node = json!({
        "mesh": 0, "scale": scale, "rotation": rotation, "translation": place,
        "extensions": { "EXT_mesh_gpu_instancing": { "attributes": attributes } },
    });
    let primitives = json!([{ "attributes": points, "mode": 2 }, { "attributes": points }]);
    let matrix = |(scale, rotation, place)| Mat4::from_scale_rotation_translation(scale, rotation, place);
    let world = copies.iter().flat_map(|&copy| {
        corners.map(|corner| (matrix((scale, rotation, place)) * matrix(copy)).transform_point3(corner))
    });
    (file.glb(json!({ "nodes": [node], "meshes": [{ "primitives": primitives }] })), world.collect())
}

/// One such file, for the fuzzer to start from.
#[cfg(all(feature = "script", feature = "server"))]
pub fn scatter() -> Vec<u8> {
    instanced(&mut Dice(1)).0
}

#[test]
fn each_instance_is_drawn_and_solid_where_its_file_says() {
    sweep(60, |dice| {
        let (file, expected) = instanced(dice);
        let simulation = open(SOLID, &file);
        let found = simulation.vertices(NodeId(0));
        require!(found.len() == expected.len(), "{} vertices for {}", found.len(), expected.len());
        require!(
            found.iter().zip(&expected).all(|(a, b)| b.distance(Vec3::from(*a)) < 1e-3),
            "{found:?} is not {expected:?}"
        );
        let middle = expected[expected.len() - 3..].iter().sum::<Vec3>() / 3.0;
        let touched = read(&simulation, json!({ "cmd": "overlap", "position": middle, "sphere": 0.01 }));
        require!(touched.to_string().contains("\"o\""), "nothing is at {middle}: {touched}");
        Ok(())
    });
}

#[test]
fn check_warns_of_what_a_file_holds_that_is_left_out() {
    type Change = fn(&mut Gltf, &mut Value);
    let light: Change = |_, root| {
        root["extensions"] = json!({ "KHR_lights_punctual": { "lights": [{ "type": "point" }] } });
        root["nodes"][0]["extensions"] = json!({ "KHR_lights_punctual": { "light": 0 } });
    };
    let cases: [(&str, Change, &str); 9] = [
        ("mesh", |_, root| root["extensionsUsed"] = json!(["KHR_materials_unlit", "KHR_xmp_json_ld"]), ""),
        ("mesh", |_, root| root["extensionsUsed"] = json!(["KHR_materials_sheen"]), "KHR_materials_sheen"),
        (
            "mesh",
            |_, root| root["meshes"][0]["primitives"][0]["targets"][0]["COLOR_0"] = 0.into(),
            "morphing of colours",
        ),
        ("mesh", |_, root| root["scenes"] = json!([{}, { "nodes": [0] }]), "other scenes"),
        (
            "mesh",
            |_, root| {
                let lens = json!({ "xmag": 1, "ymag": 1, "zfar": 9, "znear": 1 });
                root["cameras"] = json!([{ "type": "orthographic", "orthographic": lens }]);
            },
            "orthographic",
        ),
        (
            "mesh",
            |file, root| {
                for set in 0..2 {
                    let attributes = &mut root["meshes"][0]["primitives"][0]["attributes"];
                    attributes[format!("JOINTS_{set}")] = file.accessor("JOINTS", [0.0; 12]).into();
                    attributes[format!("WEIGHTS_{set}")] = file.accessor("VEC4", [0.125; 12]).into();
                }
            },
            "four heaviest",
        ),
        ("mesh", light, "its lights"),
        ("mesh", |_, root| root["nodes"][0]["extras"] = json!({ "cuework": { "prefab": "gate" } }), "`cuework` extras"),
        ("import", light, "its clips"),
    ];
    for (key, change, words) in cases {
        let (mut file, mut root) = crate::models::face();
        change(&mut file, &mut root);
        let shell = Shell::new();
        shell.write("m.glb", file.glb(root)).write("s.toml", format!("objects.o.{key} = 'm.glb'"));
        let said = shell.cuework(&["check", "s.toml"]).expect(0, &[words]).stderr;
        assert_eq!(said.matches("left-out").count(), usize::from(!words.is_empty()), "{said}");
    }
}
