//! The systems, one folder each, and the engine that takes them and the actors through a step.
//!
//! Each system implements [`system::System`] in its `mod.rs`. Its `protocol` declares its commands and events, `replies` its
//! views, `state` what is saved, and `portable` that state by name. Others see only what its `mod.rs` exports.
//!
//! This crate is internal to `cuework` and has no stable API.

/// Gives the built-in systems to the macro `then`, in the order of their turns. A host's come before them.
macro_rules! with_systems {
    ($then:ident) => {
        $then! {
            navigation::Navigation,
            input::Input,
            animation::Animation,
            audio::Audio,
            particles::Particles,
            paint::Paints,
            debug_draw::DebugDraw,
            physics::Physics,
            senses::Senses,
            sight::Sight,
            hearing::Hearing,
            script::Scripts,
            event_rules::EventRules,
        }
    };
}

mod animation;
mod audio;
mod debug_draw;
mod dice;
mod engine;
mod event_rules;
pub mod explore;
mod flow;
mod frame;
mod geometry;
mod hearing;
mod input;
mod level;
mod navigation;
mod paint;
mod particles;
mod physics;
pub mod protocol;
#[cfg_attr(not(feature = "script"), path = "script/absent.rs")]
mod script;
mod senses;
mod sight;
mod state;
mod sustaining;
pub mod system;

pub use animation::Posed;
pub use audio::{Reverb, SoundCache, Sounding};
pub use cuework_actors::portable::Loss;
pub use engine::{Engine, Journal, Ongoing, Pin};
pub use frame::{DrawCursor, Item, Playhead, Viewpoint};
pub use input::{Device, wanted_keys};
pub use level::Level;
pub use physics::collider_bounds;
pub use state::{Digests, Place, Portable, SIMULATION_VERSION, State, StateError, UnreadableSystem, refuse_nan};
