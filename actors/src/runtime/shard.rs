//! A shard: whole trees of objects with their groups and cycles. Whoever works on it owns it, so it has no locks.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use cuework_config::{NodeIndex, Scene, TemplateId, Tick};
use fixedbitset::FixedBitSet;
use serde::{Deserialize, Serialize};

use super::alarms::{Alarms, Sender, Sleeper};
use super::mail::Envelope;
use super::readout::Window;
use super::trace::{self, TraceLine};
use super::warm::{BATCH, warm};
use super::{Cause, Context, Mail, Outbox, RunRef, Task};
use crate::cycle::Cycle;
use crate::group::{self, Group};
use crate::motion::{HierarchyNode, NodeSlot, TransformHierarchy};
use crate::object::Object;
use crate::protocol::NodeId;

/// An object with its group and cycle actors. This is all of their saved state.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct ObjectActors {
    pub object: Object,
    /// A group gets an actor for each key when that is first started.
    pub groups: Box<[Group]>,
    pub cycles: Box<[Cycle]>,
}

/// A family, and what the shard knows about it that is not saved.
pub(crate) struct ObjectSlot {
    pub actors: ObjectActors,
    /// Root's.
    pub slot: NodeSlot,
    /// The object's, which would otherwise cost a cache miss to find.
    pub template: TemplateId,
    /// What it adds to the shard's digest.
    pub hash: u64,
}

pub(crate) struct Shard {
    pub object_slots: Vec<Option<ObjectSlot>>,
    vacant: Vec<u32>,
    pub hierarchy: TransformHierarchy,
    alarms: Alarms,
    /// Scratch: the groups being woken, by the positions of their objects.
    due: Vec<Sleeper>,
    /// Present while its task is to tell the host its poses, rather than to advance.
    pub(super) window: Option<Window>,
    pub out: Outbox,
    /// The sum of the berths' hashes.
    pub digest: u64,
    /// The positions of the berths whose hashes are out of date.
    pub unhashed: FixedBitSet,
    /// Whether there are none.
    pub is_hashed: bool,
    /// Whether it is in the stage's list of shards to step.
    pub is_active: bool,
}

/// Most objects have one or two actors of a kind, so spare room would be most of their size.
pub(crate) fn push_tight<T>(list: &mut Box<[T]>, item: T) {
    let mut grown = std::mem::take(list).into_vec();
    grown.reserve_exact(1);
    grown.push(item);
    *list = grown.into();
}

impl Task for Shard {
    fn run(&mut self, scene: &Scene, tick: Tick) {
        if let Some(Window { poses, alpha }) = self.window.take() {
            return self.hierarchy.read(alpha, poses);
        }
        self.alarms.take_due(tick, &mut self.due);
        if !self.due.is_empty() {
            // The outbox goes back even after a panic, since it says what was being handled.
            let mut out = std::mem::take(&mut self.out);
            let outcome = catch_unwind(AssertUnwindSafe(|| self.wake(scene, tick, &mut out)));
            self.out = out;
            outcome.unwrap_or_else(|panic| resume_unwind(panic));
        }
        self.settle(scene, tick + 1, true);
    }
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
            is_hashed: true,
            is_active: false,
        }
    }

    pub fn population(&self) -> usize {
        self.object_slots.len() - self.vacant.len()
    }

    #[inline]
    pub fn object_slot(&self, position: u32) -> &ObjectSlot {
        self.object_slots[position as usize].as_ref().expect("the directory lists only berths that are taken")
    }

    pub fn families(&self) -> impl Iterator<Item = &ObjectActors> {
        self.object_slots.iter().flatten().map(|object_slot| &object_slot.actors)
    }

    /// Takes a family in, under the Root at `parent`, and gives its position.
    pub fn add(
        &mut self,
        actors: ObjectActors,
        parent: NodeSlot,
        scene: &Scene,
        watched: impl Fn(NodeIndex) -> bool,
    ) -> u32 {
        let position = self.vacant.pop().unwrap_or(self.object_slots.len() as u32);
        let (object, template) = (&actors.object, actors.object.template(scene));
        let first = self.hierarchy.reserve(template.nodes.len());
        let root_depth = if parent == NodeSlot::WORLD { 0 } else { self.hierarchy.depth(parent) + 1 };
        for node in template.node_indices() {
            let (def, look, slot) = (template.node(node), object.look(node, template), first.plus(node.0));
            let parent = if template.is_detached(node) {
                NodeSlot::WORLD
            } else {
                def.parent.map_or(parent, |parent| first.plus(parent.0))
            };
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
        self.hierarchy.spread_switches(first);
        self.object_slots.resize_with(self.object_slots.len().max(position as usize + 1), || None);
        self.object_slots[position as usize] =
            Some(ObjectSlot { template: actors.object.instance.template, actors, slot: first, hash: 0 });
        self.unhashed.grow_and_insert(position as usize);
        self.is_hashed = false;
        position
    }

    pub fn remove(&mut self, position: u32, known_nodes: &mut Vec<NodeId>) {
        let Some(object_slot) = self.object_slots[position as usize].take() else { return };
        self.hierarchy.remove(object_slot.slot, object_slot.actors.object.nodes.len(), known_nodes);
        self.digest = self.digest.wrapping_sub(object_slot.hash);
        self.vacant.push(position);
    }

    /// Has one of the actors at `position` handle a message. What it sends ends up on top of `out`'s stack.
    #[inline(always)]
    pub fn deliver(&mut self, position: u32, mail: Mail, scene: &Scene, out: &mut Outbox) {
        let Some(ObjectSlot { actors, slot, template, .. }) = &mut self.object_slots[position as usize] else { return };
        if !mail.only_reads() {
            self.unhashed.insert(position as usize);
            self.is_hashed = false;
        }
        let ObjectActors { object, groups, cycles } = actors;
        let sent = out.mail.len();
        let context = &mut Context { scene, template: scene.template(*template), out };
        match mail {
            Mail::Object(message) => object.handle(message, (&mut self.hierarchy, *slot), context),
            Mail::Group(run, message) => {
                if let Some(key) = message.key().filter(|_| run.0 as usize == groups.len()) {
                    push_tight(groups, Group::new(key, context.template));
                }
                let group = &mut groups[run.0 as usize];
                if let Some(step) = group.handle(message, (object, run), context) {
                    match group.is_serial() {
                        true => context.out.serial_alarms.push((step, RunRef { object: object.id, slot: run })),
                        false => self.alarms.set(step, context.out.tick, (position, run)),
                    }
                }
            }
            Mail::Cycle(key, message) => {
                let index = cycles.iter().position(|cycle| cycle.key == key).unwrap_or(cycles.len());
                if index == cycles.len() {
                    push_tight(cycles, Cycle::new(key));
                }
                cycles[index].handle(message, context);
            }
            Mail::Request(_) => unreachable!("requests are answered by the scheduler, which can read every shard"),
        }
        out.mail[sent..].reverse();
    }

    /// The address of a group that plays and keeps to its own object, and what started it.
    fn sleeper(&self, (position, slot): Sleeper) -> Option<(Sender, Cause)> {
        let ObjectActors { object, groups, .. } = &self.object_slots[position as usize].as_ref()?.actors;
        let group = groups.get(slot.0 as usize).filter(|group| group.is_playing() && !group.is_serial())?;
        Some((Sender { object: object.id, group: group.index, slot }, group.cause))
    }

    /// The Advance phase for the runs that keep to their own object.
    fn wake(&mut self, scene: &Scene, tick: Tick, out: &mut Outbox) {
        out.tick = tick;
        let mut due = std::mem::take(&mut self.due);
        for (index, &sleeper @ (position, _)) in due.iter().enumerate() {
            if index % BATCH == 0 {
                warm(due[index..].iter().take(BATCH).map(|&(position, _)| (&*self, position)));
            }
            let Some((sender, cause)) = self.sleeper(sleeper) else { continue };
            (out.sender, out.cause) = (sender, cause);
            out.send(sender.object, Mail::Group(sender.slot, group::Message::Wake));
            while let Some(envelope) = out.mail.pop() {
                out.open(&envelope, envelope.cause);
                self.trace(position, &envelope, scene, out);
                self.deliver(position, envelope.mail, scene, out);
            }
        }
        due.clear();
        (self.due, out.delivery) = (due, None);
    }

    /// Tells a subscriber that asks for it about a message that has just been opened.
    #[inline]
    pub fn trace(&self, position: u32, envelope: &Envelope, scene: &Scene, out: &Outbox) {
        if trace::is_on() {
            TraceLine::mail(&envelope.mail, &self.object_slot(position).actors, scene).emit(out.cause, envelope.cause);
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
