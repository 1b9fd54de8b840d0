//! What navigation answers.

use cuework_actors::protocol::printed;
use cuework_actors::store::{ActorStore, ObjectRef};
use cuework_config::Destination;
use cuework_navmesh::Search;

use super::Navigation;
use super::commands::not_an_agent;
use super::keys::AgentKeys;
use super::planning::Planner;
use super::protocol::{FindPath, NavigationRead};
use super::replies::{AgentView, GaveUpView, HeldUpView, PathView};
use super::state::{Goal, Stage};
use crate::protocol::Reply;
use crate::system::{Answer, Reader, World};

const NO_NAVMESH: &str = "this scene has no navmesh; add `[navmesh]` to it";

impl Navigation {
    fn find_path(&self, world: World<'_>, ask: &FindPath) -> Answer {
        let (baked, layout, store) = (self.baked.as_deref().ok_or(NO_NAVMESH)?, &self.state.layout, world.store);
        let agent = ask.agent.as_ref().map(|name| store.require(name)).transpose()?;
        if let Some(other) = agent.filter(|agent| !self.state.agents.contains_key(&agent.id)) {
            return Err(not_an_agent(other));
        }
        let mesh = &layout.map().meshes[agent.map_or(0, |agent| baked.size_of(agent.template_id()))];
        let (physics, agent) = (world.system(), agent.map(|agent| agent.id));
        let mut planner = Planner {
            store,
            physics,
            baked,
            layout,
            mesh,
            agent,
            shunned: &[],
            takes_shortcuts: true,
            minds_leaves: true,
        };
        let from = mesh.spots(ask.from.into()).next();
        let path =
            from.and_then(|from| Some((from, planner.find(&mut Search::default(), from, ask.to.into(), None).ok()?)));
        Ok(path.map_or(Reply::Nothing, |(from, path)| {
            let mut points: Vec<_> = [mesh.lift(from)].into_iter().chain(path.points()).collect();
            if points[0] == points[1] {
                points.remove(0);
            }
            let length = points.windows(2).map(|leg| leg[0].distance(leg[1])).sum();
            Reply::Path(PathView { points: points.into_iter().map(printed).collect(), length })
        }))
    }

    pub(crate) fn view(&self, owner: ObjectRef<'_>, store: &ActorStore) -> Option<AgentView> {
        let (agent, spec) = (self.state.agents.get(&owner.id)?, owner.template.keys::<AgentKeys>()?);
        let name = |id| store.get(id).map(|other| other.name().clone());
        let onward =
            agent.plan.iter().flat_map(|plan| plan.onward.as_deref()).flat_map(|(_, points)| points.iter().copied());
        let corners = agent.walker.route.iter().filter(|_| agent.goal.is_some()).flat_map(|route| route.corners());
        Some(AgentView {
            moving: agent.goal.is_some(),
            path: corners.chain(onward).map(printed).collect(),
            goal: agent.goal.and_then(|goal| match goal {
                Goal::Point(point) => Some(Destination::Point(printed(point))),
                Goal::Object(id) => name(id).map(Destination::Object),
                Goal::Missing => None,
            }),
            patrolling: agent.is_patrolling,
            speed: agent.speed.unwrap_or(spec.speed),
            held_up: agent.delay.map(|(reason, by)| HeldUpView { reason, by: by.and_then(name) }),
            gave_up: agent.gave_up.map(|(reason, by)| GaveUpView { reason, by: by.and_then(name) }),
            // Less is only the time between two looks at its progress.
            stuck: if agent.walker.stuck > 0.4 { agent.walker.stuck } else { 0.0 },
            link: if let Some(Stage::Crossing(crossing)) = agent.stage() {
                Some(crossing.names[1].clone())
            } else {
                None
            },
        })
    }
}

impl Reader<NavigationRead> for Navigation {
    fn answer(world: World<'_>, NavigationRead::FindPath(ask): NavigationRead) -> Answer {
        world.system::<Self>().ok_or(NO_NAVMESH)?.find_path(world, &ask)
    }
}
