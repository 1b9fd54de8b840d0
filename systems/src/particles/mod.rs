//! The particle actor. It decides when particles are born and die, and where they fly follows from that.
//!
//! Nothing else reads its state, so that is saved but not hashed.

mod emitter;
mod portable;

use std::collections::BTreeSet;

use cuework_actors::protocol::{EmitterDraw, EventKind, ParticlesView};
use cuework_actors::runtime::{NodeRef, Notice, ObjectId, Post, Resident, Stage, seed_of};
use cuework_config::limits::{MAX_ALL_PARTICLES, MAX_EFFECTS};
use cuework_config::{EffectDef, Transform};
use serde::{Deserialize, Serialize};

pub(crate) use portable::Portable;

use emitter::{Emitter, Flow, Hold};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Particles {
    /// Oldest first.
    emitters: Vec<Emitter>,
    /// The objects whose own emitters start in the next step.
    waiting: Vec<ObjectId>,
}

impl Particles {
    pub fn is_used(&self) -> bool {
        !self.emitters.is_empty() || !self.waiting.is_empty()
    }

    fn start(
        &mut self,
        owner: Resident<'_>,
        (system, offset): (u32, Transform),
        node: NodeRef,
        hold: Hold,
        post: &mut Post<'_>,
    ) {
        let (scene, is_effect) = (post.stage.scene(), |emitter: &&Emitter| emitter.hold != Hold::Object);
        if hold != Hold::Object
            && self.emitters.len() >= MAX_EFFECTS
            && self.emitters.iter().filter(is_effect).count() >= MAX_EFFECTS
        {
            return;
        }
        let name = scene.particles.keys()[system as usize].clone();
        let rank = self
            .emitters
            .iter()
            .rev()
            .take_while(|other| other.flow.steps == 0 && other.object == *owner.name())
            .count();
        let seed = seed_of(&(scene.seed, owner.name().folded_hash(), name.folded_hash(), post.step(), rank));
        post.emit(EventKind::effect(true, owner.name().clone(), name));
        self.emitters.push(Emitter {
            object: owner.name().clone(),
            owner: Some(owner.id),
            system,
            node: Some(node),
            hold,
            flow: Flow::new(seed, offset),
        });
    }

    fn start_own(&mut self, owner: Resident<'_>, post: &mut Post<'_>) {
        if let Some(system) = owner.template.particles {
            self.start(owner, (system, Transform::IDENTITY), owner.id.root(), Hold::Object, post);
        }
    }

    pub fn notice(&mut self, notice: &Notice, post: &mut Post<'_>) {
        let stage = post.stage;
        match notice {
            Notice::Arrived(id) => stage.get(*id).into_iter().for_each(|owner| self.start_own(owner, post)),
            Notice::Effect { object, state, nodes, caller } => {
                let Some(owner) = stage.get(*object) else { return };
                let Some(effect) =
                    owner.template.states[state.get()].flourish.as_ref().and_then(|all| all.effect.as_ref())
                else {
                    return;
                };
                for node in sources(effect, owner, nodes.iter().copied(), *caller, stage) {
                    self.start(owner, (effect.system, effect.offset), node, Hold::Nothing, post);
                }
            }
            _ => {}
        }
    }

    /// Has an emitter run for each action of `sustaining` that is in a state with a `while_active` effect, and no others.
    fn sustain(&mut self, sustaining: &BTreeSet<ObjectId>, post: &mut Post<'_>) {
        let stage = post.stage;
        let mut unclaimed: Vec<usize> =
            (0..self.emitters.len()).filter(|&index| matches!(self.emitters[index].hold, Hold::Action(..))).collect();
        for owner in sustaining.iter().filter_map(|&id| stage.get(id)) {
            for action in owner.sustained(stage.tick()) {
                let Some(effect) = action.current(|state| state.lasting_effect(), |a, b| a.system == b.system) else {
                    continue;
                };
                let hold = Hold::Action(action.key.clone(), action.action.clone());
                for node in sources(effect, owner, action.nodes(), action.caller(), stage) {
                    let is_it = |it: &Emitter| {
                        (it.node, it.system, &it.hold, it.owner) == (Some(node), effect.system, &hold, Some(owner.id))
                    };
                    match unclaimed.iter().position(|&index| is_it(&self.emitters[index])) {
                        Some(found) => self.emitters[unclaimed.remove(found)].flow.offset = effect.offset,
                        None => self.start(owner, (effect.system, effect.offset), node, hold.clone(), post),
                    }
                }
            }
        }
        unclaimed
            .into_iter()
            .for_each(|index| (self.emitters[index].hold, self.emitters[index].node) = (Hold::Nothing, None));
    }

    /// The Finish phase.
    pub fn finish(&mut self, sustaining: &BTreeSet<ObjectId>, post: &mut Post<'_>) {
        let (stage, scene) = (post.stage, post.stage.scene());
        std::mem::take(&mut self.waiting)
            .into_iter()
            .filter_map(|id| stage.get(id))
            .for_each(|owner| self.start_own(owner, post));
        self.sustain(sustaining, post);
        let mut allowance = MAX_ALL_PARTICLES.saturating_sub(self.alive());
        self.emitters.retain_mut(|emitter| {
            if !emitter.flow.has_ended && emitter.step(stage, &mut allowance) {
                post.emit(EventKind::effect(
                    false,
                    emitter.object.clone(),
                    scene.particles.keys()[emitter.system as usize].clone(),
                ));
            }
            // One that a state still holds is kept, or it would start again.
            !emitter.flow.has_ended || matches!(emitter.hold, Hold::Action(..))
        });
    }

    pub fn view(&self, owner: Resident<'_>) -> Option<ParticlesView> {
        let has_effect =
            owner.template.states.values().any(|state| state.flourish.as_ref().is_some_and(|all| all.effect.is_some()));
        let own = self.emitters.iter().filter(|emitter| emitter.owner == Some(owner.id));
        (owner.template.particles.is_some() || has_effect)
            .then(|| ParticlesView::new(own.map(|emitter| emitter.flow.alive.len() as u32).sum()))
    }

    pub fn ongoing(&self, scene: &cuework_config::Scene) -> impl Iterator<Item = crate::Ongoing> {
        self.emitters.iter().filter(|emitter| !emitter.flow.has_ended).map(|Emitter { object, system, .. }| {
            [true, false].map(|is_start| {
                EventKind::effect(is_start, object.clone(), scene.particles.keys()[*system as usize].clone())
            })
        })
    }

    fn alive(&self) -> usize {
        self.emitters.iter().map(|emitter| emitter.flow.alive.len()).sum()
    }

    pub fn facts(&self) -> serde_json::Value {
        serde_json::json!({ "emitters": self.emitters.len(), "alive": self.alive() })
    }

    pub fn draws(&self, stage: &Stage) -> Vec<EmitterDraw> {
        self.emitters.iter().filter_map(|emitter| emitter.draw(stage.scene())).collect()
    }

    /// See [`crate::Engine::emit`].
    pub fn trial(system: u32, node: NodeRef, steps: cuework_config::Tick, stage: &Stage) -> Option<EmitterDraw> {
        let flow = Flow::new(stage.scene().seed, Transform::IDENTITY);
        let mut emitter =
            Emitter { object: <_>::default(), owner: None, system, node: Some(node), hold: Hold::Object, flow };
        (0..steps).any(|_| emitter.step(stage, &mut { MAX_ALL_PARTICLES }));
        emitter.draw(stage.scene())
    }

    /// Whether none of them would end by itself.
    pub fn is_settled(&self, stage: &Stage) -> bool {
        self.emitters.iter().all(|emitter| emitter.flow.has_ended || emitter.is_endless(stage.scene()))
    }
}

/// The nodes that emit an effect, for an action with these `targets`.
fn sources(
    effect: &EffectDef,
    owner: Resident<'_>,
    targets: impl Iterator<Item = NodeRef>,
    caller: (Option<ObjectId>, cuework_config::NodeIndex),
    stage: &Stage,
) -> Vec<NodeRef> {
    effect.target.as_ref().map_or_else(|| targets.collect(), |address| stage.matches(owner, address, caller))
}
