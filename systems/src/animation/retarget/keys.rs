//! The times at which a clip is sampled for another rig, and the channels that the samples make.

use std::sync::Arc;

use cuework_config::Transform;
use cuework_config::asset::{Channel, Clip, Interpolation, Property};
use cuework_config::limits::MAX_RETARGETED_KEYS;

/// Seconds. Keys are at most this far apart, so that feet stay planted between them.
const SPACING: f32 = 1.0 / 60.0;
/// Seconds in which a stepped key takes effect.
const STEP: f32 = 1e-4;

/// The clip's own key times, and more between those.
pub(super) fn times(clip: &Clip) -> Arc<[f32]> {
    let mut own = vec![0.0, clip.length];
    for Channel { times, interpolation, .. } in &clip.channels {
        own.extend(times.iter());
        own.extend(times.iter().filter(|_| *interpolation == Interpolation::Step).map(|time| (time - STEP).max(0.0)));
    }
    own.sort_by(f32::total_cmp);
    own.dedup();
    let spacing = SPACING.max(2.0 * clip.length / MAX_RETARGETED_KEYS as f32);
    if own.len() > MAX_RETARGETED_KEYS / 2 || own.len() as f32 > 8.0 * clip.length / spacing + 64.0 {
        own = vec![0.0, clip.length];
    }
    let between = |pair: &[f32]| {
        let (from, gap) = (pair[0], pair[1] - pair[0]);
        let count = (gap / spacing - 0.01).ceil().max(1.0);
        (0..count as u32).map(move |step| from + gap * (step as f32 / count))
    };
    own.windows(2).flat_map(between).chain(own.last().copied()).collect()
}

/// The channels of a joint that has these poses at these times.
///
/// A property that stays at `rest` is left out unless it `is_keyed`, so that a layer leaves it alone.
pub(super) fn channels(
    node: u32,
    (times, poses): (&Arc<[f32]>, &[Transform]),
    rest: &Transform,
    is_keyed: impl Fn(Property) -> bool,
) -> impl Iterator<Item = Channel> {
    [Property::Position, Property::Rotation, Property::Scale].into_iter().filter_map(move |property| {
        let value = |pose: &Transform| match property {
            Property::Rotation => glam::Vec4::from(pose.rotation),
            Property::Scale => pose.scale.extend(0.0),
            _ => pose.position.extend(0.0),
        };
        let is_same = |a: &Transform, b: &Transform| {
            let ([a, b], is_turn) = ([a, b].map(value), property == Property::Rotation);
            a.abs_diff_eq(b, 2e-6 * a.length()) || (is_turn && a.abs_diff_eq(-b, 2e-6))
        };
        let count = if poses.iter().all(|pose| is_same(pose, &poses[0])) { 1 } else { poses.len() };
        let width = if property == Property::Rotation { 4 } else { 3 };
        (count > 1 || is_keyed(property) || !is_same(&poses[0], rest)).then(|| Channel {
            node,
            property,
            interpolation: Interpolation::Linear,
            times: if count == 1 { Arc::new([0.0]) } else { times.clone() },
            values: poses[..count].iter().flat_map(|pose| value(pose).to_array().into_iter().take(width)).collect(),
        })
    })
}
