//! Steps the simulation from one point at which a player can decide something to the next.

use std::sync::Arc;

use cuework_actors::protocol::{Playback, hash_of};
use cuework_actors::scheduler::Failure;
use cuework_config::command::{Despawn, StopText};
use cuework_config::tag::Gate;
use cuework_config::{Name, NodeIndex, Tick};
use smallvec::SmallVec;

use super::facts::Facts;
use super::relevance::templates;
use super::{Explorer, Gap, MAX_PLAYERS, Move, Pace, Standing, gaps, scripts};
use crate::dice::{Dice, with_dice};
use crate::navigation::AgentKeys;
use crate::protocol::commands::Halt;
use crate::protocol::{Command, Event, EventKind, ScriptLine};

/// Held-over messages are let run out before the next move, unless they go on for this many steps.
const MAX_HOPS: u32 = 64;
/// A script that has changed nothing for this many steps is at rest.
const QUIET_STEPS: u32 = 2;
/// The most whole numbers of one random draw that are each tried.
const MAX_SIDES: u64 = 256;

/// Why an explorer has stopped.
pub enum Stop {
    /// A player can make a move.
    State(Box<Standing>),
    /// The goal has begun to hold.
    Goal,
    /// The `never` at this position has.
    Broken(usize),
    /// The player at this position has fallen out of the level. Nothing follows.
    Fell(usize),
    /// The time is up.
    Timeout,
}

/// What is kept track of between two states.
#[derive(Default)]
pub(super) struct Watch {
    pub is_goal: bool,
    broken: SmallVec<[usize; 2]>,
    stops: Vec<Stop>,
    /// Whether anything has happened since the last state, and whether the time has come for the next.
    pub has_news: bool,
    is_due: bool,
    /// For how many steps there has been mail, and no change.
    hops: u32,
    quiet_steps: u32,
    was_moving: bool,
    /// The height under which each player has fallen, once it has been needed.
    bottoms: SmallVec<[Option<f32>; 2]>,
    /// For each player, the tick after the step in which it last came to the end of a move.
    pub finished_at: [Option<Tick>; MAX_PLAYERS],
    /// The tick after the last restore of a checkpoint.
    restored_at: Option<Tick>,
    /// Whether a player has failed to do its deed, and what that leaves uncovered if it should have been able to.
    pub has_failed: bool,
    pub stumble: Option<Gap>,
}

impl Watch {
    pub fn at_start() -> Self {
        Self { has_news: true, ..Self::default() }
    }

    pub fn resume(explorer: &Explorer<'_>) -> Self {
        let (is_goal, broken) = explorer.verdicts();
        let was_moving = explorer.facts.is_pressing() || explorer.facts.is_settling;
        Self { is_goal, broken, was_moving, ..Self::default() }
    }
}

impl Explorer<'_> {
    /// Whether the goal holds, and which `never` lists do, for any player.
    fn verdicts(&self) -> (bool, SmallVec<[usize; 2]>) {
        let (store, wanted, count) = (self.engine.store(), &self.rules.game.exploration, self.rules.cast.names.len());
        let hold = |gates: &[Gate], has_instigator: bool| match has_instigator && count > 0 {
            true => (0..count).any(|who| store.all_hold(gates, self.player(who).map(|player| player.id))),
            false => store.all_hold(gates, None),
        };
        let broken = (0..wanted.never.len())
            .filter(|&index| hold(&wanted.never[index], wanted.verdicts[index + 1].has_instigator));
        (!wanted.goal.is_empty() && hold(&wanted.goal, wanted.verdicts[0].has_instigator), broken.collect())
    }

    /// Whether the goal holds, or with `never` the list at that position.
    pub fn holds(&self, never: Option<usize>) -> bool {
        never.map_or(self.watch.is_goal, |index| self.watch.broken.contains(&index))
    }

    pub(super) fn pace(&self) -> Pace {
        let Facts { ticks, is_held_up, .. } = &self.facts;
        let thinks = *ticks && self.watch.quiet_steps < QUIET_STEPS;
        match () {
            () if self.facts.is_pressing()
                || self.facts.is_settling
                || self.is_occupied()
                || thinks
                || self.watch.hops > 0 =>
            {
                Pace::Moving
            }
            () if *is_held_up => Pace::HeldUp,
            () => Pace::Resting,
        }
    }

    /// Has the agents that cannot matter leave or stand still, so that they are in nobody's way and cost nothing.
    pub(super) fn dismiss_agents(&mut self) {
        let (relevance, walks) = (&self.rules.relevance, self.engine.world().system::<crate::navigation::Navigation>());
        let agents = self.engine.store().objects().filter(|owner| owner.template.keys::<AgentKeys>().is_some());
        for agent in agents.filter(|agent| self.script.is_none() && !relevance.has_walk(agent.template_id())) {
            let errand = walks.and_then(|walks| walks.errand(agent, self.engine.store()));
            match relevance.has(agent.template_id()) {
                false => self.commands.push(Despawn::new(agent.name().clone()).into()),
                true => self
                    .commands
                    .extend(errand.and_then(|errand| errand.1).map(|_| Halt::new(agent.name().clone()).into())),
            }
        }
    }

    /// Stops the texts that no rule waits for, which would only cost time.
    pub(super) fn dismiss_texts(&mut self) {
        let is_idle = |name: &&Name| {
            !self.rules.texts.contains(name)
                && self.engine.text_stage(name).is_some_and(|(playback, _)| playback == Playback::Playing)
        };
        let texts =
            self.engine.scene().texts.defs.keys().filter(|_| self.script.is_none() && self.rules.may_dismiss_texts);
        self.commands.extend(texts.filter(is_idle).map(|name| StopText::new(name.clone()).into()).collect::<Vec<_>>());
    }

    /// Has the next random draws of the scripts that matter give `outcomes`, and any after those their first outcome.
    pub fn load_dice(&mut self, outcomes: Option<&[u64]>) {
        let is_loaded = || templates(&self.rules.game).map(|(id, _)| self.rules.relevance.has(id)).collect();
        let outcomes = outcomes.filter(|_| !self.rules.game.scripts.is_empty());
        self.dice = outcomes.map(|outcomes| Dice::new(outcomes.to_vec(), is_loaded()));
    }

    /// How many draws have been made since the dice were loaded.
    pub fn draw_count(&self) -> usize {
        self.dice.as_ref().map_or(0, |dice| dice.draws.len())
    }

    /// The outcomes of one of those draws, other than the first.
    pub fn other_outcomes(&mut self, draw: usize) -> Vec<u64> {
        let Some(draw) = self.dice.as_ref().map(|dice| dice.draws[draw]) else { return Vec::new() };
        let scene = &self.rules.game;
        if draw.sides > MAX_SIDES {
            let feature = format!("a draw of `math.random` with over {MAX_SIDES} outcomes");
            self.notes.gaps.insert(Gap::new(&gaps::name_of(scene, draw.template), feature));
            return vec![draw.sides / 2, draw.sides - 1];
        }
        let script = scene
            .template(draw.template)
            .script
            .filter(|_| draw.sides == 0)
            .map(|index| &scene.scripts[index as usize]);
        let fractions =
            script.into_iter().flat_map(scripts::fractions).map(|fraction| (fraction * (1u64 << 53) as f64) as u64);
        (1..draw.sides).chain(fractions).collect()
    }

    /// Notes that a move has had more draws than can each be tried.
    pub fn give_up_on_draws(&mut self) {
        let by = self
            .dice
            .iter()
            .flat_map(|dice| dice.draws.last())
            .map(|draw| gaps::name_of(&self.rules.game, draw.template));
        self.notes.gaps.extend(by.map(|name| Gap::new(&name, "so many draws of `math.random` in one move")));
    }

    /// Has a player begin a move. One that lets others act at the same time ends at once.
    pub fn begin(&mut self, what: &Arc<Move>) {
        self.assign(what);
        (self.watch.is_due, self.watch.finished_at[what.who]) = (what.is_concurrent, None);
    }

    /// Whether a player has failed to do its deed since the last call, and the gap if the map says that it can.
    pub fn take_failure(&mut self) -> (bool, Option<Gap>) {
        (std::mem::take(&mut self.watch.has_failed), self.watch.stumble.take())
    }

    /// The tick at which the player of a move last came to the end of one, unless it is in the middle of one.
    pub fn finished_at(&self, what: &Move) -> Option<Tick> {
        self.watch.finished_at[what.who].filter(|_| !self.is_at_work(what))
    }

    /// Whether any player is in the middle of a move.
    pub fn is_occupied(&self) -> bool {
        self.memo.errands.iter().any(Option::is_some)
    }

    /// The most steps that anything that is under way has left.
    pub fn longest_clock(&self) -> Tick {
        self.facts.clocks.iter().map(|&(_, left)| left).max().unwrap_or(0)
    }

    /// Whether a player is in the middle of a move.
    pub fn is_at_work(&self, what: &Move) -> bool {
        self.memo.errands.get(what.who).is_some_and(Option::is_some)
    }

    /// Steps until something is to be told, but not past the tick `limit`. It fails only if a step panics.
    pub fn advance(&mut self, limit: Tick) -> Result<Stop, Failure> {
        loop {
            if let Some(stop) = self.watch.stops.pop() {
                return Ok(stop);
            }
            if std::mem::take(&mut self.watch.is_due) {
                (self.watch.has_news, self.watch.was_moving) = (false, self.pace() == Pace::Moving);
                return Ok(Stop::State(Box::new(self.standing())));
            }
            if self.tick() >= limit {
                return Ok(Stop::Timeout);
            }
            self.step()?;
        }
    }

    /// Takes one step, and says whether a player has fallen out of the level.
    pub fn pass(&mut self) -> Result<bool, Failure> {
        self.step()?;
        self.watch.has_news = false;
        Ok(std::mem::take(&mut self.watch.stops).iter().any(|stop| matches!(stop, Stop::Fell(_))))
    }

    /// Whether nothing that matters would change with no move, and every player is ready for one.
    pub fn is_calm(&self) -> bool {
        self.pace() != Pace::Moving && self.is_ready()
    }

    /// Whether some player is free to make a move, and none of those is in the air.
    fn is_ready(&self) -> bool {
        let mut idle = (0..self.memo.errands.len()).filter(|&who| self.memo.errands[who].is_none()).peekable();
        let is_airborne = |who| {
            self.player(who)
                .zip(self.physics())
                .is_some_and(|(player, physics)| physics.is_airborne(player.id) && player.is_enabled(NodeIndex::ROOT))
        };
        (idle.peek().is_some() || self.memo.errands.is_empty()) && !idle.any(is_airborne)
    }

    fn step(&mut self) -> Result<(), Failure> {
        let has_finished = self.steer();
        let (tick, level, draws, mut events) = (self.tick(), self.engine.scene().level, self.draw_count(), Vec::new());
        let commands = std::mem::take(&mut self.commands);
        with_dice(&mut self.dice, || self.engine.step(&commands, &mut events))?;
        self.script.iter_mut().for_each(|script| {
            script.extend(commands.iter().map(|command| ScriptLine { tick, command: command.clone() }))
        });
        self.notes.steps += 1;

        let is_idle =
            |event: &Event| matches!(event.kind, EventKind::InputAxis { .. } | EventKind::FocusChanged { .. });
        let is_input = |command: &Command| command.system() == Some("input");
        let is_sampled = self.facts.next_sample.is_some_and(|due| self.tick() >= due);
        let may_differ = self.facts.is_astir || self.facts.ticks || self.watch.hops > 0 || !events.iter().all(is_idle);
        let (before, of_level) = (self.facts.hash, self.facts.of_level);
        let has_finished = (!self.facts.clocks.is_empty() && self.end_walks()) || has_finished;
        if may_differ || is_sampled || has_finished || !commands.iter().all(is_input) || tick == 0 {
            self.facts = Facts::new(self.rules, &self.engine);
            self.judge();
        }
        events.into_iter().for_each(|event| self.hear(event.kind, (level, of_level)));
        let has_changed = self.facts.hash != before || self.draw_count() > draws || self.engine.has_jumped();
        let has_mail = self.engine.has_mail_for(|owner| self.facts.relevance.has(owner.template_id()));
        let watch = &mut self.watch;
        watch.hops = if has_mail { watch.hops + 1 } else { 0 };
        watch.quiet_steps = if has_changed { 0 } else { watch.quiet_steps + 1 };
        watch.has_news |= has_changed || has_finished || is_sampled;
        let has_calmed = self.watch.was_moving && self.pace() != Pace::Moving;
        self.watch.is_due =
            (self.watch.has_news || has_calmed) && self.watch.hops.is_multiple_of(MAX_HOPS) && self.is_ready();
        // There is nothing to decide while only that goes on.
        self.watch.is_due &= !self.facts.is_settling
            || self.facts.is_pressing()
            || self.facts.ticks
            || self.facts.is_held_up
            || self.is_occupied();
        self.find_falls();
        Ok(())
    }

    /// Tells of each verdict that has begun to hold.
    fn judge(&mut self) {
        let (is_goal, broken) = self.verdicts();
        let watch = &mut self.watch;
        watch
            .stops
            .extend(broken.iter().filter(|index| !watch.broken.contains(index)).map(|&index| Stop::Broken(index)));
        watch.stops.extend((is_goal && !watch.is_goal).then_some(Stop::Goal));
        (watch.is_goal, watch.broken) = (is_goal, broken);
    }

    /// `left` is the level that the step began in, and its hash then.
    fn hear(&mut self, event: EventKind, left: (u32, u64)) {
        match event {
            EventKind::ActionStarted { object, group, .. } => _ = self.notes.started.insert((object, group)),
            EventKind::Spawned { .. } => self.dismiss_agents(),
            EventKind::LevelChanged { .. } => {
                if self.watch.restored_at != Some(self.tick()) {
                    self.memo.elsewhere.insert(left.0, left.1);
                }
                self.memo.elsewhere.remove(&self.engine.scene().level);
                self.abandon_errands();
                self.dismiss_agents();
            }
            EventKind::CheckpointTaken { name } if self.rules.restores => {
                let region = |explorer: &mut Self, who| {
                    let found = explorer.whereabouts(who)?;
                    Some(found.map.region_id(found.map.area_of(found.stand?).region))
                };
                let regions: Vec<_> = (0..self.memo.errands.len()).map(|who| region(self, who)).collect();
                let hash = hash_of(&(self.facts.hash, regions, self.engine.scene().level, &self.memo.elsewhere));
                self.memo.checkpoints.insert(name, (hash, self.memo.elsewhere.clone()));
            }
            EventKind::CheckpointRestored { name } => {
                self.memo.elsewhere =
                    self.memo.checkpoints.get(&name).map(|(_, levels)| levels.clone()).unwrap_or_default();
                self.watch.restored_at = Some(self.tick());
                self.abandon_errands();
            }
            _ => {}
        }
    }

    fn find_falls(&mut self) {
        if self.engine.has_jumped() {
            self.watch.bottoms.clear();
        }
        self.watch.bottoms.resize(self.memo.errands.len(), None);
        for who in 0..self.memo.errands.len() {
            let falling =
                self.player(who).filter(|player| self.physics().is_some_and(|physics| physics.is_airborne(player.id)));
            let Some(height) = falling.map(|player| player.world(NodeIndex::ROOT).position.y) else { continue };
            if self.watch.bottoms[who].is_none() {
                // Far enough for `out_of_bounds` to have come, and for a rule to have answered it.
                let depth = if self.rules.catches_falls { 9e3 } else { 0.0 };
                self.watch.bottoms[who] = self.whereabouts(who).map(|found| found.map.bottom - depth);
            }
            if self.watch.bottoms[who].is_some_and(|bottom| height < bottom) {
                self.watch.stops.insert(0, Stop::Fell(who));
            }
        }
    }
}
