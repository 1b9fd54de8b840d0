//! The cycle actor. It remembers which step comes next, for one cycle and one target.

use std::sync::Arc;

use cuework_config::CycleIndex;
use serde::{Deserialize, Serialize};

use crate::runtime::{Context, named};
use crate::wiring::Target;

/// Which of an object's cycle actors.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Key {
    pub cycle: CycleIndex,
    pub target: Option<Arc<Target>>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Cycle {
    pub key: Key,
    /// The step that runs next.
    pub index: u32,
}

#[derive(Debug)]
pub(crate) enum Message {
    /// This step runs next, or the last if there are fewer.
    Set(u32),
    /// This step has started.
    Ran(u32),
    /// This step's group has been started some other way.
    Noticed(u32),
}

named!(Message { Set, Ran, Noticed });

impl Cycle {
    pub fn new(key: Key) -> Self {
        Self { key, index: 0 }
    }

    pub fn handle(&mut self, message: Message, context: &mut Context<'_>) {
        let count = context.template.cycle(self.key.cycle).steps.len() as u32;
        self.index = match message {
            Message::Set(index) => index.min(count - 1),
            Message::Ran(step) | Message::Noticed(step) => (step + 1) % count,
        };
    }
}

/// Each of `count` steps once, beginning at `index` and wrapping.
pub(crate) fn from(index: u32, count: u32) -> impl Iterator<Item = u32> {
    (index..count).chain(0..index)
}
