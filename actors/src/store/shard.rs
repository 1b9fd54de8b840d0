//! A shard: whole trees of objects with their groups and cycles. Whoever works on it owns it, so it has no locks.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use cuework_config::{Instance, Mount, NodeIndex, Scene, TemplateId, Tick, Transform};
use fixedbitset::FixedBitSet;
use serde::{Deserialize, Serialize};

use super::alarms::{Alarms, Sleeper};
use super::copies::Copies;
use super::keyed::KeyIndex;
use super::{Group, Object};
use crate::motion::{HierarchyNode, NodeSlot, TransformHierarchy};
use crate::protocol::{Cycle, NodeId, ObjectId, Outbox, Pose, Socket};

/// An object with its group and cycle actors. This is all of their saved state.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct ObjectActors {
    pub object: Object,
    /// A group gets an actor for each key when that is first started.
    pub groups: Box<[Group]>,
    pub cycles: Box<[Cycle]>,
    #[serde(skip)]
    pub(super) keys: Option<Box<KeyIndex>>,
}

/// An object's actors, and what the shard knows about them that is not saved.
pub(crate) struct ObjectSlot {
    pub actors: ObjectActors,
    /// The slot of the object's Root in the hierarchy.
    pub slot: NodeSlot,
    /// The object's template, which would otherwise cost a cache miss to find.
    pub template: TemplateId,
    /// What it adds to the shard's digest.
    pub hash: u64,
}

pub(crate) struct Shard {
    pub object_slots: Vec<Option<ObjectSlot>>,
    vacant: Vec<u32>,
    pub hierarchy: TransformHierarchy,
    pub alarms: Alarms,
    /// Scratch for the groups being woken, by the positions of their objects.
    pub due: Vec<Sleeper>,
    /// Present while its task is to tell the host its poses, rather than to advance.
    pub(crate) window: Option<Window>,
    pub out: Outbox,
    /// The sum of the slots' hashes.
    pub digest: u64,
    /// The positions of the slots whose hashes are out of date.
    pub unhashed: FixedBitSet,
    /// The positions of the objects that are new or have changed their looks since that was last asked.
    pub redressed: FixedBitSet,
    /// A snapshot adds to it, and has only a shared reference.
    pub copies: Mutex<Copies>,
    /// Whether every hash is up to date.
    pub is_hashed: bool,
    /// Whether it is in the store's list of shards to step.
    pub is_active: bool,
}

impl Shard {
    pub fn new() -> Self {
        Self {
            object_slots: Vec::new(),
            vacant: Vec::new(),
            hierarchy: TransformHierarchy::new(),
            alarms: Alarms::default(),
            due: Vec::new(),
            window: None,
            out: Outbox::default(),
            digest: 0,
            unhashed: FixedBitSet::new(),
            redressed: FixedBitSet::new(),
            copies: Mutex::default(),
            is_hashed: true,
            is_active: false,
        }
    }

    pub fn lock_copies(&self) -> MutexGuard<'_, Copies> {
        self.copies.lock().unwrap_or_else(PoisonError::into_inner)
    }

    #[inline]
    pub fn copies(&mut self) -> &mut Copies {
        self.copies.get_mut().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn population(&self) -> usize {
        self.object_slots.len() - self.vacant.len()
    }

    #[inline]
    pub fn object_slot(&self, position: u32) -> &ObjectSlot {
        self.object_slots[position as usize].as_ref().expect("the directory lists only slots that are taken")
    }

    pub fn actors(&self) -> impl Iterator<Item = &ObjectActors> {
        self.object_slots.iter().flatten().map(|object_slot| &object_slot.actors)
    }

    /// Takes an object's actors in, under the node at `parent`, and gives its position.
    ///
    /// `socket` is the joint of that node's model that it hangs on. Sockets have the slots after the nodes'.
    pub fn add(
        &mut self,
        mut actors: ObjectActors,
        (mut parent, socket): (NodeSlot, Option<Transform>),
        scene: &Scene,
        watched: impl Fn(NodeIndex) -> bool,
    ) -> u32 {
        actors.index_keys();
        let position = self.vacant.pop().unwrap_or(self.object_slots.len() as u32);
        let (object, template) = (&actors.object, actors.object.template(scene));
        let first = self.hierarchy.reserve(object.slot_count(template));
        let (mut top, mut sockets) = (first, (template.nodes.len() as u32..).map(|offset| first.plus(offset)));
        let mut root_depth = if parent == NodeSlot::WORLD { 0 } else { self.hierarchy.depth(parent) + 1 };
        if let Some((local, slot)) = socket.and_then(|local| Some((local, sockets.next()?))) {
            self.hierarchy.add_socket(slot, (parent, root_depth), local);
            (top, parent, root_depth) = (slot, slot, root_depth + 1);
        }
        for node in template.node_indices() {
            let (def, look, slot) = (template.node(node), object.look(node, template), first.plus(node.0));
            let mut parent = if template.is_detached(node) {
                NodeSlot::WORLD
            } else {
                def.parent.map_or(parent, |parent| first.plus(parent.0))
            };
            if let Some((mesh, slot)) = def.joint.and_then(|_| def.parent.zip(sockets.next())) {
                let local = template.socket_at_rest(Mount { node: mesh, joint: def.joint });
                self.hierarchy.add_socket(slot, (parent, root_depth + def.depth - 1), local);
                parent = slot;
            }
            let hierarchy_node = HierarchyNode {
                id: object.id.node(node).id(),
                parent,
                depth: root_depth + def.depth,
                is_watched: watched(node),
                is_hidden: def.handle_of.is_some(),
            };
            self.hierarchy.add(slot, position, hierarchy_node);
            self.hierarchy.set_switches(slot, look.visible, look.enabled);
        }
        self.hierarchy.spread_switches(top);
        self.object_slots.resize_with(self.object_slots.len().max(position as usize + 1), || None);
        self.object_slots[position as usize] =
            Some(ObjectSlot { template: actors.object.instance.template, actors, slot: first, hash: 0 });
        self.unhashed.grow_and_insert(position as usize);
        self.redressed.grow_and_insert(position as usize);
        self.is_hashed = false;
        position
    }

    pub fn remove(&mut self, position: u32, scene: &Scene, known_nodes: &mut Vec<NodeId>) -> Option<ObjectActors> {
        let ObjectSlot { actors, slot, template, hash } = self.object_slots[position as usize].take()?;
        self.hierarchy.remove(slot, actors.object.slot_count(scene.template(template)), known_nodes);
        self.digest = self.digest.wrapping_sub(hash);
        self.copies().forget(position);
        self.vacant.push(position);
        Some(actors)
    }

    /// Has an object's nodes stand as its state says, with no glides, after giving it `actors` if there are any.
    ///
    /// `socket` is as in [`Shard::add`].
    pub fn reset(&mut self, position: u32, actors: Option<ObjectActors>, socket: Option<Transform>, scene: &Scene) {
        let Some(own) = &mut self.object_slots[position as usize] else { return };
        if let Some(actors) = actors {
            own.actors = actors;
            own.actors.index_keys();
            self.unhashed.insert(position as usize);
            self.is_hashed = false;
        }
        let (object, template) = (&own.actors.object, scene.template(own.template));
        for node in template.node_indices() {
            let (def, look, slot) = (template.node(node), object.look(node, template), own.slot.plus(node.0));
            self.hierarchy.drop_lane(slot);
            self.hierarchy.mark_stale(slot);
            self.hierarchy.set_switches(slot, look.visible, look.enabled);
            let at_rest = |mesh| template.socket_at_rest(Mount { node: mesh, joint: def.joint });
            if let Some(local) = def.joint.and(def.parent).map(at_rest).or(socket.filter(|_| node == NodeIndex::ROOT)) {
                self.hierarchy.set_socket(slot, Socket { local, is_enabled: true });
            }
        }
        self.hierarchy.spread_switches(own.slot);
    }

    /// Has the host be told of every node again, as having jumped.
    pub fn retell(&mut self) {
        self.redressed.insert_range(..self.object_slots.len());
        for ObjectSlot { actors, slot, .. } in self.object_slots.iter().flatten() {
            (0..actors.object.nodes.len() as u32).for_each(|node| self.hierarchy.retell(slot.plus(node)));
        }
    }

    /// Brings world poses up to date. See [`TransformHierarchy::settle`].
    pub fn settle(&mut self, scene: &Scene, tick: Tick, glides: bool) {
        let object_slots = &self.object_slots;
        self.hierarchy.settle(tick, glides, |owner, id| {
            let ObjectSlot { actors: ObjectActors { object, .. }, template, .. } =
                object_slots[owner as usize].as_ref().expect("a node in the rig has an owner");
            object.posture(object.id.index_of(id), scene.template(*template)).transform
        });
    }

    /// Whether the next step has anything to do here.
    pub fn is_busy(&self) -> bool {
        self.hierarchy.is_busy() || !self.alarms.is_empty()
    }
}

/// A shard's part of the host's buffer, and how far through the last step its poses are to be.
pub(crate) struct Window {
    pub poses: &'static mut [Pose],
    pub alpha: f32,
}

impl ObjectActors {
    pub fn new(id: ObjectId, parent: Option<ObjectId>, instance: Arc<Instance>, scene: &Scene) -> Self {
        let (groups, cycles, keys) = Default::default();
        Self { object: Object::new(id, parent, instance, scene), groups, cycles, keys }
    }
}
