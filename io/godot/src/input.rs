//! Godot's input events as commands, under SDL's names.

use cuework::Command;
use cuework::command::{self, MouseMove, PadAxis, PadButton, Scroll};
use godot::classes::input::MouseMode;
use godot::classes::{
    Input, InputEvent, InputEventJoypadButton, InputEventJoypadMotion, InputEventKey, InputEventMouseButton,
    InputEventMouseMotion,
};
use godot::global::{Key, KeyLocation, MouseButton};
use godot::prelude::*;

#[rustfmt::skip]
const NAMED_KEYS: &[(Key, &str)] = &[
    (Key::ENTER, "Return"), (Key::ESCAPE, "Escape"), (Key::BACKSPACE, "Backspace"), (Key::TAB, "Tab"), (Key::SPACE, "Space"),
    (Key::CAPSLOCK, "CapsLock"), (Key::PRINT, "PrintScreen"), (Key::SCROLLLOCK, "ScrollLock"), (Key::PAUSE, "Pause"),
    (Key::INSERT, "Insert"), (Key::HOME, "Home"), (Key::PAGEUP, "PageUp"), (Key::DELETE, "Delete"), (Key::END, "End"),
    (Key::PAGEDOWN, "PageDown"), (Key::RIGHT, "Right"), (Key::LEFT, "Left"), (Key::DOWN, "Down"), (Key::UP, "Up"),
    (Key::NUMLOCK, "Numlock"), (Key::KP_DIVIDE, "Keypad /"), (Key::KP_MULTIPLY, "Keypad *"), (Key::KP_SUBTRACT, "Keypad -"),
    (Key::KP_ADD, "Keypad +"), (Key::KP_ENTER, "Keypad Enter"), (Key::KP_PERIOD, "Keypad ."), (Key::MENU, "Application"),
    (Key::VOLUMEMUTE, "Mute"), (Key::VOLUMEUP, "VolumeUp"), (Key::VOLUMEDOWN, "VolumeDown"),
];
const SIDED_KEYS: [(Key, &str); 4] =
    [(Key::CTRL, "Ctrl"), (Key::SHIFT, "Shift"), (Key::ALT, "Alt"), (Key::META, "GUI")];
const MOUSE_BUTTONS: [(MouseButton, &str); 5] = [
    (MouseButton::LEFT, "left"),
    (MouseButton::MIDDLE, "middle"),
    (MouseButton::RIGHT, "right"),
    (MouseButton::XBUTTON1, "x1"),
    (MouseButton::XBUTTON2, "x2"),
];
/// Godot numbers these as SDL does.
#[rustfmt::skip]
const PAD_BUTTONS: &[&str] = &[
    "a", "b", "x", "y", "back", "guide", "start", "leftstick", "rightstick", "leftshoulder", "rightshoulder", "dpup",
    "dpdown", "dpleft", "dpright", "misc1", "paddle1", "paddle2", "paddle3", "paddle4", "touchpad",
];
const PAD_AXES: &[&str] = &["leftx", "lefty", "rightx", "righty", "lefttrigger", "righttrigger"];

fn name_in<T: PartialEq>(table: &[(T, &'static str)], wanted: T) -> Option<&'static str> {
    table.iter().find(|(known, _)| *known == wanted).map(|&(_, name)| name)
}

/// By its place, so that WASD stays where it is on any layout.
fn key_name(event: &InputEventKey) -> Option<String> {
    let key = Some(event.get_physical_keycode()).filter(|&key| key != Key::NONE).unwrap_or(event.get_keycode());
    let side = if event.get_location() == KeyLocation::RIGHT { "Right" } else { "Left" };
    let after = |first: Key, count: i32| Some(key.ord() - first.ord()).filter(|number| (0..count).contains(number));
    let letter =
        char::from_u32(key.ord() as u32).filter(|&own| own.is_ascii_alphanumeric() || "-=[]\\#;'`,./".contains(own));
    (letter.map(String::from).or(name_in(NAMED_KEYS, key).map(String::from)))
        .or(name_in(&SIDED_KEYS, key).map(|name| format!("{side} {name}")))
        .or(after(Key::F1, 24).map(|number| format!("F{}", number + 1)))
        .or(after(Key::KP_0, 10).map(|number| format!("Keypad {number}")))
}

/// Nothing for an event that Cuework has no word for.
pub fn command(event: Gd<InputEvent>, player: u8) -> Option<Command> {
    let (is_pressed, pad) = (event.is_pressed(), event.get_device().clamp(0, 15));
    match_class! { event,
        key @ InputEventKey => {
            Some(command::Key::new(key_name(&key).filter(|_| !key.is_echo())?, is_pressed).player(player).into())
        },
        motion @ InputEventMouseMotion => {
            // A pointer that is free is on its way to something else.
            let is_captured = Input::singleton().get_mouse_mode() == MouseMode::CAPTURED;
            is_captured.then(|| MouseMove::new(motion.get_screen_relative().to_array()).player(player).into())
        },
        button @ InputEventMouseButton => {
            let notches = if button.get_factor() == 0.0 { 1.0 } else { button.get_factor() };
            match button.get_button_index() {
                MouseButton::WHEEL_UP => is_pressed.then(|| Scroll::new(notches).player(player).into()),
                MouseButton::WHEEL_DOWN => is_pressed.then(|| Scroll::new(-notches).player(player).into()),
                index => Some(command::MouseButton::new(name_in(&MOUSE_BUTTONS, index)?, is_pressed).player(player).into()),
            }
        },
        button @ InputEventJoypadButton => {
            let name = *PAD_BUTTONS.get(button.get_button_index().ord() as usize)?;
            Some(PadButton::new(name, is_pressed).pad(pad).player(player).into())
        },
        motion @ InputEventJoypadMotion => {
            let name = *PAD_AXES.get(motion.get_axis().ord() as usize)?;
            Some(PadAxis::new(name, motion.get_axis_value()).pad(pad).player(player).into())
        },
        _ => None,
    }
}
