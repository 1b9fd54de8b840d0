//! Animation by name. What is still as the scene declares it follows a patch.

use cuework_actors::store::ActorStore;
use cuework_config::asset::Model;
use cuework_config::{AnimatorDef, Name, Playing, PoseSource, Rate, Scene, Seconds};
use glam::{Quat, Vec2};
use serde::{Deserialize, Serialize};

use super::bulge::Bulge;
use super::flips::Flip;
use super::handles::handle_of;
use super::mesh::def_of;
use super::montage::Montage;
use super::springs::Spring;
use super::state::{AnimatorState, Fade, Footing, Player, Target, Travel};
use super::{Animation, State};
use crate::Level;
use crate::state::{Names, NodeName, find_node};

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Portable {
    models: Vec<Saved>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
struct Saved {
    node: NodeName,
    players: Vec<SavedPlayer>,
    machine_state: Option<String>,
    params: Vec<(String, f64)>,
    montage: Option<SavedMontage>,
    /// Each with its phase, and its weight if that was set.
    layers: Vec<(String, f64, Option<f32>)>,
    travel: Option<Travel>,
    feet: Vec<Footing>,
    /// Present if a command has given look-at a target, or taken it away.
    target: Option<SavedTarget>,
    gaze: Option<Vec2>,
    bulges: Vec<(String, Bulge)>,
    /// The montages that `montage` has replaced, the oldest first.
    #[serde(default)]
    fading_montages: Vec<SavedMontage>,
    /// The joints that are going back from a group to the animator, each with its fade.
    #[serde(default)]
    released: Vec<(String, [f64; 2])>,
    #[serde(default)]
    flips: Vec<SavedFlip>,
    #[serde(default)]
    springs: Vec<(String, Spring)>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
struct SavedFlip {
    joint: String,
    blended: Quat,
    turn: f32,
    offset: Quat,
    fade: [f64; 2],
}

/// What an animator plays. With neither a `state` nor a `clip`, it is what the scene has the animator play at first.
#[derive(Clone, Default, Serialize, Deserialize)]
struct SavedPlayer {
    state: Option<String>,
    /// The clip's name, whether it loops, and its speed.
    clip: Option<(String, bool, f32)>,
    phase: f64,
    /// Seconds so far, and in all.
    fade: [f64; 2],
    #[serde(default)]
    has_lapped: bool,
    /// The clip of a blend whose events it gives.
    #[serde(default)]
    speaker: Option<String>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
struct SavedMontage {
    name: String,
    section: String,
    time: f64,
    speed: f32,
    entry: [f64; 2],
    exit: Option<[f64; 2]>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
struct SavedTarget {
    point: Option<[f32; 3]>,
    object: Option<String>,
}

/// What a state's indices mean.
#[derive(Clone, Copy)]
struct MeshKey<'a> {
    def: &'a AnimatorDef,
    model: &'a Model,
    scene: &'a Scene,
}

fn seconds(fade: Fade, rate: Rate) -> [f64; 2] {
    [fade.elapsed, fade.length].map(|time| rate.seconds(time))
}

fn fade(seconds: [f64; 2], rate: Rate) -> Fade {
    // Whole steps, since that is what it was counted in.
    let elapsed = cuework_config::Time::of_ticks((seconds[0].clamp(0.0, 1e6) * f64::from(rate.0)).round() as u64);
    Fade { elapsed, length: rate.time(Seconds(seconds[1])) }
}

impl MeshKey<'_> {
    fn write(self, node: NodeName, state: &AnimatorState) -> Saved {
        let (Self { def, model, scene }, fresh) = (self, AnimatorState::new(self.def));
        let player = |&(Player { playing, phase, has_lapped, speaker }, fade): &(Player, Fade)| {
            let current = def.states.get_index(state.machine as usize);
            let named = current
                .into_iter()
                .chain(&def.states)
                .find(|(_, known)| **known == playing)
                .map(|(name, _)| name.to_string());
            let clip = match playing.source {
                PoseSource::Clip(clip) if named.is_none() && def.start != Some(playing) => {
                    Some((model.clips.keys()[clip as usize].to_string(), playing.looping, playing.speed))
                }
                _ => None,
            };
            let speaker = speaker.map(|clip| model.clips.keys()[clip as usize].to_string());
            SavedPlayer { state: named, clip, phase, fade: seconds(fade, scene.rate), has_lapped, speaker }
        };
        let montages =
            state.montages.iter().filter_map(|&Montage { index, section, time, speed, entry, exit, .. }| {
                let (name, montage) = scene.montages.get_index(index as usize)?;
                let (name, section) = (name.to_string(), montage.sections.keys()[section as usize].to_string());
                Some(SavedMontage {
                    name,
                    section,
                    time,
                    speed,
                    entry: seconds(entry, scene.rate),
                    exit: exit.map(|exit| seconds(exit, scene.rate)),
                })
            });
        let (mut montages, joint) = (montages.collect::<Vec<_>>(), |joint: u32| model.name(joint).to_string());
        let released = state.driven.iter().filter_map(|&(at, fade)| Some((joint(at), seconds(fade?, scene.rate))));
        let flips = state.flips.iter().map(|&Flip { joint: at, blended, turn, offset, fade }| SavedFlip {
            joint: joint(at),
            blended,
            turn,
            offset,
            fade: seconds(fade, scene.rate),
        });
        let layers = def.layers.iter().zip(&state.layers);
        let params = state.params.iter().filter(|(name, value)| def.params.get(name) != Some(value));
        Saved {
            node,
            players: state.players.iter().map(player).collect(),
            machine_state: def.states.get_index(state.machine as usize).map(|(name, _)| name.to_string()),
            params: params.map(|(name, value)| (name.to_string(), *value)).collect(),
            montage: montages.pop(),
            layers: layers
                .map(|((name, def), (player, weight))| {
                    (name.to_string(), player.phase, Some(*weight).filter(|&now| now != def.weight))
                })
                .collect(),
            travel: state.travel,
            feet: state.feet.clone(),
            target: (state.target != fresh.target).then(|| match &state.target {
                Some(Target::Point(point)) => SavedTarget { point: Some((*point).into()), object: None },
                Some(Target::Object(name)) => SavedTarget { point: None, object: Some(name.to_string()) },
                None => SavedTarget::default(),
            }),
            gaze: state.gaze,
            bulges: def.bulges.keys().map(Name::to_string).zip(state.bulges.iter().cloned()).collect(),
            fading_montages: montages,
            released: released.collect(),
            flips: flips.collect(),
            springs: def.springs.keys().map(Name::to_string).zip(state.springs.iter().cloned()).collect(),
        }
    }

    /// Lays over a fresh state whatever of `saved` still has a place, and lists the rest.
    fn read(self, saved: &Saved, state: &mut AnimatorState) -> Vec<String> {
        let (Self { def, model, scene }, mut dropped) = (self, Vec::new());
        let mut found = |what: &str, name: &str, index: Option<usize>| {
            dropped.extend(index.is_none().then(|| format!("{what} {name}")));
            index
        };
        let players = saved.players.iter().filter_map(|saved| {
            let playing = match (&saved.state, &saved.clip) {
                (Some(name), _) => {
                    def.states[found("animator state", name, def.states.get_index_of(&Name::new(name)))?]
                }
                (_, Some((name, looping, speed))) => {
                    let clip = found("clip", name, model.clip(&Name::new(name)).map(|clip| clip as usize))?;
                    Playing { source: PoseSource::Clip(clip as u32), looping: *looping, speed: *speed }
                }
                (None, None) => state.lead().playing,
            };
            let speaker = saved.speaker.as_ref().and_then(|name| model.clip(&Name::new(name)));
            Some((
                Player { playing, phase: saved.phase.clamp(0.0, 1.0), has_lapped: saved.has_lapped, speaker },
                fade(saved.fade, scene.rate),
            ))
        });
        if let Some(players) = Some(players.collect::<Vec<_>>()).filter(|players| !players.is_empty()) {
            state.players = players;
        }
        state.machine =
            saved.machine_state.as_ref().and_then(|name| def.states.get_index_of(&Name::new(name))).unwrap_or(0) as u32;
        saved.params.iter().for_each(|(name, value)| state.set_param(&Name::new(name), *value));
        for saved in saved.fading_montages.iter().chain(&saved.montage) {
            let montage = self.montage(saved);
            found("montage", &saved.name, montage.map(|montage| montage.index as usize));
            state.montages.extend(montage);
        }
        for (name, spring) in &saved.springs {
            let index = found("spring", name, def.springs.get_index_of(&Name::new(name)));
            if let Some(index) = index.filter(|&index| def.springs[index].bones.len() == spring.bones.len()) {
                state.springs[index] = spring.clone();
            }
        }
        let joint = |name: &str| model.nodes.get_index_of(&Name::new(name)).map(|joint| joint as u32);
        state.driven.extend(
            saved.released.iter().filter_map(|(name, saved)| Some((joint(name)?, Some(fade(*saved, scene.rate))))),
        );
        state.flips.extend(saved.flips.iter().filter_map(
            |&SavedFlip { joint: ref name, blended, turn, offset, fade: saved }| {
                Some(Flip { joint: joint(name)?, blended, turn, offset, fade: fade(saved, scene.rate) })
            },
        ));
        for (name, phase, weight) in &saved.layers {
            if let Some(index) = found("layer", name, def.layers.get_index_of(&Name::new(name))) {
                (state.layers[index].0.phase, state.layers[index].1) =
                    (phase.clamp(0.0, 1.0), weight.unwrap_or(state.layers[index].1));
            }
        }
        for (name, bulge) in &saved.bulges {
            if let Some(index) = found("bulge", name, def.bulges.get_index_of(&Name::new(name))) {
                state.bulges[index] = bulge.clone();
            }
        }
        if let Some(SavedTarget { point, object }) = &saved.target {
            state.target = point
                .map(|point| Target::Point(point.into()))
                .or(object.as_ref().map(|name| Target::Object(Name::new(name))));
        }
        if saved.feet.len() == def.feet.legs.len() {
            state.feet.clone_from(&saved.feet);
        }
        (state.travel, state.gaze) = (saved.travel, saved.gaze.filter(|_| def.gaze.is_some()));
        dropped
    }

    fn montage(self, saved: &SavedMontage) -> Option<Montage> {
        let (index, _, def) = self.scene.montages.get_full(&Name::new(&saved.name))?;
        let (clip, section) = (self.model.clip(&def.clip)?, def.sections.get_index_of(&Name::new(&saved.section))?);
        let (entry, exit) = (fade(saved.entry, self.scene.rate), saved.exit.map(|exit| fade(exit, self.scene.rate)));
        Some(Montage {
            index: index as u32,
            clip,
            section: section as u32,
            time: saved.time,
            speed: saved.speed,
            entry,
            exit,
        })
    }
}

impl Portable {
    pub fn new(state: &State, names: Names<'_>) -> Self {
        let models = state.iter().filter_map(|(node, own)| {
            let (scene, template) = (names.scene, names.template(node.object)?);
            let model = &scene.template(template).node(node.node).skeleton()?.model;
            Some(MeshKey { def: def_of(scene, template, node.node), model, scene }.write(names.node(*node)?, own))
        });
        Self { models: models.collect() }
    }

    /// Animation for the objects on `store`, given whatever of this still has a place. `dropped` is told of the rest.
    pub fn open(&self, level: &Level, store: &ActorStore, mut dropped: impl FnMut(&str, String)) -> Animation {
        let has_rigs = level.templates.iter().any(|template| !template.rigs.is_empty());
        let objects = has_rigs.then(|| store.objects()).into_iter().flatten();
        let mut state: State = objects.flat_map(|owner| Animation::fresh(owner, level)).collect();
        for saved in &self.models {
            let mut read = || {
                let node = find_node(store, &saved.node)?;
                let (owner, index) =
                    (store.get(node.object)?, state.binary_search_by_key(&node, |&(node, _)| node).ok()?);
                let model = &owner.template.node(node.node).skeleton()?.model;
                Some(
                    MeshKey { def: def_of(level, owner.template_id(), node.node), model, scene: level }
                        .read(saved, &mut state[index].1),
                )
            };
            read().into_iter().flatten().for_each(|what| dropped(&saved.node[0], what));
        }
        for (node, own) in &mut state {
            let Some(owner) = store.get(node.object) else { continue };
            let count = owner.template.node(node.node).skeleton().map_or(0, |drawn| drawn.model.nodes.len() as u32);
            let driven = (0..count).filter(|&joint| store.moves_joint(owner, handle_of(owner, node.node, joint)));
            own.driven.extend(driven.map(|joint| (joint, None)));
        }
        Animation::new(level, store, state)
    }
}
