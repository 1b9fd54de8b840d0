//! Navigation by name. The map is worked out from the objects, and routes are planned again.

use cuework_actors::store::ActorStore;
use cuework_navmesh::{Hop, Part};
use serde::{Deserialize, Serialize};

use super::Navigation;
use super::keys::{AgentKeys, CarrierDef, Links};
use super::layout::{Layout, anchor, label, owner_of};
use super::links::Crossing;
use super::state::{Goal, Stage, State, Transit};
use crate::Level;
use crate::state::{Names, find_object};

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Portable {
    agents: Vec<Agent>,
}

/// A saved agent. With no patrol stop and no destination, it has halted.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
struct Agent {
    object: String,
    patrol_stop: Option<u32>,
    to_point: Option<[f32; 3]>,
    to_object: Option<String>,
    speed: Option<f32>,
    /// The stop at which it takes its patrol up again.
    next_stop: u32,
    /// Where it stood before it gave way.
    home: Option<[f32; 3]>,
    crossing: Option<Crossing>,
    /// The carrier that it is aboard, and the stops that it rides from and to.
    ride: Option<(String, [u32; 2])>,
}

impl Agent {
    fn transit(&self, store: &ActorStore) -> Option<Transit> {
        if let Some(crossing) = &self.crossing {
            // It gets to the other end even if the link is gone.
            let other = store.named(&crossing.names[0]);
            let number = other.and_then(|other| other.template.keys::<Links>()?.0.get_index_of(&crossing.names[1]));
            let label = label(
                other.map(|other| other.id).unwrap_or_default(),
                Part::Link(number.map_or(u32::MAX, |number| number as u32)),
            );
            return Some(Transit {
                hop: Hop { label, ends: [0, 1], points: crossing.ends },
                since: 0,
                boarded: None,
                stage: Stage::Crossing(crossing.clone()),
            });
        }
        let (name, ends) = self.ride.as_ref()?;
        let carrier = store.named(&name.as_str().into())?;
        let landing = |end: u32| {
            Some(anchor(carrier).point(carrier.template.keys::<CarrierDef>()?.stops.get(end as usize)?.landing.point))
        };
        let hop = Hop {
            label: label(carrier.id, Part::Carrier),
            ends: *ends,
            points: [landing(ends[0])?, landing(ends[1])?],
        };
        Some(Transit { hop, since: 0, boarded: None, stage: Stage::Riding })
    }
}

impl Portable {
    pub fn new(state: &State, names: Names<'_>) -> Self {
        let agents = state.agents.iter().filter_map(|(&id, agent)| {
            let (to_point, to_object) = match agent.goal {
                Some(Goal::Point(point)) => (Some(point.into()), None),
                Some(Goal::Object(target)) => (None, Some(names.object(target).unwrap_or_default())),
                Some(Goal::Missing) | None => (None, None),
            };
            let (crossing, ride) = match agent.transit.as_deref() {
                Some(Transit { stage: Stage::Crossing(crossing), .. }) => (Some(crossing.clone()), None),
                Some(Transit { stage: Stage::Riding | Stage::Leaving, hop, .. }) => {
                    (None, names.object(owner_of(hop.label)).map(|name| (name, hop.ends)))
                }
                _ => (None, None),
            };
            Some(Agent {
                object: names.object(id)?,
                patrol_stop: agent.is_patrolling.then_some(agent.stop),
                to_point,
                to_object,
                speed: agent.speed,
                next_stop: agent.stop,
                home: agent.home.map(|(home, _)| home.into()),
                crossing,
                ride,
            })
        });
        Self { agents: agents.collect() }
    }

    /// Navigation for the objects on `store`, given whatever of this still has a place.
    /// Has each agent that was following another traveller go on with that. Other goals were places in the last level.
    pub fn admit(&self, navigation: &mut Navigation, store: &ActorStore) {
        for saved in &self.agents {
            let goal = saved
                .to_object
                .as_ref()
                .and_then(|name| find_object(store, name))
                .filter(|_| saved.patrol_stop.is_none());
            let agent = find_object(store, &saved.object).and_then(|id| navigation.state.agents.get_mut(&id));
            if let Some((agent, goal)) = agent.zip(goal) {
                agent.head_for(Some(Goal::Object(goal)));
                agent.speed = saved.speed;
            }
        }
    }

    pub fn open(&self, level: &Level, store: &ActorStore) -> Navigation {
        let layout = level.navmesh.as_deref().map(|baked| Layout::new(baked, store)).unwrap_or_default();
        let mut navigation = Navigation::new(level, State { layout, ..State::default() });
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
            agent.stop = saved.next_stop;
            match saved.patrol_stop.filter(|_| !spec.patrol.is_empty()) {
                Some(stop) => agent.patrol_to(stop, spec, store),
                None => agent.head_for(saved.to_point.map(|point| Goal::Point(point.into())).or(object)),
            }
            agent.speed = saved.speed;
            agent.home = saved.home.map(|home| (home.into(), 0.0));
            agent.transit = saved.transit(store).map(Box::new);
        }
        navigation
    }
}
