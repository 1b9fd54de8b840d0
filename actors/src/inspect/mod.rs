//! The actors as tools see them: wiring diagrams, the paths of groups, and the key of a state for `explore`. It only reads.

mod calls;
mod diagram;
mod situation;
mod survey;

pub use diagram::{Diagram, Part, ScriptCommand, Vertex};
pub use situation::{Attempt, Countdown, Situation, Usable};
pub use survey::{Motion, Wire};
