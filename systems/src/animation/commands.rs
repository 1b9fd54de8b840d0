//! What animation can be told.

use cuework_actors::protocol::{NodeRef, ObjectId};
use cuework_actors::store::{ActorStore, ObjectRef};
use cuework_config::limits::{MAX_PARAMS, MAX_SECONDS};
use cuework_config::model::{DriverMode, StateAnimation, Table};
use cuework_config::{Destination, Name, Playing, PoseSource, Scene, Seconds, Time, Transform, suggest};
use glam::Vec3;

use super::Animation;
use super::mesh::AnimatedMesh;
use super::montage::Montage;
use super::protocol::{AnimationCommand, PlayClip, PlayMontage, Signal, Trigger};
use super::state::{Fade, Player, Target};

type Outcome = Result<(), String>;

/// The position of `name` in `table`, or a message that begins with `lacks`.
fn find<T>(table: &Table<T>, name: &Name, lacks: impl std::fmt::Display) -> Result<u32, String> {
    let missing =
        || format!("{lacks} `{name}`; {}", suggest(name.as_str(), table.keys().map(Name::as_str), "check the name"));
    table.get_index_of(name).map(|index| index as u32).ok_or_else(missing)
}

impl Animation {
    pub(super) fn carry_out(
        &mut self,
        command: &AnimationCommand,
        store: &ActorStore,
        by: Option<ObjectId>,
    ) -> Outcome {
        let (owner, scene) =
            (store.require(command.object().expect("every command for animation names an object"))?, store.scene());
        let node = match command {
            AnimationCommand::PlayClip(PlayClip { node: Some(name), .. })
            | AnimationCommand::PlayMontage(PlayMontage { node: Some(name), .. }) => Some(owner.require_node(name)?),
            _ => owner.template.main_rig(),
        };
        let animated = node.and_then(|node| self.batches.wake(owner.id.node(node)));
        let animated = animated.ok_or_else(|| {
            let node = node.map(|node| format!("/{}", owner.template.node_name(node))).unwrap_or_default();
            format!("`{}{node}` has nothing to animate; give it a glTF `mesh` with clips", owner.name())
        })?;
        let def = animated.def(scene);
        let layer =
            |name| find(&def.layers, name, format_args!("`{}` has no layer", owner.name())).map(|layer| layer as usize);
        let state = &mut animated.state;
        match command {
            AnimationCommand::SetParam(set) if def.binds.contains_key(&set.name) => {
                return Err(format!(
                    "`{}` follows the object's motion; take it out of `animator.bind` to set it",
                    set.name
                ));
            }
            AnimationCommand::SetParam(set)
                if state.params.len() >= MAX_PARAMS && state.params.iter().all(|(name, _)| *name != set.name) =>
            {
                return Err(format!("`{}` already has {MAX_PARAMS} parameters; set one of those", owner.name()));
            }
            AnimationCommand::SetParam(set) => state.set_param(&set.name, set.value),
            AnimationCommand::Trigger(Trigger { name, .. }) => {
                if def.triggers().all(|known| known != name) {
                    let help =
                        suggest(name.as_str(), def.triggers().map(Name::as_str), "give a transition that `trigger`");
                    return Err(format!("`{}` has no trigger `{name}`; {help}", owner.name()));
                }
                if !animated.triggers.contains(name) {
                    animated.triggers.push(name.clone());
                }
            }
            AnimationCommand::PlayClip(play) => animated.play_clip(play, owner, scene)?,
            AnimationCommand::PlayMontage(play) => {
                animated.play_montage(&play.montage, play.section.as_ref(), (None, 1.0), owner, scene)?
            }
            AnimationCommand::SetLayerWeight(set) => {
                state.layers[layer(&set.layer)?].1 = set.weight.clamp(0.0, 1.0) as f32
            }
            AnimationCommand::PlayLayer(play) => {
                state.layers[layer(&play.layer)?].0 = Player::new(def.layers[layer(&play.layer)?].playing)
            }
            AnimationCommand::LookAt(look) => {
                def.gaze
                    .as_ref()
                    .ok_or_else(|| format!("`{}` cannot look; give it `ik.look_at.chain`", owner.name()))?;
                let target = match &look.target {
                    Some(Destination::Object(name)) => {
                        Some(Destination::Object(store.find(name, owner.id, by)?.name().clone()))
                    }
                    other => other.clone(),
                };
                state.target = Target::of(target.as_ref());
            }
            AnimationCommand::Signal(signal) => animated.signal(signal, owner, scene)?,
        }
        Ok(())
    }

    /// Plays a state's `animation` on a target. One that has no such clip is left alone.
    pub(super) fn animate(&mut self, node: NodeRef, animation: &StateAnimation, store: &ActorStore) -> Option<()> {
        let (owner, scene) = (store.get(node.object)?, store.scene());
        let def = owner.template.node(node.node);
        // A Root with no model of its own stands for the object's.
        let main = owner.template.main_rig().filter(|_| def.parent.is_none() && def.handles.is_none());
        let animated =
            self.batches.wake(def.handle_of.map(|(rig, _)| rig).or(main).map_or(node, |rig| owner.id.node(rig)))?;
        let (fade, speed) =
            (scene.rate.time(animation.blend_in.unwrap_or(Seconds(0.1))), animation.play_rate.unwrap_or(1.0));
        let Some(clip) = animated.rig.model.clip(&animation.clip) else {
            return animated.play_montage(&animation.clip, None, (Some(fade), speed.abs()), owner, scene).ok();
        };
        animated.state.play(Playing { source: PoseSource::Clip(clip), looping: animation.looping, speed }, fade);
        Some(())
    }
}

impl AnimatedMesh {
    fn clip(&self, name: &Name, owner: ObjectRef<'_>) -> Result<u32, String> {
        let file = owner.template.node(self.node.node).mesh.as_ref().map_or("", |drawn| &drawn.path);
        let model = &self.rig.model;
        model.clip(name).ok_or_else(|| format!("`{file}` has no clip `{name}`; {}", model.suggest_clip(name)))
    }

    fn play_clip(&mut self, play: &PlayClip, owner: ObjectRef<'_>, scene: &Scene) -> Outcome {
        let (source, fade) = (PoseSource::Clip(self.clip(&play.clip, owner)?), play.fade.unwrap_or(0.0));
        if !(0.0..=MAX_SECONDS).contains(&fade) {
            return Err(format!("`fade` cannot be {fade}; give seconds from 0 to {MAX_SECONDS}"));
        }
        let speed = play.speed.map(|speed| speed as f32).or(self.def(scene).speed).unwrap_or(1.0);
        self.state
            .play(Playing { source, looping: play.looping.unwrap_or(true), speed }, scene.rate.time(Seconds(fade)));
        Ok(())
    }

    /// `fade` replaces the montage's own `blend_in`.
    fn play_montage(
        &mut self,
        name: &Name,
        section: Option<&Name>,
        (fade, speed): (Option<Time>, f32),
        owner: ObjectRef<'_>,
        scene: &Scene,
    ) -> Outcome {
        let index = find(&scene.montages, name, "there is no montage")?;
        let def = &scene.montages[index as usize];
        let clip = self.clip(&def.clip, owner)?;
        let section = section
            .map_or(Ok(def.first), |section| find(&def.sections, section, format_args!("`{name}` has no section")))?;
        let time = def.sections[section as usize].0.min(self.rig.length(clip));
        let entry = Fade::over(fade.unwrap_or(def.blends[0]));
        self.state.start_montage(Montage { index, clip, section, time, speed, entry, exit: None });
        Ok(())
    }

    fn signal(&mut self, signal: &Signal, owner: ObjectRef<'_>, scene: &Scene) -> Outcome {
        let (def, magnitude) = (self.def(scene), signal.magnitude.unwrap_or(1.0));
        if magnitude <= 0.0 {
            return Err(format!("`magnitude` cannot be {magnitude}; give a number above 0"));
        }
        if def.bulges.is_empty() {
            return Err(format!("nothing on `{}` takes signals; give it `bulges` with `responses`", owner.name()));
        }
        let space = Transform { position: Vec3::ZERO, ..owner.world(self.node.node) };
        let direction = space.local_point(signal.direction.unwrap_or_default().into()).normalize_or_zero();
        for (def, bulge) in def
            .bulges
            .values()
            .zip(&mut self.state.bulges)
            .filter(|(def, _)| def.is_active && def.driver != DriverMode::MotionOnly)
        {
            if let Some(response) = def.responses.get(&signal.name) {
                bulge.hear(response, magnitude as f32, direction);
            }
        }
        Ok(())
    }
}
