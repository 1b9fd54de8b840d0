//! Commands: everything that enters a simulation. One set of types serves scripts, keyframes, logs and hosts.
//!
//! Each command is a struct whose `new` takes the fields that it needs, with a method for each optional one.

#[macro_use]
mod declare;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::doc::{Decoder, Doc};
use crate::{Code, Name, Problem, Var, suggest};
use declare::Field;

choice! {
    /// How `set_var` combines its value with the variable.
    #[non_exhaustive]
    VarOp { Set = "set", Add = "add", Append = "append" }
}

commands! {
    /// Starts a cycle or group.
    Execute = "execute" {
        /// Whose verb it is.
        object: Name,
    } optional {
        /// The verb. Default: the first that can start.
        action: Name,
        /// An address, for the actions that have no target of their own.
        target: String,
        /// The object that `#Actor` means.
        instigator: Name,
        /// Only report, by `action_simulated` or `action_rejected`, what would happen.
        simulate: bool,
    }

    /// Runs tags as if they were on the object's Root.
    ExecuteTags = "execute_tags" {
        /// Whose tags they are.
        object: Name,
        /// Run in order.
        tags: Vec<String>,
    } optional {
        /// The object that `#Actor` means.
        instigator: Name,
        /// Only report what would happen.
        simulate: bool,
    }

    /// Uses a point.
    Interact = "interact" {
        /// Whose point it is.
        object: Name,
    } optional {
        /// The point's node. Default: the first point.
        node: Name,
        /// Which of its choices, from 0. Default 0.
        choice: i64,
        /// Who uses it. One with an interactor must be in range.
        instigator: Name,
        /// Only report what would happen.
        simulate: bool,
    }

    /// Stops runs, even those that cannot be interrupted.
    Stop = "stop" {
        /// Whose runs they are.
        object: Name,
    } optional {
        /// A group, for all its runs, or one run's key such as `Open:@Drawer1`. Default: all.
        group: Name,
        /// Stop at once rather than smoothly.
        immediate: bool,
    }

    /// Poses a group's nodes as of a time, reaching no key.
    Seek = "seek" {
        /// Whose group it is.
        object: Name,
        /// A group, or a run's key.
        group: Name,
        /// Seconds, clamped to the timeline.
        time: f64,
    } optional {}

    /// Ends a run as completed, in its end pose.
    Complete = "complete" {
        /// Whose run it is.
        object: Name,
        /// A group, for all its runs, or one run's key.
        group: Name,
    } optional {}

    /// Sets the step that a cycle runs next.
    SetCycle = "set_cycle" {
        /// Whose cycle it is.
        object: Name,
        /// A cycle, or a key such as `Toggle:@Drawer1`.
        cycle: Name,
        /// From 0, clamped to the steps.
        index: i64,
    } optional {}

    /// Moves a cycle to just after the first step whose nodes stand in its end state.
    DetectCycle = "detect_cycle" {
        /// Whose cycle it is.
        object: Name,
        /// A cycle, or a key such as `Toggle:@Drawer1`.
        cycle: Name,
    } optional {}

    /// Forbids a verb, or allows it again.
    Veto = "veto" {
        /// Whose verb it is.
        object: Name,
        /// A group, a cycle, or one run's key.
        group: Name,
    } optional {
        /// False lifts the veto. Default true.
        on: bool,
    }

    /// Types on a typeable object.
    TypeKey = "type_key" {
        /// The keyboard or keypad.
        object: Name,
        /// The key's label.
        key: Name,
    } optional {
        /// Who types.
        instigator: Name,
    }

    /// Changes a variable that the object declares in `vars`.
    SetVar = "set_var" {
        /// Whose variable it is.
        object: Name,
        /// The variable.
        name: Name,
        /// Of the variable's type. Anything can be appended to text.
        value: Var,
    } optional {
        /// Default `set`.
        op: VarOp,
    }

    /// Points an interactor.
    Aim = "aim" {
        /// The object that has the interactor.
        object: Name,
        /// In world axes, of any length but 0.
        direction: [f32; 3],
    } optional {}

    /// Presses or releases an interactor's button on its focus.
    Use = "use" {
        /// The object that has the interactor.
        object: Name,
        /// False releases, which cancels a hold.
        pressed: bool,
    } optional {
        /// Which of the point's choices, from 0. Default 0.
        choice: i64,
    }

    /// Makes an object from a prefab.
    Spawn = "spawn" {
        /// A name that is not in use.
        object: Name,
        /// The prefab.
        prefab: Name,
    } optional {
        /// Metres, in the parent's space. Default: the prefab's.
        position: [f32; 3],
        /// Degrees. Default: the prefab's.
        rotation: [f32; 3],
    }

    /// Removes an object and its child objects.
    Despawn = "despawn" {
        /// The object.
        object: Name,
    } optional {}

    /// Moves an object's Root at once, and makes that place its `@Zero`.
    Teleport = "teleport" {
        /// The object.
        object: Name,
    } optional {
        /// Metres, in the parent's space. Default: where it is.
        position: [f32; 3],
        /// Degrees. Default: as it is.
        rotation: [f32; 3],
    }

    /// Reads an object or a system. It changes nothing and is not logged.
    Query = "query" {} optional {
        /// The object.
        object: Name,
        /// In place of an object: `scene`.
        system: Name,
        /// Comes back in the reply.
        id: Var,
    }
}

impl Command {
    /// Whether it only asks. A read is answered by a `reply` and is not logged.
    pub fn is_read(&self) -> bool {
        matches!(self, Self::Query(_))
    }

    /// The `id` that a read's reply carries.
    #[doc(hidden)]
    pub fn read_id(&self) -> Option<Var> {
        match self {
            Self::Query(read) => read.id.clone(),
            _ => None,
        }
    }

    /// Decodes a table with a `cmd` key, leaving `other_keys` alone.
    #[doc(hidden)]
    pub fn decode(doc: &Doc, other_keys: &[&'static str], problems: &mut Vec<Problem>) -> Option<Self> {
        let Some((written, span)) = doc.get("cmd").and_then(|cmd| Some((cmd.as_str()?.trim(), cmd.span))) else {
            let problem = Problem::new(Code::MissingKey, doc.span, "this does not say which command it is");
            problems.push(problem.help(r#"write a table with a `cmd`, such as {"cmd": "execute", "object": "door"}"#));
            return None;
        };
        let Some(name) = Self::NAMES.iter().find(|name| name.eq_ignore_ascii_case(written)) else {
            let help = suggest(written, Self::NAMES.iter().copied(), "`cuework schema command` lists the commands");
            problems.push(Problem::new(Code::BadValue, span, format!("there is no command `{written}`")).help(help));
            return None;
        };
        let other_keys: smallvec::SmallVec<[_; 4]> = other_keys.iter().copied().chain(["cmd"]).collect();
        let mut command = Self::decode_as(name, Decoder { other_keys: &other_keys, any_number: true }, doc, problems)?;
        command.make_finite();
        Some(command)
    }
}

impl<'de> Deserialize<'de> for Command {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        serde_json::Value::deserialize(deserializer)?.to_string().parse().map_err(serde::de::Error::custom)
    }
}

impl std::str::FromStr for Command {
    type Err = String;

    /// Parses one command in JSON.
    fn from_str(json: &str) -> Result<Self, String> {
        let mut problems = Vec::new();
        let doc = crate::doc::parse_json(json, 0, &mut problems);
        let command = doc.and_then(|doc| Self::decode(&doc, &[], &mut problems));
        command.filter(|_| problems.is_empty()).ok_or_else(|| {
            let faults: Vec<_> =
                problems.iter().map(|problem| format!("{}; {}", problem.message, problem.help)).collect();
            faults.join("\n")
        })
    }
}
