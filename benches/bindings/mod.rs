//! Reading 100,000 poses from C and from Python, against reading them from Rust.
//!
//! Each other language is a program that, for every line that it is sent, takes a step and answers with the seconds
//! that reading and summing the poses took. So the two sides take turns, frame by frame.

use std::hint::black_box;
use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use cuework::Simulation;
use serde_json::{Map, json};

use crate::bench::Bench;
use crate::props::prop;

const COUNT: usize = 100_000;
const HERE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/benches/bindings");

fn write_scene(folder: &Path) {
    let mut prop = prop();
    prop["on_start"] = json!(["!Bob"]);
    let place = |index: usize| (format!("p{index}"), json!({ "prefab": "prop", "position": [index, 0, 0] }));
    let objects: Map<_, _> = (0..COUNT).map(place).collect();
    let scene = json!({ "prefabs": { "prop": prop }, "objects": objects });
    std::fs::write(folder.join("scene.json"), scene.to_string()).unwrap();
}

fn rust(folder: &Path) -> impl FnMut() -> Duration + use<> {
    let mut simulation = Simulation::open(folder.join("scene.json"), 1).unwrap();
    move || {
        simulation.step().unwrap();
        simulation.events().for_each(drop);
        let began = Instant::now();
        let poses = simulation.poses(1.0);
        black_box(poses.iter().map(|pose| pose.position[1]).sum::<f32>());
        assert!(poses.len() >= COUNT);
        began.elapsed()
    }
}

#[allow(clippy::zombie_processes, reason = "it ends when its input is closed")]
fn other(program: &mut Command) -> impl FnMut() -> Duration + use<> {
    let mut child = program.arg("scene.json").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let (mut input, mut output) = (child.stdin.take().unwrap(), BufReader::new(child.stdout.take().unwrap()).lines());
    move || {
        writeln!(input).unwrap();
        let line = output.next().expect("it answers").unwrap();
        let [seconds, count, _sum] = line.split(' ').map(|word| word.parse().unwrap()).collect::<Vec<f64>>()[..] else {
            panic!("it said {line}")
        };
        assert!(count >= COUNT as f64);
        Duration::from_secs_f64(seconds)
    }
}

/// It needs the two libraries in the folder above this program's, and is left out if they are not there.
pub fn run(bench: &mut Bench) {
    let (program, scratch) = (std::env::current_exe().unwrap(), tempfile::tempdir().unwrap());
    let (built, folder) = (program.ancestors().nth(2).unwrap(), scratch.path());
    let (c, python) = (built.join("libcuework_c.so"), built.join("libcuework_python.so"));
    if !(c.exists() && python.exists()) {
        return;
    }
    bench.compare_parts(("bindings", "c"), "reading 100,000 poses: C / Rust", || {
        write_scene(folder);
        let mut cc = Command::new("cc");
        cc.args(["-O2", "-I../../io/c/include", "poses.c"]).arg(&c).arg("-o").arg(folder.join("poses"));
        assert!(cc.current_dir(HERE).status().unwrap().success());
        (other(Command::new(folder.join("poses")).current_dir(folder)), rust(folder))
    });
    bench.compare_parts(("bindings", "python"), "reading 100,000 poses: Python and NumPy / Rust", || {
        write_scene(folder);
        let package = folder.join("cuework");
        std::fs::create_dir_all(&package).unwrap();
        for file in std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/io/python/cuework")).unwrap().flatten() {
            if file.path().is_file() {
                std::fs::copy(file.path(), package.join(file.file_name())).unwrap();
            }
        }
        std::fs::copy(python, package.join("_native.abi3.so")).unwrap();
        let mut python = Command::new("python3");
        (other(python.arg(format!("{HERE}/poses.py")).env("PYTHONPATH", folder).current_dir(folder)), rust(folder))
    });
}
