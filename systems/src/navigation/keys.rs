//! The keys of the navmesh, agents and passages.

use cuework_config::compile::{Builder, Compiler, KeyPlace};
use cuework_config::doc::At;
use cuework_config::tag::Gate;
use cuework_config::{Bounds, Code, Destination, Faults, KeyHooks, Name, NodeIndex, Problem, Span};
use glam::Vec3;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::physics::is_hosted;
use crate::system::{KeyCompiler, KeySet, decode_keys};

/// What navigation adds to a scene.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct SceneKeys {
    /// Bakes a navmesh at load. A scene with an agent has one anyway.
    navmesh: Option<NavmeshSettings>,
}

/// What navigation adds to an object.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct ObjectKeys {
    /// Lets it find its way.
    agent: Option<AgentKeys>,
    /// Makes it a doorway for agents.
    passage: Option<PassageKeys>,
}

/// How the navmesh is baked from static colliders. Lengths are metres.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct NavmeshSettings {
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

impl Default for NavmeshSettings {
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
}

impl Default for AgentKeys {
    fn default() -> Self {
        Self { speed: 3.5, stop_distance: 0.1, turn_rate: 360.0, target: None, patrol: Vec::new() }
    }
}

/// A doorway: a box in Root's space that agents cross only while it is open.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct PassageKeys {
    /// Half its sizes. Default [0.6, 1, 0.3].
    pub extent: Option<[f32; 3]>,
    /// Of its centre.
    pub position: [f32; 3],
    /// A gate.
    pub open_when: Option<String>,
    /// A verb that agents run to open it.
    pub open_with: Option<Name>,
}

/// A doorway.
#[derive(Debug)]
pub struct PassageDef {
    /// In Root's space.
    pub bounds: Bounds,
    /// Agents cross while it holds.
    pub open_when: Gate,
    /// What they run to open it.
    pub open_with: Option<Name>,
}

/// A navmesh that is to be baked.
pub(crate) struct NavmeshDef {
    pub settings: NavmeshSettings,
    /// An error at its place in the file, for a bake that fails to fill in.
    pub place: Faults,
}

/// The first reason to bake one: the scene's `navmesh`, or else an agent.
struct Wanted(NavmeshSettings, Span);

/// Compiles the keys above.
pub(super) struct NavigationKeys;

impl KeyCompiler for NavigationKeys {
    fn declared(&self) -> Vec<KeySet> {
        vec![KeySet::of::<SceneKeys>(KeyPlace::Scene), KeySet::of::<ObjectKeys>(KeyPlace::Object)]
    }
}

impl KeyHooks for NavigationKeys {
    fn scene(&self, compiler: &mut Compiler<'_>, at: &At<'_>) {
        let SceneKeys { navmesh } = decode_keys(compiler, at);
        if let Some(navmesh) = &navmesh {
            let at = at.key("navmesh");
            for (key, length) in [
                ("cell_size", navmesh.cell_size),
                ("cell_height", navmesh.cell_height),
                ("agent_height", navmesh.agent_height),
            ] {
                compiler.require(length > 0.0, &at, key, "metres above 0");
            }
            compiler.require(navmesh.agent_radius >= 0.0, &at, "agent_radius", "0 or more");
            compiler.require(navmesh.agent_climb >= 0.0, &at, "agent_climb", "0 or more");
            compiler.require((0.0..90.0).contains(&navmesh.max_slope), &at, "max_slope", "degrees from 0 to below 90");
        }
        if let Some(entry) = at.doc().entry("navmesh") {
            compiler.scratch.insert(Wanted(navmesh.unwrap_or_default(), entry.key_span));
        }
    }

    fn object(&self, builder: &mut Builder<'_, '_>, at: &At<'_>) {
        let keys: ObjectKeys = decode_keys(builder.compiler, at);
        if let Some(spec) = keys.agent {
            agent(builder, spec, &at.key("agent"));
        }
        if let Some(spec) = &keys.passage {
            passage(builder, spec, &at.key("passage"));
        }
    }

    fn finish(&self, compiler: &mut Compiler<'_>, _: &At<'_>) {
        if let Some(Wanted(settings, span)) = compiler.scratch.get() {
            let place = Faults::locate(vec![Problem::new(Code::BadValue, *span, "")], false, &compiler.files.sources);
            compiler.settings.insert(NavmeshDef { settings: settings.clone(), place });
            compiler.has_navmesh = true;
        }
    }
}

fn agent(builder: &mut Builder<'_, '_>, spec: AgentKeys, at: &At<'_>) {
    builder.compiler.require(
        spec.speed > 0.0 && spec.speed <= cuework_config::limits::MAX_SPEED,
        at,
        "speed",
        "above 0, and up to 400",
    );
    builder.compiler.require(spec.stop_distance >= 0.0, at, "stop_distance", "0 or more");
    builder.compiler.require(spec.turn_rate >= 0.0, at, "turn_rate", "0 or more");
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
    builder.compiler.require(
        spec.target.is_none() || spec.patrol.is_empty(),
        at,
        "target",
        "either `target` or `patrol`",
    );
    if is_hosted(&builder.template) {
        let help = "remove it, and use `find_path` and `move_to`";
        builder.refuse(Code::BadValue, at.key_span(), "an `agent` cannot steer what the host owns", help);
    }
    if builder.compiler.scratch.get::<Wanted>().is_none() {
        builder.compiler.scratch.insert(Wanted(NavmeshSettings::default(), at.key_span()));
    }
    builder.template.walks = true;
    builder.template.system_keys.insert(spec);
}

fn passage(builder: &mut Builder<'_, '_>, spec: &PassageKeys, at: &At<'_>) {
    let extent = Vec3::from(spec.extent.unwrap_or([0.6, 1.0, 0.3]));
    builder.compiler.require(extent.min_element() > 0.0, at, "extent", "three half sizes above 0");
    if let Some(verb) = &spec.open_with {
        builder.own_verb(verb, at.key("open_with").span());
    }
    let Some(text) = &spec.open_when else {
        return builder.refuse(
            Code::MissingKey,
            at.key_span(),
            "`passage` has no `open_when`",
            r#"add a gate, such as "@Leaf:=Open""#,
        );
    };
    let (bounds, open_with) = (Bounds::around(spec.position.into(), extent), spec.open_with.clone());
    if let Some(open_when) = builder.gate(text, &at.key("open_when"), None) {
        builder.template.is_passage = true;
        builder.template.system_keys.insert(PassageDef { bounds, open_when, open_with });
    }
}
