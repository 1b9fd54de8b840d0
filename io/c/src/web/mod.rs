//! The calls that the npm package needs besides those of the header. They are no part of the C API.

mod allocator;
mod host;

use std::cell::RefCell;
use std::ffi::{CString, c_char};
use std::sync::{Mutex, PoisonError};

use cuework::net::Joining;
use cuework::{Error, Fault, Scene};
use serde_json::{Value, json};

use crate::boundary::{CueworkStatus, c_string, guard, list, out, text};
use crate::registry::Registry;
use crate::runner::Runner;
use crate::scene::{CueworkScene, SCENES, register};
use crate::simulation::{CueworkSimulation, give, mixer, to_json};
use host::Lent;

static JOININGS: Registry<Mutex<Joining>> = Registry::new("connection");

thread_local! {
    /// What was last lent. The page copies it at once.
    static TEXT: RefCell<CString> = RefCell::default();
    static SAMPLES: RefCell<Vec<f32>> = RefCell::default();
    /// Those of the last scene that had errors.
    static FAULTS: RefCell<Value> = RefCell::default();
}

fn lend(text: CString) -> *const c_char {
    TEXT.with_borrow_mut(|lent| {
        *lent = text;
        lent.as_ptr()
    })
}

fn describe(faults: &[Fault]) -> Value {
    let one = |Fault { code, file, line, column, message, help, .. }: &Fault| json!({ "code": code, "file": file, "line": line, "column": column, "message": message, "help": help });
    faults.iter().map(one).collect()
}

pub(crate) fn note_faults(error: &Error) {
    if let Error::Scene { faults, .. } = error {
        FAULTS.set(describe(faults));
    }
}

#[unsafe(no_mangle)]
pub extern "C" fn cuework_web_start() {
    host::start();
}

#[unsafe(no_mangle)]
pub extern "C" fn cuework_web_faults() -> *const c_char {
    lend(to_json(&FAULTS.take()))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuework_web_key_name(code: *const c_char) -> *const c_char {
    lend(c_string(unsafe { text(code, "code") }.ok().and_then(cuework::key_name).unwrap_or_default()))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuework_web_scene_read(
    entry: *const c_char,
    store: u32,
    scene: *mut CueworkScene,
) -> CueworkStatus {
    let store = Lent(store);
    guard(|| {
        unsafe { out(scene, "scene")?.write(register(Scene::read(text(entry, "entry")?, store)?)) };
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuework_web_scene_facts(scene: CueworkScene, facts: *mut *const c_char) -> CueworkStatus {
    guard(|| {
        let scene = &SCENES.get(scene.id)?.scene;
        unsafe { out(facts, "facts") }?.write(lend(to_json(&json!({
            "name": scene.name(),
            "tick_rate": scene.tick_rate(),
            "files": Vec::from_iter(scene.files()),
            "locales": Vec::from_iter(scene.locales()),
            "warnings": describe(scene.warnings()),
        }))));
        Ok(())
    })
}

/// Takes the events as one array of JSON, a predicting client's with their certainty.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuework_web_events(simulation: CueworkSimulation, json: *mut *const c_char) -> CueworkStatus {
    let take = |runner: &mut Runner, _: &mut _| {
        let is_served = matches!(runner, Runner::Served(..));
        let events = runner.events().into_iter().map(|(certainty, event)| {
            let mut text = crate::events::json(&event);
            if is_served {
                let word = ["confirmed", "predicted", "retracted"][certainty as usize];
                text.insert_str(text.len() - 1, &format!(r#","certainty":"{word}""#));
            }
            text
        });
        Ok(lend(c_string(&format!("[{}]", Vec::from_iter(events).join(",")))))
    };
    unsafe { give(simulation, (json, "json"), take) }
}

/// Lends all the sound that there is.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuework_web_mix(
    simulation: CueworkSimulation,
    samples: *mut *const f32,
    count: *mut usize,
) -> CueworkStatus {
    const BLOCK: usize = 2_048;
    guard(|| {
        let (give, mixer) = (unsafe { list((samples, "samples"), count) }?, mixer(simulation)?);
        SAMPLES.with_borrow_mut(|all| {
            all.clear();
            loop {
                let known = all.len();
                all.resize(known + BLOCK, 0.0);
                let mixed = mixer.mix(&mut all[known..]);
                if mixed < BLOCK {
                    return give(all.as_ptr(), known + mixed);
                }
            }
        });
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuework_web_join(
    address: *const c_char,
    socket: u32,
    player: u32,
    id: *mut u64,
) -> CueworkStatus {
    let socket = Box::new(Lent(socket));
    guard(|| {
        let joining = Joining::new(socket, unsafe { text(address, "address") }?, crate::input::player_of(player)?)?;
        unsafe { out(id, "id") }?.write(JOININGS.add(Mutex::new(joining)));
        Ok(())
    })
}

/// Gives the simulation once it has joined, and until then an id of 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuework_web_join_poll(id: u64, simulation: *mut CueworkSimulation) -> CueworkStatus {
    guard(|| {
        let joined = JOININGS.get(id)?.lock().unwrap_or_else(PoisonError::into_inner).poll()?;
        let joined = joined.map_or(CueworkSimulation { id: 0 }, crate::online::register_predictor);
        unsafe { out(simulation, "simulation") }?.write(joined);
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn cuework_web_join_destroy(id: u64) -> CueworkStatus {
    guard(|| JOININGS.remove(id).map(drop))
}
