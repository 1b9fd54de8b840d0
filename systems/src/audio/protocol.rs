//! What audio can be told, and what it reports.

use cuework_config::Name;

cuework_config::protocol! {
    pub(crate) declarations;

    events {
        /// A voice began to play.
        SoundStarted = "sound_started" {
            voice: Name,
            sound: Arc<str>,
            #[serde(skip_serializing_if = "Option::is_none")]
            object: Option<Name>,
        } => format!("{sound} starts");
        /// A voice reached its end, or was stopped.
        SoundEnded = "sound_ended" {
            voice: Name,
            sound: Arc<str>,
            #[serde(skip_serializing_if = "Option::is_none")]
            object: Option<Name>,
        } => format!("{sound} ends");
    }

    /// What audio can be told.
    commands AudioCommand {
        /// Plays a sound, ending any that has the same voice.
        PlaySound = "play_sound" {
            /// Any name, by which to stop or move it.
            voice: Name,
        } optional {
            /// A file, from the scene's folder. Default: the `audio` of the object that `voice` names, with its settings.
            sound: String,
            /// In the world. It makes the sound spatial.
            position: [f32; 3],
            /// Default 1.
            volume: f64,
            /// From 0.01 to 100. Default 1.
            pitch: f64,
            /// Default false.
            r#loop: bool,
            /// One of `buses`.
            bus: Name,
            /// Metres within which a spatial sound is at full volume. Default 1.
            inner: f64,
            /// Metres beyond which it is silent. Default 20.
            outer: f64,
            /// How it fades between those: `linear`, the default, `inverse`, or one of `falloffs`.
            falloff: Name,
        }

        /// Ends a voice, if it is playing.
        StopSound = "stop_sound" {
            /// The voice's name.
            voice: Name,
        } optional {}

        /// Ends every voice.
        StopAllSounds = "stop_all_sounds" {} optional {}

        /// Moves a voice, if it is playing, and makes it spatial.
        MoveSound = "move_sound" {
            /// The voice's name.
            voice: Name,
            /// In the world.
            position: [f32; 3],
        } optional {}

        /// Sets the volume of a bus.
        SetBusVolume = "set_bus_volume" {
            /// One of `buses`.
            bus: Name,
            /// 0 or more.
            volume: f64,
        } optional {}
    }
}

#[allow(clippy::single_component_path_imports, reason = "it gives the macro a path")]
pub(crate) use declarations;
