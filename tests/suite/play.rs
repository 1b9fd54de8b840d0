//! `cuework play`, on a display of its own.

use std::io::{BufRead, BufReader, Lines};
use std::process::{Child, ChildStdout, Command, Stdio};

use crate::server::{Served, eventually};
use crate::support::{COURTYARD, Shell};

/// A process with its output, which ends with the test.
struct Running(Child, Lines<BufReader<ChildStdout>>);

impl Running {
    fn start(command: &mut Command) -> Self {
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let lines = BufReader::new(child.stdout.take().unwrap()).lines();
        Self(child, lines)
    }

    #[track_caller]
    fn wait_for(&mut self, words: &str) -> String {
        self.1
            .by_ref()
            .map(Result::unwrap)
            .find(|line| line.contains(words))
            .unwrap_or_else(|| panic!("it ended with no `{words}`"))
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        drop((self.0.kill(), self.0.wait()));
    }
}

/// An X server.
struct Desktop {
    name: String,
    _server: Running,
}

impl Desktop {
    fn start() -> Self {
        let arguments = "-displayfd 1 -nolisten tcp -noreset -screen 0 400x300x24";
        let mut server = Running::start(Command::new("Xvfb").args(arguments.split(' ')));
        Self { name: format!(":{}", server.wait_for("")), _server: server }
    }

    fn play(&self, shell: &Shell, arguments: &[&str]) -> Running {
        let mut command =
            shell.command(&[&["play", "--size", "320x200", "--mute", "--ticks", "7200"], arguments].concat());
        Running::start(command.env("DISPLAY", &self.name).env("CUEWORK_TOKEN", "ann").env_remove("WAYLAND_DISPLAY"))
    }

    fn send(&self, input: &str) {
        let mut command = Command::new("timeout");
        command.args(["60", "xdotool"]).args(input.split(' ')).env("DISPLAY", &self.name);
        assert!(command.output().unwrap().status.success(), "xdotool {input}");
    }
}

#[test]
#[ignore = "needs Xvfb, xdotool and a GPU adapter"]
fn a_player_joins_a_served_world_and_lets_go_of_its_keys_on_leaving() {
    let (desktop, shell) = (Desktop::start(), Shell::new());
    let server =
        Served::start(shell.write("tokens", "boss\nann player=0 replica"), &[COURTYARD, "--token-file", "tokens"]);
    let address = format!("{}/courtyard", server.address);
    shell.cuework(&["play", "--connect", &address]).expect(2, &["needs a token", "CUEWORK_TOKEN"]);

    let mut game = desktop.play(&shell, &["--connect", &address, "--record", "log"]);
    desktop.send("search --sync --name courtyard windowfocus --sync");
    desktop.send("keydown w");
    game.wait_for("looks at gate/Leaf");
    let input = serde_json::json!({ "cmd": "query", "system": "input" });
    let keys = || server.token("boss").post("courtyard/commands", input.clone())["value"]["keys"].to_string();
    assert_eq!(keys(), r#"["W"]"#);
    desktop.send("key ctrl+q");
    let ending = game.wait_for("finished with hash");
    assert!(game.0.wait().unwrap().success());
    eventually(|| keys() == "[]");
    assert!(shell.cuework(&["replay", "log"]).expect(0, &["verified"]).stdout.contains(&ending));
}

#[test]
#[ignore = "needs Xvfb, xdotool and a GPU adapter"]
fn a_player_walks_up_to_the_gate_and_opens_it_and_the_log_plays_back() {
    let (desktop, shell) = (Desktop::start(), Shell::new());
    let (play, send) = (|arguments: &[&str]| desktop.play(&shell, arguments), |input| desktop.send(input));
    let mut game = play(&[COURTYARD, "--record", "log"]);
    send("search --sync --name courtyard windowfocus --sync");
    send("keydown w");
    game.wait_for("looks at gate/Leaf");
    send("keyup w key e");
    game.wait_for("Open is refused");
    send("key Tab keydown e");
    game.wait_for("Unbar completes");
    send("keyup e key Tab sleep 0.2 key e");
    game.wait_for("Open completes");
    send("mousemove 100 100 click 1 sleep 0.2 mousemove_relative 40 0");
    assert!(game.wait_for("LookX").ends_with("value=40.0"));
    send("key ctrl+q");
    let ending = game.wait_for("finished with hash");
    assert!(game.0.wait().unwrap().success());

    assert!(shell.cuework(&["replay", "log"]).expect(0, &["verified"]).stdout.contains(&ending));
    let mut playback = play(&["log"]);
    playback.wait_for("Open completes");
    assert_eq!(playback.wait_for("finished with hash"), ending);
}

#[test]
fn with_no_display_it_says_what_to_install() {
    let shell = Shell::new();
    let mut command = shell.command(&["play", COURTYARD, "--record", "log", "--ticks", "1"]);
    let output =
        command.env_remove("DISPLAY").env_remove("WAYLAND_DISPLAY").env_remove("WAYLAND_SOCKET").output().unwrap();
    let message = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.code() == Some(2) && message.contains("xvfb") && !message.contains(".rs"), "{message}");
    assert!(!shell.path("log").exists());
}
