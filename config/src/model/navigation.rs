//! The keys of the navmesh, agents and passages.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::{Destination, Name};

/// How the navmesh is baked from static colliders. Lengths are metres.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Navmesh {
    /// Along X and Z. Default 0.15.
    pub cell_size: f32,
    /// Along Y. Default 0.1.
    pub cell_height: f32,
    /// The least headroom. Default 1.8.
    pub agent_height: f32,
    /// How far agents keep from walls, and half of how far from each other. Default 0.3.
    pub agent_radius: f32,
    /// The highest ledge. Default 0.4.
    pub agent_climb: f32,
    /// Degrees, below 90. Default 45.
    pub max_slope: f32,
}

impl Default for Navmesh {
    fn default() -> Self {
        Self {
            cell_size: 0.15,
            cell_height: 0.1,
            agent_height: 1.8,
            agent_radius: 0.3,
            agent_climb: 0.4,
            max_slope: 45.0,
        }
    }
}

/// What lets an object find its way. It moves the object's character if there is one, else its Root.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Agent {
    /// Metres a second. Default 3.5.
    pub speed: f32,
    /// How near counts as there. Default 0.1.
    pub stop_distance: f32,
    /// Degrees a second at which it faces its travel; 0 never turns. Default 360.
    pub turn_rate: f32,
    /// A point or an object that it heads for from the start, unless it has a patrol.
    pub target: Option<Destination>,
    /// Points or objects that it visits in a loop from the start.
    pub patrol: Vec<Destination>,
}

impl Default for Agent {
    fn default() -> Self {
        Self { speed: 3.5, stop_distance: 0.1, turn_rate: 360.0, target: None, patrol: Vec::new() }
    }
}

/// A doorway: a box in Root's space that agents cross only while it is open.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Passage {
    /// Half its sizes. Default [0.6, 1, 0.3].
    pub extent: Option<[f32; 3]>,
    /// Of its centre.
    pub position: [f32; 3],
    /// A gate.
    pub open_when: Option<String>,
    /// A verb that agents run to open it.
    pub open_with: Option<Name>,
}
