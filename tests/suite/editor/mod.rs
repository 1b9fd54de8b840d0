//! `cuework edit` and `cuework rename`. The page is tested in a browser, from `tests/dashboard`.

mod edits;
mod renames;
mod splices;

use std::sync::Arc;

use cuework_inspect::edit::{Editor, Project};
use serde_json::{Value, json};

use crate::support::{Shell, copy_folder, repo};

struct Opened(Shell, Arc<Editor>);

impl Opened {
    fn new(shell: Shell, entry: &str) -> Self {
        let editor = Editor::start(Project::open(&shell.path(entry)).unwrap(), |_, _| (Vec::new(), true)).unwrap();
        Self(shell, editor)
    }

    fn of(text: &str) -> Self {
        let shell = Shell::new();
        shell.write("scene.toml", text);
        Self::new(shell, "scene.toml")
    }

    fn act(&self, action: Value) -> Result<Value, String> {
        self.1.act(serde_json::from_value(action).unwrap(), 0)
    }

    fn change(&self, change: Value) -> Result<Value, String> {
        self.act(json!({ "act": "change", "label": "", "changes": [change] }))
    }

    fn read(&self, read: Value) -> Value {
        self.1.read(serde_json::from_value(read).unwrap())
    }

    fn text(&self) -> String {
        String::from_utf8(self.0.read("scene.toml")).unwrap()
    }
}

fn example(name: &str) -> Shell {
    let shell = Shell::new();
    copy_folder(&repo("examples").join(name), &shell.path(""));
    shell
}

/// A number below `bound`, the next of a sequence.
fn draw(seed: &mut u64, bound: usize) -> usize {
    *seed = xxhash_rust::xxh3::xxh3_64(&seed.to_le_bytes());
    (*seed % bound as u64) as usize
}

/// The path of everything in a value.
fn paths(value: &Value) -> Vec<Vec<Value>> {
    let entries = value.as_object().into_iter().flatten().map(|(key, inner)| (json!(key), inner));
    let items = value.as_array().into_iter().flatten().enumerate().map(|(index, inner)| (json!(index), inner));
    let within = |(step, inner): (Value, &Value)| {
        std::iter::once(Vec::new()).chain(paths(inner)).map(move |rest| [vec![step.clone()], rest].concat())
    };
    entries.chain(items).flat_map(within).collect()
}

fn at<'a>(value: &'a mut Value, path: &[Value]) -> &'a mut Value {
    path.iter().fold(value, |value, step| match step.as_str() {
        Some(key) => &mut value[key],
        None => &mut value[step.as_u64().unwrap() as usize],
    })
}

/// As another parser reads it, with whole numbers in one form.
fn data(text: &str) -> Value {
    fn plain(value: Value) -> Value {
        match value {
            Value::Number(own) if own.as_f64().unwrap().fract() == 0.0 => json!(own.as_f64().unwrap() as i64),
            Value::Array(items) => items.into_iter().map(plain).collect(),
            Value::Object(table) => table.into_iter().map(|(key, inner)| (key, plain(inner))).collect(),
            other => other,
        }
    }
    plain(serde_json::from_str(text).unwrap_or_else(|_| toml::from_str(text).unwrap()))
}

/// How many lines go and how many come, between the first and the last that differ.
fn lines_changed(old: &str, new: &str) -> [usize; 2] {
    let [old, new] = [old, new].map(|text| Vec::from_iter(text.lines()));
    let same = old.iter().zip(&new).take_while(|(a, b)| a == b).count();
    let last = old[same..].iter().rev().zip(new[same..].iter().rev()).take_while(|(a, b)| a == b).count();
    [old.len() - same - last, new.len() - same - last]
}
