//! What input can be told.

use cuework_actors::protocol::ObjectId;
use cuework_config::command::TypeKey;
use cuework_config::limits::MAX_PADS;
use cuework_config::{Name, suggest};

use super::bindings::input_def;
use super::protocol::{InputCommand, Key};
use super::state::{Devices, Pad, Player, set};
use super::{Device, Input, player_number};
use crate::protocol::EventKind;
use crate::system::SystemContext;

fn find(device: Device, name: &Name) -> Result<u8, String> {
    device.find(name).map_err(|(cause, help)| format!("{cause}; {help}"))
}

fn pad_number(pad: Option<i64>) -> Result<u8, String> {
    Some(pad.unwrap_or(0))
        .filter(|pad| (0..MAX_PADS).contains(pad))
        .map(|pad| pad as u8)
        .ok_or(format!("`pad` must be from 0 to {}", MAX_PADS - 1))
}

/// The `player` of a command.
fn player_of(command: &InputCommand) -> Option<i64> {
    match command {
        InputCommand::Key(raw) => raw.player,
        InputCommand::MouseButton(raw) => raw.player,
        InputCommand::MouseMove(raw) => raw.player,
        InputCommand::Scroll(raw) => raw.player,
        InputCommand::PadConnected(raw) => raw.player,
        InputCommand::PadButton(raw) => raw.player,
        InputCommand::PadAxis(raw) => raw.player,
        InputCommand::SetInputContext(set) => set.player,
        InputCommand::ReleaseInput(release) => release.player,
        InputCommand::Join(join) => Some(join.player),
        InputCommand::Leave(leave) => Some(leave.player),
    }
}

impl Devices {
    fn pad(&mut self, pad: Option<i64>) -> Result<&mut Pad, String> {
        Ok(self.pads.entry(pad_number(pad)?).or_default())
    }
}

impl Input {
    pub(super) fn carry_out(&mut self, command: &InputCommand, context: &mut SystemContext<'_>) -> Result<(), String> {
        let (number, store) = (player_number(player_of(command))?, context.store);
        // On a copy, so that a command that fails changes nothing.
        let mut player = self.state.players.get(&number).cloned().unwrap_or_default();
        let devices = &mut player.devices;
        match command {
            InputCommand::Key(key) if self.types(number, key, context)? => {}
            InputCommand::SetInputContext(set) => {
                let contexts = &input_def(&store.scene().system_settings).contexts;
                let help = || {
                    suggest(
                        set.context.as_str(),
                        contexts.keys().map(Name::as_str),
                        "declare it under `[input.contexts]`",
                    )
                };
                player.context = contexts
                    .get_index_of(&set.context)
                    .ok_or_else(|| format!("there is no input context `{}`; {}", set.context, help()))?
                    as u32;
            }
            InputCommand::Join(join) => {
                let owner = store.require(&join.object)?;
                if !self.state.controllers.contains_key(&owner.id) {
                    return Err(format!("`{}` has no controller; give it `controller = {{}}`", owner.name()));
                }
                if player.is_joined.replace(true) != Some(true) || self.state.object_of(number) != Some(owner.id) {
                    context.emit(EventKind::PlayerJoined { player: number, object: owner.name().clone() });
                }
                self.seat(number, owner.id);
            }
            InputCommand::Leave(_) => {
                let object =
                    self.state.object_of(number).and_then(|id| store.get(id)).map(|owner| owner.name().clone());
                if object.is_some() || player.is_joined == Some(true) {
                    context.emit(EventKind::PlayerLeft { player: number, object });
                }
                self.unseat(number);
                player = Player { values: player.values, is_joined: Some(false), ..Player::default() };
            }
            InputCommand::ReleaseInput(_) => {
                player.devices = Devices { mouse_position: player.devices.mouse_position, ..Devices::default() };
                for controller in
                    self.state.controllers.values_mut().filter(|controller| controller.player == Some(number))
                {
                    controller.typing = None;
                }
                // A player who has given no input gets no state, so one who only watches changes no hash.
                if !self.state.players.contains_key(&number) {
                    return Ok(());
                }
            }
            InputCommand::Key(raw) => set(&mut devices.keys, find(Device::Key, &raw.key)?, raw.pressed),
            InputCommand::MouseButton(raw) => {
                set(&mut devices.mouse_buttons, find(Device::MouseButton, &raw.button)?, raw.pressed)
            }
            InputCommand::MouseMove(raw) => {
                let moved = [0, 1].map(|axis| devices.mouse_position[axis] + raw.delta[axis]);
                devices.mouse_position = raw.position.unwrap_or(moved);
                (0..2).for_each(|axis| devices.mouse_motion[axis] += raw.delta[axis]);
            }
            InputCommand::Scroll(raw) => devices.mouse_motion[2] += raw.delta as f32,
            InputCommand::PadConnected(raw) if raw.connected => _ = devices.pad(raw.pad)?,
            InputCommand::PadConnected(raw) => _ = devices.pads.remove(&pad_number(raw.pad)?),
            InputCommand::PadButton(raw) => {
                let button = find(Device::PadButton, &raw.button)?;
                set(&mut devices.pad(raw.pad)?.buttons, button, raw.pressed);
            }
            InputCommand::PadAxis(raw) => {
                let axis = find(Device::PadAxis, &raw.axis)?;
                devices.pad(raw.pad)?.axes[usize::from(axis)] = raw.value.clamp(-1.0, 1.0) as f32;
            }
        }
        player.update(number, false, &mut self.edges, context);
        self.state.players.insert(number, player);
        Ok(())
    }

    pub(super) fn seat(&mut self, player: u8, object: ObjectId) {
        self.unseat(player);
        if let Some(controller) = self.state.controllers.get_mut(&object) {
            (controller.player, controller.typing) = (Some(player), None);
        }
    }

    pub(super) fn unseat(&mut self, player: u8) {
        self.state
            .controllers
            .values_mut()
            .filter(|controller| controller.player == Some(player))
            .for_each(|controller| (controller.player, controller.typing) = (None, None));
    }

    /// Sends a key that goes down to the object that the player is typing on, and says whether there is one.
    fn types(&mut self, player: u8, key: &Key, context: &SystemContext<'_>) -> Result<bool, String> {
        let label = Device::Key.names()[usize::from(find(Device::Key, &key.key)?)];
        let Some((&id, controller)) =
            self.state.controllers.iter_mut().find(|(_, controller)| controller.player == Some(player))
        else {
            return Ok(false);
        };
        let ends = controller.typing.and_then(|surface| context.store.get(surface)).zip(context.store.get(id));
        let Some((surface, typist)) = ends.filter(|_| key.pressed) else { return Ok(false) };
        match label {
            "Escape" => controller.typing = None,
            _ => {
                let label =
                    if label == "Keypad Enter" { "Return" } else { label.strip_prefix("Keypad ").unwrap_or(label) };
                self.orders.push(TypeKey::new(surface.name(), label).instigator(typist.name()).as_player(true).into());
            }
        }
        Ok(true)
    }
}
