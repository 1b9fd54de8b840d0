//! Answers to `query`.

use cuework_config::model::PromptAnchor;
use cuework_config::{Bounds, Color, GroupIndex, Name, NodeIndex, Verb};
use glam::{Quat, Vec3};

use super::points::{Offer, eye, offer, points};
use super::{Call, Caller, Target, outlook};

use crate::protocol::{
    CameraView, ChoiceView, CycleView, FocusView, GroupView, InteractorView, LightView, MaterialView, Named, NodeView,
    ObjectView, PointView, SceneView,
};
use crate::runtime::{ActorStore, ObjectId, ObjectRef};

/// Adding 0 turns −0 into 0, which reads better.
fn vector(vector: Vec3) -> [f32; 3] {
    (vector + Vec3::ZERO).into()
}

fn quaternion(rotation: Quat) -> [f32; 4] {
    rotation.to_array().map(|part| part * 1.0f32.copysign(rotation.w) + 0.0)
}

impl ActorStore {
    /// The scene as a whole.
    pub fn view_scene(&self) -> SceneView {
        let scene = &self.scene;
        let materials = scene.materials.iter().map(|(name, material)| {
            let view = MaterialView {
                color: material.color.unwrap_or(Color::WHITE).0,
                metallic: material.metallic.unwrap_or(0.0),
                roughness: material.roughness.unwrap_or(0.5),
                emissive: material.emissive.map_or([0.0; 3], Color::rgb),
                texture: material.texture.clone(),
            };
            (name.clone(), view)
        });
        let objects = self.objects().map(|object| object.name().clone()).collect();
        SceneView {
            name: scene.name.clone(),
            tick_rate: scene.rate.0,
            seed: scene.seed,
            objects,
            texts: scene.texts.defs.keys().cloned().collect(),
            materials: materials.collect(),
            weather: scene.weather,
        }
    }

    /// One object.
    pub fn view(&self, owner: ObjectRef<'_>) -> ObjectView {
        let (template, extras) = (owner.template, owner.object.extras());
        let name_of = |&id: &ObjectId| self.get(id).map(|other| other.name().clone());
        let nodes: Named<_> = template
            .declared_nodes()
            .map(|node| (template.node_name(node).clone(), self.view_node(owner, node)))
            .collect();
        let mut states: Vec<String> = nodes.values().filter_map(|node| node.state.clone()).collect();
        states.sort();
        states.dedup();
        let point = |offer: &Offer<'_>| PointView {
            node: template.node_name(offer.node()).clone(),
            world_position: vector(offer.position(owner)),
            choices: self.view_choices(owner, offer, None),
        };
        ObjectView {
            parent: owner.object.parent.as_ref().and_then(name_of),
            nodes,
            states,
            groups: self.view_groups(owner),
            cycles: self.view_cycles(owner),
            points: points(self, owner).iter().map(point).collect(),
            vars: template.vars.keys().cloned().zip(extras.vars.iter().cloned()).collect(),
            vetoes: extras.vetoes.clone(),
            rules: extras.rules.iter().map(|rule| rule.holds).collect(),
            occupants: extras.occupants.iter().filter_map(name_of).collect(),
            interactor: self.view_interactor(owner),
            body: None,
            character: None,
            agent: None,
            controller: None,
            joints: Named::default(),
            animator: None,
            particles: None,
            ground_delta: None,
            ground_turn: None,
            script: template.script.map(|_| owner.memory().cloned().unwrap_or_default().state.to_json()),
            script_failed: template.script.map(|_| owner.script(&self.scene).is_none()),
            bulges: Named::default(),
        }
    }

    fn view_node(&self, owner: ObjectRef<'_>, node: NodeIndex) -> NodeView {
        let (def, local, world, look) =
            (owner.template.node(node), owner.local(node), owner.world(node), owner.look(node));

        NodeView {
            id: owner.id.node(node).id(),
            position: vector(local.position),
            rotation: quaternion(local.rotation),
            scale: vector(local.scale),
            world_position: vector(world.position),
            world_rotation: quaternion(world.rotation),
            visible: look.visible,
            enabled: look.enabled,
            state: owner.state_label(node, &self.scene),
            materials: look.materials.iter().map(|&material| self.scene.material(material)).collect(),
            light: def.light.zip(look.glow).map(|(light, glow)| LightView {
                kind: light.kind,
                range: light.range,
                cone: light.cone,
                intensity: glow.intensity,
                color: glow.color.into(),
                temperature: glow.temperature,
            }),
            shape: def.shape,
            mesh: def.mesh.as_ref().map(|drawn| drawn.path.clone()),
            joints: Named::default(),
            camera: def.camera.map(|camera| CameraView { fov: camera.fov }),
            markers: def.markers.clone(),
            paint: Vec::new(),
        }
    }

    /// An object's groups and runs, as a query shows them.
    pub fn view_groups(&self, owner: ObjectRef<'_>) -> Named<GroupView> {
        let (template, rate) = (owner.template, self.scene.rate);
        let unplayed = |(index, name): (usize, &Name)| {
            let duration = rate.seconds(template.group(GroupIndex::at(index)).timing.duration);
            (name.clone(), GroupView { playing: false, time: 0.0, duration, progress: 0.0, carried: Vec::new() })
        };
        let runs = owner.actors.groups.iter().map(|run| {
            let def = template.group(run.index);
            let view = GroupView {
                playing: run.is_playing(),
                time: rate.seconds(run.time(def, self.tick)),
                duration: rate.seconds(run.timing(def).duration),
                progress: run.progress(template, self.tick),
                carried: Vec::new(),
            };
            (run.key_name(template).clone(), view)
        });
        template.groups.keys().enumerate().map(unplayed).chain(runs).collect()
    }

    /// Who last started the run with this key.
    pub fn instigator_of(&self, owner: ObjectRef<'_>, key: &Name) -> Option<ObjectRef<'_>> {
        self.get(owner.actors.groups.iter().find(|run| run.key_name(owner.template) == key)?.instigator?)
    }

    /// Who has started a run that has this node as its whole target, as typing does. One that is playing comes first.
    pub fn typist_of(&self, owner: ObjectRef<'_>, key: cuework_config::NodeIndex) -> Option<ObjectRef<'_>> {
        let target = format!(":@{}", owner.template.node_name(key));
        let runs = owner.actors.groups.iter().filter(|run| run.key_name(owner.template).as_str().ends_with(&target));
        self.get(runs.max_by_key(|run| run.is_playing())?.instigator?)
    }

    /// An object's cycles, as a query shows them.
    pub fn view_cycles(&self, owner: ObjectRef<'_>) -> Named<CycleView> {
        let view = |cycle: &crate::cycle::Cycle| {
            let (verb, target) = (owner.template.verb_name(Verb::Cycle(cycle.key.cycle)), cycle.key.target.as_deref());
            let caller = Caller { anchor: target.map(|target| target.anchor).unwrap_or_default(), ..Caller::default() };
            let call = Call {
                verb: Some(verb.clone()),
                target: target.map(|target| target.address.clone()),
                caller,
                barred: None,
            };
            (
                Target::key(target, verb),
                CycleView { index: cycle.index, next: outlook::of_call(self, owner, &call).verb },
            )
        };
        owner.actors.cycles.iter().map(view).collect()
    }

    fn view_choices(&self, owner: ObjectRef<'_>, offer: &Offer<'_>, instigator: Option<ObjectId>) -> Vec<ChoiceView> {
        let view = |(anchor, choice)| {
            let outlook = outlook::of_choice(self, owner, choice, Caller { anchor, instigator, ..Caller::default() });
            self.view_outlook(outlook, owner, anchor)
        };
        offer.choices().map(view).collect()
    }

    pub(super) fn view_outlook(
        &self,
        outlook: outlook::Outlook,
        owner: ObjectRef<'_>,
        anchor: NodeIndex,
    ) -> ChoiceView {
        let (reason, message) = outlook.refusal.map(|refusal| (refusal.reason, refusal.message.to_string())).unzip();
        ChoiceView {
            verb: outlook.verb,
            label: outlook.label,
            node: owner.template.node_name(anchor).clone(),
            available: reason.is_none(),
            reason,
            message,
            confirm_time: self.scene.rate.seconds(outlook.confirm_time),
        }
    }

    /// Its interactor, if it has one.
    pub fn view_interactor(&self, player: ObjectRef<'_>) -> Option<InteractorView> {
        let (spec, gaze) = (player.template.interactor.as_ref()?, &player.object.extras().gaze);
        let focus = gaze.focus.and_then(|focus| {
            let owner = self.get(focus.object)?;
            let offer = offer(self, owner, Some(focus.node)).ok()?;
            Some(FocusView {
                object: owner.name().clone(),
                node: owner.template.node_name(focus.node).clone(),
                prompt_position: vector(
                    prompt_anchor(spec.prompt_anchor, owner, offer.position(owner)) + Vec3::from(spec.prompt_offset),
                ),
                choices: self.view_choices(owner, &offer, Some(player.id)),
            })
        });
        let confirm = gaze.hold.map_or(0.0, |hold| (self.tick - hold.since) as f32 / (hold.due - hold.since) as f32);
        Some(InteractorView { focus, confirm, direction: vector(eye(player)?.1), held: None })
    }
}

fn prompt_anchor(anchor: PromptAnchor, owner: ObjectRef<'_>, point: Vec3) -> Vec3 {
    let origin = owner.world(NodeIndex::ROOT).position;
    let drawn = owner.template.declared_nodes().filter(|&node| owner.is_enabled(node));
    let boxes = drawn.filter_map(|node| Some(owner.template.node(node).bounds?.transformed(&owner.world(node))));
    let bounds = boxes.reduce(Bounds::union).unwrap_or(Bounds::around(origin, Vec3::ZERO));
    match anchor {
        PromptAnchor::Point => point,
        PromptAnchor::ActorOrigin => origin,
        PromptAnchor::BoundCenter => bounds.center(),
        PromptAnchor::BoundTop => bounds.center().with_y(bounds.max.y),
        PromptAnchor::BoundBottom => bounds.center().with_y(bounds.min.y),
        PromptAnchor::BoundLeft => bounds.center().with_x(bounds.min.x),
        PromptAnchor::BoundRight => bounds.center().with_x(bounds.max.x),
    }
}
