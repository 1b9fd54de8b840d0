//! Snapshots, saves, reloads and logs.

use std::ffi::c_char;

use cuework::{Replay, Snapshot};

use crate::boundary::{CueworkStatus, guard, invalid, list, null, out, text};
use crate::registry::Registry;
use crate::runner::{REPLAYED, Runner};
use crate::scene::{CueworkScene, SCENES};
use crate::simulation::{CueworkSimulation, give, register_world, turn};

/// A simulation between two steps, in memory. An id of 0 is never valid.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct CueworkSnapshot {
    /// It is never given twice.
    pub id: u64,
}

/// How far a replay has got.
#[repr(C)]
pub struct CueworkPlayback {
    /// The steps of its log that it has yet to take.
    pub steps_left: u64,
    /// Whether they are checked against the log's hashes, which those of another simulation version cannot be.
    pub is_checked: bool,
}

static SNAPSHOTS: Registry<Snapshot> = Registry::new("snapshot");

/// A hash of all state that can affect a later step.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuework_hash(simulation: CueworkSimulation, hash: *mut u64) -> CueworkStatus {
    unsafe { give(simulation, (hash, "hash"), |runner, _| Ok(runner.confirmed().hash())) }
}

/// Copies the state, without the commands that are queued.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuework_snapshot(
    simulation: CueworkSimulation,
    snapshot: *mut CueworkSnapshot,
) -> CueworkStatus {
    unsafe {
        give(simulation, (snapshot, "snapshot"), |runner, _| {
            Ok(CueworkSnapshot { id: SNAPSHOTS.add(runner.confirmed().snapshot()?) })
        })
    }
}

/// Lets go of a snapshot.
#[unsafe(no_mangle)]
pub extern "C" fn cuework_snapshot_destroy(snapshot: CueworkSnapshot) -> CueworkStatus {
    guard(|| SNAPSHOTS.remove(snapshot.id).map(drop))
}

/// Goes back, or on, to a snapshot of the same scene. Steps that are taken again give only new and "retracted" events.
#[unsafe(no_mangle)]
pub extern "C" fn cuework_restore(simulation: CueworkSimulation, snapshot: CueworkSnapshot) -> CueworkStatus {
    turn(simulation, |runner, _| Ok(runner.own()?.restore(&*SNAPSHOTS.get(snapshot.id)?)?))
}

/// Makes a restore a retry rather than a rollback: the steps to come give all their events and sound, and retract none.
#[unsafe(no_mangle)]
pub extern "C" fn cuework_forget_future(simulation: CueworkSimulation) -> CueworkStatus {
    turn(simulation, |runner, _| {
        runner.own()?.forget_future();
        Ok(())
    })
}

/// Writes a save to the file `slot`. It replaces only an older save, and leaves that whole if it fails.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuework_save(simulation: CueworkSimulation, slot: *const c_char) -> CueworkStatus {
    turn(simulation, |runner, _| Ok(runner.confirmed().save(unsafe { text(slot, "slot") }?)?))
}

/// Resumes from the save in the file `slot`, also in a scene that has changed since. One that is refused changes nothing.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuework_load(simulation: CueworkSimulation, slot: *const c_char) -> CueworkStatus {
    turn(simulation, |runner, _| Ok(runner.own()?.load(unsafe { text(slot, "slot") }?)?))
}

/// Lends what cuework_save would write.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuework_save_bytes(
    simulation: CueworkSimulation,
    bytes: *mut *const u8,
    count: *mut usize,
) -> CueworkStatus {
    turn(simulation, |runner, loans| {
        let lend = unsafe { list((bytes, "bytes"), count) }?;
        loans.bytes = runner.confirmed().save_bytes()?;
        lend(loans.bytes.as_ptr(), loans.bytes.len());
        Ok(())
    })
}

/// The same as cuework_load, from memory.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuework_load_bytes(
    simulation: CueworkSimulation,
    bytes: *const u8,
    count: usize,
) -> CueworkStatus {
    turn(simulation, |runner, _| match bytes.is_null() {
        true => Err(null("bytes")),
        false => Ok(runner.own()?.load_bytes(unsafe { std::slice::from_raw_parts(bytes, count) })?),
    })
}

/// Lets loads drop most of a save, as that of another level. By default they refuse to.
#[unsafe(no_mangle)]
pub extern "C" fn cuework_allow_state_loss(simulation: CueworkSimulation, on: bool) -> CueworkStatus {
    turn(simulation, |runner, _| {
        runner.own()?.allow_state_loss(on);
        Ok(())
    })
}

/// Swaps in an edited scene, and carries the state over by name. Node ids and text ids may change.
#[unsafe(no_mangle)]
pub extern "C" fn cuework_reload_scene(simulation: CueworkSimulation, scene: CueworkScene) -> CueworkStatus {
    turn(simulation, |runner, _| Ok(runner.own()?.reload_scene(&SCENES.get(scene.id)?.scene)?))
}

/// Logs everything from now on to `path`, for `cuework replay`. It ends any earlier recording.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuework_record(simulation: CueworkSimulation, path: *const c_char) -> CueworkStatus {
    turn(simulation, |runner, _| Ok(runner.confirmed().record(unsafe { text(path, "path") }?)?))
}

/// Finishes the log and waits for the disk.
#[unsafe(no_mangle)]
pub extern "C" fn cuework_stop_recording(simulation: CueworkSimulation) -> CueworkStatus {
    turn(simulation, |runner, _| Ok(runner.confirmed().stop_recording()?))
}

/// The same as cuework_record, for a host that keeps its files itself.
#[unsafe(no_mangle)]
pub extern "C" fn cuework_record_in_memory(simulation: CueworkSimulation) -> CueworkStatus {
    turn(simulation, |runner, _| Ok(runner.confirmed().record_in_memory()?))
}

/// Takes what a log in memory has grown by since the last call, and lends it. Joined, the pieces replay at any time.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuework_take_log(
    simulation: CueworkSimulation,
    bytes: *mut *const u8,
    count: *mut usize,
) -> CueworkStatus {
    turn(simulation, |runner, loans| {
        let lend = unsafe { list((bytes, "bytes"), count) }?;
        loans.log = runner.confirmed().take_log()?;
        lend(loans.log.as_ptr(), loans.log.len());
        Ok(())
    })
}

/// Makes a simulation that plays a log, and takes no commands. A step that differs from the log's is CUEWORK_BAD_FILE.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuework_replay(
    bytes: *const u8,
    count: usize,
    simulation: *mut CueworkSimulation,
) -> CueworkStatus {
    guard(|| {
        let result = unsafe { out(simulation, "simulation") }?;
        let log = (!bytes.is_null()).then(|| unsafe { std::slice::from_raw_parts(bytes, count) });
        let replay = Box::new(Replay::new(log.ok_or_else(|| null("bytes"))?)?);
        result.write(register_world(Runner::Replayed(replay), |_| Err(invalid(REPLAYED.to_owned()))));
        Ok(())
    })
}

/// How far a replay has got.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuework_playback(
    simulation: CueworkSimulation,
    playback: *mut CueworkPlayback,
) -> CueworkStatus {
    let ask = |runner: &mut Runner, _: &mut _| match runner {
        Runner::Replayed(replay) => {
            Ok(CueworkPlayback { steps_left: replay.steps_left(), is_checked: replay.is_checked() })
        }
        _ => Err(invalid("this simulation has no log to play; make it by `replay`".to_owned())),
    };
    unsafe { give(simulation, (playback, "playback"), ask) }
}
