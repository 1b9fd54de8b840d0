//! The keys of spring bones, and how they are compiled.

use std::f32::consts::TAU;

use cuework_config::asset::{Figure, Model};
use cuework_config::doc::At;
use cuework_config::model::Table;
use cuework_config::{Code, Name, Problem, SpringDef};
use glam::{DMat2, DVec2, Mat4, Vec2, Vec3};
use schemars::JsonSchema;
use serde::Deserialize;

use super::rigger::Rigger;

/// A joint and all those under it, which lag behind their animated pose and settle into it.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SpringBones {
    /// The first joint that swings.
    pub root: Name,
    /// Hertz, above 0 and up to 1,000. Higher is stiffer. Default 3.
    pub frequency: Option<f32>,
    /// The damping ratio, from 0 to 100. From 1 up it does not overshoot. Default 0.6.
    pub damping: Option<f32>,
    /// The share of the damping that is against the air, from 0 to 1, which has it trail at an even speed. Default 0.2.
    pub drag: Option<f32>,
    /// Metres a second squared, downwards. Default 0.
    #[serde(default)]
    pub gravity: f32,
    /// Degrees that each bone may turn, up to 180. Default 45.
    pub max_angle: Option<f32>,
    /// Metres by which `root` itself may follow through. Default 0.
    #[serde(default)]
    pub max_shift: f32,
    /// What the bones' tips keep out of.
    #[serde(default)]
    pub spheres: Vec<SpringSphere>,
}

/// A ball on a joint.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SpringSphere {
    /// The joint.
    pub joint: Name,
    /// Metres before the node's scale, above 0.
    pub radius: f32,
    /// Metres from the joint, in its axes. Default [0, 0, 0].
    #[serde(default)]
    pub position: [f32; 3],
}

/// The exact step of a damped spring, which is stable at any stiffness: a tiny step, squared until it is a whole one.
pub(super) fn spring_step(frequency: f32, damping: f32, seconds: f64) -> [[f32; 2]; 2] {
    const SQUARINGS: u32 = 32;
    let (turn, damping) = (std::f64::consts::TAU * f64::from(frequency), f64::from(damping));
    let rates = DMat2::from_cols(DVec2::new(0.0, -turn * turn), DVec2::new(1.0, -2.0 * damping * turn));
    let tiny = rates * (seconds / (1u64 << SQUARINGS) as f64);
    // The identity is kept apart, or it would swallow the digits that matter.
    let change = (0..SQUARINGS).fold(tiny + tiny * tiny * 0.5, |change, _| change * 2.0 + change * change);
    (DMat2::IDENTITY + change).transpose().as_mat2().to_cols_array_2d()
}

/// The middle of the vertices that each joint moves, in the model's space, at rest.
fn centres(model: &Model, rest: &[Mat4]) -> Vec<Option<Vec3>> {
    let figure = Figure { matrices: rest, morphs: &model.morphs, swells: &[], cap: 0.0 };
    let mut sums = vec![(Vec3::ZERO, 0.0); model.nodes.len()];
    for piece in model.pieces(None) {
        let palette = figure.palette(piece);
        for vertex in 0..piece.primitive.positions.len() {
            let point = figure.vertex(piece, &palette, vertex, 0);
            let mut add =
                |joint: usize, weight: f32| sums[joint] = (sums[joint].0 + point * weight, sums[joint].1 + weight);
            let Some(skin) = piece.skin else {
                add(piece.index, 1.0);
                continue;
            };
            let (joints, weights) = piece.primitive.influences[vertex];
            for (joint, weight) in joints.into_iter().zip(weights) {
                add(skin.joints[usize::from(joint)].0 as usize, weight);
            }
        }
    }
    sums.into_iter().map(|(sum, weight)| (weight > 0.0).then(|| sum / weight)).collect()
}

/// A joint and those under it, parents first, each with its tip: its children, or else the middle of what it moves.
fn bones(root: u32, model: &Model, rest: &[Mat4], centres: &[Option<Vec3>]) -> Vec<(u32, Vec3)> {
    let mut bones: indexmap::IndexMap<u32, (Vec3, f32)> = [(root, Default::default())].into();
    for &joint in &model.order {
        let node = &model.nodes[joint as usize];
        if let Some((sum, count)) = node.parent.and_then(|parent| bones.get_mut(&parent)) {
            (*sum, *count) = (*sum + node.rest.position, *count + 1.0);
            bones.insert(joint, Default::default());
        }
    }
    let tip = |(joint, (sum, count)): (u32, (Vec3, f32))| {
        let matrix = rest[joint as usize];
        let own = centres[joint as usize].map(|centre| matrix.inverse().transform_point3(centre));
        let has_length = |tip: &Vec3| matrix.transform_vector3(*tip).length() > 1e-3;
        (joint, [sum / count].into_iter().chain(own).find(has_length).unwrap_or_default())
    };
    bones.into_iter().map(tip).collect()
}

impl Rigger<'_, '_> {
    pub fn springs(&mut self, specs: &Table<SpringBones>, at: &At<'_>) {
        if specs.is_empty() {
            return;
        }
        let (model, rest) = (&self.drawn.model, self.compiler.models.all[self.drawn.id as usize].2.clone());
        let centres = centres(model, &rest);
        for (name, spec) in specs {
            let at = at.key(name.as_str());
            let (frequency, damping, drag) =
                (spec.frequency.unwrap_or(3.0), spec.damping.unwrap_or(0.6), spec.drag.unwrap_or(0.2));
            let max_angle = spec.max_angle.unwrap_or(45.0);
            self.compiler.require(
                frequency > 0.0 && frequency <= 1000.0,
                &at,
                "frequency",
                "hertz above 0, up to 1000",
            );
            self.compiler.require((0.0..=100.0).contains(&damping), &at, "damping", "a number from 0 to 100");
            self.compiler.require((0.0..=1.0).contains(&drag), &at, "drag", "a share from 0 to 1");
            self.compiler.require((0.0..=180.0).contains(&max_angle), &at, "max_angle", "degrees from 0 to 180");
            self.compiler.require(spec.max_shift >= 0.0, &at, "max_shift", "0 or more metres");
            let spheres = spec.spheres.iter().enumerate().filter_map(|(index, sphere)| {
                let at = at.key("spheres").item(index);
                self.compiler.require(sphere.radius > 0.0, &at, "radius", "metres above 0");
                let joint = self.joint(&sphere.joint, at.key("joint").span())?;
                let center = Vec3::from(sphere.position) / rest[joint as usize].to_scale_rotation_translation().0;
                Some((joint, if center.is_finite() { center } else { Vec3::ZERO }, sphere.radius))
            });
            let spheres = spheres.collect();
            let Some(root) = self.joint(&spec.root, at.key("root").span()) else { continue };
            let bones = bones(root, model, &rest, &centres);
            self.check_bones(&bones, spec, &at);
            let (turn, (sine, cosine)) = (TAU * frequency, libm::sincosf(max_angle.to_radians()));
            let spring = SpringDef {
                bones,
                step: spring_step(frequency, damping, self.compiler.rate.step_seconds().into()),
                sag: spec.gravity / (turn * turn),
                delay: 2.0 * damping * drag / turn,
                limit: Vec2::new(cosine, sine),
                max_shift: spec.max_shift,
                spheres,
            };
            self.def.springs.insert(name.clone(), spring);
        }
    }

    fn check_bones(&mut self, bones: &[(u32, Vec3)], spec: &SpringBones, at: &At<'_>) {
        let has = |bones: &[(u32, Vec3)], joint: u32| bones.iter().any(|&(known, _)| known == joint);
        let other =
            self.def.springs.iter().find(|(_, other)| has(&other.bones, bones[0].0) || has(bones, other.bones[0].0));
        let (code, message, help) = match other {
            Some((name, _)) => {
                (Code::Duplicate, format!("the spring `{name}` has some of these joints"), "give each joint one spring")
            }
            None if spec.max_shift == 0.0 && bones.iter().all(|&(_, tip)| tip == Vec3::ZERO) => (
                Code::BadValue,
                format!("`{}` has no length to swing by", spec.root),
                "name the joint above it, or give it a `max_shift`",
            ),
            None => return,
        };
        self.compiler.problems.push(Problem::new(code, at.key("root").span(), message).help(help));
    }
}
