//! Runs a simulation in a Bevy app: each node is an entity with a `Transform`, and each event is a message.

use std::collections::BTreeMap;

use bevy_app::{App, Plugin, PreUpdate};
use bevy_ecs::prelude::*;
use bevy_math::Quat;
use bevy_time::Time;
use bevy_transform::components::Transform;
use cuework::{NodeId, Pose, Scene, Simulation};

const MAX_STEPS: u32 = 8;

/// It steps in `PreUpdate`, by Bevy's clock, so that `Update` sees this frame's poses and events.
pub struct CueworkPlugin(pub Scene);

/// The simulation, for commands and reads.
#[derive(Resource)]
pub struct Cuework(pub Simulation);

/// Something that happened in it.
#[derive(Message)]
pub struct CueworkEvent(pub cuework::Event);

/// Marks the entity of a node. Poses are in the world, so the entities have no parents.
#[derive(Component)]
pub struct CueworkNode {
    pub is_visible: bool,
}

impl Plugin for CueworkPlugin {
    fn build(&self, app: &mut App) {
        app.insert_resource(Cuework(Simulation::new(&self.0, 0)))
            .add_message::<CueworkEvent>()
            .add_systems(PreUpdate, advance);
    }
}

fn transform(pose: &Pose) -> Transform {
    Transform { translation: pose.position.into(), rotation: Quat::from_array(pose.rotation), scale: pose.scale.into() }
}

fn advance(
    time: Res<Time>,
    mut cuework: ResMut<Cuework>,
    mut events: MessageWriter<CueworkEvent>,
    mut nodes: Query<(&mut Transform, &mut CueworkNode)>,
    mut commands: Commands,
    (mut entities, mut poses): (Local<BTreeMap<NodeId, Entity>>, Local<Vec<Pose>>),
) -> Result {
    let world = &mut cuework.0;
    let alpha = world.advance(time.delta_secs_f64(), MAX_STEPS)?;
    events.write_batch(world.events().map(CueworkEvent));
    world.poses_into(alpha, &mut poses);
    for pose in poses.iter() {
        let node = CueworkNode { is_visible: pose.has(Pose::VISIBLE) };
        if pose.has(Pose::REMOVED) {
            entities.remove(&pose.id).into_iter().for_each(|entity| commands.entity(entity).despawn());
        } else if pose.has(Pose::ADDED) {
            let name = world.node_name(pose.id).map(|(object, node)| format!("{object}/{node}")).unwrap_or_default();
            entities.insert(pose.id, commands.spawn((Name::new(name), transform(pose), node)).id());
        } else if let Some(Ok(mut mirror)) = entities.get(&pose.id).map(|&entity| nodes.get_mut(entity)) {
            (*mirror.0, *mirror.1) = (transform(pose), node);
        }
    }
    Ok(())
}
