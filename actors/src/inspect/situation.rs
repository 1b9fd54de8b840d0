//! An object as a search of the level sees it: what it could go on to do, and not when.

use cuework_config::model::OffsetMode;
use cuework_config::tag::Gate;
use cuework_config::{
    CycleIndex, GroupDef, GroupIndex, Mark, Name, NodeIndex, Stance, Template, Time, Transform, fold,
};
use glam::Vec3;
use serde::Serialize;
use smallvec::SmallVec;

use crate::cycle;
use crate::group::keeps_to;
use crate::object::{Offer, points};
use crate::protocol::{Caller, Cycle, Driver, NodeRef, ObjectId, hash_of};
use crate::store::{ActorStore, ObjectRef, follow, passes};

/// A run or a timer that will change something by itself.
#[derive(Clone, Copy)]
pub struct Countdown {
    /// Tells it from the others of the level.
    pub id: u64,
    /// Until it ends, or until its lap does.
    pub left: Time,
    /// The length of the run or of a lap.
    pub length: Time,
    /// Whether it begins again.
    pub repeats: bool,
    /// Whether it is a loop that only moves nodes.
    pub only_moves: bool,
}

/// How an object stands, but for its variables and poses.
#[derive(Default)]
pub struct Situation {
    /// Equal for two that offer the same futures, timing aside.
    pub hash: u64,
    /// The part of that which only says what is playing or done.
    pub runs: u64,
    /// What is under way, leaving out whatever waits for a character.
    pub countdowns: SmallVec<[Countdown; 2]>,
}

/// Something that a player could try.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub enum Attempt {
    /// A choice of the point, with the verb that it shows.
    Choice(usize, Name),
    /// A key.
    Key(Name),
}

/// A point, and what a player could try there.
pub struct Usable {
    /// The point's node.
    pub node: NodeIndex,
    /// In the world.
    pub position: Vec3,
    /// Never empty.
    pub attempts: Vec<Attempt>,
}

fn is_lively(def: &GroupDef, template: &Template) -> bool {
    def.actions.iter().flat_map(|action| &action.keys).any(|key| match key.mark {
        _ if !key.commands.is_empty() || template.script.is_some() => true,
        Mark::Go(Stance::State(state)) => {
            let state = &template.states[state.get()];
            state.follow_up.is_some() || state.dress.switches.is_some_and(|[_, enabled]| enabled.is_some())
        }
        mark => matches!(mark, Mark::Stop(_)),
    })
}

/// A sum of hashes, so that the order in which things came to be does not count.
struct Sum(u64);

impl Sum {
    fn add(&mut self, what: char, fact: impl Serialize) {
        self.0 = self.0.wrapping_add(hash_of(&(what, fact)));
    }
}

impl ActorStore {
    /// How an object stands. With `is_heard`, a rule waits for its keyframes.
    pub fn situation(&self, owner: ObjectRef<'_>, is_heard: bool) -> Situation {
        let (mut sum, template, extras) = (Sum(0), owner.template, owner.object.extras());
        let (mut runs, mut countdowns) = (Sum(0), SmallVec::new());
        for (index, node) in template.node_indices().zip(&owner.object.nodes) {
            let done_by = matches!(node.driver, Driver::Finished(_)).then(|| self.finisher(owner, index)).flatten();
            let is_enabled = owner.look(index).enabled;
            if node.state.is_some() || !is_enabled {
                sum.add('n', (index, node.state, is_enabled));
            }
            if let Some(run) = done_by {
                runs.add('d', (index, run));
            }
        }
        let ties = &self.scene.exploration.ties[owner.template_id().get()];
        let has_instigator = ties.has_instigator() || !ties.written.tags.is_empty();
        for run in owner.actors.groups.iter().filter(|run| run.is_playing()) {
            let (def, repeats) = (template.group(run.index), !run.is_ending(template));
            let instigator = run.instigator.filter(|_| has_instigator).and_then(|id| self.get(id));
            runs.add('r', (run.key_name(template), run.is_blocked, repeats, instigator.map(|by| by.name())));
            let only_moves = repeats && !is_heard && !is_lively(def, template);
            if !run.is_blocked && (def.moves || !only_moves) {
                let (id, length) = (hash_of(&(owner.name(), run.key_name(template))), run.timing(def).end());
                countdowns.push(Countdown { id, left: run.time_left(def, self.tick()), length, repeats, only_moves });
            }
        }
        for (index, (rule, state)) in template.rules.iter().zip(&extras.rules).enumerate() {
            if let Some((length, since)) = rule.period().zip(state.since) {
                let left = Time(length.0 - Time::of_ticks(self.tick().wrapping_sub(since)).0 % length.0.max(1));
                let id = hash_of(&(owner.name(), index));
                countdowns.push(Countdown { id, left, length, repeats: true, only_moves: false });
            }
        }
        // A cycle gets its actor at its first use, which changes nothing by itself.
        for Cycle { key, index } in &owner.actors.cycles {
            if *index != cycle::first_index(self, owner, key) {
                sum.add('c', (CycleIndex::get(key.cycle), key.target.as_ref().map(|target| &target.label), index));
            }
        }
        if let Some(parent) = owner.parent().and_then(|parent| self.get(parent)) {
            sum.add('p', (parent.name(), extras.mount.map(|mount| (mount.node, mount.joint))));
        }
        extras.vetoes.iter().for_each(|veto| sum.add('x', veto));
        extras.occupants.iter().filter_map(|&id| self.get(id)).for_each(|occupant| sum.add('o', occupant.name()));
        if let Some(memory) = &extras.script {
            sum.add('s', (&memory.state, memory.failed));
        }
        Situation { hash: sum.0.wrapping_add(runs.0), runs: runs.0, countdowns }
    }

    /// The local pose that a node's future depends on: where it rests, or where a run whose poses add up took it from.
    pub fn resting_pose(&self, owner: ObjectRef<'_>, node: NodeIndex) -> Option<Transform> {
        let Driver::Driven(run) = owner.object.nodes[node.get()].driver else { return Some(owner.local(node)) };
        let (at, run) = self.group(run)?;
        let def = at.template.group(run.index);
        let (_, origin) = run.driving().find(|(track, _)| track.node == owner.id.node(node))?;
        (def.offset_mode == OffsetMode::StartPose || !def.moves).then_some(origin.start.transform)
    }

    /// Whether a run is taking a node somewhere, or would be but for a character in its way.
    pub fn is_under_way(&self, owner: ObjectRef<'_>, node: NodeIndex) -> bool {
        let Driver::Driven(run) = owner.object.nodes[node.get()].driver else { return false };
        // The scheduler poses some runs step by step, and their nodes do not glide.
        let has_keys_ahead = self.group(run).filter(|(_, run)| run.is_serial()).is_some_and(|(at, run)| {
            let def = at.template.group(run.index);
            let track = run.driving().find(|(track, _)| track.node == owner.id.node(node));
            let last = track.and_then(|(track, _)| run.timing(def).times[track.action as usize].last());
            def.moves && last.is_some_and(|&last| run.time(def, self.tick()) < last)
        });
        owner.is_gliding(node) || has_keys_ahead
    }

    /// Whether a group has been played with no target, and is done.
    pub fn is_done(&self, owner: ObjectRef<'_>, group: GroupIndex) -> bool {
        let has_finished = |node: NodeRef| {
            node.object == owner.id && matches!(owner.object.nodes[node.node.get()].driver, Driver::Finished(_))
        };
        let mut runs = owner.actors.groups.iter().filter(|run| run.index == group && run.target().is_none());
        runs.any(|run| run.driving().next().is_some() && run.driving().all(|(track, _)| has_finished(track.node)))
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

    /// Whether nothing can tell a key from the other spare ones, as with the digits that a code does not have.
    fn is_spare(&self, owner: ObjectRef<'_>, key: &Name) -> bool {
        let (template, known) = (owner.template, &self.scene.exploration);
        let Some(keyboard) = &template.keyboard else { return false };
        let var = keyboard.variable.and_then(|index| template.vars.get_index(index as usize));
        let is_tested = var.and_then(|(name, _)| known.compared.get(name)).is_some_and(|compared| {
            compared.is_ordered || compared.values.iter().any(|value| fold(value).contains(&fold(key.as_str())))
        });
        let leaves_no_trace = |group: &GroupDef| {
            !group.blocks_when_done
                && group.actions.iter().all(|action| {
                    action.target.is_some() || matches!(action.end, None | Some(Stance::Zero | Stance::Start))
                })
        };
        let is_plain = template.groups.get(&keyboard.verb).is_some_and(leaves_no_trace) && template.script.is_none();
        let is_heard = template.rules.iter().any(|rule| rule.event().is_some());
        is_plain
            && !(is_tested
                || is_heard
                || known.reads_any_var
                || known.ties[owner.template_id().get()].has_named_keys
                || keyboard.commands.contains_key(key))
    }

    /// What a player, who may have a controller, could try on `owner`. Of the keys that are alike, it has one.
    pub fn uses(&self, owner: ObjectRef<'_>, is_controlled: bool) -> Vec<Usable> {
        let offers = points(self, owner);
        // A controller only begins to type at such a point.
        let is_bare = |offer: &Offer<'_>| offer.typing() == Some(false) && is_controlled;
        let usable = |offer: &Offer<'_>| {
            let choices = offer.choices().enumerate();
            let attempts = choices.map(|(index, (_, choice))| Attempt::Choice(index, choice.lead.verb.clone()));
            Usable { node: offer.node(), position: offer.position(owner), attempts: attempts.collect() }
        };
        let mut uses: Vec<_> = offers.iter().filter(|offer| !is_bare(offer)).map(usable).collect();
        if let Some(keyboard) = owner.template.keyboard.as_ref().filter(|_| owner.is_enabled(NodeIndex::ROOT)) {
            let of_node = |name: &Name| {
                let (prefix, key) = name.as_str().split_at_checked(keyboard.prefix.len())?;
                (Name::new(prefix) == Name::new(&keyboard.prefix) && !key.is_empty()).then(|| Name::new(key))
            };
            let declared = owner.template.declared_nodes().skip(1).map(|node| owner.template.node_name(node));
            let keys: indexmap::IndexSet<_, rustc_hash::FxBuildHasher> =
                declared.filter_map(of_node).chain(keyboard.commands.keys().cloned()).collect();
            let mut has_spare = false;
            let keys: Vec<_> = keys
                .into_iter()
                .filter(|key| !(self.is_spare(owner, key) && std::mem::replace(&mut has_spare, true)))
                .collect();
            let point = offers.iter().find(|offer| offer.typing().is_some());
            let root = (!is_controlled).then(|| (NodeIndex::ROOT, owner.world(NodeIndex::ROOT).position));
            let place = point.map(|offer| (offer.node(), offer.position(owner))).or(root).filter(|_| !keys.is_empty());
            let attempts = keys.into_iter().map(Attempt::Key).collect();
            uses.extend(place.map(|(node, position)| Usable { node, position, attempts }));
        }
        uses
    }
}

impl ObjectRef<'_> {
    /// Whether its interactor holds the button for a `confirm_time` that has not yet passed.
    pub fn is_confirming(&self) -> bool {
        self.object.extras().gaze.hold.is_some()
    }
}
