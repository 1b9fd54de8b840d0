//! What input can be told.

use cuework_actors::runtime::SystemContext;
use cuework_config::command::{Key, TypeKey};
use cuework_config::limits::MAX_PADS;
use cuework_config::{Command, Device, Name, suggest};

use super::state::{Devices, Pad, Player, set};
use super::{Input, player_number};

fn find(device: Device, name: &Name) -> Result<u8, String> {
    device.find(name).map_err(|(cause, help)| format!("{cause}; {help}"))
}

fn pad_number(pad: Option<i64>) -> Result<u8, String> {
    Some(pad.unwrap_or(0))
        .filter(|pad| (0..MAX_PADS).contains(pad))
        .map(|pad| pad as u8)
        .ok_or(format!("`pad` must be from 0 to {}", MAX_PADS - 1))
}

/// The `player` of a command that is for input.
fn player_of(command: &Command) -> Option<Option<i64>> {
    Some(match command {
        Command::Key(raw) => raw.player,
        Command::MouseButton(raw) => raw.player,
        Command::MouseMove(raw) => raw.player,
        Command::Scroll(raw) => raw.player,
        Command::PadConnected(raw) => raw.player,
        Command::PadButton(raw) => raw.player,
        Command::PadAxis(raw) => raw.player,
        Command::SetInputContext(set) => set.player,
        Command::ReleaseInput(release) => release.player,
        Command::Join(join) => Some(join.player),
        Command::Leave(leave) => Some(leave.player),
        _ => return None,
    })
}

impl Devices {
    fn pad(&mut self, pad: Option<i64>) -> Result<&mut Pad, String> {
        Ok(self.pads.entry(pad_number(pad)?).or_default())
    }

    fn take(&mut self, command: &Command) -> Result<(), String> {
        match command {
            Command::Key(raw) => set(&mut self.keys, find(Device::Key, &raw.key)?, raw.pressed),
            Command::MouseButton(raw) => {
                set(&mut self.mouse_buttons, find(Device::MouseButton, &raw.button)?, raw.pressed)
            }
            Command::MouseMove(raw) => {
                let moved = [0, 1].map(|axis| self.mouse_position[axis] + raw.delta[axis]);
                self.mouse_position = raw.position.unwrap_or(moved);
                (0..2).for_each(|axis| self.mouse_motion[axis] += raw.delta[axis]);
            }
            Command::Scroll(raw) => self.mouse_motion[2] += raw.delta as f32,
            Command::PadConnected(raw) if raw.connected => self.pad(raw.pad).map(drop)?,
            Command::PadConnected(raw) => drop(self.pads.remove(&pad_number(raw.pad)?)),
            Command::PadButton(raw) => {
                let button = find(Device::PadButton, &raw.button)?;
                set(&mut self.pad(raw.pad)?.buttons, button, raw.pressed);
            }
            Command::PadAxis(raw) => {
                let axis = find(Device::PadAxis, &raw.axis)?;
                self.pad(raw.pad)?.axes[usize::from(axis)] = raw.value.clamp(-1.0, 1.0) as f32;
            }
            _ => {}
        }
        Ok(())
    }
}

impl Input {
    pub fn takes(command: &Command) -> bool {
        player_of(command).is_some()
    }

    pub fn command(&mut self, command: &Command, context: &mut SystemContext<'_>) -> Result<(), String> {
        let (number, store) = (player_number(player_of(command).flatten())?, context.store);
        // On a copy, so that a command that fails changes nothing.
        let mut player = self.state.players.get(&number).cloned().unwrap_or_default();
        match command {
            Command::Key(key) if self.types(number, key, context)? => {}
            Command::SetInputContext(set) => {
                let contexts = &store.scene().input.contexts;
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
            Command::Join(join) => {
                let owner = store.require(&join.object)?;
                if !self.state.drivers.contains_key(&owner.id) {
                    return Err(format!("`{}` has no controller; give it `controller = {{}}`", owner.name()));
                }
                self.unseat(number);
                self.state
                    .drivers
                    .entry(owner.id)
                    .and_modify(|driver| (driver.player, driver.typing) = (Some(number), None));
            }
            Command::Leave(_) => {
                self.unseat(number);
                player = Player { values: player.values, ..Player::default() };
            }
            Command::ReleaseInput(_) => {
                player.devices = Devices { mouse_position: player.devices.mouse_position, ..Devices::default() };
                for driver in self.state.drivers.values_mut().filter(|driver| driver.player == Some(number)) {
                    driver.typing = None;
                }
                // A player who has given no input gets no state, so one who only watches changes no hash.
                if !self.state.players.contains_key(&number) {
                    return Ok(());
                }
            }
            raw => player.devices.take(raw)?,
        }
        player.update(number, false, &mut self.edges, context);
        self.state.players.insert(number, player);
        Ok(())
    }

    fn unseat(&mut self, player: u8) {
        self.state
            .drivers
            .values_mut()
            .filter(|driver| driver.player == Some(player))
            .for_each(|driver| (driver.player, driver.typing) = (None, None));
    }

    /// Sends a key that goes down to the object that the player is typing on, and says whether there is one.
    fn types(&mut self, player: u8, key: &Key, context: &SystemContext<'_>) -> Result<bool, String> {
        let label = Device::Key.names()[usize::from(find(Device::Key, &key.key)?)];
        let Some((&id, driver)) = self.state.drivers.iter_mut().find(|(_, driver)| driver.player == Some(player))
        else {
            return Ok(false);
        };
        let ends = driver.typing.and_then(|surface| context.store.get(surface)).zip(context.store.get(id));
        let Some((surface, typist)) = ends.filter(|_| key.pressed) else { return Ok(false) };
        match label {
            "Escape" => driver.typing = None,
            _ => {
                let label =
                    if label == "Keypad Enter" { "Return" } else { label.strip_prefix("Keypad ").unwrap_or(label) };
                self.orders.push(TypeKey::new(surface.name(), label).instigator(typist.name()).as_player(true).into());
            }
        }
        Ok(true)
    }
}
