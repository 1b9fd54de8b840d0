//! The answers, a file for each view of the page. Each holds no more than a screen can show.

mod actors;
mod graph;
mod lettering;
mod lua;
mod mail;
mod map;
mod outcome;
mod outline;
mod pick;
mod picture;
mod preview;
mod storeys;
mod templates;
mod time;

use cuework_actors::protocol::Overlay;
use cuework_config::authoring::role_color;
use cuework_config::fold;
use cuework_systems::protocol::event_names;
use serde_json::{Value, json};

pub use actors::{Actor, Roster, Window};
pub use mail::{Filter, Mail};
pub(super) use map::map;
pub(super) use outline::outline;
pub use picture::Shot;
pub use preview::{Piece, Preview, Take};
pub(super) use time::listed;

/// A node's part in the wiring.
fn role(is_point: bool, is_target: bool) -> &'static str {
    [["none", "target"], ["point", "both"]][usize::from(is_point)][usize::from(is_target)]
}

/// What is the same for every world.
pub(super) fn about() -> Value {
    let plain = [[false; 2], [false, true], [true, false], [true; 2]]
        .map(|[point, target]| (role(point, target), role_color(point.into(), target, false)));
    let roles =
        plain.into_iter().chain([("isolated", role_color(0, true, true))]).map(|(role, color)| (role, json!(color)));
    json!({
        "version": env!("CARGO_PKG_VERSION"), "roles": Value::from_iter(roles), "events": event_names(),
        "overlays": Overlay::NAMES, "templates": templates::templates(),
    })
}

/// Equality for a value that has been through JavaScript, where `1.0` becomes `1`.
pub(super) fn is_same(a: &Value, b: &Value) -> bool {
    match (a, b) {
        (Value::Number(a), Value::Number(b)) => a.as_f64() == b.as_f64(),
        (Value::Array(a), Value::Array(b)) => a.len() == b.len() && a.iter().zip(b).all(|(a, b)| is_same(a, b)),
        (Value::Object(ours), Value::Object(theirs)) => {
            ours.len() == theirs.len() && ours.iter().all(|(key, a)| is_same(a, &b[key]))
        }
        _ => a == b,
    }
}

/// Words that must all be found, but for those with a `-` before them, which must not.
struct Search(Vec<(bool, String)>);

impl Search {
    fn new(text: &str) -> Self {
        let word = |word: &str| {
            word.strip_prefix('-')
                .filter(|rest| !rest.is_empty())
                .map_or((true, fold(word)), |rest| (false, fold(rest)))
        };
        Self(text.split_whitespace().take(16).map(word).collect())
    }

    /// `folded` is only worked out if there is something to look for.
    fn finds<T: AsRef<str>>(&self, folded: impl FnOnce() -> T) -> bool {
        self.0.is_empty() || {
            let folded = folded();
            self.0.iter().all(|(is_wanted, word)| folded.as_ref().contains(word) == *is_wanted)
        }
    }
}
