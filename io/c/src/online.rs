//! The predicting client.

use std::ffi::c_char;

use crate::boundary::{CueworkStatus, Outcome, guard, invalid, out, text};
use crate::simulation::{CueworkSimulation, give};
#[cfg(feature = "server")]
use crate::{runner::Runner, simulation::register_world};

/// How to connect. Zero it for the defaults.
#[repr(C)]
pub struct CueworkConnectOptions {
    /// The token, or NULL for a server that asks for none.
    pub token: *const c_char,
    /// Certificates in PEM to trust besides the system's, or NULL.
    pub trust: *const c_char,
    /// The folder in which the world's files are cached, or NULL for the user's own.
    pub cache: *const c_char,
    /// Whom to play as, from 0 to 255, unless the token is a player's.
    pub player: u32,
    /// As for cuework_create.
    pub threads: u32,
}

/// How a predicting client is doing. Counts are since it connected.
#[repr(C)]
pub struct CueworkConnection {
    /// Seconds to the server and back.
    pub ping: f64,
    /// The steps that it has taken beyond the last that it has heard of.
    pub lead: u64,
    /// How often it has gone back.
    pub rollbacks: u64,
    /// The rollbacks that have moved or turned the player's own object.
    pub corrections: u64,
    /// The inputs that reached the server after their steps.
    pub late_inputs: u64,
    /// The server's steps whose hash it did not have.
    pub mismatches: u64,
    /// The player that it plays as, or -1.
    pub player: i32,
    /// Whether it has a connection and the server's state.
    pub is_synced: bool,
    /// Whether the world is paused.
    pub is_paused: bool,
}

/// Joins a served world at "HOST:PORT/WORLD" or its URL, and predicts it. It waits for the world, and fails with
/// CUEWORK_NETWORK if there is none within ten seconds. Call cuework_advance in each frame.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuework_connect(
    address: *const c_char,
    options: CueworkConnectOptions,
    simulation: *mut CueworkSimulation,
) -> CueworkStatus {
    guard(|| {
        let (result, address) = unsafe { (out(simulation, "simulation")?, text(address, "address")?) };
        let given =
            |pointer: *const c_char, name| (!pointer.is_null()).then(|| unsafe { text(pointer, name) }).transpose();
        let texts = [given(options.token, "token")?, given(options.trust, "trust")?, given(options.cache, "cache")?];
        result.write(connect(address, texts, crate::input::player_of(options.player)?, options.threads as usize)?);
        Ok(())
    })
}

#[cfg(feature = "server")]
pub(crate) fn register_predictor(predictor: cuework::net::Predictor) -> CueworkSimulation {
    let (sender, waiting) = std::sync::mpsc::channel();
    register_world(Runner::Served(Box::new(predictor), waiting), move |command| {
        // Nobody is left to mind once the simulation has been destroyed.
        let _ = sender.send(command);
        Ok(())
    })
}

#[cfg(all(feature = "server", not(target_family = "wasm")))]
fn connect(
    address: &str,
    [token, trust, cache]: [Option<&str>; 3],
    player: u8,
    threads: usize,
) -> Outcome<CueworkSimulation> {
    use cuework::net::{Options, Predictor};
    let options = token.into_iter().fold(Options::new(), Options::token);
    let options = trust.map(str::as_bytes).into_iter().fold(options, Options::trust);
    let options = cache.map(|folder| Some(folder.into())).into_iter().fold(options, Options::cache);
    Ok(register_predictor(Predictor::connect(address, &options, player, threads)?))
}

#[cfg(not(all(feature = "server", not(target_family = "wasm"))))]
fn connect(_: &str, _: [Option<&str>; 3], _: u8, _: usize) -> Outcome<CueworkSimulation> {
    Err(invalid("this build of Cuework has no client; build it with the Cargo feature `server`".to_owned()))
}

/// Runs `work` on a predicting client, and writes what that gives to `result`.
macro_rules! served {
    ($simulation:expr, $result:expr, |$served:ident, $loans:ident| $work:expr) => {
        give($simulation, $result, |runner, _loans| match runner {
            #[cfg(feature = "server")]
            Runner::Served($served, _) => {
                let $loans = _loans;
                Ok($work)
            }
            _ => Err(invalid("this simulation has no server; make it with cuework_connect".to_owned())),
        })
    };
}

/// The figures of a predicting client.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuework_connection(
    simulation: CueworkSimulation,
    connection: *mut CueworkConnection,
) -> CueworkStatus {
    unsafe {
        served!(simulation, (connection, "connection"), |served, _loans| {
            let figures = served.figures();
            CueworkConnection {
                ping: figures.ping.as_secs_f64(),
                lead: figures.lead,
                rollbacks: figures.rollbacks,
                corrections: figures.corrections,
                late_inputs: figures.late_inputs,
                mismatches: figures.mismatches,
                player: served.player().map_or(-1, i32::from),
                is_synced: served.is_synced(),
                is_paused: served.is_paused(),
            }
        })
    }
}

/// Takes a predicting client's welcomes, refusals, answers, lost connections and news of players, and lends them as a
/// JSON array. They pile up until they are taken.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuework_messages(simulation: CueworkSimulation, json: *mut *const c_char) -> CueworkStatus {
    unsafe {
        served!(simulation, (json, "json"), |served, loans| {
            loans.messages = crate::simulation::to_json(&Vec::from_iter(served.messages()));
            loans.messages.as_ptr()
        })
    }
}

/// Goes on with another token for the same rights, before the old one expires. `number` is that of its answer in
/// cuework_messages.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuework_renew_token(
    simulation: CueworkSimulation,
    token: *const c_char,
    number: *mut u64,
) -> CueworkStatus {
    #[cfg(not(feature = "server"))]
    let _ = token;
    unsafe { served!(simulation, (number, "number"), |served, _loans| served.renew_token(text(token, "token")?)) }
}
