//! Random play by keys and the mouse never comes to rest in a state that a complete search has missed.

use std::ops::Range;

use cuework_inspect::explore::{Census, Options, census};
use cuework_systems::explore::{Pace, Rules};
use serde_json::{Value, json};

use super::sweeps::yard;
use crate::random::Dice;

const KEYS: [&str; 7] = ["W", "W", "A", "D", "S", "Left Shift", "Space"];

/// A yard with some of: a door and what opens it, a key and a way to waste it, a ledge, a trap, and a second player.
fn level(dice: &mut Dice, may_have_friend: bool) -> String {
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
        "friend = { prefab = 'hero', position = [2, 0, 10], vars.keys = 0, controller.player = 1 }".to_owned(),
    ];
    lines.extend(extras.into_iter().take(3 + usize::from(may_have_friend)).filter(|_| dice.one_in(3)));
    lines.join("\n")
}

/// What a player's hands do next.
fn gesture(dice: &mut Dice, player: usize) -> Value {
    match dice.below(4) {
        0 => json!({ "cmd": "mouse_move", "player": player, "delta": [dice.below(1600) as i32 - 800, 0] }),
        1 => json!({ "cmd": "key", "player": player, "key": "E", "pressed": dice.one_in(2) }),
        _ => json!({ "cmd": "key", "player": player, "key": dice.pick(&KEYS), "pressed": dice.one_in(2) }),
    }
}

fn compare(seeds: Range<u64>, bouts: usize, may_have_friend: bool) {
    let (mut decided, mut visited) = (0, 0);
    for seed in seeds.clone() {
        let mut dice = Dice(seed);
        let text = level(&mut dice, may_have_friend);
        let shell = yard(&text);
        let (folder, entry) = cuework_io::Folder::of(&shell.path("scene.toml"));
        let mut rules = Rules::new(cuework_io::compile(&entry, &folder).unwrap(), None).unwrap();
        let Some(Census { keys, has_fall, has_goal }) =
            census(&mut rules, Options { max_states: 50_000, threads: 2 }).unwrap()
        else {
            continue;
        };

        decided += 1;

        let (mut game, players, mut seen) =
            (rules.performer(), rules.players().len(), std::collections::BTreeSet::new());
        for bout in 0..bouts {
            for _ in 0..dice.below(20) + 1 {
                let player = dice.below(players);
                game.submit(serde_json::from_value(gesture(&mut dice, player)).unwrap());
                for _ in 0..dice.below(15) + 1 {
                    assert!(!game.pass().unwrap() || has_fall, "seed {seed}: a fall was missed\n{text}");
                }
            }
            for (player, key) in (0..players).flat_map(|player| KEYS.map(|key| (player, key))) {
                game.submit(
                    serde_json::from_value(json!({ "cmd": "key", "player": player, "key": key, "pressed": false }))
                        .unwrap(),
                );
            }
            for step in 0..600 {
                game.pass().unwrap();
                if step > 2 && game.is_calm() {
                    break;
                }
            }
            let standing = game.standing();
            assert!(has_goal || !standing.is_goal, "seed {seed}: the goal was reached\n{text}");
            assert!(
                standing.pace != Pace::Resting || keys.contains(&standing.key),
                "seed {seed}, tick {}: a state was missed\n{text}",
                game.tick()
            );
            seen.insert(standing.key);
            if bout % 25 == 24 {
                game.rewind();
            }
        }
        visited += seen.len();
    }
    // Otherwise the comparison would show little.
    assert!(
        decided == seeds.count() && visited >= 2 * decided,
        "{decided} levels were decided, and {visited} states visited"
    );
}

#[test]
fn random_play_finds_no_state_that_the_search_missed() {
    compare(0..2, 25, false);
}

#[test]
#[ignore = "needs a release build"]
fn random_play_on_many_levels_finds_no_state_that_the_search_missed() {
    compare(2..22, 100, false);
    compare(22..26, 100, true);
}
