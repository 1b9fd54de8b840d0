//! A frame's meshes as Godot's.

use cuework::frame::{Frame, Mesh, Vertex};
use godot::builtin::AnyArray;
use godot::classes::mesh::{ArrayType, BlendShapeMode, PrimitiveType};
use godot::classes::{ArrayMesh, SurfaceTool};
use godot::prelude::*;

use crate::convert;

/// The arrays of one surface.
pub struct Arrays(pub VarArray);

impl Arrays {
    pub fn new() -> Self {
        Self(std::iter::repeat_n(Variant::nil(), ArrayType::MAX.ord() as usize).collect())
    }

    pub fn set(&mut self, kind: ArrayType, list: impl ToGodot) -> &mut Self {
        self.0.set(kind.ord() as usize, &list.to_variant());
        self
    }
}

/// For each of Godot's vertices, which of the frame's it is; and the indices. A flat mesh shares no vertex.
fn corners(mesh: &Mesh, frame: &Frame) -> (Vec<usize>, PackedInt32Array) {
    let mut indices = frame.indices[mesh.indices.range()].to_vec();
    // Godot's triangles are clockwise.
    indices.chunks_mut(mesh.corners as usize).for_each(<[u32]>::reverse);
    match mesh.corners == 3 && mesh.flags & Mesh::HAS_NORMALS == 0 {
        true => (indices.iter().map(|&index| index as usize).collect(), (0..indices.len() as i32).collect()),
        false => ((0..mesh.vertices.count as usize).collect(), indices.iter().map(|&index| index as i32).collect()),
    }
}

/// The positions and normals, with what a morph target adds to each of the frame's vertices.
fn form(mesh: &Mesh, (vertices, order): (&[Vertex], &[usize]), shifts: &[[f32; 6]]) -> Arrays {
    let shifted = |own: [f32; 3], index: usize, first: usize| {
        let shift =
            shifts.get(index).map_or(Vector3::ZERO, |own| Vector3::new(own[first], own[first + 1], own[first + 2]));
        Vector3::from_array(own) + shift
    };
    let positions: Vec<_> = order.iter().map(|&index| shifted(vertices[index].position, index, 0)).collect();
    let normals: Vec<_> = match mesh.corners == 3 && mesh.flags & Mesh::HAS_NORMALS == 0 {
        true => positions.chunks(3).flat_map(|own| [(own[2] - own[0]).cross(own[1] - own[0]); 3]).collect(),
        false => order.iter().map(|&index| shifted(vertices[index].normal, index, 3)).collect(),
    };
    let normals: PackedVector3Array =
        normals.into_iter().map(|own| own.try_normalized().unwrap_or(Vector3::UP)).collect();
    let mut arrays = Arrays::new();
    arrays.set(ArrayType::VERTEX, PackedVector3Array::from(&positions[..])).set(ArrayType::NORMAL, normals);
    arrays
}

fn tangents(arrays: &Arrays) -> Variant {
    let mut tool = SurfaceTool::new_gd();
    tool.create_from_arrays(&arrays.0);
    tool.generate_tangents();
    tool.commit_to_arrays().at(ArrayType::TANGENT.ord() as usize)
}

/// Tangents take long to work out, and only a normal map needs them.
pub fn make(mesh: &Mesh, frame: &Frame, has_tangents: bool) -> Gd<ArrayMesh> {
    let (vertices, (order, indices)) = (&frame.vertices[mesh.vertices.range()], corners(mesh, frame));
    let (mut arrays, each) = (form(mesh, (vertices, &order), &[]), || order.iter().map(|&index| &vertices[index]));
    arrays.set(ArrayType::INDEX, indices);
    arrays.set(ArrayType::TEX_UV, each().map(|vertex| Vector2::from_array(vertex.uv)).collect::<PackedVector2Array>());
    let tangents = if has_tangents && mesh.corners == 3 { tangents(&arrays) } else { Variant::nil() };
    arrays.set(ArrayType::TANGENT, tangents.clone());
    if mesh.flags & Mesh::HAS_COLORS != 0 {
        arrays.set(ArrayType::COLOR, each().map(|vertex| convert::color(vertex.color)).collect::<PackedColorArray>());
    }
    if mesh.flags & Mesh::SKINNED != 0 {
        arrays.set(
            ArrayType::BONES,
            each().flat_map(|vertex| vertex.joints.map(i32::from)).collect::<PackedInt32Array>(),
        );
        arrays.set(ArrayType::WEIGHTS, each().flat_map(|vertex| vertex.weights).collect::<PackedFloat32Array>());
    }

    let (mut made, mut targets) = (ArrayMesh::new_gd(), Array::<AnyArray>::new());
    made.set_blend_shape_mode(BlendShapeMode::NORMALIZED);
    for shifts in frame.numbers[mesh.morphs.range()].as_chunks::<6>().0.chunks(vertices.len().max(1)) {
        made.add_blend_shape(&format!("target{}", targets.len()));
        let mut target = form(mesh, (vertices, &order), shifts);
        target.set(ArrayType::TANGENT, tangents.clone());
        targets.push(target.0.upcast_any_array());
    }
    let primitive = [PrimitiveType::POINTS, PrimitiveType::LINES, PrimitiveType::TRIANGLES][mesh.corners as usize - 1];
    if mesh.indices.count > 0 {
        made.add_surface_from_arrays_ex(primitive, &arrays.0).blend_shapes(&targets).done();
    }
    made
}

/// The same with its triangles wound the other way. Godot lights a double-sided mesh from behind if it is mirrored.
pub fn reversed(mesh: &Gd<ArrayMesh>) -> Gd<ArrayMesh> {
    if mesh.get_surface_count() == 0 {
        return mesh.clone();
    }
    let (mut arrays, mut made) = (Arrays(mesh.surface_get_arrays(0)), ArrayMesh::new_gd());
    let Some(Ok(mut indices)) =
        arrays.0.get(ArrayType::INDEX.ord() as usize).map(|own| own.try_to::<PackedInt32Array>())
    else {
        return mesh.clone();
    };
    indices.reverse();
    arrays.set(ArrayType::INDEX, indices);
    made.set_blend_shape_mode(BlendShapeMode::NORMALIZED);
    (0..mesh.get_blend_shape_count()).for_each(|target| made.add_blend_shape(&mesh.get_blend_shape_name(target)));
    let targets: Array<AnyArray> =
        mesh.surface_get_blend_shape_arrays(0).iter_shared().map(VarArray::upcast_any_array).collect();
    made.add_surface_from_arrays_ex(mesh.surface_get_primitive_type(0), &arrays.0).blend_shapes(&targets).done();
    made
}
