//! Makes a failing case as small as will still fail.

use serde_json::Value;

/// The JSON pointer of every table and array, outermost first.
fn containers(case: &Value) -> Vec<String> {
    let mut found = vec![String::new()];
    let mut next = 0;
    while let Some(pointer) = found.get(next).cloned() {
        let parts: Vec<(String, &Value)> = match case.pointer(&pointer) {
            Some(Value::Object(entries)) => entries.iter().map(|(key, value)| (key.clone(), value)).collect(),
            Some(Value::Array(items)) => {
                items.iter().enumerate().map(|(index, item)| (index.to_string(), item)).collect()
            }
            _ => Vec::new(),
        };
        // A vector cannot do without any of its numbers.
        let can_shrink = |value: &Value| value.is_object() || (value.is_array() && !value[0].is_number());
        found.extend(
            parts.into_iter().filter(|(_, value)| can_shrink(value)).map(|(key, _)| format!("{pointer}/{key}")),
        );
        next += 1;
    }
    // To change what is expected would be to ask another question.
    found.retain(|pointer| !pointer.starts_with("/expect"));
    found
}

fn length(value: Option<&Value>) -> usize {
    value.map_or(0, |value| {
        value.as_array().map(Vec::len).or(value.as_object().map(|entries| entries.len())).unwrap_or(0)
    })
}

fn without(case: &Value, pointer: &str, range: std::ops::Range<usize>) -> Value {
    let (mut case, mut places) = (case.clone(), 0..);
    let mut keep = || !range.contains(&places.next().unwrap());
    match case.pointer_mut(pointer) {
        Some(Value::Object(entries)) => entries.retain(|_, _| keep()),
        Some(Value::Array(items)) => items.retain(|_| keep()),
        _ => {}
    }
    case
}

/// Cuts it off after `ticks` steps.
fn shortened(case: &Value, ticks: u64) -> Value {
    let mut case = case.clone();
    for (list, end) in [("script", ticks), ("twists", ticks + 1)] {
        let items = case.get_mut(list).and_then(Value::as_array_mut);
        items.into_iter().for_each(|items| items.retain(|item| item["tick"].as_u64().unwrap_or(0) < end));
    }
    case["save_at"] = case["save_at"].as_u64().map(|tick| tick.min(ticks)).into();
    case["ticks"] = ticks.into();
    case
}

pub fn shrink(mut case: Value, fails: impl Fn(&Value) -> bool) -> Value {
    loop {
        let before = case.clone();
        let ticks: Vec<u64> = (0..case["ticks"].as_u64().unwrap()).collect();
        let shorter = shortened(&case, ticks.partition_point(|&ticks| !fails(&shortened(&case, ticks))) as u64);
        if fails(&shorter) {
            case = shorter;
        }
        let mut turn = 0;
        while let Some(pointer) = containers(&case).into_iter().nth(turn) {
            // Halves, then quarters, and so on down to single parts.
            let mut width = length(case.pointer(&pointer));
            while width > 0 {
                let mut start = 0;
                while start < length(case.pointer(&pointer)) {
                    match Some(without(&case, &pointer, start..start + width)).filter(&fails) {
                        Some(smaller) => case = smaller,
                        None => start += width,
                    }
                }
                width /= 2;
            }
            turn += 1;
        }
        if case == before {
            return case;
        }
    }
}
