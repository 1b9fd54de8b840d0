//! Seeded sweeps of agents that are characters, through doors, up stairs and over all that moves.
//!
//! The mesh, the search and the crowd by themselves have longer sweeps in `systems/navmesh/tests`.

mod changes;
mod crowds;
mod doors;
mod exactness;
mod kit;
mod perception;
mod stairs;
mod ways;

use glam::{Quat, Vec3, Vec3Swizzles};
use serde_json::{Value, json};

use crate::random::Dice;
use crate::trials::*;

fn block(position: [f32; 3], size: [f32; 3]) -> Value {
    json!({ "position": position, "collider": { "box": size } })
}

fn walker(position: Vec3, is_character: bool, speed: f32) -> Value {
    json!({ "position": position, "agent": { "speed": speed }, "character": is_character.then(|| json!({})) })
}

/// A level that is turned and shifted as a whole, so that it lies any way on the mesh's grid.
struct Site {
    yaw: f32,
    shift: Vec3,
    objects: Value,
    goals: Vec<(String, Vec3)>,
}

impl Site {
    fn new(dice: &mut Dice) -> Self {
        let yaw = if dice.one_in(2) { 90.0 * dice.below(4) as f32 } else { dice.between(0.0, 360.0) };
        Self { yaw, shift: dice.direction() * 5.0, objects: json!({}), goals: Vec::new() }
    }

    fn at(&self, point: Vec3) -> Vec3 {
        Quat::from_rotation_y(self.yaw.to_radians()) * point + self.shift
    }

    fn local(&self, point: Vec3) -> Vec3 {
        Quat::from_rotation_y(-self.yaw.to_radians()) * (point - self.shift)
    }

    fn put(&mut self, name: impl ToString, mut object: Value) {
        object["position"] = json!(self.at(serde_json::from_value(object["position"].take()).unwrap_or_default()));
        object["rotation"] = json!([0.0, self.yaw + object["rotation"][1].as_f64().unwrap_or(0.0) as f32, 0.0]);
        self.objects[name.to_string()] = object;
    }

    /// Adds an agent that sets out at once, and gives its name.
    fn send(&mut self, mut agent: Value, goal: Vec3) -> String {
        let name = format!("a{}", self.goals.len());
        agent["agent"]["target"] = json!(self.at(goal));
        self.put(&name, agent);
        self.goals.push((name.clone(), self.at(goal)));
        name
    }

    /// A wall along X, with an opening in its middle.
    fn wall(&mut self, width: f32, depth: f32) {
        for (name, side) in [("west", -1.0), ("east", 1.0)] {
            self.put(name, block([side * (10.0 + width / 2.0), 1.5, 0.0], [20.0, 3.0, depth]));
        }
    }

    fn start(&self) -> Trial {
        Trial::new(&json!({ "navmesh": {}, "objects": self.objects }))
    }

    /// Steps until each agent has arrived at its goal, and gives the events.
    fn finish(
        &self,
        trial: &mut Trial,
        seconds: f32,
        mut check: impl FnMut(&Trial) -> Verdict,
    ) -> Result<Vec<Value>, String> {
        let (mut events, mut left) = (Vec::new(), self.goals.clone());
        while !left.is_empty() {
            let doing = |trial: &Trial, name: &str| {
                format!("{name} at {} {:?}", self.local(trial.place(name)), trial.view(name).agent.unwrap().doing())
            };
            require!((trial.0.tick() as f32) < seconds * 60.0, "after {seconds} s, {}", doing(trial, &left[0].0));
            for event in crate::support::run(&mut trial.0, 1) {
                let name = event["object"].as_str().unwrap_or_default();
                require!(
                    event["event"] != "path_failed" && event["event"] != "crushed",
                    "{event}: {}",
                    doing(trial, name)
                );
                if let Some((name, goal)) =
                    left.extract_if(.., |(other, _)| event["event"] == "arrived" && other == name).next()
                {
                    let miss = trial.place(&name) - goal;
                    require!(miss.xz().length() < 1.5 && miss.y.abs() < 0.6, "{name} has arrived {miss} from its goal");
                }
                events.push(event);
            }
            check(trial)?;
        }
        Ok(events)
    }

    /// Whether the agents that are named by the numbers below `count` all come to this many stops, and none gives up.
    fn check_patrols(&self, count: usize, seconds: u64, stops: usize) -> Verdict {
        let (mut trial, mut arrivals) = (self.start(), vec![0; count]);
        while trial.0.tick() < 60 * seconds && arrivals.iter().any(|&own| own < stops) {
            for event in crate::support::run(&mut trial.0, 60) {
                require!(event["event"] != "path_failed", "{event}");
                if event["event"] == "arrived" {
                    arrivals[event["object"].as_str().unwrap().parse::<usize>().unwrap()] += 1;
                }
            }
        }
        require!(arrivals.iter().all(|&own| own >= stops), "they have come to {arrivals:?} stops");
        Ok(())
    }

    fn run(&self, seconds: f32) -> Verdict {
        self.finish(&mut self.start(), seconds, |_| Ok(())).map(drop)
    }
}

/// A point in a box that is a body's width from all that have been taken.
fn free_place(dice: &mut Dice, taken: &mut Vec<Vec3>, [least, most]: [[f32; 3]; 2]) -> Vec3 {
    let mut places = std::iter::repeat_with(|| Vec3::from([0, 1, 2].map(|axis| dice.between(least[axis], most[axis]))));
    let place = places.find(|place| taken.iter().all(|other| other.distance(*place) > 0.8)).unwrap();
    taken.push(place);
    place
}

fn count(events: &[Value], kind: &str) -> usize {
    events.iter().filter(|event| event["event"] == kind).count()
}
