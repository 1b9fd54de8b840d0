//! The parts of the scripts' library that are written in Rust.

use std::rc::Rc;

use cuework_config::Name;
use mlua::{Lua, LuaString, Table, Value};

use super::budget::Budget;
use super::{meter, patterns, values};
use crate::Device;

/// What Lua calls a script in its messages.
pub(super) const SCRIPT: &str = "script";

fn line_in_script(lua: &Lua) -> Option<usize> {
    let frames = (0..64).map_while(|level| {
        lua.inspect_stack(level, |frame| {
            frame.current_line().filter(|_| frame.source().short_src.as_deref() == Some(SCRIPT))
        })
    });
    frames.flatten().next()
}

/// The table that `library.lua` and `api.lua` are given.
pub(super) fn table(lua: &Lua, budget: &Rc<Budget>) -> mlua::Result<Table> {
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
    let [charged, sorted, searched, matched, located, spelled, compared, printed] = [(); 8].map(|()| budget.clone());
    natives.set("charge", lua.create_function(move |_, cost: f64| charged.charge(cost as u64))?)?;
    let keys = move |lua: &Lua, (table, after)| {
        sorted.scan(&table)?;
        values::sorted_keys(lua, &table, &after, |cost| sorted.charge(cost))
    };
    natives.set("keys", lua.create_function(keys)?)?;
    let first = move |_: &Lua, table| {
        searched.scan(&table)?;
        values::first_key(&table, |cost| searched.charge(cost))
    };
    natives.set("first", lua.create_function(first)?)?;
    let roll = |_: &Lua, (stream, sides): (i64, i64)| Ok(crate::dice::roll(stream, sides as u64));
    natives.set("roll", lua.create_function(roll)?)?;
    natives.set("scale", meter::scale(lua)?)?;
    natives.set("border", lua.create_function(|_, table| values::border(&table))?)?;
    natives.set("metatable", lua.create_function(|_, of: Value| Ok(of.as_table().and_then(Table::metatable)))?)?;
    natives.set("metatables", lua.create_table()?)?;
    let search = move |_: &Lua, (text, pattern, from, is_all): (LuaString, LuaString, i64, bool)| {
        matched.charge(patterns::cost(&text.as_bytes(), &pattern.as_bytes(), from, is_all, matched.left()))
    };
    natives.set("search", lua.create_function(search)?)?;
    natives.set(
        "locate",
        lua.create_function(move |lua, ()| {
            located.line.set(line_in_script(lua));
            Ok(())
        })?,
    )?;
    let spell = move |_: &Lua, (device, name): (usize, LuaString)| {
        spelled.charge(name.as_bytes().len() as u64)?;
        let device = [Device::Key, Device::MouseButton, Device::PadButton, Device::PadAxis][device];
        let found = device.find(&name.to_string_lossy().into()).map(|index| device.names()[usize::from(index)]);
        Ok(split(found.map_err(|(cause, help)| format!("{cause}; {help}"))))
    };
    natives.set("spell", lua.create_function(spell)?)?;
    let is_same_name = move |_: &Lua, (a, b): (LuaString, LuaString)| {
        compared.charge((a.as_bytes().len() + b.as_bytes().len()) as u64 / 8)?;
        Ok(Name::from(a.to_string_lossy()) == Name::from(b.to_string_lossy()))
    };
    natives.set("is_same_name", lua.create_function(is_same_name)?)?;
    natives.set(
        "print",
        lua.create_function(move |_, (object, text): (String, LuaString)| {
            printed.charge(text.as_bytes().len() as u64 / 8)?;
            printed.lines.borrow_mut().push(format!("{object}: {}", text.display()));
            Ok(())
        })?,
    )?;
    Ok(natives)
}

/// Lua's way to fail. The library raises the error, so that a script can catch it as text.
pub(super) fn split<T>(outcome: Result<T, String>) -> (Option<T>, Option<String>) {
    outcome.map_or_else(|error| (None, Some(error)), |value| (Some(value), None))
}
