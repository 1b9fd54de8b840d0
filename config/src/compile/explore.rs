//! The `explore` table.

use super::Compiler;
use super::lint::{Mention, Role};
use crate::doc::At;
use crate::tag::{Address, Gate, Scope, Special};
use crate::{Code, Exploration, Problem, Seconds, model, suggest};

const USUAL_PATIENCE: Seconds = Seconds(30.0);
const MAX_PATIENCE_SECONDS: f64 = 3_600.0;

impl Compiler<'_> {
    /// `mentions` gets the addresses, for the linter.
    pub(super) fn compile_explore<'n>(
        &mut self,
        spec: &model::Explore,
        objects: impl Iterator<Item = &'n crate::Instance> + Clone,
        at: &At<'_>,
        mentions: &mut Vec<Mention>,
    ) -> Exploration {
        let patience = spec.patience.unwrap_or(USUAL_PATIENCE);
        self.require(patience.0 <= MAX_PATIENCE_SECONDS, at, "patience", "at most 3600 seconds");
        let goal = self.level_gates(&spec.goal, &at.key("goal"), mentions);
        let mut never = Vec::new();
        for (index, gates) in spec.never.iter().enumerate() {
            let at = at.key("never").item(index);
            if gates.is_empty() {
                let problem = Problem::new(Code::BadValue, at.span(), "a `never` with no gates is always broken");
                self.problems.push(problem.help("list the gates that must not hold together"));
            }
            never.push(self.level_gates(gates, &at, mentions));
        }

        if let Some(name) = spec.player.as_ref().filter(|&name| objects.clone().all(|object| object.name != *name)) {
            let help = suggest(name.as_str(), objects.map(|object| object.name.as_str()), "name one of `objects`");
            let problem =
                Problem::new(Code::UnknownName, at.key("player").span(), format!("there is no object `{name}`"));
            self.problems.push(problem.help(help));
        }
        let (player, patience) = (spec.player.clone(), self.rate.time(patience));
        Exploration { goal, never, player, patience, ..Exploration::default() }
    }

    /// Gates that belong to no object.
    fn level_gates(&mut self, texts: &[String], at: &At<'_>, mentions: &mut Vec<Mention>) -> Vec<Gate> {
        let mut gates = Vec::new();
        for (index, text) in texts.iter().enumerate() {
            let at = at.item(index);
            let gate = Gate::parse(text)
                .map_err(|error| Problem::new(Code::BadTag, at.span_of(error.range), error.message).help(error.help));
            let gate = gate.and_then(|gate| match gate.address().and_then(|address| address.hops.first()) {
                Some(hop) if matches!(hop.scope, Scope::Object(_) | Scope::Special(Special::Actor)) => Ok(gate),
                _ => Err(Problem::new(
                    Code::BadTag,
                    at.span(),
                    format!("`{text:.80}` does not say which object it means"),
                )
                .help("tag the object `=Name`, and begin the gate with `%Name`")),
            });
            gates.extend(gate.map_err(|problem| self.problems.push(problem)).ok().inspect(|gate| {
                let mention =
                    |address: &Address| Mention { address: address.clone(), role: Role::Gate(None), span: at.span() };
                mentions.extend(gate.address().map(mention));
            }));
        }
        gates
    }
}
