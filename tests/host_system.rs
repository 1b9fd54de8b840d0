//! The system of `examples/system.rs`, through all that a built-in one goes through.

#[path = "../examples/system.rs"]
#[expect(dead_code, reason = "its `main` is for the example")]
mod example;

use std::path::Path;
use std::sync::Arc;

use cuework::command::{Despawn, Execute, Query, Spawn};
use cuework::system::{Names, SystemContext, World};
use cuework::{Command, Event, EventKind, Scene, Simulation};
use cuework_actors::workers::Tuning;
use cuework_inspect::{History, ReplayCursor, Subject};
use cuework_io::{Log, Replay};
use serde_json::{Value, json};

use example::{Health, HealthCommand, HealthEvent, SCENE};

fn scene(text: &str) -> Result<Scene, cuework::Error> {
    cuework::register::<Health>().unwrap();
    Scene::from_text(text)
}

fn simulation(text: &str) -> Simulation {
    Simulation::new(&scene(text).unwrap_or_else(|error| panic!("{error}")), 1)
}

fn damage(object: &str, amount: u32) -> Command {
    Command::from_data(&HealthCommand::Damage { object: object.into(), amount }).unwrap()
}

fn run(simulation: &mut Simulation, steps: u32) -> Vec<Event> {
    (0..steps).for_each(|_| simulation.step().unwrap());
    simulation.events().collect()
}

fn points(simulation: &Simulation, object: &str) -> Value {
    json!(simulation.read(Query::new().object(object)).unwrap())["health"].clone()
}

/// The trap springs, the knight is finished off, and he then tries the gate.
fn tragedy(simulation: &mut Simulation) -> Vec<Event> {
    let commands = [
        Execute::new("trap").action("Spring").into(),
        damage("knight", 9),
        Execute::new("gate").action("Raise").instigator("knight").into(),
    ];
    let events = commands.into_iter().flat_map(|command: Command| {
        simulation.submit(command);
        run(simulation, 40)
    });
    events.collect()
}

fn recorded(folder: &Path) -> Vec<Event> {
    let mut simulation = simulation(SCENE);
    simulation.record(folder.join("log.mcap")).unwrap();
    let events = tragedy(&mut simulation);
    simulation.save(folder.join("slot.save")).unwrap();
    events
}

#[test]
fn keyframes_and_hosts_command_it_and_it_vetoes_a_verb() {
    let mut simulation = simulation(SCENE);
    let events = tragedy(&mut simulation);
    let own = events.iter().filter_map(|event| match &event.kind {
        EventKind::System(event) => event.parse::<HealthEvent>(),
        _ => None,
    });
    let damaged = |left| HealthEvent::Damaged { object: "knight".into(), left };
    assert_eq!(own.collect::<Vec<_>>(), [damaged(4), damaged(0), HealthEvent::Died { object: "knight".into() }]);
    let last = json!(events.last());
    assert_eq!([&last["event"], &last["reason"], &last["message"]], ["action_rejected", "vetoed", "knight is dead"]);
    assert!(events.iter().any(|event| json!(event)["group"] == "Fall"));

    simulation.submit(r#"{"cmd": "revive", "object": "knight"}"#.parse::<Command>().unwrap());
    simulation.submit(Execute::new("gate").action("Raise").instigator("knight"));
    assert_eq!(run(&mut simulation, 1)[0].kind.name(), "action_started");
}

#[test]
fn its_keys_and_commands_are_checked_like_any_other() {
    let error = scene("[objects.knight]\nhealth.maks = 3").unwrap_err().to_string();
    assert!(error.contains("scene.toml:2") && error.contains("`max`"), "{error}");
    let error = r#"{"cmd": "damage", "object": "knight", "amont": 1}"#.parse::<Command>().unwrap_err();
    assert!(error.contains("`amount`"), "{error}");
    let mut simulation = simulation(SCENE);
    simulation.submit(damage("gate", 1));
    assert!(json!(run(&mut simulation, 1))[0]["message"].as_str().unwrap().contains("has no health"));
}

#[test]
fn it_is_hashed_and_a_scene_that_does_not_use_it_has_no_part_for_it() {
    let [mut hurt, mut whole] = [simulation(SCENE), simulation(SCENE)];
    hurt.submit(damage("knight", 3));
    run(&mut hurt, 2);
    run(&mut whole, 2);
    assert_ne!(hurt.hash(), whole.hash());
    assert!(simulation("[objects.crate]").engine().systems().iter().all(|(name, _)| *name != "health"));
}

#[test]
fn it_follows_a_model_through_seeded_damage_spawns_saves_and_rollbacks() {
    let text = "health.heal_every = 7\n[prefabs.rat]\nhealth.max = 20\n[objects.stone]";
    for seed in 0..30_u64 {
        let mut draws = (0_u64..).map(|index| xxhash_rust::xxh3::xxh3_64_with_seed(&index.to_le_bytes(), seed));
        let mut draw = |count| draws.next().unwrap() % count;
        let (mut world, mut model) = (simulation(text), [None::<u64>; 4]);
        let mut past = (world.snapshot().unwrap(), model);
        world.set_sync_test(true);
        for _ in 0..150 {
            let rat = draw(4) as usize;
            let name = format!("rat{rat}");
            match (draw(12), model[rat]) {
                (0, _) => past = (world.snapshot().unwrap(), model),
                (1, _) => {
                    world.restore(&past.0).unwrap();
                    model = past.1;
                }
                (2, _) => {
                    let mut next = simulation(text);
                    next.load_bytes(&world.save_bytes().unwrap()).unwrap();
                    assert_eq!(next.hash(), world.hash());
                    world = next;
                }
                (_, None) => {
                    world.submit(Spawn::new(name.as_str(), "rat"));
                    model[rat] = Some(20);
                }
                (3, Some(_)) => {
                    world.submit(Despawn::new(name.as_str()));
                    model[rat] = None;
                }
                (_, Some(left)) => {
                    let amount = draw(5);
                    world.submit(damage(&name, amount as u32));
                    model[rat] = Some(left.saturating_sub(amount));
                }
            }
            let heals = world.tick().is_multiple_of(7);
            world.step().unwrap();
            for (rat, left) in model.iter_mut().enumerate() {
                let Some(left) = left else { continue };
                *left += u64::from(heals && (1..20).contains(left));
                assert_eq!(points(&world, &format!("rat{rat}")), *left, "seed {seed}, tick {}", world.tick());
            }
        }
    }
}

#[test]
fn its_state_goes_by_name_into_an_edited_scene() {
    let mut before = simulation(SCENE);
    run(&mut before, 1);
    before.submit(damage("knight", 3));
    run(&mut before, 1);
    let mut edited =
        simulation(&SCENE.replace("[objects.knight]", "[objects.squire]\nhealth.max = 5\n[objects.knight]"));
    edited.load_bytes(&before.save_bytes().unwrap()).unwrap();
    assert_eq!([points(&edited, "knight"), points(&edited, "squire")], [7, 5]);

    before.reload_scene(&scene(&SCENE.replace("health = {", "# {")).unwrap()).unwrap();
    let dropped = json!(before.events().last());
    assert_eq!([&dropped["event"], &dropped["object"], &dropped["what"]], ["state_dropped", "knight", "health"]);
}

#[test]
fn its_log_replays_and_why_explains_its_changes_and_vetoes() {
    let folder = tempfile::tempdir().unwrap();
    let events = recorded(folder.path());
    let log = Log::open(&folder.path().join("log.mcap")).unwrap();
    let (mut replay, mut replayed) = (Replay::new(log.clone(), Tuning::new(1), 0).unwrap(), Vec::new());
    while replay.step(u64::MAX, &mut replayed).unwrap() {}
    assert_eq!(replayed, events);

    let mut cursor = ReplayCursor::new(Arc::new(History::of([log]).unwrap()), 1);
    let mut why = |object: &str, var: Option<&str>, tick| {
        cursor.why(&Subject { object: object.into(), node: None, var: var.map(Into::into) }, tick).unwrap()
    };
    let links = |chain: &[cuework_inspect::Record]| chain.iter().map(|link| link.name.clone()).collect::<Vec<_>>();
    let hurt = why("knight", Some("health"), 30);
    assert_eq!(hurt.state, 4);
    assert_eq!((hurt.chain[0].object.as_str(), hurt.chain.last().unwrap().text.as_str()), ("trap", "health = 4"));
    assert_eq!(links(&why("knight", None, 120).chain)[0], "damage");
    assert_eq!(why("gate", None, 120).refusal.unwrap().event["message"], "knight is dead");
}

#[test]
fn a_program_without_it_names_it_and_drops_nothing() {
    let folder = tempfile::tempdir().unwrap();
    recorded(folder.path());
    std::fs::write(folder.path().join("plain.toml"), "[objects.knight]\n[objects.trap]\n[objects.gate]").unwrap();
    let tasks = [
        "replay log.mcap",
        "why log.mcap --object knight",
        "diff log.mcap log.mcap",
        "run plain.toml --ticks 1 --load slot.save",
    ];
    for task in tasks {
        let mut program = std::process::Command::new(env!("CARGO_BIN_EXE_cuework"));
        let output = program.args(task.split(' ')).current_dir(folder.path()).output().unwrap();
        let error = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.code() == Some(2) && error.contains("needs the system `health`"), "{task}: {error}");
    }
}

#[test]
fn the_dashboard_shows_its_state_its_mail_and_its_commands() {
    let mut simulation = simulation(SCENE);
    let url = simulation.dashboard("127.0.0.1:0").unwrap();
    tragedy(&mut simulation);
    simulation.reload_scene(&scene(&format!("{SCENE}[objects.crate]")).unwrap()).unwrap();
    run(&mut simulation, 1);
    let agent = ureq::Agent::from(ureq::Agent::config_builder().proxy(None).build());
    let ask = |question: Value| {
        let answer = agent.post(format!("{url}dashboard/ask")).send(question.to_string());
        answer.unwrap().into_body().read_to_string().unwrap()
    };
    let system = json!({ "kind": "system", "name": "health" });
    for (question, word) in [
        (json!({ "ask": "about" }), r#""revive""#),
        (json!({ "ask": "actors", "limit": 20 }), r#""health""#),
        (json!({ "ask": "actor", "tick": 30, "actor": { "kind": "object", "name": "knight" } }), r#""health":4"#),
        (json!({ "ask": "mail", "tick": 41, "actor": system }), "health = 0"),
        (json!({ "ask": "events" }), r#""died""#),
        (json!({ "ask": "events" }), r#""scene_reloaded""#),
    ] {
        let answer = ask(question.clone());
        assert!(answer.contains(word), "{question}: {answer}");
    }
}

/// A log of `SCENE` in which the command `damage` has another name, as if the system had since renamed it.
fn log_with_renamed_command(folder: &Path, ends_in_save: bool) -> Log {
    let mut simulation = simulation(SCENE);
    simulation.record(folder.join("log.mcap")).unwrap();
    tragedy(&mut simulation);
    if ends_in_save {
        simulation.load_bytes(&simulation.save_bytes().unwrap()).unwrap();
    }
    drop(simulation);
    let bytes = std::fs::read(folder.join("log.mcap")).unwrap();
    let mut renamed = std::io::Cursor::new(Vec::new());
    let mut writer = mcap::WriteOptions::new().create(&mut renamed).unwrap();
    for record in mcap::read::LinearReader::new(&bytes).unwrap() {
        if let mcap::records::Record::Attachment { header, data, .. } = record.unwrap() {
            let (name, media_type) = (header.name, header.media_type);
            writer.attach(&mcap::Attachment { log_time: 0, create_time: 0, name, media_type, data }).unwrap();
        }
    }
    for mut message in mcap::MessageStream::new(&bytes).unwrap().map(Result::unwrap) {
        if message.channel.topic == "commands" {
            message.data = String::from_utf8_lossy(&message.data).replace("damage", "wound").into_bytes().into();
        }
        writer.write(&message).unwrap();
    }
    writer.finish().unwrap();
    drop(writer);
    Log::read(Path::new("renamed.mcap"), &renamed.into_inner()[..]).unwrap()
}

#[test]
fn a_renamed_command_stops_only_a_recovery_that_needs_it() {
    let folder = tempfile::tempdir().unwrap();
    let recovered = cuework_io::log::recover(log_with_renamed_command(folder.path(), true)).unwrap();
    assert_eq!(json!(recovered.engine.read(&Query::new().object("knight").into()).unwrap())["health"], 0);
    let error = cuework_io::log::recover(log_with_renamed_command(folder.path(), false)).err().unwrap().to_string();
    assert!(error.contains("has the command `wound`") && !error.contains("damaged"), "{error}");
}

/// Panics on its command.
struct Bomb;

#[derive(serde::Deserialize, schemars::JsonSchema)]
#[serde(tag = "cmd", rename_all = "snake_case")]
enum BombCommand {
    Boom {},
}

impl cuework::System for Bomb {
    const NAME: &'static str = "bomb";

    type Settings = bool;
    type Keys = ();
    type Command = BombCommand;
    type Mail = ();
    type Event = ();
    type State = ();
    type Saved = ();

    fn open((): (), _: World<'_>, _: &mut dyn FnMut(&str, String)) -> Self {
        Self
    }

    fn save((): &(), _: Names<'_>) {}

    fn state(&self) -> std::borrow::Cow<'_, ()> {
        std::borrow::Cow::Owned(())
    }

    fn restore((): (), _: World<'_>) -> Self {
        Self
    }

    fn command(&mut self, _: BombCommand, _: &mut SystemContext<'_>) -> Result<(), String> {
        panic!("it went off")
    }
}

#[test]
fn a_panic_fails_the_step_and_names_the_system() {
    cuework::register::<Bomb>().unwrap();
    let mut simulation = simulation("bomb = true");
    simulation.submit(r#"{"cmd": "boom"}"#.parse::<Command>().unwrap());
    let error = simulation.step().unwrap_err().to_string();
    assert!(error.contains("the system `bomb`") && error.contains("it went off"), "{error}");
}

#[test]
fn a_travellers_points_go_along_and_the_rest_stay_with_their_level() {
    let hall = "name = 'hall'\nlevels.crypt = 'crypt.toml'\nobjects.hero = { persist = true, health.max = 10 }\nobjects.rat.health.max = 4";
    cuework::register::<Health>().unwrap();
    let read = move |path: &str| Ok(if path == "hall.toml" { hall } else { "objects.rat.health.max = 8" }.into());
    let mut simulation = Simulation::new(&Scene::read("hall.toml", read).unwrap(), 1);
    simulation.set_sync_test(true);
    let data = |command: Value| Command::from_data(&command).unwrap();
    let go = |level: &str| data(json!({ "cmd": "change_level", "level": level }));
    for (commands, expected) in [
        (vec![damage("hero", 3), damage("rat", 1), data(json!({ "cmd": "checkpoint", "name": "a" }))], [7, 3]),
        (vec![go("crypt")], [7, 8]),
        (vec![damage("hero", 2), damage("rat", 2), go("hall")], [5, 3]),
        (vec![go("crypt")], [5, 6]),
        (vec![data(json!({ "cmd": "restore_checkpoint", "name": "a" }))], [7, 3]),
        (vec![go("crypt")], [7, 8]),
    ] {
        commands.into_iter().for_each(|command| simulation.submit(command));
        run(&mut simulation, 2);
        assert_eq!([points(&simulation, "hero"), points(&simulation, "rat")], expected);
    }
}
