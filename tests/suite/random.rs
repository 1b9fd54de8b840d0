//! Levels and commands made from a seed, wired across objects at random.

use cuework::Command;
use serde_json::{Map, Value, json};

const STATES: [&str; 3] = ["A", "B", "C"];
const GROUPS: [&str; 3] = ["G0", "G1", "G2"];
const VERBS: [&str; 4] = ["G0", "G1", "G2", "Turn"];
const TARGETS: [&str; 10] =
    ["@Arm", "@Tip", "#Root", "@*", "%T0", "%T1@Arm", "%T*@Tip:!A", "#Actor", "#Parent", "#Self"];
pub const OBJECTS: usize = 6;

/// SplitMix64.
pub struct Dice(pub u64);

impl Dice {
    pub fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        ((mixed ^ (mixed >> 31)) % bound as u64) as usize
    }

    pub fn pick<T: Copy>(&mut self, options: &[T]) -> T {
        options[self.below(options.len())]
    }

    pub fn one_in(&mut self, odds: usize) -> bool {
        self.below(odds) == 0
    }

    pub fn few<T>(&mut self, most: usize, mut make: impl FnMut(&mut Self) -> T) -> Vec<T> {
        (0..self.below(most + 1)).map(|_| make(self)).collect()
    }

    pub fn vector(&mut self, options: &[f64]) -> [f64; 3] {
        [(); 3].map(|()| self.pick(options))
    }

    pub fn place(&mut self) -> [f64; 3] {
        self.vector(&[0.0, 0.0, 0.7, -1.3, 2.0])
    }

    pub fn angles(&mut self) -> [f64; 3] {
        self.vector(&[0.0, 0.0, 0.0, 35.0, 180.0, -400.0])
    }

    fn gate(&mut self) -> String {
        let test = format!(":{}{}", self.pick(&["", "!", "!", "=", "!~"]), self.pick(&STATES));
        match self.below(6) {
            0 => format!("{}{{n<{}}}", self.pick(&["", "%T0"]), self.below(4)),
            1 => format!("all:%T{}{test}", self.below(3)),
            _ => format!("{}{test}", self.pick(&["", "@Arm", "%T0", "%T1@Tip", "%T?", "#Parent"])),
        }
    }

    pub fn tag(&mut self) -> String {
        let mut tag = format!("!{}", self.pick(&VERBS));
        for _ in 0..self.below(3) {
            tag += &match self.below(5) {
                0 => format!(" {}", self.pick(&TARGETS)),
                1 => format!(" ?{}", self.gate()),
                2 => format!(" +{}", self.pick(&VERBS)),
                _ => format!(" %T{}^{}", self.below(3), self.pick(&["", "@Arm"])),
            };
        }
        tag
    }

    fn state(&mut self) -> Value {
        let mut state = json!({
            "position": self.place(), "rotation": self.angles(), "scale": self.vector(&[1.0, 1.0, 1.0, 1.25]),
        });
        match self.below(8) {
            0 => state["physics"] = json!({ "vibration_amplitude": [0.1, 0, 0.05] }),
            1 => state["physics"] = json!({ "location_speed": [1, 6], "rotation_speed": [0, 900] }),
            2 => state["visuals"] = json!({ "light_intensity": self.below(90), "visible": false, "materials": ["m"] }),
            3 => state["visuals"] = json!({ "enabled": false }),
            4 => {
                state["params"] =
                    json!({ "action": if self.one_in(2) { self.tag() } else { self.pick(&VERBS).to_owned() } })
            }
            _ => {}
        }
        state
    }

    fn action(&mut self, loops: bool) -> Value {
        let key = |dice: &mut Self| {
            let state = dice.pick(&["A", "B", "C", "A", "B", "@Zero", "@Start", "@Current", "@Stop", "@StopNow"]);
            let count = json!({ "cmd": "set_var", "name": "n", "op": "add", "value": dice.pick(&[1, -1]) });
            json!({
                "time": dice.pick(&[0.0, 0.05, 0.1, 0.171, 0.3]), "state": state,
                "commands": if dice.one_in(5) { vec![count] } else { vec![] },
            })
        };
        let mut keys = [vec![key(self)], self.few(2, key)].concat();
        keys.extend(loops.then(|| json!({ "time": self.pick(&[0.2, 0.33]), "state": "@Loop" })));
        json!({ "keyframes": keys, "target": self.one_in(2).then(|| self.pick(&TARGETS)) })
    }

    fn group(&mut self) -> Value {
        let loops = self.one_in(4);
        let mut actions = json!({ "X": self.action(loops) });
        if self.one_in(3) {
            actions["Y"] = self.action(false);
        }
        json!({
            "actions": actions,
            "gates": self.few(1, Self::gate),
            "easing": self.pick(&["linear", "ease_in_out", "step", "sinusoidal_in", "expo_out", "circular_in_out"]),
            "offset_mode": self.pick(&["component_start", "component_start", "start_pose", "parent", "target"]),
            "offset_target": self.pick(&["@Tip", "%T1"]),
            "delta_space": self.pick(&["relative", "local", "world"]),
            "repeat_policy": self.few(2, |dice| dice.pick(&["block_when_done", "block_while_playing"])),
            "can_be_interrupted": !self.one_in(6),
            "confirm_time": self.pick(&[0.0, 0.05]),
            "loop_start_time": self.pick(&[0.0, 0.1, 0.12]),
            "ramp_in_time": self.pick(&[0.0, 0.0, 0.13]),
            "ramp_out_time": self.pick(&[0.0, 0.2]),
            "on_completed": self.few(1, Self::tag),
            "on_rejected": if self.one_in(4) { vec![self.tag()] } else { vec![] },
        })
    }

    pub fn prefab(&mut self) -> Value {
        let states: Map<_, _> = STATES.iter().map(|name| (name.to_string(), self.state())).collect();
        let groups: Map<_, _> = GROUPS.iter().map(|name| (name.to_string(), self.group())).collect();
        let rule = |dice: &mut Self| {
            json!({
                "when": [dice.gate()], "enter": [dice.tag()], "leave": dice.few(1, Self::tag),
                "retry": dice.one_in(2),
            })
        };
        json!({
            "tags": [format!("=T{}", self.below(3))],
            "vars": { "n": 0 },
            "nodes": {
                "Tip": { "parent": "Arm", "position": [0, 0, -1], "light": {}, "tags": self.few(1, Self::tag) },
                "Arm": { "rotation": self.angles(), "initial_state": self.pick(&STATES), "tags": [self.tag()] },
            },
            "states": states,
            "groups": groups,
            "cycles": { "Turn": { "groups": [self.pick(&GROUPS), self.pick(&GROUPS), self.tag()] } },
            "on_start": self.few(1, Self::tag),
            "rules": self.few(1, rule),
            "interactor": self.one_in(2).then(|| json!({ "view_angle": 200 })),
            "proximity": { "shape": "sphere", "radius": 2, "detect": ["interactor", "=T2"], "enter": self.few(1, Self::tag), "leave": self.few(1, Self::tag) },
        })
    }

    pub fn scene(&mut self) -> String {
        let prefabs: Map<_, _> = (0..4).map(|index| (format!("p{index}"), self.prefab())).collect();
        let object = |index: usize| {
            let parent = (index + 1 < OBJECTS && self.one_in(4))
                .then(|| format!("o{}", index + 1 + self.below(OBJECTS - index - 1)));
            (
                format!("o{index}"),
                json!({
                    "prefab": format!("p{}", self.below(4)), "parent": parent, "position": self.place(),
                    "rotation": self.angles(),
                }),
            )
        };
        let objects: Map<_, _> = (0..OBJECTS).map(object).collect();
        json!({
            "tick_rate": self.pick(&[60, 60, 7, 144]), "materials": { "m": {} }, "prefabs": prefabs,
            "objects": objects,
        })
        .to_string()
    }

    pub fn command(&mut self) -> Value {
        let [object, other] = [(); 2].map(|()| format!("o{}", self.below(OBJECTS + 1)));
        let mut command = match self.below(20) {
            0..=3 => {
                json!({
                    "cmd": "execute", "action": self.pick(&VERBS),
                    "target": self.one_in(3).then(|| self.pick(&TARGETS)), "instigator": other,
                })
            }
            4 | 5 => json!({ "cmd": "execute_tags", "tags": [self.tag()], "simulate": self.one_in(8) }),
            6 => json!({ "cmd": "interact", "instigator": other }),
            7 | 8 => json!({ "cmd": "stop", "immediate": self.one_in(2) }),
            9 | 10 => json!({ "cmd": "seek", "group": self.pick(&GROUPS), "time": self.pick(&[0.0, 0.07, 9.0]) }),
            11 => json!({ "cmd": "complete", "group": self.pick(&GROUPS) }),
            12 => {
                json!({
                    "cmd": "teleport", "position": self.place(),
                    "rotation": self.one_in(2).then(|| self.angles()),
                })
            }
            13 => json!({ "cmd": "spawn", "prefab": format!("p{}", self.below(4)), "position": self.place() }),
            14 if self.one_in(2) => json!({ "cmd": "despawn" }),
            15 => json!({ "cmd": "veto", "group": self.pick(&VERBS), "on": self.one_in(3) }),
            16 => json!({ "cmd": "aim", "direction": self.place() }),
            17 | 18 => json!({ "cmd": "use", "pressed": !self.one_in(3) }),
            _ => json!({ "cmd": "detect_cycle", "cycle": "Turn" }),
        };
        command["object"] = object.into();
        command
    }

    /// The commands of each of `ticks` steps.
    pub fn script(&mut self, ticks: usize) -> Vec<Vec<Command>> {
        (0..ticks).map(|_| self.few(2, |dice| dice.command().to_string().parse().unwrap())).collect()
    }
}
