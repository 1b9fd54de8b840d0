//! Particles by name.

use cuework_actors::store::ActorStore;
use cuework_config::Name;
use serde::{Deserialize, Serialize};

use super::State;
use super::emitter::{Emitter, Flow, Lifetime};
use crate::state::{Names, NodeName, find_node, unstarted};

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Portable {
    /// What the emitters' steps are counted in.
    tick_rate: u32,
    emitters: Vec<Saved>,
    /// The objects whose own emitters have started. One that a patch adds starts now.
    started: Vec<String>,
}

#[derive(Clone, Serialize, Deserialize)]
struct Saved {
    object: Name,
    /// Whether `object` has been despawned, so that a later one of its name is not taken for it.
    #[serde(default)]
    is_orphan: bool,
    system: Name,
    node: Option<NodeName>,
    hold: Lifetime,
    flow: Flow,
}

impl Portable {
    pub fn new(state: &State, names: Names<'_>) -> Self {
        let emitters = state.emitters.iter().cloned().map(|Emitter { object, owner, system, node, hold, flow }| {
            let system = names.scene.particles.keys()[system as usize].clone();
            Saved {
                object,
                is_orphan: owner.and_then(|id| names.object(id)).is_none(),
                system,
                node: node.and_then(|node| names.node(node)),
                hold,
                flow,
            }
        });
        let sources = names.objects(|template| template.particles.is_some());
        let started = sources.filter(|(id, _)| state.waiting.binary_search(id).is_err()).map(|(_, name)| name);
        Self { tick_rate: names.scene.rate.0, emitters: emitters.collect(), started: started.collect() }
    }

    /// `dropped` is told of each emitter whose system is gone.
    pub fn open(&self, store: &ActorStore, mut dropped: impl FnMut(&str, String)) -> State {
        let scene = store.scene();
        let emitters =
            self.emitters.iter().cloned().filter_map(|Saved { object, is_orphan, system, node, hold, mut flow }| {
                let owner = store.named(&object).filter(|_| !is_orphan);
                // An object's own emitter follows a patch that changes its system, or takes it away.
                let source = owner.filter(|_| hold == Lifetime::Object);
                let named = || scene.particles.get_index_of(&system).map(|index| index as u32);
                let Some(system) = source.map_or_else(named, |source| source.template.particles) else {
                    dropped(object.as_str(), format!("effect {system}"));
                    return None;
                };
                flow.steps = flow.steps.saturating_mul(scene.rate.0.into()) / u64::from(self.tick_rate.max(1));
                Some(Emitter {
                    object,
                    owner: owner.map(|owner| owner.id),
                    system,
                    node: node.and_then(|node| find_node(store, &node)),
                    hold,
                    flow,
                })
            });
        State {
            emitters: emitters.collect(),
            waiting: unstarted(store, &self.started, |template| template.particles.is_some()),
            teleported: Vec::new(),
        }
    }
}
