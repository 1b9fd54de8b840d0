//! A step under way: it routes commands and mail, and gives each system its turns.

use std::any::Any;
use std::collections::BTreeMap;
use std::sync::Arc;

use cuework_actors::protocol::{Cause, ObjectId, Outbox, SystemMail, TraceLine, as_printed, is_tracing, json};
use cuework_actors::scheduler::Scheduler;
use cuework_config::Name;
use cuework_config::command::CommandFields;

use super::context::Mailbox;
use super::world::out_of_range;
use super::{
    AnySaved, AnySystem, Despawned, Names, Notice, Object, Outcome, Phase, System, SystemContext, SystemSet, World,
};
use crate::animation::Animation;
use crate::audio::Audio;
use crate::particles::Particles;
use crate::physics::{Physics, PhysicsMail};
use crate::protocol::{Command, Event, EventKind};

/// Systems that answer each other's mail more often than this are taken to do so for ever.
const MAX_MAIL_ROUNDS: usize = 10_000;

/// What systems have sent in a step. All is empty between steps, and is kept only for its room.
#[derive(Default)]
pub(crate) struct Queues {
    /// The host's own list, of which this step's events are those from `first_event` on.
    pub events: Vec<Event>,
    pub first_event: usize,
    /// The positions among the step's events of those whose objects had been despawned.
    pub orphans: Vec<usize>,
    /// The commands of the system whose turn it is.
    pub(super) commands: Vec<Command>,
    /// By the position of their systems.
    mailboxes: Vec<Option<Box<dyn Any + Send + Sync>>>,
    /// A bit for each system whose mailbox is not empty.
    pub(super) addressed: u64,
    from_actors: Vec<(Cause, SystemMail)>,
}

/// A system's turn in a step.
pub struct Step<'a> {
    pub(crate) scheduler: &'a mut Scheduler,
    pub(crate) systems: &'a mut SystemSet,
    pub(crate) queues: &'a mut Queues,
    /// Who set off the keyframe whose command is running.
    pub(crate) instigator: Option<ObjectId>,
    /// The object whose keyframe that is.
    pub(crate) sender: Option<ObjectId>,
    /// The system that is at work.
    system: &'static str,
    /// Whether that system's commands can still run in this step.
    is_deciding: bool,
}

/// Who carries out the commands `C`.
pub(crate) trait Handler<C> {
    /// The handler's name, if it is a system.
    const SYSTEM: Option<&'static str>;

    fn handle(step: &mut Step<'_>, command: C) -> Outcome;
}

impl<S: System> Handler<S::Command> for S {
    const SYSTEM: Option<&'static str> = Some(S::NAME);

    fn handle(step: &mut Step<'_>, command: S::Command) -> Outcome {
        S::route(command, step)
    }
}

impl Queues {
    pub fn step_events(&self) -> &[Event] {
        &self.events[self.first_event..]
    }

    /// Takes in the actors' events, so that whatever is published next comes after them.
    #[inline]
    pub fn collect(&mut self, out: &mut Outbox) {
        let tick = out.world_tick();
        if out.has_events() {
            self.events.extend(out.take_events().map(|event| Event::new(tick, EventKind::of_actor(event))));
        }
    }

    pub fn publish(&mut self, kind: EventKind, out: &mut Outbox) {
        self.collect(out);
        if is_tracing() {
            TraceLine::event(out.world_tick(), &kind).emit(out.cause, out.cause);
        }
        self.events.push(Event::new(out.world_tick(), kind));
    }

    pub(super) fn mailbox<S: System>(&mut self, index: usize) -> &mut Mailbox<S> {
        self.mailboxes.resize_with(self.mailboxes.len().max(index + 1), || None);
        let mailbox = self.mailboxes[index].get_or_insert_with(|| Box::new(Mailbox::<S>::new()));
        mailbox.downcast_mut().expect("a position stands for one system")
    }
}

fn trace_line(command: &Command) -> TraceLine<'_> {
    let (object, all) = (command.object().map_or("", Name::as_str), as_printed(command));
    let fields = all.as_object().into_iter().flatten().filter(|(key, _)| !matches!(key.as_str(), "cmd" | "object"));
    let text = fields.map(|(key, value)| format!("{key}={value}")).collect::<Vec<_>>().join(" ");
    let (name, system) = (command.name(), command.system().unwrap_or_default());
    TraceLine { kind: "command", name, object, system, text, data: json(command), ..TraceLine::default() }
}

impl<'a> Step<'a> {
    pub(crate) fn new(scheduler: &'a mut Scheduler, systems: &'a mut SystemSet, queues: &'a mut Queues) -> Self {
        Self { scheduler, systems, queues, instigator: None, sender: None, system: "", is_deciding: false }
    }

    /// The world, without the system that is at work.
    pub fn world(&self) -> World<'_> {
        self.systems.world(self.scheduler)
    }

    /// Does a piece of the system's work, which begins a chain of causes. What it sends to objects is then delivered.
    pub fn run<T>(&mut self, work: impl FnOnce(&mut SystemContext<'_>) -> T) -> T {
        let system = self.system;
        self.scheduler.lend().2.begin(|| TraceLine { kind: "turn", name: system, system, ..TraceLine::default() });
        self.visit(work)
    }

    /// [`Step::run`], within the present chain of causes.
    pub(crate) fn visit<T>(&mut self, work: impl FnOnce(&mut SystemContext<'_>) -> T) -> T {
        let mut context = self.context();
        let (cause, result) = (context.out.cause, work(&mut context));
        self.scheduler.deliver_all();
        self.scheduler.lend().2.cause = cause;
        self.scheduler.blame(self.system);
        result
    }

    /// A context whose mail to objects the caller must have delivered.
    pub(crate) fn context(&mut self) -> SystemContext<'_> {
        let (store, texts, out) = self.scheduler.lend();
        self.queues.collect(out);
        let world = World { store, texts, systems: self.systems };
        SystemContext {
            store,
            out,
            world,
            queues: self.queues,
            system: self.system,
            is_deciding: self.is_deciding,
            instigator: self.instigator,
        }
    }

    /// Takes a started system out of the set for `work`, so that it can change while it reads the others.
    #[inline]
    fn with<T>(&mut self, index: usize, work: impl FnOnce(&mut dyn AnySystem, &mut Self) -> T) -> T {
        let (kind, mut system) = (self.systems.kind(index), self.systems.take(index));
        if kind.can_veto {
            self.scheduler.set_judge(index, None);
        }
        self.system = kind.name;
        let result = work(Arc::get_mut(&mut system).expect("only the set and the judges hold a system"), self);
        self.systems.put(index, system, self.scheduler);
        result
    }

    /// Has the system `S` carry out one of its commands.
    pub(crate) fn hand_to<S: System>(&mut self, command: S::Command) -> Outcome {
        self.with_system(|system: &mut S, context| system.command(command, context))?
    }

    /// Gives `work` the system `S`, which is started if it has to be.
    pub(crate) fn with_system<S: System, T>(
        &mut self,
        work: impl FnOnce(&mut S, &mut SystemContext<'_>) -> T,
    ) -> Result<T, String> {
        let unused = || format!("this scene does not use the system `{0}`; give an object `{0}` keys", S::NAME);
        let index = self.systems.position::<S>().ok_or_else(unused)?;
        // It hears of what came before first, such as the spawn of the body that this pushes.
        self.deliver_system_mail();
        self.systems.start(index, self.scheduler);
        let outcome = self.with(index, |system, step| step.visit(|context| work(system.typed::<S>(), context)));
        self.deliver_system_mail();
        Ok(outcome)
    }

    /// Hands a system what it had in the last level. `arrivals` are the objects that have come from there.
    pub(crate) fn admit(&mut self, luggage: &dyn AnySaved, arrivals: &BTreeMap<ObjectId, Name>) {
        let Some(index) = self.systems.position_of(luggage.system()) else { return };
        self.systems.start(index, self.scheduler);
        let joined = self.with(index, |system, step| {
            let joined = luggage.join(system, Names::except(step.scheduler.store(), arrivals), step.world());
            system.resume(step.scheduler);
            joined
        });
        if let Err(why) = joined {
            self.publish(EventKind::StateDropped { object: luggage.system().into(), what: format!("system ({why})") });
        }
    }

    /// Publishes an event of the engine's own.
    pub(crate) fn publish(&mut self, event: EventKind) {
        self.queues.publish(event, self.scheduler.lend().2);
    }

    /// Tells every system that an object has jumped.
    pub(crate) fn announce_jump(&mut self, id: ObjectId) {
        self.route(SystemMail::Teleported(id));
    }

    /// Gives each system that wants one its turn in `phase`.
    #[inline]
    pub(crate) fn turns(&mut self, phase: Phase) {
        if let Some(first) = self.systems.next_with_turn(0, phase) {
            self.take_turns(first, phase);
        }
    }

    fn take_turns(&mut self, mut next: usize, phase: Phase) {
        while let Some(index) = self.systems.next_with_turn(next, phase) {
            next = index + 1;
            let kind = self.systems.kind(index);
            let _span = kind.host.as_ref().map(|_| tracing::debug_span!("system", name = kind.name).entered());
            self.scheduler.blame(kind.name);
            self.is_deciding = phase <= Phase::Decide;
            self.with(index, |system, step| system.turn(phase, step));
            self.is_deciding = false;
            let turn = self.scheduler.lend().2.cause;
            self.deliver_system_mail();
            let mut commands = std::mem::take(&mut self.queues.commands);
            for command in commands.drain(..) {
                self.command(&command, None, turn);
            }
            self.queues.commands = commands;
            self.deliver_system_mail();
        }
    }

    /// Carries out a command with all that it sets off. `instigator` is for a keyframe's command that names none.
    pub(crate) fn command(&mut self, command: &Command, instigator: Option<ObjectId>, cause: Cause) {
        self.scheduler.open_command(command.name(), cause, || trace_line(command));
        self.instigator = instigator;
        let outcome = match command.out_of_range_field() {
            Some(field) => Err(out_of_range(field)),
            None => command.route(self),
        };
        self.instigator = None;
        if let Err(message) = outcome {
            self.scheduler.drop_mail();
            let is_unnamed = matches!(command, Command::Join(join) if join.object.as_str().is_empty());
            let object = command.object().filter(|_| !is_unnamed).cloned();
            self.publish(EventKind::CommandFailed { cmd: command.name(), object, message });
        }
        self.scheduler.deliver_all();
    }

    /// Delivers all the mail for systems: that of the actors, and then that of the systems themselves.
    #[inline]
    pub(crate) fn deliver_system_mail(&mut self) {
        if self.queues.addressed != 0 || self.scheduler.has_system_mail() {
            self.deliver_waiting_mail();
        }
    }

    fn deliver_waiting_mail(&mut self) {
        let (cause, mut from_actors) = (self.scheduler.lend().2.cause, std::mem::take(&mut self.queues.from_actors));
        self.scheduler.take_system_mail(&mut from_actors);
        for (cause, mail) in from_actors.drain(..) {
            self.scheduler.lend().2.cause = cause;
            self.route(mail);
        }
        self.queues.from_actors = from_actors;
        for round in 0.. {
            let Some(index) = (self.queues.addressed != 0).then(|| self.queues.addressed.trailing_zeros()) else {
                break;
            };
            assert!(round < MAX_MAIL_ROUNDS, "systems answer each other's mail without end");
            self.queues.addressed &= !(1 << index);
            self.with(index as usize, |system, step| system.empty_mailbox(index as usize, step));
        }
        self.scheduler.deliver_all();
        self.scheduler.lend().2.cause = cause;
    }

    #[allow(clippy::redundant_closure, reason = "a variant by itself is not general over its lifetime")]
    fn route(&mut self, mail: SystemMail) {
        match mail {
            SystemMail::Spawned(id) => self.broadcast(id, |object| Notice::Spawned(object)),
            SystemMail::Teleported(id) => self.broadcast(id, |object| Notice::Teleported(object)),
            SystemMail::Reparented(id) => self.broadcast(id, |object| Notice::Reparented(object)),
            SystemMail::Despawned(id, name, template) => {
                let gone = Despawned { id, name, template };
                self.each_system(|system, context| system.notice(Notice::Despawned(&gone), context));
            }
            SystemMail::Body(id, mail) => self.post::<Physics>(id, (&mail).into(), PhysicsMail::Body(mail)),
            SystemMail::Model(node, mail) => self.post::<Animation>(node.object, (&mail).into(), (node.node, mail)),
            SystemMail::Sound(id, mail) => self.post::<Audio>(id, (&mail).into(), mail),
            SystemMail::Effect(id, mail) => self.post::<Particles>(id, (&mail).into(), mail),
        }
    }

    fn each_system(&mut self, tell: impl Fn(&mut dyn AnySystem, &mut SystemContext<'_>)) {
        for index in self.systems.started() {
            self.with(index, |system, step| tell(system, &mut step.context()));
        }
    }

    /// Tells every system of an object, unless that has been despawned since.
    fn broadcast(&mut self, id: ObjectId, notice: fn(Object<'_>) -> Notice<'_>) {
        self.each_system(|system, context| {
            if let Some(object) = context.world.get(id) {
                system.notice(notice(object), context);
            }
        });
    }

    /// Hands an actor's mail, which traces call `name`, to the system `S`, if that has been started.
    fn post<S: System>(&mut self, id: ObjectId, name: &str, mail: S::Mail) {
        let Some(index) = self.systems.position::<S>().filter(|&index| self.systems.is_started(index)) else { return };
        self.with(index, |system, step| {
            let context = &mut step.context();
            if is_tracing() {
                let object = context.store.get(id).map_or("", |owner| owner.name().as_str());
                TraceLine { kind: "mail", name, object, system: S::NAME, ..TraceLine::default() }
                    .emit(context.out.cause, context.out.cause);
            }
            system.typed::<S>().mail(id, mail, context);
        });
    }
}
