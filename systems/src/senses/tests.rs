use serde_json::json;

use super::Senses;
use crate::system::testing::{TestWorld, ticks_of};

const PORCH: &str = r#"
[objects.guest]
position = [50, 0, 0]
interactor = {}
[objects.lamp]
proximity = { shape = "sphere", radius = 3, enter = ["!Light"] }
states.On.scale = [2, 2, 2]
groups.Light.actions.Glow.keyframes = [{ time = 0.5, state = "On" }]
"#;

#[test]
fn a_zone_is_entered_only_within_its_radius() {
    for (x, z) in (-4..=4).flat_map(|x| (-4..=4).map(move |z| (f64::from(x) * 0.9, f64::from(z) * 0.9))) {
        let mut world = TestWorld::new(PORCH, &[]);
        let events = world.run(&[json!({ "cmd": "teleport", "object": "guest", "position": [x, 0, z] })], 3);
        assert_eq!(ticks_of("action_started", &events).len(), usize::from(x * x + z * z < 9.0), "at {x}, {z}");
        world.assert_resumes::<Senses>();
    }
}
