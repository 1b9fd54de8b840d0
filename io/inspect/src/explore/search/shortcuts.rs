//! Episodes, and the shortcuts that they leave.
//!
//! A state's key is a sum over its mechanisms. So what an episode adds to one key it adds to any other whose state is the same
//! in all that the episode touches, and if the result is known, nothing need be simulated.

use std::collections::BTreeSet;
use std::sync::Arc;

use cuework_systems::explore::{ObjectSet, Offer, Pace};
use rustc_hash::{FxHashMap, FxHashSet};

use super::super::graph::{Edge, Node, StateId};
use super::super::trial::{Arrival, Job, Match, Sight, Task};
use super::Search;

/// A way from rest to rest.
struct Shortcut {
    /// The doors and decks around its way. They decide whether it can be taken, and which region it ends in.
    context: ObjectSet,
    /// What it adds to the key, by a hash of how those stand.
    changes: FxHashMap<u64, u64>,
    path: Arc<[Edge]>,
}

/// A move at rest that has been played out. The first stands for the level's start.
pub(super) struct Episode {
    from: StateId,
    /// Those that any move in it is about, or that change in it.
    pub scope: ObjectSet,
    /// Its first move. The level's start has none.
    pub first: Option<Offer>,
    /// Those that take part in its races directly.
    pub direct: ObjectSet,
    /// Whether it can stand for the same move in other states.
    pub is_shared: bool,
    shortcuts: Vec<Shortcut>,
    /// The other episodes whose states or moves have stood for some of its own.
    lenders: BTreeSet<usize>,
}

/// A move at rest that has not been played out.
struct Claim {
    from: StateId,
    offer: Offer,
    /// The episode that stands for it, and how many of that one's shortcuts have been taken.
    model: Option<(usize, usize)>,
}

pub(super) struct Shortcuts {
    pub episodes: Vec<Episode>,
    by_occasion: FxHashMap<u64, Vec<usize>>,
    claims: Vec<Claim>,
    /// Whether an episode has changed since all claims were last looked at, and how many there were then.
    has_changed: bool,
    settled: usize,
}

impl Episode {
    fn new(from: StateId, first: Option<Offer>) -> Self {
        Self {
            from,
            scope: first.as_ref().map_or(0, |offer| offer.scope),
            first,
            direct: 0,

            is_shared: true,
            shortcuts: Vec::new(),
            lenders: BTreeSet::new(),
        }
    }
}

impl Shortcuts {
    pub fn new() -> Self {
        Self {
            episodes: vec![Episode::new(0, None)],
            by_occasion: FxHashMap::default(),
            claims: Vec::new(),
            has_changed: false,
            settled: 0,
        }
    }

    /// Has an episode stand only for those in which some more objects are the same.
    pub fn include(&mut self, episode: usize, scope: ObjectSet) {
        self.has_changed |= scope & !self.episodes[episode].scope != 0;
        self.episodes[episode].scope |= scope;
    }

    /// The same for each episode in which any of some objects takes part directly.
    pub fn widen(&mut self, direct: ObjectSet, scope: ObjectSet) {
        for episode in 0..self.episodes.len() {
            self.include(episode, if self.episodes[episode].direct & direct == 0 { 0 } else { scope });
        }
    }

    pub fn offer(&mut self, from: StateId, offer: Offer) {
        self.claims.push(Claim { from, offer, model: None });
    }
}

impl Search<'_> {
    pub(super) fn begin_episode(&mut self, from: StateId, offer: &Offer) -> usize {
        let Shortcuts { episodes, by_occasion, .. } = &mut self.shortcuts;
        by_occasion.entry(offer.occasion).or_default().push(episodes.len());
        episodes.push(Episode::new(from, Some(offer.clone())));
        episodes.len() - 1
    }

    /// The state at rest in which an episode begins. For the level's start, it is the one that waiting leads to.
    fn origin(&self, episode: usize) -> Option<StateId> {
        let first = || self.graph.nodes[self.graph.wait(0)?.to].calm.map(|(end, _)| end);
        if episode == 0 { first() } else { Some(self.shortcuts.episodes[episode].from) }
    }

    /// Notes that a state stands for one of an episode's own, and gives it.
    pub(super) fn borrow(&mut self, episode: usize, state: StateId) -> StateId {
        let lender = self.backlogs[state].episode;
        if !self.graph.nodes[state].is_resting() && lender != episode {
            self.shortcuts.episodes[episode].lenders.insert(lender);
        }
        state
    }

    /// Notes where the edges of a job lead once all is at rest, if no calmer way does.
    pub(super) fn end_episode(&mut self, job: &Job, own: Vec<Edge>) {
        let graph = &self.graph;
        let mut path: Vec<_> =
            graph.ancestry(job.from).take_while(|edge| !graph.nodes[edge.to].is_resting()).cloned().collect();
        path.reverse();
        path.extend(own);
        let last = path[path.len() - 1].to;
        let waits = std::iter::successors(Some(last), |&state| Some(graph.wait(state)?.to))
            .map_while(|state| graph.wait(state));
        path.extend(waits.take(if graph.nodes[last].calm.is_some() { graph.nodes.len() } else { 0 }).cloned());
        let (episode, end) = (&mut self.shortcuts.episodes[job.episode], path[path.len() - 1].to);
        let scope = path.iter().fold(0, |set, edge| set | edge.scope);
        episode.scope |= scope;
        episode.is_shared &= graph.nodes[end].pace != Pace::Moving;
        self.shortcuts.has_changed = true;
        let is_calm = path.iter().all(|edge| edge.is_calm);
        if job.episode == 0
            || !graph.nodes[end].is_resting()
            || end == episode.from
            || (!is_calm && graph.leads_calmly(episode.from, end, scope))
        {
            return;
        }
        let (from, path) = (episode.from, Arc::<[Edge]>::from(path));
        let (origin, moves) = (&graph.nodes[from], path.iter().map(Edge::moves).sum::<usize>());
        let borders = path.iter().fold(origin.borders, |set, edge| set | graph.nodes[edge.to].borders);
        let context = if moves == 1 && graph.nodes[end].regions == origin.regions { 0 } else { borders };
        let changes = FxHashMap::from_iter([(origin.parts.of(context), graph.nodes[end].key.wrapping_sub(origin.key))]);
        episode.shortcuts.push(Shortcut { context, changes, path: path.clone() });
        if !is_calm {
            self.graph.link(Edge::along(from, end, path));
        }
    }

    /// Has no episode stand for others if it has borrowed from one whose beginning it does not lead to, which they may lack.
    pub(super) fn check_borrowing(&mut self) {
        let mut leads = FxHashMap::default();
        for index in 1..self.shortcuts.episodes.len() {
            for lender in std::mem::take(&mut self.shortcuts.episodes[index].lenders) {
                let (from, origin) = (self.shortcuts.episodes[index].from, self.origin(lender));
                let scope = self.shortcuts.episodes[index].scope | self.shortcuts.episodes[lender].scope;
                let leads_there = |origin| {
                    *leads.entry((from, origin, scope)).or_insert_with(|| self.graph.leads_calmly(from, origin, scope))
                };
                if !origin.is_some_and(leads_there) {
                    self.shortcuts.episodes[index].is_shared = false;
                    self.shortcuts.has_changed = true;
                }
            }
        }
        self.take_shortcuts();
    }

    /// Plays out each move at rest that no episode stands for, and takes the shortcuts of the others.
    pub(super) fn take_shortcuts(&mut self) {
        // Looking at every claim again is put off for as long as there are moves in mid-motion to try.
        let looks_again = self.haste.len() == 0 && std::mem::take(&mut self.shortcuts.has_changed);
        let claims = self.shortcuts.claims.split_off(if looks_again { 0 } else { self.shortcuts.settled });
        let (mut awaited, mut unsettled, known) = (FxHashSet::default(), Vec::new(), self.shortcuts.episodes.len());
        for mut claim in claims {
            let (Shortcuts { episodes, by_occasion, .. }, nodes) = (&self.shortcuts, &self.graph.nodes);
            let fits = |&index: &usize| {
                episodes[index].is_shared
                    && nodes[episodes[index].from].differs_from(&nodes[claim.from]) & episodes[index].scope == 0
            };
            let models = by_occasion.get(&claim.offer.occasion).into_iter().flatten().copied();
            let Some(model) = claim.model.map(|(model, _)| model).into_iter().chain(models).find(fits) else {
                if self.is_put_off(claim.from, &claim.offer) {
                    self.play(claim.from, claim.offer, false);
                }
                continue;
            };
            let mut taken = claim.model.filter(|&(known, _)| known == model).map_or(0, |(_, taken)| taken);
            while let Some(Shortcut { context, changes, path }) = self.shortcuts.episodes[model].shortcuts.get(taken) {
                let (from, path) = (&self.graph.nodes[claim.from], path.clone());
                let around = from.parts.of(*context);
                let key = changes.get(&around).map(|change| from.key.wrapping_add(*change));
                match key.and_then(|key| self.known.resting(key)) {
                    Some(end) => self.graph.link(Edge::along(claim.from, end, path)),
                    None if awaited.insert(key.ok_or((model, taken, around))) => {
                        let task = Task::Shortcut(claim.offer.clone(), taken, path);
                        self.queue.push_back(Job { from: claim.from, episode: model, task, is_exact: false });
                    }
                    None => break,
                }
                taken += 1;
            }
            claim.model = Some((model, taken));
            let is_settled = model < known && taken == self.shortcuts.episodes[model].shortcuts.len();
            if is_settled { self.shortcuts.claims.push(claim) } else { unsettled.push(claim) }
        }
        self.shortcuts.settled = self.shortcuts.claims.len();
        self.shortcuts.claims.append(&mut unsettled);
    }

    /// Takes in where a shortcut has led. If that is not where it did in its own episode, its move is played out after all.
    pub(super) fn take_in_shortcut(&mut self, job: &Job, (offer, index): (&Offer, usize), arrivals: Vec<Arrival>) {
        let Episode { scope, shortcuts, .. } = &mut self.shortcuts.episodes[job.episode];
        let (shortcut, nodes) = (&mut shortcuts[index], &self.graph.nodes);
        let (from, path) = (&nodes[job.from], shortcut.path.clone());
        let (model, touched) =
            (&nodes[path[path.len() - 1].to], *scope & path.iter().fold(0, |set, edge| set | edge.scope));
        let is_alike = |end: &Node| {
            end.differs_from(model) & touched == 0 && (0..end.floors.len()).all(|who| end.shares_floor(model, who))
        };
        let (standing, discovery) = match arrivals.into_iter().next().map(|arrival| arrival.sight) {
            Some(Sight::State(standing, discovery)) if is_alike(&Node::of(&standing)) => (standing, discovery),
            _ if self.is_put_off(job.from, offer) => return self.play(job.from, offer.clone(), false),
            _ => return,
        };
        shortcut.changes.entry(from.parts.of(shortcut.context)).or_insert(standing.key.wrapping_sub(from.key));
        let end = match (self.known.find(&standing, false), discovery) {
            (Some(Match::Same(end) | Match::Later(end)), _) => Some(end),
            (None, discovery) => discovery.and_then(|mut found| {
                self.graph.notes.absorb(&mut found.notes);
                let end = self.add_state(&standing, found.snapshot, job)?;
                self.schedule(end, found.offers, None);
                Some(end)
            }),
        };
        end.into_iter().for_each(|end| self.graph.link(Edge::along(job.from, end, path.clone())));
    }
}
