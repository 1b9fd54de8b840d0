//! Answers to `query`.

use cuework_config::model::PromptAnchor;
use cuework_config::{Bounds, Color, GroupIndex, Locale, Name, NodeIndex, Verb};
use glam::Vec3;

use super::outlook;
use super::points::{Offer, eye, offer, points};
use crate::protocol::{
    Call, Caller, ChoiceView, Cycle, CycleView, FocusView, GroupView, InteractorView, MaterialView, Named, ObjectId,
    PointView, SceneView, Target, printed,
};
use crate::store::{ActorStore, ObjectRef};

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
            levels: scene.levels.iter().filter(|_| scene.levels.len() > 1).map(|level| level.name.clone()).collect(),
            checkpoints: Vec::new(),
            tick_rate: scene.rate.0,
            seed: scene.seed,
            objects,
            texts: scene.texts.defs.keys().cloned().collect(),
            materials: materials.collect(),
            weather: scene.weather,
        }
    }

    /// What a player can use of an object now, as a query shows it.
    pub fn view_points(&self, owner: ObjectRef<'_>, locale: Locale) -> Vec<PointView> {
        let point = |offer: &Offer<'_>| PointView {
            node: owner.template.node_name(offer.node()).clone(),
            world_position: printed(offer.position(owner)),
            choices: self.view_choices(owner, offer, None, locale),
        };
        points(self, owner).iter().map(point).collect()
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
        let view = |cycle: &Cycle| {
            let (verb, target) = (owner.template.verb_name(Verb::Cycle(cycle.key.cycle)), cycle.key.target.as_deref());
            let caller = Caller { anchor: target.map(|target| target.anchor).unwrap_or_default(), ..Caller::default() };
            let call = Call {
                verb: Some(verb.clone()),
                target: target.and_then(|target| target.given().cloned()),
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

    fn view_choices(
        &self,
        owner: ObjectRef<'_>,
        offer: &Offer<'_>,
        instigator: Option<ObjectId>,
        locale: Locale,
    ) -> Vec<ChoiceView> {
        let view = |(anchor, choice)| {
            let outlook = outlook::of_choice(self, owner, choice, Caller { anchor, instigator, ..Caller::default() });
            self.view_outlook(outlook, owner, anchor, locale)
        };
        offer.choices().map(view).collect()
    }

    pub(super) fn view_outlook(
        &self,
        outlook: outlook::Outlook,
        owner: ObjectRef<'_>,
        anchor: NodeIndex,
        locale: Locale,
    ) -> ChoiceView {
        let hint =
            outlook.refusal.as_ref().and_then(|refusal| refusal.hint.as_ref()).map(|hint| self.read_out(hint, locale));
        let label = outlook.label.map(|label| self.read_out(&label, locale));
        let (reason, message) = outlook.refusal.map(|refusal| (refusal.reason, refusal.message.to_string())).unzip();
        ChoiceView {
            label: label.or_else(|| self.translate(outlook.verb.as_str(), Some(owner), locale)),
            verb: outlook.verb,
            hint,
            node: owner.template.node_name(anchor).clone(),
            available: reason.is_none(),
            reason,
            message,
            confirm_time: self.scene.rate.seconds(outlook.confirm_time),
        }
    }

    /// A view of the player's interactor, if it has one.
    pub fn view_interactor(&self, player: ObjectRef<'_>, locale: Locale) -> Option<InteractorView> {
        let (spec, gaze) = (player.template.interactor.as_ref()?, &player.object.extras().gaze);
        let view = |owner: ObjectRef<'_>, node: NodeIndex, point: Vec3, choices| FocusView {
            object: owner.name().clone(),
            node: owner.template.node_name(node).clone(),
            prompt_position: printed(prompt_anchor(spec.prompt_anchor, owner, point) + Vec3::from(spec.prompt_offset)),
            choices,
        };
        let grab = self.grab_focus(player).map(|(owner, node)| {
            let choice = ChoiceView {
                verb: "Grab".into(),
                label: self.translate("Grab", Some(owner), locale),
                hint: None,
                node: owner.template.node_name(node).clone(),
                available: true,
                reason: None,
                message: None,
                confirm_time: 0.0,
            };
            let centre = owner.template.node(node).bounds.map_or(Vec3::ZERO, |bounds| bounds.center());
            view(owner, node, owner.world(node).point(centre), vec![choice])
        });
        let focus = grab.or_else(|| {
            let (focus, owner) = gaze.focus.and_then(|focus| Some((focus, self.get(focus.object)?)))?;
            let offer = offer(self, owner, Some(focus.node)).ok()?;
            Some(view(
                owner,
                focus.node,
                offer.position(owner),
                self.view_choices(owner, &offer, Some(player.id), locale),
            ))
        });
        let confirm = gaze.hold.map_or(0.0, |hold| (self.tick - hold.since) as f32 / (hold.due - hold.since) as f32);
        Some(InteractorView { focus, confirm, direction: printed(eye(player)?.1), held: None })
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
