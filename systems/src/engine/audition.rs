//! What an inspector does with a scratch copy, and no command can. None of it is logged or replayed.

use cuework_actors::protocol::{EmitterDraw, Playback, TextDraw, TextId};
use cuework_actors::runtime::{NodeRef, ObjectId, ObjectRef, Tuning};
use cuework_config::text::Stage;
use cuework_config::{Name, PoseSource, Tick};
use serde_json::{Value, json};

use super::Engine;
use crate::State;
use crate::particles::Particles;
use crate::state::SystemsState;

impl Engine {
    /// A world with the texts as they stand, and a new instance of `object` alone at the origin.
    pub fn excerpt(&self, object: Option<ObjectId>) -> Self {
        let state = State { actors: self.scheduler.excerpt(object), systems: SystemsState::ByName(Box::default()) };
        Self::new(self.level.clone(), state, Tuning::new(1))
    }

    /// Poses a model by one clip or mix, at a `phase` from 0 to 1.
    pub fn strike_pose(&mut self, rig: NodeRef, source: PoseSource, phase: f64, params: &[(Name, f64)]) {
        self.systems.animation.strike_pose(rig, source, phase, params, self.scheduler.store());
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

    /// How much a system that has no query of its own holds.
    pub fn system_facts(&self, system: &str) -> Value {
        let (systems, store) = (&self.systems, self.store());
        let count = |has: &dyn Fn(ObjectRef<'_>) -> bool| store.objects().filter(|&owner| has(owner)).count();
        match system {
            "physics" => systems.physics.as_ref().map(|physics| physics.facts()).into(),
            "navigation" => {
                let (agents, moving) = (
                    count(&|owner| owner.template.agent.is_some()),
                    count(&|owner| systems.navigation.view(owner).is_some_and(|agent| agent.moving)),
                );
                json!({ "polygons": systems.navigation.polygons().count(), "agents": agents, "moving": moving })
            }
            "animation" => systems.animation.facts(),
            "particles" => systems.particles.facts(),
            _ => {
                let switched_off =
                    count(&|owner| owner.template.script.is_some() && owner.script(store.scene()).is_none());
                let files: Vec<_> = store.scene().scripts.iter().map(|script| &script.path).collect();
                json!({
                    "files": files, "objects": count(&|owner| owner.template.script.is_some()),
                    "switched_off": switched_off,
                })
            }
        }
    }

    /// The systems that the scene has started, each with whether it has work.
    pub fn systems(&self) -> Vec<(&'static str, bool)> {
        let (systems, scene) = (&self.systems, self.scene());
        let any = |has: fn(&cuework_config::Template) -> bool| scene.templates.iter().any(has);
        let all = [
            (
                "physics",
                systems.physics.is_some(),
                systems.physics.as_ref().is_some_and(|physics| !physics.is_settled()),
            ),
            ("navigation", scene.navmesh.is_some(), systems.navigation.is_moving()),
            (
                "input",
                systems.input.is_used() || any(|template| template.controller.is_some()),
                systems.input.is_used(),
            ),
            ("animation", any(|template| !template.rigs.is_empty()), systems.animation.is_awake()),
            ("audio", systems.audio.is_used() || !scene.sounds.is_empty(), !self.voices().is_empty()),
            ("particles", !scene.particles.is_empty(), systems.particles.is_used()),
            ("script", !scene.scripts.is_empty(), true),
        ];
        all.into_iter().filter(|&(_, is_started, _)| is_started).map(|(name, _, is_busy)| (name, is_busy)).collect()
    }
}
