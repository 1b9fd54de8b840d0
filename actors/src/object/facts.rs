//! What the system actors may ask about objects.

use cuework_config::command::StoredCommand;
use cuework_config::tag::{Address, Gate};
use cuework_config::{Name, NodeIndex, Tick, Verb};
use glam::Vec3;

use super::outlook;
use super::points::{eye, offer, points};
use crate::group::Sustained;
use crate::protocol::{Call, Caller, Driver, NodeRef, ObjectId};
use crate::store::{ActorStore, Group, ObjectRef, RunState, holds, objects, resolve};

/// The point that an interactor looks at.
pub struct Focused<'a> {
    /// The point's object.
    pub owner: ObjectRef<'a>,
    /// The point's node.
    pub node: NodeRef,
    /// In the world.
    pub position: Vec3,
    /// How many it has.
    pub choices: usize,
    /// Whether using it begins typing, and whether its verbs then run too.
    pub typing: Option<bool>,
}

impl ObjectRef<'_> {
    /// The object that it hangs under.
    pub fn parent(&self) -> Option<ObjectId> {
        self.object.parent
    }

    /// Where its interactor is and the way that it looks, if it has one.
    pub fn eye(&self) -> Option<(Vec3, Vec3)> {
        eye(*self)
    }

    /// Whether the run with this key is playing, and takes bodies along.
    pub fn is_carrying(&self, key: &Name) -> bool {
        let carries = |run: &Group| run.is_playing() && self.template.group(run.index).carry_height.is_some();
        self.actors.groups.iter().any(|run| carries(run) && run.key_name(self.template) == key)
    }

    /// The continuous sounds and effects of its runs at `tick`.
    pub fn sustained(&self, tick: Tick) -> impl Iterator<Item = Sustained<'_>> {
        self.actors.groups.iter().flat_map(move |run| run.sustained(self.template, tick))
    }

    /// Whether a run of its is waiting for a character, or going back from one.
    pub fn is_held_up(&self) -> bool {
        let is_reversing = |run: &Group| matches!(&run.playback, RunState::Playing(clock) if clock.is_reversing());
        self.actors.groups.iter().any(|run| run.is_blocked || is_reversing(run))
    }

    /// Whether a verb, or a step of it if it is a cycle, is playing for any target.
    pub fn is_playing(&self, verb: &Name) -> bool {
        let is_part = |group| match self.template.verb_named(verb) {
            Some(Verb::Cycle(cycle)) => self.template.cycle(cycle).steps.iter().any(|step| step.group() == Some(group)),
            verb => verb == Some(Verb::Group(group)),
        };
        self.actors.groups.iter().any(|run| run.is_playing() && is_part(run.index))
    }
}

impl ActorStore {
    /// Whether a gate of `owner` passes.
    pub fn holds(&self, owner: ObjectRef<'_>, gate: &Gate, instigator: Option<ObjectId>) -> bool {
        holds(self, owner, gate, Caller { instigator, ..Caller::default() })
    }

    /// [`ActorStore::holds`] for an object that may have been despawned.
    pub fn passes(&self, owner: ObjectId, gate: &Gate, instigator: Option<ObjectId>) -> bool {
        crate::store::passes(self, owner, gate, Caller { instigator, ..Caller::default() })
    }

    /// The objects at an address that begins with `%`, oldest first.
    pub fn objects_at(&self, address: &Address) -> Vec<ObjectId> {
        objects(self, ObjectId::default(), address, Caller::default())
    }

    /// The step in which a rule with a timer began to hold, if it holds.
    pub fn timer_start(&self, owner: ObjectRef<'_>, rule: usize) -> Option<cuework_config::Tick> {
        owner.object.extras().rules[rule].since
    }

    /// The nodes that an address of `owner` matches, for a run with this instigator in which `#Self` is `anchor`.
    pub fn matches(
        &self,
        owner: ObjectRef<'_>,
        address: &Address,
        (instigator, anchor): (Option<ObjectId>, NodeIndex),
    ) -> Vec<NodeRef> {
        resolve(self, owner.id, address, Caller { instigator, anchor, ..Caller::default() })
            .iter()
            .map(|found| found.node())
            .collect()
    }

    /// The object with this name, or else the oldest that it matches as an address of `owner`.
    pub fn find(&self, name: &Name, owner: ObjectId, instigator: Option<ObjectId>) -> Result<ObjectRef<'_>, String> {
        let is_address = name.as_str().starts_with(['#', '%']) && self.named(name).is_none();
        let Some(address) = is_address.then(|| Address::parse(name.as_str()).ok()).flatten() else {
            return self.require(name);
        };
        let matches = resolve(self, owner, &address, Caller { instigator, ..Caller::default() });
        let oldest = matches.iter().map(|found| found.object).min().and_then(|id| self.get(id));
        oldest.ok_or_else(|| format!("`{name}` matches nothing now; give the name of an object"))
    }

    /// Whether a verb of `owner` would start.
    pub fn could_start(&self, owner: ObjectRef<'_>, verb: &Name, instigator: Option<ObjectId>) -> bool {
        let call = Call {
            verb: Some(verb.clone()),
            target: None,
            caller: Caller { instigator, ..Caller::default() },
            barred: None,
        };
        outlook::of_call(self, owner, &call).refusal.is_none()
    }

    /// Whether a run or an attachment says where a node is.
    ///
    /// Only a run with a pose in its states takes a node away from physics or an agent.
    pub fn is_posed(&self, owner: ObjectRef<'_>, node: NodeIndex) -> bool {
        let Driver::Driven(run) = owner.object.nodes[node.get()].driver else { return owner.is_hung(node) };
        !owner.template.is_loose(node)
            || owner.is_hung(node)
            || self.group(run).is_some_and(|(at, run)| at.template.group(run.index).poses)
    }

    /// Whether an object is `bearer`, or lies under something that is hung on that.
    pub fn is_borne_by(&self, object: ObjectId, bearer: ObjectId) -> bool {
        let mut above = std::iter::successors(self.get(object), |child| self.get(child.parent()?));
        object == bearer || above.any(|child| child.mount().is_some() && child.parent() == Some(bearer))
    }

    /// Whether a run takes a joint away from its animator. One that only changes looks does not.
    pub fn moves_joint(&self, owner: ObjectRef<'_>, handle: NodeIndex) -> bool {
        let Driver::Driven(run) = owner.object.nodes[handle.get()].driver else { return false };
        self.group(run).is_some_and(|(at, run)| at.template.group(run.index).moves)
    }

    /// The point that a player is offered for `point`: itself, or the menu that it is folded into.
    pub fn offered(&self, point: NodeRef) -> Option<NodeRef> {
        let offers = points(self, self.get(point.object)?);
        offers.iter().find(|offer| offer.has_part(point.node)).map(|offer| point.object.node(offer.node()))
    }

    /// The names of the objects that a keyframe's command is for, if its `object` is an address that matches any.
    pub fn addressees(&self, command: &StoredCommand, owner: ObjectId, instigator: Option<ObjectId>) -> Vec<Name> {
        let caller = Caller { instigator, ..Caller::default() };
        let ids = command.address.iter().flat_map(|address| objects(self, owner, address, caller));
        ids.filter_map(|id| Some(self.get(id)?.name().clone())).collect()
    }

    /// What the interactor of `player` looks at.
    pub fn focus(&self, player: ObjectRef<'_>) -> Option<Focused<'_>> {
        let node = player.object.extras().gaze.focus?;
        let owner = self.get(node.object)?;
        let offer = offer(self, owner, Some(node.node)).ok()?;
        Some(Focused {
            owner,
            node,
            position: offer.position(owner),
            choices: offer.choices().count(),
            typing: offer.typing(),
        })
    }

    /// The `#Grab` body that the interactor of `player` looks at, if it looks at no point.
    pub fn grab_focus(&self, player: ObjectRef<'_>) -> Option<(ObjectRef<'_>, NodeIndex)> {
        let focus = player.object.extras().gaze.focus?;
        let owner = self.get(focus.object).filter(|owner| owner.template.is_dynamic(focus.node))?;
        owner.template.points.iter().all(|point| point.node != focus.node).then_some((owner, focus.node))
    }

    /// Where a node would be in the world, if it and all above it stood at `@Zero`.
    pub fn declared_world(&self, owner: ObjectRef<'_>, node: NodeIndex) -> cuework_config::Transform {
        let zeros = self.lineage(owner, node).map(|(at, node)| at.object.zero(node, at.template).transform);
        let zeros: Vec<_> = zeros.collect();
        zeros.iter().rfold(cuework_config::Transform::IDENTITY, |above, zero| above.then(zero))
    }

    /// `node`, its parent, and so on up through the objects above.
    pub fn lineage<'a>(
        &'a self,
        owner: ObjectRef<'a>,
        node: NodeIndex,
    ) -> impl Iterator<Item = (ObjectRef<'a>, NodeIndex)> {
        std::iter::successors(Some((owner, node)), |&(owner, node)| match owner.template.node(node).parent {
            Some(parent) => Some((owner, parent)),
            None => Some((self.get(owner.parent()?)?, owner.mount().unwrap_or_default().node)),
        })
    }

    /// `top` and every node under it, those of child objects included.
    pub fn subtree(&self, top: NodeRef) -> Vec<(ObjectRef<'_>, NodeIndex)> {
        let Some(owner) = self.get(top.object) else { return Vec::new() };
        let is_under = |&node: &NodeIndex| owner.template.lineage(node).any(|above| above == top.node);
        let mut nodes: Vec<_> = owner.template.node_indices().filter(is_under).map(|node| (owner, node)).collect();
        let mut waiting = Vec::from_iter(self.children(owner.id).iter().copied());
        waiting.retain(|&child| self.get(child).is_some_and(|child| is_under(&child.mount().unwrap_or_default().node)));
        while let Some(child) = waiting.pop().and_then(|id| self.get(id)) {
            nodes.extend(child.template.node_indices().map(|node| (child, node)));
            waiting.extend(self.children(child.id));
        }
        nodes
    }
}
