//! Puts together what a system has in two levels, without knowing how it keeps that.

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

/// Adds to `arrivals` what `own` has and `general` lacks.
fn add_residents(arrivals: &mut Value, own: Value, general: &Value) {
    match (arrivals, own, general) {
        (_, own, general) if own == *general => {}
        (Value::Object(arrivals), Value::Object(own), Value::Object(general)) => {
            for (key, own) in own {
                match (arrivals.get_mut(&key), general.get(&key)) {
                    (Some(arrivals), Some(general)) => add_residents(arrivals, own, general),
                    (None, None) => _ = arrivals.insert(key, own),
                    _ => {}
                }
            }
        }
        // A tuple, since a list of objects would be longer with them than without.
        (Value::Array(arrivals), Value::Array(own), Value::Array(general)) if own.len() == general.len() => {
            for ((arrivals, own), general) in arrivals.iter_mut().zip(own).zip(general) {
                add_residents(arrivals, own, general);
            }
        }
        (Value::Array(arrivals), Value::Array(own), Value::Array(general)) => {
            arrivals.extend(own.into_iter().filter(|item| !general.contains(item)));
        }
        (arrivals @ Value::Null, own, Value::Null) => *arrivals = own,
        _ => {}
    }
}

/// `arrivals` with the residents' part of `own`, which is all that `general` lacks. Nothing if that is `own` again.
pub(super) fn merge<T: Serialize + DeserializeOwned>(
    arrivals: &T,
    own: &T,
    general: &T,
) -> serde_json::Result<Option<T>> {
    let (mut arrivals, general) = (serde_json::to_value(arrivals)?, serde_json::to_value(general)?);
    if arrivals == general {
        return Ok(None);
    }
    add_residents(&mut arrivals, serde_json::to_value(own)?, &general);
    serde_json::from_value(arrivals).map(Some)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    #[test]
    fn residents_keep_theirs_and_all_else_comes_along() {
        let arrivals = json!({ "score": 9, "health": { "hero": 3 }, "both": [[["hero", 1]], 7], "log": ["a", "b"] });
        let own = json!({ "score": 1, "health": { "rat": 2 }, "both": [[["rat", 4]], 0], "log": ["a"] });
        let general = json!({ "score": 1, "health": {}, "both": [[], 0], "log": ["a"] });
        let merged = json!({
            "score": 9, "health": { "hero": 3, "rat": 2 }, "both": [[["hero", 1], ["rat", 4]], 7], "log": ["a", "b"],
        });
        assert_eq!(super::merge(&arrivals, &own, &general).unwrap(), Some(merged));
        assert_eq!(super::merge(&general, &own, &general).unwrap(), None);
    }
}
