//! Turns the keyboard, the mouse and the pads into commands, under SDL's names.

use std::collections::BTreeSet;

use cuework_systems::Device;
use gilrs::ev::filter::{Filter, Jitter, axis_dpad_to_button};
use gilrs::{Axis, Button, EventType, Gilrs, GilrsBuilder};
use winit::keyboard::KeyCode;

use crate::Command;
use crate::command::{Key, MouseButton, MouseMove, PadAxis, PadButton, PadConnected, Scroll};

pub struct Devices {
    player: i64,
    /// Nothing where the system has no way to find any.
    pads: Option<Gilrs>,
    keys: BTreeSet<&'static str>,
    buttons: BTreeSet<&'static str>,
    commands: Vec<Command>,
}

fn key_name(code: KeyCode) -> Option<&'static str> {
    Device::key_of_code(&format!("{code:?}"))
}

#[rustfmt::skip]
const PAD_BUTTONS: &[(Button, &str)] = &[
    (Button::South, "a"), (Button::East, "b"), (Button::West, "x"), (Button::North, "y"), (Button::Select, "back"),
    (Button::Mode, "guide"), (Button::Start, "start"), (Button::LeftThumb, "leftstick"), (Button::RightThumb, "rightstick"),
    (Button::LeftTrigger, "leftshoulder"), (Button::RightTrigger, "rightshoulder"), (Button::DPadUp, "dpup"),
    (Button::DPadDown, "dpdown"), (Button::DPadLeft, "dpleft"), (Button::DPadRight, "dpright"),
];

fn pad_command(event: EventType, pad: i64, player: i64) -> Option<Command> {
    let axis = |name: &str, value: f32| Some(PadAxis::new(name, f64::from(value)).pad(pad).player(player).into());
    match event {
        EventType::Connected | EventType::Disconnected => {
            Some(PadConnected::new(event == EventType::Connected).pad(pad).player(player).into())
        }
        EventType::ButtonPressed(button, _) | EventType::ButtonReleased(button, _) => {
            let (_, name) = PAD_BUTTONS.iter().find(|(known, _)| *known == button)?;
            Some(PadButton::new(*name, matches!(event, EventType::ButtonPressed(..))).pad(pad).player(player).into())
        }
        EventType::ButtonChanged(Button::LeftTrigger2, value, _) => axis("lefttrigger", value),
        EventType::ButtonChanged(Button::RightTrigger2, value, _) => axis("righttrigger", value),
        EventType::AxisChanged(Axis::LeftStickX, value, _) => axis("leftx", value),
        EventType::AxisChanged(Axis::RightStickX, value, _) => axis("rightx", value),
        // SDL's Y is down.
        EventType::AxisChanged(Axis::LeftStickY, value, _) => axis("lefty", -value),
        EventType::AxisChanged(Axis::RightStickY, value, _) => axis("righty", -value),
        _ => None,
    }
}

/// Notes a press or a release, and says whether that is a change.
fn changes(held: &mut BTreeSet<&'static str>, name: &'static str, is_down: bool) -> bool {
    if is_down { held.insert(name) } else { held.remove(name) }
}

impl Devices {
    pub fn new(player: u8) -> Self {
        // gilrs's usual filters have a dead zone, which would come on top of the scene's.
        let pads = GilrsBuilder::new().with_default_filters(false).set_update_state(false).build().ok();
        let player = player.into();
        let present = pads.iter().flat_map(Gilrs::gamepads);
        let commands =
            present.filter_map(|(id, _)| pad_command(EventType::Connected, usize::from(id) as i64, player)).collect();
        Self { player, pads, keys: BTreeSet::new(), buttons: BTreeSet::new(), commands }
    }

    pub fn key(&mut self, code: KeyCode, is_down: bool) {
        let name = key_name(code).filter(|name| changes(&mut self.keys, name, is_down));
        self.commands.extend(name.map(|name| Key::new(name, is_down).player(self.player).into()));
    }

    pub fn button(&mut self, button: winit::event::MouseButton, is_down: bool) {
        use winit::event::MouseButton::{Back, Forward, Left, Middle, Right};
        let name = [Left, Middle, Right, Back, Forward]
            .iter()
            .zip(Device::MouseButton.names())
            .find(|(known, _)| **known == button);
        let name = name.map(|(_, &name)| name).filter(|name| changes(&mut self.buttons, name, is_down));
        self.commands.extend(name.map(|name| MouseButton::new(name, is_down).player(self.player).into()));
    }

    pub fn mouse_move(&mut self, delta: [f32; 2]) {
        self.commands.push(MouseMove::new(delta).player(self.player).into());
    }

    pub fn scroll(&mut self, notches: f64) {
        self.commands.push(Scroll::new(notches).player(self.player).into());
    }

    /// For when the window loses the focus, and would not hear of the releases.
    pub fn release_all(&mut self) {
        let keys =
            std::mem::take(&mut self.keys).into_iter().map(|name| Key::new(name, false).player(self.player).into());
        let buttons = std::mem::take(&mut self.buttons)
            .into_iter()
            .map(|name| MouseButton::new(name, false).player(self.player).into());
        self.commands.extend(keys.chain(buttons));
    }

    /// The commands since the last call.
    pub fn take(&mut self) -> impl Iterator<Item = Command> {
        while let Some(pads) = &mut self.pads
            && let Some(event) = pads.next_event().filter_ev(&axis_dpad_to_button, pads).filter_ev(&Jitter::new(), pads)
        {
            pads.update(&event);
            self.commands.extend(pad_command(event.event, usize::from(event.id) as i64, self.player));
        }
        self.commands.drain(..)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_have_the_names_that_scenes_bind() {
        use KeyCode::*;
        let codes =
            [KeyW, Digit7, Numpad7, NumpadEnter, Enter, ArrowUp, ShiftLeft, NumLock, F11, Backslash, AudioVolumeUp];
        let names =
            ["W", "7", "Keypad 7", "Keypad Enter", "Return", "Up", "Left Shift", "Numlock", "F11", "\\", "VolumeUp"];
        assert_eq!(codes.map(key_name), names.map(Some));
        assert_eq!(key_name(Hiragana), None);
        assert!(PAD_BUTTONS.iter().all(|(_, name)| Device::PadButton.names().contains(name)));
    }
}
