//! Moves that take no part in what is under way. They are put off for as long as making them afterwards comes to the same.

use std::collections::BTreeMap;

use cuework_actors::protocol::hash_of;
use cuework_config::Tick;
use cuework_systems::explore::{ObjectSet, Offer, Pace, Race};
use rustc_hash::{FxHashMap, FxHashSet};

use super::super::graph::{Edge, Graph, Node, StateId};
use super::Search;
use super::waiting::{Judge, Ruling};

/// Waiting that leads through more states than this has no deadline.
const MAX_WAITS: usize = 1_000;

/// What takes part in the race of a state in mid-motion.
struct Field {
    race: Race,
    /// The steps within which ways are tried. It is 0 until they are known to matter.
    time_for_ways: Tick,
    /// The objects that take part, directly or as ways within that time.
    racers: ObjectSet,
}

#[derive(Default)]
pub(super) struct Aside {
    offers: BTreeMap<StateId, Vec<Offer>>,
    fields: BTreeMap<StateId, Field>,
    /// A hash of the words of each move in each state at rest, and its cause.
    causes: FxHashMap<StateId, Box<[(u64, u64)]>>,
    /// By the cause of a move at rest: its scope, and the other objects that its race needs.
    rivals: BTreeMap<u64, (ObjectSet, ObjectSet)>,
}

impl Aside {
    pub fn offer(&mut self, state: StateId, offer: Offer) {
        self.offers.entry(state).or_default().push(offer);
    }

    /// The objects on which moves are tried in a state.
    pub fn racers(&self, state: StateId) -> ObjectSet {
        self.fields.get(&state).map_or(0, |field| field.racers)
    }

    fn add_rival(&mut self, first: &Offer, others: ObjectSet) {
        if others != 0 {
            self.rivals.entry(first.cause).or_insert((first.scope, 0)).1 |= others;
        }
    }

    /// Whether a move starts a race in which it may help that some objects have set out beforehand.
    fn is_rival(&self, cause: u64, racers: ObjectSet) -> bool {
        self.rivals.get(&cause).is_some_and(|(_, ways)| ways & racers != 0)
    }

    /// Whether walks from a state at rest lead to such a move that is not to be had there.
    fn has_rival_nearby(&self, graph: &Graph, from: StateId, racers: ObjectSet) -> bool {
        if self.rivals.values().all(|(_, ways)| ways & racers == 0) {
            return false;
        }
        let causes = |state: StateId| self.causes.get(&state).into_iter().flatten();
        let is_walk = |edge: &Edge| {
            edge.scope & racers == 0 && edge.parts().iter().flat_map(|part| &part.what).all(|what| what.is_walk())
        };
        let mut offered = graph.nearby(from, is_walk).flat_map(causes);
        offered.any(|&(words, cause)| self.is_rival(cause, racers) && causes(from).all(|&(known, _)| known != words))
    }
}

impl Search<'_> {
    /// Notes the moves of a new state, and what takes part in its race for the steps that this has left.
    pub(super) fn note_race(&mut self, state: StateId, offers: &[Offer], race: Option<&Race>, time: Tick) {
        if self.graph.nodes[state].is_resting() {
            self.aside
                .causes
                .insert(state, offers.iter().map(|offer| (hash_of(&offer.what.words), offer.cause)).collect());
        } else if let Some(race) = race {
            let episode = &mut self.shortcuts.episodes[self.backlogs[state].episode];
            episode.direct |= race.direct;
            episode.scope |= race.direct;
            self.aside.fields.insert(state, Field { race: race.clone(), time_for_ways: 0, racers: race.direct });
            let at_hand =
                offers.iter().filter(|offer| offer.lead.direct < time).fold(0, |set, offer| set | offer.scope);
            if let Some(first) =
                episode.first.as_ref().filter(|first| first.scope != 0 && self.graph.is_unhurried(state))
            {
                self.aside.add_rival(first, at_hand & race.direct & !first.scope & !self.cargo);
            }
        }
    }

    /// The steps after which waiting in a state changes some objects no more, but for which of their runs are playing.
    fn deadline(&self, state: StateId, objects: ObjectSet) -> Tick {
        let nodes = &self.graph.nodes;
        let left = |state: StateId| nodes[state].calm.map_or(0, |(_, ticks)| ticks);
        // A wait that was cut short goes on as from the state that stands for where it had got to.
        let next = |&state: &StateId| {
            let by = self.backlogs[state].cut_short.iter().find(|(offer, _)| offer.is_none()).map(|&(_, by)| by);
            by.or_else(|| Some(self.graph.wait(state)?.to)).filter(|_| nodes[state].pace == Pace::Moving)
        };
        let states: Vec<_> = std::iter::successors(Some(state), next).take(MAX_WAITS).collect();
        if nodes[state].pace != Pace::Moving || nodes[states[states.len() - 1]].pace == Pace::Moving {
            return Tick::MAX;
        }
        let shows =
            |[before, after]: [&Node; 2]| before.shown != after.shown && before.differs_from(after) & objects != 0;
        let last = states.windows(2).rfind(|pair| shows([&nodes[pair[0]], &nodes[pair[1]]]));
        last.map_or(0, |pair| left(state).saturating_sub(left(pair[1])))
    }

    /// Has ways take part in each race that they could decide. Gives the states in which every move aside must be tried.
    fn judge_races(&mut self) -> FxHashSet<StateId> {
        let (graph, mut rivals, mut unprepared) = (&self.graph, Vec::new(), FxHashSet::default());
        let mut judge = Judge::new(graph, self.cargo);
        let runs = |state: StateId, race: &Race| graph.nodes[state].parts.each(race.active).collect::<Vec<_>>();
        // How objects stand in races as those begin from rest, and in races that can be run again.
        let (mut usual, mut repeatable) = (FxHashSet::default(), FxHashSet::default());
        for (&state, Field { race, .. }) in &self.aside.fields {
            let (runs, calm) = (runs(state, race), graph.nodes[state].calm);
            usual.extend(runs.iter().copied().filter(|_| graph.is_unhurried(state)));
            if !runs.iter().all(|run| repeatable.contains(run)) && calm.is_some_and(|(end, _)| judge.leads(end, state))
            {
                repeatable.extend(runs);
            }
        }
        // A state comes after the one that it was found from.
        for state in Vec::from_iter(self.aside.fields.keys().copied()) {
            let (race, index) = (&self.aside.fields[&state].race, self.backlogs[state].episode);
            let way =
                graph.ancestry(state).next().and_then(|edge| Some((self.aside.fields.get(&edge.from)?, edge.ticks)));
            let mut time = way.map_or(0, |(before, ticks)| before.time_for_ways.saturating_sub(ticks));
            let (runs, is_first) = (runs(state, race), graph.is_unhurried(state));
            if is_first || !runs.iter().all(|run| usual.contains(run)) {
                let (can_repeat, deadline) =
                    (runs.iter().all(|run| repeatable.contains(run)), self.deadline(state, race.active));
                // What only prepares a move that takes part can be done beforehand, if the race can be run again.
                unprepared.extend((race.has_helpers && !can_repeat).then_some(state));
                if (race.far_lead < deadline || !can_repeat) && race.ways(deadline) != 0 {
                    time = time.max(deadline);
                    let first = self.shortcuts.episodes[index].first.clone().filter(|_| is_first);
                    rivals.extend(first.map(|first| (first, race.ways(deadline))));
                }
            }
            let is_after_unprepared = graph.ancestry(state).next().is_some_and(|edge| unprepared.contains(&edge.from));
            unprepared
                .extend((is_after_unprepared && !runs.iter().all(|run| repeatable.contains(run))).then_some(state));
            let ways = race.ways(time);
            self.shortcuts.include(index, ways);
            if let Some(field) = self.aside.fields.get_mut(&state) {
                field.time_for_ways = time;
                field.racers = field.race.direct | ways;
            }
        }
        rivals.iter().for_each(|(first, ways)| self.aside.add_rival(first, *ways));
        self.aside.rivals.values().for_each(|&(scope, others)| self.shortcuts.widen(others, scope));
        unprepared
    }

    /// Goes on to the moves aside that cannot wait.
    pub(super) fn step_aside(&mut self) {
        let (unprepared, graph) = (self.judge_races(), &self.graph);
        let (judge, mut groups, mut are_joined) =
            (Judge::new(graph, self.cargo), BTreeMap::<_, Vec<_>>::new(), FxHashMap::default());
        for &state in self.aside.offers.keys() {
            groups
                .entry((graph.nodes[state].calm.map(|(end, _)| end), self.aside.racers(state)))
                .or_default()
                .push(state);
        }
        for ((end, racers), states) in groups {
            let never_rests = || Ruling { pressing: states.clone(), context: 0 };
            let Ruling { pressing, context } = end.map_or_else(never_rests, |end| judge.judge(&states, end, racers));
            let takes_walks = end.is_some_and(|end| self.aside.has_rival_nearby(graph, end, racers));
            for state in states {
                self.shortcuts.include(self.backlogs[state].episode, context);
                let takes_all = pressing.binary_search(&state).is_ok() || unprepared.contains(&state);
                let time = self.aside.fields.get(&state).map_or(0, |field| field.time_for_ways);
                let mut offers = self.aside.offers.remove(&state).unwrap_or_default();
                for rival in offers.iter().filter(|offer| self.aside.is_rival(offer.cause, racers)) {
                    let offer = rival.as_new_race();
                    self.backlogs[state].offers.push(offer.clone());
                    self.haste.offer(state, offer);
                }
                let mut is_due = |offer: &mut Offer| {
                    let is_fleeting = |areas| !*are_joined.entry(areas).or_insert_with(|| graph.joins_at_rest(areas));
                    takes_all
                        || offer.lead.any < time
                        || (takes_walks && offer.what.is_walk())
                        || offer.handover.is_some_and(is_fleeting)
                };
                offers.extract_if(.., &mut is_due).for_each(|offer| self.haste.offer(state, offer));
                offers.retain(|offer| !self.aside.is_rival(offer.cause, racers));
                self.aside.offers.extend((!offers.is_empty()).then_some((state, offers)));
            }
        }
        self.hurry();
        self.take_shortcuts();
    }

    /// Goes on to all moves aside and all that are left to twins, while the search is small.
    pub(super) fn try_all_aside(&mut self) {
        if self.has_moves_to_spare() {
            Vec::from_iter(self.twins.states()).into_iter().for_each(|state| self.release_twin(state));
            for (state, offers) in std::mem::take(&mut self.aside.offers) {
                offers.into_iter().for_each(|offer| self.haste.offer(state, offer));
            }
            self.hurry();
        }
    }
}
