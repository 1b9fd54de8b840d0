//! Input by name.

use cuework_actors::store::ActorStore;
use serde::{Deserialize, Serialize};

use super::bindings::input_def;
use super::state::{self, Buttons, Devices, State};
use super::{Device, Input};
use crate::state::{Names, NodeName, find_node, find_object};

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Portable {
    players: Vec<Player>,
    controllers: Vec<Controller>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
struct Player {
    number: u8,
    context: String,
    actions: Vec<(String, f32)>,
    keys: Vec<String>,
    mouse_buttons: Vec<String>,
    mouse_position: [f32; 2],
    /// Each pad's number, its buttons that are down, and its raw axes.
    pads: Vec<(u8, Vec<String>, [f32; 6])>,
    #[serde(default)]
    is_joined: Option<bool>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
struct Controller {
    object: String,
    player: Option<u8>,
    /// Radians.
    yaw: f32,
    pitch: f32,
    choice: u32,
    focus: Option<NodeName>,
    is_engaged: bool,
    typing: Option<String>,
    walk: [f32; 3],
    aim: [f32; 3],
    #[serde(default)]
    crouches: bool,
    #[serde(default)]
    zoom: f32,
}

fn spell(device: Device, buttons: Buttons) -> Vec<String> {
    state::names(device, buttons).into_iter().map(str::to_owned).collect()
}

fn read(device: Device, names: &[String]) -> Buttons {
    let mut buttons = Buttons::default();
    names
        .iter()
        .filter_map(|name| device.find(&name.as_str().into()).ok())
        .for_each(|position| state::set(&mut buttons, position, true));
    buttons
}

impl Portable {
    pub fn new(state: &State, names: Names<'_>) -> Self {
        let def = input_def(&names.scene.system_settings);
        let players =
            state.players.iter().map(|(&number, state::Player { devices, context, values, is_joined })| Player {
                number,
                is_joined: *is_joined,
                context: def
                    .contexts
                    .get_index(*context as usize)
                    .map(|(name, _)| name.to_string())
                    .unwrap_or_default(),
                actions: def.actions.keys().map(ToString::to_string).zip(values.iter().copied()).collect(),
                keys: spell(Device::Key, devices.keys),
                mouse_buttons: spell(Device::MouseButton, devices.mouse_buttons),
                mouse_position: devices.mouse_position,
                pads: devices
                    .pads
                    .iter()
                    .map(|(&number, pad)| (number, spell(Device::PadButton, pad.buttons), pad.axes))
                    .collect(),
            });
        let controllers = state.controllers.iter().filter_map(|(&id, controller)| {
            Some(Controller {
                object: names.object(id)?,
                player: controller.player,
                yaw: controller.yaw,
                pitch: controller.pitch,
                choice: controller.choice,
                focus: controller.focus.and_then(|focus| names.node(focus)),
                is_engaged: controller.is_engaged,
                typing: controller.typing.and_then(|surface| names.object(surface)),
                walk: controller.walk.into(),
                aim: controller.aim.into(),
                crouches: controller.crouches,
                zoom: controller.zoom,
            })
        });
        Self { players: players.collect(), controllers: controllers.collect() }
    }

    /// Has the players go on in another level, with the objects that have come along.
    pub fn admit(mut self, input: &mut Input, store: &ActorStore) {
        for controller in &mut self.controllers {
            // Its character starts afresh, so it must be asked again.
            (controller.walk, controller.crouches) = ([0.0; 3], false);
            if let Some(player) = controller.player {
                input.unseat(player);
            }
        }
        for player in self.players.iter().filter(|player| player.is_joined == Some(false)) {
            input.unseat(player.number);
        }
        input.state.players.clear();
        self.lay_over(input, store);
    }

    /// Gives `input` whatever of this has a place among the objects on `store`.
    fn lay_over(&self, input: &mut Input, store: &ActorStore) {
        let scene = store.scene();
        for saved in &self.players {
            let pads = saved.pads.iter().map(|(number, buttons, axes)| {
                (*number, state::Pad { buttons: read(Device::PadButton, buttons), axes: *axes })
            });
            let devices = Devices {
                keys: read(Device::Key, &saved.keys),
                mouse_buttons: read(Device::MouseButton, &saved.mouse_buttons),
                mouse_position: saved.mouse_position,
                mouse_motion: [0.0; 3],
                pads: pads.collect(),
            };
            let value = |action: &cuework_config::Name| {
                saved.actions.iter().find(|(name, _)| *action == name.as_str()).map_or(0.0, |&(_, value)| value)
            };
            let context = input_def(&scene.system_settings)
                .contexts
                .get_index_of(&cuework_config::Name::new(&saved.context))
                .unwrap_or(0) as u32;
            input.state.players.insert(
                saved.number,
                state::Player {
                    devices,
                    context,
                    is_joined: saved.is_joined,
                    values: input_def(&scene.system_settings).actions.keys().map(value).collect(),
                },
            );
        }
        for saved in &self.controllers {
            let Some(owner) = store.named(&saved.object.as_str().into()).filter(|owner| owner.template.is_controlled)
            else {
                continue;
            };
            let controller = state::ControllerState {
                player: saved.player,
                yaw: saved.yaw,
                pitch: saved.pitch,
                choice: saved.choice,
                focus: saved.focus.as_ref().and_then(|focus| find_node(store, focus)),
                is_engaged: saved.is_engaged,
                typing: saved.typing.as_ref().and_then(|surface| find_object(store, surface)),
                walk: saved.walk.into(),
                aim: saved.aim.into(),
                crouches: saved.crouches,
                zoom: saved.zoom,
            };
            input.state.controllers.insert(owner.id, controller);
        }
    }

    /// Input for the objects on `store`, given whatever of this still has a place.
    pub fn open(&self, store: &ActorStore) -> Input {
        let mut input = Input::new(State::default());
        self.lay_over(&mut input, store);
        if store.scene().templates.iter().any(|template| template.is_controlled) {
            let newcomers: Vec<_> =
                store.objects().filter(|owner| !input.state.controllers.contains_key(&owner.id)).collect();
            newcomers.into_iter().for_each(|owner| input.add(owner));
        }
        input
    }
}
