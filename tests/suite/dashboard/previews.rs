//! Each preview against a plain run, which the dashboard has no part in.

use cuework::command::{Execute, FinishText, Halt, PlayClip, PlayText, Query, Seek, SetParam, StopText};
use cuework::{Scene, Simulation};
use serde_json::{Value, json};

use super::{ASK, VAULT, open, preview};
use crate::server::Http;
use crate::support::{Shell, repo, run};

const PHASES: [f64; 5] = [0.6, 0.0, 0.25, 0.9, 1.0];

fn view(simulation: &Simulation, object: &str) -> Value {
    serde_json::to_string(&simulation.read(Query::new().object(object)).unwrap()).unwrap().parse().unwrap()
}

fn outline(page: &Http, object: &str) -> Value {
    page.post(ASK, json!({ "ask": "outline", "object": object }))
}

fn names(list: &Value) -> Vec<&str> {
    list.as_array().unwrap().iter().map(|name| name.as_str().unwrap()).collect()
}

fn at(page: &Http, kind: &str, object: &str, mut piece: Value, phase: f64) -> Value {
    piece["phase"] = phase.into();
    page.post(ASK, preview(kind, object, piece))
}

/// The position among a run's steps of the one that a phase shows.
fn step_at(phase: f64, steps: usize) -> usize {
    ((phase * steps as f64).round() as usize).max(1) - 1
}

fn unwire(table: &mut toml::Table) {
    table.retain(|key, _| !["gates", "rules", "proximity", "on_completed"].contains(&key));
    table.iter_mut().filter_map(|(_, inner)| inner.as_table_mut()).for_each(unwire);
}

/// The vault with nothing that would refuse a group, or answer it.
fn ungated_vault() -> Scene {
    let read = |path: &str| {
        let bytes = std::fs::read(repo("examples/vault").join(path))?;
        let Ok(mut table) = toml::from_slice(&bytes) else { return Ok(bytes) };
        unwire(&mut table);
        Ok(table.to_string().into_bytes())
    };
    Scene::read("scene.toml", read).unwrap()
}

#[test]
fn every_group_of_the_vault_plays_as_it_does_in_a_run() {
    let (mut watched, ungated, mut count) = (Simulation::open(VAULT, 1).unwrap(), ungated_vault(), 0);
    let (page, mut plain) = (open(&mut watched), Simulation::new(&ungated, 1));
    let start = plain.snapshot().unwrap();
    let scene = serde_json::to_value(watched.read(Query::new().system("scene")).unwrap()).unwrap();
    for object in names(&scene["objects"]) {
        for key in names(&outline(&page, object)["groups"]) {
            let moment = |phase| at(&page, "group", object, json!({ "key": key }), phase);
            let (first, (verb, target)) = (moment(0.0), key.split_once(':').unwrap_or((key, "")));
            plain.restore(&start).unwrap();
            if let Some(prelude) = first["notes"]["after"].as_str() {
                plain.submit(Seek::new(object, prelude, 1e3));
            }
            plain.submit(Execute::new(object).action(verb).target(target));
            let steps = (first["length"].as_f64().unwrap() * 60.0).round() as usize;
            let views = Vec::from_iter((0..steps).map(|_| (run(&mut plain, 1), view(&plain, object)).1));
            let playing = views.iter().filter(|view| view["groups"][key]["playing"] == true).count();
            assert_eq!(playing, steps - usize::from(first["notes"]["timeline"]["loop"].is_null()), "{object} {key}");
            for phase in PHASES {
                assert_eq!(
                    moment(phase)["state"]["nodes"],
                    views[step_at(phase, steps)]["nodes"],
                    "{object} {key} {phase}"
                );
            }
            assert!(
                steps == 1 || views.iter().any(|view| view["nodes"] != views[0]["nodes"]),
                "{object} {key} stands still"
            );
            count += 1;
        }
    }
    assert!(count > 50, "{count}");
    let top = at(&page, "group", "lift", json!({ "key": "To2" }), 1.0);
    assert_eq!(top["state"]["nodes"]["Car"]["position"], json!([0.0, 6.4, 0.0]));
    assert!((top["notes"]["timeline"]["tracks"][0]["keys"][0]["time"].as_f64().unwrap() - 6.4 / 1.8).abs() < 1e-3);
    let drawers = ["Open:@Left", "Open:@Middle", "Open:@Right"];
    assert_eq!(names(&outline(&page, "desk")["groups"])[..3], drawers);
}

fn texts_play_as_in_a_run(scene: &Scene) {
    let mut watched = Simulation::new(scene, 1);
    let page = open(&mut watched);
    for name in scene.texts().map(|(_, name)| name.to_string()) {
        for stage in names(&outline(&page, &name)["stages"]) {
            let (mut plain, moment) =
                (Simulation::new(scene, 1), |phase| at(&page, "text", &name, json!({ "stage": stage }), phase));
            plain.submit(StopText::new(&*name));
            plain.submit(PlayText::new(&*name));
            run(&mut plain, 1);
            let is_endless =
                |stage: &Value| at(&page, "text", &name, json!({ "stage": stage }), 0.0)["notes"]["endless"] == true;
            let mut known = (Value::Null, false);
            while view(&plain, &name)["stage"] != stage && view(&plain, &name)["playback"] == "playing" {
                let now = view(&plain, &name)["stage"].take();
                known = if known.0 == now { known } else { (now.clone(), is_endless(&now)) };
                if known.1 {
                    plain.submit(FinishText::new(&*name));
                }
                run(&mut plain, 1);
            }
            let steps = (moment(0.0)["length"].as_f64().unwrap() * 60.0).round() as usize;
            let views = Vec::from_iter((0..steps).map(|_| (view(&plain, &name), run(&mut plain, 1)).0));
            let is_over = |view: &Value| view["stage"] != stage || view["playback"] != "playing";
            let end = (!is_endless(&json!(stage))).then_some(steps - 1);
            assert_eq!(views.iter().position(is_over), end, "{name} {stage}");
            for phase in PHASES {
                assert_eq!(
                    moment(phase)["state"]["glyphs"],
                    views[step_at(phase, steps)]["glyphs"],
                    "{name} {stage} {phase}"
                );
            }
        }
    }
}

#[test]
fn every_text_plays_as_it_does_in_a_run() {
    texts_play_as_in_a_run(&Scene::open(VAULT).unwrap());
    texts_play_as_in_a_run(&Scene::open(crate::support::GALLERY).unwrap());
    let paces = ["duration = 0.1", "duration = 3", "cps = 4", "cps = 90"].into_iter().enumerate();
    let texts =
        paces.map(|(index, pace)| format!("[texts.t{index}]\ntext = 'Ten glyphs'\nanimation = 'typewriter'\n{pace}\n"));
    texts_play_as_in_a_run(&crate::support::scene(&String::from_iter(texts)));
}

#[test]
fn a_texts_picture_has_its_styles_and_its_joined_letters() {
    let ink = |keys: &str| {
        let mut simulation =
            crate::support::simulation(&format!("[texts.sign]\nsize = 40\nanimation = 'typewriter'\n{keys}"));
        let mut question = preview("text", "sign", json!({ "stage": "intro", "phase": 1 }));
        (question["ask"], question["size"]) = ("picture".into(), json!([400, 200]));
        let (_, png) = open(&mut simulation).send("POST", ASK, question.to_string().as_bytes()).unwrap();
        let picture = image::load_from_memory(&png).unwrap().to_luma8();
        let (plain, column) = (picture[(0, 0)][0], |x| (0..200).any(|y| picture[(x, y)][0] > 150));
        let pieces = (1..400).filter(|&x| column(x) && !column(x - 1)).count();
        (
            picture.iter().filter(|&&own| own > 150).count(),
            picture.iter().filter(|&&own| own < plain - 9).count(),
            pieces,
        )
    };
    let shaded = "[text_animations.shaded]
intro.layers = [{ curves = { shadow_offset_x = [[0, 3], [1, 3]], shadow_color_a = [[0, 1], [1, 1]] } }]";
    let (light, dark, pieces) = ink("text = 'HHH'");
    assert!(light > 500 && dark == 0 && pieces == 3, "{light} {dark} {pieces}");
    assert!(ink("text = '<b>HHH</>'").0 > light * 5 / 4);
    assert!(ink(&format!("text = '<shaded>HHH</>'\n{shaded}")).1 > 100);
    assert_eq!(ink("text = 'ببب'").2, 1);
}

fn assert_same_joints(shown: &Value, plain: &Value, counts: impl Fn(&str) -> bool, what: &str) {
    for (name, joint) in plain["joints"].as_object().unwrap().iter().filter(|(name, _)| counts(name)) {
        for key in ["position", "rotation"] {
            let [a, b]: [Vec<f64>; 2] =
                [&shown["joints"][name], joint].map(|own| serde_json::from_value(own[key].clone()).unwrap());
            assert!(a.iter().zip(&b).all(|(a, b)| (a - b).abs() < 2e-3), "{what}: {name}: {a:?}, {b:?}");
        }
    }
}

#[test]
fn the_guards_clips_and_the_sparks_play_as_in_a_run() {
    let mut watched = Simulation::open(VAULT, 1).unwrap();
    let page = open(&mut watched);
    for clip in names(&outline(&page, "guard")["rig"]["clips"]) {
        let (mut plain, moment) =
            (Simulation::open(VAULT, 1).unwrap(), |phase| at(&page, "clip", "guard", json!({ "clip": clip }), phase));
        plain.submit(Halt::new("guard"));
        plain.submit(PlayClip::new("guard", clip));
        let length = moment(0.0)["length"].as_f64().unwrap();
        for steps in [7, 20, 41] {
            let more = steps - plain.tick();
            run(&mut plain, more);
            let shown = moment(steps as f64 / 60.0 / length % 1.0);
            // Its layer and its gaze have the rest.
            let is_below =
                |name: &str| !["Arm", "arm", "Hand", "Biceps", "Neck", "Head"].iter().any(|part| name.contains(part));
            assert_same_joints(&shown["state"], &view(&plain, "guard"), is_below, clip);
            assert!(
                shown["sketch"]["extent"][1][1].as_f64() > Some(1.5)
                    && shown["sketch"]["extent"][1][0].as_f64() < Some(1.5)
            );
        }
    }
    let mut plain = Simulation::open(VAULT, 1).unwrap();
    for steps in [12, 60, 240] {
        let more = steps - plain.tick();
        run(&mut plain, more);
        let shown =
            at(&page, "emitter", "fuse_box", json!({ "system": "sparks" }), steps as f64 / 240.0)["alive"].take();
        let alive = view(&plain, "fuse_box")["particles"]["alive"].take();
        assert_eq!(shown, alive, "{steps}");
    }
    let burst = |phase| at(&page, "emitter", "west_lever", json!({ "system": "shower" }), phase);
    assert!(burst(0.1)["alive"] == 30 && burst(0.95)["alive"] != 0 && burst(1.0)["alive"] == 0);
}

#[test]
fn states_and_blends_play_at_their_own_rate() {
    let shell = Shell::new();
    shell.write("biped.gltf", std::fs::read(repo("tests/scenarios/assets/biped.gltf")).unwrap());
    for (speed, own, pace) in [(1.0, 1.0, 0.2), (2.0, 1.0, 0.7), (0.5, -1.5, 1.0), (1.0, 0.3, 0.5)] {
        let scene = format!(
            "objects.guard = {{ position = [90, 3, -40], mesh = 'biped.gltf', animator = {{ machine = 'm', speed = {speed}, params.pace = 0 }} }}
            state_machines.m.states.go = {{ blend_space = 'gait', speed = {own} }}
            blend_spaces.gait = {{ params = ['pace'], samples = [{{ clip = 'Squat', at = [0] }}, {{ clip = 'Walk', at = [1] }}] }}"
        );
        let mut plain = Simulation::open(shell.write("scene.toml", scene).path("scene.toml"), 1).unwrap();
        let page = open(&mut plain);
        plain.submit(SetParam::new("guard", "pace", pace));
        for _ in 0..5 {
            run(&mut plain, 11);
            let state = |phase| at(&page, "state", "guard", json!({ "state": "go" }), phase);
            let mix = |phase| at(&page, "mix", "guard", json!({ "mix": "gait", "at": [pace, 0] }), phase);
            let pieces: [&dyn Fn(f64) -> Value; 2] = [&state, &mix];
            for piece in &pieces[..if own == 1.0 { 2 } else { 1 }] {
                let phase = plain.tick() as f64 / 60.0 / piece(0.0)["length"].as_f64().unwrap() % 1.0;
                assert_same_joints(&piece(phase)["state"], &view(&plain, "guard"), |_| true, &format!("{speed} {own}"));
            }
        }
    }
}
