//! A world whose newest segment is damaged comes back whole, or refuses to run and is left alone.

use cuework_server::{Server, Settings};
use serde_json::json;

use super::{HALL, Http, Served, add, logged};
use crate::random::Dice;
use crate::support::{Shell, contents};

const COMMANDS: u64 = 12;

/// How a world came to its end.
#[derive(Clone, Copy, Debug)]
struct Life {
    is_killed: bool,
    is_restarted: bool,
    /// After the last command. From 600 on, there is a checkpoint among them.
    steps: u64,
}

/// Gives the newest segment's name.
fn live(shell: &Shell, life: Life) -> String {
    if life.is_restarted {
        Served::start(shell, &["--paused"]).step("hall", 7);
    }
    let server = Served::start(shell, &["--paused"]);
    for turn in 0..COMMANDS {
        server.step("hall", turn % 3);
        server.post("hall/commands", add("a"));
    }
    server.step("hall", life.steps);
    #[cfg(unix)]
    if !life.is_killed {
        server.terminate();
    }
    format!("cuework-data/worlds/hall/0000000{}.mcap", 1 + u8::from(life.is_restarted))
}

/// Whether a copy of the world with this as its segment runs. It fails unless that is whole, or else untouched.
fn comes_back(original: &Shell, segment: &str, bytes: &[u8], what: &str) -> bool {
    let shell = Shell::new();
    crate::support::copy_folder(&original.path(""), &shell.path(""));
    let before = contents(&shell.write(segment, bytes).path("cuework-data"));
    let settings = Settings {
        data: Some(shell.path("cuework-data")),
        ..Settings::new(vec![shell.path("hall.toml")], ([127, 0, 0, 1], 0).into())
    };
    let running = Server::start(&settings).unwrap();
    let server = Http::new(running.address().to_string());
    let runs = server.get("hall").get("error").is_none();
    if runs {
        server.step("hall", 1);
        assert_eq!(server.query("hall", "door")["vars"]["a"], COMMANDS, "{what}");
    } else {
        server.refuses(503, "hall/commands", add("a"), ".mcap");
        drop(running);
        assert!(contents(&shell.path("cuework-data")) == before, "{what}");
    }
    runs
}

/// `CUEWORK_DAMAGES` asks for more than 24 of each life.
#[test]
#[cfg(unix)]
fn damage_anywhere_loses_no_acknowledged_command() {
    let (mut dice, count) = (Dice(19), std::env::var("CUEWORK_DAMAGES").map_or(24, |count| count.parse().unwrap()));
    for (is_killed, is_restarted) in [(false, false), (false, true), (true, false), (true, true)] {
        for steps in [0, 3, 620] {
            let (shell, life) = (Shell::new(), Life { is_killed, is_restarted, steps });
            let segment = live(&shell, life);
            let (whole, mut recovered) = (shell.read(&segment), 0);
            let last_command = whole.windows(7).rposition(|bytes| bytes == b"set_var").unwrap();
            for trial in 0..count {
                let (mut bytes, is_bit) = (whole.clone(), trial % 3 > 0);
                // Steps take up most of a long log, but it is the commands that matter.
                let at = dice.below(if trial % 2 == 0 { last_command } else { whole.len() });
                match is_bit {
                    true => bytes[at] ^= 1 << dice.below(8),
                    false => {
                        bytes[at..].iter_mut().take(1 + dice.below(100)).for_each(|byte| *byte = dice.below(256) as u8)
                    }
                }
                let what = format!("{life:?}, trial {trial} at {at} of {}", whole.len());
                let runs = comes_back(&shell, &segment, &bytes, &what);
                assert!(runs || !is_bit || is_killed || steps == 0, "the closing save makes up for it: {what}");
                recovered += usize::from(runs);
            }
            println!("{life:?}: {recovered} of {count} came back whole, and the rest refused");
            assert!(steps < 600 || 4 * recovered > 3 * count, "a checkpoint makes up for most: {life:?}");
        }
    }
}

#[test]
fn a_write_that_a_crash_has_torn_is_no_damage() {
    let shell = Shell::new();
    let segment = live(&shell, Life { is_killed: true, is_restarted: false, steps: 1 });
    // A copy of the last command's chunk stands in for a further one that was not finished.
    let whole = shell.read(&segment);
    let command = whole.windows(7).rposition(|bytes| bytes == b"set_var").unwrap();
    let start =
        (0..command).rfind(|&at| whole[at] == 6 && whole[at + 3..at + 9] == [0; 6] && whole[at + 1] > 40).unwrap();
    for length in (1..130).step_by(9) {
        for zeros in [0, 4_096] {
            let torn = [&whole[..], &whole[start..][..length], &vec![0; zeros]].concat();
            assert!(comes_back(&shell, &segment, &torn, "torn"), "{length} bytes and {zeros} zeros");
        }
    }
}

#[test]
fn a_flag_goes_on_from_before_the_damage_and_keeps_a_copy() {
    let shell = Shell::new();
    let segment = live(shell.write("hall.toml", HALL), Life { is_killed: true, is_restarted: false, steps: 2 });
    let mut bytes = shell.read(&segment);
    let last = bytes.windows(7).rposition(|bytes| bytes == b"set_var").unwrap();
    bytes[last] ^= 1;
    shell.write(&segment, &bytes);
    Served::start(&shell, &[]).refuses(503, "hall/clock", json!({ "step": 1 }), "--allow-state-loss");
    let server = Served::start(&shell, &["--allow-state-loss"]);
    server.step("hall", 1);
    assert_eq!(server.query("hall", "door")["vars"]["a"], COMMANDS - 1);
    assert_eq!(shell.read(logged(&shell, "a copy is kept")[0]["copy"].as_str().unwrap()), bytes);
}
