//! Where meshes are kept: in batches for the workers, with those that have nothing to do asleep.

use std::collections::{BTreeMap, BTreeSet};

use cuework_actors::protocol::{NodeRef, ObjectId, hash_of};

use super::mesh::{AnimatedMesh, Batch};

/// Few enough to share evenly, and enough to be worth handing over.
const BATCH_SIZE: usize = 32;

/// A batch, and a position in it. Nothing that can be observed depends on it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct MeshSlot(pub u32, u32);

#[derive(Default)]
pub(super) struct MeshBatches {
    /// One is missing only while a worker has it.
    pub batches: Vec<Option<Box<Batch>>>,
    slots: BTreeMap<NodeRef, MeshSlot>,
    vacant: BTreeSet<MeshSlot>,
    awake: BTreeMap<NodeRef, MeshSlot>,
    /// The sum of the hashes of those that sleep, which cannot change meanwhile.
    sleeping_digest: u64,
}

fn place(batches: &mut [Option<Box<Batch>>], MeshSlot(batch, position): MeshSlot) -> &mut Option<AnimatedMesh> {
    &mut batches[batch as usize].as_mut().expect("workers give every batch back before Advance ends").meshes
        [position as usize]
}

fn hash(animated: &AnimatedMesh) -> u64 {
    hash_of(&(animated.node, &animated.state))
}

impl MeshBatches {
    fn at(&self, MeshSlot(batch, position): MeshSlot) -> Option<&AnimatedMesh> {
        self.batches[batch as usize].as_ref()?.meshes[position as usize].as_ref()
    }

    pub fn get(&self, node: NodeRef) -> Option<&AnimatedMesh> {
        self.at(*self.slots.get(&node)?)
    }

    /// In the order of their nodes.
    pub fn all(&self) -> impl Iterator<Item = &AnimatedMesh> {
        self.slots.values().filter_map(|&slot| self.at(slot))
    }

    pub fn awake(&self) -> impl Iterator<Item = &AnimatedMesh> {
        self.awake.values().filter_map(|&slot| self.at(slot))
    }

    /// Visits those that are awake, in the order of their nodes.
    pub fn visit(&mut self, mut visit: impl FnMut(&mut AnimatedMesh, MeshSlot)) {
        for &slot in self.awake.values() {
            if let Some(animated) = &mut place(&mut self.batches, slot) {
                visit(animated, slot);
            }
        }
    }

    /// It begins awake.
    pub fn add(&mut self, animated: AnimatedMesh) {
        if self.vacant.is_empty() {
            self.vacant.extend((0..BATCH_SIZE as u32).map(|position| MeshSlot(self.batches.len() as u32, position)));
            let meshes = std::iter::repeat_with(|| None).take(BATCH_SIZE).collect();
            self.batches.push(Some(Box::new(Batch { meshes, ..Batch::default() })));
        }
        let Some(slot) = self.vacant.pop_first() else { return };
        self.slots.insert(animated.node, slot);
        self.awake.insert(animated.node, slot);
        *place(&mut self.batches, slot) = Some(animated);
    }

    /// The nodes of an object that have meshes.
    pub fn nodes_of(&self, object: ObjectId) -> Vec<NodeRef> {
        self.slots.range(object.root()..).map(|(&node, _)| node).take_while(|node| node.object == object).collect()
    }

    pub fn remove(&mut self, node: NodeRef) {
        self.wake(node);
        if let Some(slot) = self.slots.remove(&node).and(self.awake.remove(&node)) {
            *place(&mut self.batches, slot) = None;
            self.vacant.insert(slot);
        }
    }

    /// The only way to change one that sleeps.
    pub fn wake(&mut self, node: NodeRef) -> Option<&mut AnimatedMesh> {
        let slot = *self.slots.get(&node)?;
        let animated = place(&mut self.batches, slot).as_mut()?;
        if self.awake.insert(node, slot).is_none() {
            self.sleeping_digest = self.sleeping_digest.wrapping_sub(hash(animated));
        }
        Some(animated)
    }

    pub fn put_to_sleep(&mut self, node: NodeRef) {
        if let Some(animated) = self.awake.remove(&node).and_then(|slot| self.at(slot)) {
            self.sleeping_digest = self.sleeping_digest.wrapping_add(hash(animated));
        }
    }

    pub fn digest(&self) -> u64 {
        self.awake().map(hash).fold(self.sleeping_digest, u64::wrapping_add)
    }
}
