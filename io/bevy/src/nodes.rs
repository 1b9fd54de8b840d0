//! An entity for each node, for things of the game's own to follow.

use std::collections::HashMap;

use bevy_ecs::prelude::*;
use bevy_math::Quat;
use bevy_transform::components::Transform;
use cuework::{NodeId, Pose, Simulation};

/// Marks the entity of a node. Poses are in the world, so the entities have no parents.
#[derive(Component)]
pub struct CueworkNode {
    /// Whether it is visible, and it and all above it are enabled.
    pub is_visible: bool,
}

#[derive(Default)]
pub(crate) struct Nodes(HashMap<NodeId, Entity>);

impl Nodes {
    pub fn follow(&mut self, world: &mut World, simulation: &Simulation, poses: &[Pose]) {
        for pose in poses {
            if pose.has(Pose::REMOVED) {
                crate::canvas::despawn(world, self.0.remove(&pose.id));
                continue;
            }
            let entity = *self.0.entry(pose.id).or_insert_with(|| {
                let name = simulation.node_name(pose.id).map(|(object, node)| format!("{object}/{node}"));
                world.spawn(Name::new(name.unwrap_or_default())).id()
            });
            let (translation, rotation) = (pose.position.into(), Quat::from_array(pose.rotation));
            // The game may have despawned it.
            if let Ok(mut entity) = world.get_entity_mut(entity) {
                let node = CueworkNode { is_visible: pose.has(Pose::VISIBLE) };
                entity.insert((Transform { translation, rotation, scale: pose.scale.into() }, node));
            }
        }
    }
}
