// Drops fall through a cube that repeats without end, of which the one copy around the eye is drawn.

// Metres along its edge.
const CUBE = 24.0;

// Each is a position and an opacity.
@group(1) @binding(0) var<storage, read_write> drops: array<vec4f>;
@group(1) @binding(1) var shelter_map: texture_depth_2d;

fn chance(seed: u32) -> f32 {
    var bits = seed * 0x9e3779b9u;
    bits = (bits ^ (bits >> 16)) * 0x85ebca6bu;
    bits = (bits ^ (bits >> 13)) * 0xc2b2ae35u;
    return f32((bits ^ (bits >> 16)) >> 8) / 16777216;
}

@compute @workgroup_size(64)
fn compute(@builtin(global_invocation_id) id: vec3u) {
    let start = vec3f(chance(4 * id.x + 1), chance(4 * id.x + 2), chance(4 * id.x + 3));
    let pace = 0.8 + 0.4 * chance(4 * id.x + 4);
    let phase = globals.seconds * pace * 1.3 + 100 * start.x;
    let flutter = vec3f(sin(phase), 0, cos(phase * 0.7)) * 0.25 * globals.snow;
    let free = start * CUBE + globals.wind * (pace * globals.seconds) + flutter;
    let offset = (fract((free - globals.eye) / CUBE + 0.5) - 0.5) * CUBE;

    let point = (globals.to_shelter * vec4f(globals.eye + offset, 1)).xyz;
    let texel = vec2u(saturate(map_uv(point)) * vec2f(textureDimensions(shelter_map) - 1));
    let is_exposed = point.z >= textureLoad(shelter_map, texel, 0);
    let fade = smoothstep(0.2, 0.8, length(offset)) * (1 - smoothstep(0.35 * CUBE, 0.5 * CUBE, length(offset)));
    drops[id.x] = vec4f(globals.eye + offset, select(0, fade, is_exposed));
}

struct Varying {
    @builtin(position) clip: vec4f,
    @location(0) offset: vec2f,
    @location(1) @interpolate(flat) alpha: f32,
}

@vertex
fn place(@builtin(vertex_index) vertex: u32, @location(0) drop: vec4f) -> Varying {
    let offset = 2 * corner_of(vertex) - 1;
    let way = drop.xyz - globals.eye;
    // A drop that is thinner than a pixel is drawn wider and fainter, so that it does not flicker.
    let radius = mix(0.003, 0.022, globals.snow);
    let drawn = max(radius, length(way) * globals.pixel);
    var along = globals.up.xyz * drawn;
    var across = globals.right.xyz;
    if globals.snow == 0 {
        along = globals.wind * 0.025;
        across = normalize(cross(way, along));
    }
    let position = drop.xyz + (across * drawn * offset.x + along * offset.y) * sign(drop.w);
    return Varying(globals.to_screen * vec4f(position, 1), offset, drop.w * mix(0.6, 1, globals.snow) * sqrt(radius / drawn));
}

@fragment
fn shade(in: Varying) -> @location(0) vec4f {
    let color = mix(vec3f(0.7, 0.78, 0.88), vec3f(1.2), globals.snow) * (0.25 + 0.75 * globals.ambient);
    return vec4f(tone_map(color), 1) * in.alpha * saturate(1 - dot(in.offset, in.offset));
}
