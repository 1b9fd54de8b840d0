//! An object's animator, layers and IK, with the names in them looked up in its model.

use cuework_config::compile::{Builder, Compiler};
use cuework_config::doc::At;
use cuework_config::model::{LayerMode, RootMotion};
use cuework_config::{
    AnimatorDef, Code, Destination, Drawn, FeetDef, GazeDef, LayerDef, MixDef, Name, NodeIndex, Playing, PoseSource,
    Problem, TransitionDef, suggest,
};
use glam::{Vec2, Vec3};

use super::animator::{AnimationLayer, Animator, Ik, Leg, LookAt, MachineTransition};
use super::library::{AnimationLibrary, one_of, wants};
use super::{ObjectKeys, posing_key};

/// Builds what animates one model.
pub(super) struct Rigger<'a, 'b> {
    pub compiler: &'a mut Compiler<'b>,
    pub drawn: &'a Drawn,
    pub library: &'a AnimationLibrary,
    pub def: AnimatorDef,
    pub warnings: &'a mut Vec<Problem>,
    has_lost_file: bool,
}

pub(super) fn animation(builder: &mut Builder<'_, '_>, spec: &ObjectKeys, library: &AnimationLibrary, at: &At<'_>) {
    let Some((node, drawn)) = main_rig(builder, spec, at) else { return };
    let def = AnimatorDef { node, ..AnimatorDef::default() };
    let warnings = &mut builder.mentions.warnings;
    let mut rigger = Rigger {
        compiler: builder.compiler,
        drawn: &drawn,
        library,
        def,
        warnings,
        has_lost_file: builder.has_lost_mesh,
    };
    if let Some(animator) = &spec.animator {
        rigger.animator(animator, &at.key("animator"));
    }
    for (index, layer) in spec.layers.iter().enumerate() {
        rigger.layer(layer, index, &at.key("layers").item(index));
    }
    if let Some(ik) = &spec.ik {
        rigger.ik(ik, &at.key("ik"));
    }
    rigger.springs(&spec.spring_bones, &at.key("spring_bones"));
    rigger.bulges(spec, at);
    let def = rigger.def;
    if let Some(Destination::Object(name)) = def.gaze.as_ref().and_then(|gaze| gaze.target.as_ref()) {
        builder.mentions.objects.push((name.clone(), at.key("ik").key("look_at").key("target").span()));
    }
    let span = at.key("animator").key("root_motion").span();
    match def.root_motion {
        Some((RootMotion::Character, _)) if !builder.template.is_character => {
            builder.refuse(
                Code::MissingKey,
                span,
                "this object has no `character` to move",
                "add one, or write \"transform\"",
            );
        }
        Some((RootMotion::Transform, _))
            if builder.template.is_character || builder.template.is_dynamic(NodeIndex::ROOT) =>
        {
            let help = "write \"character\" for a character, or make the body kinematic";
            builder.refuse(Code::BadValue, span, "physics moves this object's Root, so root motion cannot", help);
        }
        Some((RootMotion::Transform, _)) if at.doc().get("agent").is_some() => {
            builder.refuse(
                Code::BadValue,
                span,
                "navigation moves an agent's Root, so root motion cannot",
                "take it out, and bind a clip's speed to the agent's",
            );
        }
        _ => {}
    }
    builder.template.walks |= def.root_motion.is_some();
    builder.template.animator = Some(Box::new(def));
}

/// The node whose model the object's `animator` and the rest are about, if it has any of them.
fn main_rig(builder: &mut Builder<'_, '_>, spec: &ObjectKeys, at: &At<'_>) -> Option<(NodeIndex, Drawn)> {
    let (key, template) = (posing_key(at.doc())?, &builder.template);
    let named = spec.animator.as_ref().and_then(|animator| animator.node.as_ref());
    let found = match named {
        Some(name) => template.node_named(name).filter(|node| template.rigs.contains(node)),
        None => template.main_rig(),
    };
    // A mesh that could not be read has been reported.
    if found.is_none() && !builder.has_lost_mesh {
        let rigs = template.rigs.iter().map(|&node| template.node_name(node).as_str());
        let help = suggest(named.map_or("", Name::as_str), rigs, "give it a `mesh` that is a whole glTF file");
        let cause = match named {
            Some(name) if template.node_named(name).is_none() => format!("there is no node `{name}`"),
            Some(name) => format!("the node `{name}` has no glTF mesh for `{key}` to pose"),
            None => format!("this object has no glTF mesh for `{key}` to pose"),
        };
        builder.refuse(Code::MissingKey, at.key(key).key_span(), cause, help);
    }
    found.zip(found.and_then(|node| builder.template.node(node).mesh.clone()))
}

impl Rigger<'_, '_> {
    fn clip(&mut self, name: &Name, at: &At<'_>) -> Option<u32> {
        let (Drawn { path, model, .. }, found) = (self.drawn, self.drawn.model.clip(name));
        let lacks = format!("`{path}` has no clip");
        if found.is_none() && model.clip_aliases.contains_key(name) {
            let problem = Problem::new(Code::UnknownName, at.span(), format!("{lacks} that alone is called `{name}`"));
            self.compiler.problems.push(problem.help(model.suggest_clip(name)));
            return None;
        }
        // A file that was refused may have had it.
        found.or_else(|| {
            (!self.has_lost_file).then(|| self.compiler.find(&model.clips, name, at.span(), &lacks)).flatten()
        })
    }

    pub fn joint(&mut self, name: &Name, span: cuework_config::Span) -> Option<u32> {
        self.compiler.find(&self.drawn.model.nodes, name, span, &format!("`{}` has no joint", self.drawn.path))
    }

    /// The share of the way to its target that a value goes in a step, at `rate` a second.
    pub fn easing(&self, rate: f32) -> f32 {
        -libm::expm1f(-rate * self.compiler.rate.step_seconds())
    }

    /// What the table at `at` plays, given its `clip` and its `blend_space`.
    fn source(&mut self, clip: Option<&Name>, space: Option<&Name>, at: &At<'_>) -> Option<PoseSource> {
        let Some(name) = space else { return self.clip(clip?, &at.key("clip")).map(PoseSource::Clip) };
        let spaces = &self.library.settings.blend_spaces;
        let found = self.compiler.find(spaces, name, at.key("blend_space").span(), "there is no blend space")?;
        let (name, space) = spaces.get_index(found as usize)?;
        let at = At::new(&self.library.doc).key("blend_spaces").key(name.as_str()).key("samples");
        let samples = space.samples.iter().enumerate().filter_map(|(index, sample)| {
            let place = Vec2::from(std::array::from_fn(|axis| sample.at.get(axis).copied().unwrap_or(0.0)));
            Some((self.clip(&sample.clip, &at.item(index).key("clip"))?, place))
        });
        let mut samples: Vec<_> = samples.collect();
        if space.params.len() == 1 {
            samples.sort_by(|a, b| a.1.x.total_cmp(&b.1.x));
        }
        Some(self.mix(name, MixDef { params: space.params.clone(), fixed: 0.0, samples }))
    }

    fn mix(&mut self, name: &Name, mix: MixDef) -> PoseSource {
        PoseSource::Mix(self.def.mixes.insert_full(name.clone(), mix).0 as u32)
    }

    fn animator(&mut self, spec: &Animator, at: &At<'_>) {
        one_of(self.compiler, &["clip", "blend", "blend_space", "machine"], true, at);
        let (looping, speed) = (spec.looping.unwrap_or(true), spec.speed.unwrap_or(1.0));
        let blend = spec.blend.as_ref().and_then(|blend| {
            let (at, fixed) = (at.key("blend"), blend.weight.unwrap_or(0.5));
            self.compiler.require((0.0..=1.0).contains(&fixed), &at, "weight", "a share from 0 to 1");
            let (a, b) = (self.clip(&blend.a, &at.key("a")), self.clip(&blend.b, &at.key("b")));
            Some(self.mix(
                &Name::default(),
                MixDef { params: Vec::new(), fixed, samples: vec![(a?, Vec2::ZERO), (b?, Vec2::X)] },
            ))
        });
        let source = self.source(spec.clip.as_ref(), spec.blend_space.as_ref(), at).or(blend);
        if let Some(machine) = &spec.machine {
            self.machine(machine, looping, speed, at);
        }
        self.def.start =
            source.map(|source| Playing { source, looping, speed }).or(self.def.states.values().next().copied());
        (self.def.speed, self.def.params, self.def.binds) = (spec.speed, spec.params.clone(), spec.bind.clone());
        let named = spec.root_joint.as_ref().and_then(|joint| self.joint(joint, at.key("root_joint").span()));
        if spec.root_motion != RootMotion::Off {
            self.def.root_motion = named.or_else(|| self.topmost()).map(|joint| (spec.root_motion, joint));
        }
    }

    /// The first skin's topmost joint, or else the first node that a clip moves.
    fn topmost(&self) -> Option<u32> {
        let model = &self.drawn.model;
        let is_joint =
            |node: &u32| model.skins.first().is_some_and(|skin| skin.joints.iter().any(|(joint, _)| joint == node));
        let is_moved =
            |node: &u32| model.clips.values().flat_map(|clip| &clip.channels).any(|channel| channel.node == *node);
        model.order.iter().copied().find(is_joint).or_else(|| model.order.iter().copied().find(is_moved))
    }

    fn machine(&mut self, name: &Name, looping: bool, speed: f32, at: &At<'_>) -> Option<()> {
        let machines = &self.library.settings.state_machines;
        let found = self.compiler.find(machines, name, at.key("machine").span(), "there is no state machine")?;
        let (name, machine) = machines.get_index(found as usize)?;
        let at = At::new(&self.library.doc).key("state_machines").key(name.as_str()).key("states");
        for (name, state) in &machine.states {
            let source = self.source(state.clip.as_ref(), state.blend_space.as_ref(), &at.key(name.as_str()));
            let (looping, speed) = (state.looping.unwrap_or(looping), speed * state.speed.unwrap_or(1.0));
            self.def
                .states
                .insert(name.clone(), Playing { source: source.unwrap_or(PoseSource::Rest), looping, speed });
        }
        let position = |state| machine.states.get_index_of::<Name>(state).map(|index| index as u32);
        for transition @ MachineTransition { from, to, interrupt, fade, .. } in &machine.transitions {
            self.def.transitions.push(TransitionDef {
                from: position(from).filter(|_| *from != "*"),
                to: position(to)?,
                conditions: transition.conditions(),
                interrupts: *interrupt,
                fade: self.compiler.rate.time(*fade),
            });
        }
        Some(())
    }

    fn layer(&mut self, spec: &AnimationLayer, index: usize, at: &At<'_>) {
        one_of(self.compiler, &["clip", "blend_space"], false, at);
        let source = self.source(spec.clip.as_ref(), spec.blend_space.as_ref(), at).unwrap_or(PoseSource::Rest);
        let weight = spec.weight.unwrap_or(1.0);
        self.compiler.require((0.0..=1.0).contains(&weight), at, "weight", "a share from 0 to 1");
        let fits = spec.reference.is_none() || spec.mode == LayerMode::Additive;
        self.compiler.require(fits, at, "reference", "it only with `mode = \"additive\"`");
        let reference = spec.reference.as_ref().map_or((source, 0.0), |pose| {
            (self.source(pose.clip.as_ref(), None, &at.key("reference")).unwrap_or(source), pose.time.0 as f32)
        });
        let masks = &self.library.settings.bone_masks;
        let mask = spec.mask.as_ref().and_then(|name| {
            wants(self.compiler).masks.push((name.clone(), self.drawn.id));
            Some(&masks[self.compiler.find(masks, name, at.key("mask").span(), "there is no bone mask")? as usize])
        });
        let mask = self
            .drawn
            .model
            .nodes
            .keys()
            .map(|joint| mask.map_or(1.0, |mask| mask.joints.get(joint).copied().unwrap_or(0.0)));
        let playing = Playing { source, looping: spec.looping.unwrap_or(true), speed: spec.speed.unwrap_or(1.0) };
        let layer = LayerDef { playing, mode: spec.mode, weight, mask: mask.collect(), reference };
        let is_new =
            self.def.layers.insert(spec.name.clone().unwrap_or_else(|| index.to_string().into()), layer).is_none();
        self.compiler.require(is_new, at, "name", "a name that no other layer has");
    }

    /// Two angles that are at most a half turn, in radians, and an easing.
    fn limits(&mut self, limits: [(Option<f32>, f32, &str); 2], rate: f32, at: &At<'_>) -> (Vec2, f32) {
        self.compiler.require(rate > 0.0, at, "rate", "a number above 0");
        let radians = limits.map(|(given, default, key)| {
            self.compiler.require(
                given.is_none_or(|given| (0.0..=180.0).contains(&given)),
                at,
                key,
                "degrees from 0 to 180",
            );
            given.unwrap_or(default).to_radians()
        });
        (radians.into(), self.easing(rate))
    }

    fn ik(&mut self, spec: &Ik, at: &At<'_>) {
        let (limits, easing) = self.limits(
            [(spec.max_pitch, 30.0, "max_pitch"), (spec.max_roll, 20.0, "max_roll")],
            spec.rate.unwrap_or(10.0),
            at,
        );
        let legs = spec
            .feet
            .iter()
            .enumerate()
            .filter_map(|(index, leg)| self.leg(leg, &at.key("feet").item(index)))
            .collect();
        let pelvis = spec.pelvis.as_ref().and_then(|pelvis| self.joint(pelvis, at.key("pelvis").span()));
        self.def.feet = FeetDef { legs, pelvis, limits, easing };
        self.def.gaze = spec.look_at.as_ref().and_then(|look_at| self.gaze(look_at, &at.key("look_at")));
    }

    fn leg(&mut self, leg: &Leg, at: &At<'_>) -> Option<[u32; 3]> {
        let [hip, knee, foot] = [(&leg.hip, "hip"), (&leg.knee, "knee"), (&leg.foot, "foot")]
            .map(|(name, key)| self.joint(name, at.key(key).span()));
        for (upper, lower, key) in [(hip?, knee?, "knee"), (knee?, foot?, "foot")] {
            let model = &self.drawn.model;
            if !model.lineage(lower).skip(1).any(|above| above == upper) {
                let message =
                    format!("in `{}`, `{}` is not under `{}`", self.drawn.path, model.name(lower), model.name(upper));
                self.compiler
                    .problems
                    .push(Problem::new(Code::BadValue, at.key(key).span(), message).help("name the joints of one leg"));
            }
        }
        Some([hip?, knee?, foot?])
    }

    fn gaze(&mut self, spec: &LookAt, at: &At<'_>) -> Option<GazeDef> {
        let (limits, easing) = self.limits(
            [(spec.max_yaw, 70.0, "max_yaw"), (spec.max_pitch, 45.0, "max_pitch")],
            spec.rate.unwrap_or(8.0),
            at,
        );
        let total: f32 = spec.chain.values().sum();
        let is_sound = total > 0.0 && spec.chain.values().all(|&share| share >= 0.0);
        self.compiler.require(
            is_sound,
            at,
            "chain",
            "joints with shares of the turn, such as `{ Neck = 0.3, Head = 0.7 }`",
        );
        let forward = Vec3::from(spec.forward.unwrap_or([0.0, 0.0, 1.0])).normalize_or_zero();
        self.compiler.require(
            forward.with_y(0.0).length() > 1e-3,
            at,
            "forward",
            "a direction that is not straight up or down",
        );
        let joints = spec
            .chain
            .iter()
            .map(|(name, &share)| Some((self.joint(name, at.key("chain").key(name.as_str()).key_span())?, share)));
        let mut chain: Vec<_> = joints.collect::<Option<_>>()?;
        chain.sort_by_key(|&(joint, _)| self.drawn.model.lineage(joint).count());
        let mut made = 0.0;
        for (_, share) in &mut chain {
            made += *share;
            *share = made / total;
        }
        is_sound.then(|| GazeDef {
            chain,
            target: spec.target.clone(),
            offset: spec.offset.into(),
            limits,
            easing,
            forward,
        })
    }
}
