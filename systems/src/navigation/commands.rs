//! What navigation can be told.

use cuework_config::Destination;
use glam::Vec3;

use super::Navigation;
use super::protocol::NavigationCommand;
use super::state::Goal;
use crate::physics::{Physics, PhysicsMail};
use crate::system::SystemContext;

impl Navigation {
    pub(super) fn carry_out(
        &mut self,
        command: &NavigationCommand,
        context: &mut SystemContext<'_>,
    ) -> Result<(), String> {
        let owner = context.store.require(command.object().expect("every command for navigation names an agent"))?;
        let agent = self
            .state
            .agents
            .get_mut(&owner.id)
            .ok_or_else(|| format!("`{}` is not an agent; give it `agent = {{}}`", owner.name()))?;
        let target = match command {
            NavigationCommand::GoTo(go) => Some(&go.target),
            NavigationCommand::Halt(_) => None,
        };
        if let Some(Destination::Object(name)) = target {
            context.store.require(name)?;
        }
        agent.head_for(target.map(|target| Goal::new(target, context.store)));
        if owner.template.is_character {
            context.send::<Physics>(owner.id, PhysicsMail::Walk(Vec3::ZERO));
        }
        Ok(())
    }
}
