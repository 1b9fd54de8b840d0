//! What navigation can be told and asked, and what it reports.

use cuework_config::{Destination, Name, Var};

cuework_config::protocol! {
    pub(crate) declarations;

    events {
        /// An agent got where it was going.
        Arrived = "arrived" { object: Name };
        /// An agent has no way there, and has halted.
        PathFailed = "path_failed" { object: Name };
    }

    /// What navigation can be told.
    commands NavigationCommand {
        /// Sends an agent somewhere, which ends any patrol.
        GoTo = "go_to" {
            /// The agent.
            object: Name,
            /// A point, or the name of an object to follow.
            target: Destination,
        } optional {}

        /// Stops an agent, which ends any patrol.
        Halt = "halt" {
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
            /// Comes back in the reply.
            id: Var,
        }
    }
}

#[allow(clippy::single_component_path_imports, reason = "it gives the macro a path")]
pub(crate) use declarations;
