//! An agent's keys.

use cuework_config::compile::Builder;
use cuework_config::doc::At;
use cuework_config::{Code, Destination, NodeIndex, Span};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Agents, needs_sources};
use crate::physics::is_hosted;

/// What lets an object find its way. It moves the object's character if there is one, else its Root.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct AgentKeys {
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
    /// How far it keeps from walls. Default: the navmesh's `agent_radius`, or its character's if that is more.
    pub radius: Option<f32>,
    /// The headroom that it needs. Default: the navmesh's `agent_height`, or its character's if that is more.
    pub height: Option<f32>,
}

impl Default for AgentKeys {
    fn default() -> Self {
        Self {
            speed: 3.5,
            stop_distance: 0.1,
            turn_rate: 360.0,
            target: None,
            patrol: Vec::new(),
            radius: None,
            height: None,
        }
    }
}

/// Where an agent is given a size of its own.
pub struct SizeSpan(pub Span);

pub(super) fn compile(builder: &mut Builder<'_, '_>, spec: AgentKeys, at: &At<'_>) {
    builder.compiler.require(
        spec.speed > 0.0 && spec.speed <= cuework_config::limits::MAX_SPEED,
        at,
        "speed",
        "above 0, and up to 400",
    );
    builder.compiler.require(spec.stop_distance >= 0.0, at, "stop_distance", "0 or more");
    builder.compiler.require(spec.turn_rate >= 0.0, at, "turn_rate", "0 or more");
    for (key, size) in [("radius", spec.radius), ("height", spec.height)] {
        builder.compiler.require(size.is_none_or(|size| size > 0.0), at, key, "metres above 0");
    }
    if let Some(key) = spec.radius.map(|_| "radius").or(spec.height.map(|_| "height")) {
        needs_sources(builder);
        builder.template.system_keys.insert(SizeSpan(at.key(key).span()));
    }
    if builder.template.is_dynamic(NodeIndex::ROOT) {
        builder.refuse(
            Code::BadValue,
            at.key_span(),
            "an `agent` cannot steer a dynamic `body`",
            "give it a `character` instead",
        );
    }
    for (index, stop) in spec.patrol.iter().enumerate() {
        if let Destination::Object(name) = stop {
            builder.mentions.objects.push((name.clone(), at.key("patrol").item(index).span()));
        }
    }
    if let Some(Destination::Object(name)) = &spec.target {
        builder.mentions.objects.push((name.clone(), at.key("target").span()));
    }
    if spec.target.is_some() && !spec.patrol.is_empty() {
        builder.refuse(
            Code::BadValue,
            at.key("target").span(),
            "an agent cannot have both a `target` and a `patrol`",
            "remove one",
        );
    }
    if is_hosted(&builder.template) {
        let help = "remove it, and use `find_path` and `move_to`";
        builder.refuse(Code::BadValue, at.key_span(), "an `agent` cannot steer what the host owns", help);
    }
    let template = builder.compiler.next_template();
    builder.compiler.scratch.get_or_default::<Agents>().0.push((template, at.key_span()));
    builder.template.walks = true;
    builder.template.system_keys.insert(spec);
}
