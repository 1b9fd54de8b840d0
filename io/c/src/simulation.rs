//! Making a simulation, stepping it, its commands, and its reads.

use std::ffi::{CString, c_char};
use std::sync::{Mutex, PoisonError};

use cuework::command::Query;
use cuework::{Command, MixHandle, Reply, Scene, Simulation};

use crate::boundary::{CueworkStatus, Outcome, c_string, guard, invalid, out, text};
use crate::events::{CueworkEvent, CueworkTypedEvent, Lent};
use crate::registry::{IS_READING, Registry};
use crate::runner::Runner;
use crate::scene::{CueworkScene, SCENES, register};

/// One running world. An id of 0 is never valid.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct CueworkSimulation {
    /// It is never given twice.
    pub id: u64,
}

/// What each function last lent.
#[derive(Default)]
pub(crate) struct Loans {
    pub events: Lent<CueworkEvent>,
    pub typed_events: Lent<CueworkTypedEvent>,
    #[cfg(feature = "server")]
    pub messages: CString,
    pub hit: [CString; 2],
    reply: CString,
    pub voices: CString,
    pub names: [CString; 2],
    pub bytes: Vec<u8>,
    pub log: Vec<u8>,
    pub vertices: Vec<[f32; 3]>,
}

pub(crate) fn to_json(value: &impl serde::Serialize) -> CString {
    c_string(&serde_json::to_string(value).expect("events and replies are plain data"))
}

/// Submitting and mixing are apart from the rest, so that they never wait for a step.
struct World {
    submit: Box<dyn Fn(Command) -> Outcome + Send + Sync>,
    mixer: MixHandle,
    state: Mutex<(Runner, Loans)>,
}

static WORLDS: Registry<World> = Registry::new("simulation");

pub(crate) fn register_world(
    runner: Runner,
    submit: impl Fn(Command) -> Outcome + Send + Sync + 'static,
) -> CueworkSimulation {
    let (submit, mixer) = (Box::new(submit), runner.shown().mix_handle());
    CueworkSimulation { id: WORLDS.add(World { submit, mixer, state: Mutex::new((runner, Loans::default())) }) }
}

/// Runs `work` on a simulation, once no other call is.
pub(crate) fn turn(
    simulation: CueworkSimulation,
    work: impl FnOnce(&mut Runner, &mut Loans) -> Outcome,
) -> CueworkStatus {
    guard(|| {
        if IS_READING.get() {
            return Err(invalid("an asset reader cannot use a simulation; call after it has returned".to_owned()));
        }
        let world = WORLDS.get(simulation.id)?;
        let (runner, loans) = &mut *world.state.lock().unwrap_or_else(PoisonError::into_inner);
        work(runner, loans)
    })
}

/// The same for work that gives one value, which goes to the argument called `name`.
pub(crate) unsafe fn give<T>(
    simulation: CueworkSimulation,
    (result, name): (*mut T, &str),
    work: impl FnOnce(&mut Runner, &mut Loans) -> Outcome<T>,
) -> CueworkStatus {
    turn(simulation, |runner, loans| {
        unsafe { out(result, name) }?.write(work(runner, loans)?);
        Ok(())
    })
}

pub(crate) fn submit(simulation: CueworkSimulation, command: impl FnOnce() -> Outcome<Command>) -> CueworkStatus {
    guard(|| (WORLDS.get(simulation.id)?.submit)(command()?))
}

pub(crate) fn mixer(simulation: CueworkSimulation) -> Outcome<MixHandle> {
    Ok(WORLDS.get(simulation.id)?.mixer.clone())
}

unsafe fn make(
    simulation: *mut CueworkSimulation,
    threads: u32,
    scene: impl FnOnce() -> Outcome<Scene>,
) -> CueworkStatus {
    guard(|| {
        let (result, made) = (unsafe { out(simulation, "simulation") }?, Simulation::new(&scene()?, threads as usize));
        let intake = made.handle();
        result.write(register_world(Runner::Own(Box::new(made)), move |command| {
            intake.submit(command);
            Ok(())
        }));
        Ok(())
    })
}

/// Makes a simulation of `scene` at tick 0. `threads` counts the caller, so 1 starts no thread; 0 is one for each core.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuework_create(
    scene: CueworkScene,
    threads: u32,
    simulation: *mut CueworkSimulation,
) -> CueworkStatus {
    unsafe { make(simulation, threads, || Ok(SCENES.get(scene.id)?.scene.clone())) }
}

/// The same from a scene file.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuework_open(
    path: *const c_char,
    threads: u32,
    simulation: *mut CueworkSimulation,
) -> CueworkStatus {
    unsafe { make(simulation, threads, || Ok(Scene::open(text(path, "path")?)?)) }
}

/// Ends a simulation, its threads and its log. If the log cannot be finished, it says so and has ended all the same.
#[unsafe(no_mangle)]
pub extern "C" fn cuework_destroy(simulation: CueworkSimulation) -> CueworkStatus {
    turn(simulation, |ending, _| {
        WORLDS.remove(simulation.id)?;
        Ok(ending.confirmed().stop_recording()?)
    })
}

/// The scene that it runs now, under a new id, which must be destroyed too.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuework_scene(simulation: CueworkSimulation, scene: *mut CueworkScene) -> CueworkStatus {
    unsafe { give(simulation, (scene, "scene"), |runner, _| Ok(register(runner.shown().scene()))) }
}

unsafe fn command(json: *const c_char) -> Outcome<Command> {
    unsafe { text(json, "json") }?.parse().map_err(invalid)
}

/// Queues one command for the next step, without waiting. One that cannot be carried out gives "command_failed".
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuework_submit(simulation: CueworkSimulation, json: *const c_char) -> CueworkStatus {
    submit(simulation, || unsafe { command(json) })
}

/// Takes one step.
#[unsafe(no_mangle)]
pub extern "C" fn cuework_step(simulation: CueworkSimulation) -> CueworkStatus {
    turn(simulation, |runner, _| runner.step())
}

/// Takes as many steps as `seconds` covers, up to `max_steps`, for which 8 suits most games. `alpha` is the share of a
/// step that is left over, for cuework_frame. A predicting client keeps to its server's clock instead.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuework_advance(
    simulation: CueworkSimulation,
    seconds: f64,
    max_steps: u32,
    alpha: *mut f32,
) -> CueworkStatus {
    unsafe { give(simulation, (alpha, "alpha"), |runner, _| Ok(runner.advance(seconds, max_steps)?)) }
}

/// The number of steps taken.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuework_tick(simulation: CueworkSimulation, tick: *mut u64) -> CueworkStatus {
    unsafe { give(simulation, (tick, "tick"), |runner, _| Ok(runner.shown().tick())) }
}

/// Whether nothing but loops would go on moving without another command.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuework_is_settled(simulation: CueworkSimulation, is_settled: *mut bool) -> CueworkStatus {
    unsafe { give(simulation, (is_settled, "is_settled"), |runner, _| Ok(runner.shown().is_settled())) }
}

/// Turns "action_tick" events on or off for the objects whose names fit `objects`, which may hold "*" and "?".
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuework_subscribe_action_ticks(
    simulation: CueworkSimulation,
    objects: *const c_char,
    on: bool,
) -> CueworkStatus {
    turn(simulation, |runner, _| {
        unsafe { text(objects, "objects") }.map(|objects| runner.subscribe_action_ticks(objects, on))
    })
}

/// Has texts, labels and hints given in the language nearest to a tag such as "de-AT", or with NULL in the default.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuework_set_locale(simulation: CueworkSimulation, tag: *const c_char) -> CueworkStatus {
    turn(simulation, |runner, _| {
        let tag = if tag.is_null() { None } else { Some(unsafe { text(tag, "tag") }?) };
        Ok(runner.set_locale(tag)?)
    })
}

/// Answers a read, such as a "query" or a "raycast", at once, and lends the answer in JSON: "null" for nothing.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuework_read(
    simulation: CueworkSimulation,
    json: *const c_char,
    reply: *mut *const c_char,
) -> CueworkStatus {
    unsafe {
        give(simulation, (reply, "reply"), |runner, loans| {
            loans.reply = to_json(&runner.shown().read(command(json)?)?);
            Ok(loans.reply.as_ptr())
        })
    }
}

/// Serves the tracing dashboard at a loopback address such as "127.0.0.1:0", and lends its URL as `cuework_read` does.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuework_dashboard(
    simulation: CueworkSimulation,
    address: *const c_char,
    url: *mut *const c_char,
) -> CueworkStatus {
    unsafe {
        give(simulation, (url, "url"), |runner, loans| {
            loans.reply =
                std::ffi::CString::new(runner.confirmed().dashboard(text(address, "address")?)?).unwrap_or_default();
            Ok(loans.reply.as_ptr())
        })
    }
}

/// Ends the dashboard, with its threads and its history.
#[unsafe(no_mangle)]
pub extern "C" fn cuework_close_dashboard(simulation: CueworkSimulation) -> CueworkStatus {
    turn(simulation, |runner, _| {
        runner.confirmed().close_dashboard();
        Ok(())
    })
}

/// Writes the three metres by which the ground moved, in the last step, under an object that the host owns.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuework_ground_delta(
    simulation: CueworkSimulation,
    object: *const c_char,
    delta: *mut f32,
) -> CueworkStatus {
    let ask = |runner: &mut Runner, _: &mut Loans| {
        let object = unsafe { text(object, "object") }?;
        let delta = if let Reply::Object(view) = runner.shown().read(Query::new().object(object))? {
            view.ground_delta
        } else {
            None
        };
        delta.ok_or_else(|| invalid(format!("`{object}` is not the host's; give it `owner = \"host\"`")))
    };
    unsafe { give(simulation, (delta.cast::<[f32; 3]>(), "delta"), ask) }
}
