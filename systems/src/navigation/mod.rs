//! The navigation actor: agents that find their way over a Recast navmesh, around each other and through doors.

mod avoid;
mod bake;
mod commands;
mod holes;
mod lattice;
mod mesh;
mod passages;
mod portable;
mod rooms;
mod search;
mod state;
mod travel;

use std::sync::Arc;

use cuework_actors::protocol::{AgentView, PathView, Reply};
use cuework_actors::runtime::{ActorStore, Notice, ObjectId, ObjectRef, SystemContext};
use cuework_config::command::FindPath;
use glam::Vec3;

pub(crate) use bake::is_scenery;
pub(crate) use mesh::Navmesh;
pub(crate) use portable::Portable;
pub(crate) use rooms::{Regions, Rooms};
pub(crate) use state::State;

use crate::Level;
use crate::heading::printed;
use crate::physics::Physics;
use avoid::Crowd;
use passages::Access;
use state::Agent;
use travel::Journey;

pub(crate) struct Navigation {
    pub state: State,
    /// Nothing in a scene without a navmesh, which has no agents either.
    mesh: Option<Arc<Navmesh>>,
    crowd: Crowd,
}

impl Navigation {
    pub fn new(level: &Level, state: State) -> Self {
        Self { state, mesh: level.navmesh.clone(), crowd: Crowd::default() }
    }

    pub fn notice(&mut self, notice: &Notice, store: &ActorStore) {
        match *notice {
            Notice::Arrived(id) => store.get(id).into_iter().for_each(|owner| self.add(store, owner)),
            Notice::Departed(id) => drop(self.state.agents.remove(&id)),
            Notice::Teleported(id) => self.state.agents.get_mut(&id).into_iter().for_each(Agent::lose_way),
            _ => {}
        }
    }

    fn add(&mut self, store: &ActorStore, owner: ObjectRef<'_>) {
        if let Some(spec) = &owner.template.agent {
            let mut agent = Agent::default();
            agent.head_for(spec.target.as_ref().map(|target| state::Goal::new(target, store)));
            if !spec.patrol.is_empty() {
                agent.patrol_to(0, spec, store);
            }
            self.state.agents.insert(owner.id, agent);
        }
    }

    pub fn is_moving(&self) -> bool {
        self.state.agents.values().any(|agent| agent.goal.is_some())
    }

    /// The corners of each polygon of the navmesh, and whether it is in a passage.
    pub fn polygons(&self) -> impl Iterator<Item = (&[Vec3], bool)> {
        self.mesh
            .iter()
            .flat_map(|mesh| &mesh.polygons)
            .map(|polygon| (&polygon.corners[..], polygon.passage.is_some()))
    }

    /// A patrol is a loop.
    pub fn is_settled(&self) -> bool {
        self.state.agents.values().all(|agent| agent.goal.is_none() || agent.patrol.is_some())
    }

    pub fn is_patrolling(&self, id: ObjectId) -> bool {
        self.state.agents.get(&id).is_some_and(|agent| agent.patrol.is_some())
    }

    /// Takes every agent that has a goal one step towards it.
    pub fn step(&mut self, mut physics: Option<&mut Physics>, context: &mut SystemContext<'_>) {
        let (Some(mesh), store) = (self.mesh.as_deref(), context.store) else { return };
        let passable: Vec<bool> =
            (0..mesh.passages.len()).map(|index| mesh.access(store, index as u32, None) != Access::Closed).collect();
        // A way that has opened may be shorter. Each agent finds out for itself about one that has closed.
        let has_opened = passable.iter().zip(&self.state.passable).any(|(now, before)| *now && !before);
        self.state.passable = passable;
        self.crowd.gather(store, &self.state, physics.as_deref());
        let mut asked = Vec::new();
        for (index, (&id, agent)) in
            self.state.agents.iter_mut().enumerate().filter(|(_, (_, agent))| agent.goal.is_some())
        {
            let Some((owner, spec)) = store.get(id).and_then(|owner| Some((owner, owner.template.agent.as_deref()?)))
            else {
                continue;
            };
            if has_opened {
                agent.route = None;
            }
            Journey {
                mesh,
                owner,
                spec,
                agent,
                index,
                crowd: &mut self.crowd,
                physics: physics.as_deref_mut(),
                context,
                asked: &mut asked,
            }
            .step();
        }
    }

    pub fn find_path(&self, store: &ActorStore, physics: Option<&Physics>, ask: &FindPath) -> Result<Reply, String> {
        let mesh = self.mesh.as_ref().ok_or("this scene has no navmesh; add `[navmesh]` to it")?;
        let allows = |passage| mesh.access(store, passage, None) != Access::Closed;
        let route = mesh
            .locate(ask.from.into())
            .and_then(|from| Some((from, mesh.approach(from, (ask.to.into(), None), (store, physics), allows)?)));
        Ok(route.map_or(Reply::Nothing, |(from, route)| {
            let points: Vec<_> = [from.point].into_iter().chain(route.corners).collect();
            let length = points.windows(2).map(|leg| leg[0].distance(leg[1])).sum();
            Reply::Path(PathView::new(points.into_iter().map(printed).collect(), length))
        }))
    }

    pub fn view(&self, owner: ObjectRef<'_>) -> Option<AgentView> {
        let agent = self.state.agents.get(&owner.id)?;
        Some(AgentView::new(
            agent.goal.is_some(),
            agent.route.iter().flat_map(|route| &route.corners).copied().map(printed).collect(),
        ))
    }
}
