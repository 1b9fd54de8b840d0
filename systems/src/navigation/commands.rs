//! What navigation can be told.

use cuework_actors::store::ObjectRef;
use cuework_config::Destination;
use cuework_config::limits::MAX_SPEED;
use glam::Vec3;

use super::Navigation;
use super::keys::AgentKeys;
use super::protocol::NavigationCommand;
use super::state::Goal;
use crate::physics::{Physics, PhysicsMail};
use crate::system::SystemContext;

pub(super) fn not_an_agent(owner: ObjectRef<'_>) -> String {
    format!("`{}` is not an agent; give it `agent = {{}}`", owner.name())
}

/// An address stands for the oldest object that it matches, as seen from the agent.
fn goal(target: &Destination, agent: ObjectRef<'_>, context: &SystemContext<'_>) -> Result<Goal, String> {
    let store = context.store;
    let Destination::Object(name) = target else { return Ok(Goal::new(target, store)) };
    store.find(name, agent.id, context.instigator().map(|who| who.id())).map(|target| Goal::Object(target.id))
}

impl Navigation {
    pub(super) fn carry_out(
        &mut self,
        command: &NavigationCommand,
        context: &mut SystemContext<'_>,
    ) -> Result<(), String> {
        let owner = context.store.require(command.object().expect("every command for navigation names an agent"))?;
        let found = self.state.agents.get_mut(&owner.id).zip(owner.template.keys::<AgentKeys>());
        let (agent, spec) = found.ok_or_else(|| not_an_agent(owner))?;
        match command {
            NavigationCommand::GoTo(go) => {
                let speed = go.speed.map(|speed| speed as f32);
                if speed.is_some_and(|speed| speed <= 0.0 || speed > MAX_SPEED) {
                    return Err("`speed` must be above 0, and up to 400".to_owned());
                }
                let goal = Some(goal(&go.target, owner, context)?);
                // Told again what it is doing, it keeps its place in any queue.
                if agent.goal == goal && !agent.is_patrolling {
                    agent.speed = speed;
                    return Ok(());
                }
                agent.head_for(goal);
                agent.speed = speed;
            }
            NavigationCommand::Halt(_) => agent.head_for(None),
            NavigationCommand::Patrol(_) if spec.patrol.is_empty() => {
                return Err(format!("`{}` has no patrol; give it `agent.patrol`", owner.name()));
            }
            NavigationCommand::Patrol(_) if agent.is_patrolling => return Ok(()),
            NavigationCommand::Patrol(_) => agent.patrol_to(agent.stop, spec, context.store),
        }
        if owner.template.is_character {
            context.send::<Physics>(owner.id, PhysicsMail::Walk(Vec3::ZERO));
        }
        Ok(())
    }
}
