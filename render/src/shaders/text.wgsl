// The quads of texts and of the prompt.

@group(1) @binding(0) var atlas: texture_2d<f32>;
@group(1) @binding(1) var atlas_sampler: sampler;

struct Quad {
    // Four corners in order around it, two to a row; and the same in the atlas.
    @location(0) first_corners: vec4f,
    @location(1) last_corners: vec4f,
    @location(2) first_uvs: vec4f,
    @location(3) last_uvs: vec4f,
    @location(4) color: vec4f,
    // The table's row of the matrix from its pixels to the picture.
    @location(5) plane: vec4u,
}

struct Varying {
    @builtin(position) clip: vec4f,
    @location(0) uv: vec2f,
    @location(1) @interpolate(flat) color: vec4f,
}

// A strip takes the last two corners the other way round.
fn pick(vertex: u32, first: vec4f, last: vec4f) -> vec2f {
    let pair = select(first, last.zwxy, vertex >= 2);
    return select(pair.xy, pair.zw, vertex % 2 == 1);
}

@vertex
fn place(@builtin(vertex_index) vertex: u32, quad: Quad) -> Varying {
    let at = pick(vertex, quad.first_corners, quad.last_corners);
    let row = quad.plane.x;
    let clip = table[row] * at.x + table[row + 1] * at.y + table[row + 3];
    return Varying(clip, pick(vertex, quad.first_uvs, quad.last_uvs), quad.color);
}

@fragment
fn shade(in: Varying) -> @location(0) vec4f {
    let color = textureSampleLevel(atlas, atlas_sampler, in.uv, 0) * in.color;
    return vec4f(color.rgb, 1) * color.a;
}
