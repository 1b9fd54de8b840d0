//! Bevy's input as commands, under SDL's names.

use bevy_ecs::prelude::*;
use bevy_input::ButtonInput;
use bevy_input::gamepad::{GamepadAxis, GamepadButton, RawGamepadEvent};
use bevy_input::keyboard::KeyCode;
use bevy_input::mouse::{AccumulatedMouseMotion, AccumulatedMouseScroll, MouseButton, MouseScrollUnit};
use bevy_window::{CursorGrabMode, CursorOptions};
use cuework::Command;
use cuework::command::{self, Key, MouseMove, PadAxis, PadButton, PadConnected, Scroll};

use crate::{Cuework, CueworkSettings};

/// Of a touchpad.
const PIXELS_PER_NOTCH: f32 = 40.0;
const MOUSE_BUTTONS: [(MouseButton, &str); 5] = [
    (MouseButton::Left, "left"),
    (MouseButton::Middle, "middle"),
    (MouseButton::Right, "right"),
    (MouseButton::Back, "x1"),
    (MouseButton::Forward, "x2"),
];

/// A headless app has no input.
pub(crate) fn is_wanted(settings: Res<CueworkSettings>, keys: Option<Res<ButtonInput<KeyCode>>>) -> bool {
    settings.passes_input && keys.is_some()
}

fn pad_command(event: &RawGamepadEvent, pads: &mut Vec<Entity>, player: u8) -> Option<Command> {
    let mut number = |pad: Entity| {
        pads.extend((!pads.contains(&pad)).then_some(pad));
        pads.iter().take(15).take_while(|&&known| known != pad).count() as i64
    };
    let (pad, axis, value) = match event {
        RawGamepadEvent::Connection(event) => {
            return Some(PadConnected::new(event.connected()).pad(number(event.gamepad)).player(player).into());
        }
        // SDL's Y is down.
        RawGamepadEvent::Axis(event) => match event.axis {
            GamepadAxis::LeftStickX => (event.gamepad, "leftx", event.value),
            GamepadAxis::LeftStickY => (event.gamepad, "lefty", -event.value),
            GamepadAxis::RightStickX => (event.gamepad, "rightx", event.value),
            GamepadAxis::RightStickY => (event.gamepad, "righty", -event.value),
            _ => return None,
        },
        RawGamepadEvent::Button(event) => match event.button {
            GamepadButton::LeftTrigger2 => (event.gamepad, "lefttrigger", event.value),
            GamepadButton::RightTrigger2 => (event.gamepad, "righttrigger", event.value),
            button => {
                let press = PadButton::new(pad_button(button)?, event.value > 0.5);
                return Some(press.pad(number(event.gamepad)).player(player).into());
            }
        },
    };
    Some(PadAxis::new(axis, value).pad(number(pad)).player(player).into())
}

fn pad_button(button: GamepadButton) -> Option<&'static str> {
    use GamepadButton::*;
    #[rustfmt::skip]
    let names = [
        (South, "a"), (East, "b"), (West, "x"), (North, "y"), (Select, "back"), (Mode, "guide"), (Start, "start"),
        (LeftThumb, "leftstick"), (RightThumb, "rightstick"), (LeftTrigger, "leftshoulder"), (RightTrigger, "rightshoulder"),
        (DPadUp, "dpup"), (DPadDown, "dpdown"), (DPadLeft, "dpleft"), (DPadRight, "dpright"),
    ];
    names.into_iter().find(|&(known, _)| known == button).map(|(_, name)| name)
}

/// What has become of a button in this frame, in order. One that went down and up in it ends as it is now.
fn changes<T: Copy + Eq + std::hash::Hash + Send + Sync>(input: &ButtonInput<T>) -> impl Iterator<Item = (T, bool)> {
    let releases =
        |is_down| input.get_just_released().filter(move |&&own| input.pressed(own) == is_down).map(|&own| (own, false));
    releases(true).chain(input.get_just_pressed().map(|&own| (own, true))).chain(releases(false))
}

pub(crate) fn pass_on(
    (cuework, settings): (Res<Cuework>, Res<CueworkSettings>),
    (keys, buttons): (Res<ButtonInput<KeyCode>>, Res<ButtonInput<MouseButton>>),
    (motion, wheel): (Res<AccumulatedMouseMotion>, Res<AccumulatedMouseScroll>),
    cursors: Query<&CursorOptions>,
    (mut pad_events, mut pads): (MessageReader<RawGamepadEvent>, Local<Vec<Entity>>),
) {
    let (world, player) = (&cuework.0, settings.player);
    for (name, is_down) in
        changes(&keys).filter_map(|(code, is_down)| Some((cuework::key_name(&format!("{code:?}"))?, is_down)))
    {
        world.submit(Key::new(name, is_down).player(player));
    }
    for (button, is_down) in changes(&buttons) {
        if let Some(&(_, name)) = MOUSE_BUTTONS.iter().find(|(known, _)| *known == button) {
            world.submit(command::MouseButton::new(name, is_down).player(player));
        }
    }
    // A pointer that is free is on its way to something else.
    if motion.delta.length() > 0.0 && cursors.iter().any(|cursor| cursor.grab_mode != CursorGrabMode::None) {
        world.submit(MouseMove::new(motion.delta.to_array()).player(player));
    }
    if wheel.delta.y != 0.0 {
        let notch = if wheel.unit == MouseScrollUnit::Line { 1.0 } else { PIXELS_PER_NOTCH };
        world.submit(Scroll::new(wheel.delta.y / notch).player(player));
    }
    pad_events
        .read()
        .filter_map(|event| pad_command(event, &mut pads, player))
        .for_each(|command| world.submit(command));
}
