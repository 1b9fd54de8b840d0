//! What debug drawing can be told.

use cuework_config::Color;

cuework_config::protocol! {
    pub(crate) declarations;

    /// What debug drawing can be told.
    commands DebugDrawCommand {
        /// Shows an arrow in the world, to see what a host or a script is doing.
        DrawArrow = "draw_arrow" {
            /// Its tail.
            from: [f32; 3],
            /// Its tip.
            to: [f32; 3],
        } optional {
            /// Default: red.
            color: Color,
            /// Seconds. Default: one step.
            duration: f64,
        }
        /// Marks a place in the world with a crosshair.
        DrawCrosshair = "draw_crosshair" {
            /// Its middle.
            position: [f32; 3],
        } optional {
            /// Metres from its middle to each end. Default 0.1.
            size: f64,
            /// Default: white.
            color: Color,
            /// Seconds. Default: one step.
            duration: f64,
        }
    }
}

#[allow(clippy::single_component_path_imports, reason = "it gives the macro a path")]
pub(crate) use declarations;
