//! The user's own scenes, in place of what objects draw.

use std::collections::{BTreeMap, HashMap};

use cuework::{NodeId, Pose, Simulation};
use godot::prelude::*;

use crate::convert;

/// By the name of an object or of its prefab.
pub type Scenes = Dictionary<GString, Option<Gd<PackedScene>>>;

#[derive(Default)]
pub struct StandIns {
    /// By the names of their objects, each with the id of that one's Root.
    instances: BTreeMap<String, (NodeId, Gd<Node3D>)>,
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

impl StandIns {
    pub fn get(&self, object: &str) -> Option<Gd<Node3D>> {
        self.instances.get(object).map(|(_, instance)| instance.clone()).filter(Gd::is_instance_valid)
    }

    pub fn clear(&mut self) {
        self.followers.clear();
        std::mem::take(&mut self.instances).into_values().for_each(|(_, instance)| free(instance));
    }

    /// `origin` is where the world's node is.
    pub fn follow(&mut self, poses: &[Pose], (world, scenes): (&Simulation, &Scenes), origin: Transform3D) -> Arrivals {
        let mut arrivals = Arrivals::default();
        for pose in poses.iter().filter(|pose| pose.has(Pose::REMOVED)) {
            if self.followers.remove(&pose.id).is_some() {
                self.instances
                    .extract_if(.., |_, (root, _)| *root == pose.id)
                    .for_each(|(_, (_, instance))| free(instance));
            }
        }
        for pose in poses.iter().filter(|pose| !pose.has(Pose::REMOVED)) {
            if pose.has(Pose::ADDED) {
                self.add(pose, (world, scenes), &mut arrivals);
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

    fn add(&mut self, pose: &Pose, (world, scenes): (&Simulation, &Scenes), arrivals: &mut Arrivals) -> Option<()> {
        let (object, node) = world.node_name(pose.id).map(|(object, node)| (object.as_str(), node.as_str()))?;
        if !self.instances.contains_key(object) {
            let names = [Some(object), world.prefab_of(object).map(|name| name.as_str())];
            let scene = names.into_iter().flatten().find_map(|name| scenes.get(name).flatten())?;
            let mut instance = match scene.instantiate()?.try_cast::<Node3D>() {
                Ok(instance) => instance,
                Err(other) => {
                    godot_error!("{} cannot stand in for `{object}`; make its root a Node3D", scene.get_path());
                    other.free();
                    return None;
                }
            };
            instance.set_name(object);
            instance.set_meta("cuework_object", &object.to_variant());
            arrivals.instances.push(instance.clone());
            self.instances.insert(object.to_owned(), (world.node_id(object, "Root")?, instance));
        }
        arrivals.covered.push(pose.id);
        let instance = self.get(object)?;
        let mut follower = match node {
            "Root" => instance,
            _ => instance.find_child_ex(node).owned(false).done()?.try_cast::<Node3D>().ok()?,
        };
        // Poses are in the world, and come in no order.
        follower.set_as_top_level(true);
        self.followers.insert(pose.id, (follower, *pose));
        Some(())
    }
}

fn free(mut instance: Gd<Node3D>) {
    if instance.is_instance_valid() {
        instance.queue_free();
    }
}
