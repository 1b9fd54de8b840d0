//! How the scheduler and the system actors talk: a batch of notices in each phase, and requests that are answered at once.

use std::sync::Arc;

use cuework_config::model::StateAnimation;
use cuework_config::{Command, Name, StateIndex, Transform};
use glam::{Quat, Vec3};

use super::mail::Delivery;
use super::trace::{self, TraceLine};
use super::{ActorStore, DeferredMessage, NodeRef, ObjectId, ObjectRef, Outbox, Scheduler, Task};
use crate::object::{self, Memory, Posture};
use crate::protocol::{Event, EventKind};

/// Mail to the system actors.
#[derive(Clone, Debug)]
#[allow(missing_docs)]
pub enum Notice {
    Arrived(ObjectId),
    Departed(ObjectId),
    Teleported(ObjectId),
    /// A group has taken over a node that physics usually moves.
    Posed(NodeRef),
    /// A group has moved the handle of a joint of this node's model.
    Handled {
        model: NodeRef,
        joint: u32,
    },
    /// A state's `animation` was reached on this node in the last step.
    Animate(NodeRef, Arc<StateAnimation>),
    /// The trigger sound of one of this object's states is due, for an action of the run `key`.
    Sound {
        object: ObjectId,
        state: StateIndex,
        key: Name,
        action: Name,
    },
    /// So is a one-shot effect, for an action with these targets.
    Effect {
        object: ObjectId,
        state: StateIndex,
        nodes: Vec<NodeRef>,
        caller: (Option<ObjectId>, cuework_config::NodeIndex),
    },
    /// A run with continuous sounds or effects has started on this object.
    Sustaining(ObjectId),
    /// An impulse, and where it acts, in the node's space.
    Push {
        node: NodeRef,
        impulse: Vec3,
        point: Option<Vec3>,
    },
    /// A change of velocity in the node's axes.
    Rattle {
        node: NodeRef,
        velocity: Vec3,
    },
    /// The run `key` begins, and takes along the bodies on `nodes` and up to `height` above them.
    Carry {
        object: ObjectId,
        key: Name,
        nodes: Vec<NodeRef>,
        height: f32,
    },
    /// That run has ended.
    Unload {
        object: ObjectId,
        key: Name,
    },
}

/// The system actors, as the scheduler knows them.
pub trait Systems {
    /// The one that a command is for, if any.
    fn taker(&self, command: &Command) -> Option<&'static str>;

    /// Carries out such a command, or says why it cannot.
    fn command(&mut self, command: &Command, context: &mut SystemContext<'_>) -> Result<(), String>;

    /// Hears one notice.
    fn notice(&mut self, notice: Notice, context: &mut SystemContext<'_>);

    /// Whether a run's nodes would run into a character if they took these local poses.
    fn blocks(&self, store: &ActorStore, poses: &[(NodeRef, Transform)]) -> bool;

    /// Whether something other than `viewer` and `seen` stands between two points.
    fn hides(&self, line: [Vec3; 2], viewer: ObjectId, seen: ObjectId) -> bool;

    /// Whether a point is inside a node's collider.
    fn contains(&self, node: NodeRef, point: Vec3) -> bool;
}

/// Asks an object's script about a group and its instigator. It gives the words of a refusal if there is one, or a failure.
///
/// Prompts ask too, from wherever the facts can be read, so this has nothing but the facts.
pub type Judge = fn(&ActorStore, ObjectRef<'_>, &Name, Option<ObjectId>) -> Result<Option<Arc<str>>, String>;

/// The sender of an event whose object no longer exists.
const DEPARTED: ObjectId = ObjectId(u32::MAX);

/// What a system actor has while it works: the facts, and a way to send.
pub struct SystemContext<'a> {
    /// The facts.
    pub store: &'a ActorStore,
    out: &'a mut Outbox,
}

impl SystemContext<'_> {
    /// The number of the step that is being taken. The stage is a tick further on once it has advanced.
    pub fn step(&self) -> cuework_config::Tick {
        self.out.tick
    }

    /// Publishes an event.
    pub fn emit(&mut self, event: EventKind) {
        self.out.emit(event);
    }

    /// Publishes an event about an object that may have been despawned, so that no later object of its name is told.
    pub fn emit_about(&mut self, object: Option<ObjectId>, event: EventKind) {
        self.out.emit(event);
        if object.and_then(|id| self.store.get(id)).is_none()
            && let Some((sender, _)) = self.out.events.last_mut()
        {
            sender.object = DEPARTED;
        }
    }

    /// Asks for a node to stand at a pose in the world. It does once the system's turn is over, unless a run poses it.
    pub fn place(&mut self, owner: ObjectRef<'_>, node: cuework_config::NodeIndex, position: Vec3, rotation: Quat) {
        if self.store.is_posed(owner, node) {
            return;
        }
        let (parent, scale) = (owner.parent_world(node), owner.object.posture(node, owner.template).transform.scale);
        let local = match parent == Transform::IDENTITY {
            true => Transform { position, rotation, scale },
            false => Transform {
                position: parent.local_point(position),
                rotation: (parent.rotation.conjugate() * rotation).normalize(),
                scale,
            },
        };
        self.out.send(owner.id, object::Message::Place(node, Posture::unknown(local)));
    }

    /// Has `object` run a verb in the next Decide.
    pub fn call(&mut self, object: ObjectId, verb: Name, instigator: ObjectId) {
        self.out.sender = super::Sender { object: instigator, ..Default::default() };
        let turn = self.out.cause;
        if let Some(caller) = self.store.get(instigator) {
            self.out.sense("Passage", caller, || format!("needs {verb} to get through"));
        }
        self.out.hold(object, Some(instigator), DeferredMessage::Verb(verb));
        self.out.cause = turn;
    }

    /// Keeps what a script's callback has left, and has its commands run in the next Decide.
    pub fn keep(&mut self, owner: ObjectRef<'_>, memory: Memory, commands: Vec<Command>) {
        self.out.sender = super::Sender { object: owner.id, slot: super::RunSlot(u32::MAX), ..Default::default() };
        commands
            .into_iter()
            .for_each(|command| self.out.hold(owner.id, None, DeferredMessage::Command(Arc::new(command))));
        if owner.memory() != Some(&memory) {
            self.out.send(owner.id, object::Message::Remember(memory));
        }
    }

    /// Switches an object's script off.
    pub fn fail(&mut self, owner: ObjectRef<'_>, message: String) {
        self.out.fail_script(self.store, owner, message);
    }
}

impl Scheduler {
    /// Gives a system actor a turn, and then delivers what it sent.
    pub fn visit<T>(&mut self, work: impl FnOnce(&mut SystemContext<'_>) -> T) -> T {
        let turn = self.out.cause;
        let result = work(&mut SystemContext { store: &self.store, out: &mut self.out });
        self.deliver_all();
        self.out.cause = turn;
        result
    }

    /// Runs the tasks at the positions `due` on all threads, if their `work` is worth that.
    pub fn share<T: Task>(&mut self, tasks: &mut [Option<Box<T>>], due: &[u32], work: usize) {
        if let Some((_, panic)) = self.pool.share(tasks, due, work, &self.store.scene, self.store.tick) {
            std::panic::resume_unwind(panic);
        }
    }

    /// The events of this step so far.
    pub fn events(&self) -> impl Iterator<Item = &Event> {
        self.out.events.iter().map(|(_, event)| event)
    }

    /// The events of this step so far whose objects still exist, each with its object.
    pub fn events_of_objects(&self) -> impl Iterator<Item = (ObjectRef<'_>, &Event)> {
        let despawns = self.events().enumerate().filter_map(|(position, event)| match &event.kind {
            EventKind::Despawned { object } => Some((object, position)),
            _ => None,
        });
        let despawns: rustc_hash::FxHashMap<&Name, usize> = despawns.collect();
        self.out.events.iter().enumerate().filter_map(move |(position, (sender, event))| {
            let name = event.kind.object().filter(|_| sender.object != DEPARTED)?;
            let is_of_predecessor = despawns.get(name).is_some_and(|&despawn| position <= despawn);
            Some((self.store.named(name).filter(|_| !is_of_predecessor)?, event))
        })
    }

    /// The commands that are held over to the next Decide.
    pub fn held_commands(&self) -> impl Iterator<Item = &Command> {
        self.held.iter().filter_map(|held| {
            if let DeferredMessage::Command(command) = &held.deferred { Some(&**command) } else { None }
        })
    }

    /// Has every verb of an object with a script put to `judge`.
    pub fn appoint(&mut self, judge: Judge) {
        self.store.judge = Some(judge);
    }

    /// Delivers the notices that have gathered.
    pub fn deliver_notices(&mut self, systems: &mut dyn Systems) {
        if !self.out.notices.is_empty() {
            let mut notices = std::mem::take(&mut self.out.notices);
            self.visit(|context| {
                for (_, (cause, notice)) in notices.drain(..) {
                    context.out.cause = cause;
                    if trace::is_on() {
                        TraceLine::notice(&notice, context.store).into_iter().for_each(|line| line.emit(cause, cause));
                    }
                    systems.notice(notice, context);
                }
            });
            self.out.notices = notices;
        }
    }

    /// Says which system is at work, for traces and the report of a panic.
    pub fn enter(&mut self, system: &'static str) {
        self.out.begin(|| TraceLine { kind: "turn", name: system, system, ..TraceLine::default() });
        self.out.delivery = Some(Delivery { to: ObjectId(u32::MAX), run: None, message: system });
    }

    /// The same for a callback of an object's script.
    pub fn enter_script(&mut self, id: ObjectId, name: &str, argument: &serde_json::Value) {
        let (system, object) = ("script", || self.store.get(id).map_or("", |owner| owner.name().as_str()));
        self.out.begin(|| TraceLine {
            kind: "turn",
            name,
            object: object(),
            system,
            data: argument.to_string(),
            ..TraceLine::default()
        });
        self.out.delivery = Some(Delivery { to: ObjectId(u32::MAX), run: None, message: system });
    }

    /// The watched nodes that have moved or been switched since the last call, sorted, with the facts about them.
    pub fn moved_nodes(&mut self) -> (&ActorStore, &[NodeRef]) {
        let known = self.moved_nodes.len();
        self.store.take_moved_nodes(&mut self.moved_nodes);
        (&self.store, &self.moved_nodes[known..])
    }
}
