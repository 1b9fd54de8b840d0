//! Counts a callback's memory, to the same byte whatever the size of a pointer.
//!
//! Lua's own count differs, since its objects hold pointers, its table of strings is made of them, and its buffers grow from a
//! size that is a multiple of one. So each object has a fixed price, and only what is the same everywhere counts by its size.

#![allow(unsafe_code, reason = "this is the boundary to Lua's C API")]

use std::cell::Cell;
use std::ffi::{c_int, c_void};

use cuework_config::limits::MAX_SCRIPT_BYTES;
use mlua::ffi;

/// What Lua may really take in a callback. No script gets here unless its count is over the limit too.
pub(super) const MAX_REAL_BYTES: usize = 4 * MAX_SCRIPT_BYTES;

const POINTER: usize = size_of::<usize>();
/// The prices, which are the sizes with 64 bits. A string's bytes come on top, and so do a function's variables beyond 16.
const STRING: u64 = 24;
const TABLE: u64 = 56;
const FUNCTION: u64 = 64;
const CAPTURED_VARIABLE: u64 = 40;
/// A call's record is no larger, and cannot be told from a table's few slots. So neither counts.
const SMALL_BLOCK: usize = 64;
/// Lua asks for a larger stack only to report that it has overflowed, which counts as more than the limit.
const FULL_STACK: usize = 16 * 1_000_100;
const LUA_TUPVAL: c_int = 9;

/// How Lua 5.4's `lua_State` begins. The test below pins this and [`Global`].
#[repr(C)]
struct Thread {
    next: *const c_void,
    kind_mark_status_and_hook: [u8; 4],
    calls: u16,
    top: *const c_void,
    global: *const Global,
    call_and_stack_end: [usize; 2],
    stack: *mut c_void,
}

/// How its `global_State` begins.
#[repr(C)]
struct Global {
    allocator_and_debts: [usize; 6],
    strings: *mut c_void,
}

/// What the running callback has allocated.
#[derive(Default)]
pub(super) struct Usage {
    /// Strings, tables and functions. The collector is stopped, so it only grows.
    objects: Cell<u64>,
    /// What tables' slots have grown by. Buffers are in it too, but none outlasts the callback.
    slots: Cell<i64>,
}

impl Usage {
    pub fn reset(&self) {
        self.objects.set(0);
        self.slots.set(0);
    }

    /// Whether it will be over the limit whatever follows. This may be asked at any time.
    pub fn is_hopeless(&self) -> bool {
        self.objects.get() > MAX_SCRIPT_BYTES as u64
    }

    /// The count, once the callback has ended.
    pub fn total(&self) -> u64 {
        self.objects.get().saturating_add(self.slots.get().try_into().unwrap_or(0))
    }

    /// Notes a call of the allocator of `state`, and gives the price of the block that it asks for.
    ///
    /// # Safety
    /// `state` must be the running thread of a live machine.
    pub unsafe fn note(&self, state: *mut ffi::lua_State, block: *mut c_void, old: usize, new: usize) -> u64 {
        // For a new block, `old` is the type of its value, or 0 if it is none.
        if block.is_null() && old != 0 {
            let price = match old as c_int {
                ffi::LUA_TSTRING => STRING + (new - 8 - 2 * POINTER) as u64,
                ffi::LUA_TTABLE => TABLE,
                ffi::LUA_TFUNCTION => FUNCTION + 8 * (new / POINTER).saturating_sub(4 + 16) as u64,
                LUA_TUPVAL => CAPTURED_VARIABLE,
                // Buffers and the host's errors, which the instructions bound.
                _ => 0,
            };
            self.objects.set(self.objects.get().saturating_add(price));
            return price;
        }
        // SAFETY: both fields still point to the old block while Lua asks for a larger one.
        let (stack, strings) = unsafe {
            let thread = state.cast::<Thread>();
            ((*thread).stack, (*(*thread).global).strings)
        };
        if block == stack && new > FULL_STACK {
            self.objects.set(u64::MAX);
        }
        let is_the_machines = block == stack || block == strings;
        let counted = |size: usize| if size > SMALL_BLOCK && !is_the_machines { size as i64 } else { 0 };
        self.slots.set(self.slots.get().saturating_add(counted(new) - counted(old)));
        counted(new) as u64
    }
}

#[test]
fn only_what_a_script_makes_is_counted() {
    let count = |script: &str| {
        let (lua, readings) = (mlua::Lua::new(), super::meter::Readings::default());
        lua.gc_stop();
        lua.set_hook(mlua::HookTriggers::new().every_nth_instruction(1_000), |_, _| Ok(mlua::VmState::Continue))
            .unwrap();
        let chunk = lua.load(script).into_function().unwrap();
        super::meter::watch(&lua, (super::meter::Hook::take(&lua), 1_000), &readings, None, || chunk.call::<()>(()))
            .unwrap();
        readings.memory.total()
    };
    let plain = count("");
    for (script, bytes) in [
        // The table of strings grows.
        ("for i = 10000, 19999 do local text = 'n' .. i end", 10_000 * (2 * 25 + 5 + 6)),
        ("local list = {} for i = 1, 1000 do list[i] = i end", 56 + 1_024 * 16),
        ("local set = {} for i = 1, 1000 do set[-i] = i end", 56 + 1_024 * 24),
        // The stack grows.
        ("local function dive(n) return n > 0 and 1 + dive(n - 1) or 0 end dive(50000)", 64 + 40),
    ] {
        assert_eq!(count(script) - plain, bytes, "{script}");
    }
}
