//! What a callback's work counts as, and when it has done too much.

use std::cell::{Cell, RefCell};

use cuework_config::limits::MAX_SCRIPT_INSTRUCTIONS;
use mlua::Table;

use super::meter::{self, Readings};
use crate::protocol::Command;

/// Instructions between two looks at the budget. It is prime, so that those fall on every instruction of a loop in turn.
pub(super) const STRIDE: u32 = 199;
/// Bytes of a long string, or values that are passed on, that count as one instruction.
const UNITS_PER_INSTRUCTION: u64 = 64;
/// More values than a function has registers, so they are those of a `...` or of a call.
const MANY_VALUES: u64 = 320;
/// Only a table that is rebuilt or scanned thousands of times gets here. It takes about as long as the instructions would.
const MAX_CHURN_BYTES: u64 = 2 << 30;
const SLOT_BYTES: u64 = 32;
/// What each value in the answer to a `read` counts as, since it is worked out and then copied twice.
pub(super) const ANSWER_COST: u64 = 8;
/// What a `read` or a `command` that fails counts as, since its message searches for a name to suggest.
pub(super) const FAILURE_COST: u64 = 5_000;

/// What the running callback has used.
#[derive(Default)]
pub(super) struct Budget {
    spent: Cell<u64>,
    pub readings: Readings,
    /// Where in the script the last error was raised.
    pub line: Cell<Option<usize>>,
    /// What it has printed. That is held back, since the callback may be run again.
    pub lines: RefCell<Vec<String>>,
}

/// What a `read` or a `command` counts as, besides one for each value in it.
pub(super) fn request_cost(command: Option<&Command>) -> u64 {
    if matches!(command, Some(Command::FindPath(_))) { 2_000 } else { 50 }
}

impl Budget {
    pub fn reset(&self) {
        self.spent.set(0);
        self.readings.has_long_string.set(false);
        for reading in
            [&self.readings.string_bytes, &self.readings.overhead, &self.readings.values, &self.readings.churn]
        {
            reading.set(0);
        }
        self.readings.memory.reset();
        self.lines.borrow_mut().clear();
    }

    pub fn spent(&self) -> u64 {
        self.spent.get()
    }

    pub fn left(&self) -> u64 {
        MAX_SCRIPT_INSTRUCTIONS.saturating_sub(self.spent())
    }

    pub fn charge(&self, cost: u64) -> mlua::Result<()> {
        let has_churned = self.readings.churn.get() > MAX_CHURN_BYTES;
        self.spent.set(if has_churned { u64::MAX } else { self.spent().saturating_add(cost) });
        if self.spent() <= MAX_SCRIPT_INSTRUCTIONS {
            return Ok(());
        }
        let help = "end its loops, or spread the work over several ticks";
        Err(mlua::Error::runtime(format!("it ran for over {MAX_SCRIPT_INSTRUCTIONS} instructions; {help}")))
    }

    /// Charges for `instructions`, and for what the meter has found that they did.
    pub fn charge_readings(&self, instructions: u64) -> mlua::Result<()> {
        let Readings { string_bytes, overhead, values, .. } = &self.readings;
        let refund = overhead.get().min(instructions * 2 / 3);
        overhead.set(overhead.get() - refund);
        // The instruction that was met stands for all of its stride.
        let moved = Some(values.take()).filter(|&count| count > MANY_VALUES).map_or(0, |count| count * instructions);
        self.charge(instructions - refund + (moved + string_bytes.take()) / UNITS_PER_INSTRUCTION)
    }

    /// Notes a walk over a table, which looks at its empty slots too.
    pub fn scan(&self, table: &Table) -> mlua::Result<()> {
        self.readings.churn.set(self.readings.churn.get() + SLOT_BYTES * meter::slots(table));
        self.charge(0)
    }
}
