//! All that enters and leaves a simulation: [`Command`], [`Event`] and [`Reply`].
//!
//! The first two are put together here, from what the actors and each system in the list declare.

#[macro_use]
mod command;
#[macro_use]
mod event;
mod decode;
mod host;
mod reply;
mod script;

use std::sync::Arc;

use cuework_actors::protocol::{ActorEvent, Described, Reason, as_printed};
use cuework_config::command::{AnyCommand, CommandFields};
use cuework_config::doc::{Decoder, Doc};
use cuework_config::model::Params;
use cuework_config::text::Stage;
use cuework_config::{Name, Problem, Var};

pub use crate::animation::replies::*;
pub use crate::audio::replies::*;
pub use crate::input::replies::*;
pub use crate::navigation::replies::*;
pub use crate::particles::replies::*;
pub use crate::physics::replies::*;
pub(crate) use decode::needs_object;
pub use decode::{command_names, decode_command, is_built_in_command};
pub use event::{Event, EventId, event_names};
pub(crate) use host::HostProtocol;
pub use host::{SystemCommand, SystemEvent};
pub use reply::*;
pub use script::{ScriptLine, parse_script};

use crate::engine::Actors;
use crate::system::{Answer, Handler, Outcome, Reader, Step, World};

/// Asks each of a list of macros for its declarations, and then declares the enums of them all.
macro_rules! gather {
    ([$owner:tt ($($declarations:tt)*) $($rest:tt)*] $($all:tt)*) => {
        $($declarations)*!(gather [$($rest)*] $($all)* $owner);
    };
    ([] $($owner:tt { $commands:tt $reads:tt $events:tt })*) => {
        command_enum! { $($owner $commands $reads)* }
        event_enum! { $($events)* }
    };
}

macro_rules! declare {
    ($($folder:ident::$System:ident,)*) => {
        mod declared {
            pub use cuework_config::command::*;

            pub use crate::flow::protocol::*;
            $(#[allow(unused_imports)] pub use crate::$folder::protocol::*;)*
        }

        gather!([
            (Actors) (cuework_config::actor_commands)
            (Actors) (cuework_actors::actor_events)
            $((crate::$folder::$System) (crate::$folder::protocol::declarations))*
            (Actors) (crate::flow::protocol::declarations)
            (Actors) (crate::engine::protocol::declarations)
        ]);
    };
}

with_systems!(declare);
cuework_actors::actor_events!(from_actor_event);
