//! The parent of the server's actors.
//!
//! kameo's supervisors never forget a child, so each world and each connection has one of its own, which ends with it.

use std::ops::ControlFlow;

use kameo::actor::{Actor, ActorId, ActorRef, WeakActorRef};
use kameo::error::{ActorStopReason, Infallible};

/// It holds what to call its children in the log.
pub(super) struct Supervisor(&'static str);

impl Actor for Supervisor {
    type Args = &'static str;
    type Error = Infallible;

    async fn on_start(children: &'static str, _: ActorRef<Self>) -> Result<Self, Infallible> {
        Ok(Self(children))
    }

    async fn on_link_died(
        &mut self,
        _: WeakActorRef<Self>,
        _: ActorId,
        reason: ActorStopReason,
    ) -> Result<ControlFlow<ActorStopReason>, Infallible> {
        if let ActorStopReason::Panicked(panic) = reason {
            tracing::error!(actor = self.0, %panic, "an actor died and was not restarted");
        }
        Ok(ControlFlow::Continue(()))
    }
}
