// glTF's metallic-roughness model, under the lights and the sky.

@group(3) @binding(0) var sun_map: texture_depth_2d;
@group(3) @binding(1) var shadow_sampler: sampler_comparison;
// Six layers for each lamp, which look along +X, -X, +Y and so on.
@group(3) @binding(2) var lamp_maps: texture_depth_2d_array;

// As `lamp_maps.rs` declares and explains it.
const LAMP_SLOPE = 1.02;
// Metres from a lamp within which nothing casts a shadow.
const LAMP_NEAR = 0.01;

struct Surface {
    position: vec3f,
    normal: vec3f,
    // Of its triangle.
    facet: vec3f,
    color: vec3f,
    metallic: f32,
    roughness: f32,
    occlusion: f32,
    transmission: f32,
}

// The share of the sun that reaches a surface.
fn sunlight(surface: Surface, toward: vec3f) -> f32 {
    let lifted = surface.position + (surface.facet * 2.2 + toward) * globals.sun_texel;
    let point = (globals.to_sun * vec4f(lifted, 1)).xyz;
    let texel = 1 / vec2f(textureDimensions(sun_map));
    var sum = 0.0;
    for (var tap = 0; tap < 9; tap++) {
        let uv = map_uv(point) + vec2f(f32(tap % 3 - 1), f32(tap / 3 - 1)) * texel;
        sum += textureSampleCompareLevel(sun_map, shadow_sampler, uv, max(point.z, 0));
    }
    // Shadows fade out towards the map's edge.
    return mix(sum / 9, 1, smoothstep(0.9, 1, max(abs(point.x), abs(point.y))));
}

// The share of a lamp that reaches a surface. `layer` is the first of its maps.
fn lamplight(surface: Surface, lamp: vec3f, layer: u32) -> f32 {
    let texel = 1 / f32(textureDimensions(lamp_maps).x);
    let straight = surface.position - lamp;
    let ahead = max(abs(straight.x), max(abs(straight.y), abs(straight.z)));
    let way = straight + (surface.facet * 2.2 - unit_or_zero(straight)) * (2 * LAMP_SLOPE * texel * ahead);
    let size = abs(way);
    // Across, up and ahead, as the face has them.
    var point = way.yzx;
    var face = 0u;
    if size.z > max(size.x, size.y) {
        point = way;
        face = 4;
    } else if size.y > size.x {
        point = way.zxy;
        face = 2;
    }
    face += u32(point.z < 0);
    let depth = max(abs(point.z), LAMP_NEAR);
    let uv = map_uv(point / (depth * LAMP_SLOPE));
    var sum = 0.0;
    for (var tap = 0u; tap < 4; tap++) {
        let shift = (corner_of(tap) - 0.5) * texel;
        sum += textureSampleCompareLevel(lamp_maps, shadow_sampler, uv + shift, layer + face, LAMP_NEAR / depth);
    }
    return sum / 4;
}

fn light(surface: Surface) -> vec3f {
    let n = surface.normal;
    let v = normalize(globals.eye - surface.position);
    let nv = clamp(dot(n, v), 1e-3, 1);
    let diffuse = surface.color * (1 - surface.metallic) * (1 - surface.transmission);
    let f0 = mix(vec3f(0.04), surface.color, surface.metallic);
    let alpha = max(surface.roughness * surface.roughness, 0.004);

    let grazing = max(vec3f(1 - surface.roughness), f0);
    let mirrored = mix(f0, grazing, pow(1 - nv, 5) * (1 - surface.roughness));
    var sum = (diffuse * 0.75 * sky(n, 1) + mirrored * sky(reflect(-v, n), surface.roughness)) * surface.occlusion;

    for (var index = 0u; index < globals.lights.y; index++) {
        // Its position and range, which is negative for a directional light; its colour; and its direction. The last
        // numbers of those two map the cosine from its axis to its cone's share. Then the first layer of its maps, or -1.
        let row = globals.lights.x + 4 * index;
        let place = table[row];
        let color = table[row + 1];
        let axis = table[row + 2];
        let layer = table[row + 3].x;
        var l = -axis.xyz;
        var strength = 1.0;
        if place.w >= 0 {
            let distance = max(length(place.xyz - surface.position), 0.01);
            l = (place.xyz - surface.position) / distance;
            let cone = saturate(dot(-l, axis.xyz) * axis.w + color.w);
            let spent = min(distance / place.w, 1) * min(distance / place.w, 1);
            strength = cone * cone * (1 - spent * spent) / (distance * distance);
            if layer >= 0 && strength > 0 && dot(n, l) > 0 {
                strength *= lamplight(surface, place.xyz, u32(layer));
            }
        } else if index == 0 && globals.sun_texel > 0 && dot(n, l) > 0 {
            strength = sunlight(surface, l);
        }
        let h = unit_or_zero(l + v);
        let nl = saturate(dot(n, l));
        let nh = saturate(dot(n, h));
        let spread = alpha / (nh * nh * (alpha * alpha - 1) + 1);
        let visibility = 0.5 / mix(2 * nl * nv, nl + nv, alpha);
        let fresnel = mix(f0, vec3f(1), pow(saturate(1 - dot(v, h)), 5));
        sum += (diffuse * (1 - fresnel) + fresnel * (spread * spread * visibility)) * color.rgb * (strength * nl / PI);
    }
    return sum;
}
