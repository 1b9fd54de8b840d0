//! The mixed samples, and the files that they come from.

mod acoustics;
mod fidelity;

use std::f32::consts::TAU;

use cuework::{MIX_RATE, Simulation};

use crate::support::{COURTYARD, COURTYARD_SCRIPT, Shell, run, submit};

const RATE: usize = MIX_RATE as usize;

/// A second of 16-bit sound at 44.1 kHz, with a channel for each of `waves`.
fn wav(waves: &[fn(f32) -> f32]) -> Vec<u8> {
    let spec = hound::WavSpec {
        channels: waves.len() as u16,
        sample_rate: 44_100,
        bits_per_sample: 16,
        sample_format: hound::SampleFormat::Int,
    };
    let mut bytes = std::io::Cursor::new(Vec::new());
    let mut writer = hound::WavWriter::new(&mut bytes, spec).unwrap();
    (0..44_100)
        .flat_map(|frame| waves.iter().map(move |wave| wave(frame as f32 / 44_100.0)))
        .for_each(|sample| writer.write_sample((sample * 32_767.0) as i16).unwrap());
    writer.finalize().unwrap();
    bytes.into_inner()
}

fn sine(seconds: f32) -> f32 {
    0.5 * libm::sinf(TAU * 440.0 * seconds)
}

/// `sine.wav`, `left.wav` with that on one side, and `level.wav`, which stays at a half and so shows every gain.
fn studio(scene: &str) -> (Shell, Simulation) {
    let shell = Shell::new();
    shell.write("sine.wav", wav(&[sine])).write("left.wav", wav(&[sine, |_| 0.0])).write("level.wav", wav(&[|_| 0.5]));
    let simulation =
        Simulation::open(shell.write("s.toml", scene).path("s.toml"), 1).unwrap_or_else(|error| panic!("{error}"));
    (shell, simulation)
}

/// The left and the right of the next steps.
fn listen(simulation: &mut Simulation, steps: u64) -> [Vec<f32>; 2] {
    let (mut all, mut block) = (Vec::new(), [0.0; 4_096]);
    for _ in 0..steps {
        assert!(run(simulation, 1).iter().all(|event| event["event"] != "command_failed"));
        let count = simulation.mix(&mut block);
        all.extend(&block[..count]);
    }
    [0, 1].map(|side| all.iter().skip(side).step_by(2).copied().collect())
}

fn peak(samples: &[f32]) -> f32 {
    (samples.iter().fold(0f32, |peak, sample| peak.max(sample.abs())) * 100.0).round() / 100.0
}

fn cycles(samples: &[f32]) -> usize {
    samples.windows(2).filter(|pair| pair[0] < 0.0 && pair[1] >= 0.0).count()
}

fn steepest(samples: &[f32]) -> f32 {
    samples.windows(2).map(|pair| (pair[1] - pair[0]).abs()).fold(samples[0].abs(), f32::max)
}

#[test]
fn pitch_scales_the_frequency_and_the_length() {
    for (pitch, steps) in [(1.0, 60), (2.0, 30), (0.5, 120)] {
        let (_files, mut simulation) = studio("");
        submit(
            &simulation,
            &format!(r#"{{"cmd": "play_sound", "voice": "v", "sound": "sine.wav", "pitch": {pitch}}}"#),
        );
        let [left, right] = listen(&mut simulation, steps);
        assert!(cycles(&left).abs_diff(440) <= 1, "{} cycles at pitch {pitch}", cycles(&left));
        assert_eq!((peak(&left[left.len() - 400..]), &left), (0.5, &right));
        assert_eq!(peak(&listen(&mut simulation, 2)[0]), 0.0);
    }
}

#[test]
fn distance_and_side_are_heard_as_the_listener_faces() {
    for (position, yaw, expected) in [
        ([0, 0, -2], 0, [0.5, 0.5]),
        ([0, 0, -7], 0, [0.25, 0.25]),
        ([0, 0, -12], 0, [0.0, 0.0]),
        ([2, 0, 0], 0, [0.0, 0.5]),
        ([-7, 0, 0], 0, [0.25, 0.0]),
        ([0, 0, -2], 90, [0.0, 0.5]),
        ([1, 0, -1], 0, [0.27, 0.5]),
    ] {
        let audio = "{ sound = 'sine.wav', play_on_start = true, spatial = true, inner = 2, outer = 12 }";
        let scene = format!(
            "objects.ear = {{ rotation = [0, {yaw}, 0], listener = {{}} }}\nobjects.radio = {{ position = {position:?}, audio = {audio} }}"
        );
        let (_files, mut simulation) = studio(&scene);
        assert_eq!(listen(&mut simulation, 3).map(|side| peak(&side)), expected, "{position:?}");
    }
}

#[test]
fn stereo_keeps_its_sides_and_buses_add_up() {
    let (_files, mut simulation) = studio("buses = { a.volume = 0.5, b.volume = 0.2 }");
    submit(&simulation, r#"{"cmd": "play_sound", "voice": "a", "sound": "left.wav", "bus": "a"}"#);
    submit(&simulation, r#"{"cmd": "play_sound", "voice": "b", "sound": "level.wav", "bus": "b"}"#);
    assert_eq!(listen(&mut simulation, 3).map(|side| peak(&side)), [0.35, 0.1]);
    assert_eq!(Vec::from_iter(simulation.voices().iter().map(|voice| voice.gain)), [0.5, 0.2]);
}

#[test]
fn nothing_clicks_at_any_tick_rate() {
    for rate in [24, 60, 144, 1_000] {
        let (_files, mut simulation) = studio(&format!("tick_rate = {rate}\nbuses.b = {{}}"));
        let (before, mut heard) = (simulation.snapshot().unwrap(), Vec::new());
        for command in [
            r#"{"cmd": "play_sound", "voice": "v", "sound": "level.wav", "bus": "b", "loop": true, "pitch": 7}"#,
            r#"{"cmd": "set_bus_volume", "bus": "b", "volume": 0.1}"#,
            r#"{"cmd": "set_bus_volume", "bus": "b", "volume": 1}"#,
            r#"{"cmd": "stop_sound", "voice": "v"}"#,
            r#"{"cmd": "play_sound", "voice": "v", "sound": "level.wav", "pitch": 9}"#,
            r#"{"cmd": "play_sound", "voice": "v", "sound": "level.wav"}"#,
            r#"{"cmd": "play_sound", "voice": "v", "sound": "level.wav"}"#,
        ] {
            submit(&simulation, command);
            heard.append(&mut listen(&mut simulation, rate / 4)[0]);
        }
        simulation.restore(&before).unwrap();
        simulation.forget_future();
        heard.append(&mut listen(&mut simulation, rate / 4)[0]);
        assert_eq!((heard.len(), heard[RATE / 8], heard[heard.len() - 1]), (2 * RATE, heard[RATE / 5], 0.0));
        assert!(peak(&heard) >= 0.5 && steepest(&heard) < 0.006, "a step of {} at {rate} Hz", steepest(&heard));
    }
}

#[test]
fn a_loop_and_a_rollback_leave_the_wave_unbroken() {
    let (_files, mut simulation) =
        studio("tick_rate = 70\nobjects.o.audio = { sound = 'sine.wav', loop = true, play_on_start = true }");
    let mut heard = listen(&mut simulation, 100)[0].clone();
    let snapshot = simulation.snapshot().unwrap();
    simulation.restore(&snapshot).unwrap();
    heard.append(&mut listen(&mut simulation, 110)[0]);
    let error = (200..3 * RATE)
        .map(|frame| (heard[frame] - sine((frame % RATE) as f32 / RATE as f32)).abs())
        .fold(0.0, f32::max);
    assert!(error < 0.002, "{error}");
}

#[test]
fn states_cross_fade() {
    let (_files, mut simulation) = studio(
        "[objects.o]
        states.A.audio = { continuous_sound = 'level.wav', continuous_fade = [0.5, 0.5] }
        states.B.audio = { continuous_sound = 'left.wav', continuous_fade = [0.5, 0] }
        groups.Go.actions.Do.keyframes = [{ time = 0, state = 'A' }, { time = 1, state = 'B' }, { time = 3, state = '@Zero' }]",
    );
    submit(&simulation, r#"{"cmd": "execute", "object": "o", "action": "Go"}"#);
    let [left, _] = listen(&mut simulation, 120);
    let around = |seconds: f32| &left[(seconds * RATE as f32) as usize..][..110];
    let level = |seconds| around(seconds).iter().sum::<f32>() / 110.0;
    let wave = |seconds| peak(around(seconds)) - level(seconds);
    for (seconds, expected) in [(0.25, [0.25, 0.0]), (0.75, [0.5, 0.0]), (1.25, [0.25, 0.125]), (1.75, [0.0, 0.25])] {
        let found = [level(seconds), wave(seconds)];
        assert!((0..2).all(|part| (found[part] - expected[part]).abs() < 0.03), "{found:?} at {seconds} s");
    }
}

#[test]
fn the_file_is_as_long_as_the_run_and_a_replay_needs_no_sound_file() {
    let (shell, _) = studio("tick_rate = 70");
    shell.write(
        "s.jsonl",
        r#"{"tick": 3, "cmd": "play_sound", "voice": "v", "sound": "sine.wav", "loop": true}
        {"tick": 9, "cmd": "play_sound", "voice": "w", "sound": "absent.wav"}
        {"tick": 650, "cmd": "play_sound", "voice": "w", "sound": "./sine.wav", "pitch": 2}"#,
    );
    let call = ["run", "s.toml", "--script", "s.jsonl", "--ticks", "707", "--json"];
    let loud = shell.cuework(&[&call[..], &["--audio", "run.wav", "--record", "log"]].concat()).expect(0, &[]);
    assert_eq!(loud.stdout, shell.cuework(&call).stdout);
    assert!(loud.stdout.contains("cannot read the sound `absent.wav`"));
    let reader = hound::WavReader::open(shell.path("run.wav")).unwrap();
    assert_eq!((reader.spec().sample_rate, reader.spec().channels, reader.duration()), (48_000, 2, 484_800));

    std::fs::rename(shell.path("sine.wav"), shell.path("absent.wav")).unwrap();
    assert_eq!(shell.cuework(&["replay", "log", "--json", "--audio", "replay.wav"]).expect(0, &[]).stdout, loud.stdout);
    assert!(shell.read("run.wav") == shell.read("replay.wav"));
    shell.cuework(&["replay", "log", "--from", "630", "--to", "637", "--audio", "part.wav"]).expect(0, &["verified"]);
    let part: Vec<i16> =
        hound::WavReader::open(shell.path("part.wav")).unwrap().samples().map(Result::unwrap).collect();
    assert!(part.len() == 9_600 && part.iter().any(|&sample| sample > 16_000));
}

#[test]
fn a_save_resumes_a_sound_that_a_command_named() {
    let (shell, mut simulation) = studio("");
    submit(&simulation, r#"{"cmd": "play_sound", "voice": "v", "sound": "sine.wav"}"#);
    listen(&mut simulation, 10);
    simulation.save(shell.path("save")).unwrap();
    let mut resumed = Simulation::open(shell.path("s.toml"), 1).unwrap();
    resumed.load(shell.path("save")).unwrap();
    let ([first, _], [second, _]) = (listen(&mut simulation, 5), listen(&mut resumed, 5));
    assert!(
        peak(&second) == 0.5 && first.iter().zip(second).skip(100).all(|(first, second)| (first - second).abs() < 1e-3)
    );
}

#[test]
fn what_is_not_taken_is_kept_for_a_second() {
    let (_files, mut simulation) = studio("");
    run(&mut simulation, 200);
    let mut buffer = vec![1.0; 3 * RATE];
    assert_eq!(
        [simulation.mix(&mut buffer[..101]), simulation.mix(&mut buffer), simulation.mix(&mut buffer)],
        [100, 2 * RATE - 100, 0]
    );
    assert_eq!(peak(&buffer), 0.0);
}

#[test]
fn an_unreadable_sound_or_image_is_refused_by_name() {
    let whole = wav(&[sine]);
    for bytes in [&b""[..], b"not a sound", &whole[..30], &whole[..44], b"OggS and no more", b"fLaC\0\0\0\x22"] {
        for scene in [
            "objects.o.audio.sound = 'bad.wav'",
            "objects.o.states.S.audio.trigger_sound = 'bad.wav'",
            "materials.m.texture = 'bad.wav'",
        ] {
            Shell::new()
                .write("bad.wav", bytes)
                .write("s.toml", scene)
                .cuework(&["check", "s.toml"])
                .expect(2, &["s.toml:1", "bad.wav", "help"]);
        }
    }
}

#[test]
fn audio_never_overwrites_an_input() {
    let (shell, _) = studio("sounds = ['level.wav']");
    shell.write("s.jsonl", r#"{"cmd": "play_sound", "voice": "v", "sound": "sine.wav"}"#);
    for input in ["level.wav", "sine.wav", "s.toml"] {
        shell.cuework(&["run", "s.toml", "--script", "s.jsonl", "--audio", input]).expect(2, &["overwrite"]);
    }
}

#[test]
fn the_courtyard_plays_through() {
    let outcome = Shell::new().cuework(&["run", COURTYARD, "--script", COURTYARD_SCRIPT, "--sync-test"]).expect(0, &[]);
    assert!(
        ["Unbar completes", "Open completes", "bell.wav ends"].iter().all(|words| outcome.stdout.contains(words)),
        "{}",
        outcome.stdout
    );
    assert_eq!(Shell::new().cuework(&["check", COURTYARD]).expect(0, &[]).stderr, "");
}

#[test]
fn an_edited_sound_or_emitter_follows_the_edit_after_a_load() {
    let scene = |sound: &str, system: &str| {
        format!(
            "particles.{system} = {{}}\nobjects.o = {{ particles = '{system}', audio = {{ sound = '{sound}', loop = true, play_on_start = true }} }}"
        )
    };
    let (shell, mut old) = studio(&scene("sine.wav", "a"));
    run(&mut old, 10);
    old.save(shell.path("save")).unwrap();
    for (sound, steps) in [("sine.wav", 190.0), ("level.wav", 180.0)] {
        let (_files, mut new) = studio(&scene(sound, "b"));
        new.load(shell.path("save")).unwrap();
        run(&mut new, 180);
        let [voice] = &new.voices()[..] else { panic!("one voice plays") };
        assert_eq!((voice.sound.as_str(), (voice.time * 60.0).round()), (sound, steps % 60.0));
        assert!(crate::support::query(&new, "o")["particles"]["alive"].as_u64() > Some(5));
    }
}

#[test]
fn a_continuous_sound_that_could_never_play_is_warned_of() {
    let (shell, _) = studio(
        "objects.o = { states.A.audio.continuous_sound = 'sine.wav', groups.G.actions.Do.keyframes = [{ time = 1, state = 'A' }] }",
    );
    shell.cuework(&["check", "s.toml"]).expect(0, &["never plays"]);
}

#[test]
fn a_voice_that_has_lost_its_file_says_so_in_the_run_and_in_its_replay() {
    let (shell, mut simulation) = studio("");
    submit(&simulation, r#"{"cmd":"play_sound","voice":"v","sound":"gone.wav","loop":true}"#);
    shell.write("gone.wav", wav(&[sine]));
    run(&mut simulation, 5);
    simulation.save(shell.path("a.save")).unwrap();
    std::fs::remove_file(shell.path("gone.wav")).unwrap();
    shell.write("empty.toml", "");
    for arguments in ["run empty.toml --load a.save --ticks 1 --record a.mcap --json", "replay a.mcap --json"] {
        let printed = shell.cuework(&arguments.split(' ').collect::<Vec<_>>()).expect(0, &[]).stdout;
        assert_eq!(
            printed.matches(r#""event":"state_dropped","object":"v","what":"sound gone.wav""#).count(),
            1,
            "{printed}"
        );
    }
}

#[test]
fn the_cache_of_sounds_is_bounded_and_a_preloaded_one_is_never_read_in_a_step() {
    use cuework::command::{PlaySound, StopAllSounds};
    let (reads, shell) = (std::sync::Arc::new(std::sync::Mutex::new(Vec::new())), Shell::new());
    let (noted, file) =
        (reads.clone(), std::fs::read(crate::support::repo("tests/scenarios/assets/tone.wav")).unwrap());
    let scene = cuework::Scene::read("scene.toml", move |path: &str| {
        noted.lock().unwrap().push(path.to_owned());
        match path {
            "scene.toml" => Ok(Vec::new()),
            _ if path.starts_with("none") => Err(std::io::ErrorKind::NotFound.into()),
            _ => Ok(file.clone()),
        }
    });
    let scene = scene.unwrap();
    let (mut simulation, count) =
        (Simulation::new(&scene, 1), |path: &str| reads.lock().unwrap().iter().filter(|read| *read == path).count());
    simulation.record(shell.path("a.mcap")).unwrap();
    scene.preload_sound("./kept.wav").unwrap();
    assert!(scene.preload_sound("none.wav").unwrap_err().to_string().contains("none.wav"));
    let mut play = |path: &str| {
        simulation.submit(StopAllSounds::new());
        simulation.submit(PlaySound::new("v").sound(path));
        simulation.step().unwrap();
    };
    for index in 0..600 {
        for path in [format!("{index}.wav"), format!("none{index}.wav"), "often.wav".to_owned()] {
            play(&path);
        }
    }
    for path in ["0.wav", "599.wav", "kept.wav"] {
        play(path);
    }
    assert_eq!(["0.wav", "599.wav", "often.wav", "kept.wav"].map(count), [2, 1, 1, 1]);
    simulation.stop_recording().unwrap();
    shell.cuework(&["replay", "a.mcap"]).expect(0, &["verified"]);
}

#[test]
fn opus_is_refused_by_its_name() {
    let head = b"OpusHead\x01\x02\0\0\x80\xbb\0\0\0\0\0";
    let (shell, page) = (Shell::new(), [&b"OggS\0\x02"[..], &[0; 20], &[1, head.len() as u8], head].concat());
    shell.write("a.ogg", page).write("s.toml", "objects.a.audio.sound = 'a.ogg'");
    shell.cuework(&["check", "s.toml"]).expect(2, &["Opus"]);
}
