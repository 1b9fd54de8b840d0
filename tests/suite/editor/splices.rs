//! Any change of a file's data, whether or not that makes a scene.

use cuework_inspect::edit::SceneFile;
use serde_json::{Value, json};

use super::{at, data, draw, lines_changed, paths};
use crate::support::repo;

const AWKWARD: &str = r#"# First.
top = 1 # Beside top.
"a b".'c.d' = "x"
list = [
  1, # One.
  # Before two.
  { k = 2 },
]

# Before t.
[t.u]
x = { y.z = 1, w = [], e = {} }
long = """
two
lines"""

[[rows]]
n = 1
[rows.inner]
m = 0x10

[other]
  indented.a = 1.50
  plain = true
  indented.b = 2

[[rows]]
n = 2

[t]
late = 1e3"#;

fn texts() -> Vec<(&'static str, String)> {
    let read = |path| std::fs::read_to_string(repo(path)).unwrap();
    let starter = read("src/cli/starter/scene.toml");
    vec![
        ("a.toml", AWKWARD.to_owned()),
        ("a.toml", AWKWARD.replace("long = \"\"\"\ntwo\nlines\"\"\"\n", "").replace('\n', "\r\n")),
        ("a.json", format!("{:#}\n", data(&starter))),
        ("a.json", data(AWKWARD).to_string()),
        ("a.toml", starter),
        ("a.toml", read("examples/vault/lift.toml")),
    ]
}

fn saying(name: &str, text: &str, wanted: &Value) -> String {
    let file = SceneFile::new(name, text.as_bytes().into()).unwrap().saying(wanted.clone(), &[]);
    String::from_utf8(file.unwrap_or_else(|why| panic!("{why}\n{text}\n{wanted}")).bytes.to_vec()).unwrap()
}

#[test]
fn a_file_says_what_it_was_told_after_any_edits() {
    let values = [
        json!(-2.5),
        json!("q\"\\\n é"),
        json!([1, [2], "#"]),
        json!({}),
        json!([]),
        json!({ "p": { "q r": [{ "s": 1 }] } }),
    ];
    for (name, first) in texts() {
        for mut seed in 0..40 {
            let (mut text, mut wanted) = (first.clone(), data(&first));
            for round in 0..6 {
                let all = paths(&wanted);
                let Some(path) = all.get(draw(&mut seed, all.len().max(1))) else { break };
                let (value, (last, above)) =
                    (values[draw(&mut seed, values.len())].clone(), path.split_last().unwrap());
                match (draw(&mut seed, 3), at(&mut wanted, above)) {
                    (0, holder) => *at(holder, std::slice::from_ref(last)) = value,
                    (1, Value::Array(items)) => items.insert(draw(&mut seed, items.len() + 1), value),
                    (1, table) => table[format!("new {round}")] = value,
                    (_, Value::Array(items)) => _ = items.remove(last.as_u64().unwrap() as usize),
                    (_, table) => _ = table.as_object_mut().unwrap().remove(last.as_str().unwrap()),
                }
                text = saying(name, &text, &wanted);
                assert_eq!(data(&text), wanted, "{text}");
                assert!(!first.contains('\r') || !text.replace("\r\n", "").contains('\n'), "{text:?}");
            }
        }
    }
}

#[test]
fn a_new_number_changes_one_line_and_no_comment() {
    let comments =
        |text: &str| Vec::from_iter(text.lines().filter_map(|line| Some(line.split_once("# ")?.1.to_owned())));
    for (name, text) in texts() {
        for path in paths(&data(&text)) {
            let mut wanted = data(&text);
            if at(&mut wanted, &path).is_number() {
                *at(&mut wanted, &path) = json!(77.25);
                let new = saying(name, &text, &wanted);
                assert_eq!((lines_changed(&text, &new), comments(&new)), ([1, 1], comments(&text)), "{path:?}");
            }
        }
    }
}

#[test]
fn a_file_keeps_its_encoding() {
    let encodings: [fn(&str) -> Vec<u8>; 3] = [
        |text| text.into(),
        |text| text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        |text| text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
    ];
    for encode in encodings {
        let file = SceneFile::new("a.toml", encode("\u{FEFF}# é\na = 1\n").into()).unwrap();
        assert_eq!(*file.saying(json!({ "a": 2 }), &[]).unwrap().bytes, encode("\u{FEFF}# é\na = 2\n"));
    }
}
