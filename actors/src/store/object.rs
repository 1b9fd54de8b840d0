//! An object's saved state. What is still as the scene declared it takes no room.

use std::sync::Arc;

use cuework_config::{Instance, Look, Mount, Name, NodeIndex, Placement, Scene, Template, Tick, Var};
use glam::Vec3;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::protocol::{Driver, Memory, NodeRef, NodeState, ObjectId, Posture, Press};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Object {
    pub id: ObjectId,
    pub parent: Option<ObjectId>,
    /// The scene's own, until a teleport.
    pub instance: Arc<Instance>,
    pub nodes: Box<[Node]>,
    pub extras: Option<Box<Extras>>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Node {
    pub state: Option<NodeState>,
    pub driver: Driver,
    pub altered: Altered,
}

/// A node's posture and look, each only if it is not as declared. The room for them is kept, so a loop allocates nothing.
#[derive(Clone, Debug, Default)]
pub(crate) struct Altered(Option<Box<(Option<Posture>, Option<Look>)>>);

impl Altered {
    /// While the node glides, this is where it last stood still.
    pub fn posture(&self) -> Option<&Posture> {
        self.0.as_ref()?.0.as_ref()
    }

    pub fn look(&self) -> Option<&Look> {
        self.0.as_ref()?.1.as_ref()
    }

    pub fn set_posture(&mut self, posture: Option<Posture>) {
        if self.0.is_some() || posture.is_some() {
            self.0.get_or_insert_default().0 = posture;
        }
    }

    pub fn set_look(&mut self, look: Option<Look>) {
        if self.0.is_some() || look.is_some() {
            self.0.get_or_insert_default().1 = look;
        }
    }
}

/// Whether it has the room must not show in the hash.
impl Serialize for Altered {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        (self.posture(), self.look()).serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Altered {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let both = <(Option<_>, Option<_>)>::deserialize(deserializer)?;
        Ok(Self((both.0.is_some() || both.1.is_some()).then(|| Box::new(both))))
    }
}

/// The state that most objects do not have.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Extras {
    /// In the template's order.
    pub vars: Vec<Var>,
    pub vetoes: Vec<Name>,
    /// In the template's order.
    pub rules: Vec<RuleState>,
    /// Who is in its zone, sorted.
    pub occupants: Vec<ObjectId>,
    pub gaze: Gaze,
    pub script: Option<Memory>,
    /// Present if it is held on its parent, by `parent_joint` or `attach`.
    pub mount: Option<Mount>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct RuleState {
    pub holds: bool,
    /// For a rule with a timer that holds, the level's step in which it began to. It wraps, for one that has come from elsewhere.
    pub since: Option<Tick>,
    /// The `enter` tags that were refused in this step. Finish holds them over, so it is empty between steps.
    pub refused: Vec<u32>,
}

/// An interactor's state.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Gaze {
    /// The direction of the aim, of unit length, in world axes. Until it is aimed, an interactor looks along its forward.
    pub aim: Option<Vec3>,
    pub focus: Option<NodeRef>,
    pub hold: Option<Press>,
    /// Metres by which the eye is lowered.
    pub drop: f32,
}

static NO_EXTRAS: Extras = Extras {
    vars: Vec::new(),
    vetoes: Vec::new(),
    rules: Vec::new(),
    occupants: Vec::new(),
    gaze: Gaze { aim: None, focus: None, hold: None, drop: 0.0 },
    script: None,
    mount: None,
};

impl Object {
    pub fn new(id: ObjectId, parent: Option<ObjectId>, instance: Arc<Instance>, scene: &Scene) -> Self {
        let template = scene.template(instance.template);
        let nodes = template.nodes.values().map(|node| Node {
            state: node.initial_state.map(|state| NodeState { state, is_moving: false }),
            driver: Driver::Free,
            altered: Altered::default(),
        });
        let extras = (!template.vars.is_empty() || !template.rules.is_empty()).then(|| {
            let rules = vec![RuleState::default(); template.rules.len()];
            Box::new(Extras { vars: template.vars.values().cloned().collect(), rules, ..Extras::default() })
        });
        Self { id, parent, instance, nodes: nodes.collect(), extras }
    }

    /// Sets the part of its parent that it is held on.
    pub fn set_mount(&mut self, mount: Option<Mount>) {
        if mount != self.extras().mount {
            self.extras_mut().mount = mount;
        }
    }

    /// The slots that it takes in a hierarchy: one for each node, and for each joint that a node hangs on.
    pub fn slot_count(&self, template: &Template) -> usize {
        let is_on_joint = self.parent.is_some() && self.extras().mount.is_some_and(|mount| mount.joint.is_some());
        template.nodes.len() + template.hung_nodes.len() + usize::from(is_on_joint)
    }

    pub fn name(&self) -> &Name {
        &self.instance.name
    }

    pub fn template<'a>(&self, scene: &'a Scene) -> &'a Template {
        scene.template(self.instance.template)
    }

    pub fn zero(&self, node: NodeIndex, template: &Template) -> Placement {
        if node == NodeIndex::ROOT { self.instance.home } else { template.node(node).zero }
    }

    /// Where a node stands, if it is not gliding.
    pub fn posture(&self, node: NodeIndex, template: &Template) -> Posture {
        self.nodes[node.get()].altered.posture().copied().unwrap_or_else(|| Posture::zero(&self.zero(node, template)))
    }

    pub fn look<'a>(&'a self, node: NodeIndex, template: &'a Template) -> &'a Look {
        self.nodes[node.get()].altered.look().unwrap_or(&template.node(node).look)
    }

    pub fn extras(&self) -> &Extras {
        self.extras.as_deref().unwrap_or(&NO_EXTRAS)
    }

    pub fn extras_mut(&mut self) -> &mut Extras {
        self.extras.get_or_insert_default()
    }
}
