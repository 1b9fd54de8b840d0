//! The keys of mesh bulge.

use cuework_config::model::{DriverMode, MotionStage};
use cuework_config::{Name, Seconds};
use schemars::JsonSchema;
use serde::Deserialize;

/// A limb.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct BoneGroup {
    /// From root to tip. Motion is measured at the tip.
    pub bones: Vec<Name>,
}

cuework_config::choice! {
    /// Whether motion maps smoothly between its thresholds, or switches on at the lower.
    ThresholdType { Normalize = "normalize", FilterCut = "filter_cut" }
}

cuework_config::choice! {
    /// Whether motion is that of the tip, or of a spring that trails it.
    MotionSource { SourcePose = "source_pose", SimulatedGuide = "simulated_guide" }
}

cuework_config::choice! {
    /// Whether motion is travel or turning.
    VelocityType { LinearVelocity = "linear_velocity", AngularVelocity = "angular_velocity" }
}

cuework_config::choice! {
    /// Which pair of thresholds counts.
    MotionDriver { Speed = "speed", Acceleration = "acceleration" }
}

cuework_config::choice! {
    /// The length that linear thresholds are scaled by.
    MeasurementBasis {
        Auto = "auto",
        CharacterHeight = "character_height",
        RegionSpan = "region_span",
        RegionBounds = "region_bounds",
        RegionChain = "region_chain",
        BoneLength = "bone_length",
        Absolute = "absolute",
    }
}

cuework_config::choice! {
    /// How a bulge is spread over its limb.
    DistributionMode { TerminalTaper = "terminal_taper", Uniform = "uniform", Focal = "focal" }
}

cuework_config::choice! {
    /// What a focal radius is relative to.
    FocalCalibration { CharacterRelative = "character_relative", RegionRelative = "region_relative", Absolute = "absolute" }
}

cuework_config::choice! {
    /// The curve of a bulge's profile.
    ResponseCurve { SmoothStep = "smooth_step", Linear = "linear" }
}

cuework_config::choice! {
    /// Whether a bulge adds to those before it, or replaces them on its limb.
    Composition { AdditiveOffset = "additive_offset", ReSkinning = "re_skinning" }
}

cuework_config::choice! {
    /// Whether a bulge follows the stages of a movement.
    BulgeTiming { Continuous = "continuous", SixStage = "six_stage" }
}

/// Swells a limb with its motion, or on a signal.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Bulge {
    /// One of `bone_groups`.
    pub group: Option<Name>,
    /// Whether it does anything. Default true.
    pub enabled: bool,
    /// From 0 to 5, as are the next five. It multiplies the size. Default 1.
    pub strength: f32,
    /// Divides the thresholds and the dead zone. Default 1.
    pub sensitivity: f32,
    /// Multiplies the attack rate, and by its root the smoothing rate. Default 1.
    pub snap: f32,
    /// Divides the release rate. Default 1.
    pub settle: f32,
    /// Narrows the profile. Default 1.
    pub focus: f32,
    /// Shifts the directional bias. Default 1.
    pub directionality: f32,
    /// Default `motion_and_signal`.
    pub driver_mode: DriverMode,
    /// Default `normalize`.
    pub threshold_type: ThresholdType,
    /// Default `source_pose`.
    pub motion_source: MotionSource,
    /// Default `linear_velocity`.
    pub velocity_type: VelocityType,
    /// Default `speed`.
    pub motion_driver: MotionDriver,
    /// Default 0.5 metres, or 50 degrees, a second.
    pub min_speed: Option<f32>,
    /// Default 5 metres, or 500 degrees, a second.
    pub max_speed: Option<f32>,
    /// Default 4 metres, or 400 degrees, a second squared.
    pub acceleration_min: Option<f32>,
    /// Default 40 metres, or 4000 degrees, a second squared.
    pub acceleration_max: Option<f32>,
    /// Per second. 0 is at once. Default 12.
    pub smoothing_rate: f32,
    /// Mapped motion below this counts as none. Default 0.01.
    pub dead_zone: f32,
    /// Default `auto`.
    pub measurement_basis: MeasurementBasis,
    /// A taper's profile at the limb's root, from 0 to 1. Default 0.
    pub root_influence: f32,
    /// At least 0.1. Default 1.5.
    pub distribution_exponent: f32,
    /// Default 1.
    pub bulge_scale: f32,
    /// Default `terminal_taper`.
    pub distribution_mode: DistributionMode,
    /// The bone of the group at which the profile peaks. Default: the tip.
    pub focus_bone: Option<Name>,
    /// Default `character_relative`.
    pub focal_calibration: FocalCalibration,
    /// Metres. Default 0.3.
    pub focal_radius: f32,
    /// A share of the limb's length, for `region_relative`. Default 0.5.
    pub focal_radius_ratio: f32,
    /// Per second. Default 24.
    pub attack_rate: f32,
    /// Per second. Default 8.
    pub release_rate: f32,
    /// From 0, evenly outwards, to 1, only across the motion. Default 0.65.
    pub directional_bias: f32,
    /// Default `smooth_step`.
    pub response: ResponseCurve,
    /// Whether a taper or focal bulge takes in the joints under its focus bone. Default true.
    pub include_descendants: bool,
    /// Lets motion count only while a bone touches something.
    pub collision_trigger: Option<CollisionTrigger>,
    /// Default `additive_offset`.
    pub composition: Composition,
    /// Default `continuous`.
    pub timing: BulgeTiming,
    /// The stages in which motion counts, with `six_stage`. Default: `action` and `overshoot`.
    pub stages: Vec<MotionStage>,
    /// Seconds of past motion that a signal lets through, up to 1. Default 0, or for a sustained signal the last action's length.
    pub pre_roll: Option<Seconds>,
    /// For `simulated_guide`.
    pub spring: Spring,
    /// The signals that it answers.
    pub responses: Vec<SignalResponse>,
}

impl Default for Bulge {
    fn default() -> Self {
        Self {
            group: None,
            enabled: true,
            strength: 1.0,
            sensitivity: 1.0,
            snap: 1.0,
            settle: 1.0,
            focus: 1.0,
            directionality: 1.0,
            driver_mode: DriverMode::default(),
            threshold_type: ThresholdType::default(),
            motion_source: MotionSource::default(),
            velocity_type: VelocityType::default(),
            motion_driver: MotionDriver::default(),
            min_speed: None,
            max_speed: None,
            acceleration_min: None,
            acceleration_max: None,
            smoothing_rate: 12.0,
            dead_zone: 0.01,
            measurement_basis: MeasurementBasis::default(),
            root_influence: 0.0,
            distribution_exponent: 1.5,
            bulge_scale: 1.0,
            distribution_mode: DistributionMode::default(),
            focus_bone: None,
            focal_calibration: FocalCalibration::default(),
            focal_radius: 0.3,
            focal_radius_ratio: 0.5,
            attack_rate: 24.0,
            release_rate: 8.0,
            directional_bias: 0.65,
            response: ResponseCurve::default(),
            include_descendants: true,
            collision_trigger: None,
            composition: Composition::default(),
            timing: BulgeTiming::default(),
            stages: vec![MotionStage::Action, MotionStage::Overshoot],
            pre_roll: None,
            spring: Spring::default(),
            responses: Vec::new(),
        }
    }
}

/// A damped spring.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Spring {
    /// Hertz, above 0 and up to 1000. Default 3.
    pub frequency: f32,
    /// 1 is critical, and the most is 100. Default 0.4.
    pub damping: f32,
}

impl Default for Spring {
    fn default() -> Self {
        Self { frequency: 3.0, damping: 0.4 }
    }
}

/// A sphere on a bone.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct CollisionTrigger {
    /// Default true.
    #[serde(alias = "enable_collision_trigger")]
    pub enabled: Option<bool>,
    /// One of the group's. Without one, motion always counts.
    #[serde(alias = "trigger_bone_name")]
    pub bone: Option<Name>,
    /// Metres. Default 0.1.
    pub sphere_radius: Option<f32>,
    /// Of the colliders that count. Default `world_static`.
    #[serde(alias = "trigger_collision_channel")]
    pub channel: Option<Name>,
    /// The test is an overlap, which has no length, so this only draws a warning.
    pub trace_length: Option<f32>,
    /// Likewise.
    pub trigger_distance: Option<f32>,
    /// Whether the `skeleton` overlay draws the sphere. Default false.
    pub draw_debug_trace: bool,
}

cuework_config::choice! {
    /// Whether a signal decays, or follows an envelope. Without `six_stage` timing, both decay.
    ResponseMode { Pulse = "pulse", Sustained = "sustained" }
}

/// What a bulge does on a signal.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SignalResponse {
    /// Its name.
    pub signal: Name,
    /// Default `pulse`.
    #[serde(default)]
    pub mode: ResponseMode,
    /// Multiplies its magnitude. Default 1.
    pub intensity_scale: Option<f32>,
    /// Caps that. Default 3.
    pub max_intensity: Option<f32>,
    /// Of a pulse, per second. Default 8.
    pub decay_rate: Option<f32>,
    /// The highest wins among responses to one signal, and a lower never ends a sustained one. Default 0.
    #[serde(default)]
    pub priority: i64,
    /// The envelope's rise. Default 0.05.
    pub attack: Option<Seconds>,
    /// Its plateau. Default 0.2.
    pub hold: Option<Seconds>,
    /// Its fall. Default 0.2.
    pub release: Option<Seconds>,
}
