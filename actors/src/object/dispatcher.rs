//! Answers requests: it turns tags and verbs into mail for the actors that act on them, and changes no saved state.

use std::sync::Arc;

use cuework_config::limits::MAX_TAG_DEPTH;
use cuework_config::tag::{Address, Clause, Flow, Tag};
use cuework_config::{Locale, Name, NodeIndex};

use super::Cascade;
use super::ruling::{self, Rejection, Ruling, Work};
use crate::protocol::{
    ActorEvent, Call, Caller, CycleKey, CycleMessage, DeferredMessage, Driver, GroupKey, GroupMessage, Mail, Mode,
    ModelMail, ObjectId, ObjectMessage, Order, Outbox, Reason, Receipt, Request, SystemMail,
};
use crate::store::{ActorStore, ObjectRef, holds};

/// Where requests are answered: every published fact, and the way out for mail.
pub(crate) struct Dispatcher<'a> {
    pub store: &'a ActorStore,
    pub out: &'a mut Outbox,
    pub cascade: &'a mut Cascade,
}

/// The calls that a clause makes. Its gates are tested once, before any of them.
pub(super) fn calls(
    store: &ActorStore,
    owner: ObjectRef<'_>,
    clause: &Clause,
    inherited: Option<Arc<Address>>,
    caller: Caller,
) -> impl Iterator<Item = Call> {
    let barred =
        clause.gates.iter().find(|gate| !holds(store, owner, gate, caller)).map(|gate| gate.description.clone());
    let targets = clause.targets.iter().cloned().map(Some).chain(clause.targets.is_empty().then_some(inherited));
    targets.map(move |target| Call { verb: Some(clause.verb.clone()), target, caller, barred: barred.clone() })
}

impl Dispatcher<'_> {
    pub fn request(&mut self, request: Request, owner: ObjectRef<'_>) {
        match request {
            Request::Tag { tag, caller, .. } if caller.depth >= MAX_TAG_DEPTH => {
                let verb = tag.clauses.first().map(|clause| clause.verb.clone());
                self.abandon(owner, verb, format!("tags ran tags more than {MAX_TAG_DEPTH} deep"), caller);
            }
            Request::Tag { tag, target, caller } => self.run(owner.id, Tag::chosen(&tag.clauses, 0), target, caller),
            Request::Clause { clause, target, caller, after } => {
                if after.is_none_or(|receipt| self.cascade.is_signed(receipt)) {
                    self.trace_gates(owner, &clause.gates, caller);
                    calls(self.store, owner, &clause, target, caller)
                        .for_each(|call| self.out.send(owner.id, Request::Call(call)));
                }
            }
            Request::Call(call) => self.call(call, owner),
            Request::Launch(order) => self.launch(*order, owner),
            Request::Then { receipt, started, mail } => {
                if self.cascade.is_signed(receipt) == started {
                    self.out.send(owner.id, *mail);
                }
            }
        }
    }

    /// Carries out a held-over message, other than a command.
    pub fn deferred(&mut self, deferred: DeferredMessage, owner: ObjectRef<'_>, instigator: Option<ObjectId>) {
        let caller = Caller { instigator, ..Caller::default() };
        match deferred {
            DeferredMessage::Tag(tag) => self.out.send(owner.id, Request::Tag { tag, target: None, caller }),
            DeferredMessage::TagOn(anchor, tag) => {
                self.out.send(owner.id, Request::Tag { tag, target: None, caller: Caller { anchor, ..caller } })
            }
            DeferredMessage::Verb(verb) => {
                self.out.send(owner.id, Request::Call(Call { verb: Some(verb), target: None, caller, barred: None }))
            }
            DeferredMessage::StopDriver { node, by, immediate } => {
                if let Driver::Driven(run) = owner.object.nodes[node.get()].driver
                    && Some(run) != by
                {
                    self.out.send(run.object, Mail::Group(run.slot, GroupMessage::Stop { immediate }));
                }
            }
            DeferredMessage::Enter { rule, tag: index, is_retry } => {
                let (tag, receipt) =
                    (owner.template.rules[rule as usize].enter[index as usize].clone(), self.cascade.issue(None));
                let caller =
                    Caller { receipt: Some(receipt), mode: if is_retry { Mode::Quiet } else { Mode::Live }, ..caller };
                self.out.send(owner.id, Request::Tag { tag, target: None, caller });
                self.then(owner.id, receipt, false, ObjectMessage::RuleRefused { rule, tag: index }.into());
            }
            // The point may have gone in the meantime, and then nothing happens.
            DeferredMessage::Use { node, choice } => drop(self.use_point(owner, Some(node), choice.into(), caller)),
            DeferredMessage::Animate(node, animation) => {
                self.out.notify(SystemMail::Model(owner.id.node(node), ModelMail::Animate(animation)))
            }
            DeferredMessage::Command(_) => unreachable!("the scheduler runs commands"),
        }
    }

    /// Runs the clauses of one tag or choice, one level deeper.
    pub(super) fn run<'c>(
        &mut self,
        on: ObjectId,
        clauses: impl Iterator<Item = &'c Arc<Clause>>,
        target: Option<Arc<Address>>,
        caller: Caller,
    ) {
        let mut lead = None;
        for clause in clauses {
            let after = lead.filter(|_| clause.flow == Flow::Extension);
            if after.is_none() {
                lead = Some(self.cascade.issue(caller.receipt));
            }
            let caller = Caller { depth: caller.depth + 1, receipt: lead, ..caller };
            self.out.send(on, Request::Clause { clause: clause.clone(), target: target.clone(), caller, after });
        }
    }

    pub(super) fn then(&mut self, on: ObjectId, receipt: Receipt, started: bool, mail: Mail) {
        self.out.send(on, Request::Then { receipt, started, mail: Box::new(mail) });
    }

    fn call(&mut self, call: Call, owner: ObjectRef<'_>) {
        let caller = call.caller;
        let handed_on = ruling::delegate(self.store, owner, &call);
        // A tag's own verbs are as many as were written. Only what multiplies counts against the step.
        let cost = usize::from(caller.depth > 1) + handed_on.iter().flatten().map(Vec::len).sum::<usize>();
        if caller.depth > MAX_TAG_DEPTH || !self.cascade.spend(cost) {
            return self.abandon(owner, call.verb, "set off too many verbs in one step".to_owned(), caller);
        }
        match handed_on {
            Some(Ok(calls)) => calls.into_iter().for_each(|(to, call)| self.out.send(to, Request::Call(call))),
            Some(Err(refusal)) => self.reject(owner, call.verb.unwrap_or_default(), refusal, caller),
            None => self.act(Ruling::on(self.store, owner, &call, &mut Default::default()), owner, caller),
        }
    }

    fn act(&mut self, mut ruling: Ruling<'_>, owner: ObjectRef<'_>, caller: Caller) {
        if let Some(failure) = ruling.failure.take() {
            self.out.fail_script(self.store, owner, failure);
        }
        let key = || ruling.key(owner.template);
        match (&ruling.work, &ruling.outcome) {
            (work, Err(refusal)) => {
                if let (&Work::Group(group), Reason::Gate) = (work, refusal.reason) {
                    self.trace_gates(owner, &owner.template.group(group).gates, caller);
                }
                self.reject(owner, key(), refusal.clone(), caller);
                if let (&Work::Group(group), Mode::Live) = (work, caller.mode) {
                    for tag in owner.template.group(group).on_rejected.iter().cloned() {
                        let caller = Caller { receipt: None, is_far: false, anchor: NodeIndex::ROOT, ..caller };
                        self.out.send(owner.id, Request::Tag { tag, target: None, caller });
                    }
                }
            }
            (Work::Tag(tag), Ok(_)) => {
                let (receipt, address) = (
                    self.cascade.issue(caller.receipt),
                    ruling.target.as_ref().and_then(|target| target.given().cloned()),
                );
                let inner = Caller { receipt: Some(receipt), ..caller };
                self.out.send(owner.id, Request::Tag { tag: Arc::clone(tag), target: address, caller: inner });
                if let Some((cycle, step)) = ruling.via.filter(|_| caller.mode != Mode::Simulated) {
                    let key = CycleKey { cycle, target: ruling.target };
                    self.then(owner.id, receipt, true, Mail::Cycle(key, CycleMessage::Ran(step)));
                }
            }
            (_, Ok(_)) if caller.mode == Mode::Simulated => {
                self.cascade.sign(caller.receipt);
                self.out.emit(ActorEvent::ActionSimulated { object: owner.name().clone(), group: key() });
            }
            (&Work::Group(group), Ok(_)) => {
                self.cascade.sign(caller.receipt);
                let (key, plan) = (GroupKey { group, target: ruling.target }, ruling.outcome.unwrap_or_default());
                self.clear_the_way(Order { key, plan, via: ruling.via, caller, seek: None }, owner);
            }
            (Work::Unknown(_), Ok(_)) => unreachable!("an unknown verb is refused"),
        }
    }

    pub(super) fn reject(
        &mut self,
        owner: ObjectRef<'_>,
        group: Name,
        Rejection { reason, message, hint }: Rejection,
        caller: Caller,
    ) {
        if caller.mode != Mode::Quiet {
            let hint = hint.map(|hint| self.store.read_out(&hint, Locale::default()).into());
            self.out.emit(ActorEvent::ActionRejected { object: owner.name().clone(), group, reason, message, hint });
        }
    }

    /// Gives up on the whole outermost tag or command.
    fn abandon(&mut self, owner: ObjectRef<'_>, verb: Option<Name>, message: String, caller: Caller) {
        self.cascade.abandon();
        self.reject(owner, verb.unwrap_or_default(), Rejection::new(Reason::TooDeep, message), caller);
    }
}
