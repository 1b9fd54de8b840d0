//! Makes a random level part of a game: rules on events, a second level, checkpoints, players and languages.

use serde_json::{Value, json};

use super::level::{CAST, PREFABS, merge};
use crate::random::Dice;

pub const ENGLISH: &str = "hi = Hi <event name=nod/>{ $who }\nshut = { $n } left\n";
pub const GERMAN: &str = "hi = <wave>Tag</>, <event name=nod/>{ $who }\n";

impl Dice {
    fn jump(&mut self) -> Value {
        let (level, name) = (self.pick(&["annex", "annex", "hall"]), self.pick(&["a", "a", "b"]));
        match self.below(5) {
            0 | 1 => json!({ "cmd": "change_level", "level": level, "entry": (!self.one_in(4)).then_some("bay") }),
            2 | 3 => json!({ "cmd": "checkpoint", "name": name }),
            _ => json!({ "cmd": "restore_checkpoint", "name": name }),
        }
    }

    fn reaction(&mut self) -> Value {
        let count = json!({ "cmd": "set_var", "name": "n", "op": "add", "value": 1, "object": self.pick(&["#Self", "#Actor"]) });
        let mut rule =
            json!({ "commands": [if self.one_in(12) { self.jump() } else { count }], "enter": self.few(1, |_| "!G2") });
        let events = [
            "collision_enter",
            "action_completed",
            "input_pressed",
            "level_changed",
            "player_joined",
            "despawned",
            "seen",
        ];
        match self.one_in(3) {
            true => merge(&mut rule, json!({ "every": self.pick(&[0.05, 0.11]), "when": self.few(1, |_| "{n<3}") })),
            false => rule["on"] = json!({ "event": self.pick(&events) }),
        }
        rule
    }

    /// Adds to the first level, and gives the second.
    pub fn game(&mut self, level: &mut Value) -> Value {
        let text = json!({ "message": "hi", "values": { "who": "Zoë" }, "animation": "typewriter", "play_on_start": true, "persist": true });
        merge(
            level,
            json!({
                "name": "hall", "levels": { "annex": "annex.toml" }, "players": { "prefab": "hero", "spawn": "bay" },
                "locales": { "en": "en.ftl", "de": "de.ftl" }, "texts": { "t2": text },
            }),
        );
        for name in PREFABS {
            let (rules, prefab) = (self.few(1, Self::reaction), &mut level["prefabs"][name]);
            prefab["rules"].as_array_mut().unwrap().extend(rules);
            prefab["persist"] = self.one_in(4).into();
            let commands = self.few(1, |_| json!({ "cmd": "set_var", "name": "n", "value": 1 }));
            merge(&mut prefab["groups"]["G0"], json!({ "hint": "shut", "label": "shut", "commands": commands }));
        }
        let mut objects = json!({
            "floor": { "position": [0, -0.5, 0], "collider": { "box": [6, 1, 6] } },
            "bay": { "position": self.spot(), "rotation": [0, self.pick(&[0, 70]), 0] },
        });
        for (name, prefab) in self.few(4, |dice| dice.pick(&CAST)) {
            objects[name] = json!({ "prefab": if self.one_in(3) { "p0" } else { prefab }, "position": self.spot() });
        }
        json!({ "navmesh": { "cell_size": 0.4, "cell_height": 0.2 }, "objects": objects })
    }

    /// Half of all seeds stay in one level, and get a long history there.
    pub fn with_flow(&mut self, mut lines: Vec<Value>, ticks: usize) -> Vec<Value> {
        for _ in 0..if self.one_in(2) { 0 } else { 3 + self.below(8) } {
            let mut command = match self.below(8) {
                0 => json!({ "cmd": self.pick(&["join", "join", "leave"]), "player": self.below(3) }),
                1 => json!({ "cmd": "query", "object": "t2", "locale": "de" }),
                _ => self.jump(),
            };
            command["tick"] = self.below(ticks).into();
            lines.push(command);
        }
        lines.sort_by_key(|line| line["tick"].as_u64());
        lines
    }
}
