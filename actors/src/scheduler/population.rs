//! How objects come to be and cease to: loading, `spawn` and `despawn`.

use std::sync::Arc;

use cuework_config::command::{Despawn, Spawn};
use cuework_config::limits::MAX_NODES;
use cuework_config::{Instance, Name, NodeIndex, suggest};

use super::Scheduler;
use super::attachment::require_mount;
use crate::cycle;
use crate::object::Dispatcher;
use crate::protocol::{ActorEvent, DeferredMessage, GroupMessage, Mail, ObjectId, RunSlot, SystemMail, Track};
use crate::store::ObjectActors;

impl Scheduler {
    /// Takes in families, which are sorted by id, and works out all that is not saved.
    pub(super) fn populate(&mut self, objects: Vec<Arc<ObjectActors>>) {
        let ids: Vec<ObjectId> = objects.iter().map(|actors| actors.object.id).collect();
        let mut waiting: Vec<Option<Arc<ObjectActors>>> = objects.into_iter().map(Some).collect();
        let mut lineage = Vec::new();
        for first in 0..ids.len() {
            // A parent may be declared after its child, but must be in its shard before it.
            let mut next = Some(first);
            while let Some(actors) = next.and_then(|index| waiting[index].take()) {
                next = actors.object.parent.and_then(|parent| ids.binary_search(&parent).ok());
                lineage.push(actors);
            }
            for actors in lineage.drain(..).rev() {
                let (own, shared) = self.unpack(actors);
                let place = self.store.insert(own);
                self.store.shard_mut(place.shard).0.copies().adopt(place.position, shared);
            }
        }
        drop(waiting);
        self.store.settle();
        ids.iter().for_each(|&id| self.resume(id));
        ids.iter().for_each(|&id| self.note_resumed(id));
        for index in 0..self.store.shards.len() as u32 {
            let tick = self.store.tick;
            let (shard, scene) = self.store.shard_mut(index);
            shard.settle(scene, tick, true);
        }
        self.forget_moves();
    }

    /// An object of a snapshot as the store's own, and again if a snapshot still has it.
    pub(super) fn unpack(&mut self, actors: Arc<ObjectActors>) -> (ObjectActors, Option<Arc<ObjectActors>>) {
        let mut actors = match Arc::try_unwrap(actors) {
            Ok(actors) => actors,
            Err(shared) => return (ObjectActors::clone(&shared), Some(shared)),
        };
        // The origins of a save's tracks were read one by one.
        for Track { node, origin, .. } in actors.groups.iter_mut().flat_map(|run| &mut run.tracks) {
            if let Some(own) = origin.take_if(|origin| Arc::strong_count(origin) == 1) {
                *origin =
                    Some(self.cascade.share(actors.object.instance.template, node.node, Arc::unwrap_or_clone(own)));
            }
        }
        (actors, None)
    }

    /// Takes it that every node has always been where it is, as at the start.
    pub fn forget_moves(&mut self) {
        for shard in self.store.shards.iter_mut().flatten() {
            shard.hierarchy.begin_step();
            shard.hierarchy.moved_nodes = Vec::new();
            shard.hierarchy.shrink();
        }
    }

    /// Has an object's playing groups post their segments and alarms, and gives it the cycle actors that it lacks.
    pub(super) fn resume(&mut self, id: ObjectId) {
        let Some(owner) = self.store.get(id) else { return };
        for (_, slot) in owner.actors.groups.iter().zip(0..).filter(|(group, _)| group.is_playing()) {
            self.out.send(id, Mail::Group(RunSlot(slot), GroupMessage::Resume));
        }
        cycle::open_all(&self.store, owner, &mut self.out);
        self.deliver_stack(false);
    }

    /// Makes an object from a prefab, and runs its `on_start`.
    pub fn spawn(&mut self, Spawn { object: name, prefab, position, rotation, .. }: &Spawn) -> Result<(), String> {
        let scene = self.store.scene.clone();
        let (prefab_name, prefab) = scene.prefabs.get_key_value(prefab).ok_or_else(|| {
            let help = suggest(prefab.as_str(), scene.prefabs.keys().map(Name::as_str), "declare it under `[prefabs]`");
            format!("there is no prefab `{prefab}`; {help}")
        })?;
        let prefab =
            prefab.as_ref().map_err(|gap| format!("the prefab `{prefab_name}` is not complete by itself: {gap}"))?;
        if name.as_str().trim().is_empty() || scene.texts.defs.contains_key(name) || self.store.named(name).is_some() {
            return Err(format!("the name `{name}` is not free; choose another, or despawn that object first"));
        }
        let parent = prefab.parent.as_ref().map(|parent| self.store.require(parent)).transpose()?;
        let template = scene.template(prefab.template);
        let mount = template.parent_joint.as_ref().map(|joint| match parent {
            Some(parent) => require_mount(parent, joint),
            None => Err(format!("the prefab `{prefab_name}` has a `parent_joint`; give it a `parent` too")),
        });
        let (parent, mount) = (parent.map(|parent| parent.id), mount.transpose()?);
        if self.store.living_nodes + template.nodes.len() > MAX_NODES {
            return Err(format!("there would be over {MAX_NODES} nodes; despawn some objects first"));
        }
        let id = ObjectId(self.store.next_id);
        let next_id = id.0.checked_add(template.nodes.len() as u32).filter(|&next| next < u32::MAX);
        self.store.next_id = next_id.ok_or("this simulation has used all of its node ids; start another")?;

        let home = template.node(NodeIndex::ROOT).zero.with(*position, *rotation, None);
        let instance = Instance { name: name.clone(), template: prefab.template, home };
        let mut actors = ObjectActors::new(id, parent, Arc::new(instance), &scene);
        actors.object.set_mount(mount);
        self.store.insert(actors);
        self.store.settle();
        self.resume(id);
        self.out.notify(SystemMail::Spawned(id));
        self.out.emit(ActorEvent::Spawned { object: name.clone(), prefab: prefab_name.clone() });
        for tag in &template.on_start {
            let Some(owner) = self.store.get(id) else { break };
            Dispatcher { store: &self.store, out: &mut self.out, cascade: &mut self.cascade }.deferred(
                DeferredMessage::Tag(tag.clone()),
                owner,
                None,
            );
            self.deliver_all();
        }
        Ok(())
    }

    /// Removes an object and those under it.
    pub fn despawn(&mut self, despawn: &Despawn) -> Result<(), String> {
        let doomed = self.store.family(self.store.require(&despawn.object)?.id);
        for &id in &doomed {
            let groups = self.store.get(id).map_or(0, |owner| owner.actors.groups.len());
            for slot in (0..groups as u32).map(RunSlot) {
                self.out.send(id, Mail::Group(slot, GroupMessage::Stop { immediate: true }));
            }
            self.deliver_all();
            if let Some(object) = self.store.get(id) {
                self.out.emit(ActorEvent::Despawned { object: object.name().clone() });
                self.out.notify(SystemMail::Despawned(id, object.name().clone(), object.template_id()));
            }
        }
        for id in doomed.into_iter().rev() {
            self.store.remove(id);
        }
        Ok(())
    }
}
