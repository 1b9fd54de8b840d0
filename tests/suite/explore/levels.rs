//! The levels in `tests/levels`, each of which has its true verdict on its first line.

use serde_json::json;

use super::Search;
use crate::support::{Shell, repo};

/// Those that take minutes without optimisation.
const SLOW: [&str; 7] =
    ["buttons-at-once", "door-for-two", "ferry", "friend-locked-in", "porter", "pushed-barrel", "slow-timer"];

fn judge(is_slow: bool) {
    let files = std::fs::read_dir(repo("tests/levels")).unwrap().map(|entry| entry.unwrap().path());
    let mut levels: Vec<_> = files.filter(|path| path.extension().is_some_and(|ending| ending == "toml")).collect();
    levels.retain(|path| SLOW.contains(&path.file_stem().unwrap().to_str().unwrap()) == is_slow);
    assert!(levels.len() >= SLOW.len());
    for path in levels {
        let text = std::fs::read_to_string(&path).unwrap();
        let truth = text.lines().next().unwrap().strip_prefix("# truth: ").unwrap();
        let search = Search::of_file(Shell::new(), path.to_str().unwrap(), i32::from(truth != "safe"), &[]);
        assert_eq!(search.truth(), truth, "{}", path.display());
        let scripts = std::fs::read_dir(search.shell.path("out")).unwrap();
        for script in scripts.map(|entry| std::fs::read_to_string(entry.unwrap().path()).unwrap()) {
            assert!(
                !text.contains("controller") && !text.contains("\"hero\"") || !script.contains("teleport"),
                "{script}"
            );
        }
        if search.found["goal"]["needs_luck"] == false && text.contains(r#"goal = ["%Exit:=Open"]"#) {
            let exit = search.replay("goal").remove(0);
            assert!(exit["states"].as_array().unwrap().contains(&json!("Open")), "{}: {exit}", path.display());
        }
    }
}

#[test]
fn each_level_gets_its_true_verdict() {
    judge(false);
}

#[test]
#[ignore = "needs a release build"]
fn each_slow_level_gets_its_true_verdict() {
    judge(true);
}

#[test]
fn what_it_cannot_cover_is_named() {
    let search = Search::of_file(Shell::new(), repo("tests/levels/watchman.toml").to_str().unwrap(), 1, &[]);
    let gap = &search.found["uncovered"][0];
    assert!(gap["object"] == "guard" && gap["feature"].as_str().unwrap().contains("sight"), "{gap}");
}

#[test]
fn one_player_cannot_do_the_work_of_two() {
    let level = repo("tests/levels/two-plates.toml");
    let alone = Search::of_file(Shell::new(), level.to_str().unwrap(), 1, &["--players", "1"]);
    assert_eq!((alone.truth(), &alone.found["players"]), ("unsolvable", &json!(["first"])));
    alone.shell.cuework(&["explore", level.to_str().unwrap(), "--players", "9"]).expect(2, &["at most 8"]);
}
