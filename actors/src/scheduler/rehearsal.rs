//! What a preview does to a scratch world, and no command can.

use cuework_config::{Name, Seconds};

use super::Scheduler;
use crate::object::Dispatcher;
use crate::protocol::{DeferredMessage, ObjectId, Order};

/// A run that is started or posed whatever its gates, its vetoes and its nodes' drivers say.
#[derive(Clone)]
pub struct ForcedRun {
    /// Whose it is.
    pub object: ObjectId,
    /// One of [`crate::store::ActorStore::keys`].
    pub key: Name,
    /// The seconds to pose it at, in place of starting it.
    pub seek: Option<f64>,
}

impl Scheduler {
    /// Forgets all that is held over but commands, so that no rule or zone starts a verb in the next step.
    pub fn drop_held_verbs(&mut self) {
        self.held.retain(|held| matches!(held.deferred, DeferredMessage::Command(_) | DeferredMessage::Animate(..)));
    }

    /// Carries out those that have been asked for since the last step.
    #[cold]
    pub(super) fn force_runs(&mut self) {
        for ForcedRun { object, key, seek } in std::mem::take(&mut self.forced_runs) {
            let Some(owner) = self.store.get(object) else { continue };
            let Some(key) = self.store.runs(owner).swap_remove(&key) else { continue };
            let (caller, plan) = self.store.plan(owner, &key);
            let is_lost = owner.template.group(key.group).offset_target.is_some() && plan.anchor.is_none();
            if plan.is_empty() || is_lost || (seek.is_some() && plan.needs_no_nodes) {
                continue;
            }
            let seek = seek.map(|seconds| self.store.scene.rate.time(Seconds(seconds)));
            Dispatcher { store: &self.store, out: &mut self.out, cascade: &mut self.cascade }
                .clear_the_way(Order { key, plan, via: None, caller, seek }, owner);
            self.deliver_all();
        }
    }
}
