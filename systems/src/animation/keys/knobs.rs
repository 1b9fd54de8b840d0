//! An object's bulges: the knobs applied to their detailed values.

use std::collections::BTreeMap;
use std::sync::Arc;

use cuework_config::asset::VertexWeight;
use cuework_config::compile::Compiler;
use cuework_config::doc::At;
use cuework_config::model::Table;
use cuework_config::{BulgeDef, Code, MotionDef, Name, Problem, ResponseDef, Seconds, Span};

use super::ObjectKeys;
use super::bulge::{
    Bulge, BulgeTiming, CollisionTrigger, Composition, DistributionMode, FocalCalibration, MeasurementBasis,
    MotionDriver, MotionSource, ResponseMode, ThresholdType, VelocityType,
};
use super::limb::{Limb, Profile};
use super::rigger::Rigger;
use super::springs::spring_step;

/// A model, a limb's bones and a profile.
type HoldsKey = (u32, Vec<u32>, [u32; 7]);

/// The holds that have been worked out.
#[derive(Default)]
struct KnownHolds(BTreeMap<HoldsKey, Arc<[VertexWeight]>>);

/// The heights and lengths, in metres, that default thresholds and radii are meant for.
const USUAL_HEIGHT: f32 = 1.8;
const USUAL_LIMB: f32 = 0.6;
const USUAL_BONE: f32 = 0.3;

fn inverse(knob: f32) -> f32 {
    1.0 / knob.max(0.01)
}

/// From −1 at 0, through 0 at 1, to 1 at 5.
fn span(knob: f32) -> f32 {
    if knob < 1.0 { knob - 1.0 } else { (knob - 1.0) / 4.0 }
}

impl Rigger<'_, '_> {
    pub fn bulges(&mut self, spec: &ObjectKeys, at: &At<'_>) {
        let mut groups = Table::default();
        for (name, group) in &spec.bone_groups {
            let at = at.key("bone_groups").key(name.as_str());
            let bones = group
                .bones
                .iter()
                .enumerate()
                .map(|(index, bone)| self.joint(bone, at.key("bones").item(index).span()));
            let bones: Option<Vec<u32>> = bones.collect::<Vec<_>>().into_iter().collect();
            let limb = bones.and_then(|bones| {
                let limb = Limb::new(bones, &self.drawn.model, &self.compiler.models.all[self.drawn.id as usize].2);
                self.compiler.require(
                    limb.is_some(),
                    &at,
                    "bones",
                    "two or more bones that are apart, from root to tip",
                );
                limb
            });
            groups.insert(name.clone(), limb);
        }
        let height = self.compiler.models.mesh(self.drawn).bounds().map_or(0.0, |bounds| bounds.max.y - bounds.min.y);
        self.def.bulge_cap = self.library.settings.silhouette_budget.unwrap_or(0.1) * height;
        for (name, bulge) in &spec.bulges {
            let at = at.key("bulges").key(name.as_str());
            self.check_ranges(bulge, &at);
            let Some(group) = &bulge.group else {
                let problem =
                    Problem::new(Code::MissingKey, at.key_span(), format!("the bulge `{name}` has no `group`"));
                self.compiler.problems.push(problem.help("add the name of one of `bone_groups`"));
                continue;
            };
            let group = self.compiler.find(&groups, group, at.key("group").span(), "this object has no bone group");
            if let Some(limb) = group.and_then(|group| groups[group as usize].as_ref()) {
                let mut def = self.bulge(bulge, limb, height, &at);
                def.is_active &= bulge.enabled;
                self.def.bulges.insert(name.clone(), def);
            }
        }
    }

    fn check_ranges(&mut self, spec: &Bulge, at: &At<'_>) {
        let mut within = |most: f32, what: &str, at: &At<'_>, values: &[(&str, Option<f32>)]| {
            for &(key, value) in values {
                self.compiler.require(value.is_none_or(|value| (0.0..=most).contains(&value)), at, key, what);
            }
        };
        macro_rules! keys {
            ($of:expr; $($key:ident),*) => { &[$((stringify!($key), $of.$key.into())),*] };
        }
        within(
            5.0,
            "a number from 0 to 5",
            at,
            keys!(spec; strength, sensitivity, snap, settle, focus, directionality),
        );
        within(1.0, "a number from 0 to 1", at, keys!(spec; dead_zone, root_influence, directional_bias));
        within(1.0, "seconds from 0 to 1", at, &[("pre_roll", spec.pre_roll.map(|seconds| seconds.0 as f32))]);
        let hertz = Some(spec.spring.frequency).filter(|&hertz| hertz > 0.0).or(Some(-1.0));
        within(1000.0, "hertz above 0, up to 1000", &at.key("spring"), &[("frequency", hertz)]);
        within(100.0, "a number from 0 to 100", &at.key("spring"), keys!(spec.spring; damping));
        let mut positive = |at: &At<'_>, values: &[_]| within(f32::MAX, "0 or more", at, values);
        positive(
            at,
            keys!(spec; min_speed, max_speed, acceleration_min, acceleration_max, smoothing_rate, attack_rate, release_rate),
        );
        positive(at, keys!(spec; distribution_exponent, bulge_scale, focal_radius, focal_radius_ratio));
        if let Some(trigger) = &spec.collision_trigger {
            positive(&at.key("collision_trigger"), keys!(trigger; sphere_radius));
        }
        for (index, response) in spec.responses.iter().enumerate() {
            positive(&at.key("responses").item(index), keys!(response; intensity_scale, max_intensity, decay_rate));
        }
    }

    /// The position of a bone in the limb, or a warning that says what follows from its not being there.
    fn member(&mut self, limb: &Limb, bone: &Name, span: Span, outcome: &str) -> Option<usize> {
        let model = &self.drawn.model;
        let found = limb.bones.iter().position(|&joint| model.name(joint) == bone);
        if found.is_none() {
            let help = cuework_config::suggest(
                bone.as_str(),
                limb.bones.iter().map(|&joint| model.name(joint).as_str()),
                "name one of its bones",
            );
            self.warnings.push(
                Problem::new(Code::NoMatch, span, format!("the group has no bone `{bone}`, so {outcome}")).help(help),
            );
        }
        found
    }

    fn bulge(&mut self, spec: &Bulge, limb: &Limb, height: f32, at: &At<'_>) -> BulgeDef {
        let focus = match &spec.focus_bone {
            Some(bone) if spec.distribution_mode != DistributionMode::Uniform => {
                self.member(limb, bone, at.key("focus_bone").span(), "this bulge is switched off")
            }
            _ => Some(limb.bones.len() - 1),
        };
        let radius = match spec.focal_calibration {
            FocalCalibration::CharacterRelative => spec.focal_radius.max(0.001) * height / USUAL_HEIGHT,
            FocalCalibration::RegionRelative => spec.focal_radius_ratio.max(0.01) * limb.length(),
            FocalCalibration::Absolute => spec.focal_radius.max(0.001),
        };
        let profile = Profile {
            mode: spec.distribution_mode,
            focus: focus.unwrap_or(0),
            includes_descendants: spec.include_descendants,
            curve: spec.response,
            exponent: (spec.distribution_exponent * spec.focus).max(0.1),
            at_root: (spec.root_influence - span(spec.focus)).clamp(0.0, 1.0),
            radius: radius * inverse(spec.focus),
        };
        let (rate, is_staged) = (self.compiler.rate, spec.timing == BulgeTiming::SixStage);
        let mut responses: Table<ResponseDef> = Table::default();
        for response in &spec.responses {
            let envelope = [(response.attack, 0.05), (response.hold, 0.2), (response.release, 0.2)];
            let def = ResponseDef {
                scale: response.intensity_scale.unwrap_or(1.0),
                most: response.max_intensity.unwrap_or(3.0),
                decay: 1.0 - self.easing(response.decay_rate.unwrap_or(8.0)),
                envelope: (is_staged && response.mode == ResponseMode::Sustained)
                    .then(|| envelope.map(|(given, default)| rate.time(given.unwrap_or(Seconds(default))))),
                priority: response.priority,
            };
            if responses.get(&response.signal).is_none_or(|earlier| earlier.priority < def.priority) {
                responses.insert(response.signal.clone(), def);
            }
        }
        BulgeDef {
            is_active: focus.is_some(),
            driver: spec.driver_mode,
            motion: self.motion(spec, limb, height, at),
            stages: is_staged.then(|| spec.stages.clone()),
            pre_roll: spec.pre_roll.map(|seconds| rate.time(seconds).ticks_to_cover()),
            responses,
            easings: [spec.attack_rate * spec.snap, spec.release_rate * inverse(spec.settle)]
                .map(|rate| self.easing(rate)),
            reach: spec.bulge_scale * spec.strength * 0.1 * limb.mean_bone(),
            bias: (spec.directional_bias + span(spec.directionality)).clamp(0.0, 1.0),
            reskins: spec.composition == Composition::ReSkinning,
            holds: self.holds(limb, &profile),
        }
    }

    fn holds(&mut self, limb: &Limb, profile: &Profile) -> Arc<[VertexWeight]> {
        let (Compiler { scratch, models, .. }, id) = (&mut *self.compiler, self.drawn.id);
        let known = scratch.get_or_default::<KnownHolds>().0.entry((id, limb.bones.clone(), profile.bits()));
        known.or_insert_with(|| limb.holds(profile, &self.drawn.model, &models.all[id as usize].2).into()).clone()
    }

    fn motion(&mut self, spec: &Bulge, limb: &Limb, height: f32, at: &At<'_>) -> MotionDef {
        let is_angular = spec.velocity_type == VelocityType::AngularVelocity;
        let is_acceleration = spec.motion_driver == MotionDriver::Acceleration;
        // An angle's defaults are the same numbers as a length's in centimetres.
        let unit = if is_angular { 1.0 } else { 0.01 };
        let (given, defaults) = match is_acceleration {
            true => ([spec.acceleration_min, spec.acceleration_max], [400.0, 4000.0]),
            false => ([spec.min_speed, spec.max_speed], [50.0, 500.0]),
        };
        let basis = match spec.measurement_basis {
            _ if is_angular => 1.0,
            MeasurementBasis::Auto | MeasurementBasis::CharacterHeight => height / USUAL_HEIGHT,
            MeasurementBasis::RegionSpan => limb.span() / USUAL_LIMB,
            MeasurementBasis::RegionBounds => limb.diagonal() / USUAL_LIMB,
            MeasurementBasis::RegionChain => limb.length() / USUAL_LIMB,
            MeasurementBasis::BoneLength => limb.mean_bone() / USUAL_BONE,
            MeasurementBasis::Absolute => 1.0,
        };
        let [low, high] =
            [0, 1].map(|end| given[end].unwrap_or(defaults[end] * unit) * basis * inverse(spec.sensitivity));
        let seconds = f64::from(self.compiler.rate.step_seconds());
        let (joint, is_guided) = (limb.bones[limb.bones.len() - 1], spec.motion_source == MotionSource::SimulatedGuide);
        let is_sprung =
            is_guided && self.def.springs.values().flat_map(|spring| &spring.bones).any(|&(bone, _)| bone == joint);
        MotionDef {
            joint,
            is_sprung,
            is_angular,
            is_acceleration,
            spring: (is_guided && !is_sprung).then(|| spring_step(spec.spring.frequency, spec.spring.damping, seconds)),
            easing: if spec.smoothing_rate == 0.0 {
                1.0
            } else {
                self.easing(spec.smoothing_rate * spec.snap.max(0.01).sqrt())
            },
            thresholds: [low, high.max(low + unit)],
            is_gate: spec.threshold_type == ThresholdType::FilterCut,
            dead_zone: (spec.dead_zone * inverse(spec.sensitivity)).min(1.0),
            trigger: spec
                .collision_trigger
                .as_ref()
                .and_then(|trigger| self.trigger(trigger, limb, &at.key("collision_trigger"))),
            shows_trigger: spec.collision_trigger.as_ref().is_some_and(|trigger| trigger.draw_debug_trace),
        }
    }

    fn trigger(&mut self, spec: &CollisionTrigger, limb: &Limb, at: &At<'_>) -> Option<(u32, f32, Name)> {
        for entry in ["trace_length", "trigger_distance"].into_iter().filter_map(|key| at.doc().entry(key)) {
            let problem =
                Problem::new(Code::Unused, entry.key_span, format!("`{}` has no effect on an overlap", entry.key));
            self.warnings.push(problem.help("remove it, and set `sphere_radius`"));
        }
        let bone = spec.bone.as_ref().filter(|_| spec.enabled != Some(false))?;
        let joint = limb.bones[self.member(limb, bone, at.key("bone").span(), "motion always counts")?];
        Some((joint, spec.sphere_radius.unwrap_or(0.1), spec.channel.clone().unwrap_or_else(|| "world_static".into())))
    }
}
