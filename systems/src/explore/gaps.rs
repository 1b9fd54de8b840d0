//! What a level uses that a search does not cover. With any of it, nothing is called safe or out of reach.

use cuework_config::{EventSource, Name, Template, TemplateId};
use serde::Serialize;

use super::relevance::{Relevance, templates};
use super::scripts;
use crate::Level;
use crate::hearing::Hearing;
use crate::physics::{ConstraintKind, constraints_of, is_hosted};
use crate::sight::Sight;
use crate::system::keys_of;

/// The events of the systems that a search leaves out, or that depend on more than a state says.
const UNCOVERED_EVENTS: [&str; 15] = [
    "focus_changed",
    "input_axis",
    "seen",
    "lost_sight",
    "constraint_broken",
    "animator_state_changed",
    "clip_event",
    "montage_ended",
    "glyph_revealed",
    "sound_started",
    "sound_ended",
    "effect_started",
    "effect_ended",
    "command_failed",
    "player_left",
];
/// What a script can learn of positions, devices and the systems that are left out.
const UNCOVERED_CALLS: [&str; 14] = [
    "raycast",
    "shapeCast",
    "shape_cast",
    "overlap",
    "find_path",
    "isGrounded",
    "isPlaying",
    "input",
    "onInput",
    "onCollisionEnter",
    "onCollisionExit",
    "collision_enter",
    "collision_exit",
    "input_pressed",
];
/// The fields of a query that vary continuously.
const CONTINUOUS_FIELDS: [&str; 14] = [
    "position",
    "world_position",
    "rotation",
    "world_rotation",
    "velocity",
    "time",
    "progress",
    "constraints",
    "character",
    "interactor",
    "agent",
    "sight",
    "animator",
    "system",
];

/// Something that a search could not cover.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Gap {
    /// The object or prefab that has it.
    pub object: String,
    /// What it is, as the end of "it cannot cover".
    pub feature: String,
}

impl Gap {
    pub(super) fn new(object: &Name, feature: impl Into<String>) -> Self {
        Self { object: object.to_string(), feature: feature.into() }
    }
}

/// The first object of a template, or else its prefab.
pub(super) fn name_of(scene: &Level, id: TemplateId) -> Name {
    let mut all = scene.declared().map(|object| (&object.name, object.template)).chain(scene.all_prefabs());
    all.find(|&(_, template)| template == id).map(|(name, _)| name.clone()).unwrap_or_default()
}

fn of_rules(scene: &Level, template: &Template, found: &mut Vec<String>) {
    for pattern in template.rules.iter().filter_map(|rule| rule.event()) {
        let source = match &pattern.source {
            EventSource::Named(name) => {
                scene.declared().find(|object| object.name == *name).map(|object| scene.template(object.template))
            }
            _ => Some(template),
        };
        let is_collision = pattern.event.starts_with("collision_");
        let is_exact =
            pattern.fields.iter().any(|(field, _)| !["other", "trigger", "object"].contains(&field.as_str()));
        let is_loose = source.is_some_and(|source| source.node_indices().any(|node| source.is_loose(node)));
        if UNCOVERED_EVENTS.contains(&pattern.event) || (is_collision && (is_exact || is_loose)) {
            found.push(format!("its rule on `{}`", pattern.event));
        }
    }
}

fn of_template(scene: &Level, id: TemplateId) -> Vec<String> {
    let (template, mut found) = (scene.template(id), Vec::new());
    of_rules(scene, template, &mut found);
    if let Some(script) = template.script.map(|index| &scene.scripts[index as usize]) {
        let queried = scripts::first_of(script, &CONTINUOUS_FIELDS).filter(|_| scripts::names_any(script, &["query"]));
        let word = [&UNCOVERED_CALLS[..], &UNCOVERED_EVENTS, &["tick"]]
            .into_iter()
            .find_map(|words| scripts::first_of(script, words));
        found.extend(word.or(queried).map(|word| format!("`{word}` in its script")));
    }
    if keys_of::<Sight>(template).is_some_and(Sight::runs_tags) {
        found.push("its `sight`".to_owned());
    }
    let is_noise_of_player = |command: &std::sync::Arc<cuework_config::command::StoredCommand>| {
        command.name() == "noise"
            && command.decoded().and_then(|noise| noise.object()).is_some_and(|by| *by == "#Actor")
    };
    if keys_of::<Hearing>(template).is_some()
        && scene.templates.iter().flat_map(Template::commands).any(is_noise_of_player)
    {
        found.push("its `hearing` of a player's noise".to_owned());
    }
    for (_, (name, constraint)) in constraints_of(template) {
        let var = constraint.var.and_then(|var| template.vars.get_index(var as usize)).map(|(name, _)| name);
        let is_read = var.is_some_and(|var| scene.exploration.compared.contains_key(var));
        let is_driven = constraint.kind.has_axis() && template.is_dynamic(constraint.node);
        if (is_read || template.is_detected) && !is_driven && constraint.kind != ConstraintKind::Fixed {
            found.push(format!("the value of its constraint `{name}`"));
        }
        if var.is_some() && scene.exploration.reads_any_var {
            found.push(format!(
                "the value of its constraint `{name}`, which a script or a rule on `var_changed` may read"
            ));
        }
    }
    let has_root_motion =
        template.walks && template.animator.as_ref().is_some_and(|animator| animator.root_motion.is_some());
    if has_root_motion && !template.is_controlled && (template.is_detected || template.zone.is_some()) {
        found.push("its root motion".to_owned());
    }
    if is_hosted(template) && template.interactor.is_none() {
        found.push("where the host moves it".to_owned());
    }
    found
}

/// The gaps that can be told from the scene alone.
pub(super) fn of_scene(scene: &Level, relevance: &Relevance) -> Vec<Gap> {
    let relevant = templates(scene).map(|(id, _)| id).filter(|&id| relevance.has(id));
    let of = |id| of_template(scene, id).into_iter().map(move |feature| Gap::new(&name_of(scene, id), feature));
    relevant.flat_map(of).collect()
}
