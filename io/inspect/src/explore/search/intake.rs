//! Adds what came of a job to the graph.

use cuework_config::Tick;
use cuework_systems::explore::{Offer, Pace, Race, Standing};

use super::super::graph::{Edge, Milestone, Node, StateId};
use super::super::trial::{Arrival, Discovery, Job, Match, Sight, Snapshot, Task, Trial};
use super::Search;

impl Search<'_> {
    fn milestone(&mut self, milestone: Milestone) -> StateId {
        let known = self.graph.milestones.get(&milestone).copied();
        let state = known.unwrap_or_else(|| self.add(Node::new(Some(milestone)), None));
        *self.graph.milestones.entry(milestone).or_insert(state)
    }

    /// Nothing if there is no room for another.
    pub(super) fn add_state(&mut self, standing: &Standing, snapshot: Option<Snapshot>, job: &Job) -> Option<StateId> {
        if self.states() >= self.options.max_states {
            (self.is_full, self.graph.nodes[job.from].is_unfinished) = (true, true);
            return None;
        }
        let state = self.add(Node::of(standing), snapshot);
        self.known.add(state, standing);
        self.graph.nodes[state].calm = (standing.pace != Pace::Moving).then_some((state, 0));
        self.backlogs[state].episode = job.episode;
        Some(state)
    }

    /// Puts off the moves of a new state, for those who decide when they are tried. A race has the key for what takes part.
    pub(super) fn schedule(&mut self, state: StateId, mut offers: Vec<Offer>, race: Option<(u64, Race)>) {
        let Node { pace, calm, .. } = self.graph.nodes[state];
        let time = calm.filter(|_| pace == Pace::Moving).map_or(Tick::MAX, |(_, ticks)| ticks);
        // What cannot be done before all is calm is done from there.
        offers.retain(|offer| offer.steps < time);
        self.note_race(state, &offers, race.as_ref().map(|(_, race)| race), time);
        self.backlogs[state].offers.clone_from(&offers);
        let has_twin = race.is_some_and(|(key, _)| self.find_twin(state, key));
        for offer in offers {
            match pace {
                _ if self.rules.tries_all_orders => self.play(state, offer, false),
                Pace::Resting => self.shortcuts.offer(state, offer),
                _ if offer.lead.direct >= time => self.aside.offer(state, offer),
                _ if has_twin => self.twins.offer(state, offer),
                _ => self.haste.offer(state, offer),
            }
        }
    }

    fn note_stumble(&mut self, job: &Job, trial: &Trial) {
        let Task::Move(offer) = &job.task else { return };
        if trial.has_failed {
            self.haste.retract(&offer.what);
        }
        if trial.stumble.is_some() || !trial.has_failed {
            let known = self.graph.stumbles.entry(offer.what.words.clone()).or_insert_with(|| trial.stumble.clone());
            known.take_if(|_| trial.stumble.is_none());
        }
        let own = &mut self.graph.nodes[job.from].stumble;
        *own = own.take().or_else(|| trial.stumble.clone());
    }

    /// Takes in what came of a job.
    pub(super) fn take_in(&mut self, job: &Job, trial: Trial) {
        self.note_stumble(job, &trial);
        self.wake_variants(job, &trial);
        let mut offer = match &job.task {
            Task::Shortcut(offer, index, _) => return self.take_in_shortcut(job, (offer, *index), trial.arrivals),
            Task::Move(offer) => Some(offer),
            Task::Wait => None,
        };
        // The last state on the way, when it was got to and after how many draws, and the edges that led there.
        let (mut from, mut then, mut drawn, mut way) = (job.from, 0, 0, Vec::new());
        let (mut found, mut calm, outcomes) = (Vec::new(), None::<(StateId, Tick)>, trial.outcomes);
        let count = trial.arrivals.len();
        for (index, Arrival { sight, mut ticks, made, draws }) in trial.arrivals.into_iter().enumerate() {
            let to = match sight {
                Sight::Milestone(milestone) => self.milestone(milestone),
                Sight::State(standing, discovery) => match (self.known.find(&standing, job.is_exact), discovery) {
                    (Some(Match::Same(state)), _) => self.borrow(job.episode, state),
                    (Some(Match::Later(state)), _) if draws > drawn => self.borrow(job.episode, state),
                    (Some(Match::Later(state)), _) => {
                        let state = self.borrow(job.episode, state);
                        self.backlogs[from].cut_short.push((offer.cloned(), state));
                        self.graph.nodes[from].stand_ins.push(state);
                        // With less time left, waiting still ends where it does from that one.
                        let Some((end, more)) = self.graph.nodes[state].calm.filter(|_| index + 1 == count) else {
                            continue;
                        };
                        ticks += more;
                        end
                    }
                    (None, _) if self.is_full => {
                        self.graph.nodes[job.from].is_unfinished = true;
                        self.graph.nodes[from].is_unfinished = true;
                        break;
                    }
                    (None, None) => continue,
                    (None, Some(discovery)) => {
                        let Discovery { snapshot, offers, race, mut notes, is_cut } = *discovery;
                        self.graph.notes.absorb(&mut notes);
                        let Some(state) = self.add_state(&standing, snapshot, job) else {
                            self.graph.nodes[from].is_unfinished = true;
                            break;
                        };
                        self.queue.extend(is_cut.then(|| Job { from: state, task: Task::Wait, ..job.clone() }));
                        found.push((state, ticks, offers, race.map(|race| (standing.key_for(race.direct), race))));
                        state
                    }
                },
            };
            let (origin, end) = (&self.graph.nodes[from], &self.graph.nodes[to]);
            let edge = Edge {
                from,
                to,
                what: offer.map(|offer| offer.what.clone()),
                ticks: ticks - then,
                tail: made.filter(|_| offer.is_some()).map(|made| ticks - made),
                scope: offer.map_or(0, |offer| offer.scope) | self.rules.scope(origin.differs_from(end)),
                is_calm: offer.is_none_or(|offer| origin.is_resting() && !offer.is_variant),
                zones: offer.filter(|offer| offer.what.is_walk()).map_or(0, |offer| offer.scope),
                outcomes: outcomes[drawn..draws].into(),
                via: [].into(),
            };
            if end.milestone.is_none() {
                (from, then, drawn, offer) = (to, ticks, draws, None);
                calm = end.calm.map(|(rest, more)| (rest, ticks + more));
                way.push(edge.clone());
            }
            self.shortcuts.episodes[job.episode].scope |= edge.scope;
            self.graph.link(edge);
        }
        for (state, ticks, offers, race) in found {
            let node = &mut self.graph.nodes[state];
            node.calm = node
                .calm
                .or(calm.filter(|_| outcomes.is_empty()).map(|(end, total)| (end, total.saturating_sub(ticks))));
            self.known.calms.extend(node.calm.map(|_| state));
            self.schedule(state, offers, race);
        }
        if !way.is_empty() {
            self.end_episode(job, way);
        }
    }
}
