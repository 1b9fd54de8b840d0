//! The fuzz targets on their seeds. With `CUEWORK_CORPUS`, the seeds are also written to that folder.

#[path = "../fuzz/parsers.rs"]
mod parsers;

use cuework::Simulation;
use cuework_server::wire::{Catalog, Message, Seed};
use serde_json::Value;

use crate::support::{Shell, repo, run, submit};

fn read(path: &str) -> Vec<u8> {
    std::fs::read(repo(path)).unwrap()
}

fn texts(texts: &[&str]) -> Vec<Vec<u8>> {
    texts.iter().map(|text| text.as_bytes().to_vec()).collect()
}

fn assets(extension: &str) -> Vec<Vec<u8>> {
    let paths = std::fs::read_dir(repo("tests/scenarios/assets")).unwrap().map(|entry| entry.unwrap().path());
    paths
        .filter(|path| path.extension().is_some_and(|own| own == extension))
        .map(|path| std::fs::read(path).unwrap())
        .collect()
}

/// Every case of the scenario files.
fn cases() -> Vec<Value> {
    let paths = std::fs::read_dir(repo("tests/scenarios")).unwrap().map(|entry| entry.unwrap().path());
    let files = paths.filter_map(|path| toml::from_str::<Value>(&std::fs::read_to_string(path).ok()?).ok());
    files.flat_map(|file| file["case"].as_array().unwrap().clone()).collect()
}

fn scripts() -> Vec<Vec<u8>> {
    let lines = (0..8).flat_map(|seed| crate::seeded::case(seed)["script"].as_array().unwrap().clone());
    let cast =
        [("hero", "player"), ("puppet", "crane"), ("lift", "cart"), ("t0", "sign"), ("o0", "crane"), ("G0", "Fold")];
    let recast = |line: Value| cast.iter().fold(format!("{line}\n"), |line, (old, new)| line.replace(old, new));
    lines.map(recast).collect::<Vec<_>>().chunks(3).map(|lines| lines.concat().into_bytes()).collect()
}

/// A short log with a message on every topic, and with no checksums.
fn log() -> Vec<u8> {
    let (shell, scene) = (Shell::new(), crate::support::compile("objects.o.vars.n = 0", &[]).unwrap());
    let mut simulation = Simulation::new(&scene, 1);
    simulation.record(shell.path("log")).unwrap();
    let (snapshot, save) = (simulation.snapshot().unwrap(), simulation.save_bytes().unwrap());
    submit(&simulation, r#"{"cmd": "play_sound", "voice": "v", "sound": "dot.png"}"#);
    run(&mut simulation, 1);
    simulation.restore(&snapshot).and(simulation.load_bytes(&save)).and(simulation.reload_scene(&scene)).unwrap();
    run(&mut simulation, 1);
    drop(simulation);
    let (written, mut bytes) = (shell.read("log"), std::io::Cursor::new(Vec::new()));
    let options = mcap::WriteOptions::new().calculate_chunk_crcs(false).calculate_attachment_crcs(false);
    let mut writer =
        options.calculate_data_section_crc(false).calculate_summary_section_crc(false).create(&mut bytes).unwrap();
    let summary = mcap::Summary::read(&written).unwrap().unwrap();
    summary
        .attachment_indexes
        .iter()
        .for_each(|index| writer.attach(&mcap::read::attachment(&written, index).unwrap()).unwrap());
    mcap::MessageStream::new(&written).unwrap().for_each(|message| writer.write(&message.unwrap()).unwrap());
    drop(writer);
    bytes.into_inner()
}

fn saves() -> Vec<Vec<u8>> {
    let save = read("tests/fixtures/1/tick-40.save");
    let body = &save[..save.len() - 8];
    let (exact, portable) = body[32..].split_at(u64::from_le_bytes(body[24..32].try_into().unwrap()) as usize);
    let unpack = |part: &[u8]| {
        lz4_flex::block::decompress(&part[8..], u64::from_le_bytes(part[..8].try_into().unwrap()) as usize).unwrap()
    };
    // Of another simulation version, so that it is the portable part that a changed file is opened by.
    vec![
        [&b"p"[..], &unpack(portable)].concat(),
        [&b"e"[..], &unpack(exact)].concat(),
        [b"f", &body[..12], &[0; 4], &body[16..]].concat(),
    ]
}

fn wire() -> Vec<Vec<u8>> {
    let simulation = crate::support::simulation("[objects.o]");
    let (level, state) = (simulation.engine().scene().clone(), simulation.engine().snapshot());
    let snapshot = serde_json::to_vec(&Message::from(Seed {
        files: Some(Catalog::of_scene(&level).into()),
        level,
        state,
        sounds: <_>::default(),
    }));
    let mut seeds = texts(&[
        r#"{"subscribe": {"mode": "thin", "events": ["*", "action_tick"], "objects": ["door*"]}}"#,
        r#"[{"tick": 3, "cmd": "key", "key": "W", "pressed": true}, {"cmd": "query", "object": "o", "id": 7}]"#,
        r#"{"input": {"tick": 9, "client": 4, "number": 2, "follows": true}, "commands": [{"cmd": "scroll", "delta": 1}]}"#,
        r#"{"event": "ack", "number": 1, "tick": 2, "replies": [{"id": "a", "value": {"nodes": {}}}]}"#,
        r#"{"event": "step", "tick": 2, "commands": [{"cmd": "halt", "object": "o"}], "sounds": {"a": "UklGRg=="}, "hash": "0"}"#,
        r#"{"event": "poses", "tick": 2, "poses": [{"id": 1, "position": [0, 0, 0], "rotation": [0, 0, 0, 1]}], "removed": [4]}"#,
    ]);
    let packed = serde_json::json!({ "event": "poses", "poses": [7, 4_099, -40, 300, "o", "Root"], "removed": [4] });
    seeds.extend([snapshot.unwrap(), rmp_serde::to_vec(&packed).unwrap()]);
    seeds
}

#[test]
fn each_target_takes_its_seeds_and_survives_their_halves() {
    let cases = cases();
    let texts_at = |pointer: &str| -> Vec<Vec<u8>> {
        let values = cases.iter().filter_map(|case| case.pointer(pointer));
        let values = values.flat_map(|value| value.as_object().map_or(vec![value], |files| files.values().collect()));
        values.filter_map(Value::as_str).map(|text| text.replace("assets/", "").into_bytes()).collect()
    };
    let mut dice = crate::random::Dice(0);
    let tags = (0..20)
        .map(|_| dice.tag().into_bytes())
        .chain(texts(&["=Door >0,1,0 ~Mark #Grab", "all:%A@B/C:!=D", "%K{n>=2}"]))
        .collect();
    let markup = (0..20)
        .map(|_| dice.markup().into_bytes())
        .chain(texts(&["<color value='#f00'><size value=40><i>a</i></></><anim id='wave' height=4>b</anim>"]))
        .collect();
    let obj =
        texts(&["v 0 0 0\nv 2 0 0\nv 1 0 1\nv 2 1 2\nvt 0 1\nvn 0 1 0\ng a\nf 1/1/1 2/1/1 3/1/1 -1/1/1\nf 1 2 4\n"]);
    let mut lua = texts_at("/files");
    lua.retain(|file| file.starts_with(b"function"));
    lua.extend(texts(&["function onTick(self) self.state.a = { ('a b'):gsub('%f[%w](%w-)%s*', '%1%1'), 2 ^ #'x', ('(a)'):find('%b()') } end"]));
    type Target = fn(&[u8]) -> bool;
    let targets: [(&str, Target, Vec<Vec<u8>>); 10] = [
        ("tags", parsers::tags, tags),
        ("markup", parsers::markup, markup),
        ("scenes", parsers::scenes, [vec![parsers::FILES[0].1.to_vec()], texts_at("/scene")].concat()),
        ("scripts", parsers::scripts, scripts()),
        ("lua", parsers::lua, lua),
        ("logs", parsers::logs, vec![log()]),
        ("saves", parsers::saves, saves()),
        ("wire", parsers::wire, wire()),
        ("sounds", parsers::sounds, ["ogg", "mp3", "wav"].map(assets).concat()),
        ("models", parsers::models, [assets("glb"), vec![crate::compressed::scatter()], assets("gltf"), obj].concat()),
    ];
    for (name, target, seeds) in targets {
        let tried = seeds.iter().take(8).inspect(|seed| _ = target(&seed[..seed.len() / 2]));
        assert!(tried.filter(|seed| target(seed)).count() > 0, "`{name}` takes none of its seeds");
        let found = std::fs::read_dir(repo("tests/fuzz/found").join(name)).into_iter().flatten();
        found.for_each(|entry| _ = target(&std::fs::read(entry.unwrap().path()).unwrap()));
        if let Some(folder) = std::env::var_os("CUEWORK_CORPUS").map(|corpus| std::path::Path::new(&corpus).join(name))
        {
            std::fs::create_dir_all(&folder).unwrap();
            seeds
                .iter()
                .enumerate()
                .for_each(|(index, seed)| std::fs::write(folder.join(index.to_string()), seed).unwrap());
        }
    }
}
