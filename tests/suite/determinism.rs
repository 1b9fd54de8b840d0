//! Seeded properties: the same scene and commands give the same bits on every path.

use std::collections::BTreeSet;

use cuework::command::Query;
use cuework::{Command, Event, EventKind, Reply, Simulation};
use cuework_config::tag::{Address, Gate, Tag};
use proptest::prelude::*;

use crate::random::{Dice, OBJECTS};
use crate::support::{Shell, scene, seeded};

const TICKS: usize = 60;

/// All that can be seen of one step.
#[derive(Debug, PartialEq)]
struct Seen {
    events: Vec<Event>,
    objects: Vec<Option<Reply>>,
    hash: u64,
}

fn play(simulation: &mut Simulation, script: &[Vec<Command>]) -> Vec<Seen> {
    let step = |commands: &Vec<Command>| {
        commands.iter().for_each(|command| simulation.submit(command.clone()));
        simulation.step().unwrap();
        let objects =
            (0..=OBJECTS).map(|index| simulation.read(Query::new().object(format!("o{index}"))).ok()).collect();
        Seen { events: simulation.events().collect(), objects, hash: simulation.hash() }
    };
    script.iter().map(step).collect()
}

#[track_caller]
fn assert_same(what: &str, found: &[Seen], expected: &[Seen]) {
    assert_eq!(found.len(), expected.len());
    if let Some((step, (found, expected))) =
        found.iter().zip(expected).enumerate().find(|(_, (found, expected))| found != expected)
    {
        let [found, expected] = [found, expected].map(|seen| format!("{seen:?}"));
        let same = found.bytes().zip(expected.bytes()).take_while(|(a, b)| a == b).count().saturating_sub(200);
        panic!("{what}, step {step}:\n   found …{:.400}\nexpected …{:.400}", &found[same..], &expected[same..]);
    }
}

fn address() -> impl Strategy<Value = String> {
    let name = "[A-Za-z扉é*?][A-Za-z0-9_.扉*?-]{0,5}";
    let hop = format!("(@=?{name}(/{name})?|%{name}|#(Self|Parent|Root|Actor|Carry|Grab))\\^?");
    let test = format!("(:!?[~=]?{name}|\\{{[a-z]{{1,4}}(==|!=|<=|>=|<|>)[a-z0-9:.]{{0,4}}\\}})");
    proptest::string::string_regex(&format!("({hop}){{1,4}}{test}?|:!?[~=]?{name}")).unwrap()
}

proptest! {
    #![proptest_config(seeded(1000))]

    #[test]
    fn an_address_printed_and_parsed_is_itself(text in address()) {
        let parsed = Address::parse(&text).unwrap();
        prop_assert_eq!(parsed.to_string(), text);
        prop_assert_eq!(Address::parse(&parsed.to_string()).unwrap(), parsed);
    }

    #[test]
    fn any_text_parses_or_is_refused_with_a_place_in_it(text in "[a-c扉 !>+?@%#^|/:=~$,{}<*()1]{0,14}") {
        if let Ok(address) = Address::parse(&text) {
            prop_assert_eq!(Address::parse(&address.to_string()).unwrap(), address);
        }
        for error in [Tag::parse(&text).err(), Gate::parse(&text).err()].into_iter().flatten() {
            prop_assert!(error.marked(&text).contains('»'));
        }
    }
}

proptest! {
    #![proptest_config(seeded(40))]

    #[test]
    fn random_wiring_gives_one_result_on_any_thread_count(seed: u64) {
        let mut dice = Dice(seed);
        let (scene, script) = (scene(&dice.scene()), dice.script(TICKS));
        let expected = play(&mut Simulation::new(&scene, 1), &script);
        for threads in [2, 8] {
            assert_same("threads", &play(&mut Simulation::spread_thin(&scene, threads), &script), &expected);
        }

        let mut playing = BTreeSet::new();
        for event in expected.iter().flat_map(|seen| &seen.events) {
            match &event.kind {
                EventKind::ActionStarted { object, group, .. } => prop_assert!(playing.insert(format!("{object} {group}")), "a run starts once"),
                EventKind::ActionStopped { object, group, .. } | EventKind::ActionCompleted { object, group, .. } => {
                    prop_assert!(playing.remove(&format!("{object} {group}")), "every end has one start");
                }
                _ => {}
            }
        }
    }

    #[test]
    fn a_snapshot_at_any_tick_resumes_alike(seed: u64, at in 0..TICKS) {
        let mut dice = Dice(seed);
        let (scene, script) = (scene(&dice.scene()), dice.script(TICKS));
        let mut simulation = Simulation::new(&scene, 1);
        simulation.set_sync_test(true);
        play(&mut simulation, &script[..at]);
        let snapshot = simulation.snapshot().unwrap();
        let expected = play(&mut simulation, &script[at..]);
        let mut other = Simulation::spread_thin(&scene, 2);
        other.restore(&snapshot).unwrap();
        assert_same("restored", &play(&mut other, &script[at..]), &expected);
    }

    #[test]
    fn the_portable_part_alone_resumes_alike(seed: u64, at in 0..TICKS) {
        let (mut dice, shell) = (Dice(seed), Shell::new());
        let (text, script) = (dice.scene(), dice.script(TICKS));
        let mut simulation = Simulation::new(&scene(&text), 1);
        play(&mut simulation, &script[..at]);
        simulation.save(shell.path("a.save")).unwrap();
        // The same level in other bytes, which the exact part is not used for.
        let mut other = Simulation::new(&scene(&format!("{text}\n")), 1);
        other.load(shell.path("a.save")).unwrap();
        // The hash may differ: the portable part forgets objects that are gone.
        let [found, expected] = [&mut other, &mut simulation].map(|simulation| {
            play(simulation, &script[at..]).into_iter().map(|seen| Seen { hash: 0, ..seen }).collect::<Vec<_>>()
        });
        assert_same("portable", &found, &expected);
    }
}

/// If a change is meant to alter these, raise `SIMULATION_VERSION` with them, once that version has been released.
#[test]
fn chaotic_levels_keep_their_hashes_and_poses() {
    let outcome = |seed| {
        let mut dice = Dice(seed);
        let mut simulation = Simulation::new(&scene(&dice.scene()), 1);
        crate::support::record_pinned(&mut simulation, &format!("chaos-{seed}"), true);
        let seen = play(&mut simulation, &dice.script(200));
        assert!(seen.iter().map(|seen| seen.events.len()).sum::<usize>() > 300);
        let poses: Vec<_> = seen.iter().map(|seen| serde_json::to_string(&seen.objects).unwrap()).collect();
        format!("{:016x} {:016x}", simulation.hash(), xxhash_rust::xxh3::xxh3_64(poses.concat().as_bytes()))
    };
    assert_eq!(
        [1, 2, 3].map(outcome),
        ["3e26b7c64299ad47 306c5f4f0a605553", "fb57f26a9fdd093b 3be3e3d869a9fad3", "75a7ff0541b51ad2 7669eddcf30c2ac8"]
    );
}
