//! The server's routes, by way of a gateway.

use futures_util::StreamExt;
use serde_json::{Value, json};
use tokio::io::AsyncReadExt;

use super::{Cell, gateway, give, noise};
use crate::server::{HALL, add, eventually, last_hash, toggle};
use crate::support::Shell;

#[test]
fn flags_that_make_no_cluster_are_refused() {
    let (shell, closed) = (Shell::new(), std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap());
    shell.write("hall.toml", HALL).write("empty", "\n");
    let (url, refuses) = (format!("nats://ann:secret@{closed}"), |line: &str, words: &str| {
        let outcome = shell.cuework(&line.split(' ').collect::<Vec<_>>()).expect(2, &[words]);
        assert!(!outcome.stderr.contains("secret"), "{}", outcome.stderr);
    });
    refuses("worker hall.toml", "--nats <URL>");
    refuses("serve --cell a", "--nats <URL>");
    refuses("serve hall.toml --cell a", "cannot be used with");
    for (more, words) in [
        ("", "start `nats-server -js` there"),
        (" --lease 0", "from 1 to 300 seconds"),
        (" --cell a.b", "use 1 to 32"),
        (" --nats http://ann:secret@localhost", "write nats://HOST:4222"),
        (" --nats-credentials empty", "empty: it holds no credentials"),
        (" --nats-credentials absent", "cannot read the credentials"),
        (" --nats-ca empty", "empty: it holds no certificate"),
        (" --nats-cert empty", "--nats-key"),
    ] {
        refuses(&format!("worker hall.toml --nats {url}{more}"), words);
        refuses(&format!("serve --listen 127.0.0.1:0 --nats {url}{more}"), words);
    }
    for own in ["hall.toml", "--data d", "--in-memory", "--watch"] {
        refuses(&format!("serve --nats {url} {own}"), "cannot be used with");
    }
}

#[test]
#[ignore = "needs nats-server"]
fn worlds_are_made_listed_and_erased_through_any_gateway() {
    let (cell, shell) = (Cell::start(1, 2, &["--paused", "--capacity", "2"]), Shell::new());
    let (other, name) = (gateway(&shell, &cell.nats.url(), &[]), "Ünï .*>");
    eventually(|| cell.get("hall")["worker"].is_string());
    let kept = || ["cuework-logs", "OBJ_cuework-checkpoints"].map(|stream| cell.nats.count(stream));
    let (before, path) = (kept(), "%C3%BCn%C3%AF%20.*%3E");
    assert_eq!(cell.expect(201, "POST", "/v1/worlds", json!({ "name": name }))["paused"], true);
    other.refuses(409, "/v1/worlds", json!({ "name": name.to_uppercase() }), "already");
    other.refuses(404, "/v1/worlds", json!({ "scene": "hal" }), "`hall`");
    give(&other, path, add("a"));
    other.step(path, 5);
    let mut stream = other.stream(path, "");
    stream.find("welcome");

    cell.expect(204, "DELETE", path, "");
    assert_eq!(stream.find("closed")["code"], 1001);
    other.expect(404, "GET", path, "");
    assert_eq!(kept(), before);
    assert_eq!(other.expect(201, "POST", "/v1/worlds", json!({ "name": name }))["tick"], 0);
    cell.expect(204, "DELETE", path, "");
    cell.expect(201, "POST", "/v1/worlds", json!({ "name": name }));
    assert_eq!(give(&other, path, add("a"))["tick"], 0);
    assert_eq!(cell.fill(3), ["hall", name, "world-1", "world-2"]);
    cell.refuses(409, "/v1/worlds", "", "is full");
    assert!(cell.workers.iter().all(|worker| worker.served.metric("worlds") == 2.0));

    let url = cell.nats.url();
    shell
        .cuework(&["serve", "--listen", "127.0.0.1:0", "--nats", &url, "--lease", "9"])
        .expect(2, &["has --lease 3 and --replicas 1"]);
    assert_eq!(gateway(&shell, &url, &["--cell", "apart"]).get("/v1/worlds"), json!([]));
}

#[test]
#[ignore = "needs nats-server"]
fn roles_saves_replicas_and_the_dashboard_are_as_on_one_server() {
    let (cell, shell) = (Cell::start(1, 1, &["--paused"]), Shell::new());
    shell.write("tokens", "boss admin\nnear player=0 replica\nfar player=1\neye observer\n").write("hall.toml", HALL);
    let gateway = gateway(&shell, &cell.nats.url(), &["--token-file", "tokens"]);
    let (boss, knock) = (gateway.token("boss"), json!({ "cmd": "interact", "object": "door" }));
    gateway.refuses(401, "hall/commands", toggle(), "token");
    gateway.token("eye").refuses(403, "hall/commands", toggle(), "");
    gateway.token("far").refuses(403, "hall/commands", &knock, "go nearer");
    boss.refuses(400, "hall/commands", r#"{"cmd": "exectue"}"#, "`execute`");
    let mut replica = gateway.stream("hall", "mode=replica&token=near");
    replica.find("snapshot");
    replica.send(&knock);
    replica.send(toggle());
    let answers = [replica.next(), replica.next()].map(|answer| (answer["number"].as_u64(), answer["status"].as_u64()));
    assert!(answers.contains(&(Some(1), None)) && answers.contains(&(Some(2), Some(403))), "{answers:?}");
    assert_eq!(boss.step("hall", 1)["hash"], replica.find("step")["hash"]);

    // This takes several messages, on a line and in the log.
    let note = noise(90_000);
    let set = Value::from_iter(note.as_bytes().chunks(1_000).map(
        |part| json!({ "cmd": "set_var", "object": "door", "name": "note", "value": str::from_utf8(part).unwrap() }),
    ));
    boss.post("hall/commands", set);
    let status = boss.step("hall", 1);
    assert_eq!(replica.find("step")["commands"].as_array().unwrap().len(), 720);
    let read = boss.post(
        "hall/commands",
        json!([{ "cmd": "query", "id": 7, "object": "door" }, { "cmd": "query", "object": "gone" }]),
    );
    assert!(read["replies"][0]["id"] == 7 && read["replies"][1]["error"].is_string(), "{read}");
    shell.write("a.save", boss.download("hall/save"));
    assert_eq!(
        last_hash(&shell.cuework(&["run", "hall.toml", "--load", "a.save", "--ticks", "0", "--json"]).stdout),
        status["hash"]
    );
    boss.check_log("hall");

    let ask = |http: &crate::server::Http, mut question: Value| {
        question["world"] = "hall".into();
        http.post("/dashboard/ask", question)
    };
    assert_eq!(ask(&boss, json!({ "ask": "worlds" })), json!(["hall"]));
    assert_eq!(ask(&gateway.token("eye"), json!({ "ask": "status" }))["can_order"], false);
    assert!(ask(&boss, json!({ "ask": "events", "tick": 2 })).to_string().contains("action_started"));
    assert_eq!(ask(&boss, json!({ "ask": "clock", "step": 3 }))["tick"], 5);
}

#[test]
#[ignore = "needs nats-server"]
fn a_long_log_stays_within_its_budget_and_a_reloaded_scene_moves_with_its_world() {
    let mut cell = Cell::start(1, 2, &["--paused", "--disk-budget", "1"]);
    let owner = cell.take_owner("hall");
    owner.folder.0.write("hall.toml", format!("{HALL}\nextra = {{}}"));
    cell.post("hall/commands", json!({ "cmd": "reload_scene" }));
    let status = cell.step("hall", 60_000);
    let bytes = async |context: async_nats::jetstream::Context| {
        context.get_stream("cuework-logs").await.unwrap().cached_info().state.bytes
    };
    assert!(owner.served.metric("log_bytes_total") > 2e6);
    eventually(|| cell.nats.inside(bytes) < 5 << 18);
    let openings = cell.nats.stamps().iter().filter(|(.., stamp)| stamp["opens"] == true).count() as u64;
    // Each object has a chunk and a description, and two are scenes.
    assert_eq!(cell.nats.count("OBJ_cuework-checkpoints"), 2 * (openings + 2));

    let is_sound = async |context: async_nats::jetstream::Context| {
        let store = context.get_object_store("cuework-checkpoints").await.unwrap();
        let first = store.list().await.unwrap().next().await.unwrap().unwrap();
        store.get(&first.name).await.unwrap().read_to_end(&mut Vec::new()).await.unwrap() == first.size
    };
    assert!(cell.nats.inside(is_sound), "NATS's own clients read the objects, and check their digests");

    drop(owner);
    assert!(cell.query("hall", "extra")["nodes"].is_object());
    assert_eq!(cell.get("hall")["hash"], status["hash"]);
    cell.check_log("hall");
}

#[test]
#[ignore = "needs nats-server"]
fn a_loaded_save_outlasts_its_worker() {
    let mut cell = Cell::start(1, 2, &["--paused"]);
    let owner = cell.take_owner("hall");
    crate::server::flow::takes_up_a_save(&cell);
    drop(owner);
    give(&cell, "hall", add("a"));
    cell.step("hall", 1);
    assert_eq!(cell.query("hall", "door")["vars"]["a"], 2);
    cell.check_log("hall");
}
