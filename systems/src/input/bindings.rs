//! What input actions and controllers compile to.

use std::collections::BTreeSet;

use cuework_config::compile::{Builder, Compiler};
use cuework_config::doc::{At, Decoder, parse_toml};
use cuework_config::limits::MAX_SPEED;
use cuework_config::model::Table;
use cuework_config::{Code, Name, Problem, Scene, SystemKeys, suggest};
use glam::Vec3;

use super::Device;
use super::keys::{ActionKind, Binding, CameraMode, ControllerKeys, InputSettings, MouseAxis};
use crate::physics::Character;

/// What a scene with no `[input]` has, so that a controller works as it is.
const USUAL_INPUT: &str = include_str!("usual-input.toml");

/// What players' devices mean.
#[derive(Debug, Default)]
pub struct InputDef {
    /// From 0 to below 1.
    pub deadzone: f32,
    /// The kind of each action.
    pub actions: Table<ActionKind>,
    /// For each context, the sources of each action in turn. `default` comes first.
    pub contexts: Table<Vec<Vec<Source>>>,
}

/// One term of an action's value.
#[derive(Clone, Copy, Debug)]
pub struct Source {
    /// What is read.
    pub control: Control,
    /// What it is multiplied by.
    pub scale: f32,
}

/// One thing on a device, by its position in [`Device::names`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(missing_docs)]
pub enum Control {
    Key(u8),
    MouseButton(u8),
    PadButton(u8),
    PadAxis(u8),
    Mouse(MouseAxis),
}

/// A controller. Its actions are positions in [`InputDef::actions`], or nothing where the scene lacks a default one.
#[derive(Debug)]
#[allow(missing_docs)]
pub struct ControllerDef {
    pub player: u8,
    pub walk: [Option<usize>; 2],
    pub look: [Option<usize>; 2],
    pub jump: Option<usize>,
    pub operate: Option<usize>,
    pub next_choice: Option<usize>,
    pub grab: Option<usize>,
    pub throw: Option<usize>,
    pub sprint: Option<usize>,
    pub crouch: Option<usize>,
    pub zoom: Option<usize>,
    pub max_zoom: f32,
    pub speed: f32,
    pub sprint_speed: f32,
    pub crouch_speed: f32,
    pub jump_speed: f32,
    pub camera: CameraMode,
    pub camera_distance: f32,
    pub stick_speed: f32,
    pub mouse_speed: f32,
    /// In Root's space: the interactor's, else just under the top of the character.
    pub eye: Vec3,
}

/// The actions of the scene with these settings.
pub(super) fn input_def(settings: &SystemKeys) -> &InputDef {
    settings.get().expect("every scene is given actions, its own or the usual ones")
}

/// The keys that a game can notice, or `None` if it can notice any, as it can of a player who `is_typing`.
pub fn wanted_keys(scene: &Scene, is_typing: bool) -> Option<Vec<&'static str>> {
    if is_typing || scene.scripts.iter().any(|script| script.reads_keys) {
        return None;
    }
    let sources = input_def(&scene.system_settings).contexts.values().flatten().flatten();
    let keys = sources.filter_map(|source| if let Control::Key(key) = source.control { Some(key) } else { None });
    Some(BTreeSet::from_iter(keys).into_iter().map(|key| Device::Key.names()[usize::from(key)]).collect())
}

pub(super) fn compile_input(compiler: &mut Compiler<'_>, written: Option<&InputSettings>, at: &At<'_>) {
    let usual = written.is_none().then(|| {
        let doc = parse_toml(USUAL_INPUT, 0, &mut Vec::new()).expect("the usual input is TOML");
        Decoder::default().decode(&doc, "input", &mut Vec::new()).expect("the usual input is an input table")
    });
    let Some(spec) = written.or(usual.as_ref()) else { return };
    let deadzone = spec.deadzone.unwrap_or(0.15);
    compiler.require((0.0..1.0).contains(&deadzone), at, "deadzone", "a number from 0 to below 1");
    let unbound = vec![Vec::new(); spec.actions.len()];
    let mut input = InputDef {
        deadzone,
        actions: spec.actions.clone(),
        contexts: [("default".into(), unbound.clone())].into_iter().collect(),
    };
    for (context, bindings) in &spec.contexts {
        let mut bound = unbound.clone();
        for (action, bindings) in bindings {
            let at = at.key("contexts").key(context.as_str()).key(action.as_str());
            let found = bindings
                .iter()
                .enumerate()
                .flat_map(|(index, binding)| sources(compiler, binding, written.is_some(), &at.item(index)))
                .collect();
            match spec.actions.get_index_of(action) {
                Some(index) => bound[index] = found,
                None => compiler.problems.push(no_action(action, &input, at.key_span())),
            }
        }
        input.contexts.insert(context.clone(), bound);
    }
    compiler.settings.insert(input);
}

fn sources(compiler: &mut Compiler<'_>, binding: &Binding, is_written: bool, at: &At<'_>) -> Vec<Source> {
    let scale = binding.scale.unwrap_or(1.0);
    let one = |name: &'_ Option<Name>| name.iter().map(|name| (name.clone(), scale)).collect::<Vec<_>>();
    let pair = |names: &'_ Option<[Name; 2]>| names.iter().flatten().cloned().zip([-scale, scale]).collect::<Vec<_>>();
    let named = [
        ("key", one(&binding.key), Device::Key, Control::Key as fn(u8) -> Control),
        ("keys", pair(&binding.keys), Device::Key, Control::Key),
        ("button", one(&binding.button), Device::PadButton, Control::PadButton),
        ("buttons", pair(&binding.buttons), Device::PadButton, Control::PadButton),
        ("axis", one(&binding.axis), Device::PadAxis, Control::PadAxis),
        ("mouse_button", one(&binding.mouse_button), Device::MouseButton, Control::MouseButton),
    ];
    if at.doc().entries().iter().filter(|entry| entry.key.as_str() != "scale").count() != 1 && is_written {
        let help = "give it one of `key`, `keys`, `button`, `buttons`, `axis`, `mouse` and `mouse_button`";
        compiler.problems.push(Problem::new(Code::BadValue, at.span(), "a binding has exactly one source").help(help));
    }
    let mut sources = Vec::from_iter(binding.mouse.map(|axis| Source { control: Control::Mouse(axis), scale }));
    for (key, names, device, control) in named {
        for (index, (name, scale)) in names.into_iter().enumerate() {
            match device.find(&name) {
                Ok(position) => sources.push(Source { control: control(position), scale }),
                Err((cause, help)) => compiler
                    .problems
                    .push(Problem::new(Code::BadValue, at.key(key).item(index).span(), cause).help(help)),
            }
        }
    }
    sources
}

fn no_action(name: &Name, input: &InputDef, span: cuework_config::Span) -> Problem {
    let help = suggest(name.as_str(), input.actions.keys().map(Name::as_str), "declare it under `[input.actions]`");
    Problem::new(Code::UnknownName, span, format!("there is no input action `{name}`")).help(help)
}

/// A default action may be missing, but not one that was named.
fn input_action(
    builder: &mut Builder<'_, '_>,
    written: Option<&Name>,
    default: &str,
    kind: ActionKind,
    at: &At<'_>,
) -> Option<usize> {
    let (input, name) = (input_def(&builder.compiler.settings), written.cloned().unwrap_or_else(|| default.into()));
    match input.actions.get_full(&name) {
        Some((index, _, &declared)) if declared == kind => return Some(index),
        // A game may well have an axis of its own by these names, such as a trigger's.
        Some(_) if written.is_none() && matches!(default, "Sprint" | "Crouch") => {}
        Some(_) => {
            let help = format!("declare it as \"{}\", or name another action", kind.word());
            builder.refuse(Code::BadValue, at.span(), format!("the input action `{name}` is of the wrong kind"), help);
        }
        None => builder.compiler.problems.extend(written.map(|name| no_action(name, input, at.span()))),
    }
    None
}

pub(super) fn controller(builder: &mut Builder<'_, '_>, spec: &ControllerKeys, at: &At<'_>) {
    if builder.template.is_dynamic(cuework_config::NodeIndex::ROOT) {
        builder.refuse(
            Code::BadValue,
            at.key_span(),
            "a `controller` cannot steer a dynamic `body`",
            "give it a `character` instead",
        );
    }
    let mut number = |key, written: Option<f32>, default| {
        builder.compiler.require(
            written.is_none_or(|value| (0.0..=MAX_SPEED).contains(&value)),
            at,
            key,
            "a number from 0 to 400",
        );
        written.unwrap_or(default)
    };
    let (speed, jump_speed) = (number("speed", spec.speed, 4.0), number("jump_speed", spec.jump_speed, 4.5));
    let sprint_speed = number("sprint_speed", spec.sprint_speed, (1.75 * speed).min(MAX_SPEED));
    let crouch_speed = number("crouch_speed", spec.crouch_speed, speed / 2.0);
    let camera_distance = number("camera_distance", spec.camera_distance, 4.0);
    let mut axes = |key, written: &Option<[Name; 2]>, defaults: [&str; 2]| {
        [0, 1].map(|axis| {
            input_action(
                builder,
                written.as_ref().map(|names| &names[axis]),
                defaults[axis],
                ActionKind::Axis,
                &at.key(key).item(axis),
            )
        })
    };
    let (walk, look) = (axes("move", &spec.walk, ["MoveX", "MoveY"]), axes("look", &spec.look, ["LookX", "LookY"]));
    let buttons = [
        ("jump", &spec.jump, "Jump"),
        ("use", &spec.operate, "Use"),
        ("next_choice", &spec.next_choice, "Next"),
        ("grab", &spec.grab, "Grab"),
        ("throw", &spec.throw, "Throw"),
        ("sprint", &spec.sprint, "Sprint"),
        ("crouch", &spec.crouch, "Crouch"),
    ];
    let [jump, operate, next_choice, grab, throw, sprint, crouch] = buttons.map(|(key, written, default)| {
        input_action(builder, written.as_ref(), default, ActionKind::Button, &at.key(key))
    });
    let zoom = input_action(builder, spec.zoom.as_ref(), "Zoom", ActionKind::Axis, &at.key("zoom"));
    let max_zoom = spec.max_zoom.unwrap_or(4.0);
    builder.compiler.require((1.0..=20.0).contains(&max_zoom), at, "max_zoom", "a number from 1 to 20");
    let head = builder.template.keys::<Character>().map_or(Vec3::ZERO, |character| Vec3::Y * character.height * 0.92);
    builder.template.is_controlled = true;
    builder.template.system_keys.insert(ControllerDef {
        player: spec.player,
        walk,
        look,
        jump,
        operate,
        next_choice,
        grab,
        throw,
        sprint,
        crouch,
        zoom,
        max_zoom,
        speed,
        sprint_speed,
        crouch_speed,
        jump_speed,
        camera: spec.camera,
        camera_distance,
        stick_speed: spec.stick_speed.unwrap_or(180.0),
        mouse_speed: spec.mouse_speed.unwrap_or(0.1),
        eye: builder.spec.interactor.as_ref().map_or(head, |interactor| interactor.eye.into()),
    });
}
