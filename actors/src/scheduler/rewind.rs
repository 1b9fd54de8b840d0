//! Goes to a snapshot that has the same objects, by changing only those that differ.

use std::sync::Arc;

use fixedbitset::FixedBitSet;

use super::Scheduler;
use crate::protocol::{Driver, ObjectId};
use crate::snapshot::Snapshot;
use crate::store::{ObjectActors, Place};
use crate::text::TextActors;

impl Scheduler {
    /// Whether a snapshot of this scene has the same objects, of the same kinds and in the same trees.
    pub fn can_rewind(&self, snapshot: &Snapshot) -> bool {
        let fits = |saved: &Arc<ObjectActors>| {
            let (saved, Some(now)) = (&saved.object, self.store.get(saved.object.id)) else { return false };
            let is_same_kind = || (now.name(), now.template_id()) == (saved.name(), saved.instance.template);
            (Arc::ptr_eq(&now.object.instance, &saved.instance) || is_same_kind())
                && now.object.parent == saved.parent
                && (saved.parent.is_none() || now.object.extras().mount == saved.extras().mount)
        };
        snapshot.objects.len() == self.store.population() && snapshot.objects.iter().all(fits)
    }

    /// Becomes what [`Scheduler::new`] and [`Scheduler::succeed`] would give, for a snapshot that it [can](Self::can_rewind) go to.
    pub fn rewind(&mut self, Snapshot { tick, epoch, next_id, objects, held, texts }: Snapshot) {
        // Going forwards, any run may have passed a key.
        let is_back = tick <= self.store.tick;
        (self.store.tick, self.store.epoch, self.store.next_id, self.held) = (tick, epoch, next_id, held);
        (self.out.tick, self.out.epoch) = (tick, epoch);
        self.store.judges.clear();
        self.sought.clear();
        self.forced_runs.clear();
        let locale = self.texts.locale_tag.take();
        self.texts = TextActors::new(texts, &self.store.scene);
        self.set_locale(locale);
        self.store.shards.iter_mut().flatten().for_each(|shard| shard.hierarchy.begin_step());

        let mut redone = Vec::new();
        for actors in objects {
            let (id, Some(place)) = (actors.object.id, self.store.places.get(actors.object.id)) else { continue };
            match self.store.shard_mut(place.shard).0.copies().same_since(place.position, &actors) {
                Some(since) if since <= tick && (is_back || !actors.groups.iter().any(|run| run.is_playing())) => {
                    continue;
                }
                Some(_) => self.reset(place, None),
                None => {
                    let (own, shared) = self.unpack(actors);
                    self.store.shard_mut(place.shard).0.copies().adopt(place.position, shared);
                    self.reset(place, Some(own));
                }
            }
            redone.push(id);
        }
        self.resume_all(redone);
        self.store.leave_unsettled();
        for index in 0..self.store.shards.len() as u32 {
            let (shard, scene) = self.store.shard_mut(index);
            shard.settle(scene, tick, true);
            shard.hierarchy.begin_step();
            shard.hierarchy.moved_nodes.clear();
            shard.retell();
        }
    }

    fn reset(&mut self, place: Place, actors: Option<ObjectActors>) {
        let object = self.store.at(place).object;
        let mount = object.parent.and_then(|_| object.extras().mount).filter(|mount| mount.joint.is_some());
        let socket = mount.and_then(|mount| Some(self.store.get(object.parent?)?.template.socket_at_rest(mount)));
        let (shard, scene) = self.store.shard_mut(place.shard);
        shard.reset(place.position, actors, socket, scene);
        self.store.touch(place.shard);
        self.store.recount([self.store.at(place).id]);
    }

    /// Has the runs of these objects post their glides and alarms afresh, and so those that drive their nodes.
    fn resume_all(&mut self, mut objects: Vec<ObjectId>) {
        let nodes = objects.iter().filter_map(|&id| self.store.get(id)).flat_map(|owner| &owner.object.nodes);
        let drivers: Vec<_> = nodes
            .filter_map(|node| if let Driver::Driven(run) = node.driver { Some(run.object) } else { None })
            .collect();
        objects.extend(drivers);
        objects.sort_unstable();
        objects.dedup();

        // Their old alarms would pile up in a world that keeps going back before they are due.
        let mut positions = vec![FixedBitSet::new(); self.store.shards.len()];
        for place in objects.iter().filter_map(|&id| self.store.places.get(id)) {
            positions[place.shard as usize].grow_and_insert(place.position as usize);
        }
        for (shard, positions) in self.store.shards.iter_mut().flatten().zip(&positions) {
            if !positions.is_empty() {
                shard.alarms.retain(|(position, _)| !positions.contains(position as usize));
            }
        }
        self.serial_alarms.retain(|(id, _)| objects.binary_search(&ObjectId(id)).is_err());

        objects.iter().for_each(|&id| self.resume(id));
        objects.iter().for_each(|&id| self.note_resumed(id));
    }

    /// Notes that an object's glides and alarms are those of the present tick.
    pub(super) fn note_resumed(&mut self, id: ObjectId) {
        if let Some(place) = self.store.places.get(id) {
            let tick = self.store.tick;
            self.store.shard_mut(place.shard).0.copies().resumed(place.position, tick);
        }
    }
}
