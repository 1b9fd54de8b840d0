//! The files that runs write: what they may replace, and what a failure or Ctrl-C leaves.

use std::os::unix::process::ExitStatusExt;
use std::process::{Command, Stdio};

use crate::support::{Outcome, Shell, YARD, contents};

const FLAGS: [&str; 4] = ["--record", "--save", "--audio", "--trace"];

fn yard() -> Shell {
    let shell = Shell::new();
    shell.write("s.toml", YARD);
    shell
}

/// Runs a line of `sh`, in which `cuework` is the binary.
fn sh(shell: &Shell, line: &str) -> Outcome {
    let mut command = Command::new("sh");
    command.args(["-c", &line.replace("cuework", env!("CARGO_BIN_EXE_cuework"))]).current_dir(shell.path(""));
    Outcome::of(command)
}

/// A whole file of each flag's kind.
fn samples(shell: &Shell) -> [Vec<u8>; 4] {
    FLAGS.map(|flag| {
        shell.cuework(&["run", "s.toml", "--ticks", "1", flag, &flag[2..]]).expect(0, &[]);
        shell.read(&flag[2..])
    })
}

#[test]
fn an_output_replaces_only_its_own_kind_or_an_empty_file() {
    let shell = yard();
    let mut foreign_log = mcap::Writer::new(std::io::Cursor::new(Vec::new())).unwrap();
    foreign_log.finish().unwrap();
    let others = [
        Vec::new(),
        YARD.into(),
        b"{}".into(),
        b"R".into(),
        b"RIFF....AVI ".into(),
        foreign_log.into_inner().into_inner(),
    ];
    let files = [&samples(&shell)[..], &others].concat();
    for (own, flag) in FLAGS.into_iter().enumerate() {
        for (kind, old) in files.iter().enumerate() {
            let before = contents(&shell.write("out", old).path(""));
            let outcome = shell.cuework(&["run", "s.toml", "--ticks", "5", flag, "out"]);
            if kind == own || old.is_empty() {
                outcome.expect(0, &[]);
                let after = contents(&shell.path(""));
                assert!(after.keys().eq(before.keys()) && after != before, "{flag} on {kind}");
            } else {
                outcome.expect(2, &["out: this is not a", "would be overwritten"]);
                assert!(contents(&shell.path("")) == before, "{flag} on {kind}");
            }
        }
    }
    shell.write("out", YARD).cuework(&["replay", "record", "--audio", "out"]).expect(2, &["not a WAV file"]);
    shell.write("s.toml", "explore.goal = ['%a:!Gone']\n[objects.a]\nstates.Gone = {}").write("found/goal.jsonl", YARD);
    shell.cuework(&["explore", "s.toml", "--out", "found"]).expect(2, &["not a script"]);
}

#[test]
fn a_run_that_fails_leaves_every_older_output() {
    let shell = yard();
    samples(&shell);
    shell.write("far.jsonl", r#"{"tick": 99999999999, "cmd": "stop", "object": "cart"}"#);
    let (before, all) = (contents(&shell.path("")), "--record record --save save --audio audio --trace trace");
    let mut lines = Vec::from(
        ["none.toml", "s.toml --script far.jsonl", "s.toml --load s.toml"]
            .map(|rest| format!("cuework run {rest} {all}")),
    );
    for flag in FLAGS {
        let (own, nowhere) = (format!("{flag} {}", &flag[2..]), format!("{flag} no/such"));
        lines.push(format!("cuework run s.toml --ticks 9 {}", all.replace(&own, &nowhere)));
        // The limit is in blocks, and stands in for a disk that fills at the start or on the way.
        let limits = if flag == "--save" { &[0][..] } else { &[0, 1, 8, 40] };
        lines.extend(limits.iter().map(|blocks| format!("ulimit -f {blocks}; cuework run s.toml --ticks 2000 {own}")));
    }
    for line in lines {
        sh(&shell, &line).expect(2, &[]);
        assert!(contents(&shell.path("")) == before, "{line}");
    }
}

#[test]
#[cfg(feature = "script")]
fn an_output_is_no_input_and_no_other_output() {
    let shell = yard();
    samples(&shell);
    shell.write("v.wav", shell.read("audio")).write("a.lua", "function onStart() audio.play('v.wav') end");
    shell.write("lua.toml", "objects.a.script = 'a.lua'");
    for line in ["lua.toml --audio v.wav", "s.toml --record z --save ./z"] {
        sh(&shell, &format!("cuework run --ticks 1 {line}")).expect(2, &["a file that it also uses"]);
    }
    sh(&shell, "cuework run s.toml --ticks 1 --record /dev/null --save /dev/null").expect(0, &[]);
}

#[test]
fn an_older_output_outlasts_any_number_of_kills() {
    let shell = yard();
    let [old, ..] = samples(&shell);
    for turn in 0..3 {
        let wav = format!("{turn}.wav");
        interrupt(&shell, &format!("run s.toml --ticks 99999999 --record record --audio {wav}"), &wav, 9);
    }
    assert_eq!(shell.read("record.cuework-old"), old);
}

#[test]
fn an_output_may_be_a_pipe_a_device_or_a_link() {
    let shell = yard();
    for (flag, sample) in FLAGS.into_iter().zip(samples(&shell)) {
        let run = format!("cuework run s.toml --ticks 1 {flag}");
        sh(&shell, &format!("rm -f pipe link; mkfifo pipe; cat pipe > piped & {run} pipe && wait")).expect(0, &[]);
        assert!(shell.read("piped").len() > 44 && shell.read("piped")[..4] == sample[..4], "{flag}");
        sh(&shell, &format!("{run} /dev/null && ln -s piped link && {run} link && test -L link")).expect(0, &[]);
    }
}

/// Sends a signal once `file` has grown, and waits for the process to end by it.
fn interrupt(shell: &Shell, arguments: &str, file: &str, signal: i32) {
    let mut command = shell.command(&arguments.split(' ').collect::<Vec<_>>());
    let mut child = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    while shell.path(file).metadata().map_or(0, |file| file.len()) < 50_000 {
        assert!(child.try_wait().unwrap().is_none(), "{arguments}");
        std::thread::sleep(std::time::Duration::from_millis(5));
    }
    sh(shell, &format!("kill -{signal} {}", child.id())).expect(0, &[]);
    assert_eq!(child.wait().unwrap().signal(), Some(signal), "{arguments}");
}

#[test]
fn a_signal_finishes_every_output_at_the_same_tick() {
    for signal in [2, 15] {
        let shell = yard();
        interrupt(
            &shell,
            "run s.toml --ticks 99999999 --record log --save save --audio wav --trace trace",
            "wav",
            signal,
        );
        let last = |arguments: &[&str]| {
            let outcome = shell.cuework(arguments).expect(0, &[]);
            assert!(!outcome.stderr.contains("cut short"));
            outcome.stdout.lines().last().unwrap().parse::<serde_json::Value>().unwrap()
        };
        let end = last(&["replay", "log", "--json"]);
        assert_eq!(last(&["run", "s.toml", "--load", "save", "--ticks", "0", "--json"]), end);
        assert_eq!(end["tick"], hound::WavReader::open(shell.path("wav")).unwrap().duration() / 800);
        serde_json::from_slice::<serde_json::Value>(&shell.read("trace")).unwrap();

        shell.write("long.toml", format!("[[case]]\nname = 'long'\nticks = 9999999\nscene = '''{YARD}'''\nexpect = [{{ event = {{ event = 'hit' }}, count = 0 }}]"));
        interrupt(&shell, "test long.toml --trace other", "other", signal);
        serde_json::from_slice::<serde_json::Value>(&shell.read("other")).unwrap();
    }
}

#[test]
#[cfg(feature = "render")]
#[ignore = "needs a Vulkan driver"]
fn a_signal_leaves_a_shorter_animation() {
    use image::AnimationDecoder;
    let shell = Shell::new();
    shell.write("s.toml", format!("{YARD}shape.box = [1, 1, 1]\non_start = ['!Run']"));
    interrupt(&shell, "render s.toml --to 20000 --size 320x240 --out a.png", "a.png", 2);
    let decoder = image::codecs::png::PngDecoder::new(std::io::Cursor::new(shell.read("a.png"))).unwrap();
    assert!((1..10_000).contains(&decoder.apng().unwrap().into_frames().collect_frames().unwrap().len()));
}
