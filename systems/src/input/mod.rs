//! The input actor: each player's devices, the actions that they mean, and the controllers that act on those.

mod actions;
mod bindings;
mod camera;
mod commands;
mod controller;
mod devices;
mod hands;
mod keys;
mod players;
mod portable;
pub(crate) mod protocol;
pub(crate) mod replies;
mod state;
#[cfg(test)]
mod tests;

use std::borrow::Cow;

use cuework_actors::protocol::hash_of;
use cuework_actors::store::{ActorStore, ObjectRef};
use cuework_config::command::Query;
use cuework_config::{NodeIndex, Var};

use crate::Ongoing;
use crate::geometry::facing;
use crate::input::keys::ActionKind;
use crate::protocol::{Command, EventKind, ObjectView, Reply};
use crate::state::Names;
use crate::system::{Answer, KeyCompiler, Notice, Object, Phase, SceneRef, Step, System, SystemContext, World};
use bindings::input_def;
use portable::Portable;
use protocol::InputCommand;
use replies::InputView;
use state::{ControllerState, Player, State};

pub(crate) use bindings::ControllerDef;
pub use bindings::wanted_keys;
pub use devices::Device;
pub(crate) use hands::{Hands, Wish};
pub(crate) use keys::CameraMode;
pub(crate) use players::{Roster, own_object};

pub(crate) struct Input {
    state: State,
    /// The button actions that went down or up in this step, in order: the player, the action and whether down.
    edges: Vec<(u8, usize, bool)>,
    /// The keys that players have typed in this step, which their controllers give at its turn.
    orders: Vec<Command>,
}

/// A player's number, which defaults to 0.
fn player_number(player: Option<i64>) -> Result<u8, String> {
    u8::try_from(player.unwrap_or(0)).map_err(|_| "`player` must be from 0 to 255".to_owned())
}

impl Input {
    fn new(state: State) -> Self {
        Self { state, edges: Vec::new(), orders: Vec::new() }
    }

    /// The object that a player controls.
    pub fn object_of(&self, player: u8) -> Option<cuework_actors::protocol::ObjectId> {
        self.state.object_of(player)
    }

    /// The player who controls an object.
    pub fn player_of(&self, object: cuework_actors::protocol::ObjectId) -> Option<u8> {
        self.state.controllers.get(&object)?.player
    }

    pub fn is_typing(&self, player: u8) -> bool {
        self.state
            .controllers
            .values()
            .any(|controller| controller.player == Some(player) && controller.typing.is_some())
    }

    fn is_used(&self) -> bool {
        !self.state.players.is_empty() || !self.state.controllers.is_empty()
    }

    /// A controller goes to its `player`, unless that player has an object already.
    fn add(&mut self, owner: ObjectRef<'_>) {
        if let Some(def) = owner.template.keys::<ControllerDef>() {
            let player = Some(def.player).filter(|&player| self.state.object_of(player).is_none());
            self.state.controllers.insert(
                owner.id,
                ControllerState {
                    player,
                    yaw: facing(owner.world(NodeIndex::ROOT).rotation),
                    ..ControllerState::default()
                },
            );
        }
    }

    /// Reports the axes that changed in this step and runs the controllers.
    fn drive_controllers(&mut self, context: &mut SystemContext<'_>) {
        self.orders.drain(..).for_each(|order| context.submit(order));
        for (&number, player) in &mut self.state.players {
            player.update(number, true, &mut self.edges, context);
        }
        let idle = Player::default();
        for (&id, controller) in &mut self.state.controllers {
            let player = controller.player.and_then(|number| self.state.players.get(&number)).unwrap_or(&idle);
            let number = controller.player;
            let edges =
                self.edges.iter().filter(|edge| Some(edge.0) == number).map(|&(_, action, is_down)| (action, is_down));
            if let Some(owner) = context.store.get(id) {
                controller.drive(owner, (player, edges), context);
            }
        }
        self.edges.clear();
    }

    fn view(&self, store: &ActorStore, player: Option<i64>) -> Result<Reply, String> {
        let (number, def, idle) =
            (player_number(player)?, input_def(&store.scene().system_settings), Player::default());
        let player = self.state.players.get(&number).unwrap_or(&idle);
        let actions = def.actions.iter().enumerate().map(|(index, (name, kind))| {
            // By way of text, so that 0.1 does not print as 0.10000000149.
            let value = player.value(index).to_string().parse().unwrap_or(0.0);
            (name.clone(), if *kind == ActionKind::Button { Var::Bool(value != 0.0) } else { Var::Number(value) })
        });
        let devices = &player.devices;
        let axes = Device::PadAxis
            .names()
            .iter()
            .zip(0..)
            .map(|(&name, axis)| (name.into(), devices.axis(axis, def.deadzone)));
        let [x, y, scroll] = devices.mouse_motion;
        Ok(Reply::Input(Box::new(InputView {
            actions: actions.collect(),
            context: def.contexts.get_index(player.context as usize).map(|(name, _)| name.clone()).unwrap_or_default(),
            object: self.state.object_of(number).and_then(|id| store.get(id)).map(|owner| owner.name().clone()),
            keys: state::names(Device::Key, devices.keys),
            mouse_buttons: state::names(Device::MouseButton, devices.mouse_buttons),
            mouse_position: devices.mouse_position,
            mouse_delta: [x, y],
            scroll,
            pad_connected: !devices.pads.is_empty(),
            pad_buttons: state::names(Device::PadButton, devices.pad_buttons()),
            pad_axes: axes.collect(),
        })))
    }
}

impl System for Input {
    const NAME: &'static str = "input";
    const CAN_VETO: bool = false;

    type Settings = ();
    type Keys = ();
    type Command = InputCommand;
    type Mail = ();
    type Event = EventKind;
    type State = State;
    type Saved = Portable;

    fn key_compiler() -> Box<dyn KeyCompiler> {
        Box::new(keys::InputKeys)
    }

    fn is_needed(SceneRef(scene): SceneRef<'_>) -> bool {
        scene.templates.iter().any(|template| template.is_controlled)
    }

    fn open(saved: Portable, world: World<'_>, _: &mut dyn FnMut(&str, String)) -> Self {
        saved.open(world.store)
    }

    fn save(state: &State, names: Names<'_>) -> Portable {
        Portable::new(state, names)
    }

    fn admit(&mut self, arrivals: Portable, _: Names<'_>, world: World<'_>) -> Result<(), String> {
        arrivals.admit(self, world.store);
        Ok(())
    }

    fn route(command: InputCommand, step: &mut Step<'_>) -> Result<(), String> {
        players::route(command, step)
    }

    fn state(&self) -> Cow<'_, State> {
        Cow::Borrowed(&self.state)
    }

    fn restore(state: State, _: World<'_>) -> Self {
        Self::new(state)
    }

    fn digest(&self) -> u64 {
        if self.is_used() { hash_of(&self.state) } else { 0 }
    }

    fn command(&mut self, command: InputCommand, context: &mut SystemContext<'_>) -> Result<(), String> {
        self.carry_out(&command, context)
    }

    fn notice(&mut self, notice: Notice<'_>, _: &mut SystemContext<'_>) {
        match notice {
            Notice::Spawned(Object(owner)) => self.add(owner),
            Notice::Despawned(gone) => _ = self.state.controllers.remove(&gone.id),
            Notice::Reparented(_) => {}
            Notice::Teleported(Object(owner)) => {
                if let Some(controller) = self.state.controllers.get_mut(&owner.id) {
                    controller.yaw = facing(owner.world(NodeIndex::ROOT).rotation);
                }
            }
        }
    }

    fn has_turn(&self, phase: Phase) -> bool {
        matches!(phase, Phase::Begin | Phase::Decide | Phase::Follow) && self.is_used()
    }

    fn turn(&mut self, phase: Phase, step: &mut Step<'_>) {
        match phase {
            Phase::Begin => self.state.players.values_mut().for_each(|player| player.devices.mouse_motion = [0.0; 3]),
            Phase::Decide => {
                let _span = tracing::debug_span!("input").entered();
                step.run(|context| self.drive_controllers(context));
            }
            _ => step.run(|context| self.place_cameras(context)),
        }
    }

    fn describe(&self, Object(owner): Object<'_>, view: &mut ObjectView, world: World<'_>) {
        view.controller = self.view_controller(world.system(), world.store, owner);
    }

    fn query(&self, query: &Query, world: World<'_>) -> Answer {
        self.view(world.store, query.player)
    }

    fn is_busy(&self, _: World<'_>) -> bool {
        self.is_used()
    }

    fn ongoing(&self, world: World<'_>) -> Vec<Ongoing> {
        self.buttons_down(world.store.scene()).collect()
    }
}
