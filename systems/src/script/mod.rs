//! The script actor. It runs objects' Lua callbacks, which read as a host does and act by commands.
//!
//! All that a script keeps is in its object's `Memory`, so this has nothing to save.

mod budget;
mod meter;
mod natives;
mod operators;
mod patterns;
mod sandbox;
mod values;

use std::collections::BTreeSet;
use std::sync::Arc;

use cuework_actors::protocol::{Event, EventKind, Reply, as_printed};
use cuework_actors::runtime::{ActorStore, Memory, Notice, ObjectId, ObjectRef, Scheduler, seed_of};
use cuework_config::command::PlaySound;
use cuework_config::{Command, Name, Scene, ScriptDef, join_path, suggest};
use serde_json::Value;

use crate::ensemble::SystemSet;
use crate::{Level, reads};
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
pub fn check_script(script: &ScriptDef) -> cuework_config::ScriptCheck {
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
    pub fn new(level: &Level, store: &ActorStore) -> Self {
        let objects = (!level.scripts.is_empty()).then(|| store.objects()).into_iter().flatten();
        let due = objects.filter(|owner| owner.template.script.is_some()).map(|owner| owner.id);
        Self { callbacks: level.callbacks.clone(), due: due.collect() }
    }

    /// Has `canExecute` asked, if any script defines it.
    pub fn attend(&self, scheduler: &mut Scheduler) {
        if self.callbacks.0.iter().any(|defined| defined[Callback::CanExecute as usize]) {
            scheduler.appoint(judge);
        }
    }

    pub fn notice(&mut self, notice: &Notice, store: &ActorStore) {
        if let Notice::Arrived(id) = *notice {
            self.due.extend(store.get(id).and_then(|owner| owner.template.script).map(|_| id));
        }
    }

    /// Whether some script runs in every step.
    pub fn has_ticks(&self, store: &ActorStore) -> bool {
        self.due.iter().filter_map(|&id| store.get(id)).any(|owner| self.callbacks.has(owner, Callback::Tick))
    }

    /// The end of Decide: `onStart`, `onInput` and `onTick`, one object after another.
    pub fn decide(systems: &mut SystemSet, scheduler: &mut Scheduler) {
        if systems.scripts.due.is_empty() {
            return;
        }
        let _span = tracing::debug_span!("scripts").entered();
        let is_input = |event: &&Event| {
            use EventKind::{InputAxis, InputPressed, InputReleased};
            matches!(event.kind, InputPressed { .. } | InputReleased { .. } | InputAxis { .. })
        };
        let inputs: Vec<Value> = scheduler.events().filter(is_input).map(as_printed).collect();
        let seconds = Value::from(1.0 / f64::from(scheduler.store().scene().rate.0));
        let mut due = std::mem::take(&mut systems.scripts.due);
        due.retain(|&id| {
            run(systems, scheduler, id, Callback::Start, &Value::Null);
            inputs.iter().for_each(|event| run(systems, scheduler, id, Callback::Input, event));
            run(systems, scheduler, id, Callback::Tick, &seconds);
            let (store, defined) = (scheduler.store(), &systems.scripts.callbacks);
            let owner = store.get(id).filter(|owner| owner.script(store.scene()).is_some());
            owner.is_some_and(|owner| defined.has(owner, Callback::Tick) || defined.has(owner, Callback::Input))
        });
        systems.scripts.due = due;
    }

    /// The end of Finish: each of the step's events goes to the script of its object.
    pub fn finish(systems: &SystemSet, scheduler: &mut Scheduler) {
        let defined = &systems.scripts.callbacks;
        if defined.0.is_empty() {
            return;
        }
        let _span = tracing::debug_span!("scripts").entered();
        let mut calls = Vec::new();
        for (owner, event) in scheduler.events_of_objects() {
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
        calls.iter().for_each(|(id, callback, event)| run(systems, scheduler, *id, *callback, event));
    }
}

/// A reply without what the hash leaves out.
fn censored(reply: &Reply) -> Value {
    fn hide(value: &mut Value, keys: &[&str]) {
        value.as_object_mut().into_iter().for_each(|fields| fields.retain(|key, _| !keys.contains(&key.as_str())));
    }
    let mut value = as_printed(reply);
    match reply {
        Reply::Object(_) => hide(&mut value, &["particles"]),
        Reply::Scene(_) => hide(&mut value, &["name"]),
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
    let mut outcome = sandbox::call(&call)?;
    for command in &outcome.commands {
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
fn run(systems: &SystemSet, scheduler: &mut Scheduler, id: ObjectId, callback: Callback, argument: &Value) {
    let store = scheduler.store();
    let Some((owner, script)) = store.get(id).and_then(|owner| Some((owner, owner.script(store.scene())?))) else {
        return;
    };
    let is_due = match callback {
        Callback::Start => owner.memory().is_none_or(|memory| !memory.has_started),
        _ => systems.scripts.callbacks.has(owner, callback),
    };
    if !is_due {
        return;
    }
    let read = |read: &Command| reads::answer(scheduler, systems, read);
    let outcome = attempt((store, owner, script), callback, [argument, &Value::Null], &read);
    scheduler.enter_script(id, NAMES[callback as usize], argument);
    scheduler.visit(|context| match (context.store.get(id), outcome) {
        (Some(owner), Ok((memory, outcome))) => {
            context.keep(owner, Memory { has_started: true, ..memory }, outcome.commands)
        }
        (Some(owner), Err(message)) => context.fail(owner, message),
        (None, _) => {}
    });
}

/// `canExecute`.
fn judge(
    store: &ActorStore,
    owner: ObjectRef<'_>,
    group: &Name,
    instigator: Option<ObjectId>,
) -> Result<Option<Arc<str>>, String> {
    // It may query its own object, whose prompts would ask it again.
    let Some(index) = owner.template.script.filter(|_| !sandbox::is_running("canExecute")) else { return Ok(None) };
    let script = &store.scene().scripts[index as usize];
    if owner.script(store.scene()).is_none() {
        // A lock whose script has been switched off stays locked.
        return Ok(callbacks_of(script)[Callback::CanExecute as usize].then(Arc::default));
    }
    let instigator = instigator.and_then(|id| store.get(id)).map(|who| who.name().as_str());
    let read = |read: &Command| {
        reads::of_actors(store, read).unwrap_or_else(|| {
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
