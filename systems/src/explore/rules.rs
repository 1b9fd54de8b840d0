//! What is worked out once for a game.

use std::sync::{Arc, Mutex, PoisonError};

use cuework_config::command::{SetVar, VarOp};
use cuework_config::{EventSource, FieldTest, Name, NodeIndex, Scene, Template, TemplateId, Tick, Var};
use rustc_hash::FxHashMap;

use super::gaps::{self, Gap};
use super::map::{Atlas, Doorway};
use super::mechanisms::{Mechanisms, ObjectSet};
use super::players::Cast;
use super::relevance::{Dependencies, Footprint, Relevance, listens, templates};
use super::{Explorer, scripts};
use crate::physics::collider_bounds;
use crate::{Engine, Level, State};

/// A group that moves a node by no more than this only wobbles it.
const WOBBLE: f32 = 0.5;

/// Something that a search has found out and should have known from its start, so that it must begin again.
#[derive(Clone, Debug, PartialEq)]
pub enum Lesson {
    /// The floor can be parted there, so it matters on which side a player is.
    Doorway(Doorway),
    /// There is a ledge that a carried body would be a step to.
    Steps,
}

/// What a search needs to know of a template.
#[derive(Default)]
pub(super) struct Traits {
    /// The nodes whose poses decide something: they bear colliders, points or a zone.
    pub posed_nodes: Vec<NodeIndex>,
    /// Whether a loop that only moves its nodes changes what players can do.
    pub roams: bool,
    /// Whether a rule waits for its keyframes.
    pub is_heard: bool,
    /// Whether a rule waits for its collisions.
    pub feels: bool,
    /// Whether it never matters that one of its runs has not yet ended.
    pub is_silent: bool,
    /// Whether its script runs in every step.
    pub ticks: bool,
}

/// How closely a search times its races.
#[derive(Clone, Copy, PartialEq)]
pub enum Timing {
    /// A state stands for those like it that have a few steps more left.
    Coarse,
    /// Every step counts.
    Fine,
    /// The same, and each move of a race gains the steps that perfect play could. Its ways cannot be played.
    Generous,
}

/// What is worked out once for a game.
pub struct Rules {
    pub(super) game: Level,
    /// The game without the systems that cannot affect a verdict.
    pub(super) thinned: Level,
    pub(super) cast: Cast,
    pub(super) dependencies: Dependencies,
    /// What matters before anything is spent.
    pub(super) relevance: Arc<Relevance>,
    /// The same, by what is spent.
    narrowed: Mutex<FxHashMap<u64, Arc<Relevance>>>,
    pub(super) mechanisms: Mechanisms,
    pub(super) traits: Vec<Traits>,
    pub(super) atlas: Atlas,
    /// The number variables that only ever grow, or only ever shrink, with the sign of that.
    pub(super) drifts: FxHashMap<Name, f64>,
    /// The texts whose events rules wait for.
    pub(super) texts: Vec<Name>,
    /// Whether nothing that matters can hear of the others.
    pub(super) may_dismiss_texts: bool,
    /// The actions whose presses rules wait for. One with no name stands for all.
    pub(super) buttons: Vec<Name>,
    /// The height of the tallest body that can be carried, or 0.
    pub(super) step_height: f32,
    /// Whether it matters where every such body is.
    pub(super) has_steps: bool,
    /// How far from the origin a pose still counts.
    pub(super) radius: f32,
    pub(super) restores: bool,
    /// Whether one who falls is followed until `out_of_bounds`.
    pub(super) catches_falls: bool,
    /// Whether every move is tried in mid-motion in every state.
    pub tries_all_orders: bool,
    /// How closely races are timed.
    pub timing: Timing,
}

fn traits(scene: &Scene, id: TemplateId, footprint: Footprint) -> Traits {
    let template = scene.template(id);
    let mut is_posed = vec![false; template.nodes.len()];
    let bearers = template
        .node_indices()
        .filter(|&node| template.node(node).is_solid)
        .chain(template.points.iter().map(|point| point.node));
    for node in bearers.chain([NodeIndex::ROOT]).flat_map(|node| template.lineage(node)) {
        is_posed[node.get()] = !(template.is_loose(node) || (node == NodeIndex::ROOT && template.is_controlled));
    }
    let travels = template.states.values().any(|state| state.offset.transform.position.length() > WOBBLE);
    let script = template.script.map(|index| &scene.scripts[index as usize]);
    Traits {
        posed_nodes: template.declared_nodes().filter(|node| is_posed[node.get()]).collect(),
        roams: footprint == Footprint::Changing || travels || !scene.exploration.ties[id.get()].written.tags.is_empty(),
        is_silent: scene.exploration.ties[id.get()].has_silent_runs
            && footprint != Footprint::Changing
            && !(travels && (template.zone.is_some() || template.is_detected || !template.points.is_empty())),
        is_heard: listens(template, &["keyframe_reached"]),
        feels: listens(template, &["collision_enter", "collision_exit"]),
        ticks: script.is_some_and(|script| scripts::names_any(script, &["onTick"])),
    }
}

fn drifts(scene: &Scene) -> FxHashMap<Name, f64> {
    let mut signs = FxHashMap::default();
    let commands = scene.templates.iter().flat_map(Template::commands);
    for set in commands.filter_map(|command| command.decoded()?.get::<SetVar>()) {
        if let (Some(VarOp::Add), Var::Number(value)) = (set.op, &set.value) {
            signs
                .entry(set.name.clone())
                .and_modify(|sign| *sign *= f64::from(*sign == value.signum()))
                .or_insert(value.signum());
        }
    }
    if scene.scripts.iter().any(|script| scripts::names_any(script, &["set_var"])) {
        FxHashMap::default()
    } else {
        signs
    }
}

impl Rules {
    /// The rules for a game, with so many players or as many as it declares. It fails if it cannot have that many.
    pub fn new(game: Level, players: Option<usize>) -> Result<Self, String> {
        let engine = Engine::new(game.clone(), State::initial(&game), cuework_actors::workers::Tuning::new(1));
        let cast = Cast::new(&engine, players)?;
        let strengths = cast.templates.iter().filter_map(|&id| Some(game.template(id).interactor.as_ref()?.grab_mass));
        let mut dependencies = Dependencies::new(&game, strengths.fold(0.0, f32::max));
        cast.templates.iter().for_each(|&player| dependencies.seed(player));
        let portables = templates(&game).filter(|(id, _)| dependencies.footprints[id.get()] == Footprint::Portable);
        let sizes = portables.flat_map(|(_, template)| template.nodes.values()).filter_map(|node| {
            collider_bounds(node).map(|bounds| (bounds.max.y - bounds.min.y) * node.zero.transform.scale.y.abs())
        });
        let homes =
            game.scenes().flat_map(|level| {
                let reach = |template: &Template| {
                    template
                        .nodes
                        .values()
                        .map(|node| {
                            node.zero.transform.position.length()
                                + collider_bounds(node).map_or(0.0, |bounds| bounds.max.length())
                        })
                        .fold(0.0, f32::max)
                };
                Vec::from_iter(level.objects.iter().map(|(object, _)| {
                    object.home.transform.position.length() + reach(level.template(object.template))
                }))
            });
        let relevance = Arc::new(dependencies.relevance(0));
        let mut rules = Self {
            thinned: game.clone(),
            mechanisms: Mechanisms::new(&game, &relevance, &cast.names),
            traits: Vec::new(),
            step_height: sizes.fold(0.0, f32::max),
            radius: homes.fold(0.0, f32::max) + 20.0,
            drifts: drifts(&game),
            restores: false,
            catches_falls: false,
            narrowed: Mutex::default(),
            atlas: Atlas::default(),
            texts: Vec::new(),
            may_dismiss_texts: false,
            buttons: Vec::new(),
            has_steps: false,
            tries_all_orders: false,
            timing: Timing::Coarse,
            relevance,
            dependencies,
            cast,
            game,
        };
        rules.follow_relevance();
        Ok(rules)
    }

    /// Whether every step of a race counts, at the cost of more states.
    pub fn has_fine_timing(&self) -> bool {
        self.tries_all_orders || self.timing != Timing::Coarse
    }

    /// Works out all that depends on what matters.
    fn follow_relevance(&mut self) {
        let (game, relevance) = (&self.game, Arc::new(self.dependencies.relevance(0)));
        let relevant = || templates(game).filter(|&(id, _)| relevance.has(id)).map(|(_, template)| template);
        self.traits = templates(game).map(|(id, _)| traits(game, id, self.dependencies.footprints[id.get()])).collect();
        (self.texts, self.buttons) = Default::default();
        for pattern in relevant().flat_map(|template| &template.rules).filter_map(|rule| rule.event()) {
            if let EventSource::Named(name) = &pattern.source {
                self.texts.extend(game.texts.defs.contains_key(name).then(|| name.clone()));
                for source in game.declared().filter(|object| object.name == *name).map(|object| object.template) {
                    self.traits[source.get()].is_heard |= pattern.event == "keyframe_reached";
                    self.traits[source.get()].feels |= pattern.event.starts_with("collision_");
                }
            }
            let action = pattern.fields.iter().find_map(|(field, test)| match test {
                FieldTest::Is(Var::Text(name)) if field == "action" => Some(Name::new(name)),
                _ => None,
            });
            self.buttons.extend(
                ["input_pressed", "input_released"].contains(&pattern.event).then(|| action.unwrap_or_default()),
            );
        }
        let scripts = || relevant().filter_map(|template| Some(&game.scripts[template.script? as usize]));
        let gives = |name: &str| {
            relevant().flat_map(Template::commands).any(|command| command.name() == name)
                || scripts().any(|script| scripts::names_any(script, &[name]))
        };
        let hears_all = |template: &Template| {
            template
                .rules
                .iter()
                .filter_map(|rule| rule.event())
                .any(|on| on.event.starts_with("text_") || on.event.starts_with("glyph_"))
        };
        self.may_dismiss_texts = scripts().next().is_none() && !relevant().any(hears_all);
        self.restores = gives("restore_checkpoint");
        self.catches_falls = relevant().any(|template| listens(template, &["out_of_bounds"])) || gives("out_of_bounds");
        let has_joints = gives("attach")
            || relevant().any(|template| !template.hung_nodes.is_empty() || template.parent_joint.is_some());
        let walks = templates(game).any(|(id, _)| relevance.has_walk(id));
        let has_gaps = !gaps::of_scene(game, &relevance).is_empty();
        self.thinned = game.with_only(|system| match system {
            _ if has_gaps => true,
            "audio" | "particles" | "paint" | "debug_draw" | "sight" => false,
            "animation" => has_joints,
            "navigation" => walks,
            _ => true,
        });
        self.mechanisms = Mechanisms::new(game, &relevance, &self.cast.names);
        (self.relevance, self.narrowed) = (relevance, Mutex::default());
    }

    /// The game.
    pub fn game(&self) -> &Level {
        &self.game
    }

    /// The players' objects.
    pub fn players(&self) -> &[Name] {
        &self.cast.names
    }

    /// How many steps a level that never comes to rest is watched for something new.
    pub fn patience(&self) -> Tick {
        self.game.exploration.patience.ticks_to_cover()
    }

    /// What the scene uses that no search covers.
    pub fn gaps(&self) -> Vec<Gap> {
        let bears_zone = |&(id, template): &(TemplateId, &Template)| {
            let is_carried =
                self.cast.templates.contains(&id) || self.dependencies.footprints[id.get()] == Footprint::Portable;
            is_carried && template.zone.is_some() && self.relevance.has(id)
        };
        let zones = templates(&self.game)
            .filter(bears_zone)
            .map(|(id, _)| Gap::new(&gaps::name_of(&self.game, id), "a zone that a player carries about"));
        gaps::of_scene(&self.game, &self.relevance).into_iter().chain(zones).collect()
    }

    /// All that can change when some objects do, and all that decides how.
    pub fn scope(&self, objects: ObjectSet) -> ObjectSet {
        self.mechanisms.scopes(objects)
    }

    /// Whether a template's objects can be wherever a player can carry them, and are neither walls nor steps.
    pub(super) fn is_cargo(&self, template: TemplateId) -> bool {
        !self.has_steps && self.dependencies.footprints[template.get()] == Footprint::Portable
    }

    /// The bits that only such objects have.
    pub fn cargo(&self) -> ObjectSet {
        let bits = |wanted: bool| {
            let objects = self.game.declared().filter(|object| self.is_cargo(object.template) == wanted);
            objects.fold(0, |set, object| set | self.mechanisms.named(&object.name))
        };
        bits(true) & !bits(false)
    }

    /// Whether the objects of a template can affect a verdict.
    pub fn matters(&self, template: TemplateId) -> bool {
        self.relevance.has(template)
    }

    /// Whether every state has told of the objects of a template.
    pub fn always_covers(&self, template: TemplateId) -> bool {
        self.dependencies.relevance(u64::MAX).has(template)
    }

    /// Whether a search could cover the objects of a template, with all that they depend on.
    pub fn could_cover(&self, template: TemplateId) -> bool {
        gaps::of_scene(&self.game, &self.dependencies.relevance_of(vec![template.get()], 0)).is_empty()
    }

    /// Has later searches cover the objects of some templates, whether or not those can affect a verdict.
    pub fn cover(&mut self, templates: impl IntoIterator<Item = TemplateId>) {
        templates.into_iter().for_each(|template| self.dependencies.seed(template));
        self.follow_relevance();
    }

    /// Has later searches know what one has found out.
    pub fn learn(&mut self, lessons: Vec<Lesson>) {
        if lessons.contains(&Lesson::Steps) {
            self.has_steps = true;
            let portables = templates(&self.game)
                .map(|(id, _)| id)
                .filter(|id| self.dependencies.footprints[id.get()] == Footprint::Portable);
            self.cover(portables.collect::<Vec<_>>());
        }
        self.atlas.learn(
            lessons
                .into_iter()
                .filter_map(|lesson| if let Lesson::Doorway(doorway) = lesson { Some(doorway) } else { None }),
        );
    }

    /// What matters once the groups that `spent` has bits for are done.
    pub(super) fn narrowed(&self, spent: u64) -> Arc<Relevance> {
        let mut known = self.narrowed.lock().unwrap_or_else(PoisonError::into_inner);
        known.entry(spent).or_insert_with(|| Arc::new(self.dependencies.relevance(spent))).clone()
    }

    /// An explorer for a search, before the first step. It leaves out what cannot matter, and skips walks that nothing notices.
    pub fn explorer(&self) -> Explorer<'_> {
        Explorer::new(self, None)
    }

    /// One that plays the whole game as a player would, and keeps the script of that.
    pub fn performer(&self) -> Explorer<'_> {
        Explorer::new(self, Some(Vec::new()))
    }
}
