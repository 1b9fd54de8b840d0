//! Which objects can affect a verdict. The others are left out of every state, so they do not multiply the search.

use std::sync::Arc;

use cuework_actors::store::{ActorStore, ObjectRef};
use cuework_config::command::Spawn;
use cuework_config::{GroupIndex, Name, NodeIndex, Referents, Scene, Template, TemplateId};
use rustc_hash::FxHashMap;

use super::scripts;
use crate::Level;
use crate::hearing::Hearing;
use crate::navigation::{AgentKeys, CarrierDef, PassageDef};
use crate::physics::{Solid, collider_bounds, constraints_of};
use crate::sight::Sight;
use crate::system::keys_of;

/// Commands that act on the world as a whole.
pub(super) const GLOBAL: [&str; 6] =
    ["change_level", "checkpoint", "restore_checkpoint", "set_input_context", "join", "leave"];
/// Commands by which an object can move or remove its own colliders.
const RESHAPING: [&str; 9] =
    ["despawn", "teleport", "attach", "detach", "set_motor", "set_velocity", "apply_impulse", "hit", "move_to"];
/// The events that tell of an agent's walk.
pub(super) const WALK_EVENTS: [&str; 4] = ["arrived", "path_failed", "link_started", "link_ended"];
/// A loose body that is smaller than this in every direction is neither a wall nor a step.
const BULKY: f32 = 0.45;

/// What a template's colliders are to the map.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Footprint {
    /// It has none, or they are a character's or too small to matter.
    None,
    /// They never change.
    Fixed,
    /// They can move, come or go.
    Changing,
    /// A player can pick it up, so it counts only where it has been put down as a step.
    Portable,
}

/// What depends on what. Its vertices are the templates, then the walk of each, then variables and the names that are no object's.
pub(super) struct Dependencies {
    templates: usize,
    /// For each vertex, what it looks at.
    reads: Vec<Vec<usize>>,
    /// For each vertex, what can change it.
    writers: Vec<Vec<usize>>,
    /// What matters whatever the search is for.
    seeds: Vec<usize>,
    names: FxHashMap<Name, Vec<usize>>,
    pub footprints: Vec<Footprint>,
    vars: Arc<FxHashMap<Name, usize>>,
    /// The groups whose gates cease to matter once they are done, each with what those read.
    spendable: Vec<(TemplateId, GroupIndex, Vec<usize>)>,
}

/// What matters, by vertex.
#[derive(Clone)]
pub(super) struct Relevance {
    templates: usize,
    vars: Arc<FxHashMap<Name, usize>>,
    matters: Vec<bool>,
}

impl Relevance {
    pub fn has(&self, template: TemplateId) -> bool {
        self.matters[template.get()]
    }

    /// Whether a gate that matters tests variables of this name.
    pub fn has_var(&self, name: &Name) -> bool {
        self.vars.get(name).is_some_and(|&vertex| self.matters[vertex])
    }

    /// Whether it matters where the agents of a template go.
    pub fn has_walk(&self, template: TemplateId) -> bool {
        self.matters[self.templates + template.get()]
    }
}

pub(super) fn templates(scene: &Scene) -> impl Iterator<Item = (TemplateId, &Template)> + Clone {
    (0..).map(TemplateId::at).zip(scene.templates.iter())
}

/// Whether a zone of `sensor` looks out for objects of `visitor`.
pub(super) fn counts(scene: &Scene, sensor: &Template, visitor: &Template) -> bool {
    sensor.zone.iter().flat_map(|zone| &zone.detects).any(|kind| visitor.is(kind, &scene.tags))
}

/// Whether a template has a rule on one of some events.
pub(super) fn listens(template: &Template, events: &[&str]) -> bool {
    template.rules.iter().filter_map(|rule| rule.event()).any(|pattern| events.contains(&pattern.event))
}

/// Whether it is a free body that someone who lifts `strength` kilograms can carry.
fn is_portable(template: &Template, strength: f32) -> bool {
    let root = template.node(NodeIndex::ROOT);
    let mass = root.keys::<Solid>().and_then(|solid| Some(solid.body?.mass));
    template.can_be_grabbed()
        && template.is_dynamic(NodeIndex::ROOT)
        && !root.is_constrained
        && mass.is_some_and(|mass| mass <= strength)
}

/// Whether a player can do to a door all that an agent can, from either side, and nothing else learns of it.
fn is_public(template: &Template, passage: &PassageDef, verb: &Name) -> bool {
    let mut points = template.points.iter().filter(|point| {
        let lineage = template.lineage(point.node).take_while(|&node| node != NodeIndex::ROOT);
        let place = lineage.fold(point.offset, |place, node| template.node(node).zero.transform.point(place));
        (place - passage.bounds.center()).with_y(0.0).abs().cmple(passage.bounds.max - passage.bounds.center()).all()
    });
    points.any(|point| point.choices.iter().any(|choice| choice.lead.verb == *verb && choice.lead.gates.is_empty()))
}

impl Dependencies {
    /// `strength` is the most that any player can lift.
    pub fn new(game: &Level, strength: f32) -> Self {
        let count = game.templates.len();
        let mut graph = Self {
            templates: count,
            reads: vec![Vec::new(); 2 * count],
            writers: vec![Vec::new(); 2 * count],
            seeds: Vec::new(),
            names: FxHashMap::default(),
            vars: Arc::default(),
            footprints: Vec::new(),
            spendable: Vec::new(),
        };
        let names = game.templates.iter().flat_map(|template| template.vars.keys());
        let names: indexmap::IndexSet<_, rustc_hash::FxBuildHasher> = names.cloned().collect();
        graph.vars = Arc::new(names.into_iter().zip(2 * count..).collect());
        graph.reads.resize(2 * count + graph.vars.len(), Vec::new());
        graph.writers.resize(graph.reads.len(), Vec::new());
        graph.seeds.extend((2 * count..graph.reads.len()).filter(|_| game.exploration.reads_any_var));
        let parents = graph.name_objects(game);
        let is_spawned = graph.name_spawns(game);
        for (id, template) in templates(game) {
            graph.wire(game, id, template, &parents[id.get()]);
        }
        let footprint =
            |(id, template)| graph.footprint(game, (id, template), &parents, strength, is_spawned[id.get()]);
        graph.footprints = templates(game).map(|(id, template): (TemplateId, _)| footprint((id, template))).collect();
        let changing = (0..count).filter(|&index| graph.footprints[index] == Footprint::Changing);
        graph.seeds.extend(changing.collect::<Vec<_>>());
        for verdict in &game.exploration.verdicts {
            let read = graph.resolve(game, verdict, &[]);
            graph.seeds.extend(read);
        }
        for (id, _) in templates(game) {
            let is_alone = graph.writers[id.get()].is_empty() && !is_spawned[id.get()] && game.levels.len() <= 1;
            for (group, referents) in &game.exploration.ties[id.get()].one_shots {
                let read = graph.resolve(game, referents, &parents[id.get()]);
                match is_alone && graph.spendable.len() < 64 {
                    true => graph.spendable.push((id, *group, read)),
                    false => graph.reads[id.get()].extend(read),
                }
            }
        }
        graph.wire_walks(game);
        graph
    }

    /// Notes the template of each declared object, and gives those of the parents of each template's objects.
    fn name_objects(&mut self, game: &Level) -> Vec<Vec<usize>> {
        let mut parents = vec![Vec::new(); self.templates];
        for level in game.scenes() {
            for (instance, parent) in &level.objects {
                self.names.entry(instance.name.clone()).or_default().push(instance.template.get());
                let above = parent.map(|parent| level.objects[parent as usize].0.template.get());
                parents[instance.template.get()].extend(above);
            }
        }
        for known in &mut parents {
            known.sort_unstable();
            known.dedup();
        }
        parents
    }

    /// Notes the template of each object that a command spawns, and says of each template whether any is.
    fn name_spawns(&mut self, game: &Level) -> Vec<bool> {
        let mut is_spawned = vec![false; self.templates];
        let spawns = game.templates.iter().flat_map(Template::commands);
        let spawns: Vec<&Spawn> = spawns.filter_map(|command| command.decoded()?.get()).collect();
        let by_script = |name: &Name| game.scripts.iter().any(|script| scripts::may_spawn(script, name));
        for (name, template) in game.all_prefabs() {
            for spawn in spawns.iter().filter(|spawn| spawn.prefab == *name) {
                self.names.entry(spawn.object.clone()).or_default().push(template.get());
            }
            is_spawned[template.get()] |= by_script(name) || spawns.iter().any(|spawn| spawn.prefab == *name);
        }
        is_spawned
    }

    /// The vertices that a name stands for. One that is no object's, such as a text's, gets a vertex of its own.
    fn named(&mut self, name: &Name) -> Vec<usize> {
        let next = self.reads.len();
        let vertices = self.names.entry(name.clone()).or_insert_with(|| vec![next]).clone();
        if vertices == [next] {
            self.reads.push(Vec::new());
            self.writers.push(Vec::new());
        }
        vertices
    }

    fn resolve(&mut self, scene: &Scene, referents: &Referents, parents: &[usize]) -> Vec<usize> {
        let tagged = referents.tags.iter().flat_map(|&tag| scene.tags.templates(tag)).map(|template| template.get());
        let mut found: Vec<_> = tagged.chain(parents.iter().copied().filter(|_| referents.has_parent)).collect();
        referents.names.iter().for_each(|name| found.extend(self.named(name)));
        found.extend(referents.vars.iter().filter_map(|name| self.vars.get(name)));
        found
    }

    fn wire(&mut self, scene: &Scene, id: TemplateId, template: &Template, parents: &[usize]) {
        let (own, ties) = (id.get(), &scene.exploration.ties[id.get()]);
        let (mut read, mut written) =
            (self.resolve(scene, &ties.read, parents), self.resolve(scene, &ties.written, parents));
        let gives = |names: &[&str]| template.commands().any(|command| names.contains(&command.name()));
        read.extend(parents);
        written.retain(|vertex| !(2 * self.templates..2 * self.templates + self.vars.len()).contains(vertex));
        written.extend(ties.assigned.vars.iter().filter_map(|name| self.vars.get(name)));
        if template.zone.is_some() {
            let visitors = templates(scene).filter(|(_, other)| other.is_detected && counts(scene, template, other));
            read.extend(visitors.flat_map(|(other, _)| [other.get(), self.templates + other.get()]));
        }
        if listens(template, &["collision_enter", "collision_exit"]) {
            let movers = templates(scene).filter(|(_, other)| other.is_loose(NodeIndex::ROOT));
            read.extend(movers.flat_map(|(other, _)| [other.get(), self.templates + other.get()]));
        }
        let noise = self.named(&Name::new("#noise"));
        read.extend(noise.iter().filter(|_| keys_of::<Hearing>(template).is_some()));
        written.extend(noise.iter().filter(|_| gives(&["noise"])));
        for (_, (_, constraint)) in constraints_of(template) {
            // Either end moves the other.
            let ends = constraint.to.iter().flat_map(|_| self.resolve(scene, &ties.written, parents));
            read.extend(ends.collect::<Vec<_>>());
        }
        let script = template.script.map(|index| &scene.scripts[index as usize]);
        read.extend((0..self.templates).filter(|_| script.is_some_and(scripts::reads_others)));
        if ties.written.has_instigator
            || gives(&GLOBAL)
            || script.is_some_and(|script| scripts::changes_others(script, self.names_of(own)))
        {
            self.seeds.push(own);
        }
        read.retain(|&other| other != own);
        self.reads[own] = read;
        written.into_iter().filter(|&other| other != own).for_each(|other| self.writers[other].push(own));
    }

    /// Whether a name is that of the objects of a template alone.
    fn names_of(&self, template: usize) -> impl Fn(&str) -> bool {
        move |name| self.names.get(&Name::new(name)).is_some_and(|known| known.iter().all(|&other| other == template))
    }

    fn footprint(
        &self,
        scene: &Scene,
        (id, template): (TemplateId, &Template),
        parents: &[Vec<usize>],
        strength: f32,
        is_spawned: bool,
    ) -> Footprint {
        let blocks = |node: &&cuework_config::NodeDef| node.keys::<Solid>().is_some_and(|solid| !solid.is_trigger);
        let sizes = template.nodes.values().filter(blocks).filter_map(|node| {
            collider_bounds(node)
                .map(|bounds| ((bounds.max - bounds.min) * node.zero.transform.scale.abs()).max_element())
        });
        let Some(size) = sizes.reduce(f32::max).filter(|_| !template.walks && !template.is_controlled) else {
            return Footprint::None;
        };
        let is_loose = template.node_indices().any(|node| template.is_dynamic(node));
        let is_moved = |index: usize| {
            let template = &scene.templates[index];
            !self.writers[index].is_empty()
                || template.script.is_some()
                || template.persists
                || template.commands().any(|command| {
                    let is_own =
                        command.decoded().and_then(|command| command.object()).is_some_and(|name| *name == "#Self");
                    is_own && RESHAPING.contains(&command.name())
                })
        };
        let mut above = parents[id.get()].clone();
        for index in 0.. {
            let Some(&parent) = above.get(index) else { break };
            let new: Vec<_> = parents[parent].iter().copied().filter(|next| !above.contains(next)).collect();
            above.extend(new);
        }
        let moves_children = |&index: &usize| {
            let parent = &scene.templates[index];
            is_moved(index) || !parent.groups.is_empty() || parent.is_loose(NodeIndex::ROOT) || parent.is_controlled
        };
        let has_free_scripts = || {
            scene.scripts.iter().any(|script| scripts::changes_others(script, |_| false) && scripts::reshapes(script))
        };
        match () {
            () if is_portable(template, strength) => Footprint::Portable,
            () if is_loose && size < BULKY && template.is_dynamic(NodeIndex::ROOT) => Footprint::None,
            () if is_loose || is_spawned || is_moved(id.get()) || scene.exploration.ties[id.get()].moves_colliders => {
                Footprint::Changing
            }
            () if above.iter().any(moves_children) || has_free_scripts() => Footprint::Changing,
            () => Footprint::Fixed,
        }
    }

    /// Has whatever depends on where an agent goes read its walk.
    fn wire_walks(&mut self, scene: &Scene) {
        let agents = templates(scene).filter(|(_, template)| template.keys::<AgentKeys>().is_some());
        let walks: Vec<_> = agents.clone().map(|(id, _)| self.templates + id.get()).collect();
        let (judged, mut is_opened_publicly) = (self.seeds_of_verdicts(scene), vec![false; self.reads.len()]);
        for (id, template) in templates(scene) {
            let ties = &scene.exploration.ties[id.get()];
            let is_private = judged.contains(&id.get())
                || ties.has_instigator()
                || ties.has_sides
                || !(ties.written.tags.is_empty() && ties.written.names.is_empty() && ties.assigned.vars.is_empty());
            let passage =
                template.keys::<PassageDef>().and_then(|passage| Some((passage, passage.open_with.as_ref()?)));
            let is_opened = passage.is_some_and(|(passage, verb)| is_private || !is_public(template, passage, verb));
            is_opened_publicly[id.get()] = passage.is_some();
            let script = template.script.map(|index| &scene.scripts[index as usize]);
            let hears_walks = listens(template, &WALK_EVENTS)
                || script.is_some_and(|script| scripts::names_any(script, &WALK_EVENTS));
            if is_opened || template.keys::<CarrierDef>().is_some() || hears_walks {
                let travels = |template: &Template| template.persists;
                let can_meet = |agent: &Template| agent.level == template.level || travels(agent) || travels(template);
                let met = agents.clone().filter(|(_, agent)| can_meet(agent));
                self.reads[id.get()].extend(met.map(|(agent, _)| self.templates + agent.get()));
            }
        }
        let all_reads = self.reads.iter_mut().chain(self.spendable.iter_mut().map(|(.., read)| read));
        for read in all_reads.filter(|read| read.iter().any(|&vertex| is_opened_publicly[vertex])) {
            read.extend(&walks);
        }
        let is_sent = scene.templates.iter().flat_map(Template::commands).any(|command| command.name() == "go_to");
        for (id, template) in agents {
            let walk = self.templates + id.get();
            self.reads[walk].push(id.get());
            let senses = template.zone.is_some()
                || keys_of::<Sight>(template).is_some()
                || keys_of::<Hearing>(template).is_some();
            let has_goal = template.keys::<AgentKeys>().is_some_and(|spec| spec.target.is_some());
            if senses || (!template.points.is_empty() && (is_sent || has_goal)) {
                self.reads[id.get()].push(walk);
            }
        }
        // What has no agent has no walk.
        let is_vertex =
            |&vertex: &usize| !(self.templates..2 * self.templates).contains(&vertex) || walks.contains(&vertex);
        self.reads.iter_mut().for_each(|read| read.retain(is_vertex));
    }

    fn seeds_of_verdicts(&self, scene: &Scene) -> Vec<usize> {
        let tags = scene.exploration.verdicts.iter().flat_map(|verdict| &verdict.tags);
        tags.flat_map(|&tag| scene.tags.templates(tag)).map(|template| template.get()).collect()
    }

    /// Has a template matter, whatever reads it.
    pub fn seed(&mut self, template: TemplateId) {
        self.seeds.push(template.get());
    }

    /// What matters once the groups that `spent` has bits for are done.
    pub fn relevance(&self, spent: u64) -> Relevance {
        self.relevance_of(self.seeds.clone(), spent)
    }

    /// The same for other seeds.
    pub fn relevance_of(&self, mut waiting: Vec<usize>, spent: u64) -> Relevance {
        let mut matters = vec![false; self.reads.len()];
        while let Some(vertex) = waiting.pop() {
            if !std::mem::replace(&mut matters[vertex], true) {
                let live =
                    (0..).zip(&self.spendable).filter(|(bit, (id, ..))| spent >> bit & 1 == 0 && id.get() == vertex);
                waiting.extend(
                    live.flat_map(|(_, (.., read))| read).chain(&self.reads[vertex]).chain(&self.writers[vertex]),
                );
            }
        }
        Relevance { templates: self.templates, vars: self.vars.clone(), matters }
    }

    /// Whether all of an object's groups are done for good.
    pub fn is_used_up(&self, owner: ObjectRef<'_>, store: &ActorStore) -> bool {
        let own =
            self.spendable.iter().filter(|(id, group, _)| *id == owner.template_id() && store.is_done(owner, *group));
        let (count, ties) = (own.count(), &store.scene().exploration.ties[owner.template_id().get()]);
        count > 0 && count == owner.template.groups.len() && ties.written.tags.is_empty() && !ties.written.has_parent
    }

    /// A bit for each of `spendable` that is done on all its objects.
    pub fn spent(&self, store: &ActorStore) -> u64 {
        let mut spent = if self.spendable.is_empty() { return 0 } else { u64::MAX >> (64 - self.spendable.len()) };
        for owner in store.objects() {
            let first = self.spendable.partition_point(|(id, ..)| *id < owner.template_id());
            let own =
                self.spendable.iter().enumerate().skip(first).take_while(|(_, (id, ..))| *id == owner.template_id());
            own.filter(|(_, (_, group, _))| !store.is_done(owner, *group)).for_each(|(bit, _)| spent &= !(1 << bit));
        }
        spent
    }
}
