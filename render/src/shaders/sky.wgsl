// What is behind everything.

struct Varying {
    @builtin(position) position: vec4f,
    @location(0) direction: vec3f,
}

@vertex
fn place(@builtin(vertex_index) vertex: u32) -> Varying {
    let at = 2 * corner_of(vertex) - 1;
    let aside = globals.right.xyz * globals.right.w * at.x + globals.up.xyz * globals.up.w * at.y;
    return Varying(vec4f(at, 0, 1), cross(globals.up.xyz, globals.right.xyz) + aside);
}

@fragment
fn shade(in: Varying) -> @location(0) vec4f {
    return vec4f(mix(tone_map(sky(normalize(in.direction), 0)), globals.background.rgb, globals.background.a), 1);
}
