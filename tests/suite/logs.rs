//! Logs: seeking in them, and those that are cut, damaged or foreign.

use std::io::Cursor;

use cuework::Tick;
use cuework::command::Execute;
use cuework_actors::workers::Tuning;
use cuework_io::{Log, Replay};

use crate::support::{Shell, YARD, run, simulation};

const RATE: Tick = 5;

/// Records `ticks` steps of the yard as `a.mcap`, and gives its bytes.
fn record(shell: &Shell, ticks: Tick) -> Vec<u8> {
    let mut simulation = simulation(&format!("tick_rate = {RATE}\n{YARD}"));
    simulation.record(shell.path("a.mcap")).unwrap();
    ["cart", "pump"].into_iter().for_each(|object| simulation.submit(Execute::new(object)));
    run(&mut simulation, ticks);
    simulation.stop_recording().unwrap();
    shell.read("a.mcap")
}

/// The tick that a log replays to, and whether it is cut.
fn replay(shell: &Shell, bytes: &[u8]) -> Result<(Tick, bool), String> {
    let log = Log::open(&shell.write("b.mcap", bytes).path("b.mcap")).map_err(|error| error.to_string())?;
    let is_cut = log.is_cut;
    let mut replay = Replay::new(log, Tuning::new(1), 0).unwrap();
    while replay.step(Tick::MAX, &mut Vec::new()).unwrap() {}
    Ok((replay.session.engine.tick(), is_cut))
}

#[test]
fn a_log_cut_at_any_byte_replays_to_within_a_second_or_is_refused() {
    let shell = Shell::new();
    let bytes = record(&shell, 17);
    let scene_end = bytes.windows(YARD.len()).position(|window| window == YARD.as_bytes()).unwrap() + YARD.len() + 4;
    for length in 0..bytes.len() {
        let outcome = replay(&shell, &bytes[..length]);
        if length < scene_end {
            assert!(outcome.unwrap_err().contains("b.mcap: the log is cut short inside its scene"), "at {length}");
            continue;
        }
        let written = bytes[..length].windows(9).filter(|window| window == b"\"digests\"").count() as Tick;
        let (tick, is_cut) = outcome.unwrap();
        assert!(is_cut && tick <= written && written <= tick + RATE, "at {length}: {tick} of {written}");
    }
    assert_eq!(replay(&shell, &bytes), Ok((17, false)));
    shell.write("c.mcap", &bytes[..bytes.len() / 2]).cuework(&["replay", "c.mcap"]).expect(0, &["c.mcap is cut short"]);
    shell.write("c.mcap", &bytes[..200]).cuework(&["replay", "c.mcap"]).expect(2, &["c.mcap", "inside its scene"]);
}

#[test]
fn a_log_with_any_byte_changed_is_refused() {
    let shell = Shell::new();
    let bytes = record(&shell, 7);
    for (index, flip) in (0..bytes.len()).flat_map(|index| [(index, 0x01), (index, 0x80)]) {
        let mut damaged = bytes.clone();
        damaged[index] ^= flip;
        assert!(
            replay(&shell, &damaged).is_err_and(|error| error.contains("b.mcap")),
            "byte {index} of {}",
            bytes.len()
        );
    }
    let mut damaged = bytes.clone();
    damaged[bytes.len() / 2] ^= 1;
    shell.write("c.mcap", damaged).cuework(&["replay", "c.mcap"]).expect(2, &["c.mcap: the log is damaged"]);
    shell.write("c.mcap", YARD).cuework(&["replay", "c.mcap"]).expect(2, &["not a Cuework log"]);
}

/// The log again, by way of another MCAP writer, with text replaced in its attachments and JSON messages.
fn rewrite(bytes: &[u8], replacements: &[(&str, &str)]) -> Vec<u8> {
    let edit = |data: &[u8]| {
        replacements.iter().fold(String::from_utf8(data.to_vec()).unwrap(), |text, (old, new)| text.replace(old, new))
    };
    let mut writer = mcap::Writer::new(Cursor::new(Vec::new())).unwrap();
    for index in mcap::Summary::read(bytes).unwrap().unwrap().attachment_indexes {
        let attachment = mcap::read::attachment(bytes, &index).unwrap();
        writer.attach(&mcap::Attachment { data: edit(&attachment.data).into_bytes().into(), ..attachment }).unwrap();
    }
    for message in mcap::MessageStream::new(bytes).unwrap().map(Result::unwrap) {
        writer.write(&mcap::Message { data: edit(&message.data).into_bytes().into(), ..message }).unwrap();
    }
    writer.finish().unwrap();
    writer.into_inner().into_inner()
}

#[test]
fn versions_and_divergence_are_told_apart() {
    let shell = Shell::new();
    let bytes = record(&shell, 7);
    let replay = |edits: &[(&str, &str)]| shell.write("b.mcap", rewrite(&bytes, edits)).cuework(&["replay", "b.mcap"]);
    let other_command = (r#""object":"pump""#, r#""object":"cart""#);
    replay(&[]).expect(0, &["verified"]);
    replay(&[other_command]).expect(1, &["diverged in step 0", "`actors`"]);
    replay(&[(r#""format_version":1"#, r#""format_version":2"#)]).expect(2, &["b.mcap", "format version 2", "newer"]);
    let foreign = replay(&[other_command, (r#""simulation_version":"#, r#""simulation_version":9"#)]);
    assert!(foreign.expect(0, &["cannot be checked"]).stdout.contains("Go completes"));
}

#[test]
fn a_replay_from_a_tick_starts_at_the_checkpoint_before_it() {
    let shell = Shell::new();
    record(&shell, 1300);
    let whole = shell.cuework(&["replay", "a.mcap", "--json", "--to", "1290"]).expect(0, &["1290 steps"]).stdout;
    let part = shell
        .cuework(&["replay", "a.mcap", "--json", "--from", "1250", "--to", "1290"])
        .expect(0, &["of 90 steps"])
        .stdout;
    assert!(part.starts_with(r#"{"tick":1250,"#) && whole.ends_with(&part), "{part}");
}

#[test]
fn a_log_that_begins_late_and_rolls_back_replays() {
    let (shell, mut simulation) = (Shell::new(), simulation(YARD));
    simulation.submit(Execute::new("pump"));
    run(&mut simulation, 10);
    simulation.record(shell.path("a.mcap")).unwrap();
    let before = simulation.snapshot().unwrap();
    run(&mut simulation, 20);
    simulation.restore(&before).unwrap();
    simulation.submit(Execute::new("cart"));
    run(&mut simulation, 5);
    simulation.stop_recording().unwrap();
    let replayed = shell.cuework(&["replay", "a.mcap"]).expect(0, &["25 steps"]).stdout;
    assert!(replayed.ends_with(&format!("15  finished with hash {:016x}\n", simulation.hash())), "{replayed}");
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_disk_is_reported() {
    Shell::new()
        .write("s.toml", YARD)
        .cuework(&["run", "s.toml", "--record", "/dev/full"])
        .expect(2, &["cannot write the log", "No space"]);
}

#[test]
fn a_log_that_carries_unmarked_utf_16_still_replays() {
    let shell = Shell::new();
    let written = record(&shell, 17);
    for unit in [u16::to_le_bytes, u16::to_be_bytes] {
        let mut writer = mcap::Writer::new(std::io::Cursor::new(Vec::new())).unwrap();
        for index in mcap::Summary::read(&written).unwrap().unwrap().attachment_indexes {
            let mut file = mcap::read::attachment(&written, &index).unwrap();
            if file.name.ends_with(".toml") {
                file.data =
                    str::from_utf8(&file.data).unwrap().encode_utf16().flat_map(unit).collect::<Vec<_>>().into();
            }
            writer.attach(&file).unwrap();
        }
        for message in mcap::MessageStream::new(&written).unwrap() {
            writer.write(&message.unwrap()).unwrap();
        }
        writer.finish().unwrap();
        assert_eq!(replay(&shell, &writer.into_inner().into_inner()), Ok((17, false)));
    }
}
