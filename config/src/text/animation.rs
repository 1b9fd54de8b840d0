//! An animation with its parameters filled in. Every glyph under it shares its curves.

use std::collections::BTreeMap;

use super::curve::Curve;
use super::{Channels, Classes};
use crate::limits::MAX_NUMBER;
use crate::model::{Blend, Direction};
use crate::{Easing, Time};

choice! {
    /// A part of a text's playback.
    #[non_exhaustive]
    Stage { Intro = "intro", Default = "default", Outro = "outro" }
}

impl Stage {
    /// In the order in which they play.
    pub const ALL: [Self; 3] = [Self::Intro, Self::Default, Self::Outro];
}

/// How glyphs come, stay and go.
#[derive(Debug)]
pub struct Animation {
    /// By [`Stage`].
    pub stages: [Option<StageDef>; 3],
    /// The length of the cross-fade into each stage.
    pub fades: [Time; 3],
    /// The easing of the cross-fades.
    pub easing: Easing,
}

impl Animation {
    /// Whether all it has is an endless default stage, as a wave does.
    pub(super) fn only_idles(&self) -> bool {
        matches!(&self.stages, [None, Some(stage), None] if stage.is_endless())
    }
}

/// One stage of an animation.
#[derive(Debug)]
pub struct StageDef {
    /// Bottom first.
    pub layers: Vec<Layer>,
    /// Whether a glyph is invisible until it starts.
    pub hides: bool,
    /// For the combined state of a started glyph.
    pub tweaks: Tweaks,
    pub(super) direction: Direction,
    pub(super) start_delay: Time,
    pub(super) glyph_delay: Time,
    pub(super) skip: Classes,
    pub(super) pauses: Vec<(Classes, Time)>,
    /// By index in the span.
    pub(super) singles: BTreeMap<u32, Single>,
}

/// One glyph that differs.
#[derive(Debug)]
pub(super) struct Single {
    pub start: Option<Time>,
    pub skip: Option<bool>,
    pub tweaks: Tweaks,
}

impl StageDef {
    pub(super) fn is_endless(&self) -> bool {
        self.layers.iter().any(Layer::is_endless)
    }

    /// How long a glyph's finite layers take.
    pub(super) fn length(&self) -> Time {
        self.layers.iter().filter_map(|layer| layer.length).max().unwrap_or_default()
    }

    pub(super) fn pause_after(&self, classes: Classes) -> Time {
        self.pauses.iter().filter(|(class, _)| classes.meets(*class)).fold(Time::ZERO, |sum, &(_, pause)| sum + pause)
    }

    /// The time of a forward pass that it shows at `time`, for finite layers and for endless ones.
    ///
    /// `extent` is when that pass would begin and end.
    pub fn directed(&self, [time, looping]: [Time; 2], [begin, end]: [Time; 2]) -> [Time; 2] {
        let turn = match self.direction {
            Direction::Reverse => begin,
            Direction::PingPong if time > end => end,
            Direction::Forward | Direction::PingPong => return [time, looping],
        };
        let [time, looping] = [time, looping].map(|time| end - (time.max(turn) - turn));
        // Glyphs that came from nothing go back to nothing, the first one too.
        let rest = if self.hides { begin - Time(1) } else { begin };
        [
            if self.is_endless() {
                end
            } else if time > begin {
                time
            } else {
                rest
            },
            looping,
        ]
    }

    /// Whether any state needs more than its layers.
    pub fn has_tweaks(&self) -> bool {
        !self.tweaks.0.is_empty() || !self.singles.is_empty()
    }

    /// Whether the glyph at this index of the span is left out.
    #[inline]
    pub fn skips(&self, index: u32, classes: Classes) -> bool {
        self.singles.get(&index).and_then(|single| single.skip).unwrap_or(classes.meets(self.skip))
    }

    /// The tweaks of the glyph at this index of the span alone.
    pub fn own_tweaks(&self, index: u32) -> Option<&Tweaks> {
        self.singles.get(&index).map(|single| &single.tweaks)
    }
}

/// Stacked factors could otherwise overflow.
fn bounded(value: f32) -> f32 {
    value.clamp(-MAX_NUMBER as f32, MAX_NUMBER as f32)
}

/// Steps of arithmetic, folded into a factor and then a term for each channel that they touch.
#[derive(Debug, Default)]
pub struct Tweaks(pub(super) Vec<(usize, [f64; 2])>);

impl Tweaks {
    /// Takes the steps.
    pub fn apply(&self, state: &mut Channels) {
        for &(channel, [factor, term]) in &self.0 {
            state[channel] = bounded((f64::from(state[channel]) * factor + term) as f32);
        }
    }
}

/// Curves on one clock, which begins at their earliest key.
#[derive(Debug)]
pub struct Layer {
    pub(super) blend: Blend,
    pub(super) direction: Direction,
    pub(super) speed: f64,
    pub(super) loops: i64,
    /// From the earliest key to the latest.
    pub(super) span: Time,
    /// The length of all the layer's passes at its speed, unless it is endless.
    pub(super) length: Option<Time>,
    /// By which each glyph trails the one before.
    pub(super) lag: Time,
    pub(super) curves: Vec<(usize, Curve)>,
}

impl Layer {
    /// Whether it loops for ever.
    pub fn is_endless(&self) -> bool {
        self.length.is_none()
    }

    /// Lays its values on `state`, as of `elapsed` after the start of the glyph at `index` of its span.
    #[inline]
    pub fn apply(&self, elapsed: Time, index: u32, state: &mut Channels) {
        let time = self.wrap(Time(elapsed.0.saturating_sub(self.lag.0.saturating_mul(index.into()))));
        for (channel, curve) in &self.curves {
            let (below, value) = (&mut state[*channel], curve.at(time));
            *below = match self.blend {
                Blend::Override => value,
                Blend::Additive => *below + value,
                Blend::Multiply => bounded(*below * value),
                Blend::CrossFade => (*below + value) / 2.0,
            };
        }
    }

    /// The time on its curves.
    #[inline]
    fn wrap(&self, elapsed: Time) -> Time {
        let (pass, within) = if self.length.is_some_and(|length| elapsed >= length) {
            (self.loops - 1, self.span.0)
        } else {
            // Rounding keeps a key on its tick at a speed such as 0.1, which has no exact form.
            let time = if self.speed == 1.0 { elapsed.0 } else { (elapsed.0 as f64 * self.speed + 0.5) as i64 };
            (time.div_euclid(self.span.0), time.rem_euclid(self.span.0))
        };
        let is_backward =
            self.direction == Direction::Reverse || (self.direction == Direction::PingPong && pass & 1 == 1);
        Time(if is_backward { self.span.0 - within } else { within })
    }
}
