//! Runs one callback in a Lua machine, within its budget.
//!
//! A machine holds nothing that a script can change, so each thread keeps its own for all simulations.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::sync::Arc;

use cuework_actors::protocol::Datum;
use cuework_config::limits::{MAX_SCRIPT_BYTES, MAX_SCRIPT_INSTRUCTIONS};
use cuework_config::{Name, ScriptDef};
use mlua::chunk::ChunkMode;
use mlua::debug::DebugEvent;
use mlua::{Function, HookTriggers, Lua, LuaOptions, LuaString, StdLib, Table, Value, VmState};
use rustc_hash::FxHashMap;

use super::budget::{ANSWER_COST, Budget, FAILURE_COST, STRIDE, request_cost};
use super::locale::PlainLocale;
use super::memory::MAX_REAL_BYTES;
use super::meter::{self, Hook, Tariff};
use super::natives::{self, SCRIPT, split};
use super::stack::{self, Entry, Relay, Returned};
use super::{operators, values};
use crate::protocol::Command;

/// Garbage that is left lying between callbacks.
const SLACK_BYTES: usize = 2 << 20;
/// Compiled scripts that a machine keeps.
const MAX_CHUNKS: usize = 4_096;
/// What Lua calls the library in its messages.
const LIBRARY: &str = "library";

pub(super) struct Call<'a> {
    pub script: &'a ScriptDef,
    pub callback: &'static str,
    pub name: &'a Name,
    pub state: &'a Datum,
    pub random: u64,
    pub arguments: [&'a serde_json::Value; 2],
    pub read: &'a dyn Fn(&Command) -> Result<serde_json::Value, String>,
}

pub(super) struct Outcome {
    pub state: Datum,
    pub random: u64,
    pub commands: Vec<Command>,
    /// Present if it returned false, or nil and something more. It has any words that came second.
    pub refusal: Option<Arc<str>>,
}

enum Stop {
    OutOfMemory,
    /// It has a long string, so it must run in a machine that meters those.
    NeedsMeter,
    /// The script failed: the line, if it is known, and the message.
    Failed(Option<usize>, String),
}

impl From<mlua::Error> for Stop {
    fn from(error: mlua::Error) -> Self {
        match error {
            mlua::Error::MemoryError(_) => Self::OutOfMemory,
            mlua::Error::CallbackError { cause, .. } => Self::from(mlua::Error::clone(&cause)),
            mlua::Error::SyntaxError { message, .. } | mlua::Error::RuntimeError(message) => Self::at(None, &message),
            other => Self::Failed(None, other.to_string()),
        }
    }
}

impl Stop {
    /// Takes the place that Lua may have put before a message off it.
    fn at(line: Option<usize>, message: &str) -> Self {
        let after = |chunk| {
            let (line, rest) = message.strip_prefix(chunk)?.strip_prefix(':')?.split_once(": ")?;
            Some((line.parse().ok()?, rest))
        };
        match (after(SCRIPT), after(LIBRARY)) {
            _ if message == "not enough memory" => Self::OutOfMemory,
            (Some((line, rest)), _) => Self::Failed(Some(line), rest.to_owned()),
            (_, Some((_, rest))) => Self::Failed(line, rest.to_owned()),
            _ => Self::Failed(line, message.to_owned()),
        }
    }
}

struct Compiled {
    chunk: Function,
    /// What callbacks are run from: the chunk, or what its top level has left if that need not run again.
    entry: Value,
}

struct Machine {
    lua: Lua,
    /// From `api.lua`.
    run: Function,
    prepare: Function,
    relay: Relay,
    hook: Hook,
    budget: Rc<Budget>,
    /// A weak table with one entry. The collector is stopped, so that is gone only if memory ran out.
    canary: Table,
    /// Has as keys those that the running callback has set.
    metatables: Table,
    /// Present if it meters long strings, which slows every comparison and index.
    tariff: Option<Tariff>,
    /// By the hash of their text. None for one that needs a machine that meters long strings.
    chunks: FxHashMap<u64, Option<Compiled>>,
    /// Bytes in use after the last collection.
    kept: usize,
}

thread_local! {
    /// A callback that reads can set off `canExecute`, which takes a second one.
    static IDLE: RefCell<Vec<Machine>> = const { RefCell::new(Vec::new()) };
    static RUNNING: Cell<&'static str> = const { Cell::new("") };
    /// The instructions of all callbacks so far, by which a read pays for the `canExecute` that it sets off.
    static SPENT: Cell<u64> = const { Cell::new(0) };
}

/// Whether this thread is inside that callback, and not in another within it.
pub(super) fn is_running(callback: &str) -> bool {
    RUNNING.get() == callback
}

fn check_canary(canary: &Table) -> mlua::Result<()> {
    if canary.raw_get::<bool>(1)? { Ok(()) } else { Err(mlua::Error::MemoryError(String::new())) }
}

/// mlua closes a function's variables inside the hook that stops it, where nothing is counted. So they are left nothing to run.
fn disarm(lua: &Lua, metatables: &Table) -> mlua::Result<()> {
    let idle: Function = lua.globals().raw_get("type")?;
    metatables.for_each(|meta: Table, _: bool| match meta.raw_get("__close")? {
        Value::Nil => Ok(()),
        _ => meta.raw_set("__close", &idle),
    })
}

/// Has a callback stopped once it is over its budget.
fn set_hook(lua: &Lua, budget: Rc<Budget>, canary: Table, metatables: Table) -> mlua::Result<Hook> {
    lua.set_hook(HookTriggers::new().every_nth_instruction(STRIDE), move |lua, frame| {
        let instructions = if frame.event() == DebugEvent::Count { STRIDE.into() } else { 0 };
        let verdict = match budget.readings.has_long_string.get() {
            true => Err(mlua::Error::runtime("it has a long string")),
            false if budget.readings.memory.is_hopeless() => Err(mlua::Error::MemoryError(String::new())),
            false => check_canary(&canary).and_then(|()| budget.charge_readings(instructions)),
        };
        verdict.map(|()| VmState::Continue).or_else(|error| disarm(lua, &metatables).and(Err(error)))
    })?;
    Ok(Hook::take(lua))
}

fn compile(lua: &Lua, text: &str) -> mlua::Result<Function> {
    lua.load(text).set_name(format!("={SCRIPT}")).set_mode(ChunkMode::Text).into_function()
}

impl Machine {
    fn new(is_metered: bool) -> mlua::Result<Self> {
        let lua = Lua::new_with(StdLib::STRING | StdLib::TABLE | StdLib::MATH | StdLib::UTF8, LuaOptions::default())?;
        lua.gc_stop();
        let (budget, relay) = (Rc::<Budget>::default(), Relay::default());
        let load = |text: &str| {
            let text = if is_metered { operators::meter_library(text) } else { text.to_owned() };
            lua.load(text).set_name(format!("={LIBRARY}"))
        };
        let natives = natives::table(&lua, &budget)?;
        natives.set("request", relay.function(&lua)?)?;
        natives.set("upvalue", stack::upvalue(&lua)?)?;
        let tariff = is_metered.then(|| Tariff::new(&lua, natives.raw_get("charge")?)).transpose()?;
        let standard: Table = load(include_str!("library.lua")).call(&natives)?;
        let metatables: Table = natives.raw_get("metatables")?;
        let (run, prepare) = load(include_str!("api.lua")).call((natives, standard))?;
        let canary: Table = lua.load("return setmetatable({ {} }, { __mode = 'v' })").eval()?;
        let hook = set_hook(&lua, budget.clone(), canary.clone(), metatables.clone())?;
        let (kept, chunks) = (lua.used_memory(), FxHashMap::default());
        Ok(Self { lua, run, prepare, relay, hook, budget, canary, metatables, tariff, chunks, kept })
    }

    /// Gives `work` the compiled script, with a full budget. It has run out of memory if it took over `bytes`.
    fn within<T>(
        &mut self,
        script: &ScriptDef,
        bytes: usize,
        work: impl Fn(&Self, &Compiled) -> Result<T, Stop>,
    ) -> Result<T, Stop> {
        if !self.chunks.contains_key(&script.hash) {
            let text = operators::prepare(&script.text, self.tariff.is_some());
            let chunk = text.map(|text| compile(&self.lua, &text)).transpose()?;
            let compiled = chunk.map(|chunk| self.prepared(chunk, bytes)).transpose()?;
            self.chunks.insert(script.hash, compiled);
        }
        self.watched(bytes, |machine| work(machine, machine.chunks[&script.hash].as_ref().ok_or(Stop::NeedsMeter)?))
    }

    /// Whether a top level is kept depends on the script alone, so a callback's budget is the same in every machine.
    fn prepared(&mut self, chunk: Function, bytes: usize) -> Result<Compiled, Stop> {
        let prepare = |machine: &Self| machine.unpack(machine.prepare.call(&chunk)?);
        let entry = match self.tariff.is_none().then(|| self.watched(bytes, prepare)) {
            Some(Ok((list @ Value::Table(_), ..))) => list,
            Some(Err(Stop::OutOfMemory)) => return Err(Stop::OutOfMemory),
            _ => Value::Function(chunk.clone()),
        };
        Ok(Compiled { chunk, entry })
    }

    fn watched<T>(&mut self, bytes: usize, work: impl FnOnce(&Self) -> Result<T, Stop>) -> Result<T, Stop> {
        self.budget.reset();
        // Not `bytes`: a stack that cannot grow is an error that a script can catch, and that would depend on this machine's past.
        let before = self.lua.used_memory();
        self.lua.set_memory_limit(before + MAX_REAL_BYTES)?;
        let outcome =
            meter::watch(&self.lua, (self.hook, STRIDE), &self.budget.readings, self.tariff.as_ref(), || work(self));
        self.lua.set_memory_limit(0)?;
        self.metatables.clear()?;
        check_canary(&self.canary)?;
        if self.budget.readings.memory.total() > bytes as u64 {
            return Err(Stop::OutOfMemory);
        }
        if self.lua.used_memory() > self.kept + self.kept.max(SLACK_BYTES) {
            self.lua.gc_collect()?;
            self.canary.raw_set(1, self.lua.create_table()?)?;
            self.kept = self.lua.used_memory();
        }
        if self.budget.readings.has_long_string.get() { Err(Stop::NeedsMeter) } else { outcome }
    }

    /// What `run` returned, unless it failed.
    fn unpack(&self, (has_ended, first, second, random): Returned) -> Result<(Value, Value, i64), Stop> {
        let line = self.budget.line.take();
        match first {
            _ if has_ended => Ok((first, second, random.unwrap_or_default())),
            Value::Error(error) => Err(match Stop::from(*error) {
                Stop::Failed(_, message) => Stop::Failed(line, message),
                stop => stop,
            }),
            Value::String(message) => Err(Stop::at(line, &message.to_string_lossy())),
            number @ (Value::Integer(_) | Value::Number(_)) => Err(Stop::Failed(line, number.to_string()?)),
            other => Err(Stop::Failed(line, format!("it raised an error that is a {}", other.type_name()))),
        }
    }

    fn call(&self, script: &Compiled, call: &Call<'_>) -> Result<Outcome, Stop> {
        let (lua, commands) = (&self.lua, RefCell::new(Vec::new()));
        let request = |lua: &Lua, (is_read, table): (bool, Value)| {
            let (command, size) = values::command(&table, call.name, &self.budget);
            self.budget.charge(request_cost(command.as_ref().ok()) + size)?;
            let before = SPENT.get();
            let answer = command.and_then(|command| match (is_read, command.is_read()) {
                (true, true) => (call.read)(&command),
                (false, false) => {
                    commands.borrow_mut().push(command);
                    Ok(serde_json::Value::Null)
                }
                (true, false) => Err(format!("`{}` is not a read; use `command`", command.name())),
                (false, true) => Err(format!("`{}` is a read; use `read`", command.name())),
            });
            let (answer, error) = split(answer);
            self.budget.charge(if error.is_some() { FAILURE_COST } else { 0 })?;
            let answer = answer.unwrap_or_default();
            self.budget.charge(ANSWER_COST * values::count(&answer) + SPENT.get().wrapping_sub(before))?;
            Ok((values::from_json(lua, &answer)?, error))
        };
        let entry =
            Entry { callback: call.callback, name: call.name.as_str(), state: call.state, random: call.random as i64 };
        let arguments = [values::from_json(lua, call.arguments[0])?, values::from_json(lua, call.arguments[1])?];
        let (returned, state) =
            self.relay.lend(&request, || stack::call((lua, &self.run), &script.entry, &entry, arguments))?;
        let (verdict, words, random) = self.unpack(returned)?;
        let state = state.or_else(|state| match state {
            Value::Table(_) => values::to_datum(&state, "self.state"),
            other => Err(format!("`self.state` must be a table, not a {}", other.type_name())),
        });
        let is_refusal = verdict == Value::Boolean(false) || (verdict.is_nil() && !words.is_nil());
        let words = || words.as_string().map(LuaString::to_string_lossy).unwrap_or_default().into();
        Ok(Outcome {
            state: state.map_err(|message| Stop::Failed(None, message))?,
            random: random as u64,
            commands: commands.into_inner(),
            refusal: is_refusal.then(words),
        })
    }
}

/// How much memory a callback takes depends a little on what its machine has run before. So one that comes anywhere
/// near the limit is run again in a new machine, and only that verdict counts.
fn run_in<T>(
    is_metered: bool,
    script: &ScriptDef,
    work: &impl Fn(&Machine, &Compiled) -> Result<T, Stop>,
) -> Result<T, Stop> {
    let idle = IDLE.with_borrow_mut(|idle| idle.extract_if(.., |idle| idle.tariff.is_some() == is_metered).next());
    let mut machine = idle.map_or_else(|| Machine::new(is_metered), Ok)?;
    let mut outcome = machine.within(script, MAX_SCRIPT_BYTES / 8, work);
    let is_greedy = matches!(outcome, Err(Stop::OutOfMemory));
    if is_greedy {
        machine = Machine::new(is_metered)?;
        outcome = machine.within(script, MAX_SCRIPT_BYTES, work);
    }
    if !matches!(outcome, Err(Stop::NeedsMeter)) {
        SPENT.set(SPENT.get().wrapping_add(machine.budget.spent().min(MAX_SCRIPT_INSTRUCTIONS) + u64::from(STRIDE)));
        for line in machine.budget.lines.take() {
            tracing::info!(target: "cuework::script", "{line}");
        }
    }
    if !is_greedy && machine.chunks.len() < MAX_CHUNKS {
        IDLE.with_borrow_mut(|idle| idle.push(machine));
    }
    outcome
}

/// Runs `work` at full speed, and again with its strings metered if it turns out to have a long one.
fn attempt<T>(script: &ScriptDef, work: impl Fn(&Machine, &Compiled) -> Result<T, Stop>) -> Result<T, String> {
    let _locale = PlainLocale::enter();
    let outcome = match run_in(false, script, &work) {
        Err(Stop::NeedsMeter) => run_in(true, script, &work),
        outcome => outcome,
    };
    outcome.map_err(|stop| match stop {
        Stop::Failed(Some(line), message) => format!("{}:{line}: {message}", script.path),
        Stop::Failed(None, message) => format!("{}: {message}", script.path),
        Stop::NeedsMeter => unreachable!("a machine that meters strings takes any"),
        Stop::OutOfMemory => {
            format!("{}: it allocated over {MAX_SCRIPT_BYTES} bytes in one callback; build less at once, or end its recursion", script.path)
        }
    })
}

/// Runs a callback, if the script has it, as if straight after its top level.
pub(super) fn call(call: &Call<'_>) -> Result<Outcome, String> {
    struct Within(&'static str);
    impl Drop for Within {
        fn drop(&mut self) {
            RUNNING.set(self.0);
        }
    }
    let _outer = Within(RUNNING.replace(call.callback));
    attempt(call.script, |machine, script| machine.call(script, call))
}

/// The names of the globals that the script's top level defines, in order.
pub(super) fn globals(script: &ScriptDef) -> Result<Vec<String>, String> {
    attempt(script, |machine, script| {
        let (globals, ..) = machine.unpack(machine.run.call(&script.chunk)?)?;
        let keys = globals.as_table().into_iter().flat_map(Table::pairs::<Value, Value>).flatten();
        let mut names: Vec<_> = keys.filter_map(|(key, _)| key.as_string().map(LuaString::to_string_lossy)).collect();
        names.retain(|name| name != "_G");
        names.sort();
        Ok(names)
    })
}

/// Gives the line of the first syntax error, and what that is.
pub(super) fn check(script: &ScriptDef) -> Result<(), (usize, String)> {
    let _locale = PlainLocale::enter();
    let bare = Lua::new_with(StdLib::NONE, LuaOptions::default());
    match bare.and_then(|lua| compile(&lua, &script.text).map(drop)).map_err(Stop::from) {
        Err(Stop::Failed(line, message)) => Err((line.unwrap_or(1), message)),
        _ => Ok(()),
    }
}
