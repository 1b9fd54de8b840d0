//! What a newcomer meets first: `demo`, `new`, `completions` and the vault.

use crate::support::Shell;

#[test]
#[cfg(all(feature = "server", feature = "script", unix))]
fn the_demo_plays_the_vault_from_any_folder_and_tidies_up() {
    use crate::server::{Served, eventually};

    let shell = Shell::new();
    shell.cuework(&["demo", "--listen", "0.0.0.0:0"]).expect(2, &["stays on loopback"]);
    let demo = Served::spawn(&shell, shell.command(&["demo", "--listen", "127.0.0.1:0"]));
    assert!(String::from_utf8(demo.download("/")).unwrap().contains("<title>"));
    // Only the script could have walked the player away from the start.
    eventually(|| demo.query("vault", "player")["nodes"]["Root"]["position"][0].as_f64().unwrap() > -3.0);
    demo.terminate();
    let left: Vec<_> = std::fs::read_dir(shell.path("")).unwrap().map(|entry| entry.unwrap().file_name()).collect();
    assert_eq!(left, ["server.log"]);
}

#[test]
fn a_new_level_passes_its_own_checks_and_replaces_nothing() {
    let shell = Shell::new();
    shell.cuework(&["new", "a b/é"]).expect(0, &[]);
    assert_eq!(shell.cuework(&["check", "a b/é/scene.toml"]).expect(0, &[]).stderr, "");
    shell.cuework(&["test", "a b/é/tests.toml"]).expect(0, &[]);
    shell.cuework(&["explore", "a b/é/scene.toml"]).expect(0, &[]);
    let json = |bytes: &[u8]| serde_json::from_slice::<serde_json::Value>(bytes).unwrap();
    assert_eq!(
        json(&shell.read("a b/é/scene.schema.json")),
        json(shell.cuework(&["schema", "scene"]).stdout.as_bytes())
    );

    shell.write("mine/tests.toml", "precious").cuework(&["new", "mine"]).expect(2, &["tests.toml", "there already"]);
    assert!(shell.read("mine/tests.toml") == b"precious" && !shell.path("mine/scene.toml").exists());
}

#[test]
fn completions_know_the_subcommands_and_their_flags() {
    for name in ["bash", "elvish", "fish", "powershell", "zsh"] {
        let script = Shell::new().cuework(&["completions", name]).expect(0, &[]).stdout;
        assert!(script.contains("explore") && script.contains("max-states"), "{name}");
    }
    Shell::new().cuework(&["completions", "csh"]).expect(2, &["zsh"]);
}

#[test]
#[cfg(feature = "script")]
fn the_vault_has_no_warnings_and_is_played_through() {
    let [scene, tests] = ["scene", "tests"].map(|name| crate::support::repo(&format!("examples/vault/{name}.toml")));
    assert_eq!(Shell::new().cuework(&["check", scene.to_str().unwrap()]).expect(0, &[]).stderr, "");
    Shell::new().cuework(&["test", tests.to_str().unwrap()]).expect(0, &[]);
}
