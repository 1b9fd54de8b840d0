//! The end of a step that has asked for another level, for a checkpoint, or to go back to one.

use cuework_actors::scheduler::Failure;
use cuework_config::Name;

use super::{Engine, Ongoing};
use crate::flow::{self, Arrival, Jump, Reason};
use crate::input::Roster;
use crate::protocol::{Event, EventKind};

/// Players hold their buttons through a jump.
fn is_of_world(event: &EventKind) -> bool {
    !matches!(event, EventKind::InputPressed { .. } | EventKind::InputReleased { .. })
}

impl Engine {
    /// Builds every level that has not been built, so that the step which goes there need not.
    pub fn preload_levels(&mut self) {
        let (game, tuning) = (&self.systems.level, self.scheduler.tuning());
        for index in (0..game.names().len() as u32).filter(|&index| index != game.level) {
            self.systems.flow.prepare(index, game, tuning);
        }
    }

    /// Whether the last step went to another level or to a checkpoint, so that ids may mean other nodes and texts.
    pub fn has_jumped(&self) -> bool {
        self.has_jumped
    }

    /// Does what the step that has just been taken asked for.
    pub(super) fn follow_flow(&mut self, events: &mut Vec<Event>) -> Result<(), Failure> {
        if let Some((jump, cause)) = self.systems.flow.jump.take() {
            let (tick, from, before) = (self.tick() - 1, Name::new(&self.systems.level.name), self.ongoing());
            let (causes, level) = ([self.scheduler.last_cause(), cause], self.systems.level.level);
            let reason = match jump {
                Jump::Level { index, entry } => {
                    let party = self.systems.flow.party.take().expect("the step has gathered who goes along");
                    self.switch_level(index, tick);
                    Reason::Level { party, entry }
                }
                Jump::Checkpoint(name) => {
                    let mut state = self.systems.flow.recall(&name).expect("the command has checked the name");
                    let (roster, due) = (Roster::of(self.world()), std::mem::take(&mut self.systems.flow.due));
                    state.set_tick(tick);
                    self.restore(state);
                    self.systems.flow.due = due;
                    Reason::Checkpoint { name, roster }
                }
            };
            let mut ongoing: Vec<_> = match self.systems.level.level == level {
                true => self.changes_since(&before).collect(),
                // What has the same name in two levels is not the same thing.
                false => {
                    let ends = before.into_iter().map(|[_, end]: Ongoing| end).filter(is_of_world);
                    events.extend(ends.map(|end| Event::new(tick, end)));
                    self.ongoing().into_iter().map(|[start, _]| start).collect()
                }
            };
            ongoing.retain(is_of_world);
            self.systems.flow.has_arrived = true;
            self.take_step(&[], Some(Box::new(Arrival { reason, from, ongoing, causes })), events)?;
            self.systems.flow.has_arrived = false;
            self.has_jumped = true;
        }
        if !self.systems.flow.due.is_empty() {
            let playing = flow::freeze(&mut self.scheduler, &self.systems);
            self.systems.flow.take_checkpoints(playing);
        }
        Ok(())
    }

    /// Plays another level, from the world's step `tick` on.
    fn switch_level(&mut self, index: u32, tick: u64) {
        let mut flow = std::mem::take(&mut self.systems.flow);
        let mut other = flow.enter(index, &self.systems.level, self.scheduler.tuning());
        other.scheduler.relieve(&mut self.scheduler, tick);
        other.systems.sounds = std::mem::take(&mut self.systems.sounds);
        std::mem::swap(&mut self.scheduler, &mut other.scheduler);
        std::mem::swap(&mut self.systems, &mut other.systems);
        flow.leave(other);
        self.systems.flow = flow;
    }
}
