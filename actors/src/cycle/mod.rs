//! The cycle actor. It remembers which step comes next, for one cycle and one target.

mod position;

use crate::protocol::{Context, Cycle, CycleMessage};

pub(crate) use position::{When, detect, first_index, next_step, notice, open, open_all, position};

impl Cycle {
    pub fn handle(&mut self, message: CycleMessage, context: &mut Context<'_>) {
        let count = context.template.cycle(self.key.cycle).steps.len() as u32;
        self.index = match message {
            CycleMessage::Set(index) => index.min(count - 1),
            CycleMessage::Ran(step) | CycleMessage::Noticed(step) => (step + 1) % count,
        };
    }
}
