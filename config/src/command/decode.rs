//! Reading a command from a document or from JSON text.

use serde::Deserialize;

use super::Command;
use crate::doc::{Decoder, Doc};
use crate::{Code, Problem, suggest};

impl Command {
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
