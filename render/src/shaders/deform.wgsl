// Morphs, skins and bulges a vertex, as `Figure` does on the CPU.

const UNLIT = 2u;
const TEXTURED = 4u;
const BLENDED = 8u;
// It is points or lines.
const STROKE = 16u;

// The first row has the numbers of morph targets and of bulges, and 1 if the maps have coordinates of their own. Then
// each vertex has its position and u, normal and v, colour, joints and weights; for each target, what it adds to the
// first two; for each bulge, its outward direction and weight, and the columns of its slope with its mask; and three
// rows of those coordinates.
@group(1) @binding(0) var<storage> mesh: array<vec4f>;

struct Vertex {
    position: vec3f,
    // Zero if the mesh has none.
    normal: vec3f,
    color: vec4f,
    // In pairs: those of the emissive and finish maps, the normal and occlusion maps, and the transmission and colour maps.
    uvs: mat3x4f,
}

fn from_rows(x: vec4f, y: vec4f, z: vec4f) -> mat4x4f {
    return transpose(mat4x4f(x, y, z, vec4f(0, 0, 0, 1)));
}

fn affine(row: u32) -> mat4x4f {
    return from_rows(table[row], table[row + 1], table[row + 2]);
}

fn unit_or_zero(vector: vec3f) -> vec3f {
    return select(vec3f(0), normalize(vector), dot(vector, vector) > 1e-30);
}

// They turn a normal rightly under an uneven scale too.
fn cofactors(m: mat3x3f) -> mat3x3f {
    return mat3x3f(cross(m[1], m[2]), cross(m[2], m[0]), cross(m[0], m[1]));
}

fn turn_normal(m: mat4x4f, normal: vec3f) -> vec3f {
    let turn = mat3x3f(m[0].xyz, m[1].xyz, m[2].xyz);
    return unit_or_zero(cofactors(turn) * normal) * select(1.0, -1.0, determinant(turn) < 0);
}

// `deformation` has the table's rows of the skin, the morph weights and the bulges, or 0; then the flags.
fn deform(index: u32, deformation: vec4u) -> Vertex {
    let counts = vec3u(mesh[0].xyz);
    let stride = 5 + 2 * counts.x + 4 * counts.y + 3 * counts.z;
    let row = 1 + index * stride;
    let uv = vec2f(mesh[row].w, mesh[row + 1].w).xyxy;
    var vertex = Vertex(mesh[row].xyz, mesh[row + 1].xyz, mesh[row + 2], mat3x4f(uv, uv, uv));
    if counts.z > 0 {
        let own = row + stride - 3;
        vertex.uvs = mat3x4f(mesh[own], mesh[own + 1], vec4f(mesh[own + 2].xy, uv.xy));
    }
    for (var morph = 0u; deformation.y > 0 && morph < counts.x; morph++) {
        let weight = table[deformation.y + morph].x;
        vertex.position += weight * mesh[row + 5 + 2 * morph].xyz;
        vertex.normal += weight * mesh[row + 6 + 2 * morph].xyz;
    }
    if deformation.x == 0 {
        return vertex;
    }

    let joints = deformation.x + 3 * vec4u(mesh[row + 3]);
    let weights = mesh[row + 4];
    let skin = affine(joints.x) * weights.x + affine(joints.y) * weights.y + affine(joints.z) * weights.z
        + affine(joints.w) * weights.w;
    var offset = vec3f(0);
    var stretch = mat3x3f();
    var cap = 0.0;
    let turn = mat3x3f(skin[0].xyz, skin[1].xyz, skin[2].xyz);
    for (var bulge = 0u; deformation.z > 0 && bulge < counts.y; bulge++) {
        let hold = row + 5 + 2 * counts.x + 4 * bulge;
        // The axis and the amount; then the bias, whether it reskins, and the cap.
        let swell = table[deformation.z + 2 * bulge];
        let manner = table[deformation.z + 2 * bulge + 1];
        let outward = turn * mesh[hold].xyz;
        let across = mat3x3f(1, 0, 0, 0, 1, 0, 0, 0, 1)
            - mat3x3f(swell.xyz * swell.x, swell.xyz * swell.y, swell.xyz * swell.z) * manner.x;
        let kept = 1 - manner.y * mesh[hold + 1].w;
        offset = offset * kept + across * unit_or_zero(outward) * (mesh[hold].w * swell.w);
        let slope = mat3x3f(mesh[hold + 1].xyz, mesh[hold + 2].xyz, mesh[hold + 3].xyz);
        stretch = stretch * kept + across * turn * slope * select(0.0, swell.w / length(outward), length(outward) > 0);
        cap = manner.z;
    }
    vertex.position = (skin * vec4f(vertex.position, 1)).xyz + unit_or_zero(offset) * min(length(offset), cap);
    let bent = turn + stretch * select(1.0, cap / length(offset), length(offset) > cap);
    vertex.normal = unit_or_zero(cofactors(bent) * vertex.normal) * select(1.0, -1.0, determinant(turn) < 0);
    return vertex;
}
