// Flies each particle from its birth, and reads its curves at its age.

struct Varying {
    @builtin(position) clip: vec4f,
    // From its middle, in radii.
    @location(0) offset: vec2f,
    // Premultiplied.
    @location(1) @interpolate(flat) color: vec4f,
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

@vertex
fn place(@builtin(vertex_index) vertex: u32, @builtin(instance_index) particle: u32) -> Varying {
    // The numbers of keys of size, colour and alpha, and 1 if it adds its light.
    let emitter = table[vertex / 4];
    let keys = vec3u(emitter.xyz);
    let row = vertex / 4 + 1 + particle * (3 + keys.x + 2 * keys.y + keys.z);
    let age = max(table[row].w, 0);
    let share = age / table[row + 1].w;
    let center = table[row].xyz + (table[row + 1].xyz + table[row + 2].xyz * age / 2) * age;
    let radius = max(curve(row + 3, keys.x, share).x, 0) / 2;
    let color = tone_map(curve(row + 3 + keys.x, keys.y, share));
    // The colour's own alpha comes last, with as many keys as the colour.
    let fade = row + 3 + keys.x + keys.y;
    let alpha = saturate(curve(fade, keys.z, share).x * curve(fade + keys.z, keys.y, share).x);
    let offset = 2 * corner_of(vertex) - 1;
    let position = center + (globals.right.xyz * offset.x + globals.up.xyz * offset.y) * radius;
    return Varying(globals.to_screen * vec4f(position, 1), offset, vec4f(color, 1 - emitter.w) * alpha);
}

@fragment
fn shade(in: Varying) -> @location(0) vec4f {
    let core = saturate(1 - dot(in.offset, in.offset));
    return in.color * core * core;
}
