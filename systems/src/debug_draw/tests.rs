use serde_json::json;

use super::DebugDraw;
use crate::system::testing::TestWorld;

#[test]
fn marks_outlast_a_save_and_bad_ones_are_refused() {
    let mut world = TestWorld::new("[objects.crate]", &[]);
    let commands = [
        json!({ "cmd": "draw_arrow", "from": [0, 0, 0], "to": [1, 0, 0], "duration": 5 }),
        json!({ "cmd": "draw_crosshair", "position": [0, 0, 0], "size": 0 }),
        json!({ "cmd": "draw_crosshair", "position": [0, 0, 0], "duration": -1 }),
    ];
    let events = world.run(&commands, 1);
    assert_eq!(events.iter().filter(|event| event["event"] == "command_failed").count(), 2);
    world.assert_resumes::<DebugDraw>();
}
