//! Runs one callback in a Lua machine, within its budget.
//!
//! A machine holds nothing that a script can change, so each thread keeps its own for all simulations.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::sync::Arc;

use cuework_actors::runtime::Datum;
use cuework_config::limits::{MAX_SCRIPT_BYTES, MAX_SCRIPT_INSTRUCTIONS};
use cuework_config::{Command, Device, Name, ScriptDef};
use mlua::chunk::ChunkMode;
use mlua::{Function, HookTriggers, Lua, LuaOptions, LuaString, StdLib, Table, Value, VmState};
use rustc_hash::FxHashMap;

use super::{operators, patterns, values};

/// Instructions between two looks at the budget.
const STRIDE: u32 = 200;
/// What a `read` or a `command` counts as, besides one for each value in it.
const REQUEST_COST: u64 = 50;
/// Garbage that is left lying between callbacks.
const SLACK_BYTES: usize = 2 << 20;
/// Compiled scripts that a machine keeps.
const MAX_CHUNKS: usize = 4_096;
/// What Lua calls a script and the library in its messages.
const SCRIPT: &str = "script";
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
    /// Present if it returned false, with any words that it returned after that.
    pub refusal: Option<Arc<str>>,
}

enum Stop {
    OutOfMemory,
    /// With the line, if it is known.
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

/// What is left to the callback that is running.
#[derive(Default)]
struct Budget {
    spent: Cell<u64>,
    /// Where in the script the last error was raised.
    line: Cell<Option<usize>>,
}

impl Budget {
    fn charge(&self, cost: u64) -> mlua::Result<()> {
        self.spent.set(self.spent.get().saturating_add(cost));
        if self.spent.get() <= MAX_SCRIPT_INSTRUCTIONS {
            return Ok(());
        }
        let help = "end its loops, or spread the work over several ticks";
        Err(mlua::Error::runtime(format!("it ran for over {MAX_SCRIPT_INSTRUCTIONS} instructions; {help}")))
    }
}

struct Machine {
    lua: Lua,
    /// From `library.lua`.
    run: Function,
    budget: Rc<Budget>,
    /// A weak table with one entry. The collector is stopped, so that is gone only if memory ran out.
    canary: Table,
    /// Has as keys those that the running callback has set.
    metatables: Table,
    /// By the hash of their text.
    chunks: FxHashMap<u64, Function>,
    /// Bytes in use after the last collection.
    kept: usize,
}

thread_local! {
    /// A callback that reads can set off `canExecute`, which takes a second one.
    static IDLE: RefCell<Vec<Machine>> = const { RefCell::new(Vec::new()) };
    static RUNNING: Cell<&'static str> = const { Cell::new("") };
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

fn line_in_script(lua: &Lua) -> Option<usize> {
    let frames = (0..64).map_while(|level| {
        lua.inspect_stack(level, |frame| {
            frame.current_line().filter(|_| frame.source().short_src.as_deref() == Some(SCRIPT))
        })
    });
    frames.flatten().next()
}

/// The parts of the library that are written in Rust.
fn natives(lua: &Lua, budget: &Rc<Budget>) -> mlua::Result<Table> {
    type Maths = fn(f64, f64) -> f64;
    let natives = lua.create_table()?;
    let maths: [(&str, Maths); 11] = [
        ("sin", |x, _| libm::sin(x)),
        ("cos", |x, _| libm::cos(x)),
        ("tan", |x, _| libm::tan(x)),
        ("asin", |x, _| libm::asin(x)),
        ("acos", |x, _| libm::acos(x)),
        ("exp", |x, _| libm::exp(x)),
        ("log", |x, _| libm::log(x)),
        ("log2", |x, _| libm::log2(x)),
        ("log10", |x, _| libm::log10(x)),
        ("atan", libm::atan2),
        ("pow", libm::pow),
    ];
    for (name, function) in maths {
        natives
            .set(name, lua.create_function(move |_, (x, y): (f64, Option<f64>)| Ok(function(x, y.unwrap_or(1.0))))?)?;
    }
    let [charged, sorted, searched, matched, located] = [(); 5].map(|()| budget.clone());
    natives.set("charge", lua.create_function(move |_, cost: f64| charged.charge(cost as u64))?)?;
    let keys = move |lua: &Lua, (table, after)| values::sorted_keys(lua, &table, &after, |cost| sorted.charge(cost));
    natives.set("keys", lua.create_function(keys)?)?;
    natives
        .set("first", lua.create_function(move |_, table| values::first_key(&table, |cost| searched.charge(cost)))?)?;
    natives.set("border", lua.create_function(|_, table| values::border(&table))?)?;
    natives.set("metatable", lua.create_function(|_, of: Value| Ok(of.as_table().and_then(Table::metatable)))?)?;
    natives.set("metatables", lua.create_table()?)?;
    let search = move |_: &Lua, (text, pattern, from, is_all): (LuaString, LuaString, i64, bool)| {
        let left = MAX_SCRIPT_INSTRUCTIONS.saturating_sub(matched.spent.get());
        matched.charge(patterns::cost(&text.as_bytes(), &pattern.as_bytes(), from, is_all, left))
    };
    natives.set("search", lua.create_function(search)?)?;
    natives.set(
        "locate",
        lua.create_function(move |lua, ()| {
            located.line.set(line_in_script(lua));
            Ok(())
        })?,
    )?;
    let spell = |_: &Lua, (device, name): (usize, LuaString)| {
        let device = [Device::Key, Device::MouseButton, Device::PadButton, Device::PadAxis][device];
        let found = device.find(&name.to_string_lossy().into()).map(|index| device.names()[usize::from(index)]);
        Ok(split(found.map_err(|(cause, help)| format!("{cause}; {help}"))))
    };
    natives.set("spell", lua.create_function(spell)?)?;
    let is_same_name = |_: &Lua, (a, b): (LuaString, LuaString)| {
        Ok(Name::from(a.to_string_lossy()) == Name::from(b.to_string_lossy()))
    };
    natives.set("is_same_name", lua.create_function(is_same_name)?)?;
    natives.set(
        "print",
        lua.create_function(|_, (object, text): (String, LuaString)| {
            tracing::info!(target: "cuework::script", "{object}: {}", text.display());
            Ok(())
        })?,
    )?;
    Ok(natives)
}

/// Lua's way to fail. The library raises the error, so that a script can catch it as text.
fn split<T>(outcome: Result<T, String>) -> (Option<T>, Option<String>) {
    outcome.map_or_else(|error| (None, Some(error)), |value| (Some(value), None))
}

impl Machine {
    fn new() -> mlua::Result<Self> {
        let lua = Lua::new_with(StdLib::STRING | StdLib::TABLE | StdLib::MATH | StdLib::UTF8, LuaOptions::default())?;
        lua.gc_stop();
        let budget = Rc::default();
        let load = |text: &'static str| lua.load(text).set_name(format!("={LIBRARY}"));
        let natives = natives(&lua, &budget)?;
        let standard: Table = load(include_str!("library.lua")).call(&natives)?;
        let metatables = natives.raw_get("metatables")?;
        let run = load(include_str!("api.lua")).call((natives, standard))?;
        let canary = load("return setmetatable({ {} }, { __mode = 'v' })").eval()?;
        Ok(Self { kept: lua.used_memory(), lua, run, budget, canary, metatables, chunks: FxHashMap::default() })
    }

    fn compile(&self, text: &str) -> mlua::Result<Function> {
        self.lua.load(text).set_name(format!("={SCRIPT}")).set_mode(ChunkMode::Text).into_function()
    }

    /// Gives `work` the script's chunk, with a full budget. It has run out of memory if it took over `bytes`.
    fn within<T>(
        &mut self,
        script: &ScriptDef,
        bytes: usize,
        work: impl Fn(&Self, &Function) -> Result<T, Stop>,
    ) -> Result<T, Stop> {
        if !self.chunks.contains_key(&script.hash) {
            self.chunks.insert(script.hash, self.compile(&operators::prepare(&script.text))?);
        }
        let (budget, canary, metatables) = (self.budget.clone(), self.canary.clone(), self.metatables.clone());
        budget.spent.set(0);
        // Setting the hook starts its count anew.
        self.lua.set_hook(HookTriggers::new().every_nth_instruction(STRIDE), move |lua, _| {
            let verdict = check_canary(&canary).and_then(|()| budget.charge(STRIDE.into()));
            verdict.map(|()| VmState::Continue).or_else(|error| disarm(lua, &metatables).and(Err(error)))
        })?;
        // Not `bytes`: a stack that cannot grow is an error that a script can catch, and that would depend on this machine's past.
        let before = self.lua.used_memory();
        self.lua.set_memory_limit(before + MAX_SCRIPT_BYTES)?;
        let outcome = work(self, &self.chunks[&script.hash]);
        self.lua.set_memory_limit(0)?;
        self.metatables.clear()?;
        check_canary(&self.canary)?;
        if self.lua.used_memory() > before + bytes {
            return Err(Stop::OutOfMemory);
        }
        if self.lua.used_memory() > self.kept + self.kept.max(SLACK_BYTES) {
            self.lua.gc_collect()?;
            self.canary.raw_set(1, self.lua.create_table()?)?;
            self.kept = self.lua.used_memory();
        }
        outcome
    }

    /// What `run` returned, unless it failed.
    fn invoke(&self, arguments: impl mlua::IntoLuaMulti) -> Result<(Value, Value, i64), Stop> {
        let (has_ended, first, second, random): (bool, Value, Value, Option<i64>) = self.run.call(arguments)?;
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

    fn call(&self, chunk: &Function, call: &Call<'_>) -> Result<Outcome, Stop> {
        let (lua, commands) = (&self.lua, RefCell::new(Vec::new()));
        let request = |lua: &Lua, (is_read, table): (bool, Value)| {
            let (command, size) = values::command(&table, call.name);
            self.budget.charge(REQUEST_COST + size)?;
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
            let answer = answer.unwrap_or_default();
            self.budget.charge(values::count(&answer))?;
            Ok((values::from_json(lua, &answer)?, error))
        };
        let own = lua.create_table()?;
        own.raw_set("name", call.name.as_str())?;
        own.raw_set("state", values::from_datum(lua, call.state)?)?;
        let (first, second) = (values::from_json(lua, call.arguments[0])?, values::from_json(lua, call.arguments[1])?);
        let (verdict, words, random) = lua.scope(|scope| {
            let request = scope.create_function(request)?;
            Ok(self.invoke((chunk, call.callback, request, call.random as i64, &own, first, second)))
        })??;
        let state = match own.raw_get("state")? {
            state @ Value::Table(_) => values::to_datum(&state, "self.state"),
            other => Err(format!("`self.state` must be a table, not a {}", other.type_name())),
        };
        let words = || words.as_string().map(LuaString::to_string_lossy).unwrap_or_default().into();
        Ok(Outcome {
            state: state.map_err(|message| Stop::Failed(None, message))?,
            random: random as u64,
            commands: commands.into_inner(),
            refusal: (verdict == Value::Boolean(false)).then(words),
        })
    }
}

/// How much memory a callback takes depends a little on what its machine has run before. So one that comes anywhere
/// near the limit is run again in a new machine, and only that verdict counts.
fn attempt<T>(script: &ScriptDef, work: impl Fn(&Machine, &Function) -> Result<T, Stop>) -> Result<T, String> {
    let outcome = (|| {
        let mut machine = IDLE.with_borrow_mut(Vec::pop).map_or_else(Machine::new, Ok)?;
        match machine.within(script, MAX_SCRIPT_BYTES / 8, &work) {
            Err(Stop::OutOfMemory) => Machine::new()?.within(script, MAX_SCRIPT_BYTES, &work),
            outcome => {
                IDLE.with_borrow_mut(|idle| idle.extend((machine.chunks.len() < MAX_CHUNKS).then_some(machine)));
                outcome
            }
        }
    })();
    outcome.map_err(|stop| match stop {
        Stop::Failed(Some(line), message) => format!("{}:{line}: {message}", script.path),
        Stop::Failed(None, message) => format!("{}: {message}", script.path),
        Stop::OutOfMemory => {
            format!("{}: it allocated over {MAX_SCRIPT_BYTES} bytes in one callback; build less at once, or end its recursion", script.path)
        }
    })
}

/// Runs the script's top level and then a callback, if it has that.
pub(super) fn call(call: &Call<'_>) -> Result<Outcome, String> {
    struct Within(&'static str);
    impl Drop for Within {
        fn drop(&mut self) {
            RUNNING.set(self.0);
        }
    }
    let _outer = Within(RUNNING.replace(call.callback));
    attempt(call.script, |machine, chunk| machine.call(chunk, call))
}

/// The names of the globals that the script's top level defines, in order.
pub(super) fn globals(script: &ScriptDef) -> Result<Vec<String>, String> {
    attempt(script, |machine, chunk| {
        let (globals, ..) = machine.invoke(chunk)?;
        let keys = globals.as_table().into_iter().flat_map(Table::pairs::<Value, Value>).flatten();
        let mut names: Vec<_> = keys.filter_map(|(key, _)| key.as_string().map(LuaString::to_string_lossy)).collect();
        names.retain(|name| name != "_G");
        names.sort();
        Ok(names)
    })
}

/// Gives the line of the first syntax error, and what that is.
pub(super) fn check(script: &ScriptDef) -> Result<(), (usize, String)> {
    match Machine::new().and_then(|machine| machine.compile(&script.text).map(drop)).map_err(Stop::from) {
        Err(Stop::Failed(line, message)) => Err((line.unwrap_or(1), message)),
        _ => Ok(()),
    }
}
