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
}

struct Varying {
    @builtin(position) clip: vec4f,
    // From the eye, which keeps its derivatives precise far from the origin.
    @location(0) position: vec3f,
    @location(1) @interpolate(perspective, centroid) normal: vec3f,
    @location(2) uv: vec2f,
    @location(3) color: vec4f,
    @location(4) @interpolate(flat) glow: vec4f,
    @location(5) @interpolate(flat) finish: vec4f,
    @location(6) @interpolate(flat) flags: u32,
}

fn place(index: u32, instance: Instance, onto: mat4x4f) -> Varying {
    let vertex = deform(index, instance.deformation);
    let world = from_rows(instance.x, instance.y, instance.z);
    let position = world * vec4f(vertex.position, 1);
    return Varying(
        onto * position,
        position.xyz - globals.eye,
        turn_normal(world, vertex.normal),
        vertex.uv,
        vertex.color * instance.color,
        instance.glow,
        instance.finish,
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

@fragment
fn cut_out(in: Varying) {
    if (in.flags & TEXTURED) != 0 && in.color.a * textureSampleLevel(color_map, color_sampler, in.uv, 0).a < in.glow.a {
        discard;
    }
}

@fragment
fn shade(in: Varying) -> @location(0) vec4f {
    let across = dpdx(in.position);
    let down = dpdy(in.position);
    let du = dpdx(in.uv);
    let dv = dpdy(in.uv);
    // This always faces the eye, so it also turns the normal on the back of a double-sided surface.
    let facet = unit_or_zero(cross(unit_or_zero(down), unit_or_zero(across)));
    var normal = select(facet, normalize(in.normal), dot(in.normal, in.normal) > 1e-6);
    normal *= select(1.0, -1.0, dot(normal, facet) < -0.2);

    var color = in.color;
    var glow = in.glow.rgb;
    var finish = in.finish.xy;
    var occlusion = 1.0;
    if (in.flags & TEXTURED) != 0 {
        color *= textureSampleGrad(color_map, color_sampler, in.uv, du, dv);
        glow *= textureSampleGrad(emissive_map, emissive_sampler, in.uv, du, dv).rgb;
        finish *= textureSampleGrad(finish_map, finish_sampler, in.uv, du, dv).bg;
        occlusion = mix(1, textureSampleGrad(occlusion_map, occlusion_sampler, in.uv, du, dv).r, in.finish.w);
        // The directions in which u grows and v shrinks stand in for tangents.
        let tilt = 2 * textureSampleGrad(normal_map, normal_sampler, in.uv, du, dv).xyz - 1;
        let side = sign(du.x * dv.y - du.y * dv.x);
        let tangent = unit_or_zero((across * dv.y - down * du.y) * side);
        let bitangent = unit_or_zero((across * dv.x - down * du.x) * side);
        normal = normalize((tangent * tilt.x + bitangent * tilt.y) * in.finish.z + normal * max(tilt.z, 0.01));
    }
    if color.a < in.glow.a {
        discard;
    }
    var shaded = color.rgb;
    if (in.flags & UNLIT) == 0 {
        shaded = tone_map(glow + light(Surface(in.position + globals.eye, normal, facet, color.rgb, finish.x, finish.y, occlusion)));
    }
    return vec4f(shaded, 1) * select(1, saturate(color.a), (in.flags & BLENDED) != 0);
}
