//! What the seeded sweeps of physics and navigation share. `CUEWORK_TRIALS=10` runs ten times as many, and
//! `CUEWORK_SEED=7` just that one.

use std::fmt::Write;

use cuework::command::Query;
use cuework::{Reply, Scene, Simulation};
use glam::{EulerRot, Quat, Vec3};
use serde_json::{Value, json};

use crate::random::Dice;

pub type Verdict = Result<(), String>;

/// Runs a trial for each seed, and fails with how many went wrong, and the first few.
#[track_caller]
pub fn sweep(count: u64, trial: impl Fn(&mut Dice) -> Verdict) {
    let count = count * std::env::var("CUEWORK_TRIALS").map_or(1, |times| times.parse().unwrap());
    let faults: Vec<_> = (0..count)
        .filter(|seed| std::env::var("CUEWORK_SEED").ok().is_none_or(|only| only == seed.to_string()))
        .filter_map(|seed| Some(format!("seed {seed}: {}", trial(&mut Dice(seed)).err()?)))
        .collect();
    assert!(faults.is_empty(), "{} of {count} went wrong:\n{}", faults.len(), faults[..faults.len().min(6)].join("\n"));
}

macro_rules! require {
    ($holds:expr, $($words:tt)*) => {
        if !{ let holds: bool = $holds; holds } {
            return Err(format!($($words)*));
        }
    };
}
pub(crate) use require;

pub fn near(found: f32, expected: f32, share: f32) -> bool {
    (found - expected).abs() <= share * expected.abs()
}

impl Dice {
    pub fn between(&mut self, least: f32, most: f32) -> f32 {
        least + (most - least) * self.below(1_000_001) as f32 / 1e6
    }

    /// Each order of magnitude is as likely as the next.
    pub fn magnitude(&mut self, least: f32, most: f32) -> f32 {
        libm::expf(self.between(libm::logf(least), libm::logf(most)))
    }

    pub fn attitude(&mut self) -> [f32; 3] {
        [(); 3].map(|()| self.between(-180.0, 180.0))
    }

    pub fn direction(&mut self) -> Vec3 {
        turn(self.attitude()) * Vec3::X
    }

    /// The keys of a body of any kind, whose sizes are all from 3 cm to `most`, and the radius of a ball around it.
    pub fn any_body(&mut self, most: f32) -> (Value, f32) {
        let [a, b, c] = [(); 3].map(|()| self.magnitude(0.03, most));
        let (mut body, size) = match self.below(8) {
            0 => (json!({ "collider": { "sphere": a / 2.0 } }), Vec3::X * a),
            1 => (
                json!({ "collider": { "capsule": { "radius": a.min(b) / 2.0, "height": a.max(b) } } }),
                Vec3::X * a.max(b),
            ),
            2 => (json!({ "collider": { "cylinder": { "radius": a / 2.0, "height": b } } }), Vec3::new(a, b, 0.0)),
            3 => (json!({ "collider": { "convex": "wedge.obj" }, "scale": [a, b, c] }), Vec3::new(a, b, c)),
            4 => {
                let (thin, long) = (a.min(b), a.max(b));
                let nodes = json!({
                    "Shaft": { "collider": { "box": [thin, long, thin] } },
                    "Head": { "collider": { "box": [c, thin, thin] }, "position": [0, (long - thin) / 2.0, 0] },
                });
                (json!({ "nodes": nodes }), Vec3::new(c, long, thin))
            }
            5 => (json!({ "collider": { "box": [a, a, a] } }), Vec3::splat(a)),
            _ => (json!({ "collider": { "box": [a, b, c] } }), Vec3::new(a, b, c)),
        };
        body["body"] = json!({ "mass": self.magnitude(0.05, 100.0), "restitution": self.pick(&[0.0, 0.0, 0.9]) });
        body["rotation"] = json!(if self.one_in(4) { [0.0; 3] } else { self.attitude() });
        (body, size.length() / 2.0)
    }
}

pub fn turn([x, y, z]: [f32; 3]) -> Quat {
    Quat::from_euler(EulerRot::YXZ, y.to_radians(), x.to_radians(), z.to_radians())
}

/// An OBJ file of boxes, each given by its least and greatest corner.
pub fn boxes(boxes: &[[Vec3; 2]]) -> String {
    let mut text = String::new();
    for [least, most] in boxes {
        for bits in 0..8 {
            let corner = Vec3::select(glam::BVec3::new(bits & 1 > 0, bits & 2 > 0, bits & 4 > 0), *most, *least);
            writeln!(text, "v {} {} {}", corner.x, corner.y, corner.z).unwrap();
        }
        text += "f -8 -6 -5 -7\nf -4 -3 -1 -2\nf -8 -7 -3 -4\nf -6 -2 -1 -5\nf -8 -4 -2 -6\nf -7 -5 -1 -3\n";
    }
    text
}

pub const WEDGE: &str = "v -.5 -.5 -.5\nv .5 -.5 -.5\nv .5 -.5 .5\nv -.5 -.5 .5\nv -.2 .5 -.5\nv -.2 .5 .5\n\
                         f 1 2 3 4\nf 1 5 2\nf 4 3 6\nf 2 5 6 3\nf 1 4 6 5\n";

/// A scene with the files `cube.obj` and `wedge.obj`, each a metre across, and `own.obj`.
pub fn scene_with(scene: &Value, own: String) -> Scene {
    let text = scene.to_string();
    let read = move |path: &str| {
        Ok(match path {
            "scene.json" => text.clone().into_bytes(),
            "cube.obj" => boxes(&[[Vec3::splat(-0.5), Vec3::splat(0.5)]]).into_bytes(),
            "wedge.obj" => WEDGE.into(),
            _ => own.clone().into_bytes(),
        })
    };
    Scene::read("scene.json", read).unwrap_or_else(|error| panic!("{error}"))
}

pub struct Trial(pub Simulation);

impl Trial {
    pub fn new(scene: &Value) -> Self {
        Self::with_mesh(scene, String::new())
    }

    pub fn with_mesh(scene: &Value, own: String) -> Self {
        Self(Simulation::new(&scene_with(scene, own), 1))
    }

    pub fn give(&self, command: Value) {
        self.0.submit(command.to_string().parse::<cuework::Command>().unwrap());
    }

    pub fn launch(&self, object: &str, velocity: Vec3) {
        self.give(json!({ "cmd": "set_velocity", "object": object, "velocity": velocity }));
    }

    pub fn step(&mut self, steps: u32) {
        (0..steps).for_each(|_| self.0.step().unwrap());
    }

    /// Those of this kind since the last call.
    pub fn events(&mut self, kind: &str) -> Vec<Value> {
        self.0
            .events()
            .filter(|event| event.kind.name() == kind)
            .map(|event| serde_json::to_value(event).unwrap())
            .collect()
    }

    pub fn view(&self, object: &str) -> Box<cuework::view::ObjectView> {
        let Ok(Reply::Object(view)) = self.0.read(Query::new().object(object)) else { panic!("there is no {object}") };
        view
    }

    pub fn pose(&self, object: &str) -> cuework_config::Transform {
        self.0.engine().store().named(&object.into()).unwrap().world(cuework_config::NodeIndex::ROOT)
    }

    pub fn place(&self, object: &str) -> Vec3 {
        self.pose(object).position
    }

    pub fn velocity(&self, object: &str) -> Vec3 {
        self.view(object).body.unwrap().velocity.into()
    }
}

/// The keys of an object that goes to `state` at a steady pace when it is executed.
pub fn keyframed(mut object: Value, state: Value, seconds: f32) -> Value {
    object["states"] = json!({ "End": state });
    object["groups"] = json!({ "Go": { "easing": "linear", "actions": { "Move": { "keyframes": [{ "time": seconds, "state": "End" }] } } } });
    object
}

/// A box of scenery, as a primitive, a mesh or a hull.
pub fn slab(dice: &mut Dice, size: Vec3, position: Vec3) -> Value {
    match dice.below(4) {
        0 => json!({ "collider": { "mesh": "cube.obj" }, "scale": size, "position": position }),
        1 => json!({ "collider": { "convex": "cube.obj" }, "scale": size, "position": position }),
        _ => json!({ "collider": { "box": size }, "position": position }),
    }
}

pub fn floor() -> Value {
    json!({ "position": [0, -0.5, 0], "collider": { "box": [400, 1, 400] } })
}
