//! Finds an object's group and cycle actors by their keys, and bounds how many it keeps for targets that have been used once.

use cuework_config::limits::MAX_SPARE_KEYS;
use hashbrown::HashTable;

use super::{ActorStore, Group, ObjectActors, ObjectRef};
use crate::protocol::{Cycle, CycleKey, Driver, GroupKey, RunRef, RunSlot, Target};

/// So many actors are looked through faster than they are looked up.
const FEW: usize = 8;
/// How many runs are looked at for one that can be forgotten. If all of those are in use, there are few to spare.
const TRIES: usize = 16;

/// Positions among the groups and the cycles of an object that has many.
#[derive(Clone, Debug, Default)]
pub(crate) struct KeyIndex {
    groups: HashTable<u32>,
    cycles: HashTable<u32>,
}

fn hash(verb: u32, target: Option<&Target>) -> u64 {
    (target.map_or(0, |target| target.label.folded_hash()) ^ u64::from(verb)).wrapping_mul(0x9e37_79b9_7f4a_7c15)
}

fn of_group(group: &Group) -> u64 {
    hash(group.index.0, group.target().map(|target| &**target))
}

fn of_cycle(key: &CycleKey) -> u64 {
    hash(key.cycle.0, key.target.as_deref())
}

/// Most objects have one or two actors of a kind, so spare room would be most of their size.
fn push_tight<T>(list: &mut Box<[T]>, item: T) {
    let mut grown = std::mem::take(list).into_vec();
    grown.reserve_exact(1);
    grown.push(item);
    *list = grown.into();
}

/// Puts `item` at `position` of `list`, or just past its end, and keeps `table` true.
fn put<T>(list: &mut Box<[T]>, table: Option<&mut HashTable<u32>>, (position, item): (u32, T), hash: fn(&T) -> u64) {
    let old = list.get(position as usize).map(hash);
    match list.get_mut(position as usize) {
        Some(place) => *place = item,
        None => push_tight(list, item),
    }
    let Some(table) = table else { return };
    if let Some(Ok(entry)) = old.map(|old| table.find_entry(old, |&listed| listed == position)) {
        entry.remove();
    }
    table.insert_unique(hash(&list[position as usize]), position, |&listed| hash(&list[listed as usize]));
}

impl ObjectActors {
    /// Gives it an index if it needs one.
    #[inline]
    pub fn index_keys(&mut self) {
        if self.keys.is_none() && self.groups.len().max(self.cycles.len()) > FEW {
            let table = |count: usize, hash: &dyn Fn(&u32) -> u64| {
                let mut table = HashTable::with_capacity(count);
                (0..count as u32).for_each(|position| _ = table.insert_unique(hash(&position), position, hash));
                table
            };
            self.keys = Some(Box::new(KeyIndex {
                groups: table(self.groups.len(), &|&position| of_group(&self.groups[position as usize])),
                cycles: table(self.cycles.len(), &|&position| of_cycle(&self.cycles[position as usize].key)),
            }));
        }
    }

    /// The group actor with this key, if it has one.
    #[inline]
    pub fn find_group(&self, key: &GroupKey) -> Option<RunSlot> {
        let has_key = |slot: &u32| self.groups[*slot as usize].has_key(key);
        match &self.keys {
            Some(keys) => keys.groups.find(hash(key.group.0, key.target.as_deref()), has_key).copied(),
            None => (0..self.groups.len() as u32).find(has_key),
        }
        .map(RunSlot)
    }

    /// The position of the cycle actor with this key, if it has one.
    #[inline]
    pub fn find_cycle(&self, key: &CycleKey) -> Option<usize> {
        let has_key = |position: &u32| self.cycles[*position as usize].key == *key;
        match &self.keys {
            Some(keys) => keys.cycles.find(of_cycle(key), has_key).copied(),
            None => (0..self.cycles.len() as u32).find(has_key),
        }
        .map(|position| position as usize)
    }

    /// Has `group` take a slot, which may be the one after the last.
    pub fn put_group(&mut self, slot: RunSlot, group: Group) {
        put(&mut self.groups, self.keys.as_mut().map(|keys| &mut keys.groups), (slot.0, group), of_group);
        self.index_keys();
    }

    /// Adds a cycle actor, and gives its position. Past `most`, it takes the place of another that has a target.
    pub fn add_cycle(&mut self, cycle: Cycle, most: usize) -> usize {
        let count = self.cycles.len();
        let spare = tries(of_cycle(&cycle.key), count, most).find(|&other| self.cycles[other].key.target.is_some());
        let (position, table) = (spare.unwrap_or(count), self.keys.as_mut().map(|keys| &mut keys.cycles));
        put(&mut self.cycles, table, (position as u32, cycle), |cycle| of_cycle(&cycle.key));
        self.index_keys();
        position
    }
}

/// The positions among `count` actors that a new one may take, if there are `most` already. They follow from the state alone.
fn tries(hash: u64, count: usize, most: usize) -> impl Iterator<Item = usize> {
    (0..if count >= most { TRIES } else { 0 }).map(move |offset| ((hash >> 33) as usize + offset) % count)
}

impl ActorStore {
    /// The slot for a key that has no actor yet: a new one, or with too many that of a run which has left nothing behind.
    pub(crate) fn slot_for(&self, owner: ObjectRef<'_>, key: &GroupKey) -> RunSlot {
        let (groups, template) = (&owner.actors.groups, owner.template);
        let is_spare = |&slot: &usize| {
            let (run, finished) =
                (&groups[slot], Driver::Finished(RunRef { object: owner.id, slot: RunSlot(slot as u32) }));
            let drivers = run
                .tracks
                .iter()
                .filter_map(|track| Some(self.get(track.node.object)?.object.nodes[track.node.node.get()].driver));
            run.target().is_some() && !run.is_playing() && { drivers }.all(|driver| driver != finished)
        };
        let most = MAX_SPARE_KEYS + template.groups.len() * (template.nodes.len() + 1);
        let spare = tries(hash(key.group.0, key.target.as_deref()), groups.len(), most).find(is_spare);
        RunSlot(spare.unwrap_or(groups.len()) as u32)
    }
}
