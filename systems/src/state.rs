//! All the state of a simulation, in its exact and its portable form.

use cuework_actors::portable::Loss;
use cuework_actors::runtime::{ActorStore, Cause, NodeRef, ObjectId, Snapshot, hash_of};
use cuework_config::{Scene, Template, TemplateId, Tick};
use serde::{Deserialize, Serialize};

use crate::{animation, audio, input, navigation, paint, particles, physics};

/// Raised whenever the same scene and commands would give other bits, or [`State`] is laid out differently.
pub const SIMULATION_VERSION: u32 = 4;

/// A simulation between two steps. It resumes bit for bit, on the same scene and simulation version.
#[derive(Clone, Serialize, Deserialize)]
pub struct State {
    pub(crate) actors: Snapshot,
    pub(crate) systems: SystemsState,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) enum SystemsState {
    Exact(Box<ExactSystems>),
    /// They are built from the actors, and then given this. It only ever goes straight into an engine.
    #[serde(skip)]
    ByName(Box<PortableSystems>),
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct ExactSystems {
    pub physics: Option<physics::State>,
    pub navigation: navigation::State,
    pub input: input::State,
    pub animation: animation::State,
    pub audio: audio::State,
    pub particles: particles::Particles,
    pub paints: paint::Paints,
}

impl State {
    /// A scene before its first step.
    pub fn initial(scene: &Scene) -> Self {
        Self { actors: Snapshot::initial(scene), systems: SystemsState::ByName(Box::default()) }
    }

    /// The actors, whose causes are stored apart.
    pub fn actors(&self) -> &Snapshot {
        &self.actors
    }

    /// Puts those back.
    pub fn set_causes(&mut self, causes: Vec<Cause>) {
        self.actors.set_causes(causes);
    }

    /// The number of steps that had been taken.
    pub fn tick(&self) -> Tick {
        self.actors.tick()
    }
}

impl std::fmt::Debug for State {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("State").field("tick", &self.tick()).finish_non_exhaustive()
    }
}

/// A simulation between two steps, by name.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Portable {
    actors: cuework_actors::portable::Portable,
    systems: PortableSystems,
}

/// Each system adds a field, which older saves lack. Fields may be added within them, but none may change its meaning.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct PortableSystems {
    pub physics: physics::Portable,
    pub navigation: navigation::Portable,
    pub input: input::Portable,
    pub animation: animation::Portable,
    pub audio: audio::Portable,
    pub particles: particles::Portable,
    pub paints: paint::Portable,
}

/// Gives the names that the portable form knows things by.
#[derive(Clone, Copy)]
pub(crate) struct Names<'a> {
    actors: &'a Snapshot,
    pub scene: &'a Scene,
}

/// An object's name and a node's.
pub(crate) type NodeName = [String; 2];

impl Names<'_> {
    pub fn object(&self, id: ObjectId) -> Option<String> {
        self.actors.describe(id).map(|(name, _)| name.to_string())
    }

    /// The objects whose templates pass `keep`, oldest first.
    pub fn objects(&self, keep: fn(&Template) -> bool) -> impl Iterator<Item = (ObjectId, String)> {
        let kept = self
            .actors
            .objects()
            .filter(move |&id| self.template(id).is_some_and(|template| keep(self.scene.template(template))));
        kept.filter_map(|id| Some((id, self.object(id)?)))
    }

    pub fn template(&self, id: ObjectId) -> Option<TemplateId> {
        self.actors.describe(id).map(|(_, template)| template)
    }

    pub fn node(&self, node: NodeRef) -> Option<NodeName> {
        self.actors
            .describe(node.object)
            .map(|(name, template)| [name.to_string(), self.scene.template(template).node_name(node.node).to_string()])
    }
}

/// The objects whose templates pass `keep` and that are not among `started`, oldest first.
pub(crate) fn unstarted(store: &ActorStore, started: &[String], keep: fn(&Template) -> bool) -> Vec<ObjectId> {
    let started: rustc_hash::FxHashSet<_> = started.iter().filter_map(|name| find_object(store, name)).collect();
    let objects = store.scene().templates.iter().any(keep).then(|| store.objects()).into_iter().flatten();
    objects.filter(|owner| keep(owner.template) && !started.contains(&owner.id)).map(|owner| owner.id).collect()
}

pub(crate) fn find_object(store: &ActorStore, name: &str) -> Option<ObjectId> {
    store.named(&name.into()).map(|owner| owner.id)
}

pub(crate) fn find_node(store: &ActorStore, [object, node]: &NodeName) -> Option<NodeRef> {
    let owner = store.named(&object.as_str().into())?;
    Some(owner.id.node(owner.template.node_or_handle(&node.as_str().into())?))
}

impl Portable {
    /// `state`, which must be of `scene`, by name.
    pub fn new(state: &State, scene: &Scene) -> Self {
        let names = Names { actors: &state.actors, scene };
        let systems = match &state.systems {
            SystemsState::ByName(systems) => PortableSystems::clone(systems),
            SystemsState::Exact(exact) => PortableSystems {
                physics: exact
                    .physics
                    .as_ref()
                    .map(|physics| physics::Portable::new(physics, names))
                    .unwrap_or_default(),
                navigation: navigation::Portable::new(&exact.navigation, names),
                input: input::Portable::new(&exact.input, names),
                animation: animation::Portable::new(&exact.animation, names),
                audio: audio::Portable::new(&exact.audio, names),
                particles: particles::Portable::new(&exact.particles, names),
                paints: exact.paints.to_portable(names),
            },
        };
        Self { actors: cuework_actors::portable::Portable::new(&state.actors, scene), systems }
    }

    /// The state for `scene`, and what of the actors that scene has no place for.
    pub fn open(self, scene: &Scene) -> (State, Loss) {
        let (actors, loss) = self.actors.open(scene);
        (State { actors, systems: SystemsState::ByName(Box::new(self.systems)) }, loss)
    }
}

/// A hash for each part of a simulation, so that a divergence can be placed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Digests(pub Vec<(&'static str, u64)>);

impl Digests {
    /// The hash of the whole.
    pub fn hash(&self) -> u64 {
        hash_of(&self.0)
    }
}
