//! The `evaluate` read: gates, an address and a verb, judged as a tag of the object's would be.

use std::sync::Arc;

use cuework_config::command::Evaluate;
use cuework_config::tag::{Address, Gate};

use super::outlook;
use crate::protocol::{Call, Caller, EvaluationView, GateView, MatchView};
use crate::store::{ActorStore, holds, resolve};

impl ActorStore {
    /// It fails if an object is missing, or a gate or the address is malformed.
    pub fn evaluate(&self, ask: &Evaluate) -> Result<EvaluationView, String> {
        let owner = self.require(&ask.object)?;
        let instigator = ask.instigator.as_ref().map(|name| self.require(name)).transpose()?;
        let caller = Caller { instigator: instigator.map(|instigator| instigator.id), ..Caller::default() };
        let judge = |text: &String| {
            let gate = Gate::parse(text).map_err(|error| error.marked(text))?;
            Ok(GateView { passes: holds(self, owner, &gate, caller), message: gate.description.to_string() })
        };
        let gates: Vec<_> = ask.gates.iter().flatten().map(judge).collect::<Result<_, String>>()?;
        let target = ask.target.as_ref().map(|text| Address::parse(text).map_err(|error| error.marked(text)));
        let target = target.transpose()?.map(Arc::new);
        let found = target.iter().flat_map(|target| resolve(self, owner.id, target, caller)).map(|found| found.node());
        let matches = found.filter_map(|node| {
            let at = self.get(node.object)?;
            Some(MatchView { object: at.name().clone(), node: at.template.node_name(node.node).clone() })
        });
        let action = ask.action.clone().map(|verb| {
            let call = Call { verb: Some(verb), target: target.clone(), caller, barred: None };
            self.view_outlook(outlook::of_call(self, owner, &call), owner, caller.anchor, <_>::default())
        });
        let passes = gates.iter().all(|gate| gate.passes) && action.as_ref().is_none_or(|action| action.available);
        Ok(EvaluationView { passes, gates, matches: matches.collect(), action })
    }
}
