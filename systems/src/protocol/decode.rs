//! Reading a command from a document or from JSON text.

use cuework_config::command::{AnyCommand, CommandFields};
use cuework_config::doc::{Decoder, Doc, parse_json};
use cuework_config::{Code, Name, Problem, Var, suggest};
use serde::{Deserialize, Serialize};

use super::{BUILT_IN_COMMANDS, Command};
use crate::system::host_protocols;

/// The `cmd` of every command, those of the host's systems included.
pub fn command_names() -> impl Iterator<Item = &'static str> {
    // Lazily, so that a built-in command is found without taking a lock.
    let of_hosts = std::iter::once_with(host_protocols).flatten().flat_map(|protocol| protocol.command_names());
    BUILT_IN_COMMANDS.iter().map(|&(name, _)| name).chain(of_hosts)
}

/// Whether `name` is the `cmd` of a command that every program has.
pub fn is_built_in_command(name: &str) -> bool {
    BUILT_IN_COMMANDS.iter().any(|&(word, _)| word == name)
}

/// Whether the command called `name` must name an object.
pub(crate) fn needs_object(name: &str) -> bool {
    match BUILT_IN_COMMANDS.iter().find(|(word, _)| word.eq_ignore_ascii_case(name)) {
        Some((_, needed)) => needed.contains(&"object"),
        None => host_protocols().any(|protocol| protocol.needs_object(name)),
    }
}

/// Decodes a table with a `cmd` key, leaving `other_keys` alone.
pub fn decode_command(doc: &Doc, other_keys: &[&'static str], problems: &mut Vec<Problem>) -> Option<Command> {
    let Some((written, span)) = doc.get("cmd").and_then(|cmd| Some((cmd.as_str()?.trim(), cmd.span))) else {
        let problem = Problem::new(Code::MissingKey, doc.span, "this does not say which command it is");
        problems.push(problem.help(r#"write a table with a `cmd`, such as {"cmd": "execute", "object": "door"}"#));
        return None;
    };
    let Some(name) = command_names().find(|name| name.eq_ignore_ascii_case(written)) else {
        let help = suggest(written, command_names(), "`cuework schema command` lists the commands");
        problems.push(Problem::new(Code::BadValue, span, format!("there is no command `{written}`")).help(help));
        return None;
    };
    let other_keys: smallvec::SmallVec<[_; 4]> = other_keys.iter().copied().chain(["cmd"]).collect();
    let mut command = Command::decode_as(
        name,
        Decoder { other_keys: &other_keys, any_number: true, ..Decoder::default() },
        doc,
        problems,
    )?;
    command.make_finite();
    Some(command)
}

impl Command {
    /// The command that `data` serialises to. This is how the command of a [system of your own](crate::system) is made.
    pub fn from_data(data: &impl Serialize) -> Result<Self, String> {
        serde_json::to_string(data).map_err(|error| format!("the command cannot be serialised: {error}"))?.parse()
    }
}

#[doc(hidden)]
impl CommandFields for Command {
    fn object(&self) -> Option<&Name> {
        self.object()
    }

    fn object_mut(&mut self) -> Option<&mut Name> {
        self.fields_mut().object_mut()
    }

    fn read_id(&self) -> Option<Var> {
        self.fields().read_id()
    }

    fn out_of_range_field(&self) -> Option<&str> {
        self.fields().out_of_range_field()
    }

    fn make_finite(&mut self) {
        self.fields_mut().make_finite();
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
        let doc = parse_json(json, 0, &mut problems);
        let command = doc.and_then(|doc| decode_command(&doc, &[], &mut problems));
        command.filter(|_| problems.is_empty()).ok_or_else(|| {
            let faults: Vec<_> =
                problems.iter().map(|problem| format!("{}; {}", problem.message, problem.help)).collect();
            faults.join("\n")
        })
    }
}
