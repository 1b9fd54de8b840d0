//! The easing curves.

use std::f32::consts::FRAC_PI_2;

choice! {
    /// How a segment's progress follows its time.
    Curve {
        EaseInOut = "ease_in_out",
        Linear = "linear",
        Step = "step",
        SinusoidalIn = "sinusoidal_in",
        SinusoidalOut = "sinusoidal_out",
        SinusoidalInOut = "sinusoidal_in_out",
        EaseIn = "ease_in",
        EaseOut = "ease_out",
        ExpoIn = "expo_in",
        ExpoOut = "expo_out",
        ExpoInOut = "expo_in_out",
        CircularIn = "circular_in",
        CircularOut = "circular_out",
        CircularInOut = "circular_in_out",
    }
}

/// A curve with its parameter.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Easing {
    /// The shape.
    pub curve: Curve,
    /// The exponent of an `ease_` curve, or the number of steps of `step`.
    pub parameter: f32,
}

impl Easing {
    /// Progress equals time.
    pub const LINEAR: Self = Self { curve: Curve::Linear, parameter: 1.0 };

    /// Progress at `t`, both from 0 to 1.
    #[inline]
    pub fn apply(self, t: f32) -> f32 {
        let t = t.clamp(0.0, 1.0);
        let p = self.parameter;
        let sine = |t: f32| 1.0 - libm::cosf(t * FRAC_PI_2);
        let power = |t: f32| if p == 2.0 { t * t } else { libm::powf(t, p) };
        let expo = |t: f32| if t == 0.0 { 0.0 } else { libm::exp2f(10.0 * (t - 1.0)) };
        let circle = |t: f32| 1.0 - (1.0 - t * t).sqrt();
        match self.curve {
            Curve::Linear => t,
            Curve::Step => self.stair((t * p).floor()),
            Curve::SinusoidalIn => sine(t),
            Curve::SinusoidalOut => out(sine, t),
            Curve::SinusoidalInOut => in_out(sine, t),
            Curve::EaseIn => power(t),
            Curve::EaseOut => out(power, t),
            Curve::EaseInOut => in_out(power, t),
            Curve::ExpoIn => expo(t),
            Curve::ExpoOut => out(expo, t),
            Curve::ExpoInOut => in_out(expo, t),
            Curve::CircularIn => circle(t),
            Curve::CircularOut => out(circle, t),
            Curve::CircularInOut => in_out(circle, t),
        }
    }

    /// Progress at `part` of `whole`. Unlike [`Easing::apply`], `step` jumps on the exact tick.
    pub fn apply_exactly(self, part: crate::Time, whole: crate::Time) -> f32 {
        match self.curve {
            Curve::Step => self.stair((i128::from(part.0) * self.parameter as i128 / i128::from(whole.0)) as f32),
            _ => self.apply(part.share_of(whole)),
        }
    }

    fn stair(self, steps_taken: f32) -> f32 {
        (steps_taken / (self.parameter - 1.0)).min(1.0)
    }
}

fn out(ease_in: impl Fn(f32) -> f32, t: f32) -> f32 {
    1.0 - ease_in(1.0 - t)
}

fn in_out(ease_in: impl Fn(f32) -> f32, t: f32) -> f32 {
    if t < 0.5 { ease_in(2.0 * t) / 2.0 } else { 0.5 + out(ease_in, 2.0 * t - 1.0) / 2.0 }
}
