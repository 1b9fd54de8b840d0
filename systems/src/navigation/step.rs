//! Navigation's turn: the map follows the level, links and carriers serve those who wait, and then each agent moves.

use std::collections::{BTreeMap, BTreeSet};

use cuework_actors::protocol::ObjectId;
use cuework_actors::store::{ActorStore, ObjectRef};
use cuework_config::NodeIndex;
use cuework_navmesh::crowd::Member;
use cuework_navmesh::{Label, Part, TileKey};
use glam::Vec3Swizzles;

use super::carriers::{Carrier, Passenger};
use super::decisions::ask;
use super::keys::AgentKeys;
use super::layout::{BakedMap, Swing, owner_of};
use super::planning::flat_length;
use super::routing::REVIEW;
use super::state::{Stage, State};
use super::travel::Journey;
use super::{Navigation, links, ticks};
use crate::physics::{Character, Physics};
use crate::system::SystemContext;

/// Metres that an agent keeps from others beyond its radius, unless it is a character whose skin is thicker.
const SKIN: f32 = 0.02;

impl Navigation {
    /// Has agents find their feet again on tiles that have changed, and plan again if a way as short could touch one.
    pub(super) fn hear_of_changes(&mut self, changed: &[TileKey], store: &ActorStore) {
        let (tiling, keys) = (self.state.layout.map().meshes[0].tiling, rustc_hash::FxHashSet::from_iter(changed));
        for (&id, agent) in self.state.agents.all_mut() {
            agent.walker.spot.take_if(|spot| keys.contains(&spot.polygon.tile));
            let (Some(plan), Some(route), Some(owner)) = (&mut agent.plan, &agent.walker.route, store.get(id)) else {
                continue;
            };
            let own = owner.world(NodeIndex::ROOT).position.xz();
            let beyond = plan
                .onward
                .as_deref()
                .map_or(0.0, |(hop, points)| hop.points[0].distance(hop.points[1]) + flat_length(points));
            // The end of a route may be a little way from its aim.
            let length = f64::from(route.leg(own).left + beyond) + 2.0;
            plan.is_stale = plan.is_stale
                || changed.iter().any(|&key| {
                    tiling.distance(key, own.as_dvec2()) + tiling.distance(key, plan.aim.xz().as_dvec2()) <= length
                });
        }
    }

    /// Fills the crowd. It gives the agents' objects in order, and whether any agent deals with a link or a carrier.
    fn gather<'a>(
        &mut self,
        baked: &BakedMap,
        store: &'a ActorStore,
        physics: Option<&Physics>,
    ) -> (Vec<ObjectRef<'a>>, bool) {
        let (mut owners, mut has_transits) = (Vec::with_capacity(self.state.agents.len()), false);
        let width = |character: &Character| character.radius + character.skin_width;
        self.crowd.clear();
        for (&id, agent) in self.state.agents.iter() {
            let owner = store.get(id).expect("an agent is removed with its object");
            let profile = &self.state.layout.map().meshes[baked.size_of(owner.template_id())].profile;
            let character = owner.template.is_character.then(|| owner.template.keys::<Character>()).flatten();
            let radius = character.map_or(0.0, width).max(profile.radius + SKIN);
            let mut member = Member::new(id.to_bits(), owner.world(NodeIndex::ROOT).position, radius, profile.height);
            (member.is_walking, member.rests_at) = (agent.goal.is_some(), agent.rests_at);
            // One that is on a link keeps its landing free.
            if let Some(Stage::Crossing(crossing)) = agent.stage() {
                member.position = crossing.ends[1];
            }
            self.crowd.add(member, Some(&agent.walker), owner.is_enabled(NodeIndex::ROOT));
            owners.push(owner);
            has_transits |= agent.transit.is_some();
        }
        for (id, position, velocity) in physics.into_iter().flat_map(Physics::characters) {
            let owner = store.get(id).filter(|owner| owner.template.keys::<AgentKeys>().is_none());
            if let Some((owner, character)) = owner.and_then(|owner| Some((owner, owner.template.keys::<Character>()?)))
            {
                let mut member = Member::new(id.to_bits(), position, width(character), character.height);
                member.velocity = velocity.xz();
                self.crowd.add(member, None, owner.is_enabled(NodeIndex::ROOT));
            }
        }
        self.crowd.close();
        (owners, has_transits)
    }

    /// Gives turns at links, and places on carriers. It gives the carriers that someone is getting on or off.
    fn serve(&mut self, context: &mut SystemContext<'_>) -> BTreeSet<ObjectId> {
        let (State { agents, layout }, store) = (&mut self.state, context.store);
        let (mut users, mut busy) = (BTreeMap::<Label, Vec<Passenger<'_>>>::new(), BTreeSet::new());
        for (agent, &member) in agents.all_mut().values_mut().zip(&self.crowd.members) {
            if let Some(label) = agent.transit.as_ref().map(|transit| transit.hop.label) {
                users.entry(label).or_default().push(Passenger { agent, member });
            }
        }
        for (label, mut passengers) in users {
            if label.part != Part::Carrier {
                links::serve(&mut passengers.into_iter().map(|passenger| passenger.agent).collect::<Vec<_>>());
            } else if let Some(carrier) = Carrier::of(store, layout, owner_of(label)) {
                passengers.sort_by_key(|passenger| passenger.agent.transit.as_ref().map(|transit| transit.since));
                let call = carrier.serve(&mut passengers, store, &mut self.crowd, context.level_tick());
                if let Some((verb, agent)) = call.and_then(|(verb, agent)| Some((verb, store.get(agent)?))) {
                    ask(context.out, agent, (carrier.owner.id, verb), "Carrier");
                }
                let is_busy = passengers
                    .iter()
                    .any(|passenger| matches!(passenger.agent.stage(), Some(Stage::Boarding(_) | Stage::Leaving)));
                busy.extend(is_busy.then_some(carrier.owner.id));
            }
        }
        busy
    }

    /// The doors that swing towards members of the crowd, by the numbers of those.
    fn threats(&mut self) -> BTreeMap<u32, (ObjectId, Swing)> {
        let mut threats = BTreeMap::new();
        for (door, swing) in self.state.layout.swings() {
            let within = self.crowd.around(swing.span(), 0.0).filter(|(_, member)| swing.threatens(member));
            threats.extend(within.map(|(number, _)| (number, (door, swing))));
        }
        threats
    }

    pub(super) fn move_agents(&mut self, baked: &BakedMap, context: &mut SystemContext<'_>) {
        let (store, physics, tick) = (context.store, context.world().system::<Physics>(), context.level_tick());
        let (owners, has_transits) = self.gather(baked, store, physics);
        let busy = if has_transits { self.serve(context) } else { BTreeSet::new() };
        let (threats, mut asked) = (self.threats(), Vec::new());
        let Self { state: State { agents, layout }, crowd, search, .. } = self;
        if tick.is_multiple_of(ticks(store, REVIEW)) {
            crowd.give_turns(
                agents.all_mut().values_mut().map(|agent| &mut agent.walker).enumerate(),
                tick,
                store.scene().rate.step_seconds(),
            );
        }
        let mut owners = owners.into_iter().enumerate();
        agents.update(|_, agent| {
            let Some((index, owner)) = owners.next() else { return false };
            let threat = threats.get(&(index as u32)).copied();
            let is_disturbed = threat.is_some() || crowd.is_pushed(index);
            // A player's character, or one that the host has set walking, is not its to move.
            let is_driven =
                || owner.template.is_controlled || physics.is_some_and(|physics| physics.is_walking(owner.id));
            let Some(spec) =
                owner.template.keys::<AgentKeys>().filter(|_| agent.is_active() || (is_disturbed && !is_driven()))
            else {
                return false;
            };
            let mesh = &layout.map().meshes[baked.size_of(owner.template_id())];
            let is_served = agent.transit.as_ref().is_some_and(|transit| busy.contains(&owner_of(transit.hop.label)));
            let asked = &mut asked;
            Journey {
                baked,
                layout,
                mesh,
                owner,
                spec,
                agent,
                index,
                crowd,
                search,
                physics,
                context,
                asked,
                threat,
                is_served,
            }
            .step();
            true
        });
    }
}
