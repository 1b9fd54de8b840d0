//! What reads tell of audio.

use cuework_actors::protocol::Named;
use cuework_config::Name;

cuework_actors::views! {
    /// What can be heard.
    pub struct AudioView {
        /// Oldest first.
        pub voices: Vec<VoiceView>,
        /// The volume of each bus.
        pub buses: Named<f32>,
        /// The object that hears.
        pub listener: Option<Name>,
        /// The zone whose reverb it is in.
        pub reverb: Option<Name>,
    }

    /// A sound that is playing.
    pub struct VoiceView {
        /// The voice's name.
        pub voice: Name,
        /// Tells it from any other of that name, and is the same when its start is simulated again.
        pub id: u32,
        /// The sound's file, from the scene's folder.
        pub sound: String,
        /// The object whose sound it is.
        pub object: Option<Name>,
        /// Seconds into the file.
        pub time: f64,
        /// The gain, after distance, walls, fades, bus and listener.
        pub gain: f32,
        /// From -1, on the listener's left, to 1.
        pub pan: f32,
        /// How much a wall muffles it, from 0 to 1.
        pub muffled: f32,
        /// 1 is as recorded.
        pub pitch: f64,
        /// Whether it starts again at its end.
        pub looping: bool,
        /// In the world, if it is spatial.
        pub position: Option<[f32; 3]>,
    }
}
