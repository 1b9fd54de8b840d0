//! The commands that a game gives in most frames, with no JSON. Like cuework_submit, they never wait.

use std::ffi::c_char;

use cuework::command::{
    Execute, Interact, Key, MouseButton, MouseMove, MoveTo, PadAxis, PadButton, PadConnected, Scroll,
};

use crate::boundary::{CueworkStatus, Outcome, invalid, null, text};
use crate::simulation::{CueworkSimulation, submit};

pub(crate) fn player_of(player: u32) -> Outcome<u8> {
    player.try_into().map_err(|_| invalid(format!("there is no player {player}; give 0 to 255")))
}

/// A string that may be null.
pub(crate) unsafe fn optional(pointer: *const c_char, name: &str) -> Outcome<Option<cuework::Name>> {
    (!pointer.is_null()).then(|| unsafe { text(pointer, name) }.map(Into::into)).transpose()
}

/// Submits "key", with SDL's name for it, such as "W" or "Space".
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuework_key(
    simulation: CueworkSimulation,
    player: u32,
    key: *const c_char,
    pressed: bool,
) -> CueworkStatus {
    submit(simulation, || Ok(Key::new(unsafe { text(key, "key") }?, pressed).player(player).into()))
}

/// Submits "mouse_button": "left", "middle", "right", "x1" or "x2".
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuework_mouse_button(
    simulation: CueworkSimulation,
    player: u32,
    button: *const c_char,
    pressed: bool,
) -> CueworkStatus {
    submit(simulation, || Ok(MouseButton::new(unsafe { text(button, "button") }?, pressed).player(player).into()))
}

/// Submits "mouse_move", in pixels with y down.
#[unsafe(no_mangle)]
pub extern "C" fn cuework_mouse_move(simulation: CueworkSimulation, player: u32, x: f32, y: f32) -> CueworkStatus {
    submit(simulation, || Ok(MouseMove::new([x, y]).player(player).into()))
}

/// Submits "scroll", in notches away from the player.
#[unsafe(no_mangle)]
pub extern "C" fn cuework_scroll(simulation: CueworkSimulation, player: u32, notches: f32) -> CueworkStatus {
    submit(simulation, || Ok(Scroll::new(notches).player(player).into()))
}

/// Submits "pad_connected".
#[unsafe(no_mangle)]
pub extern "C" fn cuework_pad_connected(
    simulation: CueworkSimulation,
    player: u32,
    pad: u32,
    connected: bool,
) -> CueworkStatus {
    submit(simulation, || Ok(PadConnected::new(connected).pad(pad).player(player).into()))
}

/// Submits "pad_button", with SDL's name for it, such as "a".
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuework_pad_button(
    simulation: CueworkSimulation,
    player: u32,
    pad: u32,
    button: *const c_char,
    pressed: bool,
) -> CueworkStatus {
    submit(simulation, || {
        Ok(PadButton::new(unsafe { text(button, "button") }?, pressed).pad(pad).player(player).into())
    })
}

/// Submits "pad_axis", with SDL's name for it, such as "leftx".
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuework_pad_axis(
    simulation: CueworkSimulation,
    player: u32,
    pad: u32,
    axis: *const c_char,
    value: f32,
) -> CueworkStatus {
    submit(simulation, || Ok(PadAxis::new(unsafe { text(axis, "axis") }?, value).pad(pad).player(player).into()))
}

/// Submits "execute". `action` and `instigator` may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuework_execute(
    simulation: CueworkSimulation,
    object: *const c_char,
    action: *const c_char,
    instigator: *const c_char,
) -> CueworkStatus {
    submit(simulation, || {
        let mut order = Execute::new(unsafe { text(object, "object") }?);
        (order.action, order.instigator) =
            unsafe { (optional(action, "action")?, optional(instigator, "instigator")?) };
        Ok(order.into())
    })
}

/// Submits "interact". `instigator` may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuework_interact(
    simulation: CueworkSimulation,
    object: *const c_char,
    instigator: *const c_char,
) -> CueworkStatus {
    submit(simulation, || {
        let mut order = Interact::new(unsafe { text(object, "object") }?);
        order.instigator = unsafe { optional(instigator, "instigator") }?;
        Ok(order.into())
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
    submit(simulation, || {
        let [position, rotation] =
            [position, rotation].map(|three| unsafe { three.cast::<[f32; 3]>().as_ref() }.copied());
        let mut order = MoveTo::new(unsafe { text(object, "object") }?, position.ok_or_else(|| null("position"))?);
        order.rotation = rotation;
        Ok(order.into())
    })
}
