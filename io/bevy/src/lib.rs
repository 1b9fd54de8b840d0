//! Runs a Cuework scene in a Bevy app, and draws it. `docs/bevy.md` is the manual.

#![allow(clippy::disallowed_methods, reason = "nothing here is simulated")]

mod canvas;
mod input;
mod nodes;

use bevy_app::{App, Plugin, PreUpdate};
use bevy_ecs::prelude::*;
use bevy_input::InputSystems;
use bevy_time::Time;
pub use cuework;
use cuework::frame::Overlay;
use cuework::{Scene, Simulation};

pub use canvas::{CueworkCamera, CueworkPart};
pub use nodes::CueworkNode;

/// The most steps in one frame. Time beyond those is dropped.
const MAX_STEPS: u32 = 8;

/// Steps in `PreUpdate`, by Bevy's clock, so that `Update` sees this frame's poses and events.
pub struct CueworkPlugin(pub Scene);

/// The simulation, for commands and reads.
#[derive(Resource)]
pub struct Cuework(pub Simulation);

/// Something that happened in it.
#[derive(Message)]
pub struct CueworkEvent(pub cuework::Event);

/// What is passed on and shown. It may be changed at any time.
#[derive(Clone, Debug, Resource)]
#[non_exhaustive]
pub struct CueworkSettings {
    /// Whose input, camera and prompt these are. Default 0.
    pub player: u8,
    /// Whether the keyboard, the mouse and pads become Cuework's input. Default true.
    pub passes_input: bool,
    /// Whether the crosshair and the prompt are drawn. Default true.
    pub shows_prompt: bool,
    /// What to draw debug lines for.
    pub overlays: Vec<Overlay>,
}

impl Default for CueworkSettings {
    fn default() -> Self {
        Self { player: 0, passes_input: true, shows_prompt: true, overlays: Vec::new() }
    }
}

/// The plug-in's systems, to order others by.
#[derive(Clone, Debug, PartialEq, Eq, Hash, SystemSet)]
pub struct CueworkSystems;

impl Plugin for CueworkPlugin {
    fn build(&self, app: &mut App) {
        let systems = (input::pass_on.run_if(input::is_wanted), advance).chain();
        app.insert_resource(Cuework(Simulation::new(&self.0, 0)))
            .init_resource::<CueworkSettings>()
            .add_message::<CueworkEvent>()
            .add_systems(PreUpdate, systems.in_set(CueworkSystems).after(InputSystems));
    }
}

fn advance(world: &mut World, mut nodes: Local<nodes::Nodes>, mut canvas: Local<canvas::Canvas>) -> Result {
    let (seconds, mut poses) = (world.resource::<Time>().delta_secs_f64(), Vec::new());
    world.resource_scope(|world, mut cuework: Mut<Cuework>| {
        let simulation = &mut cuework.0;
        let alpha = simulation.advance(seconds, MAX_STEPS)?;
        world.write_message_batch(simulation.events().map(CueworkEvent));
        match canvas.view(world) {
            Some(view) => {
                let frame = simulation.frame(alpha, &view.viewport)?;
                canvas.apply(world, frame, &view);
                poses.clone_from(&frame.poses);
            }
            None => simulation.poses_into(alpha, &mut poses),
        }
        nodes.follow(world, simulation, &poses);
        Ok(())
    })
}
