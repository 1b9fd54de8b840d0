//! Parts as instances of the rendering server. A node for each would cost more than the simulation does.

use std::collections::{HashMap, HashSet};

use cuework::frame::{Frame, Matrix, Mesh, NONE, Part, Removal};
use cuework::{NodeId, Pose};
use godot::classes::{ArrayMesh, RenderingServer, StandardMaterial3D};
use godot::prelude::*;

use super::materials::Materials;
use super::meshes;
use super::placer::Placer;
use crate::convert;

/// Where parts are shown.
#[derive(Clone, Copy, PartialEq)]
pub struct Stage {
    pub scenario: Rid,
    pub origin: Transform3D,
}

impl Stage {
    pub const NONE: Self = Self { scenario: Rid::Invalid, origin: Transform3D::IDENTITY };
}

impl Default for Stage {
    fn default() -> Self {
        Self::NONE
    }
}

/// Something of the rendering server's, which is freed with this.
struct Owned(Rid);

impl Drop for Owned {
    fn drop(&mut self) {
        RenderingServer::singleton().free_rid(self.0);
    }
}

struct Instance {
    own: Owned,
    part: Part,
    is_double_sided: bool,
    /// Whether it draws its mesh wound the other way.
    is_reversed: bool,
    morph_weights: Vec<f32>,
    matrix: Matrix,
    /// The server keeps only its id.
    material: Option<Gd<StandardMaterial3D>>,
}

impl Instance {
    fn set_morph_weights(&self) {
        for (target, &weight) in (0..).zip(&self.morph_weights) {
            RenderingServer::singleton().instance_set_blend_shape_weight(self.own.0, target, weight);
        }
    }

    /// Has it draw its mesh wound as its material and its matrix need.
    fn wind(&mut self, meshes: &[(Mesh, Gd<ArrayMesh>)], reversed: &mut HashMap<u32, Gd<ArrayMesh>>) {
        let is_mirrored =
            || (convert::transform(self.matrix).basis.determinant() < 0.0) != (self.part.flags & Part::INSIDE_OUT != 0);
        if self.is_reversed != (self.is_double_sided && is_mirrored()) {
            self.is_reversed = !self.is_reversed;
            let (id, plain) = (self.part.mesh, &meshes[self.part.mesh as usize].1);
            let mesh =
                if self.is_reversed { reversed.entry(id).or_insert_with(|| meshes::reversed(plain)) } else { plain };
            RenderingServer::singleton().instance_set_base(self.own.0, mesh.get_rid());
            self.set_morph_weights();
        }
    }
}

/// Each list is by id. Instances go before what they use.
#[derive(Default)]
pub struct Parts {
    instances: Vec<Option<Instance>>,
    skeletons: Vec<Option<Owned>>,
    meshes: Vec<(Mesh, Gd<ArrayMesh>)>,
    reversed_meshes: HashMap<u32, Gd<ArrayMesh>>,
    stage: Stage,
    /// The nodes that something else stands for.
    covered: HashSet<u32>,
}

fn slot<T>(list: &mut Vec<Option<T>>, id: u32) -> &mut Option<T> {
    list.resize_with(list.len().max(id as usize + 1), || None);
    &mut list[id as usize]
}

impl Parts {
    pub fn set_stage(&mut self, stage: Stage) {
        if std::mem::replace(&mut self.stage, stage) != stage {
            let mut server = RenderingServer::singleton();
            for Instance { own, matrix, .. } in self.instances.iter().flatten() {
                server.instance_set_scenario(own.0, stage.scenario);
                server.instance_set_transform(own.0, stage.origin * convert::transform(*matrix));
            }
        }
    }

    pub fn cover(&mut self, poses: &[Pose], nodes: &[NodeId]) {
        for pose in poses.iter().filter(|pose| pose.has(Pose::REMOVED)) {
            self.covered.remove(&pose.id.0);
        }
        self.covered.extend(nodes.iter().map(|node| node.0));
        if !nodes.is_empty() {
            let (mut server, covered) = (RenderingServer::singleton(), self.instances.iter().flatten());
            covered
                .filter(|own| self.covered.contains(&own.part.node))
                .for_each(|own| server.instance_set_visible(own.own.0, false));
        }
    }

    pub fn apply(&mut self, frame: &Frame, materials: &mut Materials) {
        let mut server = RenderingServer::singleton();
        for &Removal { kind, id } in &frame.removals {
            match kind {
                Removal::PART => self.instances[id as usize] = None,
                Removal::SKIN => self.skeletons[id as usize] = None,
                _ => {}
            }
        }
        let bumpy: HashSet<_> =
            frame.parts.iter().filter(|part| materials.has_normal_map(part.material)).map(|part| part.mesh).collect();
        self.meshes
            .extend(frame.meshes.iter().map(|mesh| (*mesh, meshes::make(mesh, frame, bumpy.contains(&mesh.id)))));
        for skin in &frame.skins {
            let skeleton = slot(&mut self.skeletons, skin.id).get_or_insert_with(|| {
                let skeleton = server.skeleton_create();
                server.skeleton_allocate_data(skeleton, skin.matrices.count as i32);
                Owned(skeleton)
            });
            for (bone, &matrix) in (0..).zip(&frame.matrices[skin.matrices.range()]) {
                server.skeleton_bone_set_transform(skeleton.0, bone, convert::transform(matrix));
            }
        }
        for part in &frame.parts {
            let (mesh, made) = &self.meshes[part.mesh as usize];
            let instance = slot(&mut self.instances, part.id).get_or_insert_with(|| {
                let own = server.instance_create2(made.get_rid(), self.stage.scenario);
                if let Some(skeleton) =
                    (part.skin != NONE).then(|| self.skeletons[part.skin as usize].as_ref()).flatten()
                {
                    server.instance_attach_skeleton(own, skeleton.0);
                }
                server.instance_set_visible(own, !self.covered.contains(&part.node));
                Instance {
                    own: Owned(own),
                    part: *part,
                    is_double_sided: false,
                    is_reversed: false,
                    morph_weights: Vec::new(),
                    matrix: Matrix { rows: [0.0; 12] },
                    material: None,
                }
            });
            let material = materials.of(part, mesh);
            server.instance_geometry_set_material_override(instance.own.0, material.get_rid());
            (instance.material, instance.part) = (Some(material), *part);
            instance.is_double_sided = materials.is_double_sided(part.material);
            instance.wind(&self.meshes, &mut self.reversed_meshes);
        }
        let origin = Some(self.stage.origin).filter(|&origin| origin != Transform3D::IDENTITY);
        let placer = Placer::new();
        for placement in &frame.placements {
            let Some(instance) = &mut self.instances[placement.part as usize] else { continue };
            instance.matrix = placement.matrix;
            instance.wind(&self.meshes, &mut self.reversed_meshes);
            let within = convert::transform(placement.matrix);
            placer.place(instance.own.0, origin.map_or(within, |origin| origin * within));
        }
        for deformation in &frame.deformations {
            let Some(instance) = &mut self.instances[deformation.part as usize] else { continue };
            let [min, max] = [deformation.bounds.min, deformation.bounds.max].map(Vector3::from_array);
            server.instance_set_custom_aabb(instance.own.0, Aabb::new(min, max - min));
            frame.numbers[deformation.morph_weights.range()].clone_into(&mut instance.morph_weights);
            instance.set_morph_weights();
        }
    }
}
