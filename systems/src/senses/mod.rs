//! The senses: who is in a zone, what each interactor looks at, and which rules hold.
//!
//! The results are saved in the objects. What is kept here are indices that make the cost follow what changed.

mod focus;
mod keys;
pub(crate) mod protocol;
mod proximity;
mod rules;
#[cfg(test)]
mod tests;
mod timers;

use std::borrow::Cow;
use std::convert::Infallible;

use cuework_actors::store::{ActorStore, ObjectRef};
use cuework_config::NodeIndex;

use crate::protocol::EventKind;
use crate::state::Names;
use crate::system::{KeyCompiler, Notice, Object, Phase, SceneRef, Step, System, SystemContext, World};

pub(crate) use focus::score as focus_score;
pub(crate) use keys::compile_detect;
pub(crate) use proximity::zone_shapes;
pub(crate) use proximity::{zone_bounds, zone_holds};

#[derive(Default)]
pub(crate) struct Senses {
    proximity: proximity::Proximity,
    focus: focus::Focus,
    rules: rules::Rules,
}

impl Senses {
    fn add(&mut self, store: &ActorStore, newcomer: ObjectRef<'_>) {
        self.proximity.add(store, newcomer);
        self.focus.add(store, newcomer);
        self.rules.add(store, newcomer);
    }
}

impl System for Senses {
    const NAME: &'static str = "senses";
    const CAN_VETO: bool = false;
    const TRAVELS: bool = false;

    type Settings = ();
    type Keys = ();
    type Command = Infallible;
    type Mail = ();
    type Event = EventKind;
    type State = ();
    type Saved = ();

    fn key_compiler() -> Box<dyn KeyCompiler> {
        Box::new(keys::SenseKeys)
    }

    fn is_needed(SceneRef(scene): SceneRef<'_>) -> bool {
        scene
            .templates
            .iter()
            .any(|template| template.interactor.is_some() || template.zone.is_some() || template.is_watched)
    }

    fn open((): (), world: World<'_>, _: &mut dyn FnMut(&str, String)) -> Self {
        Self::restore((), world)
    }

    fn save((): &(), _: Names<'_>) {}

    fn state(&self) -> Cow<'_, ()> {
        Cow::Borrowed(&())
    }

    fn restore((): (), world: World<'_>) -> Self {
        let mut senses = Self::default();
        world.store.objects().for_each(|owner| senses.add(world.store, owner));
        senses
    }

    fn digest(&self) -> u64 {
        0
    }

    fn command(&mut self, command: Infallible, _: &mut SystemContext<'_>) -> Result<(), String> {
        match command {}
    }

    fn notice(&mut self, notice: Notice<'_>, context: &mut SystemContext<'_>) {
        match notice {
            Notice::Spawned(Object(owner)) => self.add(context.store, owner),
            Notice::Despawned(gone) => {
                let template = context.store.scene().template(gone.template);
                self.proximity.remove(gone, context);
                self.focus.remove(gone.id, template);
                self.rules.remove(context.store, gone.id, template);
            }
            Notice::Teleported(_) | Notice::Reparented(_) => {}
        }
    }

    fn has_turn(&self, phase: Phase) -> bool {
        phase == Phase::Report
    }

    fn turn(&mut self, _: Phase, step: &mut Step<'_>) {
        let _span = tracing::debug_span!("senses").entered();
        let (store, moved) = step.scheduler.moved_nodes();
        // Physics has nodes watched too, which are of no interest to a scene with only rules.
        let moved = if store.has_interactors() || self.proximity.is_used { moved } else { &[] };
        for (owner, node) in moved.iter().filter_map(|node| Some((store.get(node.object)?, node.node))) {
            self.focus.place(store, owner, node);
            if node == NodeIndex::ROOT {
                self.proximity.place(owner);
            }
        }
        step.visit(|context| {
            self.proximity.sense(context);
            self.focus.sense(context);
            self.rules.sense(context.store, context.out);
        });
    }

    fn ongoing(&self, world: World<'_>) -> Vec<crate::Ongoing> {
        self.proximity.ongoing(world.store)
    }

    fn summary(&self, _: World<'_>) -> serde_json::Value {
        serde_json::json!({ "zones": self.proximity.zone_count(), "interactors": self.focus.player_count() })
    }
}
