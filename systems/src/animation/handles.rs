//! Joints that groups drive. A group moves a joint's handle, and the mesh reads that.

use cuework_actors::protocol::Outbox;
use cuework_actors::store::{ActorStore, ObjectRef};
use cuework_config::{NodeIndex, Seconds, Transform};

use super::blending::{Scratch, mix};
use super::flips;
use super::mesh::AnimatedMesh;
use super::mixing::Score;
use super::pose::{Doubts, Pose};
use super::state::Fade;

/// How long a joint takes to go back to its animator.
const RELEASE: Seconds = Seconds(0.1);

/// The handle of a joint of a node's model, which must be one of its object's rigs.
pub(super) fn handle_of(owner: ObjectRef<'_>, node: NodeIndex, joint: u32) -> NodeIndex {
    NodeIndex(owner.template.node(node).handles.expect("every rig has handles").0 + joint)
}

fn is_near(a: &Transform, b: &Transform) -> bool {
    a.position.abs_diff_eq(b.position, 1e-6)
        && a.scale.abs_diff_eq(b.scale, 1e-6)
        && [b.rotation, -b.rotation].into_iter().any(|rotation| a.rotation.abs_diff_eq(rotation, 1e-5))
}

impl AnimatedMesh {
    pub fn read_handles(&mut self, owner: ObjectRef<'_>) {
        for (joint, local) in &mut self.handled {
            *local = owner.local(handle_of(owner, self.node.node, *joint));
        }
    }

    /// Hears that a group has moved a joint's handle.
    pub fn note_handle(&mut self, owner: ObjectRef<'_>, joint: u32) {
        if self.handled.iter().all(|&(known, _)| known != joint) {
            self.handled.push((joint, Transform::IDENTITY));
        }
        self.read_handles(owner);
    }

    /// Hands a joint to the run that has just taken its handle, and tells that run where the joint really is.
    pub fn give_joint(&mut self, owner: ObjectRef<'_>, joint: u32, store: &ActorStore, out: &mut Outbox) {
        self.note_handle(owner, joint);
        let handle = handle_of(owner, self.node.node, joint);
        if owner.is_driven(handle) && !store.moves_joint(owner, handle) {
            return;
        }
        if !self.state.driven.iter().any(|&(known, release)| known == joint && release.is_none()) {
            let (score, mut pose) = (Score { rig: &self.rig, def: self.def(store.scene()) }, Pose::default());
            mix(score, (&self.state, &self.handled), &mut pose, &mut Scratch::default(), &mut Doubts::new());
            flips::smooth(&self.state.flips, &mut pose);
            if !is_near(&pose.get(joint), &owner.local(handle)) {
                out.rebase(owner, handle, pose.get(joint));
            }
        }
        self.state.flips.retain(|flip| flip.joint != joint);
        self.state.driven.retain(|&(known, _)| known != joint);
        self.state.driven.push((joint, None));
    }

    /// Follows the handles through a step. A joint whose run has ended shows its last key, and then fades back.
    pub fn follow_handles(&mut self, owner: ObjectRef<'_>, store: &ActorStore) {
        self.read_handles(owner);
        self.state.driven.retain_mut(|(joint, release)| {
            match release {
                Some(fade) => fade.tick(),
                None if store.moves_joint(owner, handle_of(owner, self.node.node, *joint)) => {}
                None => *release = Some(Fade::over(store.scene().rate.time(RELEASE))),
            }
            !release.is_some_and(Fade::is_over)
        });
    }

    /// Whether any run has one of its handles.
    pub fn is_handled(&self, owner: ObjectRef<'_>) -> bool {
        self.handled.iter().any(|&(joint, _)| owner.is_driven(handle_of(owner, self.node.node, joint)))
    }
}
