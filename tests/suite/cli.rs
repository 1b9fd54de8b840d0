//! The command line, as a user meets it.

use std::process::Stdio;

use crate::support::{Shell, WORKSHOP, WORKSHOP_SCRIPT, YARD};

/// Two relays that set each other off for ever.
const BUZZER: &str = "tick_rate = 1\n[objects.a]\non_start = ['!Go']\ngroups.Go = { on_completed = ['!Go'], actions.Wait.keyframes = [{ time = 0 }] }";

#[test]
fn the_workshop_is_clean_and_replays_to_its_hash() {
    let shell = Shell::new();
    assert_eq!(shell.cuework(&["check", WORKSHOP]).expect(0, &[]).stderr, "");
    let run = shell
        .cuework(&["run", WORKSHOP, "--script", WORKSHOP_SCRIPT, "--record", "w.mcap", "--sync-test"])
        .expect(0, &[]);
    assert!(
        run.stdout.contains("Open is refused: once Bolt Drawn") && run.stdout.contains("561  finished"),
        "{}",
        run.stdout
    );
    assert_eq!(shell.cuework(&["replay", "w.mcap"]).expect(0, &["561 steps"]).stdout, run.stdout);
}

#[test]
fn a_run_ends_by_default_when_only_loops_move() {
    let shell = Shell::new();
    let script = "{\"cmd\":\"execute\",\"object\":\"pump\"}\n\n{\"tick\":10.0,\"cmd\":\"EXECUTE\",\"object\":\"cart\"}";
    let run = shell
        .write("s.toml", YARD)
        .write("s.jsonl", script)
        .cuework(&["run", "s.toml", "--script", "s.jsonl", "--json"]);
    assert!(run.expect(0, &[]).stdout.lines().last().unwrap().starts_with(r#"{"tick":70,"event":"finished""#));
}

#[test]
fn a_run_waits_for_a_retry_that_can_now_start_and_for_no_other() {
    let scene = "[objects.lift]
        on_start = ['!Up']
        rules = [{ enter = ['!Down', '!Down ?Never'], retry = true }]
        states.Far = {}
        groups.Up = { can_be_interrupted = false, actions.A.keyframes = [{ time = 1, state = 'Far' }] }
        groups.Down.actions.A.keyframes = [{ time = 1, state = '@Zero' }]";
    let run = Shell::new().write("s.toml", scene).cuework(&["run", "s.toml", "--json"]).expect(0, &[]);
    assert!(run.stdout.lines().last().unwrap().starts_with(r#"{"tick":120,"event":"finished""#), "{}", run.stdout);
}

#[test]
fn a_run_waits_for_a_hold_to_confirm() {
    let scene = "[objects.p.interactor]\n[objects.a]\nposition = [0, 0, -1]\ngroups.Go = { confirm_time = 0.5, actions.A.keyframes = [{ time = 0 }] }";
    let (shell, script) = (Shell::new(), r#"{"tick":2,"cmd":"use","object":"p","pressed":true}"#);
    let run = shell.write("s.toml", scene).write("s.jsonl", script).cuework(&["run", "s.toml", "--script", "s.jsonl"]);
    assert!(run.expect(0, &[]).stdout.contains("33  finished"));
}

#[test]
fn endless_wiring_is_cut_off_and_summarised() {
    let run = Shell::new().write("s.toml", BUZZER).cuework(&["run", "s.toml"]).expect(0, &["still moving"]);
    assert!(run.stdout.contains("and 9800 more events") && run.stdout.lines().count() < 1010, "{}", run.stdout);
}

#[test]
fn a_closed_pipe_is_no_error_and_the_log_is_still_whole() {
    let shell = Shell::new();
    let mut command = shell.write("s.toml", BUZZER).command(&["run", "s.toml", "--json", "--record", "a.mcap", "-v"]);
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    drop((child.stdout.take(), child.stderr.take()));
    assert_eq!(child.wait().unwrap().code(), Some(0));
    shell.cuework(&["replay", "a.mcap"]).expect(0, &["3600 steps"]);
}

#[test]
fn every_malformed_script_line_is_reported_before_any_step() {
    let script = r#"{"cmd":"execute","object":"cart"}
{"cmd":"exectue","object":"cart"}
{"cmd":"seek","object":"cart","group":"Go"}
{"tick":-1,"cmd":"stop","object":"cart","imediate":true}
{"cmd":"#;
    let outcome =
        Shell::new().write("s.toml", YARD).write("s.jsonl", script).cuework(&["run", "s.toml", "--script", "s.jsonl"]);
    let words = [
        "s.jsonl:2:",
        "`execute`?",
        "s.jsonl:3:",
        "no `time`",
        "s.jsonl:4:",
        "`tick` cannot be -1",
        "`immediate`?",
        "s.jsonl:5:",
    ];
    assert_eq!(outcome.expect(2, &words).stdout, "");
}

#[test]
fn a_run_does_not_overwrite_its_own_input() {
    let shell = Shell::new();
    shell.write("s.toml", YARD).cuework(&["run", "s.toml", "--record", "./s.toml"]).expect(2, &["overwrite"]);
    shell
        .write("top.toml", "include = ['s.toml']")
        .cuework(&["run", "top.toml", "--save", "s.toml"])
        .expect(2, &["overwrite"]);
    assert_eq!(shell.read("s.toml"), YARD.as_bytes());
}

#[test]
fn names_cannot_drive_the_terminal() {
    let scene = "[objects.\"a\\u001b[2J\"]\non_start = ['!Go']\ngroups.Go.actions.Wait.keyframes = [{ time = 0 }]";
    let run = Shell::new().write("s.toml", scene).cuework(&["run", "s.toml"]).expect(0, &[]);
    assert!(run.stdout.contains(r"a\u{1b}[2J") && !run.stdout.contains('\u{1b}'));
}

#[test]
fn verbose_traces_each_message_with_its_cause() {
    let run = Shell::new().cuework(&["run", WORKSHOP, "--script", WORKSHOP_SCRIPT, "--ticks", "1", "-vv"]);
    run.expect(
        0,
        &[
            "step{tick=0}:decide",
            r#"id=0.1 cause=load kind="command" object="door" mail="interact""#,
            r#"id=0.2 cause=0.1 kind="mail" object="door" mail="Clause""#,
            "advance",
        ],
    );
}
