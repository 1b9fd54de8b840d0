//! What a client that runs nothing has to draw with, against what queries say.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use super::{Http, Served, Stream};
use crate::random::Dice;
use crate::support::{Shell, copy_folder, repo};

/// All that a thin client keeps.
#[derive(Default)]
struct Mirror {
    /// By node: its object, its name and its last pose.
    nodes: BTreeMap<u64, (String, String, Value)>,
    /// By section and id: the item, and the tick that it came with.
    items: BTreeMap<String, BTreeMap<u64, (Value, u64)>>,
    files: BTreeMap<String, String>,
    events: Vec<Value>,
}

impl Mirror {
    fn follow(&mut self, stream: &mut Stream) {
        stream.send(json!({ "ping": true }));
        for message in stream.until("pong") {
            let list = |key: &str| message[key].as_array().cloned().unwrap_or_default();
            match message["event"].as_str().unwrap() {
                "welcome" => *self = Self::default(),
                "files" => {
                    self.files.extend(serde_json::from_value::<BTreeMap<_, _>>(message["files"].clone()).unwrap())
                }
                "poses" => {
                    for id in list("removed").iter().filter_map(Value::as_u64) {
                        self.nodes.remove(&id);
                        self.items.entry("nodes".to_owned()).or_default().remove(&id);
                    }
                    for pose in list("poses") {
                        let name = |key: &str| pose[key].as_str().expect("a new node has its names").to_owned();
                        let node = self.nodes.entry(pose["id"].as_u64().unwrap());
                        node.or_insert_with(|| (name("object"), name("node"), Value::Null)).2 = pose.clone();
                    }
                }
                "view" => {
                    for (section, changes) in message["changes"].as_object().unwrap() {
                        let items = self.items.entry(section.clone()).or_default();
                        for (id, item) in changes.as_object().unwrap() {
                            items.insert(id.parse().unwrap(), (item.clone(), message["tick"].as_u64().unwrap()));
                        }
                        items.retain(|_, (item, _)| !item.is_null());
                    }
                }
                _ => self.events.push(message),
            }
        }
    }

    fn all(&self, section: &str) -> Vec<Value> {
        self.items.get(section).into_iter().flat_map(|items| items.values()).map(|(item, _)| item.clone()).collect()
    }

    fn item(&self, section: &str, id: &Value) -> Option<&(Value, u64)> {
        self.items.get(section)?.get(&id.as_u64()?)
    }

    fn objects(&self) -> BTreeSet<&str> {
        self.nodes.values().map(|(object, ..)| object.as_str()).collect()
    }

    /// Fails unless its nodes and animators are as queries have them.
    fn check_objects(&self, server: &Http, world: &str, tick: u64) {
        let scene =
            server.post(&format!("{world}/commands"), json!({ "cmd": "query", "system": "scene" }))["value"].take();
        assert_eq!(self.all("level")[0].get("materials").unwrap_or(&json!({})), &scene["materials"]);
        let mut count = 0;
        for object in scene["objects"].as_array().unwrap().iter().map(|name| name.as_str().unwrap()) {
            let view = server.query(world, object);
            for (name, node) in view["nodes"].as_object().unwrap().iter().filter(|_| self.objects().contains(object)) {
                let (own, look) = (&self.nodes[&node["id"].as_u64().unwrap()], self.item("nodes", &node["id"]));
                assert_eq!((&*own.0, &own.1), (object, name));
                count += 1;
                let is_drawn = ["shape", "mesh", "light", "camera"].iter().any(|key| !node[key].is_null());
                assert_eq!(look.is_some(), is_drawn, "{object}/{name} at {tick}");
                for key in ["shape", "mesh", "light", "camera", "materials"].into_iter().filter(|_| is_drawn) {
                    let expected = if node[key] == json!([]) { &Value::Null } else { &node[key] };
                    assert_eq!(&look.unwrap().0[key], expected, "{key} of {object}/{name} at {tick}");
                }
                assert_eq!(self.item("paint", &node["id"]).map_or(&Value::Null, |(coat, _)| coat), &node["paint"]);
            }
            let Some(weights) = view["animator"]["weights"].as_object().filter(|_| self.objects().contains(object))
            else {
                continue;
            };
            let mut nodes = view["nodes"].as_object().unwrap().values();
            let (animator, since) = nodes.find_map(|node| self.item("animators", &node["id"])).unwrap();
            assert_eq!(animator["state"], view["animator"]["state"]);
            let clips =
                Vec::from_iter(animator["clips"].as_array().unwrap().iter().filter(|clip| clip["layer"].is_null()));
            let number = |value: &Value| value.as_f64().unwrap();
            for (name, weight) in weights.iter().filter(|(name, _)| *name != "@Zero") {
                let sum: f64 =
                    clips.iter().filter(|clip| clip["clip"] == **name).map(|clip| number(&clip["weight"])).sum();
                assert!((sum - number(weight)).abs() < 0.04, "{animator} against {weights:?}");
            }
            if let ([clip], true) =
                (&clips[..], view["animator"]["montage"].is_null() && weights.values().eq([&json!(1.0)]))
            {
                let (time, phase) = (number(&view["animator"]["time"]), number(&view["animator"]["phase"]));
                let gap = (number(&clip["time"])
                    + number(&clip["speed"]) * (tick - since) as f64 / number(&scene["tick_rate"])
                    - time)
                    .abs();
                let gap = if clip["looping"] == true { gap % (time / phase) } else { gap };
                assert!(
                    phase == 0.0 || gap.min(time / phase - gap) < 0.025,
                    "{clip} since {since} is not at {time} by {tick}"
                );
            }
        }
        assert_eq!(count, self.nodes.len());
    }
}

fn feed(server: &Http, world: &str, script: &[Value], ticks: std::ops::Range<u64>) {
    let mut now = ticks.start;
    for line in
        script.iter().filter(|line| ticks.contains(&line["tick"].as_u64().unwrap()) && line["cmd"] != "reload_scene")
    {
        now = server.step(world, line["tick"].as_u64().unwrap() - now)["tick"].as_u64().unwrap();
        server.post(&format!("{world}/commands"), json!([line]));
    }
    server.step(world, ticks.end - now);
}

#[test]
#[cfg(feature = "script")]
fn a_player_can_draw_the_vault_all_the_way_through() {
    let shell = Shell::new();
    copy_folder(&repo("examples/vault"), &shell.path(""));
    let flags = [
        "serve",
        "scene.toml",
        "--listen",
        "127.0.0.1:0",
        "--paused",
        "--token-file",
        "tokens",
        "--rate",
        "99999",
        "--in-memory",
    ];
    let server = Served::spawn(&shell, shell.write("tokens", "boss\nann player=0").command(&flags));
    let script = Vec::from_iter(
        String::from_utf8(shell.read("script.jsonl")).unwrap().lines().map(|line| line.parse().unwrap()),
    );
    let (boss, mut stream, mut mirror) =
        (server.token("boss"), server.stream("vault", "mode=thin&token=ann"), Mirror::default());
    let mut met = BTreeSet::new();
    for tick in (1..=70).map(|lap| lap * 61) {
        feed(&boss, "vault", &script, tick - 61..tick);
        mirror.follow(&mut stream);
        if tick % 5 == 0 {
            mirror.check_objects(&boss, "vault", tick);
        }
        let own = boss.query("vault", "player");
        let camera = |value: &Value| glam::Vec3::from(serde_json::from_value::<[f32; 3]>(value.clone()).unwrap());
        assert!(
            camera(&mirror.all("camera")[0]["position"]).distance(camera(&own["controller"]["camera_position"])) < 1e-3
        );
        let rows = |choices: &Value, key: &str| {
            Vec::from_iter(choices.as_array().into_iter().flatten().map(|row| row[key].clone()))
        };
        let prompt = mirror.all("prompt").pop().unwrap_or_default();
        assert_eq!(
            rows(&prompt["choices"], "available"),
            rows(&own["interactor"]["focus"]["choices"], "available"),
            "{tick}"
        );
        assert!(!prompt.to_string().contains(['%', '@']), "{prompt}");

        let voices =
            boss.post("vault/commands", json!({ "cmd": "query", "system": "audio" }))["value"]["voices"].take();
        let sounds = Vec::from_iter(mirror.all("voices").into_iter().map(|voice| voice["sound"].clone()));
        assert!(
            voices.as_array().unwrap().iter().all(|voice| voice["gain"] == 0.0 || sounds.contains(&voice["sound"])),
            "{tick}"
        );
        assert!(
            sounds
                .iter()
                .all(|sound| rows(&voices, "sound").contains(sound)
                    && mirror.files.contains_key(sound.as_str().unwrap()))
        );
        for (id, (text, _)) in mirror.items.get("texts").into_iter().flatten() {
            let (view, reveal) = (boss.query("vault", text["name"].as_str().unwrap()), &mirror.items["reveals"][id].0);
            assert_eq!((&text["plain"], &reveal["playback"]), (&view["plain"], &view["playback"]));
            assert!(view["playback"] == "stopped" || reveal["revealed"] == view["revealed"]);
        }
        assert!(
            tick > 3_000 || mirror.all("texts").iter().all(|text| text["name"] != "farewell"),
            "it is not to be read ahead"
        );
        met.extend(mirror.items.iter().filter(|(_, items)| !items.is_empty()).map(|(section, _)| section.clone()));
    }
    let sections =
        ["animators", "camera", "effects", "level", "nodes", "player", "prompt", "reveals", "texts", "voices"];
    assert!(sections.iter().all(|section| met.contains(*section)), "{met:?}");

    // It can fetch the art, and not the scene or the script, even if it knows their hashes.
    assert!(mirror.files.keys().all(|path| path.starts_with("assets/")));
    let fetch = |token, path: &str| {
        let hash = ring::digest::digest(&ring::digest::SHA256, &shell.read(path));
        let hash = String::from_iter(hash.as_ref().iter().map(|byte| format!("{byte:02x}")));
        server.token(token).send("GET", &format!("vault/files/{hash}"), &[]).unwrap()
    };
    assert_eq!(fetch("ann", "assets/guard.glb"), (200, shell.read("assets/guard.glb")));
    assert_eq!(
        [fetch("ann", "roof.toml").0, fetch("ann", "guard.lua").0, fetch("boss", "guard.lua").0],
        [404, 404, 200]
    );
    assert_eq!(fetch("boss", "tokens").0, 404);
}

#[test]
#[cfg(feature = "script")]
fn a_random_level_is_mirrored_step_by_step() {
    for case in (0..4).map(crate::seeded::case) {
        let shell = crate::seeded::unpack(&case);
        let flags = ["serve", "scene.toml", "--listen", "127.0.0.1:0", "--paused", "--rate", "99999", "--in-memory"];
        let server = Served::spawn(&shell, shell.command(&flags));
        let world = server.get("/v1/worlds")[0]["name"].as_str().unwrap().to_owned();
        let (mut stream, mut mirror) = (server.stream(&world, "mode=thin&joints=true"), Mirror::default());
        for tick in (1..=case["ticks"].as_u64().unwrap() / 4).map(|lap| lap * 4) {
            feed(&server, &world, case["script"].as_array().unwrap(), tick - 4..tick);
            mirror.follow(&mut stream);
            mirror.check_objects(&server, &world, tick);
            assert_eq!(mirror.all("skeletons").len(), mirror.all("animators").len());
        }
    }
}

#[test]
fn a_radius_has_all_that_is_within_it_and_nothing_far_beyond() {
    for seed in 0..5 {
        let (shell, mut dice) = (Shell::new(), Dice(seed));
        let radius = [2.0, 7.0, 15.0, 30.0, 55.0][seed as usize];
        let mut point =
            move || glam::Vec3::from([(); 3].map(|()| (dice.below(2_001) as f32 / 1_000.0 - 1.0) * 1.6 * radius));
        let mut balls = BTreeMap::from_iter((0..40).map(|number| (format!("b{number}"), point())));
        let lines = balls.iter().map(|(name, place)| format!("{name} = {{ prefab = 'ball', position = {place} }}\n"));
        let scene = "name = 'hall'\nprefabs.ball = { shape.box = [1, 1, 1], groups.Nod.actions.Wait.keyframes = [{ time = 9 }] }\n[objects]\nhero.controller = {}\n";
        let server = Served::start(
            shell.write("hall.toml", scene.to_owned() + &String::from_iter(lines)),
            &["--paused", "--in-memory", "--rate", "99999"],
        );
        let mut stream = server.stream("hall", &format!("mode=thin&player=0&radius={radius}"));
        let (mut mirror, mut hero, mut counts) = (Mirror::default(), glam::Vec3::ZERO, [0; 2]);
        for round in 0..40 {
            // It creeps, and now and then leaps.
            hero += point() * if round % 8 == 7 { 0.4 } else { 0.03 };
            let [moved, gone, new] = [round, round * 7 % 40, 40 + round].map(|number| format!("b{number}"));
            let mut commands = vec![json!({ "cmd": "teleport", "object": "hero", "position": hero })];
            commands.extend(
                balls.remove(&gone).filter(|_| gone != moved).map(|_| json!({ "cmd": "despawn", "object": gone })),
            );
            for (name, cmd) in [(&moved, "teleport"), (&new, "spawn")] {
                if cmd == "spawn" || gone == moved || balls.contains_key(name) {
                    balls.insert(name.clone(), point());
                    commands.push(json!({ "cmd": cmd, "object": name, "position": balls[name] }));
                }
            }
            commands
                .iter_mut()
                .filter(|command| command["cmd"] == "spawn")
                .for_each(|spawn| spawn["prefab"] = "ball".into());
            commands.extend(balls.keys().map(|name| json!({ "cmd": "execute", "object": name, "action": "Nod" })));
            server.post("hall/commands", json!(commands));
            server.step("hall", 1);
            let before = Vec::from_iter(mirror.objects().into_iter().map(str::to_owned));
            mirror.follow(&mut stream);
            let known = mirror.objects();
            for (name, place) in &balls {
                let (distance, is_known) =
                    (((hero - *place).abs() - 0.5).max(glam::Vec3::ZERO).length(), known.contains(name.as_str()));
                assert!(
                    if is_known { distance <= 1.3 * radius + 1e-3 } else { distance > radius },
                    "{name} is {distance} m off"
                );
                counts[usize::from(is_known)] += 1;
            }
            assert_eq!(
                (mirror.all("nodes").len() + 1, known.iter().filter(|name| balls.contains_key(**name)).count() + 1),
                (known.len(), known.len())
            );
            let named = |event: &Value| event["object"].as_str().map(str::to_owned);
            let (gone, rest): (Vec<_>, Vec<_>) = mirror.events.iter().partition(|event| event["event"] == "despawned");
            assert!(rest.into_iter().filter_map(named).all(|name| known.contains(&*name) || before.contains(&name)));
            let lost = before.iter().filter(|name| *name != "hero" && !balls.contains_key(*name));
            assert!(round == 0 || lost.cloned().eq(gone.into_iter().filter_map(named)), "{:?}", mirror.events);
            mirror.events.clear();
        }
        assert!(counts.iter().all(|&count| count > 100), "{counts:?}");
    }
}

#[test]
fn each_player_reads_its_own_language_and_not_the_others_keys() {
    let shell = Shell::new();
    let scene = r##"
name = "hall"
locales = { en = "en.ftl", de = "de.ftl" }
materials.lit.color = "#ff0000"
particles.spark.burst = 3
texts.sign = { message = "sign" }
[objects]
ann = { controller = {}, interactor = {} }
bob = { position = [1, 0, 0], controller.player = 1, interactor = {} }
lever = { position = [0, 0, -1], tags = ["!Pull"], groups.Pull = { label = "pull", actions.Wait.keyframes = [{ time = 1 }] } }
[objects.pad]
position = [1, 0, -1]
typeable = true
key_action_group = "Press"
nodes = { Key_A.shape.sphere = 0.01, Key_B.shape.sphere = 0.01 }
states.Down = { visuals.materials = ["lit"], effect.system = "spark" }
groups.Press.actions.Push = { keyframes = [{ state = "Down" }, { time = 0.1, state = "Down" }, { time = 0.2, state = "@Zero" }] }
"##;
    shell
        .write("en.ftl", "sign = Exit\npull = Pull")
        .write("de.ftl", "sign = Ausgang\npull = Ziehen")
        .write("hall.toml", scene);
    let server = Served::start(
        shell.write("tokens", "boss\nann player=0\nbob player=1"),
        &["--token-file", "tokens", "--paused"],
    );
    let mut clients = ["ann&locale=de-AT", "ann", "bob"]
        .map(|token| (server.stream("hall", &format!("mode=thin&token={token}")), Mirror::default()));
    server.token("bob").post("hall/commands", json!({ "cmd": "type_key", "object": "pad", "key": "B" }));
    server.token("boss").step("hall", 3);
    let seen = clients.each_mut().map(|(stream, mirror)| {
        mirror.follow(stream);
        let (is_lit, sparks) = (json!(mirror.all("nodes")).to_string().contains("lit"), mirror.all("effects").len());
        json!([
            mirror.all("texts")[0]["plain"],
            mirror.all("prompt").first().map(|it| &it["choices"][0]["label"]),
            is_lit,
            sparks
        ])
    });
    assert_eq!(seen[..2], [json!(["Ausgang", "Ziehen", false, 0]), json!(["Exit", "Pull", false, 0])]);
    assert!(seen[2][2] == true && seen[2][1] != "Pull", "{}", seen[2]);
}

#[test]
fn a_client_is_told_which_files_and_faces_to_draw_with_and_not_where_a_hidden_object_sounds() {
    let shell = Shell::new();
    copy_folder(&repo("tests/scenarios/assets"), &shell.path(""));
    let scene = r##"
name = "hall"
texts.sign.text = 'a<b>B</b><i>I</i><color value="#ff000040">t</color>'
[objects]
hero = { controller = {}, listener = {} }
lamp.light = { type = "point", shadows = false }
dancer = { mesh = "biped.gltf", animator = { clips = ["moves.gltf"], clip = "moves.gltf#Walk" } }
ghost = { replicate_actions = false, audio = { sound = "tone.wav", loop = true, spatial = true, play_on_start = true } }
"##;
    shell.write("moves.gltf", shell.read("biped.gltf")).write("hall.toml", scene).write("tokens", "boss\nann player=0");
    let server = Served::start(&shell, &["--token-file", "tokens", "--paused"]);
    server.token("boss").step("hall", 3);
    let mut mirror = Mirror::default();
    mirror.follow(&mut server.stream("hall", "mode=thin&token=ann"));
    let (text, clip) = (&mirror.all("texts")[0], &mirror.all("animators")[0]["clips"][0]);
    let style = |glyph: &Value| {
        let font = &text["fonts"][glyph["font"].as_u64().unwrap() as usize];
        json!([font["bold"], font["italic"], glyph["color"][3]])
    };
    let styles = Value::from_iter(text["glyphs"].as_array().unwrap().iter().map(style));
    assert_eq!(styles, json!([[false, false, 255], [true, false, 255], [false, true, 255], [false, false, 64]]));
    assert!(
        clip["file"] == "moves.gltf" && clip["clip"] == "Walk" && mirror.files.contains_key("moves.gltf"),
        "{clip}"
    );
    assert!(mirror.all("nodes").iter().any(|node| node["shadows"] == false) && mirror.all("voices").is_empty());
}

#[test]
fn a_player_gets_a_level_without_the_wiring_in_its_extras() {
    let mut file = crate::gltf::Gltf::default();
    let position = file.accessor("VEC3", [0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 2.0, 0.0]);
    let glb = file.glb(json!({
        "meshes": [{ "primitives": [{ "attributes": { "POSITION": position } }] }],
        "nodes": [{ "name": "Safe", "mesh": 0, "extras": { "cuework": { "tags": ["=Gate"] } } }],
    }));
    let text = std::fs::read(repo("tests/scenarios/assets/level.gltf")).unwrap();
    for (name, bytes) in [("a.glb", glb), ("a.GLTF", [&b"\xef\xbb\xbf"[..], &text].concat())] {
        let (shell, scene) = (Shell::new(), format!("name = 'hall'\nobjects.level.mesh = '{name}'"));
        shell.write(name, &bytes).write("hall.toml", &scene).write("tokens", "boss\nann player=0");
        let server = Served::start(&shell, &["--token-file", "tokens", "--paused"]);
        let listed = server.stream("hall", "mode=thin&token=ann").find("files")["files"][name].take();
        let whole = server.stream("hall", "mode=replica&token=boss").find("snapshot")["scene"]["files"][name].take();
        let fetch = |token, hash: &Value| {
            server.token(token).send("GET", &format!("hall/files/{}", hash.as_str().unwrap()), &[]).unwrap()
        };
        assert_eq!((fetch("ann", &whole).0, fetch("boss", &whole).1), (404, bytes));
        let (_, plain) = fetch("ann", &listed);
        assert!(!String::from_utf8_lossy(&plain).contains("=Gate"));
        let vertices = || {
            let simulation = cuework::Simulation::open(shell.path("hall.toml"), 1).unwrap();
            simulation.vertices(simulation.node_id("level", "Root").unwrap())
        };
        let before = vertices();
        shell.write(name, plain);
        assert!(!before.is_empty() && vertices() == before);
    }
}
