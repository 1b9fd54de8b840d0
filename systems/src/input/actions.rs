//! From the state of a player's devices to the values of actions.

use cuework_config::Name;
use glam::Vec2;

use super::bindings::{Control, InputDef, input_def};
use super::state::{Buttons, Devices, Pad, Player, is_down};
use crate::input::keys::ActionKind;
use crate::protocol::EventKind;
use crate::system::SystemContext;

/// How far a stick or trigger must go to count as a button that is down.
const PRESS_THRESHOLD: f32 = 0.5;
/// The axes before this one are the sticks', in pairs.
const FIRST_TRIGGER: usize = 4;

fn button_event(is_pressed: bool, player: u8, action: Name) -> EventKind {
    match is_pressed {
        true => EventKind::InputPressed { player, action },
        false => EventKind::InputReleased { player, action },
    }
}

impl Pad {
    /// After the dead zone, which is radial, so that a stick keeps its angle.
    fn axis(&self, axis: usize, deadzone: f32) -> f32 {
        let length = Vec2::new(self.axes[axis], if axis < FIRST_TRIGGER { self.axes[axis ^ 1] } else { 0.0 }).length();
        if length <= deadzone {
            0.0
        } else {
            self.axes[axis] / length * ((length - deadzone) / (1.0 - deadzone)).min(1.0)
        }
    }
}

impl Devices {
    pub fn pad_buttons(&self) -> Buttons {
        self.pads.values().fold([0; 2], |all, pad| [all[0] | pad.buttons[0], all[1] | pad.buttons[1]])
    }

    /// The value of an axis, on the pad where it is pushed farthest.
    pub fn axis(&self, axis: u8, deadzone: f32) -> f32 {
        self.pads
            .values()
            .map(|pad| pad.axis(axis.into(), deadzone))
            .fold(0.0, |best, value| if value.abs() > best.abs() { value } else { best })
    }

    fn read(&self, control: Control, deadzone: f32) -> f32 {
        match control {
            Control::Key(key) => is_down(self.keys, key).into(),
            Control::MouseButton(button) => is_down(self.mouse_buttons, button).into(),
            Control::PadButton(button) => is_down(self.pad_buttons(), button).into(),
            Control::PadAxis(axis) => self.axis(axis, deadzone),
            Control::Mouse(axis) => self.mouse_motion[axis as usize],
        }
    }
}

impl Player {
    pub fn value(&self, action: usize) -> f32 {
        self.values.get(action).copied().unwrap_or(0.0)
    }

    /// Each source's part in an action, and whether it is the mouse's motion.
    fn terms(&self, action: usize, def: &InputDef) -> impl Iterator<Item = (f32, bool)> {
        let sources = def.contexts[self.context as usize][action].iter();
        sources.map(|source| {
            (
                self.devices.read(source.control, def.deadzone) * source.scale,
                matches!(source.control, Control::Mouse(_)),
            )
        })
    }

    /// An axis in its two parts: what is clamped to ±1, and the mouse's motion, which is not.
    pub fn axis(&self, action: usize, def: &InputDef) -> (f32, f32) {
        let sum =
            |of_mouse| self.terms(action, def).filter(|term| term.1 == of_mouse).fold(0.0, |sum, term| sum + term.0);
        (sum(false).clamp(-1.0, 1.0), sum(true))
    }

    /// Reports the buttons that have changed, and with `axes` the axes too. Those wait for the step's last command.
    pub fn update(
        &mut self,
        number: u8,
        axes: bool,
        edges: &mut Vec<(u8, usize, bool)>,
        context: &mut SystemContext<'_>,
    ) {
        let def = input_def(&context.store.scene().system_settings);
        self.values.resize(def.actions.len(), 0.0);
        for (action, (name, kind)) in def.actions.iter().enumerate() {
            let value = match kind {
                ActionKind::Button => self.terms(action, def).any(|(value, _)| value >= PRESS_THRESHOLD).into(),
                ActionKind::Axis if axes => {
                    Some(self.axis(action, def)).map_or(0.0, |(bounded, mouse)| bounded + mouse)
                }
                ActionKind::Axis => continue,
            };
            match kind {
                _ if std::mem::replace(&mut self.values[action], value) == value => {}
                ActionKind::Axis => context.emit(EventKind::InputAxis { player: number, action: name.clone(), value }),
                ActionKind::Button => {
                    edges.push((number, action, value != 0.0));
                    context.emit(button_event(value != 0.0, number, name.clone()));
                }
            }
        }
    }
}

impl super::Input {
    /// The events of each button action that is down.
    pub(super) fn buttons_down(&self, scene: &cuework_config::Scene) -> impl Iterator<Item = crate::Ongoing> {
        self.state.players.iter().flat_map(|(&number, player)| {
            let down = input_def(&scene.system_settings)
                .actions
                .iter()
                .zip(&player.values)
                .filter(|((_, kind), value)| **kind == ActionKind::Button && **value != 0.0);
            down.map(move |((name, _), _)| [true, false].map(|is_start| button_event(is_start, number, name.clone())))
        })
    }
}
