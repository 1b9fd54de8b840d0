//! Animation's turns in a step.

use cuework_actors::store::{ActorStore, ObjectRef};
use cuework_config::model::RootMotion;
use cuework_config::{AnimatorDef, BulgeDef, NodeIndex, Scene};
use smallvec::SmallVec;

use super::Animation;
use super::mesh::AnimatedMesh;
use super::mixing::Score;
use super::root::Stride;
use super::state::Travel;
use crate::geometry::{facing, wrap};
use crate::physics::{Physics, PhysicsMail};
use crate::protocol::EventKind;
use crate::system::{Step, SystemContext};

/// Metres in one step beyond which IK snaps rather than eases.
const LEAP: f32 = 2.0;

impl Animation {
    /// The Advance phase: the clocks move one after the other, and then the models are posed side by side.
    pub(super) fn advance(&mut self, step: &mut Step<'_>) {
        let (Self { batches, due, .. }, mut joints) = (self, 0);
        due.clear();
        step.run(|context| {
            let (store, scene) = (context.store, &**context.store.scene());
            batches.visit(|animated, slot| {
                let def = animated.def(scene);
                let Some(owner) = store
                    .get(animated.node.object)
                    .filter(|_| !animated.is_untouched(def) || !def.transitions.is_empty())
                else {
                    return;
                };
                let progress = animated.state.advance(Score { rig: &animated.rig, def }, scene);
                if let Some([from, to]) =
                    progress.transition.map(|states| states.map(|state| def.states.keys()[state as usize].clone()))
                {
                    context.emit(EventKind::AnimatorStateChanged { object: owner.name().clone(), from, to });
                }
                if let Some((montage, _)) =
                    progress.ended.and_then(|montage| scene.montages.get_index(montage as usize))
                {
                    context.emit(EventKind::MontageEnded { object: owner.name().clone(), montage: montage.clone() });
                }
                carry(owner, def, progress.stride, context);
                animated.read_handles(owner);
                (animated.is_due, joints) = (true, joints + animated.rig.model.nodes.len());
                due.extend((due.last() != Some(&slot.0)).then_some(slot.0));
            });
        });
        due.sort_unstable();
        due.dedup();
        step.scheduler.share(&mut batches.batches, due, joints);
    }

    /// The Finish phase: IK and bulges, which need the world as the step has left it.
    pub(super) fn finish(&mut self, store: &ActorStore, physics: Option<&Physics>) {
        let (Self { batches, teleported, idle, .. }, scene) = (self, &**store.scene());
        batches.visit(|animated, _| {
            let def = animated.def(scene);
            if let Some(owner) = def.has_finish().then(|| store.get(animated.node.object)).flatten() {
                let has_leapt = animated.track(owner, teleported.contains(&owner.id), physics, scene);
                // Motion is the animation's own: a foot that IK lifts onto a kerb has not kicked.
                let measure = |def: &BulgeDef| animated.pose.global(Some(def.motion.joint), &animated.rig.model);
                let measured: SmallVec<[_; 2]> = def.bulges.values().map(measure).collect();
                animated.adapt(def, owner, store, physics, has_leapt);
                animated.swell(def, &measured, owner, store, physics);
            } else if !animated.is_lively(def) {
                idle.push(animated.node);
            }
        });
        idle.drain(..).for_each(|node| batches.put_to_sleep(node));
    }
}

/// Gives root motion to an object's Root, unless that is disabled or a group is moving it.
fn carry(owner: ObjectRef<'_>, def: &AnimatorDef, stride: Stride, context: &mut SystemContext<'_>) {
    let is_free = || owner.is_enabled(NodeIndex::ROOT) && !context.store.is_posed(owner, NodeIndex::ROOT);
    let Some((mode, _)) = def.root_motion.filter(|_| stride != Stride::default() && is_free()) else {
        return;
    };
    let (space, root) = (owner.world(def.node), owner.world(NodeIndex::ROOT));
    let mirror = space.scale.x.signum() * space.scale.z.signum();
    let turn = space.rotation * Stride { yaw: stride.yaw * mirror, ..stride }.turn() * space.rotation.conjugate();
    let (position, rotation) =
        (space.point(stride.shift) + turn * (root.position - space.position), (turn * root.rotation).normalize());
    match mode {
        _ if !position.is_finite() => {}
        RootMotion::Character => {
            context.send::<Physics>(owner.id, PhysicsMail::Stride(position - root.position));
            context.place(owner, NodeIndex::ROOT, root.position, rotation);
        }
        _ => context.place(owner, NodeIndex::ROOT, position, rotation),
    }
}

impl AnimatedMesh {
    /// Whether another step could change it, with no command.
    fn is_lively(&self, def: &AnimatorDef) -> bool {
        let state = &self.state;
        state.players.len() > 1
            || state.lead().is_moving()
            || state.montage.is_some()
            || state.layers.iter().any(|(player, _)| player.is_moving())
            || self.handled.iter().any(|handled| handled.is_driven)
            || !def.transitions.is_empty()
    }

    /// Notes how Root has moved in this step, and says whether that was a leap.
    fn track(&mut self, owner: ObjectRef<'_>, is_teleported: bool, physics: Option<&Physics>, scene: &Scene) -> bool {
        let (root, seconds) = (owner.world(NodeIndex::ROOT), scene.rate.step_seconds());
        let mut now =
            Travel { position: root.position, yaw: facing(root.rotation), is_grounded: true, ..Travel::default() };
        let before = self.state.travel.unwrap_or(now);
        if !is_teleported {
            (now.velocity, now.turn) =
                ((now.position - before.position) / seconds, wrap(now.yaw - before.yaw) / seconds);
        }
        // A character that a lift carries is not walking.
        if let Some(gait) = physics.and_then(|physics| physics.gait(owner.id)) {
            (now.velocity, now.is_grounded) = gait;
        }
        self.state.travel = Some(now);
        now.position.distance(before.position) > LEAP
    }

    fn swell(
        &mut self,
        def: &AnimatorDef,
        measured: &[cuework_config::Transform],
        owner: ObjectRef<'_>,
        store: &ActorStore,
        physics: Option<&Physics>,
    ) {
        let rate = store.scene().rate;
        let bulges = def.bulges.values().zip(&mut self.state.bulges).zip(measured);
        for ((def, bulge), joint) in bulges.filter(|((def, _), _)| def.is_active) {
            let is_open = def.motion.trigger.as_ref().is_none_or(|(joint, radius, channel)| {
                let place = self.matrices[*joint as usize].w_axis.truncate();
                let center = owner.world(self.node.node).point(place);
                bulge.trigger_moves(place, &def.motion, rate)
                    && physics.is_some_and(|physics| physics.touches(center, *radius, channel, owner.id, store))
            });
            bulge.step(def, joint, is_open, rate);
        }
    }
}
