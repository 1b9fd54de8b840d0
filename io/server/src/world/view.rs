//! What a thin client has been told of all that it draws, so that it is sent only the changes.

use std::collections::BTreeMap;

use cuework_actors::protocol::{NodeId, ObjectId, hash_of};
use cuework_actors::store::ObjectRef;
use cuework_config::Tick;
use cuework_systems::{Engine, Item, Playhead, Viewpoint};
use serde_json::{Map, Value};

use super::privacy::Viewer;
use super::sight::Sight;
use crate::wire::Message;

/// Seconds by which a playhead may be off what the client foretells, before the client is told again.
const DRIFT: f64 = 0.02;
/// The sections whose ids are hashes of names and of the scene's seed. A stream is given numbers of its own for those.
const NUMBERED: [&str; 2] = ["voices", "effects"];

struct Told {
    /// What the client knows it by.
    label: u64,
    revision: u64,
    tick: Tick,
    playheads: Vec<Playhead>,
    /// Whether it was among the items of the tick that is being looked at.
    is_listed: bool,
}

#[derive(Default)]
pub(super) struct View {
    has_joints: bool,
    items: BTreeMap<(&'static str, u64), Told>,
    /// A hash of what the client was last told of each node whose object has changed its looks.
    looks: BTreeMap<NodeId, u64>,
    /// The objects with a key whose look is held back while someone else types it.
    held_back: Vec<ObjectId>,
    labels: u64,
    /// What is to go into the next message.
    changes: Map<String, Value>,
}

fn change(changes: &mut Map<String, Value>, section: &str, label: u64, value: Value) {
    changes.entry(section).or_insert_with(|| Map::new().into())[label.to_string()] = value;
}

impl View {
    pub fn new(has_joints: bool) -> Self {
        Self { has_joints, ..Self::default() }
    }

    /// Begins again, for a client that has forgotten all.
    pub fn reset(&mut self, engine: &Engine) {
        *self = Self::new(self.has_joints);
        change(&mut self.changes, "level", 0, engine.describe_level());
    }

    /// Tells of each node of an object that is new to the client.
    pub fn add_object(&mut self, engine: &Engine, owner: ObjectRef<'_>) {
        for node in owner.template.declared_nodes() {
            if let Some(look) = engine.describe_node(owner, node) {
                change(&mut self.changes, "nodes", owner.id.node(node).id().0.into(), look);
            }
        }
    }

    /// The client forgets these nodes by itself, since their poses have been removed.
    pub fn remove_nodes(&mut self, ids: &[u32]) {
        for &id in ids {
            self.looks.remove(&NodeId(id));
        }
    }

    /// Tells of the nodes of these objects whose looks have changed.
    pub fn redress(&mut self, engine: &Engine, objects: &[ObjectId], sight: &Sight, viewer: Option<&Viewer<'_>>) {
        let mut objects = [objects, &std::mem::take(&mut self.held_back)].concat();
        objects.sort_unstable();
        objects.dedup();
        for owner in objects.into_iter().filter_map(|id| engine.store().get(id)).filter(|&owner| sight.shows(owner)) {
            let is_secret =
                |node| viewer.and_then(|it| it.others_key(owner, node)).is_some_and(|key| owner.is_driven(key));
            // To tell of the other keys would single that one out.
            if owner.template.declared_nodes().any(is_secret) {
                self.held_back.push(owner.id);
                continue;
            }
            for node in owner.template.declared_nodes() {
                let Some(look) = engine.describe_node(owner, node) else { continue };
                let (id, hash) = (owner.id.node(node).id(), hash_of(&look.to_string()));
                if self.looks.insert(id, hash) != Some(hash) {
                    change(&mut self.changes, "nodes", id.0.into(), look);
                }
            }
        }
    }

    /// The message that brings the client up to date, if it is not.
    pub fn update(
        &mut self,
        engine: &Engine,
        viewpoint: Viewpoint,
        sight: &Sight,
        viewer: Option<&Viewer<'_>>,
    ) -> Option<Message> {
        let (Self { items, labels, changes, has_joints, .. }, tick) = (self, engine.tick());
        let step = 1.0 / f64::from(engine.scene().rate.0);
        engine.list_items(Viewpoint { has_joints: *has_joints, ..viewpoint }, &mut |item: Item<'_>| {
            let owner = item.owner.and_then(|id| engine.store().get(id));
            if owner.is_some_and(|owner| !sight.shows(owner)) {
                return;
            }
            let key = (item.section, item.id);
            let mut told = items.get_mut(&key);
            let is_current = told.as_mut().is_some_and(|told| {
                told.is_listed = true;
                let (seconds, mut pairs) =
                    ((tick - told.tick) as f64 * step, told.playheads.iter().zip(item.playheads));
                told.revision == item.revision && pairs.all(|(then, now)| then.drift(*now, seconds) <= DRIFT)
            });
            let place = owner.zip(item.node).zip(viewer).filter(|_| item.section == "effects");
            if is_current || place.is_some_and(|((owner, node), viewer)| viewer.others_key(owner, node).is_some()) {
                return;
            }
            let label = told.map(|told| told.label).unwrap_or_else(|| {
                *labels += 1;
                if NUMBERED.contains(&item.section) { *labels } else { item.id }
            });
            let (revision, playheads) = (item.revision, item.playheads.to_vec());
            items.insert(key, Told { label, revision, tick, playheads, is_listed: true });
            change(changes, item.section, label, (item.describe)());
        });
        items.retain(|(section, _), told| {
            if !told.is_listed {
                change(changes, section, told.label, Value::Null);
            }
            std::mem::take(&mut told.is_listed)
        });
        (!changes.is_empty()).then(|| Message::View { tick, changes: std::mem::take(changes) })
    }
}
