//! The input actor: each player's devices, the actions that they mean, and the controllers that act on those.

mod actions;
mod camera;
mod commands;
mod controller;
mod portable;
mod state;

use cuework_actors::protocol::{InputView, Reply};
use cuework_actors::runtime::{ActorStore, Notice, ObjectRef, SystemContext};
use cuework_config::model::ActionKind;
use cuework_config::{Command, Device, NodeIndex, Var};

pub(crate) use portable::Portable;
pub(crate) use state::State;

use crate::heading::facing;
use crate::physics::Physics;
use state::{ControllerState, Player};

pub(crate) struct Input {
    pub state: State,
    /// The button actions that went down or up in this step, in order: the player, the action and whether down.
    edges: Vec<(u8, usize, bool)>,
    /// What controllers will do at the end of this Decide.
    orders: Vec<Command>,
}

/// A player's number, which defaults to 0.
fn player_number(player: Option<i64>) -> Result<u8, String> {
    u8::try_from(player.unwrap_or(0)).map_err(|_| "`player` must be from 0 to 255".to_owned())
}

impl Input {
    pub fn new(state: State) -> Self {
        Self { state, edges: Vec::new(), orders: Vec::new() }
    }

    pub fn is_used(&self) -> bool {
        !self.state.players.is_empty() || !self.state.drivers.is_empty()
    }

    pub fn begin_step(&mut self) {
        self.state.players.values_mut().for_each(|player| player.devices.mouse_motion = [0.0; 3]);
    }

    pub fn notice(&mut self, notice: &Notice, store: &ActorStore) {
        match *notice {
            Notice::Arrived(id) => store.get(id).into_iter().for_each(|owner| self.add(owner)),
            Notice::Departed(id) => drop(self.state.drivers.remove(&id)),
            Notice::Teleported(id) => {
                if let Some((driver, owner)) = self.state.drivers.get_mut(&id).zip(store.get(id)) {
                    driver.yaw = facing(owner.world(NodeIndex::ROOT).rotation);
                }
            }
            _ => {}
        }
    }

    /// A controller goes to its `player`, unless that player has an object already.
    fn add(&mut self, owner: ObjectRef<'_>) {
        if let Some(def) = &owner.template.controller {
            let player = Some(def.player).filter(|&player| self.state.object_of(player).is_none());
            self.state.drivers.insert(
                owner.id,
                ControllerState {
                    player,
                    yaw: facing(owner.world(NodeIndex::ROOT).rotation),
                    ..ControllerState::default()
                },
            );
        }
    }

    /// Reports the axes that changed in this step and runs the controllers. Gives the commands that those make.
    pub fn end_decide(&mut self, mut physics: Option<&mut Physics>, context: &mut SystemContext<'_>) -> Vec<Command> {
        for (&number, player) in &mut self.state.players {
            player.update(number, true, &mut self.edges, context);
        }
        let idle = Player::default();
        for (&id, driver) in &mut self.state.drivers {
            let player = driver.player.and_then(|number| self.state.players.get(&number)).unwrap_or(&idle);
            let number = driver.player;
            let edges =
                self.edges.iter().filter(|edge| Some(edge.0) == number).map(|&(_, action, is_down)| (action, is_down));
            if let Some(owner) = context.store.get(id) {
                driver.drive(owner, (player, edges), physics.as_deref_mut(), context, &mut self.orders);
            }
        }
        self.edges.clear();
        std::mem::take(&mut self.orders)
    }

    pub fn view(&self, store: &ActorStore, player: Option<i64>) -> Result<Reply, String> {
        let (number, def, idle) = (player_number(player)?, &store.scene().input, Player::default());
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
        Ok(Reply::Input(Box::new(InputView::new(
            actions.collect(),
            def.contexts.get_index(player.context as usize).map(|(name, _)| name.clone()).unwrap_or_default(),
            self.state.object_of(number).and_then(|id| store.get(id)).map(|owner| owner.name().clone()),
            state::names(Device::Key, devices.keys),
            state::names(Device::MouseButton, devices.mouse_buttons),
            devices.mouse_position,
            [x, y],
            scroll,
            !devices.pads.is_empty(),
            state::names(Device::PadButton, devices.pad_buttons()),
            axes.collect(),
        ))))
    }
}
