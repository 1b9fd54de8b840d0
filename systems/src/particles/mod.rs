//! The particle actor. It decides when particles are born and die, and where they fly follows from that.
//!
//! Nothing else reads its state, so that is saved but not hashed.

mod emitter;
mod portable;

use std::collections::BTreeSet;

use cuework_actors::protocol::{EmitterDraw, EventKind, ParticlesView};
use cuework_actors::runtime::{ActorStore, NodeRef, Notice, ObjectId, ObjectRef, SystemContext, seed_of};
use cuework_config::limits::{MAX_ALL_PARTICLES, MAX_EFFECTS};
use cuework_config::{EffectDef, Transform};
use serde::{Deserialize, Serialize};

pub(crate) use portable::Portable;

use emitter::{Emitter, Flow, Lifetime};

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
        owner: ObjectRef<'_>,
        (system, offset): (u32, Transform),
        node: NodeRef,
        hold: Lifetime,
        context: &mut SystemContext<'_>,
    ) {
        let (scene, is_effect) = (context.store.scene(), |emitter: &&Emitter| emitter.hold != Lifetime::Object);
        if hold != Lifetime::Object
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
        let seed = seed_of(&(scene.seed, owner.name().folded_hash(), name.folded_hash(), context.step(), rank));
        context.emit(EventKind::effect(true, owner.name().clone(), name));
        self.emitters.push(Emitter {
            object: owner.name().clone(),
            owner: Some(owner.id),
            system,
            node: Some(node),
            hold,
            flow: Flow::new(seed, offset),
        });
    }

    fn start_own(&mut self, owner: ObjectRef<'_>, context: &mut SystemContext<'_>) {
        if let Some(system) = owner.template.particles {
            self.start(owner, (system, Transform::IDENTITY), owner.id.root(), Lifetime::Object, context);
        }
    }

    pub fn notice(&mut self, notice: &Notice, context: &mut SystemContext<'_>) {
        let store = context.store;
        match notice {
            Notice::Arrived(id) => store.get(*id).into_iter().for_each(|owner| self.start_own(owner, context)),
            Notice::Effect { object, state, nodes, caller } => {
                let Some(owner) = store.get(*object) else { return };
                let Some(effect) =
                    owner.template.states[state.get()].effects.as_ref().and_then(|all| all.effect.as_ref())
                else {
                    return;
                };
                for node in sources(effect, owner, nodes.iter().copied(), *caller, store) {
                    self.start(owner, (effect.system, effect.offset), node, Lifetime::Nothing, context);
                }
            }
            _ => {}
        }
    }

    /// Has an emitter run for each action of `sustaining` that is in a state with a `while_active` effect, and no others.
    fn sustain(&mut self, sustaining: &BTreeSet<ObjectId>, context: &mut SystemContext<'_>) {
        let store = context.store;
        let mut unclaimed: Vec<usize> = (0..self.emitters.len())
            .filter(|&index| matches!(self.emitters[index].hold, Lifetime::Action(..)))
            .collect();
        for owner in sustaining.iter().filter_map(|&id| store.get(id)) {
            for action in owner.sustained(store.tick()) {
                let Some(effect) = action.current(|state| state.lasting_effect(), |a, b| a.system == b.system) else {
                    continue;
                };
                let hold = Lifetime::Action(action.key.clone(), action.action.clone());
                for node in sources(effect, owner, action.nodes(), action.caller(), store) {
                    let is_it = |it: &Emitter| {
                        (it.node, it.system, &it.hold, it.owner) == (Some(node), effect.system, &hold, Some(owner.id))
                    };
                    match unclaimed.iter().position(|&index| is_it(&self.emitters[index])) {
                        Some(found) => self.emitters[unclaimed.remove(found)].flow.offset = effect.offset,
                        None => self.start(owner, (effect.system, effect.offset), node, hold.clone(), context),
                    }
                }
            }
        }
        unclaimed
            .into_iter()
            .for_each(|index| (self.emitters[index].hold, self.emitters[index].node) = (Lifetime::Nothing, None));
    }

    /// The Finish phase.
    pub fn finish(&mut self, sustaining: &BTreeSet<ObjectId>, context: &mut SystemContext<'_>) {
        let (store, scene) = (context.store, context.store.scene());
        std::mem::take(&mut self.waiting)
            .into_iter()
            .filter_map(|id| store.get(id))
            .for_each(|owner| self.start_own(owner, context));
        self.sustain(sustaining, context);
        let mut allowance = MAX_ALL_PARTICLES.saturating_sub(self.alive());
        self.emitters.retain_mut(|emitter| {
            if !emitter.flow.has_ended && emitter.step(store, &mut allowance) {
                context.emit(EventKind::effect(
                    false,
                    emitter.object.clone(),
                    scene.particles.keys()[emitter.system as usize].clone(),
                ));
            }
            // One that a state still holds is kept, or it would start again.
            !emitter.flow.has_ended || matches!(emitter.hold, Lifetime::Action(..))
        });
    }

    pub fn view(&self, owner: ObjectRef<'_>) -> Option<ParticlesView> {
        let has_effect =
            owner.template.states.values().any(|state| state.effects.as_ref().is_some_and(|all| all.effect.is_some()));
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

    pub fn draws(&self, store: &ActorStore) -> Vec<EmitterDraw> {
        self.emitters.iter().filter_map(|emitter| emitter.draw(store.scene())).collect()
    }

    /// See [`crate::Engine::emit`].
    pub fn trial(system: u32, node: NodeRef, steps: cuework_config::Tick, store: &ActorStore) -> Option<EmitterDraw> {
        let flow = Flow::new(store.scene().seed, Transform::IDENTITY);
        let mut emitter =
            Emitter { object: <_>::default(), owner: None, system, node: Some(node), hold: Lifetime::Object, flow };
        (0..steps).any(|_| emitter.step(store, &mut { MAX_ALL_PARTICLES }));
        emitter.draw(store.scene())
    }

    /// Whether none of them would end by itself.
    pub fn is_settled(&self, store: &ActorStore) -> bool {
        self.emitters.iter().all(|emitter| emitter.flow.has_ended || emitter.is_endless(store.scene()))
    }
}

/// The nodes that emit an effect, for an action with these `targets`.
fn sources(
    effect: &EffectDef,
    owner: ObjectRef<'_>,
    targets: impl Iterator<Item = NodeRef>,
    caller: (Option<ObjectId>, cuework_config::NodeIndex),
    store: &ActorStore,
) -> Vec<NodeRef> {
    effect.target.as_ref().map_or_else(|| targets.collect(), |address| store.matches(owner, address, caller))
}
