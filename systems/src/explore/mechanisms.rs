//! Parts a game into mechanisms: sets of objects that no wiring joins to any other.

use cuework_actors::store::ObjectRef;
use cuework_config::{Name, Referents, TagId};
use rustc_hash::FxHashMap;

use super::relevance::{Relevance, templates};
use super::scripts;
use crate::Level;

/// A set of mechanisms, with a bit for each. Past 64 they share bits, which only makes them seem to be joined.
pub type MechanismSet = u64;

pub(super) struct Mechanisms {
    of_object: FxHashMap<Name, MechanismSet>,
}

/// Disjoint sets of numbers.
pub(super) struct Sets(Vec<usize>);

impl Sets {
    pub fn new(count: usize) -> Self {
        Self((0..count).collect())
    }

    /// The least member of the set that has `member`.
    pub fn find(&mut self, mut member: usize) -> usize {
        while self.0[member] != member {
            self.0[member] = self.0[self.0[member]];
            member = self.0[member];
        }
        member
    }

    pub fn join(&mut self, a: usize, b: usize) {
        let (a, b) = (self.find(a), self.find(b));
        self.0[a.max(b)] = a.min(b);
    }
}

/// What objects are joined by.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Joint {
    Name(Name),
    Tag(TagId),
    /// Whoever sets something off.
    Instigator,
    Verdict(usize),
}

fn joints(referents: &Referents) -> impl Iterator<Item = Joint> {
    let (tags, names) = (referents.tags.iter().copied().map(Joint::Tag), referents.names.iter().cloned().map(Joint::Name));
    tags.chain(names).chain(referents.has_instigator.then_some(Joint::Instigator))
}

impl Mechanisms {
    pub fn new(game: &Level, relevance: &Relevance, players: &[Name]) -> Self {
        let reaches_anything = templates(game).filter(|&(id, _)| relevance.has(id)).any(|(_, template)| {
            let script = template.script.map(|index| &game.scripts[index as usize]);
            script.is_some_and(|script| scripts::reads_others(script) || scripts::changes_others(script, |_| false))
                || template.commands().any(|command| ["spawn", "restore_checkpoint", "noise"].contains(&command.name()))
        });
        if reaches_anything {
            return Self { of_object: FxHashMap::default() };
        }
        let (known, mut pairs) = (&game.exploration, Vec::new());
        let mut is_addressed = vec![false; game.tags.names().len()];
        let all_ties = templates(game).filter(|&(id, _)| relevance.has(id)).map(|(id, _)| &known.ties[id.get()]);
        for referents in all_ties.flat_map(|ties| [&ties.read, &ties.written]).chain(&known.verdicts) {
            referents.tags.iter().for_each(|tag| is_addressed[tag.get()] = true);
        }
        for (index, verdict) in known.verdicts.iter().enumerate() {
            pairs.extend(joints(verdict).map(|other| (Joint::Verdict(index), other)));
        }
        pairs.extend(players.iter().map(|player| (Joint::Name(player.clone()), Joint::Instigator)));
        for level in (0..game.names().len().max(1) as u32).map(|index| game.select(index)) {
            for (object, parent) in level.objects.iter().filter(|(object, _)| relevance.has(object.template)) {
                let (ties, own) = (&known.ties[object.template.get()], Joint::Name(object.name.clone()));
                let tags = level.template(object.template).tags.iter().filter(|tag| is_addressed[tag.get()]);
                let parent = parent.map(|parent| &level.objects[parent as usize].0).filter(|parent| {
                    let above = level.template(parent.template);
                    ties.read.has_parent || ties.written.has_parent || !above.groups.is_empty() || !above.tags.is_empty()
                });
                let others = joints(&ties.read).chain(joints(&ties.written)).chain(tags.copied().map(Joint::Tag));
                let others = others.chain(parent.map(|parent| Joint::Name(parent.name.clone()))).chain([own.clone()]);
                pairs.extend(others.map(|other| (own.clone(), other)));
            }
        }

        let mut numbers = indexmap::IndexSet::<_, rustc_hash::FxBuildHasher>::default();
        let pairs: Vec<_> = pairs.into_iter().map(|pair| <[_; 2]>::from(pair).map(|joint| numbers.insert_full(joint).0)).collect();
        let (mut sets, mut bits) = (Sets::new(numbers.len()), FxHashMap::default());
        pairs.into_iter().for_each(|[a, b]| sets.join(a, b));
        let of_name = |(number, joint)| {
            let (Joint::Name(name), next) = (joint, bits.len()) else { return None };
            Some((name, 1 << (*bits.entry(sets.find(number)).or_insert(next) % 64)))
        };
        Self { of_object: numbers.into_iter().enumerate().filter_map(of_name).collect() }
    }

    /// The one that an object is of, or all if that is not known.
    pub fn of(&self, object: ObjectRef<'_>) -> MechanismSet {
        self.of_object.get(object.name()).copied().unwrap_or(MechanismSet::MAX)
    }
}
