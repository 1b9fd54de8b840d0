// Lines of one width on the screen.

// In pixels.
const HALF_WIDTH = 0.75;
// Metres in front of the eye at which a line is cut.
const CUT = 0.03;

struct Varying {
    @builtin(position) clip: vec4f,
    @location(0) @interpolate(flat) color: vec4f,
}

fn in_front(end: vec4f, other: vec4f) -> vec4f {
    return select(end, mix(end, other, (CUT - end.w) / (other.w - end.w)), end.w < CUT && other.w >= CUT);
}

@vertex
fn place(
    @builtin(vertex_index) vertex: u32,
    @location(0) start: vec4f,
    @location(1) end: vec4f,
    @location(2) color: vec4f,
) -> Varying {
    let a = in_front(globals.to_screen * start, globals.to_screen * end);
    let b = in_front(globals.to_screen * end, globals.to_screen * start);
    let half_screen = vec2f(globals.right.w, globals.up.w) / globals.pixel;
    let way = (b.xy / b.w - a.xy / a.w) * half_screen;
    let corner = corner_of(vertex);
    let aside = vec2f(-way.y, way.x) / max(length(way), 1e-6) * (2 * corner.y - 1) * HALF_WIDTH / half_screen;
    let clip = select(a, b, corner.x > 0);
    return Varying(vec4f(clip.xy + aside * clip.w, clip.zw), color);
}

@fragment
fn shade(in: Varying) -> @location(0) vec4f {
    return in.color;
}
