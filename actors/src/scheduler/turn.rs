//! What the scheduler lends to a system for its turn.

use std::sync::Arc;

use cuework_config::command::StoredCommand;

use super::Scheduler;
use crate::protocol::{Cause, Delivery, HeldMessage, NodeRef, ObjectId, Outbox, SystemMail};
use crate::store::{ActorStore, Judge};
use crate::text::TextActors;
use crate::workers::Task;

impl Scheduler {
    /// The facts to read, and the outbox to send through. [`Scheduler::deliver_all`] must follow.
    #[inline]
    pub fn lend(&mut self) -> (&ActorStore, &TextActors, &mut Outbox) {
        (&self.store, &self.texts, &mut self.out)
    }

    /// The text actors.
    pub fn texts(&self) -> &TextActors {
        &self.texts
    }

    /// Names the system or command that is at work, for the report of a panic.
    #[inline]
    pub fn blame(&mut self, name: &'static str) {
        self.out.delivery = Some(Delivery { to: ObjectId(u32::MAX), run: None, message: name });
    }

    /// Whether any mail has gathered for the systems.
    #[inline]
    pub fn has_system_mail(&self) -> bool {
        !self.out.notices.is_empty()
    }

    /// Moves the mail that has gathered for the systems to `mail`, each with its cause.
    #[inline]
    pub fn take_system_mail(&mut self, mail: &mut Vec<(Cause, SystemMail)>) {
        mail.extend(self.out.notices.drain(..).map(|(_, notice)| notice));
    }

    /// Runs the tasks at the positions `due` on all threads, if their `work` is worth that.
    pub fn share<T: Task>(&mut self, tasks: &mut [Option<Box<T>>], due: &[u32], work: usize) {
        if let Some((_, panic)) = self.pool.share(tasks, due, work, &self.store.scene, self.store.tick) {
            std::panic::resume_unwind(panic);
        }
    }

    /// The commands that are held over to the next Decide.
    pub fn held_commands(&self) -> impl Iterator<Item = &StoredCommand> {
        self.held.iter().filter_map(HeldMessage::command)
    }

    /// Sets who is asked about every verb in this `position` among the judges.
    pub fn set_judge(&mut self, position: usize, judge: Option<Arc<dyn Judge>>) {
        let judges = &mut self.store.judges;
        judges.resize(judges.len().max(position + 1), None);
        judges[position] = judge;
    }

    /// The watched nodes that have moved or been switched since the last call of this, with repeats.
    pub fn newly_moved_nodes(&mut self) -> (&ActorStore, &[NodeRef]) {
        self.store.take_moved_nodes(&mut self.moved_nodes);
        let known = std::mem::replace(&mut self.reported_nodes, self.moved_nodes.len());
        (&self.store, &self.moved_nodes[known..])
    }

    /// The watched nodes that have moved or been switched in this step, with repeats.
    pub fn moved_nodes(&mut self) -> (&ActorStore, &[NodeRef]) {
        self.store.take_moved_nodes(&mut self.moved_nodes);
        (&self.store, &self.moved_nodes)
    }
}
