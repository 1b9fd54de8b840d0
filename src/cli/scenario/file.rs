//! Reads a scenario file, and refuses a case that could not fail.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::LazyLock;

use cuework_config::doc::{Decoder, Doc, parse_toml};
use cuework_config::limits::{MAX_CASE_TICKS, MAX_ROLLBACK_TICKS, MAX_THREADS};
use cuework_config::{Code, Faults, Problem, Sources, join_path, suggest};
use cuework_io::Folder;
use cuework_systems::protocol::{ScriptLine, decode_command, event_names};
use serde::Deserialize;
use serde_json::Value;

use super::expect::{Bounds, Expectation};
use crate::cli::script::read_script;
use crate::command::Query;
use crate::{Command, Error, FileError, Tick};

pub struct Case {
    pub name: String,
    pub scene: SceneSource,
    /// Laid over the folder of the scenario file.
    pub files: BTreeMap<String, String>,
    /// Words that the scene's errors must hold. With any, the case is not run.
    pub refused: Vec<String>,
    pub ticks: Tick,
    pub save_at: Tick,
    pub script: Vec<ScriptLine>,
    pub expect: Vec<Expectation>,
    pub audit: bool,
    pub twists: Vec<Twist>,
}

cuework_config::choice! {
    TwistKind { Rollback = "rollback", Load = "load", Resume = "resume", Join = "join" }
}

#[derive(Deserialize)]
pub struct Twist {
    pub tick: Tick,
    #[serde(rename = "do")]
    pub kind: TwistKind,
    /// Those that a rollback or a load takes back.
    #[serde(default)]
    pub steps: Tick,
    /// Of the simulation that resumes or joins.
    #[serde(default = "one")]
    pub threads: usize,
}

fn one() -> usize {
    1
}

pub enum SceneSource {
    Text(String),
    File(String),
}

#[derive(Deserialize)]
struct WrittenCase {
    name: String,
    scene: Option<String>,
    scene_file: Option<String>,
    script_file: Option<String>,
    #[serde(default)]
    files: BTreeMap<String, String>,
    #[serde(default)]
    refused: Vec<String>,
    ticks: Option<Tick>,
    save_at: Option<Tick>,
    #[serde(default)]
    audit: bool,
    #[serde(default)]
    twists: Vec<Twist>,
}

#[derive(Deserialize)]
struct WrittenRead {
    tick: Option<Tick>,
    ticks: Option<[Tick; 2]>,
    object: Option<String>,
    #[serde(default)]
    path: String,
    is: Option<Value>,
    within: Option<f64>,
    min: Option<f64>,
    max: Option<f64>,
    null: Option<bool>,
}

#[derive(Deserialize)]
struct WrittenEvent {
    event: serde_json::Map<String, Value>,
    at: Option<Vec<Tick>>,
    count: Option<usize>,
    between: Option<[Tick; 2]>,
}

pub fn read(path: &Path) -> Result<Vec<Case>, Error> {
    let bytes = Folder::read_file(path).map_err(|error| FileError::reading(path, "scenario file", error))?;
    let (mut sources, mut problems) = (Sources::default(), Vec::new());
    let source = sources.add("", path.display().to_string(), &bytes).map_err(|problem| problems.push(problem));
    let doc = source.ok().and_then(|source| parse_toml(&source.text, source.base, &mut problems));
    let (mut cases, (folder, _)) = (Vec::new(), Folder::of(path));
    if let Some(doc) = doc {
        #[derive(Deserialize)]
        struct File {
            #[serde(rename = "case")]
            _cases: Vec<serde::de::IgnoredAny>,
        }
        Decoder::default().decode::<File>(&doc, "the file", &mut problems);
        cases.extend(list(&doc, "case").iter().filter_map(|doc| case(doc, &folder, &mut problems)));
    }
    if problems.is_empty() { Ok(cases) } else { Err(Faults::locate(problems, false, &sources).into()) }
}

fn list<'a>(doc: &'a Doc, key: &str) -> &'a [Doc] {
    doc.get(key).map_or(&[], Doc::items)
}

/// Gives `value`, or reports that `doc` is malformed.
fn require<T>(value: Option<T>, doc: &Doc, (message, help): (&str, &str), problems: &mut Vec<Problem>) -> Option<T> {
    problems.extend(value.is_none().then(|| Problem::new(Code::BadValue, doc.span, message).help(help)));
    value
}

fn case(doc: &Doc, folder: &Folder, problems: &mut Vec<Problem>) -> Option<Case> {
    let written: WrittenCase =
        Decoder { other_keys: &["script", "expect"], ..Decoder::default() }.decode(doc, "case", problems)?;
    let scene = written.scene.map(SceneSource::Text).xor(written.scene_file.map(SceneSource::File));
    let scene = require(scene, doc, ("a case needs one scene", "give it either `scene` or `scene_file`"), problems)?;
    let is_run = written.ticks.is_some() && (written.audit || !list(doc, "expect").is_empty());
    let help = "give it either `refused`, or `ticks` with `expect` or `audit`";
    require(
        (is_run == written.refused.is_empty()).then_some(()),
        doc,
        ("this case does not say what to expect", help),
        problems,
    )?;
    let ticks = written.ticks.unwrap_or(0);
    let too_long = ("this case is too long", &*format!("give it at most {MAX_CASE_TICKS} ticks"));
    require((ticks <= MAX_CASE_TICKS).then_some(()), doc, too_long, problems)?;
    for (twist, doc) in written.twists.iter().zip(list(doc, "twists")) {
        let fits =
            twist.tick <= ticks && twist.steps < MAX_ROLLBACK_TICKS && (1..=MAX_THREADS).contains(&twist.threads);
        let help = format!(
            "keep `tick` within the run, `steps` below {MAX_ROLLBACK_TICKS}, and `threads` from 1 to {MAX_THREADS}"
        );
        require(fits.then_some(()), doc, ("this twist is out of range", &help), problems);
    }
    let save_at = Some(written.save_at.unwrap_or(ticks / 2)).filter(|&save_at| save_at <= ticks);
    let save_at = require(save_at, doc, ("`save_at` is after the last step", "make it at most `ticks`"), problems)?;
    if let Some(script) = doc.get("script") {
        Decoder::default().decode::<Vec<serde::de::IgnoredAny>>(script, "script", problems);
    }
    let line = |doc| {
        let line = Some(ScriptLine::decode(doc, problems)?).filter(|line| line.tick < ticks);
        require(line, doc, ("this line comes after the last step", "raise the case's `ticks`"), problems)
    };
    let mut script: Vec<_> = list(doc, "script").iter().filter_map(line).collect();
    if let Some((file, at)) = written.script_file.zip(doc.get("script_file")) {
        let lines = read_script(Some(&folder.0.join(join_path("", &file)))).map_err(|error| {
            let problem = Problem::new(Code::File, at.span, format!("this script cannot be played:\n{error}"));
            problems.push(problem.help("give the path of a script, from this file's folder"));
        });
        let lines = Some(lines.ok()?).filter(|lines| lines.last().is_none_or(|line| line.tick < ticks));
        script.extend(require(
            lines,
            at,
            ("this script goes on after the last step", "raise the case's `ticks`"),
            problems,
        )?);
    }
    script.sort_by_key(|line| line.tick);
    let expect = list(doc, "expect").iter().filter_map(|doc| expectation(doc, ticks, problems)).collect();
    Some(Case {
        name: written.name,
        scene,
        files: written.files,
        refused: written.refused,
        ticks,
        save_at,
        script,
        expect,
        audit: written.audit,
        twists: written.twists,
    })
}

/// The fields of one kind of event, or of any.
fn event_fields(kind: Option<&str>) -> Vec<&'static str> {
    static SCHEMA: LazyLock<Value> = LazyLock::new(|| schemars::schema_for!(crate::Event).to_value());
    let kinds = SCHEMA["oneOf"].as_array().into_iter().flatten();
    let meant = kinds.filter(|schema| kind.is_none_or(|kind| schema["properties"]["event"]["const"] == kind));
    let tables = meant.chain([&*SCHEMA]).filter_map(|schema| schema["properties"].as_object());
    tables.flat_map(|fields| fields.keys().map(String::as_str)).collect()
}

fn expectation(doc: &Doc, last_tick: Tick, problems: &mut Vec<Problem>) -> Option<Expectation> {
    if doc.get("event").is_some() {
        let WrittenEvent { event, at, count, between } = Decoder::default().decode(doc, "expect", problems)?;
        if let Some(kind) = event.get("event").and_then(Value::as_str).filter(|kind| !event_names().contains(kind)) {
            let help = suggest(kind, event_names(), "`cuework schema event` lists the events");
            return require(None, doc, (&format!("there is no event `{kind}`"), &help), problems);
        }
        // A misspelt field would select nothing, and so pass with `count = 0`.
        let fields = event_fields(event.get("event").and_then(Value::as_str));
        if let Some(key) = event.keys().find(|key| !fields.contains(&key.as_str())) {
            let help = suggest(key, fields, "`cuework schema event` lists the fields");
            return require(None, doc, (&format!("such an event has no field `{key}`"), &help), problems);
        }
        let expectation = (at.is_some() || count.is_some()).then_some(Expectation::Events {
            fields: event.into(),
            at,
            count,
            between,
        });
        return require(expectation, doc, ("this could not fail", "add `at` or `count`"), problems);
    }
    let WrittenRead { tick, ticks, object, path, is, within, min, max, null } =
        Decoder { other_keys: &["read", "event"], ..Decoder::default() }.decode(doc, "expect", problems)?;
    let ticks = tick.map(|tick| [tick; 2]).xor(ticks).filter(|&[first, last]| first <= last && last <= last_tick);
    let [first, last] = require(
        ticks,
        doc,
        ("this names no ticks within the run", "give `tick`, or `ticks = [first, last]`"),
        problems,
    )?;
    let read = match doc.get("read") {
        Some(read) => Some(decode_command(read, &[], problems)?).filter(Command::is_read),
        None => object.map(|object| Query::new().object(object).into()),
    };
    let read = require(read, doc, ("this reads nothing", "give `object`, or a `read` such as a query"), problems)?;
    let has_verdict = is.is_some() || min.is_some() || max.is_some() || null.is_some();
    let bounds = Bounds { is, within: within.unwrap_or(Bounds::TOLERANCE), min, max, null };
    let expectation =
        has_verdict.then_some(Expectation::Read { ticks: first..=last, read: Box::new(read), path, bounds });
    require(expectation, doc, ("this could not fail", "add `is`, `min`, `max` or `null`"), problems)
}
