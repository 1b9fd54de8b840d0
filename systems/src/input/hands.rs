//! The inverse of a controller: the input that has it walk, look and press as wished, with the scene's own bindings.

use cuework_actors::store::{ActorStore, ObjectRef};
use cuework_config::{Name, NodeIndex};
use glam::{Quat, Vec2, Vec3};
use smallvec::SmallVec;

use super::bindings::{Control, InputDef, Source, input_def};
use super::keys::ActionKind;
use super::protocol::{Key, MouseButton, MouseMove, PadAxis, PadButton};
use super::{CameraMode, ControllerDef, Device, Input};
use crate::geometry::{facing, wrap, yaw_of};
use crate::protocol::Command;

/// Radians by which the view may be off while it only follows a walk, so that a straight walk takes no input.
const WALKING_SLACK: f32 = 0.01;
/// The part of a direction from which a key is pressed for it, which gives eight equal sectors.
const KEY_SECTOR: f32 = 0.383;

/// What a player wants its controller to do in one step.
#[derive(Default)]
pub(crate) struct Wish {
    /// In the world, and no longer than 1.
    pub walk: Vec3,
    /// The point to look at. With none, the view follows the walk.
    pub look: Option<Vec3>,
    /// The button actions to hold.
    pub buttons: SmallVec<[usize; 4]>,
    /// A key to hold, whatever it is bound to.
    pub key: Option<u8>,
}

/// What a player holds on its devices.
#[derive(Clone, Default)]
pub(crate) struct Hands(SmallVec<[(Control, f32); 4]>);

/// The sources of each action in a player's context.
#[derive(Clone, Copy)]
pub(crate) struct Bindings<'a> {
    def: &'a InputDef,
    sources: &'a [Vec<Source>],
}

impl<'a> Bindings<'a> {
    fn of(self, action: Option<usize>) -> &'a [Source] {
        action.map_or(&[], |action| &self.sources[action])
    }

    /// Whether anything is bound to an action.
    pub fn has(self, action: Option<usize>) -> bool {
        !self.of(action).is_empty()
    }

    /// The button actions that can be pressed, with their names.
    pub fn buttons(self) -> impl Iterator<Item = (usize, &'a Name)> {
        let actions = self.def.actions.iter().enumerate();
        let buttons = actions.filter(move |&(index, (_, kind))| *kind == ActionKind::Button && self.has(Some(index)));
        buttons.map(|(index, (name, _))| (index, name))
    }
}

/// The controls that are wanted in one step. Sticks have the value that is left after the dead zone.
#[derive(Default)]
struct Wanted {
    controls: SmallVec<[(Control, f32); 4]>,
    mouse: Vec2,
}

impl Wanted {
    /// Gives an action `value` by a stick if `is_fine` and it has one, and else as nearly as its sources can.
    fn set(&mut self, sources: &[Source], value: f32, is_fine: bool) {
        let stick = sources.iter().find(|source| matches!(source.control, Control::PadAxis(_)));
        let is_button = |source: &&Source| !matches!(source.control, Control::PadAxis(_) | Control::Mouse(_));
        let button = sources.iter().filter(is_button).find(|source| source.scale * value > 0.0);
        match (stick.filter(|_| is_fine || button.is_none()), button) {
            (Some(stick), _) if value != 0.0 => {
                self.controls.push((stick.control, (value / stick.scale).clamp(-1.0, 1.0)))
            }
            (None, Some(button)) if value.abs() >= KEY_SECTOR => self.controls.push((button.control, 1.0)),
            _ => {}
        }
    }

    /// Turns the view by `degrees` along one of its axes, and says whether that is done within the step.
    fn turn(&mut self, sources: &[Source], degrees: f32, def: &ControllerDef, seconds: f32) -> bool {
        let of_mouse = |source: &Source| match source.control {
            Control::Mouse(axis) => Vec2::AXES.get(axis as usize).map(|axis| *axis / (source.scale * def.mouse_speed)),
            _ => None,
        };
        let pixels = sources.iter().filter_map(of_mouse).find(|pixels| pixels.is_finite());
        match pixels {
            Some(pixels) => self.mouse += pixels * degrees,
            None => self.set(sources, (degrees / (def.stick_speed * seconds).max(1e-6)).clamp(-1.0, 1.0), true),
        }
        pixels.is_some()
    }

    /// Pushes each stick far enough to get past the dead zone.
    fn overcome(&mut self, deadzone: f32) {
        const FIRST_TRIGGER: u8 = 4;
        let wanted = self.controls.clone();
        for (control, value) in &mut self.controls {
            let Control::PadAxis(axis) = *control else { continue };
            let partner = wanted.iter().find(|(other, _)| axis < FIRST_TRIGGER && *other == Control::PadAxis(axis ^ 1));
            let length = Vec2::new(*value, partner.map_or(0.0, |(_, value)| *value)).length();
            *value = (*value / length * (deadzone + length * (1.0 - deadzone)) * 1e3).round() / 1e3;
        }
    }
}

fn command(control: Control, value: f32, player: Option<i64>) -> Option<Command> {
    let (name, pressed) = (|device: Device, index: u8| Name::new(device.names()[usize::from(index)]), value != 0.0);
    let mut command: Command = match control {
        Control::Key(key) => Key::new(name(Device::Key, key), pressed).into(),
        Control::MouseButton(button) => MouseButton::new(name(Device::MouseButton, button), pressed).into(),
        Control::PadButton(button) => PadButton::new(name(Device::PadButton, button), pressed).into(),
        Control::PadAxis(axis) => {
            PadAxis::new(name(Device::PadAxis, axis), (f64::from(value) * 1e3).round() / 1e3).into()
        }
        Control::Mouse(_) => return None,
    };
    match &mut command {
        Command::Key(raw) => raw.player = player,
        Command::MouseButton(raw) => raw.player = player,
        Command::PadButton(raw) => raw.player = player,
        Command::PadAxis(raw) => raw.player = player,
        _ => {}
    }
    Some(command)
}

impl Input {
    /// The choice that an object's controller has selected, and whether it is typing.
    pub fn selection(&self, owner: ObjectRef<'_>) -> (usize, bool) {
        let controller = self.state.controllers.get(&owner.id);
        controller.map_or((0, false), |controller| (controller.choice as usize, controller.typing.is_some()))
    }

    /// The position of the context of the player who has an object's controller.
    pub fn context_of(&self, owner: ObjectRef<'_>) -> usize {
        let player = self.player_of(owner.id).and_then(|player| self.state.players.get(&player));
        player.map_or(0, |player| player.context as usize)
    }

    /// The bindings of that player.
    pub fn bindings<'a>(&self, store: &'a ActorStore, owner: ObjectRef<'_>) -> Bindings<'a> {
        let def = input_def(&store.scene().system_settings);
        Bindings { def, sources: &def.contexts[self.context_of(owner)] }
    }
}

impl Hands {
    /// Whether nothing is held.
    pub fn is_idle(&self) -> bool {
        self.0.is_empty()
    }

    /// Adds to `commands` the input that has the controller of `owner` do as wished in the next step.
    pub fn act(
        &mut self,
        (input, store): (&Input, &ActorStore),
        owner: ObjectRef<'_>,
        wish: &Wish,
        commands: &mut Vec<Command>,
    ) {
        let Some((state, def)) = input.state.controllers.get(&owner.id).zip(owner.template.keys::<ControllerDef>())
        else {
            return;
        };
        let (bindings, seconds, mut wanted) =
            (input.bindings(store, owner), store.scene().rate.step_seconds(), Wanted::default());
        let is_first_person = def.camera == CameraMode::FirstPerson;
        let mut yaw = if is_first_person { facing(owner.world(NodeIndex::ROOT).rotation) } else { state.yaw };
        let view =
            wish.look.map(|point| point - state.pivot(owner, def)).or((wish.walk != Vec3::ZERO).then_some(wish.walk));
        if let Some(view) = view {
            let (across, slack) = (view.with_y(0.0).length(), if wish.look.is_some() { 1e-3 } else { WALKING_SLACK });
            let left = if across > 1e-3 { wrap(yaw_of(view) - yaw) } else { 0.0 };
            let up = libm::atan2f(view.y, across).clamp(-1.55, 1.55) - state.pitch;
            if left.abs() > slack && wanted.turn(bindings.of(def.look[0]), -left.to_degrees(), def, seconds) {
                yaw += left;
            }
            if up.abs() > slack {
                wanted.turn(bindings.of(def.look[1]), up.to_degrees(), def, seconds);
            }
        }
        let local = Quat::from_rotation_y(-yaw) * wish.walk;
        let is_straight = local.x.abs() <= 1.5 * WALKING_SLACK && local.z.abs() > 0.99;
        wanted.set(bindings.of(def.walk[0]), if is_straight { 0.0 } else { local.x }, !is_straight);
        wanted.set(bindings.of(def.walk[1]), -local.z, !is_straight);
        wish.buttons.iter().for_each(|&action| wanted.set(bindings.of(Some(action)), 1.0, false));
        wanted.controls.extend(wish.key.map(|key| (Control::Key(key), 1.0)));
        wanted.overcome(bindings.def.deadzone);

        let player = state.player.filter(|&player| player != 0).map(i64::from);
        if wanted.mouse != Vec2::ZERO {
            let mut motion = MouseMove::new(((wanted.mouse * 100.0).round() / 100.0).to_array());
            motion.player = player;
            commands.push(motion.into());
        }
        let released = self.0.iter().filter(|(control, _)| wanted.controls.iter().all(|(other, _)| other != control));
        let changed = wanted.controls.iter().filter(|wanted| !self.0.contains(wanted)).copied();
        let changes = released.map(|&(control, _)| (control, 0.0)).chain(changed);
        commands.extend(changes.filter_map(|(control, value)| command(control, value, player)));
        self.0 = wanted.controls;
    }
}
