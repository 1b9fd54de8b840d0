use serde_json::json;

use super::Input;
use crate::system::testing::TestWorld;

#[test]
fn a_held_key_walks_a_controller_at_its_speed_and_stays_held_in_a_save() {
    for speed in [1.0, 4.0, 12.0] {
        let mut world = TestWorld::new(&format!("[objects.hero]\ncontroller.speed = {speed}"), &[]);
        world.run(&[json!({ "cmd": "key", "key": "W", "pressed": true })], 30);
        let walked = -world.query("hero")["nodes"]["Root"]["position"][2].as_f64().unwrap();
        assert!((walked - speed / 2.0).abs() < 0.01, "{walked} m at {speed}");
        world.assert_resumes::<Input>();
    }
}
