// Particles.

// Premultiplied.
@group(1) @binding(0) var atlas: texture_2d<f32>;
@group(1) @binding(1) var atlas_sampler: sampler;

struct Particle {
    // Its middle, and 1 if it adds its light.
    @location(0) center: vec4f,
    @location(1) color: vec4f,
    // Left, top, right and bottom in the atlas.
    @location(2) uvs: vec4f,
    @location(3) size: vec4f,
}

struct Varying {
    @builtin(position) clip: vec4f,
    // From its middle, in radii.
    @location(0) offset: vec2f,
    // Premultiplied.
    @location(1) @interpolate(flat) color: vec4f,
    @location(2) @interpolate(flat) uvs: vec4f,
}

@vertex
fn place(@builtin(vertex_index) vertex: u32, particle: Particle) -> Varying {
    let offset = 2 * corner_of(vertex) - 1;
    let reach = offset * particle.size.xy / 2;
    let position = particle.center.xyz + globals.right.xyz * reach.x + globals.up.xyz * reach.y;
    let color = vec4f(tone_map(particle.color.rgb), 1 - particle.center.w) * particle.color.a;
    return Varying(globals.to_screen * vec4f(position, 1), offset, color, particle.uvs);
}

@fragment
fn shade(in: Varying) -> @location(0) vec4f {
    let whole = vec2f(textureDimensions(atlas));
    let cell = (in.uvs.zw - in.uvs.xy) * whole;
    let texel = map_uv(vec3f(in.offset, 0)) * cell;
    let footprint = max(length(dpdx(texel)), length(dpdy(texel)));
    // A coarser level reads farther around, so it keeps farther from the neighbouring frames.
    let level = log2(max(min(footprint, min(cell.x, cell.y) / 8), 1));
    let margin = min(vec2f(1.5 * exp2(ceil(level)) - 1), cell / 2);
    return in.color * textureSampleLevel(atlas, atlas_sampler, in.uvs.xy + clamp(texel, margin, cell - margin) / whole, level);
}
