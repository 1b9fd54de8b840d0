//! The animation actor: it poses each glTF model by its animator, root motion, layers, IK and bulges, in that order.

mod bulge;
mod cast;
mod clock;
mod commands;
mod ik;
mod mixing;
mod portable;
mod pose;
mod puppet;
mod rig;
mod root;
mod state;
mod view;

use std::sync::Arc;

use cuework_actors::protocol::EventKind;
use cuework_actors::runtime::{NodeRef, Notice, ObjectId, Post, Resident, Scheduler, Stage};
use cuework_config::model::RootMotion;
use cuework_config::{AnimatorDef, BulgeDef, Name, NodeIndex, Playing, PoseSource, Scene, Transform};
use smallvec::SmallVec;

pub(crate) use portable::Portable;
pub(crate) use rig::Rig;
pub(crate) use state::State;
pub use view::Posed;

use crate::Level;
use crate::heading::{facing, wrap};
use crate::physics::Physics;
use cast::Cast;
use mixing::Score;
use puppet::{Handled, Puppet, Scratch};
use root::Stride;
use state::{Performance, Travel};

/// Metres in one step beyond which IK snaps rather than eases.
const LEAP: f32 = 2.0;

pub(crate) struct Animation {
    /// By the position of their models in the scene.
    rigs: Arc<[Option<Arc<Rig>>]>,
    cast: Cast,
    /// The objects that were teleported in this step, which is not travel.
    teleported: Vec<ObjectId>,
    /// Scratch: the batches with something to pose, and the puppets with nothing more to do.
    due: Vec<u32>,
    idle: Vec<NodeRef>,
}

impl Animation {
    pub fn new(level: &Level, stage: &Stage, state: State) -> Self {
        let (cast, teleported, due, idle) = Default::default();
        let (mut animation, scratch) =
            (Self { rigs: level.rigs.clone(), cast, teleported, due, idle }, &mut Scratch::default());
        for (node, performance) in state {
            stage
                .get(node.object)
                .into_iter()
                .for_each(|owner| animation.add(owner, node.node, performance.clone(), stage, scratch));
        }
        animation
    }

    /// The state of an object's models before their first step.
    fn fresh<'a>(owner: Resident<'a>, scene: &'a Scene) -> impl Iterator<Item = (NodeRef, Performance)> {
        let rigs = owner.template.rigs.iter();
        rigs.map(move |&node| (owner.id.node(node), Performance::new(puppet::def_of(scene, owner.template_id(), node))))
    }

    fn add(&mut self, owner: Resident<'_>, node: NodeIndex, state: Performance, stage: &Stage, scratch: &mut Scratch) {
        let Some(rig) = owner.template.node(node).mesh.as_ref().and_then(|drawn| self.rigs[drawn.id as usize].clone())
        else {
            return;
        };
        let (mut puppet, scene) = (Puppet::new(owner, node, state, rig), stage.scene());
        let def = puppet.def(scene);
        if !puppet.is_untouched(def) {
            puppet.read_handles(owner);
            puppet.pose(scene, stage.tick(), scratch);
            puppet.bend(def, owner);
        }
        self.cast.add(puppet);
    }

    /// See [`crate::Engine::strike_pose`].
    pub fn strike_pose(&mut self, rig: NodeRef, source: PoseSource, phase: f64, params: &[(Name, f64)], stage: &Stage) {
        let Some(owner) = stage.get(rig.object) else { return };
        let def = puppet::def_of(stage.scene(), owner.template_id(), rig.node);
        let mut state = Performance::new(def);
        state.players[0].0 = state::Player { playing: Playing { source, looping: false, speed: 0.0 }, phase };
        state.layers.iter_mut().for_each(|(_, weight)| *weight = 0.0);
        params.iter().for_each(|(name, value)| state.set_param(name, *value));
        self.cast.remove(rig);
        self.add(owner, rig.node, state, stage, &mut Scratch::default());
    }

    pub fn state(&self) -> State {
        self.cast.all().map(|puppet| (puppet.node, puppet.state.clone())).collect()
    }

    pub fn digest(&self) -> u64 {
        self.cast.digest()
    }

    pub fn notice(&mut self, notice: &Notice, stage: &Stage) {
        match *notice {
            Notice::Arrived(id) => {
                for (owner, (node, state)) in stage
                    .get(id)
                    .into_iter()
                    .flat_map(|owner| std::iter::repeat(owner).zip(Self::fresh(owner, stage.scene())))
                {
                    self.add(owner, node.node, state, stage, &mut Scratch::default());
                }
            }
            Notice::Departed(id) => self.cast.nodes_of(id).into_iter().for_each(|node| self.cast.remove(node)),
            Notice::Teleported(id) => self.teleported.push(id),
            Notice::Handled { rig, joint } => {
                let handled = self
                    .cast
                    .wake(rig)
                    .map(|puppet| &mut puppet.handled)
                    .filter(|all| all.iter().all(|known| known.joint != joint));
                handled
                    .into_iter()
                    .for_each(|all| all.push(Handled { joint, local: Transform::IDENTITY, is_driven: true }));
            }
            Notice::Animate(node, ref animation) => drop(self.animate(node, animation, stage)),
            _ => {}
        }
    }

    pub fn facts(&self) -> serde_json::Value {
        serde_json::json!({ "models": self.cast.all().count(), "awake": self.cast.awake().count() })
    }

    pub fn is_awake(&self) -> bool {
        self.cast.awake().next().is_some()
    }

    /// The Advance phase: the clocks move one after the other, and then the models are posed side by side.
    pub fn advance(&mut self, scheduler: &mut Scheduler, mut physics: Option<&mut Physics>) {
        let (Self { cast, due, .. }, mut joints) = (self, 0);
        due.clear();
        scheduler.visit(|post| {
            let (stage, scene) = (post.stage, &**post.stage.scene());
            cast.visit(|puppet, seat| {
                let def = puppet.def(scene);
                let Some(owner) =
                    stage.get(puppet.node.object).filter(|_| !puppet.is_untouched(def) || !def.transitions.is_empty())
                else {
                    return;
                };
                let progress = puppet.state.advance(Score { rig: &puppet.rig, def }, scene);
                if let Some([from, to]) =
                    progress.transition.map(|states| states.map(|state| def.states.keys()[state as usize].clone()))
                {
                    post.emit(EventKind::animator_state_changed(owner.name().clone(), from, to));
                }
                if let Some((montage, _)) =
                    progress.ended.and_then(|montage| scene.montages.get_index(montage as usize))
                {
                    post.emit(EventKind::montage_ended(owner.name().clone(), montage.clone()));
                }
                carry(owner, def, progress.stride, physics.as_deref_mut(), post);
                puppet.read_handles(owner);
                (puppet.is_due, joints) = (true, joints + puppet.rig.model.nodes.len());
                due.extend((due.last() != Some(&seat.0)).then_some(seat.0));
            });
        });
        due.sort_unstable();
        due.dedup();
        scheduler.share(&mut cast.batches, due, joints);
    }

    /// The Finish phase: IK and bulges, which need the world as the step has left it.
    pub fn finish(&mut self, stage: &Stage, physics: Option<&Physics>) {
        let (Self { cast, teleported, idle, .. }, scene) = (self, &**stage.scene());
        cast.visit(|puppet, _| {
            let def = puppet.def(scene);
            if let Some(owner) = def.has_finish().then(|| stage.get(puppet.node.object)).flatten() {
                let has_leapt = puppet.track(owner, teleported.contains(&owner.id), physics, scene);
                // Motion is the animation's own: a foot that IK lifts onto a kerb has not kicked.
                let measure = |def: &BulgeDef| puppet.pose.global(Some(def.motion.joint), &puppet.rig.model);
                let measured: SmallVec<[_; 2]> = def.bulges.values().map(measure).collect();
                puppet.adapt(def, owner, stage, physics, has_leapt);
                puppet.swell(def, &measured, owner, stage, physics);
            } else if !puppet.is_lively(def) {
                idle.push(puppet.node);
            }
        });
        idle.drain(..).for_each(|node| cast.put_to_sleep(node));
    }

    pub fn end_step(&mut self) {
        self.teleported.clear();
    }

    /// Whether nothing but loops is playing.
    pub fn is_settled(&self, scene: &Scene) -> bool {
        self.cast.awake().all(|Puppet { state, .. }| {
            let players =
                || state.players.iter().map(|(player, _)| player).chain(state.layers.iter().map(|(player, _)| player));
            let loops = |montage: state::Montage| {
                let sections = &scene.montages[montage.index as usize].sections;
                let ahead = std::iter::successors(Some(montage.section), |&section| sections[section as usize].1);
                montage.speed == 0.0 || ahead.take(sections.len() + 1).count() > sections.len()
            };
            state.players.len() == 1
                && players().all(|player| player.playing.looping || !player.is_moving())
                && state.montage.is_none_or(loops)
                && !state.bulges.iter().any(bulge::Bulge::is_fading)
        })
    }
}

/// Gives root motion to an object's Root, unless that is disabled or a group is moving it.
fn carry(owner: Resident<'_>, def: &AnimatorDef, stride: Stride, physics: Option<&mut Physics>, post: &mut Post<'_>) {
    let is_free = || owner.is_enabled(NodeIndex::ROOT) && !post.stage.is_posed(owner, NodeIndex::ROOT);
    let Some((mode, _)) = def.root_motion.filter(|_| stride != Stride::default() && is_free()) else {
        return;
    };
    let (space, root) = (owner.world(def.node), owner.world(NodeIndex::ROOT));
    let mirror = space.scale.x.signum() * space.scale.z.signum();
    let turn = space.rotation * Stride { yaw: stride.yaw * mirror, ..stride }.turn() * space.rotation.conjugate();
    let (position, rotation) =
        (space.point(stride.shift) + turn * (root.position - space.position), (turn * root.rotation).normalize());
    match physics.filter(|_| mode == RootMotion::Character) {
        _ if !position.is_finite() => {}
        Some(physics) => {
            physics.add_stride(owner.id, position - root.position);
            post.place(owner, NodeIndex::ROOT, root.position, rotation);
        }
        None => post.place(owner, NodeIndex::ROOT, position, rotation),
    }
}

impl Puppet {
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
    fn track(&mut self, owner: Resident<'_>, is_teleported: bool, physics: Option<&Physics>, scene: &Scene) -> bool {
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
        owner: Resident<'_>,
        stage: &Stage,
        physics: Option<&Physics>,
    ) {
        let rate = stage.scene().rate;
        let bulges = def.bulges.values().zip(&mut self.state.bulges).zip(measured);
        for ((def, bulge), joint) in bulges.filter(|((def, _), _)| def.is_active) {
            let is_open = def.motion.trigger.as_ref().is_none_or(|(joint, radius, channel)| {
                let place = self.matrices[*joint as usize].w_axis.truncate();
                let center = owner.world(self.node.node).point(place);
                bulge.trigger_moves(place, &def.motion, rate)
                    && physics.is_some_and(|physics| physics.touches(center, *radius, channel, owner.id, stage))
            });
            bulge.step(def, joint, is_open, rate);
        }
    }
}
