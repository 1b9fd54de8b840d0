//! What input saves.

use std::collections::BTreeMap;

use cuework_actors::protocol::{NodeRef, ObjectId};
use glam::Vec3;
use serde::{Deserialize, Serialize};

use super::Device;

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct State {
    /// The players who have given any input.
    pub(super) players: BTreeMap<u8, Player>,
    /// By the object that has the controller.
    pub(super) controllers: BTreeMap<ObjectId, ControllerState>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Player {
    pub devices: Devices,
    /// A position among the scene's contexts.
    pub context: u32,
    /// Each action's value as it was last reported. A button's is 0 or 1, and a missing one is 0.
    pub values: Vec<f32>,
    /// Which of `join` and `leave` came last, if either has.
    pub is_joined: Option<bool>,
}

/// A bit for each position in [`Device::names`].
pub(super) type Buttons = [u128; 2];

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Devices {
    pub keys: Buttons,
    pub mouse_buttons: Buttons,
    pub mouse_position: [f32; 2],
    /// X, Y and the wheel, in this step.
    pub mouse_motion: [f32; 3],
    /// The pads that are connected, which any input from one implies.
    pub pads: BTreeMap<u8, Pad>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Pad {
    pub buttons: Buttons,
    /// Before the dead zone.
    pub axes: [f32; 6],
}

/// A controller.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct ControllerState {
    pub player: Option<u8>,
    /// The camera's, in radians. In first person Root has the yaw, so that turntables and teleports turn the view.
    pub yaw: f32,
    pub pitch: f32,
    pub choice: u32,
    /// The point that `choice` and `is_engaged` are about.
    pub focus: Option<NodeRef>,
    /// It has used its focus.
    pub is_engaged: bool,
    /// The typeable object that has the player's keys.
    pub typing: Option<ObjectId>,
    /// The velocity and aim that it last asked for. It only asks again on a change, so a host's commands hold meanwhile.
    pub walk: Vec3,
    pub aim: Vec3,
    /// Whether it has asked its character to crouch.
    pub crouches: bool,
    /// How many times the view's magnification has been doubled.
    pub zoom: f32,
}

impl ControllerState {
    pub fn magnification(&self) -> f32 {
        if self.zoom == 0.0 { 1.0 } else { libm::exp2f(self.zoom) }
    }
}

impl State {
    pub(super) fn object_of(&self, player: u8) -> Option<ObjectId> {
        self.controllers.iter().find(|(_, controller)| controller.player == Some(player)).map(|(&id, _)| id)
    }
}

pub(super) fn is_down(buttons: Buttons, position: u8) -> bool {
    buttons[usize::from(position / 128)] >> (position % 128) & 1 == 1
}

pub(super) fn set(buttons: &mut Buttons, position: u8, is_down: bool) {
    let (word, bit) = (&mut buttons[usize::from(position / 128)], 1 << (position % 128));
    *word = if is_down { *word | bit } else { *word & !bit };
}

/// The names of those that are down.
pub(super) fn names(device: Device, buttons: Buttons) -> Vec<&'static str> {
    device.names().iter().zip(0..).filter(|&(_, position)| is_down(buttons, position)).map(|(&name, _)| name).collect()
}
