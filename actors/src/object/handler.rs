//! How an object changes its own state.

use std::sync::Arc;

use cuework_config::{Name, NodeIndex, Placement};

use crate::motion::{NodeSlot, TransformHierarchy};
use crate::protocol::{
    ActorEvent, Context, Driver, ModelMail, NodeState, ObjectMessage, Posture, Restated, SystemMail,
};
use crate::store::{Object, RuleState};

impl Object {
    /// Handles one message. `hierarchy` holds its nodes' world poses, from `first` on.
    #[inline(always)]
    pub fn handle(
        &mut self,
        message: ObjectMessage,
        (hierarchy, first): (&mut TransformHierarchy, NodeSlot),
        context: &mut Context<'_>,
    ) {
        let template = context.template;
        let joint_mail = |node: NodeIndex, mail: fn(u32) -> ModelMail| {
            let (model, joint) = template.node(node).handle_of?;
            Some(SystemMail::Model(self.id.node(model), mail(joint)))
        };
        let mail = match message {
            _ if template.rigs.is_empty() => None,
            ObjectMessage::Drive { node, .. } => joint_mail(node, ModelMail::Driven),
            ObjectMessage::Place(node, _) => joint_mail(node, ModelMail::Handled),
            ObjectMessage::Dress(node, _) => joint_mail(node, |_| ModelMail::Dressed),
            _ => None,
        };
        if let Some(mail) = mail {
            context.out.notify(mail);
        }
        match message {
            ObjectMessage::Drive { node, run, heading } => {
                self.nodes[node.get()].driver = Driver::Driven(run);
                self.set_state(node, heading.map(|state| NodeState { state, is_moving: true }), context);
            }
            ObjectMessage::SetState(node, state) => self.set_state(node, state, context),
            ObjectMessage::Release { node, driver } => {
                if hierarchy.drop_lane(first.plus(node.0)) {
                    hierarchy.mark_stale(first.plus(node.0));
                }
                self.nodes[node.get()].driver = driver;
                self.set_state(node, self.nodes[node.get()].state.filter(|state| !state.is_moving), context);
            }
            ObjectMessage::Glide(node, glide) => {
                hierarchy.glide(first.plus(node.0), &glide);
                context.out.glides.give_back(glide);
            }
            ObjectMessage::Place(node, posture) => {
                let (slot, zero) = (first.plus(node.0), Posture::zero(&self.zero(node, template)));
                let (altered, new) = (&mut self.nodes[node.get()].altered, (posture != zero).then_some(posture));
                let stays =
                    new.as_ref().unwrap_or(&zero).transform.is_identical(&altered.posture().unwrap_or(&zero).transform);
                if hierarchy.drop_lane(slot) || !stays {
                    hierarchy.mark_stale(slot);
                }
                altered.set_posture(new);
            }
            ObjectMessage::Refresh(node) => hierarchy.mark_stale(first.plus(node.0)),
            ObjectMessage::Dress(node, look) => {
                let (slot, old) = (first.plus(node.0), self.look(node, template));
                if (old.visible, old.enabled) != (look.visible, look.enabled) {
                    hierarchy.set_switches(slot, look.visible, look.enabled);
                    hierarchy.spread_switches(slot);
                }
                self.nodes[node.get()].altered.set_look((look != template.node(node).look).then_some(look));
            }
            ObjectMessage::Follow(node, socket) => hierarchy.set_socket(first.plus(node.0), socket),
            ObjectMessage::Reparent(parent) => {
                context.out.notify(SystemMail::Reparented(self.id));
                if parent.is_some() {
                    context.out.notify(SystemMail::Teleported(self.id));
                }
                // Its rules may read `#Parent`.
                self.restate(Restated::All, context);
            }
            ObjectMessage::Teleport { position, rotation } => {
                self.teleport(position, rotation);
                hierarchy.mark_stale(first);
                hierarchy.snap(first);
                context.out.notify(SystemMail::Teleported(self.id));
            }
            ObjectMessage::SetVar(index, value) => {
                if self.extras().vars[index] != value {
                    self.extras_mut().vars[index] = value.clone();
                    let name = template.vars.get_index(index).map(|(name, _)| name.clone()).unwrap_or_default();
                    context.out.emit(ActorEvent::VarChanged { object: self.name().clone(), name, value });
                    self.restate(Restated::Var(index as u32), context);
                }
            }
            ObjectMessage::Veto(verb, on) => self.veto(verb, on),
            ObjectMessage::Remember(memory) => self.extras_mut().script = Some(memory),
            ObjectMessage::Aim(direction) => self.extras_mut().gaze.aim = Some(direction),
            ObjectMessage::LowerEye(metres) => self.extras_mut().gaze.drop = metres,
            ObjectMessage::Focus(point) => {
                let gaze = &mut self.extras_mut().gaze;
                (gaze.focus, gaze.hold) = (point, None);
            }
            ObjectMessage::Press(press) => self.extras_mut().gaze.hold = press,
            ObjectMessage::Occupy(occupants) => self.extras_mut().occupants = occupants,
            ObjectMessage::RuleHolds(rule, holds) => {
                let since = template.rules[rule as usize].period().filter(|_| holds).map(|_| context.out.tick);
                self.extras_mut().rules[rule as usize] = RuleState { holds, since, refused: Vec::new() }
            }
            ObjectMessage::RuleRefused { rule, tag } => {
                self.extras_mut().rules[rule as usize].refused.push(tag);
                context.out.restated.push((self.id, Restated::Rule(rule)));
            }
        }
    }

    fn restate(&self, change: Restated, context: &mut Context<'_>) {
        context.out.restated.extend(context.template.is_watched.then_some((self.id, change)));
        context.out.altered.extend((!context.template.tags.is_empty()).then_some(self.id));
    }

    fn set_state(&mut self, node: NodeIndex, state: Option<NodeState>, context: &mut Context<'_>) {
        if std::mem::replace(&mut self.nodes[node.get()].state, state) != state {
            self.restate(Restated::Node(node), context);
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
