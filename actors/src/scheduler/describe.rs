//! Mail in words, for a subscriber.

use cuework_config::{Name, NodeIndex, Scene, Verb};

use crate::protocol::{
    CycleKey, CycleMessage, GroupKey, Mail, NodeState, ObjectMessage, Request, Target, TraceLine, json,
};
use crate::store::ObjectActors;

pub(super) fn trace_line<'a>(mail: &Mail, actors: &'a ObjectActors, scene: &'a Scene) -> TraceLine<'a> {
    let template = actors.object.template(scene);
    let key = |verb, target: &Option<std::sync::Arc<Target>>| Target::key(target.as_deref(), template.verb_name(verb));
    let mut line =
        TraceLine { kind: "mail", name: mail.name(), object: actors.object.name().as_str(), ..TraceLine::default() };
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
            let new = message.key().map(|GroupKey { group, target }| key(Verb::Group(*group), target));
            let known = || actors.groups.get(slot.0 as usize).map(|run| run.key_name(template).clone());
            line.part = new.or_else(known).unwrap_or_default();
        }
        Mail::Cycle(CycleKey { cycle, target }, message) => {
            line.part = key(Verb::Cycle(*cycle), target);
            let (CycleMessage::Set(step) | CycleMessage::Ran(step) | CycleMessage::Noticed(step)) = message;
            line.text = format!("step {step}");
        }
        Mail::Object(ObjectMessage::SetVar(index, value)) => {
            line.var = template.vars.get_index(*index).map_or("", |(name, _)| name.as_str());
            line.text = format!("{} = {}", line.var, json(value));
        }
        Mail::Object(ObjectMessage::Veto(verb, on)) => line.text = format!("{verb} {}", if *on { "on" } else { "off" }),
        Mail::Object(message) => {
            if let Some((node, what)) = change(message, scene) {
                line.node = template.node_name(node).as_str();
                line.text = format!("{} {what}", line.node);
            }
        }
    }
    line
}

/// The node that a message changes, and how.
fn change(message: &ObjectMessage, scene: &Scene) -> Option<(NodeIndex, String)> {
    use ObjectMessage::{Dress, Drive, Glide, Place, Release, Reparent, SetState, Teleport};
    Some(match *message {
        Drive { node, heading: Some(state), .. } => (node, format!("heads for {}", scene.state(state))),
        Drive { node, .. } => (node, "is driven".to_owned()),
        SetState(node, Some(NodeState { state, is_moving })) => {
            (node, format!("{} {}", if is_moving { "heads for" } else { "is" }, scene.state(state)))
        }
        SetState(node, None) => (node, "is in no state".to_owned()),
        Release { node, .. } => (node, "comes to rest".to_owned()),
        Glide(node, _) => (node, "moves on to its next key".to_owned()),
        Place(node, _) => (node, "is placed".to_owned()),
        Dress(node, _) => (node, "changes its look".to_owned()),
        Reparent(Some(ref parent)) => (NodeIndex::ROOT, format!("is attached to {parent}")),
        Reparent(None) => (NodeIndex::ROOT, "is detached".to_owned()),
        Teleport { .. } => (NodeIndex::ROOT, "is teleported".to_owned()),
        _ => return None,
    })
}
