//! Rules: what an object does when gates begin to hold, on a timer, or on an event.

use std::sync::Arc;

use crate::command::StoredCommand;
use crate::tag::{Gate, Tags};
use crate::{Name, Time, Var};

/// Tags and commands that follow a condition.
#[derive(Debug)]
pub struct Rule {
    /// What sets it off.
    pub trigger: Trigger,
    /// All must hold.
    pub when: Vec<Gate>,
    /// Run when it is set off.
    pub enter: Tags,
    /// Run after `enter`.
    pub commands: Vec<Arc<StoredCommand>>,
    /// Run when the gates cease to hold.
    pub leave: Tags,
    /// Whether refused `enter` tags are tried again.
    pub retry: bool,
}

/// What sets a rule off.
#[derive(Debug)]
pub enum Trigger {
    /// Its gates begin to hold.
    Gates,
    /// Its gates have held for a multiple of this time, which is above 0.
    Every(Time),
    /// An event comes while its gates hold.
    Event(Box<EventPattern>),
}

/// The events that a rule waits for.
#[derive(Debug)]
pub struct EventPattern {
    /// Their `event`.
    pub event: &'static str,
    /// Whose they are.
    pub source: EventSource,
    /// All must pass.
    pub fields: Vec<(String, FieldTest)>,
}

/// Whose events a rule hears.
#[derive(Clone, Debug, PartialEq)]
pub enum EventSource {
    /// Its own object's.
    Own,
    /// Those too, and those of the game as a whole.
    World,
    /// Those of the object or text with this name.
    Named(Name),
}

/// What one field of an event must be.
#[derive(Debug)]
pub enum FieldTest {
    /// This value. Text is compared as names are.
    Is(Var),
    /// A number from the first to the second.
    Between([f64; 2]),
}

impl Rule {
    /// The events that it waits for, if it does.
    pub fn event(&self) -> Option<&EventPattern> {
        if let Trigger::Event(pattern) = &self.trigger { Some(pattern) } else { None }
    }

    /// The time between its beats, if it has a timer.
    pub fn period(&self) -> Option<Time> {
        if let Trigger::Every(period) = self.trigger { Some(period) } else { None }
    }
}
