//! What the dashboard's page is told. The page itself is tested in a browser, from `tests/dashboard`.

mod picking;
mod previews;
mod truth;

use cuework::Simulation;
use cuework::command::{Execute, Interact};
use serde_json::{Value, json};

use crate::server::{Http, Served, eventually, toggle};
use crate::support::{GALLERY, GALLERY_SCRIPT, Shell, YARD, run, scene, simulation};

const ASK: &str = "/dashboard/ask";
const VAULT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/vault/scene.toml");

fn open(simulation: &mut Simulation) -> Http {
    Http::new(
        simulation.dashboard("127.0.0.1:0").unwrap().trim_start_matches("http://").trim_end_matches('/').to_owned(),
    )
}

fn state(page: &Http, world: &str, object: &str, tick: Option<u64>) -> Value {
    page.post(
        ASK,
        json!({ "world": world, "ask": "actor", "tick": tick, "actor": { "kind": "object", "name": object } }),
    )["state"]
        .take()
}

fn preview(kind: &str, object: &str, mut more: Value) -> Value {
    (more["kind"], more["object"]) = (kind.into(), object.into());
    json!({ "ask": "preview", "preview": more })
}

fn questions() -> Vec<Value> {
    let door = json!({ "kind": "object", "name": "door" });
    let plain =
        ["status", "about", "timing", "warnings", "events", "mail", "graph", "map"].map(|ask| json!({ "ask": ask }));
    let others = [
        json!({ "ask": "actors", "limit": 99, "open": ["door", "crate"] }),
        json!({ "ask": "actor", "actor": door }),
        json!({ "ask": "mail", "actor": door }),
        json!({ "ask": "marks", "bins": 50 }),
        json!({ "ask": "why", "object": "door" }),
        json!({ "ask": "next", "on": { "event": "var_changed" } }),
        json!({ "ask": "pick", "shot": { "size": [9, 9] }, "at": [0.5, 0.5] }),
        json!({ "ask": "outline", "object": "guard" }),
        preview("group", "door", json!({ "key": "Open", "phase": 0.5 })),
        preview("text", "sign", json!({ "stage": "outro", "phase": 0.1 })),
        preview("clip", "guard", json!({ "clip": "Walk", "phase": 0.5 })),
        preview("mix", "guard", json!({ "mix": "gait", "at": [1, 1], "phase": 0 })),
        preview("emitter", "grinder", json!({ "system": "sparks", "phase": 0.3 })),
    ];
    [plain.to_vec(), others.to_vec()].concat()
}

#[test]
fn looking_at_the_present_and_the_past_changes_nothing() {
    let [mut watched, mut alone] = [(); 2].map(|()| Simulation::open(GALLERY, 2).unwrap());
    let page = open(&mut watched);
    std::thread::scope(|scope| {
        let looking = scope.spawn(|| {
            for (mut question, tick) in [None, Some(7), None]
                .into_iter()
                .flat_map(|tick| questions().into_iter().map(move |question| (question, tick)))
            {
                question["tick"] = json!(tick);
                page.post(ASK, question);
            }
        });
        while !looking.is_finished() || watched.tick() < 100 {
            for simulation in [&mut watched, &mut alone] {
                (simulation.tick() % 30 == 0)
                    .then(|| ["lever", "door"].map(|object| simulation.submit(Interact::new(object))));
            }
            assert_eq!((run(&mut watched, 1), watched.hash()), (run(&mut alone, 1), alone.hash()));
            std::thread::sleep(std::time::Duration::from_millis(5));
        }
    });
    let timing = page.post(ASK, json!({ "ask": "timing" }));
    assert!(timing["waterfall"]["measured"] == true && timing["means"]["physics"].as_f64() > Some(0.0), "{timing}");
    assert_eq!(
        state(&page, "", "door", None),
        serde_json::to_string(&alone.read(cuework::command::Query::new().object("door")).unwrap())
            .unwrap()
            .parse::<Value>()
            .unwrap()
    );
}

#[test]
fn a_hosts_clock_is_paused_stepped_and_stopped_at_an_event() {
    let mut simulation = simulation(YARD);
    let page = open(&mut simulation);
    let mut frames = |count| {
        (0..count).for_each(|_| _ = simulation.advance(0.1, 30).unwrap());
        simulation.tick()
    };
    assert_eq!(frames(1), 6);
    page.post(ASK, json!({ "ask": "clock", "step": 2 }));
    assert_eq!(frames(3), 8);
    page.post(ASK, json!({ "ask": "clock", "paused": false, "speed": 2 }));
    page.post(ASK, json!({ "ask": "break", "on": { "event": "action_completed", "object": "c*" } }));
    page.post(ASK, json!({ "ask": "command", "text": r#"{"cmd": "execute", "object": "cart"}"# }));
    assert_eq!([frames(1), frames(20)], [20, 68]);
    let status = page.post(ASK, json!({ "ask": "status" }));
    assert!(status["paused"] == true && status["hit"]["tick"] == 67 && status["last"] == 68, "{status}");

    page.refuses(
        403,
        ASK,
        json!({ "ask": "command", "text": r#"{"cmd": "reload_scene", "scene": "../a.toml"}"# }),
        "outside",
    );
    page.with("Origin", "https://game.example").refuses(403, ASK, json!({ "ask": "status" }), "Origin");
    for (address, words) in [("0.0.0.0:0", "not loopback"), ("7750", "no address")] {
        assert!(simulation.dashboard(address).unwrap_err().to_string().contains(words));
    }
    assert!(page.send("GET", "/", &[]).is_err(), "the first has been closed");
}

#[test]
fn the_history_follows_rollbacks_reloads_and_loads() {
    let mut simulation = simulation(YARD);
    let page = open(&mut simulation);
    let x = |tick| state(&page, "", "cart", Some(tick))["nodes"]["Root"]["position"][0].as_f64().unwrap().round();
    run(&mut simulation, 10);
    let (before, save) = (simulation.snapshot().unwrap(), simulation.save_bytes().unwrap());
    simulation.submit(Execute::new("cart"));
    run(&mut simulation, 700);
    assert_eq!([x(10), x(40), x(650)], [0.0, 3.0, 6.0]);

    simulation.restore(&before).unwrap();
    run(&mut simulation, 30);
    simulation.submit(Execute::new("cart"));
    run(&mut simulation, 30);
    simulation.reload_scene(&scene(&YARD.replace("[6, 0, 0]", "[12, 0, 0]"))).unwrap();
    run(&mut simulation, 30);
    assert_eq!([x(40), x(60), x(80), x(9_999)], [0.0, 2.0, 8.0, 12.0]);
    let ticks = || {
        page.post(ASK, json!({ "ask": "events" }))
            .as_array()
            .unwrap()
            .iter()
            .map(|event| event["tick"].clone())
            .collect::<Vec<_>>()
    };
    assert_eq!(ticks(), [99, 70, 40], "the end, the reload and the start");

    simulation.load_bytes(&save).unwrap();
    run(&mut simulation, 5);
    assert_eq!((page.post(ASK, json!({ "ask": "status" }))["last"].take(), ticks()), (json!(15), Vec::new()));
    assert_eq!(page.post(ASK, json!({ "ask": "why", "object": "cart" }))["since"], 10);
}

#[test]
fn a_logs_marks_warnings_mail_wiring_and_previews() {
    let shell = Shell::new();
    shell.cuework(&["run", GALLERY, "--script", GALLERY_SCRIPT, "--ticks", "700", "--record", "a.mcap"]).expect(0, &[]);
    let page = Served::spawn(&shell, shell.command(&["replay", "a.mcap", "--dashboard"]));
    let ask = |question| page.post(ASK, question);
    eventually(|| ask(json!({ "ask": "status" }))["unread"] == 0);
    let warning = ask(json!({ "ask": "warnings" }))[0].take();
    assert_eq!(
        (&warning["name"], &warning["subject"], &warning["tick"]),
        (&json!("wiring_loop"), &json!("echo"), &json!(300))
    );
    let refused = ask(json!({ "ask": "events", "search": "refused -echo" }))[0].take();
    assert_eq!(
        ask(json!({ "ask": "why_event", "tick": 10, "event": refused["event"] }))["refusal"]["gate"],
        "?%Lever:=Unlocked"
    );
    assert_eq!(ask(json!({ "ask": "next", "tick": 50, "on": { "event": "action_started" } }))["hit"]["tick"], 580);

    let mail = ask(json!({ "ask": "mail", "tick": 581, "actor": { "kind": "group", "name": "door", "part": "Open" } }));
    let mail = mail["messages"]
        .as_array()
        .unwrap()
        .iter()
        .rev()
        .take(3)
        .map(|sent| json!([sent["way"], sent["from"], sent["record"]["name"]]));
    assert_eq!(
        Value::from_iter(mail),
        json!([["in", "door", "Start"], ["out", "door/Open", "action_started"], ["out", "door/Open", "Drive"]])
    );

    for (tick, passes) in [(20, false), (100, true)] {
        let graph = ask(json!({ "ask": "graph", "object": "lever", "tick": tick }));
        let end = |edge: &Value, end: &str| graph["vertices"][edge[end].as_u64().unwrap() as usize]["name"].clone();
        let edges: Vec<_> = graph["edges"]
            .as_array()
            .unwrap()
            .iter()
            .map(|edge| json!([end(edge, "from"), edge["kind"], end(edge, "to"), edge["passes"]]))
            .collect();
        assert!(
            [json!(["Arm", "gates", "Open", passes]), json!(["Unlock", "drives", "Arm", null])]
                .iter()
                .all(|edge| edges.contains(edge)),
            "{edges:?}"
        );
    }

    let turn = |key, time| {
        ask(preview("group", "door", json!({ "key": key, "phase": time })))["state"]["nodes"]["Hinge"]["rotation"][1]
            .as_f64()
            .unwrap()
    };
    assert!(
        turn("Open", 0.5) < -0.4 && (turn("Close", 0.5) - turn("Open", 0.5)).abs() < 1e-4 && turn("Close", 1.0) == 0.0
    );
    let weights = ask(preview(
        "mix",
        "guard",
        json!({ "mix": "gait", "at": [0.75, 0], "phase": 0 }),
    ))["state"]["animator"]["weights"]
        .take();
    assert_eq!(weights, json!({ "Stand": 0.5, "Walk": 0.5 }));
    assert_eq!(ask(preview("text", "sign", json!({ "stage": "default", "phase": 0.2 })))["state"]["stage"], "default");
    page.refuses(422, ASK, json!({ "ask": "command", "text": "{}" }), "cannot be changed");
    #[cfg(unix)]
    page.terminate();
}

#[test]
fn only_the_rows_on_the_screen_are_sent() {
    let objects = Value::from_iter(
        (0..20_000).map(|number| (format!("o{number}"), json!({ "prefab": "p", "position": [number, 0, 0] }))),
    );
    let prefab = json!({ "groups": { "Go": { "actions": { "Wait": { "keyframes": [{ "time": 1 }] } } } } });
    let mut simulation = simulation(&json!({ "prefabs": { "p": prefab }, "objects": objects }).to_string());
    let page = open(&mut simulation);
    let rows = page
        .post(ASK, json!({ "ask": "actors", "offset": 19_999, "limit": 50, "open": ["O19998"], "reveal": "o19999" }));
    let names: Vec<_> = rows["rows"]
        .as_array()
        .unwrap()
        .iter()
        .map(|row| json!([row["actor"]["name"], row["actor"]["part"]]))
        .collect();
    assert_eq!(
        (json!(names), &rows["total"], &rows["revealed"]),
        (json!([["o19998", null], ["o19998", "Go"], ["o19999", null]]), &json!(20_002), &json!(20_001))
    );
    for question in [json!({ "ask": "actors", "limit": 1_000_000 }), json!({ "ask": "map" }), json!({ "ask": "graph" })]
    {
        assert!(page.post(ASK, question).to_string().len() < 100_000);
    }
    assert_eq!(
        page.post(ASK, json!({ "ask": "map", "bounds": [9.5, -1, 12.5, 1] }))["shapes"].as_array().unwrap().len(),
        3
    );
}

#[test]
fn a_served_world_has_its_past_from_before_a_restart_and_its_roles() {
    let shell = Shell::new();
    let arguments = ["--data", "data", "--paused", "--token-file", "tokens"];
    let server = Served::start(shell.write("tokens", "boss\nfan observer\nann player=0"), &arguments);
    server.token("boss").post("hall/commands", toggle());
    server.token("boss").step("hall", 30);
    drop(server);

    let server = Served::start(&shell, &arguments);
    let ([boss, observer, player], ask) =
        (["boss", "fan", "ann"].map(|token| server.token(token)), |mut question: Value| {
            question["world"] = "hall".into();
            question
        });
    assert_eq!(state(&observer, "hall", "door", Some(15))["groups"]["Open"]["time"], 0.25);
    assert_eq!(observer.post(ASK, ask(json!({ "ask": "why", "object": "door" })))["chain"][0]["name"], "execute");
    let stop = ask(json!({ "ask": "break", "on": { "event": "action_completed" } }));
    for order in [
        &stop,
        &ask(json!({ "ask": "clock", "step": 1 })),
        &ask(json!({ "ask": "command", "text": toggle().to_string() })),
    ] {
        observer.expect(403, "POST", ASK, order);
    }
    player.expect(403, "POST", ASK, ask(json!({ "ask": "status" })));
    server.expect(401, "POST", ASK, ask(json!({ "ask": "status" })));
    assert!(server.download("/").starts_with(b"<!doctype html>"));

    boss.post(ASK, stop);
    assert_eq!(boss.step("hall", 500)["tick"], 60);
    boss.check_log("hall");
}

#[test]
fn every_file_of_the_page_is_built_in() {
    let (mut simulation, folder) = (simulation(YARD), crate::support::repo("io/inspect/src/dashboard/page"));
    let (page, mut unseen) = (open(&mut simulation), vec![folder.clone()]);
    while let Some(path) = unseen.pop() {
        match (std::fs::read_dir(&path), path.strip_prefix(&folder).unwrap().to_str().unwrap()) {
            (Ok(entries), _) => unseen.extend(entries.map(|entry| entry.unwrap().path())),
            (_, "index.html") => assert_eq!(page.download("/"), std::fs::read(&path).unwrap()),
            (_, name) => assert_eq!(
                page.download(&format!("/dashboard/page/{}", name.replace('\\', "/"))),
                std::fs::read(&path).unwrap()
            ),
        }
    }
}
