//! The prompt as words, for a host that draws its own.

use cuework_actors::protocol::{self, ChoiceView};

use crate::Frame;
use crate::records::{Choice, Prompt, Span};

/// What a choice is shown as.
pub(crate) fn label(choice: &ChoiceView, prompt: &protocol::Prompt) -> String {
    // A collapsed menu may have one verb for several nodes.
    let is_twin =
        |other: &ChoiceView| (&other.verb, &other.label) == (&choice.verb, &choice.label) && other.node != choice.node;
    let words = choice.label.as_deref().unwrap_or(choice.verb.as_str());
    if prompt.choices.iter().any(is_twin) { format!("{words} {}", choice.node) } else { words.to_owned() }
}

pub(crate) fn add(prompt: &protocol::Prompt, frame: &mut Frame) {
    let (position, chosen) = (prompt.position.into(), prompt.chosen as u32);
    frame.prompt = Some(Prompt { position, chosen, confirm: prompt.confirm });
    let mut keep = |words: &str| {
        let first = frame.text.len() as u32;
        frame.text.push_str(words);
        Span { first, count: words.len() as u32 }
    };
    frame.choices.extend(prompt.choices.iter().map(|choice| Choice {
        verb: keep(choice.verb.as_str()),
        label: keep(&label(choice, prompt)),
        message: keep(choice.message.as_deref().filter(|_| !choice.available).unwrap_or("")),
        is_available: choice.available.into(),
    }));
}
