// `pigment::mix` on the GPU, function for function. That file explains it and credits its constants.

fn ease(x: f32) -> f32 {
    return smoothstep(0, 1, x);
}

fn ramp(x: f32) -> f32 {
    return saturate(11.0163945 * x);
}

fn toe(share: f32) -> f32 {
    return select(mix(pow(share, 1.96522814), share, ease(share / 0.08)), share, share >= 0.08);
}

fn highest(color: vec3f) -> f32 {
    return max(color.r, max(color.g, color.b));
}

fn lowest(color: vec3f) -> f32 {
    return min(color.r, min(color.g, color.b));
}

fn chroma(color: vec3f) -> f32 {
    return highest(color) - lowest(color);
}

fn families(color: vec3f) -> vec3f {
    return (saturate(8 * (color - color.gbr)) + saturate(8 * (color - color.brg))) / 2;
}

const TO_RED = vec3f(0.74523981, 0.30403013, -0.04926994);
const TO_GREEN = vec3f(0, 0.74093256, 0.25906744);

fn to_pigment(color: vec3f) -> vec3f {
    return saturate(vec3f(dot(color, TO_RED), dot(color, TO_GREEN), color.b));
}

fn core(base: vec3f, tint: vec3f, given: f32) -> vec3f {
    let share = select(toe(given), 1 - toe(1 - given), given > 0.92);
    let a = to_pigment(base);
    let b = to_pigment(tint);
    let absorption = mix((1 - a) * (1 - a), (1 - b) * (1 - b), share) / 2;
    let scattering = mix(max(a, vec3f(0.00157634)), max(b, vec3f(0.00157634)), share);
    let ratio = clamp(absorption / scattering, vec3f(1e-6), vec3f(1e4));
    let darkness = sqrt(ratio) / (1 + sqrt(ratio));
    let crossed = 1 + vec3f(-0.69372345, -0.48397409, -0.24977842) * darkness.gbr * darkness.brg;
    let w = sqrt(clamp(ratio * crossed, vec3f(1e-6), vec3f(1e4)));
    let mixed = 1 / (1 + sqrt(2) * w + w * w + w * w * w / sqrt(8));
    let green = (mixed.g - TO_GREEN.b * mixed.b) / TO_GREEN.g;
    return saturate(vec3f((mixed.r - TO_RED.g * green - TO_RED.b * mixed.b) / TO_RED.r, green, mixed.b));
}

fn exponents(pigment: vec3f) -> vec3f {
    let family = families(pigment);
    let warmth = family.r * saturate(8 * (pigment.r - 0.21929798));
    let gap = max(1 - pigment / 0.14196781, vec3f(0));
    let residue = -0.24164942 * 0.83421324 * gap * gap;
    let shifts = vec3f(
        warmth * (-0.28030789 - 0.31011215 * pigment.r) + 0.40713961 * family.b + family.g * (-0.2367074 + 0.72220875 * pigment.r),
        residue.g + warmth * (0.33194666 - 1.19791733 * pigment.g) + family.b * (-0.08390816 + 0.76274462 * pigment.g),
        residue.b + warmth * (-0.45218018 + 1.71390058 * pigment.g) + family.g * (-0.30067864 + 1.03098891 * pigment.g),
    );
    let dark = saturate(11.0163945 * (pigment - 0.04350222));
    let light = saturate(11.0163945 * (pigment - 0.26436295));
    let of_green = 0.57387051 + (0.596528 - 0.57387051) * dark + (0.18785981 - 0.596528) * light;
    let of_blue = 0.91483121 + (0.32538955 - 0.91483121) * dark + (0.18785981 - 0.32538955) * light;
    let total = family.r + family.g + family.b;
    let shares = select(vec3f(1.0 / 3), family / total, total > 1e-6);
    let by_family = shares.r + shares.g * of_green + shares.b * of_blue;
    return by_family + 0.42818849 * saturate(4.13539205 * max(pigment.gbr, pigment.brg)) + shifts;
}

fn hue(color: vec3f) -> vec3f {
    return (color.grr - color.bgb) / max(chroma(color), 1e-6);
}

fn correction(pigment: vec3f, other: vec3f) -> vec3f {
    const LUMA = vec3f(0.2126, 0.7152, 0.0722);
    let hues = hue(pigment) * hue(other);
    var corrections = CORRECTIONS;
    var features = array(
        1, dot(pigment, LUMA), dot(other, LUMA), hues.x, hues.y, hues.z,
        (other.r - other.b) * (pigment.b - pigment.r), other.b,
        highest(pigment), lowest(pigment), highest(pigment) * lowest(pigment), hue(pigment).x, hue(other).z,
        1 - (chroma(pigment) + chroma(other)) / 2, chroma(pigment) * chroma(other),
        abs(other.r - pigment.r), families(other).r,
    );
    var sum = vec3f(0);
    for (var feature = 0; feature < 17; feature++) {
        sum += features[feature] * corrections[feature];
    }
    return sum;
}

fn repair(pigment: vec3f, other: vec3f, share: f32, mixed: vec3f) -> vec3f {
    let gate = ramp(max(lowest(pigment), lowest(other)) - 0.37375181) * ramp(highest(pigment)) * ramp(chroma(pigment) - 0.06479933);
    let aim = pigment + (other - pigment) * pow(vec3f(toe(share)), exponents(pigment));
    let vividness = ease((chroma(pigment) - 0.02) / 0.13) * ease((chroma(other) - 0.08) / 0.22);
    let weight = 4 * share * (1 - share) * (1 - gate) * saturate(14 * (0.845 - share)) * vividness;
    return select(vec3f(0), gate * (aim - mixed), gate > 1e-6) + weight * correction(pigment, other);
}

fn mix_pigments(base: vec3f, tint: vec3f, share: f32) -> vec3f {
    if share <= 0 || share >= 1 {
        return select(tint, base, share <= 0);
    }
    let mixed = core(base, tint, share);
    let lead = ease((highest(tint) - highest(base) + 0.08) / 0.16);
    return saturate(mixed + mix(repair(tint, base, 1 - share, mixed), repair(base, tint, share, mixed), lead));
}
