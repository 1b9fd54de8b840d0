//! The navigation actor: agents that find their way over a navmesh that follows the level.
//!
//! The mesh, the search and the crowd are in `cuework-navmesh`. Here is what knows of objects: which colliders count, and
//! how agents deal with goals, doors, links and carriers.

mod carriers;
mod commands;
mod decisions;
mod keys;
mod layout;
mod links;
mod passages;
mod planning;
mod portable;
pub(crate) mod protocol;
mod reads;
pub(crate) mod replies;
mod routing;
mod state;
mod step;
#[cfg(test)]
mod tests;
mod travel;

use std::borrow::Cow;
use std::sync::Arc;

use cuework_actors::protocol::{ObjectId, hash_of};
use cuework_actors::store::{ActorStore, ObjectRef};
use cuework_config::Tick;
use cuework_navmesh::crowd::Crowd;
use cuework_navmesh::{Part, Search};
use glam::Vec3;

use crate::protocol::{EventKind, ObjectView};
use crate::state::Names;
use crate::system::{KeyCompiler, Notice, Object, Phase, SceneRef, Step, System, SystemContext, World};
use crate::{Level, Ongoing};
use portable::Portable;
use protocol::NavigationCommand;
use state::{Agent, Stage, State};

pub(crate) use keys::{AgentKeys, CarrierDef, NavmeshDef, PassageDef};
pub(crate) use layout::BakedMap;

pub(crate) struct Navigation {
    state: State,
    /// Nothing in a scene without a navmesh, which has no agents either.
    baked: Option<Arc<BakedMap>>,
    crowd: Crowd,
    search: Search,
}

/// The whole steps in a time, but at least one.
fn ticks(store: &ActorStore, seconds: f32) -> Tick {
    ((seconds * store.scene().rate.0 as f32 + 1e-3) as Tick).max(1)
}

impl Navigation {
    fn new(level: &Level, mut state: State) -> Self {
        if let Some(baked) = &level.navmesh {
            state.layout.restore(baked, level);
        }
        Self { state, baked: level.navmesh.clone(), crowd: Crowd::default(), search: Search::default() }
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
        self.state.agents.values().any(Agent::is_active)
    }

    /// The corners of each polygon of the usual navmesh, and whether it is in a passage.
    pub fn polygons(&self) -> impl Iterator<Item = (Vec<Vec3>, bool)> {
        let polygons = self.baked.iter().flat_map(|_| self.state.layout.map().meshes[0].polygons());
        polygons.map(|(_, polygon)| {
            (polygon.corners().collect(), polygon.areas.iter().any(|area| matches!(area.part, Part::Side(_))))
        })
    }

    /// The two ends of each link, and each two landings of a carrier that follow each other.
    pub fn shortcuts(owner: ObjectRef<'_>) -> impl Iterator<Item = [Vec3; 2]> {
        let links =
            owner.template.keys::<keys::Links>().into_iter().flat_map(|links| links.0.values().map(|link| link.ends));
        let stops = owner.template.keys::<keys::CarrierDef>().into_iter().flat_map(|carrier| carrier.stops.windows(2));
        let all = links.chain(stops.map(|stops| [stops[0].landing, stops[1].landing]));
        all.map(move |ends| ends.map(|end| layout::anchor(owner).point(end.point)))
    }

    /// The two ends of each link, for each way in which it can be taken.
    pub fn links(owner: ObjectRef<'_>) -> impl Iterator<Item = [Vec3; 2]> {
        let links = owner.template.keys::<keys::Links>().into_iter().flat_map(|links| links.0.values());
        links.flat_map(move |link| {
            let [from, to] = link.ends.map(|end| layout::anchor(owner).point(end.point));
            [[from, to]].into_iter().chain((!link.is_one_way).then_some([to, from]))
        })
    }

    /// A hash of what an agent is about, and if it is on its way, the seconds that it would take with nothing in between.
    pub fn errand(&self, owner: ObjectRef<'_>, store: &ActorStore) -> Option<(u64, Option<f32>)> {
        let (agent, spec) = (self.state.agents.get(&owner.id)?, owner.template.keys::<AgentKeys>()?);
        let here = owner.world(cuework_config::NodeIndex::ROOT).position;
        let distance = agent.goal.and_then(|goal| goal.place(store)).map_or(0.0, |place| place.distance(here));
        let hash = hash_of(&(agent.goal, agent.is_patrolling, agent.stop, agent.stage().is_some()));
        Some((hash, agent.is_active().then(|| distance / agent.speed.unwrap_or(spec.speed))))
    }

    pub fn is_patrolling(&self, id: ObjectId) -> bool {
        self.state.agents.get(&id).is_some_and(|agent| agent.is_patrolling)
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

    fn admit(&mut self, arrivals: Portable, _: Names<'_>, world: World<'_>) -> Result<(), String> {
        arrivals.admit(self, world.store);
        Ok(())
    }

    fn state(&self) -> Cow<'_, State> {
        Cow::Borrowed(&self.state)
    }

    fn restore(state: State, world: World<'_>) -> Self {
        Self::new(&world.systems.level, state)
    }

    fn prepare(&self, state: &mut State, world: World<'_>) {
        if let Some(baked) = &self.baked {
            state.layout.restore_from(&self.state.layout, baked, world.store.scene());
        }
    }

    fn digest(&self) -> u64 {
        let agents = self.state.agents.digest(|id, agent| hash_of(&(id, agent)));
        if self.baked.is_some() { hash_of(&(agents, self.state.layout.digest())) } else { 0 }
    }

    fn command(&mut self, command: NavigationCommand, context: &mut SystemContext<'_>) -> Result<(), String> {
        self.carry_out(&command, context)
    }

    fn notice(&mut self, notice: Notice<'_>, context: &mut SystemContext<'_>) {
        let (Some(baked), store) = (&self.baked, context.store) else { return };
        match notice {
            Notice::Spawned(Object(owner)) => {
                if !self.state.layout.add(baked, store, owner) {
                    context.emit(EventKind::OutOfBounds { object: owner.name().clone() });
                }
                self.add(store, owner);
            }
            Notice::Despawned(gone) => {
                self.state.layout.remove(baked, store.scene(), (gone.id, store.scene().template(gone.template)));
                if let Some(Stage::Crossing(crossing)) =
                    self.state.agents.remove(&gone.id).as_ref().and_then(Agent::stage)
                {
                    let [_, ended] = crossing.events(&gone.name);
                    context.emit(ended);
                }
            }
            Notice::Reparented(object) => {
                for owner in store.family(object.id()).into_iter().filter_map(|id| store.get(id)) {
                    self.state.layout.add(baked, store, owner);
                }
            }
            Notice::Teleported(object) => {
                let Some(agent) = self.state.agents.get_mut(&object.id()) else { return };
                if let Some(Stage::Crossing(crossing)) = agent.stage() {
                    let [_, ended] = crossing.events(object.name());
                    context.emit(ended);
                }
                agent.enter(None);
                (agent.walker.spot, agent.rests_at, agent.home) = (None, None, None);
            }
        }
    }

    fn has_turn(&self, phase: Phase) -> bool {
        phase == Phase::Move && self.baked.is_some()
    }

    fn turn(&mut self, _: Phase, step: &mut Step<'_>) {
        let _span = tracing::debug_span!("navigation").entered();
        let (Some(baked), tick) = (self.baked.clone(), step.scheduler.lend().2.tick) else { return };
        let (store, moved) = step.scheduler.moved_nodes();
        let changed = self.state.layout.follow(&baked, store, moved, tick);
        if !changed.is_empty() {
            self.hear_of_changes(&changed, store);
        }
        if self.is_moving() || (!self.state.agents.is_empty() && self.state.layout.swings().next().is_some()) {
            step.run(|context| self.move_agents(&baked, context));
        }
    }

    fn describe(&self, Object(owner): Object<'_>, view: &mut ObjectView, world: World<'_>) {
        view.agent = self.view(owner, world.store);
    }

    fn summary(&self, _: World<'_>) -> serde_json::Value {
        let (agents, changes) = (&self.state.agents, self.state.layout.change_count());
        let moving = agents.values().filter(|agent| agent.goal.is_some()).count();
        let polygons = self.baked.as_ref().map_or(0, |_| self.state.layout.map().meshes[0].polygons().count());
        serde_json::json!({ "polygons": polygons, "changes": changes, "agents": agents.len(), "moving": moving })
    }

    /// A patrol is a loop, and so is giving way to one.
    fn is_settled(&self, _: World<'_>) -> bool {
        let mut agents = self.state.agents.values();
        let has_patrol = agents.clone().any(|agent| agent.is_patrolling);
        self.state.layout.is_settled()
            && agents.all(|agent| agent.is_patrolling || !agent.is_active() || (has_patrol && agent.goal.is_none()))
    }

    fn is_busy(&self, _: World<'_>) -> bool {
        self.is_moving()
    }

    fn ongoing(&self, world: World<'_>) -> Vec<Ongoing> {
        let crossings = self.state.agents.iter().filter_map(|(&id, agent)| match agent.stage()? {
            Stage::Crossing(crossing) => Some(crossing.events(world.get(id)?.name())),
            _ => None,
        });
        crossings.collect()
    }
}
