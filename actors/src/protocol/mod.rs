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
mod words;

pub use event::*;
pub use frame::*;
pub use pose::*;
pub use reply::*;
pub use system_views::*;
pub use text::*;

/// A value as it would be printed. It goes by way of text, so that an `f32` of 0.1 is not 0.10000000149.
pub fn as_printed(value: &impl serde::Serialize) -> serde_json::Value {
    serde_json::to_vec(value).and_then(|text| serde_json::from_slice(&text)).unwrap_or_default()
}
