//! Rules that run `on` an event. It has the last turn of a step, so that it hears all of that step.
//!
//! It has no state: what is kept here are indices, by which a rule costs nothing until its event comes.

mod pattern;
pub(crate) mod protocol;

use std::borrow::Cow;
use std::cell::LazyCell;
use std::collections::BTreeSet;
use std::convert::Infallible;

use cuework_actors::protocol::{ObjectId, TraceLine, as_printed};
use cuework_actors::store::ObjectRef;
use cuework_config::{EventSource, Name, Template, TemplateId};
use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::Value;

use crate::input::Input;
use crate::protocol::EventKind;
use crate::state::Names;
use crate::system::{Notice, Object, Phase, SceneRef, Step, System, SystemContext, World};

pub(crate) use pattern::compile_pattern;

/// A kind of event, and the name of the object that it must be of, unless it is one of the game as a whole.
type Topic = (&'static str, Option<Name>);

#[derive(Default)]
pub(crate) struct EventRules {
    /// The kinds of event that any rule of the scene waits for.
    kinds: FxHashSet<&'static str>,
    /// The objects that hear more than their own events.
    listeners: FxHashMap<Topic, BTreeSet<ObjectId>>,
    /// Those that have been despawned in this step, and have a rule for that.
    gone: FxHashMap<Name, Vec<(ObjectId, TemplateId)>>,
}

/// A rule that an event has set off.
struct Firing {
    owner: ObjectId,
    template: TemplateId,
    rule: usize,
    actor: Option<ObjectId>,
    /// The event, in words.
    words: String,
}

fn topics(template: &Template) -> impl Iterator<Item = Topic> {
    template.rules.iter().filter_map(|rule| rule.event()).filter_map(|on| match &on.source {
        EventSource::Own => None,
        EventSource::World => Some((on.event, None)),
        EventSource::Named(name) => Some((on.event, Some(name.clone()))),
    })
}

/// An event's other party: the object that it names besides its own, its player's, or whoever started its run.
fn other_party(event: &Value, owner: Option<ObjectRef<'_>>, world: World<'_>) -> Option<ObjectId> {
    let name = |key: &str| event[key].as_str().map(Name::new);
    if let Some(other) = ["other", "by", "target", "parent"].into_iter().find_map(name) {
        return world.store.named(&other).map(|other| other.id);
    }
    match event["player"].as_u64().and_then(|player| u8::try_from(player).ok()) {
        Some(player) => owner.map(|owner| owner.id).or_else(|| world.system::<Input>()?.object_of(player)),
        None if event["event"] == "action_rejected" => None,
        None => world.store.instigator_of(owner?, &name("group")?).map(|instigator| instigator.id),
    }
}

impl EventRules {
    fn add(&mut self, owner: ObjectRef<'_>) {
        for topic in topics(owner.template) {
            self.listeners.entry(topic).or_default().insert(owner.id);
        }
    }

    /// The rules that the step's events set off, in the order of the events, and then of the objects and their rules.
    fn hear(&mut self, context: &SystemContext<'_>) -> Vec<Firing> {
        let (store, mut firings) = (context.store, Vec::new());
        for (owner, event) in context.heard_events().filter(|(_, event)| self.kinds.contains(event.kind.name())) {
            let (kind, object) = (event.kind.name(), event.kind.object());
            let is_general = object.is_none() || pattern::OF_PLAYERS.contains(&kind);
            let plain = owner.map(|owner| store.plain_name(owner)).filter(|plain| Some(plain) != object);
            let topics =
                is_general.then_some(None).into_iter().chain(object.cloned().into_iter().chain(plain).map(Some));
            let others = topics.filter_map(|name| self.listeners.get(&(kind, name))).flatten();
            let mut hearers: Vec<_> =
                others.filter_map(|&id| store.get(id)).chain(owner).map(|at| (at.id, at.template_id())).collect();
            let mut own = owner.map(|owner| owner.id);
            if let EventKind::Despawned { object } = &event.kind
                && let Some(gone) = self.gone.get_mut(object).filter(|gone| !gone.is_empty()).map(|gone| gone.remove(0))
            {
                own = Some(gone.0);
                hearers.push(gone);
            }
            hearers.sort_unstable_by_key(|&(id, _)| id);
            hearers.dedup();
            let printed = LazyCell::new(|| as_printed(&event.kind));
            let actor = LazyCell::new(|| other_party(&printed, owner, context.world()));
            for (id, template) in hearers {
                for (index, rule) in store.scene().template(template).rules.iter().enumerate() {
                    let Some(on) = rule.event().filter(|on| on.event == kind) else { continue };
                    let is_for_it = match &on.source {
                        EventSource::Own => own == Some(id),
                        EventSource::World => is_general || own == Some(id),
                        EventSource::Named(name) => {
                            object == store.get(id).and_then(|hearer| store.alias(hearer, name)).or(Some(name))
                        }
                    };
                    if is_for_it
                        && pattern::matches(on, &printed)
                        && rule.when.iter().all(|gate| store.passes(id, gate, *actor))
                    {
                        let words = cuework_actors::protocol::is_tracing().then(|| format!("hears {}", *printed));
                        firings.push(Firing {
                            owner: id,
                            template,
                            rule: index,
                            actor: *actor,
                            words: words.unwrap_or_default(),
                        });
                    }
                }
            }
        }
        firings
    }
}

impl System for EventRules {
    const NAME: &'static str = "event_rules";
    const CAN_VETO: bool = false;
    const TRAVELS: bool = false;

    type Settings = ();
    type Keys = ();
    type Command = Infallible;
    type Mail = ();
    type Event = ();
    type State = ();
    type Saved = ();

    fn is_needed(SceneRef(scene): SceneRef<'_>) -> bool {
        scene.templates.iter().flat_map(|template| &template.rules).any(|rule| rule.event().is_some())
    }

    fn open((): (), world: World<'_>, _: &mut dyn FnMut(&str, String)) -> Self {
        Self::restore((), world)
    }

    fn save((): &(), _: Names<'_>) {}

    fn state(&self) -> Cow<'_, ()> {
        Cow::Borrowed(&())
    }

    fn restore((): (), world: World<'_>) -> Self {
        let all = world.store.scene().templates.iter().flat_map(|template| &template.rules);
        let mut rules = Self { kinds: all.filter_map(|rule| Some(rule.event()?.event)).collect(), ..Self::default() };
        world.store.objects().for_each(|owner| rules.add(owner));
        rules
    }

    fn digest(&self) -> u64 {
        0
    }

    fn command(&mut self, command: Infallible, _: &mut SystemContext<'_>) -> Result<(), String> {
        match command {}
    }

    fn notice(&mut self, notice: Notice<'_>, context: &mut SystemContext<'_>) {
        match notice {
            Notice::Spawned(Object(owner)) => self.add(owner),
            Notice::Despawned(gone) => {
                for topic in topics(context.store.scene().template(gone.template)) {
                    self.listeners.entry(topic).or_default().remove(&gone.id);
                }
                if self.kinds.contains("despawned") {
                    self.gone.entry(gone.name.clone()).or_default().push((gone.id, gone.template));
                }
            }
            Notice::Teleported(_) | Notice::Reparented(_) => {}
        }
    }

    fn has_turn(&self, phase: Phase) -> bool {
        phase == Phase::Report
    }

    fn turn(&mut self, _: Phase, step: &mut Step<'_>) {
        step.visit(|context| {
            let is_awaited = context.events().iter().any(|event| self.kinds.contains(event.kind.name()));
            let firings = if is_awaited { self.hear(context) } else { Vec::new() };
            self.gone.clear();
            for Firing { owner, template, rule, actor, words } in firings {
                let (rule, out) = (&context.store.scene().template(template).rules[rule], &mut *context.out);
                let object = context.store.get(owner).map_or("", |owner| owner.name().as_str());
                out.speak_for(owner);
                out.begin(|| TraceLine { kind: "sense", name: "Rule", object, text: words, ..TraceLine::default() });
                out.hold_tags(owner, actor, &rule.enter);
                out.hold_commands(owner, actor, &rule.commands);
            }
        });
    }

    fn summary(&self, _: World<'_>) -> Value {
        serde_json::json!({ "events": Vec::from_iter(crate::protocol::event_names().into_iter().filter(|name| self.kinds.contains(name))) })
    }
}
