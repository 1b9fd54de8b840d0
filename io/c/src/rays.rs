//! Raycasts, with no JSON.

use std::ffi::c_char;

use cuework::Reply;
use cuework::command::Raycast;

use crate::boundary::{CueworkStatus, c_string};
use crate::input::optional;
use crate::simulation::{CueworkSimulation, give};

/// A ray to cast.
#[repr(C)]
pub struct CueworkRay {
    /// In the world.
    pub origin: [f32; 3],
    /// Of any length but 0.
    pub direction: [f32; 3],
    /// Metres, or 0 for any.
    pub max_distance: f32,
    /// Whether triggers count.
    pub triggers: bool,
    /// Only colliders on this channel count. It may be null.
    pub channel: *const c_char,
    /// An object whose colliders do not count. It may be null.
    pub ignore: *const c_char,
}

/// Where a ray first meets a collider.
#[repr(C)]
pub struct CueworkHit {
    /// The collider's object, or NULL if the ray meets nothing.
    pub object: *const c_char,
    /// The collider's node, or NULL.
    pub node: *const c_char,
    /// In the world.
    pub point: [f32; 3],
    /// That of the surface. It is zero if the ray began inside.
    pub normal: [f32; 3],
    /// Metres from the origin.
    pub distance: f32,
}

/// Casts a ray at once, and lends the names of what it meets.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuework_raycast(
    simulation: CueworkSimulation,
    ray: CueworkRay,
    hit: *mut CueworkHit,
) -> CueworkStatus {
    unsafe {
        give(simulation, (hit, "hit"), |runner, loans| {
            let mut cast = Raycast::new(ray.origin, ray.direction).triggers(ray.triggers);
            cast.max_distance =
                Some(ray.max_distance.into()).filter(|&metres| metres != 0.0 && metres != f64::INFINITY);
            (cast.channel, cast.ignore) = (optional(ray.channel, "channel")?, optional(ray.ignore, "ignore")?);
            let Reply::Ray(met) = runner.shown().read(cast)? else {
                let nothing = std::ptr::null();
                return Ok(CueworkHit {
                    object: nothing,
                    node: nothing,
                    point: [0.0; 3],
                    normal: [0.0; 3],
                    distance: 0.0,
                });
            };
            loans.hit = [&met.object, &met.node].map(|name| c_string(name.as_str()));
            let [object, node] = loans.hit.each_ref().map(|name| name.as_ptr());
            Ok(CueworkHit { object, node, point: met.point, normal: met.normal, distance: met.distance })
        })
    }
}
