//! Calls a callback through Lua's C API. mlua would register each value that it hands over, which took most of a short one's time.

#![allow(unsafe_code, reason = "this is the boundary to Lua's C API")]

use std::cell::Cell;
use std::ffi::c_int;
use std::ptr::NonNull;
use std::rc::Rc;

use cuework_actors::protocol::Datum;
use mlua::{Function, Lua, Value, ffi};

/// A state with more values or tables than these, or a longer text, is left to the copier that knows the limits.
const MOST_VALUES: u32 = 512;
const MOST_TABLES: u32 = 32;
const LONGEST_TEXT: usize = 64;
const DEEPEST: u32 = 4;

/// What a script's `read` and `command` come to.
type Request<'a> = dyn Fn(&Lua, (bool, Value)) -> mlua::Result<(Value, Option<String>)> + 'a;

/// Passes Lua's requests to whichever callback is running, so that none needs a function of its own.
#[derive(Clone, Default)]
pub(super) struct Relay(Rc<Cell<Option<NonNull<Request<'static>>>>>);

impl Relay {
    pub fn function(&self, lua: &Lua) -> mlua::Result<Function> {
        let relay = self.clone();
        lua.create_function(move |lua, arguments| match relay.0.get() {
            // SAFETY: `lend` takes the pointer away before what it borrows can end.
            Some(request) => (unsafe { request.as_ref() })(lua, arguments),
            None => Err(mlua::Error::runtime("no callback is running")),
        })
    }

    pub fn lend<T>(&self, request: &Request<'_>, work: impl FnOnce() -> T) -> T {
        struct Loan<'a>(&'a Relay);
        impl Drop for Loan<'_> {
            fn drop(&mut self) {
                self.0.0.set(None);
            }
        }
        let _loan = Loan(self);
        // SAFETY: Only the lifetime changes, and the loan ends within it.
        self.0.set(Some(unsafe {
            std::mem::transmute::<NonNull<Request<'_>>, NonNull<Request<'static>>>(request.into())
        }));
        work()
    }
}

/// Given a function and a position, returns what tells that captured variable from others, and its value.
///
/// It returns nothing past the last, and false for a function that is not Lua's.
pub(super) fn upvalue(lua: &Lua) -> mlua::Result<Function> {
    unsafe extern "C-unwind" fn upvalue(state: *mut ffi::lua_State) -> c_int {
        // SAFETY: Only `api.lua` has it, which gives it a function and a number. A C function has room for its results.
        unsafe {
            let position = ffi::lua_tointeger(state, 2) as c_int;
            if ffi::lua_iscfunction(state, 1) != 0 {
                ffi::lua_pushboolean(state, 0);
                return 1;
            }
            if ffi::lua_getupvalue(state, 1, position).is_null() {
                return 0;
            }
            ffi::lua_pushlightuserdata(state, ffi::lua_upvalueid(state, 1, position));
            ffi::lua_insert(state, -2);
            2
        }
    }
    // SAFETY: See above.
    unsafe { lua.create_c_function(upvalue) }
}

/// What a callback is given.
pub(super) struct Entry<'a> {
    pub callback: &'a str,
    pub name: &'a str,
    pub state: &'a Datum,
    pub random: i64,
}

/// Whether `run` came to its end, and what else it returned.
pub(super) type Returned = (bool, Value, Value, Option<i64>);

/// Calls `api.lua`'s `run` for a script, which is its chunk or what `prepare` has made of that.
///
/// It also gives `self.state` as the callback left it: copied, or as it is if that takes more care.
pub(super) fn call(
    (lua, run): (&Lua, &Function),
    script: &Value,
    entry: &Entry<'_>,
    [first, second]: [Value; 2],
) -> mlua::Result<(Returned, Result<Datum, Value>)> {
    let mut copied = None;
    // SAFETY: Nothing that needs dropping is alive while Lua may raise an error, and the indices are those of the arguments.
    let (has_ended, verdict, words, random, state) = unsafe {
        lua.exec_raw((run, script, first, second), |lua| {
            ffi::luaL_checkstack(lua, 8, std::ptr::null());
            if ffi::lua_istable(lua, 2) != 0 {
                rewind(lua, 2);
            }
            push_text(lua, entry.callback);
            ffi::lua_pushinteger(lua, entry.random);
            ffi::lua_createtable(lua, 0, 2);
            push_text(lua, entry.name);
            ffi::lua_setfield(lua, -2, c"name".as_ptr());
            push(lua, entry.state);
            ffi::lua_setfield(lua, -2, c"state".as_ptr());
            // Those three go before the two arguments, and `self` also under the call.
            ffi::lua_rotate(lua, 3, 3);
            ffi::lua_pushvalue(lua, 5);
            ffi::lua_insert(lua, 1);
            ffi::lua_call(lua, 6, 4);
            ffi::lua_pushstring(lua, c"state".as_ptr());
            if ffi::lua_rawget(lua, 1) == ffi::LUA_TTABLE {
                copied = Reader { lua, values: MOST_VALUES, tables: MOST_TABLES }.read(6, 0);
            }
            ffi::lua_settop(lua, if copied.is_some() { 5 } else { 6 });
            ffi::lua_remove(lua, 1);
        })
    }?;
    Ok(((has_ended, verdict, words, random), copied.ok_or(state)))
}

/// Puts a prepared script back as its top level left it, and its globals in its place.
///
/// # Safety
/// What `prepare` returned must be at `index`, with room for four values above the top.
unsafe fn rewind(lua: *mut ffi::lua_State, index: c_int) {
    // SAFETY: It lists the globals, `_G`, and then the function, position and value of each captured variable.
    unsafe {
        let mut at = 3;
        while ffi::lua_rawgeti(lua, index, at) == ffi::LUA_TFUNCTION {
            ffi::lua_rawgeti(lua, index, at + 1);
            ffi::lua_rawgeti(lua, index, at + 2);
            ffi::lua_setupvalue(lua, -3, ffi::lua_tointeger(lua, -2) as c_int);
            ffi::lua_pop(lua, 2);
            at += 3;
        }
        // `rawset` can write to `_G`. The nil that ended the list starts the walk.
        ffi::lua_rawgeti(lua, index, 2);
        ffi::lua_insert(lua, -2);
        while ffi::lua_next(lua, -2) != 0 {
            ffi::lua_copy(lua, -2, -1);
            ffi::lua_pushnil(lua);
            ffi::lua_rawset(lua, -4);
        }
        ffi::lua_rawgeti(lua, index, 1);
        ffi::lua_replace(lua, index);
        ffi::lua_pop(lua, 1);
    }
}

/// # Safety
/// There must be room for a value, and errors must be caught.
unsafe fn push_text(lua: *mut ffi::lua_State, text: &str) {
    // SAFETY: Lua copies the bytes.
    unsafe { ffi::lua_pushlstring(lua, text.as_ptr().cast(), text.len()) };
}

/// # Safety
/// As for [`push_text`].
unsafe fn push(lua: *mut ffi::lua_State, datum: &Datum) {
    // SAFETY: Each table makes room for its key and value.
    unsafe {
        match datum {
            Datum::Bool(value) => ffi::lua_pushboolean(lua, (*value).into()),
            Datum::Integer(value) => ffi::lua_pushinteger(lua, *value),
            Datum::Float(value) => ffi::lua_pushnumber(lua, *value),
            Datum::Text(text) => push_text(lua, text),
            Datum::Table(entries) => {
                let listed = entries.iter().zip(1..).take_while(|((key, _), n)| *key == Datum::Integer(*n)).count();
                ffi::luaL_checkstack(lua, 3, std::ptr::null());
                ffi::lua_createtable(lua, listed as c_int, (entries.len() - listed) as c_int);
                for (key, value) in entries {
                    push(lua, key);
                    push(lua, value);
                    ffi::lua_rawset(lua, -3);
                }
            }
        }
    }
}

/// Copies a small and ordinary state, with calls that raise no error.
struct Reader {
    lua: *mut ffi::lua_State,
    values: u32,
    tables: u32,
}

impl Reader {
    /// # Safety
    /// `index` must be that of a value, from the bottom of the stack. If it gives nothing, it may leave more on that.
    unsafe fn read(&mut self, index: c_int, depth: u32) -> Option<Datum> {
        self.values = self.values.checked_sub(1)?;
        // SAFETY: Each value is read as the type that it has, and a string stays alive while it is on the stack.
        unsafe {
            let lua = self.lua;
            Some(match ffi::lua_type(lua, index) {
                ffi::LUA_TBOOLEAN => Datum::Bool(ffi::lua_toboolean(lua, index) != 0),
                ffi::LUA_TNUMBER if ffi::lua_isinteger(lua, index) != 0 => {
                    Datum::Integer(ffi::lua_tointeger(lua, index))
                }
                ffi::LUA_TNUMBER => Datum::Float(Some(ffi::lua_tonumber(lua, index)).filter(|value| !value.is_nan())?),
                ffi::LUA_TSTRING => {
                    let mut length = 0;
                    let bytes = ffi::lua_tolstring(lua, index, &raw mut length).cast();
                    let bytes = (length <= LONGEST_TEXT).then(|| std::slice::from_raw_parts(bytes, length))?;
                    Datum::Text(str::from_utf8(bytes).ok()?.to_owned())
                }
                ffi::LUA_TTABLE if depth < DEEPEST && ffi::lua_checkstack(lua, 3) != 0 => {
                    self.tables = self.tables.checked_sub(1)?;
                    let (mut entries, top) = (Vec::new(), ffi::lua_gettop(lua));
                    ffi::lua_pushnil(lua);
                    while ffi::lua_next(lua, index) != 0 {
                        let key = self.read(top + 1, DEEPEST).filter(|key| rank(key).is_some())?;
                        entries.push((key, self.read(top + 2, depth + 1)?));
                        ffi::lua_pop(lua, 1);
                    }
                    entries.sort_unstable_by(|a, b| rank(&a.0).cmp(&rank(&b.0)));
                    Datum::Table(entries)
                }
                _ => return None,
            })
        }
    }
}

/// Where a key comes in the order of `pairs`, if it is a whole number or a text.
fn rank(key: &Datum) -> Option<Result<i64, &str>> {
    match key {
        Datum::Integer(number) => Some(Ok(*number)),
        Datum::Text(text) => Some(Err(text)),
        _ => None,
    }
}
