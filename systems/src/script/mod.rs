//! The script actor. It runs objects' Lua callbacks, which read as a host does and act by commands.
//!
//! All that a script keeps is in its object's `Memory`, so this has nothing to save.

mod budget;
mod keys;
mod locale;
mod memory;
mod meter;
mod natives;
mod operators;
mod patterns;
pub(crate) mod protocol;
mod sandbox;
mod stack;
#[cfg(test)]
mod tests;
mod values;

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::convert::Infallible;
use std::sync::Arc;

use cuework_actors::protocol::{Memory, ObjectId, TraceLine, as_printed, seed_of};
use cuework_actors::scheduler::Scheduler;
use cuework_actors::store::{ActorStore, Judge, Judgement, ObjectRef};
use cuework_config::command::StoredCommand;
use cuework_config::{Name, Scene, ScriptDef, join_path, suggest};
use serde_json::Value;

use crate::Level;
use crate::protocol::commands::PlaySound;
use crate::protocol::{Command, Event, EventKind, Reply};
use crate::state::Names;
use crate::system::{KeyCompiler, Notice, Object, Phase, SceneRef, Step, System, SystemContext, World};
use sandbox::{Call, Outcome};

#[derive(Clone, Copy, PartialEq)]
enum Callback {
    Start,
    Tick,
    Input,
    CollisionEnter,
    CollisionExit,
    Keyframe,
    Event,
    CanExecute,
}

/// In the order of [`Callback`].
const NAMES: [&str; 8] =
    ["onStart", "onTick", "onInput", "onCollisionEnter", "onCollisionExit", "onKeyframe", "onEvent", "canExecute"];

/// Which callbacks each of a scene's scripts defines.
#[derive(Clone)]
pub(crate) struct Callbacks(Arc<[[bool; NAMES.len()]]>);

/// Whether a script defines each of [`NAMES`].
fn callbacks_of(script: &ScriptDef) -> [bool; NAMES.len()] {
    match sandbox::globals(script) {
        Ok(globals) => NAMES.map(|name| globals.iter().any(|global| global == name)),
        // It is taken to have them all, so that it fails in its first step.
        Err(_) => [true; _],
    }
}

impl Callbacks {
    pub fn new(scene: &Scene) -> Self {
        Self(scene.scripts.iter().map(callbacks_of).collect())
    }

    fn has(&self, owner: ObjectRef<'_>, callback: Callback) -> bool {
        owner.template.script.is_some_and(|script| self.0[script as usize][callback as usize])
    }
}

/// Gives the globals that look meant as callbacks and are none, each with the remedy; or the first syntax error and its line.
fn check_script(script: &ScriptDef) -> keys::ScriptCheck {
    sandbox::check(script).map_err(|(line, message)| (Some(line), message))?;
    let globals = sandbox::globals(script).unwrap_or_default();
    let is_callback = |global: &String| NAMES.contains(&global.as_str());
    let has_none = !globals.iter().any(is_callback);
    let is_near = |global: &str, name: &str| {
        strsim::damerau_levenshtein(&global.replace('_', "").to_lowercase(), &name.to_lowercase()) <= 1
    };
    let doubtful = globals
        .iter()
        .filter(|global| !is_callback(global) && (has_none || NAMES.iter().any(|name| is_near(global, name))));
    Ok(doubtful.map(|global| (global.clone(), suggest(global, NAMES, ""))).collect())
}

pub(crate) struct Scripts {
    callbacks: Callbacks,
    /// The objects that have yet to start, or that have a callback for Decide.
    due: BTreeSet<ObjectId>,
}

impl Scripts {
    /// `onStart`, `onInput` and `onTick`, one object after another.
    fn decide(&mut self, step: &mut Step<'_>) {
        let is_input = |event: &&Event| {
            use EventKind::{InputAxis, InputPressed, InputReleased};
            matches!(event.kind, InputPressed { .. } | InputReleased { .. } | InputAxis { .. })
        };
        let inputs: Vec<Value> = step.context().events().iter().filter(is_input).map(as_printed).collect();
        let (seconds, defined) = (Value::from(1.0 / f64::from(step.systems.level.rate.0)), &self.callbacks);
        self.due.retain(|&id| {
            run(step, defined, id, Callback::Start, &Value::Null);
            inputs.iter().for_each(|event| run(step, defined, id, Callback::Input, event));
            run(step, defined, id, Callback::Tick, &seconds);
            let store = step.scheduler.store();
            let owner = store.get(id).filter(|owner| owner.script(store.scene()).is_some());
            owner.is_some_and(|owner| defined.has(owner, Callback::Tick) || defined.has(owner, Callback::Input))
        });
    }

    /// Each of the step's events goes to the script of its object.
    fn report(&self, step: &mut Step<'_>) {
        let (defined, mut calls) = (&self.callbacks, Vec::new());
        for (owner, event) in step.context().heard_events().filter_map(|(owner, event)| Some((owner?, event))) {
            let own = match event.kind {
                EventKind::CollisionEnter { .. } => Some(Callback::CollisionEnter),
                EventKind::CollisionExit { .. } => Some(Callback::CollisionExit),
                EventKind::KeyframeReached { .. } => Some(Callback::Keyframe),
                EventKind::EffectEnded { .. } => continue,
                _ => None,
            };
            let callbacks = own.into_iter().chain([Callback::Event]).filter(|&callback| defined.has(owner, callback));
            calls.extend(callbacks.map(|callback| (owner.id, callback, as_printed(event))));
        }
        calls.iter().for_each(|(id, callback, event)| run(step, defined, *id, *callback, event));
    }
}

impl System for Scripts {
    const NAME: &'static str = "script";
    const CAN_VETO: bool = false;
    const TRAVELS: bool = false;

    type Settings = ();
    type Keys = ();
    type Command = Infallible;
    type Mail = ();
    type Event = ();
    type State = ();
    type Saved = ();

    fn key_compiler() -> Box<dyn KeyCompiler> {
        Box::new(keys::ScriptKeys)
    }

    fn is_needed(SceneRef(scene): SceneRef<'_>) -> bool {
        !scene.scripts.is_empty()
    }

    fn open((): (), world: World<'_>, _: &mut dyn FnMut(&str, String)) -> Self {
        Self::restore((), world)
    }

    fn save((): &(), _: Names<'_>) {}

    fn state(&self) -> Cow<'_, ()> {
        Cow::Borrowed(&())
    }

    fn restore((): (), world: World<'_>) -> Self {
        let objects = Self::is_needed(world.scene()).then(|| world.store.objects()).into_iter().flatten();
        let due = objects.filter(|owner| owner.template.script.is_some()).map(|owner| owner.id);
        Self { callbacks: world.systems.level.callbacks.clone(), due: due.collect() }
    }

    fn digest(&self) -> u64 {
        0
    }

    fn command(&mut self, command: Infallible, _: &mut SystemContext<'_>) -> Result<(), String> {
        match command {}
    }

    fn notice(&mut self, notice: Notice<'_>, _: &mut SystemContext<'_>) {
        if let Notice::Spawned(Object(owner)) = notice {
            self.due.extend(owner.template.script.map(|_| owner.id));
        }
    }

    fn has_turn(&self, phase: Phase) -> bool {
        phase == Phase::Report || (phase == Phase::Decide && !self.due.is_empty())
    }

    fn turn(&mut self, phase: Phase, step: &mut Step<'_>) {
        let _span = tracing::debug_span!("scripts").entered();
        if phase == Phase::Decide { self.decide(step) } else { self.report(step) }
    }

    fn summary(&self, world: World<'_>) -> Value {
        let (scene, scripted) =
            (world.store.scene(), || world.store.objects().filter(|owner| owner.template.script.is_some()));
        let files: Vec<_> = scene.scripts.iter().map(|script| &script.path).collect();
        let switched_off = scripted().filter(|owner| owner.script(scene).is_none()).count();
        serde_json::json!({ "files": files, "objects": scripted().count(), "switched_off": switched_off })
    }

    fn is_busy(&self, _: World<'_>) -> bool {
        true
    }
}

/// A reply without what the hash leaves out.
fn censored(reply: &Reply) -> Value {
    fn hide(value: &mut Value, keys: &[&str]) {
        if let Some(fields) = value.as_object_mut() {
            fields.retain(|key, _| !keys.contains(&key.as_str()));
        }
    }
    let mut value = as_printed(reply);
    match reply {
        Reply::Object(_) => hide(&mut value, &["particles"]),
        Reply::Scene(scene) if scene.levels.is_empty() => hide(&mut value, &["name"]),
        Reply::Text(_) => {
            hide(&mut value, &["extent"]);
            let glyphs = value["glyphs"].as_array_mut().into_iter().flatten();
            glyphs.for_each(|glyph| hide(glyph, &["line", "position", "advance"]));
        }
        _ => {}
    }
    value
}

/// Runs a callback without changing anything.
fn attempt(
    (store, owner, script): (&ActorStore, ObjectRef<'_>, &ScriptDef),
    callback: Callback,
    arguments: [&Value; 2],
    read: &dyn Fn(&Command) -> Result<Reply, String>,
) -> Result<(Memory, Outcome), String> {
    let memory = owner.memory().cloned().unwrap_or_default();
    let seed = || seed_of(&(store.scene().seed, owner.name().folded_hash(), owner.id));
    let random = memory.random.unwrap_or_else(seed);
    let call = Call {
        script,
        callback: NAMES[callback as usize],
        name: owner.name(),
        state: &memory.state,
        random,
        arguments,
        read: &|command| read(command).map(|reply| censored(&reply)),
    };
    crate::dice::hand_to(owner.template_id());
    let mut outcome = sandbox::call(&call)?;
    for command in &mut outcome.commands {
        // A command that names no object is for the script's own, which a player cannot always have.
        if let Command::Join(join) = command
            && join.object == *owner.name()
            && !owner.template.is_controlled
            && store.scene().players.is_some()
        {
            join.object = Name::default();
        }
        let Command::PlaySound(PlaySound { sound: Some(sound), .. }) = command else { continue };
        let path = join_path("", sound);
        if (path.starts_with('/') || path.starts_with("../") || path.contains(':'))
            && !store.scene().sounds.contains_key(&*path)
        {
            return Err(format!(
                "{}: `{sound}` is outside the scene's folder; list it in the scene's `sounds`",
                script.path
            ));
        }
    }
    let random = memory.random.or((outcome.random != random).then_some(0)).map(|_| outcome.random);
    let state = Some(std::mem::take(&mut outcome.state)).filter(|state| *state != *memory.state);
    Ok((Memory { random, state: state.map_or_else(|| memory.state.clone(), Arc::new), ..memory }, outcome))
}

/// Runs a callback if the object has it, and keeps what it leaves. One that fails leaves nothing.
fn run(step: &mut Step<'_>, defined: &Callbacks, id: ObjectId, callback: Callback, argument: &Value) {
    let (store, world) = (step.scheduler.store(), step.world());
    let Some((owner, script)) = store.get(id).and_then(|owner| Some((owner, owner.script(store.scene())?))) else {
        return;
    };
    let is_due = match callback {
        Callback::Start => owner.memory().is_none_or(|memory| !memory.has_started),
        _ => defined.has(owner, callback),
    };
    if !is_due {
        return;
    }
    let outcome = attempt((store, owner, script), callback, [argument, &Value::Null], &|read| world.read(read));
    step.visit(|context| {
        let (Some(owner), out) = (context.store.get(id), &mut *context.out) else { return };
        out.begin(|| {
            let (name, object, data) = (NAMES[callback as usize], owner.name().as_str(), argument.to_string());
            TraceLine { kind: "turn", name, object, system: Scripts::NAME, data, ..TraceLine::default() }
        });
        match outcome {
            Ok((memory, outcome)) => {
                for command in outcome.commands {
                    out.hold_command(id, StoredCommand::new(Box::new(command)));
                }
                out.remember(owner, Memory { has_started: true, ..memory });
            }
            Err(message) => out.fail_script(context.store, owner, message),
        }
    });
}

/// Asks `canExecute`. It is apart from the system, since a callback's own queries must ask it too.
struct CanExecute;

impl Judge for CanExecute {
    fn judge(&self, store: &ActorStore, owner: ObjectRef<'_>, group: &Name, instigator: Option<ObjectId>) -> Judgement {
        judge(store, owner, group, instigator)
    }
}

/// Has `canExecute` asked after every system, if any script defines it.
pub(crate) fn appoint_judge(level: &Level, scheduler: &mut Scheduler) {
    if level.callbacks.0.iter().any(|defined| defined[Callback::CanExecute as usize]) {
        scheduler.set_judge(level.systems.len(), Some(Arc::new(CanExecute)));
    }
}

fn judge(store: &ActorStore, owner: ObjectRef<'_>, group: &Name, instigator: Option<ObjectId>) -> Judgement {
    // It may query its own object, whose prompts would ask it again.
    let Some(index) = owner.template.script.filter(|_| !sandbox::is_running("canExecute")) else { return Ok(None) };
    let script = &store.scene().scripts[index as usize];
    if owner.script(store.scene()).is_none() {
        // A lock whose script has been switched off stays locked.
        return Ok(callbacks_of(script)[Callback::CanExecute as usize].then(Arc::default));
    }
    let instigator = instigator.and_then(|id| store.get(id)).map(|who| who.name().as_str());
    let read = |read: &Command| {
        crate::engine::answer_from_actors(store, read).unwrap_or_else(|| {
            Err("`canExecute` can only query objects and the scene; keep the rest in `self.state`".to_owned())
        })
    };
    let arguments = [&group.as_str().into(), &instigator.into()];
    let (memory, outcome) = attempt((store, owner, script), Callback::CanExecute, arguments, &read)?;
    if memory != owner.memory().cloned().unwrap_or_default() || !outcome.commands.is_empty() {
        let what = "change `self.state`, send commands or draw random numbers";
        return Err(format!("{}: `canExecute` cannot {what}, since prompts call it too; use `onEvent`", script.path));
    }
    Ok(outcome.refusal)
}
