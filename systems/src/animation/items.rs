//! Animators as a thin client is told of them.

use cuework_actors::protocol::hash_of;
use cuework_actors::store::ActorStore;
use cuework_config::Scene;
use serde_json::{Value, json};
use smallvec::SmallVec;

use super::Animation;
use super::mesh::AnimatedMesh;
use super::mixing::Score;
use super::state::Player;
use crate::frame::{Item, Playhead, coarse, coarse_point, coarse_turn};

/// A clip that has a share in a pose.
struct Term {
    clip: u32,
    /// The position of its layer, unless it is below all layers.
    layer: Option<usize>,
    weight: f64,
    playhead: Playhead,
}

fn terms(animated: &AnimatedMesh, scene: &Scene) -> SmallVec<[Term; 4]> {
    let (state, rig) = (&animated.state, &animated.rig);
    let (score, mut terms) = (Score { rig, def: animated.def(scene) }, SmallVec::new());
    for (montage, weight) in state.weighed_montages() {
        let speed = if montage.exit.is_some() { 0.0 } else { coarse(montage.speed, 6) };
        let playhead = Playhead { time: montage.time, speed, lap: None };
        terms.push(Term { clip: montage.clip, layer: None, weight: coarse(weight, 6), playhead });
    }
    let below = state.weighed().map(|(index, weight)| (&state.players[index].0, weight, None));
    let above = state.layers.iter().enumerate().map(|(layer, (player, weight))| (player, *weight, Some(layer)));
    for (player @ Player { playing, phase, .. }, weight, layer) in below.chain(above) {
        let shares = score.shares(playing.source, state);
        let cycle = Some(score.length(&shares)).filter(|&cycle| cycle > 0.0 && player.is_moving());
        for (clip, share) in shares {
            let length = rig.length(clip);
            let speed = cycle.map_or(0.0, |cycle| coarse(f64::from(playing.speed) * length / cycle, 6));
            let playhead = Playhead { time: phase * length, speed, lap: playing.looping.then_some(length) };
            terms.push(Term { clip, layer, weight: coarse(weight * share, 6), playhead });
        }
    }
    terms.retain(|term: &mut Term| term.weight > 0.0);
    terms
}

impl Animation {
    /// Lists the clips that each model plays, and with `has_joints` the pose that comes of them.
    pub fn list_items(&self, store: &ActorStore, has_joints: bool, visit: &mut dyn FnMut(Item<'_>)) {
        for animated in self.batches.all() {
            let (def, terms, id) = (animated.def(store.scene()), terms(animated, store.scene()), animated.node.id().0);
            let (owner, node, model) = (Some(animated.node.object), Some(animated.node.node), &animated.rig.model);
            let playheads: SmallVec<[_; 4]> = terms.iter().map(|term| term.playhead).collect();
            let revision = terms.iter().fold(animated.state.machine.into(), |sum: u64, term| {
                hash_of(&(sum, term.clip, term.layer, term.weight, term.playhead.speed, term.playhead.lap))
            });
            let describe = || {
                let clips = terms.iter().map(|Term { clip, layer, weight, playhead }| {
                    let mut fields = json!({
                        "clip": model.clips.keys()[*clip as usize], "weight": weight, "time": coarse(playhead.time, 10),
                        "speed": playhead.speed, "looping": playhead.lap.is_some(),
                    });
                    let borrowed = (*clip as usize + model.clip_sources.len()).checked_sub(model.clips.len());
                    if let Some((file, name)) = borrowed.map(|position| &model.clip_sources[position]) {
                        (fields["file"], fields["clip"]) = (json!(file), json!(name));
                    }
                    if let Some((name, layer)) = layer.and_then(|layer| def.layers.get_index(layer)) {
                        (fields["layer"], fields["mode"]) = (json!(name), json!(layer.mode));
                        let masked = model.nodes.keys().zip(&layer.mask).filter(|(_, share)| **share > 0.0);
                        fields["mask"] = masked.map(|(joint, &share)| (joint.to_string(), coarse(share, 6))).collect();
                    }
                    fields
                });
                let state = def.states.get_index(animated.state.machine as usize).map(|(name, _)| name);
                json!({ "state": state, "clips": Value::from_iter(clips) })
            };
            visit(Item {
                owner,
                node,
                playheads: &playheads,
                ..Item::new("animators", id.into(), revision, &describe)
            });
            if has_joints {
                let pose = animated.local_pose();
                let joints = (0..model.nodes.len() as u32).map(|joint| pose.get(joint));
                let joints: Vec<_> = joints
                    .map(|own| (coarse_point(own.position), coarse_turn(own.rotation), coarse_point(own.scale)))
                    .collect();
                let morphs: Vec<_> = pose.morphs.iter().map(|&weight| coarse(weight, 10)).collect();
                let describe = || json!({ "joints": joints, "morphs": morphs });
                visit(Item {
                    owner,
                    node,
                    ..Item::new("skeletons", id.into(), hash_of(&(&joints, &morphs)), &describe)
                });
            }
        }
    }
}
