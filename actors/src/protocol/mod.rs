//! What leaves a simulation. What enters it is a [`Command`](cuework_config::Command).

mod event;
mod pose;
mod reply;
mod system_views;

pub use event::*;
pub use pose::*;
pub use reply::*;
pub use system_views::*;
