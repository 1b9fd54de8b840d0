//! The navigation actor: agents that find their way over a Recast navmesh, around each other and through doors.

mod avoid;
mod bake;
mod commands;
mod holes;
mod keys;
mod lattice;
mod mesh;
mod passages;
mod portable;
pub(crate) mod protocol;
pub(crate) mod replies;
mod rooms;
mod search;
mod state;
#[cfg(test)]
mod tests;
mod travel;

use std::borrow::Cow;
use std::sync::Arc;

use cuework_actors::protocol::{ObjectId, hash_of, printed};
use cuework_actors::store::{ActorStore, ObjectRef};
use glam::Vec3;

use crate::Level;
use crate::physics::Physics;
use crate::protocol::{EventKind, ObjectView, Reply};
use crate::state::Names;
use crate::system::{Answer, KeyCompiler, Notice, Object, Phase, Reader, SceneRef, Step, System, SystemContext, World};
use avoid::Crowd;
use keys::AgentKeys;
use passages::Access;
use portable::Portable;
use protocol::{FindPath, NavigationCommand, NavigationRead};
use replies::{AgentView, PathView};
use state::{Agent, State};
use travel::Journey;

pub(crate) use keys::{NavmeshDef, PassageDef};

pub(crate) use mesh::Navmesh;
pub(crate) use rooms::{Regions, Rooms};

const NO_NAVMESH: &str = "this scene has no navmesh; add `[navmesh]` to it";

pub(crate) struct Navigation {
    state: State,
    /// Nothing in a scene without a navmesh, which has no agents either.
    mesh: Option<Arc<Navmesh>>,
    crowd: Crowd,
}

impl Navigation {
    fn new(level: &Level, state: State) -> Self {
        Self { state, mesh: level.navmesh.clone(), crowd: Crowd::default() }
    }

    fn add(&mut self, store: &ActorStore, owner: ObjectRef<'_>) {
        if let Some(spec) = owner.template.keys::<AgentKeys>() {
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

    pub fn is_patrolling(&self, id: ObjectId) -> bool {
        self.state.agents.get(&id).is_some_and(|agent| agent.patrol.is_some())
    }

    /// Takes every agent that has a goal one step towards it.
    fn step(&mut self, context: &mut SystemContext<'_>) {
        let physics = context.world().system::<Physics>();
        let (Some(mesh), store) = (self.mesh.as_deref(), context.store) else { return };
        let passable: Vec<bool> =
            (0..mesh.passages.len()).map(|index| mesh.access(store, index as u32, None) != Access::Closed).collect();
        // A way that has opened may be shorter. Each agent finds out for itself about one that has closed.
        let has_opened = passable.iter().zip(&self.state.passable).any(|(now, before)| *now && !before);
        self.state.passable = passable;
        self.crowd.gather(store, &self.state, physics);
        let mut asked = Vec::new();
        for (index, (&id, agent)) in
            self.state.agents.iter_mut().enumerate().filter(|(_, (_, agent))| agent.goal.is_some())
        {
            let Some((owner, spec)) =
                store.get(id).and_then(|owner| Some((owner, owner.template.keys::<AgentKeys>()?)))
            else {
                continue;
            };
            if has_opened {
                agent.route = None;
            }
            Journey { mesh, owner, spec, agent, index, crowd: &mut self.crowd, physics, context, asked: &mut asked }
                .step();
        }
    }

    fn find_path(&self, store: &ActorStore, physics: Option<&Physics>, ask: &FindPath) -> Result<Reply, String> {
        let mesh = self.mesh.as_ref().ok_or(NO_NAVMESH)?;
        let allows = |passage| mesh.access(store, passage, None) != Access::Closed;
        let route = mesh
            .locate(ask.from.into())
            .and_then(|from| Some((from, mesh.approach(from, (ask.to.into(), None), (store, physics), allows)?)));
        Ok(route.map_or(Reply::Nothing, |(from, route)| {
            let points: Vec<_> = [from.point].into_iter().chain(route.corners).collect();
            let length = points.windows(2).map(|leg| leg[0].distance(leg[1])).sum();
            Reply::Path(PathView { points: points.into_iter().map(printed).collect(), length })
        }))
    }

    fn view(&self, owner: ObjectRef<'_>) -> Option<AgentView> {
        let agent = self.state.agents.get(&owner.id)?;
        Some(AgentView {
            moving: agent.goal.is_some(),
            path: agent.route.iter().flat_map(|route| &route.corners).copied().map(printed).collect(),
        })
    }
}

impl System for Navigation {
    const NAME: &'static str = "navigation";
    const CAN_VETO: bool = false;

    type Settings = ();
    type Keys = ();
    type Command = NavigationCommand;
    type Mail = ();
    type Event = EventKind;
    type State = State;
    type Saved = Portable;

    fn key_compiler() -> Box<dyn KeyCompiler> {
        Box::new(keys::NavigationKeys)
    }

    fn is_needed(SceneRef(scene): SceneRef<'_>) -> bool {
        scene.has_navmesh
    }

    fn open(saved: Portable, world: World<'_>, _: &mut dyn FnMut(&str, String)) -> Self {
        saved.open(&world.systems.level, world.store)
    }

    fn save(state: &State, names: Names<'_>) -> Portable {
        Portable::new(state, names)
    }

    fn state(&self) -> Cow<'_, State> {
        Cow::Borrowed(&self.state)
    }

    fn restore(state: State, world: World<'_>) -> Self {
        Self::new(&world.systems.level, state)
    }

    fn digest(&self) -> u64 {
        if self.mesh.is_some() { hash_of(&self.state) } else { 0 }
    }

    fn command(&mut self, command: NavigationCommand, context: &mut SystemContext<'_>) -> Result<(), String> {
        self.carry_out(&command, context)
    }

    fn notice(&mut self, notice: Notice<'_>, context: &mut SystemContext<'_>) {
        match notice {
            Notice::Spawned(Object(owner)) => self.add(context.store, owner),
            Notice::Despawned(gone) => _ = self.state.agents.remove(&gone.id),
            Notice::Teleported(object) => _ = self.state.agents.entry(object.id()).and_modify(Agent::lose_way),
        }
    }

    fn has_turn(&self, phase: Phase) -> bool {
        phase == Phase::Move && self.is_moving()
    }

    fn turn(&mut self, _: Phase, step: &mut Step<'_>) {
        let _span = tracing::debug_span!("navigation").entered();
        step.run(|context| self.step(context));
    }

    fn describe(&self, Object(owner): Object<'_>, view: &mut ObjectView, _: World<'_>) {
        view.agent = self.view(owner);
    }

    fn summary(&self, _: World<'_>) -> serde_json::Value {
        let agents = &self.state.agents;
        let moving = agents.values().filter(|agent| agent.goal.is_some()).count();
        serde_json::json!({ "polygons": self.polygons().count(), "agents": agents.len(), "moving": moving })
    }

    /// A patrol is a loop.
    fn is_settled(&self, _: World<'_>) -> bool {
        self.state.agents.values().all(|agent| agent.goal.is_none() || agent.patrol.is_some())
    }

    fn is_busy(&self, _: World<'_>) -> bool {
        self.is_moving()
    }
}

impl Reader<NavigationRead> for Navigation {
    fn answer(world: World<'_>, NavigationRead::FindPath(ask): NavigationRead) -> Answer {
        world.system::<Self>().ok_or(NO_NAVMESH)?.find_path(world.store, world.system(), &ask)
    }
}
