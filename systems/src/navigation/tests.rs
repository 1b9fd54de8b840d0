use serde_json::json;

use super::Navigation;
use crate::system::testing::{TestWorld, ticks_of};

const YARD: &str = "[objects]
floor = { position = [0, -0.5, 0], collider.box = [40, 1, 40] }
guard.agent = { speed = 2, stop_distance = 0.01 }";

#[test]
fn an_agent_in_the_open_takes_its_distance_over_its_speed() {
    for (x, z) in [(6.0, 0.0), (-3.0, 4.0), (-9.0, -12.0)] {
        let mut world = TestWorld::new(YARD, &[]);
        let events = world.run(&[json!({ "cmd": "go_to", "object": "guard", "target": [x, 0, z] })], 600);
        let (arrived, due) = (ticks_of("arrived", &events)[0] as f64, libm::hypot(x, z) / 2.0 * 60.0);
        assert!((arrived - due).abs() <= 3.0, "{arrived} and not {due}");
    }
}

#[test]
fn it_resumes_on_the_way() {
    let mut world = TestWorld::new(YARD, &[]);
    world.run(&[json!({ "cmd": "go_to", "object": "guard", "target": [3, 0, 0] })], 30);
    world.assert_resumes::<Navigation>();
}
