//! Commands of every kind for a random level, and the twists that they are played through.

use serde_json::{Value, json};

use super::level::{CAST, CLIPS, PREFABS, SOUNDS, merge};
use crate::random::{Dice, OBJECTS};

impl Dice {
    fn anyone(&mut self) -> String {
        match self.below(3) {
            0 => format!("o{}", self.below(OBJECTS + 1)),
            _ => self.pick(&CAST).0.to_owned(),
        }
    }

    fn destination(&mut self) -> Value {
        if self.one_in(2) { self.anyone().into() } else { json!(self.spot()) }
    }

    fn for_physics(&mut self) -> Value {
        let (object, push) =
            (self.pick(&["crate", "ball", "hero", "guard", "o0"]), self.vector(&[0.0, 0.0, 2.0, -3.0, 25.0]));
        match self.below(10) {
            0 => json!({ "cmd": "set_velocity", "object": object, "velocity": push }),
            1 => json!({ "cmd": "apply_impulse", "object": object, "impulse": push, "point": self.spot() }),
            2 => json!({ "cmd": "hit", "object": object, "position": self.spot(), "direction": push }),
            3 => json!({ "cmd": "move_to", "object": "lift", "position": self.spot(), "rotation": self.angles() }),
            4 | 5 => json!({ "cmd": self.pick(&["grab", "grab", "grab", "release", "throw"]), "object": "hero" }),
            6 => json!({ "cmd": "go_to", "object": self.pick(&["guard", "dog"]), "target": self.destination() }),
            7 => json!({ "cmd": "go_to", "object": self.pick(&["guard", "dog"]), "target": [7, 1, 0], "speed": 20 }),
            9 if push[1] == 0.0 => {
                json!({ "cmd": self.pick(&["patrol", "noise"]), "object": self.pick(&["guard", "dog"]) })
            }
            8 => json!({
                "cmd": "set_motor", "object": self.pick(&["crate", "ball"]), "constraint": "Tie", "speed": self.pick(&[0, 2, -90]),
                "target": self.one_in(2).then_some(1),
            }),
            _ if push[0] == 25.0 => json!({ "cmd": "teleport", "object": "ball", "position": [0, -9_000, 0] }),
            _ => json!({ "cmd": "halt", "object": "dog" }),
        }
    }

    fn for_input(&mut self) -> Value {
        let pressed = !self.one_in(3);
        let mut command = match self.below(12) {
            0..=2 => {
                json!({ "cmd": "key", "key": self.pick(&["W", "A", "Space", "E", "Tab", "Escape", "Left Ctrl", "Left Shift"]), "pressed": pressed })
            }
            3 => json!({ "cmd": "mouse_button", "button": self.pick(&["left", "right"]), "pressed": pressed }),
            4 => json!({ "cmd": "mouse_move", "delta": [self.pick(&[-400, 90]), self.pick(&[0, 60])] }),
            5 => json!({ "cmd": "scroll", "delta": 1 }),
            6 => json!({ "cmd": "pad_connected", "connected": pressed }),
            7 => json!({ "cmd": "pad_button", "button": self.pick(&["a", "x", "leftshoulder"]), "pressed": pressed }),
            8 => {
                json!({ "cmd": "pad_axis", "axis": self.pick(&["leftx", "righty"]), "value": self.pick(&[0.0, 0.7, -1.0]) })
            }
            9 => json!({ "cmd": "set_input_context", "context": "default" }),
            10 => json!({ "cmd": "join", "object": "hero" }),
            _ if self.one_in(2) => json!({ "cmd": "release_input" }),
            _ => json!({ "cmd": "leave" }),
        };
        command["player"] = self.pick(&[0, 0, 0, 1]).into();
        command
    }

    fn for_animation(&mut self) -> Value {
        let mut command = match self.below(12) {
            7 => json!({ "cmd": "trigger", "name": "bow" }),
            8 => json!({ "cmd": "execute", "action": "G2" }),
            9 => return json!({ "cmd": "detach", "object": self.anyone() }),
            10 => {
                return json!({ "cmd": "attach", "object": self.anyone(), "parent": self.anyone(), "keep_pose": true });
            }
            11 => {
                let (joint, position) = (self.pick(&["Head", "L_Foot", "Hat", "Tail"]), self.place());
                return json!({ "cmd": "attach", "object": self.anyone(), "parent": "puppet", "joint": joint, "position": position });
            }
            0 => json!({ "cmd": "set_param", "name": "pace", "value": self.pick(&[0.0, 0.4, 1.0]) }),
            1 => {
                json!({ "cmd": "play_clip", "clip": self.pick(&CLIPS), "fade": self.pick(&[0.0, 0.2]), "looping": self.one_in(2), "speed": self.pick(&[1, 6]) })
            }
            2 => json!({ "cmd": "play_montage", "montage": "kick" }),
            3 => json!({ "cmd": "set_layer_weight", "layer": "sway", "weight": self.pick(&[0.0, 0.5, 1.0]) }),
            4 => json!({ "cmd": "play_layer", "layer": "sway" }),
            5 => json!({ "cmd": "look_at", "target": self.destination() }),
            _ => json!({ "cmd": "signal", "name": "flex", "direction": self.place() }),
        };
        command["object"] = "puppet".into();
        command
    }

    fn for_media(&mut self) -> Value {
        let (voice, text) = (self.pick(&["v0", "v1", "o0"]), self.pick(&["t0", "t1"]));
        match self.below(12) {
            0 | 1 => json!({
                "cmd": "play_sound", "voice": voice, "falloff": "inverse", "sound": self.pick(&[SOUNDS[0], "tone-long-format.wav", "missing.wav"]),
                "loop": self.one_in(3), "pitch": self.pick(&[1.0, 0.3]),
            }),
            2 => json!({ "cmd": "stop_sound", "voice": voice }),
            3 => json!({ "cmd": "move_sound", "voice": voice, "position": self.spot() }),
            4 if self.one_in(2) => json!({ "cmd": "stop_all_sounds" }),
            4 => json!({ "cmd": "set_bus_volume", "bus": "sfx", "volume": 0.2 }),
            5 if self.one_in(4) => {
                json!({ "cmd": "draw_arrow", "from": self.spot(), "to": self.spot(), "duration": 0.4 })
            }
            5 if self.one_in(3) => json!({ "cmd": "draw_crosshair", "position": self.spot() }),
            5 if self.one_in(2) => json!({ "cmd": "paint", "object": "floor", "metallic": self.pick(&[0.2, 1.0]) }),
            5 => json!({ "cmd": "paint", "object": self.pick(&["floor", "puppet"]), "random": true }),
            6 => json!({ "cmd": "set_text", "object": text, "text": self.markup(), "values": { "who": "Ada" } }),
            7 => json!({ "cmd": "set_text_speed", "object": text, "cps": self.pick(&[3, 90]) }),
            _ => {
                let verb = self.pick(&["play", "play", "pause", "resume", "stop", "reveal", "finish"]);
                json!({ "cmd": format!("{verb}_text"), "object": text })
            }
        }
    }

    fn for_wiring(&mut self) -> Value {
        let mut command = match self.below(14) {
            0 if self.one_in(3) => json!({ "cmd": "type_key", "key": "7", "instigator": "hero", "as_player": true }),
            0 => json!({ "cmd": "type_key", "key": self.pick(&["Arm", "7"]) }),
            1 => json!({ "cmd": "set_var", "name": "n", "value": self.below(4) }),
            2 => json!({ "cmd": "set_cycle", "cycle": "Turn", "index": self.below(3) }),
            3 => json!({ "cmd": "spawn", "prefab": self.pick(&PREFABS), "position": self.spot() }),
            4 => json!({ "cmd": "despawn" }),
            5 if self.one_in(3) => json!({ "cmd": "interact", "verb": self.pick(&["Open", "Turn", "Go"]) }),
            _ => self.command(),
        };
        command["object"] = self.anyone().into();
        command
    }

    fn read(&mut self) -> Value {
        match self.below(6) {
            4 => json!({ "cmd": "shape_cast", "origin": self.spot(), "direction": [1, -0.2, 0.1], "sphere": 0.2 }),
            5 => json!({ "cmd": "overlap", "position": self.spot(), "size": [1, 2, 0.5], "rotation": self.angles() }),
            0 => json!({ "cmd": "raycast", "origin": self.spot(), "direction": [0.3, -1, 0.1] }),
            1 => json!({ "cmd": "find_path", "from": self.spot(), "to": self.spot() }),
            2 => json!({ "cmd": "evaluate", "object": self.anyone(), "action": "Turn" }),
            _ => json!({ "cmd": "query", "object": self.anyone() }),
        }
    }

    /// Lines for `ticks` steps. Each seed favours some systems, so that those get a long history.
    pub fn lines(&mut self, ticks: usize) -> Vec<Value> {
        let all =
            [Self::for_wiring, Self::for_physics, Self::for_input, Self::for_animation, Self::for_media, Self::read];
        let makers = [&all[..], &[all[0]; 2], &[self.pick(&all); 4]].concat();
        let mut lines = Vec::new();
        for tick in 0..ticks {
            let mut commands = self.few(4, |dice| dice.pick(&makers)(dice));
            if self.one_in(ticks) {
                commands.push(json!({ "cmd": "reload_scene", "scene": self.pick(&["edited.toml", "edited.toml", "scene.toml", "missing.toml"]) }));
            }
            commands.iter_mut().for_each(|command| merge(command, json!({ "tick": tick })));
            lines.extend(commands);
        }
        lines
    }

    pub fn twist(&mut self, ticks: usize) -> Value {
        let (tick, kind) = (self.below(ticks), self.pick(&["rollback", "rollback", "load", "resume", "join"]));
        match kind {
            "rollback" | "load" => json!({ "tick": tick, "do": kind, "steps": self.below(8) }),
            _ => json!({ "tick": tick, "do": kind, "threads": 1 + self.below(8) }),
        }
    }
}
