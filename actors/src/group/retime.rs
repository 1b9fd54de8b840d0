//! Speed limits, which move a run's keys according to how far its nodes have to go.

use cuework_config::{GroupDef, Mark, Rate, Seconds, Stance, Template, Time, Timing};

use super::path::Path;
use crate::protocol::Track;

/// The timing of a run with these tracks, if it is not the authored one.
pub(crate) fn retime(def: &GroupDef, tracks: &[Track], template: &Template, rate: Rate) -> Option<Timing> {
    if !def.has_speed_limits {
        return None;
    }
    let authored = &def.timing;
    let mut times = authored.times.clone();
    for ((index, action), times) in (0..).zip(&def.actions).zip(&mut times) {
        let origins = tracks.iter().filter(|track| track.action == index).filter_map(|track| track.origin.as_deref());
        let (mut last_authored, mut last) = (Time::ZERO, Time::ZERO);
        for (position, (key, time)) in action.keys.iter().zip(times).enumerate() {
            let mut length = *time - last_authored;
            if let Mark::Go(Stance::State(state)) = key.mark {
                let legs = origins
                    .clone()
                    .map(|origin| Path::new(template, def, authored, index, origin).leg(position).segment);
                let (metres, degrees) = legs.fold((0.0f32, 0.0f32), |(metres, degrees), leg| {
                    let turn = leg.spins.iter().map(|spin| spin.degrees * spin.degrees).sum::<f32>().sqrt();
                    (metres.max(leg.travel.length()), degrees.max(turn))
                });
                let physics = &template.states[state.get()].physics;
                let limited = [(metres, physics.location_speed), (degrees, physics.rotation_speed)];
                length = limited
                    .into_iter()
                    .filter_map(|(way, speeds)| clamp(length, way, speeds, rate))
                    .max()
                    .unwrap_or(length);
            }
            (last_authored, last) = (*time, (last + length).min(rate.time(Seconds(f64::MAX))));
            *time = last;
        }
    }
    // The start of the loop keeps its place among the keys of the action that loops.
    let loop_start =
        authored.lap.map(|lap| map_time(lap.start, &authored.times[lap.action as usize], &times[lap.action as usize]));
    let timing = Timing::new(&def.actions, times, loop_start.unwrap_or_default());
    (timing != *authored && timing.is_playable()).then_some(timing)
}

/// The time that `distance` takes within the speeds, unless they set no bound or there is no way to go.
fn clamp(authored: Time, distance: f32, [least, greatest]: [f32; 2], rate: Rate) -> Option<Time> {
    const NO_DISTANCE: f32 = 1e-6;
    // In decimals, so that 0.3 m at 0.1 m/s takes exactly 3 s and does not spill into the next step.
    let at = |speed: f32| (speed > 0.0).then(|| rate.time(Seconds(six_digits(distance) / six_digits(speed))));
    (distance > NO_DISTANCE && (least > 0.0 || greatest > 0.0))
        .then(|| authored.min(at(least).unwrap_or(authored)).max(at(greatest).unwrap_or(Time::ZERO)))
}

/// `value` to six significant digits, which is all that a single-precision distance is good for.
fn six_digits(value: f32) -> f64 {
    format!("{value:.5e}").parse().unwrap_or(f64::from(value))
}

/// Where `time` falls once keys at `from` have moved to `to`.
fn map_time(time: Time, from: &[Time], to: &[Time]) -> Time {
    let next = from.partition_point(|&key| key <= time);
    let [old, new] = [from, to].map(|keys| next.checked_sub(1).map_or(Time::ZERO, |key| keys[key]));
    let stretched = i128::from((time - old).0) * i128::from((to[next] - new).0) / i128::from((from[next] - old).0);
    new + Time(stretched as i64)
}
