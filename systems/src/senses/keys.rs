//! The keys of zones and rules.

use std::sync::Arc;

use cuework_config::Problem;
use cuework_config::compile::{Builder, KeyPlace};
use cuework_config::doc::At;
use cuework_config::{Code, Detect, KeyHooks, Pattern, Placement, Rule, Seconds, Time, Trigger, Zone, ZoneForm};
use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::event_rules::compile_pattern;
use crate::system::{KeyCompiler, KeySet, decode_keys};

/// What the senses add to an object.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct ObjectKeys {
    /// Tags that run when someone comes near or leaves.
    proximity: Option<Proximity>,
    /// What it does when gates begin or cease to hold, on an event, or on a timer.
    rules: Vec<RuleKeys>,
}

cuework_config::choice! {
    /// The form of a proximity zone.
    ProximityShape { None = "none", Box = "box", Sphere = "sphere", Volume = "volume" }
}

/// A zone in Root's space.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Proximity {
    /// `none` switches it off.
    pub shape: Option<ProximityShape>,
    /// Half the sizes of a box. Default [2, 1, 2].
    pub extent: [f32; 3],
    /// Of a sphere. Default 3.
    pub radius: f32,
    /// Of its centre.
    pub position: [f32; 3],
    /// Of a box, in degrees.
    pub rotation: [f32; 3],
    /// For `volume`: the `=` tag of the objects whose colliders, or else shapes, are the zone.
    pub volume_tag: Option<String>,
    /// Who counts: `interactor` (the default), `character`, `body` or `=Tag`.
    pub detect: Vec<String>,
    /// Whether one is inside as soon as its colliders or character overlap the zone. Default false: its Root must be.
    pub overlap: bool,
    /// Whether `enter` and `leave` run for each that comes or goes. Default false: for the first and the last.
    pub each: bool,
    /// Tags that run when the first comes inside.
    pub enter: Vec<String>,
    /// Tags that run when the last has gone.
    pub leave: Vec<String>,
}

impl Default for Proximity {
    fn default() -> Self {
        Self {
            shape: None,
            extent: [2.0, 1.0, 2.0],
            radius: 3.0,
            position: [0.0; 3],
            rotation: [0.0; 3],
            volume_tag: None,
            detect: vec!["interactor".to_owned()],
            overlap: false,
            each: false,
            enter: Vec::new(),
            leave: Vec::new(),
        }
    }
}

/// Tags and commands that follow a condition, an event or a timer.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct RuleKeys {
    /// The `event` that sets it off, and what that event's fields must be: a value, or `{ min, max }`.
    #[schemars(with = "Option<serde_json::Map<String, serde_json::Value>>")]
    pub on: Option<IgnoredAny>,
    /// Sets it off whenever `when` has held for another so many seconds.
    pub every: Option<Seconds>,
    /// Gates that must all hold.
    pub when: Vec<String>,
    /// Tags that run when it is set off. With neither `on` nor `every`, that is when the gates begin to hold.
    pub enter: Vec<String>,
    /// Run after `enter`, as a keyframe's are.
    #[schemars(with = "Vec<serde_json::Map<String, serde_json::Value>>")]
    pub commands: Vec<IgnoredAny>,
    /// Tags that run when the gates cease to hold.
    pub leave: Vec<String>,
    /// Whether refused `enter` tags are tried again, silently, while `when` holds. Default false.
    pub retry: bool,
}

/// Compiles the keys above.
pub(super) struct SenseKeys;

impl KeyCompiler for SenseKeys {
    fn declared(&self) -> Vec<KeySet> {
        vec![KeySet::of::<ObjectKeys>(KeyPlace::Object)]
    }
}

impl KeyHooks for SenseKeys {
    fn object(&self, builder: &mut Builder<'_, '_>, at: &At<'_>) {
        let keys: ObjectKeys = decode_keys(builder.compiler, at);
        if let Some(spec) = &keys.proximity {
            zone(builder, spec, &at.key("proximity"));
        }
        rules(builder, &keys.rules, &at.key("rules"));
    }
}

fn zone(builder: &mut Builder<'_, '_>, spec: &Proximity, at: &At<'_>) {
    builder.compiler.require(spec.extent.iter().all(|&half| half > 0.0), at, "extent", "three half sizes above 0");
    builder.compiler.require(spec.radius > 0.0, at, "radius", "a number above 0");
    let detects = compile_detect(builder, &spec.detect, &at.key("detect"));
    let (enter, leave) = (builder.tags(&spec.enter, &at.key("enter")), builder.tags(&spec.leave, &at.key("leave")));
    for (key, shape) in [("radius", "sphere"), ("extent", "box")] {
        if spec.shape.is_none() && at.doc().get(key).is_some() {
            let problem =
                Problem::new(Code::Unused, at.key(key).key_span(), format!("`{key}` does nothing without a `shape`"));
            builder.mentions.warnings.push(problem.help(format!("add `shape = \"{shape}\"`")));
        }
    }
    let form = match spec.shape {
        Some(ProximityShape::Box) => ZoneForm::Box(spec.extent.into()),
        Some(ProximityShape::Sphere) => ZoneForm::Sphere(spec.radius),
        Some(ProximityShape::Volume) => {
            let Some(tag) = &spec.volume_tag else {
                let help = "add the `=` tag of the objects that are the zone";
                return builder.refuse(Code::MissingKey, at.key_span(), "`proximity` has no `volume_tag`", help);
            };
            let pattern = Pattern::new(tag.trim().trim_start_matches(['=', '%']));
            builder.mentions.object_tags.push((pattern.clone(), at.key("volume_tag").span()));
            ZoneForm::Volumes(pattern)
        }
        Some(ProximityShape::None) => return,
        // Its radius is known once every interactor is.
        None => ZoneForm::Sphere(0.0),
    };
    let place = Placement::IDENTITY.with(Some(spec.position), Some(spec.rotation), None).transform;
    builder.template.zone = Some(Box::new(Zone {
        form,
        place,
        follows_range: spec.shape.is_none(),
        detects,
        tests_overlap: spec.overlap,
        runs_for_each: spec.each,
        enter,
        leave,
    }));
}

/// The kinds of object that a `detect` list names.
pub(crate) fn compile_detect(builder: &mut Builder<'_, '_>, words: &[String], at: &At<'_>) -> Vec<Detect> {
    words.iter().enumerate().filter_map(|(index, word)| detect(builder, word, &at.item(index))).collect()
}

fn detect(builder: &mut Builder<'_, '_>, word: &str, at: &At<'_>) -> Option<Detect> {
    match word.trim().to_ascii_lowercase().as_str() {
        "interactor" => Some(Detect::Interactor),
        "character" => Some(Detect::Character),
        "body" => Some(Detect::Body),
        tag if tag.len() > 1 && tag.starts_with('=') => {
            let pattern = Pattern::new(&word.trim()[1..]);
            builder.mentions.object_tags.push((pattern.clone(), at.span()));
            Some(Detect::Tagged(pattern))
        }
        _ => {
            builder.refuse(
                Code::BadValue,
                at.span(),
                format!("`detect` cannot be `{word}`"),
                "use `interactor`, `character`, `body` or `=Tag`",
            );
            None
        }
    }
}

fn rules(builder: &mut Builder<'_, '_>, written: &[RuleKeys], at: &At<'_>) {
    for (index, spec) in written.iter().enumerate() {
        let at = at.item(index);
        let when = builder.gates(&spec.when, &at.key("when"), None);
        if spec.on.is_none() {
            builder.mentions.rule_gates(&when, at.key("when").span());
        }
        let [enter, leave]: [Box<[Arc<_>]>; 2] =
            [(&spec.enter, "enter"), (&spec.leave, "leave")].map(|(texts, key)| builder.tags(texts, &at.key(key)));
        let commands = builder.commands(&spec.commands, &at.key("commands"));
        if let Some(trigger) = trigger(builder, spec, &at) {
            builder.template.rules.push(Rule { trigger, when, enter, commands, leave, retry: spec.retry });
        }
    }
}

fn trigger(builder: &mut Builder<'_, '_>, spec: &RuleKeys, at: &At<'_>) -> Option<Trigger> {
    let (has_event, has_timer) = (spec.on.is_some(), spec.every.is_some());
    let misfits = [
        ("every", has_event && has_timer),
        ("leave", has_event && !spec.leave.is_empty()),
        ("retry", (has_event || has_timer) && spec.retry),
    ];
    for (key, _) in misfits.into_iter().filter(|&(_, is_misfit)| is_misfit) {
        let message = format!("a rule with `{}` cannot have `{key}`", if has_event { "on" } else { "every" });
        builder.refuse(Code::BadValue, at.key(key).key_span(), message, "give it a rule of its own");
    }
    if has_event {
        return compile_pattern(builder.compiler, &at.key("on")).map(|pattern| Trigger::Event(Box::new(pattern)));
    }
    let Some(period) = spec.every.map(|seconds| builder.compiler.rate.time(seconds)) else {
        return Some(Trigger::Gates);
    };
    builder.compiler.require(period > Time::ZERO, at, "every", "seconds above 0");
    Some(Trigger::Every(period))
}
