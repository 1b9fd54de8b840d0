//! The object actor. It owns its nodes, which other actors read as published facts, and its variables.

mod memory;
mod message;
mod state;

use std::sync::Arc;

use cuework_config::{Name, NodeIndex, Placement};

pub use memory::{Datum, Memory};
pub(crate) use message::Message;
pub(crate) use state::{Basis, Driver, NodeState, Object, Posture, Press, RuleState};

use crate::motion::{NodeSlot, TransformHierarchy};
use crate::protocol::EventKind;
use crate::runtime::{Context, Notice};

impl Object {
    /// Handles one message. `hierarchy` holds its nodes' world poses, from `first` on.
    #[inline(always)]
    pub fn handle(
        &mut self,
        message: Message,
        (hierarchy, first): (&mut TransformHierarchy, NodeSlot),
        context: &mut Context<'_>,
    ) {
        let template = context.template;
        if let Message::Drive { node, .. } | Message::Place(node, _) = message
            && let Some((model, joint)) = template.node(node).handle_of
        {
            context.out.notify(Notice::Handled { model: self.id.node(model), joint });
        }
        match message {
            Message::Drive { node, run, heading } => {
                self.nodes[node.get()].hold = Driver::Driven(run);
                self.set_state(node, heading.map(|state| NodeState { state, is_moving: true }), context);
            }
            Message::SetState(node, state) => self.set_state(node, state, context),
            Message::Release { node, hold } => {
                if hierarchy.drop_lane(first.plus(node.0)) {
                    hierarchy.mark_stale(first.plus(node.0));
                }
                self.nodes[node.get()].hold = hold;
                self.set_state(node, self.nodes[node.get()].state.filter(|state| !state.is_moving), context);
            }
            Message::Glide(node, glide) => {
                hierarchy.glide(first.plus(node.0), &glide);
                context.out.glides.give_back(glide);
            }
            Message::Place(node, posture) => {
                let slot = first.plus(node.0);
                if hierarchy.drop_lane(slot) | (posture.transform != self.posture(node, template).transform) {
                    hierarchy.mark_stale(slot);
                }
                let is_zero = posture == Posture::zero(&self.zero(node, template));
                self.nodes[node.get()].altered.set_posture((!is_zero).then_some(posture));
            }
            Message::Refresh(node) => hierarchy.mark_stale(first.plus(node.0)),
            Message::Dress(node, look) => {
                let (slot, old) = (first.plus(node.0), self.look(node, template));
                if (old.visible, old.enabled) != (look.visible, look.enabled) {
                    hierarchy.set_switches(slot, look.visible, look.enabled);
                    hierarchy.spread_switches(slot);
                }
                self.nodes[node.get()].altered.set_look((look != template.node(node).look).then_some(look));
            }
            Message::Teleport { position, rotation } => {
                self.teleport(position, rotation);
                hierarchy.mark_stale(first);
                hierarchy.snap(first);
                context.out.notify(Notice::Teleported(self.id));
            }
            Message::SetVar(index, value) => {
                if self.extras().vars[index] != value {
                    self.extras_mut().vars[index] = value.clone();
                    let name = template.vars.get_index(index).map(|(name, _)| name.clone()).unwrap_or_default();
                    context.out.emit(EventKind::VarChanged { object: self.name().clone(), name, value });
                    context.out.restated.extend(template.is_watched.then_some(self.id));
                }
            }
            Message::Veto(verb, on) => self.veto(verb, on),
            Message::Remember(memory) => self.extras_mut().script = Some(memory),
            Message::Aim(direction) => self.extras_mut().gaze.aim = Some(direction),
            Message::Focus(point) => {
                let gaze = &mut self.extras_mut().gaze;
                (gaze.focus, gaze.hold) = (point, None);
            }
            Message::Press(press) => self.extras_mut().gaze.hold = press,
            Message::Occupy(occupants) => self.extras_mut().occupants = occupants,
            Message::RuleHolds(rule, holds) => {
                self.extras_mut().rules[rule as usize] = RuleState { holds, refused: Vec::new() }
            }
            Message::RuleRefused { rule, tag } => {
                self.extras_mut().rules[rule as usize].refused.push(tag);
                context.out.restated.push(self.id);
            }
        }
    }

    fn set_state(&mut self, node: NodeIndex, state: Option<NodeState>, context: &mut Context<'_>) {
        if std::mem::replace(&mut self.nodes[node.get()].state, state) != state && context.template.is_watched {
            context.out.restated.push(self.id);
        }
    }

    fn teleport(&mut self, position: Option<[f32; 3]>, rotation: Option<[f32; 3]>) {
        let home: &mut Placement = &mut Arc::make_mut(&mut self.instance).home;
        *home = home.with(position, rotation, None);
        let (zero, root) = (Posture::zero(home), &mut self.nodes[NodeIndex::ROOT.get()].altered);
        if let Some(mut posture) = root.posture().copied() {
            if position.is_some() {
                posture.transform.position = zero.transform.position;
            }
            if rotation.is_some() {
                (posture.transform.rotation, posture.basis, posture.angles) =
                    (zero.transform.rotation, zero.basis, zero.angles);
            }
            root.set_posture((posture != zero).then_some(posture));
        }
    }

    fn veto(&mut self, verb: Name, on: bool) {
        let vetoes = &mut self.extras_mut().vetoes;
        match vetoes.iter().position(|other| *other == verb) {
            None if on => vetoes.push(verb),
            Some(index) if !on => drop(vetoes.remove(index)),
            _ => {}
        }
    }
}
