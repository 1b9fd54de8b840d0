//! The mail that systems may send to objects. It is delivered when the sender's turn is over.

use std::sync::Arc;

use cuework_config::command::StoredCommand;
use cuework_config::{Name, NodeIndex, Transform, Var};
use glam::{Quat, Vec3};

use crate::protocol::{
    ActorEvent, DeferredMessage, Driver, GroupMessage, Mail, Memory, NodeRef, ObjectId, ObjectMessage, Outbox, Posture,
    RunSlot, Sender, Socket,
};
use crate::store::{ActorStore, ObjectRef};

impl Outbox {
    /// Has what is held over from now on count against the limit of `object`.
    pub fn speak_for(&mut self, object: ObjectId) {
        self.sender = Sender { object, ..Sender::default() };
    }

    /// Asks for a node to stand at a pose in the world, unless a run poses it.
    pub fn place(&mut self, store: &ActorStore, owner: ObjectRef<'_>, node: NodeIndex, position: Vec3, rotation: Quat) {
        if store.is_posed(owner, node) {
            return;
        }
        let (parent, scale) = (owner.parent_world(node), owner.object.posture(node, owner.template).transform.scale);
        let local = match parent == Transform::IDENTITY {
            true => Transform { position, rotation, scale },
            false => {
                Transform { position: parent.local_point(position), rotation: parent.local_rotation(rotation), scale }
            }
        };
        self.send(owner.id, ObjectMessage::Place(node, Posture::unknown(local)));
    }

    /// Turns an object that is hung about its own Y, unless a run drives it.
    pub fn turn_hung(&mut self, owner: ObjectRef<'_>, radians: f32) {
        let local = owner.local(NodeIndex::ROOT);
        let rotation = (local.rotation * Quat::from_rotation_y(radians)).normalize();
        if !owner.is_driven(NodeIndex::ROOT) {
            self.send(
                owner.id,
                ObjectMessage::Place(NodeIndex::ROOT, Posture::unknown(Transform { rotation, ..local })),
            );
        }
    }

    /// Tells a node where the joint that it hangs on is now.
    pub fn follow(&mut self, node: NodeRef, socket: Socket) {
        self.send(node.object, ObjectMessage::Follow(node.node, socket));
    }

    /// Has the run that has just taken a joint's handle set out from this pose.
    pub fn rebase(&mut self, owner: ObjectRef<'_>, handle: NodeIndex, pose: Transform) {
        if let Driver::Driven(run) = owner.object.nodes[handle.get()].driver {
            self.send(run.object, Mail::Group(run.slot, GroupMessage::Rebase(owner.id.node(handle), pose)));
        }
    }

    /// Has `object` run a verb in the next Decide.
    pub fn hold_verb(&mut self, object: ObjectId, verb: Name, instigator: ObjectId) {
        self.hold(object, Some(instigator), DeferredMessage::Verb(verb));
    }

    /// Has a command run in the next Decide. An address in its `object` is followed from `owner`.
    pub fn hold_command(&mut self, owner: ObjectId, command: StoredCommand) {
        self.sender = Sender { object: owner, slot: RunSlot(u32::MAX), ..Sender::default() };
        self.hold(owner, None, DeferredMessage::Command(Arc::new(command)));
    }

    /// Has `player` use a choice of the point that it has held its button on, in the next Decide.
    pub fn confirm(&mut self, player: ObjectId, point: NodeRef, choice: u32) {
        self.hold(point.object, Some(player), DeferredMessage::Use { node: point.node, choice });
        self.send(player, ObjectMessage::Press(None));
    }

    /// Has one `enter` tag of a rule that retries run in the next Decide.
    pub fn hold_rule_tag(&mut self, owner: ObjectId, rule: u32, tag: u32, is_retry: bool) {
        self.hold(owner, None, DeferredMessage::Enter { rule, tag, is_retry });
    }

    /// Tells an object whether the gates of one of its rules hold.
    pub fn set_rule(&mut self, owner: ObjectId, rule: u32, holds: bool) {
        self.send(owner, ObjectMessage::RuleHolds(rule, holds));
    }

    /// Tells an interactor which point it looks at.
    pub fn set_focus(&mut self, player: ObjectId, point: Option<NodeRef>) {
        self.send(player, ObjectMessage::Focus(point));
    }

    /// Has an object's eye be so many metres below where it was declared.
    pub fn lower_eye(&mut self, owner: ObjectRef<'_>, metres: f32) {
        if owner.eye_drop() != metres {
            self.send(owner.id, ObjectMessage::LowerEye(metres));
        }
    }

    /// Sets a variable, by its position in the template.
    pub fn set_var(&mut self, owner: ObjectRef<'_>, index: usize, value: Var) {
        if owner.vars()[index] != value {
            self.send(owner.id, ObjectMessage::SetVar(index, value));
        }
    }

    /// Tells an object who is in its zone.
    pub fn set_occupants(&mut self, owner: ObjectId, occupants: Vec<ObjectId>) {
        debug_assert!(occupants.is_sorted(), "occupants are compared as a sorted list");
        self.send(owner, ObjectMessage::Occupy(occupants));
    }

    /// Has an object keep what a callback of its script has left.
    pub fn remember(&mut self, owner: ObjectRef<'_>, memory: Memory) {
        if owner.memory() != Some(&memory) {
            self.send(owner.id, ObjectMessage::Remember(memory));
        }
    }

    /// Switches an object's script off, with its state as it was.
    pub fn fail_script(&mut self, store: &ActorStore, owner: ObjectRef<'_>, message: String) {
        let failed = owner.script(&store.scene).map(|script| script.hash);
        self.send(owner.id, ObjectMessage::Remember(Memory { failed, ..owner.memory().cloned().unwrap_or_default() }));
        self.emit(ActorEvent::ScriptFailed { object: owner.name().clone(), message });
    }
}
