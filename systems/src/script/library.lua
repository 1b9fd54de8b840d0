-- Lua's standard library, as far as it gives the same results everywhere and its work can be counted.

local native = ...
local charge = native.charge

local function copy(from, names)
  local to = {}
  for name in names:gmatch("%S+") do to[name] = from[name] end
  return to
end

-- Every script on this thread shares the library, so none may write to it.
local function refuse_change() error("a library cannot be changed; write a function of your own", 0) end

local library = copy(_G, "_VERSION assert error getmetatable ipairs rawequal rawget select type")
library.math = copy(math, [[abs ceil deg floor fmod huge max maxinteger min mininteger modf pi rad sqrt tointeger type
  ult]])
library.string = copy(string, "char len lower reverse sub upper")
library.table = copy(table, "pack")
library.utf8 = copy(utf8, "char charpattern codes")

-- A metamethod. `getmetatable` would give whatever `__metatable` holds.
local function event(of, name)
  local meta = getmetatable(of) ~= nil and native.metatable(of)
  return meta and rawget(meta, name)
end

-- Lengths -------------------------------------------------------------------------------------------------------------

local function size(of)
  if type(of) == "string" then return #of end
  if type(of) ~= "table" then error("attempt to get length of a " .. type(of) .. " value", 0) end
  if event(of, "__len") then return #of end
  return native.border(of)
end

function library.rawlen(of) return type(of) == "table" and native.border(of) or rawlen(of) end

-- `#a` is compiled as `measure ^ a`.
local measure = setmetatable({}, {
  __pow = function(_, of) return size(of) end, __newindex = refuse_change, __metatable = false,
})

-- Errors --------------------------------------------------------------------------------------------------------------

-- Running out of instructions or memory cannot be caught.
local function caught(ok, ...)
  if ok then return true, ... end
  local problem = ...
  if type(problem) == "userdata" or problem == "not enough memory" then error(problem, 0) end
  charge(0)
  return false, type(problem) == "string" and string.gsub(problem, "^library:%d+: ", "") or problem
end

function library.pcall(...) return caught(pcall(...)) end

local function handled(handler, ok, ...)
  if ok then return true, ... end
  return false, (handler((...)))
end

-- Lua would run the handler inside the hook that counts instructions, where nothing is counted.
function library.xpcall(work, handler, ...) return handled(handler, caught(pcall(work, ...))) end

-- Work that takes no instructions -------------------------------------------------------------------------------------

local function raised(ok, ...)
  if ok then return ... end
  error((...), 0)
end

-- Through `pcall`, so that a bad argument is reported under the function's own name.
local function priced(work, price)
  return function(...)
    price(...)
    return raised(pcall(work, ...))
  end
end

local function number(value, otherwise) return (tonumber(value) or otherwise) + 0.0 end
local function length(value) return type(value) == "string" and #value or 0 end
local function by_range(_, first, last) charge((number(last, 0) - number(first, 1)) / 4) end

-- By the bytes from `first` to `last`, which may count from the end.
local function by_slice(text, first, last)
  local function index(at) return math.min(at < 0 and length(text) + at or at, length(text)) end
  charge((index(number(last, 0)) - math.max(index(number(first, 1)), 0)) / 8)
end

local function by_search(is_all)
  return function(text, pattern, from)
    local function is_text(value) return type(value) == "string" or type(value) == "number" end
    if not (is_text(text) and is_text(pattern)) then return end
    native.search(text, pattern, math.tointeger(from) or 1, is_all)
  end
end

local first_match, all_matches = by_search(false), by_search(true)
local find = priced(string.find, first_match)

function library.string.find(text, pattern, from, is_plain)
  if not is_plain then return find(text, pattern, from) end
  -- The worst case must be affordable, but only the way to the match is paid for in full.
  charge(length(text) * length(pattern) / 65536)
  local first, last = raised(pcall(string.find, text, pattern, from, true))
  charge(((first or length(text)) - math.max(number(from, 1), 0)) * (8 + length(pattern)) / 512)
  if first then return first, last end
  return nil
end

library.string.match = priced(string.match, first_match)
library.string.gsub = priced(string.gsub, function(text, pattern) all_matches(text, pattern) end)
library.string.gmatch = priced(string.gmatch, function(text, pattern, from)
  -- Here a leading ^ is a plain character.
  all_matches(text, type(pattern) == "string" and pattern:sub(1, 1) == "^" and "%" .. pattern or pattern, from)
end)
library.string.rep = priced(string.rep, function(text, count, between)
  -- Any other result takes memory, which is counted.
  if text == "" and (between or "") == "" then charge(number(count, 0) / 8) end
end)
library.tonumber = priced(tonumber, function(text) if length(text) > 64 then charge(#text / 8) end end)
library.string.byte = priced(string.byte, by_slice)
library.utf8.codepoint = priced(utf8.codepoint, by_slice)
library.utf8.len = priced(utf8.len, function(text, first, last) by_slice(text, first, last or -1) end)

function library.utf8.offset(text, count, from)
  local found = raised(pcall(utf8.offset, text, count, from))
  local start = number(from, number(count, 0) < 0 and length(text) or 1)
  charge((found and math.abs(found - (start < 0 and length(text) + start or start)) or length(text)) / 8)
  return found
end

-- Lua's own would take the length for themselves.
local concat = priced(table.concat, function(list, _, first, last) by_range(list, first, last) end)
local move, unpack = priced(table.move, by_range), priced(table.unpack, by_range)
library.table.move = move

function library.table.concat(list, between, first, last) return concat(list, between, first, last or size(list)) end
function library.table.unpack(list, first, last) return unpack(list, first, last or size(list)) end

local function position(at, last)
  at = math.tointeger(at)
  return at and at >= 1 and at <= last and at or error("the position is out of bounds", 0)
end

function library.table.insert(list, ...)
  local count, at, value = size(list), ...
  if select("#", ...) == 1 then
    list[count + 1] = at
  elseif select("#", ...) == 2 then
    at = position(at, count + 1)
    move(list, at, count, at + 1)
    list[at] = value
  else
    error("wrong number of arguments to 'insert'", 0)
  end
end

function library.table.remove(list, at)
  local count = size(list)
  at = (at == nil or at == count) and count or position(at, count + 1)
  local value = list[at]
  if at < count then move(list, at + 1, count, at) end
  list[math.max(at, count)] = nil
  return value
end

-- Order ---------------------------------------------------------------------------------------------------------------

local function iterable(of)
  return type(of) == "table" and of or error("only a table can be iterated, and this is a " .. type(of), 0)
end

local function refuse_keys() error("keys that are tables or functions have no order; keep a list of them", 0) end

local function walk(of, after)
  local keys, at = native.keys(iterable(of), after) or refuse_keys(), 0
  return function()
    local key, value
    repeat
      at = at + 1
      key = keys[at]
      value = rawget(of, key)
    until key == nil or value ~= nil
    return key, value
  end
end

function library.pairs(of)
  local own = event(of, "__pairs")
  if own then return own(of) end
  return walk(of), of, nil
end

-- For each table, the walk that `next` is on, so that a loop need not sort the keys on each turn.
local walks

function library.next(of, key)
  walks = walks or {}
  if key == nil then
    local have_order, first = native.first(iterable(of))
    walks[of] = nil
    if not have_order then refuse_keys() end
    return first, rawget(of, first)
  end
  local under_way, value = walks[of]
  if not under_way or under_way.reached ~= key then
    under_way = { onward = walk(of, key) }
    walks[of] = under_way
  end
  under_way.reached, value = under_way.onward()
  return under_way.reached, value
end

-- A merge sort, which is stable. Lua's own picks pivots by the clock.
function library.table.sort(list, is_less)
  is_less = is_less or function(a, b) return a < b end
  local count, from, to, width = size(list), list, {}, 1
  while width < count do
    for first = 1, count, 2 * width do
      local middle, last = math.min(first + width, count + 1), math.min(first + 2 * width, count + 1)
      local left, right = first, middle
      for at = first, last - 1 do
        if right < last and (left == middle or is_less(from[right], from[left])) then
          to[at], right = from[right], right + 1
        else
          to[at], left = from[left], left + 1
        end
      end
    end
    from, to, width = to, from, 2 * width
  end
  if not rawequal(from, list) then table.move(from, 1, count, 1, list) end
end

-- Addresses and the collector -----------------------------------------------------------------------------------------

function library.tostring(value)
  local kind = type(value)
  if kind == "number" and value ~= value then return "nan" end
  local has_address = kind == "function" or kind == "userdata"
    or (kind == "table" and not event(value, "__tostring"))
  return has_address and kind or tostring(value)
end

function library.string.format(form, ...)
  if length(form) > 64 then charge(#form / 2) end
  if type(form) == "string" and string.find(string.gsub(form, "%%%%", ""), "%%[-%d]*p") then
    error("`%p` would differ from one run to the next; print a name instead", 0)
  end
  local values = table.pack(...)
  for at = 1, values.n do
    local kind = type(values[at])
    if kind == "table" or kind == "function" then values[at] = library.tostring(values[at]) end
    -- The sign of a NaN differs by processor.
    if values[at] ~= values[at] then values[at] = math.abs(values[at]) end
  end
  return raised(pcall(string.format, form, table.unpack(values, 1, values.n)))
end

-- For each table, how many others Lua may look through within one instruction to index or call it.
local depths

local function chain(of, meta)
  local index, assign, call = rawget(meta, "__index"), rawget(meta, "__newindex"), rawget(meta, "__call")
  if getmetatable(index) == nil and getmetatable(assign) == nil and getmetatable(call) == nil then return end
  depths = depths or {}
  depths[of] = 1 + math.max(depths[index] or 0, depths[assign] or 0, depths[call] or 0)
  if depths[of] > 100 then error("over 100 tables would inherit one from another; copy their fields instead", 0) end
end

function library.setmetatable(of, meta)
  if type(meta) == "table" and (rawget(meta, "__gc") ~= nil or rawget(meta, "__mode") ~= nil) then
    error("`__gc` and `__mode` would differ from one run to the next; remove them", 0)
  end
  if type(meta) == "table" and rawget(meta, "__pow") ~= nil then
    error("`^` is only for numbers here; write a function in place of `__pow`", 0)
  end
  if type(of) == "table" and type(meta) == "table" then
    native.metatables[meta] = true
    chain(of, meta)
  end
  return raised(pcall(setmetatable, of, meta))
end

-- Maths ---------------------------------------------------------------------------------------------------------------

local function real(value) return tonumber(value) or error("a number is needed, not a " .. type(value), 0) end

for name in ("sin cos tan asin acos exp"):gmatch("%S+") do
  library.math[name] = function(x) return native[name](real(x)) end
end

function library.math.atan(y, x) return native.atan(real(y), real(x or 1)) end

function library.math.log(x, base)
  if base == 2 then return native.log2(real(x)) end
  if base == 10 then return native.log10(real(x)) end
  return native.log(real(x)) / (base and native.log(real(base)) or 1)
end

-- `a ^ b` is compiled as `a ^ (power ^ b)`.
local power, raising = {}, { __metatable = false, __newindex = refuse_change }

function raising.__pow(base, exponent)
  if rawequal(base, power) then return setmetatable({ exponent }, raising) end
  return native.pow(real(base), real(exponent[1]))
end

setmetatable(power, raising)

-- SplitMix64.
local stream

local function draw()
  if not stream then error("random numbers can only be drawn inside a callback", 0) end
  stream = stream + 0x9e3779b97f4a7c15
  local bits = (stream ~ (stream >> 30)) * 0xbf58476d1ce4e5b9
  bits = (bits ~ (bits >> 27)) * 0x94d049bb133111eb
  return bits ~ (bits >> 31)
end

-- `explore` may decide a draw.
local function loaded(sides)
  local outcome = stream and native.roll(stream, sides)
  if outcome then draw() end
  return outcome
end

function library.math.random(low, high)
  if low == nil then return (loaded(0) or draw() >> 11) * 0x1p-53 end
  if low == 0 and high == nil then return loaded(-1) or draw() end
  if high == nil then low, high = 1, low end
  low, high = math.tointeger(low), math.tointeger(high)
  if not (low and high and low <= high) then error("`math.random` needs whole numbers, the lesser first", 0) end
  local outcome = loaded(high - low + 1 == 0 and -1 or high - low + 1)
  if outcome then return low + outcome end
  local mask = high - low
  for shift = 0, 5 do mask = mask | (mask >> (1 << shift)) end
  while true do
    local offset = draw() & mask
    if not math.ult(high - low, offset) then return low + offset end
  end
end

-- At the top level it would put the stream back before every callback, so there it does nothing.
function library.math.randomseed(seed)
  if stream and seed then stream = math.tointeger(seed // 1) or 0 end
end

-- Sets the random stream, gives the last, and forgets what else the last callback left here.
local function reset(to)
  local last = stream
  stream, walks, depths = to, nil, nil
  return last
end

return { globals = library, power = power, measure = measure, refuse_change = refuse_change, reset = reset }
