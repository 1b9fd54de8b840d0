//! What a click selects, in the picture and on the map.

use cuework::Simulation;
use cuework::command::Query;
use glam::{Quat, Vec2, Vec3};
use serde_json::{Value, json};

use super::{ASK, VAULT, open};
use crate::server::Http;
use crate::support::{run, simulation};

fn pick(page: &Http, camera: Value, at: [f32; 2]) -> Value {
    page.post(ASK, json!({ "ask": "pick", "shot": { "size": [800, 400], "camera": camera }, "at": at }))
}

#[test]
fn a_pick_finds_the_nearest_ball_from_any_camera() {
    let mut hits = 0;
    for seed in 0..6 {
        let dice = |stream: u64| cuework_config::chance(seed, stream);
        let vector = |stream: u64| Vec3::from([0, 1, 2].map(|axis| 2.0 * dice(3 * stream + axis) - 1.0));
        let balls = Vec::from_iter((0..12).map(|index| (3.0 * vector(index + 10), 0.3 + dice(500 + index))));
        let (eye, fov) = (vector(1).normalize() * 12.0, 30.0 + 40.0 * dice(600));
        let pose = cuework_config::Transform::aimed(eye, Vec3::ZERO);
        let (yaw, pitch, _) = pose.rotation.to_euler(glam::EulerRot::YXZ);
        let mut objects = Value::from_iter(balls.iter().enumerate().map(|(index, (middle, radius))| {
            (format!("b{index}"), json!({ "position": middle, "shape": { "sphere": radius } }))
        }));
        objects["unseen"] = json!({ "collider": { "box": [9, 9, 9] } });
        objects["hidden"] = json!({ "shape": { "box": [9, 9, 9] }, "visible": false });
        objects["eye"] =
            json!({ "position": eye, "rotation": [pitch.to_degrees(), yaw.to_degrees(), 0], "camera": { "fov": fov } });
        let mut world = simulation(&json!({ "objects": objects }).to_string());
        let page = open(&mut world);
        for index in 0..30 {
            let at = Vec2::new(0.35 + 0.3 * dice(700 + index), 0.2 + 0.6 * dice(800 + index));
            let across = (2.0 * at - 1.0) * Vec2::new(2.0, -1.0) * libm::tanf(fov.to_radians() / 2.0);
            let way = (Quat::from_euler(glam::EulerRot::YXZ, yaw, pitch, 0.0) * across.extend(-1.0)).normalize();
            // A drawn ball has facets, so a ray that a slightly smaller or larger one would answer otherwise is left out.
            let nearest = |grown: &dyn Fn(usize) -> f32| {
                let meet = |(index, &(middle, radius)): (usize, &(Vec3, f32))| {
                    let (along, radius) = ((middle - eye).dot(way), radius * grown(index));
                    let depth = radius * radius - (middle - eye - way * along).length_squared();
                    (depth > 0.0).then(|| (along - depth.sqrt(), index))
                };
                balls.iter().enumerate().filter_map(meet).min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, index)| index)
            };
            let wanted = nearest(&|_| 1.0);
            if wanted == nearest(&|index| if Some(index) == wanted { 0.95 } else { 1.02 }) {
                let own = json!({ "eye": eye, "look": [0, 0, 0], "fov": fov });
                let found = pick(&page, if index % 2 == 0 { own } else { Value::Null }, at.into());
                assert_eq!(found["object"], json!(wanted.map(|index| format!("b{index}"))), "seed {seed}, ray {index}");
                hits += usize::from(wanted.is_some());
            }
        }
    }
    assert!(hits > 40, "{hits}");
}

#[test]
fn the_vault_is_picked_through_its_undrawn_front_and_its_glass() {
    let mut vault = Simulation::open(VAULT, 1).unwrap();
    let page = open(&mut vault);
    run(&mut vault, 100);
    let guard = serde_json::to_value(vault.read(Query::new().object("guard")).unwrap()).unwrap();
    let guard: Vec3 = serde_json::from_value(guard["nodes"]["Root"]["world_position"].clone()).unwrap();
    let things = [
        ("guard", guard + Vec3::Y * 1.25),
        ("desk", Vec3::new(5.3, 0.3, -2.0)),
        ("crate", Vec3::new(0.2, 3.5, -1.8)),
        ("lift", Vec3::new(-5.8, 2.0, -2.9)),
    ];
    for (name, look) in things {
        for aside in [0.0, 0.2, 0.5] {
            let camera = json!({ "eye": look + Vec3::new(aside, 0.4, 12.0), "look": look, "fov": 40 });
            assert_eq!(pick(&page, camera, [0.5, 0.5])["object"], name, "{aside}");
        }
    }
    let sky = json!({ "eye": [0, 30, 0], "look": [0, 40, 9], "fov": 40 });
    assert_eq!(pick(&page, sky, [0.5, 0.5]), Value::Null);
}

#[test]
fn the_map_shows_one_storey_of_the_vault() {
    let mut vault = Simulation::open(VAULT, 1).unwrap();
    let page = open(&mut vault);
    let map = |height: Option<f32>| page.post(ASK, json!({ "ask": "map", "height": height }));
    assert_eq!(
        map(None)["storeys"]
            .as_array()
            .unwrap()
            .iter()
            .map(|at| (at.as_f64().unwrap() * 10.0).round())
            .collect::<Vec<_>>(),
        [0.0, 32.0, 64.0, 96.0]
    );
    let all = ["ground_floor", "guard", "desk", "first_floor", "crate", "plant_door", "inner_door", "keypad", "exit"];
    for (height, own) in [(Some(-5.0), 0..3), (Some(3.2), 3..6), (Some(8.0), 6..9), (None, 0..9)] {
        let map = map(height);
        let is_shown = |name: &&str| {
            ["shapes", "points"].iter().flat_map(|key| map[key].as_array().unwrap()).any(|it| it["object"] == *name)
        };
        assert_eq!(Vec::from_iter(all.into_iter().filter(is_shown)), all[own]);
    }
}
