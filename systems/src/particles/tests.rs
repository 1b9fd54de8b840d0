use serde_json::json;

use super::Particles;
use crate::system::testing::TestWorld;

#[test]
fn an_emitter_keeps_its_rate_times_its_life_alive() {
    for rate in [6, 60, 600] {
        let scene = format!(
            "particles.smoke = {{ rate = {rate}, life = 0.5, max = 1000 }}\n[objects.fire]\nparticles = 'smoke'"
        );
        let mut world = TestWorld::new(&scene, &[]);
        world.run(&[json!({ "cmd": "teleport", "object": "fire", "position": [1, 0, 0] })], 45);
        let alive = world.query("fire")["particles"]["alive"].as_i64().unwrap();
        assert!((alive - rate / 2).abs() <= (rate / 60).max(1), "{alive} at {rate}");
        world.assert_resumes::<Particles>();
    }
}
