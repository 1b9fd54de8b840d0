//! The user's own scenes, in place of what objects draw.

use std::collections::{HashMap, HashSet};

use cuework::{EventKind, Name, NodeId, Pose, Simulation};
use godot::prelude::*;

use crate::convert;

/// By the name of an object or of its prefab.
pub type Scenes = Dictionary<GString, Option<Gd<PackedScene>>>;

#[derive(Default)]
pub struct StandIns {
    /// By the names of their objects, each with the id of that one's Root.
    instances: HashMap<Name, (NodeId, Gd<Node3D>)>,
    /// Those whose objects have gone in the last frame. They have yet to hear of that.
    leaving: HashMap<Name, Gd<Node3D>>,
    /// The Godot node that follows each of Cuework's, with its last pose.
    followers: HashMap<NodeId, (Gd<Node3D>, Pose)>,
    origin: Transform3D,
}

/// What a frame has brought.
#[derive(Default)]
pub struct Arrivals {
    /// They have yet to be put into the tree.
    pub instances: Vec<Gd<Node3D>>,
    /// The nodes that Cuework must not draw.
    pub covered: Vec<NodeId>,
}

fn place(follower: &mut Gd<Node3D>, pose: &Pose, origin: Transform3D) {
    // The user may have freed it.
    if follower.is_instance_valid() {
        follower.set_transform(origin * convert::pose(pose));
        follower.set_visible(pose.has(Pose::VISIBLE));
    }
}

/// The user may have freed it, and then even a clone would panic.
fn living(instance: &Gd<Node3D>) -> Option<Gd<Node3D>> {
    instance.is_instance_valid().then(|| instance.clone())
}

fn free(instance: &Gd<Node3D>) {
    if let Some(mut instance) = living(instance) {
        // So that its successor can have its name.
        let name = format!("{}-gone", instance.get_name());
        instance.set_name(&name);
        instance.queue_free();
    }
}

impl StandIns {
    pub fn get(&self, object: &str) -> Option<Gd<Node3D>> {
        living(&self.instances.get(&Name::from(object))?.1)
    }

    /// The instance that is to hear of an event.
    pub fn hearer(&self, event: &EventKind) -> Option<Gd<Node3D>> {
        let object = event.object()?;
        let leaving = self.leaving.get(object).filter(|_| matches!(event, EventKind::Despawned { .. }));
        living(leaving.or(self.instances.get(object).map(|(_, instance)| instance))?)
    }

    pub fn clear(&mut self) {
        std::mem::take(self).instances.values().for_each(|(_, instance)| free(instance));
    }

    /// `origin` is where the world's node is. After a change of level, `is_reset`, only travellers keep their instances.
    pub fn follow(
        &mut self,
        (poses, is_reset): (&[Pose], bool),
        (world, scenes): (&Simulation, &Scenes),
        origin: Transform3D,
    ) -> Arrivals {
        let removed: HashSet<_> = poses.iter().filter(|pose| pose.has(Pose::REMOVED)).map(|pose| pose.id).collect();
        self.leaving.clear();
        if is_reset || !removed.is_empty() {
            self.followers.retain(|id, _| !is_reset && !removed.contains(id));
            let is_gone = |name: &Name, (root, _): &mut (NodeId, _)| {
                (is_reset || removed.contains(root)) && !(is_reset && world.persists(name.as_str()))
            };
            self.leaving.extend(self.instances.extract_if(is_gone).map(|(name, (_, instance))| (name, instance)));
            self.leaving.values().for_each(free);
        }
        let (mut arrivals, mut by_name) = (Arrivals::default(), None);
        for pose in poses.iter().filter(|pose| !pose.has(Pose::REMOVED)) {
            if pose.has(Pose::ADDED) {
                let named = |(name, scene): (GString, Option<_>)| Some((Name::from(name.to_string()), scene?));
                let by_name = by_name.get_or_insert_with(|| scenes.iter_shared().filter_map(named).collect());
                self.add(pose, (world, by_name), &mut arrivals);
            }
            if let Some((follower, last)) = self.followers.get_mut(&pose.id) {
                *last = *pose;
                place(follower, pose, origin);
            }
        }
        if std::mem::replace(&mut self.origin, origin) != origin {
            self.followers.values_mut().for_each(|(follower, pose)| place(follower, pose, origin));
        }
        arrivals
    }

    fn add(
        &mut self,
        pose: &Pose,
        (world, scenes): (&Simulation, &HashMap<Name, Gd<PackedScene>>),
        arrivals: &mut Arrivals,
    ) -> Option<()> {
        let (object, node) = world.node_name(pose.id)?;
        if !self.instances.contains_key(object) {
            let scene = scenes.get(object).or_else(|| scenes.get(world.prefab_of(object.as_str())?))?;
            let mut instance = match scene.instantiate()?.try_cast::<Node3D>() {
                Ok(instance) => instance,
                Err(other) => {
                    godot_error!("{} cannot stand in for `{object}`; make its root a Node3D", scene.get_path());
                    other.free();
                    return None;
                }
            };
            instance.set_name(object.as_str());
            instance.set_meta("cuework_object", &object.as_str().to_variant());
            arrivals.instances.push(instance.clone());
            self.instances.insert(object.clone(), (pose.id, instance));
        }
        arrivals.covered.push(pose.id);
        let (root, instance) = self.instances.get_mut(object)?;
        *root = world.node_id(object.as_str(), "Root")?;
        let mut follower = match living(instance)? {
            instance if pose.id == *root => instance,
            instance => instance.find_child_ex(node.as_str()).owned(false).done()?.try_cast::<Node3D>().ok()?,
        };
        // Poses are in the world, and come in no order.
        follower.set_as_top_level(true);
        self.followers.insert(pose.id, (follower, *pose));
        Some(())
    }
}
