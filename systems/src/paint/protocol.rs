//! What paint can be told.

use cuework_config::{Color, Name};

cuework_config::protocol! {
    pub(crate) declarations;

    /// What paint can be told.
    commands PaintCommand {
        /// Replaces the colour or finish of what an object draws. With no value to replace, it takes all the paint off.
        Paint = "paint" {
            /// The object.
            object: Name,
        } optional {
            /// One of its nodes. Default: all.
            node: Name,
            /// For every material slot.
            color: Color,
            /// Gives each slot a colour of its own. Default false.
            random: bool,
            /// Whether random colours are vivid rather than pastel. Default true.
            vivid: bool,
            /// The light that it gives.
            emissive: Color,
            /// From 0 to 1.
            metallic: f64,
            /// From 0 to 1.
            roughness: f64,
        }
    }
}

#[allow(clippy::single_component_path_imports, reason = "it gives the macro a path")]
pub(crate) use declarations;
