//! Keeps the map with the level.
//!
//! The state is how each part differs from the declared scene. The meshes follow from that, so they are not saved.

mod bake;
mod items;
mod swing;

use crate::state::HashedMap;
use cuework_actors::protocol::hash_of;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use cuework_actors::protocol::{NodeRef, ObjectId};
use cuework_actors::store::{ActorStore, ObjectRef};
use cuework_config::{NodeIndex, Scene, Template, Tick, Transform};
use cuework_navmesh::{Label, Map, Part, TileKey};
use serde::{Deserialize, Serialize};

pub(crate) use bake::BakedMap;
use items::{Placed, Role};
pub(super) use items::{anchor, footprint, label, owner_of};
pub(super) use swing::Swing;

/// Seconds for which a collider must stand still to be at rest, unless its run has ended.
const SETTLE: f32 = 0.15;

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Layout {
    /// The parts that do not stand as they are declared. Nothing for one that is off the map.
    changes: HashedMap<Label, Option<Placed>>,
    /// The nodes with a part on the map that have moved of late, or that a run still drives.
    movers: BTreeMap<NodeRef, Mover>,
    /// What follows from `changes`. A snapshot shares it, so that a rollback bakes nothing.
    #[serde(skip)]
    map: Option<Arc<Map>>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Mover {
    /// When it last moved, and its poses before and after that.
    pub tick: Tick,
    pub poses: [Transform; 2],
    /// Whether its collider is off the map until it comes to rest.
    pub is_lifted: bool,
    /// Whether a run drove it then.
    was_driven: bool,
    /// Present if it is a door that was turning.
    swing: Option<Swing>,
}

fn is_driven(store: &ActorStore, owner: ObjectRef<'_>, node: NodeIndex) -> bool {
    store.lineage(owner, node).any(|(at, node)| at.is_driven(node))
}

impl Layout {
    pub fn digest(&self) -> u64 {
        hash_of(&(self.changes.digest(|label, placed| hash_of(&(label, placed))), &self.movers))
    }

    /// For the objects of `store`, wherever they have got to.
    pub fn new(baked: &BakedMap, store: &ActorStore) -> Self {
        let mut layout = Self { map: Some(baked.map.clone()), ..Self::default() };
        let is_gone =
            |(label, placed): &(&Label, &Placed)| store.get(owner_of(**label)).is_none_or(|owner| !placed.is_of(owner));
        for (&label, _) in baked.placed.iter().filter(is_gone) {
            layout.set(baked, store.scene(), label, None);
        }
        for owner in store.objects() {
            layout.add(baked, store, owner);
        }
        layout.update();
        layout
    }

    /// Works the map out again, if the state has come without it.
    pub fn restore(&mut self, baked: &BakedMap, scene: &Scene) {
        self.restore_from(&Self { map: Some(baked.map.clone()), ..Self::default() }, baked, scene);
    }

    /// [`Layout::restore`] from the map of another layout, at the cost of what differs between the two.
    pub fn restore_from(&mut self, other: &Self, baked: &BakedMap, scene: &Scene) {
        if self.map.is_none() {
            self.map.clone_from(&other.map);
            for label in self.changes.keys().chain(other.changes.keys()).copied().collect::<BTreeSet<_>>() {
                let placed = self.placed(baked, label);
                if placed != other.placed(baked, label) {
                    self.put(baked, scene, label, placed);
                }
            }
            self.update();
        }
    }

    pub fn map(&self) -> &Map {
        self.map.as_ref().expect("a layout is restored before it is used")
    }

    pub fn mover(&self, node: NodeRef) -> Option<&Mover> {
        self.movers.get(&node)
    }

    /// The doors that are turning, or are held up in that.
    pub fn swings(&self) -> impl Iterator<Item = (ObjectId, Swing)> {
        self.movers.iter().filter_map(|(node, mover)| Some((node.object, mover.swing?)))
    }

    /// Whether a part stands otherwise than it is declared.
    pub fn is_changed(&self, label: Label) -> bool {
        self.changes.contains_key(&label)
    }

    /// Whether a collider is a floor or a wall of the map.
    pub fn is_baked(&self, baked: &BakedMap, node: NodeRef) -> bool {
        self.placed(baked, label(node.object, Part::Collider(node.node.0)))
            .is_some_and(|placed| placed.role != Role::Door)
    }

    /// Whether nothing is about to come to rest without a run's ending.
    pub fn is_settled(&self) -> bool {
        self.movers.values().all(|mover| mover.was_driven || !mover.is_lifted)
    }

    /// How many parts do not stand as they are declared.
    pub fn change_count(&self) -> usize {
        self.changes.len()
    }

    fn placed(&self, baked: &BakedMap, label: Label) -> Option<Placed> {
        self.changes.get(&label).copied().unwrap_or_else(|| baked.placed.get(&label).copied())
    }

    /// Gives false if it is too large.
    fn put(&mut self, baked: &BakedMap, scene: &Scene, label: Label, placed: Option<Placed>) -> bool {
        let map = Arc::make_mut(self.map.get_or_insert_with(|| baked.map.clone()));
        map.remove(label);
        placed
            .and_then(|placed| items::item(scene, &baked.settings, label.part, &placed))
            .is_none_or(|item| map.insert(label, item).is_ok())
    }

    /// Gives false if it is too large.
    fn set(&mut self, baked: &BakedMap, scene: &Scene, label: Label, placed: Option<Placed>) -> bool {
        if self.placed(baked, label) == placed {
            return true;
        }
        match baked.placed.get(&label) == placed.as_ref() {
            true => _ = self.changes.remove(&label),
            false => self.changes.insert(label, placed),
        };
        self.put(baked, scene, label, placed)
    }

    /// Puts an object's parts on the map. It gives false if one is too large for that.
    pub fn add(&mut self, baked: &BakedMap, store: &ActorStore, owner: ObjectRef<'_>) -> bool {
        let mut fits = true;
        for part in items::parts(owner.template) {
            fits &= self.set(baked, store.scene(), label(owner.id, part), items::placed(store, owner, part));
        }
        fits
    }

    pub fn remove(&mut self, baked: &BakedMap, scene: &Scene, (id, template): (ObjectId, &Template)) {
        for part in items::parts(template) {
            self.set(baked, scene, label(id, part), None);
        }
        self.movers.extract_if(id.root()..=id.node(NodeIndex(u32::MAX)), |_, _| true).for_each(drop);
    }

    /// Puts the parts of one node where they are now.
    fn place(&mut self, baked: &BakedMap, store: &ActorStore, (owner, node): (ObjectRef<'_>, NodeIndex)) {
        let ways = items::ways(owner.template).filter(|_| node == NodeIndex::ROOT);
        for part in ways.chain([Part::Collider(node.0)]) {
            self.set(baked, store.scene(), label(owner.id, part), items::placed(store, owner, part));
        }
    }

    /// Hears that a node has moved or been switched.
    fn note(&mut self, baked: &BakedMap, store: &ActorStore, (owner, node): (ObjectRef<'_>, NodeIndex), tick: Tick) {
        let role = items::role(store, owner, node);
        if role.is_none() && !(node == NodeIndex::ROOT && owner.template.has_ways) {
            return;
        }
        let (collider, pose, was_driven) =
            (label(owner.id, Part::Collider(node.0)), owner.world(node), is_driven(store, owner, node));
        let last = self.movers.get(&owner.id.node(node)).copied();
        let before = last.map(|last| last.poses[1]).or_else(|| Some(self.placed(baked, collider)?.pose));
        if before == Some(pose) {
            if !last.is_some_and(|last| last.is_lifted) {
                self.place(baked, store, (owner, node));
            }
            return;
        }
        // What is teleported in every step would otherwise have its tiles baked in every step.
        let is_lifted = was_driven || last.is_some_and(|last| !last.was_driven);
        let poses = [before.unwrap_or(pose), pose];
        let swing = Swing::of(owner, node, poses).filter(|_| was_driven && role == Some(Role::Door));
        self.movers.insert(owner.id.node(node), Mover { tick, poses, is_lifted, was_driven, swing });
        if !is_lifted {
            self.place(baked, store, (owner, node));
        } else if !last.is_some_and(|last| last.is_lifted) {
            self.set(baked, store.scene(), collider, None);
        }
    }

    /// Takes off the map what has begun to move, and puts back what has come to rest. It gives the tiles that have changed.
    pub fn follow(&mut self, baked: &BakedMap, store: &ActorStore, moved: &[NodeRef], tick: Tick) -> Vec<TileKey> {
        for (owner, node) in moved.iter().filter_map(|node| Some((store.get(node.object)?, node.node))) {
            self.note(baked, store, (owner, node), tick);
        }
        let (patience, mut rested) = ((SETTLE / store.scene().rate.step_seconds()) as Tick, Vec::new());
        self.movers.retain(|node, mover| {
            let Some(owner) = store.get(node.object).filter(|_| mover.tick < tick) else { return mover.tick == tick };
            let is_driven = is_driven(store, owner, node.node);
            let is_at_rest = tick - mover.tick >= patience || (mover.was_driven && !is_driven);
            if is_at_rest && std::mem::take(&mut mover.is_lifted) {
                rested.push((owner, node.node));
            }
            !is_at_rest || (is_driven && mover.swing.is_some() && owner.is_held_up())
        });
        for node in rested {
            self.place(baked, store, node);
        }
        self.update()
    }

    fn update(&mut self) -> Vec<TileKey> {
        self.map.as_mut().filter(|map| map.is_stale()).map_or(Vec::new(), |map| Arc::make_mut(map).update())
    }
}
