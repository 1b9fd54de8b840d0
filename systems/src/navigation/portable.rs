//! Navigation by name. Routes are planned again.

use cuework_actors::store::ActorStore;
use serde::{Deserialize, Serialize};

use super::Navigation;
use super::keys::AgentKeys;
use super::state::{Goal, State};
use crate::Level;
use crate::state::{Names, find_object};

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Portable {
    agents: Vec<Agent>,
}

/// A saved agent. With no patrol stop and no destination, it has halted.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Agent {
    object: String,
    patrol_stop: Option<u32>,
    to_point: Option<[f32; 3]>,
    to_object: Option<String>,
}

impl Portable {
    pub fn new(state: &State, names: Names<'_>) -> Self {
        let agents = state.agents.iter().filter_map(|(&id, agent)| {
            let (to_point, to_object) = match agent.goal {
                Some(Goal::Point(point)) => (Some(point.into()), None),
                Some(Goal::Object(target)) => (None, Some(names.object(target).unwrap_or_default())),
                Some(Goal::Missing) | None => (None, None),
            };
            Some(Agent { object: names.object(id)?, patrol_stop: agent.patrol, to_point, to_object })
        });
        Self { agents: agents.collect() }
    }

    /// Navigation for the objects on `store`, given whatever of this still has a place.
    pub fn open(&self, level: &Level, store: &ActorStore) -> Navigation {
        let mut navigation = Navigation::new(level, State::default());
        if level.navmesh.is_some() {
            store.objects().for_each(|owner| navigation.add(store, owner));
        }
        for saved in &self.agents {
            let owner = store.named(&saved.object.as_str().into());
            let Some((spec, agent)) = owner
                .and_then(|owner| owner.template.keys::<AgentKeys>().zip(navigation.state.agents.get_mut(&owner.id)))
            else {
                continue;
            };
            let object =
                saved.to_object.as_ref().map(|name| find_object(store, name).map_or(Goal::Missing, Goal::Object));
            match saved.patrol_stop.filter(|_| !spec.patrol.is_empty()) {
                Some(stop) => agent.patrol_to(stop, spec, store),
                None => agent.head_for(saved.to_point.map(|point| Goal::Point(point.into())).or(object)),
            }
        }
        navigation
    }
}
