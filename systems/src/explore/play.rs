//! Makes a move, and says what came of it.

use cuework_actors::inspect::Situation;
use cuework_actors::protocol::hash_of;
use cuework_actors::scheduler::Failure;
use cuework_actors::store::ObjectRef;
use cuework_config::{NodeIndex, Seconds, Tick};
use smallvec::SmallVec;

use super::moves::portables;
use super::terrain::{Terrain, Whereabouts};
use super::{Explorer, Mechanism, Move, Wait};
use crate::Engine;
use crate::navigation::{Navigation, PassageDef, Regions};
use crate::physics::Physics;
use crate::protocol::{Command, EventKind};
use crate::script::Scripts;

/// Held-over messages are let run out before the next move, unless they go on for this many steps.
const MAX_HOPS: Tick = 64;
/// A run that is longer than this leaves the player time for other things.
const SHORT_RUN: Seconds = Seconds(4.0);

/// A state of the game.
#[derive(Clone)]
pub struct Standing {
    /// Two with the same key are one.
    pub key: u64,
    /// Whether the goal holds.
    pub is_goal: bool,
    /// The positions of the `never` sets that hold.
    pub broken: SmallVec<[u32; 2]>,
    /// The mechanisms that are at work, and keep the player from the others.
    pub keepers: SmallVec<[Mechanism; 2]>,
    /// Whether anything could change with no move.
    pub can_change: bool,
}

/// What a wait came to, where that might have been otherwise had the player stood elsewhere.
#[derive(Clone, Default)]
pub struct Outcome {
    /// Whether a run met a character.
    pub(super) was_held_up: bool,
    /// If a passage shut, the region of each room afterwards.
    pub(super) regions: Option<Vec<u32>>,
}

type Verdicts = (bool, SmallVec<[u32; 2]>);

impl Explorer<'_> {
    fn situation(&self) -> Situation {
        self.engine.store().situation(|name| self.rules.exact_vars.contains(name.as_str()))
    }

    fn verdicts(&self) -> Verdicts {
        let (store, wanted) = (self.engine.store(), &self.rules.level.exploration);
        let broken = (0..).zip(&wanted.never).filter(|(_, gates)| store.all_hold(gates, self.rules.player));
        let is_goal = !wanted.goal.is_empty() && store.all_hold(&wanted.goal, self.rules.player);
        (is_goal, broken.map(|(index, _)| index).collect())
    }

    /// Whether something other than a run that will end could change the situation.
    fn is_astir(&self, situation: &Situation) -> bool {
        let world = self.engine.world();
        situation.has_lively_loop
            || self.engine.has_mail()
            || world.system().is_some_and(Navigation::is_moving)
            || world.system::<Physics>().is_some_and(|physics| !physics.is_at_rest())
            || world.system::<Scripts>().is_some_and(|scripts| scripts.has_ticks(world.store))
            || (self.rules.level.has_free_commands() && !self.engine.is_settled())
    }

    /// The state that the engine is in.
    pub fn standing(&self) -> Standing {
        let situation = self.situation();
        self.standing_in(&situation)
    }

    fn standing_in(&self, situation: &Situation) -> Standing {
        let (rules, store) = (self.rules, self.engine.store());
        let places = Terrain::new(rules, &self.engine).filter(Terrain::has_map).map_or(Vec::new(), |terrain| {
            let of_body = |body: ObjectRef<'_>| {
                let place = body.world(NodeIndex::ROOT).position;
                let Whereabouts { region, deck } = terrain.whereabouts(place, &rules.decks);
                Whereabouts { region: if rules.has_errands { terrain.room_at(place) } else { region }, deck }
            };
            let own = Whereabouts { region: terrain.region, deck: terrain.here.deck };
            [own].into_iter().chain(portables(&self.engine).map(of_body)).collect()
        });

        let mut busy: SmallVec<[_; 2]> = situation.underway.iter().map(|run| rules.mechanisms.of(run.object)).collect();
        busy.sort_unstable();
        busy.dedup();
        let keeps = |mechanism: &Mechanism| {
            let (parts, short) = (rules.mechanisms.parts(*mechanism), rules.level.rate.time(SHORT_RUN));
            let mut runs = situation.underway.iter().filter(|run| rules.mechanisms.of(run.object) == *mechanism);
            let mut doorways = parts.doorways.iter().filter_map(|&id| store.get(id));
            !(rules.tries_all_orders || parts.is_unbounded || rules.restless.contains(mechanism))
                && runs.all(|run| run.length <= short)
                && !doorways.any(|door| {
                    door.template
                        .keys::<PassageDef>()
                        .is_some_and(|way| store.holds(door, &way.open_when, rules.player))
                })
        };
        let (keepers, (is_goal, broken)) = (busy.iter().copied().filter(keeps).collect(), self.verdicts());
        let can_change = !busy.is_empty() || situation.is_held_up || self.is_astir(situation);
        Standing {
            key: hash_of(&(situation.hash, places, self.engine.host_digest())),
            is_goal,
            broken,
            keepers,
            can_change,
        }
    }

    fn step(&mut self, commands: &[Command]) -> Result<Situation, Failure> {
        let mut events = Vec::new();
        self.engine.step(commands, &mut events)?;
        self.steps += 1;
        for event in events {
            if let EventKind::ActionStarted { object, group, .. } = event.kind {
                self.started.insert((object, group));
            }
        }
        Ok(self.situation())
    }

    fn regions(&self) -> Option<Regions> {
        Terrain::new(self.rules, &self.engine)?.into_regions()
    }

    /// Makes a move from where the engine stands, and calls `arrive` in each state that it leads to.
    pub fn play(&mut self, what: &Move, mut arrive: impl FnMut(&Engine, Standing)) -> Result<Outcome, Failure> {
        let (mut outcome, before, mut verdicts) = (Outcome::default(), self.situation(), self.verdicts());
        let at_first = (what.wait != Wait::None).then(|| self.regions()).flatten();
        let longest = before.underway.iter().map(|run| run.length.ticks_to_cover()).max().unwrap_or(0);
        let last_step = 2 * longest + self.rules.level.exploration.patience.ticks_to_cover().max(MAX_HOPS);
        let (mut known, mut hops) = (before.hash, 0);

        for step in 1..=last_step {
            let now = self.step(if step == 1 { &what.commands } else { &[] })?;
            outcome.was_held_up |= now.is_held_up;
            hops = if self.engine.has_mail() { hops + 1 } else { 0 };
            let has_moved_on = now.hash != known;
            // What holds for a single step is found too.
            let is_notable = has_moved_on && std::mem::replace(&mut verdicts, self.verdicts()) != verdicts;
            if hops % MAX_HOPS != 0 && !is_notable && step < last_step {
                continue;
            }
            let is_over = match what.wait {
                Wait::None => true,
                Wait::Change if has_moved_on => true,
                _ => step == last_step || (now.underway.is_empty() && !self.is_astir(&now)),
            };
            if has_moved_on || is_over {
                known = now.hash;
                let standing = self.standing_in(&now);
                arrive(&self.engine, standing);
            }
            if is_over {
                break;
            }
        }
        let has_shut = |(before, now): &(Regions, Regions)| {
            now.is_shut.iter().zip(&before.is_shut).any(|(now, before)| *now && !before)
        };
        outcome.regions =
            at_first.and_then(|before| Some((before, self.regions()?))).filter(has_shut).map(|(_, now)| now.of_room);
        Ok(outcome)
    }
}
