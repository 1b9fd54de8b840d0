//! What the instances of a prefab share.

use std::sync::Arc;

use glam::Vec3;
use smallvec::SmallVec;

use super::{
    AnimatorDef, CycleDef, Detect, Drawn, GroupDef, Keyboard, Look, Point, StateDef, StateId, TagId, Verb, Zone,
};
use crate::model::{BodyKind, Camera, Interactor, LightKind, Shape, Table};
use crate::tag::{Scope, Special, Tags};
use crate::{Bounds, Name, Pattern, Placement, Var};

index! {
    /// One of [`Template::nodes`].
    NodeIndex
}
index! {
    /// One of [`Template::groups`].
    GroupIndex
}
index! {
    /// One of [`Template::cycles`].
    CycleIndex
}

impl NodeIndex {
    /// The node that every object has.
    pub const ROOT: Self = Self(0);
}

/// Some nodes of one template, in the order declared.
pub type NodeList = SmallVec<[NodeIndex; 4]>;

/// An object without its name and place.
#[derive(Debug, Default)]
pub struct Template {
    /// The prefab that it is, unchanged.
    pub prefab: Option<Name>,
    /// The prefab that it is or builds on.
    pub base: Option<Name>,
    /// Root comes first, and the handles of joints last.
    pub nodes: Table<NodeDef>,
    /// The nodes that carry each `=Name`.
    pub tagged_nodes: Table<NodeList>,
    /// Root's `=Name` tags.
    pub tags: Vec<TagId>,
    /// What keyframes name.
    pub states: Table<StateDef>,
    /// Timelines.
    pub groups: Table<GroupDef>,
    /// Sequences.
    pub cycles: Table<CycleDef>,
    /// Run when it comes to be.
    pub on_start: Tags,
    /// Whether cycles begin after the first step that is done.
    pub auto_detect_cycles: bool,
    /// Metres; 0 is any distance.
    pub remote_max_distance: f32,
    /// Whether objects under it keep their points.
    pub allows_child_interactions: bool,
    /// Whether thin clients are sent its runs and poses.
    pub replicates_actions: bool,
    /// In the order of their nodes.
    pub points: Vec<Point>,
    /// Whether points that are not unique fold into one.
    pub collapses: bool,
    /// In Root's space.
    pub point_offset: Vec3,
    /// Present if it is typeable.
    pub keyboard: Option<Keyboard>,
    /// Present if it senses who is near.
    pub zone: Option<Box<Zone>>,
    /// Present if it can use points.
    pub interactor: Option<Box<Interactor>>,
    /// With their first values.
    pub vars: Table<Var>,
    /// The positions in `vars` of those that every player may be told of.
    pub public_vars: Vec<u32>,
    /// Tested in Finish.
    pub rules: Vec<super::Rule>,
    /// The nodes whose models can be posed.
    pub rigs: NodeList,
    /// The nodes that hang on joints of its own models.
    pub hung_nodes: NodeList,
    /// The joint or node of its parent that Root is declared to hang on.
    pub parent_joint: Option<Name>,
    /// Present if it says how one of them is.
    pub animator: Option<Box<AnimatorDef>>,
    /// The particle system that its Root emits.
    pub particles: Option<u32>,
    /// Its position among the scene's scripts.
    pub script: Option<u32>,
    /// The tags in its systems' tables, each list with the system's name.
    pub system_tags: Vec<(&'static str, crate::tag::Tags)>,
    /// Whether it has a `character`.
    pub is_character: bool,
    /// Whether a system moves its Root: physics as a character, navigation, or root motion.
    pub walks: bool,
    /// Whether a player can drive it.
    pub is_controlled: bool,
    /// Whether it has a passage, a link or a carrier, which go where its Root does.
    pub has_ways: bool,
    /// What the systems have compiled its keys to.
    pub system_keys: crate::SystemKeys,
    /// Whether a zone anywhere in the scene looks out for it.
    pub is_detected: bool,
    /// Whether a rule anywhere in the scene reads its states or variables.
    pub is_watched: bool,
    /// Whether `change_level` takes it along.
    pub persists: bool,
    /// The position of the level that declares it.
    pub level: u32,
}

impl Template {
    /// The commands of its keyframes, groups and rules.
    pub fn commands(&self) -> impl Iterator<Item = &std::sync::Arc<crate::command::StoredCommand>> {
        let keys = self.groups.values().flat_map(|group| &group.actions).flat_map(|action| &action.keys);
        let of_groups = self.groups.values().flat_map(|group| &group.commands);
        keys.flat_map(|key| &key.commands).chain(of_groups).chain(self.rules.iter().flat_map(|rule| &rule.commands))
    }

    /// Whether the nodes of a group, or of any step of a cycle, depend on what `#Self` means.
    pub fn follows_anchor(&self, verb: Verb) -> bool {
        match verb {
            Verb::Group(group) => self.group(group).follows_anchor,
            Verb::Cycle(cycle) => self
                .cycle(cycle)
                .steps
                .iter()
                .filter_map(|step| step.group())
                .any(|group| self.group(group).follows_anchor),
        }
    }
}

/// A node as it was declared.
#[derive(Debug)]
pub struct NodeDef {
    /// Nothing for Root.
    pub parent: Option<NodeIndex>,
    /// The joint of its parent's model that it hangs on.
    pub joint: Option<u32>,
    /// The number of nodes and joints that it hangs under in the object.
    pub depth: u32,
    /// Its `@Zero`. An instance may replace Root's.
    pub zero: Placement,
    /// Its `@Zero` look.
    pub look: Look,
    /// The state that it begins in.
    pub initial_state: Option<StateId>,
    /// Its `~Name` tags.
    pub markers: Vec<Name>,
    /// Its `#Carry` and `#Grab` tags.
    pub marks: Vec<Special>,
    /// What it draws.
    pub shape: Option<Shape>,
    /// The model that it draws.
    pub mesh: Option<Drawn>,
    /// If it is imported with a skin: the node that stands for each node of the file.
    pub skin_nodes: Option<Arc<[NodeIndex]>>,
    /// Around what it draws, in its own space.
    pub bounds: Option<Bounds>,
    /// Present if it has a light.
    pub light: Option<LightDef>,
    /// Present if it has a camera.
    pub camera: Option<Camera>,
    /// Whether it has a body or a collider.
    pub is_solid: bool,
    /// The kind of its body, if it has one.
    pub body: Option<BodyKind>,
    /// Whether it is a dynamic body that a constraint of its object is on.
    pub is_constrained: bool,
    /// What the systems have compiled its keys to.
    pub system_keys: crate::SystemKeys,
    /// Whether a group can move it. It is only worked out for a scene with a navmesh.
    pub is_movable: bool,
    /// Whether a zone has a group move it when someone comes. It too is only worked out for a scene with a navmesh.
    pub is_moved_by_zone: bool,
    /// If its model can be posed, the handle of that model's first joint. The others follow it.
    pub handles: Option<NodeIndex>,
    /// If it is a handle, the node and the joint. A handle is a node that hosts never see, which groups drive in a joint's place.
    pub handle_of: Option<(NodeIndex, u32)>,
}

/// What never changes about a light.
#[derive(Clone, Copy, Debug)]
pub struct LightDef {
    /// How it spreads.
    pub kind: LightKind,
    /// Metres.
    pub range: Option<f32>,
    /// A spot's inner and outer angle from its axis, in degrees.
    pub cone: Option<[f32; 2]>,
    /// Whether it casts shadows.
    pub has_shadows: bool,
}

impl NodeDef {
    /// What a system has compiled its keys to, if it has any of those.
    #[inline]
    pub fn keys<T: std::any::Any>(&self) -> Option<&T> {
        self.system_keys.get()
    }

    /// What it draws, if that is a whole glTF file.
    pub fn skeleton(&self) -> Option<&Drawn> {
        self.mesh.as_ref().filter(|drawn| drawn.model.has_joints && drawn.part.is_none())
    }
}

fn entry<T>(table: &Table<T>, position: usize) -> (&Name, &T) {
    table.get_index(position).expect("an index comes from the template that it is used on")
}

impl Template {
    /// Gives back the spare room of its largest lists, since a level has thousands of templates.
    pub(crate) fn shrink_to_fit(&mut self) {
        self.nodes.shrink_to_fit();
        self.states.shrink_to_fit();
        self.groups.shrink_to_fit();
        for group in self.groups.values_mut() {
            group.actions.shrink_to_fit();
            group.gates.shrink_to_fit();
            for action in &mut group.actions {
                action.keys.shrink_to_fit();
            }
        }
    }

    /// What a system has compiled its keys to, if it has any of those.
    #[inline]
    pub fn keys<T: std::any::Any>(&self) -> Option<&T> {
        self.system_keys.get()
    }

    /// A node's declaration.
    #[inline]
    pub fn node(&self, node: NodeIndex) -> &NodeDef {
        &self.nodes[node.get()]
    }

    /// A node's name.
    pub fn node_name(&self, node: NodeIndex) -> &Name {
        entry(&self.nodes, node.get()).0
    }

    /// The declared node with this name.
    pub fn node_named(&self, name: &Name) -> Option<NodeIndex> {
        self.node_or_handle(name).filter(|&node| self.node(node).handle_of.is_none())
    }

    /// The node or the handle with this name. Only a save names a handle.
    pub fn node_or_handle(&self, name: &Name) -> Option<NodeIndex> {
        self.nodes.get_index_of(name).map(NodeIndex::at)
    }

    /// The names of [`Template::declared_nodes`].
    pub fn node_names(&self) -> impl Iterator<Item = &Name> {
        self.declared_nodes().map(|node| self.node_name(node))
    }

    /// Every node, Root first.
    pub fn node_indices(&self) -> impl Iterator<Item = NodeIndex> + use<> {
        (0..self.nodes.len()).map(NodeIndex::at)
    }

    /// The nodes that the scene declares, which are all but the handles.
    pub fn declared_nodes(&self) -> impl Iterator<Item = NodeIndex> + use<> {
        let first_handle = self.rigs.first().and_then(|&rig| self.node(rig).handles);
        (0..first_handle.map_or(self.nodes.len(), NodeIndex::get)).map(NodeIndex::at)
    }

    /// `node`, its parent, and so on up to Root.
    pub fn lineage(&self, node: NodeIndex) -> impl Iterator<Item = NodeIndex> + Clone {
        std::iter::successors(Some(node), |&node| self.node(node).parent)
    }

    /// Whether a node is a dynamic body.
    pub fn is_dynamic(&self, node: NodeIndex) -> bool {
        self.node(node).body == Some(BodyKind::Dynamic)
    }

    /// Whether physics has a part in a node.
    pub fn is_physical(&self, node: NodeIndex) -> bool {
        self.node(node).is_solid || (node == NodeIndex::ROOT && self.is_character)
    }

    /// Whether a system says where a node is, unless a group poses it.
    pub fn is_loose(&self, node: NodeIndex) -> bool {
        self.is_dynamic(node) || (node == NodeIndex::ROOT && self.walks)
    }

    /// Whether any of its nodes is tagged `#Grab`.
    pub fn can_be_grabbed(&self) -> bool {
        self.nodes.values().any(|node| node.marks.contains(&crate::tag::Special::Grab))
    }

    /// A group's declaration.
    #[inline]
    pub fn group(&self, group: GroupIndex) -> &GroupDef {
        &self.groups[group.get()]
    }

    /// A cycle's declaration.
    #[inline]
    pub fn cycle(&self, cycle: CycleIndex) -> &CycleDef {
        &self.cycles[cycle.get()]
    }

    /// The cycle with this name, else the group.
    pub fn verb_named(&self, name: &Name) -> Option<Verb> {
        let cycle = self.cycles.get_index_of(name).map(|index| Verb::Cycle(CycleIndex::at(index)));
        cycle.or_else(|| self.groups.get_index_of(name).map(|index| Verb::Group(GroupIndex::at(index))))
    }

    /// Every cycle, then every group.
    pub fn verbs(&self) -> impl Iterator<Item = Verb> + use<> {
        let cycles = (0..self.cycles.len()).map(CycleIndex::at).map(Verb::Cycle);
        cycles.chain((0..self.groups.len()).map(GroupIndex::at).map(Verb::Group))
    }

    /// A verb's name.
    #[inline]
    pub fn verb_name(&self, verb: Verb) -> &Name {
        match verb {
            Verb::Cycle(cycle) => entry(&self.cycles, cycle.get()).0,
            Verb::Group(group) => entry(&self.groups, group.get()).0,
        }
    }

    /// The nodes that one hop finds among those `under` a node, or among all. Hops that depend on a call find none.
    pub fn find_nodes(&self, scope: &Scope, under: Option<NodeIndex>) -> NodeList {
        let is_inside =
            |node: &NodeIndex| under.is_none_or(|top| self.lineage(*node).skip(1).any(|above| above == top));
        let by_tag = |pattern: &Pattern| -> NodeList {
            if !pattern.is_wild() {
                return self
                    .tagged_nodes
                    .get(pattern.name())
                    .into_iter()
                    .flatten()
                    .copied()
                    .filter(is_inside)
                    .collect();
            }
            let lists = self.tagged_nodes.iter().filter(|(tag, _)| pattern.matches(tag));
            let mut nodes: NodeList = lists.flat_map(|(_, nodes)| nodes).copied().filter(is_inside).collect();
            nodes.sort_unstable();
            nodes.dedup();
            nodes
        };
        let all = || self.declared_nodes().filter(is_inside);
        match scope {
            Scope::TaggedNode(pattern) => by_tag(pattern),
            Scope::Node(pattern) => match by_tag(pattern) {
                tagged if !tagged.is_empty() => tagged,
                _ if pattern.is_wild() => all().filter(|&node| pattern.matches(self.node_name(node))).collect(),
                _ => self.node_named(pattern.name()).into_iter().filter(is_inside).collect(),
            },
            Scope::Special(Special::Root) => NodeList::from_elem(NodeIndex::ROOT, 1),
            Scope::Special(mark) => all().filter(|&node| self.node(node).marks.contains(mark)).collect(),
            Scope::Object(_) => NodeList::new(),
        }
    }

    /// The same for a whole hop, which may go on to a joint of each node that has it.
    pub fn follow(&self, hop: &crate::tag::Hop, under: Option<NodeIndex>) -> NodeList {
        let nodes = self.find_nodes(&hop.scope, under);
        let Some(joint) = &hop.bone else { return nodes };
        nodes.into_iter().filter_map(|node| self.handle(node, joint)).collect()
    }

    /// Whether a zone that looks out for `detect` counts an object of this template.
    pub fn is(&self, detect: &Detect, tags: &super::TagIndex) -> bool {
        match detect {
            Detect::Interactor => self.interactor.is_some(),
            Detect::Character => self.is_character,
            Detect::Body => self.node(NodeIndex::ROOT).body.is_some_and(|kind| kind != BodyKind::Static),
            Detect::Tagged(pattern) => self.tags.iter().any(|&tag| pattern.matches(tags.name(tag))),
        }
    }
}
