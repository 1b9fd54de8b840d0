//! Lines for a terminal.

use cuework_actors::protocol::Described;

use crate::{Event, EventKind};

/// One line: the tick, the object, and what happened.
pub fn describe(event: &Event) -> String {
    match (cuework_inspect::subject_of(&event.kind), event.kind.words()) {
        (_, what) if matches!(event.kind, EventKind::Finished { .. }) => format!("{:>7}  {what}", event.tick),
        (object, what) => harmless(&format!("{:>7}  {object:<12} {what}", event.tick)),
    }
}

/// Names are users' text, so anything that a terminal would obey is spelled out.
pub fn harmless(text: &str) -> String {
    text.chars()
        .flat_map(|c| {
            c.is_control().then(|| c.escape_default()).into_iter().flatten().chain((!c.is_control()).then_some(c))
        })
        .collect()
}
