//! What a client that runs nothing is told of the runs and the poses.

use std::collections::BTreeSet;

use cuework_actors::protocol::{GroupView, ObjectId, Pose};
use cuework_actors::store::{ActorStore, ObjectRef};
use cuework_config::{Name, NodeIndex, Pattern};
use cuework_systems::protocol::{Event, EventKind};

use super::interest::Interest;
use crate::wire::{Message, NodePose};

/// The objects that a stream is about.
pub(super) struct Sight {
    /// The patterns that the objects' names match. An empty list means all objects.
    pub patterns: Vec<Pattern>,
    /// Whether `replicate_actions = false` leaves one out.
    pub is_thin: bool,
    /// Present if it has a radius.
    pub interest: Option<Interest>,
}

impl Sight {
    pub fn covers(&self, object: &Name) -> bool {
        self.patterns.is_empty() || self.patterns.iter().any(|pattern| pattern.matches(object))
    }

    /// Whether an object is within its radius, or was until it was despawned just now. Texts always are.
    pub fn reaches(&self, store: &ActorStore, object: &Name) -> bool {
        self.interest.as_ref().is_none_or(|interest| match store.named(object) {
            Some(owner) => interest.has(owner.id),
            None => interest.has_lost(object) || store.scene().texts.defs.contains_key(object),
        })
    }

    pub fn shows(&self, owner: ObjectRef<'_>) -> bool {
        (owner.template.replicates_actions || !self.is_thin)
            && self.covers(owner.name())
            && self.interest.as_ref().is_none_or(|interest| interest.has(owner.id))
    }
}

/// `view` is none for an object that is gone.
fn replicated(store: &ActorStore, object: &Name, group: Name, view: Option<&GroupView>) -> Message {
    let (playing, time, duration) = view.map(|view| (view.playing, view.time, view.duration)).unwrap_or_default();
    Message::ActionReplicated { tick: store.world_tick(), object: object.clone(), group, playing, time, duration }
}

/// Every run of an object that is playing.
pub(super) fn playing(store: &ActorStore, owner: ObjectRef<'_>) -> impl Iterator<Item = Message> {
    let runs = store.view_groups(owner).into_iter().filter(|(_, view)| view.playing);
    runs.map(move |(group, view)| replicated(store, owner.name(), group, Some(&view)))
}

/// The runs that a step has started, ended or sought, each with its object.
pub(super) fn changed_runs(store: &ActorStore, sought: &[(Name, Name)], events: &[Event]) -> Vec<(Name, Message)> {
    let sought = sought.iter().map(|(object, group)| (object, group, false));
    let turned = events.iter().filter_map(|event| match &event.kind {
        EventKind::ActionStarted { object, group, .. }
        | EventKind::ActionCompleted { object, group, .. }
        | EventKind::ActionStopped { object, group, .. } => Some((object, group, true)),
        _ => None,
    });
    let mut seen = rustc_hash::FxHashSet::default();
    let describe = |(object, group, is_sure): (&Name, &Name, bool)| match store.named(object) {
        Some(owner) if owner.template.replicates_actions => {
            let groups = store.view_groups(owner);
            let (group, view) = groups.get_key_value(group)?;
            Some((object.clone(), replicated(store, owner.name(), group.clone(), Some(view))))
        }
        None if is_sure => Some((object.clone(), replicated(store, object, group.clone(), None))),
        _ => None,
    };
    turned.chain(sought).filter(|&(object, group, _)| seen.insert((object, group))).filter_map(describe).collect()
}

fn node_pose(pose: &Pose, owner: ObjectRef<'_>, node: NodeIndex) -> NodePose {
    let names = pose.has(Pose::ADDED).then(|| (owner.name().clone(), owner.template.node_name(node).clone()));
    let ((object, node), &Pose { id, position, rotation, scale, .. }) = (names.unzip(), pose);
    let (hidden, snapped) = (!pose.has(Pose::VISIBLE), pose.has(Pose::SNAPPED));
    NodePose {
        id: id.0,
        object,
        node,
        position,
        rotation,
        scale: (scale != [1.0; 3]).then_some(scale),
        hidden,
        snapped,
    }
}

/// The poses of an object that is new to a stream.
pub(super) fn whole_poses(owner: ObjectRef<'_>) -> impl Iterator<Item = NodePose> {
    owner.template.declared_nodes().map(move |node| node_pose(&owner.pose(node), owner, node))
}

/// What of `changes` is in sight and not of the objects in `left_out`, and the ids of the nodes that are gone.
pub(super) fn changed_poses(
    store: &ActorStore,
    sight: &Sight,
    changes: &[Pose],
    left_out: &BTreeSet<ObjectId>,
) -> (Vec<NodePose>, Vec<u32>) {
    let (mut poses, mut removed) = (Vec::with_capacity(changes.len()), Vec::new());
    for pose in changes {
        match store.node(pose.id) {
            _ if pose.has(Pose::REMOVED) => removed.push(pose.id.0),
            Some((owner, node)) if sight.shows(owner) && !left_out.contains(&owner.id) => {
                poses.push(node_pose(pose, owner, node))
            }
            _ => {}
        }
    }
    (poses, removed)
}
