//! What each fuzz target does with its bytes: parse them, and use whatever is accepted. Each says whether they were.
//!
//! `.ci/fuzz` runs these under libFuzzer. The suite runs them on their seeds, and on inputs that once broke them.

use std::path::Path;
use std::sync::{Arc, LazyLock};

use cuework::command::{PlaySound, PlayText, Query, RevealText, SetText};
use cuework::net::Message;
use cuework::view::SceneView;
use cuework::{Command, Reply, Scene, Simulation};
use cuework_actors::workers::Tuning;
use cuework_config::tag::{Address, Gate, Tag};
use cuework_io::{Log, Replay, ReplayError, save};
use cuework_server::submit::Body;
use cuework_server::wire::Decoder;

/// A scene with every system, and the files that an input may name.
pub const FILES: [(&str, &[u8]); 7] = [
    ("scene.toml", include_bytes!("../fixtures/1/scene.toml")),
    ("arm.gltf", include_bytes!("../fixtures/1/arm.gltf")),
    ("clock.lua", include_bytes!("../fixtures/1/clock.lua")),
    ("tone.wav", include_bytes!("../fixtures/1/tone.wav")),
    ("biped.gltf", include_bytes!("../scenarios/assets/biped.gltf")),
    ("level.gltf", include_bytes!("../scenarios/assets/level.gltf")),
    ("dot.png", include_bytes!("../scenarios/assets/dot.png")),
];

pub static YARD: LazyLock<Scene> = LazyLock::new(|| compile(FILES[0].1, ("", &[])).unwrap());

fn compile(scene: &[u8], (name, file): (&'static str, &[u8])) -> Option<Scene> {
    let (scene, file) = (scene.to_vec(), file.to_vec());
    let read = move |path: &str| match path {
        "scene.toml" => Ok(scene.clone()),
        _ if path == name => Ok(file.clone()),
        _ => Ok(FILES.iter().find(|(name, _)| *name == path).ok_or(std::io::ErrorKind::NotFound)?.1.to_vec()),
    };
    Scene::read("scene.toml", read).map_err(|error| error.to_string()).ok()
}

/// Steps, and then reads all that a host can.
fn exercise(simulation: &mut Simulation, steps: usize) {
    (0..steps).for_each(|_| simulation.step().unwrap());
    serde_json::to_string(&simulation.events().collect::<Vec<_>>()).unwrap();
    let Ok(Reply::Scene(SceneView { objects, texts, .. })) = simulation.read(Query::new().system("scene")) else {
        panic!("the scene cannot be read");
    };
    for name in objects.into_iter().take(20).chain(texts) {
        simulation.read(Query::new().object(name)).unwrap();
    }
    simulation.poses(0.5);
    simulation.mix(&mut [0.0; 64]);
    simulation.engine().draw_list(0, &[]).unwrap();
    simulation.save_bytes().unwrap();
}

fn play(scene: Option<Scene>) -> bool {
    scene.map(|scene| exercise(&mut Simulation::new(&scene, 1), 3)).is_some()
}

fn obey(scene: &Scene, commands: impl IntoIterator<Item = Command>) -> Simulation {
    let mut simulation = Simulation::new(scene, 1);
    for command in commands.into_iter().take(8) {
        // A log holds it as this text.
        let logged = serde_json::to_string(&command).unwrap();
        assert!(logged.parse::<Command>().is_ok_and(|read| read == command), "{logged}");
        // Baking the navmesh again would take most of the time.
        if !matches!(command, Command::ReloadScene(_)) {
            simulation.submit(command);
        }
        simulation.step().unwrap();
    }
    simulation
}

pub fn tags(data: &[u8]) -> bool {
    let text = String::from_utf8_lossy(data);
    let address = Address::parse(&text);
    if let Ok(address) = &address {
        assert_eq!(Address::parse(&address.to_string()).as_ref(), Ok(address));
    }
    let errors = [address.err(), Tag::parse(&text).err(), Gate::parse(&text).err()];
    errors.iter().flatten().map(|error| error.marked(&text)).filter(|marked| marked.contains('»')).count() < 3
}

pub fn markup(data: &[u8]) -> bool {
    const SIGN: &str = r#"texts.sign = { text = '<img src="dot.png"/>{who}', values.who = "Zoë", width = 90, anchors = [{ id = "a", snippet = "oë" }] }"#;
    static SCENE: LazyLock<Scene> = LazyLock::new(|| compile(SIGN.as_bytes(), ("", &[])).unwrap());
    let set = SetText::new("sign").text(String::from_utf8_lossy(data));
    let mut simulation = obey(&SCENE, [set.into(), PlayText::new("sign").into(), RevealText::new("sign").into()]);
    let is_taken = simulation.events().all(|event| event.kind.name() != "command_failed");
    exercise(&mut simulation, 1);
    is_taken
}

pub fn scenes(data: &[u8]) -> bool {
    play(compile(data, ("", &[])))
}

pub fn scripts(data: &[u8]) -> bool {
    let lines = cuework_systems::protocol::parse_script("script", data).map_err(|faults| faults.to_string());
    lines.map(|lines| exercise(&mut obey(&YARD, lines.into_iter().map(|line| line.command)), 1)).is_ok()
}

pub fn lua(data: &[u8]) -> bool {
    play(compile(b"objects.it = { script = 'it.lua', vars.n = 0 }", ("it.lua", data)))
}

/// The seeds' checksums are 0, which in MCAP means unchecked, so that changes reach what is behind them.
pub fn logs(data: &[u8]) -> bool {
    let replay = || -> Result<(), ReplayError> {
        let mut log = Log::read(Path::new("log"), data)?;
        // Most changes would otherwise stop it at the first hash.
        log.simulation_version = 0;
        let (mut replay, mut events) = (Replay::new(log, Tuning::new(1), 0)?, Vec::new());
        while events.len() < 1_000 && replay.step(u64::MAX, &mut events)? {}
        Ok(())
    };
    let outcome = replay();
    assert!(!matches!(outcome, Err(ReplayError::Failed(_))), "{outcome:?}");
    outcome.map_err(|error| error.to_string()).is_ok()
}

/// A part of a save, from its uncompressed bytes.
pub fn pack(part: &[u8]) -> Vec<u8> {
    [&(part.len() as u64).to_le_bytes()[..], &lz4_flex::block::compress(part)].concat()
}

/// A save from all that comes before its checksum.
pub fn seal(body: &[u8]) -> Vec<u8> {
    [body, &xxhash_rust::xxh3::xxh3_64(body).to_le_bytes()].concat()
}

/// The first byte says what the rest is: the exact part, the portable part, or the file. Each gets the right checksum.
pub fn saves(data: &[u8]) -> bool {
    let save = match data {
        [b'e', exact @ ..] => return save::decode_exact(&pack(exact)).is_ok(),
        [b'p', portable @ ..] => seal(&[&b"CUEWSAVE\x01\0\0\0"[..], &[0; 20], &pack(portable)].concat()),
        [_, file @ ..] => seal(file),
        [] => return false,
    };
    let mut simulation = Simulation::new(&YARD, 1);
    simulation.load_bytes(&save).map(|()| exercise(&mut simulation, 2)).is_ok()
}

/// As a request to a server, and as a message from one.
pub fn wire(data: &[u8]) -> bool {
    let request = Body::parse(data).and_then(|body| match (body.subscription(), body.input()) {
        (Some(subscription), _) => subscription.map(drop),
        (_, Some(input)) => input.map(drop),
        _ => body.commands().map(drop),
    });
    let message = serde_json::from_slice::<Message>(data).inspect(|message| drop(serde_json::to_string(message)));
    // A stored block of DEFLATE lets the input reach what lies behind the compression.
    let length = data.len() as u16;
    let stored = [&[0][..], &length.to_le_bytes(), &(!length).to_le_bytes(), data, &[0]].concat();
    let unpacked = [data, &stored].map(|packet| Decoder::new(1 << 20).decode(packet).is_ok_and(|all| !all.is_empty()));
    request.is_ok() || message.is_ok() || unpacked.contains(&true)
}

/// Any sound file. Most of the time goes to the framing, which is Cuework's own.
pub fn sounds(data: &[u8]) -> bool {
    let is_sound = cuework_io::sound::open("", Arc::from(data)).is_ok();
    if is_sound {
        let scene = compile(b"", ("it.wav", data)).unwrap();
        exercise(&mut obey(&scene, [PlaySound::new("voice").sound("it.wav").pitch(1.5).into()]), 1);
    }
    is_sound
}

/// glTF, or else OBJ.
pub fn models(data: &[u8]) -> bool {
    let is_gltf = matches!(data, [b'{', ..] | [b'g', b'l', b'T', b'F', ..]);
    let file = if is_gltf { "it.glb" } else { "it.obj" };
    let uses = ["mesh", "collider.mesh", if is_gltf { "import" } else { "collider.convex" }];
    let scene = |key| format!("prefabs.gate.vars.toll = 1\nobjects.it = {{ {key} = '{file}', solid = true }}");
    uses.map(|key| play(compile(scene(key).as_bytes(), (file, data)))).contains(&true)
}
