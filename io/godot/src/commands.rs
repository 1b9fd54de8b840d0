//! A world's commands and reads, as methods.

use cuework::command::{Despawn, Execute, Interact, MoveTo, Raycast, Spawn, Teleport};
use cuework::{Command, Error, Reply, Simulation};
use godot::builtin::AnyDictionary;
use godot::global::Error as Code;
use godot::prelude::*;
use serde_json::{Value, json};

use crate::convert::{from_json, to_json};
use crate::files;
use crate::runner::Runner;
use crate::world::CueworkWorld;

fn parse(command: Result<Value, String>) -> Result<Command, Error> {
    command.and_then(|json| json.to_string().parse()).map_err(Error::Invalid)
}

/// "" means none.
fn given(name: &GString) -> Option<cuework::Name> {
    (!name.is_empty()).then(|| name.to_string().into())
}

impl CueworkWorld {
    fn give(&mut self, command: Result<Command, Error>) -> Code {
        let given = command.and_then(|command| self.runner().map(|runner| runner.submit(command)));
        self.report(given)
    }

    /// What `work` gives, or else the default.
    fn ask<T: Default>(&mut self, work: impl FnOnce(&mut Runner) -> Result<T, Error>) -> T {
        self.runner().and_then(work).map_err(|error| self.report(Err(error))).unwrap_or_default()
    }

    fn with(&mut self, work: impl FnOnce(&mut Runner) -> Result<(), Error>) -> Code {
        let outcome = self.runner().and_then(work);
        self.report(outcome)
    }
}

#[godot_api(secondary)]
impl CueworkWorld {
    /// Queues any command for the next step, such as {cmd = "stop", object = "door"}.
    #[func]
    fn submit(&mut self, command: AnyDictionary) -> Code {
        self.give(parse(to_json(&command.to_variant())))
    }

    /// Runs a group or a cycle of an object.
    #[func]
    fn execute(
        &mut self,
        object: GString,
        #[opt(default = "")] action: GString,
        #[opt(default = "")] instigator: GString,
    ) -> Code {
        let mut command = Execute::new(object.to_string());
        (command.action, command.instigator) = (given(&action), given(&instigator));
        self.give(Ok(command.into()))
    }

    /// Uses an object as a player would.
    #[func]
    fn interact(&mut self, object: GString, #[opt(default = "")] instigator: GString) -> Code {
        let mut command = Interact::new(object.to_string());
        command.instigator = given(&instigator);
        self.give(Ok(command.into()))
    }

    /// Moves an object that the host owns.
    #[func]
    fn move_to(&mut self, object: GString, position: Vector3) -> Code {
        self.give(Ok(MoveTo::new(object.to_string(), position.to_array()).into()))
    }

    /// Puts an object somewhere at once.
    #[func]
    fn teleport(&mut self, object: GString, position: Vector3) -> Code {
        self.give(Ok(Teleport::new(object.to_string()).position(position.to_array()).into()))
    }

    /// Makes an object of a prefab.
    #[func]
    fn spawn(&mut self, object: GString, prefab: GString, position: Vector3) -> Code {
        self.give(Ok(Spawn::new(object.to_string(), prefab.to_string()).position(position.to_array()).into()))
    }

    /// Removes an object.
    #[func]
    fn despawn(&mut self, object: GString) -> Code {
        self.give(Ok(Despawn::new(object.to_string()).into()))
    }

    /// Sets one of an object's variables.
    #[func]
    fn set_var(&mut self, object: GString, name: GString, value: Variant) -> Code {
        let command =
            |value| json!({ "cmd": "set_var", "object": object.to_string(), "name": name.to_string(), "value": value });
        self.give(parse(to_json(&value).map(command)))
    }

    /// Answers any read at once, such as {cmd = "query", object = "door"}. It gives null for nothing, and after an error.
    #[func]
    fn read(&mut self, read: AnyDictionary) -> Variant {
        self.ask(|runner| Ok(from_json(&json!(runner.shown().read(parse(to_json(&read.to_variant()))?)?))))
    }

    /// The "object", "node", "point", "normal" and "distance" of what a ray first meets. It is empty if that is nothing.
    #[func]
    fn raycast(
        &mut self,
        origin: Vector3,
        direction: Vector3,
        #[opt(default = 0.0)] max_distance: f64,
        #[opt(default = "")] ignore: GString,
    ) -> VarDictionary {
        let mut ray = Raycast::new(origin.to_array(), direction.to_array());
        (ray.max_distance, ray.ignore) = (Some(max_distance).filter(|&metres| metres != 0.0), given(&ignore));
        self.ask(|runner| {
            let Reply::Ray(met) = runner.shown().read(ray)? else { return Ok(VarDictionary::new()) };
            Ok(vdict! {
                "object" => met.object.as_str(),
                "node" => met.node.as_str(),
                "point" => Vector3::from_array(met.point),
                "normal" => Vector3::from_array(met.normal),
                "distance" => met.distance,
            })
        })
    }

    /// The number of steps taken.
    #[func]
    fn get_tick(&mut self) -> i64 {
        self.ask(|runner| Ok(runner.shown().tick() as i64))
    }

    /// A hash of all state, in 16 hexadecimal digits. On a server it is that of the last confirmed step.
    #[func]
    fn get_hash(&mut self) -> GString {
        self.ask(|runner| Ok(GString::from(&format!("{:016x}", runner.confirmed().hash()))))
    }

    /// The text of the last error.
    #[func]
    fn get_last_error(&self) -> GString {
        GString::from(&self.last_error)
    }

    /// The instance of your own scene that stands for an object, or null.
    #[func]
    fn get_stand_in(&self, object: GString) -> Option<Gd<Node3D>> {
        self.instances.get(&object.to_string())
    }

    /// The "position", "chosen", "confirm" and "choices" of what the player can use. It is empty if that is nothing.
    #[func]
    fn get_prompt(&self) -> Variant {
        from_json(self.outputs.as_ref().map_or(&json!({}), |(canvas, _)| &canvas.prompt))
    }

    /// On a server: "ping" in seconds, "lead", "rollbacks", "corrections", "mismatches", "is_synced" and "is_paused". Else it is empty.
    #[func]
    fn get_connection(&self) -> Variant {
        let Some(Runner::Served(served)) = &self.runner else { return from_json(&json!({})) };
        let figures = served.figures();
        from_json(&json!({
            "ping": figures.ping.as_secs_f64(), "lead": figures.lead, "rollbacks": figures.rollbacks,
            "corrections": figures.corrections, "mismatches": figures.mismatches, "is_synced": served.is_synced(),
            "is_paused": served.is_paused(),
        }))
    }

    /// Has texts, labels and hints given in a language such as "de-AT", or with "" in the default.
    #[func]
    fn set_locale(&mut self, tag: GString) -> Code {
        // Godot parts a locale by underscores.
        let tag = tag.to_string().replace('_', "-");
        self.with(|runner| runner.set_locale(Some(&*tag).filter(|tag| !tag.is_empty())))
    }

    /// Writes a save, such as to "user://slot.save".
    #[func]
    fn save_game(&mut self, path: GString) -> Code {
        self.with(|runner| runner.confirmed().save(files::native(&path)))
    }

    /// Resumes from a save. One that is refused changes nothing.
    #[func]
    fn load_game(&mut self, path: GString) -> Code {
        self.with(|runner| runner.own()?.load(files::native(&path)))
    }

    /// Logs everything from now on, for `cuework replay`.
    #[func]
    fn record(&mut self, path: GString) -> Code {
        self.with(|runner| runner.confirmed().record(files::native(&path)))
    }

    /// Finishes the log and waits for the disk.
    #[func]
    fn stop_recording(&mut self) -> Code {
        self.with(|runner| Simulation::stop_recording(runner.confirmed()))
    }

    /// Serves the tracing dashboard on this machine, and gives its URL.
    #[func]
    fn open_dashboard(&mut self) -> GString {
        self.ask(|runner| Ok(GString::from(&runner.confirmed().dashboard("127.0.0.1:0")?)))
    }
}
