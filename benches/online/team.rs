//! Four restless players, and two thin clients that see what the second of them does.

use std::collections::VecDeque;
use std::f64::consts::TAU;
use std::net::TcpStream;
use std::time::Duration;

use cuework::net::{Client, Mode, Predictor, Subscription};
use tokio_tungstenite::tungstenite::{self, Message};

use crate::bot::Bot;
use crate::proxy::Proxy;
use crate::world::{World, each_frame};

/// Radians that a controller turns for a pixel.
const TURN: f64 = 0.1 * TAU / 360.0;

struct Player {
    game: Predictor,
    line: Proxy,
    bot: Bot,
    /// Its yaw on the screen, in the last frame that took a step.
    shown: Option<f64>,
    /// The pixels that it had moved by each such frame, with the frame's tick. The newest is first.
    given: VecDeque<(u64, f64)>,
    /// The most ticks by which the screen has been behind the mouse.
    lag: u64,
}

impl Player {
    fn frame(&mut self) {
        let before = self.game.simulation().tick();
        self.bot.frame().for_each(|command| self.game.submit(command));
        self.game.update().expect("it plays on");
        let (world, own) = (self.game.simulation(), self.game.player().unwrap_or(0));
        let (tick, root) =
            (world.tick(), world.node_id(&if own == 0 { "player".to_owned() } else { format!("friend{own}") }, "Root"));
        let pose = self.game.poses(1.0).iter().find(|pose| Some(pose.id) == root).copied();
        self.game.events().for_each(drop);
        let Some([_, y, _, w]) = pose.filter(|_| tick > before).map(|pose| pose.rotation.map(f64::from)) else {
            return;
        };
        self.given.push_front((tick, self.bot.pixels));
        self.given.truncate(60);
        // The screen has turned by what the mouse did in this frame, or in one so many ticks earlier.
        let yaw = 2.0 * libm::atan2(y, w);
        if let Some(old) = self.shown.replace(yaw) {
            let fits = |pixels: f64| libm::sin((yaw - old + pixels * TURN) / 2.0).abs() < TURN / 4.0;
            let mut frames = self.given.iter().zip(self.given.iter().skip(1));
            let matched = frames.find(|((_, now), (_, then))| fits(now - then));
            self.lag = self.lag.max(matched.map_or(u64::MAX, |((then, _), _)| tick - then));
        }
    }
}

/// Counts the bytes of a thin stream in JSON, without `view`: its poses, runs and events.
fn count_json(line: &Proxy, world: &str, until: u64) -> u64 {
    let url = format!("ws://{}/v1/worlds/{world}/stream?mode=thin&token=p1", line.address);
    let (mut socket, _) =
        tungstenite::client(url, TcpStream::connect(&line.address).expect("it listens")).expect("it connects");
    let (mut bytes, mut greeting) = (0, None);
    loop {
        let Message::Text(text) = socket.read().expect("the stream goes on") else { continue };
        let Some(rest) = text.strip_prefix(r#"{"event":"poses","tick":"#) else {
            bytes += if text.starts_with(r#"{"event":"view""#) { 0 } else { text.len() as u64 };
            continue;
        };
        bytes += text.len() as u64;
        let greeting = *greeting.get_or_insert(bytes);
        if rest.split(',').next().and_then(|tick| tick.parse().ok()) >= Some(until) {
            return bytes - greeting;
        }
    }
}

pub fn measure(round_trip: u64, seconds: u64) -> Vec<(&'static str, String)> {
    let (world, end) = (World::serve("coop.toml", "coop"), 60 * (seconds + 2));
    let new_line = || world.line(round_trip, crate::JITTER);
    let mut players = [0, 1, 2, 3].map(|number| {
        let line = new_line();
        Player {
            game: world.join(&line, number),
            line,
            bot: Bot::new(number),
            shown: None,
            given: <_>::default(),
            lag: 0,
        }
    });
    world.set_paused(false);
    // Until the others' objects have been spawned.
    each_frame(|| {
        players.iter_mut().all(|player| player.game.update().is_ok()) && players[0].game.confirmed().tick() < 120
    });
    let (thin_line, json_line) = (new_line(), new_line());
    let address = format!("{}/{}", thin_line.address, world.name);
    let mut thin =
        Client::connect_with(&address, &world.options(1).binary(), Subscription::new(Mode::Thin)).expect("it joins");
    let (before, mut leads) = (players.each_ref().map(|player| player.line.bytes()), Vec::new());
    let (json, thin_bytes) = std::thread::scope(|scope| {
        let json = scope.spawn(|| count_json(&json_line, world.name, end));
        let mut greeting = None;
        each_frame(|| {
            players.iter_mut().for_each(Player::frame);
            leads.push(players[0].game.figures().lead);
            while let Some(message) = thin.receive(Duration::ZERO).expect("the stream goes on") {
                if matches!(message, cuework::net::Message::View { .. }) {
                    greeting.get_or_insert(thin_line.bytes()[1]);
                }
            }
            !json.is_finished()
        });
        (json.join().expect("the count ends"), thin_line.bytes()[1] - greeting.unwrap_or(0))
    });
    let [up, down] =
        [0, 1].map(|way| (0..4).map(|it| players[it].line.bytes()[way] - before[it][way]).max().unwrap_or(0));
    let (figures, lag) =
        (players.each_ref().map(|player| player.game.figures()), players.iter().map(|player| player.lag).max());
    let sum = |of: fn(&cuework::net::Figures) -> u64| figures.iter().map(of).sum::<u64>();

    // One line stalls and another breaks, and all must still end on the server's hash.
    players[0].line.stall(Duration::from_secs(5));
    players[1].line.cut();
    let mut frames = 0..480;
    each_frame(|| (players.iter_mut().for_each(Player::frame), frames.next().is_some()).1);
    let (status, mut frames) = (world.set_paused(true), 0..120);
    each_frame(|| players.iter_mut().all(|player| player.game.update().is_ok()) && frames.next().is_some());
    let agreeing = players
        .iter_mut()
        .map(|player| player.game.confirmed().hash())
        .filter(|hash| status["hash"] == format!("{hash:016x}"));
    let (agreeing, line) = (agreeing.count(), new_line());
    drop(world.join(&line, 1));

    leads.sort_unstable();
    let rate = |bytes: u64| format!("{:.2}", bytes as f64 / 1e3 / seconds as f64);
    vec![
        ("four players: simulated seconds", seconds.to_string()),
        ("  ticks from input to the own screen, at most", lag.unwrap_or(0).to_string()),
        (
            "  confirmed hashes that differ; snapshots",
            format!("{}; {}", sum(|own| own.mismatches), sum(|own| own.resyncs)),
        ),
        ("  ping in ms; median lead in ticks", format!("{}; {}", figures[0].ping.as_millis(), leads[leads.len() / 2])),
        (
            "  late inputs, in a thousand frames",
            format!("{:.1}", 250.0 * sum(|own| own.late_inputs) as f64 / leads.len() as f64),
        ),
        ("  kB/s to a replica", rate(down)),
        ("  kB/s from it", rate(up)),
        ("  kB/s to a thin client", rate(thin_bytes)),
        ("  that / its poses, runs and events alone in JSON", format!("{:.3}", thin_bytes as f64 / json as f64)),
        ("  players who agree after a stall of 5 s and a cut", agreeing.to_string()),
        ("  kB to join again with cached files", format!("{:.1}", line.bytes().iter().sum::<u64>() as f64 / 1e3)),
    ]
}
