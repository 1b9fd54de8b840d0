//! Where puppets are kept: in batches for the workers, with those that have nothing to do asleep.

use std::collections::{BTreeMap, BTreeSet};

use cuework_actors::runtime::{NodeRef, ObjectId, hash_of};

use super::puppet::{Batch, Puppet};

/// Few enough to share evenly, and enough to be worth handing over.
const BATCH_SIZE: usize = 32;

/// A batch, and a position in it. Nothing that can be observed depends on it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Seat(pub u32, u32);

#[derive(Default)]
pub(super) struct Cast {
    /// One is missing only while a worker has it.
    pub batches: Vec<Option<Box<Batch>>>,
    seats: BTreeMap<NodeRef, Seat>,
    vacant: BTreeSet<Seat>,
    awake: BTreeMap<NodeRef, Seat>,
    /// The sum of the hashes of those that sleep, which cannot change meanwhile.
    sleeping_digest: u64,
}

fn place(batches: &mut [Option<Box<Batch>>], Seat(batch, position): Seat) -> &mut Option<Puppet> {
    &mut batches[batch as usize].as_mut().expect("workers give every batch back before Advance ends").puppets
        [position as usize]
}

fn hash(puppet: &Puppet) -> u64 {
    hash_of(&(puppet.node, &puppet.state))
}

impl Cast {
    fn at(&self, Seat(batch, position): Seat) -> Option<&Puppet> {
        self.batches[batch as usize].as_ref()?.puppets[position as usize].as_ref()
    }

    pub fn get(&self, node: NodeRef) -> Option<&Puppet> {
        self.at(*self.seats.get(&node)?)
    }

    /// In the order of their nodes.
    pub fn all(&self) -> impl Iterator<Item = &Puppet> {
        self.seats.values().filter_map(|&seat| self.at(seat))
    }

    pub fn awake(&self) -> impl Iterator<Item = &Puppet> {
        self.awake.values().filter_map(|&seat| self.at(seat))
    }

    /// Visits those that are awake, in the order of their nodes.
    pub fn visit(&mut self, mut visit: impl FnMut(&mut Puppet, Seat)) {
        for &seat in self.awake.values() {
            place(&mut self.batches, seat).iter_mut().for_each(|puppet| visit(puppet, seat));
        }
    }

    /// It begins awake.
    pub fn add(&mut self, puppet: Puppet) {
        if self.vacant.is_empty() {
            self.vacant.extend((0..BATCH_SIZE as u32).map(|position| Seat(self.batches.len() as u32, position)));
            let puppets = std::iter::repeat_with(|| None).take(BATCH_SIZE).collect();
            self.batches.push(Some(Box::new(Batch { puppets, ..Batch::default() })));
        }
        let Some(seat) = self.vacant.pop_first() else { return };
        self.seats.insert(puppet.node, seat);
        self.awake.insert(puppet.node, seat);
        *place(&mut self.batches, seat) = Some(puppet);
    }

    /// The nodes of an object that have puppets.
    pub fn nodes_of(&self, object: ObjectId) -> Vec<NodeRef> {
        self.seats.range(object.root()..).map(|(&node, _)| node).take_while(|node| node.object == object).collect()
    }

    pub fn remove(&mut self, node: NodeRef) {
        self.wake(node);
        if let Some(seat) = self.seats.remove(&node).and(self.awake.remove(&node)) {
            *place(&mut self.batches, seat) = None;
            self.vacant.insert(seat);
        }
    }

    /// The only way to change one that sleeps.
    pub fn wake(&mut self, node: NodeRef) -> Option<&mut Puppet> {
        let seat = *self.seats.get(&node)?;
        let puppet = place(&mut self.batches, seat).as_mut()?;
        if self.awake.insert(node, seat).is_none() {
            self.sleeping_digest = self.sleeping_digest.wrapping_sub(hash(puppet));
        }
        Some(puppet)
    }

    pub fn put_to_sleep(&mut self, node: NodeRef) {
        if let Some(puppet) = self.awake.remove(&node).and_then(|seat| self.at(seat)) {
            self.sleeping_digest = self.sleeping_digest.wrapping_add(hash(puppet));
        }
    }

    pub fn digest(&self) -> u64 {
        self.awake().map(hash).fold(self.sleeping_digest, u64::wrapping_add)
    }
}
