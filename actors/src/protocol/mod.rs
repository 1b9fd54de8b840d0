//! What leaves a simulation. What enters it is a [`Command`](cuework_config::Command).

/// Declares structs that only this crate builds.
macro_rules! views {
    ($($item:item)*) => {$(
        #[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
        #[non_exhaustive]
        $item
    )*};
}

mod event;
mod frame;
mod pose;
mod reply;
mod system_views;
mod text;

pub use event::*;
pub use frame::*;
pub use pose::*;
pub use reply::*;
pub use system_views::*;
pub use text::*;
