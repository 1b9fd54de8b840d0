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

/// As Cuework's bodies are: swept against all else, and free to spin fast.
fn dynamic() -> RigidBodyBuilder {
    RigidBodyBuilder::dynamic().ccd_enabled(true).allow_fast_rotation(true)
}

/// The same boxes with the same features: collision events, and no poses read.
fn bare_fall() {
    let (mut world, events) = (PhysicsWorld::new(), Counter(AtomicUsize::new(0)));
    let cuboid = |x, y, z| ColliderBuilder::cuboid(x, y, z).active_events(ActiveEvents::COLLISION_EVENTS);
    world.insert(RigidBodyBuilder::fixed().translation(Vector::new(0.0, -0.5, 0.0)), cuboid(100.0, 0.5, 100.0));
    for place in boxes() {
        world.insert(dynamic().translation(place.into()), cuboid(0.5, 0.5, 0.5));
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

/// Arms that are hinged at one end, and swing down from level.
fn arms() -> impl Iterator<Item = [f32; 3]> {
    (0..1_000u16).map(|index| [f32::from(index % 32) * 3.0, 0.0, f32::from(index / 32)])
}

fn bare_swing() {
    let (mut world, events) = (PhysicsWorld::new(), Counter(AtomicUsize::new(0)));
    let ground = world.bodies.insert(RigidBodyBuilder::fixed());
    for place in arms().map(Vector::from) {
        let collider = ColliderBuilder::cuboid(0.5, 0.1, 0.1).active_events(ActiveEvents::COLLISION_EVENTS);
        let (arm, _) = world.insert(dynamic().translation(place), collider);
        let hinge =
            RevoluteJointBuilder::new(Vector::Z).local_anchor1(place - Vector::X * 0.5).local_anchor2(Vector::X * -0.5);
        world.impulse_joints.insert(ground, arm, hinge, true);
    }
    (0..TICKS).for_each(|_| world.step_with_events(&(), &events));
    assert_eq!(world.islands.active_bodies().count(), 1_000);
}

fn swing() -> impl FnMut() {
    let arm_at = |(index, place)| (format!("a{index}"), json!({ "prefab": "arm", "position": place }));
    let hinge = json!({ "type": "hinge", "anchor": [-0.5, 0, 0], "axis": [0, 0, 1] });
    let arm = json!({ "collider": { "box": [1, 0.2, 0.2] }, "body": {}, "constraints": { "Hinge": hinge } });
    let scene =
        scene(&json!({ "prefabs": { "arm": arm }, "objects": arms().enumerate().map(arm_at).collect::<Map<_, _>>() }));
    move || {
        let mut simulation = Simulation::new(&scene, 1);
        assert!((0..TICKS).map(|_| frame(&mut simulation).1).sum::<usize>() > 1_000 * (TICKS - 1));
    }
}

fn idle(prefabs: &Value) -> impl FnMut() + use<> {
    let mut simulation = Simulation::new(&scene(&json!({ "prefabs": prefabs, "objects": { "a": {} } })), 1);
    move || _ = frame(&mut simulation)
}

pub fn run(bench: &mut Bench) {
    bench.compare(("bodies", "falling-boxes"), "1,000 falling boxes: Cuework / bare rapier", || (fall(), bare_fall));
    bench.compare(("bodies", "hinges"), "1,000 hinged bodies: Cuework / bare rapier", || (swing(), bare_swing));
    // Physics starts with the first prefab that could need it, so this compares a scene that never starts it.
    bench.compare(("bodies", "no-physics"), "an idle step: with no bodies / with an empty physics world", || {
        (idle(&json!({})), idle(&json!({ "box": { "body": {} } })))
    });
}
