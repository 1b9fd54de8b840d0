//! Past a limit comes a clear refusal, within a cap on memory and on processor time.

use serde_json::json;

use crate::support::{Outcome, Shell};

const MEMORY_MIB: u32 = 768;
/// For an unoptimised build.
const SECONDS: u32 = 90;

fn capped(shell: &Shell, arguments: &[&str]) -> Outcome {
    let script = format!("ulimit -d {} && ulimit -t {SECONDS} && exec \"$@\"", MEMORY_MIB << 10);
    let inner = shell.command(arguments);
    let mut command = std::process::Command::new("sh");
    command.args(["-c", &script, "sh"]).arg(inner.get_program()).args(arguments).current_dir(shell.path(""));
    Outcome::of(command)
}

fn lines(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(|index| line(index) + "\n").collect()
}

#[track_caller]
fn refuses(scene: impl AsRef<[u8]>, (name, file): (&str, &[u8]), words: &str) {
    capped(Shell::new().write("scene.toml", scene).write(name, file), &["check", "scene.toml"])
        .expect(2, &[words, "help: "]);
}

#[test]
fn a_scene_that_is_too_deep_or_too_large_is_refused() {
    let prefab = format!("[prefabs.p.nodes]\n{}[objects]\n", lines(1_000, |index| format!("N{index} = {{}}")));
    let heavy = format!(
        "prefabs.p.vars.n = 0\nprefabs.p.on_start = []\nprefabs.p.nodes.A.materials = {:?}\n[objects]\n",
        [""; 20_000]
    );
    let keys = "{ state = '@Zero' }, ".repeat(30);
    for (scene, words) in [
        (format!("a = {}", "[".repeat(400_000)), "nested more than 64 deep"),
        (format!("{{\"a\": {}{}}}", "[".repeat(400_000), "]".repeat(400_000)), "nested more than 64 deep"),
        (prefab + &lines(9_000, |index| format!("o{index}.prefab = 'p'")), "over 8388608 nodes"),
        (
            heavy + &lines(3_000, |index| format!("o{index} = {{ prefab = 'p', vars.n = {index} }}")),
            "copies its prefabs",
        ),
        (lines(2_000, |index| format!("objects.o{index}.body = {{}}")), "over 256 bodies"),
        (
            format!("objects.o.groups.G.actions.A.keyframes = [{keys}{{ time = 1e-6, state = '@Loop' }}]"),
            "over 100000 keys",
        ),
        (format!("objects.o.tags = ['={}']", "a".repeat(5_000)), "4096 bytes"),
        (format!("texts.t.text = '{}'", "<b>".repeat(100_000)), "32"),
        (format!("texts.t.text = '{}'", "a ".repeat(600_000)), "limit"),
        ("navmesh = {}\nobjects.o.collider.box = [1e5, 1, 1e5]".to_owned(), "too many"),
        ("navmesh.cell_size = 0.002\nobjects.o.collider.box = [9, 1, 9]".to_owned(), "127 cells in radius"),
        (lines(20, |index| format!("objects.o{index}.agent.height = {}", index + 1)), "at most 16 sizes"),
        (format!("[particles.p.nodes]\n{}", lines(300, |index| format!("n{index}.value = 1"))), "at most 256 nodes"),
        (lines(3_000, |index| format!("objects.o{index}.parent = 'none'")), "there is no object"),
    ] {
        refuses(scene, ("unused", &[]), words);
    }
    let shell = Shell::new();
    (0..70).for_each(|index| _ = shell.write(&format!("{index}.toml"), format!("include = ['{}.toml']", index + 1)));
    capped(&shell, &["check", "0.toml"]).expect(2, &["more than 64 deep"]);
    std::fs::File::create(shell.path("huge.toml")).unwrap().set_len(2 << 30).unwrap();
    capped(&shell, &["check", "huge.toml"]).expect(2, &["over 1073741824 bytes"]);
}

#[test]
fn an_asset_that_lies_or_expands_is_refused() {
    let model = |count: u64| {
        let accessors = json!([{ "componentType": 5126, "type": "VEC3", "count": count }]);
        let meshes = json!([{ "primitives": [{ "attributes": { "POSITION": 0 } }] }]);
        json!({ "asset": { "version": "2.0" }, "accessors": accessors, "meshes": meshes, "nodes": [{ "mesh": 0 }] })
            .to_string()
    };
    for count in [20_000_000, u64::MAX] {
        refuses("objects.o.mesh = 'm.gltf'", ("m.gltf", model(count).as_bytes()), "over the limit on size");
    }
    refuses("objects.o.mesh = 'm.glb'", ("m.glb", b"glTF\x02\0\0\0\x14\0\0\0\xff\xff\xff\xffJSON"), "cut short");
    let face = format!("v 0 0 0\nf {}", "1 ".repeat(20_000));
    refuses("objects.o.mesh = 'm.obj'", ("m.obj", face.as_bytes()), "over 10000 corners");

    // A baseline JPEG's headers for 65,000 pixels a side.
    let mut jpeg = Vec::new();
    image::RgbImage::new(8, 8).write_to(&mut std::io::Cursor::new(&mut jpeg), image::ImageFormat::Jpeg).unwrap();
    let frame = jpeg.windows(2).position(|marker| marker == [0xff, 0xc0]).unwrap();
    jpeg[frame + 5..][..4].copy_from_slice(&[0xfd, 0xe8, 0xfd, 0xe8]);
    refuses("materials.m.texture = 'a.jpg'", ("a.jpg", &jpeg), "16384");

    // 48 kHz in stereo, for 2³² frames, in one frame of silence.
    let info = [&b"\0\0\x22\x10\0\x10\0\0\0\0\0\0\0\x0b\xb8\x02\xf1\0\0\0\0"[..], &[0; 16]].concat();
    let silence = b"\xff\xf8\xca\x18\0\x7f\0\0\0\0\0\0\0\0";
    let comment = b"\x84\0\0\x08\xf0\xff\xff\xff\0\0\0\0";
    let page = [&b"OggS\0\x02"[..], &[0; 20], b"\x01\x0b\x03vorbis\xf0\xff\xff\xff"].concat();
    let wav = b"RIFF\xff\xff\xff\xffWAVEfmt \xf0\xff\xff\xff\x01\0";
    for sound in
        [[b"fLaC\x80", &info[..], silence].concat(), [b"fLaC\0", &info[..], comment].concat(), page, wav.to_vec()]
    {
        refuses("sounds = ['s']", ("s", &sound), "not a usable sound");
    }
}

#[test]
fn a_save_or_log_whose_lengths_lie_is_refused() {
    let shell = Shell::new();
    shell.write("scene.toml", "[objects.o]");
    shell.cuework(&["run", "scene.toml", "--save", "true.save", "--record", "true.mcap"]).expect(0, &[]);
    let pack = |part: &[u8]| [&(part.len() as u64).to_le_bytes()[..], &lz4_flex::block::compress(part)].concat();
    let exact = |part: &[u8]| [&shell.read("true.save")[..24], &(part.len() as u64).to_le_bytes(), part].concat();
    let portable = |part: &[u8]| [&b"CUEWSAVE\x01\0\0\0"[..], &[0; 20], part].concat();
    let objects = |count: u32, rest: &[u8]| {
        pack(&[&b"\x81\xa6actors\x81\xa7objects\xdd"[..], &count.to_be_bytes(), rest].concat())
    };
    for body in [
        exact(&[0xff; 40]),
        exact(&pack(b"\0\0\xff\xff\xff\xff\xff\xff\x7f")),
        portable(&objects(u32::MAX, &[])),
        portable(&objects(30_000_000, &vec![0x80; 30_000_000])),
        portable(&pack(&[&b"\x81\xa1x"[..], &[0x91; 100_000]].concat())),
    ] {
        shell.write("a.save", [&body[..], &xxhash_rust::xxh3::xxh3_64(&body).to_le_bytes()].concat());
        capped(&shell, &["run", "scene.toml", "--load", "a.save"]).expect(2, &["the save is damaged"]);
    }
    let log = shell.read("true.mcap");
    let topic = log.windows(12).rposition(|text| text == b"\x08\0\0\0commands").unwrap();
    let scene = log.windows(16).position(|text| text == b"scene/scene.toml").unwrap();
    // The high bytes of the lengths of the first record, of an attachment's name, and of a topic.
    for place in [13, scene - 1, topic + 3] {
        shell.write("a.mcap", [&log[..place], &[0xff], &log[place + 1..]].concat());
        capped(&shell, &["replay", "a.mcap"]).expect(2, &["the log is damaged"]);
    }
}

#[test]
fn a_run_that_would_never_end_is_refused() {
    let shell = Shell::new();
    shell.write("scene.toml", "").write("far.jsonl", r#"{"tick": 100000000000000, "cmd": "stop_all_sounds"}"#);
    capped(&shell, &["run", "scene.toml", "--script", "far.jsonl"]).expect(2, &["give --ticks"]);
    shell.write("t.toml", "[[case]]\nname = 'a'\nscene = ''\naudit = true\nticks = 100000000000");
    capped(&shell, &["test", "t.toml"]).expect(2, &["at most 10000000 ticks"]);
}

#[test]
fn all_emitters_together_are_bounded() {
    let (shell, emitters) = (Shell::new(), lines(600, |index| format!("objects.o{index}.particles = 'p'")));
    shell.write("scene.toml", emitters + "particles.p = { burst = 100000, max = 100000, life = [9, 9] }");
    shell.write(
        "s.jsonl",
        lines(2, |index| json!({ "tick": 2, "cmd": "query", "object": format!("o{}", 19 + index) }).to_string()),
    );
    let printed =
        capped(&shell, &["run", "scene.toml", "--script", "s.jsonl", "--ticks", "2", "--json"]).expect(0, &[]).stdout;
    assert!(printed.contains(r#""alive":100000"#) && printed.contains(r#""alive":0"#));
}
