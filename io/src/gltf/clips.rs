//! Animations.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::sync::Arc;

use cuework_config::asset::{Channel, Clip, Interpolation, Model, Property};
use gltf::json::{Animation, animation};

use super::nodes::unit_quaternion;
use super::{File, Outcome, each, valid};

impl File {
    pub fn clip(&self, source: &Animation, model: &Model) -> Outcome<Clip> {
        let mut timelines = BTreeMap::new();
        let channels = each(&source.channels, "channel", |channel| {
            let sampler = source.samplers.get(channel.sampler.value()).ok_or("its sampler is missing")?;
            if let Entry::Vacant(vacant) = timelines.entry(sampler.input.value()) {
                vacant.insert(self.times(sampler)?);
            }
            self.channel(&channel.target, sampler, timelines[&sampler.input.value()].clone(), model)
        })?;
        let length = timelines.values().filter_map(|times| times.last().copied()).fold(0.0, f32::max);
        // Of two channels for one thing, the later counts.
        let channels: BTreeMap<_, _> =
            channels.into_iter().map(|channel| ((channel.node, channel.property), channel)).collect();
        Ok(Clip { length, channels: channels.into_values().collect() })
    }

    fn times(&self, sampler: &animation::Sampler) -> Outcome<Arc<[f32]>> {
        match self.floats(sampler.input, &[1], false)?.0 {
            times if times.is_empty() => Err("it has no keys".to_owned()),
            times if !times.is_sorted() => Err("its keys' times are out of order".to_owned()),
            times => Ok(times.into()),
        }
    }

    fn channel(
        &self,
        target: &animation::Target,
        sampler: &animation::Sampler,
        times: Arc<[f32]>,
        model: &Model,
    ) -> Outcome<Channel> {
        self.get(target.node, "node")?;
        let (property, width, each_key) = match valid(&target.path, "path")? {
            animation::Property::Translation => (Property::Position, 3, 3),
            animation::Property::Rotation => (Property::Rotation, 4, 4),
            animation::Property::Scale => (Property::Scale, 3, 3),
            animation::Property::MorphTargetWeights => {
                (Property::Morphs, 1, model.nodes[target.node.value()].morphs.len())
            }
        };
        let (interpolation, parts) = match valid(&sampler.interpolation, "interpolation")? {
            animation::Interpolation::Step => (Interpolation::Step, 1),
            animation::Interpolation::Linear => (Interpolation::Linear, 1),
            animation::Interpolation::CubicSpline => (Interpolation::Cubic, 3),
        };
        if each_key == 0 {
            return Err("it animates the morph weights of a node that has none".to_owned());
        }
        let (mut values, _) = self.floats(sampler.output, &[width], width != 3)?;
        if values.len() != times.len() * each_key * parts {
            return Err(format!(
                "it has {} numbers for {} keys, which take {} each",
                values.len(),
                times.len(),
                each_key * parts
            ));
        }
        if property == Property::Rotation && interpolation != Interpolation::Cubic {
            values.as_chunks_mut().0.iter_mut().for_each(|key| *key = unit_quaternion(*key).into());
        }
        Ok(Channel { node: target.node.value() as u32, property, interpolation, times, values })
    }
}
