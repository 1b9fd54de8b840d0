//! The system actors together: which gets what, and in what order they take their turns.

use cuework_actors::protocol::{Event, EventKind, ObjectView, Reply};
use cuework_actors::runtime::{NodeRef, Notice, ObjectId, Post, Resident, Scheduler, Stage, Systems, hash_of};
use cuework_config::{Command, Transform};
use glam::Vec3;

use crate::Level;
use crate::animation::Animation;
use crate::input::Input;
use crate::navigation::Navigation;
use crate::physics::{Motion, Physics};
use crate::state::SystemsState;

/// Bodies under bodies are put in place one layer at a time.
const MAX_NESTED_BODIES: usize = 16;

pub(crate) struct Ensemble {
    /// Not started for a scene in which nothing collides.
    physics: Option<Box<Physics>>,
    navigation: Navigation,
    input: Input,
    pub animation: Animation,
    /// What of a save had no place in the systems.
    pub dropped: Vec<Event>,
}

impl Ensemble {
    pub fn new(level: &Level, stage: &Stage, state: SystemsState) -> Self {
        let mut dropped = Vec::new();
        let drop =
            |object: &str, what| dropped.push(Event::new(stage.tick(), EventKind::state_dropped(object.into(), what)));
        match state {
            SystemsState::Exact { physics, navigation, input, animation } => Self {
                physics: physics.map(|state| Box::new(Physics::new(level, *state))),
                navigation: Navigation::new(level, navigation),
                input: Input::new(input),
                animation: Animation::new(level, stage, animation),
                dropped,
            },
            SystemsState::ByName(saved) => Self {
                physics: Physics::is_needed(level).then(|| Box::new(saved.physics.open(stage))),
                navigation: saved.navigation.open(level, stage),
                input: saved.input.open(stage),
                animation: saved.animation.open(level, stage, drop),
                dropped,
            },
        }
    }

    pub fn state(&self) -> SystemsState {
        SystemsState::Exact {
            physics: self.physics.as_ref().map(|physics| Box::new(physics.state.clone())),
            navigation: self.navigation.state.clone(),
            input: self.input.state.clone(),
            animation: self.animation.state(),
        }
    }

    pub fn digests(&self) -> [(&'static str, u64); 4] {
        let buffer = &mut Vec::new();
        [
            ("physics", self.physics.as_ref().map_or(0, |physics| physics.state.digest(buffer))),
            ("navigation", hash_of(&self.navigation.state, buffer)),
            ("input", hash_of(&self.input.state, buffer)),
            ("animation", self.animation.digest(buffer)),
        ]
    }

    /// The Decide phase: what was held over, then the commands, then the controllers.
    pub fn decide(&mut self, scheduler: &mut Scheduler, commands: &[Command]) {
        let _span = tracing::debug_span!("decide").entered();
        self.input.begin_step();
        scheduler.begin(self);
        commands.iter().for_each(|command| scheduler.command(command, self));
        scheduler.brief(self);
        if self.input.is_used() {
            scheduler.enter("input");
            let orders = scheduler.visit(|post| self.input.end_decide(self.physics.as_deref_mut(), post));
            orders.iter().for_each(|command| scheduler.command(command, self));
            scheduler.brief(self);
        }
        self.follow(scheduler, Motion::Jump);
    }

    /// The Advance phase: groups and texts, and then the animators, which see the joints that groups drive.
    pub fn advance(&mut self, scheduler: &mut Scheduler) {
        scheduler.advance(self);
        scheduler.brief(self);
        if self.animation.is_awake() {
            let _span = tracing::debug_span!("animation").entered();
            scheduler.enter("animation");
            self.animation.advance(scheduler, self.physics.as_deref_mut());
        }
    }

    /// The systems' part of the Finish phase.
    pub fn finish(&mut self, scheduler: &mut Scheduler) {
        if self.animation.is_awake() {
            let _span = tracing::debug_span!("ik").entered();
            scheduler.enter("animation");
            self.animation.finish(scheduler.stage(), self.physics.as_deref());
        }
        self.animation.end_step();
    }

    /// The Move phase.
    pub fn r#move(&mut self, scheduler: &mut Scheduler) {
        let _span = tracing::debug_span!("move").entered();
        if self.navigation.is_moving() {
            let _span = tracing::debug_span!("navigation").entered();
            scheduler.enter("navigation");
            scheduler.visit(|post| self.navigation.step(self.physics.as_deref_mut(), post));
        }
        self.follow(scheduler, Motion::Sweep);
        self.step_physics(scheduler);
        if self.input.is_used() {
            scheduler.visit(|post| self.input.place_cameras(self.physics.as_deref(), post));
            self.follow(scheduler, Motion::Jump);
        }
    }

    /// Has colliders follow the nodes that have moved.
    fn follow(&mut self, scheduler: &mut Scheduler, motion: Motion) {
        if let Some(physics) = &mut self.physics {
            let (stage, stirred) = scheduler.stirred();
            physics.follow(stage, stirred, motion);
        }
    }

    fn step_physics(&mut self, scheduler: &mut Scheduler) {
        let Some(physics) = &mut self.physics else { return };
        let _span = tracing::debug_span!("physics").entered();
        // Characters come after bodies, so that they meet every collider where it ends the step.
        for turn in [Physics::step_bodies, Physics::step_characters] {
            scheduler.enter("physics");
            scheduler.visit(|post| turn(physics, post));
            for _ in 0..MAX_NESTED_BODIES {
                let (stage, stirred) = scheduler.stirred();
                physics.follow(stage, stirred, Motion::Jump);
                if !scheduler.visit(|post| physics.place_displaced(post)) {
                    break;
                }
            }
        }
        scheduler.visit(|post| physics.end_step(post));
    }

    /// Answers a read that is for a system.
    pub fn read(&self, stage: &Stage, read: &Command) -> Option<Result<Reply, String>> {
        Some(match read {
            Command::Raycast(ray) => Physics::raycast(self.physics.as_deref(), stage, ray),
            Command::FindPath(ask) => self.navigation.find_path(stage, ask),
            Command::Query(query)
                if query.object.is_none() && query.system.as_ref().is_some_and(|system| *system == "input") =>
            {
                self.input.view(stage, query.player)
            }
            _ => return None,
        })
    }

    /// Adds each system's fields to the view of an object.
    pub fn describe(&self, stage: &Stage, owner: Resident<'_>, view: &mut ObjectView) {
        self.physics.iter().for_each(|physics| physics.describe(stage, owner, view));
        self.animation.describe(stage, owner, view);
        view.agent = self.navigation.view(owner);
        view.controller = self.input.view_controller(self.physics.as_deref(), stage, owner);
    }

    pub fn is_settled(&self, stage: &Stage) -> bool {
        self.animation.is_settled(stage.scene())
            && self.physics.as_ref().is_none_or(|physics| physics.is_settled())
            && self.navigation.is_settled()
    }
}

impl Systems for Ensemble {
    fn takes(&self, command: &Command) -> bool {
        Physics::takes(command) || Navigation::takes(command) || Input::takes(command) || Animation::takes(command)
    }

    fn command(&mut self, command: &Command, post: &mut Post<'_>) -> Result<(), String> {
        let physics = self.physics.as_deref_mut();
        match command {
            _ if Physics::takes(command) => Physics::command(physics, command, post),
            _ if Navigation::takes(command) => self.navigation.command(command, physics, post),
            _ if Animation::takes(command) => self.animation.command(command, post.stage),
            _ => self.input.command(command, post),
        }
    }

    fn notice(&mut self, notice: Notice, post: &mut Post<'_>) {
        self.navigation.notice(&notice, post.stage);
        self.input.notice(&notice, post.stage);
        self.animation.notice(&notice, post.stage);
        if let Some(physics) = &mut self.physics {
            physics.notice(notice, post);
        }
    }

    fn blocks(&self, stage: &Stage, node: NodeRef, local: &Transform) -> bool {
        self.physics.as_ref().is_some_and(|physics| physics.blocks(stage, node, local))
    }

    fn hides(&self, line: [Vec3; 2], viewer: ObjectId, seen: ObjectId) -> bool {
        self.physics.as_ref().is_some_and(|physics| physics.hides(line, viewer, seen))
    }

    fn contains(&self, node: NodeRef, point: Vec3) -> bool {
        self.physics.as_ref().is_some_and(|physics| physics.contains(node, point))
    }
}
