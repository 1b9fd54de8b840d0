//! What reads tell of navigation.

cuework_actors::views! {
    /// An agent.
    pub struct AgentView {
        /// Whether it is on its way, or waiting at a door.
        pub moving: bool,
        /// The corners that are still ahead of it.
        pub path: Vec<[f32; 3]>,
    }

    /// A way over the navmesh.
    pub struct PathView {
        /// The path's start, its corners and its end.
        pub points: Vec<[f32; 3]>,
        /// Metres.
        pub length: f32,
    }
}
