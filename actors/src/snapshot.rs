//! All the state of the actors, and nothing that follows from it.

use std::sync::Arc;

use cuework_config::command::StoredCommand;
use cuework_config::{Instance, Name, Scene, TemplateId, Tick};
use serde::{Deserialize, Serialize};

use crate::protocol::{Cause, DeferredMessage, HeldMessage, ObjectId};
use crate::store::ObjectActors;
use crate::text;

/// The actors between two steps.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Snapshot {
    /// The steps that this level has taken.
    pub(crate) tick: Tick,
    /// What that falls short of the world's tick, which goes on through other levels and restored checkpoints.
    pub(crate) epoch: Tick,
    pub(crate) next_id: u32,
    /// Sorted by id. An object that has not changed is shared with earlier snapshots.
    pub(crate) objects: Vec<Arc<ObjectActors>>,
    pub(crate) held: Vec<HeldMessage>,
    /// In the scene's order.
    pub(crate) texts: Vec<text::State>,
}

impl Snapshot {
    /// The commands that are held over to its next Decide.
    pub fn held_commands(&self) -> impl Iterator<Item = &StoredCommand> {
        self.held.iter().filter_map(HeldMessage::command)
    }

    /// A scene before its first step.
    pub fn initial(scene: &Scene) -> Self {
        let mut next_id = 0;
        let number = |(instance, _): &(Arc<Instance>, _)| {
            let id = ObjectId(next_id);
            next_id += scene.template(instance.template).nodes.len() as u32;
            id
        };
        let ids: Vec<ObjectId> = scene.objects.iter().map(number).collect();
        let (mut objects, mut held) = (Vec::with_capacity(ids.len()), Vec::new());
        for (&id, (instance, parent)) in ids.iter().zip(&scene.objects) {
            let mut actors = ObjectActors::new(id, parent.map(|parent| ids[parent as usize]), instance.clone(), scene);
            let above = parent.map(|parent| scene.template(scene.objects[parent as usize].0.template));
            actors.object.set_mount(above.and_then(|above| scene.template(instance.template).mount_on(above)?.ok()));
            objects.push(Arc::new(actors));
            let messages = scene.template(instance.template).on_start.iter().cloned().map(DeferredMessage::Tag);
            held.extend(messages.map(|deferred| HeldMessage {
                to: id,
                instigator: None,
                deferred,
                cause: Cause::default(),
            }));
        }
        Self {
            tick: 0,
            epoch: 0,
            next_id,
            objects,
            held,
            texts: scene.texts.defs.values().map(text::State::initial).collect(),
        }
    }

    /// Every object, oldest first.
    pub fn objects(&self) -> impl Iterator<Item = ObjectId> {
        self.objects.iter().map(|actors| actors.object.id)
    }

    /// The name and template of an object, if it exists.
    pub fn describe(&self, id: ObjectId) -> Option<(&Name, TemplateId)> {
        let object = &self.objects[self.objects.binary_search_by_key(&id, |actors| actors.object.id).ok()?].object;
        Some((object.name(), object.instance.template))
    }

    /// What set off each run and held-over message. They are kept apart from those, which are hashed.
    pub fn causes(&self) -> Vec<Cause> {
        let runs = self.objects.iter().flat_map(|actors| &actors.groups).map(|run| run.cause);
        runs.chain(self.held.iter().map(|held| held.cause)).collect()
    }

    /// Puts those back.
    pub fn set_causes(&mut self, causes: Vec<Cause>) {
        let runs = self.objects.iter_mut().flat_map(|actors| &mut Arc::make_mut(actors).groups);
        let runs = runs.map(|run| &mut run.cause);
        runs.chain(self.held.iter_mut().map(|held| &mut held.cause))
            .zip(causes)
            .for_each(|(place, cause)| *place = cause);
    }

    /// The number of steps that the world had taken.
    pub fn tick(&self) -> Tick {
        self.tick.wrapping_add(self.epoch)
    }

    /// Has the level go on as it is, at another tick of the world.
    pub fn set_tick(&mut self, tick: Tick) {
        self.epoch = tick.wrapping_sub(self.tick);
    }
}
