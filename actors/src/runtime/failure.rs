//! A panic, contained to its simulation.

use std::any::Any;

use cuework_config::Tick;

use super::Stage;
use super::mail::Delivery;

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

impl Failure {
    pub(super) fn new(stage: &Stage, delivery: Option<Delivery>, payload: &(dyn Any + Send)) -> Self {
        let actor = delivery.and_then(|Delivery { to, run, .. }| {
            let owner = stage.get(to)?;
            Some(match run.and_then(|run| owner.family.groups.get(run.0 as usize)) {
                Some(group) => format!("{}/{}", owner.name(), group.key_name(owner.template)),
                None => owner.name().to_string(),
            })
        });
        let text = payload.downcast_ref::<&str>().copied().or(payload.downcast_ref::<String>().map(String::as_str));
        Self {
            tick: stage.tick,
            actor: actor.unwrap_or_else(|| "the scheduler".to_owned()),
            message: delivery.map_or("the step", |delivery| delivery.message).to_owned(),
            panic: text.unwrap_or("no message").to_owned(),
        }
    }
}
