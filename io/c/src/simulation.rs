//! Making a simulation, stepping it, and its commands and events.

use std::ffi::{CString, c_char};
use std::sync::{Mutex, PoisonError};

use cuework::command::{MoveTo, Query};
use cuework::{Command, Handle, Reply, Scene, Simulation};

use crate::boundary::{CueworkStatus, Outcome, c_string, guard, invalid, list, null, out, text};
use crate::registry::{IS_READING, Registry};
use crate::scene::{CueworkScene, SCENES, register};

/// One running world. An id of 0 is never valid.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct CueworkSimulation {
    /// It is never given twice.
    pub id: u64,
}

/// Something that happened.
#[repr(C)]
pub struct CueworkEvent {
    /// The step in which it happened.
    pub tick: u64,
    /// Not 0 while a rollback could reach it. A "retracted" event has that of the event that it takes back.
    pub identity: u64,
    /// Such as "action_started".
    pub kind: *const c_char,
    /// The name of its object, or "".
    pub object: *const c_char,
    /// All of it, as `cuework run --json` prints it.
    pub json: *const c_char,
}

// Its pointers are into the strings that are kept beside it.
unsafe impl Send for CueworkEvent {}

/// What each function last lent.
#[derive(Default)]
pub(crate) struct Loans {
    events: Vec<CueworkEvent>,
    event_texts: Vec<CString>,
    reply: CString,
    pub voices: CString,
    pub names: [CString; 2],
    pub bytes: Vec<u8>,
    pub vertices: Vec<[f32; 3]>,
}

pub(crate) fn to_json(value: &impl serde::Serialize) -> CString {
    c_string(&serde_json::to_string(value).expect("events and replies are plain data"))
}

struct World {
    /// Apart from the rest, so that submitting never waits for a step.
    intake: Handle,
    state: Mutex<(Simulation, Loans)>,
}

static WORLDS: Registry<World> = Registry::new("simulation");

/// Runs `work` on a simulation.
pub(crate) fn with(
    simulation: CueworkSimulation,
    work: impl FnOnce(&mut Simulation, &mut Loans) -> Outcome,
) -> CueworkStatus {
    guard(|| {
        if IS_READING.get() {
            return Err(invalid("an asset reader cannot use a simulation; call after it has returned".to_owned()));
        }
        let world = WORLDS.get(simulation.id)?;
        let (simulation, loans) = &mut *world.state.lock().unwrap_or_else(PoisonError::into_inner);

        work(simulation, loans)
    })
}

/// The same for work that gives one value, which goes to the argument called `name`.
pub(crate) unsafe fn give<T>(
    simulation: CueworkSimulation,
    (result, name): (*mut T, &str),
    work: impl FnOnce(&mut Simulation, &mut Loans) -> Outcome<T>,
) -> CueworkStatus {
    with(simulation, |simulation, loans| {
        unsafe { out(result, name) }?.write(work(simulation, loans)?);
        Ok(())
    })
}

unsafe fn make(
    simulation: *mut CueworkSimulation,
    threads: u32,
    scene: impl FnOnce() -> Outcome<Scene>,
) -> CueworkStatus {
    guard(|| {
        let (result, made) = (unsafe { out(simulation, "simulation") }?, Simulation::new(&scene()?, threads as usize));
        let world = World { intake: made.handle(), state: Mutex::new((made, Loans::default())) };
        result.write(CueworkSimulation { id: WORLDS.add(world) });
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
    with(simulation, |ending, _| {
        WORLDS.remove(simulation.id)?;
        Ok(ending.stop_recording()?)
    })
}

/// The scene that it runs now, under a new id, which must be destroyed too.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuework_scene(simulation: CueworkSimulation, scene: *mut CueworkScene) -> CueworkStatus {
    unsafe { give(simulation, (scene, "scene"), |simulation, _| Ok(register(simulation.scene()))) }
}

unsafe fn command(json: *const c_char) -> Outcome<Command> {
    unsafe { text(json, "json") }?.parse().map_err(invalid)
}

/// Queues one command for the next step, without waiting. One that cannot be carried out gives "command_failed".
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuework_submit(simulation: CueworkSimulation, json: *const c_char) -> CueworkStatus {
    guard(|| {
        WORLDS.get(simulation.id)?.intake.submit(unsafe { command(json) }?);
        Ok(())
    })
}

/// Submits "move_to", with three metres and three degrees. `rotation` may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuework_move_to(
    simulation: CueworkSimulation,
    object: *const c_char,
    position: *const f32,
    rotation: *const f32,
) -> CueworkStatus {
    guard(|| {
        let [position, rotation] =
            [position, rotation].map(|three| unsafe { three.cast::<[f32; 3]>().as_ref() }.copied());
        let mut order = MoveTo::new(unsafe { text(object, "object") }?, position.ok_or_else(|| null("position"))?);
        order.rotation = rotation;
        WORLDS.get(simulation.id)?.intake.submit(order);
        Ok(())
    })
}

/// Takes one step.
#[unsafe(no_mangle)]
pub extern "C" fn cuework_step(simulation: CueworkSimulation) -> CueworkStatus {
    with(simulation, |simulation, _| Ok(simulation.step()?))
}

/// Takes as many steps as `seconds` covers, up to `max_steps`, for which 8 suits most games. `alpha` is the share of a
/// step that is left over, for cuework_poses.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuework_advance(
    simulation: CueworkSimulation,
    seconds: f64,
    max_steps: u32,
    alpha: *mut f32,
) -> CueworkStatus {
    unsafe { give(simulation, (alpha, "alpha"), |simulation, _| Ok(simulation.advance(seconds, max_steps)?)) }
}

/// The number of steps taken.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuework_tick(simulation: CueworkSimulation, tick: *mut u64) -> CueworkStatus {
    unsafe { give(simulation, (tick, "tick"), |simulation, _| Ok(simulation.tick())) }
}

/// Whether nothing but loops would go on moving without another command.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuework_is_settled(simulation: CueworkSimulation, is_settled: *mut bool) -> CueworkStatus {
    unsafe { give(simulation, (is_settled, "is_settled"), |simulation, _| Ok(simulation.is_settled())) }
}

/// Takes the events since the last call, and lends them. They pile up until they are taken.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuework_events(
    simulation: CueworkSimulation,
    events: *mut *const CueworkEvent,
    count: *mut usize,
) -> CueworkStatus {
    with(simulation, |simulation, loans| {
        let lend = unsafe { list((events, "events"), count) }?;
        loans.event_texts.clear();
        let mut keep = |text| {
            loans.event_texts.push(text);
            loans.event_texts[loans.event_texts.len() - 1].as_ptr()
        };
        let lent = simulation.events().map(|event| CueworkEvent {
            tick: event.tick,
            identity: event.identity.map_or(0, |identity| identity.0.get()),
            kind: keep(c_string(event.kind.name())),
            object: keep(c_string(event.kind.object().map_or("", |name| name.as_str()))),
            json: keep(to_json(&event)),
        });
        loans.events = lent.collect();
        lend(loans.events.as_ptr(), loans.events.len());
        Ok(())
    })
}

/// Turns "action_tick" events on or off for the objects whose names fit `objects`, which may hold "*" and "?".
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuework_subscribe_action_ticks(
    simulation: CueworkSimulation,
    objects: *const c_char,
    on: bool,
) -> CueworkStatus {
    with(simulation, |simulation, _| {
        unsafe { text(objects, "objects") }.map(|objects| simulation.subscribe_action_ticks(objects, on))
    })
}

/// Has texts, labels and hints given in the language nearest to a tag such as "de-AT", or with NULL in the default.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuework_set_locale(simulation: CueworkSimulation, tag: *const c_char) -> CueworkStatus {
    with(simulation, |simulation, _| {
        let tag = if tag.is_null() { None } else { Some(unsafe { text(tag, "tag") }?) };
        Ok(simulation.set_locale(tag)?)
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
        give(simulation, (reply, "reply"), |simulation, loans| {
            loans.reply = to_json(&simulation.read(command(json)?)?);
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
        give(simulation, (url, "url"), |simulation, loans| {
            loans.reply = std::ffi::CString::new(simulation.dashboard(text(address, "address")?)?).unwrap_or_default();
            Ok(loans.reply.as_ptr())
        })
    }
}

/// Ends the dashboard, with its threads and its history.
#[unsafe(no_mangle)]
pub extern "C" fn cuework_close_dashboard(simulation: CueworkSimulation) -> CueworkStatus {
    with(simulation, |simulation, _| {
        simulation.close_dashboard();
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
    let ask = |simulation: &mut Simulation, _: &mut Loans| {
        let object = unsafe { text(object, "object") }?;
        let delta = if let Reply::Object(view) = simulation.read(Query::new().object(object))? {
            view.ground_delta
        } else {
            None
        };
        delta.ok_or_else(|| invalid(format!("`{object}` is not the host's; give it `owner = \"host\"`")))
    };
    unsafe { give(simulation, (delta.cast::<[f32; 3]>(), "delta"), ask) }
}
