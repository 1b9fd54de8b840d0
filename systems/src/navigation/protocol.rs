//! What navigation can be told and asked, and what it reports.

use cuework_config::{Destination, Name, Var};

cuework_config::protocol! {
    pub(crate) declarations;

    events {
        /// An agent got where it was going.
        Arrived = "arrived" { object: Name };
        /// An agent has no way there, and has halted.
        PathFailed = "path_failed" { object: Name, reason: PathFailure } => reason.words().to_owned();
        /// An agent set out along a link of `other`, which takes it `seconds`.
        LinkStarted = "link_started" { object: Name, other: Name, link: Name, from: [f32; 3], to: [f32; 3], seconds: f32 }
            => format!("takes the link {other}/{link}");
        /// An agent has left a link of `other`.
        LinkEnded = "link_ended" { object: Name, other: Name, link: Name } => format!("leaves the link {other}/{link}");
    }

    /// What navigation can be told.
    commands NavigationCommand {
        /// Sends an agent somewhere, which breaks off any patrol.
        GoTo = "go_to" {
            /// The agent.
            object: Name,
            /// A point, or an object to follow: its name, or an address such as `#Actor`.
            target: Destination,
        } optional {
            /// Metres a second, for this trip. Default: the agent's.
            speed: f64,
        }

        /// Stops an agent, which breaks off any patrol.
        Halt = "halt" {
            /// The agent.
            object: Name,
        } optional {}

        /// Has an agent take up its patrol again, at the stop that it was heading for.
        Patrol = "patrol" {
            /// The agent.
            object: Name,
        } optional {}
    }

    /// What navigation can be asked.
    reads NavigationRead {
        /// Finds a way over the navmesh. It changes nothing and is not logged.
        FindPath = "find_path" {
            /// In the world.
            from: [f32; 3],
            /// In the world.
            to: [f32; 3],
        } optional {
            /// An agent whose size counts, and who is the instigator of gates.
            agent: Name,
            /// Comes back in the reply.
            id: Var,
        }
    }
}

#[allow(clippy::single_component_path_imports, reason = "it gives the macro a path")]
pub(crate) use declarations;
