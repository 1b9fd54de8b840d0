//! Starting a group that may start: stop its nodes' drivers, then note where the nodes stand.

use cuework_config::model::WhenBlocked;
use cuework_config::{CycleIndex, Verb};
use smallvec::SmallVec;

use super::Dispatcher;
use crate::cycle;
use crate::group::slot_of;
use crate::protocol::{
    Call, Caller, Claim, Cycle, CycleKey, CycleMessage, GroupMessage, Launch, Mail, Order, Origin, Posture, Request,
    RunRef, Track,
};
use crate::store::ObjectRef;

impl Dispatcher<'_> {
    pub(crate) fn clear_the_way(&mut self, order: Order, owner: ObjectRef<'_>) {
        let restarted = slot_of(owner, &order.key).filter(|slot| owner.actors.groups[slot.0 as usize].is_playing());
        let restarted = restarted.map(|slot| RunRef { object: owner.id, slot });
        let mut last = None;
        // A second `Stop` to the same run does nothing, so only the commonest repeats are left out.
        let runs: SmallVec<[RunRef; 2]> =
            order.plan.drivers(self.store).chain(restarted).filter(|&run| last.replace(run) != Some(run)).collect();
        if runs.is_empty() {
            return self.launch(order, owner);
        }
        runs.iter()
            .for_each(|run| self.out.send(run.object, Mail::Group(run.slot, GroupMessage::Stop { immediate: true })));
        self.out.send(owner.id, Request::Launch(Box::new(order)));
    }

    pub(super) fn launch(&mut self, Order { key, plan, via, caller, seek }: Order, owner: ObjectRef<'_>) {
        let (store, template, def) = (self.store, owner.template, owner.template.group(key.group));
        let slot = slot_of(owner, &key);
        let last_run = slot.map(|slot| &owner.actors.groups[slot.0 as usize]);
        let anchor = plan.anchor.and_then(|anchor| Some(store.get(anchor.object)?.world(anchor.node)));
        let track = |&Claim { node, action, drives }: &Claim| {
            let origin = store.get(node.object).filter(|_| drives).map(|at| {
                let mut origin = Origin::of(at, node.node, def, anchor);
                if seek.is_some() {
                    let last = last_run.and_then(|run| run.driving().find(|(track, _)| track.node == node));
                    (origin.start, origin.start_look, origin.start_state) = match last {
                        Some((_, last)) if last.zero == origin.zero => {
                            (last.start, last.start_look.clone(), last.start_state)
                        }
                        _ => (Posture::zero(&origin.zero), origin.declared_look.clone(), origin.initial_state),
                    };
                }
                self.cascade.share(at.object.instance.template, node.node, origin)
            });
            Track { node, action, origin }
        };
        let (group, target) = (key.group, key.target.clone());
        let moved = |cycle: CycleIndex| match via.filter(|&(through, _)| through == cycle) {
            Some((_, step)) => Some((CycleKey { cycle, target: target.clone() }, CycleMessage::Ran(step))),
            None => cycle::notice(store, owner, cycle, &key).map(|(key, step)| (key, CycleMessage::Noticed(step))),
        };
        let cycles: SmallVec<[_; 1]> = (0..template.cycles.len()).map(CycleIndex::at).filter_map(moved).collect();
        let before = |(key, _): &(CycleKey, _)| Cycle { index: cycle::position(store, owner, key), key: key.clone() };
        let cycles_before = cycles.iter().filter(|_| def.when_blocked == WhenBlocked::Reverse).map(before).collect();
        let launch = Launch {
            key,
            tracks: plan.claims.iter().map(track).collect(),
            instigator: caller.instigator,
            anchor: caller.anchor,
            cycles_before,
        };
        let slot = slot.unwrap_or_else(|| store.slot_for(owner, &launch.key));
        if let Some(time) = seek {
            return self.out.send(owner.id, Mail::Group(slot, GroupMessage::Scrub(launch, time)));
        }
        self.out.send(owner.id, Mail::Group(slot, GroupMessage::Start(launch)));

        for (key, message) in cycles {
            cycle::open(store, owner, &key, self.out);
            self.out.send(owner.id, Mail::Cycle(key, message));
        }
        let handed_on = def
            .actions
            .iter()
            .filter_map(|action| action.target.as_ref())
            .filter(|to| to.hops.iter().any(|hop| hop.delegates));
        for address in handed_on {
            let (verb, caller) =
                (template.verb_name(Verb::Group(group)).clone(), Caller { depth: caller.depth + 1, ..caller });
            self.out.send(
                owner.id,
                Request::Call(Call { verb: Some(verb), target: Some(address.clone()), caller, barred: None }),
            );
        }
    }
}
