//! The keys of skeletal animation and of bulges, and how they are compiled.

mod animator;
mod bulge;
mod clips;
mod events;
mod knobs;
mod library;
mod limb;
mod rigger;
mod springs;
mod transitions;

use std::sync::Arc;

use cuework_config::compile::{Builder, Compiler, KeyPlace};
use cuework_config::doc::{At, Doc, fields_of};
use cuework_config::model::{StateAnimation, Table};
use cuework_config::{Code, KeyHooks, StateDef};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::system::{KeyCompiler, KeySet, decode_keys};
use animator::*;
use bulge::*;
use library::AnimationLibrary;
use springs::SpringBones;

pub(super) use events::SceneEvents;

/// What animation adds to an object.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct ObjectKeys {
    /// Poses its glTF mesh.
    animator: Option<Animator>,
    /// Poses on top of the animator's, bottom first.
    layers: Vec<AnimationLayer>,
    /// Bends the finished pose to the world.
    ik: Option<Ik>,
    /// Hair, tails and capes, which lag and settle.
    spring_bones: Table<SpringBones>,
    /// Limbs of its mesh.
    bone_groups: Table<BoneGroup>,
    /// What swells them.
    bulges: Table<Bulge>,
}

/// What animation adds to a state.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct StateKeys {
    /// Played on each target that has a glTF mesh, from the step after the key.
    animation: Option<StateAnimation>,
}

/// The first key of an object that needs a model to pose.
fn posing_key(object: &Doc) -> Option<&'static str> {
    let has_any = |doc: &Doc| !doc.items().is_empty() || !doc.entries().is_empty();
    let keys = [
        ("animator", true),
        ("layers", false),
        ("ik", true),
        ("spring_bones", false),
        ("bulges", false),
        ("bone_groups", false),
    ];
    keys.into_iter()
        .find(|&(key, counts_empty)| object.get(key).is_some_and(|doc| counts_empty || has_any(doc)))
        .map(|(key, _)| key)
}

fn library_of(compiler: &Compiler<'_>) -> Arc<AnimationLibrary> {
    compiler.scratch.get::<Arc<_>>().cloned().expect("the scene's keys are compiled first")
}

/// Compiles the keys above.
pub(crate) struct AnimationKeys;

impl KeyCompiler for AnimationKeys {
    fn declared(&self) -> Vec<KeySet> {
        vec![
            KeySet::of::<AnimationSettings>(KeyPlace::Scene),
            KeySet::of::<ObjectKeys>(KeyPlace::Object),
            KeySet::of::<StateKeys>(KeyPlace::State),
        ]
    }
}

impl KeyHooks for AnimationKeys {
    fn scene(&self, compiler: &mut Compiler<'_>, at: &At<'_>) {
        let settings: AnimationSettings = decode_keys(compiler, at);
        compiler.montages = library::check_library(compiler, &settings, at);
        compiler.settings.insert(SceneEvents::new(&settings.clip_events));
        let doc = at.doc().filtered(|key| fields_of::<AnimationSettings>().contains(&key));
        compiler.scratch.insert(Arc::new(AnimationLibrary { settings, doc }));
        compiler.scratch.insert(library::Wants::default());
    }

    fn after_nodes(&self, builder: &mut Builder<'_, '_>, at: &At<'_>) {
        builder.wants_joints |= posing_key(at.doc()).is_some();
        if at.doc().get("animator").is_some() {
            clips::add_clips(builder, &at.key("animator"));
        }
    }

    fn state(&self, builder: &mut Builder<'_, '_>, state: &mut StateDef, at: &At<'_>) {
        if let StateKeys { animation: Some(animation) } = decode_keys(builder.compiler, at) {
            library::wants(builder.compiler)
                .clips
                .push((animation.clip.clone(), at.key("animation").key("clip").span()));
            state.animation = Some(Arc::new(animation));
        }
    }

    fn object(&self, builder: &mut Builder<'_, '_>, at: &At<'_>) {
        let (keys, library) = (decode_keys(builder.compiler, at), library_of(builder.compiler));
        rigger::animation(builder, &keys, &library, at);
    }

    fn after_object(&self, builder: &mut Builder<'_, '_>, at: &At<'_>) {
        unplayable_clips(builder, &library_of(builder.compiler), &at.key("states"));
    }

    fn finish(&self, compiler: &mut Compiler<'_>, at: &At<'_>) {
        // A model that could not be read may have had what is wanted.
        if !compiler.problems.iter().any(|problem| matches!(problem.code, Code::File | Code::NoMatch)) {
            library::check_wants(compiler, &library_of(compiler).settings, at);
            events::check(compiler, &library_of(compiler).settings.clip_events, &at.key("clip_events"));
        }
    }
}

/// Warns of a state's clip that only other objects' models have, when nothing here reaches them.
fn unplayable_clips(builder: &mut Builder<'_, '_>, library: &AnimationLibrary, at: &At<'_>) {
    let template = &builder.template;
    let has_clip = |clip| {
        template
            .node_indices()
            .filter_map(|node| template.node(node).skeleton())
            .any(|drawn| drawn.model.clip(clip).is_some())
    };
    if builder.has_lost_mesh || builder.mentions.addresses().any(|address| address.leaves_object()) {
        return;
    }
    for (name, clip) in template.states.iter().filter_map(|(name, state)| Some((name, &state.animation.as_ref()?.clip)))
    {
        if !has_clip(clip) && !library.settings.montages.contains_key(clip) {
            let span = at.key(name.as_str()).key("animation").key("clip").span();
            let problem = cuework_config::Problem::new(
                Code::NoMatch,
                span,
                format!("no `mesh` of this object has the clip `{clip}`"),
            );
            builder
                .mentions
                .warnings
                .push(problem.help("give it the model that has the clip, unless the host targets another object"));
        }
    }
}
