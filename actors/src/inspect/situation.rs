//! The actors as a search of the level sees them: what they could go on to do, and not when or exactly where.

use cuework_config::tag::Gate;
use cuework_config::{CycleIndex, GroupDef, Mark, Name, NodeIndex, Scene, Stance, Template, Time, Var};
use glam::Vec3;
use serde::Serialize;

use crate::cycle;
use crate::group::keeps_to;
use crate::object::{Offer, points};
use crate::protocol::{Caller, Cycle, Driver, ObjectId, hash_of};
use crate::store::{ActorStore, ObjectRef, follow, passes};

/// A run that will end by itself.
#[derive(Clone, Copy, PartialEq)]
pub struct Underway {
    /// Whose it is.
    pub object: ObjectId,
    /// From its start to its end.
    pub length: Time,
}

/// How the actors stand.
#[derive(Default)]
pub struct Situation {
    /// Equal for two that offer the same futures, timing aside.
    pub hash: u64,
    /// What is under way, leaving out whatever waits for a character.
    pub underway: Vec<Underway>,
    /// Whether a loop that sets things off is playing.
    pub has_lively_loop: bool,
    /// Whether a character holds up a run.
    pub is_held_up: bool,
}

/// Something that a player could try.
pub enum Attempt {
    /// A choice of the point on a node, with the verb that it shows.
    Choice(NodeIndex, usize, Name),
    /// A key.
    Key(Name),
}

fn is_lively(def: &GroupDef, template: &Template) -> bool {
    def.actions.iter().flat_map(|action| &action.keys).any(|key| match key.mark {
        _ if !key.commands.is_empty() => true,
        Mark::Go(Stance::State(state)) => {
            let state = &template.states[state.get()];
            state.follow_up.is_some() || state.dress.switches.is_some_and(|[_, enabled]| enabled.is_some())
        }
        mark => matches!(mark, Mark::Stop(_)),
    })
}

/// Whether no gate can tell a text from others like it, whatever is appended.
fn is_spent(scene: &Scene, name: &Name, text: &str) -> bool {
    scene.exploration.compared.get(name).is_none_or(|values| {
        values.as_ref().is_some_and(|values| {
            values.get(values.partition_point(|value| value.as_str() < text)).is_none_or(|next| !next.starts_with(text))
        })
    })
}

/// A sum of hashes, so that the order in which things came to be does not count.
struct Sum {
    total: u64,
}

impl Sum {
    fn add(&mut self, what: char, fact: impl Serialize) {
        self.total = self.total.wrapping_add(hash_of(&(what, fact)));
    }
}

impl ActorStore {
    /// `is_exact` says of a variable's name whether a script may read it.
    pub fn situation(&self, is_exact: impl Fn(&Name) -> bool) -> Situation {
        let mut situation = Situation::default();
        for owner in self.objects() {
            let (mut sum, template, extras) = (Sum { total: 0 }, owner.template, owner.object.extras());
            for (index, node) in template.node_indices().zip(&owner.object.nodes) {
                let done_by = matches!(node.driver, Driver::Finished(_)).then(|| self.finisher(owner, index)).flatten();
                let is_enabled = owner.look(index).enabled;
                if node.state.is_some() || done_by.is_some() || !is_enabled {
                    sum.add('n', (index, node.state, done_by, is_enabled));
                }
            }
            for run in owner.actors.groups.iter().filter(|run| run.is_playing()) {
                let def = template.group(run.index);
                sum.add('r', (run.key_name(template), run.is_blocked));
                if !run.is_ending(template) {
                    situation.has_lively_loop |= is_lively(def, template);
                } else if !run.is_blocked {
                    let length = run.timing(def).duration + def.ramp_in + def.ramp_out;
                    situation.underway.push(Underway { object: owner.id, length });
                }
            }
            situation.is_held_up |= owner.is_held_up();
            situation.has_lively_loop |= extras.rules.iter().any(|rule| rule.since.is_some());
            // A cycle gets its actor at its first use, which changes nothing by itself.
            for Cycle { key, index } in &owner.actors.cycles {
                if *index != cycle::first_index(self, owner, key) {
                    sum.add('c', (CycleIndex::get(key.cycle), key.target.as_ref().map(|target| &target.label), index));
                }
            }
            for (name, value) in template.vars.keys().zip(&extras.vars) {
                if !matches!(value, Var::Text(text) if is_spent(&self.scene, name, text) && !is_exact(name)) {
                    sum.add('v', (name, value));
                }
            }
            if let Some(parent) = owner.parent().and_then(|parent| self.get(parent)) {
                sum.add('p', (parent.name(), extras.mount));
            }
            extras.vetoes.iter().for_each(|veto| sum.add('x', veto));
            extras.occupants.iter().filter_map(|&id| self.get(id)).for_each(|occupant| sum.add('o', occupant.name()));
            if let Some(memory) = &extras.script {
                sum.add('s', (&memory.state, memory.failed));
            }
            let whole = hash_of(&(owner.name(), owner.template_id(), sum.total));
            situation.hash = situation.hash.wrapping_add(whole);
        }
        situation
    }

    /// The run that counts as done for having been the last to drive a node, unless the node's state says so too.
    fn finisher<'a>(&'a self, owner: ObjectRef<'_>, node: NodeIndex) -> Option<(&'a Name, &'a Name)> {
        let Driver::Finished(run) = owner.object.nodes[node.get()].driver else { return None };
        let (at, run) = self.group(run)?;
        let def = Some(at.template.group(run.index)).filter(|def| def.blocks_when_done)?;
        let (track, _) = run.driving().find(|(track, _)| track.node == owner.id.node(node))?;
        let state = owner.object.nodes[node.get()].state.map(|state| state.state);
        let state_of = |stance| match stance {
            Stance::State(named) => Some(at.template.states[named.get()].id),
            Stance::Zero => owner.template.node(node).initial_state,
            Stance::Start => state,
            Stance::Loop => None,
        };
        let is_plain = state.is_some() && keeps_to(&def.actions[track.action as usize], state, state_of);
        (!is_plain).then(|| (at.name(), run.key_name(at.template)))
    }

    /// Whether all of some gates pass that belong to no object.
    pub fn all_hold(&self, gates: &[Gate], player: Option<ObjectId>) -> bool {
        let caller = Caller { instigator: player, ..Caller::default() };
        gates.iter().all(|gate| passes(self, ObjectId::default(), gate, caller))
    }

    /// The objects that such gates look at.
    pub fn subjects(&self, gates: &[Gate], player: Option<ObjectId>) -> Vec<ObjectRef<'_>> {
        let caller = Caller { instigator: player, ..Caller::default() };
        let addresses = gates.iter().filter_map(Gate::address);
        let matches = addresses.flat_map(|address| follow(self, ObjectId::default(), &address.hops, caller));
        let ids: std::collections::BTreeSet<_> = matches.map(|found| found.object).collect();
        ids.into_iter().filter_map(|id| self.get(id)).collect()
    }

    /// What a player, who may have a controller, could try on `owner`, grouped by where in the world it lies.
    pub fn uses(&self, owner: ObjectRef<'_>, is_controlled: bool) -> Vec<(Vec3, Vec<Attempt>)> {
        let mut uses = Vec::new();
        let offers = points(self, owner);
        let keys_at = offers.iter().find(|offer| offer.typing().is_some()).map(|offer| offer.position(owner));
        // With no target, the keys' verb would move the whole keyboard, which no controller does.
        let is_bare =
            |offer: &Offer<'_>| offer.typing() == Some(false) && offer.node() == NodeIndex::ROOT && is_controlled;
        for offer in offers.iter().filter(|offer| !is_bare(offer)) {
            let choices = offer.choices().enumerate();
            let choices =
                choices.map(|(index, (_, choice))| Attempt::Choice(offer.node(), index, choice.lead.verb.clone()));
            uses.push((offer.position(owner), choices.collect()));
        }
        if let Some(keyboard) = owner.template.keyboard.as_ref().filter(|_| owner.is_enabled(NodeIndex::ROOT)) {
            let of_node = |name: &Name| {
                let (prefix, key) = name.as_str().split_at_checked(keyboard.prefix.len())?;
                (Name::new(prefix) == Name::new(&keyboard.prefix) && !key.is_empty()).then(|| Name::new(key))
            };
            let declared = owner.template.declared_nodes().skip(1).map(|node| owner.template.node_name(node));
            let keys: indexmap::IndexSet<_, rustc_hash::FxBuildHasher> =
                declared.filter_map(of_node).chain(keyboard.commands.keys().cloned()).collect();
            let place = keys_at.unwrap_or(owner.world(NodeIndex::ROOT).position);
            uses.push((place, keys.into_iter().map(Attempt::Key).collect()));
        }
        uses
    }
}

impl ObjectRef<'_> {
    /// Whether it is marked to be picked up.
    pub fn can_be_grabbed(&self) -> bool {
        self.template.can_be_grabbed()
    }
}
