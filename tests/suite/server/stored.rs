//! Where worlds are kept, and what stands between a wrong scene and their state.

use serde_json::{Value, json};

use super::{HALL, Served, add, eventually, last_hash, logged, toggle};
use crate::support::{Shell, contents};

fn gain(server: &Served) -> Value {
    server.post("hall/commands", add("a"));
    server.step("hall", 1)
}

#[test]
fn worlds_are_kept_unless_they_are_in_memory() {
    for (flags, kept) in [(&[][..], 1), (&["--in-memory"], 0)] {
        let shell = Shell::new();
        gain(&Served::start(&shell, flags));
        assert_eq!(Served::start(&shell, flags).query("hall", "door")["vars"]["a"], kept);
        assert_eq!(std::fs::read_dir(shell.path("")).unwrap().count(), 2 + kept, "besides the scene and the log");
    }
}

#[test]
fn a_log_in_memory_stays_within_its_budget_and_replays() {
    let shell = Shell::new();
    let server = Served::start(&shell, &["--in-memory", "--paused", "--disk-budget", "1"]);
    let lengths = [(); 3].map(|()| {
        server.post("hall/commands", toggle());
        server.step("hall", 30_000);
        server.download("hall/log").len()
    });
    assert!(lengths[2] < 2 * lengths[0], "{lengths:?}");
    server.check_log("hall");
}

#[test]
fn another_level_of_the_same_name_is_refused_until_that_is_insisted_on() {
    let shell = Shell::new();
    let before = gain(&Served::start(&shell, &["--paused"]));
    shell.write("old.toml", HALL);
    for other in ["name = 'hall'", "name = 'hall'\nobjects = { crab = {}, door = {} }"] {
        let refused = shell.write("hall.toml", other).cuework(&["serve", "hall.toml", "--listen", "127.0.0.1:0"]);
        refused.expect(2, &["most of the world `hall`", "--allow-state-loss"]);
        assert_eq!(Served::start(shell.write("hall.toml", HALL), &[]).get("hall"), before);
    }
    let server = Served::start(shell.write("hall.toml", "name = 'hall'\n[objects.crab]"), &["--allow-state-loss"]);
    server.query("hall", "crab");
    let kept = logged(&shell, "a save of the world as it was").remove(0);
    let resumed =
        shell.cuework(&["run", "old.toml", "--load", kept["save"].as_str().unwrap(), "--ticks", "0", "--json"]);
    assert_eq!(last_hash(&resumed.stdout), before["hash"]);
    drop(server);

    // As the manual says to put it back.
    let segment = "cuework-data/worlds/hall/00000099.mcap";
    shell.write("hall.toml", HALL);
    shell
        .cuework(&["run", "hall.toml", "--load", kept["save"].as_str().unwrap(), "--ticks", "0", "--record", segment])
        .expect(0, &[]);
    assert_eq!(Served::start(&shell, &[]).get("hall"), before);
}

#[test]
fn a_watched_file_that_is_emptied_changes_nothing_and_a_smaller_loss_keeps_a_save() {
    for flags in [&["--watch", "--paused"][..], &["--watch", "--paused", "--in-memory"]] {
        let shell = Shell::new();
        let server = Served::start(&shell, flags);
        let (before, save) = (gain(&server), server.download("hall/save"));
        for (turn, text) in ["", "name = 'hall'"].into_iter().enumerate() {
            shell.write("hall.toml", text);
            eventually(|| logged(&shell, "an edit was refused").len() > turn);
            assert_eq!(server.get("hall"), before);
        }

        shell.write("hall.toml", HALL.replace("a = 0, ", ""));
        eventually(|| server.query("hall", "door")["vars"].get("a").is_none());
        shell.write("empty.toml", "");
        let second = server.download("hall/save");
        server.post("hall/commands", json!({ "cmd": "reload_scene", "scene": "empty.toml" }));
        let kept = logged(&shell, "a save of the world as it was");
        let saves =
            kept.iter().map(|line| server.download(&format!("hall/save?kept={}", line["kept"].as_str().unwrap())));
        assert!(saves.eq([save, second]));
        for name in ["0", "../world"] {
            server.expect(404, "GET", &format!("hall/save?kept={name}"), "");
        }
    }
}

#[test]
fn nothing_is_dropped_if_no_save_can_be_kept() {
    let shell = Shell::new();
    let server = Served::start(shell.write("empty.toml", ""), &["--paused"]);
    let before = gain(&server);
    let files = contents(&shell.write("cuework-data/worlds/hall/kept", "in the way").path("cuework-data"));
    server.refuses(
        507,
        "hall/commands",
        json!({ "cmd": "reload_scene", "scene": "empty.toml" }),
        "nothing was dropped",
    );
    assert!(server.get("hall") == before && contents(&shell.path("cuework-data")) == files);
}

#[test]
#[cfg(feature = "script")]
fn a_watched_include_or_script_that_is_emptied_changes_nothing() {
    let shell = Shell::new();
    let files =
        [("more.toml", "objects.lock.script = 'lock.lua'"), ("lock.lua", "function canExecute() return false end")];
    for (file, text) in files {
        shell.write(file, text);
    }
    let server =
        Served::start(shell.write("hall.toml", format!("include = ['more.toml']\n{HALL}")), &["--watch", "--paused"]);
    let before = gain(&server);
    for (turn, (file, text)) in files.into_iter().enumerate() {
        shell.write(file, "\n");
        eventually(|| logged(&shell, "an edit was refused").len() > turn);
        assert_eq!(server.get("hall"), before);
        shell.write(file, text);
    }
}

#[test]
fn a_segment_that_a_server_is_writing_is_not_replaced() {
    let shell = Shell::new();
    let _server = Served::start(&shell, &["--paused"]);
    let record = ["run", "hall.toml", "--ticks", "1", "--record", "cuework-data/worlds/hall/00000001.mcap"];
    shell.cuework(&record).expect(2, &["a server is writing it"]);
}
