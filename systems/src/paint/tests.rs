use serde_json::json;

use super::Paints;
use crate::system::testing::TestWorld;

#[test]
fn paint_stays_until_it_is_taken_off() {
    let mut world = TestWorld::new("[objects.wall]\nshape.box = [1, 1, 1]", &[]);
    world.run(&[json!({ "cmd": "paint", "object": "wall", "color": [1, 0, 0, 1] })], 1);
    world.assert_resumes::<Paints>();
    assert_eq!(world.query("wall")["nodes"]["Root"]["paint"], json!([[1.0, 0.0, 0.0, 1.0]]));
    world.run(&[json!({ "cmd": "paint", "object": "wall" })], 1);
    assert!(world.query("wall")["nodes"]["Root"]["paint"].is_null());
}
