use serde_json::json;

use super::Scripts;
use crate::system::testing::TestWorld;

#[test]
fn a_script_counts_its_ticks_and_resumes_with_its_state() {
    let script = "function onTick(self) self.state.ticks = (self.state.ticks or 0) + 1 end";
    let mut world = TestWorld::new("[objects.clock]\nscript = 'clock.lua'", &[("clock.lua", script)]);
    world.run(&[], 7);
    assert_eq!(world.query("clock")["script"], json!({ "ticks": 7 }));
    world.assert_resumes::<Scripts>();
}
