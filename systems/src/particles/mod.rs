//! The particle actor. It decides when particles are born and die, and where they fly follows from that.
//!
//! Nothing else reads its state, so that is saved but not hashed.

mod emitter;
mod graph;
mod keys;
mod portable;
pub(crate) mod protocol;
pub(crate) mod replies;
#[cfg(test)]
mod tests;

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::convert::Infallible;

use cuework_actors::protocol::{EffectMail, EmitterDraw, NodeRef, ObjectId, seed_of};
use cuework_actors::store::{ActorStore, ObjectRef};
use cuework_config::limits::{MAX_ALL_PARTICLES, MAX_EFFECTS};
use cuework_config::{EffectDef, Scene, Transform};
use serde::{Deserialize, Serialize};

use crate::Ongoing;
use crate::frame::Item;
use crate::protocol::{EventKind, ObjectView};
use crate::state::Names;
use crate::sustaining::Sustaining;
use crate::system::{KeyCompiler, Notice, Object, Phase, SceneRef, Step, System, SystemContext, World};
use emitter::{Emitter, Flow, Lifetime};
use portable::Portable;
use replies::ParticlesView;

pub(crate) struct Particles {
    state: State,
    sustaining: Sustaining,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct State {
    /// Oldest first.
    emitters: Vec<Emitter>,
    /// The objects whose own emitters start in the next step.
    waiting: Vec<ObjectId>,
    /// The objects that have been teleported since the emitters last moved.
    teleported: Vec<ObjectId>,
}

impl Particles {
    fn is_used(&self) -> bool {
        !self.state.emitters.is_empty() || !self.state.waiting.is_empty()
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
            && self.state.emitters.len() >= MAX_EFFECTS
            && self.state.emitters.iter().filter(is_effect).count() >= MAX_EFFECTS
        {
            return;
        }
        let name = scene.particles.keys()[system as usize].clone();
        let rank = self
            .state
            .emitters
            .iter()
            .rev()
            .take_while(|other| other.flow.steps == 0 && other.object == *owner.name())
            .count();
        let seed = emitter_seed(scene, owner.name(), system, context.level_tick(), rank);
        context.emit(EventKind::EffectStarted { object: owner.name().clone(), system: name });
        self.state.emitters.push(Emitter {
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

    /// Has an emitter run for each action that is in a state with a `while_active` effect, and no others.
    fn sustain(&mut self, context: &mut SystemContext<'_>) {
        let store = context.store;
        let mut unclaimed: Vec<usize> = (0..self.state.emitters.len())
            .filter(|&index| matches!(self.state.emitters[index].hold, Lifetime::Action(..)))
            .collect();
        for owner in self.sustaining.take_step(store) {
            for action in owner.sustained(store.tick()) {
                let Some(effect) = action.current(|state| state.lasting_effect(), |a, b| a.system == b.system) else {
                    continue;
                };
                let hold = Lifetime::Action(action.key.clone(), action.action.clone());
                for node in sources(effect, owner, action.nodes(), action.caller(), store) {
                    let is_it = |it: &Emitter| {
                        (it.node, it.system, &it.hold, it.owner) == (Some(node), effect.system, &hold, Some(owner.id))
                    };
                    match unclaimed.iter().position(|&index| is_it(&self.state.emitters[index])) {
                        Some(found) => self.state.emitters[unclaimed.remove(found)].flow.offset = effect.offset,
                        None => self.start(owner, (effect.system, effect.offset), node, hold.clone(), context),
                    }
                }
            }
        }
        unclaimed.into_iter().for_each(|index| {
            (self.state.emitters[index].hold, self.state.emitters[index].node) = (Lifetime::Nothing, None)
        });
    }

    /// Keeps the emitters on and under the teleported objects from leaving particles along the way.
    fn forget_places(&mut self, store: &ActorStore) {
        let mut moved = BTreeSet::new();
        while let Some(object) = self.state.teleported.pop() {
            if moved.insert(object) {
                self.state.teleported.extend(store.children(object));
            }
        }
        for emitter in self.state.emitters.iter_mut().take_while(|_| !moved.is_empty()) {
            emitter.flow.place.take_if(|_| emitter.node.is_some_and(|node| moved.contains(&node.object)));
        }
    }

    /// Every emitter starts, follows its node and emits for a step.
    fn finish(&mut self, context: &mut SystemContext<'_>) {
        let (store, scene) = (context.store, context.store.scene());
        std::mem::take(&mut self.state.waiting)
            .into_iter()
            .filter_map(|id| store.get(id))
            .for_each(|owner| self.start_own(owner, context));
        self.sustain(context);
        self.forget_places(store);
        let mut allowance = MAX_ALL_PARTICLES.saturating_sub(self.alive());
        self.state.emitters.retain_mut(|emitter| {
            if !emitter.flow.has_ended && emitter.step(store, &mut allowance) {
                context.emit(EventKind::EffectEnded {
                    object: emitter.object.clone(),
                    system: scene.particles.keys()[emitter.system as usize].clone(),
                });
            }
            // One that a state still holds is kept, or it would start again.
            !emitter.flow.has_ended || matches!(emitter.hold, Lifetime::Action(..))
        });
    }

    fn view(&self, owner: ObjectRef<'_>) -> Option<ParticlesView> {
        let has_effect =
            owner.template.states.values().any(|state| state.effects.as_ref().is_some_and(|all| all.effect.is_some()));
        let own = self.state.emitters.iter().filter(|emitter| emitter.owner == Some(owner.id));
        (owner.template.particles.is_some() || has_effect)
            .then(|| ParticlesView { alive: own.map(|emitter| emitter.flow.alive.len() as u32).sum() })
    }

    fn alive(&self) -> usize {
        self.state.emitters.iter().map(|emitter| emitter.flow.alive.len()).sum()
    }

    pub fn draws(&self, store: &ActorStore) -> Vec<EmitterDraw> {
        self.state.emitters.iter().filter_map(|emitter| emitter.draw(store.scene())).collect()
    }

    pub fn list_items(&self, scene: &Scene, visit: &mut dyn FnMut(Item<'_>)) {
        self.state.emitters.iter().for_each(|emitter| emitter.list_item(scene, visit));
    }

    /// See [`crate::Engine::emit`].
    pub fn trial(system: u32, node: NodeRef, steps: cuework_config::Tick, store: &ActorStore) -> Option<EmitterDraw> {
        let flow =
            Flow::new(emitter_seed(store.scene(), store.get(node.object)?.name(), system, 0, 0), Transform::IDENTITY);
        let mut emitter =
            Emitter { object: <_>::default(), owner: None, system, node: Some(node), hold: Lifetime::Object, flow };
        (0..steps).any(|_| emitter.step(store, &mut { MAX_ALL_PARTICLES }));
        emitter.draw(store.scene())
    }
}

/// `rank` counts the emitters that the object has begun earlier in the same step.
fn emitter_seed(
    scene: &cuework_config::Scene,
    object: &cuework_config::Name,
    system: u32,
    tick: cuework_config::Tick,
    rank: usize,
) -> u64 {
    seed_of(&(scene.seed, object.folded_hash(), scene.particles.keys()[system as usize].folded_hash(), tick, rank))
}

impl System for Particles {
    const NAME: &'static str = "particles";
    const CAN_VETO: bool = false;
    const TRAVELS: bool = false;

    type Settings = ();
    type Keys = ();
    type Command = Infallible;
    type Mail = EffectMail;
    type Event = EventKind;
    type State = State;
    type Saved = Portable;

    fn key_compiler() -> Box<dyn KeyCompiler> {
        Box::new(keys::ParticleKeys)
    }

    fn is_needed(SceneRef(scene): SceneRef<'_>) -> bool {
        !scene.particles.is_empty()
    }

    fn open(saved: Portable, world: World<'_>, dropped: &mut dyn FnMut(&str, String)) -> Self {
        Self::restore(saved.open(world.store, dropped), world)
    }

    fn save(state: &State, names: Names<'_>) -> Portable {
        Portable::new(state, names)
    }

    fn state(&self) -> Cow<'_, State> {
        Cow::Borrowed(&self.state)
    }

    fn restore(state: State, world: World<'_>) -> Self {
        Self { state, sustaining: Sustaining::new(world.store) }
    }

    fn digest(&self) -> u64 {
        0
    }

    fn command(&mut self, command: Infallible, _: &mut SystemContext<'_>) -> Result<(), String> {
        match command {}
    }

    fn mail(&mut self, object: ObjectId, mail: EffectMail, context: &mut SystemContext<'_>) {
        let (state, nodes, caller) = match mail {
            EffectMail::Effect { state, nodes, caller } => (state, nodes, caller),
            EffectMail::Sustain => return self.sustaining.insert(object),
        };
        if let Some(owner) = context.store.get(object)
            && let Some(effects) = &owner.template.states[state.get()].effects
            && let Some(effect) = &effects.effect
        {
            for node in sources(effect, owner, nodes.into_iter(), caller, context.store) {
                self.start(owner, (effect.system, effect.offset), node, Lifetime::Nothing, context);
            }
        }
    }

    fn notice(&mut self, notice: Notice<'_>, context: &mut SystemContext<'_>) {
        match notice {
            Notice::Spawned(Object(owner)) => self.start_own(owner, context),
            Notice::Teleported(object) if self.is_used() => self.state.teleported.push(object.id()),
            _ => {}
        }
    }

    fn has_turn(&self, phase: Phase) -> bool {
        phase == Phase::Finish && (self.is_used() || !self.sustaining.is_empty())
    }

    fn turn(&mut self, _: Phase, step: &mut Step<'_>) {
        let _span = tracing::debug_span!("particles").entered();
        step.run(|context| self.finish(context));
    }

    fn describe(&self, Object(owner): Object<'_>, view: &mut ObjectView, _: World<'_>) {
        view.particles = self.view(owner);
    }

    fn summary(&self, _: World<'_>) -> serde_json::Value {
        serde_json::json!({ "emitters": self.state.emitters.len(), "alive": self.alive() })
    }

    fn is_settled(&self, world: World<'_>) -> bool {
        self.state.emitters.iter().all(|emitter| emitter.flow.has_ended || emitter.is_endless(world.store.scene()))
    }

    fn is_busy(&self, _: World<'_>) -> bool {
        self.is_used()
    }

    fn ongoing(&self, world: World<'_>) -> Vec<Ongoing> {
        let events = |emitter: &Emitter| {
            let (object, system) =
                (emitter.object.clone(), world.store.scene().particles.keys()[emitter.system as usize].clone());
            [
                EventKind::EffectStarted { object: object.clone(), system: system.clone() },
                EventKind::EffectEnded { object, system },
            ]
        };
        self.state.emitters.iter().filter(|emitter| !emitter.flow.has_ended).map(events).collect()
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
