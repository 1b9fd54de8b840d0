//! Parts and skins as entities.

use std::collections::{BTreeSet, HashMap};

use bevy_asset::Assets;
use bevy_camera::primitives::Aabb;
use bevy_camera::visibility::NoAutoAabb;
use bevy_ecs::prelude::*;
use bevy_math::Mat4;
use bevy_mesh::Mesh3d;
use bevy_mesh::morph::MeshMorphWeights;
use bevy_mesh::skinning::{SkinnedMesh, SkinnedMeshInverseBindposes};
use bevy_pbr::MeshMaterial3d;
use bevy_transform::components::{GlobalTransform, Transform};
use cuework::NodeId;
use cuework::frame::{Frame, Part, Removal};

use super::assets::Stock;
use super::{Drawn, despawn, insert};

/// Marks the entity of one mesh that a node draws. Hide it to draw something of your own.
#[derive(Component)]
pub struct CueworkPart {
    /// The node, which `Simulation::node_name` names.
    pub node: NodeId,
}

struct Skin {
    /// Its joints have only a `GlobalTransform`, so that Bevy leaves that as it is given.
    mesh: SkinnedMesh,
    matrices: Vec<Mat4>,
    /// Bevy places a skinned mesh by its joints alone.
    placement: Mat4,
}

#[derive(Default)]
pub(super) struct Parts {
    /// By id, each with whether its placement mirrors it.
    parts: HashMap<u32, (Entity, Part, bool)>,
    skins: HashMap<u32, Skin>,
}

fn dress(world: &mut World, (entity, part, is_mirrored): &(Entity, Part, bool), stock: &mut Stock) {
    let material = stock.material(world, part, *is_mirrored != (part.flags & Part::INSIDE_OUT != 0));
    insert(world, *entity, MeshMaterial3d(material));
}

impl Parts {
    pub fn apply(&mut self, world: &mut World, frame: &Frame, stock: &mut Stock) {
        for Removal { kind, id } in &frame.removals {
            match *kind {
                Removal::PART => despawn(world, self.parts.remove(id).map(|(entity, ..)| entity)),
                Removal::SKIN => despawn(world, self.skins.remove(id).into_iter().flat_map(|skin| skin.mesh.joints)),
                _ => {}
            }
        }
        let mut moved: BTreeSet<_> = frame.skins.iter().map(|skin| skin.id).collect();
        for given in &frame.skins {
            let matrices = &frame.matrices[given.matrices.range()];
            let skin = self.skins.entry(given.id).or_insert_with(|| {
                let joints = matrices.iter().map(|_| world.spawn((Drawn, GlobalTransform::IDENTITY)).id()).collect();
                let inverse_bindposes = world
                    .resource_mut::<Assets<SkinnedMeshInverseBindposes>>()
                    .add(vec![Mat4::IDENTITY; matrices.len()]);
                Skin {
                    mesh: SkinnedMesh { inverse_bindposes, joints },
                    matrices: Vec::new(),
                    placement: Mat4::IDENTITY,
                }
            });
            skin.matrices = matrices.iter().map(|matrix| Mat4::from_cols_array(&matrix.columns())).collect();
        }
        for &part in &frame.parts {
            let known = self.parts.entry(part.id).or_insert_with(|| {
                let mesh = Mesh3d(stock.meshes[part.mesh as usize].1.clone());
                let mut entity = world.spawn((Drawn, CueworkPart { node: NodeId(part.node) }, mesh));
                if let Some(skin) = self.skins.get(&part.skin) {
                    entity.insert(skin.mesh.clone());
                }
                (entity.id(), part, false)
            });
            known.1 = part;
            dress(world, known, stock);
        }
        for placement in &frame.placements {
            let Some(known) = self.parts.get_mut(&placement.part) else { continue };
            let matrix = Mat4::from_cols_array(&placement.matrix.columns());
            // What is flat has no rotation to be found.
            let flat = Transform::from_scale(bevy_math::Vec3::ZERO);
            insert(world, known.0, if matrix.determinant() == 0.0 { flat } else { Transform::from_matrix(matrix) });
            if std::mem::replace(&mut known.2, matrix.determinant() < 0.0) != known.2 {
                dress(world, known, stock);
            }
            if let Some(skin) = self.skins.get_mut(&known.1.skin) {
                skin.placement = matrix;
                moved.insert(known.1.skin);
            }
        }
        for Skin { mesh, matrices, placement } in moved.iter().map(|id| &self.skins[id]) {
            for (&joint, &matrix) in mesh.joints.iter().zip(matrices) {
                insert(world, joint, GlobalTransform::from(*placement * matrix));
            }
        }
        for deformation in &frame.deformations {
            let (entity, weights) =
                (self.parts[&deformation.part].0, frame.numbers[deformation.morph_weights.range()].to_vec());
            insert(
                world,
                entity,
                (Aabb::from_min_max(deformation.bounds.min.into(), deformation.bounds.max.into()), NoAutoAabb),
            );
            if !weights.is_empty() {
                insert(world, entity, MeshMorphWeights::Value { weights });
            }
        }
    }
}
