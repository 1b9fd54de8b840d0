//! Which objects each can set off or depend on, as sets that are quick to compare.

use cuework_actors::store::ObjectRef;
use cuework_config::{Instance, Name, NodeIndex, Referents, Scene, Template};
use rustc_hash::FxHashMap;

use super::relevance::{GLOBAL, Relevance, templates};
use super::scripts;
use crate::Level;

/// A bit for each object that matters and can change. Past 64 they share bits, which only makes them seem to be joined.
pub type ObjectSet = u64;

pub(super) struct Mechanisms {
    /// The position of each object's bit. One with none might be joined to anything.
    bits: FxHashMap<Name, u8>,
    /// For each bit, all that can change when its object does, and all that decides how.
    scopes: [ObjectSet; 64],
    /// For each bit, all that its object commands, and all that it and those look at.
    needs: [ObjectSet; 64],
    /// For each bit, all that wiring joins it to by any way.
    mechanisms: [ObjectSet; 64],
    players: ObjectSet,
    /// Those that can move a player or change how it moves.
    shifters: ObjectSet,
}

pub(super) fn members(set: ObjectSet) -> impl Iterator<Item = usize> {
    (0..64).filter(move |bit| set >> bit & 1 == 1)
}

fn union(table: &[ObjectSet; 64], set: ObjectSet) -> ObjectSet {
    members(set).fold(0, |all, bit| all | table[bit])
}

/// For each bit, itself and all that `next` leads to from it.
fn closure(next: &[ObjectSet; 64]) -> [ObjectSet; 64] {
    let grow = |&set: &ObjectSet| Some(set | union(next, set)).filter(|&grown| grown != set);
    std::array::from_fn(|bit| std::iter::successors(Some(1 << bit), grow).last().unwrap_or_default())
}

/// Whether its wiring can reach objects that it does not name.
fn reaches_anything(game: &Level, template: &Template) -> bool {
    let script = template.script.map(|index| &game.scripts[index as usize]);
    let hears_world =
        |rule: &cuework_config::Rule| rule.event().is_some_and(|on| on.source == cuework_config::EventSource::World);
    script.is_some_and(|script| scripts::reads_others(script) || scripts::changes_others(script, |_| false))
        || template
            .commands()
            .any(|command| ["spawn", "checkpoint", "restore_checkpoint", "noise"].contains(&command.name()))
        || template.rules.iter().any(hears_world)
}

impl Mechanisms {
    pub fn new(game: &Level, relevance: &Relevance, players: &[Name]) -> Self {
        let mut found = Self {
            bits: FxHashMap::default(),
            scopes: [ObjectSet::MAX; 64],
            needs: [ObjectSet::MAX; 64],
            mechanisms: [ObjectSet::MAX; 64],
            players: 0,
            shifters: 0,
        };
        if templates(game).any(|(id, template)| relevance.has(id) && reaches_anything(game, template)) {
            return found;
        }
        let parent =
            |level: &Scene, parent: &Option<u32>| parent.map(|parent| level.objects[parent as usize].0.name.clone());
        let objects = game
            .scenes()
            .flat_map(|level| level.objects.iter().map(move |(object, above)| (&**object, parent(level, above))));
        let objects: Vec<(&Instance, _)> = objects.filter(|(object, _)| relevance.has(object.template)).collect();
        // The first bit is for texts, which are no objects.
        let texts = Name::from("");
        let names = std::iter::once(&texts).chain(objects.iter().map(|(object, _)| &object.name)).chain(players);
        let names: indexmap::IndexSet<_, rustc_hash::FxBuildHasher> = names.collect();
        found.bits = names
            .iter()
            .enumerate()
            .map(|(index, &name)| (name.clone(), (index * 64 / names.len().max(64)) as u8))
            .collect();

        let (named, known) = (|name: &Name| found.named(name), &game.exploration);
        let mut tagged = vec![0; game.tags.names().len()];
        let players = players.iter().fold(0, |set, player| set | named(player));
        let mut instigators = players;
        for (object, _) in &objects {
            let template = game.template(object.template);
            template.tags.iter().for_each(|tag| tagged[tag.get()] |= named(&object.name));
            instigators |= if template.walks && template.is_loose(NodeIndex::ROOT) { named(&object.name) } else { 0 };
        }
        let resolve = |referents: &Referents, parent: ObjectSet| {
            let of_name = |name: &Name| if game.texts.defs.contains_key(name) { 1 } else { named(name) };
            let of_tags = referents.tags.iter().fold(0, |set, tag| set | tagged[tag.get()]);
            let others = referents.names.iter().fold(of_tags, |set, name| set | of_name(name));
            others
                | if referents.has_instigator { instigators } else { 0 }
                | if referents.has_parent { parent } else { 0 }
        };
        let ([mut reads, mut writes, mut stirs, mut joins], mut shifters) = ([[0; 64]; 4], 0);
        for (object, parent) in &objects {
            let (template, ties) = (game.template(object.template), &known.ties[object.template.get()]);
            let (own, parent) = (usize::from(found.bits[&object.name]), parent.as_ref().map_or(0, named));
            let read = ties.all_read().fold(parent, |set, referents| set | resolve(referents, parent));
            let written = resolve(&ties.written, parent) | resolve(&ties.assigned, parent);
            reads[own] |= read;
            writes[own] |= written;
            stirs[own] |= written;
            let is_global = template.commands().any(|command| GLOBAL.contains(&command.name()));
            shifters |= if is_global || resolve(&ties.written, parent) & players != 0 { 1 << own } else { 0 };
            // A rule is set off by what it reads, and a child goes with its parent.
            members(if template.rules.is_empty() { parent } else { read }).for_each(|other| stirs[other] |= 1 << own);
            joins[own] |= read | written;
            members(read | written).for_each(|other| joins[other] |= 1 << own);
        }
        for set in known.verdicts.iter().map(|verdict| resolve(verdict, 0)) {
            for bit in members(set) {
                // A goal or a `never` may hold for a moment only, so it is looked for wherever its objects differ.
                (reads[bit], joins[bit]) = (reads[bit] | set, joins[bit] | set);
            }
        }
        let scopes = closure(&stirs).map(|stirred| stirred | union(&reads, stirred));
        let needs = closure(&writes).map(|written| written | union(&reads, written));
        Self {
            scopes,
            needs,
            shifters,
            mechanisms: closure(&joins),
            players: if names.len() <= 64 { players } else { 0 },
            ..found
        }
    }

    /// The position of an object's bit.
    pub fn bit(&self, object: ObjectRef<'_>) -> usize {
        self.bits.get(object.name()).map_or(0, |&bit| bit.into())
    }

    /// The bit of the object with a name, if that has one.
    pub fn named(&self, name: &Name) -> ObjectSet {
        self.bits.get(name).map_or(0, |bit| 1 << bit)
    }

    /// All that a move on an object can change or depend on.
    pub fn scope(&self, object: ObjectRef<'_>) -> ObjectSet {
        self.bits.get(object.name()).map_or(ObjectSet::MAX, |&bit| self.scopes[usize::from(bit)])
    }

    /// All that moves on some objects command or depend on. That leaves out those that merely watch them.
    pub fn needs(&self, objects: ObjectSet) -> ObjectSet {
        union(&self.needs, objects)
    }

    /// The scopes of several objects.
    pub fn scopes(&self, objects: ObjectSet) -> ObjectSet {
        union(&self.scopes, objects)
    }

    /// The objects other than players that share a scope with some, so that the order of moves on them can matter.
    pub fn partners(&self, objects: ObjectSet) -> ObjectSet {
        self.scopes.iter().filter(|&scope| scope & objects & !self.players != 0).fold(objects, |set, scope| set | scope)
            & !self.players
    }

    /// The objects that can move a player or change how it moves, and their partners.
    pub fn moving_players(&self) -> ObjectSet {
        self.partners(self.shifters)
    }

    /// All that wiring joins to some objects by any way.
    pub fn of(&self, objects: ObjectSet) -> ObjectSet {
        union(&self.mechanisms, objects)
    }
}
