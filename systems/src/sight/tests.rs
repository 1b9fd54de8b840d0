use serde_json::json;

use super::Sight;
use crate::system::testing::{TestWorld, ticks_of};

#[test]
fn a_sighting_comes_within_a_tenth_of_a_second_and_resumes() {
    for delay in 0..7 {
        let mut world =
            TestWorld::new("objects = { guard.sight = {}, thief = { position = [0, 0, 5], interactor = {} } }", &[]);
        world.run(&[], delay);
        let events = world.run(&[json!({ "cmd": "teleport", "object": "thief", "position": [0, 0, -5] })], 6);
        assert_eq!(ticks_of("seen", &events).len(), 1);
        world.assert_resumes::<Sight>();
    }
}
