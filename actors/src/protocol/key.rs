//! Which of an object's group or cycle actors is meant.

use std::sync::Arc;

use cuework_config::tag::{Address, Scope, Special};
use cuework_config::{CycleIndex, GroupIndex, Name, NodeIndex, Pattern, Scene, Template, Verb};
use serde::{Deserialize, Serialize};

/// The target of a call, which gives it a run and a cycle position of its own.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Target {
    pub address: Arc<Address>,
    /// What `#Self` meant.
    pub anchor: NodeIndex,
    /// The address as keys print it. Targets with equal labels are the same.
    pub label: Name,
    /// Whether the call gave none, and this only tells apart the nodes that `#Self` can mean.
    pub is_implied: bool,
}

impl PartialEq for Target {
    fn eq(&self, other: &Self) -> bool {
        self.label == other.label
    }
}

impl Target {
    pub fn new(address: Arc<Address>, anchor: NodeIndex, template: &Template, scene: &Scene) -> Arc<Self> {
        let mut printed = Address::clone(&address);
        let mut is_own = true;
        for (index, hop) in printed.hops.iter_mut().enumerate() {
            let declared = |pattern: &mut Pattern, name: Option<&Name>| {
                *pattern = name
                    .filter(|_| !pattern.is_wild())
                    .map_or_else(|| pattern.clone(), |name| Pattern::new(name.as_str()));
            };
            match &mut hop.scope {
                Scope::Special(Special::This) if index == 0 => {
                    hop.scope = Scope::Node(Pattern::new(template.node_name(anchor).as_str()))
                }
                Scope::Special(Special::Parent) if index == 0 && anchor != NodeIndex::ROOT => {
                    let parent = template.node(anchor).parent.unwrap_or_default();
                    hop.scope = Scope::Node(Pattern::new(template.node_name(parent).as_str()))
                }
                Scope::Node(pattern) | Scope::TaggedNode(pattern) if is_own => {
                    let tag = template.tagged_nodes.get_key_value(pattern.name()).map(|(name, _)| name);
                    declared(pattern, tag.or(template.node_named(pattern.name()).map(|node| template.node_name(node))));
                }
                Scope::Object(pattern) => {
                    declared(pattern, scene.tags.find(pattern).first().map(|&tag| scene.tags.name(tag)));
                    is_own = false;
                }
                _ => is_own = false,
            }
        }
        Arc::new(Self { address, anchor, label: printed.to_string().into(), is_implied: false })
    }

    /// The target of a call from `anchor` that gives none, for a verb whose nodes depend on that.
    pub fn implied(verb: Verb, anchor: NodeIndex, template: &Template, scene: &Scene) -> Option<Arc<Self>> {
        (anchor != NodeIndex::ROOT && template.follows_anchor(verb)).then(|| {
            let mut target = Self::new(Arc::new(Address::this_node()), anchor, template, scene);
            Arc::make_mut(&mut target).is_implied = true;
            target
        })
    }

    /// The address that the call gave.
    pub fn given(&self) -> Option<&Arc<Address>> {
        Some(&self.address).filter(|_| !self.is_implied)
    }

    /// The key of a verb with this target, such as `Open:@Drawer1`.
    pub fn key(target: Option<&Self>, verb: &Name) -> Name {
        target.map_or_else(|| verb.clone(), |target| format!("{verb}:{}", target.label).into())
    }
}

/// Which of an object's group actors.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct GroupKey {
    pub group: GroupIndex,
    pub target: Option<Arc<Target>>,
}

impl GroupKey {
    pub fn name(&self, template: &Template) -> Name {
        Target::key(self.target.as_deref(), template.verb_name(Verb::Group(self.group)))
    }
}

/// Which of an object's cycle actors.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct CycleKey {
    pub cycle: CycleIndex,
    pub target: Option<Arc<Target>>,
}
