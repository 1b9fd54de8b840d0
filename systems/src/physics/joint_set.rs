//! rapier's joints, in a form that can be saved between any two steps.
//!
//! An edit leaves work on the islands for rapier's next step, and rapier does not serialise that. So what is saved is the set from
//! before the edits, and they are made again as it loads.

use rapier3d::prelude::{GenericJoint, ImpulseJointHandle, ImpulseJointSet, RigidBodyHandle};
use serde::{Deserialize, Serialize, Serializer};

#[derive(Clone, Serialize, Deserialize)]
enum Edit {
    Insert([RigidBodyHandle; 2], GenericJoint),
    /// With whether its bodies wake.
    Set(ImpulseJointHandle, GenericJoint, bool),
    Remove(ImpulseJointHandle),
    RemoveBody(RigidBodyHandle),
}

#[derive(Clone, Default, Deserialize)]
#[serde(from = "(ImpulseJointSet, Vec<Edit>)")]
pub(super) struct JointSet {
    set: ImpulseJointSet,
    /// The set before the first edit since the last step that touches islands, and the edits from that one on.
    pending: Option<(ImpulseJointSet, Vec<Edit>)>,
}

impl JointSet {
    fn record(&mut self, touches_islands: bool, edit: Edit) {
        if touches_islands || self.pending.is_some() {
            self.pending.get_or_insert_with(|| (self.set.clone(), Vec::new())).1.push(edit);
        }
    }

    pub fn insert(&mut self, bodies: [RigidBodyHandle; 2], joint: GenericJoint) -> ImpulseJointHandle {
        self.record(true, Edit::Insert(bodies, joint));
        self.set.insert(bodies[0], bodies[1], joint, true)
    }

    /// Changes a joint's settings, if it exists.
    pub fn change(&mut self, handle: ImpulseJointHandle, wakes: bool, change: impl FnOnce(&mut GenericJoint)) {
        let Some(old) = self.set.get(handle).map(|joint| joint.data) else { return };
        let mut new = old;
        change(&mut new);
        self.record(new.enabled != old.enabled, Edit::Set(handle, new, wakes));
        if let Some(joint) = self.set.get_mut(handle, wakes) {
            joint.data = new;
        }
    }

    /// Zeroes what the solver has left in a joint. An overflowed one needs that before any edit, since a save keeps the set from then.
    pub fn clear_impulses(&mut self, handle: ImpulseJointHandle) {
        debug_assert!(self.pending.is_none(), "it is called straight after the step");
        if let Some(joint) = self.set.get_mut(handle, false) {
            joint.impulses = Default::default();
            joint.data.limits.iter_mut().for_each(|limit| limit.impulse = 0.0);
            joint.data.motors.iter_mut().for_each(|motor| motor.impulse = 0.0);
        }
    }

    pub fn remove(&mut self, handle: ImpulseJointHandle) {
        self.record(true, Edit::Remove(handle));
        self.set.remove(handle, true);
    }

    /// Removes a body's joints, and lends the set for the removal of the body itself.
    pub fn remove_body(&mut self, body: RigidBodyHandle) -> &mut ImpulseJointSet {
        let is_tied = self.set.attached_joints(body).next().is_some();
        self.record(is_tied, Edit::RemoveBody(body));
        self.set.remove_joints_attached_to_rigid_body(body);
        &mut self.set
    }

    /// Lends the set for rapier's step, which does the work that edits have left.
    pub fn for_step(&mut self) -> &mut ImpulseJointSet {
        self.pending = None;
        &mut self.set
    }
}

impl std::ops::Deref for JointSet {
    type Target = ImpulseJointSet;

    fn deref(&self) -> &ImpulseJointSet {
        &self.set
    }
}

impl Serialize for JointSet {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.pending.as_ref().map_or((&self.set, &[][..]), |(set, edits)| (set, edits)).serialize(serializer)
    }
}

impl From<(ImpulseJointSet, Vec<Edit>)> for JointSet {
    fn from((set, edits): (ImpulseJointSet, Vec<Edit>)) -> Self {
        let mut joints = Self { set, pending: None };
        for edit in edits {
            match edit {
                Edit::Insert(bodies, joint) => _ = joints.insert(bodies, joint),
                Edit::Set(handle, new, wakes) => joints.change(handle, wakes, |joint| *joint = new),
                Edit::Remove(handle) => joints.remove(handle),
                Edit::RemoveBody(body) => _ = joints.remove_body(body),
            }
        }
        joints
    }
}
