//! The keys of the navmesh, agents, passages, links and carriers.

mod agent;
mod ways;

use cuework_config::compile::{Builder, Compiler, KeyPlace, LevelKeys};
use cuework_config::doc::At;
use cuework_config::model::Table;
use cuework_config::{Code, Faults, KeyHooks, Problem, Sources, Span, Template, TemplateId};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::system::{KeyCompiler, KeySet, decode_keys};
pub(crate) use agent::AgentKeys;
pub(super) use agent::SizeSpan;
pub(super) use ways::Links;
pub(crate) use ways::{CarrierDef, PassageDef};
use ways::{CarrierKeys, LinkKeys, PassageKeys};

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
    /// Jumps, drops and ladders for agents.
    links: Table<LinkKeys>,
    /// Makes it a lift or a ferry that agents ride.
    carrier: Option<CarrierKeys>,
}

/// How the navmesh is baked from colliders. Lengths are metres.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct NavmeshSettings {
    /// Along X and Z. Default 0.15.
    pub cell_size: f32,
    /// How closely it follows the height of the ground. Default 0.1.
    pub cell_height: f32,
    /// The least headroom. Default 1.8.
    pub agent_height: f32,
    /// How far agents keep from walls, and half of how far from each other. Default 0.3.
    pub agent_radius: f32,
    /// The highest ledge. Default 0.4, or the `step_height` of an agent's character.
    pub agent_climb: Option<f32>,
    /// Degrees, below 90. Default 45, or the `slope_limit` of an agent's character.
    pub max_slope: Option<f32>,
}

impl Default for NavmeshSettings {
    fn default() -> Self {
        Self {
            cell_size: 0.15,
            cell_height: 0.1,
            agent_height: 1.8,
            agent_radius: 0.3,
            agent_climb: None,
            max_slope: None,
        }
    }
}

/// A navmesh that is to be baked.
pub(crate) struct NavmeshDef {
    pub settings: NavmeshSettings,
    /// An error at its place in the file, for a bake that fails to fill in.
    pub place: Faults,
    /// The scene's files, if the bake may find fault with any other place in them.
    pub sources: Sources,
    /// Whether it is only for agents that may come from other levels, so that a level with no floor goes without.
    pub is_for_visitors: bool,
}

/// The templates that have an agent, each of which is a reason to bake one.
#[derive(Default)]
struct Agents(Vec<(TemplateId, Span)>);

/// Marks that some key can only be judged by the bake.
#[derive(Default)]
struct NeedsSources;

fn needs_sources(builder: &mut Builder<'_, '_>) {
    builder.compiler.scratch.get_or_default::<NeedsSources>();
}

/// Compiles the keys above.
pub(super) struct NavigationKeys;

impl KeyCompiler for NavigationKeys {
    fn declared(&self) -> Vec<KeySet> {
        vec![KeySet::of::<SceneKeys>(KeyPlace::Scene), KeySet::of::<ObjectKeys>(KeyPlace::Object)]
    }
}

impl KeyHooks for NavigationKeys {
    fn level(&self, compiler: &mut Compiler<'_>, level: &mut LevelKeys, at: &At<'_>) {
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
            compiler.require(navmesh.agent_climb.is_none_or(|climb| climb >= 0.0), &at, "agent_climb", "0 or more");
            let is_slope = navmesh.max_slope.is_none_or(|slope| (0.0..90.0).contains(&slope));
            compiler.require(is_slope, &at, "max_slope", "degrees from 0 to below 90");
        }
        let agents = || compiler.scratch.get::<Agents>().into_iter().flat_map(|agents| agents.0.iter().copied());
        let of_agent = || agents().find(|(id, _)| level.templates.contains(id)).map(|(_, span)| span);
        let own = at.doc().entry("navmesh").map(|entry| entry.key_span).or_else(of_agent);
        let may_come = |template: &Template| template.persists || (template.prefab.is_some() && template.level == 0);
        let of_visitor = || agents().find(|&(id, _)| may_come(compiler.template(id))).map(|(_, span)| span);
        if let Some(span) = own.or_else(of_visitor) {
            let place = Faults::locate(vec![Problem::new(Code::BadValue, span, "")], false, &compiler.files.sources);
            let sources =
                compiler.scratch.get::<NeedsSources>().map(|_| compiler.files.sources.clone()).unwrap_or_default();
            let (settings, is_for_visitors) = (navmesh.unwrap_or_default(), own.is_none());
            level.settings.insert(NavmeshDef { settings, place, sources, is_for_visitors });
            level.has_navmesh = true;
        }
    }

    fn object(&self, builder: &mut Builder<'_, '_>, at: &At<'_>) {
        let keys: ObjectKeys = decode_keys(builder.compiler, at);
        if let Some(spec) = keys.agent {
            agent::compile(builder, spec, &at.key("agent"));
        }
        if let Some(spec) = &keys.passage {
            ways::passage(builder, spec, &at.key("passage"));
        }
        if !keys.links.is_empty() {
            ways::links(builder, &keys.links, &at.key("links"));
        }
        if let Some(spec) = &keys.carrier {
            ways::carrier(builder, spec, &at.key("carrier"));
        }
    }
}
