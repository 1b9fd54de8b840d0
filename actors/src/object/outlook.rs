//! What a call would do, for prompts. It follows the same rulings as execution but sends nothing.

use std::sync::Arc;

use cuework_config::limits::{MAX_PREVIEW_CALLS, MAX_TAG_DEPTH};
use cuework_config::tag::{Address, Clause, Flow, Tag};
use cuework_config::{Choice, Name, Time};

use super::dispatcher::calls;
use super::phrase::Phrase;
use super::ruling::{Rejection, Ruling, Vetoes, Work, delegate};
use crate::protocol::{Call, Caller, Reason};
use crate::store::{ActorStore, ObjectRef};

pub(super) struct Outlook {
    /// The group that would run.
    pub verb: Name,
    pub label: Option<Phrase>,
    pub confirm_time: Time,
    pub refusal: Option<Rejection>,
}

impl Outlook {
    fn refused(verb: Option<&Name>, refusal: Rejection) -> Self {
        Self { verb: verb.cloned().unwrap_or_default(), label: None, confirm_time: Time::ZERO, refusal: Some(refusal) }
    }

    /// Whether looking further would change nothing.
    fn is_final(&self) -> bool {
        self.refusal.as_ref().is_none_or(|refusal| refusal.reason == Reason::TooDeep)
    }
}

/// The first that can start, else the first. All that can will run, so it takes the longest of their holds.
fn best(mut outlooks: impl Iterator<Item = Outlook>) -> Option<Outlook> {
    let first = outlooks.next()?;
    let mut best = if first.is_final() { first } else { outlooks.find(Outlook::is_final).unwrap_or(first) };
    if best.refusal.is_none() {
        let others = outlooks.filter(Outlook::is_final).take_while(|other| other.refusal.is_none());
        best.confirm_time = others.map(|other| other.confirm_time).fold(best.confirm_time, Time::max);
    }
    Some(best)
}

/// Whether a tag of Root's would start anything.
pub(crate) fn would_start(store: &ActorStore, owner: ObjectRef<'_>, tag: &Tag) -> bool {
    of_tag(store, owner, tag, Caller::default()).refusal.is_none()
}

pub(super) fn of_tag(store: &ActorStore, owner: ObjectRef<'_>, tag: &Tag, caller: Caller) -> Outlook {
    PromptEvaluator::new(store).clauses(owner, Tag::chosen(&tag.clauses, 0), None, caller)
}

pub(super) fn of_call(store: &ActorStore, owner: ObjectRef<'_>, call: &Call) -> Outlook {
    PromptEvaluator::new(store).call(owner, call)
}

/// A menu's row shows its own verb. Without a menu, any of the verbs may be the one that starts.
pub(super) fn of_choice(store: &ActorStore, owner: ObjectRef<'_>, choice: &Choice, caller: Caller) -> Outlook {
    let mut evaluator = PromptEvaluator::new(store);
    let whole = evaluator.clauses(owner, choice.clauses.iter(), None, caller);
    if choice.lead.flow != Flow::Choice || choice.clauses.len() == 1 {
        return whole;
    }
    // The verbs that run beside the row's own must be held for too.
    let own = evaluator.clauses(owner, std::iter::once(&choice.lead), None, caller);
    Outlook { confirm_time: own.confirm_time.max(whole.confirm_time), ..own }
}

struct PromptEvaluator<'a> {
    store: &'a ActorStore,
    budget: usize,
    said: Vetoes,
}

impl<'a> PromptEvaluator<'a> {
    fn new(store: &'a ActorStore) -> Self {
        Self { store, budget: MAX_PREVIEW_CALLS, said: Vetoes::default() }
    }

    fn clauses<'c>(
        &mut self,
        owner: ObjectRef<'_>,
        clauses: impl Iterator<Item = &'c Arc<Clause>>,
        target: Option<&Arc<Address>>,
        caller: Caller,
    ) -> Outlook {
        let (store, caller) = (self.store, Caller { depth: caller.depth + 1, ..caller });
        let leads = clauses.filter(|clause| clause.flow != Flow::Extension);
        let outlooks = leads
            .flat_map(|clause| calls(store, owner, clause, target.cloned(), caller))
            .map(|call| self.call(owner, &call));
        best(outlooks).unwrap_or_else(|| Outlook::refused(None, Rejection::new(Reason::UnknownAction, "no verb")))
    }

    fn call(&mut self, owner: ObjectRef<'_>, call: &Call) -> Outlook {
        if self.budget == 0 || call.caller.depth > MAX_TAG_DEPTH {
            return Outlook::refused(call.verb.as_ref(), Rejection::new(Reason::TooDeep, "wired in a loop"));
        }
        self.budget -= 1;
        let store = self.store;
        match delegate(store, owner, call) {
            Some(Err(refusal)) => return Outlook::refused(call.verb.as_ref(), refusal),
            Some(Ok(calls)) => {
                if let Some(outlook) =
                    best(calls.iter().filter_map(|(to, call)| Some(self.call(store.get(*to)?, call))))
                {
                    return outlook;
                }
            }
            None => {}
        }
        let (template, ruling) = (owner.template, Ruling::on(store, owner, call, &mut self.said));
        let label =
            ruling.via.and_then(|(cycle, step)| Phrase::of(owner, &template.cycle(cycle).steps[step as usize].label));
        let (verb, refusal) = (ruling.verb(template), ruling.outcome.err());
        match ruling.work {
            Work::Unknown(_) => Outlook { verb, label, confirm_time: Time::ZERO, refusal },
            Work::Group(group) => {
                let def = template.group(group);
                Outlook {
                    verb,
                    label: label.or_else(|| Phrase::of(owner, &def.label)),
                    confirm_time: def.confirm_time,
                    refusal,
                }
            }
            Work::Tag(tag) => {
                let inner = self.clauses(owner, Tag::chosen(&tag.clauses, 0), call.target.as_ref(), call.caller);
                Outlook { label: label.or(inner.label), refusal: refusal.or(inner.refusal), ..inner }
            }
        }
    }
}
