//! A gate with all that it looks at, for those who ask why.

use cuework_config::tag::{Gate, Test};
use cuework_config::{Name, NodeIndex};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Dispatcher;
use crate::protocol::{Caller, TraceLine, as_printed, is_tracing, json};
use crate::store::{ActorStore, ObjectRef, follow, holds};

/// A gate may match a whole level.
const MAX_SEEN: usize = 32;

/// One thing that a gate has looked at.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Seen {
    /// Whose it is.
    pub object: Name,
    /// The node whose state it is.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub node: Option<Name>,
    /// The variable that was looked at, if it was not a node's state.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub var: Option<Name>,
    /// Null for a node in no state, or a variable that the object lacks.
    pub value: Value,
}

/// How a gate stands.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Verdict {
    /// The gate, as written.
    pub gate: String,
    /// What the gate needs, as a refusal words it.
    pub needs: String,
    /// Whether the gate passes.
    pub passes: bool,
    /// Nothing if its address matches nothing.
    pub saw: Vec<Seen>,
}

impl ActorStore {
    /// How a gate of one of an object's rules stands.
    pub fn rule_verdict(&self, owner: ObjectRef<'_>, gate: &Gate) -> Verdict {
        self.verdict(owner, gate, Caller::default())
    }

    pub(crate) fn verdict(&self, owner: ObjectRef<'_>, gate: &Gate, caller: Caller) -> Verdict {
        let mut saw = Vec::new();
        let seen = |at: ObjectRef<'_>, value| Seen { object: at.name().clone(), node: None, var: None, value };
        match gate.address() {
            Some(address) => {
                let matches = follow(self, owner.id, &address.hops, caller);
                for (at, node) in
                    matches.iter().filter_map(|found| Some((self.get(found.object)?, found.node))).take(MAX_SEEN)
                {
                    let state = |node| Seen {
                        node: Some(at.template.node_name(node).clone()),
                        ..seen(at, at.state_label(node, &self.scene).into())
                    };
                    match (&address.test, node) {
                        (Some(Test::Var(test)), _) => {
                            let known = at.template.vars.get_full(&test.name);
                            let value = as_printed(&known.map(|(index, ..)| &at.object.extras().vars[index]));
                            saw.push(Seen {
                                var: Some(known.map_or(&test.name, |(_, name, _)| name).clone()),
                                ..seen(at, value)
                            });
                        }
                        (_, Some(node)) => saw.push(state(node)),
                        (_, None) => {
                            let stated: Vec<_> =
                                at.template.node_indices().map(state).filter(|seen| !seen.value.is_null()).collect();
                            saw.extend(if stated.is_empty() { vec![state(NodeIndex::ROOT)] } else { stated });
                        }
                    }
                }
            }
            None => saw.extend(caller.instigator.and_then(|id| self.get(id)).map(|who| {
                let place = owner.world(NodeIndex::ROOT).local_point(who.world(NodeIndex::ROOT).position);
                seen(who, if place.z < 0.0 { "in front" } else { "behind" }.into())
            })),
        }
        saw.truncate(MAX_SEEN);
        Verdict {
            gate: gate.written(),
            needs: gate.description.to_string(),
            passes: holds(self, owner, gate, caller),
            saw,
        }
    }
}

impl Dispatcher<'_> {
    /// Tells a subscriber of the first of `gates` that fails.
    pub(super) fn trace_gates(&self, owner: ObjectRef<'_>, gates: &[Gate], caller: Caller) {
        if !gates.is_empty()
            && is_tracing()
            && let Some(gate) = gates.iter().find(|gate| !holds(self.store, owner, gate, caller))
        {
            let (text, data) = (format!("{} fails", gate.written()), json(&self.store.verdict(owner, gate, caller)));
            let line = TraceLine {
                kind: "gate",
                name: "Gate",
                object: owner.name().as_str(),
                text,
                data,
                ..TraceLine::default()
            };
            line.emit(self.out.cause, self.out.cause);
        }
    }
}
