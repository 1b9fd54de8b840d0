// Glyphs, inline images, and the panels and rings of the prompt.

const STENCIL = 0u;
const IMAGE = 1u;
const PANEL = 2u;
const RING = 3u;

@group(1) @binding(0) var atlas: texture_2d<f32>;
@group(1) @binding(1) var atlas_sampler: sampler;

struct Quad {
    // Left, top, right and bottom, in pixels from its pivot.
    @location(0) corners: vec4f,
    // The same in the atlas. A panel or ring has its half size, its radius or thickness, and its share instead.
    @location(1) uvs: vec4f,
    // The pivot, radians clockwise, and the opacity.
    @location(2) pose: vec4f,
    // The scale and the shear.
    @location(3) stretch: vec4f,
    // sRGB with alpha.
    @location(4) color: vec4f,
    // sRGB with its share.
    @location(5) tint: vec4f,
    // The table's row of the matrix from pixels to the picture, and what fills it.
    @location(6) kind: vec4u,
}

struct Varying {
    @builtin(position) clip: vec4f,
    @location(0) local: vec2f,
    @location(1) uv: vec2f,
    // Linear.
    @location(2) @interpolate(flat) color: vec4f,
    @location(3) @interpolate(flat) figure: vec4f,
    @location(4) @interpolate(flat) fill: u32,
}

fn to_linear(color: vec3f) -> vec3f {
    return select(pow((color + 0.055) / 1.055, vec3f(2.4)), color / 12.92, color <= vec3f(0.04045));
}

@vertex
fn place(@builtin(vertex_index) vertex: u32, quad: Quad) -> Varying {
    let corner = corner_of(vertex);
    let local = mix(quad.corners.xy, quad.corners.zw, corner);
    let scaled = local * quad.stretch.xy;
    let sheared = scaled + quad.stretch.zw * scaled.yx;
    let turn = vec2f(cos(quad.pose.z), sin(quad.pose.z));
    let at = quad.pose.xy + sheared.x * turn + sheared.y * vec2f(-turn.y, turn.x);
    let row = quad.kind.x;
    // An image keeps its own colours, which a tint multiplies.
    let base = select(quad.color.rgb, vec3f(1), quad.kind.y == IMAGE);
    return Varying(
        table[row] * at.x + table[row + 1] * at.y + table[row + 3],
        local,
        mix(quad.uvs.xy, quad.uvs.zw, corner),
        vec4f(to_linear(mix_pigments(base, quad.tint.rgb, quad.tint.a)), saturate(quad.color.a) * quad.pose.w),
        quad.uvs,
        quad.kind.y,
    );
}

@fragment
fn shade(in: Varying) -> @location(0) vec4f {
    let pixel = max(length(dpdx(in.local)), 1e-6);
    var texel = textureSampleLevel(atlas, atlas_sampler, in.uv, 0);
    switch in.fill {
        case STENCIL: {
            texel = vec4f(1, 1, 1, texel.a);
        }
        case PANEL: {
            let beyond = abs(in.local) - in.figure.xy + in.figure.z;
            let distance = length(max(beyond, vec2f(0))) + min(max(beyond.x, beyond.y), 0) - in.figure.z;
            texel = vec4f(1, 1, 1, saturate(0.5 - distance / pixel));
        }
        case RING: {
            let distance = abs(length(in.local) - in.figure.x + in.figure.z / 2) - in.figure.z / 2;
            let share = fract(atan2(in.local.x, -in.local.y) / (2 * PI));
            texel = vec4f(1, 1, 1, select(0, saturate(0.5 - distance / pixel), share < in.figure.w));
        }
        default: {}
    }
    return vec4f(texel.rgb * in.color.rgb, 1) * (texel.a * in.color.a);
}
