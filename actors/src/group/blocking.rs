//! What a run does when a character is in its way: wait, or play back to where it began.

use cuework_config::model::WhenBlocked;
use cuework_config::{Template, Tick, Transform};

use super::path::Path;
use crate::protocol::{
    ActorEvent, Context, CycleMessage, Ending, GroupMessage, Mail, NodeRef, NodeState, ObjectMessage, RunRef,
};
use crate::store::{Group, Object, RunState};

impl Group {
    /// The local poses that its nodes would take in `step`, if it must ask before it takes them.
    pub fn next_poses<'a>(
        &'a self,
        template: &'a Template,
        step: Tick,
    ) -> impl Iterator<Item = (NodeRef, Transform)> + 'a {
        let def = template.group(self.index);
        let asks = def.when_blocked != WhenBlocked::Push
            && matches!(&self.playback, RunState::Playing(clock) if !clock.is_reversing());
        self.driving().filter(move |(_, origin)| asks && origin.is_posed_by(def)).map(move |(track, origin)| {
            let path = Path::new(template, def, self.timing(def), track.action, origin);
            (track.node, path.posture(path.moment(self.time(def, step + 1))).transform)
        })
    }

    /// Takes the place of this step's `Wake`.
    pub(super) fn block(&mut self, owner: &Object, me: RunRef, context: &mut Context<'_>) -> Option<Tick> {
        let (def, step) = (context.template.group(self.index), context.out.tick);
        let time = self.time(def, step);
        if !self.is_blocked {
            context.out.emit(ActorEvent::ActionBlocked {
                object: owner.name().clone(),
                group: self.key_name(context.template).clone(),
            });
        }
        let RunState::Playing(clock) = &mut self.playback else { return None };
        if def.when_blocked == WhenBlocked::Wait {
            clock.pause();
            self.is_blocked = true;
            return Some(step + 1);
        }
        clock.reverse(time, step, def.ramp_in);
        self.head_back(true, context);
        context.out.send(me.object, Mail::Group(me.slot, GroupMessage::Wake));
        None
    }

    pub(super) fn unblock(&mut self, owner: &Object, context: &mut Context<'_>) {
        self.is_blocked = false;
        context.out.emit(ActorEvent::ActionUnblocked {
            object: owner.name().clone(),
            group: self.key_name(context.template).clone(),
        });
    }

    /// Gives the nodes the states that they began with.
    fn head_back(&self, is_moving: bool, context: &mut Context<'_>) {
        for (track, origin) in self.driving() {
            let state = origin.start_state.map(|state| NodeState { state, is_moving });
            context.out.send(track.node.object, ObjectMessage::SetState(track.node.node, state));
        }
    }

    /// Ends a run that has played back, as if it had never begun.
    pub(super) fn undo(&mut self, owner: &Object, me: RunRef, context: &mut Context<'_>) {
        let def = context.template.group(self.index);
        for (track, origin) in self.driving() {
            if origin.is_posed_by(def) {
                context.out.send(track.node.object, ObjectMessage::Place(track.node.node, origin.start));
            }
            context.out.send(track.node.object, ObjectMessage::Dress(track.node.node, origin.start_look.clone()));
        }
        self.head_back(false, context);
        for before in self.cycles_before() {
            context.out.send(me.object, Mail::Cycle(before.key.clone(), CycleMessage::Set(before.index)));
        }
        self.end(Ending::Stopped, None, owner, me, context);
    }
}
