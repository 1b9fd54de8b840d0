//! Predicting clients, on lines that delay, stall and break.

use std::collections::BTreeMap;
use std::time::Duration;

use cuework::command::{Execute, Key, MouseMove, Query, SetVar};
use cuework::net::{Certainty, Message, Options, Predictor};
use cuework::{Event, NodeId, Pose};
use serde_json::{Value, json};

use super::proxy::Proxy;
use super::{Http, Served, eventually, toggle};
use crate::random::Dice;
use crate::support::{Shell, query, repo};

/// It has two players who glide, a door, and a keypad that the first looks at.
pub const ARENA: &str = r#"
name = "hall"
[objects]
near = { interactor = {}, controller.player = 0, listener = {} }
far = { position = [50, 0, 0], interactor = {}, controller.player = 1 }
keypad = { position = [0, 0, -1], typeable = true, tags = ["!Wake"], groups.Wake.actions.Wait.keyframes = [{ time = 0.1 }] }
[objects.door]
position = [0, 0, 90]
vars = { a = 0, note = "" }
states.Open.rotation = [0, 90, 0]
groups.Open.actions.Swing.keyframes = [{ time = 0.3, state = "Open" }]
groups.Close.actions.Swing.keyframes = [{ time = 0.3, state = "@Zero" }]
cycles.Toggle.groups = ["Open", "Close"]
"#;

const FRAME: Duration = Duration::from_millis(8);

/// A host, which keeps what it has been given.
pub struct Player {
    pub game: Predictor,
    /// The pixels that it has moved its mouse by.
    moved: f32,
    poses: BTreeMap<NodeId, Pose>,
    /// The events that are predicted, by their identities.
    open: BTreeMap<u64, Event>,
    confirmed: Vec<Event>,
    retracted: Vec<Event>,
}

impl Player {
    pub fn join(address: &str, token: Option<&str>, player: u8) -> Self {
        let options = token.into_iter().fold(Options::new(), Options::token);
        let game = Predictor::connect(&format!("{address}/hall"), &options, player, 1).unwrap();
        Self { game, moved: 0.0, poses: <_>::default(), open: <_>::default(), confirmed: vec![], retracted: vec![] }
    }

    pub fn frame(&mut self) {
        self.game.update().unwrap();
        for pose in self.game.poses(1.0) {
            let old =
                if pose.has(Pose::REMOVED) { self.poses.remove(&pose.id) } else { self.poses.insert(pose.id, *pose) };
            assert_eq!(old.is_none(), pose.has(Pose::ADDED), "{pose:?}");
        }
        for (certainty, event) in self.game.events() {
            let identity = event.identity.unwrap().0.get();
            match certainty {
                Certainty::Predicted => assert_eq!(self.open.insert(identity, event), None),
                Certainty::Confirmed => {
                    self.confirmed.push(self.open.remove(&identity).filter(|old| *old == event).unwrap())
                }
                Certainty::Retracted => {
                    self.retracted.push(self.open.remove(&identity).filter(|old| *old == event).unwrap())
                }
            }
        }
    }

    /// Plays a frame, with a mouse whose total shows any input that is lost or doubled.
    pub fn play(&mut self, dice: &mut Dice) {
        let pixels = 1.0 + dice.below(9) as f32;
        self.moved += pixels;
        self.game.submit(MouseMove::new([pixels, 0.0]));
        if dice.one_in(10) {
            self.game.submit(Key::new(dice.pick(&["W", "A", "S", "D", "Space"]), dice.one_in(2)));
        }
        self.frame();
    }

    fn position(&self, object: &str) -> glam::Vec3 {
        self.poses[&self.game.simulation().node_id(object, "Root").unwrap()].position.into()
    }
}

fn input_of(server: &Http, player: u8) -> Value {
    server.post("hall/commands", json!({ "cmd": "query", "system": "input", "player": player }))["value"].take()
}

pub fn play(players: &mut [Player], dice: &mut Dice, length: Duration) {
    for _ in 0..length.div_duration_f32(FRAME) as u32 {
        players.iter_mut().for_each(|player| player.play(dice));
        std::thread::sleep(FRAME);
    }
}

/// Fails unless the server has had all their input once, and they end as it stands, with no event left open.
#[track_caller]
pub fn agree(players: &mut [Player], server: &Http) {
    for player in 0..players.len() {
        eventually(|| {
            players.iter_mut().for_each(Player::frame);
            let (own, moved) = (players[player].game.player().unwrap(), f64::from(players[player].moved));
            let had = input_of(server, own)["mouse_position"][0].as_f64().unwrap();
            assert!(had <= moved, "player {own}'s input is doubled");
            had == moved
        });
    }
    server.post("hall/clock", json!({ "paused": true }));
    for player in players {
        eventually(|| {
            player.frame();
            let (status, game) = (server.get("hall"), &mut player.game);
            game.is_synced()
                && game.is_paused()
                && status["tick"] == game.simulation().tick()
                && status["hash"] == format!("{:016x}", game.confirmed().hash())
        });
        player.frame();
        assert_eq!((player.open.len(), player.game.figures().mismatches), (0, 0));
        for object in ["near", "far", "door"] {
            let view = server.query("hall", object);
            let root: [f32; 3] = serde_json::from_value(view["nodes"]["Root"]["world_position"].clone()).unwrap();
            assert_eq!(player.position(object), root.into(), "{object}");
            assert_eq!(
                cuework_actors::protocol::as_printed(
                    &player.game.simulation().read(Query::new().object(object)).unwrap()
                ),
                view
            );
        }
    }
    server.check_log("hall");
}

fn start(shell: &Shell, more: &[&str]) -> Served {
    if !shell.path("hall.toml").exists() {
        shell.write("hall.toml", ARENA);
    }
    Served::start(
        shell.write("tokens", "boss\nann player=0 replica\nbob player=1 replica"),
        &[&["--token-file", "tokens"], more].concat(),
    )
}

#[test]
fn the_confirmed_events_are_the_servers_on_any_line() {
    for (seed, round_trip, jitter) in [(0, 0, 0), (1, 60, 20), (2, 250, 60)] {
        let (shell, mut dice) = (Shell::new(), Dice(seed));
        let server = start(&shell, &["--paused"]);
        let (boss, proxy) = (server.token("boss"), Proxy::to(&server.address, round_trip, jitter));
        let mut watcher = server.stream("hall", "token=boss");
        let mut players = ["ann", "bob"].map(|token| Player::join(&proxy.address, Some(token), 0));
        boss.post("hall/clock", json!({ "paused": false }));
        for _ in 0..6 {
            play(&mut players, &mut dice, Duration::from_millis(250));
            boss.post("hall/commands", toggle());
        }
        agree(&mut players, &boss);
        watcher.send(json!({ "ping": true }));
        let mut events = watcher.until("pong");
        events.retain(|event| !["welcome", "presence", "pong"].contains(&event["event"].as_str().unwrap()));
        for Player { confirmed, game, .. } in &mut players {
            confirmed.iter_mut().for_each(|event| event.identity = None);
            assert_eq!(
                Vec::from_iter(confirmed.iter().map(cuework_actors::protocol::as_printed)),
                events,
                "seed {seed}"
            );
            let figures = game.figures();
            assert!(figures.rollbacks > 0 && figures.resyncs == 0, "{figures:?}");
            assert!(figures.ping >= Duration::from_millis(round_trip - jitter), "{figures:?}");
        }
    }
}

#[test]
fn a_stall_a_cut_and_a_killed_server_lose_and_double_nothing() {
    let (shell, mut dice) = (Shell::new(), Dice(3));
    let server = start(&shell, &[]);
    let (address, proxy) = (server.address.clone(), Proxy::to(&server.address, 80, 20));
    let mut players = ["ann", "bob"].map(|token| Player::join(&proxy.address, Some(token), 0));
    let mut go_on = |milliseconds| play(&mut players, &mut dice, Duration::from_millis(milliseconds));
    go_on(300);
    proxy.stall(Duration::from_secs(5));
    go_on(5_500);
    for milliseconds in [400, 30, 150, 500] {
        proxy.cut();
        go_on(milliseconds);
    }
    drop(server);
    go_on(300);
    let server = start(&shell, &["--listen", &address]);
    go_on(1_500);
    agree(&mut players, &server.token("boss"));
    assert!(players.iter().all(|player| player.game.figures().resyncs > 1));
}

#[test]
fn input_that_outruns_the_servers_rate_is_late_but_whole() {
    let (shell, mut dice) = (Shell::new(), Dice(4));
    let server = start(&shell, &["--rate", "40"]);
    let mut players = [Player::join(&server.address, Some("ann"), 0)];
    // These alone are more than the two seconds' worth that may come at once.
    for _ in 0..12 {
        (0..8).for_each(|press| players[0].game.submit(Key::new("Space", press % 2 == 0)));
        play(&mut players, &mut dice, 3 * FRAME);
    }
    eventually(|| {
        players[0].play(&mut dice);
        players[0].game.figures().late_inputs > 0
    });
    let (moved, player) = (f64::from(players[0].moved), &mut players[0]);
    eventually(|| {
        player.frame();
        let view = player.game.confirmed().read(Query::new().system("input")).unwrap();
        serde_json::to_value(view).unwrap()["mouse_position"][0] == moved
    });
    assert!(player.game.messages().all(|message| !matches!(message, Message::Error { .. })));
}

#[test]
fn input_shows_in_the_next_step_and_a_held_key_outlasts_a_cut() {
    let shell = Shell::new();
    let server = start(&shell, &[]);
    let (boss, proxy) = (server.token("boss"), Proxy::to(&server.address, 300, 0));
    // An admin plays as whom it chooses.
    let mut player = Player::join(&proxy.address, Some("boss"), 1);
    player.frame();
    let tick = player.game.simulation().tick();
    player.game.submit(Key::new("D", true));
    eventually(|| (player.frame(), player.game.simulation().tick() > tick).1);
    assert!((player.position("far").x - 50.0 - 4.0 / 60.0).abs() < 1e-4, "{}", player.position("far"));
    assert!(player.open.values().any(|event| event.kind.name() == "input_axis"));

    eventually(|| (player.frame(), input_of(&boss, 1)["keys"] == json!(["D"])).1);
    proxy.cut();
    eventually(|| input_of(&boss, 1)["keys"] == json!([]));
    eventually(|| (player.frame(), input_of(&boss, 1)["keys"] == json!(["D"])).1);
}

#[test]
fn a_wrong_guess_is_retracted_and_glides_away() {
    let shell = Shell::new();
    let server = start(&shell, &[]);
    let (boss, proxy) = (server.token("boss"), Proxy::to(&server.address, 200, 0));
    let mut player = Player::join(&proxy.address, Some("boss"), 0);
    // The door opens here, while the server already has a veto on its way.
    boss.post("hall/commands", json!({ "cmd": "veto", "object": "door", "group": "Open", "on": true }));
    player.game.submit(Execute::new("door").action("Open"));
    boss.post("hall/commands", json!({ "cmd": "key", "key": "D", "pressed": true, "player": 1 }));
    player.frame();
    let (mut last, mut lags) = ((player.game.simulation().tick(), player.position("far").x), Vec::new());
    eventually(|| {
        player.frame();
        let (tick, shown) = (player.game.simulation().tick(), player.position("far").x);
        // The correction is about 0.9 m, and walking 0.07 m a step.
        assert!(
            shown - last.1 <= 0.35 * (tick - last.0) as f32 + 1e-4 && shown >= last.1,
            "{last:?} to {tick}, {shown}"
        );
        last = (tick, shown);
        lags.push(
            query(player.game.simulation(), "far")["nodes"]["Root"]["position"][0].as_f64().unwrap() - f64::from(shown),
        );
        lags.iter().any(|&lag| lag > 0.1) && lags[lags.len() - 1].abs() < 1e-3
    });
    let names = |events: &[Event]| Vec::from_iter(events.iter().map(|event| event.kind.name()));
    assert!(
        names(&player.confirmed).contains(&"action_rejected") && !names(&player.confirmed).contains(&"action_started")
    );
    assert!(names(&player.retracted).contains(&"action_started"));
}

#[test]
fn only_keys_that_the_game_can_notice_leave_the_machine() {
    let script = "[objects.spy]\nscript = 'spy.lua'";
    for (more, is_read) in [("", false), (script, true)].into_iter().take(1 + usize::from(cfg!(feature = "script"))) {
        let shell = Shell::new();
        shell.write("spy.lua", "function onTick(self) self.state.p = input.keyDown('P') end");
        let server = start(shell.write("hall.toml", format!("{ARENA}{more}")), &[]);
        let (mut watcher, mut player) =
            (server.stream("hall", "token=boss&mode=replica"), Player::join(&server.address, Some("ann"), 0));
        for (key, is_typing) in
            [("P", false), ("E", true), ("Q", true), ("Escape", false), ("Z", false), ("Space", false)]
        {
            let tick = player.game.simulation().tick();
            [true, false].into_iter().for_each(|is_down| player.game.submit(Key::new(key, is_down)));
            eventually(|| (player.frame(), player.game.confirmed().tick() > tick + 20).1);
            assert_eq!(query(player.game.simulation(), "near")["controller"]["typing"].is_string(), is_typing, "{key}");
        }
        let mut keys = Vec::<Value>::new();
        while keys.last().is_none_or(|key| key != "Space") {
            let step = watcher.find("step");
            let presses =
                step["commands"].as_array().into_iter().flatten().filter(|command| command["pressed"] == true);
            keys.extend(presses.map(|command| command["key"].clone()));
        }
        let sent =
            if is_read { json!(["P", "E", "Q", "Escape", "Z", "Space"]) } else { json!(["E", "Q", "Escape", "Space"]) };
        assert_eq!(json!(keys), sent);
    }
}

#[test]
fn a_refused_command_is_reported_and_takes_no_input_along() {
    let shell = Shell::new();
    let server = start(&shell, &[]);
    let mut players = [Player::join(&server.address, Some("ann"), 0)];
    let [player] = &mut players;
    player.game.submit(SetVar::new("door", "a", 5.0));
    player.game.submit(Key::new("W", true).player(1));
    player.play(&mut Dice(0));
    agree(&mut players, &server.token("boss"));
    let [player] = &mut players;
    let refusals = player
        .game
        .messages()
        .filter(|message| matches!(message, Message::Error { refusal, .. } if refusal.status == 403));
    assert_eq!(refusals.count(), 2);
    assert!(player.retracted.iter().all(|event| event.kind.name() != "var_changed"));
}

#[test]
fn a_short_sound_that_is_learnt_of_late_is_heard_whole_and_with_its_own_ears() {
    let shell = Shell::new();
    shell.write("tone.wav", std::fs::read(repo("tests/scenarios/assets/tone.wav")).unwrap());
    let bell = "[objects.bell]\nposition = [51, 0, 0]\naudio = { sound = 'tone.wav', spatial = true, inner = 3, outer = 9, pitch = 4 }";
    let scene = format!("{ARENA}{bell}");
    let (server, ring) = (start(shell.write("hall.toml", scene), &[]), json!({ "cmd": "play_sound", "voice": "bell" }));
    let loud = |samples: &[f32]| samples.iter().filter(|sample| sample.abs() > 0.02).count();

    let (mut alone, mut samples) = (cuework::Simulation::open(shell.path("hall.toml"), 1).unwrap(), vec![0.0; 96_000]);
    alone.set_listener(Some(1));
    crate::support::submit(&alone, &ring.to_string());
    crate::support::run(&mut alone, 50);
    alone.mix(&mut samples);
    let whole = loud(&samples);
    assert!(whole > 1_000);

    let proxy = Proxy::to(&server.address, 300, 0);
    let (mut players, mut heard) = (["ann", "bob"].map(|token| Player::join(&proxy.address, Some(token), 0)), [0; 2]);
    let tick = server.token("boss").post("hall/commands", ring)["tick"].as_u64().unwrap();
    eventually(|| {
        for (player, heard) in players.iter_mut().zip(&mut heard) {
            player.frame();
            let count = player.game.mix(&mut samples);
            *heard += loud(&samples[..count]);
        }
        players.iter_mut().all(|player| player.game.confirmed().tick() > tick + 60)
    });
    assert!(heard[0] == 0 && heard[1].abs_diff(whole) < whole / 20, "{heard:?} of {whole}");
}

#[test]
#[cfg(feature = "script")]
fn a_predictor_follows_a_random_level_through_its_jumps() {
    for case in (0..4).map(crate::seeded::case) {
        let shell = crate::seeded::unpack(&case);
        let server = Served::spawn(&shell, shell.command(&["serve", "scene.toml", "--listen", "127.0.0.1:0"]));
        let world = server.get("/v1/worlds")[0]["name"].as_str().unwrap().to_owned();
        let proxy = Proxy::to(&server.address, 60, 20);
        let game = Predictor::connect(&format!("{}/{world}", proxy.address), &Options::new(), 0, 1).unwrap();
        let mut player = Player {
            game,
            moved: 0.0,
            poses: <_>::default(),
            open: <_>::default(),
            confirmed: vec![],
            retracted: vec![],
        };
        for (number, mut line) in case["script"].as_array().unwrap().iter().cloned().enumerate() {
            line.as_object_mut().unwrap().remove("tick");
            match (number % 2, line.to_string().parse::<cuework::Command>()) {
                (0, Ok(command)) => player.game.submit(command),
                _ => drop(server.send("POST", &format!("{world}/commands"), line.to_string().as_bytes())),
            }
            player.frame();
        }
        let tick = player.game.simulation().tick();
        eventually(|| (player.frame(), player.game.confirmed().tick() > tick + 30).1);
        let status = server.post(&format!("{world}/clock"), json!({ "paused": true }));
        eventually(|| {
            (player.frame(), status["tick"] == player.game.simulation().tick() && player.game.figures().lead == 0).1
        });
        player.frame();
        let mut afresh = cuework::Simulation::new(&player.game.simulation().scene(), 1);
        afresh.load_bytes(&player.game.simulation().save_bytes().unwrap()).unwrap();
        assert_eq!(format!("{:016x}", afresh.hash()), status["hash"], "{}", case["name"]);
        let places = |poses: Vec<Pose>| {
            BTreeMap::from_iter(poses.into_iter().map(|it| (it.id, (it.position, it.has(Pose::VISIBLE)))))
        };
        assert_eq!(
            places(player.poses.into_values().collect()),
            places(afresh.poses(1.0).to_vec()),
            "{}",
            case["name"]
        );
        assert_eq!((player.open.len(), player.game.figures().mismatches), (0, 0));
    }
}
