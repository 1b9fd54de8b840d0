//! What navigation can be told.

use cuework_actors::runtime::SystemContext;
use cuework_config::{Command, Destination};
use glam::Vec3;

use super::Navigation;
use super::state::Goal;
use crate::physics::Physics;

impl Navigation {
    pub fn takes(command: &Command) -> bool {
        matches!(command, Command::GoTo(_) | Command::Halt(_))
    }

    pub fn command(
        &mut self,
        command: &Command,
        physics: Option<&mut Physics>,
        context: &mut SystemContext<'_>,
    ) -> Result<(), String> {
        let owner = context.store.require(command.object().ok_or("this command names no object")?)?;
        let agent = self
            .state
            .agents
            .get_mut(&owner.id)
            .ok_or_else(|| format!("`{}` is not an agent; give it `agent = {{}}`", owner.name()))?;
        let target = if let Command::GoTo(go) = command { Some(&go.target) } else { None };
        if let Some(Destination::Object(name)) = target {
            context.store.require(name)?;
        }
        agent.head_for(target.map(|target| Goal::new(target, context.store)));
        if let Some(physics) = physics {
            physics.set_walk(owner.id, Vec3::ZERO);
        }
        Ok(())
    }
}
