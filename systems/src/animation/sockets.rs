//! What hangs on joints. Each such node is told where its joint is, whenever that has moved.

use cuework_actors::protocol::{NodeRef, ObjectId, Outbox, Socket};
use cuework_actors::scheduler::Scheduler;
use cuework_actors::store::{ActorStore, ObjectRef};
use cuework_config::{AnimatorDef, NodeIndex, socket_of};
use glam::{Mat4, Vec3};

use super::Animation;
use super::blending::Scratch;
use super::handles::handle_of;
use super::mesh::AnimatedMesh;

/// A node that hangs on a joint.
pub(super) struct Hanger {
    node: NodeRef,
    joint: u32,
    /// The joint's scale at rest.
    unit: Vec3,
    socket: Socket,
    /// Whether the node has yet to hear of `socket`.
    is_news: bool,
    /// Present where physics needs the joint before IK and springs have moved it.
    forecast: Option<Box<Forecast>>,
}

/// Where the joint of `mesh` that `node` hangs on has gone.
#[derive(Clone, Copy)]
pub(super) struct Move {
    pub mesh: NodeRef,
    pub node: NodeRef,
    pub socket: Socket,
}

/// Takes it that IK and springs do to a joint what they did in the last step. Its colliders would otherwise be swept from
/// where they are back to the bare pose in every step, and hit things at that speed.
struct Forecast {
    /// The joint's matrix before them.
    bare: Mat4,
    /// What they made of that, in the joint's space.
    change: Mat4,
}

impl Hanger {
    fn set(&mut self, matrix: &Mat4) {
        let local = socket_of(matrix, self.unit);
        self.is_news |= !std::mem::replace(&mut self.socket.local, local).is_identical(&local);
    }
}

/// The number of joints that a node hangs under.
fn depth_of(store: &ActorStore, owner: ObjectRef<'_>, node: NodeIndex) -> usize {
    store.lineage(owner, node).filter(|&(at, node)| at.socket(node).is_some()).count()
}

impl AnimatedMesh {
    fn is_joint_enabled(&self, owner: ObjectRef<'_>, joint: u32) -> bool {
        self.rig.model.lineage(joint).all(|above| owner.look(handle_of(owner, self.node.node, above)).enabled)
    }

    fn unit_of(&self, joint: u32) -> Vec3 {
        self.rig.rest_matrices[joint as usize].to_scale_rotation_translation().0
    }

    fn socket(&self, owner: ObjectRef<'_>, joint: u32) -> Socket {
        let local = socket_of(&self.model_pose()[joint as usize], self.unit_of(joint));
        Socket { local, is_enabled: self.is_joint_enabled(owner, joint) }
    }

    /// `has_physics` says whether anything in the scene collides.
    fn hang(&mut self, owner: ObjectRef<'_>, (node, joint): (NodeRef, u32), store: &ActorStore, has_physics: bool) {
        let is_bent = has_physics && self.def(store.scene()).has_finish();
        let forecast =
            is_bent.then(|| Box::new(Forecast { bare: self.model_pose()[joint as usize], change: Mat4::IDENTITY }));
        let (unit, socket) = (self.unit_of(joint), self.socket(owner, joint));
        self.hangers.push(Hanger { node, joint, unit, socket, is_news: true, forecast });
    }

    /// Finds all that hangs on a mesh that has just been made.
    pub fn find_hangers(&mut self, owner: ObjectRef<'_>, store: &ActorStore, has_physics: bool) {
        let (template, mesh) = (owner.template, self.node.node);
        self.depth = depth_of(store, owner, mesh);
        let own = template.hung_nodes.iter().filter(|&&node| template.node(node).parent == Some(mesh));
        let own = own.filter_map(|&node| Some((owner.id.node(node), template.node(node).joint?)));
        let others = store.children(owner.id).iter().filter_map(|&child| {
            Some((child.root(), store.get(child)?.mount().filter(|mount| mount.node == mesh)?.joint?))
        });
        for hanger in own.chain(others) {
            self.hang(owner, hanger, store, has_physics);
        }
    }

    /// Takes the sockets from a pose that IK and springs have not moved yet.
    pub fn foresee_sockets(&mut self, def: &AnimatorDef) {
        for hanger in &mut self.hangers {
            let bare = self.matrices[hanger.joint as usize];
            if let Some(forecast) = &mut hanger.forecast {
                forecast.bare = bare;
                let matrix = bare * forecast.change;
                hanger.set(&matrix);
            } else if !def.has_finish() {
                hanger.set(&bare);
            }
        }
    }

    /// Takes the sockets from the finished pose.
    pub fn locate_sockets(&mut self) {
        for hanger in &mut self.hangers {
            let Some(matrix) = self.matrices.get(hanger.joint as usize) else { return };
            if let Some(forecast) = &mut hanger.forecast {
                forecast.change =
                    Some(forecast.bare.inverse() * *matrix).filter(Mat4::is_finite).unwrap_or(Mat4::IDENTITY);
            }
            hanger.set(matrix);
        }
    }

    /// Hears that a state may have switched a joint.
    pub fn switch_sockets(&mut self, owner: ObjectRef<'_>) {
        for index in 0..self.hangers.len() {
            let (is_enabled, hanger) =
                (self.is_joint_enabled(owner, self.hangers[index].joint), &mut self.hangers[index]);
            hanger.is_news |= std::mem::replace(&mut hanger.socket.is_enabled, is_enabled) != is_enabled;
        }
    }

    /// Takes the sockets that their nodes have not heard of.
    pub fn take_moves(&mut self) -> impl Iterator<Item = Move> {
        let (mesh, news) = (self.node, self.hangers.iter_mut());
        news.filter_map(move |it| {
            std::mem::take(&mut it.is_news).then_some(Move { mesh, node: it.node, socket: it.socket })
        })
    }

    /// Tells each node whose joint has moved.
    pub fn send_sockets(&mut self, out: &mut Outbox) {
        self.take_moves().for_each(|Move { node, socket, .. }| out.follow(node, socket));
    }

    /// The objects, other than its own, that hang on it.
    pub fn hung_objects(&self) -> impl Iterator<Item = ObjectId> {
        self.hangers.iter().map(|hanger| hanger.node.object).filter(|&object| object != self.node.object)
    }
}

impl Animation {
    /// Where a joint of a node's model is, unless nothing can pose that.
    pub fn socket(&self, mesh: NodeRef, joint: u32, store: &ActorStore) -> Option<Socket> {
        Some(self.batches.get(mesh)?.socket(store.get(mesh.object)?, joint))
    }

    /// Forgets the joint that an object hung on.
    pub(super) fn unhang(&mut self, object: ObjectId) {
        if let Some(animated) = self.hung.remove(&object).and_then(|mesh| self.batches.wake(mesh)) {
            animated.hangers.retain(|hanger| hanger.node != object.root());
        }
    }

    /// Hears what an object hangs on now.
    pub(super) fn rehang(&mut self, owner: ObjectRef<'_>, store: &ActorStore, out: &mut Outbox) {
        self.unhang(owner.id);
        if let Some((parent, mount)) = owner.parent().and_then(|parent| store.get(parent)).zip(owner.mount())
            && let Some((joint, animated)) = mount.joint.zip(self.batches.wake(parent.id.node(mount.node)))
        {
            // A parent that was spawned in the same step has found it already.
            animated.hangers.retain(|hanger| hanger.node != owner.id.root());
            animated.hang(parent, (owner.id.root(), joint), store, self.has_physics);
            animated.send_sockets(out);
            self.hung.insert(owner.id, animated.node);
        }
        for member in store.family(owner.id).into_iter().filter_map(|id| store.get(id)) {
            for &node in &member.template.rigs {
                if let Some(animated) = self.batches.wake(member.id.node(node)) {
                    animated.depth = depth_of(store, member, node);
                }
            }
        }
    }

    /// Puts all that hangs on joints in its place, outside a step. A mesh that hangs on another is bent after that one.
    pub fn place_hangers(&mut self, scheduler: &mut Scheduler) {
        if self.batches.all().all(|animated| animated.hangers.is_empty()) {
            return;
        }
        let scratch = &mut Scratch::default();
        for depth in 0..=self.batches.all().map(|animated| animated.depth).max().unwrap_or(0) {
            let (store, _, out) = scheduler.lend();
            self.batches.visit(|animated, _| {
                if let Some(owner) = store.get(animated.node.object).filter(|_| animated.depth == depth) {
                    if depth > 0 {
                        animated.recall(owner, (store.scene(), store.tick()), scratch);
                    }
                    animated.send_sockets(out);
                }
            });
            scheduler.deliver_all();
        }
        scheduler.forget_moves();
    }
}
