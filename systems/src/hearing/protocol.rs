//! What hearing can be told, and what it reports.

use cuework_config::Name;

cuework_config::protocol! {
    pub(crate) declarations;

    events {
        /// `object` heard a noise at `position`, which `other` made.
        Heard = "heard" { object: Name, other: Option<Name>, position: [f32; 3] }
            => other.as_ref().map_or("hears a noise".to_owned(), |other| format!("hears {other}"));
    }

    /// What hearing can be told.
    commands HearingCommand {
        /// Makes a noise for objects with `hearing`. It plays no sound.
        Noise = "noise" {} optional {
            /// Who makes it, and so does not hear it.
            object: Name,
            /// In the world. Default: where `object` is.
            position: [f32; 3],
            /// What each listener's range is multiplied by. Default 1.
            loudness: f64,
        }
    }
}

#[allow(clippy::single_component_path_imports, reason = "it gives the macro a path")]
pub(crate) use declarations;
