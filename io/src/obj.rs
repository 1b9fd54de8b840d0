//! Wavefront OBJ, for its geometry alone.

use cuework_config::Mesh;
use cuework_config::limits::MAX_NUMBER;

pub(crate) fn decode(bytes: &[u8]) -> Result<Mesh, String> {
    // Comments and names may be in any encoding, and the geometry is ASCII.
    let text = String::from_utf8_lossy(bytes);
    let options = tobj::LoadOptions { triangulate: true, ignore_points: true, ignore_lines: true, single_index: false };
    let no_materials = |_: &std::path::Path| Ok(Default::default());
    let (models, _) = tobj::load_obj_buf(&mut text.trim_start_matches('\u{feff}').as_bytes(), &options, no_materials)
        .map_err(|error| error.to_string())?;
    let mut mesh = Mesh::default();
    for tobj::Mesh { positions, indices, .. } in models.into_iter().map(|model| model.mesh) {
        if !positions.iter().all(|&coordinate| f64::from(coordinate.abs()) <= MAX_NUMBER) {
            return Err("a vertex is not finite, or lies beyond 1e9".to_owned());
        }
        let first = mesh.vertices.len() as u32;
        mesh.vertices.extend(positions.as_chunks::<3>().0.iter().map(|&vertex| glam::Vec3::from(vertex)));
        mesh.triangles.extend(indices.as_chunks::<3>().0.iter().map(|corners| corners.map(|corner| first + corner)));
    }
    if mesh.triangles.is_empty() { Err("it has no faces".to_owned()) } else { Ok(mesh) }
}
