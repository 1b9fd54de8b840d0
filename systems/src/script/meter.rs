//! Measures the work that Lua does inside single instructions, which its instruction count does not show.
//!
//! mlua has no way to watch allocations or the stack, so this stands between it and Lua's C API while a callback runs.

#![allow(unsafe_code, reason = "this is the boundary to Lua's C API")]

use std::cell::Cell;
use std::ffi::{c_int, c_void};

use mlua::{Function, Lua, Table, ffi};

use super::memory::Usage;

/// Bytes above which a string costs more than an instruction to compare or to read as a number.
pub(super) const LONG_STRING_BYTES: usize = 1_024;
/// What [`second`] adds to each operator: it loads its operand, tries `|`, and calls the metamethod.
const METERING_INSTRUCTIONS: u64 = 2;

/// Lua's functions that take no time over some of their strings, each with the positions of the arguments that count.
const EXEMPT: &str = "return {
  [type] = 0, [pcall] = 0, [xpcall] = 0, [assert] = 0, [getmetatable] = 0, [rawlen] = 0, [tostring] = 0, [table.pack] = 0,
  [select] = 1, [error] = 2, [string.len] = 2, [string.sub] = 2, [string.byte] = 2, [string.find] = 2, [string.match] = 2,
  [string.gmatch] = 2, [string.gsub] = 2, [utf8.codepoint] = 2, [utf8.len] = 2, [utf8.offset] = 2, [utf8.codes] = 2,
  [utf8.codes('')] = 2, [utf8.codes('', true)] = 2, [...] = 0,
}";

/// What has been measured since each was last taken.
#[derive(Default)]
pub(super) struct Readings {
    pub has_long_string: Cell<bool>,
    /// Bytes of long strings that were compared, used as keys or given to functions.
    pub string_bytes: Cell<u64>,
    /// Instructions that only the metering of those strings took.
    pub overhead: Cell<u64>,
    /// Values that the running function held when the count hook last came, such as all of `...`.
    pub values: Cell<u64>,
    /// Bytes of all allocations and table scans. Where keys hash to changes it a little, so it is never added to the count.
    pub churn: Cell<u64>,
    pub memory: Usage,
}

/// Which arguments of a C function count.
#[derive(Clone, Copy)]
enum Counted {
    None,
    First,
    AllButFirst,
}

/// What a machine that meters long strings knows of its C functions.
pub(super) struct Tariff(Vec<(usize, Counted)>);

struct Tap<'a> {
    state: *mut ffi::lua_State,
    allocator: ffi::lua_Alloc,
    allocator_data: *mut c_void,
    hook: ffi::lua_Hook,
    readings: &'a Readings,
    tariff: Option<&'a Tariff>,
}

fn add(total: &Cell<u64>, more: u64) {
    total.set(total.get().saturating_add(more));
}

/// Returns its last argument. As a `__bor`, it shows an operand to the call hook.
unsafe extern "C-unwind" fn second(_: *mut ffi::lua_State) -> c_int {
    1
}

/// The value whose `|` gives its right operand, after metering it.
pub(super) fn scale(lua: &Lua) -> mlua::Result<Table> {
    // SAFETY: `second` touches nothing, and Lua calls a metamethod with two arguments.
    let pass = unsafe { lua.create_c_function(second) }?;
    let make = "return setmetatable({}, { __bor = ..., __metatable = false, __newindex = error })";
    lua.load(make).call(pass)
}

impl Tariff {
    /// `native` is any function of Rust's. They share one address, and charge for their own work.
    pub fn new(lua: &Lua, native: Function) -> mlua::Result<Self> {
        let mut known = Vec::new();
        lua.load(EXEMPT).call::<Table>(native)?.for_each(|function: Function, counted: usize| {
            let mut address = 0;
            // SAFETY: the function is the one value on the stack.
            unsafe {
                lua.exec_raw::<()>(function, |state| {
                    address = ffi::lua_tocfunction(state, 1).map_or(0, |found| found as usize)
                })
            }?;
            known.push((address, [Counted::None, Counted::First, Counted::AllButFirst][counted]));
            Ok(())
        })?;
        Ok(Self(known))
    }
}

unsafe extern "C" fn allocate(data: *mut c_void, block: *mut c_void, old: usize, new: usize) -> *mut c_void {
    // SAFETY: `watch` gave Lua this pointer, and takes it back before the `Tap` ends. `lua_sethook` may be called at any time.
    unsafe {
        let tap = &*data.cast::<Tap<'_>>();
        let price = tap.readings.memory.note(tap.state, block, old, new);
        add(&tap.readings.churn, price);
        // For a new block, `old` is the type of its value.
        let is_long_string = block.is_null() && old == ffi::LUA_TSTRING as usize && price > LONG_STRING_BYTES as u64;
        if is_long_string && tap.readings.memory.is_hopeless() {
            return std::ptr::null_mut();
        }
        if is_long_string && tap.tariff.is_none() {
            tap.readings.has_long_string.set(true);
            ffi::lua_sethook(tap.state, Some(hook), ffi::LUA_MASKCOUNT, 1);
        }
        (tap.allocator)(tap.allocator_data, block, old, new)
    }
}

/// The bytes of the long strings that count among the arguments of the function that is being called.
///
/// # Safety
/// It must be called from a call hook, with that hook's arguments.
unsafe fn weigh_call(
    state: *mut ffi::lua_State,
    frame: *mut ffi::lua_Debug,
    tariff: &Tariff,
    readings: &Readings,
) -> u64 {
    // SAFETY: a hook has room on the stack, which begins with the arguments.
    unsafe {
        let count = ffi::lua_gettop(state);
        ffi::lua_getinfo(state, c"f".as_ptr(), frame);
        let function = ffi::lua_tocfunction(state, -1);
        ffi::lua_settop(state, count);
        let Some(address) = function.map(|function| function as usize) else { return 0 };
        if address == second as *const () as usize {
            add(&readings.overhead, METERING_INSTRUCTIONS);
        }
        let positions = match tariff.0.iter().find(|(known, _)| *known == address) {
            Some((_, Counted::None)) => return 0,
            Some((_, Counted::First)) => 1..=count.min(1),
            Some((_, Counted::AllButFirst)) => 2..=count,
            None => 1..=count,
        };
        let strings = positions.filter(|&position| ffi::lua_type(state, position) == ffi::LUA_TSTRING);
        let lengths = strings.map(|position| ffi::lua_rawlen(state, position));
        lengths.filter(|&length| length > LONG_STRING_BYTES).map(|length| length as u64).sum()
    }
}

/// Takes its readings, and then lets mlua's hook judge them. That may leave by a long jump, so nothing here needs dropping.
unsafe extern "C-unwind" fn hook(state: *mut ffi::lua_State, frame: *mut ffi::lua_Debug) {
    // SAFETY: this is Lua's hook only while `allocate` is its allocator, whose data is a `Tap`.
    unsafe {
        let mut data = std::ptr::null_mut();
        ffi::lua_getallocf(state, &raw mut data);
        let tap = &*data.cast::<Tap<'_>>();
        match tap.tariff.filter(|_| (*frame).event != ffi::LUA_HOOKCOUNT) {
            None => tap.readings.values.set(ffi::lua_gettop(state) as u64),
            Some(tariff) => match weigh_call(state, frame, tariff, tap.readings) {
                0 => return,
                bytes => add(&tap.readings.string_bytes, bytes),
            },
        }
        (tap.hook)(state, frame);
    }
}

impl Drop for Tap<'_> {
    fn drop(&mut self) {
        // SAFETY: these are what the state had before `watch`.
        unsafe {
            ffi::lua_sethook(self.state, None, 0, 0);
            ffi::lua_setallocf(self.state, self.allocator, self.allocator_data);
        }
    }
}

/// The function by which Lua calls the hook that mlua has been given.
#[derive(Clone, Copy)]
pub(super) struct Hook(ffi::lua_Hook);

impl Hook {
    /// Takes it off `lua`, so that it is called only under [`watch`].
    pub fn take(lua: &Lua) -> Self {
        // SAFETY: The state is alive, and a hook may be changed at any time.
        unsafe {
            let own = ffi::lua_gethook(lua.state()).expect("the caller has set a hook");
            ffi::lua_sethook(lua.state(), None, 0, 0);
            Self(own)
        }
    }
}

/// Takes readings while `work` runs in `lua`, whose hook is called every `stride` instructions.
///
/// With a `tariff` it is called whenever long strings have been metered, too. With none, as soon as there is a long string.
pub(super) fn watch<T>(
    lua: &Lua,
    (Hook(own), stride): (Hook, u32),
    readings: &Readings,
    tariff: Option<&Tariff>,
    work: impl FnOnce() -> T,
) -> T {
    let state = lua.state();
    // SAFETY: `tap` stays in place until it is dropped, which puts mlua's allocator back. Every block still comes from that.
    unsafe {
        let mut allocator_data = std::ptr::null_mut();
        let allocator = ffi::lua_getallocf(state, &raw mut allocator_data);
        let tap = Tap { state, allocator, allocator_data, hook: own, readings, tariff };
        ffi::lua_setallocf(state, allocate, (&raw const tap).cast_mut().cast());
        let calls = if tariff.is_some() { ffi::LUA_MASKCALL } else { 0 };
        ffi::lua_sethook(state, Some(hook), ffi::LUA_MASKCOUNT | calls, stride as c_int);
        work()
    }
}

/// The slots that a walk over `table` looks at, which stay when their values are removed.
pub(super) fn slots(table: &Table) -> u64 {
    /// How Lua 5.4's `Table` begins. The API does not give its size.
    #[repr(C)]
    struct Head {
        next: *const c_void,
        kind_mark_and_flags: [u8; 3],
        log_hash_slots: u8,
        array_slots: u32,
    }
    // SAFETY: a table's pointer is to its `Table`, which `table` keeps alive. The test below pins the layout.
    let head = unsafe { &*table.to_pointer().cast::<Head>() };
    u64::from(head.array_slots) + (1 << head.log_hash_slots)
}

#[test]
fn an_emptied_table_keeps_its_slots() {
    let lua = Lua::new();
    let fill = "local t = {} for i = 1, 1000 do t[i] = 1 end for i = 1, 100 do t[-i] = 1 end \
                for key in pairs(t) do t[key] = nil end return t";
    assert_eq!(slots(&lua.load(fill).eval().unwrap()), 1_024 + 128);
}
