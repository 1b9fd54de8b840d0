use serde_json::json;

use super::Audio;
use crate::system::testing::{TestWorld, ticks_of};

#[test]
fn a_voice_lasts_its_length_over_its_pitch_and_resumes_midway() {
    for (pitch, steps) in [(0.5, 120), (1.0, 60), (2.0, 30)] {
        let scene = format!("[objects.bell]\naudio = {{ sound = 'second.wav', pitch = {pitch} }}");
        let [mut whole, mut cut] = [(); 2].map(|()| TestWorld::new(&scene, &[("second.wav", "")]));
        let play = [json!({ "cmd": "play_sound", "voice": "bell" })];
        assert_eq!(ticks_of("sound_ended", &whole.run(&play, 200)), [steps - 1]);
        cut.run(&play, 10);
        cut.assert_resumes::<Audio>();
    }
}
