//! Takes the objects that persist out of one level, and into another.

use std::collections::BTreeMap;
use std::sync::Arc;

use cuework_config::limits::MAX_NODES;
use cuework_config::{Name, NodeIndex, Tick, Transform};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Scheduler;
use super::attachment::own_scale;
use crate::group::is_serial;
use crate::protocol::{
    BodyMail, Cause, DeferredMessage, Driver, EffectMail, GroupMessage, HeldMessage, Mail, ObjectId, RunRef, RunSlot,
    SoundMail, SystemMail, format,
};
use crate::store::{ActorStore, Clock, Group, ObjectActors, ObjectRef, RunState};

/// Objects and texts on their way to another level.
pub struct Travellers {
    /// The object and key of each of their runs that was playing, by the names that they had.
    pub runs: Vec<(Name, Name)>,
    /// Parents first, with the ids that they had.
    members: Vec<ObjectActors>,
    held: Vec<HeldMessage>,
    texts: Vec<format::Text>,
    /// The tick of the level that they have left.
    tick: Tick,
}

impl ActorStore {
    /// The objects that persist and hang under none that does, oldest first.
    pub fn persisting(&self) -> Vec<ObjectId> {
        let persists = |owner: &ObjectRef<'_>| owner.template.persists;
        let above = |owner: ObjectRef<'_>| {
            std::iter::successors(self.get(owner.parent()?), |child| self.get(child.parent()?)).find(persists)
        };
        self.objects().filter(persists).filter(|&owner| above(owner).is_none()).map(|owner| owner.id).collect()
    }

    /// The object and key of each run of some objects that is playing.
    pub fn runs_of(&self, objects: &[ObjectId]) -> Vec<(Name, Name)> {
        let mut runs = Vec::new();
        for owner in objects.iter().filter_map(|&id| self.get(id)) {
            let playing = owner.actors.groups.iter().filter(|run| run.is_playing());
            runs.extend(playing.map(|run| (owner.name().clone(), run.key_name(owner.template).clone())));
        }
        runs
    }

    /// Whether it has the node ids for any number of newcomers.
    pub fn has_spare_ids(&self) -> bool {
        self.next_id < u32::MAX - MAX_NODES as u32
    }
}

impl Scheduler {
    /// Stops the runs that tie some objects to the level, or that move one of `tops`, which are about to jump.
    fn cut_ties(&mut self, tops: &[ObjectId], party: &[ObjectId]) {
        let (members, mut runs) = (FxHashSet::from_iter(party), Vec::new());
        for owner in party.iter().filter_map(|&id| self.store.get(id)) {
            let is_tied = |run: &Group| {
                let is_plain = matches!(&run.playback, RunState::Playing(clock) if clock.detour.is_none());
                let is_within = run.tracks.iter().all(|track| members.contains(&track.node.object));
                !is_plain || !is_within || run.is_blocked || owner.template.group(run.index).carry_height.is_some()
            };
            let tied = (0..).zip(&owner.actors.groups).filter(|(_, run)| run.is_playing() && is_tied(run));
            runs.extend(tied.map(|(slot, _)| RunRef { object: owner.id, slot: RunSlot(slot) }));
            for (index, node) in owner.template.node_indices().zip(&owner.object.nodes) {
                let jumps = index == NodeIndex::ROOT && tops.binary_search(&owner.id).is_ok();
                match node.driver {
                    Driver::Driven(run) if jumps || !members.contains(&run.object) => runs.push(run),
                    _ => {}
                }
            }
        }
        for run in runs {
            self.out.send(run.object, Mail::Group(run.slot, GroupMessage::Stop { immediate: true }));
        }
        self.deliver_all();
    }

    /// Removes `tops`, which are sorted, and all that hangs under them, with no event. `names` are what they go by from now on.
    pub fn take_out(&mut self, tops: &[ObjectId], names: &BTreeMap<ObjectId, Name>) -> Travellers {
        let party: Vec<_> = tops.iter().flat_map(|&top| self.store.family(top)).collect();
        self.cut_ties(tops, &party);
        let (mut poses, runs) = (FxHashMap::default(), self.store.runs_of(&party));
        for owner in party.iter().filter_map(|&id| self.store.get(id)) {
            self.out.notify(SystemMail::Despawned(owner.id, owner.name().clone(), owner.template_id()));
            let pose = || (owner.id, Transform { scale: own_scale(owner), ..owner.world(NodeIndex::ROOT) });
            poses.extend(tops.binary_search(&owner.id).is_ok().then(pose));
        }
        let mut members: Vec<_> = party.iter().rev().filter_map(|&id| self.store.remove(id)).collect();
        members.reverse();
        for ObjectActors { object, .. } in &mut members {
            if let Some(name) = names.get(&object.id) {
                Arc::make_mut(&mut object.instance).name = name.clone();
            }
            if let Some(&pose) = poses.get(&object.id) {
                object.parent = None;
                object.set_mount(None);
                object.nodes[0].altered.set_posture(None);
                Arc::make_mut(&mut object.instance).home = pose.into();
            }
        }
        let party = FxHashSet::from_iter(party);
        let held = self.out.held.extract_if(.., |(_, held)| party.contains(&held.to)).map(|(_, held)| held).collect();
        Travellers { runs, members, held, texts: self.texts.persisting(&self.store.scene), tick: self.store.tick }
    }

    /// Takes travellers in, at `entry` or else where they were in the world. It gives their new ids, with their names.
    pub fn take_in(&mut self, travellers: Travellers, entry: Option<Transform>) -> BTreeMap<ObjectId, Name> {
        let Travellers { members, held, texts, tick: then, .. } = travellers;
        let (scene, now, mut ids) = (self.store.scene.clone(), self.store.tick, FxHashMap::default());
        for ObjectActors { object, .. } in &members {
            ids.insert(object.id, ObjectId(self.store.next_id));
            self.store.next_id += object.nodes.len() as u32;
        }
        let id = |old: ObjectId| ids.get(&old).copied();
        let run_ref = |run: RunRef| Some(RunRef { object: id(run.object)?, ..run });
        let mut arrived = BTreeMap::new();
        for mut actors in members {
            let ObjectActors { object, groups, .. } = &mut actors;
            let template = object.template(&scene);
            (object.id, object.parent) = (ids[&object.id], object.parent.and_then(id));
            if let Some(entry) = entry.filter(|_| object.parent.is_none()) {
                let home = &mut Arc::make_mut(&mut object.instance).home;
                *home = Transform { scale: home.transform.scale, ..entry }.into();
            }
            for node in &mut object.nodes {
                node.driver = match node.driver {
                    Driver::Driven(run) => run_ref(run).map_or(Driver::Free, Driver::Driven),
                    Driver::Finished(run) => run_ref(run).map_or(Driver::Free, Driver::Finished),
                    Driver::Free => Driver::Free,
                };
            }
            if let Some(extras) = object.extras.as_deref_mut() {
                extras.occupants.clear();
                (extras.gaze.focus, extras.gaze.hold, extras.gaze.drop) = (None, None, 0.0);
                for since in extras.rules.iter_mut().filter_map(|rule| rule.since.as_mut()) {
                    *since = since.wrapping_add(now).wrapping_sub(then);
                }
            }
            for run in groups.iter_mut() {
                let def = template.group(run.index);
                run.tracks.retain(|track| id(track.node.object).map(|new| track.node.object = new).is_some());
                run.tracks.sort_by_key(|track| (track.action, track.node));
                (run.instigator, run.is_serial) = (run.instigator.and_then(id), is_serial(def, &run.tracks, object.id));
                if let RunState::Playing(clock) = &mut run.playback {
                    let played = clock.played(then, def.ramp_in);
                    *clock = Clock::new(now.saturating_sub(then - clock.started));
                    clock.seek(played, now, def.ramp_in);
                }
            }
            arrived.insert(object.id, object.name().clone());
            self.store.insert(actors);
        }
        self.store.settle();
        for &id in arrived.keys() {
            self.out.notify(SystemMail::Spawned(id));
        }
        for &id in arrived.keys() {
            self.resume(id);
            self.remind_systems(id);
        }
        for mut message in held {
            (message.to, message.instigator) = (ids[&message.to], message.instigator.and_then(id));
            if let DeferredMessage::StopDriver { by, .. } = &mut message.deferred {
                *by = by.and_then(run_ref);
            }
            self.out.speak_for(message.to);
            self.out.held.push((self.out.sender, message));
        }
        self.texts.admit(&texts, &scene);
        self.store.settle();
        arrived
    }

    /// Tells the systems what they would have heard as an object's runs began.
    fn remind_systems(&mut self, id: ObjectId) {
        let Some(owner) = self.store.get(id) else { return };
        for run in owner.actors.groups.iter().filter(|run| run.is_playing()) {
            let def = owner.template.group(run.index);
            if def.sustains {
                self.out.notify(SystemMail::Sound(id, SoundMail::Sustain));
                self.out.notify(SystemMail::Effect(id, EffectMail::Sustain));
            }
            for (track, _) in run.driving().filter(|(_, origin)| origin.is_loose && def.poses) {
                self.out.notify(SystemMail::Body(track.node.object, BodyMail::Posed(track.node.node)));
            }
        }
    }

    /// Takes the place of `old`, which is another level and may be come back to. Its next step is the world's `tick`.
    pub fn relieve(&mut self, old: &mut Self, tick: Tick) {
        self.store.removed.extend(old.store.take_known_nodes());
        self.store.epoch = tick.wrapping_sub(self.store.tick);
        self.take_wishes(old);
    }

    /// The last id that this step has given to a message.
    pub fn last_cause(&self) -> Cause {
        self.out.last_id
    }

    /// Goes on with a step that another scheduler began: ids follow `last`, and what comes next is due to `cause`.
    pub fn continue_step(&mut self, last: Cause, cause: Cause) {
        (self.out.last_id, self.out.cause) = (last, cause);
    }
}
