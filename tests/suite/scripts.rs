//! Lua's sandbox: what a script cannot do, and that it does the rest alike in every process.

use cuework::{Scene, Simulation};
use serde_json::{Value, json};

use crate::support::{Shell, query, run};

const SCENE: &str = "objects.a.script = 'a.lua'";

fn scene(lua: impl Into<Vec<u8>>) -> Scene {
    let lua = lua.into();
    let files = move |path: &str| Ok(if path == "a.lua" { lua.clone() } else { SCENE.into() });
    Scene::read("scene.toml", files).unwrap_or_else(|error| panic!("{error}"))
}

/// What an `onStart` with this body leaves in `self.state`, or why it failed.
fn outcome(body: &str) -> Result<Value, String> {
    let mut simulation = Simulation::new(&scene(format!("function onStart(self)\n{body}\nend")), 1);
    match run(&mut simulation, 1).first() {
        Some(failure) => Err(failure["message"].as_str().unwrap().to_owned()),
        None => Ok(query(&simulation, "a")["script"].clone()),
    }
}

const ENDLESS: [&str; 19] = [
    "while true do end",
    "while true do pcall(function() while true do end end) end",
    "while true do xpcall(error, function() while true do end end) end",
    "while true do pcall(function() local x <close> = setmetatable({}, { __close = function() error('mine') end }) while true do end end) end",
    "local x <close> = setmetatable({}, { __close = function() while true do end end }) while true do end",
    "local m = {} local x = setmetatable({}, m) function m.__close() while true do end end for _ in next, { 1 }, nil, x do while true do end end",
    "local function f() return f() end f()",
    "local _ = ('a'):rep(200):find('.-.-.-.-.-.-.-b')",
    "local _ = ('a'):rep(200):gsub('a*a*a*a*a*a*b', '')",
    "local _ = (''):rep(1 << 60)",
    "table.move({}, 1, 1 << 60, 2)",
    "table.insert(setmetatable({}, { __len = function() return 1 << 60 end }), 1, 0)",
    "while true do read { cmd = 'query', object = 'a' } end",
    "while true do command { cmd = 'stop' } end",
    "local s = ('x'):rep(1000) while true do pcall(command, { cmd = s }) end",
    "string.find(1111111111111111111, ('1*'):rep(30) .. 'x')",
    "string.find(('\\0'):rep(40), ('%z*'):rep(30) .. 'x')",
    "string.find(('a'):rep(40), '()' .. ('a*'):rep(30) .. '%1')",
    "local s = ('1'):rep(1 << 20) while true do tonumber(s) end",
];

/// Each does work in one instruction that grows with `s` and `t`, two equal strings of digits.
const HEAVY: [&str; 16] = [
    "local _ = s == t",
    "local _ = s ~= t",
    "local _ = s < t",
    "local _ = s >= t",
    "local _ = keyed[t]",
    "keyed[t] = 1",
    "rawequal(s, t)",
    "for _ = 1, s do break end",
    "for _ = 2, 1, nil or t do end",
    "rawget(keyed, t)",
    "pcall(function() return s + 1 end)",
    "pcall(math.abs, s)",
    "pcall(math.max, s, t)",
    "table.sort(both)",
    "for _ in pairs(keyed) do end",
    "(function(...) local function pass(...) return ... end for _ = 1, 1000 do pass(...) end end)(s:byte(1, 100000))",
];

/// The turns that a loop has had when the budget ends it, which it prints in powers of two.
fn turns(size: usize, work: &str) -> usize {
    let lua = format!(
        "function onStart() local s, t = ('1'):rep({size}), ('1'):rep({size} - 1) .. '1' local keyed, both, due = {{ [s] = 1 }}, {{ s, t }}, 1
         for turn = 1, 1e9 do {work} if turn == due then print(turn) due = 2 * due end end end"
    );
    let shell = Shell::new();
    let outcome = shell.write("scene.toml", SCENE).write("a.lua", lua).cuework(&["run", "scene.toml"]).expect(0, &[]);
    assert!(outcome.stdout.contains("its script fails"), "{work}: {}", outcome.stdout);
    outcome.stderr.lines().last().map_or(0, |line| line.trim_start_matches("a: ").parse().unwrap())
}

#[test]
fn work_on_long_strings_counts_by_their_length() {
    for work in HEAVY {
        for size in [2_000, 300_000, 8_000_000] {
            let (turns, unit) =
                (turns(size, work), if work.contains("...") { size.min(100_000) * 1_000 } else { size });
            assert!(turns * unit <= 2_000_000 * 1_024, "{work} had {turns} turns with {size} bytes");
        }
    }
}

#[test]
fn long_strings_change_no_result() {
    let body = "local t, n <const> = { [pad] = 1, 5 }, 2
        self.state = { pad == pad .. '', 1 < n == true, n >= 1 | 2, t[pad], t[t[pad]], 'a' .. 'b' <= 'b', not (n ~= 2), 1 << n > 3 }";
    let results = [10, 5_000].map(|size| outcome(&format!("local pad = ('x'):rep({size}) {body}")));
    assert_eq!(results, [(); 2].map(|()| Ok(json!([true, true, false, 1, 5, true, true, true]))));
}

#[test]
fn a_lock_opens_only_if_its_script_allows_it() {
    for (lua, opens) in [
        ("function canExecute() end", true),
        ("function canExecute() return nil end", true),
        ("function canExecute() return true, 'go on' end", true),
        ("function onTick() error('no lock') end", true),
        ("function canExecute() return false end", false),
        ("function canExecute() return nil, 'locked' end", false),
        ("function canExecute() error('oops') end", false),
        ("function canExecute() while true do end end", false),
        ("function canExecute() math.random() end", false),
        ("function canExecute() return true end function onStart() error('oops') end", false),
    ] {
        let door = "[objects.a]\nscript = 'a.lua'\ngroups.Open.actions.Wait.keyframes = [{ time = 0.01 }]";
        let scene = Scene::read("scene.toml", move |path: &str| Ok(if path == "a.lua" { lua } else { door }.into()));
        let mut simulation = Simulation::new(&scene.unwrap(), 1);
        for _ in 0..2 {
            run(&mut simulation, 2);
            assert_eq!(query(&simulation, "a")["points"][0]["choices"][0]["available"], opens, "{lua}");
            simulation.submit(cuework::command::Execute::new("a"));
            assert_eq!(run(&mut simulation, 1).iter().any(|event| event["event"] == "action_started"), opens, "{lua}");
        }
    }
}

const GREEDY: [&str; 5] = [
    "local function f() return 1 + f() end f()",
    "local s = 'x' while true do s = s .. s end",
    "while true do pcall(string.rep, 'x', 1 << 30) end",
    "local t = {} for i = 1, 1e9 do t[i] = ('x'):rep(10000) end",
    "local s = ('x'):rep(1 << 22) while true do local _ = s .. 'x' end",
];

#[test]
fn work_and_memory_are_bounded() {
    for (bodies, words) in [(&ENDLESS[..], "ran for over 2000000 instructions"), (&GREEDY, "allocated over")] {
        for body in bodies {
            let message = outcome(body).unwrap_err();
            assert!(message.starts_with("a.lua") && message.contains(words), "{body}: {message}");
        }
    }
    assert_eq!(outcome("self.state = { #('x'):rep(20 << 20) }"), Ok(json!([20 << 20])), "much is not too much");
}

#[test]
fn faults_name_their_line_and_cause() {
    for (body, message) in [
        ("local _ = os.time()", "a.lua:2: attempt to index a nil value (global 'os')"),
        (
            "assert(io or load or require or dofile or debug or coroutine or collectgarbage or string.dump)",
            "a.lua:2: assertion",
        ),
        ("total = 1", "a.lua:2: `total` is a global"),
        ("onStart = nil", "a.lua:2: `onStart` is a global"),
        ("math.pi = 3", "a.lua:2: a library cannot be changed"),
        ("rawset(string, 'x', 3)", "a.lua:2: a library cannot be changed"),
        ("getmetatable('').__index = {}", "a.lua:2: attempt to index a boolean"),
        ("setmetatable({}, { __gc = print })", "a.lua:2: `__gc` and `__mode`"),
        ("local _ = ('%p'):format({})", "a.lua:2: `%p`"),
        ("local _ = ('x'):rep('y')", "a.lua:2: bad argument #2 to 'string.rep'"),
        ("for _ in pairs { [{}] = 1 } do end", "a.lua:2: keys that are tables"),
        ("error(42)", "a.lua:2: 42"),
        ("rawset(__POWER, 1, 1)", "a.lua:2: a library cannot be changed"),
        ("__LENGTH.kept = 1", "a.lua:2: a library cannot be changed"),
        ("local _ = #self.nothing", "a.lua:2: attempt to get length of a nil value"),
        ("table.insert({}, 3, 0)", "a.lua:2: the position is out of bounds"),
        ("error {}", "a.lua:2: it raised an error that is a table"),
        ("setmetatable({}, { __pow = print })", "a.lua:2: `^` is only for numbers"),
        ("command { cmd = 'exectue' }", "a.lua:2: there is no command `exectue`; did you mean `execute`"),
        (
            "command { cmd = 'teleport', position = { 0/0, 0, 0 } }",
            "a.lua:2: the command holds a number that is not finite",
        ),
        ("command { cmd = 'query', object = 'a' }", "a.lua:2: `query` is a read"),
        ("command(5)", "a.lua:2: this does not say which command"),
        ("read { cmd = 'query', object = 'b' }", "a.lua:2: there is no object `b`"),
        ("input.keyDown('Spcae')", "a.lua:2: there is no key `Spcae`"),
        ("self.state.list = { print }", "a.lua: `self.state.list[1]` is a function"),
        ("self.state.me = self.state", "a table cannot hold itself"),
        ("self.state.text = '\\xff'", "`self.state.text` is not UTF-8"),
        ("audio.play('a/../../b.wav')", "is outside the scene's folder"),
        ("self.state = nil", "`self.state` must be a table"),
        ("for i = 1, 40000 do self.state[i] = i end", "takes it over 1048576 bytes"),
        ("local t = {} for i = 1, 25 do t = { t, t } end self.state = t", "takes it over 1048576 bytes"),
    ] {
        let found = outcome(body).unwrap_err();
        assert!(found.contains(message), "{body}: {found}");
    }
}

#[test]
fn the_library_gives_what_lua_would_in_a_fixed_order() {
    for (values, expected) in [
        ("2^10, -2^2, 2^-1, 2^3^2, '3'^2, ('^'):len()", json!([1024.0, -4.0, 0.5, 512.0, 9.0, 1])),
        (
            "math.sin(1), math.log(8, 2), math.atan(1), 1.5^0.3",
            json!([libm::sin(1.0), 3.0, libm::atan(1.0), libm::pow(1.5, 0.3)]),
        ),
        ("tostring({}), tostring(0/0), ('%s %5.1f%%p'):format(print, 2)", json!(["table", "nan", "function   2.0%p"])),
        ("(' a b '):match('^%s*(.-)%s*$'), ('a,b'):gsub(',', ';')", json!(["a b", "a;b", 1])),
        (
            "pcall(read, { cmd = 'query', object = 'b' }) == false, xpcall(error, string.upper, 'x')",
            json!([true, false, "X"]),
        ),
        (
            "#'é' + 1, -#{ 1, 2 }, 2^#'abc', #setmetatable({}, { __len = function() return 7 end })",
            json!([3, -2, 8.0, 7]),
        ),
        ("('%f'):format(0/0), ('%f'):format(-(0/0)), ('a.b'):find('.', 1, true)", json!(["nan", "nan", 2, 2])),
        (
            "table.remove({ 1, 2 }), table.remove({ 1, 2 }, 1), table.concat({ 1, 2 }, '-'), table.unpack { 5 }",
            json!([2, 1, "1-2", 5]),
        ),
        ("read { cmd = 'query' }.nodes.Root.visible, command { cmd = 'execute_tags', tags = {} }", json!([true])),
        ("#setmetatable({}, { __metatable = 0, __len = function() return 3 end })", json!([3])),
        ("tostring(setmetatable({}, { __metatable = { __tostring = true } }))", json!(["table"])),
        ("{}, { [2] = true }, 1 << 62, { x = 1.0 }", json!([{}, { "2": true }, 1_i64 << 62, { "x": 1.0 }])),
    ] {
        assert_eq!(outcome(&format!("self.state = {{ {values} }}")), Ok(expected), "{values}");
    }
    for walk in ["pairs(t)", "next, t"] {
        let body = format!(
            "local t = {{ [true] = 0, b = 0, a = 0, gone = 0, [10] = 0, [2.5] = 0, [-1] = 0, 0 }}
             for key in {walk} do t.gone, t[key] = nil next({{ 1 }}) table.insert(self.state, key) end"
        );
        assert_eq!(outcome(&body), Ok(json!([-1, 1, 2.5, 10, "a", "b", true])));
    }
    let sorted =
        "self.state = { 'bb', 'a', 'ccc', 'ab', 'c' } table.sort(self.state, function(a, b) return #a < #b end)";
    assert_eq!(outcome(sorted), Ok(json!(["a", "c", "bb", "ab", "ccc"])));
    let dice = "for _ = 1, 6000 do local face = math.random(6) self.state[face] = (self.state[face] or 0) + 1 end";
    let faces: Vec<u32> = serde_json::from_value(outcome(dice).unwrap()).unwrap();
    assert!(faces.len() == 6 && faces.iter().all(|count| (900..1100).contains(count)), "{faces:?}");
}

#[test]
fn a_list_with_holes_is_as_long_however_it_was_built() {
    let body = "local a, b = { 1, 2, 3, 4, 5, 6 }, {}
        a[2], a[4] = nil
        for n = 6, 1, -1 do b['k' .. n] = n b[n] = a[n] b['k' .. n] = nil end
        table.insert(a, 1, 0)
        self.state = { #b, rawlen(b), select('#', table.unpack(b)), #a }";
    assert_eq!(outcome(body), Ok(json!([1, 1, 1, 3])));
}

#[test]
fn everyday_loops_fit_the_budget() {
    for body in [
        "local t = {} for n = 1, 1000 do t['k' .. n] = n end while next(t) do t[next(t)] = nil end",
        "local t = {} for n = 1, 1000 do t[n] = { n } end for _, inner in next, t do for _ in next, inner do end end",
        "local s = ('x'):rep(10000) for at = 1, #s do s:byte(at, at) utf8.offset(s, 2, at) end",
        "local s, at = ('word,'):rep(10000), 0 while at do at = s:find(',', at + 1, true) end",
        "local t = {} for n = 1, 20000 do t[#t + 1] = n end",
    ] {
        assert_eq!(outcome(body), Ok(json!({})), "{body}");
    }
}

#[test]
fn a_misspelt_callback_is_warned_of() {
    for (lua, warned) in [
        ("function onStart() end\nfunction on_tick() end\nfunction onHit() end", &[(2, "did you mean `onTick`?")][..]),
        ("function update() end", &[(1, "use one of `onStart`")]),
        ("function onTick() end function helper() end", &[]),
    ] {
        let scene = scene(lua);
        let mut pairs = scene.warnings().iter().zip(warned);
        assert_eq!(scene.warnings().len(), warned.len(), "{lua}");
        assert!(pairs.all(|(fault, (line, help))| fault.line == *line && fault.help.starts_with(help)), "{lua}");
    }
}

/// If a change is meant to alter this, raise `SIMULATION_VERSION` with it.
#[test]
fn scripts_keep_their_hashes_in_every_process() {
    let wander = "function onTick(self, dt)
        local seen = {}
        for n = 1, 20 do seen['k' .. math.random(1000)] = math.random() ^ math.sin(n) end
        for key, value in pairs(seen) do self.state.last, self.state.sum = key, (self.state.sum or 0) * 0.9 + value end
    end";
    let shell = Shell::new();
    let mut objects = json!({ "one": { "script": "wander.lua" }, "two": { "script": "wander.lua" } });
    for (index, body) in ENDLESS[..2].iter().chain(&GREEDY).enumerate() {
        let name = format!("{index}.lua");
        shell.write(&name, format!("function onTick(self) if math.random(4) == 1 then {body} end end"));
        objects[&name] = json!({ "script": name });
    }
    shell.write("wander.lua", wander).write("scene.json", json!({ "objects": objects }).to_string());
    let arguments = ["run", "scene.json", "--ticks", "30", "--json"];
    let [first, second, rewound] = [&[][..], &["--threads", "2"], &["--sync-test"]]
        .map(|more| shell.cuework(&[&arguments, more].concat()).expect(0, &[]).stdout);
    assert_eq!((&first, &first), (&second, &rewound));
    if let Some(log) = crate::support::pinned_log("scripts") {
        shell.cuework(&[&arguments[..], &["--record", log.to_str().unwrap()]].concat()).expect(0, &[]);
    }
    assert_eq!(first.matches("script_failed").count(), 7);
    assert_eq!(format!("{:016x}", xxhash_rust::xxh3::xxh3_64(first.as_bytes())), "a1e518ab0f8066a6");
}

#[test]
fn a_script_is_the_same_however_it_was_saved() {
    let lua = "function onTick(self)\n  self.state.text = [[é\nb]]\nend\n";
    let utf16 =
        "\u{feff}".chars().chain(lua.chars()).collect::<String>().encode_utf16().flat_map(u16::to_le_bytes).collect();
    let hashes = [
        lua.into(),
        format!("\u{feff}{}", lua.replace('\n', "\r\n")).into_bytes(),
        utf16,
        lua.replace('é', "e").into(),
    ]
    .map(|file| {
        let mut simulation = Simulation::new(&scene(file), 1);
        run(&mut simulation, 1);
        simulation.hash()
    });
    assert!(hashes[0] == hashes[1] && hashes[0] == hashes[2] && hashes[0] != hashes[3]);
}

#[test]
fn an_edit_keeps_the_state_and_switches_a_failed_script_on_again() {
    let counter = |limit| {
        scene(format!(
            "function onStart(self) self.state.starts = (self.state.starts or 0) + 1 end
             function onTick(self) self.state.n = (self.state.n or 0) + 1 assert(self.state.n < {limit}) end"
        ))
    };
    let mut simulation = Simulation::new(&counter(3), 1);
    assert_eq!(run(&mut simulation, 5).len(), 1);
    simulation.reload_scene(&counter(99)).unwrap();
    run(&mut simulation, 5);
    assert_eq!(query(&simulation, "a")["script"], json!({ "n": 7, "starts": 1 }));
    simulation.reload_scene(&crate::support::scene("[objects.a]")).unwrap();
    assert_eq!(run(&mut simulation, 0)[1]["what"], "script");
}

#[test]
fn print_goes_to_standard_error() {
    let shell = Shell::new();
    shell.write("scene.toml", SCENE).write("a.lua", "function onStart() print('hello', 1) end");
    assert!(!shell.cuework(&["run", "scene.toml"]).expect(0, &["a: hello\t1"]).stdout.contains("hello"));
}

#[test]
fn nothing_that_a_callback_does_to_its_top_level_reaches_the_next() {
    let scripts = [
        "local n = 0 function onTick(self) n = n + 1 self.state.n = n end",
        "local n = 0 local function add() n = n + 1 return n end function onTick(self) self.state.n = add() end",
        "local t = { n = 0 } function onTick(self) t.n = t.n + 1 self.state.n = t.n end",
        "T = { n = 0 } function onTick(self) T.n = T.n + 1 self.state.n = T.n end",
        "local t function onTick(self) t = t or { n = 0 } t.n = t.n + 1 self.state.n = t.n end",
        "function onTick(self) rawset(_G, 'n', (n or 0) + 1) self.state.n = n end",
        "n = 0 function onTick(self) self.state.n = n + 1 _ENV = { n = 5 } end",
        "local each = ('123'):gmatch('%d') function onTick(self) self.state.n = tonumber(each()) end",
        "local function counter() local n = 0 return function() n = n + 1 return n end end
         add = counter() function onTick(self) self.state.n = add() end",
        "rawset(_G, 'n', 1) function onTick(self) self.state.n = n rawset(_G, 'n', 2) end",
    ];
    for script in scripts {
        let mut simulation = Simulation::new(&scene(script), 1);
        assert_eq!(run(&mut simulation, 3), [Value::Null; 0], "{script}");
        assert_eq!(query(&simulation, "a")["script"], json!({ "n": 1 }), "{script}");
    }
}
