//! The `explore` table, and which objects each template is tied to.

use super::Compiler;
use super::lint::{Mention, Mentions, Role};
use crate::doc::At;
use crate::tag::{Address, Comparison, Gate, Scope, Special, Test};
use crate::{Code, EventSource, Exploration, Name, Problem, Scene, Seconds, Template, Ties, model, suggest};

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

        let first =
            |has: fn(&Template) -> bool| objects.clone().position(|object| has(&self.templates[object.template.get()]));
        let named = |name: &Name| objects.clone().position(|object| object.name == *name);
        let player = match &spec.player {
            Some(name) => named(name),
            None => first(|template| template.is_controlled)
                .or_else(|| first(|template| template.interactor.is_some()))
                .or_else(|| named(&"player".into())),
        };
        if let (Some(name), None) = (&spec.player, player) {
            let help = suggest(name.as_str(), objects.map(|object| object.name.as_str()), "name one of `objects`");
            let problem =
                Problem::new(Code::UnknownName, at.key("player").span(), format!("there is no object `{name}`"));
            self.problems.push(problem.help(help));
        }
        Exploration { goal, never, player, patience: self.rate.time(patience), ..Exploration::default() }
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

fn ties<'a>(scene: &Scene, addresses: impl Iterator<Item = &'a Address>) -> Ties {
    let mut ties = Ties::default();
    for hop in addresses.flat_map(|address| &address.hops) {
        match &hop.scope {
            Scope::Object(pattern) => ties.tags.extend(scene.tags.find(pattern).iter()),
            Scope::Special(Special::Actor) => ties.has_instigator = true,
            Scope::Special(Special::Parent) => ties.has_parent = true,
            _ => {}
        }
    }
    ties
}

fn template_ties(scene: &Scene, template: &Template, mentions: &Mentions) -> Ties {
    let mut ties = ties(scene, mentions.addresses().chain(&mentions.foreign_addresses));
    (ties.has_sides, ties.is_unbounded) = (mentions.has_sides, template.script.is_some());
    mentions.object_tags.iter().for_each(|(pattern, _)| ties.tags.extend(scene.tags.find(pattern).iter()));
    // A rule may hear of anything.
    ties.is_unbounded |= template.rules.iter().any(|rule| rule.event().is_some_and(|on| on.source != EventSource::Own));
    for command in template.commands() {
        ties.is_unbounded |= ["spawn", "restore_checkpoint"].contains(&command.name());
        let object = command.decoded().and_then(|command| command.object());
        ties.objects.extend(object.filter(|name| !name.as_str().starts_with(['#', '%'])).cloned());
    }
    ties
}

/// Fills in what follows from the whole scene.
pub(super) fn survey(scene: &Scene, mut found: Exploration, mentions: &[Mentions]) -> Exploration {
    found.ties =
        scene.templates.iter().zip(mentions).map(|(template, all)| template_ties(scene, template, all)).collect();
    let verdicts = [&found.goal].into_iter().chain(&found.never);
    found.verdict_ties = verdicts.map(|gates| ties(scene, gates.iter().filter_map(Gate::address))).collect();

    let mut compared = model::Table::<Option<Vec<String>>>::default();
    let wired = mentions.iter().flat_map(|all| all.addresses().chain(&all.foreign_addresses));
    for address in wired.chain(found.addresses()) {
        let Some(Test::Var(test)) = &address.test else { continue };
        match (compared.entry(test.name.clone()).or_insert(Some(Vec::new())), test.comparison) {
            (Some(values), Comparison::Equal | Comparison::NotEqual) => values.push(test.value.clone()),
            (values, _) => *values = None,
        }
    }
    for values in compared.values_mut().flatten() {
        values.sort_unstable();
        values.dedup();
    }
    Exploration { compared, ..found }
}
