//! Checks against other people's test files, which are read from the folder that `CUEWORK_DATA` names.

use std::path::PathBuf;

use cuework::command::SetText;
use cuework::{NodeId, Simulation, TextId};
use serde_json::json;

use crate::support::{Shell, query, run, simulation};

fn data(path: &str) -> PathBuf {
    std::path::absolute(std::env::var_os("CUEWORK_DATA").expect("CUEWORK_DATA is set")).unwrap().join(path)
}

#[test]
#[ignore = "needs Unicode's GraphemeBreakTest.txt"]
fn glyphs_are_unicodes_grapheme_clusters() {
    let samples = std::fs::read_to_string(data("unicode/GraphemeBreakTest.txt")).unwrap();
    let (mut simulation, mut count) = (simulation("texts.t = { text = '{sample}', values.sample = '' }"), 0);
    for line in samples.lines().filter(|line| line.starts_with('÷')) {
        let character = |code: &str| char::from_u32(u32::from_str_radix(code.trim(), 16).unwrap()).unwrap();
        let clusters = line.split('#').next().unwrap().split('÷').filter(|cluster| !cluster.trim().is_empty());
        let clusters: Vec<String> = clusters.map(|cluster| cluster.split('×').map(character).collect()).collect();
        simulation.submit(SetText::new("t").values([("sample", clusters.concat())]));
        assert!(run(&mut simulation, 1).is_empty());
        let text = simulation.text(TextId(0)).unwrap();
        let found: Vec<_> =
            text.glyphs.iter().map(|glyph| &text.plain[glyph.bytes[0] as usize..glyph.bytes[1] as usize]).collect();
        assert_eq!(found, clusters, "{line}");
        count += 1;
    }
    assert!(count > 700);
}

fn files_under(folder: PathBuf) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    entries.flat_map(|path| if path.is_dir() { files_under(path) } else { vec![path] }).collect()
}

#[test]
#[ignore = "needs Khronos's glTF sample models"]
fn every_sample_model_draws_and_imports() {
    let mut models = [files_under(data("gltf")), files_under(data("gltf-more"))].concat();
    models.retain(|path| path.extension().is_some_and(|kind| kind == "glb" || kind == "gltf"));
    assert!(models.len() > 15);
    for path in models {
        let (shell, scene) =
            (Shell::new(), json!({ "objects": { "whole": { "mesh": path }, "parts": { "import": path } } }));
        let simulation = Simulation::open(shell.write("s.json", scene.to_string()).path("s.json"), 1)
            .unwrap_or_else(|error| panic!("{error}"));
        let count = |object, key: &str| query(&simulation, object)[key].as_object().unwrap().len();
        assert_eq!(count("whole", "joints") + 1, count("parts", "nodes"), "{path:?}");
        assert!(simulation.vertices(NodeId(0)).len() >= 3, "{path:?}");
    }
}

#[test]
#[ignore = "needs Khronos's glTF sample models"]
fn a_draco_sample_has_the_shape_of_its_plain_twin_at_rest_and_posed() {
    for name in ["CesiumMan", "RiggedFigure"] {
        let paths = [format!("gltf/{name}/glTF-Binary/{name}.glb"), format!("gltf-more/{name}/glTF-Draco/{name}.gltf")];
        let mut twins = paths.map(|path| {
            let scene = json!({ "objects": { "o": { "mesh": data(&path), "animator": { "clip": "0" } } } });
            let shell = Shell::new();
            Simulation::open(shell.write("s.json", scene.to_string()).path("s.json"), 1).unwrap()
        });
        for _ in 0..2 {
            let [plain, packed] = twins.each_ref().map(|twin| twin.vertices(NodeId(0)));
            // They are under 2 m tall, with positions of 11 bits and weights of 8.
            let gap = crate::compressed::farthest(&plain, &packed);
            assert!(gap < 0.002, "{name} is {gap} m off");
            twins.iter_mut().for_each(|twin| drop(run(twin, 25)));
        }
    }
}

#[test]
#[cfg(feature = "render")]
#[ignore = "needs Khronos's glTF sample models and a GPU adapter"]
fn the_gpu_poses_sample_models_as_the_cpu_does() {
    for (path, clip, tolerance) in
        [("Fox/glTF-Binary/Fox.glb", "Run", 1e-3), ("RobotExpressive/RobotExpressive.glb", "Dance", 1e-4)]
    {
        let (shell, scene) = (
            Shell::new(),
            json!({ "objects": { "o": { "mesh": data("gltf").join(path), "animator": { "clip": clip } } } }),
        );
        let mut simulation = Simulation::open(shell.write("s.json", scene.to_string()).path("s.json"), 1).unwrap();
        run(&mut simulation, 20);
        crate::render::assert_deforms_as_the_cpu_does(&simulation, tolerance);
    }
}
