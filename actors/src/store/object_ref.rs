//! An object as others can read it.

use cuework_config::{
    Look, Mount, Name, NodeIndex, Scene, ScriptDef, Template, TemplateId, Tick, Transform, Var, suggest,
};

use super::{Object, ObjectActors};
use crate::motion::{NodeSlot, TransformHierarchy};
use crate::protocol::{Driver, Memory, NodeRef, NodeState, ObjectId, Pose, Socket};

/// An object as others can read it.
#[derive(Clone, Copy)]
pub struct ObjectRef<'a> {
    /// The object's address.
    pub id: ObjectId,
    /// What it is an instance of.
    pub template: &'a Template,
    pub(crate) object: &'a Object,
    pub(crate) actors: &'a ObjectActors,
    pub(super) hierarchy: &'a TransformHierarchy,
    pub(super) slot: NodeSlot,
    pub(super) tick: Tick,
}

impl<'a> ObjectRef<'a> {
    /// The object's name.
    pub fn name(&self) -> &'a Name {
        self.object.name()
    }

    /// The node with this name, or what to tell whoever named it.
    pub fn require_node(&self, name: &Name) -> Result<NodeIndex, String> {
        let help = || suggest(name.as_str(), self.template.node_names().map(Name::as_str), "declare it in the scene");
        self.template.node_named(name).ok_or_else(|| format!("`{}` has no node `{name}`; {}", self.name(), help()))
    }

    /// A node's pose in the world.
    #[inline]
    pub fn world(&self, node: NodeIndex) -> Transform {
        if self.template.is_detached(node) {
            self.parent_world(node).then(&self.local(node))
        } else {
            self.hierarchy.world(self.slot.plus(node.0))
        }
    }

    /// A node's world pose, as it is given to a reader who has never seen the node.
    pub fn pose(&self, node: NodeIndex) -> Pose {
        let (mut world, is_visible) = (self.world(node), self.hierarchy.is_visible(self.slot.plus(node.0)));
        world.rotation *= 1.0f32.copysign(world.rotation.w);
        Pose::new(
            self.id.node(node).id(),
            Pose::ADDED | Pose::SNAPPED | (u32::from(is_visible) * Pose::VISIBLE),
            &world,
        )
    }

    /// The world pose of what a node hangs under.
    pub fn parent_world(&self, node: NodeIndex) -> Transform {
        if !self.template.is_detached(node) {
            return self.hierarchy.parent_world(self.slot.plus(node.0));
        }
        let mut above = self.template.lineage(node).skip(1);
        let within = above
            .clone()
            .take_while(|&joint| self.template.is_detached(joint))
            .fold(Transform::IDENTITY, |below, joint| self.local(joint).then(&below));
        above.find(|&model| !self.template.is_detached(model)).map_or(within, |model| self.world(model).then(&within))
    }

    /// A node's pose in its parent's space.
    pub fn local(&self, node: NodeIndex) -> Transform {
        let gliding = self.hierarchy.gliding_local(self.slot.plus(node.0), self.tick);
        gliding.unwrap_or_else(|| self.object.posture(node, self.template).transform)
    }

    /// The part of its parent that it is held on, by `parent_joint` or `attach`.
    pub fn mount(&self) -> Option<Mount> {
        self.object.parent.and_then(|_| self.object.extras().mount)
    }

    /// Whether a node hangs on a joint, or is a Root that is attached. No system moves such a node.
    pub fn is_hung(&self, node: NodeIndex) -> bool {
        match node {
            NodeIndex::ROOT => self.mount().is_some(),
            _ => self.template.node(node).joint.is_some(),
        }
    }

    /// The joint that a node hangs on, if it does.
    pub fn socket(&self, node: NodeIndex) -> Option<Socket> {
        self.hierarchy.socket(self.slot.plus(node.0))
    }

    /// Root's `@Zero` in its parent's space, which a teleport moves.
    pub fn home(&self) -> Transform {
        self.object.instance.home.transform
    }

    /// The position of its template in the scene.
    pub fn template_id(&self) -> TemplateId {
        self.object.instance.template
    }

    /// Whether a run drives a node.
    pub fn is_driven(&self, node: NodeIndex) -> bool {
        matches!(self.object.nodes[node.get()].driver, Driver::Driven(_))
    }

    /// Whether a run is moving a node at this moment.
    pub fn is_gliding(&self, node: NodeIndex) -> bool {
        self.hierarchy.is_gliding(self.slot.plus(node.0))
    }

    /// Whether a run drives a joint of a node's model, or has left it away from its rest pose.
    pub fn is_handled(&self, node: NodeIndex, joint: u32) -> bool {
        let handle = self.template.node(node).handles.map(|first| NodeIndex(first.0 + joint));
        handle
            .is_some_and(|handle| self.is_driven(handle) || self.object.nodes[handle.get()].altered.posture().is_some())
    }

    /// A node's state as a query shows it: `Open`, or `~Open` on the way there.
    pub fn state_label(&self, node: NodeIndex, scene: &Scene) -> Option<String> {
        let NodeState { state, is_moving } = self.object.nodes[node.get()].state?;
        Some(format!("{}{}", if is_moving { "~" } else { "" }, scene.state(state)))
    }

    /// What its script has kept, if that has run.
    pub fn memory(&self) -> Option<&'a Memory> {
        self.object.extras().script.as_ref()
    }

    /// The object's script, unless it has been switched off.
    pub fn script<'s>(&self, scene: &'s Scene) -> Option<&'s ScriptDef> {
        let script = &scene.scripts[self.template.script? as usize];
        self.memory().is_none_or(|memory| memory.failed.is_none()).then_some(script)
    }

    /// The object's variables, in the template's order.
    pub fn vars(&self) -> &'a [Var] {
        &self.object.extras().vars
    }

    /// The verbs that the `veto` command has forbidden.
    pub fn vetoes(&self) -> &'a [Name] {
        &self.object.extras().vetoes
    }

    /// For each rule: whether its gates held when last tested, and the `enter` tags that were refused in this step.
    pub fn rules(&self) -> impl Iterator<Item = (bool, &'a [u32])> {
        self.object.extras().rules.iter().map(|rule| (rule.holds, &rule.refused[..]))
    }

    /// The same for one rule.
    pub fn rule(&self, index: u32) -> (bool, &'a [u32]) {
        let rule = &self.object.extras().rules[index as usize];
        (rule.holds, &rule.refused)
    }

    /// Who is in its zone, sorted.
    pub fn occupants(&self) -> &'a [ObjectId] {
        &self.object.extras().occupants
    }

    /// The point that its interactor looks at.
    pub fn focused_node(&self) -> Option<NodeRef> {
        self.object.extras().gaze.focus
    }

    /// The choice whose button its interactor has now held for long enough.
    pub fn confirmed_choice(&self) -> Option<u32> {
        self.object.extras().gaze.hold.filter(|hold| hold.due <= self.tick).map(|hold| hold.choice)
    }

    /// How a node looks.
    pub fn look(&self, node: NodeIndex) -> &'a Look {
        self.object.look(node, self.template)
    }

    /// Whether a node and all above it are enabled.
    pub fn is_enabled(&self, node: NodeIndex) -> bool {
        self.hierarchy.is_enabled(self.slot.plus(node.0))
    }
}
