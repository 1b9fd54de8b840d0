//! A model's clips, packed for sampling four joints at a time. Every instance of the model shares them.

use std::array::from_fn;
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use cuework_config::asset::{Channel, Clip, Interpolation, Model, Property};
use cuework_config::{Scene, Transform};
use glam::{Mat4, Vec4};
use wide::f32x4;

use super::events::ClipEvents;
use super::keys::SceneEvents;
use super::pose::{Block, POSITION, Pose, ROTATION, SCALE, lane, normalize};
use super::root::{Tumble, tumbles};

pub(crate) struct Rig {
    pub(super) model: Arc<Model>,
    pub(super) rest: Pose,
    pub(super) rest_matrices: Vec<Mat4>,
    /// Each joint that has a parent, with it, parents first.
    pub(super) links: Vec<[u32; 2]>,
    /// By joint.
    pub(super) parents: Vec<Option<u32>>,
    /// By clip. It is empty if no clip has any.
    events: Vec<ClipEvents>,
    /// For each joint that gives root motion, by clip.
    pub(super) tumbles: BTreeMap<u32, Vec<Vec<Tumble>>>,
    /// For each clip, its channels by the times of their keys, so that those are searched once.
    clips: Vec<Vec<Timeline>>,
}

struct Timeline {
    times: Arc<[f32]>,
    tracks: Vec<Track>,
    /// Positions among the clip's channels.
    morphs: Vec<usize>,
}

/// One property of the joints of a block that have it keyed alike.
struct Track {
    block: usize,
    parts: Range<usize>,
    interpolation: Interpolation,
    /// All bits are set for the joints that it moves.
    lanes: f32x4,
    /// Key after key. A linear rotation is on the side of the one before, and has after it the angle to the next.
    values: Vec<f32x4>,
}

/// Where a time falls among keys. Outside them, the two are the same.
#[derive(Clone, Copy)]
struct Cursor {
    keys: [usize; 2],
    share: f32,
    /// Between the keys.
    seconds: f32,
}

impl Cursor {
    fn new(times: &[f32], time: f32) -> Self {
        let next = times.partition_point(|&key| key <= time);
        let keys @ [from, to] = [next.saturating_sub(1), next.min(times.len() - 1)];
        let seconds = times[to] - times[from];
        Self { keys, share: if seconds > 0.0 { (time - times[from]) / seconds } else { 0.0 }, seconds }
    }

    /// One component of keys that have `width` of them.
    #[inline(always)]
    fn blend<T>(self, values: &[T], width: usize, part: usize, interpolation: Interpolation) -> T
    where
        T: Copy + std::ops::Add<Output = T> + std::ops::Sub<Output = T> + std::ops::Mul<f32, Output = T>,
    {
        let (Self { keys: [from, to], share, seconds }, at) = (self, |slot: usize| values[slot * width + part]);
        match interpolation {
            Interpolation::Step => at(from),
            Interpolation::Linear => at(from) + (at(to) - at(from)) * share,
            Interpolation::Cubic => {
                let (rest, [start, leave, arrive, end]) =
                    (1.0 - share, [3 * from + 1, 3 * from + 2, 3 * to, 3 * to + 1].map(at));
                let ends = start + (end - start) * (share * share * (3.0 - 2.0 * share));
                ends + (leave * rest - arrive * share) * (share * rest * seconds)
            }
        }
    }
}

/// sin(x) / x, to a float's precision up to a quarter turn.
#[inline(always)]
fn sinc(angle: f32x4) -> f32x4 {
    const TERMS: [f32; 5] = [1.0 / 362_880.0, -1.0 / 5_040.0, 1.0 / 120.0, -1.0 / 6.0, 1.0];
    TERMS.into_iter().fold(f32x4::splat(-1.0 / 39_916_800.0), |sum, term| sum * (angle * angle) + term)
}

impl Track {
    /// `channels` all have the same property, interpolation and times, and are of one block.
    fn new(channels: &[&Channel]) -> Self {
        let &Channel { node, property, interpolation, ref values, .. } = channels[0];
        let parts = match property {
            Property::Rotation => ROTATION,
            Property::Scale => SCALE,
            _ => POSITION,
        };
        let slerps = property == Property::Rotation && interpolation == Interpolation::Linear;
        let length = if slerps { values.len() / 4 * 5 } else { values.len() };
        let mut track = Self {
            block: node as usize / 4,
            parts,
            interpolation,
            lanes: f32x4::ZERO,
            values: vec![f32x4::ZERO; length],
        };
        for channel in channels {
            let (lane, values) =
                (channel.node as usize % 4, if slerps { &with_angles(&channel.values) } else { &channel.values });
            track.lanes.as_mut_array()[lane] = f32::from_bits(u32::MAX);
            track.values.iter_mut().zip(values).for_each(|(lanes, &value)| lanes.as_mut_array()[lane] = value);
        }
        track
    }

    #[inline(always)]
    fn sample(&self, cursor: Cursor, block: &mut Block) {
        let (own, values) = (&mut block[self.parts.clone()], &self.values[..]);
        if own.len() == 3 {
            for (part, old) in own.iter_mut().enumerate() {
                *old = self.lanes.select(cursor.blend(values, 3, part, self.interpolation), *old);
            }
            return;
        }
        let mut new: [f32x4; 4] = if self.interpolation == Interpolation::Linear {
            // A slerp's weights, but for a common factor that normalising supplies.
            let [from, to] = cursor.keys.map(|key| &values[5 * key..][..5]);
            let [left, right] = [1.0 - cursor.share, cursor.share].map(|share| sinc(from[4] * share) * share);
            from_fn(|part| from[part] * left + to[part] * right)
        } else {
            from_fn(|part| cursor.blend(values, 4, part, self.interpolation))
        };
        normalize(&mut new);
        own.iter_mut().zip(new).for_each(|(old, new)| *old = self.lanes.select(new, *old));
    }
}

/// Rotation keys, each on the side of the one before and followed by the angle to the next.
fn with_angles(values: &[f32]) -> Vec<f32> {
    let mut keys: Vec<Vec4> = values.chunks_exact(4).map(Vec4::from_slice).collect();
    for key in 1..keys.len() {
        keys[key] = if keys[key].dot(keys[key - 1]) < 0.0 { -keys[key] } else { keys[key] };
    }
    let angle = |key: usize| keys.get(key + 1).map_or(0.0, |next| libm::acosf(next.dot(keys[key]).min(1.0)));
    (0..keys.len()).flat_map(|key| keys[key].to_array().into_iter().chain([angle(key)])).collect()
}

fn pack(clip: &Clip) -> Vec<Timeline> {
    let mut by_times: BTreeMap<Vec<u32>, Vec<usize>> = BTreeMap::new();
    for (index, channel) in clip.channels.iter().enumerate() {
        by_times.entry(channel.times.iter().map(|time| time.to_bits()).collect()).or_default().push(index);
    }
    let timeline = |indices: Vec<usize>| {
        let times = clip.channels[indices[0]].times.clone();
        let (morphs, joints): (_, Vec<_>) =
            indices.into_iter().partition(|&index| clip.channels[index].property == Property::Morphs);
        let mut channels: Vec<_> = joints.into_iter().map(|index| &clip.channels[index]).collect();
        let kind = |channel: &&Channel| (channel.node / 4, channel.property, channel.interpolation);
        channels.sort_by_key(kind);
        Timeline { times, tracks: channels.chunk_by(|a, b| kind(a) == kind(b)).map(Track::new).collect(), morphs }
    };
    by_times.into_values().map(timeline).collect()
}

impl Rig {
    /// One for each of a scene's models that a node draws as a whole glTF file.
    pub fn all(scene: &Scene) -> Arc<[Option<Arc<Self>>]> {
        let mut rigs: Vec<Option<Self>> = scene.models.iter().map(|_| None).collect();
        let events = scene.system_settings.get::<SceneEvents>();
        for template in scene.templates.iter() {
            for (node, drawn) in
                template.declared_nodes().filter_map(|node| Some((node, template.node(node).skeleton()?)))
            {
                let rig = rigs[drawn.id as usize].get_or_insert_with(|| Self {
                    events: events.map_or(Vec::new(), |events| events.of(&drawn.model)),
                    ..Self::new(&drawn.model)
                });
                let root = template.animator.as_ref().filter(|def| def.node == node).and_then(|def| def.root_motion);
                if let Some((_, joint)) = root.filter(|(_, joint)| !rig.tumbles.contains_key(joint)) {
                    let found = (0..rig.clips.len() as u32).map(|clip| tumbles(rig, clip, joint)).collect();
                    rig.tumbles.insert(joint, found);
                }
            }
        }
        rigs.into_iter().map(|rig| rig.map(Arc::new)).collect()
    }

    pub(super) fn new(model: &Arc<Model>) -> Self {
        let links: Vec<_> =
            model.order.iter().filter_map(|&joint| Some([joint, model.nodes[joint as usize].parent?])).collect();
        let (rest, mut rest_matrices) = (Pose::at_rest(model), vec![Mat4::IDENTITY; model.nodes.len()]);
        rest.compose(&links, &mut rest_matrices);
        let parents = model.nodes.values().map(|node| node.parent).collect();
        let (clips, (events, tumbles)) = (model.clips.values().map(|clip| pack(clip)).collect(), Default::default());
        Self { model: model.clone(), rest, rest_matrices, links, parents, events, tumbles, clips }
    }

    pub(super) fn has_events(&self) -> bool {
        !self.events.is_empty()
    }

    /// A clip's events, sorted by their times in seconds.
    pub(super) fn events(&self, clip: u32) -> &[(f64, cuework_config::Name)] {
        self.events.get(clip as usize).map_or(&[], Vec::as_slice)
    }

    /// In seconds.
    pub(super) fn length(&self, clip: u32) -> f64 {
        self.model.clips[clip as usize].length.into()
    }

    /// Writes a clip's channels, as of `time`, and leaves the rest of `pose` alone.
    pub(super) fn sample(&self, clip: u32, time: f32, pose: &mut Pose) {
        for timeline in &self.clips[clip as usize] {
            let cursor = Cursor::new(&timeline.times, time);
            timeline.tracks.iter().for_each(|track| track.sample(cursor, &mut pose.blocks[track.block]));
            for channel in timeline.morphs.iter().map(|&index| &self.model.clips[clip as usize].channels[index]) {
                let morphs = &mut pose.morphs[self.model.nodes[channel.node as usize].morphs.clone()];
                let width = morphs.len();
                morphs.iter_mut().zip(0..).for_each(|(morph, part)| {
                    *morph = cursor.blend(&channel.values, width, part, channel.interpolation)
                });
            }
        }
    }

    /// One joint of a clip, as of `time`.
    pub(super) fn sample_joint(&self, clip: u32, time: f32, joint: u32) -> Transform {
        let mut block = self.rest.blocks[joint as usize / 4];
        for timeline in &self.clips[clip as usize] {
            let tracks = timeline.tracks.iter().filter(|track| track.block == joint as usize / 4);
            tracks.for_each(|track| track.sample(Cursor::new(&timeline.times, time), &mut block));
        }
        lane(&block, joint)
    }
}
