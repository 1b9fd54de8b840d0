//! The immutable form that actors share. Names are indices here, and times are exact.

/// Declares the type of an index into one kind of list.
macro_rules! index {
    ($(#[$meta:meta])* $name:ident) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize)]
        pub struct $name(pub u32);

        impl $name {
            /// The one at this position.
            pub fn at(position: usize) -> Self {
                Self(position as u32)
            }

            /// The position.
            pub fn get(self) -> usize {
                self.0 as usize
            }
        }
    };
}

mod animation;
mod bulge;
mod explore;
mod interaction;
mod joints;
mod look;
mod media;
mod rule;
mod scene;
mod suffixes;
mod template;
mod timeline;

pub use animation::*;
pub use bulge::*;
pub use explore::*;
pub use interaction::*;
pub use joints::*;
pub use look::*;
pub use media::*;
pub use rule::*;
pub use scene::*;
pub use template::*;
pub use timeline::*;
