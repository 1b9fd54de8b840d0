//! What a machine's transitions wait for.

use cuework_config::compile::Compiler;
use cuework_config::doc::At;
use cuework_config::{Code, Condition, Problem};

use super::animator::{MachineTransition, TransitionCondition};

impl MachineTransition {
    /// The condition that is written on the transition itself.
    fn own(&self) -> TransitionCondition {
        TransitionCondition { param: self.param.clone(), op: self.op, value: self.value, trigger: self.trigger.clone() }
    }

    pub(super) fn conditions(&self) -> Vec<Condition> {
        let mut all = Vec::from_iter(self.at_end.then_some(Condition::AtEnd));
        for TransitionCondition { param, op, value, trigger } in [self.own()].iter().chain(&self.when) {
            all.extend(param.clone().map(|name| Condition::Param(name, op.unwrap_or_default(), value.unwrap_or(0.0))));
            all.extend(trigger.clone().map(Condition::Trigger));
        }
        all
    }
}

/// Refuses a transition or condition that tests nothing, and a comparison with no parameter.
pub(super) fn check(compiler: &mut Compiler<'_>, transition: &MachineTransition, at: &At<'_>) {
    let mut check = |condition: &TransitionCondition, is_empty: bool, keys: &str, at: &At<'_>| {
        let problem = if condition.param.is_none() && (condition.op.is_some() || condition.value.is_some()) {
            Problem::new(Code::MissingKey, at.span(), "this compares nothing")
                .help("add `param`, with a parameter's name")
        } else if is_empty {
            Problem::new(Code::MissingKey, at.span(), "this waits for nothing").help(format!("give it {keys}"))
        } else {
            return;
        };
        compiler.problems.push(problem);
    };
    let is_empty = transition.when.is_empty() && transition.conditions().is_empty();
    check(&transition.own(), is_empty, "`param`, `trigger`, `when` or `at_end = true`", at);
    for (index, condition) in transition.when.iter().enumerate() {
        let is_empty = condition.param.is_none() && condition.trigger.is_none();
        check(condition, is_empty, "`param` or `trigger`", &at.key("when").item(index));
    }
}
