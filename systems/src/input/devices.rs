//! The names of keys, buttons and axes, which are SDL's.

use cuework_config::{Name, suggest};

/// A kind of device, as far as names go.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Device {
    /// The keyboard's keys.
    Key,
    /// The mouse's buttons.
    MouseButton,
    /// A pad's buttons.
    PadButton,
    /// A pad's sticks, X then Y, and its triggers.
    PadAxis,
}

#[rustfmt::skip]
const KEYS: &[&str] = &[
    "A", "B", "C", "D", "E", "F", "G", "H", "I", "J", "K", "L", "M", "N", "O", "P", "Q", "R", "S", "T", "U", "V", "W",
    "X", "Y", "Z", "0", "1", "2", "3", "4", "5", "6", "7", "8", "9", "Return", "Escape", "Backspace", "Tab", "Space",
    "-", "=", "[", "]", "\\", "#", ";", "'", "`", ",", ".", "/", "CapsLock", "F1", "F2", "F3", "F4", "F5", "F6", "F7",
    "F8", "F9", "F10", "F11", "F12", "F13", "F14", "F15", "F16", "F17", "F18", "F19", "F20", "F21", "F22", "F23", "F24",
    "PrintScreen", "ScrollLock", "Pause", "Insert", "Home", "PageUp", "Delete", "End", "PageDown", "Right", "Left",
    "Down", "Up", "Numlock", "Keypad /", "Keypad *", "Keypad -", "Keypad +", "Keypad Enter", "Keypad 0", "Keypad 1",
    "Keypad 2", "Keypad 3", "Keypad 4", "Keypad 5", "Keypad 6", "Keypad 7", "Keypad 8", "Keypad 9", "Keypad .",
    "Keypad =", "Keypad ,", "Application", "Menu", "Mute", "VolumeUp", "VolumeDown", "Left Ctrl", "Left Shift",
    "Left Alt", "Left GUI", "Right Ctrl", "Right Shift", "Right Alt", "Right GUI",
];

#[rustfmt::skip]
const PAD_BUTTONS: &[&str] = &[
    "a", "b", "x", "y", "back", "guide", "start", "leftstick", "rightstick", "leftshoulder", "rightshoulder", "dpup",
    "dpdown", "dpleft", "dpright", "misc1", "paddle1", "paddle2", "paddle3", "paddle4", "touchpad",
];

/// The codes that browsers and winit give keys, or their beginnings, that differ from SDL's names by more than spaces and case.
#[rustfmt::skip]
const RENAMED: &[(&str, &str)] = &[
    ("NumpadAdd", "Keypad+"), ("NumpadSubtract", "Keypad-"), ("NumpadMultiply", "Keypad*"), ("NumpadDivide", "Keypad/"),
    ("NumpadDecimal", "Keypad."), ("NumpadEqual", "Keypad="), ("NumpadComma", "Keypad,"), ("Numpad", "Keypad"),
    ("Key", ""), ("Digit", ""), ("Arrow", ""), ("AudioVolumeMute", "Mute"), ("Audio", ""), ("Enter", "Return"),
    ("Minus", "-"), ("Equal", "="), ("BracketLeft", "["), ("BracketRight", "]"), ("Backslash", "\\"), ("Semicolon", ";"),
    ("Quote", "'"), ("Backquote", "`"), ("Comma", ","), ("Period", "."), ("Slash", "/"), ("ContextMenu", "Application"),
    ("ControlLeft", "LeftCtrl"), ("ControlRight", "RightCtrl"), ("ShiftLeft", "LeftShift"), ("ShiftRight", "RightShift"),
    ("AltLeft", "LeftAlt"), ("AltRight", "RightAlt"), ("SuperLeft", "LeftGUI"), ("SuperRight", "RightGUI"),
];

impl Device {
    /// The name of the key that a browser or winit calls so, such as `Left Shift` for `ShiftLeft`.
    pub fn key_of_code(code: &str) -> Option<&'static str> {
        let renamed = RENAMED.iter().find_map(|(old, new)| Some(format!("{new}{}", code.strip_prefix(old)?)));
        Self::Key.position(renamed.as_deref().unwrap_or(code)).map(|position| KEYS[position])
    }

    /// The names of the device's controls. State holds positions in this list, so it may only grow at the end.
    pub fn names(self) -> &'static [&'static str] {
        match self {
            Self::Key => KEYS,
            Self::MouseButton => &["left", "middle", "right", "x1", "x2"],
            Self::PadButton => PAD_BUTTONS,
            Self::PadAxis => &["leftx", "lefty", "rightx", "righty", "lefttrigger", "righttrigger"],
        }
    }

    fn position(self, name: &str) -> Option<usize> {
        let letters = |text: &'_ str| {
            text.bytes().filter(|&byte| byte != b' ').map(|byte| byte.to_ascii_lowercase()).collect::<Vec<_>>()
        };
        let exact = self.names().iter().position(|known| known.eq_ignore_ascii_case(name));
        exact.or_else(|| self.names().iter().position(|known| letters(known) == letters(name)))
    }

    /// The position of a name, in any letter case and with or without its spaces; or the cause and the remedy.
    pub fn find(self, name: &Name) -> Result<u8, (String, String)> {
        self.position(name.as_str()).map(|position| position as u8).ok_or_else(|| {
            let what = ["key", "mouse button", "pad button", "pad axis"][self as usize];
            let otherwise = format!("use SDL's name for it, such as `{}`", self.names()[self.names().len() - 2]);
            let help = match Self::key_of_code(name.as_str()).filter(|_| matches!(self, Self::Key)) {
                Some(key) => format!("did you mean `{key}`?"),
                None => suggest(name.as_str(), self.names().iter().copied(), &otherwise),
            };
            (format!("there is no {what} `{name}`"), help)
        })
    }
}
