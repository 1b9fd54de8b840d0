// Flies each particle from its birth, and reads its curves at its age.

// Premultiplied.
@group(1) @binding(0) var atlas: texture_2d<f32>;
@group(1) @binding(1) var atlas_sampler: sampler;
// For each system, the left, top, width and height of its texture in pixels.
@group(1) @binding(2) var<storage> textures: array<vec4f>;

struct Varying {
    @builtin(position) clip: vec4f,
    // From its middle, in radii.
    @location(0) offset: vec2f,
    // Premultiplied.
    @location(1) @interpolate(flat) color: vec4f,
    // The left, top, width and height of its frame in the atlas, or zeroes for a soft disc.
    @location(2) @interpolate(flat) cell: vec4f,
}

// Each key is a row: a value, and the share of the life at which it has it.
fn curve(first: u32, keys: u32, share: f32) -> vec3f {
    var value = table[first].xyz;
    for (var key = first + 1; key < first + keys; key++) {
        let start = table[key - 1].w;
        value = mix(value, table[key].xyz, saturate((share - start) / max(table[key].w - start, 1e-6)));
    }
    return value;
}

// `book` has the columns, rows and frames of a flipbook, and its frames a second or 0.
fn cell_of(texture: vec4f, book: vec4f, age: f32, share: f32) -> vec4f {
    if book.z == 0 {
        return vec4f(0);
    }
    let frames = u32(book.z);
    let frame = select(min(u32(share * book.z), frames - 1), u32(age * book.w) % frames, book.w > 0);
    let size = texture.zw / book.xy;
    return vec4f(texture.xy + size * vec2f(vec2u(frame % u32(book.x), frame / u32(book.x))), size);
}

// `rows` has the first row of the particle and of its emitter, and its system.
@vertex
fn place(@builtin(vertex_index) vertex: u32, @location(0) rows: vec4u) -> Varying {
    // The numbers of keys of size, colour and alpha, and 1 if it adds its light.
    let emitter = table[rows.y];
    let keys = vec3u(emitter.xyz);
    let row = rows.x;
    let age = max(table[row].w, 0);
    let share = age / table[row + 1].w;
    let center = table[row].xyz + (table[row + 1].xyz + table[row + 2].xyz * age / 2) * age;
    let radius = max(curve(row + 3, keys.x, share).x, 0) / 2;
    let color = tone_map(curve(row + 3 + keys.x, keys.y, share));
    // The colour's own alpha comes last, with as many keys as the colour.
    let fade = row + 3 + keys.x + keys.y;
    let alpha = saturate(curve(fade, keys.z, share).x * curve(fade + keys.z, keys.y, share).x);
    let offset = 2 * corner_of(vertex) - 1;
    let cell = cell_of(textures[rows.z], table[rows.y + 1], age, share);
    // A frame keeps its shape, with its longer side as long as the particle's size.
    let reach = offset * radius * select(vec2f(1), cell.zw / max(cell.z, cell.w), cell.z > 0);
    let position = center + globals.right.xyz * reach.x + globals.up.xyz * reach.y;
    return Varying(globals.to_screen * vec4f(position, 1), offset, vec4f(color, 1 - emitter.w) * alpha, cell);
}

@fragment
fn shade(in: Varying) -> @location(0) vec4f {
    let texel = map_uv(vec3f(in.offset, 0)) * in.cell.zw;
    let footprint = max(length(dpdx(texel)), length(dpdy(texel)));
    if in.cell.z == 0 {
        let core = saturate(1 - dot(in.offset, in.offset));
        return in.color * core * core;
    }
    // A coarser level reads farther around, so it keeps farther from the neighbouring frames.
    let level = log2(max(min(footprint, min(in.cell.z, in.cell.w) / 8), 1));
    let margin = min(vec2f(1.5 * exp2(ceil(level)) - 1), in.cell.zw / 2);
    let uv = (in.cell.xy + clamp(texel, margin, in.cell.zw - margin)) / vec2f(textureDimensions(atlas));
    return in.color * textureSampleLevel(atlas, atlas_sampler, uv, level);
}
