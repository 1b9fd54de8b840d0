//! A level with every system, and an edit of it.

use serde_json::{Map, Value, json};

use crate::random::{Dice, OBJECTS};

pub const PREFABS: [&str; 10] = ["p0", "p1", "p2", "p3", "crate", "gate", "lift", "walker", "hero", "puppet"];
pub const SOUNDS: [&str; 2] = ["tone-piped.wav", "tone-odd-chunk.wav"];
pub const CLIPS: [&str; 4] = ["Stand", "Walk", "Turn", "Squat"];
/// The objects besides `o0` and so on, each with its prefab.
pub const CAST: [(&str, &str); 8] = [
    ("crate", "crate"),
    ("ball", "crate"),
    ("gate", "gate"),
    ("lift", "lift"),
    ("guard", "walker"),
    ("dog", "walker"),
    ("hero", "hero"),
    ("puppet", "puppet"),
];

/// Lua statements, any of which can stand in any callback.
const STATEMENTS: [&str; 9] = [
    "self.state.n = (self.state.n or 0) + math.random(3)",
    "self.state.wave = math.sin(self.state.n or 1) ^ 2",
    // Uncounted, this would answer its own events with ever more, and only time the limit on held-over messages.
    "local s = self.state if (s.c or 0) < 30 and math.random(9) == 1 then s.c = (s.c or 0) + 1 command { cmd = 'execute', action = 'G1' } end",
    "if math.random(30) == 1 then command { cmd = 'despawn' } end",
    "if math.random(20) == 1 then audio.play('tone-piped.wav') end",
    "if math.random(60) == 1 then error('tired') end",
    "self.state.hit = raycast({ 0, 3, 0 }, { 0.1, -1, 0 })",
    "self.state.x = read({ cmd = 'query' }).nodes.Root.world_position[1]",
    "self.state.keys = input.keyDown('W')",
];

pub fn merge(base: &mut Value, over: Value) {
    match (base, over) {
        (Value::Object(base), Value::Object(over)) => {
            over.into_iter().for_each(|(key, value)| merge(base.entry(key).or_insert(Value::Null), value))
        }
        (base, over) => *base = over,
    }
}

/// Lets a tag that can set itself off call only one verb. More would multiply up to the limits, which takes seconds a step.
fn tame(prefab: &mut Value) {
    let cut = |tag: &mut Value| *tag = tag.as_str().unwrap().split(' ').next().into();
    prefab["groups"]
        .as_object_mut()
        .unwrap()
        .values_mut()
        .flat_map(|group| group["on_rejected"].get_mut(0))
        .for_each(cut);
    prefab["cycles"]["Turn"]["groups"]
        .get_mut(2)
        .filter(|tag| tag.to_string().contains("Turn"))
        .into_iter()
        .for_each(cut);
}

impl Dice {
    /// Near the middle of the floor, where things meet.
    pub fn spot(&mut self) -> [f64; 3] {
        let across = [-2.5, -1.1, -0.4, 0.0, 0.6, 1.5, 2.2];
        [self.pick(&across), self.pick(&[0.0, 0.0, 0.3, 1.2]), self.pick(&across)]
    }

    pub fn markup(&mut self) -> String {
        let words = [
            "Mind",
            "the gap.",
            "扉",
            "שלום",
            "{who}",
            "<wave>up</>",
            "<shake><b>now</b></>",
            "<wait time=0.1/>",
            "<event name='nod'/>",
            "<fade_out>bye</>",
            "<rainbow>é</>",
            "<img src='dot.png'/>",
        ];
        self.few(5, |dice| dice.pick(&words)).join(" ")
    }

    pub fn lua(&mut self) -> Vec<String> {
        let callback =
            |name| format!("function {name}(self) {} end", self.few(2, |dice| dice.pick(&STATEMENTS)).join(" "));
        let mut lines =
            ["onStart", "onTick", "onEvent", "onInput", "onCollisionEnter", "onKeyframe"].map(callback).to_vec();
        lines.push(
            "function canExecute(self, group) return group ~= 'G2' or (self.state.n or 0) % 2 == 0, 'odd' end"
                .to_owned(),
        );
        lines
    }

    fn collider(&mut self) -> Value {
        match self.below(5) {
            0 => json!({ "sphere": self.pick(&[0.08, 0.4]) }),
            1 => json!({ "capsule": { "radius": 0.2, "height": 0.9 } }),
            2 => json!({ "cylinder": { "radius": 0.4, "height": 0.3 } }),
            _ => json!({ "box": self.vector(&[0.1, 0.5, 1.4]) }),
        }
    }

    fn body(&mut self) -> Value {
        json!({ "mass": self.pick(&[0.2, 5.0, 80.0]), "restitution": self.pick(&[0.0, 0.8]), "friction": self.pick(&[0.0, 0.5]) })
    }

    fn constraints(&mut self) -> Value {
        let mut constraints = json!({});
        for name in ["Tie", "Stay"].into_iter().take(self.below(3)) {
            let kind = self.pick(&["hinge", "hinge", "slider", "ball", "fixed", "rope", "spring"]);
            constraints[name] = json!({
                "type": kind, "anchor": self.place(), "to": self.one_in(2).then(|| self.pick(&["%T0", "%T1@Arm", "%T2@Tip"])),
                "break_force": self.one_in(3).then(|| self.pick(&[30, 2_000])),
            });
            let more = match kind {
                "hinge" | "slider" => json!({
                    "axis": [self.below(2), 1, 0], "limits": self.one_in(2).then(|| [-1, self.pick(&[2, 400])]),
                    "friction": self.pick(&[0, 3]), "var": self.one_in(3).then_some("n"),
                }),
                "spring" => json!({ "stiffness": self.pick(&[20, 5_000]), "length": 1 }),
                _ => json!({}),
            };
            merge(&mut constraints[name], more);
        }
        constraints
    }

    /// Gives a prefab's states and groups sounds, effects and a part in physics.
    fn effects(&mut self, prefab: &mut Value) {
        for state in prefab["states"].as_object_mut().unwrap().values_mut() {
            let more = match self.below(8) {
                0 => {
                    json!({ "audio": { "trigger_sound": self.pick(&SOUNDS), "trigger_offset": self.pick(&[0.0, 0.05, -0.05]) } })
                }
                1 => {
                    json!({ "audio": { "continuous_sound": self.pick(&SOUNDS), "continuous_fade": [0.05, self.pick(&[0.0, 0.1])] } })
                }
                2 => {
                    json!({ "effect": { "system": self.pick(&["puff", "smoke"]), "mode": self.pick(&["one_shot", "while_active"]) } })
                }
                3 => json!({ "physics": { "impulse": self.place(), "continuous_force": self.place() } }),
                _ => continue,
            };
            merge(state, more);
        }
        for group in prefab["groups"].as_object_mut().unwrap().values_mut() {
            merge(
                group,
                json!({ "when_blocked": self.pick(&["push", "wait", "reverse"]), "carry_objects": self.one_in(3) }),
            );
        }
        if self.one_in(4) {
            prefab["script"] = "mind.lua".into();
        }
        if self.one_in(5) {
            prefab["particles"] = self.pick(&["puff", "smoke"]).into();
        }
        if self.one_in(5) {
            prefab["audio"] = json!({ "sound": self.pick(&SOUNDS), "loop": self.one_in(2), "play_on_start": true, "spatial": true, "bus": "sfx", "falloff": "steep" });
        }
    }

    fn skeleton(&mut self) -> Value {
        let leg = |side| json!({ "hip": format!("{side}_Thigh"), "knee": format!("{side}_Shin"), "foot": format!("{side}_Foot") });
        json!({
            "mesh": "biped.gltf",
            "hidden_parts": ["Nose"], "spring_bones": { "neck": { "root": self.pick(&["Head", "Spine", "R_Shin"]), "max_shift": self.pick(&[0.0, 0.1]), "gravity": 2 } },
            "nodes": { "Hat": { "parent_joint": "Head", "collider": { "sphere": 0.2 }, "trigger": self.one_in(2) } },
            "animator": { "clips": ["arm.gltf"], "joint_map": { "Shoulder": "Spine", "Elbow": "Head" }, "machine": "m", "root_motion": self.pick(&["off", "transform"]), "params": { "pace": self.below(2) }, "bind": { "spin": "turn_speed" } },
            "layers": [{ "name": "sway", "clip": self.pick(&CLIPS), "mode": self.pick(&["additive", "override"]), "mask": "top", "weight": 0.3 }],
            "ik": { "feet": [leg("L"), leg("R")], "pelvis": "Hips", "look_at": { "chain": { "Spine": 1, "Head": 2 }, "target": "floor" } },
            "bone_groups": { "leg": { "bones": ["L_Thigh", "L_Shin", "L_Foot"] } },
            "bulges": { "calf": {
                "group": "leg", "timing": self.pick(&["continuous", "six_stage"]), "motion_source": self.pick(&["source_pose", "simulated_guide"]),
                "responses": [{ "signal": "flex", "mode": self.pick(&["pulse", "sustained"]) }],
            } },
            "states": { "C": { "animation": { "clip": self.pick(&["Squat", "kick"]), "blend_in": 0.1 } } },
            "groups": { "G2": { "actions": { "Y": { "target": "@Root/Head", "keyframes": [{ "time": 0.2, "state": "B" }] } } } },
        })
    }

    /// Random wiring, with the part in the world that its name stands for.
    fn kind(&mut self, name: &str) -> Value {
        let mut prefab = self.prefab();
        self.effects(&mut prefab);
        tame(&mut prefab);
        let tagged = |tag: &str| json!([prefab["tags"][0], tag]);
        let part = match (name, self.below(4)) {
            ("crate", _) => {
                json!({
                    "collider": self.collider(), "body": self.body(), "tags": tagged("#Grab"), "hit_type": "closest",
                    "constraints": self.constraints(), "collides_with": self.one_in(6).then_some(["world_static"]),
                })
            }
            ("gate", _) => json!({
                "nodes": { "Arm": { "collider": self.collider(), "trigger": self.one_in(2) } },
                "passage": { "extent": [0.5, 1, 0.2], "open_when": "@Arm:A", "open_with": "G0" },
            }),
            ("lift", 0) => json!({ "collider": { "box": [2, 0.2, 2] }, "body": { "owner": "host" } }),
            ("lift", 1) => json!({
                "collider": { "box": [2, 0.2, 2] },
                "carrier": { "stops": [
                    { "landing": [2, 0, 0], "when": "!B", "call": "G0" }, { "landing": [-2, 0, 0], "when": "!A", "call": "G1" },
                ] },
            }),
            ("lift", _) => json!({ "collider": { "box": [2, 0.2, 2] }, "body": { "type": "kinematic" } }),
            ("walker", kind) => json!({
                "agent": { "speed": self.pick(&[2, 9]), "patrol": self.few(2, Self::spot), "radius": self.one_in(4).then_some(0.1) },
                "sight": { "angle": self.pick(&[90, 360]), "detect": ["character", "body"], "enter": self.few(1, |_| "!G0") },
                "hearing": { "range": 5, "enter": self.few(1, |_| "!G1") },
                "character": (kind > 0).then(|| json!({})),
            }),
            ("hero", _) => json!({
                "character": {}, "listener": {}, "interactor": { "view_angle": 300, "range": 4, "eye": [0, 1, 0], "focus_trigger": "engage" },
                "controller": { "camera": self.pick(&["first_person", "third_person"]) },
            }),
            ("puppet", _) => self.skeleton(),
            (_, 0) => {
                json!({ "nodes": { "Tip": { "collider": self.collider() } }, "body": self.one_in(2).then(|| self.body()) })
            }
            (_, 1) => json!({ "nodes": { "Arm": { "collider": self.collider(), "body": self.body() } },
                "constraints": { "Tie": { "type": "ball", "node": "Arm", "to": self.pick(&["#Root", "%T0", "%T1@Tip"]) } },
            }),
            _ => json!({ "typeable": true, "key_action_group": "G0" }),
        };
        merge(&mut prefab, part);
        // Most commands for these would otherwise find them posed by a group.
        if !name.starts_with('p') && !self.one_in(3) {
            merge(&mut prefab, json!({ "on_start": [], "rules": [], "proximity": null }));
        }
        prefab
    }

    fn text(&mut self) -> Value {
        json!({
            "text": format!("Hi {}", self.markup()), "values": { "who": "Zoë" }, "play_on_start": !self.one_in(3),
            "animation": self.pick(&["typewriter", "pop_in", "wave", "fade_out"]), "loop": self.one_in(4),
            "direction": self.pick(&["forward", "forward", "reverse", "ping_pong"]), "width": self.pick(&[60, 400]),
            "attach": self.one_in(2).then(|| json!({ "object": "floor" })),
        })
    }

    pub fn level(&mut self) -> Value {
        let prefabs: Map<_, _> = PREFABS.iter().map(|name| (name.to_string(), self.kind(name))).collect();
        let mut objects = json!({
            "floor": { "position": [0, -0.5, 0], "collider": { "box": [8, 1, 8] }, "shape": { "box": [8, 1, 8] } },
            "ledge": {
                "position": [7, 0.5, 0], "collider": { "box": [3, 1, 8] },
                "links": { "Up": { "from": [-6, -0.5, 0], "to": [0, 0.5, 0], "speed": 40 } },
            },
            "zone": { "position": self.spot(), "collider": { "box": [2, 2, 0.2] }, "trigger": true },
            "bay": { "position": self.spot(), "reverb": {}, "proximity": { "shape": "box", "detect": ["body", "character"], "overlap": self.one_in(2) } },
        });
        for index in 0..OBJECTS {
            let parent = self
                .one_in(4)
                .then(|| format!("o{}", self.below(OBJECTS)))
                .filter(|parent| *parent > format!("o{index}"));
            objects[format!("o{index}")] = json!({
                "prefab": format!("p{}", self.below(4)), "position": self.spot(), "rotation": self.angles(),
                "parent": parent.or_else(|| self.one_in(8).then(|| self.pick(&CAST).0.to_owned())),
            });
        }
        CAST.into_iter()
            .for_each(|(name, prefab)| objects[name] = json!({ "prefab": prefab, "position": self.spot() }));
        json!({
            "tick_rate": self.pick(&[60, 60, 30, 7, 144]), "seed": self.below(9), "materials": { "m": {} },
            "navmesh": { "cell_size": 0.4, "cell_height": 0.2 }, "physics": { "planar": self.one_in(12) },
            "buses": { "sfx": { "volume": 0.5 } },
            "falloffs": { "steep": [[0, 1], [0.2, 0.3], [1, 0]] },
            "particles": {
                "puff": { "burst": 5, "rate": 0, "life": [0.05, 0.2], "looping": false, "velocity": [0, 1, 0] },
                "smoke": { "rate": 40, "life": [0.1, 0.3], "duration": 0.2, "spread": 30 },
            },
            "montages": { "kick": { "clip": "Squat", "blend_in": 0.1, "blend_out": 0.1, "sections": [{ "name": "late", "time": 0.8 }] } },
            "clip_events": { "Walk": [{ "time": 0.1, "name": "step" }], "Turn": [{ "time": 0.3, "name": "step" }], "Squat": [{ "time": 1, "name": "up" }] },
            "bone_masks": { "top": { "joints": { "Spine": 0.5, "Head": 1 } } },
            "blend_spaces": { "gait": { "params": ["pace"], "samples": [{ "clip": "Walk", "at": [0] }, { "clip": "Turn", "at": [1] }] } },
            "state_machines": { "m": {
                "states": { "idle": { "clip": "Stand" }, "go": { "blend_space": "gait" }, "bow": { "clip": "Swing", "looping": self.one_in(2), "speed": 4 } },
                "transitions": [
                    { "from": "idle", "to": "go", "param": "pace", "value": 0.1, "fade": 0.2 },
                    { "from": "go", "to": "idle", "param": "pace", "op": "less", "value": 0.1 },
                    { "from": "*", "to": "bow", "when": [{ "trigger": "bow" }, { "param": "pace", "op": "less", "value": 0.9 }], "interrupt": true, "fade": 0.1 },
                    { "from": "bow", "to": "idle", "at_end": true },
                ],
            } },
            "texts": { "t0": self.text(), "t1": self.text() },
            "prefabs": prefabs, "objects": objects,
        })
    }

    /// What a designer might save while it runs.
    pub fn edit(&mut self, level: &Value) -> Value {
        let mut level = level.clone();
        for _ in 0..=self.below(3) {
            let (prefab, (object, _)) = (self.pick(&PREFABS), self.pick(&CAST));
            match self.below(7) {
                0 => level["prefabs"][prefab] = self.kind(prefab),
                1 => level["objects"][object]["prefab"] = prefab.into(),
                2 => level["objects"][object] = json!({}),
                3 => level["tick_rate"] = self.pick(&[20, 60, 100]).into(),
                4 => level["texts"]["t0"] = self.text(),
                _ => {
                    let old = self.pick(&["G1", "Tip", "o1", "dog", "puff", "sway", "t1", "zone", "idle"]);
                    level = level.to_string().replace(old, &format!("New{old}")).parse().unwrap();
                }
            }
        }
        level
    }
}
