//! The system actors together: which gets what, and in what order they take their turns.

use std::collections::BTreeSet;

use cuework_actors::protocol::{Event, EventKind, ObjectView, Reply};
use cuework_actors::runtime::{
    ActorStore, NodeRef, Notice, ObjectId, ObjectRef, Scheduler, SystemContext, Systems, hash_of,
};
use cuework_config::{Command, Transform};
use glam::{Quat, Vec3};

use crate::Level;
use crate::animation::Animation;
use crate::audio::Audio;
use crate::input::Input;
use crate::navigation::Navigation;
use crate::paint::Paints;
use crate::particles::Particles;
use crate::physics::{Motion, Physics};
use crate::script::Scripts;
use crate::state::{ExactSystems, SystemsState};

/// Bodies under bodies are put in place one layer at a time.
const MAX_NESTED_BODIES: usize = 16;

pub(crate) struct SystemSet {
    /// Not started for a scene in which nothing collides.
    pub physics: Option<Box<Physics>>,
    pub navigation: Navigation,
    pub input: Input,
    pub animation: Animation,
    pub audio: Audio,
    pub particles: Particles,
    pub paints: Paints,
    pub scripts: Scripts,
    /// The objects that may have a run with a continuous sound or effect.
    sustaining: BTreeSet<ObjectId>,
    /// What of a save had no place in the systems.
    pub dropped: Vec<Event>,
}

impl SystemSet {
    pub fn new(level: &Level, store: &ActorStore, state: SystemsState) -> Self {
        let can_sustain = level.templates.iter().any(|template| template.groups.values().any(|group| group.sustains));
        let sustaining = can_sustain.then(|| store.objects()).into_iter().flatten().map(|owner| owner.id).collect();
        let mut dropped = Vec::new();
        let mut drop =
            |object: &str, what| dropped.push(Event::new(store.tick(), EventKind::state_dropped(object.into(), what)));
        match state {
            SystemsState::Exact(exact) => Self {
                physics: exact.physics.map(|state| Box::new(Physics::new(level, state))),
                navigation: Navigation::new(level, exact.navigation),
                input: Input::new(exact.input),
                animation: Animation::new(level, store, exact.animation),
                audio: Audio::new(store, exact.audio),
                particles: exact.particles,
                paints: exact.paints,
                scripts: Scripts::new(level, store),
                sustaining,
                dropped,
            },
            SystemsState::ByName(saved) => Self {
                physics: Physics::is_needed(level).then(|| Box::new(saved.physics.open(store))),
                navigation: saved.navigation.open(level, store),
                input: saved.input.open(store),
                animation: saved.animation.open(level, store, &mut drop),
                audio: saved.audio.open(store),
                particles: saved.particles.open(store, &mut drop),
                paints: Paints::open(&saved.paints, store),
                scripts: Scripts::new(level, store),
                sustaining,
                dropped,
            },
        }
    }

    pub fn state(&self) -> SystemsState {
        SystemsState::Exact(Box::new(ExactSystems {
            physics: self.physics.as_ref().map(|physics| physics.state.clone()),
            navigation: self.navigation.state.clone(),
            input: self.input.state.clone(),
            animation: self.animation.state(),
            audio: self.audio.state.clone(),
            particles: self.particles.clone(),
            paints: self.paints.clone(),
        }))
    }

    /// Particles have none, since nothing follows from them.
    pub fn digests(&self) -> [(&'static str, u64); 6] {
        [
            ("physics", self.physics.as_ref().map_or(0, |physics| physics.state.digest())),
            ("navigation", hash_of(&self.navigation.state)),
            ("input", hash_of(&self.input.state)),
            ("animation", self.animation.digest()),
            ("audio", hash_of(&self.audio.state)),
            ("paint", hash_of(&self.paints)),
        ]
    }

    /// The Decide phase: what was held over, then the commands, then the controllers and scripts.
    pub fn decide(&mut self, scheduler: &mut Scheduler, commands: &[Command]) {
        let _span = tracing::debug_span!("decide").entered();
        self.input.begin_step();
        scheduler.begin(self);
        if self.audio.is_used() {
            scheduler.enter("audio");
            scheduler.visit(|context| self.audio.begin_step(context));
        }
        scheduler.command(commands, self);
        scheduler.deliver_notices(self);
        if self.input.is_used() {
            let _span = tracing::debug_span!("input").entered();
            scheduler.enter("input");
            let orders = scheduler.visit(|context| self.input.end_decide(self.physics.as_deref_mut(), context));
            scheduler.relay(&orders, self);
            scheduler.deliver_notices(self);
        }
        self.follow(scheduler, Motion::Jump);
        self.move_hosted(scheduler);
        Scripts::decide(self, scheduler);
    }

    fn move_hosted(&mut self, scheduler: &mut Scheduler) {
        let Some(physics) = self.physics.as_mut().filter(|physics| physics.has_hosted()) else { return };
        scheduler.enter("physics");
        scheduler.visit(|context| physics.place_hosted(context));
        let (store, moved_nodes) = scheduler.moved_nodes();
        physics.follow(store, moved_nodes, Motion::Sweep);
        physics.ground_hosted(store);
    }

    /// The Advance phase: groups and texts, and then the animators, which see the joints that groups drive.
    pub fn advance(&mut self, scheduler: &mut Scheduler) {
        let _span = tracing::debug_span!("advance").entered();
        scheduler.advance(self);
        scheduler.deliver_notices(self);
        if self.animation.is_awake() {
            let _span = tracing::debug_span!("animation").entered();
            scheduler.enter("animation");
            self.animation.advance(scheduler, self.physics.as_deref_mut());
        }
    }

    /// The Finish phase.
    pub fn finish(&mut self, scheduler: &mut Scheduler) {
        let _span = tracing::debug_span!("finish").entered();
        if self.animation.is_awake() {
            let _span = tracing::debug_span!("ik").entered();
            scheduler.enter("animation");
            self.animation.finish(scheduler.store(), self.physics.as_deref());
        }
        self.animation.end_step();
        if self.particles.is_used() || !self.sustaining.is_empty() {
            let _span = tracing::debug_span!("particles").entered();
            scheduler.enter("particles");
            scheduler.visit(|context| self.particles.finish(&self.sustaining, context));
        }
        if self.audio.is_used() || !self.sustaining.is_empty() {
            let _span = tracing::debug_span!("audio").entered();
            scheduler.enter("audio");
            scheduler.visit(|context| self.audio.finish(&self.sustaining, context));
        }
        let store = scheduler.store();
        self.sustaining.retain(|&id| store.get(id).is_some_and(|owner| owner.sustained(store.tick()).next().is_some()));
        scheduler.sense(self);
        Scripts::finish(self, scheduler);
    }

    /// The Move phase.
    pub fn r#move(&mut self, scheduler: &mut Scheduler) {
        let _span = tracing::debug_span!("move").entered();
        if self.navigation.is_moving() {
            let _span = tracing::debug_span!("navigation").entered();
            scheduler.enter("navigation");
            scheduler.visit(|context| self.navigation.step(self.physics.as_deref_mut(), context));
        }
        self.follow(scheduler, Motion::Sweep);
        self.step_physics(scheduler);
        if self.input.is_used() {
            scheduler.enter("input");
            scheduler.visit(|context| self.input.place_cameras(self.physics.as_deref(), context));
            self.follow(scheduler, Motion::Jump);
        }
    }

    /// Has colliders follow the nodes that have moved.
    fn follow(&mut self, scheduler: &mut Scheduler, motion: Motion) {
        if let Some(physics) = &mut self.physics {
            let (store, moved_nodes) = scheduler.moved_nodes();
            physics.follow(store, moved_nodes, motion);
        }
    }

    fn step_physics(&mut self, scheduler: &mut Scheduler) {
        let Some(physics) = &mut self.physics else { return };
        let _span = tracing::debug_span!("physics").entered();
        // Characters come after bodies, so that they meet every collider where it ends the step.
        for turn in [Physics::step_bodies, Physics::step_characters] {
            scheduler.enter("physics");
            scheduler.visit(|context| turn(physics, context));
            for _ in 0..MAX_NESTED_BODIES {
                let (store, moved_nodes) = scheduler.moved_nodes();
                physics.follow(store, moved_nodes, Motion::Jump);
                if !scheduler.visit(|context| physics.place_displaced(context)) {
                    break;
                }
            }
        }
        scheduler.visit(|context| physics.end_step(context));
    }

    /// The way that the listener's camera faces, if it has a controller. In third person its body faces elsewhere.
    pub fn hearing(&self, store: &ActorStore) -> Option<Quat> {
        let listener = self.audio.listener(store).filter(|_| self.audio.is_used())?;
        self.input.view_controller(None, store, listener).map(|view| Quat::from_array(view.camera_rotation))
    }

    /// Answers a read that is for a system.
    pub fn read(&self, store: &ActorStore, read: &Command) -> Option<Result<Reply, String>> {
        Some(match read {
            Command::Raycast(ray) => Physics::raycast(self.physics.as_deref(), store, ray),
            Command::FindPath(ask) => self.navigation.find_path(store, self.physics.as_deref(), ask),
            Command::Query(query)
                if query.object.is_none() && query.system.as_ref().is_some_and(|system| *system == "input") =>
            {
                self.input.view(store, query.player)
            }
            Command::Query(query)
                if query.object.is_none() && query.system.as_ref().is_some_and(|system| *system == "audio") =>
            {
                Ok(Reply::Audio(self.audio.view(store, self.hearing(store))))
            }
            _ => return None,
        })
    }

    /// Adds each system's fields to the view of an object.
    pub fn describe(&self, store: &ActorStore, owner: ObjectRef<'_>, view: &mut ObjectView) {
        self.physics.iter().for_each(|physics| physics.describe(store, owner, view));
        self.animation.describe(store, owner, view);
        view.particles = self.particles.view(owner);
        view.nodes
            .values_mut()
            .zip(owner.template.declared_nodes())
            .for_each(|(view, node)| view.paint = self.paints.of(owner.id.node(node)).to_vec());
        view.agent = self.navigation.view(owner);
        view.controller = self.input.view_controller(self.physics.as_deref(), store, owner);
    }

    pub fn is_settled(&self, store: &ActorStore) -> bool {
        self.animation.is_settled(store.scene())
            && self.audio.is_settled()
            && self.particles.is_settled(store)
            && self
                .physics
                .as_ref()
                .is_none_or(|physics| physics.is_settled_but_for(|id| self.navigation.is_patrolling(id)))
            && self.navigation.is_settled()
    }
}

impl Systems for SystemSet {
    fn taker(&self, command: &Command) -> Option<&'static str> {
        Some(match command {
            _ if Physics::takes(command) => "physics",
            _ if Navigation::takes(command) => "navigation",
            _ if Input::takes(command) => "input",
            _ if Animation::takes(command) => "animation",
            _ if Audio::takes(command) => "audio",
            Command::Paint(_) => "paint",
            _ => return None,
        })
    }

    fn command(&mut self, command: &Command, context: &mut SystemContext<'_>) -> Result<(), String> {
        let physics = self.physics.as_deref_mut();
        match command {
            _ if Physics::takes(command) => Physics::command(physics, command, context),
            _ if Navigation::takes(command) => self.navigation.command(command, physics, context),
            _ if Animation::takes(command) => self.animation.command(command, context.store),
            _ if Audio::takes(command) => self.audio.command(command, context),
            Command::Paint(paint) => self.paints.command(paint, context.store),
            _ => self.input.command(command, context),
        }
    }

    fn notice(&mut self, notice: Notice, context: &mut SystemContext<'_>) {
        self.navigation.notice(&notice, context.store);
        self.input.notice(&notice, context.store);
        self.animation.notice(&notice, context.store);
        self.audio.notice(&notice, context);
        self.particles.notice(&notice, context);
        self.paints.notice(&notice);
        self.scripts.notice(&notice, context.store);
        if let Notice::Sustaining(id) = notice {
            self.sustaining.insert(id);
        }
        if let Some(physics) = &mut self.physics {
            physics.notice(notice, context);
        }
    }

    fn blocks(&self, store: &ActorStore, poses: &[(NodeRef, Transform)]) -> bool {
        self.physics.as_ref().is_some_and(|physics| physics.blocks(store, poses))
    }

    fn hides(&self, line: [Vec3; 2], viewer: ObjectId, seen: ObjectId) -> bool {
        self.physics.as_ref().is_some_and(|physics| physics.hides(line, viewer, seen))
    }

    fn contains(&self, node: NodeRef, point: Vec3) -> bool {
        self.physics.as_ref().is_some_and(|physics| physics.contains(node, point))
    }
}
