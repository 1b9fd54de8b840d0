//! What a subscriber is told of each message. None of it is worked out unless one asks.

use cuework_config::{Command, Name, NodeIndex, Scene, Verb};

use super::{ActorStore, Cause, DeferredMessage, Mail, Notice, ObjectActors};
use crate::protocol::Event;
use crate::wiring::{Request, Target};
use crate::{cycle, group, object};

/// The `tracing` target of messages.
pub const MAIL: &str = "cuework::mail";

#[inline]
pub(crate) fn is_on() -> bool {
    tracing::enabled!(target: MAIL, tracing::Level::TRACE)
}

/// One thing that happens in a step. What is empty is left out.
#[derive(Default)]
pub(crate) struct TraceLine<'a> {
    /// `command`, `mail`, `event`, a system's `turn`, what a `sense` has found, a `gate` that has failed, or the `hold` of a
    /// message until the next step.
    pub kind: &'static str,
    /// Which of that kind.
    pub name: &'a str,
    pub object: &'a str,
    /// The key of the object's group or cycle that it is for.
    pub part: Name,
    pub system: &'a str,
    /// The node or the variable that it changes.
    pub node: &'a str,
    pub var: &'a str,
    /// In words.
    pub text: String,
    /// In JSON.
    pub data: String,
}

pub(crate) fn json(value: &impl serde::Serialize) -> String {
    serde_json::to_string(value).unwrap_or_default()
}

impl<'a> TraceLine<'a> {
    #[cold]
    pub fn emit(self, id: Cause, cause: Cause) {
        fn some(text: &str) -> Option<&str> {
            Some(text).filter(|text| !text.is_empty())
        }
        tracing::trace!(
            target: MAIL,
            %id,
            %cause,
            kind = self.kind,
            object = some(self.object),
            mail = self.name,
            part = some(self.part.as_str()),
            system = some(self.system),
            node = some(self.node),
            var = some(self.var),
            text = some(&self.text),
            data = some(&self.data).map(tracing::field::display),
        );
    }

    pub fn command(command: &'a Command, system: Option<&'a str>) -> Self {
        let (object, data) = (command.object().map_or("", Name::as_str), json(command));
        let all = crate::protocol::as_printed(command);
        let fields = all.as_object().into_iter().flatten().filter(|(key, _)| !matches!(key.as_str(), "cmd" | "object"));
        let text = fields.map(|(key, value)| format!("{key}={value}")).collect::<Vec<_>>().join(" ");
        Self {
            kind: "command",
            name: command.name(),
            object,
            system: system.unwrap_or_default(),
            text,
            data,
            ..Self::default()
        }
    }

    pub fn event(event: &'a Event) -> Self {
        let (name, object) = (event.kind.name(), event.kind.object().map_or("", Name::as_str));
        Self { kind: "event", name, object, text: event.kind.words().1, data: json(event), ..Self::default() }
    }

    /// It has the name of the message that it becomes in the next step, and a tag's or verb's text.
    pub fn hold(deferred: &DeferredMessage) -> Self {
        let (name, text) = match deferred {
            DeferredMessage::Tag(tag) => ("Tag", tag.to_string()),
            DeferredMessage::Verb(verb) => ("Call", verb.to_string()),
            DeferredMessage::Command(command) => (command.name(), String::new()),
            DeferredMessage::StopDriver { .. } => ("Stop", String::new()),
            DeferredMessage::Animate(..) => ("Animate", String::new()),
            DeferredMessage::Enter { .. } => ("Tag", String::new()),
            DeferredMessage::Use { .. } => ("Clause", String::new()),
        };
        Self { kind: "hold", name, text, ..Self::default() }
    }

    /// None for those that every system hears.
    pub fn notice(notice: &Notice, store: &'a ActorStore) -> Option<Self> {
        let (system, name, about) = match *notice {
            Notice::Arrived(_) | Notice::Departed(_) | Notice::Teleported(_) | Notice::Sustaining(_) => return None,
            Notice::Posed(node) => ("physics", "Posed", node.object),
            Notice::Push { node, .. } => ("physics", "Push", node.object),
            Notice::Rattle { node, .. } => ("physics", "Rattle", node.object),
            Notice::Carry { object, .. } => ("physics", "Carry", object),
            Notice::Unload { object, .. } => ("physics", "Unload", object),
            Notice::Handled { model, .. } => ("animation", "Handled", model.object),
            Notice::Animate(node, _) => ("animation", "Animate", node.object),
            Notice::Sound { object, .. } => ("audio", "Sound", object),
            Notice::Effect { object, .. } => ("particles", "Effect", object),
        };
        let object = store.get(about).map_or("", |owner| owner.name().as_str());
        Some(Self { kind: "mail", name, object, system, ..Self::default() })
    }

    pub fn mail(mail: &Mail, actors: &'a ObjectActors, scene: &'a Scene) -> Self {
        let template = actors.object.template(scene);
        let key =
            |verb, target: &Option<std::sync::Arc<Target>>| Target::key(target.as_deref(), template.verb_name(verb));
        let mut line =
            Self { kind: "mail", name: mail.name(), object: actors.object.name().as_str(), ..Self::default() };
        match mail {
            Mail::Request(Request::Tag { tag, .. }) => line.text = tag.to_string(),
            Mail::Request(Request::Clause { clause, .. }) => {
                let targets = clause.targets.iter().map(|target| format!(" {target}"));
                let gates = clause.gates.iter().map(|gate| format!(" {}", gate.written()));
                line.text = [clause.verb.to_string()].into_iter().chain(targets).chain(gates).collect();
            }
            Mail::Request(Request::Call(call)) => {
                let target = call.target.as_ref().map(|target| format!(" {target}")).unwrap_or_default();
                line.text = format!("{}{target}", call.verb.as_ref().map_or("any verb", Name::as_str));
            }
            Mail::Request(Request::Launch(order)) => {
                line.text = key(Verb::Group(order.key.group), &order.key.target).to_string()
            }
            Mail::Request(Request::Then { .. }) => {}
            Mail::Group(slot, message) => {
                let new = message.key().map(|group::Key { group, target }| key(Verb::Group(*group), target));
                let known = || actors.groups.get(slot.0 as usize).map(|run| run.key_name(template).clone());
                line.part = new.or_else(known).unwrap_or_default();
            }
            Mail::Cycle(cycle::Key { cycle, target }, message) => {
                line.part = key(Verb::Cycle(*cycle), target);
                let (cycle::Message::Set(step) | cycle::Message::Ran(step) | cycle::Message::Noticed(step)) = message;
                line.text = format!("step {step}");
            }
            Mail::Object(object::Message::SetVar(index, value)) => {
                line.var = template.vars.get_index(*index).map_or("", |(name, _)| name.as_str());
                line.text = format!("{} = {}", line.var, json(value));
            }
            Mail::Object(object::Message::Veto(verb, on)) => {
                line.text = format!("{verb} {}", if *on { "on" } else { "off" })
            }
            Mail::Object(message) => {
                if let Some((node, what)) = change(message, scene) {
                    line.node = template.node_name(node).as_str();
                    line.text = format!("{} {what}", line.node);
                }
            }
        }
        line
    }
}

/// The node that a message changes, and how.
fn change(message: &object::Message, scene: &Scene) -> Option<(NodeIndex, String)> {
    use object::Message::{Dress, Drive, Glide, Place, Release, SetState, Teleport};
    Some(match *message {
        Drive { node, heading: Some(state), .. } => (node, format!("heads for {}", scene.state(state))),
        Drive { node, .. } => (node, "is driven".to_owned()),
        SetState(node, Some(object::NodeState { state, is_moving })) => {
            (node, format!("{} {}", if is_moving { "heads for" } else { "is" }, scene.state(state)))
        }
        SetState(node, None) => (node, "is in no state".to_owned()),
        Release { node, .. } => (node, "comes to rest".to_owned()),
        Glide(node, _) => (node, "moves on to its next key".to_owned()),
        Place(node, _) => (node, "is placed".to_owned()),
        Dress(node, _) => (node, "changes its look".to_owned()),
        Teleport { .. } => (NodeIndex::ROOT, "is teleported".to_owned()),
        _ => return None,
    })
}
