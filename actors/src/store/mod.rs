//! Every actor's state, and the directory that finds it. Shared, it is the facts that actors and systems may read.

mod alarms;
mod audit;
mod clock;
mod copies;
mod directory;
mod group;
mod keyed;
mod object;
mod object_ref;
mod outside;
mod resolve;
mod shard;
mod tally;
mod visitors;

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};

use cuework_config::{Name, NodeIndex, Scene, TagId, Template, Tick, suggest};
use hashbrown::HashTable;
use rustc_hash::FxHashMap;

use crate::motion::NodeSlot;
use crate::protocol::{NodeId, NodeRef, ObjectId, RunRef, hash_of};
use directory::Directory;

pub(crate) use alarms::{Alarms, Sleeper};
pub(crate) use clock::{Clock, Detour};
pub(crate) use directory::Place;
pub(crate) use group::{Group, RunState};
pub(crate) use object::{Object, RuleState};
pub use object_ref::ObjectRef;
pub use outside::{Colliders, Judge, Judgement};
pub(crate) use resolve::{follow, holds, objects, passes, resolve};
pub(crate) use shard::{ObjectActors, ObjectSlot, Shard, Window};

/// The actors of one simulation.
pub struct ActorStore {
    pub(crate) scene: Arc<Scene>,
    pub(crate) tick: Tick,
    /// What `tick` falls short of the world's.
    pub(crate) epoch: Tick,
    /// The id of the next object.
    pub(crate) next_id: u32,
    /// A shard is missing only while a worker has it.
    pub(crate) shards: Vec<Option<Box<Shard>>>,
    /// The shards that have something to do, so that the rest cost nothing.
    pub(crate) active: Vec<u32>,
    /// The shards in which nodes were placed, and whose world poses are out of date.
    unsettled: Vec<u32>,
    /// No shard before this one has room.
    first_with_room: usize,
    shard_size: usize,
    /// The most nodes that any one object has.
    most_nodes: usize,
    /// The nodes of all the objects that exist.
    pub(crate) living_nodes: usize,
    /// Whether anyone looks for points.
    has_interactors: bool,
    pub(crate) places: Directory,
    /// Keyed by the name of the object at each place, which is not stored twice.
    names: HashTable<Place>,
    children: FxHashMap<ObjectId, BTreeSet<ObjectId>>,
    /// The sum of a hash of each object with its parent.
    parentage: u64,
    /// For each tag, its objects in order.
    tagged: Vec<BTreeSet<ObjectId>>,
    /// A gate adds to it, and has only a shared reference.
    tallies: Mutex<tally::Tallies>,
    /// Nodes that the host knows of but that are gone.
    pub(crate) removed: Vec<NodeId>,
    /// Who may veto a verb. One is missing while its system is at work.
    pub(crate) judges: Vec<Option<Arc<dyn Judge>>>,
}

#[inline]
fn shard_at(shards: &[Option<Box<Shard>>], index: u32) -> &Shard {
    shards[index as usize].as_deref().expect("workers give every shard back before Advance ends")
}

fn name_at(shards: &[Option<Box<Shard>>], place: Place) -> &Name {
    shard_at(shards, place.shard).object_slot(place.position).actors.object.name()
}

impl ActorStore {
    pub(crate) fn new(scene: Arc<Scene>, tick: Tick, next_id: u32, shard_size: usize, capacity: usize) -> Self {
        let tagged = vec![BTreeSet::new(); scene.tags.names().len()];
        let declared = scene.objects.iter().map(|(instance, _)| scene.template(instance.template).nodes.len());
        Self {
            tick,
            epoch: 0,
            next_id,
            shards: Vec::new(),
            active: Vec::new(),
            unsettled: Vec::new(),
            first_with_room: 0,
            shard_size,
            most_nodes: scene.templates.iter().map(|template| template.nodes.len()).max().unwrap_or(0),
            living_nodes: 0,
            has_interactors: scene.templates.iter().any(|template| template.interactor.is_some()),
            places: Directory::new(declared.sum()),
            names: HashTable::with_capacity(capacity),
            children: FxHashMap::default(),
            parentage: 0,
            tagged,
            tallies: Mutex::default(),
            removed: Vec::new(),
            judges: Vec::new(),
            scene,
        }
    }

    /// The scene.
    pub fn scene(&self) -> &Arc<Scene> {
        &self.scene
    }

    /// The number of steps that this level has taken. Everything in it keeps time by this.
    pub fn tick(&self) -> Tick {
        self.tick
    }

    /// The number of steps that the world has taken, which is what hosts and events count.
    pub fn world_tick(&self) -> Tick {
        self.tick.wrapping_add(self.epoch)
    }

    /// The number of objects.
    pub fn population(&self) -> usize {
        self.places.len()
    }

    /// Changes whenever an object comes, goes or gets another parent.
    pub fn census(&self) -> u64 {
        hash_of(&(self.next_id, self.population() as u64, self.parentage))
    }

    /// Whether any object of the scene can look for points.
    pub fn has_interactors(&self) -> bool {
        self.has_interactors
    }

    #[inline]
    pub(crate) fn shard(&self, index: u32) -> &Shard {
        shard_at(&self.shards, index)
    }

    pub(crate) fn shard_mut(&mut self, index: u32) -> (&mut Shard, &Scene) {
        (
            self.shards[index as usize].as_deref_mut().expect("workers give every shard back before Advance ends"),
            &self.scene,
        )
    }

    #[inline]
    pub(crate) fn at(&self, place: Place) -> ObjectRef<'_> {
        let shard = self.shard(place.shard);
        let object_slot = shard.object_slot(place.position);
        let (actors, object) = (&object_slot.actors, &object_slot.actors.object);
        let template = self.scene.template(object_slot.template);
        ObjectRef {
            id: object.id,
            template,
            object,
            actors,
            hierarchy: &shard.hierarchy,
            slot: object_slot.slot,
            tick: self.tick,
        }
    }

    /// The object at an address, unless it has been despawned.
    #[inline]
    pub fn get(&self, id: ObjectId) -> Option<ObjectRef<'_>> {
        self.places.get(id).map(|place| self.at(place))
    }

    /// The object with this name.
    pub fn named(&self, name: &Name) -> Option<ObjectRef<'_>> {
        self.names.find(name.folded_hash(), |&place| name_at(&self.shards, place) == name).map(|&place| self.at(place))
    }

    /// Where the object is whose name has this hash, most of the time.
    pub(crate) fn likely_place(&self, hash: u64) -> Option<Place> {
        self.names.find(hash, |_| true).copied()
    }

    /// The object with this name, or a message that says what to do about there being none.
    pub fn require(&self, name: &Name) -> Result<ObjectRef<'_>, String> {
        // The scene's names rather than the shards', whose order a restore may change.
        const SUGGESTED: usize = 200;
        self.named(name).ok_or_else(|| {
            if self.scene.texts.defs.contains_key(name) {
                return format!("`{name}` is a text, not an object; use a command for texts, such as `play_text`");
            }
            let mut others = self.scene.levels.iter().filter(|level| level.name != self.scene.name.as_str());
            if let Some(level) = others.find(|level| level.objects.contains_key(name)) {
                return format!("there is no object `{name}` here; it is declared in the level `{}`", level.name);
            }
            let declared = self.scene.objects.iter().take(SUGGESTED).map(|(instance, _)| &instance.name);
            let present = declared
                .filter(|name| self.named(name).is_some())
                .chain(self.scene.texts.defs.keys())
                .map(Name::as_str);
            format!(
                "there is no object `{name}`; {}",
                suggest(name.as_str(), present, "check the name, or spawn it first")
            )
        })
    }

    /// The node with this id.
    pub fn node(&self, id: NodeId) -> Option<(ObjectRef<'_>, NodeIndex)> {
        // An object's nodes are numbered on from its own id.
        let owner = (0..=id.0).rev().take(self.most_nodes).find_map(|root| self.get(ObjectId(root)))?;
        Some((owner, owner.id.index_of(id))).filter(|(_, node)| node.get() < owner.template.nodes.len())
    }

    pub(crate) fn group(&self, run: RunRef) -> Option<(ObjectRef<'_>, &Group)> {
        let owner = self.get(run.object)?;
        Some((owner, owner.actors.groups.get(run.slot.0 as usize)?))
    }

    /// Every object, oldest first.
    pub fn objects(&self) -> impl Iterator<Item = ObjectRef<'_>> {
        let mut places = Vec::with_capacity(self.population());
        for (shard, index) in self.shards.iter().flatten().zip(0..) {
            let object_slots = shard
                .object_slots
                .iter()
                .zip(0..)
                .filter_map(|(object_slot, position)| Some((object_slot.as_ref()?, position)));
            places.extend(
                object_slots
                    .map(|(object_slot, position)| (object_slot.actors.object.id, Place { shard: index, position })),
            );
        }
        places.sort_unstable_by_key(|&(id, _)| id);
        places.into_iter().map(|(_, place)| self.at(place))
    }

    /// The objects that hang directly under one.
    pub fn children(&self, parent: ObjectId) -> &BTreeSet<ObjectId> {
        static NONE: BTreeSet<ObjectId> = BTreeSet::new();
        self.children.get(&parent).unwrap_or(&NONE)
    }

    /// The objects that carry a tag, oldest first.
    pub fn tagged(&self, tag: TagId) -> &BTreeSet<ObjectId> {
        &self.tagged[tag.get()]
    }

    /// Takes in the actors of an object whose parent, if it has one, is already here.
    pub(crate) fn insert(&mut self, actors: ObjectActors) -> Place {
        let (id, name_hash, scene) = (actors.object.id, actors.object.name().folded_hash(), self.scene.clone());
        let template = actors.object.template(&scene);
        self.living_nodes += template.nodes.len();
        template.tags.iter().for_each(|tag| _ = self.tagged[tag.get()].insert(id));
        let (shard, above) = match actors.object.parent {
            Some(parent) => {
                self.children.entry(parent).or_default().insert(id);
                self.parentage = self.parentage.wrapping_add(hash_of(&(id, parent)));
                let place = self.places.get(parent).expect("parents are taken in first");
                let (parent, mount) = (self.at(place), actors.object.extras().mount.unwrap_or_default());
                (
                    place.shard,
                    (parent.slot.plus(mount.node.0), mount.joint.map(|_| parent.template.socket_at_rest(mount))),
                )
            }
            None => (self.shard_with_room(), (NodeSlot::WORLD, None)),
        };
        let has_interactors = self.has_interactors;
        let watched = |node| template.is_physical(node) || is_sensed(template, node, has_interactors);
        let place = Place { shard, position: self.shard_mut(shard).0.add(actors, above, &scene, watched) };
        debug_assert!(id.0 < self.next_id && self.places.get(id).is_none(), "an id is given out once");
        self.places.insert(id, place);
        self.names.insert_unique(name_hash, place, |&place| name_at(&self.shards, place).folded_hash());
        self.touch(shard);
        self.recount([id]);
        place
    }

    fn shard_with_room(&mut self) -> u32 {
        while self
            .shards
            .get(self.first_with_room)
            .is_some_and(|shard| shard.iter().any(|s| s.population() >= self.shard_size))
        {
            self.first_with_room += 1;
        }
        if self.first_with_room == self.shards.len() {
            self.shards.push(Some(Box::new(Shard::new())));
        }
        self.first_with_room as u32
    }

    /// Removes an object that has no children left, and gives its actors.
    pub(crate) fn remove(&mut self, id: ObjectId) -> Option<ObjectActors> {
        debug_assert!(self.children(id).is_empty(), "children are removed before their parent");
        let place = self.places.remove(id)?;
        let scene = self.scene.clone();
        let object = self.at(place).object;
        let (template, parent, name_hash) = (object.template(&scene), object.parent, object.name().folded_hash());
        self.living_nodes -= template.nodes.len();
        template.tags.iter().for_each(|tag| _ = self.tagged[tag.get()].remove(&id));
        self.discount(id, template);
        if let Some((parent, siblings)) = parent.and_then(|parent| Some((parent, self.children.get_mut(&parent)?))) {
            siblings.remove(&id);
            self.parentage = self.parentage.wrapping_sub(hash_of(&(id, parent)));
        }
        self.children.remove(&id);
        if let Ok(entry) = self.names.find_entry(name_hash, |&listed| listed == place) {
            entry.remove();
        }
        self.first_with_room = self.first_with_room.min(place.shard as usize);
        self.shards[place.shard as usize].as_mut()?.remove(place.position, &scene, &mut self.removed)
    }

    /// An object and all those under it, parents first.
    pub fn family(&self, top: ObjectId) -> Vec<ObjectId> {
        let (mut family, mut next) = (vec![top], 0);
        while let Some(&id) = family.get(next) {
            family.extend(self.children(id));
            next += 1;
        }
        family
    }

    /// Takes a [family](Self::family) out, has `change` give its first another parent, and takes it in again.
    ///
    /// The host goes on knowing its nodes. Their glides and sockets, and their groups' alarms, are lost.
    pub(crate) fn transplant(&mut self, family: &[ObjectId], change: impl FnOnce(&mut Object)) {
        let removed = self.removed.len();
        let mut moved: Vec<_> = family.iter().rev().filter_map(|&id| self.remove(id)).collect();
        let mut known = self.removed.split_off(removed);
        known.sort_unstable();
        if let Some(top) = moved.last_mut() {
            change(&mut top.object);
        }
        for actors in moved.into_iter().rev() {
            let (id, count) = (actors.object.id, actors.object.nodes.len() as u32);
            self.insert(actors);
            let Some(place) = self.places.get(id) else { continue };
            let first = self.at(place).slot;
            for node in (0..count).filter(|&node| known.binary_search(&id.node(NodeIndex(node)).id()).is_ok()) {
                self.shard_mut(place.shard).0.hierarchy.set_known(first.plus(node));
            }
        }
    }

    /// Notes that a shard has been sent something.
    #[inline]
    pub(crate) fn touch(&mut self, index: u32) {
        if !std::mem::replace(&mut self.shard_mut(index).0.is_active, true) {
            self.active.push(index);
        }
        if self.unsettled.last() != Some(&index) {
            self.unsettled.push(index);
        }
    }

    /// Brings up to date the world poses of the nodes that were placed since the last call.
    pub(crate) fn settle(&mut self) {
        while let Some(index) = self.unsettled.pop() {
            let tick = self.tick;
            let (shard, scene) = self.shard_mut(index);
            shard.settle(scene, tick, false);
        }
    }

    /// Whether every world pose is up to date.
    pub(crate) fn is_settled(&self) -> bool {
        self.unsettled.is_empty()
    }

    /// Leaves the nodes that were placed to the Advance phase, which settles every active shard.
    pub(crate) fn leave_unsettled(&mut self) {
        self.unsettled.clear();
    }

    /// Adds to `moved_nodes` the watched nodes that have moved or been switched since the last call, in order.
    pub(crate) fn take_moved_nodes(&mut self, moved_nodes: &mut Vec<NodeRef>) {
        let known = moved_nodes.len();
        for &index in &self.active {
            let Some(shard) = self.shards[index as usize].as_deref_mut() else { continue };
            for (owner, id) in shard.hierarchy.moved_nodes.drain(..) {
                // The slot may have been left, and even taken again, since the node moved.
                let object =
                    shard.object_slots[owner as usize].as_ref().map(|object_slot| object_slot.actors.object.id);
                moved_nodes
                    .extend(object.filter(|object| object.0 <= id.0).map(|object| object.node(object.index_of(id))));
            }
        }
        moved_nodes[known..].sort_unstable();
    }

    /// Lets the next move of every node that the host knows be blended.
    pub(crate) fn unsnap(&mut self) {
        self.shards.iter_mut().flatten().for_each(|shard| shard.hierarchy.unsnap());
    }

    /// Takes the nodes that the host knows of, or has yet to hear are gone. It will be told of them afresh.
    pub(crate) fn take_known_nodes(&mut self) -> Vec<NodeId> {
        let mut known = std::mem::take(&mut self.removed);
        for Shard { object_slots, hierarchy, .. } in self.shards.iter_mut().flatten().map(|shard| &mut **shard) {
            for ObjectSlot { actors, slot, template, .. } in object_slots.iter().flatten() {
                let nodes = self.scene.template(*template).declared_nodes();
                let forgotten = nodes.filter(|node| hierarchy.set_unknown(slot.plus(node.0)));
                known.extend(forgotten.map(|node| actors.object.id.node(node).id()));
            }
        }
        known
    }

    /// Takes over what the host knows of the nodes of `old`, which this store replaces.
    pub(crate) fn succeed(&mut self, old: &mut ActorStore) {
        self.removed = std::mem::take(&mut old.removed);
        for before in old.objects().filter(|before| before.hierarchy.is_known(before.slot)) {
            let nodes = before.template.declared_nodes();
            let is_same =
                |now: ObjectRef<'_>| now.name() == before.name() && std::ptr::eq(now.template, before.template);
            match self.places.get(before.id).filter(|&place| is_same(self.at(place))) {
                Some(place) => {
                    let slot = self.at(place).slot;
                    nodes.for_each(|node| self.shard_mut(place.shard).0.hierarchy.set_known(slot.plus(node.0)));
                }
                None => self.removed.extend(nodes.map(|node| before.id.node(node).id())),
            }
        }
    }
}

/// Whether the senses or navigation need to hear when this node moves.
fn is_sensed(template: &Template, node: NodeIndex, has_interactors: bool) -> bool {
    let is_point = has_interactors && template.points.binary_search_by_key(&node, |point| point.node).is_ok();
    is_point || (node == NodeIndex::ROOT && (template.zone.is_some() || template.is_detected || template.has_ways))
}
