//! Random play by keys and the mouse never comes to rest in a state that a complete search has missed.

use std::collections::BTreeSet;
use std::ops::Range;

use cuework_config::{Name, NodeIndex};
use cuework_inspect::explore::{Census, Options, census};
use cuework_systems::explore::{Explorer, Pace, Rules};
use serde_json::json;

use super::sweeps::yard;
use crate::random::Dice;

/// Degrees a pixel.
const MOUSE_SPEED: f32 = 0.1;

/// A yard with some of: a door and what opens it, a key and a way to waste it, a ledge, a trap, and a second player.
fn level(dice: &mut Dice, has_friend: bool) -> String {
    let spot = |dice: &mut Dice, height: f32, side: f32| {
        format!("[{}, {height}, {}]", dice.below(60) as f32 / 10.0 - 3.0, side * (2.0 + dice.below(50) as f32 / 10.0))
    };
    let spend =
        |value: i32| format!("{{ cmd = 'set_var', object = '#Actor', name = 'keys', op = 'add', value = {value} }}");
    let once = |gates: &str, value| {
        format!(
            "states.Used = {{}}, groups.Use = {{ gates = [{gates}], actions.Go.keyframes = [{{ state = 'Used', commands = [{}] }}] }}",
            spend(value)
        )
    };
    let zone = |tags: &str| format!("detectable = false, proximity = {{ shape = 'box', extent = [1, 1, 1], {tags} }}");
    let (side, key_side) = (dice.pick(&[1.0, 1.0, 1.0, -1.0]), dice.pick(&[1.0, -1.0]));
    let mut lines = vec![
        "yard.prefab = 'yard'".to_owned(),
        "hero = { prefab = 'hero', position = [0, 0, 9], vars.keys = 0 }".to_owned(),
        format!("key = {{ position = {}, {} }}", spot(dice, 1.5, key_side), once("", 1)),
        format!(
            "exit = {{ prefab = 'exit', position = {}, groups.Open.gates = ['#Actor{{keys>0}}'] }}",
            spot(dice, 1.5, -1.0)
        ),
    ];
    let timer = format!(
        ", groups.Open.on_completed = ['!Wait'], groups.Wait = {{ on_completed = ['!Close'], actions.Dwell.keyframes = [{{ time = {} }}] }}",
        dice.pick(&[0.5, 2.0, 5.0])
    );
    lines.push(format!("door = {{ prefab = 'door', tags = ['=Door']{} }}", if dice.one_in(3) { &timer } else { "" }));
    lines.push(match dice.below(3) {
        0 => format!("button = {{ position = {}, tags = ['!Open %Door^'] }}", spot(dice, 1.5, side)),
        1 => format!("plate = {{ position = {}, {} }}", spot(dice, 0.0, side), zone("enter = ['!Open %Door^']")),
        _ => format!(
            "plate = {{ position = {}, {} }}",
            spot(dice, 0.0, side),
            zone("enter = ['!Open %Door^'], leave = ['!Close %Door^']")
        ),
    });
    let extras = [
        format!("chest = {{ position = {}, {} }}", spot(dice, 1.5, 1.0), once("'#Actor{keys>0}'", -1)),
        format!("trap = {{ position = {}, {} }}", spot(dice, 0.0, -1.0), zone("enter = ['!Close %Door^']")),
        format!(
            "block = {{ position = {}, collider.box = [2, {}, 2] }}",
            spot(dice, 0.0, -1.0),
            dice.pick(&[0.6, 1.6, 2.0])
        ),
    ];
    lines.extend(extras.into_iter().filter(|_| dice.one_in(3)));
    lines.extend(has_friend.then(|| {
        "friend = { prefab = 'hero', position = [2, 0, 10], vars.keys = 0, controller.player = 1 }".to_owned()
    }));
    lines.join("\n")
}

/// Players who run about at random, from one object to the next.
struct Monkeys<'a> {
    game: Explorer<'a>,
    rules: &'a Rules,
    /// Where each faces, in degrees to the right of -Z.
    headings: [f32; 2],
    has_fallen: bool,
}

impl Monkeys<'_> {
    fn key(&mut self, player: usize, key: &str, pressed: bool) {
        let command = json!({ "cmd": "key", "player": player, "key": key, "pressed": pressed });
        self.game.submit(serde_json::from_value(command).unwrap());
    }

    fn pass(&mut self, steps: usize) {
        for _ in 0..steps {
            self.has_fallen |= self.game.pass().unwrap();
        }
    }

    /// Heads roughly for an object, goes most of the way or past it, and presses `use`.
    fn errand(&mut self, dice: &mut Dice) {
        let (player, store) = (dice.below(self.rules.players().len()), self.game.engine().store());
        let place = |name: &Name| store.named(name).map(|object| object.world(NodeIndex::ROOT).position);
        let names = ["key", "exit", "door", "door", "button", "plate", "chest", "trap", "block"];
        let target = dice.pick(&names.iter().filter_map(|&name| place(&name.into())).collect::<Vec<_>>());
        let way = target - place(&self.rules.players()[player]).unwrap();
        let heading = libm::atan2f(way.x, -way.z).to_degrees() + dice.below(11) as f32 - 5.0;
        let turn = heading - std::mem::replace(&mut self.headings[player], heading);
        let command = json!({ "cmd": "mouse_move", "player": player, "delta": [turn / MOUSE_SPEED, 0] });
        self.game.submit(serde_json::from_value(command).unwrap());

        let (sprints, metres) = (dice.one_in(2), way.with_y(0.0).length() + dice.pick(&[-1.2, -1.2, 0.0, 1.5]));
        self.key(player, "W", true);
        self.key(player, "Left Shift", sprints);
        for _ in 0..4 {
            self.key(player, "Space", dice.one_in(8));
            self.pass((metres.max(0.0) / if sprints { 7.0 } else { 4.0 } * 15.0) as usize + 1);
        }
        // Otherwise it runs on while the other plays.
        self.key(player, "W", dice.one_in(6));
        for pressed in [false, true, false] {
            self.key(player, "E", pressed);
            self.pass(3);
        }
    }

    fn rest(&mut self) {
        for player in 0..self.rules.players().len() {
            self.key(player, "W", false);
            self.key(player, "Space", false);
        }
        self.pass(3);
        for _ in 0..600 {
            self.pass(usize::from(!self.game.is_calm()));
        }
    }
}

fn compare(seeds: Range<u64>, games: usize, has_friend: bool) {
    let (mut visited, mut known, mut undecided) = (0, 0, 0);
    for seed in seeds.clone() {
        let mut dice = Dice(seed);
        let text = level(&mut dice, has_friend);
        let shell = yard(&text);
        let (folder, entry) = cuework_io::Folder::of(&shell.path("scene.toml"));
        let mut rules = Rules::new(cuework_io::compile(&entry, &folder).unwrap(), None).unwrap();
        let found = census(&mut rules, Options::new(200_000, 2)).unwrap();
        let Census { keys, has_fall, has_goal, has_close_race } =
            found.unwrap_or_else(|| panic!("seed {seed} is undecided\n{text}"));
        undecided += usize::from(has_close_race);
        let mut seen = BTreeSet::new();
        for _ in 0..games {
            let mut monkeys = Monkeys { game: rules.performer(), rules: &rules, headings: [0.0; 2], has_fallen: false };
            monkeys.rest();
            for _ in 0..8 {
                for _ in 0..=dice.below(3) {
                    monkeys.errand(&mut dice);
                }
                monkeys.rest();
                let (standing, tick) = (monkeys.game.standing(), monkeys.game.tick());
                assert!(has_fall || !monkeys.has_fallen, "seed {seed}: a fall was missed\n{text}");
                assert!(has_goal || has_close_race || !standing.is_goal, "seed {seed}: the goal was reached\n{text}");
                let is_known = standing.pace != Pace::Resting || keys.contains(&standing.key);
                assert!(is_known, "seed {seed}, tick {tick}: a state was missed\n{text}");
                seen.insert(standing.key);
            }
        }
        println!("seed {seed}: {} of {} states at rest were visited", seen.len(), keys.len());
        visited += seen.len();
        known += keys.len();
    }
    // Otherwise the comparison would show little.
    assert!(undecided <= 1 + seeds.count() / 30, "{undecided} levels have a race that is too close to call");
    assert!(visited * if has_friend { 10 } else { 3 } >= known, "{visited} of {known} states were visited");
}

#[test]
fn random_play_finds_no_state_that_the_search_missed() {
    compare(0..6, 3, false);
}

#[test]
#[ignore = "needs a release build"]
fn random_play_on_many_levels_finds_no_state_that_the_search_missed() {
    compare(0..120, 40, false);
}

#[test]
#[ignore = "needs a release build"]
fn random_play_by_two_finds_no_state_that_the_search_missed() {
    compare(36..40, 10, true);
}
