//! `attach` and `detach`, which give an object another parent.

use std::sync::Arc;

use cuework_config::command::{Attach, Detach};
use cuework_config::{Mount, Name, NodeIndex, Placement, Transform};
use glam::{Quat, Vec3};

use super::Scheduler;
use crate::protocol::{
    ActorEvent, Driver, GroupMessage, Mail, NodeRef, ObjectId, ObjectMessage, RunRef, RunSlot, Socket,
};
use crate::store::{ActorStore, ObjectRef};

pub(super) fn require_mount(parent: ObjectRef<'_>, joint: &Name) -> Result<Mount, String> {
    parent.template.mount(joint).map_err(|help| format!("`{}` has no joint `{joint}`; {help}", parent.name()))
}

/// The mean of a space's scales, which stays the same however the joints above it turn.
fn growth(space: &Transform) -> f32 {
    let scale = space.scale.abs();
    if scale == Vec3::splat(scale.x) { scale.x } else { scale.element_sum() / 3.0 }
}

/// An object's world scale. An uneven scale above one that is hung only distorts it for as long as it hangs there.
pub(super) fn own_scale(owner: ObjectRef<'_>) -> Vec3 {
    let (world, above) = (owner.world(NodeIndex::ROOT).scale, owner.parent_world(NodeIndex::ROOT));
    owner.mount().map_or(world, |_| (owner.local(NodeIndex::ROOT).scale * growth(&above)).copysign(world))
}

impl Scheduler {
    /// Hangs an object on `parent`. `socket` says where a joint of a node's model is, if that is animated.
    pub fn attach(
        &mut self,
        attach: &Attach,
        parent: ObjectId,
        socket: impl Fn(NodeRef, u32, &ActorStore) -> Option<Socket>,
    ) -> Result<(), String> {
        let (owner, parent) =
            (self.store.require(&attach.object)?, self.store.get(parent).ok_or("its parent is gone")?);
        if self.store.lineage(parent, NodeIndex::ROOT).any(|(above, _)| above.id == owner.id) {
            let (name, other) = (owner.name(), parent.name());
            return Err(format!(
                "`{other}` is `{name}` or hangs under it; `detach` that first, or name another parent"
            ));
        }
        let mount = attach.joint.as_ref().map_or(Ok(Mount::default()), |joint| require_mount(parent, joint))?;
        let socket = mount.joint.and_then(|joint| socket(parent.id.node(mount.node), joint, &self.store));
        let space = socket.map_or_else(|| parent.template.socket_at_rest(mount), |socket| socket.local);
        let (space, world) = (parent.world(mount.node).then(&space), owner.world(NodeIndex::ROOT));
        let (position, rotation) = (space.local_point(world.position), space.local_rotation(world.rotation));
        let kept = Some(Transform { position, rotation, scale: Vec3::ONE }).filter(|_| attach.keep_pose == Some(true));
        let mut home = kept.map_or(Placement::IDENTITY, Placement::from).with(attach.position, attach.rotation, None);
        let scale = own_scale(owner) * space.scale.signum() / growth(&space);
        home.transform.scale = if scale.is_finite() { scale } else { own_scale(owner) };
        let (name, joint) = (parent.name().clone(), parent.template.mount_name(mount));
        let event = ActorEvent::Attached { object: owner.name().clone(), parent: name.clone(), joint };
        let (id, parent) = (owner.id, parent.id);
        self.reparent(id, Some((parent, mount)), home, socket);
        self.out.send(id, ObjectMessage::Reparent(Some(name)));
        self.out.emit(event);
        Ok(())
    }

    /// Takes an object off its parent.
    pub fn detach(&mut self, Detach { object, .. }: &Detach) -> Result<(), String> {
        let owner = self.store.require(object)?;
        let parent = owner.parent().and_then(|parent| self.store.get(parent));
        let parent = parent.ok_or_else(|| format!("`{object}` hangs on nothing; `attach` it first"))?;
        let event = ActorEvent::Detached { object: owner.name().clone(), parent: parent.name().clone() };
        let (id, world) = (owner.id, owner.world(NodeIndex::ROOT));
        if !world.matrix().is_finite() {
            return Err(format!("`{object}` is infinitely far away or large; `despawn` it"));
        }
        let mut rotation = world.rotation.normalize();
        if owner.mount().is_some() && (owner.template.walks || owner.template.is_controlled) {
            // It stands up again, facing as it did.
            let (ahead, side) = (rotation * Vec3::Z, rotation * Vec3::X);
            let yaw = if ahead.y.abs() < 0.9 { libm::atan2f(ahead.x, ahead.z) } else { libm::atan2f(-side.z, side.x) };
            rotation = Quat::from_rotation_y(yaw);
        }
        self.reparent(id, None, Transform { rotation, scale: own_scale(owner), ..world }.into(), None);
        self.out.send(id, ObjectMessage::Reparent(None));
        self.out.emit(event);
        Ok(())
    }

    /// Moves an object and those under it to their new parent's shard, with Root's `@Zero` at `home`.
    fn reparent(&mut self, id: ObjectId, above: Option<(ObjectId, Mount)>, home: Placement, socket: Option<Socket>) {
        if let Some(Driver::Driven(run)) = self.store.get(id).map(|owner| owner.object.nodes[0].driver) {
            self.out.send(run.object, Mail::Group(run.slot, GroupMessage::Stop { immediate: true }));
            self.deliver_all();
        }
        // These are listed by places that are about to change.
        self.store.take_moved_nodes(&mut self.moved_nodes);
        let (family, mut runs) = (self.store.family(id), Vec::new());
        let mut sockets = Vec::from_iter(socket.map(|socket| (id.root(), socket)));
        for owner in family.iter().filter_map(|&member| self.store.get(member)) {
            let playing = (0..).zip(&owner.actors.groups).filter(|(_, group)| group.is_playing());
            runs.extend(playing.map(|(slot, _)| RunRef { object: owner.id, slot: RunSlot(slot) }));
            for (node, state) in owner.template.node_indices().zip(&owner.object.nodes) {
                runs.extend(if let Driver::Driven(run) = state.driver { Some(run) } else { None });
                let socket = owner.socket(node).filter(|_| owner.id.node(node) != id.root());
                sockets.extend(socket.map(|socket| (owner.id.node(node), socket)));
            }
        }
        runs.sort_unstable_by_key(|run| (run.object, run.slot.0));
        runs.dedup();
        self.store.transplant(&family, |object| {
            object.parent = above.map(|(parent, _)| parent);
            object.set_mount(above.map(|(_, mount)| mount));
            object.nodes[0].altered.set_posture(None);
            Arc::make_mut(&mut object.instance).home = home;
        });
        for (node, socket) in sockets {
            self.out.follow(node, socket);
        }
        for run in runs {
            self.out.send(run.object, Mail::Group(run.slot, GroupMessage::Resume));
        }
        self.deliver_all();
    }
}
