//! A bulge's intensity, from its limb's motion and from signals.

use std::collections::VecDeque;

use cuework_config::model::{DriverMode, MotionStage};
use cuework_config::{BulgeDef, MotionDef, Rate, ResponseDef, Tick, Time, Transform};
use glam::{Quat, Vec3};
use serde::{Deserialize, Serialize};

/// Levels below this are none, so that a bulge comes to rest.
const FAINT: f32 = 1e-6;
/// The share of the lower threshold at which a limb is stirring.
const STIRRING: f32 = 0.1;
/// The shares of an action's peak below which it overshoots, and above which it is an action again.
const WANING: [f32; 2] = [0.7, 0.9];

/// It is the portable form too, so fields may be added but none may change its meaning.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Bulge {
    meter: Meter,
    /// Mapped, from 0 to 1.
    pub motion: f32,
    pub stage: MotionStage,
    /// The greatest motion, the direction and the length in steps of the action that is or was last under way.
    action: (f32, Vec3, Tick),
    /// Recent values of `motion`, for a gated bulge's pre-roll. The newest is last.
    history: VecDeque<f32>,
    /// A level, and what each step multiplies it by.
    pulse: (f32, f32),
    sustain: Option<Sustain>,
    /// The direction that the last signal gave.
    signalled: Vec3,
    /// Where the collision trigger's bone was.
    trigger_place: Option<Vec3>,
    pub intensity: f32,
    /// What the displacement is flattened along: of unit length, or none.
    pub axis: Vec3,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
struct Sustain {
    level: f32,
    elapsed: Time,
    /// Attack, hold and release.
    envelope: [Time; 3],
    priority: i64,
}

impl Sustain {
    fn value(&self) -> f32 {
        let [attack, hold, release] = self.envelope;
        match self.elapsed {
            time if time < attack => self.level * time.share_of(attack),
            time if time <= attack + hold => self.level,
            time if time < attack + hold + release => self.level * (1.0 - (time - attack - hold).share_of(release)),
            _ => 0.0,
        }
    }
}

/// Measures a joint's motion in the model's space.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
struct Meter {
    last: Option<(Vec3, Quat)>,
    /// The spring guide's offset from the joint, and its own velocity.
    guide: [Vec3; 2],
    velocity: Option<Vec3>,
    /// The speed or acceleration, low-passed.
    energy: f32,
    /// The way that the joint last travelled, and that its measured motion last went.
    heading: Vec3,
    direction: Vec3,
}

impl Meter {
    fn measure(&mut self, joint: &Transform, def: &MotionDef, seconds: f32) {
        let Some((position, rotation)) = self.last.replace((joint.position, joint.rotation)) else { return };
        let mut step = joint.position - position;
        self.heading = step.try_normalize().unwrap_or(self.heading);
        if def.is_angular {
            let turn = joint.rotation * rotation.conjugate();
            let half = libm::atan2f(turn.xyz().length(), turn.w.abs());
            step = turn.xyz().normalize_or_zero() * (2.0 * half).to_degrees().copysign(turn.w);
        }
        if let Some(spring) = def.spring {
            let [lag, speed] = [self.guide[0] - step, self.guide[1]];
            self.guide = spring.map(|[of_lag, of_speed]| lag * of_lag + speed * of_speed);
            step = self.guide[0] - lag;
        }
        let (velocity, before) = (step / seconds, self.velocity.replace(step / seconds));
        self.direction = velocity.try_normalize().unwrap_or(self.direction);
        let value = if def.is_acceleration {
            before.map_or(0.0, |before| velocity.distance(before) / seconds)
        } else {
            velocity.length()
        };
        self.energy += (value.min(f32::MAX) - self.energy) * def.easing;
    }

    fn mapped(&self, def: &MotionDef) -> f32 {
        let [low, high] = def.thresholds;
        let mapped = if def.is_gate || high <= low {
            f32::from(self.energy > low)
        } else {
            ((self.energy - low) / (high - low)).clamp(0.0, 1.0)
        };
        if mapped < def.dead_zone.max(FAINT) { 0.0 } else { mapped }
    }
}

impl Bulge {
    /// The level of its signals.
    pub fn signal(&self) -> f32 {
        self.sustain.map_or(0.0, |sustain| sustain.value()).max(self.pulse.0)
    }

    /// Whether a signal is still dying away.
    pub fn is_fading(&self) -> bool {
        self.sustain.is_some() || (self.pulse.0 > 1e-3 && self.pulse.1 < 1.0)
    }

    /// `direction` is in the model's space, of unit length or none.
    pub fn hear(&mut self, response: &ResponseDef, magnitude: f32, direction: Vec3) {
        let (level, priority) = ((magnitude * response.scale).min(response.most), response.priority);
        match response.envelope {
            None if level > self.pulse.0 => self.pulse = (level, response.decay),
            Some(envelope) if self.sustain.is_none_or(|running| running.priority <= priority) => {
                self.sustain = Some(Sustain { level, elapsed: Time::ZERO, envelope, priority });
            }
            _ => return,
        }
        self.signalled = direction;
    }

    /// Whether the collision trigger's bone, which is now at `place`, moves enough to count.
    pub fn trigger_moves(&mut self, place: Vec3, def: &MotionDef, rate: Rate) -> bool {
        self.trigger_place.replace(place).is_some_and(|last| last.distance(place) > def.dead_zone * rate.step_seconds())
    }

    /// One step, at whose end the measured joint stands at `joint`. `is_open` is the collision trigger's verdict.
    pub fn step(&mut self, def: &BulgeDef, joint: &Transform, is_open: bool, rate: Rate) {
        if def.driver != DriverMode::SignalOnly {
            self.meter.measure(joint, &def.motion, rate.step_seconds());
            self.motion = self.meter.mapped(&def.motion);
        }
        let is_in_stage =
            def.stages.as_ref().is_none_or(|stages| stages.contains(&self.next_stage(def.motion.thresholds[0])));
        let motion = if is_open && is_in_stage { self.motion } else { 0.0 };
        if let Some(sustain) = &mut self.sustain {
            sustain.elapsed = sustain.elapsed + Time::TICK;
        }
        let signal = self.signal();
        let target = match def.driver {
            DriverMode::SignalGatedMotion => self.recall(motion, def, rate) * signal,
            _ => motion.max(signal),
        };
        if target > 0.0 {
            self.axis = if signal > motion { self.signalled } else { self.meter.heading };
        }
        let faded = |level: f32| if level < FAINT { 0.0 } else { level };
        self.intensity =
            faded(self.intensity + (target - self.intensity) * def.easings[usize::from(target < self.intensity)]);
        self.pulse.0 = faded(self.pulse.0 * self.pulse.1);
        self.sustain.take_if(|Sustain { elapsed, envelope: [attack, hold, release], .. }| {
            *elapsed >= *attack + *hold + *release
        });
    }

    /// The greatest motion of the pre-roll, so that a signal that comes just after a blow still finds it.
    fn recall(&mut self, motion: f32, def: &BulgeDef, rate: Rate) -> f32 {
        let kept = def.pre_roll.unwrap_or(if def.stages.is_some() { rate.0.into() } else { 0 });
        let window = def.pre_roll.unwrap_or(if self.sustain.is_some() { self.action.2 } else { 0 });
        let greatest = self.history.iter().rev().take(window as usize).copied().fold(motion, f32::max);
        self.history.push_back(motion);
        self.history.drain(..self.history.len().saturating_sub(kept as usize));
        greatest
    }

    /// Follows the motion's energy and direction through the stages of a movement. `low` is the lower threshold.
    fn next_stage(&mut self, low: f32) -> MotionStage {
        use MotionStage::{Action, Anticipation, Overshoot, Recoil, Settle, StartingPose};
        let (Meter { energy, direction, .. }, (peak, way, steps)) = (self.meter.clone(), self.action);
        let (is_strong, is_stirring, is_reversed) =
            (energy > low.max(FAINT), energy > (STIRRING * low).max(FAINT), direction.dot(way) < 0.0);
        let stage = match self.stage {
            StartingPose | Anticipation | Settle if is_strong => Action,
            StartingPose | Anticipation if is_stirring => Anticipation,
            Settle if is_stirring => Settle,
            StartingPose | Anticipation | Settle => StartingPose,
            Action if energy < WANING[0] * peak || is_reversed => Overshoot,
            Overshoot | Recoil if !is_strong => Settle,
            Overshoot | Recoil if energy > if is_reversed { peak } else { WANING[1] * peak } => Action,
            Overshoot if is_reversed => Recoil,
            unchanged => unchanged,
        };
        if stage == Action {
            self.action =
                if self.stage == Action { (peak.max(energy), direction, steps + 1) } else { (energy, direction, 1) };
        }
        self.stage = stage;
        stage
    }
}
