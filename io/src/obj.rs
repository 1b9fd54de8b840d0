//! Wavefront OBJ, for its geometry alone.

use cuework_config::Transform;
use cuework_config::asset::{Model, ModelNode, Primitive};
use cuework_config::limits::MAX_NUMBER;
use glam::Vec3;

pub(crate) fn decode(bytes: &[u8]) -> Result<Model, String> {
    // Comments and names may be in any encoding, and the geometry is ASCII.
    let text = String::from_utf8_lossy(bytes);
    let options = tobj::LoadOptions { triangulate: true, ignore_points: true, ignore_lines: true, single_index: false };
    let no_materials = |_: &std::path::Path| Ok(Default::default());
    let (models, _) = tobj::load_obj_buf(&mut text.trim_start_matches('\u{feff}').as_bytes(), &options, no_materials)
        .map_err(|error| error.to_string())?;
    let meshes = models.into_iter().map(|model| model.mesh).filter(|mesh| !mesh.indices.is_empty());
    let primitives = meshes.map(primitive).collect::<Result<Vec<_>, _>>()?;
    if primitives.is_empty() {
        return Err("it has no faces".to_owned());
    }
    let node = ModelNode {
        parent: None,
        rest: Transform::IDENTITY,
        mesh: Some(0),
        skin: None,
        morphs: 0..0,
        is_shown: true,
        light: None,
        camera: None,
        extra: None,
    };
    Ok(Model {
        nodes: [("0".into(), node)].into_iter().collect(),
        order: vec![0],
        meshes: vec![primitives],
        ..Model::default()
    })
}

/// A corner has an index for each attribute, so corners become one vertex only where all three agree.
fn primitive(mesh: tobj::Mesh) -> Result<Primitive, String> {
    if !mesh.positions.iter().all(|&coordinate| f64::from(coordinate.abs()) <= MAX_NUMBER) {
        return Err("a vertex is not finite, or lies beyond 1e9".to_owned());
    }
    let whole = |indices: &[u32]| (indices.len() == mesh.indices.len()).then(|| indices.to_vec());
    let (normal_indices, uv_indices) = (whole(&mesh.normal_indices), whole(&mesh.texcoord_indices));
    let (mut primitive, mut vertices) = (Primitive::default(), rustc_hash::FxHashMap::default());
    let mut vertex = |corner: usize| {
        let [normal, uv] =
            [&normal_indices, &uv_indices].map(|indices| indices.as_ref().map(|indices| indices[corner] as usize));
        *vertices.entry((mesh.indices[corner], normal, uv)).or_insert_with(|| {
            let vector = |numbers: &[f32], index: usize| {
                numbers.as_chunks().0.get(index).copied().map_or(Vec3::ZERO, Vec3::from)
            };
            primitive.positions.push(vector(&mesh.positions, mesh.indices[corner] as usize));
            primitive.normals.extend(normal.map(|normal| vector(&mesh.normals, normal).normalize_or_zero()));
            // OBJ counts from the bottom of an image.
            primitive
                .uvs
                .extend(uv.map(|uv| mesh.texcoords.as_chunks().0.get(uv).map_or([0.0; 2], |&[u, v]| [u, 1.0 - v])));
            primitive.positions.len() as u32 - 1
        })
    };
    let triangles = (0..mesh.indices.len() / 3)
        .map(|triangle| std::array::from_fn(|corner| vertex(3 * triangle + corner)))
        .collect();
    Ok(Primitive { triangles, ..primitive })
}
