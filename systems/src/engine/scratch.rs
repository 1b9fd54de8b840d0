//! What an inspector does with a scratch copy, and no command can. None of it is logged or replayed.

use std::sync::Arc;

use cuework_actors::protocol::{EmitterDraw, NodeRef, ObjectId, Playback, TextDraw, TextId, as_printed};
use cuework_actors::scheduler::ForcedRun;
use cuework_actors::workers::Tuning;
use cuework_config::command::Query;
use cuework_config::text::Stage;
use cuework_config::{Name, PoseSource, Tick};
use serde_json::Value;

use super::Engine;
use crate::State;
use crate::animation::Animation;
use crate::particles::Particles;
use crate::system::AnySystem;

impl Engine {
    /// A world with the texts as they stand, and a new instance of `object` alone at the origin.
    pub fn excerpt(&self, object: Option<ObjectId>) -> Self {
        let state = State::of_actors(self.systems.level.level, self.scheduler.excerpt(object));
        Self::new(self.systems.level.clone(), state, Tuning::new(1))
    }

    /// Poses a model by one clip or mix, at a `phase` from 0 to 1, and gives the seconds of one lap at a speed of 1.
    pub fn strike_pose(&mut self, rig: NodeRef, source: PoseSource, phase: f64, params: &[(Name, f64)]) -> Option<f64> {
        let animation = self.systems.get_mut::<Animation>()?;
        let length = animation.strike_pose(rig, source, phase, params, self.scheduler.store());
        animation.place_hangers(&mut self.scheduler);
        length
    }

    /// Has the next step carry these out in their order, and start no verb that the last has set off.
    pub fn force(&mut self, runs: Vec<ForcedRun>) {
        self.scheduler.drop_held_verbs();
        self.scheduler.forced_runs = runs;
    }

    /// The particles that one of the scene's systems would have, `steps` after it began on `node`.
    pub fn emit(&self, system: u32, node: NodeRef, steps: Tick) -> Option<EmitterDraw> {
        Particles::trial(system, node, steps, self.store())
    }

    /// One text, at the top left of the screen.
    pub fn text_draw(&self, id: TextId) -> Option<TextDraw> {
        self.scheduler.text_draw(id)
    }

    /// Whether the text of that name plays, and in which stage.
    pub fn text_stage(&self, name: &Name) -> Option<(Playback, Stage)> {
        self.scheduler.text_stage(name)
    }

    /// What the dashboard shows of a system: its query, or else its summary.
    pub fn describe_system(&self, name: &Name) -> Value {
        let describe = |system: Arc<dyn AnySystem>| match system.query(&Query::new().system(name), self.world()) {
            Ok(reply) => as_printed(&reply),
            Err(_) => system.summary(self.world()),
        };
        self.systems.find(name, self.world()).map(describe).unwrap_or_default()
    }

    /// The systems that have been started, each with whether it has work.
    pub fn systems(&self) -> Vec<(&'static str, bool)> {
        self.systems.iter().map(|(name, system)| (name, system.is_busy(self.world()))).collect()
    }
}
