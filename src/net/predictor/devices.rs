//! What a player's devices give, on its way into a step: what the game cannot notice is left out, and motion is added up.

use cuework_systems::{Device, Engine, wanted_keys};

use crate::Command;
use crate::command::PadConnected;

#[derive(Default)]
pub(super) struct Devices {
    /// The commands for the next step.
    pub unsent: Vec<Command>,
    /// The commands that have put down what is still down. A server lets go of those when the connection is lost.
    held: Vec<Command>,
}

/// Folds `new` into `old` if the two come to one command, and says whether they did.
fn fold(old: &mut Command, new: &Command) -> bool {
    match (old, new) {
        (Command::MouseMove(old), Command::MouseMove(new)) if old.player == new.player => {
            let moved = old.position.map(|position| [0, 1].map(|axis| position[axis] + new.delta[axis]));
            old.position = new.position.or(moved);
            old.delta = [0, 1].map(|axis| old.delta[axis] + new.delta[axis]);
        }
        (Command::Scroll(old), Command::Scroll(new)) if old.player == new.player => old.delta += new.delta,
        (old @ Command::PadAxis(_), new) if is_same_control(old, new) => old.clone_from(new),
        _ => return false,
    }
    true
}

fn is_same_control(one: &Command, other: &Command) -> bool {
    let is_same = |device: Device, a, b| device.find(a).ok() == device.find(b).ok();
    match (one, other) {
        (Command::Key(a), Command::Key(b)) => a.player == b.player && is_same(Device::Key, &a.key, &b.key),
        (Command::MouseButton(a), Command::MouseButton(b)) => a.player == b.player && a.button == b.button,
        (Command::PadButton(a), Command::PadButton(b)) => (a.player, a.pad, &a.button) == (b.player, b.pad, &b.button),
        (Command::PadAxis(a), Command::PadAxis(b)) => (a.player, a.pad, &a.axis) == (b.player, b.pad, &b.axis),
        _ => false,
    }
}

/// Whether a command lets go of what `held` has put down.
fn releases(command: &Command, held: &Command) -> bool {
    let pad = match held {
        Command::PadButton(own) => Some(own.pad.unwrap_or(0)),
        Command::PadAxis(own) => Some(own.pad.unwrap_or(0)),
        _ => None,
    };
    match command {
        Command::ReleaseInput(_) => true,
        Command::PadConnected(PadConnected { connected: false, pad: unplugged, .. }) => {
            pad == Some(unplugged.unwrap_or(0))
        }
        _ => is_same_control(command, held),
    }
}

impl Devices {
    /// Takes a command for the next step of `engine`, unless it is a key that the game cannot notice.
    pub fn give(&mut self, command: Command, engine: &Engine) {
        let is_down = match &command {
            Command::Key(key) => {
                let is_typing = u8::try_from(key.player.unwrap_or(0)).is_ok_and(|player| engine.is_typing(player));
                // A name that is no key's goes on, to be reported.
                let name = Device::Key.find(&key.key).ok().map(|position| Device::Key.names()[usize::from(position)]);
                let wanted = wanted_keys(engine.scene(), is_typing).zip(name);
                if wanted.is_some_and(|(keys, name)| !keys.contains(&name)) {
                    return;
                }
                key.pressed && !is_typing
            }
            Command::MouseButton(button) => button.pressed,
            Command::PadButton(button) => button.pressed,
            Command::PadAxis(axis) => axis.value != 0.0,
            _ => false,
        };
        self.held.retain(|held| !releases(&command, held));
        self.held.extend(is_down.then(|| command.clone()));
        // A release or an unplugging in between would make the order count.
        let is_barrier = |old: &&mut Command| matches!(old, Command::ReleaseInput(_) | Command::PadConnected(_));
        if !self.unsent.iter_mut().rev().take_while(|old| !is_barrier(old)).any(|old| fold(old, &command)) {
            self.unsent.push(command);
        }
    }

    pub fn has_only_motion(&self) -> bool {
        self.unsent
            .iter()
            .all(|command| matches!(command, Command::MouseMove(_) | Command::Scroll(_) | Command::PadAxis(_)))
    }

    /// Has all that is down be put down again in the next step of `engine`. Keys would be typed, while the player types.
    pub fn restate(&mut self, engine: &Engine) {
        let is_typed = |command: &&Command| match command {
            Command::Key(key) => u8::try_from(key.player.unwrap_or(0)).is_ok_and(|player| engine.is_typing(player)),
            _ => false,
        };
        let again = self.held.iter().filter(|command| !is_typed(command) && !self.unsent.contains(command));
        self.unsent.extend(Vec::from_iter(again.cloned()));
    }
}
