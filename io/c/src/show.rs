//! What a host draws and plays.

use std::ffi::c_char;

use cuework::{NodeId, Simulation, TextFrame, TextId};

use crate::boundary::{CueworkStatus, Outcome, Refusal, c_string, guard, list, null, out, text};
use crate::layout::{CueworkGlyph, CueworkGlyphShape, CueworkPose};
use crate::runner::Runner;
use crate::simulation::{CueworkSimulation, Loans, give, mixer, to_json, turn};

fn stale(what: String) -> Refusal {
    Refusal(CueworkStatus::CueworkStaleId, format!("there is no {what}; it is gone, or never was"))
}

fn living(world: &Simulation, node: u32) -> Outcome<NodeId> {
    world.node_name(NodeId(node)).map(|_| NodeId(node)).ok_or_else(|| stale(format!("node {node}")))
}

fn frame(world: &Simulation, text: u32) -> Outcome<TextFrame<'_>> {
    world.text(TextId(text)).ok_or_else(|| stale(format!("text {text}")))
}

/// Lends a list of Rust's records as the C ones that are laid out alike.
unsafe fn lend<Ours, Theirs>(
    simulation: CueworkSimulation,
    first: (*mut *const Theirs, &str),
    count: *mut usize,
    work: impl for<'a> FnOnce(&'a mut Runner, &'a mut Loans) -> Outcome<&'a [Ours]>,
) -> CueworkStatus {
    turn(simulation, |runner, loans| {
        let (lend, items) = (unsafe { list(first, count) }?, work(runner, loans)?);
        lend(items.as_ptr().cast(), items.len());
        Ok(())
    })
}

/// Lends the world poses of the nodes that changed since the last call: at first, of all. `alpha` blends from the tick
/// before (0) to the present one (1).
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuework_poses(
    simulation: CueworkSimulation,
    alpha: f32,
    poses: *mut *const CueworkPose,
    count: *mut usize,
) -> CueworkStatus {
    unsafe { lend(simulation, (poses, "poses"), count, |runner, _| Ok(runner.poses(alpha))) }
}

/// The id that an object's node has in poses.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuework_node_id(
    simulation: CueworkSimulation,
    object: *const c_char,
    node: *const c_char,
    id: *mut u32,
) -> CueworkStatus {
    unsafe {
        give(simulation, (id, "id"), |runner, _| {
            let (object, node) = (text(object, "object")?, text(node, "node")?);
            runner.shown().node_id(object, node).map(|id| id.0).ok_or_else(|| stale(format!("node `{object}/{node}`")))
        })
    }
}

/// Lends the names of a node and of its object.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuework_node_name(
    simulation: CueworkSimulation,
    id: u32,
    object: *mut *const c_char,
    node: *mut *const c_char,
) -> CueworkStatus {
    turn(simulation, |runner, loans| {
        let results = unsafe { (out(object, "object")?, out(node, "node")?) };
        let (object, node) = runner.shown().node_name(NodeId(id)).ok_or_else(|| stale(format!("node {id}")))?;
        loans.names = [object, node].map(|name| c_string(name.as_str()));
        results.0.write(loans.names[0].as_ptr());
        results.1.write(loans.names[1].as_ptr());
        Ok(())
    })
}

/// Lends `count` column-major matrices of 16 floats: one for each joint of a node's glTF mesh, from its space to the node's.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuework_joints(
    simulation: CueworkSimulation,
    node: u32,
    alpha: f32,
    matrices: *mut *const f32,
    count: *mut usize,
) -> CueworkStatus {
    unsafe {
        lend(simulation, (matrices, "matrices"), count, |runner, _| {
            let node = living(runner.shown(), node)?;
            Ok(runner.joints(node, alpha))
        })
    }
}

/// Lends that mesh's morph weights.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuework_morphs(
    simulation: CueworkSimulation,
    node: u32,
    weights: *mut *const f32,
    count: *mut usize,
) -> CueworkStatus {
    unsafe {
        lend(simulation, (weights, "weights"), count, |runner, _| {
            Ok(runner.shown().morphs(living(runner.shown(), node)?))
        })
    }
}

/// Lends `count` vertices of 3 floats: that mesh in the node's space, morphed, skinned and bulged.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuework_vertices(
    simulation: CueworkSimulation,
    node: u32,
    vertices: *mut *const f32,
    count: *mut usize,
) -> CueworkStatus {
    unsafe {
        lend(simulation, (vertices, "vertices"), count, |runner, loans| {
            loans.vertices = runner.shown().vertices(living(runner.shown(), node)?);
            Ok(&loans.vertices)
        })
    }
}

/// The id of a text.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuework_text_id(
    simulation: CueworkSimulation,
    name: *const c_char,
    id: *mut u32,
) -> CueworkStatus {
    unsafe {
        give(simulation, (id, "id"), |runner, _| {
            let name = text(name, "name")?;
            runner.shown().scene().text_id(name).map(|id| id.0).ok_or_else(|| stale(format!("text `{name}`")))
        })
    }
}

/// Lends a text's glyphs as they stand in this tick.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuework_glyphs(
    simulation: CueworkSimulation,
    text: u32,
    glyphs: *mut *const CueworkGlyph,
    count: *mut usize,
) -> CueworkStatus {
    unsafe { lend(simulation, (glyphs, "glyphs"), count, |runner, _| Ok(frame(runner.shown(), text)?.glyphs)) }
}

/// Lends the outlines that draw them. They change only with the wording.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuework_glyph_shapes(
    simulation: CueworkSimulation,
    text: u32,
    shapes: *mut *const CueworkGlyphShape,
    count: *mut usize,
) -> CueworkStatus {
    unsafe { lend(simulation, (shapes, "shapes"), count, |runner, _| Ok(frame(runner.shown(), text)?.shapes)) }
}

/// Lends the voices that are playing, as a JSON array.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuework_voices(simulation: CueworkSimulation, json: *mut *const c_char) -> CueworkStatus {
    unsafe {
        give(simulation, (json, "json"), |runner, loans| {
            loans.voices = to_json(&runner.shown().voices());
            Ok(loans.voices.as_ptr())
        })
    }
}

/// Fills `capacity` samples, left then right, with the sound of the steps taken since the last call, and then silence.
/// `count` is the number before the silence. It never waits for another call, so an audio thread may make it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuework_mix(
    simulation: CueworkSimulation,
    samples: *mut f32,
    capacity: usize,
    count: *mut usize,
) -> CueworkStatus {
    guard(|| {
        let (mixer, count) = (mixer(simulation)?, unsafe { out(count, "count") }?);
        if samples.is_null() {
            return Err(null("samples"));
        }
        // Rust may not look at memory that was never written.
        unsafe { samples.write_bytes(0, capacity) };
        count.write(mixer.mix(unsafe { std::slice::from_raw_parts_mut(samples, capacity) }));
        Ok(())
    })
}
