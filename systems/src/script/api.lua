-- What scripts can ask of the world, and how a callback is run.

local native, standard = ...
local globals = standard.globals

-- Of the callback that is running. There are none at a script's top level.
local own_name, named_voices

local function ask(is_read, fields)
  if not own_name then error("the world can only be read or commanded inside a callback", 0) end
  local answer, problem = native.request(is_read, fields)
  if problem then error(problem, 0) end
  return answer
end

local function command(fields) ask(false, fields) end
local function read(fields) return ask(true, fields) end
globals.command, globals.read = command, read

function globals.print(...)
  local words = table.pack(...)
  for at = 1, words.n do words[at] = globals.tostring(words[at]) end
  native.charge(1000)
  if own_name then native.print(own_name, table.concat(words, "\t")) end
end

-- Shorthands ----------------------------------------------------------------------------------------------------------

-- Lets a function's first argument be a name or `self`, or be left out if there are no more than `count` others.
local function of_object(count, work)
  return function(...)
    if select("#", ...) <= count then return work(own_name, ...) end
    local object = ...
    return work(type(object) == "table" and object.name or object, select(2, ...))
  end
end

local function with(options, fields)
  for key, value in globals.pairs(options or {}) do fields[key] = value end
  return fields
end

function globals.raycast(origin, direction, max_distance, options)
  return read(with(options, { cmd = "raycast", origin = origin, direction = direction, max_distance = max_distance }))
end

function globals.shapeCast(origin, direction, max_distance, options)
  return read(with(options, { cmd = "shape_cast", origin = origin, direction = direction, max_distance = max_distance }))
end

function globals.overlap(position, options)
  return read(with(options, { cmd = "overlap", position = position })).colliders
end

globals.setVelocity = of_object(1, function(object, velocity)
  command { cmd = "set_velocity", object = object, velocity = velocity }
end)

globals.isGrounded = of_object(0, function(object)
  local character = read { cmd = "query", object = object }.character
  if not character then error("`" .. object .. "` has no `character` here", 0) end
  return character.grounded
end)

globals.animator = {
  setLayerWeight = of_object(2, function(object, layer, weight)
    command { cmd = "set_layer_weight", object = object, layer = layer, weight = weight }
  end),
  playLayer = of_object(1, function(object, layer) command { cmd = "play_layer", object = object, layer = layer } end),
  trigger = of_object(1, function(object, name) command { cmd = "trigger", object = object, name = name } end),
  setParam = of_object(2, function(object, name, value)
    command { cmd = "set_param", object = object, name = name, value = value }
  end),
}

globals.debugDraw = {
  arrow = function(from, to, options) command(with(options, { cmd = "draw_arrow", from = from, to = to })) end,
  crosshair = function(position, options) command(with(options, { cmd = "draw_crosshair", position = position })) end,
}

local audio = {}
globals.audio = audio

local function voices() return read { cmd = "query", system = "audio" }.voices end

-- A name that no voice has, so that plays of one file overlap.
local function free_voice(file)
  local taken = {}
  named_voices = named_voices or {}
  for _, playing in ipairs(voices()) do taken[playing.voice] = true end
  for number = 1, math.maxinteger do
    local name = file .. "#" .. own_name .. "#" .. number
    if not taken[name] and not named_voices[name] then
      named_voices[name] = true
      return name
    end
  end
end

-- The playing voices that a name means: its own, or those that were named after that file.
local function meant(voice)
  local found, name = {}, globals.tostring(voice or own_name)
  for _, playing in ipairs(voices()) do
    local is_of_file = string.sub(playing.voice, 1, #name + 1) == name .. "#"
    if is_of_file or native.is_same_name(playing.voice, name) then found[#found + 1] = playing.voice end
  end
  return found
end

function audio.playAt(sound, position, options)
  -- A name with no extension is an object's, whose own sound is meant.
  local file = type(sound) == "string" and string.find(sound, ".", 1, true) and sound or nil
  local fields = with(options, { cmd = "play_sound", voice = sound or own_name, sound = file, position = position })
  if file and fields.voice == file and not fields.loop then fields.voice = free_voice(file) end
  command(fields)
  return fields.voice
end

function audio.stop(voice)
  local found = meant(voice)
  -- One that this callback has only just played is not listed yet.
  if #found == 0 then found[1] = voice or own_name end
  for _, name in ipairs(found) do command { cmd = "stop_sound", voice = name } end
end

function audio.play(sound, options) return audio.playAt(sound, nil, options) end
function audio.isPlaying(voice) return #meant(voice) > 0 end
function audio.stopAll() command { cmd = "stop_all_sounds" } end
function audio.setSoundPosition(voice, position) command { cmd = "move_sound", voice = voice, position = position } end
function audio.setBusVolume(bus, volume) command { cmd = "set_bus_volume", bus = bus, volume = volume } end

local KEY, MOUSE_BUTTON, PAD_BUTTON, PAD_AXIS = 0, 1, 2, 3

local function devices(player) return read { cmd = "query", system = "input", player = player } end

local function spelled(device, name)
  local spelling, problem = native.spell(device, globals.tostring(name))
  return spelling or error(problem, 0)
end

local function is_down(device, field)
  return function(name, player)
    name = spelled(device, name)
    for _, down in ipairs(devices(player)[field]) do
      if down == name then return true end
    end
    return false
  end
end

globals.input = {
  keyDown = is_down(KEY, "keys"),
  mouseButton = is_down(MOUSE_BUTTON, "mouse_buttons"),
  mousePosition = function(player) return devices(player).mouse_position end,
  mouseDelta = function(player) return devices(player).mouse_delta end,
  scrollDelta = function(player) return devices(player).scroll end,
  gamepadConnected = function(player) return devices(player).pad_connected end,
  gamepadButton = is_down(PAD_BUTTON, "pad_buttons"),
  gamepadAxis = function(name, player) return devices(player).pad_axes[spelled(PAD_AXIS, name)] end,
}

-- Sealing -------------------------------------------------------------------------------------------------------------

local sealed, refuse_library = { [standard.power] = true, [standard.measure] = true, [native.scale] = true }, standard.refuse_change

local strings = getmetatable("")
strings.__index, strings.__metatable = globals.string, false

-- What no script can change, and so may be kept from one callback to the next.
local constant = {}

for name, library in pairs(globals) do
  if type(library) == "table" then
    for _, member in pairs(library) do constant[member] = true end
    globals[name] = setmetatable({}, { __index = library, __newindex = refuse_library, __metatable = false })
    sealed[globals[name]] = true
  end
end

function globals.rawset(of, key, value)
  if sealed[of] then refuse_library() end
  return rawset(of, key, value)
end

for _, value in pairs(globals) do constant[value] = true end
for value in pairs(sealed) do constant[value] = true end

local function refuse_global(_, name)
  error("`" .. globals.tostring(name) .. "` is a global, which a callback cannot write; use `self.state` or `local`", 0)
end

local inherits = { __index = globals }

-- Runs a script's top level. It gives what that defines, and the `_G` through which the script sees it.
local function define(chunk)
  own_name = nil
  standard.reset(nil)
  local defined = setmetatable({}, inherits)
  local guard = { __index = defined, __newindex = defined, __metatable = false }
  local view = setmetatable({}, guard)
  defined._G = view
  chunk(view, standard.power, standard.measure, native.scale)
  guard.__newindex = refuse_global
  return defined, view
end

local MOST_CAPTURED = 200

-- A top level that leaves no table of its own need not run again, since a callback can only assign to its variables.
-- For such a one this lists what `define` gave, and then the function, position and value of each of those.
local function prepare(chunk)
  local defined, view = define(chunk)
  local list, count, seen = { defined, view }, 0, { [view] = true }
  local function is_plain(value)
    local kind = type(value)
    if kind ~= "table" and kind ~= "function" then return kind ~= "userdata" end
    if constant[value] or seen[value] then return true end
    if kind == "table" then return false end
    seen[value] = true
    for position = 1, math.maxinteger do
      local variable, held = native.upvalue(value, position)
      if not variable then return variable == nil end
      if not seen[variable] then
        seen[variable], count = true, count + 1
        list[3 * count], list[3 * count + 1], list[3 * count + 2] = value, position, held
        if count > MOST_CAPTURED or not is_plain(held) then return false end
      end
    end
  end
  for _, value in next, defined do
    if not is_plain(value) then return nil end
  end
  return next(view) == nil and list or nil
end

-- Runs one callback of a script, which is its chunk or what that has defined. With none, it gives what is defined.
local function run(script, callback, stream, self, ...)
  local defined = type(script) == "function" and define(script) or script
  if not callback then return defined end

  own_name, named_voices = self.name, nil
  standard.reset(stream)
  local work, verdict, words = rawget(defined, callback)
  if work ~= nil then
    if type(work) ~= "function" then error("`" .. callback .. "` must be a function", 0) end
    verdict, words = work(self, ...)
  end
  return verdict, words, standard.reset(nil)
end

-- The problem stays in Lua. Were it a panic, handing it to Rust would raise it again, inside this handler.
local function locate(problem)
  native.locate()
  return problem
end

return function(...) return xpcall(run, locate, ...) end, function(chunk) return xpcall(prepare, locate, chunk) end
