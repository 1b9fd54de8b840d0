//! The same game as the other hosts', in a headless Bevy app.

use std::time::Duration;

use bevy_app::{App, Update};
use bevy_ecs::prelude::*;
use bevy_time::{TimePlugin, TimeUpdateStrategy};
use bevy_transform::components::Transform;
use cuework::command::{Interact, MoveTo, Query as Ask};
use cuework::{EventKind, Reply, Scene};
use cuework_bevy::{Cuework, CueworkEvent, CueworkNode, CueworkPlugin};

/// Millimetres.
const STRIDE: i32 = 50;
const DOOR: i32 = 1_000;
const LIFT: i32 = 5_000;

#[derive(Default, Resource)]
struct Hero {
    x: i32,
    y: i32,
    is_door_open: bool,
    has_risen: bool,
}

fn hear(mut events: MessageReader<CueworkEvent>, mut hero: ResMut<Hero>) {
    for CueworkEvent(event) in events.read() {
        if let EventKind::ActionCompleted { object, .. } = &event.kind {
            (hero.is_door_open, hero.has_risen) = (true, *object == "lift");
        }
    }
}

fn walk(cuework: Res<Cuework>, mut hero: ResMut<Hero>) -> Result {
    let world = &cuework.0;
    if let Reply::Object(view) = world.read(Ask::new().object("hero"))? {
        hero.y += (view.ground_delta.unwrap_or_default()[1] * 1000.0).round() as i32;
    }
    if hero.x < if hero.is_door_open { LIFT } else { DOOR } {
        hero.x += STRIDE;
        if hero.x == DOOR {
            world.submit(Interact::new("door").instigator("hero"));
        }
    }
    world.submit(MoveTo::new("hero", [hero.x, hero.y, 0].map(|millimetres| millimetres as f32 / 1000.0)));
    Ok(())
}

fn main() -> Result {
    let scene = Scene::open(concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/hosts/level.toml"))?;
    // With no window to set the pace, each frame is one step long.
    let frame = Duration::from_secs_f64(1.0 / f64::from(scene.tick_rate()));
    let mut app = App::new();
    app.add_plugins((TimePlugin, CueworkPlugin(scene)))
        .insert_resource(TimeUpdateStrategy::ManualDuration(frame))
        .init_resource::<Hero>()
        .add_systems(Update, (hear, walk).chain());
    let has_risen = |_| {
        app.update();
        app.world().resource::<Hero>().has_risen
    };
    (0..600).any(has_risen).then_some(()).ok_or("the hero never reached the top")?;

    let world = app.world_mut();
    for (name, transform, node) in world.query::<(&Name, &Transform, &CueworkNode)>().iter(world) {
        println!("{name} at {:.2}{}", transform.translation, if node.is_visible { "" } else { ", hidden" });
    }
    println!("hash {:016x}", world.resource_mut::<Cuework>().0.hash());
    Ok(())
}
