//! What a client that runs nothing is told of the runs and the poses.

use cuework_actors::protocol::{GroupView, Pose};
use cuework_actors::store::{ActorStore, ObjectRef};
use cuework_config::{Name, NodeIndex, Pattern};
use cuework_systems::protocol::{Event, EventKind};

use crate::wire::{Message, NodePose};

/// The objects that a stream is about.
#[derive(PartialEq)]
pub(super) struct Sight {
    /// The patterns that the objects' names match. An empty list means all objects.
    pub patterns: Vec<Pattern>,
    /// Whether `replicate_actions = false` leaves one out.
    pub is_thin: bool,
}

impl Sight {
    pub fn covers(&self, object: &Name) -> bool {
        self.patterns.is_empty() || self.patterns.iter().any(|pattern| pattern.matches(object))
    }

    fn shows(&self, owner: ObjectRef<'_>) -> bool {
        (owner.template.replicates_actions || !self.is_thin) && self.covers(owner.name())
    }
}

/// `view` is none for an object that is gone.
fn replicated(store: &ActorStore, object: &Name, group: Name, view: Option<&GroupView>) -> Message {
    let (playing, time, duration) = view.map(|view| (view.playing, view.time, view.duration)).unwrap_or_default();
    Message::ActionReplicated { tick: store.world_tick(), object: object.clone(), group, playing, time, duration }
}

/// Every run that is playing.
pub(super) fn playing<'a>(store: &'a ActorStore, sight: &'a Sight) -> impl Iterator<Item = Message> + 'a {
    store.objects().filter(|&owner| sight.shows(owner)).flat_map(move |owner| {
        let runs = store.view_groups(owner).into_iter().filter(|(_, view)| view.playing);
        runs.map(move |(group, view)| replicated(store, owner.name(), group, Some(&view)))
    })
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

pub(super) fn all_poses(store: &ActorStore, sight: &Sight) -> Message {
    let shown = store.objects().filter(|&owner| sight.shows(owner));
    let poses = shown
        .flat_map(|owner| owner.template.declared_nodes().map(move |node| node_pose(&owner.pose(node), owner, node)));
    Message::Poses { tick: store.world_tick(), poses: poses.collect(), removed: Vec::new() }
}

/// What of `changes` is in sight, if any is.
pub(super) fn changed_poses(store: &ActorStore, sight: &Sight, changes: &[Pose]) -> Option<Message> {
    let (mut poses, mut removed) = (Vec::with_capacity(changes.len()), Vec::new());
    for pose in changes {
        match store.node(pose.id) {
            _ if pose.has(Pose::REMOVED) => removed.push(pose.id.0),
            Some((owner, node)) if sight.shows(owner) => poses.push(node_pose(pose, owner, node)),
            _ => {}
        }
    }
    (poses.len() + removed.len() > 0).then(|| Message::Poses { tick: store.world_tick(), poses, removed })
}
