//! Mixes colours as paints mix, so that blue and yellow give green.
//!
//! This is Kubelka–Munk theory on three channels, with a fitted repair. The formulae and constants are those of
//! GameGeek-Saikel's pigment-based-mixing (MIT).

#![allow(clippy::excessive_precision, reason = "the constants are as published")]

use std::array::from_fn;
use std::f32::consts::SQRT_2;

/// sRGB display values from 0 to 1.
pub type Rgb = [f32; 3];

/// Takes a colour to the space that it mixes in. The rest of the matrix is 0, 0, 0 and 1.
const TO_PIGMENT: [f32; 5] = [0.74523981, 0.30403013, -0.04926994, 0.74093256, 0.25906744];
const CROSS_ABSORPTION: Rgb = [-0.69372345, -0.48397409, -0.24977842];

/// What each of the repair's features adds to red, green and blue.
const CORRECTIONS: [Rgb; 17] = [
    [-0.24945965, -0.15650537, 0.16757082],
    [-0.00458899, 0.14061150, -0.04373748],
    [-0.00274566, 0.03768944, -0.01855359],
    [0.00415136, -0.03620353, 0.02221282],
    [-0.03758060, 0.03735064, -0.02131140],
    [0.03005819, 0.01269829, -0.01881345],
    [0.05450570, 0.02174583, -0.08893948],
    [0.09989345, 0.02381613, 0.05973609],
    [0.25226195, -0.06481304, -0.09324463],
    [0.34621807, 0.03768178, -0.40457567],
    [-0.57046216, -0.05558582, 0.51586855],
    [0.02321094, -0.02027288, -0.00242072],
    [0.03208997, 0.01505410, 0.03390971],
    [0.15029394, 0.13851721, -0.11889782],
    [0.03230901, 0.13327492, -0.08066689],
    [-0.05313629, 0.02180116, -0.01807147],
    [-0.02941071, -0.01767582, -0.04148750],
];

/// The display value of a linear one.
pub fn to_srgb(linear: f32) -> f32 {
    match linear {
        1.0.. => 1.0,
        ..=0.0031308 => sat(12.92 * linear),
        _ => 1.055 * libm::powf(linear, 1.0 / 2.4) - 0.055,
    }
}

/// `base` with `share` of `tint` in it. Exchanging the two, and the shares, gives the same.
pub fn mix(base: Rgb, tint: Rgb, share: f32) -> Rgb {
    if share <= 0.0 || share >= 1.0 {
        return if share <= 0.0 { base } else { tint };
    }
    let core = core(base, tint, share);
    let lead = smooth((highest(tint) - highest(base) + 0.08) / 0.16);
    let weighed = |weight: f32, pigment, other, share| {
        if weight > 0.0 { repair(pigment, other, share, core).map(|part| weight * part) } else { [0.0; 3] }
    };
    let repairs = [weighed(lead, base, tint, share), weighed(1.0 - lead, tint, base, 1.0 - share)];
    from_fn(|channel| sat(core[channel] + (repairs[0][channel] + repairs[1][channel])))
}

fn sat(x: f32) -> f32 {
    x.clamp(0.0, 1.0)
}

fn smooth(x: f32) -> f32 {
    sat(x) * sat(x) * (3.0 - 2.0 * sat(x))
}

fn ramp(x: f32) -> f32 {
    sat(11.01639450 * x)
}

fn edge(x: f32) -> f32 {
    sat(8.0 * x)
}

/// Eases the first trace of a colour in.
fn toe(share: f32) -> f32 {
    let linear = smooth(share / 0.08);
    if share >= 0.08 { share } else { (1.0 - linear) * libm::powf(share, 1.96522814) + linear * share }
}

fn highest([r, g, b]: Rgb) -> f32 {
    r.max(g).max(b)
}

fn lowest([r, g, b]: Rgb) -> f32 {
    r.min(g).min(b)
}

fn chroma(color: Rgb) -> f32 {
    highest(color) - lowest(color)
}

/// The two channels that are not `channel`.
fn others(color: Rgb, channel: usize) -> [f32; 2] {
    [color[(channel + 1) % 3], color[(channel + 2) % 3]]
}

/// How far a colour is of the red, green and blue families.
fn families(color: Rgb) -> Rgb {
    from_fn(|channel| others(color, channel).iter().map(|other| edge(color[channel] - other)).sum::<f32>() / 2.0)
}

/// The physical part: absorption and scattering add up by share.
fn core(base: Rgb, tint: Rgb, share: f32) -> Rgb {
    let [rr, rg, rb, gg, gb] = TO_PIGMENT;
    let share = if share > 0.92 { 1.0 - toe(1.0 - share) } else { toe(share) };
    let [base, tint] = [base, tint].map(|[r, g, b]| [rr * r + rg * g + rb * b, gg * g + gb * b, b].map(sat));
    let bounded = |x: f32| x.clamp(1e-6, 1e4);
    let ratio: Rgb = from_fn(|channel| {
        let blend = |of: fn(f32) -> f32| (1.0 - share) * of(base[channel]) + share * of(tint[channel]);
        bounded(blend(|v| (1.0 - v) * (1.0 - v) / 2.0) / blend(|v| v.max(0.00157634)))
    });
    let darkness = ratio.map(|ratio| ratio.sqrt() / (1.0 + ratio.sqrt()));
    let [r, g, b] = from_fn(|channel| {
        let [j, k] = others(darkness, channel);
        let w = bounded(ratio[channel] * (1.0 + CROSS_ABSORPTION[channel] * j * k)).sqrt();
        1.0 / (1.0 + SQRT_2 * w + w * w + w * w * w / (2.0 * SQRT_2))
    });
    let g = (g - gb * b) / gg;
    [(r - rg * g - rb * b) / rr, g, b].map(sat)
}

/// The fitted part: what to add to `core` where `share` of `other` goes into `pigment`.
fn repair(pigment: Rgb, other: Rgb, share: f32, core: Rgb) -> Rgb {
    let gate = ramp(lowest(pigment).max(lowest(other)) - 0.37375181)
        * ramp(highest(pigment))
        * ramp(chroma(pigment) - 0.06479933);
    let mut repair = [0.0; 3];
    if gate > 1e-6 {
        let (exponents, share) = (exponents(pigment), toe(share));
        let target = |channel: usize| {
            pigment[channel] + (other[channel] - pigment[channel]) * libm::powf(share, exponents[channel])
        };
        repair = from_fn(|channel| gate * (target(channel) - core[channel]));
    }
    let vividness = smooth((chroma(pigment) - 0.02) / 0.13) * smooth((chroma(other) - 0.08) / 0.22);
    let weight = 4.0 * share * (1.0 - share) * (1.0 - gate) * sat(14.0 * (0.845 - share)) * vividness;
    if weight > 0.0 {
        for (feature, correction) in features(pigment, other).into_iter().zip(CORRECTIONS) {
            repair = from_fn(|channel| repair[channel] + weight * feature * correction[channel]);
        }
    }
    repair
}

/// How readily each channel of a pigment gives way to a pale colour.
fn exponents(pigment @ [r, g, b]: Rgb) -> Rgb {
    let [red, green, blue] = families(pigment);
    let warmth = red * edge(r - 0.21929798);
    let residue = |v: f32| {
        let gap = (1.0 - v / 0.14196781).max(0.0);
        -0.24164942 * 0.83421324 * gap * gap
    };
    let shifts = [
        warmth * (-0.28030789 - 0.31011215 * r) + 0.40713961 * blue + green * (-0.2367074 + 0.72220875 * r),
        residue(g) + warmth * (0.33194666 - 1.19791733 * g) + blue * (-0.08390816 + 0.76274462 * g),
        residue(b) + warmth * (-0.45218018 + 1.71390058 * g) + green * (-0.30067864 + 1.03098891 * g),
    ];
    from_fn(|channel| {
        let [dark, light] = [0.04350222, 0.26436295].map(|threshold| ramp(pigment[channel] - threshold));
        let steps = |low: f32, middle: f32| low + (middle - low) * dark + (0.18785981 - middle) * light;
        let (of_green, of_blue, all) = (steps(0.57387051, 0.596528), steps(0.91483121, 0.32538955), red + green + blue);
        let by_family =
            if all > 1e-6 { (red + green * of_green + blue * of_blue) / all } else { (1.0 + of_green + of_blue) / 3.0 };
        let [j, k] = others(pigment, channel);
        by_family + 0.42818849 * sat(4.13539205 * j.max(k)) + shifts[channel]
    })
}

fn features(pigment: Rgb, other: Rgb) -> [f32; CORRECTIONS.len()] {
    let luma = |[r, g, b]: Rgb| 0.2126 * r + 0.7152 * g + 0.0722 * b;
    let hue = |color @ [r, g, b]: Rgb| [g - b, r - g, r - b].map(|difference| difference / chroma(color).max(1e-6));
    let (own_hue, other_hue, high, low) = (hue(pigment), hue(other), highest(pigment), lowest(pigment));
    [
        1.0,
        luma(pigment),
        luma(other),
        own_hue[0] * other_hue[0],
        own_hue[1] * other_hue[1],
        own_hue[2] * other_hue[2],
        (other[0] - other[2]) * (pigment[2] - pigment[0]),
        other[2],
        high,
        low,
        high * low,
        own_hue[0],
        other_hue[2],
        1.0 - (chroma(pigment) + chroma(other)) / 2.0,
        chroma(pigment) * chroma(other),
        (other[0] - pigment[0]).abs(),
        families(other)[0],
    ]
}
