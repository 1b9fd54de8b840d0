//! What bodies cost over the bare physics engine, and what a scene without any pays.

use std::sync::atomic::{AtomicUsize, Ordering};

use cuework::Simulation;
use rapier3d::prelude::*;
use serde_json::{Map, Value, json};

use crate::bench::{Bench, frame, scene};

/// The boxes fall, collide and heap up in this many ticks. Each timed round is the whole fall.
const TICKS: usize = 180;

/// Ten loose layers, each shifted so that the columns topple.
fn boxes() -> impl Iterator<Item = [f32; 3]> {
    (0..1_000).map(|index| {
        let [x, z, layer] = [index % 10, index / 10 % 10, index / 100].map(|place| place as f32);
        [x * 1.5 + layer * 0.3, 2.0 + layer * 1.5, z * 1.5 + layer * 0.2]
    })
}

struct Counter(AtomicUsize);

impl EventHandler for Counter {
    fn handle_collision_event(&self, _: &RigidBodySet, _: &ColliderSet, _: CollisionEvent, _: Option<&ContactPair>) {
        self.0.fetch_add(1, Ordering::Relaxed);
    }

    fn handle_contact_force_event(&self, _: Real, _: &RigidBodySet, _: &ColliderSet, _: &ContactPair, _: Real) {}

    fn handle_soft_body_tear_event(&self, _: &SoftBodySet, _: &SoftBodyTearEvent) {}
}

/// The same boxes with the same features: collision events, and no poses read.
fn bare_fall() {
    let (mut world, events) = (PhysicsWorld::new(), Counter(AtomicUsize::new(0)));
    let cuboid = |x, y, z| ColliderBuilder::cuboid(x, y, z).active_events(ActiveEvents::COLLISION_EVENTS);
    world.insert(RigidBodyBuilder::fixed().translation(Vector::new(0.0, -0.5, 0.0)), cuboid(100.0, 0.5, 100.0));
    for place in boxes() {
        world.insert(RigidBodyBuilder::dynamic().translation(place.into()), cuboid(0.5, 0.5, 0.5));
    }
    (0..TICKS).for_each(|_| world.step_with_events(&(), &events));
    assert!(events.0.into_inner() > 1_000);
}

fn fall() -> impl FnMut() {
    let crate_at = |(index, place)| (format!("b{index}"), json!({ "prefab": "box", "position": place }));
    let mut objects: Map<_, _> = boxes().enumerate().map(crate_at).collect();
    objects.insert("floor".to_owned(), json!({ "position": [0, -0.5, 0], "collider": { "box": [200, 1, 200] } }));
    let scene = scene(&json!({ "prefabs": { "box": { "body": {} } }, "objects": objects }));
    move || {
        let mut simulation = Simulation::new(&scene, 1);
        assert!((0..TICKS).map(|_| frame(&mut simulation).0).sum::<usize>() > 2_000);
    }
}

fn idle(prefabs: &Value) -> impl FnMut() + use<> {
    let mut simulation = Simulation::new(&scene(&json!({ "prefabs": prefabs, "objects": { "a": {} } })), 1);
    move || _ = frame(&mut simulation)
}

pub fn run(bench: &mut Bench) {
    bench.compare(("bodies", "falling-boxes"), "1,000 falling boxes: Cuework / bare rapier", || (fall(), bare_fall));
    // Physics starts with the first prefab that could need it, so this compares a scene that never starts it.
    bench.compare(("bodies", "no-physics"), "an idle step: with no bodies / with an empty physics world", || {
        (idle(&json!({})), idle(&json!({ "box": { "body": {} } })))
    });
}
