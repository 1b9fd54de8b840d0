//! Commands: how they are declared, and those of objects and texts. Each system declares its own in its folder.

mod actors;
mod declare;
mod field;
mod stored;

pub use actors::*;
pub use field::{CommandFields, Field};
pub use stored::{AnyCommand, StoredCommand};
