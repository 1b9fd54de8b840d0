//! A panic, contained to its simulation.

use std::any::Any;

use cuework_config::Tick;

use super::ActorStore;
use crate::protocol::Delivery;

/// A step panicked. That simulation cannot go on until it is restored; others are unharmed.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("step {tick} failed in {actor}, handling {message}: {panic}")]
#[non_exhaustive]
pub struct Failure {
    /// The step.
    pub tick: Tick,
    /// The actor that was at work, such as `door/Open`.
    pub actor: String,
    /// The kind of message that it was handling.
    pub message: String,
    /// What the panic said.
    pub panic: String,
}

/// The actor of a failure that came while no object or text was at work.
pub const NO_ACTOR: &str = "the scheduler";

impl Failure {
    pub(super) fn new(
        store: &ActorStore,
        delivery: Option<Delivery>,
        busy_text: Option<(u32, &str)>,
        payload: &(dyn Any + Send),
    ) -> Self {
        let actor = delivery.and_then(|Delivery { to, run, .. }| {
            let owner = store.get(to)?;
            Some(match run.and_then(|run| owner.actors.groups.get(run.0 as usize)) {
                Some(group) => format!("{}/{}", owner.name(), group.key_name(owner.template)),
                None => owner.name().to_string(),
            })
        });
        let busy_name = || Some(store.scene.texts.defs.get_index(busy_text?.0 as usize)?.0.to_string());
        let message = busy_text.map(|(_, message)| message).or(delivery.map(|delivery| delivery.message));
        let text = payload.downcast_ref::<&str>().copied().or(payload.downcast_ref::<String>().map(String::as_str));
        Self {
            tick: store.world_tick(),
            actor: actor.or_else(busy_name).unwrap_or_else(|| NO_ACTOR.to_owned()),
            message: message.unwrap_or("the step").to_owned(),
            panic: text.unwrap_or("no message").to_owned(),
        }
    }
}
