// What every shader begins with.

const PI = 3.14159265;

struct Globals {
    // From the world. Nearer is deeper in all three.
    to_screen: mat4x4f,
    to_sun: mat4x4f,
    to_shelter: mat4x4f,
    eye: vec3f,
    seconds: f32,
    // The camera's axes, each with the tangent of half its field of view.
    right: vec4f,
    up: vec4f,
    // With an alpha of 0, the sky shows.
    background: vec4f,
    // The velocity of the weather, and 1 if it is snow.
    wind: vec3f,
    snow: f32,
    ambient: f32,
    exposure: f32,
    // Their first row and their number.
    lights: vec2u,
    // Metres across a texel of the sun's map, or 0 with no sun.
    sun_texel: f32,
    // Metres across a pixel, a metre away.
    pixel: f32,
}

@group(0) @binding(0) var<uniform> globals: Globals;
@group(0) @binding(1) var<storage> table: array<vec4f>;

// The corner of a quad, from (0, 0) to (1, 1).
fn corner_of(vertex: u32) -> vec2f {
    return vec2f(f32(vertex & 1), f32((vertex >> 1) & 1));
}

// The light that comes from a direction. A blur of 1 is what a matte surface gathers.
fn sky(direction: vec3f, blur: f32) -> vec3f {
    let above = mix(vec3f(0.56, 0.62, 0.68), vec3f(0.24, 0.38, 0.62), sqrt(saturate(direction.y)) * (1 - 0.6 * blur));
    let below = mix(vec3f(0.3, 0.32, 0.35), vec3f(0.11, 0.115, 0.13), max(sqrt(saturate(-direction.y)), 0.7 * blur));
    let width = 0.04 + blur;
    return mix(below, above, smoothstep(-width, width, direction.y)) * globals.ambient;
}

// Leaves colours as they are up to a knee, and above it rolls them off towards white without changing their hue.
fn tone_map(radiance: vec3f) -> vec3f {
    const KNEE = 0.7;
    let color = clamp(radiance * globals.exposure, vec3f(0), vec3f(1e6));
    let peak = max(color.r, max(color.g, color.b));
    if peak <= KNEE {
        return color;
    }
    let bent = 1 - (1 - KNEE) * (1 - KNEE) / (peak + 1 - 2 * KNEE);
    return mix(vec3f(bent), color * (bent / peak), 1 / (1 + 0.15 * (peak - bent)));
}

// Where a point of a depth map's space is in its texture.
fn map_uv(point: vec3f) -> vec2f {
    return point.xy * vec2f(0.5, -0.5) + 0.5;
}
