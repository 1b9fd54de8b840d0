use serde_json::json;

use super::Physics;
use crate::system::testing::TestWorld;

#[test]
fn a_body_falls_as_gravity_says_and_resumes_in_flight() {
    for gravity in [1.6, 9.81, 25.0] {
        let scene = format!("physics.gravity = [0, -{gravity}, 0]\n[objects.ball]\nbody = {{}}\ncollider.sphere = 0.5");
        let mut world = TestWorld::new(&scene, &[]);
        world.run(&[], 60);
        let fallen = -world.query("ball")["nodes"]["Root"]["position"][1].as_f64().unwrap();
        assert!((fallen / (gravity / 2.0) - 1.0).abs() < 0.02, "{fallen} m at {gravity}");
        world.run(&[json!({ "cmd": "teleport", "object": "ball", "position": [3, 0, 0] })], 1);
        world.assert_resumes::<Physics>();
    }
}
