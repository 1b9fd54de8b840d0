//! What actors say to each other and to the systems, and what leaves a simulation. It is plain data.

/// Declares structs that hosts can read and cannot build.
#[macro_export]
macro_rules! views {
    ($($item:item)*) => {$(
        #[derive(Clone, Debug, PartialEq, serde::Serialize, schemars::JsonSchema)]
        #[non_exhaustive]
        $item
    )*};
}

mod address;
mod draw_list;
mod event;
pub(crate) mod format;
mod hash;
mod held;
mod key;
mod mail;
mod memory;
mod message;
mod node;
mod outbox;
mod pose;
mod printed;
mod reply;
mod request;
mod run;
mod segment;
mod system_mail;
mod text;
mod trace;

pub use address::*;
pub use draw_list::*;
pub use event::*;
pub use hash::*;
pub(crate) use held::*;
pub(crate) use key::*;
pub(crate) use mail::*;
pub use memory::*;
pub(crate) use message::*;
pub use node::Socket;
pub(crate) use node::*;
pub use outbox::*;
pub use pose::*;
pub use printed::*;
pub use reply::*;
pub(crate) use request::*;
pub(crate) use run::*;
pub(crate) use segment::*;
pub use system_mail::*;
pub use text::*;
pub use trace::*;
