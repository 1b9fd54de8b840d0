//! Animation's turns in a step.

use cuework_actors::protocol::ObjectId;
use cuework_actors::store::{ActorStore, ObjectRef};
use cuework_config::model::RootMotion;
use cuework_config::{AnimatorDef, BulgeDef, Name, NodeIndex, Rate, Scene};
use glam::Vec3;
use smallvec::SmallVec;

use super::Animation;
use super::clock::Progress;
use super::flips::Flip;
use super::ik::Bearings;
use super::mesh::{AnimatedMesh, Work};
use super::mixing::Score;
use super::root::Stride;
use super::springs::{Carriage, Sprung};
use super::state::Travel;
use crate::geometry::{facing, wrap};
use crate::physics::{Physics, PhysicsMail};
use crate::protocol::EventKind;
use crate::system::{Step, SystemContext};

/// Metres in one step beyond which IK snaps rather than eases, and springs do not swing.
pub(super) const LEAP: f32 = 2.0;
/// A spring bone takes about as long as posing this many joints.
const SPRING_COST: usize = 4;

impl Animation {
    /// The Advance phase: the clocks move one after the other, and then the models are posed side by side.
    pub(super) fn advance(&mut self, step: &mut Step<'_>) {
        let (Self { batches, due, has_physics, .. }, mut joints) = (&mut *self, 0);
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
                let score = Score { rig: &animated.rig, def };
                let progress = animated.state.advance(score, scene, &animated.triggers);
                animated.triggers.clear();
                report(owner, score, &progress, context);
                carry(owner, def, progress.stride, context);
                if !animated.handled.is_empty() {
                    animated.follow_handles(owner, store);
                }
                // Of what hangs on a joint, only physics needs it before IK and springs have moved it.
                let is_awaited = !animated.hangers.is_empty() && (*has_physics || !def.has_finish());
                // A pose that nobody reads before it is bent is made then, while it is in the cache.
                let is_sensed = !def.feet.legs.is_empty() || !def.bulges.is_empty();
                animated.is_put_off = def.has_finish() && !is_sensed && !is_awaited;
                if !animated.is_put_off {
                    (animated.due, joints) = (Some(Work::Pose(is_awaited)), joints + animated.rig.model.nodes.len());
                    due.extend((due.last() != Some(&slot.0)).then_some(slot.0));
                }
            });
        });
        self.do_work(joints, step);
    }

    /// Has the workers do what is due, and then moves what hangs on those meshes.
    fn do_work(&mut self, cost: usize, step: &mut Step<'_>) {
        if !self.due.is_empty() {
            self.due.sort_unstable();
            self.due.dedup();
            step.scheduler.share(&mut self.batches.batches, &self.due, cost);
            for batch in self.due.drain(..).filter_map(|index| self.batches.batches[index as usize].as_ref()) {
                self.moves.extend_from_slice(&batch.moves);
            }
        }
        if !self.moves.is_empty() {
            // Which batch a mesh is in is chance.
            self.moves.sort_by_key(|moved| moved.mesh);
            step.visit(|context| self.moves.drain(..).for_each(|moved| context.out.follow(moved.node, moved.socket)));
        }
    }

    /// The Finish phase: IK, springs and bulges, which need the world as the step has left it.
    ///
    /// A mesh that hangs on a joint has its turn after the mesh with that joint.
    pub(super) fn finish(&mut self, step: &mut Step<'_>) {
        let mut next = Some(0);
        while let Some(depth) = next.take() {
            let (Self { batches, teleported, due, moves, idle, .. }, mut cost) = (&mut *self, 0);
            step.run(|context| {
                let (store, physics) = (context.store, context.world().system());
                batches.visit(|animated, slot| {
                    let def = animated.def(store.scene());
                    if !def.has_finish() {
                        idle.extend((depth == 0 && !animated.is_lively(def, store)).then_some(animated.node));
                    } else if animated.depth > depth {
                        next = Some(next.map_or(animated.depth, |known: usize| known.min(animated.depth)));
                    } else if let Some(owner) = store.get(animated.node.object).filter(|_| animated.depth == depth) {
                        animated.finish(def, owner, (store, physics), teleported);
                        if animated.due.is_some() {
                            cost += SPRING_COST * def.springs.values().map(|spring| spring.bones.len()).sum::<usize>();
                            cost += (usize::from(animated.is_put_off) + usize::from(def.senses()))
                                * animated.rig.model.nodes.len();
                            due.extend((due.last() != Some(&slot.0)).then_some(slot.0));
                        } else {
                            moves.extend(animated.take_moves());
                        }
                    }
                });
            });
            self.do_work(cost, step);
        }
        for node in self.idle.drain(..) {
            self.batches.put_to_sleep(node);
        }
        self.teleported.clear();
    }
}

fn report(owner: ObjectRef<'_>, score: Score<'_>, progress: &Progress, context: &mut SystemContext<'_>) {
    let object = || owner.name().clone();
    if let Some([from, to]) =
        progress.transition.map(|states| states.map(|state| score.def.states.keys()[state as usize].clone()))
    {
        context.emit(EventKind::AnimatorStateChanged { object: object(), from, to });
    }
    for &(clip, index) in &progress.listener.heard {
        let (name, clip) =
            (score.rig.events(clip)[index].1.clone(), score.rig.model.clips.keys()[clip as usize].clone());
        context.emit(EventKind::ClipEvent { object: object(), name, clip });
    }
    if let Some(montage) = progress.ended.map(|montage| context.store.scene().montages.keys()[montage as usize].clone())
    {
        context.emit(EventKind::MontageEnded { object: object(), montage });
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
    fn is_lively(&self, def: &AnimatorDef, store: &ActorStore) -> bool {
        let state = &self.state;
        state.lead().is_moving()
            || state.players.len() > 1
            || !state.montages.is_empty()
            || state.layers.iter().any(|(player, _)| player.is_moving())
            || !state.driven.is_empty()
            || state.flips.iter().any(Flip::is_lively)
            || !def.transitions.is_empty()
            || store.get(self.node.object).is_some_and(|owner| self.is_handled(owner))
    }

    /// Senses the world, and leaves bending the pose to its batch. Only a bulge's trigger must ask physics after that.
    fn finish(
        &mut self,
        def: &AnimatorDef,
        owner: ObjectRef<'_>,
        (store, physics): (&ActorStore, Option<&Physics>),
        teleported: &[ObjectId],
    ) {
        let mut above = std::iter::successors(Some(owner), |child| store.get(child.parent()?));
        let has_jumped = !teleported.is_empty() && above.any(|above| teleported.contains(&above.id));
        let carriage = Carriage { world: owner.world(self.node.node), has_jumped };
        let bearings = def.senses().then(|| {
            let has_leapt = self.track(owner, has_jumped, physics, store.scene());
            self.sense(def, owner, (store, physics), has_leapt)
        });
        match bearings.filter(|_| def.bulges.values().any(|bulge| bulge.motion.trigger.is_some())) {
            Some(bearings) => self.swell(def, (carriage, &bearings), store.scene().rate, |center, radius, channel| {
                physics.is_some_and(|physics| physics.touches(center, radius, channel, owner.id, store))
            }),
            None => self.due = Some(Work::Finish(carriage, bearings)),
        }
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

    /// IK, springs and bulges, one after the other. `touches` says whether a sphere has a collider of a channel in it.
    pub fn swell(
        &mut self,
        def: &AnimatorDef,
        (carriage, bearings): (Carriage, &Bearings),
        rate: Rate,
        touches: impl Fn(Vec3, f32, &Name) -> bool,
    ) {
        let measure = |mesh: &Self, def: &BulgeDef| mesh.pose.global(Some(def.motion.joint), &mesh.rig.model);
        // Motion is the animation's own: a foot that IK lifts onto a kerb has not kicked.
        let mut measured: SmallVec<[_; 2]> = def.bulges.values().map(|bulge| measure(self, bulge)).collect();
        self.adapt(def, bearings);
        if !def.springs.is_empty() {
            Sprung(&mut [&mut *self]).step(def, &[carriage], rate);
            for (joint, bulge) in
                measured.iter_mut().zip(def.bulges.values()).filter(|(_, bulge)| bulge.motion.is_sprung)
            {
                *joint = measure(self, bulge);
            }
        }
        let bulges = def.bulges.values().zip(&mut self.state.bulges).zip(&measured);
        for ((def, bulge), joint) in bulges.filter(|((def, _), _)| def.is_active) {
            let is_open = def.motion.trigger.as_ref().is_none_or(|(joint, radius, channel)| {
                let place = self.matrices[*joint as usize].w_axis.truncate();
                bulge.trigger_moves(place, &def.motion, rate) && touches(carriage.world.point(place), *radius, channel)
            });
            bulge.step(def, joint, is_open, rate);
        }
        self.locate_sockets();
    }
}
