//! What an edit costs in `cuework edit`, against reloading the same scene.

use std::path::Path;
use std::time::Instant;

use cuework::{Scene, Simulation};
use cuework_inspect::edit::{Editor, Project};
use serde_json::json;

use crate::bench::Bench;

fn seconds<T>(work: impl FnOnce() -> T) -> f64 {
    let began = Instant::now();
    std::hint::black_box(work());
    began.elapsed().as_secs_f64()
}

fn copy_folder(from: &Path, to: &Path) {
    std::fs::create_dir_all(to).unwrap();
    for entry in from.read_dir().unwrap().map(Result::unwrap) {
        match entry.path().is_dir() {
            true => copy_folder(&entry.path(), &to.join(entry.file_name())),
            false => _ = std::fs::copy(entry.path(), to.join(entry.file_name())).unwrap(),
        }
    }
}

fn measure(bench: &mut Bench, what: &str, path: &Path, object: &str) {
    let editor = Editor::start(Project::open(path).unwrap(), |_, _| (Vec::new(), true)).unwrap();
    let (mut world, mut least) = (Simulation::open(path, 1).unwrap(), f64::MAX);
    let drag = json!({ "op": "drag", "handles": [{ "object": object }], "drag": { "move": [0.01, 0, 0] } });
    let action = json!({ "act": "change", "label": "", "changes": [drag] });
    bench.rounds(&format!("an edit of {what} / a reload"), || {
        let edit = seconds(|| editor.act(serde_json::from_value(action.clone()).unwrap(), 0).unwrap());
        least = least.min(edit);
        edit / seconds(|| world.reload_scene(&Scene::open(path).unwrap()).unwrap())
    });
    let window = json!({ "read": "tree", "search": "", "open": [["objects"]], "offset": 0, "limit": 80 });
    let tree = seconds(|| editor.read(serde_json::from_value(window).unwrap()));
    bench.note(
        &format!("an edit of {what}, and a screen of its tree"),
        format!("{:.1} ms, {:.1} ms", least * 1e3, tree * 1e3),
    );
}

pub fn run(bench: &mut Bench) {
    if !bench.is_chosen("editor") {
        return;
    }
    let folder = tempfile::tempdir().unwrap();
    copy_folder(&Path::new(env!("CARGO_MANIFEST_DIR")).join("examples/vault"), folder.path());
    measure(bench, "the vault", &folder.path().join("scene.toml"), "lift");
    let object = |at: usize| {
        format!("[objects.p{at}]\nprefab = \"crate\"\nposition = [{}, 0, {}]\n\n", at % 100 * 2, at / 100 * 2)
    };
    let path = folder.path().join("crates.toml");
    std::fs::write(
        &path,
        format!("[prefabs.crate]\nshape.box = [1, 1, 1]\n\n{}", String::from_iter((0..10_000).map(object))),
    )
    .unwrap();
    measure(bench, "10,000 objects", &path, "p5000");
}
