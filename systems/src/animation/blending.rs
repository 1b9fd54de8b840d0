//! The pose that a state stands for: its players and montages, its layers, and the joints that groups move.

use cuework_config::Transform;
use cuework_config::model::LayerMode;

use super::mixing::{Score, Take};
use super::pose::{Doubts, Pose};
use super::root::hold_in_place;
use super::state::AnimatorState;

/// Poses that are kept between uses only for their room.
#[derive(Default)]
pub(super) struct Scratch([Pose; 3]);

/// Makes `sum` the weighted sum of the poses that `sample` gives for each take.
fn blend(
    takes: impl Iterator<Item = Take>,
    [sum, spare]: [&mut Pose; 2],
    doubts: &mut Doubts,
    sample: impl Fn(Take, &mut Pose),
) {
    let mut takes = takes.peekable();
    let Some(first) = takes.next() else { return };
    sample(first, sum);
    if takes.peek().is_some() {
        sum.weigh(first.weight);
        let mut known = first.weight;
        for take in takes {
            sample(take, spare);
            sum.add(spare, [known, take.weight], doubts);
            known += take.weight;
        }
        sum.normalize();
    }
}

/// Fills `pose`. `handled` has the joints that groups have moved, each with its handle's pose.
pub(super) fn mix(
    score: Score<'_>,
    (state, handled): (&AnimatorState, &[(u32, Transform)]),
    pose: &mut Pose,
    Scratch([spare, layer, reference]): &mut Scratch,
    doubts: &mut Doubts,
) {
    let rig = score.rig;
    blend(score.takes(state), [pose, spare], doubts, |take, pose| {
        pose.copy(&rig.rest);
        let Some(clip) = take.clip else {
            return handled.iter().for_each(|(joint, left)| pose.set(*joint, left));
        };
        rig.sample(clip, take.time, pose);
        hold_in_place(pose, (clip, take.time), score);
    });
    for (def, &(player, weight)) in
        score.def.layers.values().zip(&state.layers).filter(|(_, (_, weight))| *weight > 0.0)
    {
        // Each clip is sampled over what it is measured from, so that a channel that it lacks changes nothing.
        let over = |under: &Pose, take: Take, pose: &mut Pose| {
            pose.copy(under);
            if let Some(clip) = take.clip {
                rig.sample(clip, take.time, pose);
            }
        };
        if def.mode == LayerMode::Override {
            blend(score.takes_of(&player, 1.0, state), [layer, spare], doubts, |take, into| over(pose, take, into));
            pose.overlay(layer, (weight, &def.mask), &rig.model, doubts);
        } else {
            let (source, time) = def.reference;
            let takes =
                score.shares(source, state).into_iter().map(|(clip, weight)| Take { clip: Some(clip), time, weight });
            blend(takes, [reference, spare], doubts, |take, into| over(&rig.rest, take, into));
            blend(score.takes_of(&player, 1.0, state), [layer, spare], doubts, |take, into| {
                over(reference, take, into)
            });
            pose.add_difference([layer, reference], (weight, &def.mask), &rig.model, doubts);
        }
    }
    for &(joint, release) in &state.driven {
        if let Some((_, local)) = handled.iter().find(|(known, _)| *known == joint) {
            pose.draw_towards(joint, local, 1.0 - release.map_or(0.0, |fade| fade.share()), doubts);
        }
    }
}
