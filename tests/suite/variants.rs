//! Files as people save them give the same result as clean ones, or a message that names the cause.

use crate::support::{Shell, repo};

const SCENE: &str = r#"version = 1
tick_rate = 30
include = ["parts/door.toml"]
texts.sign = { play_on_start = true, animation = "typewriter", text = """
Mind
the gap""" }
"#;

const DOOR: &str = r#"[objects.door]
script = "count.lua"
tags = ["!Open"]
vars.note = '''
two
lines'''
audio = { sound = "../sounds/bell.wav", play_on_start = true }
states.Wide.rotation = [0, 90, 0]
groups.Open = { easing = "step", easing_steps = 30, actions.Swing.keyframes = [{ time = 1, state = "Wide" }] }
"#;

const LUA: &str = "function onTick(self)\n  self.state.text = [[a\nb]]\nend\n";

const SCRIPT: &str = r#"{"tick": 30, "cmd": "execute", "object": "door", "action": "Open"}
{"tick": 31, "cmd": "play_sound", "voice": "v", "sound": "sounds/bell.wav"}
{"tick": 45, "cmd": "query", "object": "door"}
"#;

const SCENARIO: &str = r#"[[case]]
name = "it opens"
scene_file = "level/scene.toml"
script_file = "level/script.jsonl"
ticks = 130
expect = [
  { event = { event = "action_completed", "object" = "door" }, at = [59] },
  { event = { event = "sound_started", voice = "v" }, count = 1 },
  { tick = 30, object = "door", path = "vars.note", is = "two\nlines" },
]
"#;

fn lay_out(folder: &str, save: impl Fn(&str) -> Vec<u8>) -> Shell {
    let shell = Shell::new();
    let level = [("scene.toml", SCENE), ("parts/door.toml", DOOR), ("parts/count.lua", LUA), ("script.jsonl", SCRIPT)];
    level.into_iter().for_each(|(path, text)| _ = shell.write(&format!("{folder}/level/{path}"), save(text)));
    shell.write(
        &format!("{folder}/level/sounds/bell.wav"),
        std::fs::read(repo("tests/scenarios/assets/tone.wav")).unwrap(),
    );
    shell.write(&format!("{folder}/tests.toml"), save(SCENARIO));
    shell
}

fn outcome(folder: &str, save: impl Fn(&str) -> Vec<u8>) -> String {
    let (shell, [scene, script, tests]) = (
        lay_out(folder, save),
        ["level/scene.toml", "level/script.jsonl", "tests.toml"].map(|path| format!("{folder}/{path}")),
    );
    shell.cuework(&["test", &tests]).expect(0, &[]);
    shell.cuework(&["run", &scene, "--script", &script, "--ticks", "70", "--json"]).expect(0, &[]).stdout
}

fn replaced(text: &str, pairs: &[(&str, &str)]) -> Vec<u8> {
    pairs.iter().fold(text.to_owned(), |text, (old, new)| text.replace(old, new)).into_bytes()
}

#[test]
fn every_way_of_saving_gives_the_same_events_and_hash() {
    type Save = fn(&str) -> Vec<u8>;
    let ways: [(&str, Save); 11] = [
        ("a byte-order mark", |text| format!("\u{feff}{text}").into()),
        ("CRLF", |text| text.replace('\n', "\r\n").into()),
        ("UTF-16 with CRLF", |text| {
            format!("\u{feff}{text}").replace('\n', "\r\n").encode_utf16().flat_map(u16::to_le_bytes).collect()
        }),
        ("big-endian UTF-16", |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_be_bytes).collect()),
        ("joined files", |text| replaced(text, &[("{\"tick\"", "\u{feff}{\"tick\"")])),
        ("blank lines", |text| replaced(text, &[("}\n", "}\n\n \t\n"), ("end\n", "end\n\n")])),
        ("no final newline", |text| text.trim_end().into()),
        ("other letter case", |text| {
            replaced(
                text,
                &[
                    ("\"door\"", "\"DOOR\""),
                    ("\"Open\"", "\"open\""),
                    ("\"step\"", "\"Step\""),
                    ("\"execute\"", "\"Execute\""),
                ],
            )
        }),
        ("stray spaces", |text| {
            replaced(
                text,
                &[
                    ("}\n", "}  \n"),
                    ("\"step\"", "\" step \""),
                    (".wav\"", ".wav \""),
                    ("\"!Open\"", "\" !Open \""),
                    ("\"parts", "\" parts"),
                ],
            )
        }),
        ("whole numbers as 30.0", |text| {
            replaced(text, &[("30", "30.0"), ("version = 1", "version = 1.0"), ("[59]", "[59.0]")])
        }),
        ("backslashes", |text| replaced(text, &[("/", "\\\\")])),
    ];
    let clean = outcome("a", |text| text.into());
    assert!(clean.contains("action_completed") && !clean.contains("command_failed"));
    for (way, save) in ways {
        assert_eq!(outcome("a", save), clean, "{way}");
    }
    assert_eq!(outcome("Уровни/扉 é", |text| text.into()), clean);
}

#[test]
fn what_cannot_be_guessed_is_refused_with_its_cause() {
    for (old, new, words) in [
        ("parts/door", r"parts\door", "begins an escape"),
        ("sounds/bell", r"sounds\bell", "begins an escape"),
        ("tick_rate", "Tick_Rate", "did you mean `tick_rate`"),
        ("tick_rate = 30", "tick_rate = 30.5", "a whole number"),
        ("version = 1", "version = 99.0", "newer Cuework"),
        ("[objects.door]", "[objects.'door ']", "ends with a space"),
        ("\"object\" =", "\"Object\" =", "has no field `Object`"),
        ("\"cmd\": \"query\"", "\"Cmd\": \"query\"", "`cmd`"),
    ] {
        let outcome = lay_out("a", |text| replaced(text, &[(old, new)])).cuework(&["test", "a/tests.toml"]);
        let printed = outcome.stdout + &outcome.stderr;
        assert!(outcome.status != 0 && printed.contains(words), "{new}: {printed}");
    }
    for bytes in [&b"\xff\xfe\0\0a\0\0\0"[..], b"name = 'caf\xe9'", b"#\0\n\0", b"\0#\0\n"] {
        Shell::new().write("s.toml", bytes).cuework(&["check", "s.toml"]).expect(2, &["save it as UTF-8"]);
    }
}

#[test]
fn a_gltf_gives_one_hash_and_one_save_in_any_checkout() {
    let model = std::fs::read_to_string(repo("tests/scenarios/assets/arm.gltf")).unwrap().replace("\r\n", "\n");
    let outcomes = [model.clone(), model.replace('\n', "\r\n"), format!("\u{feff}{model}")].map(|model| {
        let shell = Shell::new();
        shell.write("arm.gltf", model).write("s.toml", "objects.arm = { mesh = 'arm.gltf', animator.clip = 'Swing' }");
        (
            shell.cuework(&["run", "s.toml", "--ticks", "9", "--save", "a.save"]).expect(0, &[]).stdout,
            shell.read("a.save"),
        )
    });
    assert!(model.contains('\n') && outcomes.iter().all(|outcome| *outcome == outcomes[0]));
}

#[test]
fn what_pasting_brings_along_is_named() {
    let scenes = [("s.toml", "[objects.a]\nposition = [1, 2, 3]\n"), ("s.json", "{\n\"objects\": { \"a\": {} }\n}\n")];
    for (file, clean) in [scenes[0], scenes[1], ("a.lua", "function onTick(self)\nlocal a = 1\nend\n")] {
        let shell = Shell::new();
        let scene = if file == "a.lua" { "lua.toml" } else { file };
        shell.write("lua.toml", "objects.a.script = 'a.lua'");
        for pasted in [format!("```text\n{clean}```\n"), format!("{clean}```\n")] {
            shell.write(file, pasted).cuework(&["check", scene]).expect(2, &["Markdown"]);
        }
        for (at, _) in clean.match_indices(' ') {
            let pasted = format!("{}\u{a0}{}", &clean[..at], &clean[at + 1..]);
            shell.write(file, pasted).cuework(&["check", scene]).expect(2, &["no-break space"]);
        }
    }
}
