//! The moves that a large search leaves out, in levels that are small enough to try them all.

use cuework_inspect::explore::{Options, explore};
use cuework_systems::explore::Rules;

use super::sweeps::yard;
use crate::random::Dice;

/// Whether it can be solved, and whether it has a dead end. Unless it `tries_all_orders`, it leaves out all that it may.
///
/// Nothing if a race is too close to call.
fn verdict(objects: &str, tries_all_orders: bool) -> Option<(bool, bool)> {
    let shell = yard(&format!("yard.prefab = 'yard'\nhero = {{ prefab = 'hero', position = [0, 0, 9] }}\n{objects}"));
    let (folder, entry) = cuework_io::Folder::of(&shell.path("scene.toml"));
    let mut rules = Rules::new(cuework_io::compile(&entry, &folder).unwrap(), None).unwrap();
    rules.tries_all_orders = tries_all_orders;
    let found = explore(rules, Options { spare_moves: 0, ..Options::new(200_000, 2) }, |_| {}).unwrap();
    assert!(!found.at_limit && found.uncovered.iter().all(|gap| gap.feature.starts_with("a race")), "{objects}");
    found.complete.then(|| (found.solvable.unwrap(), !found.dead_ends.is_empty()))
}

/// The door across the yard at Z = 4 or Z = -4. With `seconds`, it shuts again after those.
fn door(number: usize, seconds: Option<f32>) -> String {
    let wait = |time| format!("{{ on_completed = ['!Close'], actions.Dwell.keyframes = [{{ time = {time} }}] }}");
    let timer = seconds.map(|time| format!(", groups.Open.on_completed = ['!Wait'], groups.Wait = {}", wait(time)));
    let (z, timer) = ([4, -4][number], timer.unwrap_or_default());
    format!("door{number} = {{ prefab = 'door', position = [0, 0, {z}], tags = ['=Door{number}']{timer} }}\n")
}

#[test]
fn two_timed_doors_are_passed_in_the_one_order_that_is_quick_enough() {
    // From the second button it is about 9 m to the second door, which takes 1.3 s. By way of the first it is 18 m.
    for (seconds, is_solvable) in [(1.6, true), (0.4, false)] {
        let buttons = "first = { position = [-3, 1.5, 11.5], tags = ['!Open %Door0^'] }
            second = { position = [3, 1.5, 7], tags = ['!Open %Door1^'] }
            exit = { prefab = 'exit', position = [0, 1.5, -10] }";
        let objects = format!("{}{}{buttons}", door(0, Some(3.0)), door(1, Some(seconds)));
        assert_eq!(verdict(&objects, false).unwrap().0, is_solvable, "{seconds} s");
    }
}

/// A player who sprints off the plate gets under the door or does not, by where its last stride on the plate ends.
#[test]
fn a_race_that_a_tick_decides_is_undecided_and_a_clear_one_is_not() {
    for (distance, wanted) in [(1.4, Some(true)), (2.0, None), (3.2, Some(false))] {
        let objects = format!(
            "door = {{ prefab = 'door', tags = ['=Door'] }}
            exit = {{ prefab = 'exit', position = [0, 1.5, -10] }}
            plate.position = [1.2, 0, {distance}]
            plate.proximity = {{ shape = 'box', extent = [1, 1, 1], enter = ['!Open %Door^'], leave = ['!Close %Door^'] }}"
        );
        assert_eq!(verdict(&objects, false).map(|(is_solvable, _)| is_solvable), wanted, "{distance} m");
    }
}

/// Three rooms in a row, with buttons for the doors between them, and perhaps a lever that the exit needs.
fn level(dice: &mut Dice) -> String {
    let spot = |dice: &mut Dice, rooms: std::ops::Range<usize>| {
        let middle = [8.0, 0.0, -8.0][rooms.start + dice.below(rooms.len())];
        format!("[{}, 1.5, {}]", dice.below(60) as f32 / 10.0 - 3.0, middle + dice.below(50) as f32 / 10.0 - 2.5)
    };
    let latch = "states.Open = {}, groups.Open.actions.Mark.keyframes = [{ time = 0.3, state = 'Open' }]";
    let mut lines = Vec::new();
    for number in 0..2 {
        lines.push(door(number, dice.pick(&[None, Some(0.6), Some(1.2), Some(2.0), Some(3.5)])));
        let call = format!("['!Open %Door{number}^']");
        let wiring = if dice.one_in(4) { format!("{latch}, groups.Open.on_completed") } else { "tags".to_owned() };
        lines.push(format!("button{number} = {{ position = {}, {wiring} = {call} }}", spot(dice, 0..number + 1)));
        let (place, verb) = (spot(dice, number + 1..number + 2), dice.pick(&["Open", "Open", "Close"]));
        let back = format!("back{number} = {{ position = {place}, tags = ['!{verb} %Door{number}^'] }}");
        lines.extend(dice.one_in(2).then_some(back));
    }
    let gate = if dice.one_in(2) { "'%Lever:=Open'" } else { "" };
    lines.push(format!("lever = {{ position = {}, tags = ['=Lever'], {latch} }}", spot(dice, 0..3)));
    lines.push(format!("exit = {{ prefab = 'exit', position = {}, groups.Open.gates = [{gate}] }}", spot(dice, 2..3)));
    lines.join("\n")
}

#[test]
#[ignore = "needs a release build"]
fn leaving_moves_out_changes_no_verdict() {
    let (mut seen, mut undecided) = (std::collections::BTreeSet::new(), 0);
    for seed in 0..30 {
        let objects = level(&mut Dice(seed));
        match verdict(&objects, true).zip(verdict(&objects, false)) {
            Some((truth, found)) => {
                assert_eq!(found, truth, "seed {seed}\n{objects}");
                seen.insert(truth);
            }
            None => undecided += 1,
        }
    }
    assert!(seen.len() >= 3 && undecided <= 2, "{seen:?}, and {undecided} undecided");
}
