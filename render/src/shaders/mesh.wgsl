// Shapes and models, into the picture and into depth maps.

@group(2) @binding(0) var color_map: texture_2d<f32>;
@group(2) @binding(1) var color_sampler: sampler;
@group(2) @binding(2) var emissive_map: texture_2d<f32>;
@group(2) @binding(3) var emissive_sampler: sampler;
@group(2) @binding(4) var finish_map: texture_2d<f32>;
@group(2) @binding(5) var finish_sampler: sampler;
@group(2) @binding(6) var normal_map: texture_2d<f32>;
@group(2) @binding(7) var normal_sampler: sampler;
@group(2) @binding(8) var occlusion_map: texture_2d<f32>;
@group(2) @binding(9) var occlusion_sampler: sampler;
@group(2) @binding(10) var transmission_map: texture_2d<f32>;
@group(2) @binding(11) var transmission_sampler: sampler;

struct Instance {
    // The rows of its matrix.
    @location(0) x: vec4f,
    @location(1) y: vec4f,
    @location(2) z: vec4f,
    @location(3) color: vec4f,
    // What it emits, and the alpha below which it is not there.
    @location(4) glow: vec4f,
    // Metallic, roughness, and the strengths of its normal and occlusion maps.
    @location(5) finish: vec4f,
    @location(6) deformation: vec4u,
    @location(7) transmission: f32,
}

struct Varying {
    @builtin(position) clip: vec4f,
    // From the eye, which keeps its derivatives precise far from the origin.
    @location(0) position: vec3f,
    @location(1) @interpolate(perspective, centroid) normal: vec3f,
    @location(2) emissive_finish_uvs: vec4f,
    @location(3) normal_occlusion_uvs: vec4f,
    @location(4) transmission_color_uvs: vec4f,
    @location(5) color: vec4f,
    @location(6) @interpolate(flat) glow: vec4f,
    @location(7) @interpolate(flat) finish: vec4f,
    @location(8) @interpolate(flat) transmission: f32,
    @location(9) @interpolate(flat) flags: u32,
}

fn place(index: u32, instance: Instance, onto: mat4x4f) -> Varying {
    let vertex = deform(index, instance.deformation);
    let world = from_rows(instance.x, instance.y, instance.z);
    let position = world * vec4f(vertex.position, 1);
    return Varying(
        onto * position,
        position.xyz - globals.eye,
        turn_normal(world, vertex.normal),
        vertex.uvs[0],
        vertex.uvs[1],
        vertex.uvs[2],
        vertex.color * instance.color,
        instance.glow,
        instance.finish,
        instance.transmission,
        instance.deformation.w,
    );
}

@vertex
fn seen(@builtin(vertex_index) index: u32, instance: Instance) -> Varying {
    return place(index, instance, globals.to_screen);
}

@vertex
fn sunned(@builtin(vertex_index) index: u32, instance: Instance) -> Varying {
    return place(index, instance, globals.to_sun);
}

@vertex
fn rained_on(@builtin(vertex_index) index: u32, instance: Instance) -> Varying {
    return place(index, instance, globals.to_shelter);
}

// The instance is in the space of one face of a lamp's cube, where z is the distance ahead.
@vertex
fn lamplit(@builtin(vertex_index) index: u32, instance: Instance) -> Varying {
    return place(index, instance, mat4x4f(1 / LAMP_SLOPE, 0, 0, 0, 0, 1 / LAMP_SLOPE, 0, 0, 0, 0, 0, 1, 0, 0, LAMP_NEAR, 0));
}

@fragment
fn cut_out(in: Varying) {
    let uv = in.transmission_color_uvs.zw;
    if (in.flags & TEXTURED) != 0 && in.color.a * textureSampleLevel(color_map, color_sampler, uv, 0).a < in.glow.a {
        discard;
    }
}

// A surface with what it emits and how much of its pixel it covers.
struct Fragment {
    surface: Surface,
    glow: vec3f,
    alpha: f32,
}

fn fragment_of(in: Varying) -> Fragment {
    let across = dpdx(in.position);
    let down = dpdy(in.position);
    let uvs = mat3x4f(in.emissive_finish_uvs, in.normal_occlusion_uvs, in.transmission_color_uvs);
    let du = mat3x4f(dpdx(uvs[0]), dpdx(uvs[1]), dpdx(uvs[2]));
    let dv = mat3x4f(dpdy(uvs[0]), dpdy(uvs[1]), dpdy(uvs[2]));
    // This always faces the eye, so it also turns the normal on the back of a double-sided surface.
    let plane = unit_or_zero(cross(unit_or_zero(down), unit_or_zero(across)));
    let facet = select(plane, unit_or_zero(in.normal), (in.flags & STROKE) != 0);
    var normal = select(facet, normalize(in.normal), dot(in.normal, in.normal) > 1e-6);
    normal *= select(1.0, -1.0, dot(normal, facet) < -0.2);

    var color = in.color;
    var glow = in.glow.rgb;
    var finish = in.finish.xy;
    var occlusion = 1.0;
    var transmission = in.transmission;
    if (in.flags & TEXTURED) != 0 {
        color *= textureSampleGrad(color_map, color_sampler, uvs[2].zw, du[2].zw, dv[2].zw);
        glow *= textureSampleGrad(emissive_map, emissive_sampler, uvs[0].xy, du[0].xy, dv[0].xy).rgb;
        finish *= textureSampleGrad(finish_map, finish_sampler, uvs[0].zw, du[0].zw, dv[0].zw).bg;
        occlusion = mix(1, textureSampleGrad(occlusion_map, occlusion_sampler, uvs[1].zw, du[1].zw, dv[1].zw).r, in.finish.w);
        transmission *= textureSampleGrad(transmission_map, transmission_sampler, uvs[2].xy, du[2].xy, dv[2].xy).r;
        // The directions in which u grows and v shrinks stand in for tangents.
        let tilt = 2 * textureSampleGrad(normal_map, normal_sampler, uvs[1].xy, du[1].xy, dv[1].xy).xyz - 1;
        let side = sign(du[1].x * dv[1].y - du[1].y * dv[1].x);
        let tangent = unit_or_zero((across * dv[1].y - down * du[1].y) * side);
        let bitangent = unit_or_zero((across * dv[1].x - down * du[1].x) * side);
        normal = normalize((tangent * tilt.x + bitangent * tilt.y) * in.finish.z + normal * max(tilt.z, 0.01));
    }
    let surface = Surface(in.position + globals.eye, normal, facet, color.rgb, finish.x, finish.y, occlusion, transmission);
    return Fragment(surface, glow, color.a);
}

fn coverage(in: Varying, fragment: Fragment) -> f32 {
    return select(1, saturate(fragment.alpha), (in.flags & BLENDED) != 0);
}

@fragment
fn shade(in: Varying) -> @location(0) vec4f {
    let fragment = fragment_of(in);
    if fragment.alpha < in.glow.a {
        discard;
    }
    var shaded = fragment.surface.color + select(vec3f(0), fragment.glow, (in.flags & STROKE) != 0);
    if (in.flags & UNLIT) == 0 {
        shaded = tone_map(fragment.glow + light(fragment.surface));
    }
    // What transmits has dimmed its background already, and only adds to it.
    return vec4f(shaded, f32(in.transmission == 0)) * coverage(in, fragment);
}

// What a surface that transmits leaves of the light from behind it.
@fragment
fn tint(in: Varying) -> @location(0) vec4f {
    let fragment = fragment_of(in);
    if fragment.alpha < in.glow.a {
        discard;
    }
    let surface = fragment.surface;
    let reflected = mix(0.04, 1, pow(1 - saturate(abs(dot(surface.normal, normalize(in.position)))), 5));
    let passed = saturate(surface.color) * surface.transmission * (1 - surface.metallic) * (1 - reflected);
    return vec4f(mix(vec3f(1), passed, coverage(in, fragment)), 1);
}
